//! `gosight arity`: ranks functions and methods by their number of parameters, which [`crate::graph::sources`] supplies
//! for every platform.

use std::cmp::Reverse;

use clap::Args;
use serde::Serialize;

use super::{Measured, query_sources, ranking};
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::model::ResolutionRule;
use crate::render::{ExtraFields, Row};

/// Rank functions and methods by their number of parameters, on every platform
#[derive(Args)]
pub struct Arity {
    /// Leave out those with fewer
    #[arg(long, value_name = "N", default_value_t = 1)]
    min: u32,
    /// Rank generated code too
    #[arg(long)]
    include_generated: bool,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Serialize)]
struct ArityFields {
    /// The number of parameters, not counting the receiver.
    arity: u32,
    variadic: bool,
}

impl ExtraFields for ArityFields {}

impl Measured for ArityFields {
    const TITLES: &[&str] = &["parameters"];

    fn cells(&self) -> Vec<String> {
        vec![format!("{}{}", self.arity, if self.variadic { "..." } else { "" })]
    }
}

impl Query for Arity {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        query_sources(ctx, |sources| {
            let mut rows = Vec::new();
            for symbol in sources.declarations().filter(|symbol| symbol.kind.is_callable()) {
                let Some(parameters) = symbol.decl.map(|decl| decl.parameters) else { continue };
                if parameters.count < self.min {
                    continue;
                }
                let row = Row::qualified(ctx.graph, &symbol).with_rule(ResolutionRule::Static);
                if self.include_generated || !row.generated {
                    rows.push(row.with_extra(ArityFields { arity: parameters.count, variadic: parameters.variadic }));
                }
            }
            rows.sort_by_key(|row| Reverse(row.extra.arity));
            ranking(RowList::new(ctx, &self.list, rows)?, "function", "number of parameters")
        })
    }
}
