//! Answers questions about the identifiers and string literals of a Go file from its tokens, without parsing or type
//! checking. The answers are heuristic, but work on files that do not compile.
//!
//! An [`Outline`] is the list of a file's declarations. A declaration's API is the part that other code can depend
//! on: all of it except a function's body.

use std::ops::Range;

use super::source::{LineStarts, Source};
use crate::model::{Decl, Outline, Pos};
use crate::repo::tokens::{TokenKind, unquote};

/// The token before the dot of a selected name, such as `p` in `p.Name`.
#[derive(Clone, Copy)]
pub enum Qualifier<'a> {
    /// The name is not selected: no selector's dot comes before it.
    None,
    /// The text of the token before the dot. It need not be an identifier: in `f().Name` it is `)`.
    Name(&'a [u8]),
}

/// One occurrence of an identifier or keyword in a file.
pub struct NameOccurrence<'a> {
    pub qualifier: Qualifier<'a>,
    pub name: &'a [u8],
    /// The index in [`Outline::decls`] of the top-level declaration whose API contains the occurrence, if any.
    pub api_of: Option<u32>,
}

/// The name of a top-level declaration with a hash of its API.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ApiDigest<'a> {
    pub name: &'a str,
    pub digest: u64,
}

impl Source<'_> {
    /// Returns the byte range of a declaration's API: all of it except a function's body.
    pub fn api_bytes(&self, decl: &Decl) -> Range<usize> {
        decl.bytes.start as usize..decl.body.map_or(decl.bytes.end as usize, |body| self.offset(body))
    }

    /// Reports whether the token at `index` looks like the key of a composite literal's element, as in `{key: v}`.
    fn is_key(&self, index: usize) -> bool {
        self.token_text(index + 1) == b":"
            && self.token_text(index + 2) != b"="
            && matches!(self.token_text(index.wrapping_sub(1)), b"{" | b",")
    }

    /// Reports whether the token at index `used` is inside the statement that declares the variable at index `name`.
    /// The variable is not in scope there: in `v := f(v)`, the argument is an outer `v`.
    fn is_in_declaration_of(&self, name: usize, used: usize) -> bool {
        // Find the first and last name of the list `a, b, c` that contains `name`.
        let (mut first, mut last) = (name, name);
        while self.token_text(first.wrapping_sub(1)) == b"," && first >= 2 {
            first -= 2;
        }
        while self.token_text(last + 1) == b"," {
            last += 2;
        }
        let keyword = self.token_text(first.wrapping_sub(1));
        let is_short_declaration = self.token_text(last + 1) == b":" && self.token_text(last + 2) == b"=";
        let is_clause = matches!(keyword, b"if" | b"for" | b"switch");
        let is_var_spec = keyword == b"var" && !self.ends_statement(last + 1);
        if !is_short_declaration && !is_var_spec {
            return false;
        }
        let mut depth = 0;
        for index in last + 2..used {
            if depth == 0 && is_clause && self.token_text(index) == b"{" {
                return false;
            }
            match self.tokens[index].kind {
                TokenKind::Open => depth += 1,
                TokenKind::Close => depth -= 1,
                _ => {}
            }
            if depth <= 0 && (matches!(self.token_text(index), b";" | b":") || self.ends_statement(index)) {
                return false;
            }
        }
        true
    }

    /// Reports whether the token at `index` follows the dot of a selector, and not the `...` of a variadic type.
    fn is_selected(&self, index: usize) -> bool {
        self.token_text(index.wrapping_sub(1)) == b"." && self.token_text(index.wrapping_sub(2)) != b"."
    }
}

/// Returns every identifier and keyword of a file, since any of them may refer to a package-level name. A word in
/// the API of several declarations is listed once for each.
pub fn name_occurrences<'a>(text: &'a [u8], outline: &Outline) -> Vec<NameOccurrence<'a>> {
    let source = Source::new(text);
    let mut owners = vec![None; source.tokens.len()];
    for (decl, index) in outline.decls.iter().zip(0..).filter(|(decl, _)| decl.parent.is_none()) {
        // In `var a, b T` both declarations span the same tokens, so a token may have several owners.
        for token in source.tokens_in(&source.api_bytes(decl)) {
            owners[token].get_or_insert_with(Vec::new).push(index);
        }
    }
    let mut found = Vec::new();
    for index in (0..source.tokens.len()).filter(|&index| source.tokens[index].kind == TokenKind::Word) {
        let qualifier = if source.is_selected(index) {
            Qualifier::Name(source.token_text(index.wrapping_sub(2)))
        } else {
            Qualifier::None
        };
        let name = source.token_text(index);
        match &owners[index] {
            Some(owners) => {
                found.extend(owners.iter().map(|&owner| NameOccurrence { qualifier, name, api_of: Some(owner) }))
            }
            None => found.push(NameOccurrence { qualifier, name, api_of: None }),
        }
    }
    found
}

/// Returns the name of each top-level declaration with a hash of its API.
pub fn api_digests<'o>(text: &[u8], outline: &'o Outline) -> Vec<ApiDigest<'o>> {
    let source = Source::new(text);
    let api_digest =
        |decl: &Decl| if decl.body.is_some() { source.code_digest(&source.api_bytes(decl)) } else { decl.digest };
    let top_level = outline.decls.iter().filter(|decl| decl.parent.is_none());
    top_level.map(|decl| ApiDigest { name: &decl.name, digest: api_digest(decl) }).collect()
}

/// Returns the positions where `word` occurs unqualified: neither selected (`x.word`) nor as a key (`{word: v}`).
pub fn unqualified_occurrences(text: &[u8], word: &str) -> Vec<Pos> {
    let source = Source::new(text);
    let found = (0..source.tokens.len()).filter(|&index| {
        source.token_text(index) == word.as_bytes() && !source.is_selected(index) && !source.is_key(index)
    });
    found.map(|index| source.pos(source.tokens[index].start as usize)).collect()
}

/// Returns the positions where `word` occurs, selected or not, except as the key of a composite literal.
pub fn non_key_occurrences(text: &[u8], word: &str) -> Vec<Pos> {
    let source = Source::new(text);
    let found = (0..source.tokens.len()).filter(|&index| {
        source.token_text(index) == word.as_bytes() && (source.is_selected(index) || !source.is_key(index))
    });
    found.map(|index| source.pos(source.tokens[index].start as usize)).collect()
}

/// Reports whether the parameters and results in `signature` appear to mention an exported type of the function's own
/// package. It can miss such a type, for example before a comma.
pub fn mentions_own_exported_type(signature: &str) -> bool {
    let source = Source::new(signature.as_bytes());
    // Look for an unqualified capitalised word in type position. A single letter is taken for a type parameter.
    let is_type = |index: usize| {
        matches!(source.token_text(index + 1), b"" | b")" | b"[" | b"]")
            || source.token_text(index.wrapping_sub(1)) == b"*"
    };
    (0..source.tokens.len()).any(|index| {
        matches!(source.token_text(index), [b'A'..=b'Z', _, ..]) && !source.is_selected(index) && is_type(index)
    })
}

/// Reports whether the identifier at `pos` is a use, and not the name in a declaration such as `x int`, `x := v`,
/// `var x` or `func (r T) x(`.
pub fn is_use(text: &[u8], pos: Pos) -> bool {
    let source = Source::new(text);
    let index = source.tokens_in(&(source.offset(pos)..text.len())).start;
    let line = |index: usize| source.tokens.get(index).map(|token| source.pos(token.start as usize).line);
    let mut after = index + 1;
    while source.token_text(after) == b","
        && source.tokens.get(after + 1).is_some_and(|next| next.kind == TokenKind::Word)
    {
        after += 2;
    }
    let is_followed_by_type =
        line(after) == line(index) && source.tokens.get(after).is_some_and(|next| next.kind == TokenKind::Word);
    let is_short_declaration = source.token_text(after) == b":" && source.token_text(after + 1) == b"=";
    let is_method = source.token_text(index.wrapping_sub(1)) == b")"
        && source.token_text(index + 1) == b"("
        && line(index - 1) == line(index);
    !is_followed_by_type
        && !is_short_declaration
        && !is_method
        && !matches!(source.token_text(index.wrapping_sub(1)), b"var" | b"const" | b"type")
}

/// Returns the position of a local named `word` that would shadow a package-level name at `pos`: the first
/// unqualified occurrence of `word` before `pos` in the blocks of `decl` that enclose `pos`. Returns `None` if there
/// is none, or if the name at `pos` is selected and so cannot be shadowed.
pub fn shadowing_local(text: &[u8], decl: &Decl, pos: Pos, word: &str) -> Option<Pos> {
    let source = Source::new(text);
    let before = source.tokens_in(&(decl.bytes.start as usize..source.offset(pos)));
    if source.is_selected(before.end) {
        return None;
    }
    let used = before.end;
    let (occurrences, mut skipped_depth, mut first) = (unqualified_occurrences(text, word), 0_u32, None);
    // The scan runs backwards and skips the blocks that close before `pos`. Variables in the header of such a block
    // (`if v := f(); v {`) are out of scope too. They are recognised by being on the line of its opening brace.
    let mut skipped_brace_line = 0;
    for index in before.rev() {
        let here = source.pos(source.tokens[index].start as usize);
        match source.token_text(index) {
            b"}" => skipped_depth += 1,
            b"{" if skipped_depth > 0 => (skipped_depth, skipped_brace_line) = (skipped_depth - 1, here.line),
            _ if skipped_depth > 0
                || here == decl.pos
                || !occurrences.contains(&here)
                || source.is_in_declaration_of(index, used) => {}
            _ => {
                let line =
                    source.tokens_in(&(source.offset(Pos { column: 1, ..here })..source.tokens[index].start as usize));
                let is_in_header = line
                    .map(|index| source.token_text(index))
                    .any(|word| matches!(word, b"if" | b"for" | b"switch" | b"func"));
                if here.line != skipped_brace_line || !is_in_header || here.line == decl.first_line {
                    first = Some(here);
                }
            }
        }
    }
    first
}

/// Returns the line of the matching opening bracket if `pos` is at a `)` or `}`, and otherwise the line of `pos`.
pub fn opening_line(text: &[u8], lines: &LineStarts, pos: Pos) -> u32 {
    if !matches!(text.get(lines.offset(text, pos)), Some(b')' | b'}')) {
        return pos.line;
    }
    let source = Source::new(text);
    let mut depth = 0;
    for token in source.tokens[source.tokens_in(&(0..source.offset(pos) + 1))].iter().rev() {
        match token.kind {
            TokenKind::Close => depth += 1,
            TokenKind::Open => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return source.pos(token.start as usize).line;
        }
    }
    pos.line
}

/// Returns the file paths that a file's string literals may spell, each with the position of its first literal.
///
/// Consecutive literals in a list are joined with slashes, as `filepath.Join("a", "b")` would join them. Each of those
/// literals that has a file extension is also returned alone. A literal followed by `+` gets a trailing `*` wildcard.
pub fn path_literals(text: &[u8]) -> Vec<(Pos, String)> {
    let source = Source::new(text);
    let is_string =
        |index: usize| source.token_text(index).starts_with(b"\"") || source.token_text(index).starts_with(b"`");
    let (mut found, mut index) = (Vec::new(), 0);
    while index < source.tokens.len() {
        let mut parts = Vec::new();
        let start = source.pos(source.tokens[index].start as usize);
        while is_string(index) && (parts.is_empty() || source.token_text(index - 1) == b",") {
            parts.push(unquote(source.token_text(index)));
            index += 2;
        }
        // The operand that `+` appends to the literal is unknown.
        if let Some(last) = parts.last_mut()
            && source.token_text(index - 1) == b"+"
        {
            last.push('*');
        }
        if parts.len() > 1 {
            found.push((start, parts.join("/")));
        }
        // The literals may be separate files and not one path, so also return each that has an extension.
        let alone = parts.iter().filter(|part| parts.len() == 1 || part.contains('.') && !part.ends_with('.'));
        found.extend(alone.map(|part| (start, part.clone())));
        index = if parts.is_empty() { index + 1 } else { index - 1 };
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_in_scope_hides_a_name() {
        let text =
            b"package p\nfunc f(a int) {\n\tif b := 1; b > 0 {\n\t\tc := 2\n\t}\n\td := T{e: 1}\n\tuse(x.g)\n}\n";
        let outline = crate::syntax::outline("a.go", text).outline;
        let line =
            |word| shadowing_local(text, &outline.decls[0], Pos { line: 7, column: 2 }, word).map(|pos| pos.line);
        assert_eq!(["a", "b", "c", "d", "e", "g"].map(line), [Some(2), None, None, Some(6), None, None]);
    }

    #[test]
    fn a_local_hides_nothing_in_its_own_declaration() {
        for (code, hides) in [
            ("v := use()", false),
            ("a, v := 1, T{k: use()}", false),
            ("var v int = use()", false),
            ("for _, v := range use() {}", false),
            ("for _, v := range all { use() }", true),
            ("if v := 1; use() {}", true),
            ("select { case v := <-c: use() }", true),
            ("v := 1\nuse()", true),
            ("var v int\nuse()", true),
        ] {
            let text = format!("package p\nfunc f() {{\n{code}\n}}\n");
            let (outline, used) = (
                crate::syntax::outline("a.go", text.as_bytes()).outline,
                unqualified_occurrences(text.as_bytes(), "use"),
            );
            assert_eq!(shadowing_local(text.as_bytes(), &outline.decls[0], used[0], "v").is_some(), hides, "{code}");
        }
    }
}
