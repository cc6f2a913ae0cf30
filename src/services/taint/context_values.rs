//! Joins the places that put a value in a context, as `context.WithValue` does, to those that get it by the same key.
//! Contexts are not told apart, and a key must be a constant, a package-level variable or a value of a named type.

use rustc_hash::FxHashMap;

use super::program::TaintProgram;
use crate::dataflow::program::NodeId;
use crate::model::{Op, SymbolId};
use crate::services::Service;
use crate::services::libraries::{DataMove, LibraryRole, Operand};

/// The text of a constant, the id of a variable or the id of a type. Constants have lost their types, so a number,
/// which usually comes from `iota`, counts only within the folder that is given with it.
type Key<'s> = (&'s SymbolId, &'s str);

/// The results of the calls that read each key.
pub struct ContextReads<'s>(FxHashMap<Key<'s>, Vec<NodeId>>);

fn key_of<'s>(service: &'s Service, call: NodeId, argument: u8) -> Option<Key<'s>> {
    let key = service.operand(call, Operand::Argument(argument).number());
    let name = match service.op(key) {
        Op::Constant | Op::Variable => service.text(key),
        _ => service.ty(key),
    };
    if name.is_empty() {
        return None;
    }
    Some((name, if name.parse::<i64>().is_ok() { service.graph.file(call.body.file).folder() } else { "" }))
}

impl<'s> ContextReads<'s> {
    pub fn new(program: &TaintProgram<'s, '_>) -> Self {
        let service = program.service;
        let mut reads: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for call in program.nodes(|op| matches!(op, Op::Call | Op::Invoke)) {
            let is_read = service.has_role(call, |role| role == LibraryRole::Carries(DataMove::GetsByKey));
            if is_read && let Some(key) = key_of(service, call, 0) {
                reads.entry(key).or_default().extend(service.results(call).into_iter().map(|(result, _)| result));
            }
        }
        Self(reads)
    }

    /// Returns the nodes that get what a call stores under the key in its argument `key`.
    pub fn of_store(&self, service: &'s Service, call: NodeId, key: u8) -> Vec<NodeId> {
        key_of(service, call, key).and_then(|key| self.0.get(&key)).cloned().unwrap_or_default()
    }
}
