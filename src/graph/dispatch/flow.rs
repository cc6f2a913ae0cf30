//! Decides which of the targets that fit a dynamic call can really be called there, from the solution of type flow.

use super::DispatchTarget;
use crate::graph::Result;
use crate::model::{FileId, FlowBasis, FlowValue, Signature, SiteRef, SolvedSite, TypeFlow, ValueSet, is_exported};
use crate::store::Graph;

/// Which targets of dynamic calls a query follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TargetPolicy {
    /// Follow every target whose type fits, whether or not it flows.
    pub all_targets: bool,
    /// No other module imports this one, so only its own programs and tests pass values to its API.
    pub is_closed: bool,
}

/// The solution of type flow, as one query sees it.
#[derive(Clone, Copy)]
pub struct FlowView<'f> {
    pub solution: &'f TypeFlow,
    pub policy: TargetPolicy,
}

/// Supplies the solution, which is computed only if a query meets a dynamic call.
pub trait FlowSource: Sync {
    fn solution(&self) -> Result<&TypeFlow>;

    fn policy(&self) -> TargetPolicy;

    fn flow(&self) -> Result<FlowView<'_>> {
        Ok(FlowView { solution: self.solution()?, policy: self.policy() })
    }
}

impl<'f> FlowView<'f> {
    /// Returns the solution for a site, or `None` if the file's package does not type-check.
    pub fn site(self, graph: &Graph, file: FileId, site: SiteRef) -> Option<SiteFlow<'f>> {
        Some(SiteFlow { view: self, solved: self.solution.site(&graph.file(file).path, site)? })
    }

    /// Reports whether the policy lets a value flow on this basis.
    pub fn admits(self, basis: FlowBasis) -> bool {
        basis != FlowBasis::Client || !self.policy.is_closed
    }

    /// Returns the values of a set that flow under the policy.
    pub fn values_in(self, set: ValueSet) -> impl Iterator<Item = (&'f FlowValue, FlowBasis)> {
        self.solution.values_in(set).filter(move |&(_, basis)| self.admits(basis))
    }
}

/// What flows to one site.
#[derive(Clone, Copy)]
pub struct SiteFlow<'f> {
    pub(super) view: FlowView<'f>,
    pub solved: &'f SolvedSite,
}

impl SiteFlow<'_> {
    /// Returns the basis on which a value that unread code made gets to the call, or `None` if none does.
    pub fn unread_value(self) -> Option<FlowBasis> {
        self.solved.unread_value.filter(|&basis| self.view.admits(basis))
    }

    /// Reports whether some instantiation gives a call in generic code the signature. It is true at any other call.
    pub fn may_have_signature(self, signature: Signature) -> bool {
        let Some(instances) = &self.solved.signatures else { return true };
        instances.iter().any(|(own, basis)| self.view.admits(*basis) && Signature::new(own).matches(signature))
    }

    /// Reports whether a target that fits the call as it is written also fits one of its instantiations.
    pub fn fits(self, target: &DispatchTarget) -> bool {
        target.signatures.is_empty() || target.signatures.iter().any(|&signature| self.may_have_signature(signature))
    }

    /// Reports whether a value that unread code made can be a target. Such code makes values of its own types and
    /// functions. If some of it is the repository's, it also makes function values of what it imports.
    pub(super) fn is_made_by_unread_code(self, target: &DispatchTarget) -> bool {
        let solution = self.view.solution;
        !solution.is_read(target.id.package())
            || target.types.iter().any(|ty| !ty.is_empty() && !solution.is_read(ty.package()))
            || solution.has_unchecked_code && !target.signatures.is_empty() && is_exported(target.id.identifier())
    }
}
