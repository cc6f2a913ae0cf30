//! `gosight constructors`: lists the functions that return a type. [`uses`] finds them.

use clap::Args;

use super::contents::DeclFields;
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::graph::{blind, uses};
use crate::model::{DeclKind, RefRole, count_with_noun};

/// List the functions that return a type or a pointer to it
#[derive(Args)]
pub struct Constructors {
    /// A type
    symbol: String,
    /// List the methods that return it too
    #[arg(long)]
    include_methods: bool,
    #[command(flatten)]
    list: ListArgs,
}

impl Query for Constructors {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, ty) = (ctx.graph, ctx.resolve_type(&self.symbol)?);
        let returns = uses::references_to(graph, &ty, |reference| reference.role == RefRole::Returned)?;
        let (listed, omitted_methods): (Vec<_>, Vec<_>) =
            returns.into_iter().partition(|used| self.include_methods || used.owner.kind == DeclKind::Function);
        let rows = listed.iter().map(|used| DeclFields::row(graph, &used.owner, false).with_rule(used.rule)).collect();
        let mut note = None;
        if !omitted_methods.is_empty() {
            note = Some(format!("--include-methods adds {}", count_with_noun(omitted_methods.len(), "method")));
        }
        let answer = RowList::sorted(ctx, &self.list, rows)?
            .counted_as("constructor", "of")
            .answer_with_writer(SourceLines::Hidden, DeclFields::write)?
            .with_note(note);
        Ok(answer.with_subject(&self.symbol, ctx.name(&ty)).with_blind_spots(blind::of_users(graph, &[ty])?))
    }
}
