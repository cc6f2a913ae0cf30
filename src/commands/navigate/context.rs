//! `gosight context`: shows named or changed symbols with their source and related code. [`SymbolContext`] gathers the
//! code that is related to each symbol.

use clap::Args;

use crate::commands::shared::{Answer, ContextDetail, LimitArg, QueryContext, Selection, SymbolContext};
use crate::commands::{Failure, Query};
use crate::model::count_with_noun;
use crate::render::Headline;

/// Show symbols with their source, callers, callees, tests and impact
///
/// A declaration that is deleted is shown as it was. For what cannot be called, the callers are its uses.
#[derive(Args)]
pub struct Context {
    #[command(flatten)]
    selection: Selection,
    /// Accepted as in gograph; a name never matches in part
    #[arg(long = "exact", hide = true)]
    _exact: bool,
    #[command(flatten)]
    limit: LimitArg,
}

impl Query for Context {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        self.selection.require()?;
        let baseline = self.selection.baseline(ctx)?;
        let diff = baseline.as_ref().map(|baseline| baseline.diff(ctx.project)).transpose()?;
        let (existing, removed) = match &diff {
            Some(diff) => (diff.new_and_modified(), diff.removed()),
            None => (ctx.resolver.symbols(&self.selection.symbol)?, Vec::new()),
        };
        // The limit applies both to the number of symbols and to the rows in each of their lists.
        let limit = self.limit.get();
        let total = existing.len() + removed.len();
        let shown = limit.shown_count(total);
        let shown_existing = &existing[..shown.min(existing.len())];
        let mut contexts = SymbolContext::for_symbols(ctx, ctx.graph, shown_existing, limit, ContextDetail::Source)?;
        if let Some(diff) = &diff {
            let shown_removed = &removed[..shown - contexts.len()];
            contexts.extend(SymbolContext::for_symbols(ctx, diff.old, shown_removed, limit, ContextDetail::Source)?);
        }
        let name = baseline.as_ref().map_or_else(|| ctx.names(&existing), |baseline| baseline.name.clone());
        let spots = contexts.iter().flat_map(|context| context.blind_spots.clone()).collect();
        let link = if self.selection.symbol.is_empty() { "of what has changed" } else { "of" };
        let answer =
            Answer::unpaged(contexts, |contexts, text| contexts.iter().for_each(|context| context.write(text)));
        let answer = answer
            .headline(Headline::sentence(
                "the source and uses",
                link,
                format!(" ({})", count_with_noun(total, "symbol")),
            ))
            .with_subject(&self.selection.symbol.join(" "), name);
        let note = if shown < total { Some(format!("the first {shown} are shown; --limit 0 shows all")) } else { None };
        Ok(answer
            .with_note(note)
            .with_blind_spots(diff.map(|diff| diff.blind_spots).unwrap_or_default())
            .with_blind_spots(spots))
    }
}
