//! Writes the comment of a pull request: a conclusion, and sections that hold an answer's text in code blocks.

use crate::render::markdown::code_block;
use crate::render::{Brevity, TextWriter};
use crate::services::mask_credentials;

/// The most characters that GitHub takes in a comment. Bytes are counted, which are never fewer.
const MAX_BYTES: usize = 65_536;
/// The most characters of a row's signature or source line.
const MAX_DETAIL: usize = 200;
/// The most characters of a line, once leaving out rows is not enough.
const MAX_LINE: usize = 200;

/// One part of a comment. It is left out if it writes nothing.
pub struct CommentSection<'a> {
    /// Plain words of gosight's own.
    pub title: String,
    /// Whether a reader sees the section without a click.
    pub is_open: bool,
    pub write: Box<dyn Fn(&mut TextWriter) + 'a>,
}

/// Returns the comment as Markdown, with as many rows in each list as fit. `conclusion` and `footer` are Markdown.
pub fn comment(conclusion: &str, sections: &[CommentSection], footer: &str) -> String {
    let with_rows = |max_rows| {
        let brevity = Brevity { max_rows, max_detail: MAX_DETAIL, ..Brevity::FULL };
        let parts: String = sections.iter().map(|section| section_markdown(section, brevity)).collect();
        format!("{conclusion}\n{parts}\n{footer}\n")
    };
    let whole = with_rows(usize::MAX);
    if whole.len() <= MAX_BYTES {
        return whole;
    }
    let mut shorter = [400, 200, 100, 50, 20, 10, 5].into_iter().map(with_rows);
    shorter.find(|text| text.len() <= MAX_BYTES).unwrap_or_else(|| with_rows(1))
}

fn section_markdown(CommentSection { title, is_open, write }: &CommentSection, brevity: Brevity) -> String {
    let mut text = TextWriter::with_brevity(false, brevity);
    write(&mut text);
    let mut lines = String::new();
    for line in text.finish().lines().map(mask_credentials) {
        match line.char_indices().nth(MAX_LINE) {
            Some((end, _)) if brevity.max_rows == 1 => lines += &format!("{}…\n", &line[..end]),
            _ => lines += &format!("{line}\n"),
        }
    }
    if lines.is_empty() {
        String::new()
    } else if *is_open {
        format!("\n**{title}**\n\n{}", code_block(&lines))
    } else {
        format!("\n<details><summary>{title}</summary>\n\n{}\n</details>\n", code_block(&lines))
    }
}
