//! `gosight tests`: lists the tests that use a symbol. [`test_code::tests_of`] finds them.

use clap::Args;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::reach::ReachingTests;
use crate::graph::{Symbol, blind, programs, test_code};
use crate::render::rows::reach::reach_rows;
use crate::render::{Row, RowLayout};

/// List the tests, benchmarks, fuzz targets and examples that use a symbol
#[derive(Args)]
pub struct Tests {
    /// Any symbol; a type stands for its members too. Without one, every test is listed
    symbol: Option<String>,
    /// Also those that reach it through other code, `init` or `TestMain`
    #[arg(long, requires = "symbol")]
    transitive: bool,
    #[command(flatten)]
    list: ListArgs,
}

impl Tests {
    fn all_tests(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let graph = ctx.graph;
        let tests = Symbol::all(graph)?.filter(|symbol| symbol.is_test(graph));
        let list = RowList::sorted(ctx, &self.list, tests.map(|test| Row::declaration(graph, &test)).collect())?;
        let answer = list.counted_as("test", "").answer(RowLayout::Declarations)?;
        Ok(answer.with_blind_spots(blind::excluded_tests(graph)))
    }
}

impl Query for Tests {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let Some(query) = &self.symbol else { return self.all_tests(ctx) };
        let (graph, symbol) = (ctx.graph, ctx.resolver.symbol(query)?);
        let members = if symbol.kind.is_type() { symbol.members(graph)? } else { Vec::new() };
        let (reach_graph, cancel) = (ctx.project.reach_graph()?, ctx.project.cancel_token());
        let ReachingTests { mut tests, static_users } = test_code::tests_of(reach_graph, &symbol, &members, cancel)?;

        let reaching_count = tests.len();
        // A test at depth 0 is the queried symbol itself.
        tests.retain(|(_, distance)| distance.depth > 0 && (self.transitive || distance.depth == 1));
        let mut note = None;
        if !self.transitive && reaching_count > tests.len() {
            note = Some(format!("--transitive adds {}", reaching_count - tests.len()));
        }
        let answer = RowList::new(ctx, &self.list, reach_rows(graph, tests))?
            .counted_as("test", if self.transitive { "reaching" } else { "using" })
            .answer(RowLayout::Declarations)?
            .with_note(note);
        let spots = if self.transitive {
            [blind::of_users(graph, &static_users)?, programs::blind_spots(reach_graph, cancel)?].concat()
        } else {
            blind::of_users(graph, &[vec![symbol.clone()], members].concat())?
        };
        Ok(answer.with_subject(query, ctx.name(&symbol)).with_blind_spots(spots))
    }
}
