//! `gosight interfaces`: lists the interfaces that a type satisfies. [`implements`] compares the method sets.

use clap::Args;

use crate::commands::shared::{Answer, DiagramArgs, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::{Symbol, blind, implements};
use crate::render::rows::implementers::ImplementerFields;
use crate::render::{Row, RowLayout};

/// List the interfaces that a type satisfies, those of dependencies too
#[derive(Args)]
pub struct Interfaces {
    /// A type
    symbol: String,
    #[command(flatten)]
    diagram: DiagramArgs,
    #[command(flatten)]
    list: ListArgs,
}

impl Query for Interfaces {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, ty, error) = (ctx.graph, ctx.resolve_type(&self.symbol)?, implements::error_interface());
        let mut rows = Vec::new();
        for interface in implements::satisfied_interfaces(graph, &ty, &error)? {
            let mut row =
                Row::declaration(graph, &Symbol::by_id(graph, &interface.method_set.id)?).with_rule(interface.rule);
            row.test |= interface.is_test_only;
            rows.push(row.with_extra(ImplementerFields {
                pointer_only: interface.pointer_only,
                generic: interface.method_set.generic,
            }));
        }
        rows.sort_by(|a, b| (a.external, a.sort_key()).cmp(&(b.external, b.sort_key())));
        let list = RowList::new(ctx, &self.list, rows)?
            .counted_as("interface", "satisfied by")
            .diagram(self.diagram.mermaid, |row| Some((ty.id.clone(), row.stable_id.as_str().into())));
        // A file that is built only on another platform may declare more methods of the type.
        let answer = list
            .answer(RowLayout::Declarations)?
            .with_blind_spots(blind::degraded_among(graph, ty.file))
            .with_blind_spots(blind::mentions_in_own_folder(graph, &ty)?);
        Ok(answer.with_subject(&self.symbol, ctx.name(&ty)))
    }
}
