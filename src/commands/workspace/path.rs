//! `gosight workspace path`: shows a chain of calls and requests across the member repositories of a workspace.
//! [`PathSearch`] finds the chains.

use std::collections::BTreeSet;

use clap::Args;
use serde::Serialize;

use super::WorkspaceQuery;
use super::context::{EdgeArgs, RowArgs, WorkspaceContext};
use super::edge::EdgeFields;
use super::stops::resolve_stop;
use crate::commands::Failure;
use crate::commands::shared::{Answer, PathConstraints};
use crate::graph::paths::CallChain;
use crate::graph::ref_graph::Edge;
use crate::model::{File, count_with_noun};
use crate::render::rows::chains::{HopFields, chain_headline, chain_rows};
use crate::render::{ExtraFields, Headline, Row, RowLayout, TextWriter};
use crate::workspace::{MergedGraph, PathSearch, PathStop, Protocol, ScopeLinks, SqlWrite, WorkspaceMember};

/// Find the best chain of calls, requests and messages from one member's symbol or route to another's
///
/// A row is at its call site. One that is called from another member is at its declaration, and has a `call_site`. The last row has the `sql` that it writes.
#[derive(Args)]
pub struct Path {
    /// A symbol, type, file or package, as `repo:Name`, or without `repo:` if one member has it; or a route, as `repo:POST /orders`
    from: String,
    /// The same, or `sql:TABLE` or `repo:sql:TABLE` for the code that writes a table
    to: String,
    #[command(flatten)]
    course: PathConstraints,
    #[command(flatten)]
    following: EdgeArgs,
    #[command(flatten)]
    rows: RowArgs,
}

/// The place in another member from which a row's symbol is called or requested.
#[derive(Serialize)]
struct CrossMemberCallSite {
    repository: String,
    file: String,
    line: u32,
    column: u32,
}

/// A SQL statement that changes a database.
#[derive(Serialize)]
struct SqlStatementFields {
    verb: String,
    tables: Vec<String>,
    query: String,
    file: String,
    line: u32,
}

/// The fields that a row of a chain has in addition to its symbol and position.
#[derive(Serialize)]
struct WorkspaceHopFields {
    #[serde(flatten)]
    hop: HopFields,
    /// How the previous symbol reaches this one.
    #[serde(flatten)]
    edge: EdgeFields,
    #[serde(skip_serializing_if = "Option::is_none")]
    /// `None` unless the previous symbol is in another member.
    call_site: Option<CrossMemberCallSite>,
    /// The writes that the symbol contains. Only the last row of a chain has them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sql: Vec<SqlStatementFields>,
}

impl ExtraFields for WorkspaceHopFields {
    fn notes(&self) -> Vec<String> {
        let site = self.call_site.as_ref().map(|site| format!("from {}:{}:{}", site.repository, site.file, site.line));
        self.edge.remark().into_iter().chain(site).chain(self.hop.notes()).collect()
    }
}

/// Returns the call site of an edge, or `None` if the edge stays within one member or has no position.
fn cross_member_call_site(graph: &MergedGraph, edge: Edge) -> Option<CrossMemberCallSite> {
    let caller = graph.member(edge.from);
    if caller.manifest_index == graph.member(edge.to).manifest_index {
        return None;
    }
    let (file, pos) = edge.site?;
    Some(CrossMemberCallSite {
        repository: caller.id().to_owned(),
        file: caller.graph().file(file).path.clone(),
        line: pos.line,
        column: pos.column,
    })
}

/// Returns the SQL writes inside one declaration of a member.
fn sql_writes_in(links: &ScopeLinks, member: usize, declaration: &str) -> Vec<SqlStatementFields> {
    let mut statements = Vec::new();
    for (writer, SqlWrite { site, verb, tables, query }) in &links.writes {
        if *writer == member && *site.enclosing == *declaration {
            statements.push(SqlStatementFields {
                verb: verb.clone(),
                tables: tables.clone(),
                query: query.clone(),
                file: site.file.clone(),
                line: site.pos.line,
            });
        }
    }
    statements
}

/// Returns a row for each symbol of a chain, with its member. `chain_number` is 1 for the best chain.
fn rows_of_chain<'g>(
    links: &ScopeLinks,
    graph: &MergedGraph<'g>,
    chain: &CallChain,
    chain_number: usize,
) -> Vec<(&'g WorkspaceMember<'g>, Row<WorkspaceHopFields>)> {
    let incoming_edges = [None].into_iter().chain(chain.hops.iter().map(|hop| Some(hop.edge)));
    let mut rows = Vec::new();
    for (row, edge) in chain_rows(&graph.refs, chain, chain_number).into_iter().zip(incoming_edges) {
        let member = graph.member(edge.map_or(chain.start_node, |edge| edge.to));
        let mut fields = WorkspaceHopFields {
            hop: row.extra.clone(),
            edge: EdgeFields::default(),
            call_site: None,
            sql: Vec::new(),
        };
        if let Some(edge) = edge {
            fields.edge = EdgeFields::new(graph.remote_call(edge.from, edge.to));
            fields.call_site = cross_member_call_site(graph, edge);
        }
        if row.extra.step == chain.hops.len() {
            fields.sql = sql_writes_in(links, member.manifest_index, &row.stable_id);
        }
        rows.push((member, row.replace_extra(fields)));
    }
    rows
}

/// Returns the headline of a chain that would be called proved, but that rests on a declared link.
fn declared_headline(graph: &MergedGraph, chain: &CallChain) -> Option<Headline> {
    let edges = || chain.hops.iter().map(|hop| hop.edge);
    let mut remotes = edges().filter_map(|edge| graph.remote_call(edge.from, edge.to));
    if !remotes.any(|remote| remote.protocol == Protocol::Declared) || !edges().all(|edge| edge.rule.is_exact()) {
        return None;
    }
    let calls = count_with_noun(chain.hops.len(), "call");
    Some(Headline::sentence(format!("a chain of {calls}"), "from", ", by a link that the manifest declares"))
}

/// Returns a note if the chain enters a function where it receives a message, and leaves it by an earlier call.
fn early_call_note(graph: &MergedGraph, chain: &CallChain) -> Option<String> {
    chain.hops.windows(2).find_map(|pair| {
        let remote = graph.remote_call(pair[0].edge.from, pair[0].edge.to)?;
        let ((_, received), (_, called)) = remote.handler.literal.as_ref().zip(pair[1].edge.site)?;
        if !remote.protocol.is_queue() || called >= *received {
            return None;
        }
        let (receiver, callee) = (pair[0].symbol.id.short_name(), pair[1].symbol.id.short_name());
        Some(format!(
            "{receiver} calls {callee} above the line that receives the message, so the call may not depend on it"
        ))
    })
}

fn write_chains(rows: &[Row<WorkspaceHopFields>], text: &mut TextWriter) {
    for chain in rows.chunk_by(|a, b| a.extra.hop.path == b.extra.hop.path) {
        if chain[0].extra.hop.path > 1 {
            text.heading(&format!("alternative {}", chain[0].extra.hop.path - 1));
        }
        text.rows(chain, RowLayout::Ranked);
        for row in chain {
            let member = row.repository.as_deref().unwrap_or_default();
            for SqlStatementFields { tables, verb, file, line, .. } in &row.extra.sql {
                text.line(&format!("  writes {} ({verb}) at {member}:{file}:{line}", tables.join(", ")));
            }
        }
    }
}

impl WorkspaceQuery for Path {
    fn run(&self, ctx: &WorkspaceContext) -> Result<Answer, Failure> {
        let (mut stops, mut names) = (Vec::new(), Vec::new());
        for query in [&self.from].into_iter().chain(&self.course.via).chain([&self.to]) {
            let (stop, name) = resolve_stop(ctx, query)?;
            stops.push(stop);
            names.push(name);
        }
        let graphs = ctx.joined.load_reachable(&stops[0], ctx.cancel)?;
        let mut avoided = Vec::new();
        for query in &self.course.avoid {
            let (stop, _name) = resolve_stop(ctx, query)?;
            avoided.push(stop);
        }
        let Some(search) = PathSearch::new(graphs, &stops, &avoided)? else {
            return Err(Failure::Usage(format!("`{}` is in no member", self.from)));
        };
        let filter = &self.rows.filter;
        let packages = ctx.selected_packages(filter)?;
        let is_excluded =
            |member, file: &File| (filter.no_tests && file.test) || !packages.contains(member, file.package);
        let exact_only = !self.following.include_possible;
        let chains = search.chains(usize::from(self.course.alternatives) + 1, exact_only, is_excluded, ctx.cancel)?;

        let mut rows = Vec::new();
        for (chain, chain_number) in chains.iter().zip(1..) {
            let mut chain_rows = rows_of_chain(ctx.joined.links, &search.graph, chain, chain_number);
            if let (PathStop::Routes(routes), Some((_, start))) = (&stops[0], chain_rows.first_mut()) {
                start.extra.edge.route = routes.first().map(|(_, route)| route.name());
            }
            rows.extend(chain_rows);
        }
        let relevant_members: BTreeSet<_> = if chains.is_empty() {
            search.graph.members().map(WorkspaceMember::id).collect()
        } else {
            rows.iter().map(|(member, _)| member.id()).collect()
        };
        let (mut headline, wide_site_note) = chain_headline(chains.first());
        if let Some(declared) = chains.first().and_then(|best| declared_headline(&search.graph, best)) {
            headline = declared;
        }
        let mut answer = ctx.page(&self.rows, headline, rows, write_chains)?.with_note(wide_site_note);
        answer.notes.extend(chains.first().and_then(|best| early_call_note(&search.graph, best)));
        if matches!(&stops[0], PathStop::Routes(routes) if routes.iter().any(|(_, route)| !route.is_exact)) {
            answer.notes.push(format!("the route {} is only possible", names[0]));
        }
        answer.notes.extend(ctx.pin_notes(&relevant_members));
        // A blind spot can hide a chain, but cannot disprove a chain that was found.
        if chains.is_empty() {
            if exact_only && !search.chains(1, false, is_excluded, ctx.cancel)?.is_empty() {
                answer.notes.push("a possible chain exists; --include-possible shows it".to_owned());
            }
            answer = answer.with_blind_spots(search.blind_spots(ctx.joined)?);
        }
        Ok(answer.with_subject(&format!("{} {}", self.from, self.to), names.join(" to ")))
    }
}
