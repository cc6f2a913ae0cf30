//! `gosight returnusage`: says what each call site does with a function's results. [`CallFinder`] finds the calls.

use clap::Args;
use serde::Serialize;

use super::call_rows::can_be_called;
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::calls::CallFinder;
use crate::graph::{Symbol, blind};
use crate::model::ResultUsage;
use crate::render::rows::chains::resolution_remarks;
use crate::render::{ExtraFields, Headline, Row, RowLayout};
use crate::syntax::lacks_results;

/// Say what each call site does with a function's results
#[derive(Args)]
pub struct ReturnUsage {
    /// A function or method
    symbol: String,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields of a row that lists one call.
#[derive(Serialize)]
struct ResultFields {
    /// The JSON name of the [`ResultUsage`] of the call.
    usage: &'static str,
    /// Notes on how the call was resolved, such as the interface method that it goes through.
    #[serde(skip)]
    resolution_notes: Vec<String>,
}

impl ExtraFields for ResultFields {
    fn notes(&self) -> Vec<String> {
        [self.usage.replace('_', " ")].into_iter().chain(self.resolution_notes.iter().cloned()).collect()
    }
}

impl Query for ReturnUsage {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, symbol) = (ctx.graph, ctx.resolver.symbol(&self.symbol)?);
        ctx.require_kind(&symbol, "what can be called", can_be_called)?;
        if symbol.decl.is_some_and(|decl| lacks_results(&decl.signature, decl.identifier())) {
            let mut list = RowList::<ResultFields>::new(ctx, &self.list, Vec::new())?;
            list.headline = Headline::about_subject("has no results, so no call can discard one");
            return Ok(list.answer(RowLayout::Sites)?.with_subject(&self.symbol, ctx.name(&symbol)));
        }
        let mut rows = Vec::new();
        for edge in CallFinder::with_flow(graph, Some(ctx.project)).calls_to(&symbol)? {
            let usage = match edge.call.usage {
                ResultUsage::Used => "used",
                ResultUsage::Discarded => "discarded",
                ResultUsage::Assigned => "assigned",
                ResultUsage::PartiallyIgnored => "partially_ignored",
                ResultUsage::Returned => "returned",
                ResultUsage::Passed => "passed",
            };
            let (pos, resolution_notes) =
                (edge.call.pos(), resolution_remarks(edge.rule, edge.interface_method(), edge.basis));
            rows.push(
                Row::at(graph, &Symbol::enclosing(graph, edge.file, pos)?, edge.file, pos)
                    .with_rule(edge.rule)
                    .with_extra(ResultFields { usage, resolution_notes }),
            );
        }
        let answer = RowList::sorted(ctx, &self.list, rows)?.counted_as("call", "of").answer(RowLayout::Sites)?;
        Ok(answer.with_subject(&self.symbol, ctx.name(&symbol)).with_blind_spots(blind::of_users(graph, &[symbol])?))
    }
}
