//! Builds Markdown pages, and escapes text from a repository so that it is never read as markup.
//!
//! Pages have lists but no tables, so a `|` in a code span needs no escaping.

pub use crate::render::markdown::code;
use crate::render::markdown::one_line;

/// The most items that a list shows, if a gosight command can print the rest.
const MAX_ITEMS: usize = 200;

/// Escapes text for use inside a line. It does not escape markup that only counts at the start of a line, such as `-`.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in one_line(text).chars() {
        if "\\`*_[]<>&|~#!$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// One file of the wiki. Its methods take Markdown, so text from a repository must go through [`escape`] or [`code`].
pub struct Page {
    /// The file's path, relative to the wiki's folder.
    pub name: String,
    pub text: String,
}

impl Page {
    pub fn new(name: &str, title: &str) -> Self {
        Self { name: name.to_owned(), text: format!("# {title}\n") }
    }

    pub fn paragraph(&mut self, text: &str) {
        self.text += &format!("\n{text}\n");
    }

    /// Appends a bulleted list under an optional heading. An empty list is left out if it has a heading, and otherwise
    /// becomes a sentence that says so.
    ///
    /// `command` is the gosight command that prints all the items, and a long list is cut short with a pointer to it.
    /// If `command` is empty, the list is never cut.
    pub fn list(&mut self, heading: &str, items: impl IntoIterator<Item = String>, command: &str) {
        let items: Vec<_> = items.into_iter().collect();
        match (heading, &items[..]) {
            ("", []) => return self.paragraph("None was found."),
            (_, []) => return,
            ("", _) => {}
            _ => self.paragraph(&format!("## {heading}")),
        }
        let limit = if command.is_empty() { usize::MAX } else { MAX_ITEMS };
        self.paragraph(&items.iter().take(limit).map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n"));
        if items.len() > limit {
            self.paragraph(&format!("{} lists {} more.", code(&format!("gosight {command}")), items.len() - limit));
        }
    }
}
