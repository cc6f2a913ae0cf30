//! `gosight workspace path`: shows a chain of calls and requests across the member repositories of a workspace.
//! [`PathSearch`] finds the chains.

use std::collections::BTreeSet;

use clap::Args;
use serde::Serialize;

use super::WorkspaceQuery;
use super::context::{EdgeArgs, RowArgs, TABLE_PREFIX, WorkspaceContext};
use crate::commands::Failure;
use crate::commands::shared::{Answer, FailureCode, PathConstraints, resolve_waypoint};
use crate::graph::paths::CallChain;
use crate::graph::ref_graph::Edge;
use crate::model::File;
use crate::render::rows::chains::{HopFields, chain_headline, chain_rows};
use crate::render::{ExtraFields, Row, RowLayout, TextWriter};
use crate::workspace::{MergedGraph, PathSearch, PathStop, Protocol, ScopeLinks, SqlWrite, WorkspaceMember};

/// The most table names that the hint for an unknown table lists.
const MAX_LISTED_TABLES: usize = 30;

/// Find the best chain of calls and requests from one member's symbol to another's
///
/// A row is at its call site. One that is called from another member is at its declaration, and has a `call_site`. The last row has the `sql` that it writes.
#[derive(Args)]
pub struct Path {
    /// A symbol, type, file or package, as `repo:Name`, or without `repo:` if one member has it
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
    /// How the previous symbol reaches this one. `None` in the first row.
    #[serde(skip_serializing_if = "Option::is_none")]
    edge: Option<Protocol>,
    /// The requested route, for an HTTP or gRPC edge.
    #[serde(skip_serializing_if = "Option::is_none")]
    route: Option<String>,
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
        self.route.iter().cloned().chain(site).chain(self.hop.notes()).collect()
    }
}

/// Resolves an argument to the symbols or SQL statements that it names. Also returns its name for display.
fn resolve_stop<'a>(ctx: &WorkspaceContext<'a>, query: &str) -> Result<(PathStop<'a>, String), Failure> {
    let (named, rest) = ctx.split_member(query)?;
    let table = match rest.split_once(':') {
        // `sql::Open` is a symbol of a package named sql.
        Some((TABLE_PREFIX, table)) if !table.starts_with(':') => table,
        _ => {
            let (member, rest) = ctx.locate(query)?;
            let (ids, name) = resolve_waypoint(ctx.member_context(member), rest)?;
            return Ok((PathStop::Symbols { member: member.manifest_index, ids }, format!("{}:{name}", member.id())));
        }
    };
    let member = named.map(|member| member.manifest_index);
    let writes = ctx.joined.writes_to_table(member, table);
    if writes.is_empty() {
        let tables: Vec<_> = ctx.joined.written_tables(member).into_iter().take(MAX_LISTED_TABLES).collect();
        let hint = format!("the tables that are written: {}", tables.join(", "));
        let message = format!("no statement is known to write `{table}`");
        return Err(Failure::other(FailureCode::UnknownTable, message, hint));
    }
    Ok((PathStop::SqlWrites(writes), query.to_owned()))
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
        let mut fields =
            WorkspaceHopFields { hop: row.extra.clone(), edge: None, route: None, call_site: None, sql: Vec::new() };
        if let Some(edge) = edge {
            let request = graph.remote_call(edge.from, edge.to);
            fields.edge = Some(request.map_or(Protocol::Go, |request| request.protocol));
            fields.route = request.map(|request| request.route.clone());
            fields.call_site = cross_member_call_site(graph, edge);
        }
        if row.extra.step == chain.hops.len() {
            fields.sql = sql_writes_in(links, member.manifest_index, &row.stable_id);
        }
        rows.push((member, row.replace_extra(fields)));
    }
    rows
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
            rows.extend(rows_of_chain(ctx.joined.links, &search.graph, chain, chain_number));
        }
        let relevant_members: BTreeSet<_> = if chains.is_empty() {
            search.graph.members().map(WorkspaceMember::id).collect()
        } else {
            rows.iter().map(|(member, _)| member.id()).collect()
        };
        let (headline, wide_site_note) = chain_headline(chains.first());
        let mut answer = ctx.page(&self.rows, headline, rows, write_chains)?.with_note(wide_site_note);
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
