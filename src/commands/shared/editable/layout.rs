//! A file's BOM and line ends, which are taken off for an edit and put back after it.

use diffy::{DiffOptions, Line};

const BOM: &str = "\u{feff}";

/// The text without a BOM, with each line ended by `\n`.
pub fn plain(text: &str) -> String {
    text.trim_start_matches(BOM).lines().flat_map(|line| [line, "\n"]).collect()
}

/// An edit of `plain(original)`, in which old lines end as they did, and new lines as most do.
pub fn like(original: &str, edited: &str) -> String {
    let usual = if original.matches("\r\n").count() * 2 > original.matches('\n').count() { "\r\n" } else { "\n" };
    let (body, before) = (original.trim_start_matches(BOM), plain(original));
    let mut ends = body.split_inclusive('\n').map(|line| ["\r\n", "\n"].into_iter().find(|end| line.ends_with(end)));
    let patch = DiffOptions::new().set_context_len(before.len()).create_patch(&before, edited);
    let (mut text, mut last) = (original[..original.len() - body.len()].to_owned(), "");
    for line in patch.hunks().iter().flat_map(|hunk| hunk.lines()) {
        let (line, end) = match line {
            Line::Context(line) => (line, ends.next().flatten().unwrap_or(usual)),
            Line::Insert(line) => (line, usual),
            Line::Delete(_) => {
                ends.next();
                continue;
            }
        };
        text.extend([last, line.trim_end_matches('\n')]);
        last = end;
    }
    if body.is_empty() || body.ends_with('\n') {
        text.push_str(last);
    }
    text
}
