//! `gosight schema`: lists the structs and SQL statements that use one database table. `services::sql` finds them.

use clap::Args;
use serde::Serialize;

use super::sql::unknown_tables_note;
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::model::{ResolutionRule, json_name};
use crate::render::{ExtraFields, Headline, Row, RowLayout, TextWriter, amount};
use crate::services::sql::{self, Access, MappingEvidence, TableUsage};

/// The `role` of a row for a struct.
const STRUCT_ROLE: &str = "struct";

/// List the structs that are mapped to a table, and the functions that read and write it
#[derive(Args)]
pub struct Schema {
    /// A table, with or without its schema
    table: String,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields that a row has for a struct that is mapped to the table, or for a statement that uses the table.
#[derive(Serialize)]
struct TableUseFields {
    /// `struct` for a struct, and `read`, `write` or `ddl` for a statement.
    role: String,
    /// Why the struct is taken to be mapped to the table. `None` for a statement.
    #[serde(skip_serializing_if = "Option::is_none")]
    mapped_by: Option<MappingEvidence>,
    /// The statement's verb, such as `SELECT`. Empty for a struct.
    #[serde(skip_serializing_if = "String::is_empty")]
    verb: String,
}

impl ExtraFields for TableUseFields {
    fn detail(&self) -> &str {
        match self.mapped_by {
            Some(MappingEvidence::TableName) => "by its TableName method",
            Some(MappingEvidence::Statement) => "by a statement",
            Some(MappingEvidence::Name) => "by its name",
            None => &self.verb,
        }
    }
}

fn write(rows: &[Row<TableUseFields>], text: &mut TextWriter) {
    for group in rows.chunk_by(|a, b| a.extra.role == b.extra.role) {
        text.heading(&group[0].extra.role);
        text.rows(group, RowLayout::Ranked);
    }
}

impl Query for Schema {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        ctx.query_service(|service| {
            let usage = TableUsage::of(service, &self.table);
            let mut rows = Vec::new();
            for (ty, evidence) in &usage.structs {
                let mut row = Row::qualified(ctx.graph, ty);
                if *evidence == MappingEvidence::Name {
                    // A match by naming convention alone is a guess, so the row must not be marked exact.
                    row = row.with_rule(ResolutionRule::Reference);
                }
                let fields =
                    TableUseFields { role: STRUCT_ROLE.to_owned(), mapped_by: Some(*evidence), verb: String::new() };
                rows.push(row.with_extra(fields));
            }
            for access in [Access::Read, Access::Write, Access::Ddl] {
                for statement in usage.statements_with(access) {
                    let verb = statement.effect.verb.clone();
                    let fields = TableUseFields { role: json_name(&access), mapped_by: None, verb };
                    rows.push(Row::from(service.locate(statement.place)).with_extra(fields));
                }
            }
            let suggestion = usage.suggested_table().map(|table| format!("the nearest table is {table}"));
            let mut list = RowList::new(ctx, &self.list, rows)?.masking_credentials();
            let structs = list.rows.iter().filter(|row| row.extra.role == STRUCT_ROLE).count();
            let statements = amount(list.rows.len() - structs, "SQL statement");
            list.headline =
                Headline::sentence(format!("{} and {statements}", amount(structs, "struct")), "for the table", "");
            let answer =
                list.answer_with_writer(SourceLines::Hidden, write)?.with_subject(&self.table, self.table.clone());
            Ok(answer
                .with_note(suggestion)
                .with_note(unknown_tables_note(usage.other_statements.iter()))
                .with_blind_spots(service.blind_spots(sql::runs_sql)))
        })
    }
}
