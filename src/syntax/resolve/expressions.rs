//! Evaluates expressions and type expressions for the syntax resolver (which resolves names without the type checker),
//! and records the references in them.
//!
//! One evaluator handles expressions and types, because tree-sitter cannot tell `f[int](x)` from `fs[i](x)`, nor `a.b`
//! from `p.T`. Only resolving the names decides which is which.

use std::sync::Arc;

use tree_sitter::Node;

use super::lower::Local;
use super::members::MemberKind;
use super::scope::{Object, Universe};
use super::ty::{Signature, Ty};
use super::walker::{Operand, OperandMode, Walker};
use crate::model::{
    AddressTaken, Closure, ConcurrencyOp, InterfaceRef, RefRole, ResolutionRule, ResultUsage, SignatureRef, SymbolId,
    WriteKind,
};
use crate::syntax::parse::NodeExt;

/// The names that refer to no symbol: the builtin functions, the blank identifier and cgo's package `C`.
const BUILTINS: &[&str] = &[
    "append", "cap", "clear", "close", "complex", "copy", "delete", "imag", "len", "make", "max", "min", "new",
    "panic", "print", "println", "real", "recover", "_", "C",
];

impl Walker<'_> {
    /// Evaluates an expression whose value is used, or a type.
    pub fn eval(&mut self, node: Node) -> Operand {
        self.eval_for(node, ResultUsage::Used)
    }

    /// Evaluates a node, or returns a value of unknown type if the node is missing.
    pub fn eval_optional(&mut self, node: Option<Node>) -> Operand {
        node.map(|node| self.eval(node)).unwrap_or_default()
    }

    /// Evaluates a node. If it is a call, `usage` says what the surrounding code does with its results.
    pub fn eval_for(&mut self, node: Node, usage: ResultUsage) -> Operand {
        self.nested(|walker| walker.eval_by_kind(node, usage))
    }

    fn eval_by_kind(&mut self, node: Node, usage: ResultUsage) -> Operand {
        let children = node.child_nodes();
        match (node.kind(), &children[..]) {
            ("identifier" | "type_identifier" | "package_identifier", _) => self.eval_identifier(node),
            ("selector_expression" | "qualified_type", &[operand, .., name]) => {
                let operand = self.eval(operand);
                self.eval_selector(operand, name)
            }
            ("index_expression" | "generic_type" | "type_instantiation_expression", [operand, indexes @ ..]) => {
                let operand = self.eval(*operand);
                self.eval_index(operand, indexes)
            }
            ("call_expression" | "type_conversion_expression", _) => self.eval_call(node, usage),
            ("parenthesized_expression" | "parenthesized_type" | "type_elem" | "literal_element", &[inner]) => {
                self.eval_for(inner, usage)
            }
            ("unary_expression" | "pointer_type", &[inner]) => self.eval_unary(node, inner),
            ("binary_expression", _) => self.eval_binary(node),
            ("slice_expression", [operand, bounds @ ..]) => {
                let operand = self.eval(*operand);
                for &bound in bounds {
                    self.eval(bound);
                }
                Operand {
                    ty: operand.ty.clone(),
                    containers: operand.into_containers(WriteKind::Element),
                    ..Operand::default()
                }
            }
            ("type_assertion_expression", &[operand, ty]) => {
                self.eval(operand);
                Operand::value(self.eval_type(ty).ty)
            }
            ("composite_literal", &[ty, body]) => {
                let ty = self.eval_type(ty);
                self.set_type_role(&ty, RefRole::Literal, RefRole::ImpliedLiteral);
                self.walk_elements(&ty.ty, body);
                Operand::value(ty.ty)
            }
            ("func_literal", _) => self.eval_function_literal(node),
            ("interpreted_string_literal" | "raw_string_literal", _) => Operand::value(Ty::Basic("string")),
            (kind, _) if kind.ends_with("_type") => {
                self.walk_type_children(node);
                Operand::of_type(self.lower.lower_type(Some(node)))
            }
            _ => {
                children.into_iter().for_each(|child| self.walk_statement(child));
                Operand::default()
            }
        }
    }

    /// Evaluates a node in a position where only a type is valid, and records its name as a reference to a type.
    pub fn eval_type(&mut self, node: Node) -> Operand {
        let operand = self.eval(node);
        self.set_role(&operand, RefRole::Type);
        operand
    }

    /// Records the references inside a type literal, type spec or signature. The names that it declares (fields,
    /// methods, parameters) are not references, and a function's body is skipped.
    pub fn walk_type_children(&mut self, node: Node) {
        let names = node.fields("name");
        let embeds = node.kind() == "interface_type" || node.kind() == "field_declaration" && names.is_empty();
        for child in node.child_nodes() {
            if names.contains(&child) || Some(child) == node.field("body") {
                continue;
            }
            let kind = child.kind();
            let is_union = kind == "type_elem" && child.named_child_count() > 1;
            let groups_types = kind.ends_with("_list")
                || kind.ends_with("_declaration")
                || matches!(kind, "method_elem" | "type_constraint")
                || is_union;
            if groups_types {
                self.nested(|walker| walker.walk_type_children(child));
            } else if Some(child) == node.field("length") {
                self.eval(child);
            } else {
                let ty = self.eval_type(child);
                if embeds {
                    self.set_type_role(&ty, RefRole::Embed, RefRole::ImpliedEmbed);
                }
            }
        }
    }

    /// Sets the role of the reference to a type. If the name is an alias, it also records a reference to the alias's
    /// target, with the role `implied`.
    fn set_type_role(&mut self, ty: &Operand, role: RefRole, implied: RefRole) {
        self.set_role(ty, role);
        if let (Some(reference), Some(def)) = (ty.reference, self.universe.definition(&ty.ty)) {
            let written = self.out.uses.refs[reference];
            if self.out.uses[written.target] != def.id {
                self.out.add_reference(written.pos(), &def.id, implied, ResolutionRule::SyntaxReceiver);
            }
        }
    }

    /// Resolves an identifier as a local, an import, a package-level name, a predeclared type or a builtin, in that
    /// order. Any other name is recorded as an unresolved name of the file's own package.
    fn eval_identifier(&mut self, node: Node) -> Operand {
        let (name, file) = (self.text(node), self.lower.file);
        let operand = match self.lower.local(name).cloned() {
            Some(Local::Value(ty)) => Operand::value(ty),
            Some(Local::Type(Ty::Defined(def, _))) => {
                self.refer_to_object(node, Object::Type(def), ResolutionRule::SyntaxPackage)
            }
            Some(Local::Type(ty)) => Operand::of_type(ty),
            None => {
                match (self.universe.import(file, name), self.universe.lookup(file, name), Universe::predeclared(name))
                {
                    (Some(package), ..) => Operand { mode: OperandMode::Package(package), ..Operand::default() },
                    (_, Some((object, is_own_package)), _) => self.refer_to_object(
                        node,
                        object,
                        if is_own_package { ResolutionRule::SyntaxPackage } else { ResolutionRule::SyntaxImport },
                    ),
                    (.., Some(ty)) => Operand::of_type(ty),
                    _ if BUILTINS.contains(&name) => Operand { mode: OperandMode::Builtin, ..Operand::default() },
                    // An undeclared name may be dot-imported from a dependency, or may have just been deleted.
                    _ => self.refer_to_object(
                        node,
                        Object::Unresolved(SymbolId::new(self.universe.package_id(file.package), name)),
                        ResolutionRule::SyntaxPackage,
                    ),
                }
            }
        };
        Operand { name: Some(self.pos(node)), ..operand }
    }

    /// Records that the identifier `name` refers to `object`, and returns its operand.
    fn refer_to_object(&mut self, name: Node, object: Object, rule: ResolutionRule) -> Operand {
        match object {
            Object::Type(def) => {
                self.refer_to_symbol(name, &def.id.clone(), OperandMode::Type, Ty::Defined(def, Vec::new()), rule)
            }
            Object::Function(id, ty) => {
                self.refer_to_symbol(name, &id, OperandMode::Function(InterfaceRef(0)), ty, rule)
            }
            Object::Value(id, ty) => self.refer_to_symbol(name, &id, OperandMode::Value, ty, rule),
            Object::Unresolved(id) => self.refer_to_symbol(name, &id, OperandMode::Unresolved, Ty::Unknown, rule),
        }
    }

    /// Records that the identifier `name` refers to the symbol `target`, and returns its operand. The reference gets
    /// the default role for `mode`, which the enclosing expression may change.
    fn refer_to_symbol(
        &mut self,
        name: Node,
        target: &str,
        mode: OperandMode,
        ty: Ty,
        rule: ResolutionRule,
    ) -> Operand {
        let role = match mode {
            OperandMode::Type => RefRole::Type,
            OperandMode::Function(_) => RefRole::Value,
            _ => RefRole::Read,
        };
        let reference = self.out.add_reference(self.pos(name), target, role, rule);
        if let OperandMode::Function(shape) = mode {
            let address_taken = AddressTaken {
                function: self.out.intern(target),
                signature: SignatureRef(self.out.intern(&self.universe.type_tree(&ty)).0),
                shape,
            };
            self.out.function_refs.push((reference, address_taken));
        }
        Operand { mode, ty, name: Some(self.pos(name)), reference: Some(reference), containers: Vec::new() }
    }

    /// Evaluates `operand.name`. A member that is not found is recorded by its name alone.
    fn eval_selector(&mut self, operand: Operand, name: Node) -> Operand {
        let text = self.text(name);
        if let OperandMode::Package(package) = operand.mode {
            return self.refer_to_object(name, self.universe.member(package, text), ResolutionRule::SyntaxImport);
        }
        if operand.mode == OperandMode::Builtin {
            return Operand { mode: OperandMode::Builtin, ..Operand::default() };
        }
        // Writing a field also writes the struct that holds it, unless the struct is reached through a pointer.
        let is_held_by_value = !matches!(self.universe.underlying(&operand.ty), Ty::Pointer(_));
        let Some(member) = self.universe.members(&operand.ty, Some(text)).found.pop() else {
            let selected =
                self.refer_to_symbol(name, text, OperandMode::Unresolved, Ty::Unknown, ResolutionRule::SyntaxName);
            return Operand {
                containers: if is_held_by_value { operand.into_containers(WriteKind::Field) } else { Vec::new() },
                ..selected
            };
        };
        let mode = match &member.kind {
            MemberKind::Field => OperandMode::Value,
            MemberKind::Method { .. } => OperandMode::Function(InterfaceRef(0)),
            MemberKind::Abstract(interface) => {
                OperandMode::Function(self.out.intern_shape(self.universe.method_set(interface)))
            }
        };
        let ty = match member.ty {
            // The method expression `T.Method` takes the receiver as its first parameter.
            Ty::Func(method) if operand.mode == OperandMode::Type => {
                let params = [operand.ty.clone()].into_iter().chain(method.params.iter().cloned()).collect();
                Ty::Func(Arc::new(Signature { params, variadic: method.variadic, results: method.results.clone() }))
            }
            ty => ty,
        };
        let selected = match member.id {
            Some(id) => self.refer_to_symbol(name, &id, mode, ty, ResolutionRule::SyntaxReceiver),
            None => Operand { name: Some(self.pos(name)), ..Operand::value(ty) },
        };
        Operand {
            containers: if is_held_by_value { operand.into_containers(WriteKind::Field) } else { Vec::new() },
            ..selected
        }
    }

    /// Evaluates `operand[indexes]`, which is an index expression or the instantiation of a generic type or function.
    pub fn eval_index(&mut self, operand: Operand, indexes: &[Node]) -> Operand {
        let flattened = indexes
            .iter()
            .flat_map(|&index| if index.kind() == "type_arguments" { index.child_nodes() } else { vec![index] });
        let args: Vec<_> = flattened.map(|index| self.eval(index)).collect();
        let has_type_argument = args.iter().any(|arg| arg.mode == OperandMode::Type);
        match (operand.mode, &operand.ty) {
            (OperandMode::Type, Ty::Defined(def, _)) => {
                Operand { ty: Ty::Defined(def.clone(), args.into_iter().map(|arg| arg.ty).collect()), ..operand }
            }
            (OperandMode::Function(_) | OperandMode::Type, _) => operand,
            (OperandMode::Unresolved, _) if has_type_argument => operand,
            _ => Operand {
                ty: self.key_and_element(&operand.ty).1,
                containers: operand.into_containers(WriteKind::Element),
                ..Operand::default()
            },
        }
    }

    /// Returns the types of the two variables of a `range` over `ty`. For a slice, array or map these are also its
    /// index and element types. For a channel, the first is the element type. Both are unknown for a string or an
    /// integer.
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

    /// Evaluates a unary expression or a pointer type, whose operand is `inner`.
    fn eval_unary(&mut self, node: Node, inner: Node) -> Operand {
        let operand = self.eval(inner);
        match node.child(0).map_or("", |operator| operator.kind()) {
            "*" if operand.mode == OperandMode::Type
                || node.kind() == "pointer_type" && operand.mode != OperandMode::Value =>
            {
                Operand { mode: OperandMode::Type, ty: operand.ty.clone().pointer(), ..operand }
            }
            "*" => match self.universe.underlying(&operand.ty) {
                Ty::Pointer(element) => Operand {
                    ty: Ty::clone(&element),
                    containers: operand.into_containers(WriteKind::Element),
                    ..Operand::default()
                },
                _ => Operand::default(),
            },
            "&" => {
                self.record_write(&operand, WriteKind::Address);
                Operand::value(operand.ty.pointer())
            }
            "<-" => {
                self.record_operation(node, ConcurrencyOp::Receive);
                Operand::value(self.key_and_element(&operand.ty).0)
            }
            _ => Operand::value(operand.ty),
        }
    }

    /// Evaluates a binary expression. A long chain `a + b + c + ...` nests to the left, so its operands are collected
    /// without recursion.
    fn eval_binary(&mut self, node: Node) -> Operand {
        let (mut left, mut rights) = (Some(node), Vec::new());
        while let Some(outer) = left.filter(|left| left.kind() == "binary_expression") {
            rights.extend(outer.field("right"));
            left = outer.field("left");
        }
        let mut ty = self.eval_optional(left).ty;
        for right in rights.into_iter().rev() {
            let right = self.eval(right).ty;
            if matches!(ty, Ty::Unknown) {
                ty = right;
            }
        }
        let is_comparison = ["==", "!=", "<", "<=", ">", ">="].iter().any(|operator| node.has_token(operator));
        Operand::value(if is_comparison { Ty::Basic("bool") } else { ty })
    }

    /// Walks the elements of a composite literal of type `ty`, and records a reference to each struct field that they
    /// set.
    fn walk_elements(&mut self, ty: &Ty, body: Node) {
        let underlying = match self.universe.underlying(ty) {
            Ty::Pointer(element) => self.universe.underlying(&element),
            underlying => underlying,
        };
        let (key_type, element_type) = self.key_and_element(&underlying);
        for (index, element) in body.child_nodes().into_iter().enumerate() {
            let key = element.field("key").and_then(|key| key.child_nodes().pop());
            match (&underlying, key) {
                (Ty::Struct(fields), Some(key)) => {
                    let id =
                        fields.iter().find(|field| field.name == self.text(key)).and_then(|field| field.id.as_ref());
                    if let Some(id) = id {
                        self.out.add_reference(self.pos(key), id, RefRole::Literal, ResolutionRule::SyntaxReceiver);
                    }
                }
                // The key may be a field name, which must not be resolved as a variable.
                (Ty::Unknown, Some(key)) if key.kind() == "identifier" => {}
                (_, Some(key)) => self.walk_element(&key_type, key),
                (Ty::Struct(fields), None) => {
                    if let Some(id) = fields.get(index).and_then(|field| field.id.as_ref()) {
                        self.out.add_reference(
                            self.pos(element),
                            id,
                            RefRole::PositionalField,
                            ResolutionRule::SyntaxReceiver,
                        );
                    }
                }
                (_, None) => {}
            }
            if let Some(value) = element.field("value").unwrap_or(element).child_nodes().pop() {
                self.walk_element(&element_type, value);
            }
        }
    }

    /// Walks one key or value of a composite literal. `ty` is its type if it is a nested literal whose type is
    /// elided.
    fn walk_element(&mut self, ty: &Ty, node: Node) {
        if node.kind() != "literal_value" {
            self.eval(node);
            return;
        }
        if let Some(def) = self.universe.definition(ty) {
            self.out.add_reference(self.pos(node), &def.id, RefRole::ImpliedLiteral, ResolutionRule::SyntaxReceiver);
        }
        self.nested(|walker| walker.walk_elements(ty, node));
    }

    /// Records a function literal and walks its body. A literal that is called where it is written is recorded without
    /// a signature, because no call of a function value can reach it.
    fn eval_function_literal(&mut self, node: Node) -> Operand {
        let (start, end, ty) = (self.pos(node), self.lower.piece.end(node), self.lower.signature(node));
        let is_called = node.next_named_sibling().is_some_and(|next| next.kind() == "argument_list");
        let signature =
            if is_called { SignatureRef(0) } else { SignatureRef(self.out.intern(&self.universe.type_tree(&ty)).0) };
        self.out.uses.closures.push(Closure {
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            signature,
            called_locally: 0,
            passed: 0,
        });
        self.walk_function(node);
        Operand { mode: OperandMode::FuncLiteral, ..Operand::value(ty) }
    }
}
