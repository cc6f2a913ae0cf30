//! Checks whether the graphs of a workspace's members (repositories) and the stored links (imports, calls and requests)
//! between them are up to date, and rebuilds them.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use super::pins::pins;
use super::{
    Error, JoinError, MemberStatus, Members, PinnedVersion, Protocol, ScopeLinks, UnresolvedCall, Workspace,
    WorkspaceLinks, WorkspaceMember,
};
use crate::index::{self, GraphRequest};
use crate::model::{AnalysisMode, AttemptOutcome, BlindSpot, BuildSettings, Freshness, Progress};
use crate::repo::config::manifest::RepositoryScope;

/// Whether a stored graph, or the stored links of a scope, match the files. The variants go from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredState {
    Current,
    Stale,
    Missing,
}

/// A member whose stored graph has been compared with its files.
pub struct InspectedMember<'a> {
    /// The member's index in the manifest.
    pub number: usize,
    pub status: MemberStatus<'a>,
    /// Whether this run tried to build or refresh the graph.
    pub is_rebuilt: bool,
}

impl InspectedMember<'_> {
    pub fn is_current(&self) -> bool {
        matches!(self.status, MemberStatus::Current(_))
    }
}

/// The number of links of each kind in a scope.
#[derive(Serialize)]
pub struct LinkCounts {
    /// The symbols that one member uses from another.
    pub go: usize,
    /// The possible targets in other members, summed over the interface methods that each member calls.
    pub interface: usize,
    /// The distinct combinations of client, server and HTTP route.
    pub http: usize,
    /// The distinct combinations of client, server and gRPC method.
    pub grpc: usize,
    /// The distinct combinations of publishing member, subscribing member and published topic.
    pub queue: usize,
    /// The distinct pairs of functions that the manifest links.
    pub declared: usize,
}

impl LinkCounts {
    fn of(links: &ScopeLinks) -> Self {
        let requested_routes = |protocol| {
            let calls = links.remote_calls.iter().filter(|call| call.protocol == protocol);
            calls.map(|call| (call.client, call.server, &call.route)).collect::<BTreeSet<_>>().len()
        };
        let declared = links.remote_calls.iter().filter(|call| call.protocol == Protocol::Declared);
        Self {
            go: links.imports.iter().map(|import| import.symbols.len()).sum(),
            interface: links.dispatches.iter().map(|dispatch| dispatch.targets.len()).sum(),
            http: requested_routes(Protocol::Http),
            grpc: requested_routes(Protocol::Grpc),
            queue: [Protocol::Nats, Protocol::Kafka, Protocol::Queue].into_iter().map(requested_routes).sum(),
            declared: declared
                .map(|call| (call.client, &call.site, call.server, &call.handler))
                .collect::<BTreeSet<_>>()
                .len(),
        }
    }
}

/// The state of one scope (a named subset of the members).
pub struct ScopeStatus<'l> {
    pub links_state: StoredState,
    /// `None` if the scope has no stored links.
    pub link_counts: Option<LinkCounts>,
    /// The requirements on a member's module at a version other than the one checked out.
    pub pins: Vec<PinnedVersion>,
    /// Empty unless the stored links were computed from the members' present graphs.
    pub unresolved: &'l [UnresolvedCall],
    /// The declared links that name nothing. Empty in the same case.
    pub broken_links: Vec<BlindSpot>,
}

impl Workspace {
    /// Inspects the members at the given positions in the manifest, in parallel.
    pub fn inspect_members<'a>(&'a self, numbers: Vec<usize>, progress: &'a dyn Progress) -> Vec<InspectedMember<'a>> {
        let inspect = |number| InspectedMember { number, status: self.inspect(number, progress), is_rebuilt: false };
        numbers.into_par_iter().map(inspect).collect()
    }

    /// Returns the inspected members that are in a scope and have a graph.
    fn members_in<'m, 'a>(&self, scope: &RepositoryScope, inspected: &'m [InspectedMember<'a>]) -> Members<'m, 'a> {
        let numbers = self.manifest.members_of(scope);
        let in_scope = inspected.iter().filter(|member| numbers.binary_search(&member.number).is_ok());
        Members(in_scope.filter_map(|member| member.status.member()).collect())
    }

    /// Compares the stored links of a scope with its inspected members.
    pub fn scope_status<'l>(
        &self,
        scope: &RepositoryScope,
        inspected: &[InspectedMember],
        stored: Option<&'l WorkspaceLinks>,
    ) -> Result<ScopeStatus<'l>, Error> {
        let members = self.members_in(scope, inspected);
        let mut status = ScopeStatus {
            links_state: StoredState::Missing,
            link_counts: None,
            pins: pins(scope, &members)?,
            unresolved: &[],
            broken_links: Vec::new(),
        };
        let Some(links) = stored.and_then(|by_scope| by_scope.0.get(&scope.id)) else { return Ok(status) };
        status.links_state = StoredState::Stale;
        status.link_counts = Some(LinkCounts::of(links));
        // Links with other inputs may number the members by an older manifest, so their calls cannot be listed.
        if links.inputs == self.inputs_digest(scope, &members) {
            status.unresolved = &links.unresolved;
            status.broken_links = self.broken_link_spots(links);
            if members.iter().all(WorkspaceMember::is_current) {
                status.links_state = StoredState::Current;
            }
        }
        Ok(status)
    }

    /// Builds or refreshes the stored graph of each Go member that is not current. A member whose build fails becomes
    /// [`MemberStatus::Missing`].
    pub fn rebuild_outdated<'a>(&'a self, inspected: &mut [InspectedMember<'a>], progress: &'a dyn Progress) {
        let is_go = |member: &InspectedMember| self.manifest.repositories[member.number].scip.is_none();
        for member in inspected.iter_mut().filter(|member| !member.is_current() && is_go(member)) {
            member.status =
                self.rebuild(member.number, progress).unwrap_or_else(|error| MemberStatus::Missing(error.to_string()));
            member.is_rebuilt = true;
        }
    }

    fn rebuild<'a>(&'a self, number: usize, progress: &'a dyn Progress) -> Result<MemberStatus<'a>, index::Error> {
        let index = self.index(number, progress)?;
        let settings = index.settings();
        let wanted_mode = self.manifest.repositories[number].precision;
        let is_built = index.folder().graph().is_ok_and(|graph| graph.is_some_and(|graph| graph.verify().is_ok()));
        let needs_types = wanted_mode == Some(AnalysisMode::Precise) && settings.mode != AnalysisMode::Precise;
        // A refresh is preferred, since an explicit build would also move the baseline of `gosight changes`.
        let request = if is_built && !needs_types {
            GraphRequest::Recheck
        } else {
            GraphRequest::Build(BuildSettings { mode: wanted_mode.unwrap_or_default(), ..settings })
        };
        let snapshot = index.snapshot(&request)?;
        let state = &snapshot.state;
        let attempt = if state.freshness == Freshness::Stale { &state.refresh } else { &state.persistence };
        if attempt.outcome == AttemptOutcome::Failed {
            return Ok(MemberStatus::Missing(attempt.diagnostic.clone()));
        }
        Ok(MemberStatus::Current(self.member(number, index, snapshot).into()))
    }

    /// Computes the links of every scope in the manifest.
    pub fn join_all_scopes(&self, inspected: &[InspectedMember]) -> Result<WorkspaceLinks, JoinError> {
        let mut facts_by_member = BTreeMap::new();
        for member in inspected.iter().filter_map(|member| member.status.member()) {
            facts_by_member.insert(member.manifest_index, member.service_facts()?);
        }
        let mut links = WorkspaceLinks::default();
        for scope in &self.manifest.scopes {
            let members = self.members_in(scope, inspected);
            let facts: Vec<_> = members.iter().map(|member| &facts_by_member[&member.manifest_index]).collect();
            links.0.insert(scope.id.clone(), self.join(scope, &members, &facts)?);
        }
        Ok(links)
    }
}
