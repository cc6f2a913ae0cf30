//! Turns the nodes that spell types into [`Ty`], within the local scopes.

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::ty::{Field, FileRef, Interface, Method, Name, Signature, Ty, TypeDef};
use crate::model::{Pos, SymbolId};
use crate::syntax::MAX_DEPTH;
use crate::syntax::parse::{Piece, Walk, base_name, receiver_type};

/// The id of each declaration of a file, by the position of its identifier.
pub type Ids = FxHashMap<Pos, SymbolId>;

#[derive(Clone)]
pub enum Local {
    Value(Ty),
    Type(Ty),
}

pub struct Lower<'a> {
    pub piece: &'a Piece<'a>,
    pub at: FileRef,
    ids: &'a Ids,
    /// Innermost last.
    pub locals: Vec<(&'a str, Local)>,
    depth: Cell<usize>,
}

impl<'a> Lower<'a> {
    pub fn new(piece: &'a Piece<'a>, at: FileRef, ids: &'a Ids) -> Self {
        Self { piece, at, ids, locals: Vec::new(), depth: Cell::new(0) }
    }

    pub fn id(&self, identifier: Node) -> Option<SymbolId> {
        self.ids.get(&self.piece.pos(identifier)).cloned()
    }

    pub fn local(&self, name: &str) -> Option<&Local> {
        self.locals.iter().rev().find(|(other, _)| *other == name).map(|(_, local)| local)
    }

    pub fn bind(&mut self, identifier: Node, local: Local) {
        self.locals.push((self.piece.text(identifier), local));
    }

    /// Brings the type parameters of a function, a type or a method's receiver into scope.
    pub fn bind_type_parameters(&mut self, declaration: Node) -> Vec<Arc<str>> {
        let mut receiver = receiver_type(declaration);
        while let Some(outer) = receiver.filter(|ty| matches!(ty.kind(), "pointer_type" | "parenthesized_type")) {
            receiver = outer.parts().first().copied();
        }
        let of_receiver = receiver.map(|ty| ty.list("type_arguments")).unwrap_or_default();
        let mut params: Vec<_> = of_receiver.into_iter().map(|name| (name, None)).collect();
        for group in declaration.list("type_parameters") {
            params.extend(group.fields("name").into_iter().map(|name| (name, group.field("type"))));
        }
        // A constraint may mention any of the parameters.
        for constrained in [false, true] {
            for &(name, constraint) in &params {
                let constraint = self.optional(constraint.filter(|_| constrained));
                self.bind(name, Local::Type(Ty::Param(self.piece.text(name).into(), constraint.into())));
            }
        }
        params.iter().map(|&(name, _)| self.piece.text(name).into()).collect()
    }

    pub fn type_def(&mut self, spec: Node, package: Option<usize>) -> Option<Arc<TypeDef>> {
        let id = self.id(spec.field("name")?)?;
        let outer = self.locals.len();
        let params = self.bind_type_parameters(spec);
        let ty = self.optional(spec.field("type"));
        self.locals.truncate(outer);
        Some(Arc::new(TypeDef { id, package, params, alias: spec.kind() == "type_alias", ty }))
    }

    pub fn optional(&self, node: Option<Node>) -> Ty {
        let Some(node) = node.filter(|_| self.depth.get() < MAX_DEPTH) else { return Ty::Unknown };
        self.depth.set(self.depth.get() + 1);
        let ty = self.lower(node);
        self.depth.set(self.depth.get() - 1);
        ty
    }

    fn lower(&self, node: Node) -> Ty {
        let field = |name| Arc::new(self.optional(node.field(name)));
        match node.kind() {
            "type_identifier" | "qualified_type" => match self.local(self.piece.text(node)) {
                Some(Local::Type(ty)) => ty.clone(),
                Some(Local::Value(_)) => Ty::Unknown,
                None => self.name(node).map_or(Ty::Unknown, |name| Ty::Name(name, Vec::new())),
            },
            "generic_type" => {
                let args = node.list("type_arguments").into_iter().map(|arg| self.optional(Some(arg))).collect();
                match self.optional(node.field("type")) {
                    Ty::Name(name, _) => Ty::Name(name, args),
                    Ty::Defined(def, _) => Ty::Defined(def, args),
                    _ => Ty::Unknown,
                }
            }
            "parenthesized_type" | "type_elem" | "type_constraint" | "negated_type" => {
                self.optional(node.parts().first().copied())
            }
            "pointer_type" => self.optional(node.parts().first().copied()).pointer(),
            "slice_type" => Ty::Slice(field("element")),
            "array_type" | "implicit_length_array_type" => Ty::Array(field("element")),
            "map_type" => Ty::Map(field("key"), field("value")),
            "channel_type" if self.piece.text(node).starts_with("<-") => Ty::Chan("<-chan", field("value")),
            "channel_type" => Ty::Chan(if node.has_token("<-") { "chan<-" } else { "chan" }, field("value")),
            "function_type" => self.signature(node),
            "struct_type" => Ty::Struct(
                node.parts().into_iter().flat_map(Walk::parts).flat_map(|field| self.fields(field)).collect(),
            ),
            "interface_type" => self.interface(node),
            _ => Ty::Unknown,
        }
    }

    /// The name that `x` or `p.x` spells, as a type or as an expression.
    fn name(&self, node: Node) -> Option<Arc<Name>> {
        let text = |node: Node| self.piece.text(node).to_owned();
        let (qualifier, name) = match (node.kind(), &node.parts()[..]) {
            ("type_identifier" | "identifier", _) => (None, text(node)),
            ("qualified_type" | "selector_expression", &[package, name]) => (Some(text(package)), text(name)),
            ("index_expression" | "generic_type", &[generic, _]) if generic.kind() != node.kind() => {
                return self.name(generic);
            }
            _ => return None,
        };
        Some(Arc::new(Name { at: self.at, qualifier, name }))
    }

    fn fields(&self, field: Node) -> Vec<Field> {
        let (ty, names) = (self.optional(field.field("type")), field.fields("name"));
        let make = |name: Node, embedded, ty| Field {
            name: self.piece.text(name).to_owned(),
            id: self.id(name),
            embedded,
            ty,
        };
        match field.field("type").and_then(base_name).filter(|_| names.is_empty()) {
            Some((name, _)) => vec![make(name, true, if field.has_token("*") { ty.pointer() } else { ty })],
            None => names.into_iter().map(|name| make(name, false, ty.clone())).collect(),
        }
    }

    fn interface(&self, node: Node) -> Ty {
        let mut interface = Interface::default();
        for part in node.parts() {
            match part.field("name").filter(|_| part.kind() == "method_elem").map(|name| self.id(name)) {
                Some(Some(id)) => {
                    interface.methods.push(Method { id, pointer: false, params: Vec::new(), ty: self.signature(part) })
                }
                Some(None) => interface.embedded.push(Ty::Unknown),
                None => interface.embedded.push(self.optional(Some(part))),
            }
        }
        Ty::Interface(interface.into())
    }

    /// Each parameter of a list, with its name if it has one.
    pub fn parameters<'t>(&self, list: Option<Node<'t>>) -> Vec<(Option<Node<'t>>, Ty)> {
        let Some(list) = list else { return Vec::new() };
        if list.kind() != "parameter_list" {
            return vec![(None, self.optional(Some(list)))];
        }
        let mut parameters = Vec::new();
        for group in list.parts() {
            let ty = self.optional(group.field("type"));
            let ty = if group.kind() == "variadic_parameter_declaration" { Ty::Slice(ty.into()) } else { ty };
            match &group.fields("name")[..] {
                [] => parameters.push((None, ty)),
                names => parameters.extend(names.iter().map(|&name| (Some(name), ty.clone()))),
            }
        }
        parameters
    }

    pub fn signature(&self, function: Node) -> Ty {
        let types = |field| self.parameters(function.field(field)).into_iter().map(|(_, ty)| ty).collect();
        let variadic =
            function.list("parameters").last().is_some_and(|last| last.kind() == "variadic_parameter_declaration");
        Ty::Func(Arc::new(Signature { params: types("parameters"), variadic, results: types("result") }))
    }

    /// The type of the common forms of a package-level initialiser.
    pub fn initialiser(&self, value: Node, result: usize) -> Ty {
        let of = |node: Option<Node>, result| {
            node.and_then(|node| self.name(node)).map_or(Ty::Unknown, |name| Ty::Of(name, result))
        };
        match value.kind() {
            "composite_literal" | "type_assertion_expression" if result == 0 => self.optional(value.field("type")),
            "func_literal" => self.signature(value),
            "unary_expression" if value.has_token("&") => self
                .optional(
                    value
                        .field("operand")
                        .filter(|operand| operand.kind() == "composite_literal")
                        .and_then(|literal| literal.field("type")),
                )
                .pointer(),
            "call_expression" => match value.field("function").map(|function| self.piece.text(function)) {
                Some("new") => self.optional(value.list("arguments").first().copied()).pointer(),
                Some("make") => self.optional(value.list("arguments").first().copied()),
                _ => of(value.field("function"), Some(result)),
            },
            "type_conversion_expression" => of(value.field("type"), Some(result)),
            _ => of(Some(value), None),
        }
    }
}
