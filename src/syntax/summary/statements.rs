//! What statements assign, store and return.

use tree_sitter::Node as Syntax;

use super::Lowering;
use crate::model::{Class, Does, Op};
use crate::syntax::parse::{Walk, specs};

impl Lowering<'_> {
    pub(super) fn each(&mut self, node: Syntax) {
        node.parts().into_iter().for_each(|part| self.nested(|lowering| lowering.statement(part)));
    }

    fn statement(&mut self, node: Syntax) {
        match node.kind() {
            "statement_list"
            | "labeled_statement"
            | "for_clause"
            | "expression_statement"
            | "go_statement"
            | "defer_statement"
            | "expression_list" => self.each(node),
            "return_statement" => {
                let results: Vec<_> =
                    node.parts().into_iter().flat_map(Walk::parts).map(|part| self.eval(part)).collect();
                self.add(Op::Return, node, "", &results);
            }
            "send_statement" => {
                let operands = ["channel", "value"].map(|part| self.eval_field(node, part));
                self.add(Op::Put, node, "", &operands);
            }
            "short_var_declaration" | "assignment_statement" | "receive_statement" => self.assignment(node),
            "range_clause" => self.range(node),
            "var_declaration" | "const_declaration" => specs(node).into_iter().for_each(|spec| self.value_spec(spec)),
            "type_declaration" => {}
            kind if kind == "block" || kind.ends_with("_statement") || kind.ends_with("_case") => {
                let outer = self.open.locals.len();
                self.open.depth += 1;
                if let Some(alias) = node.list("alias").pop() {
                    let switched = self.eval_field(node, "value");
                    self.bind(alias, switched);
                }
                self.each(node);
                self.open.depth -= 1;
                self.open.locals.truncate(outer);
            }
            _ => _ = self.eval(node),
        }
    }

    fn value_spec(&mut self, spec: Syntax) {
        let (names, values) = (spec.fields("name"), spec.list("value"));
        if values.is_empty() {
            return self.declare(Op::New, spec);
        }
        names.iter().zip(self.sources(&names, &values)).for_each(|(name, value)| self.bind(*name, value));
    }

    /// A value for each place on the left of an assignment.
    pub(super) fn sources(&mut self, left: &[Syntax], right: &[Syntax]) -> Vec<u32> {
        let mut values: Vec<_> = right.iter().map(|&value| self.eval(value)).collect();
        if let [call] = values[..]
            && left.len() > 1
            && self.node(call).op.is_call()
        {
            self.node(call).class = Class::Results;
            values = (0..).zip(left).map(|(number, &place)| self.result(call, number, place)).collect();
        }
        values
    }

    fn result(&mut self, call: u32, number: u32, place: Syntax) -> u32 {
        let result = self.add(Op::Result, place, "", &[call]);
        self.node(result).number = number;
        if self.text(place) == "err" {
            self.node(result).class = Class::Error;
        }
        result
    }

    fn assignment(&mut self, node: Syntax) {
        let right = node
            .field("right")
            .map(|right| if right.kind() == "expression_list" { right.parts() } else { vec![right] });
        let left = node.list("left");
        let mut values = self.sources(&left, &right.unwrap_or_default());
        if let (true, Some(&place), Some(value)) = (node.has_token("+="), left.first(), values.first_mut()) {
            let before = self.eval(place);
            *value = self.add(Op::Concat, node, "", &[before, *value]);
        }
        values.resize(left.len(), 0);
        left.into_iter().zip(values).for_each(|(place, value)| self.assign(place, value, node.has_token(":=")));
    }

    fn assign(&mut self, place: Syntax, value: u32, declares: bool) {
        let local = self.local(self.text(place)).filter(|_| place.kind() == "identifier");
        match (local.map(|at| (at, self.open.locals[at].node, self.open.locals[at].depth)), place.kind()) {
            _ if declares => self.bind(place, value),
            (Some((at, before, depth)), _) if self.node(before).op != Op::Free => {
                let is_certain = depth == self.open.depth;
                self.open.locals[at].node =
                    if is_certain { value } else { self.add(Op::Merge, place, "", &[before, value]) };
            }
            (_, "index_expression") => {
                let [base, key] = ["operand", "index"].map(|part| self.eval_field(place, part));
                self.add(Op::Put, place, "", &[base, value, key]);
            }
            _ => {
                let target = self.eval(place);
                let node = *self.node(target);
                if node.op == Op::Field && place.kind() == "selector_expression" {
                    let (base, field) = (self.body().operands_of(target)[0], self.out[node.text].clone());
                    self.add(Op::Store, place, &field, &[base, value]);
                } else if target != 0 {
                    self.add(Op::Assign, place, "", &[target, value]);
                }
            }
        }
    }

    fn range(&mut self, clause: Syntax) {
        let (over, pos) = (self.eval_field(clause, "right"), clause.field("right").map(|right| self.piece.pos(right)));
        let is_channel = self.uses.operations.iter().any(|row| row.does == Does::Receive && Some(row.pos()) == pos);
        let ops = [if is_channel { Op::Element } else { Op::Key }, Op::Element];
        for (place, op) in clause.list("left").into_iter().zip(ops) {
            let value = self.add(op, place, "", &[over]);
            self.assign(place, value, clause.has_token(":="));
        }
    }
}
