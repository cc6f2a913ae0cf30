//! Opens the members of a scope (a named subset of a workspace's repositories), and loads or computes their links (the
//! imports, calls and requests between members).
//!
//! [`JoinedScope`] is the result that queries work on. It also lists the blind spots of the links: the places where a
//! link may be missing, because a call could not be resolved or some code was not analysed.

use rayon::prelude::*;

use super::scip::ScipError;
use super::{Error, Members, ScopeLinks, ServiceFacts, UnresolvedCall, Workspace, WorkspaceMember};
use crate::graph::{Symbol, blind};
use crate::index::{self, GraphRequest, Index, Snapshot};
use crate::model::codec::FORMAT_VERSION;
use crate::model::{AttemptOutcome, BlindSpot, BlindSpotKind, Digest, GraphLocation, GraphState, Precision, Progress};
use crate::project;
use crate::repo::config::manifest::{Repository, RepositoryScope};
use crate::repo::config::{Config, ConfigError};

/// Why the members of a scope could not be opened or joined.
#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    /// The member has no usable graph.
    #[error("the member `{id}` cannot be read: {cause}")]
    UnreadableMember { id: String, cause: index::Error },
    #[error("the member `{id}` cannot be read: {cause}")]
    UnreadableIndex { id: String, cause: ScipError },
    /// The gosight.toml of the member in `folder` is invalid.
    #[error("{folder}/{cause}")]
    InvalidMemberConfig { folder: String, cause: ConfigError },
    #[error(transparent)]
    Project(#[from] project::Error),
    #[error(transparent)]
    Workspace(#[from] Error),
}

/// The members of a scope, and the links between them.
#[derive(Clone, Copy)]
pub struct JoinedScope<'a> {
    pub members: &'a Members<'a, 'a>,
    pub links: &'a ScopeLinks,
    /// Whether the links are those that `workspace build` stored, or were computed for this query.
    pub links_location: GraphLocation,
}

impl WorkspaceMember<'_> {
    /// Returns the member's routes, requests and SQL writes. If the member's graph is current and fully type-checked,
    /// they are cached under the member's fingerprint, so an edit makes only the edited member compute them again.
    pub fn service_facts(&self) -> Result<ServiceFacts, JoinError> {
        if let Some(origin) = &self.scip {
            return Ok(origin.facts.clone());
        }
        let index = &self.project.index;
        let version = (env!("CARGO_PKG_VERSION"), FORMAT_VERSION);
        let key = Digest::of(&("surface", version, self.fingerprint(), &self.repository.http_clients));
        if let Some(cached) = index.cache.get(key) {
            return Ok(cached);
        }
        let config = Config::read(&index.root)
            .map_err(|cause| JoinError::InvalidMemberConfig { folder: self.repository.path.clone(), cause })?;
        let (facts, _warnings) = self
            .project
            .query_service(&config, |service| ServiceFacts::of(self, service).map_err(project::Error::from))?;
        if self.is_current() && self.graph().catalog.precision == Precision::Precise {
            index.cache.put(key, &facts);
        }
        Ok(facts)
    }
}

impl Workspace {
    /// Opens the members of a scope. With `refresh`, a stale graph is refreshed, but only in memory: a query about a
    /// workspace never writes to a member.
    pub fn open_members<'a>(
        &'a self,
        scope: &RepositoryScope,
        refresh: bool,
        progress: &'a dyn Progress,
    ) -> Result<Vec<WorkspaceMember<'a>>, JoinError> {
        let (mut members, mut manifest_indexes) = (Vec::new(), Vec::new());
        for manifest_index in self.manifest.members_of(scope) {
            let Repository { id, scip, .. } = &self.manifest.repositories[manifest_index];
            match scip {
                Some(path) => {
                    let member = self.scip_member(manifest_index, path, progress);
                    members.push(member.map_err(|cause| JoinError::UnreadableIndex { id: id.clone(), cause })?);
                }
                None => manifest_indexes.push(manifest_index),
            }
        }
        let read_stored =
            |&manifest_index: &usize| -> Result<(Result<Snapshot, index::Error>, Index<'a>), index::Error> {
                let index = self.index(manifest_index, progress)?;
                Ok((index.snapshot(&GraphRequest::Stored), index))
            };
        // The stored graphs are read in parallel, and then refreshed one at a time.
        let stored_graphs: Vec<_> = manifest_indexes.par_iter().map(read_stored).collect();
        for (manifest_index, opened) in manifest_indexes.into_iter().zip(stored_graphs) {
            let unreadable = |cause| JoinError::UnreadableMember {
                id: self.manifest.repositories[manifest_index].id.clone(),
                cause,
            };
            let (stored, index) = opened.map_err(unreadable)?;
            let snapshot = if refresh { index.refresh_in_memory(stored) } else { stored };
            members.push(self.member(manifest_index, index, snapshot.map_err(unreadable)?));
        }
        members.sort_by_key(|member| member.manifest_index);
        Ok(members)
    }

    /// Returns the stored links of a scope if they match the members' graphs, or else computes the links in memory.
    pub fn load_or_join(
        &self,
        scope: &RepositoryScope,
        members: &Members,
    ) -> Result<(ScopeLinks, GraphLocation), JoinError> {
        if let Some(stored) = self.stored_links().and_then(|mut by_scope| by_scope.0.remove(&scope.id))
            && stored.inputs == self.inputs_digest(scope, members)
        {
            return Ok((stored, GraphLocation::Persisted));
        }
        let facts = members.iter().map(WorkspaceMember::service_facts).collect::<Result<Vec<_>, _>>()?;
        let links = self.join(scope, members, &facts.iter().collect::<Vec<_>>())?;
        Ok((links, GraphLocation::InMemory))
    }
}

impl JoinedScope<'_> {
    /// Returns the combined state of the members' graphs and of the links, or `None` if there are no members.
    pub fn state(&self) -> Option<GraphState> {
        let mut state = self.members.state()?;
        if self.links_location == GraphLocation::InMemory {
            state.source = GraphLocation::InMemory;
        } else if state.refresh.outcome == AttemptOutcome::Disabled
            && self.members.iter().all(WorkspaceMember::is_current)
        {
            state.refresh = AttemptOutcome::NotNeeded.into();
        }
        Some(state)
    }

    /// Returns the member from which `member` imports a symbol, or `member` itself if no other member supplies it.
    pub(super) fn declaring_member(&self, member: usize, symbol: &Symbol) -> usize {
        let mut imports = self.links.imports.iter().filter(|import| import.importer == member);
        imports.find(|import| import.packages.contains(symbol.id.package())).map_or(member, |import| import.owner)
    }

    /// Returns the blind spots of every member that affect all queries.
    pub fn global_spots(&self) -> impl Iterator<Item = BlindSpot> {
        self.members.iter().flat_map(|member| member.rebase_spots(blind::global_spots(member.graph())))
    }

    /// Returns the blind spots that may hide a call between members: the unresolved calls that `is_relevant` accepts,
    /// the code that may hold more routes, requests or topics, and the packages that did not type-check.
    pub fn missing_link_spots(&self, is_relevant: impl Fn(&UnresolvedCall) -> bool) -> Vec<BlindSpot> {
        let mut spots = Vec::new();
        for unresolved in self.links.unresolved.iter().filter(|call| is_relevant(call)) {
            spots.push(BlindSpot {
                kind: BlindSpotKind::UnresolvedCall,
                file: self.members.get(unresolved.member).workspace_relative_path(&unresolved.site.file),
                line: unresolved.site.pos.line,
                message: format!("{} is no edge: {}", unresolved.call, unresolved.reason),
            });
        }
        for (member, spot) in &self.links.blind_spots {
            spots.push(BlindSpot {
                file: self.members.get(*member).workspace_relative_path(&spot.file),
                ..spot.clone()
            });
        }
        for member in self.members.iter() {
            spots.extend(member.rebase_spots(blind::all_degraded(member.graph())));
        }
        spots
    }
}
