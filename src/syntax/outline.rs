//! Builds a Go file's outline: its imports, its `//export` and `//go:linkname` directives, and its declarations,
//! including fields, interface methods and local types.
//!
//! Declarations are named by the same rules as in go-helper/names.go, so that the type checker's results refer to the
//! same symbols: `F`, `(*T).Method`, `T.field`, `F/LocalType`, `init@file.go`. A repeated `init`, `_` or local type
//! gets `#2`, `#3` and so on appended.
//!
//! A `u32` called `index`, `parent`, `owner` or `top` is an index into `Outline::decls`. The owner of a position is
//! the declaration that code at that position is attributed to.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;
use xxhash_rust::xxh3::Xxh3;

use super::MAX_DEPTH;
use super::directives::{embed_patterns, parse_directive};
use super::parse::{NodeExt, ParseDepth, Parsed, Piece, base_name, parse, receiver_type, specs};
use super::source::Source;
use crate::model::codec::quick_hash;
use crate::model::{Alias, Decl, DeclKind, Import, Outline, Pos};
use crate::repo::tokens::unquote;

/// The length in bytes at which the displayed signature of a function or type is cut.
const MAX_SIGNATURE_BYTES: usize = 600;
/// The length in bytes at which the displayed type or value of a variable, constant or field is cut.
const MAX_VALUE_BYTES: usize = 120;

/// A file's outline, with the other results of the same parse.
#[derive(Debug, Default)]
pub struct ParsedOutline {
    pub outline: Outline,
    /// The package-level aliases of unqualified type names, which a method may use as its receiver type.
    pub aliases: Vec<Alias>,
    /// A hash of the file's top-level text without function bodies, which is all that the syntax resolver (`resolve`)
    /// reads from this file when it resolves the names of another file.
    pub declarations_hash: u64,
    /// The number of lines in the file.
    pub lines: u32,
}

/// Parses a file and returns its outline. `file_name` is the base name, without a folder.
pub fn outline(file_name: &str, text: &[u8]) -> ParsedOutline {
    let source = Source::new(text);
    of_parsed(file_name, &source, &parse(&source, ParseDepth::Declarations))
}

/// Returns the outline of a file that is already parsed.
pub(super) fn of_parsed(file_name: &str, source: &Source, parsed: &Parsed) -> ParsedOutline {
    let mut out = ParsedOutline { lines: source.line_count(), ..ParsedOutline::default() };
    let mut names = NameTable::default();
    let mut hasher = Xxh3::new();
    for piece in &parsed.pieces {
        let mut builder = OutlineBuilder { piece, file_name, out: &mut out, names: &mut names };
        for node in piece.root().child_nodes() {
            builder.add_top_level(node);
            let end = node.field("body").map_or(piece.bytes(node).end, |body| piece.bytes(body).start);
            hasher.update(&source.text[piece.bytes(node).start..end]);
        }
    }
    (out.declarations_hash, out.outline.preamble_hash) = (hasher.digest(), source.preamble_digest());
    out.outline.template_names = source.template_names();
    out.outline.owners.sort_by_key(|&(start, _)| start);
    out.outline.directives = source
        .comments
        .iter()
        .filter_map(|comment| {
            Some((source.pos(comment.start as usize).line, parse_directive(comment.text(source.text))?))
        })
        .collect();
    out
}

/// The names given out so far in one file, which keep its declarations' names unique.
#[derive(Default)]
struct NameTable {
    /// How often each name that may repeat (that of an `init`, a `_` or a local type) has been given out.
    counts: FxHashMap<String, u32>,
    /// The positions of the interface methods visited so far. An interface can be visited twice.
    method_positions: FxHashSet<Pos>,
    /// The names of the interface methods added so far.
    method_names: FxHashSet<String>,
}

impl NameTable {
    /// Returns `name` the first time it is given, then `name#2`, `name#3` and so on.
    fn numbered(&mut self, name: String) -> String {
        let count = self.counts.entry(name.clone()).or_default();
        *count += 1;
        if *count > 1 { format!("{name}#{count}") } else { name }
    }
}

/// Adds the declarations of one syntax tree to a file's outline.
struct OutlineBuilder<'a> {
    piece: &'a Piece<'a>,
    file_name: &'a str,
    out: &'a mut ParsedOutline,
    names: &'a mut NameTable,
}

impl OutlineBuilder<'_> {
    /// Adds whatever one top-level node of the file declares.
    fn add_top_level(&mut self, node: Node) {
        match node.kind() {
            "package_clause" => self.out.outline.doc = self.piece.source.doc(&self.piece.bytes(node)),
            "import_declaration" => specs(node).into_iter().for_each(|spec| self.add_import(spec)),
            "function_declaration" | "method_declaration" => self.add_function(node),
            "type_declaration" => {
                for spec in specs(node) {
                    let Some(name) = spec.field("name").map(|name| self.package_level_name(name, false)) else {
                        continue;
                    };
                    let index = self.add_type(node, spec, name.clone(), None);
                    self.decl_mut(index).digest = quick_hash(&(self.code_digest(spec), self.directives(index)));
                    for child in spec.child_nodes() {
                        self.add_nested_types(&name, index, index, child, 0);
                    }
                    self.set_owner(self.piece.end(spec), None);
                }
            }
            "var_declaration" => self.add_values(node, DeclKind::Variable),
            "const_declaration" => self.add_values(node, DeclKind::Constant),
            _ => {}
        }
    }

    fn add_import(&mut self, spec: Node) {
        if let Some(path) = spec.field("path") {
            let alias = spec.field("name").map(|name| self.piece.text(name).to_owned());
            let import = Import { path: unquote(self.piece.text(path).as_bytes()), alias, pos: self.piece.pos(spec) };
            self.out.outline.imports.push(import);
        }
    }

    /// Returns the outline name of a package-level identifier. A name that a package may declare more than once (`_`,
    /// or `init` when `repeatable` is set) gets the file name appended, as in `init@a.go`.
    fn package_level_name(&mut self, name: Node, repeatable: bool) -> String {
        match self.piece.text(name) {
            name if name == "_" || repeatable => self.names.numbered(format!("{name}@{}", self.file_name)),
            name => name.to_owned(),
        }
    }

    /// Appends a declaration that spans the node `whole`, and returns its index.
    fn add_decl(&mut self, name: String, kind: DeclKind, identifier: Node, whole: Node, signature: String) -> u32 {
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

    fn decl_mut(&mut self, index: u32) -> &mut Decl {
        &mut self.out.outline.decls[index as usize]
    }

    /// Attributes the code from `from` onwards to the declaration `owner`, or to no declaration.
    fn set_owner(&mut self, from: Pos, owner: Option<u32>) {
        self.out.outline.owners.push((from, owner));
    }

    /// Returns a node's code on one line, cut at about `limit` bytes.
    fn compact(&self, node: Node, limit: usize) -> String {
        self.piece.source.compact(&self.piece.bytes(node), limit)
    }

    /// Returns a hash of a node's code that ignores formatting and comments.
    fn code_digest(&self, node: Node) -> u64 {
        self.piece.source.code_digest(&self.piece.bytes(node))
    }

    /// Returns the compiler directives (`//go:...`, `//export`) of a declaration.
    fn directives(&self, index: u32) -> Vec<&[u8]> {
        let bytes = &self.out.outline.decls[index as usize].bytes;
        self.piece.source.directives_of(&(bytes.start as usize..bytes.end as usize))
    }

    /// Returns the cyclomatic complexity of a byte range as gocyclo counts it: one plus the number of branches.
    fn complexity(&self, bytes: &Range<usize>) -> u32 {
        let source = self.piece.source;
        let is_branch = |&token: &usize| matches!(source.token_text(token), b"if" | b"for" | b"case" | b"&&" | b"||");
        1 + source.tokens_in(bytes).filter(is_branch).count() as u32
    }

    fn count_parameters(&mut self, index: u32, function: Node) {
        if let Some(list) = function.field("parameters") {
            self.decl_mut(index).parameters = super::count_parameters(&self.piece.source.text[self.piece.bytes(list)]);
        }
    }

    /// Adds a function or method. A method whose receiver is not a type name is skipped.
    fn add_function(&mut self, node: Node) {
        let Some(identifier) = node.field("name") else { return };
        let (name, kind) = match receiver_type(node).and_then(base_name) {
            Some((receiver, pointer)) => {
                let star = if pointer { "*" } else { "" };
                (format!("({star}{}).{}", self.piece.text(receiver), self.piece.text(identifier)), DeclKind::Method)
            }
            None if node.kind() == "method_declaration" => return,
            None => (self.package_level_name(identifier, self.piece.text(identifier) == "init"), DeclKind::Function),
        };
        let bytes = self.piece.bytes(node);
        let header = bytes.start..node.field("body").map_or(bytes.end, |body| self.piece.bytes(body).start);
        let index = self.add_decl(
            name.clone(),
            kind,
            identifier,
            node,
            self.piece.source.compact(&header, MAX_SIGNATURE_BYTES),
        );
        let is_example = name.starts_with("Example") && self.file_name.ends_with("_test.go");
        let output = if is_example { self.piece.source.expected_output(&bytes) } else { Vec::new() };
        self.decl_mut(index).is_never_run = is_example && output.is_empty();
        self.decl_mut(index).digest = quick_hash(&(self.code_digest(node), self.directives(index), output));
        self.decl_mut(index).complexity = self.complexity(&bytes);
        self.count_parameters(index, node);
        self.decl_mut(index).body = Some(self.piece.source.pos(header.end));
        self.set_owner(self.piece.pos(node), Some(index));
        self.add_nested_types(&name, index, index, node, 0);
        self.set_owner(self.piece.end(node), None);
    }

    /// Adds each name of a `var` or `const` declaration.
    fn add_values(&mut self, declaration: Node, kind: DeclKind) {
        let keyword = if kind == DeclKind::Variable { "var" } else { "const" };
        let mut last_with_value = None;
        // A constant spec without values repeats the type and values of the last spec that has them.
        let mut repeated_spec = None;
        for (iota, spec) in specs(declaration).into_iter().enumerate() {
            let (ty, values) = (spec.field("type"), spec.field_children("value"));
            let written =
                if kind == DeclKind::Constant && values.is_empty() { repeated_spec.unwrap_or(spec) } else { spec };
            repeated_spec = Some(written);
            let mut declared: Vec<(String, u32)> = Vec::new();
            for (name_index, identifier) in spec.fields("name").into_iter().enumerate() {
                let mut signature = format!("{keyword} {}", self.piece.text(identifier));
                if let Some(ty) = ty {
                    signature += &format!(" {}", self.compact(ty, MAX_VALUE_BYTES));
                }
                if let Some(&value) = values.get(name_index) {
                    signature += &format!(" = {}", self.value_text(value));
                }
                let name = self.package_level_name(identifier, false);
                let index =
                    self.add_decl(name.clone(), kind, identifier, self.spanning_node(declaration, spec), signature);
                let first = declared.first().map(|&(_, first)| first);
                // Record which declaration owns the type or value that this name shares.
                self.decl_mut(index).shares_value_with = match values.get(name_index) {
                    Some(_) if ty.is_some() => first,
                    Some(_) => None,
                    None if kind == DeclKind::Constant => last_with_value,
                    None => first,
                };
                let digest = quick_hash(&(kind, self.value_digest(written, name_index, iota), self.directives(index)));
                self.decl_mut(index).digest = digest;
                self.decl_mut(index).embed_patterns = embed_patterns(&self.directives(index));
                declared.push((name, index));
            }
            let Some((first_name, first)) = declared.first().cloned() else { continue };
            self.set_owner(self.piece.pos(spec), Some(first));
            if let Some(ty) = ty {
                self.add_struct_fields(&first_name, first, ty, 0);
                self.add_nested_types(&first_name, first, first, ty, 0);
            }
            for (value_index, &value) in values.iter().enumerate() {
                let (name, index) = declared[value_index.min(declared.len() - 1)].clone();
                last_with_value = Some(first);
                self.decl_mut(index).may_panic = kind == DeclKind::Variable && may_panic(value);
                self.set_owner(self.piece.pos(value), Some(index));
                match (value.kind(), value.field("type")) {
                    ("composite_literal", Some(literal)) if ty.is_none() => {
                        self.add_struct_fields(&name, index, literal, 0)
                    }
                    ("func_literal", _) => self.decl_mut(index).complexity = self.complexity(&self.piece.bytes(value)),
                    _ => {}
                }
                self.add_nested_types(&name, index, index, value, 0);
            }
            self.set_owner(self.piece.end(spec), None);
        }
    }

    /// Returns a hash of the type and value of the name at `name_index` in a spec. `iota` is the spec's index in its
    /// group, and counts only if the value mentions `iota`.
    fn value_digest(&self, spec: Node, name_index: usize, iota: usize) -> u64 {
        let (source, values) = (self.piece.source, spec.field_children("value"));
        let value = values.get(name_index).or(values.first());
        let mentions_iota =
            |value: &Node| source.tokens_in(&self.piece.bytes(*value)).any(|token| source.token_text(token) == b"iota");
        // In `var a, b = f()` the names share one expression, and differ in the result that they take.
        let shares_value = !values.is_empty() && values.len() < spec.fields("name").len();
        let result_index = if shares_value { Some(name_index) } else { None };
        let iota = if value.is_some_and(mentions_iota) { Some(iota) } else { None };
        let type_digest = spec.field("type").map(|ty| self.code_digest(ty));
        quick_hash(&(type_digest, value.map(|&value| self.code_digest(value)), result_index, iota))
    }

    /// Returns an initialiser for display, with the body of a function or composite literal shown as `{…}`.
    fn value_text(&self, value: Node) -> String {
        match value.field("body") {
            Some(body) => {
                self.piece
                    .source
                    .compact(&(self.piece.bytes(value).start..self.piece.bytes(body).start), MAX_VALUE_BYTES)
                    + "{…}"
            }
            None => self.compact(value, MAX_VALUE_BYTES),
        }
    }

    /// Returns the node that a spec's declaration spans: the spec alone in a parenthesised group, and otherwise the
    /// whole declaration with its keyword.
    fn spanning_node<'t>(&self, declaration: Node<'t>, spec: Node<'t>) -> Node<'t> {
        let source = self.piece.source;
        let keyword = source.tokens_in(&self.piece.bytes(declaration)).start;
        if source.token_text(keyword + 1) == b"(" { spec } else { declaration }
    }

    /// Adds a type with its fields or interface methods, and returns its index. `parent` is the enclosing declaration
    /// of a local type.
    fn add_type(&mut self, declaration: Node, spec: Node, name: String, parent: Option<u32>) -> u32 {
        let (identifier, written) = (spec.field("name").unwrap_or(spec), spec.field("type").unwrap_or(spec));
        let mut ty = written;
        while ty.kind() == "parenthesized_type"
            && let Some(&inner) = ty.child_nodes().first()
        {
            ty = inner;
        }
        let head = self
            .piece
            .source
            .compact(&(self.piece.bytes(spec).start..self.piece.bytes(written).start), MAX_SIGNATURE_BYTES);
        let (kind, tail) = match ty.kind() {
            "struct_type" => (DeclKind::Struct, "struct".to_owned()),
            "interface_type" => (DeclKind::Interface, "interface".to_owned()),
            _ => (DeclKind::Type, self.compact(ty, MAX_SIGNATURE_BYTES)),
        };
        let kind = if spec.kind() == "type_alias" { DeclKind::Alias } else { kind };
        let index = self.add_decl(
            name.clone(),
            kind,
            identifier,
            self.spanning_node(declaration, spec),
            format!("type {head} {tail}"),
        );
        self.decl_mut(index).parent = parent;
        self.set_owner(self.piece.pos(spec), Some(index));
        if kind == DeclKind::Alias
            && parent.is_none()
            && let Some((target, pointer)) = base_name(ty)
            && !self.piece.text(ty).contains('.')
        {
            self.out.aliases.push(Alias { name: name.clone(), target: self.piece.text(target).to_owned(), pointer });
        }
        if ty.kind() == "interface_type" {
            self.add_interface_methods(&name, index, ty);
        }
        self.add_struct_fields(&name, index, ty, 0);
        index
    }

    /// Adds the methods that an interface type declares, named `(owner_name).Method`.
    fn add_interface_methods(&mut self, owner_name: &str, parent: u32, interface: Node) {
        for method in interface.child_nodes().into_iter().filter(|child| child.kind() == "method_elem") {
            let Some(identifier) = method.field("name") else { continue };
            let name = format!("({owner_name}).{}", self.piece.text(identifier));
            if self.names.method_positions.insert(self.piece.pos(identifier))
                && self.names.method_names.insert(name.clone())
            {
                let index = self.add_decl(
                    name,
                    DeclKind::InterfaceMethod,
                    identifier,
                    method,
                    self.compact(method, MAX_SIGNATURE_BYTES),
                );
                self.decl_mut(index).parent = Some(parent);
                self.count_parameters(index, method);
            }
        }
    }

    /// Adds the fields of `ty` if it is a struct type, or a pointer, array, slice, map or channel of a struct type.
    fn add_struct_fields(&mut self, owner_name: &str, parent: u32, ty: Node, depth: usize) {
        let inner = match ty.kind() {
            _ if depth > MAX_DEPTH => None,
            "pointer_type" | "parenthesized_type" => ty.child_nodes().first().copied(),
            "array_type" | "slice_type" | "implicit_length_array_type" => ty.field("element"),
            "map_type" | "channel_type" => ty.field("value"),
            "struct_type" => {
                for field in ty.child_nodes().into_iter().flat_map(NodeExt::child_nodes) {
                    self.add_field(owner_name, parent, field, depth);
                }
                None
            }
            _ => None,
        };
        if let Some(inner) = inner {
            self.add_struct_fields(owner_name, parent, inner, depth + 1);
        }
    }

    /// Adds each name of one field declaration. The fields of a nested struct type go under the first name.
    fn add_field(&mut self, owner_name: &str, parent: u32, field: Node, depth: usize) {
        let (Some(ty), named) = (field.field("type"), field.fields("name")) else { return };
        let embedded = named.is_empty();
        let star = if embedded && field.has_token("*") { "*" } else { "" };
        let identifiers = if embedded { base_name(ty).map(|(name, _)| name).into_iter().collect() } else { named };
        for (name_index, identifier) in identifiers.into_iter().enumerate() {
            let name = format!("{owner_name}.{}", self.piece.text(identifier));
            let index = self.add_decl(
                name.clone(),
                DeclKind::Field,
                identifier,
                field,
                format!("{star}{}", self.compact(ty, MAX_VALUE_BYTES)),
            );
            let tag = field.field("tag").map(|tag| unquote(self.piece.text(tag).as_bytes())).unwrap_or_default();
            let decl = self.decl_mut(index);
            (decl.parent, decl.embedded, decl.tag) = (Some(parent), embedded, tag);
            if name_index == 0 {
                self.add_struct_fields(&name, index, ty, depth + 1);
            }
        }
    }

    /// Adds the local types, and the methods of unnamed interfaces, found under `node` in the top-level declaration
    /// `top`. `top_name` is the name of `top`. The code after a local type is attributed to `owner` again.
    fn add_nested_types(&mut self, top_name: &str, top: u32, owner: u32, node: Node, depth: usize) {
        let text = self.piece.text(node);
        if depth > MAX_DEPTH || !text.contains("type") && !text.contains("interface") {
            return;
        }
        if node.kind() == "interface_type" {
            self.add_interface_methods(&format!("{top_name}/interface"), top, node);
        }
        for child in node.child_nodes() {
            if node.kind() == "type_declaration"
                && let Some(identifier) = child.field("name")
            {
                let name = self.names.numbered(format!("{top_name}/{}", self.piece.text(identifier)));
                let local = self.add_type(node, child, name, Some(top));
                self.add_nested_types(top_name, top, local, child, depth + 1);
                self.set_owner(self.piece.end(child), Some(owner));
            } else {
                self.add_nested_types(top_name, top, owner, child, depth + 1);
            }
        }
    }
}

/// Reports whether an expression contains an operation that can panic: indexing, slicing, a type assertion, `/`, `%` or
/// a dereference with `*`. Panics inside a called function are not detected, nor are other causes such as selecting a
/// field through a nil pointer.
fn may_panic(expression: Node) -> bool {
    let mut pending = vec![expression];
    while let Some(node) = pending.pop() {
        match (node.kind(), node.field("operator").map(|operator| operator.kind())) {
            ("func_literal" | "interpreted_string_literal", _) => {}
            ("index_expression" | "slice_expression" | "type_assertion_expression", _)
            | ("binary_expression", Some("/" | "%"))
            | ("unary_expression", Some("*")) => return true,
            _ => pending.extend(node.child_nodes()),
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
        assert_eq!(parse(&Source::new(text.as_bytes()), ParseDepth::Everything).error, None);
        assert_eq!(declared(text), ["a 2", "b 2", "c 3", "d 4", "e 4", "(T).M 5"]);
    }
}
