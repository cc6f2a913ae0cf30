//! Follows function values in packages that do not type-check, of which type flow knows nothing: to the calls that a
//! value reaches, and back to the functions that a called value may be.
//!
//! Both are demand-driven reachability searches over def-use edges. They are field-based (all objects share one
//! location for each field), do not distinguish a container from its elements, and are context-insensitive (a parameter
//! holds the arguments of every caller), so both over-report. They miss values that pass through a dependency's
//! containers.

use rustc_hash::FxHashSet;

use super::Program;
use super::call_targets::Caller;
use super::program::NodeId;
use crate::model::{Budget, Op, ResolutionRule};

impl Program<'_> {
    /// Visits each node once, depth first, until the budget runs out. `visit` pushes the successors of a node.
    fn search(&self, starts: Vec<NodeId>, mut visit: impl FnMut(NodeId, &mut Vec<NodeId>)) {
        let _span = tracing::trace_span!("untyped_values").entered();
        let Some(&start) = starts.first() else { return };
        let (mut pending, mut seen) = (starts, FxHashSet::default());
        while let Some(node) = pending.pop() {
            if node.is_missing() || seen.contains(&node) {
                continue;
            } else if !self.is_within_budget(Budget::FunctionValues, seen.len(), start) {
                return;
            }
            seen.insert(node);
            visit(node, &mut pending);
        }
    }

    /// Returns the calls of some function values. A call that passes one of the values to a callee with no known body,
    /// such as a dependency's function, is returned too, as a callback.
    pub(super) fn search_calls_of(&self, values: Vec<NodeId>) -> Vec<Caller> {
        let mut found = Vec::new();
        self.search(values.clone(), |node, pending| {
            for (user, number) in self.users(node) {
                match (self.op(user), number) {
                    (Op::CallValue, 0) => {
                        let rule =
                            if values.contains(&node) { ResolutionRule::Static } else { ResolutionRule::FuncValue };
                        found.push(Caller { call: user, rule });
                    }
                    (Op::Merge, _) | (Op::Element, 0) => pending.push(user),
                    (Op::Assign | Op::StoreElement, 1) => pending.extend(self.aliases(self.operand(user, 0))),
                    // A field of a dependency's struct is not followed.
                    (Op::StoreField, 1) if self.text(user).is_qualified() && !self.is_in_repo(self.text(user)) => {}
                    (Op::StoreField, 1) => pending.extend(self.nodes_with_same_symbol(user, Op::Field)),
                    (Op::Closure, _) => pending.extend(self.bound_to(user, number)),
                    (Op::Return, _) => {
                        let callers = self.callers(user.body);
                        let direct = callers.iter().filter(|caller| !caller.is_callback());
                        let results = direct.flat_map(|caller| self.results(caller.call));
                        pending.extend(
                            results.filter(|(_, result_number)| *result_number == number).map(|(result, _)| result),
                        );
                    }
                    (op, _) if op.is_call() => {
                        let targets = self.targets(user);
                        if targets.is_empty() && number > 0 {
                            found.push(Caller { call: user, rule: ResolutionRule::Callback });
                        }
                        pending.extend(targets.iter().filter_map(|(body, _)| self.parameter_for(user, number, *body)));
                    }
                    _ => {}
                }
            }
        });
        found.sort_by_key(|caller| caller.call);
        found.dedup_by_key(|caller| caller.call);
        found
    }

    /// Returns the `Function`, `Closure` and `Method` nodes that may flow to a value.
    pub(super) fn search_functions(&self, value: NodeId) -> Vec<NodeId> {
        let mut found = Vec::new();
        self.search(vec![value], |node, pending| {
            let stored_values = |stores: Vec<NodeId>| {
                let relevant = stores.into_iter().filter(|store| self.may_affect(store.body.file, value.body));
                relevant.map(|store| self.operand(store, 1))
            };
            let puts = self.aliases(node).into_iter().flat_map(|alias| self.users_with_base(alias, Op::StoreElement));
            pending.extend(stored_values(puts.collect()));
            match self.op(node) {
                Op::Function | Op::Closure | Op::Method => found.push(node),
                Op::Merge => pending.extend(self.operands(node)),
                Op::Element => pending.push(self.operand(node, 0)),
                Op::Field => pending.extend(stored_values(self.nodes_with_same_symbol(node, Op::StoreField))),
                Op::FreeVariable => pending.extend(self.binding_of(node)),
                Op::New | Op::Variable => {
                    let assignments = self.aliases(node).into_iter().flat_map(|alias| self.assignments(alias));
                    pending.extend(stored_values(assignments.collect()))
                }
                Op::Parameter => {
                    let callers = self.callers(node.body);
                    let direct = callers.iter().filter(|caller| !caller.is_callback());
                    pending.extend(direct.map(|caller| self.operand(caller.call, node.index as usize - 1)));
                }
                _ => {
                    let Some((call, number)) = self.producing_call(node) else { return };
                    for (body, _) in self.targets(call).iter() {
                        pending.extend(self.returns(*body).map(|return_node| self.operand(return_node, number)));
                    }
                }
            }
        });
        found.sort();
        found
    }
}
