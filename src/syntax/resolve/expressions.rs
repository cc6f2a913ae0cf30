//! Evaluates expressions and types alike: tree-sitter cannot tell `f[int](x)`
//! from `fs[i](x)`, nor `a.b` from `p.T`, so only names decide which is which.

use std::sync::Arc;

use tree_sitter::Node;

use super::lower::Local;
use super::members::MemberKind;
use super::scope::{Object, Universe};
use super::ty::{Signature, Ty};
use super::walker::{Class, Operand, Walker};
use crate::model::{Closure, Does, Role, Rule, ShapeNumber, SymbolId, Taken, Text, Usage, Write};
use crate::syntax::parse::Walk;

/// With the blank identifier, and cgo's package.
const BUILTINS: &str =
    "append cap clear close complex copy delete imag len make max min new panic print println real recover _ C";

impl Walker<'_> {
    pub fn eval(&mut self, node: Node) -> Operand {
        self.eval_for(node, Usage::Used)
    }

    pub fn eval_optional(&mut self, node: Option<Node>) -> Operand {
        node.map(|node| self.eval(node)).unwrap_or_default()
    }

    /// `usage` is what becomes of the results if `node` is a call.
    pub fn eval_for(&mut self, node: Node, usage: Usage) -> Operand {
        self.nested(|walker| walker.dispatch(node, usage))
    }

    fn dispatch(&mut self, node: Node, usage: Usage) -> Operand {
        let parts = node.parts();
        match (node.kind(), &parts[..]) {
            ("identifier" | "type_identifier" | "package_identifier", _) => self.identifier(node),
            ("selector_expression" | "qualified_type", &[operand, .., name]) => {
                let operand = self.eval(operand);
                self.select(operand, name)
            }
            ("index_expression" | "generic_type" | "type_instantiation_expression", [operand, indexes @ ..]) => {
                let operand = self.eval(*operand);
                self.index(operand, indexes)
            }
            ("call_expression" | "type_conversion_expression", _) => self.call(node, usage),
            ("parenthesized_expression" | "parenthesized_type" | "type_elem" | "literal_element", &[inner]) => {
                self.eval_for(inner, usage)
            }
            ("unary_expression" | "pointer_type", &[inner]) => self.unary(node, inner),
            ("binary_expression", _) => self.binary(node),
            ("slice_expression", [operand, bounds @ ..]) => {
                let operand = self.eval(*operand);
                bounds.iter().for_each(|&bound| drop(self.eval(bound)));
                Operand {
                    ty: operand.ty.clone(),
                    containers: operand.into_containers(Write::Element),
                    ..Operand::default()
                }
            }
            ("type_assertion_expression", &[operand, ty]) => {
                self.eval(operand);
                Operand::value(self.type_use(ty).ty)
            }
            ("composite_literal", &[ty, body]) => {
                let ty = self.type_use(ty);
                self.name_type(&ty, Role::Literal, Role::ImpliedLiteral);
                self.elements(&ty.ty, body);
                Operand::value(ty.ty)
            }
            ("func_literal", _) => self.function_literal(node),
            ("interpreted_string_literal" | "raw_string_literal", _) => Operand::value(Ty::Basic("string")),
            (kind, _) if kind.ends_with("_type") => {
                self.type_parts(node);
                Operand::of_type(self.lower.optional(Some(node)))
            }
            _ => {
                parts.into_iter().for_each(|part| self.statement(part));
                Operand::default()
            }
        }
    }

    /// Evaluates what can only be a type.
    pub fn type_use(&mut self, node: Node) -> Operand {
        let operand = self.eval(node);
        self.set_role(&operand, Role::Type);
        operand
    }

    /// Records the references in a type or signature, whose own names are none.
    pub fn type_parts(&mut self, node: Node) {
        let names = node.fields("name");
        let embeds = node.kind() == "interface_type" || node.kind() == "field_declaration" && names.is_empty();
        for part in node.parts().into_iter().filter(|part| !names.contains(part) && Some(*part) != node.field("body")) {
            let kind = part.kind();
            if kind.ends_with("_list")
                || kind.ends_with("_declaration")
                || kind == "method_elem"
                || kind == "type_constraint"
                || kind == "type_elem" && part.named_child_count() > 1
            {
                self.nested(|walker| walker.type_parts(part));
            } else if Some(part) == node.field("length") {
                self.eval(part);
            } else {
                let ty = self.type_use(part);
                if embeds {
                    self.name_type(&ty, Role::Embed, Role::ImpliedEmbed);
                }
            }
        }
    }

    /// Gives a type's name a role, and the target of an alias the implied one.
    fn name_type(&mut self, ty: &Operand, role: Role, implied: Role) {
        self.set_role(ty, role);
        if let (Some(reference), Some(def)) = (ty.reference, self.universe.definition(&ty.ty)) {
            let written = self.out.uses.refs[reference];
            if self.out.uses[written.target] != def.id {
                self.out.reference(written.pos(), &def.id, implied, Rule::SyntaxReceiver);
            }
        }
    }

    fn identifier(&mut self, node: Node) -> Operand {
        let (name, at) = (self.text(node), self.lower.at);
        let operand = match self.lower.local(name).cloned() {
            Some(Local::Value(ty)) => Operand::value(ty),
            Some(Local::Type(Ty::Defined(def, _))) => self.object(node, Object::Type(def), Rule::SyntaxPackage),
            Some(Local::Type(ty)) => Operand::of_type(ty),
            None => match (self.universe.import(at, name), self.universe.lookup(at, name), Universe::predeclared(name))
            {
                (Some(package), ..) => Operand { class: Class::Package(package), ..Operand::default() },
                (_, Some((object, own)), _) => {
                    self.object(node, object, if own { Rule::SyntaxPackage } else { Rule::SyntaxImport })
                }
                (.., Some(ty)) => Operand::of_type(ty),
                _ if BUILTINS.split(' ').any(|builtin| builtin == name) => {
                    Operand { class: Class::Builtin, ..Operand::default() }
                }
                // It may be what a dot import brings, or what was just deleted.
                _ => self.object(
                    node,
                    Object::Foreign(SymbolId::new(self.universe.package_id(at.package), name)),
                    Rule::SyntaxPackage,
                ),
            },
        };
        Operand { name: Some(self.pos(node)), ..operand }
    }

    fn object(&mut self, name: Node, object: Object, rule: Rule) -> Operand {
        match object {
            Object::Type(def) => self.named(name, &def.id.clone(), Class::Type, Ty::Defined(def, Vec::new()), rule),
            Object::Function(id, ty) => self.named(name, &id, Class::Function(ShapeNumber(0)), ty, rule),
            Object::Value(id, ty) => self.named(name, &id, Class::Value, ty, rule),
            Object::Foreign(id) => self.named(name, &id, Class::Unsure, Ty::Unknown, rule),
        }
    }

    fn named(&mut self, name: Node, target: &str, class: Class, ty: Ty, rule: Rule) -> Operand {
        let role = match class {
            Class::Type => Role::Type,
            Class::Function(_) => Role::Value,
            _ => Role::Read,
        };
        let reference = self.out.reference(self.pos(name), target, role, rule);
        if let Class::Function(shape) = class {
            let taken =
                Taken { function: self.out.text(target), signature: self.out.text(&self.universe.tree(&ty)), shape };
            self.out.functions.push((reference, taken));
        }
        Operand { class, ty, name: Some(self.pos(name)), reference: Some(reference), containers: Vec::new() }
    }

    fn select(&mut self, operand: Operand, name: Node) -> Operand {
        let text = self.text(name);
        if let Class::Package(package) = operand.class {
            return self.object(name, self.universe.member(package, text), Rule::SyntaxImport);
        }
        if operand.class == Class::Builtin {
            return Operand { class: Class::Builtin, ..Operand::default() };
        }
        let by_value = !matches!(self.universe.underlying(&operand.ty), Ty::Pointer(_));
        let Some(member) = self.universe.members(&operand.ty, Some(text)).found.pop() else {
            let selected = self.named(name, text, Class::Unsure, Ty::Unknown, Rule::SyntaxName);
            return Operand {
                containers: if by_value { operand.into_containers(Write::Field) } else { Vec::new() },
                ..selected
            };
        };
        let class = match &member.kind {
            MemberKind::Field => Class::Value,
            MemberKind::Method { .. } => Class::Function(ShapeNumber(0)),
            MemberKind::Abstract(interface) => Class::Function(self.out.shape(self.universe.method_set(interface))),
        };
        let ty = match member.ty {
            Ty::Func(method) if operand.class == Class::Type => {
                let params = [operand.ty.clone()].into_iter().chain(method.params.iter().cloned()).collect();
                Ty::Func(Arc::new(Signature { params, variadic: method.variadic, results: method.results.clone() }))
            }
            ty => ty,
        };
        let selected = match member.id {
            Some(id) => self.named(name, &id, class, ty, Rule::SyntaxReceiver),
            None => Operand { name: Some(self.pos(name)), ..Operand::value(ty) },
        };
        Operand { containers: if by_value { operand.into_containers(Write::Field) } else { Vec::new() }, ..selected }
    }

    pub fn index(&mut self, operand: Operand, indexes: &[Node]) -> Operand {
        let flattened = indexes
            .iter()
            .flat_map(|&index| if index.kind() == "type_arguments" { index.parts() } else { vec![index] });
        let args: Vec<_> = flattened.collect::<Vec<_>>().into_iter().map(|index| self.eval(index)).collect();
        let by_type = args.iter().any(|arg| arg.class == Class::Type);
        match (operand.class, &operand.ty) {
            (Class::Type, Ty::Defined(def, _)) => {
                Operand { ty: Ty::Defined(def.clone(), args.into_iter().map(|arg| arg.ty).collect()), ..operand }
            }
            (Class::Function(_) | Class::Type, _) => operand,
            (Class::Unsure, _) if by_type => operand,
            _ => Operand {
                ty: self.key_and_element(&operand.ty).1,
                containers: operand.into_containers(Write::Element),
                ..Operand::default()
            },
        }
    }

    /// What indexing a type takes and gives, or ranging over it yields.
    pub fn key_and_element(&self, ty: &Ty) -> (Ty, Ty) {
        let underlying = match self.universe.underlying(ty) {
            Ty::Pointer(array) => self.universe.underlying(&array),
            underlying => underlying,
        };
        match underlying {
            Ty::Slice(element) | Ty::Array(element) => (Ty::Basic("int"), Ty::clone(&element)),
            Ty::Map(key, value) => (Ty::clone(&key), Ty::clone(&value)),
            Ty::Chan(_, element) => (Ty::clone(&element), Ty::Unknown),
            Ty::Func(iterator) => match iterator.params.first().map(|yields| self.universe.underlying(yields)) {
                Some(Ty::Func(yields)) => (
                    yields.params.first().cloned().unwrap_or_default(),
                    yields.params.get(1).cloned().unwrap_or_default(),
                ),
                _ => Default::default(),
            },
            _ => Default::default(),
        }
    }

    fn unary(&mut self, node: Node, inner: Node) -> Operand {
        let operand = self.eval(inner);
        match node.child(0).map_or("", |operator| operator.kind()) {
            "*" if operand.class == Class::Type || node.kind() == "pointer_type" && operand.class != Class::Value => {
                Operand { class: Class::Type, ty: operand.ty.clone().pointer(), ..operand }
            }
            "*" => match self.universe.underlying(&operand.ty) {
                Ty::Pointer(element) => Operand {
                    ty: Ty::clone(&element),
                    containers: operand.into_containers(Write::Element),
                    ..Operand::default()
                },
                _ => Operand::default(),
            },
            "&" => {
                self.write(&operand, Write::Address);
                Operand::value(operand.ty.pointer())
            }
            "<-" => {
                self.operate(node, Does::Receive);
                Operand::value(self.key_and_element(&operand.ty).0)
            }
            _ => Operand::value(operand.ty),
        }
    }

    /// A long sum nests to the left, and is walked without recursion.
    fn binary(&mut self, node: Node) -> Operand {
        let (mut left, mut rights) = (Some(node), Vec::new());
        while let Some(outer) = left.filter(|left| left.kind() == "binary_expression") {
            rights.extend(outer.field("right"));
            left = outer.field("left");
        }
        let mut ty = self.eval_optional(left).ty;
        for right in rights.into_iter().rev() {
            let right = self.eval(right).ty;
            ty = if matches!(ty, Ty::Unknown) { right } else { ty };
        }
        let compares = ["==", "!=", "<", "<=", ">", ">="].iter().any(|operator| node.has_token(operator));
        Operand::value(if compares { Ty::Basic("bool") } else { ty })
    }

    fn elements(&mut self, ty: &Ty, body: Node) {
        let underlying = match self.universe.underlying(ty) {
            Ty::Pointer(element) => self.universe.underlying(&element),
            underlying => underlying,
        };
        let (key_type, element_type) = self.key_and_element(&underlying);
        for (at, element) in body.parts().into_iter().enumerate() {
            let key = element.field("key").and_then(|key| key.parts().pop());
            match (&underlying, key) {
                (Ty::Struct(fields), Some(key)) => {
                    let id =
                        fields.iter().find(|field| field.name == self.text(key)).and_then(|field| field.id.as_ref());
                    id.map(|id: &SymbolId| self.out.reference(self.pos(key), id, Role::Literal, Rule::SyntaxReceiver));
                }
                (Ty::Unknown, Some(key)) if key.kind() == "identifier" => {}
                (_, Some(key)) => self.element(&key_type, key),
                (Ty::Struct(fields), None) => {
                    if let Some(id) = fields.get(at).and_then(|field| field.id.as_ref()) {
                        self.out.reference(self.pos(element), id, Role::PositionalField, Rule::SyntaxReceiver);
                    }
                }
                (_, None) => {}
            }
            if let Some(value) = element.field("value").unwrap_or(element).parts().pop() {
                self.element(&element_type, value);
            }
        }
    }

    fn element(&mut self, ty: &Ty, node: Node) {
        if node.kind() != "literal_value" {
            self.eval(node);
            return;
        }
        if let Some(def) = self.universe.definition(ty) {
            self.out.reference(self.pos(node), &def.id, Role::ImpliedLiteral, Rule::SyntaxReceiver);
        }
        self.nested(|walker| walker.elements(ty, node));
    }

    fn function_literal(&mut self, node: Node) -> Operand {
        let (start, end, ty) = (self.pos(node), self.lower.piece.end(node), self.lower.signature(node));
        let called = node.next_named_sibling().is_some_and(|next| next.kind() == "argument_list");
        let signature = if called { Text(0) } else { self.out.text(&self.universe.tree(&ty)) };
        self.out.uses.closures.push(Closure {
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            signature,
        });
        self.function(node);
        Operand { class: Class::Literal, ..Operand::value(ty) }
    }
}
