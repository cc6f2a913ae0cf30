//! Declarations, named by the same rules as go-helper/names.go.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;
use xxhash_rust::xxh3::Xxh3;

use super::MAX_DEPTH;
use super::parse::{Depth, Parsed, Piece, Walk, base_name, parse, receiver_type, specs};
use super::source::Source;
use crate::model::codec::quick_hash;
use crate::model::{Alias, Decl, Directive, Import, Kind, Outline, Pos};
use crate::repo::tokens::{tokens, unquote};

const MAX_SIGNATURE: usize = 600;
const MAX_VALUE: usize = 120;

#[derive(Debug, Default)]
pub struct Outlined {
    pub outline: Outline,
    /// The aliases that a method's receiver could spell.
    pub aliases: Vec<Alias>,
    /// A hash of all that the resolver reads of this file for the sake of another.
    pub shape: u64,
    pub lines: u32,
}

pub fn outline(file_name: &str, text: &[u8]) -> Outlined {
    let source = Source::new(text);
    of_parsed(file_name, &source, &parse(&source, Depth::Declarations))
}

pub(super) fn of_parsed(file_name: &str, source: &Source, parsed: &Parsed) -> Outlined {
    let mut out = Outlined { lines: source.line_count(), ..Outlined::default() };
    let mut names = Names::default();
    let mut shape = Xxh3::new();
    for piece in &parsed.pieces {
        let mut builder = Builder { piece, file_name, out: &mut out, names: &mut names };
        for node in piece.root().parts() {
            builder.top_level(node);
            let end = node.field("body").map_or(piece.bytes(node).end, |body| piece.bytes(body).start);
            shape.update(&source.text[piece.bytes(node).start..end]);
        }
    }
    (out.shape, out.outline.preamble) = (shape.digest(), source.preamble_digest());
    out.outline.template_names = source.template_names();
    out.outline.owners.sort_by_key(|&(start, _)| start);
    out.outline.directives = source
        .comments
        .iter()
        .filter_map(|comment| Some((source.pos(comment.start as usize).line, directive(comment.text(source.text))?)))
        .collect();
    out
}

fn directive(comment: &[u8]) -> Option<Directive> {
    if !comment.starts_with(b"//export ") && !comment.starts_with(b"//go:linkname ") {
        return None;
    }
    let mut words = std::str::from_utf8(comment).ok()?.split_whitespace().map(str::to_owned);
    let (verb, name) = (words.next()?, words.next()?);
    Some(if verb == "//export" {
        Directive::CgoExport { name }
    } else {
        Directive::Linkname { local: name, remote: words.next() }
    })
}

/// The patterns in the `//go:embed` lines among some directives.
fn embedded(directives: &[&[u8]]) -> Vec<String> {
    let mut patterns = Vec::new();
    for line in directives.iter().filter_map(|line| line.strip_prefix(b"//go:embed")) {
        let mut rest = line.trim_ascii_start();
        while !rest.is_empty() {
            let quoted = if matches!(rest[0], b'"' | b'`') { tokens(rest).next() } else { None };
            let unquoted_end = || rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
            let (word, after) = rest.split_at(quoted.map_or_else(unquoted_end, |token| token.end as usize));
            patterns.push(if quoted.is_some() { unquote(word) } else { String::from_utf8_lossy(word).into_owned() });
            rest = after.trim_ascii_start();
        }
    }
    patterns
}

#[derive(Default)]
struct Names {
    counts: FxHashMap<String, u32>,
    /// The interface methods that have an id, by position and by name.
    placed: FxHashSet<Pos>,
    methods: FxHashSet<String>,
}

impl Names {
    fn numbered(&mut self, name: String) -> String {
        let count = self.counts.entry(name.clone()).or_default();
        *count += 1;
        if *count > 1 { format!("{name}#{count}") } else { name }
    }
}

struct Builder<'a> {
    piece: &'a Piece<'a>,
    file_name: &'a str,
    out: &'a mut Outlined,
    names: &'a mut Names,
}

impl Builder<'_> {
    fn top_level(&mut self, node: Node) {
        match node.kind() {
            "package_clause" => self.out.outline.doc = self.piece.source.doc(&self.piece.bytes(node)),
            "import_declaration" => specs(node).into_iter().for_each(|spec| self.import(spec)),
            "function_declaration" | "method_declaration" => self.function(node),
            "type_declaration" => {
                for spec in specs(node) {
                    let Some(name) = spec.field("name").map(|name| self.top_name(name, false)) else { continue };
                    let index = self.type_spec(node, spec, name.clone(), None);
                    self.decl(index).digest = quick_hash(&(self.code(spec), self.directives(index)));
                    spec.parts().into_iter().for_each(|part| self.within(&name, index, index, part, 0));
                    self.own(self.piece.end(spec), None);
                }
            }
            "var_declaration" => self.values(node, Kind::Variable),
            "const_declaration" => self.values(node, Kind::Constant),
            _ => {}
        }
    }

    fn import(&mut self, spec: Node) {
        if let Some(path) = spec.field("path") {
            let alias = spec.field("name").map(|name| self.piece.text(name).to_owned());
            let import = Import { path: unquote(self.piece.text(path).as_bytes()), alias, pos: self.piece.pos(spec) };
            self.out.outline.imports.push(import);
        }
    }

    fn top_name(&mut self, name: Node, repeatable: bool) -> String {
        match self.piece.text(name) {
            name if name == "_" || repeatable => self.names.numbered(format!("{name}@{}", self.file_name)),
            name => name.to_owned(),
        }
    }

    fn add(&mut self, name: String, kind: Kind, identifier: Node, whole: Node, signature: String) -> u32 {
        let bytes = self.piece.bytes(whole);
        self.out.outline.decls.push(Decl {
            name,
            kind,
            pos: self.piece.pos(identifier),
            first_line: self.piece.pos(whole).line,
            last_line: self.piece.end(whole).line,
            doc: self.piece.source.doc(&bytes),
            bytes: bytes.start as u32..bytes.end as u32,
            signature,
            ..Decl::default()
        });
        self.out.outline.decls.len() as u32 - 1
    }

    fn decl(&mut self, index: u32) -> &mut Decl {
        &mut self.out.outline.decls[index as usize]
    }

    fn own(&mut self, from: Pos, owner: Option<u32>) {
        self.out.outline.owners.push((from, owner));
    }

    fn compact(&self, node: Node, limit: usize) -> String {
        self.piece.source.compact(&self.piece.bytes(node), limit)
    }

    fn code(&self, node: Node) -> u64 {
        self.piece.source.code_digest(&self.piece.bytes(node))
    }

    fn directives(&self, index: u32) -> Vec<&[u8]> {
        let bytes = &self.out.outline.decls[index as usize].bytes;
        self.piece.source.directives_of(&(bytes.start as usize..bytes.end as usize))
    }

    /// One more than the branches, as gocyclo counts them.
    fn complexity(&self, bytes: &Range<usize>) -> u32 {
        let source = self.piece.source;
        1 + source
            .tokens_in(bytes)
            .filter(|&at| matches!(source.word(at), b"if" | b"for" | b"case" | b"&&" | b"||"))
            .count() as u32
    }

    fn count_parameters(&mut self, index: u32, function: Node) {
        if let Some(list) = function.field("parameters") {
            self.decl(index).parameters = super::parameters(&self.piece.source.text[self.piece.bytes(list)]);
        }
    }

    fn function(&mut self, node: Node) {
        let Some(identifier) = node.field("name") else { return };
        let (name, kind) = match receiver_type(node).and_then(base_name) {
            Some((receiver, pointer)) => {
                let star = if pointer { "*" } else { "" };
                (format!("({star}{}).{}", self.piece.text(receiver), self.piece.text(identifier)), Kind::Method)
            }
            None if node.kind() == "method_declaration" => return,
            None => (self.top_name(identifier, self.piece.text(identifier) == "init"), Kind::Function),
        };
        let bytes = self.piece.bytes(node);
        let header = bytes.start..node.field("body").map_or(bytes.end, |body| self.piece.bytes(body).start);
        let index = self.add(name.clone(), kind, identifier, node, self.piece.source.compact(&header, MAX_SIGNATURE));
        let is_example = name.starts_with("Example") && self.file_name.ends_with("_test.go");
        let output = if is_example { self.piece.source.expected_output(&bytes) } else { Vec::new() };
        self.decl(index).is_never_run = is_example && output.is_empty();
        self.decl(index).digest = quick_hash(&(self.code(node), self.directives(index), output));
        self.decl(index).complexity = self.complexity(&bytes);
        self.count_parameters(index, node);
        self.decl(index).body = Some(self.piece.source.pos(header.end));
        self.own(self.piece.pos(node), Some(index));
        self.within(&name, index, index, node, 0);
        self.own(self.piece.end(node), None);
    }

    fn values(&mut self, declaration: Node, kind: Kind) {
        let keyword = if kind == Kind::Variable { "var" } else { "const" };
        let mut last_with_value = None;
        // A constant with no expression repeats the last one.
        let mut repeated = None;
        for (iota, spec) in specs(declaration).into_iter().enumerate() {
            let (ty, values) = (spec.field("type"), spec.list("value"));
            let written = if kind == Kind::Constant && values.is_empty() { repeated.unwrap_or(spec) } else { spec };
            repeated = Some(written);
            let mut declared: Vec<(String, u32)> = Vec::new();
            for (at, identifier) in spec.fields("name").into_iter().enumerate() {
                let mut signature = format!("{keyword} {}", self.piece.text(identifier));
                signature.extend(ty.map(|ty| format!(" {}", self.compact(ty, MAX_VALUE))));
                signature.extend(values.get(at).map(|&value| format!(" = {}", self.value_text(value))));
                let name = self.top_name(identifier, false);
                let index = self.add(name.clone(), kind, identifier, self.whole(declaration, spec), signature);
                let first = declared.first().map(|&(_, first)| first);
                self.decl(index).shares = match values.get(at) {
                    Some(_) => first.filter(|_| ty.is_some()),
                    None if kind == Kind::Constant => last_with_value,
                    None => first,
                };
                let digest = quick_hash(&(kind, self.value_digest(written, at, iota), self.directives(index)));
                (self.decl(index).digest, self.decl(index).embeds) = (digest, embedded(&self.directives(index)));
                declared.push((name, index));
            }
            let Some((first_name, first)) = declared.first().cloned() else { continue };
            self.own(self.piece.pos(spec), Some(first));
            if let Some(ty) = ty {
                self.fields(&first_name, first, ty, 0);
                self.within(&first_name, first, first, ty, 0);
            }
            for (at, &value) in values.iter().enumerate() {
                let (name, index) = declared[at.min(declared.len() - 1)].clone();
                last_with_value = Some(first);
                self.decl(index).may_panic = kind == Kind::Variable && may_panic(value);
                self.own(self.piece.pos(value), Some(index));
                match (value.kind(), value.field("type")) {
                    ("composite_literal", Some(literal)) if ty.is_none() => self.fields(&name, index, literal, 0),
                    ("func_literal", _) => self.decl(index).complexity = self.complexity(&self.piece.bytes(value)),
                    _ => {}
                }
                self.within(&name, index, index, value, 0);
            }
            self.own(self.piece.end(spec), None);
        }
    }

    /// Of the type and value of name number `at` in a spec, which is number `iota` of its group.
    fn value_digest(&self, spec: Node, at: usize, iota: usize) -> u64 {
        let (source, values) = (self.piece.source, spec.list("value"));
        let value = values.get(at).or(values.first());
        let counts = |value: &Node| source.tokens_in(&self.piece.bytes(*value)).any(|at| source.word(at) == b"iota");
        quick_hash(&(
            spec.field("type").map(|ty| self.code(ty)),
            value.map(|&value| self.code(value)),
            (!values.is_empty() && values.len() < spec.fields("name").len()).then_some(at),
            value.is_some_and(counts).then_some(iota),
        ))
    }

    fn value_text(&self, value: Node) -> String {
        match value.field("body") {
            Some(body) => {
                self.piece.source.compact(&(self.piece.bytes(value).start..self.piece.bytes(body).start), MAX_VALUE)
                    + "{…}"
            }
            None => self.compact(value, MAX_VALUE),
        }
    }

    /// A spec in a group stands alone; any other includes its keyword.
    fn whole<'t>(&self, declaration: Node<'t>, spec: Node<'t>) -> Node<'t> {
        let source = self.piece.source;
        let keyword = source.tokens_in(&self.piece.bytes(declaration)).start;
        if source.word(keyword + 1) == b"(" { spec } else { declaration }
    }

    fn type_spec(&mut self, declaration: Node, spec: Node, name: String, parent: Option<u32>) -> u32 {
        let (identifier, written) = (spec.field("name").unwrap_or(spec), spec.field("type").unwrap_or(spec));
        let mut ty = written;
        while let ("parenthesized_type", Some(&inner)) = (ty.kind(), ty.parts().first()) {
            ty = inner;
        }
        let head =
            self.piece.source.compact(&(self.piece.bytes(spec).start..self.piece.bytes(written).start), MAX_SIGNATURE);
        let (kind, tail) = match ty.kind() {
            "struct_type" => (Kind::Struct, "struct".to_owned()),
            "interface_type" => (Kind::Interface, "interface".to_owned()),
            _ => (Kind::Type, self.compact(ty, MAX_SIGNATURE)),
        };
        let kind = if spec.kind() == "type_alias" { Kind::Alias } else { kind };
        let index =
            self.add(name.clone(), kind, identifier, self.whole(declaration, spec), format!("type {head} {tail}"));
        self.decl(index).parent = parent;
        self.own(self.piece.pos(spec), Some(index));
        if let (Kind::Alias, None, Some((target, pointer))) = (kind, parent, base_name(ty))
            && !self.piece.text(ty).contains('.')
        {
            self.out.aliases.push(Alias { name: name.clone(), target: self.piece.text(target).to_owned(), pointer });
        }
        if ty.kind() == "interface_type" {
            self.methods(&name, index, ty);
        }
        self.fields(&name, index, ty, 0);
        index
    }

    fn methods(&mut self, owner: &str, parent: u32, interface: Node) {
        for method in interface.parts().into_iter().filter(|part| part.kind() == "method_elem") {
            let Some(identifier) = method.field("name") else { continue };
            let name = format!("({owner}).{}", self.piece.text(identifier));
            if self.names.placed.insert(self.piece.pos(identifier)) && self.names.methods.insert(name.clone()) {
                let index =
                    self.add(name, Kind::InterfaceMethod, identifier, method, self.compact(method, MAX_SIGNATURE));
                self.decl(index).parent = Some(parent);
                self.count_parameters(index, method);
            }
        }
    }

    /// The fields of a struct, or of a container's elements.
    fn fields(&mut self, owner: &str, parent: u32, ty: Node, depth: usize) {
        let inner = match ty.kind() {
            _ if depth > MAX_DEPTH => None,
            "pointer_type" | "parenthesized_type" => ty.parts().first().copied(),
            "array_type" | "slice_type" | "implicit_length_array_type" => ty.field("element"),
            "map_type" | "channel_type" => ty.field("value"),
            "struct_type" => {
                ty.parts().into_iter().flat_map(Walk::parts).for_each(|field| self.field(owner, parent, field, depth));
                None
            }
            _ => None,
        };
        if let Some(inner) = inner {
            self.fields(owner, parent, inner, depth + 1);
        }
    }

    fn field(&mut self, owner: &str, parent: u32, field: Node, depth: usize) {
        let (Some(ty), named) = (field.field("type"), field.fields("name")) else { return };
        let embedded = named.is_empty();
        let star = if embedded && field.has_token("*") { "*" } else { "" };
        let identifiers = if embedded { base_name(ty).map(|(name, _)| name).into_iter().collect() } else { named };
        for (at, identifier) in identifiers.into_iter().enumerate() {
            let name = format!("{owner}.{}", self.piece.text(identifier));
            let index = self.add(
                name.clone(),
                Kind::Field,
                identifier,
                field,
                format!("{star}{}", self.compact(ty, MAX_VALUE)),
            );
            let tag = field.field("tag").map(|tag| unquote(self.piece.text(tag).as_bytes())).unwrap_or_default();
            let decl = self.decl(index);
            (decl.parent, decl.embedded, decl.tag) = (Some(parent), embedded, tag);
            if at == 0 {
                self.fields(&name, index, ty, depth + 1);
            }
        }
    }

    /// Finds the local types and unnamed interfaces of the declaration `top`.
    fn within(&mut self, top_name: &str, top: u32, owner: u32, node: Node, depth: usize) {
        let text = self.piece.text(node);
        if depth > MAX_DEPTH || !text.contains("type") && !text.contains("interface") {
            return;
        }
        if node.kind() == "interface_type" {
            self.methods(&format!("{top_name}/interface"), top, node);
        }
        for part in node.parts() {
            match part.field("name").filter(|_| node.kind() == "type_declaration") {
                Some(identifier) => {
                    let name = self.names.numbered(format!("{top_name}/{}", self.piece.text(identifier)));
                    let local = self.type_spec(node, part, name, Some(top));
                    self.within(top_name, top, local, part, depth + 1);
                    self.own(self.piece.end(part), Some(owner));
                }
                None => self.within(top_name, top, owner, part, depth + 1),
            }
        }
    }
}

/// Whether evaluating an expression can panic other than in a call. It misses a field that is selected through nil.
fn may_panic(expression: Node) -> bool {
    let mut pending = vec![expression];
    while let Some(node) = pending.pop() {
        match (node.kind(), node.field("operator").map(|operator| operator.kind())) {
            ("func_literal" | "interpreted_string_literal", _) => {}
            ("index_expression" | "slice_expression" | "type_assertion_expression", _)
            | ("binary_expression", Some("/" | "%"))
            | ("unary_expression", Some("*")) => return true,
            _ => pending.extend(node.parts()),
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(text: &str) -> Vec<String> {
        outline("a.go", text.as_bytes())
            .outline
            .decls
            .into_iter()
            .map(|decl| format!("{} {}", decl.name, decl.last_line))
            .collect()
    }

    #[test]
    fn an_unclosed_brace_hides_no_declaration() {
        assert_eq!(
            declared("package p\nfunc A() {\n\tif x {\nfunc B() {}\ntype C struct{ d int }\n"),
            ["A 3", "B 4", "C 5", "C.d 5"]
        );
    }

    #[test]
    fn valid_go_that_the_grammar_rejects_parses() {
        let text = "package p\nconst (a = 1; b)\nvar c = new(f(1))\nvar d, e = new([]int), new([]int{1})\nfunc (T) M[X any](x X) {}";
        assert_eq!(parse(&Source::new(text.as_bytes()), Depth::Everything).error, None);
        assert_eq!(declared(text), ["a 2", "b 2", "c 3", "d 4", "e 4", "(T).M 5"]);
    }
}
