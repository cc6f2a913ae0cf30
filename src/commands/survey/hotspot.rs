//! `gosight hotspot`: ranks functions and methods by fan-in, their number of callers. [`crate::graph::fan_in`] does the
//! counting.

use clap::Args;

use super::{Measured, ranking};
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::blind;
use crate::graph::fan_in::{FanIn, fan_in, fan_in_with_tests};
use crate::render::rows::metrics::fan_in_rows;
use crate::rules::relations::excluded_files_note;

/// Rank functions and methods by how many declarations outside tests call them
///
/// A call through an interface counts for the interface's method, and a call of a function value for nothing.
#[derive(Args)]
pub struct Hotspot {
    /// Rank generated code too
    #[arg(long)]
    include_generated: bool,
    /// Count the callers in test files too
    #[arg(long, conflicts_with = "no_tests")]
    include_tests: bool,
    #[command(flatten)]
    list: ListArgs,
}

impl Measured for FanIn {
    const TITLES: &[&str] = &["callers", "calls", "packages"];

    fn cells(&self) -> Vec<String> {
        [self.callers, self.calls, self.packages].map(|count| count.to_string()).into()
    }
}

impl Query for Hotspot {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let callees = if self.include_tests { fan_in_with_tests(ctx.graph)? } else { fan_in(ctx.graph)? };
        let rows = fan_in_rows(ctx.graph, &callees, self.include_generated);
        let answer = ranking(RowList::new(ctx, &self.list, rows)?, "function", "number of callers")?;
        Ok(answer.with_note(excluded_files_note(ctx.graph)).with_blind_spots(blind::all_degraded(ctx.graph)))
    }
}
