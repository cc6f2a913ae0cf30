use serde::Serialize;

use super::tokens::{TokenKind, tokens, unquote};

/// The start of a Go file: all that `go list` reads of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Header {
    /// Empty if the file has no package clause.
    pub package: String,
    /// The expression after `//go:build`.
    pub constraint: Option<String>,
    /// The lines after `// +build`.
    pub old_constraints: Vec<String>,
    pub imports: Vec<String>,
    /// Those of `imports` that are named `.`.
    pub dot_imports: Vec<String>,
    /// The `#cgo` lines.
    pub cgo_directives: Vec<String>,
    /// What the comments before the first declaration `#include`, as cgo's preamble does.
    pub includes: Vec<String>,
    /// The imports are not well formed, and `go list` may see fewer of them.
    pub broken: bool,
    pub generated: bool,
}

impl Header {
    pub fn parse(source: &[u8]) -> Self {
        let mut header = Self::default();
        let (mut after_keyword, mut in_import, mut in_group, mut named) = (false, false, false, false);
        let mut is_dot = false;
        for token in tokens(source) {
            let text = token.text(source);
            match (token.kind, text) {
                (TokenKind::Comment, _) => {
                    header.comment(&String::from_utf8_lossy(text), &source[token.end as usize..])
                }
                (TokenKind::Word, b"package") if header.package.is_empty() => after_keyword = true,
                (TokenKind::Word, _) if after_keyword => {
                    (header.package, after_keyword) = (String::from_utf8_lossy(text).into_owned(), false);
                }
                _ if header.package.is_empty() => break,
                (_, b";") => {}
                (_, b"import") if !in_import => in_import = true,
                (_, b"(") if in_import && !in_group => in_group = true,
                (_, b")") if in_group && !named => (in_import, in_group) = (false, false),
                (TokenKind::Word, _) | (_, b".") if in_import && !named => (named, is_dot) = (true, text == b"."),
                (TokenKind::Quoted, _) if in_import => {
                    header.imports.push(unquote(text));
                    if named && is_dot {
                        header.dot_imports.push(unquote(text));
                    }
                    header.broken |= text.len() < 2 || text.first() != text.last();
                    (in_import, named) = (in_group, false);
                }
                _ => break,
            }
        }
        header.broken |= in_import;
        if !header.uses_cgo() {
            header.includes.clear();
        }
        header
    }

    fn comment(&mut self, text: &str, rest: &[u8]) {
        let text = text.trim_end();
        if !self.package.is_empty() {
            self.cgo_directives.extend(text.lines().filter(|line| line.contains("#cgo")).map(str::to_owned));
            self.includes.extend(super::includes::named_in(text));
        } else if let Some(expression) = text.strip_prefix("//go:build").filter(|rest| rest.starts_with([' ', '\t'])) {
            self.constraint.get_or_insert_with(|| expression.trim().to_owned());
        } else if let Some(line) = text.strip_prefix("//").and_then(|text| text.trim_start().strip_prefix("+build"))
            && (line.is_empty() || line.starts_with(char::is_whitespace))
        {
            // It counts only if a blank line parts it from the package clause.
            let mut lines = rest.split(|&byte| byte == b'\n').skip(1).map(<[u8]>::trim_ascii);
            if lines.find(|line| !line.starts_with(b"//")).is_some_and(<[u8]>::is_empty) {
                self.old_constraints.push(line.trim().to_owned());
            }
        } else {
            self.generated |= text
                .lines()
                .any(|line| line.starts_with("// Code generated ") && line.trim_end().ends_with(" DO NOT EDIT."));
        }
    }

    pub(super) fn constraint_words(&self) -> impl Iterator<Item = &str> {
        let lines = self.constraint.iter().chain(&self.old_constraints);
        lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '_'))
    }

    /// Whether it is constrained by a GOEXPERIMENT or a CPU level, which no tag can set.
    pub fn needs_environment(&self) -> bool {
        self.constraint_words().any(|word| word == "boringcrypto" || word.contains('.') && !word.starts_with("go1."))
    }

    /// Whether it is constrained by a release tag such as `go1.25`.
    pub fn names_release(&self) -> bool {
        self.constraint_words().any(|word| word.starts_with("go1."))
    }

    pub fn uses_cgo(&self) -> bool {
        self.imports.iter().any(|path| path == "C")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form_of_import() {
        let header = Header::parse(
            b"\xEF\xBB\xBF//go:build linux\r\n\r\npackage p; import \"a\"\nimport (\n\t. \"b\" // c\n\t_ `d`\n)\nvar x = \"e\"",
        );
        assert_eq!((header.package.as_str(), header.constraint.as_deref()), ("p", Some("linux")));
        assert_eq!(header.imports, ["a", "b", "d"]);
        assert!(!header.broken);
        assert!(Header::parse(b"package p\nimport (\n\"a\"\nfunc f() {}").broken);
    }

    #[test]
    fn an_old_constraint_needs_a_blank_line() {
        assert_eq!(Header::parse(b"// +build a\n\npackage p").old_constraints, ["a"]);
        assert!(Header::parse(b"// +build a\npackage p").old_constraints.is_empty());
    }
}
