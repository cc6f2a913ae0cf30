//! The doc links in a file's comments, such as `[Name]`, `[pkg.Type.Method]` and `[*path/to/pkg.Type]`.
//!
//! It follows go/doc/comment, but reads every comment and not only doc comments.

use super::source::Source;
use crate::model::Pos;
use crate::repo::tokens::is_word_byte;

pub struct DocLink<'a> {
    /// What stands between the brackets, without a star.
    pub text: &'a str,
    /// Where that starts.
    pub pos: Pos,
}

pub fn doc_links(text: &[u8]) -> Vec<DocLink<'_>> {
    let (source, mut found) = (Source::new(text), Vec::new());
    for comment in &source.comments {
        let (start, body) = (comment.start as usize, comment.text(text));
        for open in memchr::memchr_iter(b'[', body) {
            let Some(close) = memchr::memchr(b']', &body[open..]).map(|close| open + close) else { break };
            // `a[i]` and `[N]int` are code.
            let touches_word = is_word_byte(body[open - 1]) || body.get(close + 1).is_some_and(|&it| is_word_byte(it));
            let first = open + 1 + usize::from(body[open + 1] == b'*');
            if let (false, Ok(inside)) = (touches_word, std::str::from_utf8(&body[first..close])) {
                found.push(DocLink { text: inside, pos: source.pos(start + first) });
            }
        }
    }
    found
}
