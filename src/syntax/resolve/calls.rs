use tree_sitter::Node;

use super::ty::Ty;
use super::walker::{Class, Operand, Walker};
use crate::model::type_tree::node as tree;
use crate::model::{Call, CallKind, Does, Pos, Role, Rule, ShapeNumber, Text, Usage, Write};
use crate::syntax::parse::Walk;

impl Walker<'_> {
    /// A call or a conversion.
    pub fn call(&mut self, node: Node, usage: Usage) -> Operand {
        let Some(function) = node.field("function").or(node.field("type")) else { return Operand::default() };
        let mut callee = self.eval(function);
        if let Some(arguments) = node.field("type_arguments") {
            callee = self.index(callee, &[arguments]);
        }
        let arguments = node.field("arguments");
        let passed = if callee.class == Class::Type { Usage::Used } else { Usage::Passed };
        let nodes = arguments.map_or_else(|| node.fields("operand"), Walk::parts);
        let args: Vec<_> = nodes.into_iter().map(|arg| self.eval_for(arg, passed)).collect();
        match callee.class {
            Class::Type => Operand::value(callee.ty),
            Class::Builtin => {
                let (name, first) =
                    (self.text(function).trim_matches(['(', ')']), args.into_iter().next().unwrap_or_default());
                match name {
                    "close" => self.operate(node, Does::Close),
                    "panic" => self.operate(node, Does::Panic),
                    "make" if matches!(self.universe.underlying(&first.ty), Ty::Chan(..)) => {
                        self.operate(node, Does::MakeChannel)
                    }
                    _ => {}
                }
                self.builtin(name, first)
            }
            _ => {
                let parenthesis = arguments.or(function.next_sibling()).unwrap_or(node);
                self.record(&callee, self.pos(parenthesis), usage, args.len());
                Operand::value(match self.universe.underlying(&callee.ty) {
                    Ty::Func(signature) if signature.results.len() == 1 => self.known_result(&signature.results[0]),
                    Ty::Func(signature) => {
                        Ty::Tuple(signature.results.iter().map(|result| self.known_result(result)).collect())
                    }
                    _ => Ty::Unknown,
                })
            }
        }
    }

    /// A generic function's own type parameter says nothing of the type of its result.
    fn known_result(&self, result: &Ty) -> Ty {
        match result {
            Ty::Param(name, _) if self.lower.local(name).is_none() => Ty::Unknown,
            result => result.clone(),
        }
    }

    fn builtin(&mut self, name: &str, first: Operand) -> Operand {
        match name {
            "new" => Operand::value(first.ty.pointer()),
            "make" | "append" | "min" | "max" => Operand::value(first.ty),
            "delete" | "clear" | "copy" => {
                self.write(&first, Write::Element);
                Operand::default()
            }
            _ => Operand::default(),
        }
    }

    /// Adds the row of a call, at the callee's name or else at `unnamed`.
    pub fn record(&mut self, callee: &Operand, unnamed: Pos, usage: Usage, arity: usize) {
        self.set_role(callee, Role::Call);
        let reference = callee.reference.map(|reference| self.out.uses.refs[reference]);
        let (kind, target, shape, rule) = match (callee.class, reference) {
            (Class::Literal, _) => return,
            (Class::Function(shape), Some(named)) if shape.0 > 0 => {
                (CallKind::Interface, named.target, shape, named.rule)
            }
            (Class::Function(_) | Class::Unsure, Some(named)) => {
                (CallKind::Static, named.target, ShapeNumber(0), named.rule)
            }
            _ => {
                let signature = match self.universe.underlying(&callee.ty) {
                    function @ Ty::Func(_) => self.universe.tree(&function),
                    _ => tree("func", &[tree("in", &vec!["?".to_owned(); arity]), "?".to_owned()]),
                };
                (CallKind::Value, self.out.text(&signature), ShapeNumber(0), Rule::FuncValue)
            }
        };
        let Pos { line, column } = callee.name.unwrap_or(unnamed);
        self.out.uses.calls.push(Call {
            line,
            column,
            kind,
            target,
            shape,
            concrete: Text(0),
            usage,
            first_arg: 0,
            arg_count: 0,
            rule,
        });
    }
}
