//! Evaluates calls and conversions for the syntax resolver, which resolves names without the type checker. It records a
//! call as static, through an interface or through a function value. Calls of builtins and direct calls of function
//! literals are not recorded as calls.

use tree_sitter::Node;

use super::ty::Ty;
use super::walker::{Operand, OperandMode, Walker};
use crate::model::type_tree::node as tree;
use crate::model::{
    Call, CallKind, ConcurrencyOp, InterfaceRef, Pos, RefRole, ResolutionRule, ResultUsage, SymbolRef, WriteKind,
};
use crate::syntax::parse::NodeExt;

impl Walker<'_> {
    /// Evaluates a call or a conversion, which look alike until the callee is resolved. `usage` says what the
    /// surrounding code does with the results.
    pub fn eval_call(&mut self, node: Node, usage: ResultUsage) -> Operand {
        let Some(function) = node.field("function").or(node.field("type")) else { return Operand::default() };
        let mut callee = self.eval(function);
        if let Some(arguments) = node.field("type_arguments") {
            callee = self.eval_index(callee, &[arguments]);
        }
        let arguments = node.field("arguments");
        let argument_usage = if callee.mode == OperandMode::Type { ResultUsage::Used } else { ResultUsage::Passed };
        let nodes = arguments.map_or_else(|| node.fields("operand"), NodeExt::child_nodes);
        let args: Vec<_> = nodes.into_iter().map(|arg| self.eval_for(arg, argument_usage)).collect();
        match callee.mode {
            OperandMode::Type => Operand::value(callee.ty),
            OperandMode::Builtin => {
                let (name, first) =
                    (self.text(function).trim_matches(['(', ')']), args.into_iter().next().unwrap_or_default());
                match name {
                    "close" => self.record_operation(node, ConcurrencyOp::Close),
                    "panic" => self.record_operation(node, ConcurrencyOp::Panic),
                    "make" if matches!(self.universe.underlying(&first.ty), Ty::Chan(..)) => {
                        self.record_operation(node, ConcurrencyOp::MakeChannel)
                    }
                    _ => {}
                }
                self.eval_builtin(name, first)
            }
            _ => {
                let parenthesis = arguments.or(function.next_sibling()).unwrap_or(node);
                self.record_call(&callee, self.pos(parenthesis), usage, args.len());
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

    /// Returns a callee's result type, or `Ty::Unknown` if it is a type parameter that is not in scope here. Type
    /// arguments are not inferred, so the callee's own type parameter says nothing about the result.
    fn known_result(&self, result: &Ty) -> Ty {
        match result {
            Ty::Param(name, _) if self.lower.local(name).is_none() => Ty::Unknown,
            result => result.clone(),
        }
    }

    /// Returns the result of calling the builtin `name` with the first argument `first`. Records the write that
    /// `delete`, `clear` and `copy` make to that argument.
    fn eval_builtin(&mut self, name: &str, first: Operand) -> Operand {
        match name {
            "new" => Operand::value(first.ty.pointer()),
            "make" | "append" | "min" | "max" => Operand::value(first.ty),
            "delete" | "clear" | "copy" => {
                self.record_write(&first, WriteKind::Element);
                Operand::default()
            }
            _ => Operand::default(),
        }
    }

    /// Records a call site with `arity` arguments, at the callee's name or, if it has none, at `fallback_pos`. A
    /// direct call of a function literal is not recorded.
    pub fn record_call(&mut self, callee: &Operand, fallback_pos: Pos, usage: ResultUsage, arity: usize) {
        self.set_role(callee, RefRole::Call);
        let reference = callee.reference.map(|reference| self.out.uses.refs[reference]);
        let (kind, target, shape, rule) = match (callee.mode, reference) {
            (OperandMode::FuncLiteral, _) => return,
            (OperandMode::Function(shape), Some(reference)) if shape.0 > 0 => {
                (CallKind::Interface, reference.target, shape, reference.rule)
            }
            (OperandMode::Function(_) | OperandMode::Unresolved, Some(reference)) => {
                (CallKind::Static, reference.target, InterfaceRef(0), reference.rule)
            }
            _ => {
                // The signature is a type tree, `func(in(...),out(...))`, in which `?` is an unknown type.
                let signature = match self.universe.underlying(&callee.ty) {
                    function @ Ty::Func(_) => self.universe.type_tree(&function),
                    _ => tree("func", &[tree("in", &vec!["?".to_owned(); arity]), "?".to_owned()]),
                };
                (CallKind::Value, self.out.intern(&signature), InterfaceRef(0), ResolutionRule::FuncValue)
            }
        };
        let Pos { line, column } = callee.name.unwrap_or(fallback_pos);
        self.out.uses.calls.push(Call {
            line,
            column,
            kind,
            target,
            shape,
            devirtualized: SymbolRef(0),
            usage,
            first_arg: 0,
            arg_count: 0,
            site: Default::default(),
            rule,
        });
    }
}
