//! `gosight fields`: lists a struct's fields, which [`Symbol::members`] provides.

use std::collections::BTreeSet;

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::{Symbol, uses};
use crate::model::DeclKind;
use crate::render::{ExtraFields, Row, RowLayout};

/// List a struct's fields, with their types and tags
#[derive(Args)]
pub struct Fields {
    /// A struct type
    symbol: String,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Serialize)]
struct StructField {
    r#type: String,
    tag: String,
    embedded: bool,
    exported: bool,
    doc: String,
}

impl ExtraFields for StructField {
    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.embedded {
            notes.push("embedded".to_owned());
        }
        if !self.tag.is_empty() {
            notes.push(format!("`{}`", self.tag));
        }
        notes
    }

    fn detail(&self) -> &str {
        &self.r#type
    }
}

impl Query for Fields {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, named) = (ctx.graph, ctx.resolve_type(&self.symbol)?);
        let mut ty = named.clone();
        // Follow `type B A` to the type that declares the fields. Code that does not compile may have a cycle.
        let mut seen = BTreeSet::new();
        while seen.insert(ty.id.clone()) {
            let Some(next) = uses::defined_from(graph, &ty)? else { break };
            ty = next.unaliased(graph)?;
        }
        let row = |field: &Symbol| {
            let decl = field.decl.filter(|decl| decl.kind == DeclKind::Field)?;
            let extra = StructField {
                r#type: decl.signature.clone(),
                tag: decl.tag.clone(),
                embedded: decl.embedded,
                exported: decl.is_exported(),
                doc: decl.doc.clone(),
            };
            Some(Row::declaration(graph, field).with_extra(extra))
        };
        let rows: Vec<_> = ty.members(graph)?.iter().filter_map(row).collect();
        if rows.is_empty() {
            ctx.require_kind(&ty, "a struct", |kind| kind == DeclKind::Struct)?;
        }
        let note = match ty.file {
            Some(_) => None,
            None => Some("a dependency shows its exported fields, without tags".to_owned()),
        };
        let answer =
            RowList::new(ctx, &self.list, rows)?.totalled_as("field", "in", "").answer(RowLayout::Declarations)?;
        Ok(answer.with_subject(&self.symbol, ctx.name(&named)).with_note(note))
    }
}
