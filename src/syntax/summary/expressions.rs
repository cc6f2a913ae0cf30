//! The node of an expression.

use rustc_hash::FxHashSet;
use tree_sitter::Node as Syntax;

use super::Lowering;
use crate::model::{CallKind, Class, Op, Role, Rule};
use crate::repo::tokens::unquote;
use crate::syntax::parse::Walk;

impl Lowering<'_> {
    pub(super) fn eval_field(&mut self, node: Syntax, field: &str) -> u32 {
        node.field(field).map_or(0, |part| self.eval(part))
    }

    pub(super) fn eval(&mut self, node: Syntax) -> u32 {
        self.nested(|lowering| lowering.dispatch(node))
    }

    fn dispatch(&mut self, node: Syntax) -> u32 {
        match (node.kind(), &node.parts()[..]) {
            ("identifier" | "type_identifier", _) => self.identifier(node),
            ("interpreted_string_literal" | "raw_string_literal", _) => {
                self.add(Op::Constant, node, &unquote(self.text(node).as_bytes()), &[])
            }
            ("selector_expression", &[operand, .., name]) => self.select(operand, name),
            ("call_expression", _) => self.call(node),
            ("type_conversion_expression", _) => self.eval_field(node, "operand"),
            ("unary_expression", &[channel]) if node.has_token("<-") => self.part(Op::Element, node, channel),
            ("index_expression", &[operand, index]) => {
                let operands = [self.eval(operand), self.eval(index)];
                self.add(Op::Element, node, "", &operands)
            }
            ("slice_expression", &[operand, ..]) => self.part(Op::Derive, node, operand),
            ("parenthesized_expression" | "literal_element" | "unary_expression" | "variadic_argument", &[inner])
            | ("type_assertion_expression", &[inner, _]) => self.eval(inner),
            ("binary_expression", _) => self.binary(node),
            ("composite_literal", &[ty, body]) => self.literal(node, Some(ty), body),
            ("literal_value", _) => self.literal(node, None, node),
            ("func_literal", _) => self.closure(node),
            _ => 0,
        }
    }

    fn part(&mut self, op: Op, node: Syntax, of: Syntax) -> u32 {
        let whole = self.eval(of);
        self.add(op, node, "", &[whole])
    }

    fn identifier(&mut self, name: Syntax) -> u32 {
        match self.local(self.text(name)) {
            Some(at) => self.open.locals[at].node,
            None => self.global(name),
        }
    }

    fn global(&mut self, name: Syntax) -> u32 {
        let Some(row) = self.refs.get(&self.piece.pos(name)).filter(|row| row.role != Role::Type) else { return 0 };
        self.add(if row.role == Role::Value { Op::Function } else { Op::Variable }, name, &self.uses[row.target], &[])
    }

    fn is_package(&self, node: Syntax) -> bool {
        node.kind() == "identifier" && self.local(self.text(node)).is_none() && self.target(node).is_none()
    }

    fn select(&mut self, operand: Syntax, name: Syntax) -> u32 {
        if self.is_package(operand) {
            return self.global(name);
        }
        let base = self.eval(operand);
        let (ty, row) = (self.node(base).ty, self.refs.get(&self.piece.pos(name)));
        match row.filter(|row| row.rule != Rule::SyntaxName) {
            Some(row) => self.add(
                if row.role == Role::Value { Op::Method } else { Op::Field },
                name,
                &self.uses[row.target],
                &[base],
            ),
            None if ty.is_empty() => self.add(Op::Field, name, self.text(name), &[base]),
            None => self.add(Op::Field, name, &format!("{}.{}", self.out[ty], self.text(name)), &[base]),
        }
    }

    /// A long sum nests to the left, and is walked without recursion.
    fn binary(&mut self, node: Syntax) -> u32 {
        let (mut left, mut parts) = (node, Vec::new());
        while let (true, Some(inner)) = (left.kind() == "binary_expression", left.field("left")) {
            parts.extend(left.field("right"));
            left = inner;
        }
        let operands: Vec<_> = [left].into_iter().chain(parts.into_iter().rev()).map(|part| self.eval(part)).collect();
        if node.has_token("+") { self.add(Op::Concat, node, "", &operands) } else { 0 }
    }

    fn call(&mut self, node: Syntax) -> u32 {
        let Some(function) = node.field("function") else { return 0 };
        let name = function.field("field").unwrap_or(function);
        let fact = self.calls.get(&self.piece.pos(name)).copied();
        let is_named = function.kind() == "identifier" && self.local(self.text(function)).is_none();
        let (op, first) = match fact.map(|call| call.kind) {
            None if is_named || function.field("operand").is_some_and(|operand| self.is_package(operand)) => {
                return self.builtin(node, self.text(function));
            }
            Some(CallKind::Value) | None => (Op::CallValue, self.eval(function)),
            Some(kind) => {
                let receiver = function.field("operand").filter(|&operand| !self.is_package(operand));
                (if kind == CallKind::Static { Op::Call } else { Op::Invoke }, receiver.map_or(0, |it| self.eval(it)))
            }
        };
        let arguments = node.list("arguments").into_iter().map(|argument| self.eval(argument));
        let operands: Vec<_> = [first].into_iter().chain(arguments).collect();
        let target = fact.filter(|_| op != Op::CallValue).map_or("", |call| &self.uses[call.target]);
        let call = self.add(op, name, target, &operands);
        if self.text(name) == "Context" {
            self.node(call).class = Class::Context;
        }
        call
    }

    /// Or a conversion.
    fn builtin(&mut self, node: Syntax, name: &str) -> u32 {
        let written = node.list("arguments");
        let arguments: Vec<_> = written.iter().map(|&argument| self.eval(argument)).collect();
        match (name, &arguments[..]) {
            ("make" | "new", _) => {
                let made = self.add(Op::New, node, "", &[]);
                self.give_type(made, written.first().copied());
                made
            }
            ("append", [list, rest @ ..]) => {
                let more = self.add(Op::New, node, "", &[]);
                self.node(more).class = Class::List;
                let is_spread = written.last().is_some_and(|last| last.kind() == "variadic_argument");
                rest.iter().for_each(|&element| {
                    _ = self.add(if is_spread { Op::Assign } else { Op::Put }, node, "", &[more, element])
                });
                self.add(Op::Merge, node, "", &[*list, more])
            }
            ("copy", [_, _]) => {
                self.add(Op::Assign, node, "", &arguments);
                0
            }
            (_, &[only]) if !["len", "cap"].contains(&name) && !super::NUMBERS.split(' ').any(|it| it == name) => only,
            _ => 0,
        }
    }

    fn literal(&mut self, node: Syntax, ty: Option<Syntax>, body: Syntax) -> u32 {
        let object = self.add(Op::New, node, "", &[]);
        self.give_type(object, ty);
        let is_container = matches!(self.node(object).class, Class::List | Class::Pointer);
        for (element, number) in body.parts().into_iter().zip(1..) {
            let key = element.field("key").and_then(|key| key.parts().pop());
            let value = self.eval(element.field("value").unwrap_or(element));
            match key {
                Some(key) if !is_container && key.kind() == "identifier" => {
                    let field = match (self.target(key), self.node(object).ty) {
                        (Some(id), _) => id.to_string(),
                        (None, ty) if ty.is_empty() => self.text(key).to_owned(),
                        (None, ty) => format!("{}.{}", self.out[ty], self.text(key)),
                    };
                    self.add(Op::Store, key, &field, &[object, value]);
                }
                Some(key) => {
                    let key = self.eval(key);
                    self.add(Op::Put, element, "", &[object, value, key]);
                }
                None => {
                    let put = self.add(if is_container { Op::Put } else { Op::Assign }, element, "", &[object, value]);
                    self.node(put).number = number;
                }
            }
        }
        object
    }

    /// It captures each variable in scope whose name it holds.
    fn closure(&mut self, literal: Syntax) -> u32 {
        let source = self.piece.source;
        let words: FxHashSet<_> = source.tokens_in(&self.piece.bytes(literal)).map(|at| source.word(at)).collect();
        let is_visible = |at: usize| self.local(&self.open.locals[at].name) == Some(at);
        let captured = self
            .open
            .locals
            .iter()
            .enumerate()
            .filter(|(at, local)| words.contains(local.name.as_bytes()) && is_visible(*at));
        let (names, bindings): (Vec<_>, Vec<_>) = captured.map(|(_, local)| (local.name.clone(), local.node)).unzip();
        let body = self.function(literal, &names);
        let closure = self.add(Op::Closure, literal, "", &bindings);
        self.node(closure).number = body;
        closure
    }
}
