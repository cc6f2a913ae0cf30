//! Builds the smallest text edits that change a Go declaration, so that a refactoring can be tried on the type
//! checker.
//!
//! No edit adds or removes a line, so an error in the edited text has the line number of the original.

use std::ops::Range;

use super::source::Source;
use crate::model::{Decl, DeclKind, Outline, Pos};
use crate::repo::tokens::TokenKind;

/// A byte range of a file, and the text that replaces it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub bytes: Range<usize>,
    pub text: String,
}

impl TextEdit {
    fn insert(offset: u32, text: String) -> Self {
        Self { bytes: offset as usize..offset as usize, text }
    }

    /// Returns an edit that replaces `old` at the offset `start` with `new`, or `None` if the text there is not `old`.
    pub fn replace(text: &[u8], start: usize, old: &str, new: &str) -> Option<Self> {
        if !text[start..].starts_with(old.as_bytes()) {
            return None;
        }
        Some(Self { bytes: start..start + old.len(), text: new.to_owned() })
    }

    /// Returns an edit that overwrites a byte range with spaces, keeping its newlines.
    fn blank(text: &[u8], bytes: Range<usize>) -> Self {
        Self { text: text[bytes.clone()].iter().map(|&byte| if byte == b'\n' { '\n' } else { ' ' }).collect(), bytes }
    }

    /// Returns `text` with the edits applied. An edit that starts inside an earlier one is dropped.
    pub fn apply(text: &[u8], mut edits: Vec<Self>) -> Vec<u8> {
        edits.sort_by_key(|edit| edit.bytes.start);
        edits.dedup();
        let (mut edited, mut copied_to) = (Vec::with_capacity(text.len()), 0);
        for edit in edits {
            if edit.bytes.start >= copied_to {
                edited.extend(text[copied_to..edit.bytes.start].iter().chain(edit.text.as_bytes()));
                copied_to = edit.bytes.end;
            }
        }
        [&edited, &text[copied_to..]].concat()
    }
}

/// One declaration in a file's text, from which edits are built.
pub struct DeclarationEditor<'a> {
    source: Source<'a>,
    outline: &'a Outline,
    decl: &'a Decl,
    /// The indexes of the declaration's tokens, from its name to its end.
    tokens: Range<usize>,
}

impl<'a> DeclarationEditor<'a> {
    /// Returns the declaration whose name is at `pos`, or `None` if the file's outline (its list of declarations) has
    /// none there.
    pub fn at(text: &'a [u8], outline: &'a Outline, pos: Pos) -> Option<Self> {
        let (source, decl) = (Source::new(text), outline.decls.iter().find(|decl| decl.pos == pos)?);
        let tokens = source.tokens_in(&(source.offset(pos)..decl.bytes.end as usize));
        Some(Self { source, outline, decl, tokens })
    }

    /// Returns the index of the token after `index`. If `index` opens a bracket, everything through its closing
    /// bracket is skipped.
    fn skip_token(&self, index: usize) -> usize {
        let mut depth = 0;
        for current in index..self.tokens.end {
            match self.source.tokens[current].kind {
                TokenKind::Open => depth += 1,
                TokenKind::Close => depth -= 1,
                _ => {}
            }
            if depth <= 0 {
                return current + 1;
            }
        }
        self.tokens.end
    }

    /// Returns the token indexes in `from..end`, skipping the contents and the closing token of each bracket.
    fn outermost(&self, from: usize, end: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |&index| Some(self.skip_token(index))).take_while(move |&index| index < end)
    }

    /// Returns the index of the token that follows the first `keyword` which is outside all brackets, such as the `{`
    /// of `struct {`, or the `(` of `func(`.
    fn bracket_after(&self, keyword: &[u8]) -> Option<usize> {
        self.outermost(self.tokens.start, self.tokens.end)
            .find(|&index| self.source.token_text(index) == keyword)
            .map(|index| index + 1)
    }

    /// Returns an edit that adds a parameter of type `ty`, last or before the variadic parameter. It is named `_` if
    /// the other parameters have names. Returns `None` if the declaration has no signature.
    pub fn add_parameter(&self, ty: &str) -> Option<TextEdit> {
        let token_text = |index: usize| self.source.token_text(index);
        let open = if self.decl.kind.is_callable() {
            self.outermost(self.tokens.start, self.tokens.end).find(|&index| token_text(index) == b"(")?
        } else {
            self.bracket_after(b"func")?
        };
        let inside: Vec<_> = self.outermost(open + 1, self.skip_token(open) - 1).collect();
        let is_named = |parameter: &[usize]| match *parameter {
            [first, ..] if self.source.tokens[first].kind != TokenKind::Word => false,
            [first, ..] if matches!(token_text(first), b"chan" | b"func" | b"map" | b"struct" | b"interface") => false,
            // `a ...T` has a name, and `p.T` has none.
            [_, second, third, ..] if token_text(second) == b"." => token_text(third) == b".",
            // `a T` has a name, and `T[A]` has none.
            [_, second] => token_text(second) != b"[",
            _ => parameter.len() > 2,
        };
        let name = if inside.split(|&index| token_text(index) == b",").any(is_named) { "_ " } else { "" };
        let last = inside.split(|&index| token_text(index) == b",").rfind(|parameter| !parameter.is_empty());
        let is_variadic = |parameter: &[usize]| {
            parameter.windows(2).any(|pair| token_text(pair[0]) == b"." && token_text(pair[1]) == b".")
        };
        Some(match last {
            Some(last) if is_variadic(last) => {
                TextEdit::insert(self.source.tokens[last[0]].start, format!("{name}{ty}, "))
            }
            Some([.., end]) => {
                TextEdit::insert(self.source.tokens[self.skip_token(*end) - 1].end, format!(", {name}{ty}"))
            }
            _ => TextEdit::insert(self.source.tokens.get(open)?.end, ty.to_owned()),
        })
    }

    /// Returns an edit that adds `member` as the last field or method. `keyword` is `struct` or `interface`. Returns
    /// `None` if the declaration is not written with that keyword.
    pub fn add_member(&self, keyword: &str, member: &str) -> Option<TextEdit> {
        let close = self.skip_token(self.bracket_after(keyword.as_bytes())?) - 1;
        let (last, brace) = (self.source.tokens[close - 1], self.source.tokens[close]);
        let has_separator = matches!(self.source.token_text(close - 1), b"{" | b";")
            || self.source.text[last.end as usize..brace.start as usize].contains(&b'\n');
        Some(TextEdit::insert(brace.start, format!("{}{member}", if has_separator { "" } else { "; " })))
    }

    /// Returns an edit that removes the declaration. If it shares a spec (one entry of a `var`, `const` or field list)
    /// with other names, only its name is removed: `var a, b = f()` becomes `var a, _ = f()`, and the fields `a, b int`
    /// become `a int`.
    pub fn remove(&self) -> TextEdit {
        let (source, name) = (&self.source, self.tokens.start);
        let bytes = |first: usize, last: usize| source.tokens[first].start as usize..source.tokens[last].end as usize;
        let shares_spec = |other: &Decl| other.bytes == self.decl.bytes && other.pos != self.decl.pos;
        if !self.outline.decls.iter().any(shares_spec) {
            let last = if source.token_text(self.tokens.end) == b";" { self.tokens.end } else { self.tokens.end - 1 };
            TextEdit::blank(source.text, self.decl.bytes.start as usize..source.tokens[last].end as usize)
        } else if self.decl.kind != DeclKind::Field {
            TextEdit { bytes: bytes(name, name), text: "_".to_owned() }
        } else if source.token_text(name + 1) == b"," {
            TextEdit::blank(source.text, bytes(name, name + 1))
        } else {
            TextEdit::blank(source.text, bytes(name - 1, name))
        }
    }

    /// Returns an edit that replaces the declaration's name at the start of its doc comment, where it may follow "A",
    /// "An" or "The". Returns `None` if the comment does not start with the name.
    pub fn rename_in_doc(&self, new: &str) -> Option<TextEdit> {
        let (old, start) = (self.decl.identifier(), self.decl.bytes.start as usize);
        let first_line = self.decl.doc.lines().next()?;
        let words =
            ["A ", "An ", "The "].iter().find_map(|article| first_line.strip_prefix(article)).unwrap_or(first_line);
        let after_name = words.strip_prefix(old)?;
        if after_name.starts_with(|c: char| c.is_alphanumeric() || c == '_') {
            return None;
        }
        let comments = self.source.comments_of(&(start..start)).iter();
        let name_start = comments.rev().find_map(|comment| {
            let offset = memchr::memmem::find(comment.text(self.source.text), first_line.as_bytes())?;
            Some(comment.start as usize + offset + first_line.len() - words.len())
        })?;
        Some(TextEdit { bytes: name_start..name_start + old.len(), text: new.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(code: &str, edit: impl Fn(&DeclarationEditor) -> Option<TextEdit>) -> String {
        let text = format!("package p\n{code}");
        let outline = crate::syntax::outline("a.go", text.as_bytes()).outline;
        let pos = outline.decls.iter().find(|decl| decl.identifier() == "X").unwrap().pos;
        let edits = edit(&DeclarationEditor::at(text.as_bytes(), &outline, pos).unwrap()).into_iter().collect();
        let edited = String::from_utf8(TextEdit::apply(text.as_bytes(), edits)).unwrap();
        edited.split_whitespace().skip(2).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_parameter_is_named_if_the_others_are() {
        for (before, after) in [
            ("func X[T any](a, b T) {}", "func X[T any](a, b T, _ N) {}"),
            ("func (t T) X(a ...int) {}", "func (t T) X(_ N, a ...int) {}"),
            ("func X(a []int) {}", "func X(a []int, _ N) {}"),
            (
                "type I interface{ X(p.T, L[int], func(a int), ...int) }",
                "type I interface{ X(p.T, L[int], func(a int), N, ...int) }",
            ),
            ("type X func()", "type X func(N)"),
        ] {
            assert_eq!(edited(before, |decl| decl.add_parameter("N")), after);
        }
    }

    #[test]
    fn removal_leaves_its_neighbours() {
        for (before, after) in [
            ("type T struct{ X int; b int }", "type T struct{ b int }"),
            ("type T struct{ a, X int }", "type T struct{ a int }"),
            ("const (\nX = iota\nb\n)", "const ( b )"),
            ("var a, X = f()", "var a, _ = f()"),
        ] {
            assert_eq!(edited(before, |decl| Some(decl.remove())), after);
        }
    }
}
