//! `gosight sql`: lists the SQL statements that the repository runs. `services::sql` finds and parses them.

use clap::Args;
use serde::Serialize;

use super::holds_term;
use crate::commands::shared::{Answer, ListArgs, ModuleArg, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::model::{SymbolId, count_with_noun, json_name};
use crate::render::{ExtraFields, Row, RowLayout};
use crate::services::sql::{self, Access, SqlEffect, SqlStatement};
use crate::services::{Service, mask_credentials};

/// The number of characters after which the text output cuts a statement short.
const MAX_DISPLAY_CHARS: usize = 140;

/// List the SQL statements, with their verbs and tables
///
/// For database/sql, pgx, sqlx and gorm. Constants are folded, and a part that is made at run time is `{?}`.
#[derive(Args)]
pub struct Sql {
    /// Keep the statements whose text, tables or function hold this
    term: Option<String>,
    /// Keep the statements on this table
    #[arg(long)]
    table: Vec<String>,
    /// Keep the statements with this verb
    #[arg(long)]
    verb: Vec<String>,
    /// Keep the statements with this access
    #[arg(long, value_parser = ["read", "write", "ddl"])]
    access: Vec<String>,
    /// Keep the statements in this function
    #[arg(long, value_name = "SYMBOL")]
    function: Option<String>,
    #[command(flatten)]
    module: ModuleArg,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields that a row has for a SQL statement.
#[derive(Serialize)]
pub struct StatementFields {
    /// The SQL text, with credentials masked. Empty if the library builds the statement.
    query: String,
    /// The main verb in upper case, such as `SELECT`. Empty if it is unknown.
    verb: String,
    /// The strongest access to any table. `None` for a verb such as `BEGIN`, or an unknown verb.
    access: Option<Access>,
    tables: Vec<String>,
    /// The text is put together at run time, by the repository's code or by the library.
    dynamic: bool,
    /// Whether the SQL parser accepted the text. The tables of a rejected text are guessed from its keywords. False for
    /// a statement that the library builds, which has no text.
    parsed: bool,
    library: &'static str,
    /// The structs that the library builds the statement for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    models: Vec<SymbolId>,
    /// The statement on one line, as the text output shows it.
    #[serde(skip)]
    display_text: String,
    /// Each kind of access with its tables, such as `write users`, in the order DDL, write, read.
    #[serde(skip)]
    accesses: Vec<String>,
}

impl ExtraFields for StatementFields {
    fn notes(&self) -> Vec<String> {
        let mut notes = self.accesses.clone();
        if self.dynamic {
            notes.push("dynamic".to_owned());
        } else if !self.parsed {
            notes.push("not parsed".to_owned());
        }
        notes
    }

    fn detail(&self) -> &str {
        &self.display_text
    }
}

/// Returns SQL text on one line, without its comment lines, and cut short after [`MAX_DISPLAY_CHARS`].
fn one_line(query: &str) -> String {
    let lines = query.lines().filter(|line| !line.trim_start().starts_with("--"));
    let line = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_DISPLAY_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// Returns a label such as `write users` for each kind of access that a statement makes.
fn access_labels(effect: &SqlEffect) -> Vec<String> {
    let mut labels = Vec::new();
    for access in [Access::Ddl, Access::Write, Access::Read] {
        let mut words = vec![json_name(&access)];
        for (table, table_access) in &effect.tables {
            if *table_access == access {
                words.push(table.clone());
            }
        }
        let has_tables = words.len() > 1;
        if has_tables || effect.access == Some(access) {
            labels.push(words.join(" "));
        }
    }
    labels
}

pub fn statement_row(service: &Service, statement: &SqlStatement) -> Row<StatementFields> {
    let (query, effect) = (mask_credentials(&statement.text), &statement.effect);
    let display_text =
        if query.is_empty() { format!("{} built by {}", effect.verb, statement.library) } else { one_line(&query) };
    Row::from(service.locate(statement.place)).with_extra(StatementFields {
        accesses: access_labels(effect),
        query,
        verb: effect.verb.clone(),
        access: effect.access,
        tables: effect.tables.iter().map(|(table, _)| table.clone()).collect(),
        dynamic: statement.is_dynamic,
        parsed: effect.is_parsed,
        library: statement.library,
        models: statement.models.clone(),
        display_text,
    })
}

/// Returns a note that counts the `statements` whose table is known only at run time, or `None` if there are none.
pub fn unknown_tables_note<'a>(statements: impl Iterator<Item = &'a SqlStatement>) -> Option<String> {
    let unknown = statements.filter(|statement| statement.effect.has_unknown_table).count();
    if unknown == 0 {
        return None;
    }
    let count = count_with_noun(unknown, "more statement");
    Some(format!("the table of {count} is known only at run time; `gosight sql` lists them"))
}

impl Sql {
    /// Reports whether a statement passes `--table`, `--verb` and `--access`. Any one value of a flag may match.
    fn passes_filters(&self, effect: &SqlEffect) -> bool {
        let has_table = self.table.is_empty() || self.table.iter().any(|table| effect.access_to(table).is_some());
        let has_verb = self.verb.is_empty() || self.verb.iter().any(|verb| effect.verb.eq_ignore_ascii_case(verb));
        let has_access =
            self.access.is_empty() || effect.access.is_some_and(|access| self.access.contains(&json_name(&access)));
        has_table && has_verb && has_access
    }
}

impl Query for Sql {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let function = self.function.as_ref().map(|name| ctx.resolver.symbol(name)).transpose()?;
        let (is_in_module, term) = (self.module.filter(ctx)?, self.term.as_deref().unwrap_or_default());
        ctx.query_service(|service| {
            let mut statements = sql::all(service);
            if let Some(function) = &function {
                statements.retain(|SqlStatement { place, .. }| {
                    service.enclosing_declaration(place.file, place.pos).id == function.id
                });
            }
            statements.retain(|statement| is_in_module(statement.place.file));
            let passes = |statement: &&SqlStatement| {
                let function = service.enclosing_declaration(statement.place.file, statement.place.pos).id.short_name();
                let tables = statement.effect.tables.iter().map(|(table, _)| table);
                let text = mask_credentials(&statement.text);
                let mut texts = [&text, &statement.effect.verb, &function].into_iter().chain(tables);
                self.passes_filters(&statement.effect) && texts.any(|text| holds_term(text, term))
            };
            let (kept, dropped): (Vec<_>, Vec<_>) = statements.iter().partition(passes);
            // A dropped statement could still match at run time, if the filter is on tables or its verb is unknown too.
            let may_match = |statement: &&SqlStatement| {
                !self.table.is_empty() || !term.is_empty() || statement.effect.verb.is_empty()
            };
            let note = unknown_tables_note(dropped.into_iter().filter(may_match));
            let rows = kept.into_iter().map(|statement| statement_row(service, statement)).collect();
            let answer = RowList::sorted(ctx, &self.list, rows)?
                .counted_as("SQL statement", "matching")
                .masking_credentials()
                .answer(RowLayout::Declarations)?;
            Ok(answer
                .with_subject(term, term.to_owned())
                .with_note(note)
                .with_blind_spots(service.blind_spots(sql::runs_sql)))
        })
    }
}
