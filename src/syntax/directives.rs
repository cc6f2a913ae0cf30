//! Parses the comments that direct the compiler: `//export`, `//go:linkname` and `//go:embed`.

use crate::model::Directive;
use crate::repo::tokens::{tokens, unquote};

/// Parses an `//export` or `//go:linkname` comment. Returns `None` for any other comment.
pub(super) fn parse_directive(comment: &[u8]) -> Option<Directive> {
    if !comment.starts_with(b"//export ") && !comment.starts_with(b"//go:linkname ") {
        return None;
    }
    let mut words = std::str::from_utf8(comment).ok()?.split_whitespace().map(str::to_owned);
    let (verb, name) = (words.next()?, words.next()?);
    Some(if verb == "//export" {
        Directive::CgoExport { name }
    } else {
        Directive::Linkname { local: name, remote: words.next() }
    })
}

/// Returns the unquoted patterns of the `//go:embed` lines among `directives`.
pub(super) fn embed_patterns(directives: &[&[u8]]) -> Vec<String> {
    let mut patterns = Vec::new();
    for line in directives.iter().filter_map(|line| line.strip_prefix(b"//go:embed")) {
        let mut rest = line.trim_ascii_start();
        while !rest.is_empty() {
            let quoted = if matches!(rest[0], b'"' | b'`') { tokens(rest).next() } else { None };
            let unquoted_end = || rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
            let (word, after) = rest.split_at(quoted.map_or_else(unquoted_end, |token| token.end as usize));
            patterns.push(if quoted.is_some() { unquote(word) } else { String::from_utf8_lossy(word).into_owned() });
            rest = after.trim_ascii_start();
        }
    }
    patterns
}
