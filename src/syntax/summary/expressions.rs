//! Lowers expressions into a function's value-flow summary: a graph of its values and the operations on them, without
//! control flow.
//!
//! A method that returns `u32` adds the nodes for an expression to the current body, and returns the index of the
//! node that holds its value. Node 0 means "no tracked value", as for a number or a comparison.

use rustc_hash::FxHashSet;
use tree_sitter::Node as Syntax;

use super::{Lowering, UNTRACKED_TYPES};
use crate::model::{CallKind, Op, RefRole, ResolutionRule, TypeClass};
use crate::repo::tokens::unquote;
use crate::syntax::parse::NodeExt;

impl Lowering<'_> {
    /// Evaluates the child of `node` in the grammar field `field`. Returns node 0 if the child is missing.
    pub(super) fn eval_field(&mut self, node: Syntax, field: &str) -> u32 {
        node.field(field).map_or(0, |child| self.eval(child))
    }

    /// Evaluates an expression. Returns node 0 if it is nested too deeply.
    pub(super) fn eval(&mut self, node: Syntax) -> u32 {
        self.nested(|lowering| lowering.eval_by_kind(node))
    }

    fn eval_by_kind(&mut self, node: Syntax) -> u32 {
        match (node.kind(), &node.child_nodes()[..]) {
            ("identifier" | "type_identifier", _) => self.eval_identifier(node),
            ("interpreted_string_literal" | "raw_string_literal", _) => {
                self.add_node(Op::Constant, node, &unquote(self.text(node).as_bytes()), &[])
            }
            ("selector_expression", &[operand, .., name]) => self.eval_selector(operand, name),
            ("call_expression", _) => self.eval_call(node),
            ("type_conversion_expression", _) => self.eval_field(node, "operand"),
            ("unary_expression", &[channel]) if node.has_token("<-") => self.add_unary(Op::Element, node, channel),
            ("index_expression", &[operand, index]) => {
                let operands = [self.eval(operand), self.eval(index)];
                self.add_node(Op::Element, node, "", &operands)
            }
            ("slice_expression", &[operand, ..]) => self.add_unary(Op::Derive, node, operand),
            ("parenthesized_expression" | "literal_element" | "unary_expression" | "variadic_argument", &[inner])
            | ("type_assertion_expression", &[inner, _]) => self.eval(inner),
            ("binary_expression", _) => self.eval_binary(node),
            ("composite_literal", &[ty, body]) => self.eval_composite_literal(node, Some(ty), body),
            ("literal_value", _) => self.eval_composite_literal(node, None, node),
            ("func_literal", _) => self.eval_closure(node),
            _ => 0,
        }
    }

    /// Evaluates `operand`, and adds an `op` node that takes it as its only operand.
    fn add_unary(&mut self, op: Op, node: Syntax, operand: Syntax) -> u32 {
        let operand = self.eval(operand);
        self.add_node(op, node, "", &[operand])
    }

    fn eval_identifier(&mut self, name: Syntax) -> u32 {
        match self.find_local(self.text(name)) {
            Some(index) => self.current.locals[index].node,
            None => self.eval_global(name),
        }
    }

    /// Adds a node for the package-level function, variable or constant that `name` refers to. Returns node 0 for a
    /// type or an unresolved name.
    fn eval_global(&mut self, name: Syntax) -> u32 {
        let Some(reference) = self.refs.get(&self.piece.pos(name)).filter(|reference| reference.role != RefRole::Type)
        else {
            return 0;
        };
        self.add_node(
            if reference.role == RefRole::Value { Op::Function } else { Op::Variable },
            name,
            &self.uses[reference.target],
            &[],
        )
    }

    /// Reports whether `node` is taken for an imported package's name: an identifier that is not a local and has no
    /// recorded reference.
    fn is_package(&self, node: Syntax) -> bool {
        node.kind() == "identifier"
            && self.find_local(self.text(node)).is_none()
            && self.referenced_symbol(node).is_none()
    }

    /// Evaluates `operand.name`: a member of a package, a method value or a field. A field that was not resolved to a
    /// symbol is named after the operand's type if that is known, and otherwise by `name` alone.
    fn eval_selector(&mut self, operand: Syntax, name: Syntax) -> u32 {
        if self.is_package(operand) {
            return self.eval_global(name);
        }
        let base = self.eval(operand);
        let (ty, reference) = (self.node_mut(base).ty, self.refs.get(&self.piece.pos(name)));
        match reference.filter(|reference| reference.rule != ResolutionRule::SyntaxName) {
            Some(reference) => self.add_node(
                if reference.role == RefRole::Value { Op::Method } else { Op::Field },
                name,
                &self.uses[reference.target],
                &[base],
            ),
            None if ty.is_empty() => self.add_node(Op::Field, name, self.text(name), &[base]),
            None => self.add_node(Op::Field, name, &format!("{}.{}", self.out[ty], self.text(name)), &[base]),
        }
    }

    /// Evaluates a binary expression. Only `+` yields a value, a concatenation. A long chain `a + b + c + ...` nests
    /// to the left, so its operands are collected without recursion.
    fn eval_binary(&mut self, node: Syntax) -> u32 {
        let (mut left, mut right_operands) = (node, Vec::new());
        while left.kind() == "binary_expression"
            && let Some(inner) = left.field("left")
        {
            right_operands.extend(left.field("right"));
            left = inner;
        }
        let operands: Vec<_> =
            [left].into_iter().chain(right_operands.into_iter().rev()).map(|child| self.eval(child)).collect();
        if node.has_token("+") { self.add_node(Op::Concat, node, "", &operands) } else { 0 }
    }

    /// Returns the `F` of a callee `F[T]`, which the grammar takes for an index expression, or else the callee itself.
    fn without_type_arguments<'t>(&self, function: Syntax<'t>) -> Syntax<'t> {
        let ("index_expression", Some(generic)) = (function.kind(), function.field("operand")) else { return function };
        let name = generic.field("field").unwrap_or(generic);
        let is_called = self.calls.get(&self.piece.pos(name)).is_some_and(|call| call.kind == CallKind::Static);
        if is_called { generic } else { function }
    }

    /// Evaluates a call. The first operand of the node is the receiver (node 0 if there is none) or the called
    /// function value, and the arguments follow.
    fn eval_call(&mut self, node: Syntax) -> u32 {
        let Some(function) = node.field("function").map(|function| self.without_type_arguments(function)) else {
            return 0;
        };
        let name = function.field("field").unwrap_or(function);
        let recorded_call = self.calls.get(&self.piece.pos(name)).copied();
        let is_global_name = function.kind() == "identifier" && self.find_local(self.text(function)).is_none();
        let (op, first) = match recorded_call.map(|call| call.kind) {
            None if is_global_name || function.field("operand").is_some_and(|operand| self.is_package(operand)) => {
                return self.eval_builtin(node, self.text(function));
            }
            Some(CallKind::Value) | None => (Op::CallValue, self.eval(function)),
            Some(kind) => {
                let receiver = function.field("operand").filter(|&operand| !self.is_package(operand));
                (
                    if kind == CallKind::Static { Op::Call } else { Op::Invoke },
                    receiver.map_or(0, |receiver| self.eval(receiver)),
                )
            }
        };
        let arguments = node.field_children("arguments").into_iter().map(|argument| self.eval(argument));
        let operands: Vec<_> = [first].into_iter().chain(arguments).collect();
        let target = match recorded_call {
            Some(call) if op != Op::CallValue => &*self.uses[call.target],
            _ => "",
        };
        let call = self.add_node(op, name, target, &operands);
        // Result types are unknown here, so a call such as `r.Context()` is assumed to return a context.Context.
        if self.text(name) == "Context" {
            self.node_mut(call).class = TypeClass::Context;
        }
        call
    }

    /// Evaluates a call of a builtin, or a conversion such as `T(x)`. A conversion passes its operand through, unless
    /// `T` is one of [`UNTRACKED_TYPES`].
    fn eval_builtin(&mut self, node: Syntax, name: &str) -> u32 {
        let argument_syntax = node.field_children("arguments");
        let arguments: Vec<_> = argument_syntax.iter().map(|&argument| self.eval(argument)).collect();
        match (name, &arguments[..]) {
            ("make" | "new", _) => {
                let made = self.add_node(Op::New, node, "", &[]);
                self.set_type(made, argument_syntax.first().copied());
                made
            }
            ("append", [list, rest @ ..]) => {
                let appended = self.add_node(Op::New, node, "", &[]);
                self.node_mut(appended).class = TypeClass::List;
                let is_spread = argument_syntax.last().is_some_and(|last| last.kind() == "variadic_argument");
                let op = if is_spread { Op::Assign } else { Op::StoreElement };
                for &element in rest {
                    self.add_node(op, node, "", &[appended, element]);
                }
                self.add_node(Op::Merge, node, "", &[*list, appended])
            }
            ("copy", [_, _]) => {
                self.add_node(Op::Assign, node, "", &arguments);
                0
            }
            (_, &[only]) if !["len", "cap"].contains(&name) && !UNTRACKED_TYPES.contains(&name) => only,
            _ => 0,
        }
    }

    /// Evaluates a composite literal as a new object with a store for each element. `ty` is `None` if the type is
    /// elided.
    fn eval_composite_literal(&mut self, node: Syntax, ty: Option<Syntax>, body: Syntax) -> u32 {
        let object = self.add_node(Op::New, node, "", &[]);
        self.set_type(object, ty);
        let is_container = matches!(self.node_mut(object).class, TypeClass::List | TypeClass::Pointer);
        for (element, number) in body.child_nodes().into_iter().zip(1..) {
            let key = element.field("key").and_then(|key| key.child_nodes().pop());
            let value = self.eval(element.field("value").unwrap_or(element));
            match key {
                Some(key) if !is_container && key.kind() == "identifier" => {
                    let field = match (self.referenced_symbol(key), self.node_mut(object).ty) {
                        (Some(id), _) => id.to_string(),
                        (None, ty) if ty.is_empty() => self.text(key).to_owned(),
                        (None, ty) => format!("{}.{}", self.out[ty], self.text(key)),
                    };
                    self.add_node(Op::StoreField, key, &field, &[object, value]);
                }
                Some(key) => {
                    let key = self.eval(key);
                    self.add_node(Op::StoreElement, element, "", &[object, value, key]);
                }
                None => {
                    let put = self.add_node(
                        if is_container { Op::StoreElement } else { Op::Assign },
                        element,
                        "",
                        &[object, value],
                    );
                    self.node_mut(put).number = number;
                }
            }
        }
        object
    }

    /// Evaluates a function literal. It is assumed to capture every variable in scope whose name occurs among its
    /// tokens.
    fn eval_closure(&mut self, literal: Syntax) -> u32 {
        let source = self.piece.source;
        let words: FxHashSet<_> =
            source.tokens_in(&self.piece.bytes(literal)).map(|index| source.token_text(index)).collect();
        let (mut names, mut bindings) = (Vec::new(), Vec::new());
        for (index, local) in self.current.locals.iter().enumerate() {
            let is_mentioned = words.contains(local.name.as_bytes());
            // Of several variables with one name, only the innermost is visible.
            if is_mentioned && self.find_local(&local.name) == Some(index) {
                names.push(local.name.clone());
                bindings.push(local.node);
            }
        }
        let body = self.lower_function(literal, &names);
        let closure = self.add_node(Op::Closure, literal, "", &bindings);
        self.node_mut(closure).number = body;
        closure
    }
}
