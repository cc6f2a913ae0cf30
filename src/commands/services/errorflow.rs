//! `gosight errorflow`: follows an error from its creation to the entry points that it reaches.
//!
//! `services::error_flow` does the analysis. A sentinel is an error variable such as `var ErrNotFound =
//! errors.New(...)`.

use clap::Args;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::graph::{blind, lookup, qualified_name};
use crate::model::{SymbolId, count_with_noun, json_name};
use crate::render::{ExtraFields, Headline, Row, RowLayout, TextWriter, amount};
use crate::services::error_flow::{self, EntryPoint, Handling, HandlingSite};
use crate::services::routes::{self, Route};
use crate::services::{Service, errors, mask_credentials};

/// Follow an error from where it is made, through wraps and returns, to the entry points
#[derive(Args)]
#[command(visible_alias = "trace")]
pub struct ErrorFlow {
    /// A sentinel, an error type, words of a message, or a line of a log
    #[arg(required = true)]
    term: Vec<String>,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields that a row has for a place that handles the error.
#[derive(Serialize)]
struct HandlingFields {
    role: Handling,
    /// The number of returns between the error's creation and this place.
    depth: u32,
    /// The message that the error is created or wrapped with here, if any.
    #[serde(skip_serializing_if = "String::is_empty")]
    message: String,
    /// The function that the error is received from, or passed to.
    #[serde(skip_serializing_if = "Option::is_none")]
    other: Option<SymbolId>,
    /// The routes whose handler contains this place, such as `GET /users`, or else `main`, `callback` or `uncalled`.
    /// A `callback` is called only by a dependency that it was passed to. Empty if the place is in no entry point.
    entry_points: Vec<String>,
}

impl ExtraFields for HandlingFields {
    fn notes(&self) -> Vec<String> {
        let entries = self.entry_points.iter().map(|entry| format!("entry point: {entry}"));
        [json_name(&self.role)].into_iter().chain(entries).collect()
    }
}

fn handling_row(service: &Service, routes: &[Route], site: HandlingSite) -> Row<HandlingFields> {
    let row = Row::from(service.locate(site.place));
    let entry_point_name = |entry_point| match entry_point {
        EntryPoint::Route(route) => format!("{} {}", route.method, route.path),
        EntryPoint::Function(kind) => json_name(&kind),
    };
    let entry_points =
        error_flow::entry_points(service, routes, site.place).into_iter().map(entry_point_name).collect();
    let label = qualified_name(service.graph, &row.stable_id.as_str().into());
    Row { label, ..row }.with_extra(HandlingFields {
        role: site.handling,
        depth: site.depth,
        message: mask_credentials(&site.message),
        other: site.other_function,
        entry_points,
    })
}

/// Counts the distinct pairs of an entry point's name and its function, so that two `uncalled` functions count as two.
fn count_entry_points(rows: &[Row<HandlingFields>]) -> usize {
    let mut distinct = FxHashSet::default();
    for row in rows {
        for name in &row.extra.entry_points {
            distinct.insert((name, &row.stable_id));
        }
    }
    distinct.len()
}

/// Writes the rows under a heading for each depth, with the rows in tests apart.
fn write(rows: &[Row<HandlingFields>], text: &mut TextWriter) {
    for level in rows.chunk_by(|a, b| (a.test, a.extra.depth) == (b.test, b.extra.depth)) {
        text.heading(&format!(
            "after {}{}",
            count_with_noun(level[0].extra.depth as usize, "return"),
            if level[0].test { ", in tests" } else { "" }
        ));
        text.rows(level, RowLayout::Ranked);
    }
}

impl Query for ErrorFlow {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, term) = (ctx.graph, self.term.join(" "));
        ctx.query_service(|service| {
            let creations = errors::all(service);
            let mut symbols = if term.contains(' ') {
                Vec::new()
            } else {
                lookup::symbols(graph, &ctx.resolver.working_folder, &term)?
            };
            symbols.retain(|symbol| error_flow::is_error_symbol(symbol, &term, &creations));
            if symbols.len() > 1 {
                return Err(Failure::Ambiguous {
                    query: term.clone(),
                    candidates: symbols.iter().map(|symbol| Row::declaration(graph, symbol)).collect(),
                });
            }
            let origins = error_flow::origins(service, symbols.first(), &term, &creations);
            if origins.is_empty() && symbols.is_empty() {
                return Ok(ctx.resolver.symbol_not_found(&term)?);
            }
            let sites = error_flow::handling_sites(service, &origins, &symbols, &creations);
            let routes = routes::all(service);
            let mut rows: Vec<_> = sites.into_iter().map(|site| handling_row(service, &routes, site)).collect();
            rows.sort_by_key(|row| row.test);
            let mut list = RowList::new(ctx, &self.list, rows)?.masking_credentials();
            let entry_points = amount(count_entry_points(&list.rows), "entry point");
            list.headline = Headline::sentence(
                amount(list.rows.len(), "place"),
                "on the way of the error",
                format!(", up to {entry_points}"),
            );
            let answer = list
                .answer_with_writer(SourceLines::Shown, write)?
                .with_subject(&term, symbols.first().map_or_else(|| term.clone(), |symbol| ctx.name(symbol)));
            Ok(answer.with_blind_spots(blind::all_degraded(graph)).with_blind_spots(blind::of_users(graph, &symbols)?))
        })
    }
}
