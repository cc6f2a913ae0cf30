//! Decides whether a statement uses a table or a column that a migration removes.

use super::built::may_use_column;
use super::schema::{Removal, Schema};
use super::statement::{HOLE_IDENTIFIER, is_same_table};
use super::tokens::{is_among, table_called, tokenize};
use super::{SqlEffect, SqlStatement};
use crate::model::ResolutionRule;
use crate::services::{HOLE, Service};

/// The rule of a use that the statement spells out.
const CERTAIN: ResolutionRule = ResolutionRule::Static;
/// The rule of a use that `*`, an unknown part or an ambiguous name may hide.
const POSSIBLE: ResolutionRule = ResolutionRule::Reference;

/// Returns how certain it is that a statement uses what is removed, or `None` if it does not. `schema` has the columns
/// of the statement's other tables.
pub fn statement_use(
    service: &Service,
    statement: &SqlStatement,
    removal: &Removal,
    schema: &Schema,
) -> Option<ResolutionRule> {
    match &removal.column {
        Some(column) if statement.text.is_empty() => {
            let uses_table = statement.effect.tables.iter().any(|(table, _)| is_same_table(table, &removal.table));
            if uses_table && may_use_column(service, statement, &removal.table, column) { Some(POSSIBLE) } else { None }
        }
        _ => text_use(&statement.text, &statement.effect, removal, schema),
    }
}

/// Does what [`statement_use`] does, for a text and its effect.
pub fn text_use(text: &str, effect: &SqlEffect, removal: &Removal, schema: &Schema) -> Option<ResolutionRule> {
    let tables: Vec<_> = effect.tables.iter().map(|(table, _)| table.as_str()).collect();
    let table = *tables.iter().find(|table| is_same_table(table, &removal.table))?;
    let Some(column) = &removal.column else { return Some(CERTAIN) };
    let tokens = tokenize(&text.replace(HOLE, HOLE_IDENTIFIER));
    let token = |index: usize| tokens.get(index).map_or("", String::as_str);
    let may_have_column = |other: &&str| schema.table(other).is_none_or(|other| other.may_have_column(column));
    let is_ambiguous = effect.has_unknown_table || tables.iter().filter(|other| **other != table).any(may_have_column);

    let mut found = None;
    for (index, current) in tokens.iter().enumerate() {
        let (previous, next) = (index.checked_sub(1).map_or("", token), token(index + 1));
        let (qualifier, name) = current.rsplit_once('.').unwrap_or(("", current));
        let owner = if qualifier.is_empty() { None } else { table_called(&tokens, &tables, qualifier) };
        if owner.is_some_and(|owner| owner != table) {
            continue;
        }
        // A name here is an alias, a parameter, a type, a table or a function.
        let is_no_column = is_among("as : @ from join into", previous)
            || next == "("
            || previous == "(" && index >= 2 && token(index - 2).starts_with("sqlc.");
        if name.eq_ignore_ascii_case(column) && !is_no_column {
            if owner.is_some() || qualifier.is_empty() && !is_ambiguous {
                return Some(CERTAIN);
            }
            found = Some(POSSIBLE);
        }
        let is_every_column = current == "*" && is_among("select distinct returning ,", previous)
            || name.is_empty() && next == "*"
            || current == table && previous == "into" && is_among("values value select", next);
        if is_every_column || current.contains(HOLE_IDENTIFIER) {
            found = Some(POSSIBLE);
        }
    }
    found
}
