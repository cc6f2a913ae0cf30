//! `gosight concurrency`: lists goroutines, channel operations, selects and locks. `services::concurrency` finds them.

use clap::Args;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::model::SymbolId;
use crate::render::{ExtraFields, Row, RowLayout};
use crate::services::concurrency::{self, ConcurrencyUse, KIND_NAMES};

/// List the goroutines, channel operations, selects and locks
#[derive(Args)]
pub struct Concurrency {
    /// A function, type, file or package; by default the whole repository
    symbol: Option<String>,
    /// Keep these operations
    #[arg(long, value_parser = KIND_NAMES)]
    operation: Vec<String>,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields that a row has for a concurrency operation.
#[derive(Serialize)]
struct OperationFields {
    /// The kind of operation, as `--operation` names it.
    operation: &'static str,
    /// The library function that is called, such as `(*sync.Mutex).Lock`. `None` for a construct of the language.
    #[serde(skip_serializing_if = "Option::is_none")]
    callee: Option<SymbolId>,
}

impl ExtraFields for OperationFields {
    fn notes(&self) -> Vec<String> {
        vec![self.operation.to_owned()]
    }
}

impl Query for Concurrency {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (symbols, name) = self.symbol.as_ref().map(|query| ctx.resolver.expand(query)).transpose()?.unzip();
        let wanted_ids: Option<FxHashSet<_>> =
            symbols.map(|symbols| symbols.into_iter().map(|symbol| symbol.id.to_string()).collect());
        ctx.query_service(|service| {
            let mut uses = concurrency::all(service);
            uses.retain(|used| self.operation.is_empty() || self.operation.iter().any(|name| name == used.kind.name()));
            let rows = uses.into_iter().map(|ConcurrencyUse { place, kind, callee }| {
                Row::from(service.locate(place)).with_extra(OperationFields { operation: kind.name(), callee })
            });
            let rows = rows.filter(|row| wanted_ids.as_ref().is_none_or(|ids| ids.contains(&row.stable_id))).collect();
            let answer = RowList::sorted(ctx, &self.list, rows)?
                .counted_as("concurrency operation", "in")
                .masking_credentials()
                .answer(RowLayout::Sites)?;
            let answer = answer.with_subject(self.symbol.as_deref().unwrap_or_default(), name.unwrap_or_default());
            Ok(answer
                .with_blind_spots(service.blind_spots(concurrency::synchronizes))
                .with_blind_spots(concurrency::blind_spots(service)))
        })
    }
}
