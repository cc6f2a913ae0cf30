//! Puts text from a repository into Markdown so that it is never read as markup.
//!
//! Such text goes only into code spans and code blocks. There a code host also leaves `@names`, `#123` and URLs alone,
//! which no escaping achieves.

use super::TextWriter;

/// Collapses each run of white space into one space, and makes control characters printable.
pub fn one_line(text: &str) -> String {
    TextWriter::printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Returns text as a code span, delimited by more backticks than the longest run of backticks in the text.
pub fn code(text: &str) -> String {
    let text = one_line(text);
    let longest_run = longest_run_of_backticks(&text);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Returns lines as a fenced code block that none of them can close. It ends with a newline.
pub fn code_block(lines: &str) -> String {
    let fence = "`".repeat(longest_run_of_backticks(lines).max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", lines.trim_end())
}
