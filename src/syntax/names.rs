//! The names in a file, read from its tokens alone.

use std::ops::Range;

use super::source::Source;
use crate::model::{Decl, Outline, Pos};
use crate::repo::tokens::{TokenKind, unquote};

/// What stands before the dot of a name.
#[derive(Clone, Copy)]
pub enum Qualifier<'a> {
    None,
    Name(&'a [u8]),
}

impl Source<'_> {
    /// The bytes of a declaration that other code can depend on: all but a function's body.
    pub fn face(&self, decl: &Decl) -> Range<usize> {
        decl.bytes.start as usize..decl.body.map_or(decl.bytes.end as usize, |body| self.offset(body))
    }

    fn is_key(&self, at: usize) -> bool {
        self.word(at + 1) == b":" && self.word(at + 2) != b"=" && matches!(self.word(at.wrapping_sub(1)), b"{" | b",")
    }

    /// Whether a token is in the very statement that declares the variable at `name`, whose scope begins after it.
    fn is_declaring(&self, name: usize, used: usize) -> bool {
        let (mut first, mut last, mut depth) = (name, name, 0);
        while self.word(first.wrapping_sub(1)) == b"," && first >= 2 {
            first -= 2;
        }
        while self.word(last + 1) == b"," {
            last += 2;
        }
        let keyword = self.word(first.wrapping_sub(1));
        let is_short = self.word(last + 1) == b":" && self.word(last + 2) == b"=";
        let is_clause = matches!(keyword, b"if" | b"for" | b"switch");
        (is_short || keyword == b"var")
            && (last + 2..used).all(|at| {
                let opens_block = depth == 0 && is_clause && self.word(at) == b"{";
                depth += i32::from(self.tokens[at].kind == TokenKind::Open)
                    - i32::from(self.tokens[at].kind == TokenKind::Close);
                !opens_block && (depth > 0 || !matches!(self.word(at), b";" | b":") && !self.ends_statement(at))
            })
            && (is_short || !self.ends_statement(last + 1))
    }

    fn is_selected(&self, at: usize) -> bool {
        self.word(at.wrapping_sub(1)) == b"." && self.word(at.wrapping_sub(2)) != b"."
    }
}

/// Each word that may be a top-level name, with the top-level declaration whose type it is part of.
pub fn names<'a>(text: &'a [u8], outline: &Outline) -> Vec<(Qualifier<'a>, &'a [u8], Option<u32>)> {
    let source = Source::new(text);
    let mut owners = vec![None; source.tokens.len()];
    for (decl, at) in outline.decls.iter().zip(0..).filter(|(decl, _)| decl.parent.is_none()) {
        // The names of one spec share its tokens, so each token may be given more than once.
        for token in source.tokens_in(&source.face(decl)) {
            owners[token].get_or_insert_with(Vec::new).push(at);
        }
    }
    let mut found = Vec::new();
    for at in (0..source.tokens.len()).filter(|&at| source.tokens[at].kind == TokenKind::Word) {
        let qualifier =
            if source.is_selected(at) { Qualifier::Name(source.word(at.wrapping_sub(2))) } else { Qualifier::None };
        match &owners[at] {
            Some(owners) => found.extend(owners.iter().map(|&owner| (qualifier, source.word(at), Some(owner)))),
            None => found.push((qualifier, source.word(at), None)),
        }
    }
    found
}

/// Each top-level declaration with a hash of all but a function's body.
pub fn faces<'o>(text: &[u8], outline: &'o Outline) -> Vec<(&'o str, u64)> {
    let source = Source::new(text);
    let face = |decl: &Decl| if decl.body.is_some() { source.code_digest(&source.face(decl)) } else { decl.digest };
    outline.decls.iter().filter(|decl| decl.parent.is_none()).map(|decl| (&*decl.name, face(decl))).collect()
}

/// Where a word stands by itself, and is neither selected nor a key.
pub fn bare(text: &[u8], word: &str) -> Vec<Pos> {
    let source = Source::new(text);
    let found = (0..source.tokens.len())
        .filter(|&at| source.word(at) == word.as_bytes() && !source.is_selected(at) && !source.is_key(at));
    found.map(|at| source.pos(source.tokens[at].start as usize)).collect()
}

/// Where a word stands, selected or not, but for the keys of literals.
pub fn uses_of(text: &[u8], word: &str) -> Vec<Pos> {
    let source = Source::new(text);
    let found = (0..source.tokens.len())
        .filter(|&at| source.word(at) == word.as_bytes() && (source.is_selected(at) || !source.is_key(at)));
    found.map(|at| source.pos(source.tokens[at].start as usize)).collect()
}

/// Whether the parameters and results of a signature have an exported type of its own package.
pub fn names_own_type(signature: &str) -> bool {
    let source = Source::new(signature.as_bytes());
    // A longer name than a type parameter's, which nothing qualifies and no type follows.
    let is_type =
        |at: usize| matches!(source.word(at + 1), b"" | b")" | b"[" | b"]") || source.word(at.wrapping_sub(1)) == b"*";
    (0..source.tokens.len())
        .any(|at| matches!(source.word(at), [b'A'..=b'Z', _, ..]) && !source.is_selected(at) && is_type(at))
}

/// Whether the word at a position is used there, and does not begin to be declared.
pub fn is_use(text: &[u8], pos: Pos) -> bool {
    let source = Source::new(text);
    let at = source.tokens_in(&(source.offset(pos)..text.len())).start;
    let line = |at: usize| source.tokens.get(at).map(|token| source.pos(token.start as usize).line);
    let mut after = at + 1;
    while source.word(after) == b"," && source.tokens.get(after + 1).is_some_and(|next| next.kind == TokenKind::Word) {
        after += 2;
    }
    let is_typed = line(after) == line(at) && source.tokens.get(after).is_some_and(|next| next.kind == TokenKind::Word);
    let is_defined = source.word(after) == b":" && source.word(after + 1) == b"=";
    let is_method = source.word(at.wrapping_sub(1)) == b")" && source.word(at + 1) == b"(" && line(at - 1) == line(at);
    !is_typed && !is_defined && !is_method && !matches!(source.word(at.wrapping_sub(1)), b"var" | b"const" | b"type")
}

/// Where `word` first stands in the blocks of `decl` that are open at `pos`: the local that would hide a name there.
pub fn local_before(text: &[u8], decl: &Decl, pos: Pos, word: &str) -> Option<Pos> {
    let source = Source::new(text);
    let before = source.tokens_in(&(decl.bytes.start as usize..source.offset(pos)));
    if source.is_selected(before.end) {
        return None;
    }
    let used = before.end;
    let (places, mut closed, mut first) = (bare(text, word), 0_u32, None);
    // The variables of a closed `if`, `for` or function literal stand before its brace, on its line.
    let mut closed_line = 0;
    for at in before.rev() {
        let here = source.pos(source.tokens[at].start as usize);
        match source.word(at) {
            b"}" => closed += 1,
            b"{" if closed > 0 => (closed, closed_line) = (closed - 1, here.line),
            _ if closed > 0 || here == decl.pos || !places.contains(&here) || source.is_declaring(at, used) => {}
            _ => {
                let line =
                    source.tokens_in(&(source.offset(Pos { column: 1, ..here })..source.tokens[at].start as usize));
                let opens =
                    line.map(|at| source.word(at)).any(|word| matches!(word, b"if" | b"for" | b"switch" | b"func"));
                if here.line != closed_line || !opens || here.line == decl.first_line {
                    first = Some(here);
                }
            }
        }
    }
    first
}

/// The line that opens the bracket which closes at a position, or else the position's own line.
pub fn opening_line(text: &[u8], pos: Pos) -> u32 {
    if !matches!(text.get(Source::offset_in(text, pos)), Some(b')' | b'}')) {
        return pos.line;
    }
    let source = Source::new(text);
    let mut depth = 0;
    let opener = source.tokens[source.tokens_in(&(0..source.offset(pos) + 1))].iter().rev().find(|token| {
        depth += i32::from(token.kind == TokenKind::Close) - i32::from(token.kind == TokenKind::Open);
        depth <= 0
    });
    opener.map_or(pos.line, |token| source.pos(token.start as usize).line)
}

/// Each string literal, joined by slashes to those that follow it in a list, as `filepath.Join` would.
pub fn paths(text: &[u8]) -> Vec<(Pos, String)> {
    let source = Source::new(text);
    let is_string = |at: usize| source.word(at).starts_with(b"\"") || source.word(at).starts_with(b"`");
    let (mut found, mut at) = (Vec::new(), 0);
    while at < source.tokens.len() {
        let mut parts = Vec::new();
        let start = source.pos(source.tokens[at].start as usize);
        while is_string(at) && (parts.is_empty() || source.word(at - 1) == b",") {
            parts.push(unquote(source.word(at)));
            at += 2;
        }
        // What is added to a string may be anything.
        if let Some(last) = parts.last_mut()
            && source.word(at - 1) == b"+"
        {
            last.push('*');
        }
        if parts.len() > 1 {
            found.push((start, parts.join("/")));
        }
        // The last part of a joined path names nothing by itself, but an element of a list may.
        let alone = parts.iter().filter(|part| parts.len() == 1 || part.contains('.') && !part.ends_with('.'));
        found.extend(alone.map(|part| (start, part.clone())));
        at = if parts.is_empty() { at + 1 } else { at - 1 };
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
        let line = |word| local_before(text, &outline.decls[0], Pos { line: 7, column: 2 }, word).map(|pos| pos.line);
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
            let (outline, used) =
                (crate::syntax::outline("a.go", text.as_bytes()).outline, bare(text.as_bytes(), "use"));
            assert_eq!(local_before(text.as_bytes(), &outline.decls[0], used[0], "v").is_some(), hides, "{code}");
        }
    }
}
