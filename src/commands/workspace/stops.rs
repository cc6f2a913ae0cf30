//! Resolves the arguments of `gosight workspace path` to the symbols, routes or SQL statements that they name.

use super::context::{TABLE_PREFIX, WorkspaceContext};
use crate::commands::Failure;
use crate::commands::shared::{FailureCode, resolve_waypoint};
use crate::render::Row;
use crate::workspace::named_routes::{self, RouteName};
use crate::workspace::{PathStop, ServedRoute, WorkspaceMember};

/// The most table names that the hint for an unknown table lists.
const MAX_LISTED_TABLES: usize = 30;
/// The number of similar routes to suggest when none matches.
const MAX_SUGGESTIONS: usize = 8;

/// Resolves an argument, and also returns its name for display.
pub fn resolve_stop<'a>(ctx: &WorkspaceContext<'a>, query: &str) -> Result<(PathStop<'a>, String), Failure> {
    // A route may have a colon, as in `GET /items/:id`, that ends no member's id.
    let (named, rest) = if RouteName::parse(query).is_some() { (None, query) } else { ctx.split_member(query)? };
    if let Some(route) = RouteName::parse(rest)
        && !ctx.is_path_in_workspace(rest)
    {
        return route_stop(ctx, named, &route, query);
    }
    match rest.split_once(':') {
        // `sql::Open` is a symbol of a package named sql.
        Some((TABLE_PREFIX, table)) if !table.starts_with(':') => {
            Ok((table_stop(ctx, named, table)?, query.to_owned()))
        }
        _ => {
            let (member, rest) = ctx.locate(query)?;
            let (ids, name) = resolve_waypoint(ctx.member_context(member), rest)?;
            Ok((PathStop::Symbols { member: member.manifest_index, ids }, format!("{}:{name}", member.id())))
        }
    }
}

fn table_stop<'a>(
    ctx: &WorkspaceContext<'a>,
    named: Option<&WorkspaceMember>,
    table: &str,
) -> Result<PathStop<'a>, Failure> {
    let member = named.map(|member| member.manifest_index);
    let writes = ctx.joined.writes_to_table(member, table);
    if writes.is_empty() {
        let tables: Vec<_> = ctx.joined.written_tables(member).into_iter().take(MAX_LISTED_TABLES).collect();
        let hint = format!("the tables that are written: {}", tables.join(", "));
        let message = format!("no statement is known to write `{table}`");
        return Err(Failure::other(FailureCode::UnknownTable, message, hint));
    }
    Ok(PathStop::SqlWrites(writes))
}

fn route_stop<'a>(
    ctx: &WorkspaceContext<'a>,
    named: Option<&WorkspaceMember>,
    name: &RouteName,
    query: &str,
) -> Result<(PathStop<'a>, String), Failure> {
    let members = ctx.joined.members;
    let all = ctx.joined.routes_in(named.map(|member| member.manifest_index));
    let full_name = |&(member, route): &(usize, &ServedRoute)| format!("{}:{}", members.get(member).id(), route.name());
    let candidate_row = |candidate: &(usize, &ServedRoute)| {
        let (member, site) = (members.get(candidate.0), &candidate.1.site);
        let row = Row::of_file(member.graph(), member.file(&site.file)?, site.pos);
        Some(Row { stable_id: candidate.1.name(), repository: Some(member.id().to_owned()), ..row })
    };
    let found = name.select(&all);
    let Some(first) = found.first() else {
        let mut similar = Vec::new();
        for (member, routes) in all {
            similar.extend(routes.iter().map(|route| (member, route)));
        }
        similar.sort_by_cached_key(|candidate| strsim::levenshtein(&full_name(candidate), query));
        let suggestions = similar.iter().take(MAX_SUGGESTIONS).filter_map(candidate_row).collect();
        let blind_spots = ctx.joined.missing_link_spots(|_| false);
        return Err(Failure::NotFound { query: query.to_owned(), suggestions, blind_spots });
    };
    if named_routes::is_ambiguous(&found) {
        let candidates = found.iter().filter_map(candidate_row).collect();
        return Err(Failure::Ambiguous { query: query.to_owned(), candidates });
    }
    let name = full_name(first);
    if found.iter().all(|(_, route)| route.handler.is_none()) {
        let message = format!("the handler of `{name}` is not known");
        return Err(Failure::other(FailureCode::NotIndexed, message, "name the handler's function instead"));
    }
    Ok((PathStop::Routes(found), name))
}
