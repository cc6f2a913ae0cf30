//! `gosight embeds`: lists the structs and interfaces that embed a type. [`uses`] finds them.

use clap::Args;

use crate::commands::shared::{Answer, DiagramArgs, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::{blind, uses};
use crate::model::RefRole;
use crate::render::{Row, RowLayout};

/// List the structs and interfaces that embed a type
#[derive(Args)]
pub struct Embeds {
    /// A type
    symbol: String,
    #[command(flatten)]
    diagram: DiagramArgs,
    #[command(flatten)]
    list: ListArgs,
}

impl Query for Embeds {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, ty) = (ctx.graph, ctx.resolve_type(&self.symbol)?);
        let mut embeddings = uses::references_to(graph, &ty, |reference| {
            matches!(reference.role, RefRole::Embed | RefRole::ImpliedEmbed)
        })?;
        embeddings.dedup_by(|a, b| a.owner.id == b.owner.id);
        let rows = embeddings.iter().map(|used| Row::declaration(graph, &used.owner).with_rule(used.rule)).collect();
        let list = RowList::sorted(ctx, &self.list, rows)?
            .counted_as("type", "embedding")
            .diagram(self.diagram.mermaid, |row| Some((row.stable_id.as_str().into(), ty.id.clone())));
        Ok(list
            .answer(RowLayout::Declarations)?
            .with_subject(&self.symbol, ctx.name(&ty))
            .with_blind_spots(blind::of_users(graph, std::slice::from_ref(&ty))?))
    }
}
