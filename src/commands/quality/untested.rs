//! `gosight untested`: ranks the functions that other code uses but that no test reaches. [`untested::used_functions`]
//! finds them.

use std::cmp::Reverse;

use clap::Args;
use globset::{GlobBuilder, GlobMatcher};
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::untested::{self, UntestedFunction};
use crate::graph::{blind, programs};
use crate::model::{Precision, ResolutionRule, count_with_noun};
use crate::render::{ExtraFields, Row, RowLayout};

/// Rank the functions and methods that code uses and no test reaches, most used first
///
/// A test reaches what it names, directly or not, so what is listed is certainly not run by one. `orphans` lists what nothing uses.
#[derive(Args)]
pub struct Untested {
    /// Rank generated code too
    #[arg(long)]
    include_generated: bool,
    /// Leave out the files whose paths match this, such as `gen/**`
    #[arg(long, value_name = "GLOB", value_parser = path_matcher)]
    exclude: Vec<GlobMatcher>,
    /// Print whole ids
    #[arg(long)]
    wide: bool,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Serialize)]
struct UntestedFields {
    /// How many other declarations name the function, or call it through an interface.
    users: usize,
}

impl ExtraFields for UntestedFields {
    fn notes(&self) -> Vec<String> {
        vec![count_with_noun(self.users, "user")]
    }
}

fn path_matcher(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(pattern.trim_start_matches("./")).literal_separator(true).build()?.compile_matcher())
}

impl Query for Untested {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let graph = ctx.graph;
        let (call_graph, reach_graph) = ctx.project.call_and_reach_graphs()?;
        let functions = untested::used_functions(call_graph, reach_graph, ctx.project.tested_nodes()?);
        // A row is exact only if every package was type-checked.
        let is_proved = graph.catalog.precision == Precision::Precise;
        let rule = if is_proved { ResolutionRule::Static } else { ResolutionRule::Reference };
        let (mut rows, mut listed) = (Vec::new(), Vec::new());
        for UntestedFunction { symbol, user_count } in functions {
            let mut row = Row::qualified(graph, &symbol);
            if self.wide {
                row.label.clone_from(&row.stable_id);
            }
            let is_excluded = self.exclude.iter().any(|glob| glob.is_match(&row.file));
            if (self.include_generated || !row.generated) && !is_excluded {
                rows.push(row.with_rule(rule).with_extra(UntestedFields { users: user_count }));
                listed.push(symbol);
            }
        }
        rows.sort_by(|a, b| (Reverse(a.extra.users), a.sort_key()).cmp(&(Reverse(b.extra.users), b.sort_key())));
        let mut unchecked_tests = blind::of_users(graph, &listed)?;
        unchecked_tests.retain(|spot| spot.file.ends_with("_test.go"));
        let answer = RowList::new(ctx, &self.list, rows)?
            .totalled_as("function", "", " in use without a test")
            .answer(RowLayout::Ranked)?;
        Ok(answer
            .with_blind_spots(blind::all_degraded(graph))
            .with_blind_spots(unchecked_tests)
            .with_blind_spots(programs::blind_spots(reach_graph, ctx.project.cancel_token())?))
    }
}
