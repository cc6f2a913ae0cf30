//! Finds the concrete methods that an interface call may reach.
//!
//! This is class hierarchy analysis (Dean, Grove and Chambers, 1995), with Go's structural typing in place of a
//! hierarchy: a call may reach the method of every type that satisfies the whole static interface of its receiver.
//! A struct that embeds an interface forwards the call to every type that satisfies that interface. It over-reports,
//! since it does not check whether a value of the type can flow to the call.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use crate::graph::Symbol;
use crate::graph::implements::{method_sets_of, satisfies};
use crate::model::{FileId, Method, MethodSet, SymbolId};
use crate::store::{Graph, Result};

/// A concrete type that has the called method, and so may receive the call.
pub struct ReceiverCandidate<'g> {
    /// The stored graph that has the type's method set. In a workspace, candidates come from several graphs.
    pub graph: &'g Graph,
    /// The file of `graph` that has the type's method set.
    pub file: FileId,
    pub method_set: &'g MethodSet,
    /// The type's entry for the called method.
    pub method: &'g Method,
    /// The embedded interface that `method` is promoted from, loaded on first use. `None` if that interface is not known.
    embedded_interface: OnceLock<Option<MethodSet>>,
}

impl<'g> ReceiverCandidate<'g> {
    /// Returns `None` if the method set is an interface's, or has no method with this key. A key is the method's name,
    /// qualified by its package if it is not exported.
    pub fn new(graph: &'g Graph, file: FileId, method_set: &'g MethodSet, key: &str) -> Option<Self> {
        if method_set.interface {
            return None;
        }
        Some(Self { graph, file, method_set, method: method_set.method(key)?, embedded_interface: OnceLock::new() })
    }

    /// Reports whether the type gets the method from an interface that it embeds, and so has no body for it.
    pub fn is_forwarding(&self) -> bool {
        self.method.r#abstract
    }

    fn embedded_interface(&self) -> Result<Option<&MethodSet>> {
        if let Some(known) = self.embedded_interface.get() {
            return Ok(known.as_ref());
        }
        let id = if self.method.embedded.is_empty() {
            self.method.declared.receiver()
        } else {
            Some(self.method.embedded.clone())
        };
        let interface = match id {
            Some(id) => method_sets_of(self.graph, &Symbol::by_id(self.graph, &id)?)?.into_iter().next(),
            None => None,
        };
        Ok(self.embedded_interface.get_or_init(|| interface).as_ref())
    }
}

/// Returns the concrete methods that a call on `interface` may reach, each with the candidates that have that method.
/// `is_eligible` can rule out a candidate. It is called only for the candidates that satisfy the interface.
pub fn interface_call_targets<'c, 'g>(
    interface: &'c MethodSet,
    candidates: &'c [ReceiverCandidate<'g>],
    mut is_eligible: impl FnMut(&ReceiverCandidate<'g>) -> Result<bool>,
) -> Result<BTreeMap<&'g SymbolId, Vec<&'c ReceiverCandidate<'g>>>> {
    let mut targets: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut pending = vec![interface];
    let mut forwarded = FxHashSet::default();
    while let Some(interface) = pending.pop() {
        for candidate in candidates {
            if satisfies(candidate.method_set, interface).is_none() || !is_eligible(candidate)? {
                continue;
            }
            if !candidate.is_forwarding() {
                targets.entry(&candidate.method.declared).or_default().push(candidate);
            } else if forwarded.insert((&candidate.method.declared, &candidate.method.embedded)) {
                pending.extend(candidate.embedded_interface()?);
            }
        }
    }
    Ok(targets)
}
