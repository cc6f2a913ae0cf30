//! `gosight workspace status`: reports whether the graph of each member repository, and the overlay (the stored links
//! between members), are up to date. [`Workspace::inspect_members`] and [`Workspace::scope_status`] do the checking.
//! `workspace build` prints the same report.

use std::collections::BTreeSet;

use clap::Args;
use serde::Serialize;

use super::ManifestLocation;
use super::context::RUN_INDEXER;
use crate::commands::shared::Answer;
use crate::commands::{Action, CallContext, Failure};
use crate::model::{Digest, Freshness, Precision, SymbolId, count_with_noun, json_name};
use crate::render::TextWriter;
use crate::repo::config::manifest::RepositoryScope;
use crate::workspace::{
    InspectedMember, LinkCounts, MemberStatus, Members, PinnedVersion, Protocol, StoredState, UnresolvedCode,
    Workspace, WorkspaceLinks, WorkspaceMember,
};

/// Say whether the members and the overlay are current, and list the pinned versions and unresolved calls
///
/// It hashes the members' files, and refreshes nothing.
#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    location: ManifestLocation,
    /// Only this scope of the manifest
    #[arg(long, value_name = "NAME")]
    scope: Option<String>,
    /// The unresolved calls to list; 0 for all
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
}

#[derive(Serialize)]
struct MemberRow {
    repository: String,
    path: String,
    state: StoredState,
    /// Why the graph is not current. Empty if it is.
    reason: String,
    /// Whether this run built or refreshed the graph.
    rebuilt: bool,
    precision: Option<Precision>,
    graph_fingerprint: Option<Digest>,
    /// The program that made the member's SCIP index.
    #[serde(skip_serializing_if = "Option::is_none")]
    indexer: Option<String>,
}

/// The state of one scope, which is a named subset of the members.
#[derive(Serialize)]
struct ScopeRow {
    id: String,
    /// Whether queries use this scope when they name none.
    default: bool,
    repositories: Vec<String>,
    /// The state of the scope's stored links.
    overlay: StoredState,
    /// `None` if the scope has no stored links.
    edges: Option<LinkCounts>,
}

/// A call or request that could not be linked to a target.
#[derive(Serialize)]
struct UnresolvedRow {
    repository: String,
    /// The declaration that contains the call.
    stable_id: SymbolId,
    file: String,
    line: u32,
    column: u32,
    edge: Protocol,
    /// The target as the caller names it: a symbol id, a gRPC path, an HTTP method and URL, or an action and its topic.
    call: String,
    code: UnresolvedCode,
    reason: String,
    /// The scopes in which the call is unresolved for this reason.
    scopes: Vec<String>,
}

/// The result of `workspace status` and of `workspace build`.
#[derive(Serialize)]
pub struct StatusReport {
    name: String,
    /// The manifest's file name.
    manifest: String,
    members: Vec<MemberRow>,
    /// The worst state of any scope's stored links.
    overlay: StoredState,
    /// A digest of the stored links of all scopes. `None` if none are stored.
    overlay_fingerprint: Option<Digest>,
    scopes: Vec<ScopeRow>,
    /// The requirements on a member's module at a version other than the one checked out.
    pins: Vec<PinnedVersion>,
    unresolved: Vec<UnresolvedRow>,
    /// The number of unresolved calls before `--limit` is applied.
    unresolved_total: usize,
    /// A sentence for each declared link that names nothing, after its place in the manifest.
    broken_links: BTreeSet<String>,
}

impl MemberRow {
    fn new(workspace: &Workspace, member: &InspectedMember) -> Self {
        let (state, reason) = match &member.status {
            MemberStatus::Current(_) => (StoredState::Current, ""),
            MemberStatus::Stale(_, reason) => (StoredState::Stale, reason.as_str()),
            MemberStatus::Missing(reason) => (StoredState::Missing, reason.as_str()),
        };
        let repository = &workspace.manifest.repositories[member.number];
        let graph_state = member.status.member().map(|member| &member.project.state);
        Self {
            repository: repository.id.clone(),
            path: if repository.path.is_empty() { ".".to_owned() } else { repository.path.clone() },
            state,
            reason: reason.to_owned(),
            rebuilt: member.is_rebuilt,
            precision: graph_state.map(|state| state.precision),
            graph_fingerprint: graph_state.map(|state| state.graph_fingerprint),
            indexer: member.status.member().and_then(WorkspaceMember::indexer),
        }
    }

    fn cells(&self) -> Vec<String> {
        let state = if self.rebuilt { "rebuilt".to_owned() } else { json_name(&self.state) };
        let precision = self.indexer.clone().or_else(|| self.precision.as_ref().map(json_name)).unwrap_or_default();
        vec![self.repository.clone(), state, precision, self.reason.clone()]
    }
}

impl UnresolvedRow {
    /// Returns the key that orders the rows and identifies a call across scopes.
    fn key(&self) -> impl Ord {
        (&self.repository, &self.file, self.line, self.column, &self.call, &self.reason)
    }

    fn cells(&self) -> Vec<String> {
        vec![format!("{}:{}:{}", self.repository, self.file, self.line), self.call.clone(), self.reason.clone()]
    }
}

/// Sorts the rows, and merges the rows that different scopes have for one call.
fn merge_across_scopes(mut rows: Vec<UnresolvedRow>) -> Vec<UnresolvedRow> {
    rows.sort_by(|a, b| a.key().cmp(&b.key()));
    let mut merged: Vec<UnresolvedRow> = Vec::new();
    for row in rows {
        match merged.last_mut() {
            Some(previous) if previous.key() == row.key() => previous.scopes.extend(row.scopes),
            _ => merged.push(row),
        }
    }
    merged
}

impl StatusReport {
    pub fn new(
        workspace: &Workspace,
        scopes: &[&RepositoryScope],
        inspected: &[InspectedMember],
        stored_links: Option<&WorkspaceLinks>,
    ) -> Result<Self, Failure> {
        let manifest = &workspace.manifest;
        let (mut scope_rows, mut pins, mut unresolved) = (Vec::new(), BTreeSet::new(), Vec::new());
        let mut broken_links = BTreeSet::new();
        for scope in scopes {
            let status = workspace.scope_status(scope, inspected, stored_links)?;
            pins.extend(status.pins);
            broken_links
                .extend(status.broken_links.iter().map(|spot| format!("{}:{} {}", spot.file, spot.line, spot.message)));
            scope_rows.push(ScopeRow {
                id: scope.id.clone(),
                default: manifest.default_scope.as_ref() == Some(&scope.id),
                repositories: scope.repositories.clone(),
                overlay: status.links_state,
                edges: status.link_counts,
            });
            unresolved.extend(status.unresolved.iter().map(|call| UnresolvedRow {
                repository: manifest.repositories[call.member].id.clone(),
                stable_id: call.site.enclosing.clone(),
                file: call.site.file.clone(),
                line: call.site.pos.line,
                column: call.site.pos.column,
                edge: call.protocol,
                call: call.call.clone(),
                code: call.code,
                reason: call.reason.clone(),
                scopes: vec![scope.id.clone()],
            }));
        }
        let unresolved = merge_across_scopes(unresolved);
        Ok(Self {
            name: manifest.name.clone(),
            manifest: workspace.manifest_name.clone(),
            members: inspected.iter().map(|member| MemberRow::new(workspace, member)).collect(),
            overlay: scope_rows.iter().map(|scope| scope.overlay).max().unwrap_or(StoredState::Current),
            overlay_fingerprint: stored_links.map(Digest::of),
            scopes: scope_rows,
            pins: pins.into_iter().collect(),
            unresolved_total: unresolved.len(),
            unresolved,
            broken_links,
        })
    }

    fn write(&self, text: &mut TextWriter) {
        text.table(self.members.iter().map(MemberRow::cells));
        for scope in &self.scopes {
            let members = count_with_noun(scope.repositories.len(), "member");
            let mut line = format!("scope {}: {members}, overlay {}", scope.id, json_name(&scope.overlay));
            if let Some(LinkCounts { go, interface, http, grpc, queue, declared }) = scope.edges {
                let symbols = count_with_noun(go, "Go symbol");
                let targets = count_with_noun(interface, "interface target");
                line += &format!("; {symbols}, {targets}, {http} HTTP, {grpc} gRPC");
                for (count, kind) in [(queue, "by queue"), (declared, "declared")] {
                    if count > 0 {
                        line += &format!(", {count} {kind}");
                    }
                }
            }
            text.line(&line);
        }
        let pin_warnings: BTreeSet<_> = self.pins.iter().map(PinnedVersion::to_string).collect();
        for warning in pin_warnings.iter().chain(&self.broken_links) {
            text.warning(warning);
        }
        if self.unresolved_total > 0 {
            text.heading(&count_with_noun(self.unresolved_total, "unresolved call"));
            text.table(self.unresolved.iter().map(UnresolvedRow::cells));
        }
    }

    /// Returns the report as an answer that lists at most `limit` unresolved calls, or all of them if `limit` is 0.
    pub fn into_answer(mut self, inspected: &[InspectedMember], limit: usize) -> Answer {
        let mut notes = Vec::new();
        if limit != 0 && self.unresolved.len() > limit {
            self.unresolved.truncate(limit);
            notes.push("`gosight workspace status --limit 0` lists every unresolved call".to_owned());
        }
        let mut state = Members(inspected.iter().filter_map(|member| member.status.member()).collect()).state();
        let current_members = self.members.iter().filter(|member| member.state == StoredState::Current).count();
        if current_members < self.members.len() || self.overlay != StoredState::Current {
            let is_stale_index = |member: &&MemberRow| member.indexer.is_some() && member.state != StoredState::Current;
            for member in self.members.iter().filter(is_stale_index) {
                notes.push(format!("`{}` is stale: {RUN_INDEXER}", member.repository));
            }
            let is_stale_graph = |member: &MemberRow| member.indexer.is_none() && member.state != StoredState::Current;
            if self.members.iter().any(is_stale_graph) || current_members == self.members.len() {
                notes.push("`gosight workspace build --refresh-members` brings it up to date".to_owned());
            }
            if let Some(state) = &mut state {
                state.freshness = Freshness::Stale;
            }
        }
        let all_members = count_with_noun(self.members.len(), "member");
        let mut headline = format!("{current_members} of {all_members} current, overlay {}", json_name(&self.overlay));
        if !self.broken_links.is_empty() {
            headline += &format!(", {}", count_with_noun(self.broken_links.len(), "broken link"));
        }
        let name = self.name.clone();
        Answer { state, notes, ..Answer::new(self, Self::write) }.headline(headline).with_subject("", name)
    }
}

impl Action for Status {
    fn run(&self, context: &CallContext) -> Result<Answer, Failure> {
        let workspace = self.location.workspace(context)?;
        let manifest = &workspace.manifest;
        let (scopes, members) = match &self.scope {
            Some(name) => {
                let scope = workspace.scope(Some(name))?;
                (vec![scope], manifest.members_of(scope))
            }
            None => (manifest.scopes.iter().collect(), (0..manifest.repositories.len()).collect()),
        };
        let inspected = workspace.inspect_members(members, context.progress);
        let report = StatusReport::new(&workspace, &scopes, &inspected, workspace.stored_links().as_ref())?;
        Ok(report.into_answer(&inspected, self.limit))
    }
}
