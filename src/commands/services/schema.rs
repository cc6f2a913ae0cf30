//! `gosight schema`: lists the columns and keys of one database table, and the structs and SQL statements that use it.
//! `project::sql_files` and `services::sql` find them.

use clap::Args;
use serde::Serialize;

use super::sql::unknown_tables_note;
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::model::{ResolutionRule, count_with_noun, json_name};
use crate::project::{SchemaSource, SqlFiles};
use crate::render::{ExtraFields, Headline, Row, RowLayout, TextWriter, amount, join_with_and, list_sentence};
use crate::services::Service;
use crate::services::sql::schema::{ForeignKey, Table};
use crate::services::sql::{self, Access, MappingEvidence, TableUsage};

/// List a table's columns and foreign keys, the structs that are mapped to it, and the functions that read and write it
///
/// Columns and keys come from migrations and other .sql files.
#[derive(Args)]
pub struct Schema {
    /// A table, with or without its schema
    table: String,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields of a row, which depend on its `role`.
#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum TableFields {
    Column {
        /// The folder of migrations, or the file, that defines the table.
        defined_in: String,
        name: String,
        #[serde(rename = "type")]
        ty: String,
        nullable: bool,
        primary_key: bool,
    },
    /// A foreign key of the table.
    ForeignKey(KeyFields),
    /// A foreign key of another table that refers to the table.
    ReferencedBy(KeyFields),
    Struct {
        mapped_by: MappingEvidence,
    },
    Read(StatementFields),
    Write(StatementFields),
    Ddl(StatementFields),
}

#[derive(Serialize)]
struct KeyFields {
    defined_in: String,
    table: String,
    columns: Vec<String>,
    target_table: String,
    target_columns: Vec<String>,
}

#[derive(Serialize)]
struct StatementFields {
    #[serde(skip_serializing_if = "String::is_empty")]
    verb: String,
    /// The `path:line` of the query that sqlc generates the statement from.
    #[serde(skip_serializing_if = "Option::is_none")]
    query_file: Option<String>,
}

impl TableFields {
    fn of_statement(access: Access, fields: StatementFields) -> Self {
        match access {
            Access::Read => Self::Read(fields),
            Access::Write => Self::Write(fields),
            Access::Ddl => Self::Ddl(fields),
        }
    }

    fn statement(&self) -> Option<&StatementFields> {
        if let Self::Read(fields) | Self::Write(fields) | Self::Ddl(fields) = self { Some(fields) } else { None }
    }

    fn heading(&self) -> String {
        match self {
            Self::Column { defined_in, .. } => format!("columns, by {defined_in}"),
            Self::ForeignKey(_) => "foreign keys".to_owned(),
            Self::ReferencedBy(_) => "referenced by".to_owned(),
            Self::Struct { .. } => "struct".to_owned(),
            Self::Read(_) => json_name(&Access::Read),
            Self::Write(_) => json_name(&Access::Write),
            Self::Ddl(_) => json_name(&Access::Ddl),
        }
    }
}

impl ExtraFields for TableFields {
    fn detail(&self) -> &str {
        match self {
            Self::Struct { mapped_by: MappingEvidence::TableName } => "by its TableName method",
            Self::Struct { mapped_by: MappingEvidence::Statement } => "by a statement",
            Self::Struct { mapped_by: MappingEvidence::Name } => "by its name",
            other => other.statement().map_or("", |statement| &statement.verb),
        }
    }

    fn notes(&self) -> Vec<String> {
        Vec::from_iter(self.statement().and_then(|statement| statement.query_file.clone()))
    }
}

/// Returns the cells of a column's row, or `None` for any other row.
fn column_cells(row: &Row<TableFields>) -> Option<Vec<String>> {
    let TableFields::Column { name, ty, nullable, primary_key, .. } = &row.extra else { return None };
    let constraint = match (primary_key, nullable) {
        (true, _) => "primary key",
        (false, false) => "not null",
        (false, true) => "",
    };
    Some(vec![name.clone(), ty.clone(), constraint.to_owned(), row.file_and_line()])
}

fn write(rows: &[Row<TableFields>], text: &mut TextWriter) {
    for group in rows.chunk_by(|a, b| a.extra.heading() == b.extra.heading()) {
        text.heading(&group[0].extra.heading());
        match group[0].extra {
            TableFields::Column { .. } => text.table(group.iter().filter_map(column_cells)),
            _ => text.rows(group, RowLayout::Ranked),
        }
    }
}

/// Returns the rows of the columns and the keys of one definition of a table.
fn definition_rows(source: &SchemaSource, table: &Table) -> Vec<Row<TableFields>> {
    let defined_in = if source.path.is_empty() { "." } else { &source.path };
    let mut rows = Vec::new();
    for column in &table.columns {
        rows.push(Row::from(column.place.locate(&column.name)).with_extra(TableFields::Column {
            defined_in: defined_in.to_owned(),
            name: column.name.clone(),
            ty: column.ty.clone(),
            nullable: column.is_nullable,
            primary_key: column.is_primary_key,
        }));
    }
    let key_row = |owner: &Table, key: &ForeignKey, role: fn(KeyFields) -> TableFields| {
        let target_columns = source.schema.target_columns(key);
        let target = if target_columns.is_empty() { String::new() } else { format!("({})", target_columns.join(", ")) };
        let label = format!("{}({}) → {}{target}", owner.name, key.columns.join(", "), key.target_table);
        Row::from(key.place.locate(&label)).with_extra(role(KeyFields {
            defined_in: defined_in.to_owned(),
            table: owner.name.clone(),
            columns: key.columns.clone(),
            target_table: key.target_table.clone(),
            target_columns,
        }))
    };
    rows.extend(table.foreign_keys.iter().map(|key| key_row(table, key, TableFields::ForeignKey)));
    let inbound = source.schema.keys_to(table).filter(|(owner, _)| owner.name != table.name);
    rows.extend(inbound.map(|(owner, key)| key_row(owner, key, TableFields::ReferencedBy)));
    rows
}

impl Schema {
    /// Returns the rows of the structs and the statements, with the queries that sqlc has not generated code for.
    fn usage_rows(&self, service: &Service, usage: &TableUsage, files: &SqlFiles) -> Vec<Row<TableFields>> {
        let mut rows = Vec::new();
        for (ty, evidence) in &usage.structs {
            let mut row = Row::qualified(service.graph, ty);
            if *evidence == MappingEvidence::Name {
                // A match by naming convention alone is a guess, so the row must not be marked exact.
                row = row.with_rule(ResolutionRule::Reference);
            }
            rows.push(row.with_extra(TableFields::Struct { mapped_by: *evidence }));
        }
        for access in [Access::Read, Access::Write, Access::Ddl] {
            for statement in usage.statements_with(access) {
                let query = files.queries.iter().find(|query| query.is_source_of(statement));
                let query_file = query.map(|query| query.place.to_string());
                let fields = StatementFields { verb: statement.effect.verb.clone(), query_file };
                rows.push(
                    Row::from(service.locate(statement.place)).with_extra(TableFields::of_statement(access, fields)),
                );
            }
            for query in files.queries.iter().filter(|query| query.effect.access_to(&self.table) == Some(access)) {
                if !usage.statements.iter().any(|statement| query.is_source_of(statement)) {
                    let fields = StatementFields { verb: query.effect.verb.clone(), query_file: None };
                    rows.push(
                        Row::from(query.place.locate(&query.name))
                            .with_extra(TableFields::of_statement(access, fields)),
                    );
                }
            }
        }
        rows
    }
}

/// Counts the rows. Columns and keys are counted for the first definition.
fn headline(rows: &[Row<TableFields>], definition_count: usize) -> Headline {
    let first_source = rows.first().map(|row| row.extra.heading());
    let is_other_source = |row: &&Row<TableFields>| {
        matches!(row.extra, TableFields::Column { .. }) && Some(row.extra.heading()) != first_source
    };
    let of_first: Vec<_> = rows.iter().take_while(|row| !is_other_source(row)).map(|row| &row.extra).collect();
    let columns = of_first.iter().filter(|fields| matches!(fields, TableFields::Column { .. })).count();
    let keys = of_first.iter().filter(|fields| matches!(fields, TableFields::ForeignKey(_))).count();
    let mut parts = Vec::new();
    if columns > 0 {
        parts.extend([count_with_noun(columns, "column"), amount(keys, "foreign key")]);
    }
    parts.push(amount(rows.iter().filter(|row| matches!(row.extra, TableFields::Struct { .. })).count(), "struct"));
    parts.push(amount(rows.iter().filter(|row| row.extra.statement().is_some()).count(), "SQL statement"));
    let after =
        if definition_count > 1 { format!(", by the first of {definition_count} definitions") } else { String::new() };
    Headline::sentence(join_with_and(&parts), "for the table", after)
}

impl Query for Schema {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let files = ctx.project.sql_files();
        let definitions = files.definitions(&self.table);
        ctx.query_service(|service| {
            let usage = TableUsage::of(service, &self.table);
            let mut rows: Vec<_> =
                definitions.iter().flat_map(|(source, table)| definition_rows(source, table)).collect();
            rows.extend(self.usage_rows(service, &usage, &files));

            let defined =
                || files.sources.iter().flat_map(|source| &source.schema.tables).map(|table| table.name.as_str());
            let absence = match usage.suggested_table(defined()) {
                _ if !definitions.is_empty() => None,
                Some(table) if rows.is_empty() => Some(format!("the nearest table is {table}")),
                _ if defined().next().is_some() => Some("the .sql files leave no table of this name".to_owned()),
                _ => None,
            };
            let partial = definitions.iter().filter(|(_, table)| table.has_other_columns);
            let partial = partial.map(|(_, table)| table.place.to_string());
            let mut list = RowList::new(ctx, &self.list, rows)?.masking_credentials();
            list.headline = headline(&list.rows, definitions.len());
            let answer =
                list.answer_with_writer(SourceLines::Hidden, write)?.with_subject(&self.table, self.table.clone());
            Ok(answer
                .with_note(absence)
                .with_note(list_sentence(
                    "the table may have columns that no .sql file lists; its first mention",
                    partial,
                ))
                .with_note(unknown_tables_note(usage.other_statements.iter()))
                .with_blind_spots(service.blind_spots(sql::runs_sql))
                .with_blind_spots(files.blind_spots_of(&self.table)))
        })
    }
}
