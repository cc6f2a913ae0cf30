//! Parses the start of a Go file, up to its first declaration: build constraints, package clause, imports and cgo
//! preamble.

use serde::Serialize;

use super::tokens::{TokenKind, tokens, unquote};

/// What the start of a Go file says about when the file is built and what it imports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Header {
    /// The package name, or "" if the file has no package clause.
    pub package: String,
    /// The expression after `//go:build`.
    pub constraint: Option<String>,
    /// The text after `// +build` on each such line.
    pub plus_build_lines: Vec<String>,
    /// The import paths, in source order.
    pub imports: Vec<String>,
    /// The paths that are imported as `import . "path"`.
    pub dot_imports: Vec<String>,
    /// The comment lines that contain `#cgo`, between the package clause and the first declaration.
    pub cgo_directives: Vec<String>,
    /// The files that the cgo preamble includes, or none if the file does not import "C". Any comment between the
    /// package clause and the first declaration counts as preamble.
    pub includes: Vec<String>,
    /// Whether the imports are malformed, in which case `go list` may see fewer of them.
    pub broken: bool,
    /// Whether a `// Code generated ... DO NOT EDIT.` line precedes the package clause.
    pub generated: bool,
}

impl Header {
    pub fn parse(source: &[u8]) -> Self {
        let mut header = Self::default();
        let (mut expects_package_name, mut in_import, mut in_group, mut has_import_name) = (false, false, false, false);
        let mut is_dot_import = false;
        for token in tokens(source) {
            let text = token.text(source);
            match (token.kind, text) {
                (TokenKind::Comment, _) => {
                    header.add_comment(&String::from_utf8_lossy(text), &source[token.end as usize..])
                }
                (TokenKind::Word, b"package") if header.package.is_empty() => expects_package_name = true,
                (TokenKind::Word, _) if expects_package_name => {
                    (header.package, expects_package_name) = (String::from_utf8_lossy(text).into_owned(), false);
                }
                _ if header.package.is_empty() => break,
                (_, b";") => {}
                (_, b"import") if !in_import => in_import = true,
                (_, b"(") if in_import && !in_group => in_group = true,
                (_, b")") if in_group && !has_import_name => (in_import, in_group) = (false, false),
                (TokenKind::Word, _) | (_, b".") if in_import && !has_import_name => {
                    (has_import_name, is_dot_import) = (true, text == b".")
                }
                (TokenKind::Quoted, _) if in_import => {
                    header.imports.push(unquote(text));
                    if has_import_name && is_dot_import {
                        header.dot_imports.push(unquote(text));
                    }
                    header.broken |= text.len() < 2 || text.first() != text.last();
                    (in_import, has_import_name) = (in_group, false);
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

    /// Records the directives in one comment. `rest` is the source that follows the comment.
    fn add_comment(&mut self, text: &str, rest: &[u8]) {
        let text = text.trim_end();
        if !self.package.is_empty() {
            self.cgo_directives.extend(text.lines().filter(|line| line.contains("#cgo")).map(str::to_owned));
            self.includes.extend(super::includes::included_names(text));
        } else if let Some(expression) =
            text.strip_prefix("//go:build").filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t']))
        {
            self.constraint.get_or_insert_with(|| expression.trim().to_owned());
        } else if let Some(line) = text.strip_prefix("//").and_then(|text| text.trim_start().strip_prefix("+build"))
            && (line.is_empty() || line.starts_with(char::is_whitespace))
        {
            // A `// +build` line counts only if a blank line separates it from the package clause.
            let mut lines = rest.split(|&byte| byte == b'\n').skip(1).map(<[u8]>::trim_ascii);
            if lines.find(|line| !line.starts_with(b"//")).is_some_and(<[u8]>::is_empty) {
                self.plus_build_lines.push(line.trim().to_owned());
            }
        } else {
            self.generated |= text
                .lines()
                .any(|line| line.starts_with("// Code generated ") && line.trim_end().ends_with(" DO NOT EDIT."));
        }
    }

    /// Returns the tags that the build constraints mention. Some of the items are empty strings, which callers must
    /// ignore.
    pub(super) fn constraint_words(&self) -> impl Iterator<Item = &str> {
        let lines = self.constraint.iter().chain(&self.plus_build_lines);
        lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '_'))
    }

    /// Reports whether a build constraint mentions a GOEXPERIMENT or a CPU level (`amd64.v3`), which come from the
    /// environment and not from `-tags`.
    pub fn needs_environment(&self) -> bool {
        self.constraint_words().any(|word| word == "boringcrypto" || word.contains('.') && !word.starts_with("go1."))
    }

    /// Reports whether a build constraint mentions a release tag such as `go1.25`.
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
        assert_eq!(Header::parse(b"// +build a\n\npackage p").plus_build_lines, ["a"]);
        assert!(Header::parse(b"// +build a\npackage p").plus_build_lines.is_empty());
    }
}
