//! `gosight routes`: lists the HTTP routes and gRPC methods with their handlers. `services::routes` finds them.

use clap::Args;

use crate::commands::shared::{Answer, ListArgs, ModuleArg, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::render::Row;
use crate::render::rows::services::{route_row, sort_routes, write_routes};
use crate::services::HOLE;
use crate::services::routes::{self, ANY_METHOD};

/// List the HTTP routes and gRPC methods, with their whole paths and their handlers
///
/// For net/http, chi, gin, echo, fiber, gorilla/mux and gRPC. A part of a path that is not constant is `{?}`.
#[derive(Args)]
pub struct Routes {
    /// Keep the routes whose path or handler holds this
    term: Option<String>,
    /// Keep the routes that answer this method
    #[arg(long)]
    method: Option<String>,
    #[command(flatten)]
    module: ModuleArg,
    /// Accepted as in gograph; the routes of tests are listed unless --no-tests is given
    #[arg(long = "include-tests", hide = true, conflicts_with = "no_tests")]
    _include_tests: bool,
    #[command(flatten)]
    list: ListArgs,
}

/// Reports whether a route may serve the HTTP method `wanted`: it is registered for that method, for any method, or
/// for a method that is not constant.
fn may_accept_method(registered: &str, wanted: &str) -> bool {
    registered == ANY_METHOD || registered == HOLE || registered == wanted.to_uppercase()
}

impl Query for Routes {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let is_in_module = self.module.filter(ctx)?;
        ctx.query_service(|service| {
            let term = self.term.as_deref().unwrap_or_default();
            let mut rows: Vec<_> = routes::all(service)
                .iter()
                .filter(|route| is_in_module(route.place.file))
                .map(|route| route_row(ctx.graph, service.locate(route.place), route))
                .collect();
            rows.retain(|Row { extra: route, .. }| {
                let has_term = route.path.contains(term) || route.handler_label.contains(term);
                has_term && self.method.as_ref().is_none_or(|wanted| may_accept_method(&route.method, wanted))
            });
            sort_routes(&mut rows);
            let mut list = RowList::new(ctx, &self.list, rows)?.counted_as("route", "matching").masking_credentials();
            let unknown = list.rows.iter().filter(|row| row.extra.path.starts_with(HOLE)).count();
            let mut note = None;
            if unknown > 0 {
                let doubt = format!("; {unknown} with a path that is not known, and each may stand for many routes");
                list.headline = list.headline.followed_by(&doubt);
                note = Some("if the repository has a router of its own, name its methods under [[wrappers.routes]] in gosight.toml".to_owned());
            }
            Ok(list
                .answer_with_writer(SourceLines::Hidden, write_routes)?
                .with_note(note)
                .with_subject(term, term.to_owned())
                .with_blind_spots(service.blind_spots(routes::is_registration)))
        })
    }
}
