//! The rows of the routes that a change adds, removes or strips of middleware, and their summary.

use serde::Serialize;

use crate::change::routes::{RouteChange, RouteChangeKind};
use crate::graph::qualified_name;
use crate::model::{SymbolId, count_with_noun};
use crate::render::{ExtraFields, Row, RowLimit, TextWriter, TruncatedRows};
use crate::store::Graph;

/// The extra fields of a changed route's row, which is at the registering call. For a removed route that is a position
/// in the older sources.
#[derive(Serialize)]
pub struct RouteChangeFields {
    change: RouteChangeKind,
    method: String,
    path: String,
    /// The handler's declaration, or `None` if it is unknown.
    handler: Option<SymbolId>,
    /// The route's chain, the outermost first: as it is now, or as it was for a removed route.
    middleware: Vec<SymbolId>,
    /// The middleware that the route had, and no longer has.
    lost: Vec<SymbolId>,
    /// The qualified names of `middleware`.
    #[serde(skip)]
    chain_text: String,
    /// The qualified names of `lost`.
    #[serde(skip)]
    lost_text: String,
}

impl ExtraFields for RouteChangeFields {}

/// The changed routes, those that have lost middleware first.
#[derive(Serialize)]
#[serde(transparent)]
pub struct RouteChangeRows {
    rows: TruncatedRows<RouteChangeFields>,
    /// The kind of every change, also of those that `rows` leaves out.
    #[serde(skip)]
    kinds: Vec<RouteChangeKind>,
}

impl RouteChangeRows {
    pub fn new(graph: &Graph, changes: Vec<RouteChange>, limit: RowLimit) -> Self {
        let names = |ids: &[SymbolId]| ids.iter().map(|id| qualified_name(graph, id)).collect::<Vec<_>>().join(", ");
        let kinds = changes.iter().map(|change| change.kind).collect();
        let row = |RouteChange { kind, located, route, lost }| {
            Row::from(located).with_extra(RouteChangeFields {
                change: kind,
                chain_text: names(&route.handler.middleware),
                lost_text: names(&lost),
                method: route.method,
                path: route.path,
                handler: route.handler.id,
                middleware: route.handler.middleware,
                lost,
            })
        };
        Self { rows: limit.truncate(changes.into_iter().map(row).collect()), kinds }
    }

    /// Returns the clauses of a headline, such as `POST /transfers has lost the middleware api.auth` and
    /// `2 routes added`. `quote` is applied to the text that comes from the code.
    pub fn summary(&self, quote: fn(&str) -> String) -> Vec<String> {
        let count = |kind| self.kinds.iter().filter(|&&other| other == kind).count();
        let mut clauses = Vec::new();
        if let Some(first) = self.rows.rows.first()
            && first.extra.change == RouteChangeKind::LostMiddleware
        {
            let verb = if first.is_exact() { "has lost" } else { "may have lost" };
            let route = quote(&format!("{} {}", first.extra.method, first.extra.path));
            let mut clause = format!("{route} {verb} the middleware {}", quote(&first.extra.lost_text));
            let others = count(RouteChangeKind::LostMiddleware) - 1;
            if others > 0 {
                clause += &format!(", and {} lost some too", count_with_noun(others, "other route"));
            }
            clauses.push(clause);
        }
        for (kind, verb) in [(RouteChangeKind::Added, "added"), (RouteChangeKind::Removed, "removed")] {
            if count(kind) > 0 {
                clauses.push(format!("{} {verb}", count_with_noun(count(kind), "route")));
            }
        }
        clauses
    }

    /// Writes the list under its heading, or nothing if no route has changed.
    pub fn write(&self, text: &mut TextWriter) {
        if self.rows.total == 0 {
            return;
        }
        let rows = self.rows.write_title("changed routes", text);
        text.table(rows.iter().map(|row| {
            let RouteChangeFields { change, method, path, chain_text, lost_text, .. } = &row.extra;
            let chain = if chain_text.is_empty() { "no middleware" } else { chain_text };
            let what = match change {
                RouteChangeKind::LostMiddleware => format!("lost {lost_text}; now has {chain}"),
                RouteChangeKind::Added => format!("added, with {chain}"),
                RouteChangeKind::Removed => "removed".to_owned(),
            };
            let certainty = if row.is_exact() { "" } else { "  [possible]" };
            vec![method.clone(), path.clone(), row.file_and_line(), what + certainty]
        }));
    }
}
