//! Evaluates a slice to its elements in order, with one result for each way to build it.
//!
//! [`BackwardSolver::list_elements`] gives all that a slice may hold. This module also tells `append` from a choice
//! between two slices, for questions about what a slice must hold.

use super::{BackwardSolver, Derivation, FrameNode, Origin, OriginKind, SearchOptions};
use crate::dataflow::Libraries;
use crate::dataflow::program::NodeId;
use crate::model::{Budget, Op, TypeClass};

/// An element of a slice, or an argument of a call.
#[derive(Clone, Copy)]
pub struct ListElement {
    /// The element. A part of the slice whose elements are unknown is a single value, which is a list itself.
    pub value: FrameNode,
    /// The slice literal or the variadic arguments that the element is written in.
    pub literal: Option<NodeId>,
    /// False if a loop or a store to memory adds the element, which may happen any number of times.
    pub is_sure: bool,
}

type Lists = Vec<(Vec<ListElement>, Derivation)>;

impl ListElement {
    fn alone(value: FrameNode) -> Self {
        Self { value, literal: None, is_sure: true }
    }
}

impl<'p, 'g, L: Libraries<'g>> BackwardSolver<'p, 'g, L> {
    /// Returns each list that a call's arguments from index `from` on may be, with a last slice replaced by its elements.
    pub fn ordered_arguments(
        &mut self,
        call: FrameNode,
        from: u8,
        derivation: Derivation,
        options: SearchOptions,
    ) -> Lists {
        let operands = self.program.operands(call.node).skip(usize::from(from) + 1);
        let mut fixed: Vec<_> = operands.map(|operand| ListElement::alone(call.with_node(operand))).collect();
        let Some(last) = fixed.pop() else { return vec![(fixed, derivation)] };
        let variadic = self.ordered_elements(last.value, derivation, options).into_iter();
        variadic.map(|(rest, derivation)| ([&fixed[..], &rest].concat(), derivation)).collect()
    }

    /// Returns each list that a value may be. There is at least one. A value that is no slice is a list of itself.
    pub fn ordered_elements(&mut self, value: FrameNode, derivation: Derivation, options: SearchOptions) -> Lists {
        if value.node.is_missing() {
            return vec![(Vec::new(), derivation)];
        }
        let unknown = |derivation| vec![(vec![ListElement::alone(value)], derivation)];
        if self.node(value).class != TypeClass::List {
            return unknown(derivation);
        }
        let search =
            SearchOptions { enters_callees: true, passes_concrete_types: true, keeps_list_shapes: true, ..options };
        let origins = self.origins(value, derivation.clone(), search);
        let lists: Lists = origins.into_iter().flat_map(|origin| self.lists_of_origin(origin, options)).collect();
        if lists.is_empty() { unknown(derivation) } else { lists }
    }

    fn lists_of_origin(&mut self, Origin { value, kind, derivation }: Origin, options: SearchOptions) -> Lists {
        if kind == OriginKind::ZeroValue {
            return vec![(Vec::new(), derivation)];
        }
        if self.is_allocation(value.node) {
            let element = |entry: FrameNode| ListElement {
                value: if self.node(entry).op == Op::StoreElement { self.operand(entry, 1) } else { entry },
                literal: Some(value.node),
                is_sure: self.node(entry).number != 0 || !self.program.is_typed(value.node.body.file),
            };
            return vec![(self.entries(value).into_iter().map(element).collect(), derivation)];
        }
        let unknown = vec![(vec![ListElement::alone(value)], derivation.clone())];
        if self.node(value).op != Op::Merge
            || self.folding.contains(&value)
            || !self.is_within_budget(Budget::StringParts, self.folding.len())
        {
            return unknown;
        }
        self.folding.push(value);
        let merged = self.lists_of_merge(value, derivation, options);
        self.folding.pop();
        let Some(mut lists) = merged else { return unknown };
        for (list, _) in &mut lists {
            // A list that contains itself is appended to again and again.
            if list.iter().any(|element| element.value == value) {
                list.retain(|element| element.value != value);
                list.iter_mut().for_each(|element| element.is_sure = false);
            }
        }
        lists
    }

    /// Evaluates a call of `append`, or a phi node, which has no position. Returns `None` if there are too many results.
    fn lists_of_merge(&mut self, merge: FrameNode, derivation: Derivation, options: SearchOptions) -> Option<Lists> {
        let program = self.program;
        let is_append = self.node(merge).line != 0;
        let mut lists = if is_append { vec![(Vec::new(), derivation.clone())] } else { Vec::new() };
        for operand in program.operands(merge.node).map(|node| merge.with_node(node)) {
            if is_append {
                for (start, derivation) in std::mem::take(&mut lists) {
                    let ends = self.ordered_elements(operand, derivation, options).into_iter();
                    lists.extend(ends.map(|(end, derivation)| ([&start[..], &end].concat(), derivation)));
                }
            } else {
                lists.extend(self.ordered_elements(operand, derivation.clone(), options));
            }
            if !self.is_within_budget(Budget::StringWays, lists.len().saturating_sub(1)) {
                return None;
            }
        }
        Some(lists)
    }
}
