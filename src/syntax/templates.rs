//! The names that a template of text/template or html/template selects.

use std::collections::BTreeMap;

use memchr::memmem;

use super::source::Source;
use crate::model::is_exported;
use crate::repo::tokens::{TokenKind, is_word_byte};

/// Each exported name after a dot in an action, with its offset. It knows only the default delimiters.
fn selections(text: &[u8]) -> Vec<(&str, usize)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(open) = memmem::find(&text[at..], b"{{").map(|open| at + open) {
        let Some(close) = memmem::find(&text[open..], b"}}").map(|close| open + close) else { break };
        for dot in memchr::memchr_iter(b'.', &text[open..close]).map(|dot| open + dot + 1) {
            let length = text[dot..close].iter().take_while(|&&byte| is_word_byte(byte)).count();
            if let Ok(name) = std::str::from_utf8(&text[dot..dot + length])
                && is_exported(name)
            {
                found.push((name, dot));
            }
        }
        at = close;
    }
    found
}

/// The names that a template file selects, each with its first line.
pub fn template_names(text: &[u8]) -> Vec<(String, u32)> {
    let mut first = BTreeMap::new();
    let (mut line, mut counted) = (1, 0);
    for (name, offset) in selections(text) {
        line += memchr::memchr_iter(b'\n', &text[counted..offset]).count() as u32;
        counted = offset;
        first.entry(name.to_owned()).or_insert(line);
    }
    first.into_iter().collect()
}

impl Source<'_> {
    /// As [`template_names`], for the strings of a Go file.
    pub(super) fn template_names(&self) -> Vec<(String, u32)> {
        let mut first = BTreeMap::new();
        for token in self.tokens.iter().filter(|token| token.kind == TokenKind::Quoted) {
            for (name, offset) in selections(token.text(self.text)) {
                first.entry(name.to_owned()).or_insert_with(|| self.pos(token.start as usize + offset).line);
            }
        }
        first.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_exported_names_in_actions_only() {
        let found = template_names(b"a.Outside {{.Name}}\n{{range $x := .Items}}{{$x.Size.String | f 1.5}}{{.key}}");
        let expected = [("Items", 2), ("Name", 1), ("Size", 2), ("String", 2)];
        assert_eq!(found, expected.map(|(name, line)| (name.to_owned(), line)));
    }
}
