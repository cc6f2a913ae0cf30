//! `gosight extract`: ranks the functions that are most worth splitting, by their length times their number of callers.
//! [`fan_in`] counts the callers.

use std::cmp::Reverse;

use clap::Args;
use serde::Serialize;

use super::{Measured, ranking};
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::blind;
use crate::graph::fan_in::{self, CalleeFanIn};
use crate::render::{ExtraFields, Row};
use crate::rules::relations::excluded_files_note;

/// Rank the long functions that much code calls, by lines times callers: those most worth splitting
#[derive(Args)]
pub struct Extract {
    /// Leave out shorter functions
    #[arg(long, value_name = "N", default_value_t = 40)]
    min_lines: u32,
    /// Leave out functions with fewer callers outside tests
    #[arg(long, value_name = "N", default_value_t = 2)]
    min_callers: u32,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Serialize)]
struct SplitCandidate {
    /// `lines` times `callers`.
    score: u64,
    lines: u32,
    /// The number of declarations outside tests that call the function.
    callers: u32,
    complexity: u32,
}

impl ExtraFields for SplitCandidate {}

impl Measured for SplitCandidate {
    const TITLES: &[&str] = &["lines", "callers", "complexity"];

    fn cells(&self) -> Vec<String> {
        [self.lines, self.callers, self.complexity].map(|count| count.to_string()).into()
    }
}

impl Query for Extract {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let mut rows = Vec::new();
        for CalleeFanIn { symbol, fan_in, rule } in &fan_in::fan_in(ctx.graph)? {
            let Some(decl) = symbol.decl else { continue };
            if decl.body.is_none() || !symbol.is_handwritten_production(ctx.graph) {
                continue;
            }
            let (lines, callers) = (decl.lines(), fan_in.callers);
            if lines >= self.min_lines && callers >= self.min_callers {
                let score = u64::from(lines) * u64::from(callers);
                let candidate = SplitCandidate { score, lines, callers, complexity: decl.complexity };
                rows.push(Row::qualified(ctx.graph, symbol).with_rule(*rule).with_extra(candidate));
            }
        }
        rows.sort_by_key(|row| Reverse(row.extra.score));
        let answer = ranking(RowList::new(ctx, &self.list, rows)?, "function", "how much a split would help")?;
        Ok(answer.with_note(excluded_files_note(ctx.graph)).with_blind_spots(blind::all_degraded(ctx.graph)))
    }
}
