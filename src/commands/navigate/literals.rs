//! `gosight literals`: lists the composite literals of a type, such as `T{}`. [`uses`] finds them.

use clap::Args;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::{blind, uses};
use crate::model::RefRole;
use crate::render::{Row, RowLayout};

/// List the composite literals of a type, also those that elide it or spell an alias
#[derive(Args)]
pub struct Literals {
    /// A type
    symbol: String,
    #[command(flatten)]
    list: ListArgs,
}

impl Query for Literals {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, ty) = (ctx.graph, ctx.resolve_type(&self.symbol)?);
        let literals = uses::references_to(graph, &ty, |reference| {
            matches!(reference.role, RefRole::Literal | RefRole::ImpliedLiteral)
        })?;
        let rows = literals.iter().map(|literal| Row::of_use(graph, literal)).collect();
        let answer = RowList::sorted(ctx, &self.list, rows)?.counted_as("literal", "of").answer(RowLayout::Sites)?;
        Ok(answer.with_subject(&self.symbol, ctx.name(&ty)).with_blind_spots(blind::of_users(graph, &[ty])?))
    }
}
