//! `gosight godobj`: lists god objects, which are types with very many methods or fields. [`metrics::type_sizes`] does
//! the counting.

use std::cmp::Reverse;

use clap::Args;

use super::{Measured, query_sources, ranking};
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::metrics::{self, TypeSize};
use crate::model::{ResolutionRule, count_with_noun};
use crate::project::GOD_OBJECT_THRESHOLD;
use crate::render::{ExtraFields, Row};

/// List the types that have grown large: by their methods, or by their fields
///
/// It counts what is declared on every platform, without tests and generated code, and not what a type embeds.
#[derive(Args)]
pub struct GodObjects {
    /// List a type with this many methods
    #[arg(long, value_name = "N", default_value_t = GOD_OBJECT_THRESHOLD)]
    methods: u32,
    /// List a struct with this many fields
    #[arg(long, value_name = "N", default_value_t = GOD_OBJECT_THRESHOLD)]
    fields: u32,
    /// List a type whose methods make this many calls on this platform
    #[arg(long, value_name = "N")]
    calls: Option<u32>,
    #[command(flatten)]
    list: ListArgs,
}

impl ExtraFields for TypeSize {}

impl Measured for TypeSize {
    const TITLES: &[&str] = &["methods", "fields", "lines"];

    fn cells(&self) -> Vec<String> {
        [self.methods, self.fields, self.lines].map(|count| count.to_string()).into()
    }
}

impl Query for GodObjects {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        query_sources(ctx, |sources| {
            let mut sizes = metrics::type_sizes(sources);
            if self.calls.is_some() {
                let counts = metrics::calls_by_type(sources)?;
                for (ty, size) in &mut sizes {
                    size.calls = Some(counts.get(&ty.id).copied().unwrap_or(0));
                }
            }
            let makes_many_calls = |size: &TypeSize| self.calls.is_some() && size.calls >= self.calls;
            sizes.retain(|(_, size)| {
                size.methods >= self.methods || size.fields >= self.fields || makes_many_calls(size)
            });
            sizes.sort_by_key(|(_, size)| Reverse((size.methods + size.fields, size.lines)));
            let mut rows = Vec::new();
            for (ty, size) in sizes {
                let mut row = Row::qualified(ctx.graph, &ty).with_rule(ResolutionRule::Static).with_extra(size);
                if let Some(calls) = size.calls {
                    row.label = format!("{} ({})", row.label, count_with_noun(calls as usize, "call"));
                }
                rows.push(row);
            }
            ranking(RowList::new(ctx, &self.list, rows)?, "type", "size")
        })
    }
}
