//! `gosight mutate`: lists the writes to a field or a package-level variable. [`uses`] finds them.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::{Symbol, blind, uses};
use crate::model::{DeclKind, SymbolId, WriteKind, count_with_noun, json_name};
use crate::render::{ExtraFields, Row, RowLayout};
use crate::store::Graph;

/// List the writes to a field or a package-level variable
///
/// Assignments, `++`, `op=`, taking its address, writes to its elements and fields, and atomic stores. Keys of literals are no writes.
#[derive(Args)]
pub struct Mutate {
    /// A field or variable
    symbol: String,
    /// Also list the calls of its pointer methods, which may write to it
    #[arg(long)]
    include_methods: bool,
    #[command(flatten)]
    list: ListArgs,
}

/// How a row's code writes its target. Apart from `Declaration`, the variants are those of [`WriteKind`].
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WriteForm {
    /// The variable's own declaration, which `gosight globals` lists before the writes.
    Declaration,
    /// `x = y`
    Assign,
    /// `x++` or `x--`
    Increment,
    /// `x += y`
    Compound,
    /// `&x`
    Address,
    /// `x[i] = y`, `*x = y`, or `delete`, `clear` or `copy` on `x`.
    Element,
    /// `x.f = y`
    Field,
    /// A write through sync/atomic or a method of `sync.Map`.
    Atomic,
    /// `x.m()`, where `m` has a pointer receiver. It may or may not write.
    PointerMethod,
}

/// The fields of a row that lists a write.
#[derive(Serialize)]
pub struct WriteFields {
    /// The field or variable that is written.
    pub target: SymbolId,
    pub how: WriteForm,
}

impl ExtraFields for WriteFields {
    fn notes(&self) -> Vec<String> {
        vec![json_name(&self.how).replace('_', " ")]
    }
}

/// Returns a row for each write to a field or variable, including the calls of its pointer methods.
pub fn rows_of_writes(graph: &Graph, symbol: &Symbol) -> Result<Vec<Row<WriteFields>>, Failure> {
    let row = |used: &uses::Use| {
        let how = match used.reference.write {
            WriteKind::None | WriteKind::Assign => WriteForm::Assign,
            WriteKind::Increment => WriteForm::Increment,
            WriteKind::Compound => WriteForm::Compound,
            WriteKind::Address => WriteForm::Address,
            WriteKind::Element => WriteForm::Element,
            WriteKind::Field => WriteForm::Field,
            WriteKind::Atomic => WriteForm::Atomic,
            WriteKind::PointerMethod => WriteForm::PointerMethod,
        };
        Row::of_use(graph, used).with_extra(WriteFields { target: symbol.id.clone(), how })
    };
    Ok(uses::references_to(graph, symbol, |reference| reference.write != WriteKind::None)?.iter().map(row).collect())
}

impl Query for Mutate {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, symbol) = (ctx.graph, ctx.resolver.symbol(&self.symbol)?);
        ctx.require_kind(&symbol, "a field or variable", |kind| matches!(kind, DeclKind::Field | DeclKind::Variable))?;
        let (rows, omitted_calls): (Vec<_>, Vec<_>) = rows_of_writes(graph, &symbol)?
            .into_iter()
            .partition(|row| self.include_methods || row.extra.how != WriteForm::PointerMethod);
        let mut note = None;
        if !omitted_calls.is_empty() {
            let count = count_with_noun(omitted_calls.len(), "use");
            note = Some(format!("--include-methods adds {count} of its pointer methods"));
        }
        let answer =
            RowList::sorted(ctx, &self.list, rows)?.counted_as("write", "to").answer(RowLayout::Sites)?.with_note(note);
        Ok(answer.with_subject(&self.symbol, ctx.name(&symbol)).with_blind_spots(blind::of_users(graph, &[symbol])?))
    }
}
