//! `gosight endpoint`: shows what a route's handler calls, with the SQL, settings and outbound requests in that code.
//!
//! `services::routes::select` finds the route, and `services::endpoint` searches from its handler.

use clap::Args;
use serde::Serialize;

use super::httpcalls::{RequestFields, request_row};
use super::sql::{StatementFields, statement_row};
use crate::commands::shared::TargetArgs;
use crate::commands::shared::{Answer, LimitArg, QueryContext};
use crate::commands::{Failure, Query};
use crate::graph::blind;
use crate::graph::dispatch::TargetPolicy;
use crate::model::{SymbolId, count_with_noun};
use crate::render::rows::services::{RouteFields, SettingFields, route_row, setting_row, write_routes};
use crate::render::{Diagram, ExtraFields, Headline, Row, RowLimit, TextWriter, TruncatedRows, amount, join_with_and};
use crate::services::Service;
use crate::services::endpoint::{EndpointEffects, ReachedEffect};
use crate::services::reach::ReachableCode;
use crate::services::routes::select::{self, RouteQuery, Selection};
use crate::services::routes::{self, MiddlewareCode, Route};

/// The number of similar routes to suggest when none matches.
const MAX_SUGGESTIONS: usize = 8;

/// Show what is behind one route: its handler, call chain, SQL, settings and outbound calls
#[derive(Args)]
pub struct Endpoint {
    /// `METHOD /path` or `/path`, as it is registered or as a client asks for it, or a handler
    #[arg(required = true)]
    route: Vec<String>,
    /// Follow calls this many levels down from the handler
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,
    /// Print the call chain as a fenced Mermaid diagram
    #[arg(long)]
    mermaid: bool,
    /// Accepted as in gograph; the routes of tests are always searched
    #[arg(long = "include-tests", hide = true)]
    _include_tests: bool,
    #[command(flatten)]
    limit: LimitArg,
    #[command(flatten)]
    targets: TargetArgs,
}

/// The fields that a row has for a function that the handler reaches.
#[derive(Serialize)]
struct CallChainFields {
    /// The number of calls or references between the handler and the function.
    depth: u32,
    /// The declaration that calls or refers to the function. `None` for the handler and its middleware.
    through: Option<SymbolId>,
}

impl ExtraFields for CallChainFields {
    fn notes(&self) -> Vec<String> {
        self.through.iter().map(|id| format!("from {}", id.short_name())).collect()
    }
}

/// The sections of the answer.
#[derive(Serialize)]
struct EndpointReport {
    routes: TruncatedRows<RouteFields>,
    calls: TruncatedRows<CallChainFields>,
    sql: TruncatedRows<StatementFields>,
    settings: TruncatedRows<SettingFields>,
    httpcalls: TruncatedRows<RequestFields>,
}

fn write(report: &EndpointReport, text: &mut TextWriter) {
    write_routes(&report.routes.rows, text);
    report.calls.write("call chain", text);
    report.sql.write("SQL", text);
    report.settings.write("settings", text);
    report.httpcalls.write("outbound calls", text);
}

/// Returns the diagram of the first route and the functions that it reaches.
fn chain_diagram(report: &EndpointReport) -> Diagram {
    let mut diagram = Diagram::default();
    let label = report.routes.rows.first().map(|route| format!("{} {}", route.extra.method, route.extra.path));
    let route = diagram.node(("", label.unwrap_or_default()));
    for row in &report.calls.rows {
        let from = row.extra.through.as_ref().map_or(route, |id| diagram.node((id, id.short_name())));
        let to = diagram.node((&row.stable_id, row.label.clone()));
        diagram.edge(from, to, row.is_exact());
    }
    diagram
}

/// Returns the routes that match `query` best. Fails if none matches, or if a more specific query could choose between
/// their handlers.
fn find_routes<'r>(
    ctx: &QueryContext,
    service: &Service,
    all_routes: &'r [Route],
    query: &str,
) -> Result<Selection<'r>, Failure> {
    let (method, path) = match query.split_once(' ') {
        Some((method, path)) => (Some(method.to_uppercase()), path.trim()),
        None => (None, query),
    };
    let names_handler = method.is_none() && !query.starts_with(['/', '{']);
    let matches = if names_handler {
        select::best_matches(service, all_routes, &RouteQuery::Handler(&ctx.resolver.symbol(query)?.id))
    } else {
        select::best_matches(service, all_routes, &RouteQuery::Request { method, path })
    };
    let candidate_row = |route: &Route| Row {
        stable_id: format!("{} {}", route.method, route.path),
        ..Row::from(service.locate(route.place))
    };
    if matches.routes.is_empty() {
        let similar = select::by_similarity(all_routes, path);
        return Err(Failure::NotFound {
            query: query.to_owned(),
            suggestions: similar.into_iter().take(MAX_SUGGESTIONS).map(candidate_row).collect(),
            blind_spots: service.blind_spots(routes::is_registration),
        });
    }
    if matches.is_ambiguous {
        let candidates = matches.routes.into_iter().map(candidate_row).collect();
        return Err(Failure::Ambiguous { query: query.to_owned(), candidates });
    }
    Ok(matches)
}

/// Returns a row for each function and method in `code`, nearest to the handler first.
fn call_chain_rows(ctx: &QueryContext, code: &ReachableCode) -> Vec<Row<CallChainFields>> {
    let mut rows = Vec::new();
    for reached in code.declarations.iter().filter(|reached| reached.symbol.kind.is_callable()) {
        let through = reached.parent.map(|parent| code.declarations[parent].symbol.id.clone());
        let row = Row::qualified(ctx.graph, &reached.symbol);
        let rule = row.rule.weaker(reached.rule);
        rows.push(row.with_rule(rule).with_extra(CallChainFields { depth: reached.depth, through }));
    }
    rows
}

/// Returns a row for each effect, marked with how certain it is that the handler reaches the effect.
fn effect_rows<T, X>(effects: &[ReachedEffect<T>], to_row: impl Fn(&T) -> Row<X>) -> Vec<Row<X>> {
    effects.iter().map(|reached| to_row(&reached.effect).with_rule(reached.rule)).collect()
}

/// Returns a note for each reason why the selected routes may not be what serves the request.
fn selection_notes(selection: &Selection) -> Vec<String> {
    let mut notes = Vec::new();
    if selection.differs_by_slash {
        notes.push("no route serves the path as it is typed; this one differs by a trailing slash".to_owned());
    }
    if selection.is_unreachable {
        notes.push("the route is registered, but a router on the way does not pass this request to it".to_owned());
    }
    if selection.is_undecided {
        let reason = "a host, a header, a query or how the program is set up";
        notes.push(format!("which of these routes serves the request depends on {reason}"));
    }
    notes
}

/// Returns a note for each reason why the call chain from the handlers of `routes` is incomplete.
fn incompleteness_notes(service: &Service, routes: &[&Route], code: &ReachableCode) -> Vec<String> {
    let mut notes = Vec::new();
    if routes.iter().any(|route| route.handler.id.is_none()) {
        notes.push("its handler is not known, so nothing behind it is listed".to_owned());
    }
    let mut handlers = routes.iter().filter_map(|route| route.handler.id.as_ref());
    if let Some(id) = handlers.find(|id| service.symbol(id).file.is_none()) {
        notes.push(format!("{id} is a dependency's, so what it calls is not listed"));
    }
    let mut chains = routes.iter().flat_map(|route| &route.handler.chain);
    if chains.any(|member| member.code == MiddlewareCode::Unknown) {
        notes.push("some of its middleware is not known, so what that calls is not listed".to_owned());
    }
    if code.is_cut {
        notes.push("--depth cuts the call chain; deeper functions, SQL, settings and calls are not listed".to_owned());
    }
    if code.unfollowed_calls > 0 {
        let calls = count_with_noun(code.unfollowed_calls, "dynamic call");
        notes.push(format!("{calls} with too many targets to follow"));
    }
    notes
}

impl Query for Endpoint {
    fn target_policy(&self) -> TargetPolicy {
        self.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        ctx.query_service(|service| {
            let (query, limit) = (self.route.join(" "), self.limit.get());
            let all_routes = routes::all(service);
            let selection = find_routes(ctx, service, &all_routes, &query)?;
            let matches = &selection.routes;
            let EndpointEffects { code, statements, settings, requests } =
                EndpointEffects::of(service, matches, self.depth);
            let route_rows = matches.iter().map(|route| route_row(ctx.graph, service.locate(route.place), route));
            let report = EndpointReport {
                // A limit of 0 keeps every row.
                routes: RowLimit(0).truncate(route_rows.collect()),
                calls: limit.truncate(call_chain_rows(ctx, &code)),
                sql: limit.truncate(effect_rows(&statements, |statement| statement_row(service, statement))),
                settings: limit.truncate(effect_rows(&settings, |read| setting_row(service.locate(read.place), read))),
                httpcalls: limit.truncate(effect_rows(&requests, |request| request_row(service, request))),
            };
            let counts = [
                (report.calls.total, "function"),
                (report.sql.total, "SQL statement"),
                (report.settings.total, "setting"),
                (report.httpcalls.total, "outbound call"),
            ];
            let reached = join_with_and(&counts.map(|(count, noun)| amount(count, noun)));
            let headline = Headline::about_subject(format!("reaches {reached}"));
            let diagram = if self.mermaid { Some(chain_diagram(&report)) } else { None };
            let mut notes = [selection_notes(&selection), incompleteness_notes(service, matches, &code)].concat();
            if self.mermaid && report.calls.rows.len() < report.calls.total {
                notes.push(format!(
                    "only the nearest {} functions are drawn; --limit 0 draws all",
                    report.calls.rows.len()
                ));
            }
            let reached_files = code.declarations.iter().filter_map(|reached| reached.symbol.file);
            Ok(Answer { notes, ..Answer::new(report, write) }
                .with_diagram(diagram)
                .headline(headline)
                .with_subject(&query, format!("{} {}", matches[0].method, matches[0].path))
                .with_blind_spots(service.unknown_libraries(|_| true))
                .with_blind_spots(blind::degraded_among(ctx.graph, reached_files)))
        })
    }
}
