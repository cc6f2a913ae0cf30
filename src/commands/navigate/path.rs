//! `gosight path`: finds chains of calls from one symbol to another. `Project::call_chains` does the search.

use clap::Args;

use crate::commands::shared::TargetArgs;
use crate::commands::shared::{
    Answer, DiagramArgs, ListArgs, PathConstraints, QueryContext, RowList, SourceLines, resolve_waypoint,
};
use crate::commands::{Failure, Query};
use crate::graph::dispatch::TargetPolicy;
use crate::project::{ChainQuery, ChainStop};
use crate::render::rows::chains::{HopFields, chain_headline, chain_rows};
use crate::render::{Headline, Row, RowLayout, TextWriter};

/// Find the best chain of calls between two symbols
///
/// Exact chains come first, then those through narrow dispatch, short ones, and those outside tests. Each row after the first is a callee, at its call site.
#[derive(Args)]
pub struct Path {
    /// A symbol, type, file or package
    from: String,
    /// Likewise; an interface means its methods
    to: String,
    #[command(flatten)]
    constraints: PathConstraints,
    #[command(flatten)]
    diagram: DiagramArgs,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    targets: TargetArgs,
}

/// Resolves each argument to a stop: a set of symbols, any of which a chain may pass through, or must avoid.
fn resolve_stops<'a>(
    ctx: &QueryContext,
    arguments: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<ChainStop>, Failure> {
    let mut stops = Vec::new();
    for argument in arguments {
        let (ids, name) = resolve_waypoint(ctx, argument)?;
        stops.push(ChainStop { ids, name });
    }
    Ok(stops)
}

impl Path {
    /// Resolves the arguments to a query.
    fn chain_query<'g>(&self, ctx: &QueryContext<'g>) -> Result<ChainQuery<'g>, Failure> {
        let filter = &self.list.filter;
        let (goals, _) = ctx.resolver.expand(&self.to)?;
        let stops = resolve_stops(ctx, [&self.from].into_iter().chain(&self.constraints.via).chain([&self.to]))?;
        let mut intermediate_symbols = Vec::new();
        for argument in &self.constraints.via {
            let (symbols, _) = ctx.resolver.expand(argument)?;
            intermediate_symbols.extend(symbols);
        }
        Ok(ChainQuery {
            stops,
            goals,
            intermediate_symbols,
            avoided: resolve_stops(ctx, &self.constraints.avoid)?,
            packages: filter.packages(ctx)?,
            no_tests: filter.no_tests,
            exact_only: filter.exact_only,
            max_chains: usize::from(self.constraints.alternatives) + 1,
        })
    }
}

impl Query for Path {
    const ENTERS_DEPENDENCIES: bool = true;

    fn target_policy(&self) -> TargetPolicy {
        self.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let query = self.chain_query(ctx)?;
        let found = ctx.project.call_chains(&query)?;

        let mut rows = Vec::new();
        for (chain, number) in found.chains.iter().zip(1..) {
            rows.extend(chain_rows(&found.call_graph, chain, number));
        }
        // The search has already applied the filters.
        let mut list = RowList::unfiltered(ctx, &self.list, rows);
        let (mut headline, note) = chain_headline(found.chains.first());
        let names: Vec<_> = query.stops.iter().map(|stop| stop.name.clone()).collect();
        if found.chains.is_empty() && query.exact_only {
            let possible = ctx.project.call_chains(&ChainQuery { exact_only: false, max_chains: 1, ..query })?;
            let other = if possible.chains.is_empty() { "" } else { ", but there is a possible one" };
            headline = Headline::sentence("found no proved chain of calls", "from", other);
        }
        list.headline = headline;
        let write = |rows: &[Row<HopFields>], text: &mut TextWriter| {
            for chain in rows.chunk_by(|a, b| a.extra.path == b.extra.path) {
                if chain[0].extra.path > 1 {
                    text.heading(&format!("alternative {}", chain[0].extra.path - 1));
                }
                text.rows(chain, RowLayout::Ranked);
            }
        };
        let list =
            list.diagram(self.diagram.mermaid, |row| Some((row.extra.caller.clone()?, row.stable_id.as_str().into())));
        let answer = list
            .answer_with_writer(SourceLines::Hidden, write)?
            .with_subject(&format!("{} {}", self.from, self.to), names.join(" to "))
            .with_note(note);
        Ok(answer.with_blind_spots(found.blind_spots))
    }
}
