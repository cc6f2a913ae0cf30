//! `gosight coverage`: lists the declarations that one test can reach. [`reach`] computes this statically, and no test
//! is run.

use clap::Args;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::{blind, programs, reach};
use crate::model::DeclKind;
use crate::render::RowLayout;
use crate::render::rows::reach::reach_rows;

/// List the declarations that a test can reach
///
/// Nearest first. What only `init`, an initialiser or `TestMain` reaches comes last, marked `setup`.
#[derive(Args)]
pub struct Coverage {
    /// A test, or any other function
    #[arg(value_name = "TEST")]
    symbol: String,
    #[command(flatten)]
    list: ListArgs,
}

impl Query for Coverage {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, test) = (ctx.graph, ctx.resolver.symbol(&self.symbol)?);
        ctx.require_kind(&test, "a function of the repository", |kind| {
            matches!(kind, DeclKind::Function | DeclKind::Method) && test.file.is_some()
        })?;
        let refs = ctx.project.reach_graph()?;
        let reached = reach::reached_by_test(refs, &test, ctx.project.cancel_token())?;
        let files: Vec<_> = test.file.into_iter().chain(reached.iter().filter_map(|(symbol, _)| symbol.file)).collect();
        // A program that the test starts may run more code, so each such launch is reported as a blind spot: a place
        // that could change the answer.
        let mut launches = programs::launches(refs, ctx.project.cancel_token())?;
        launches.retain(|launch| files.iter().any(|&file| graph.file(file).path == launch.blind_spot.file));
        launches.retain(|launch| !test.is_test(graph) || launch.tests.iter().any(|other| other.id == test.id));
        let launch_spots = launches.into_iter().map(|launch| launch.blind_spot).collect();
        let answer = RowList::new(ctx, &self.list, reach_rows(graph, reached))?
            .counted_as("function", "reached by")
            .answer(RowLayout::Declarations)?;
        Ok(answer
            .with_subject(&self.symbol, ctx.name(&test))
            .with_blind_spots(blind::degraded_among(graph, files))
            .with_blind_spots(launch_spots))
    }
}
