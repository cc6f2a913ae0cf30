//! Finds the SQL statements that the repository runs, and the tables that they use.

mod built; // the statements that gorm builds
mod column_use; // whether a statement uses a table or a column
mod ddl; // applies the statements of a .sql file to a schema
mod ddl_tokens; // the tokens of a .sql file
pub mod files; // tells migrations from other .sql files, and orders them
mod models; // maps structs to tables, and fields to columns
mod naming; // gorm's names of tables and columns
mod scan; // the effect of a text, from its keywords alone
pub mod schema; // tables, columns and foreign keys
mod statement; // the verb and the tables of a SQL text
mod table_usage; // the structs and statements that use one table
mod tokens; // the words of a statement

use std::collections::BTreeMap;

use super::Service;
use super::libraries::{DatabaseCall, LibraryRole};
use super::service::BackwardSolver;
use super::sites::LibraryCall;
use crate::dataflow::Occurrence;
use crate::dataflow::backward::{Derivation, HOLE, SearchOptions};
use crate::model::{Budget, SymbolId};

pub use column_use::{statement_use, text_use};
pub use models::MappingEvidence;
pub(super) use naming::Naming;
pub use scan::starts_like_sql;
pub use statement::{Access, SqlEffect, is_same_table};
pub use table_usage::TableUsage;

/// A statement that the repository may run.
#[derive(Clone)]
pub struct SqlStatement {
    /// The call that supplies the statement's text.
    pub place: Occurrence,
    /// The call of the library. It differs from `place` if the text passes through a wrapper.
    pub run_at: Occurrence,
    /// The name of the library that runs the statement, such as `pgx`.
    pub library: &'static str,
    /// The SQL, with `{?}` for each unknown part. Empty if the library builds the statement.
    pub text: String,
    /// The text is put together at run time, by the repository's code or by the library.
    pub is_dynamic: bool,
    pub effect: SqlEffect,
    /// The structs that the library builds the statement for.
    pub models: Vec<SymbolId>,
}

/// One text that a call's SQL argument may be.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct QueryText {
    text: String,
    /// The text is built at run time, even though every part of it may be known.
    is_computed: bool,
}

impl QueryText {
    fn is_dynamic(&self) -> bool {
        self.is_computed || self.text.contains(HOLE)
    }
}

pub fn runs_sql(role: LibraryRole) -> bool {
    matches!(
        role,
        LibraryRole::Sql { .. }
            | LibraryRole::Database(
                DatabaseCall::BuildsSql { .. }
                    | DatabaseCall::Migrates { .. }
                    | DatabaseCall::CopiesRows(_)
                    | DatabaseCall::RunsFile
            )
    )
}

impl SqlStatement {
    fn new(site: &LibraryCall, place: Occurrence, text: String, is_dynamic: bool) -> Self {
        let (effect, library) = (SqlEffect::of(&text), site.entry.library.name);
        Self {
            place,
            run_at: site.place,
            library,
            is_dynamic: is_dynamic || text.contains(HOLE),
            text,
            effect,
            models: Vec::new(),
        }
    }
}

/// Returns every statement, sorted by position.
pub fn all(service: &Service) -> Vec<SqlStatement> {
    let sites = service.library_calls(runs_sql);
    let constant = |site: &LibraryCall| {
        if let LibraryRole::Sql { text, .. } = site.entry.role { site.constant(text).map(str::to_owned) } else { None }
    };
    service.preload(sites.iter().filter(|site| constant(site).is_none()).map(|site| site.place.file));
    let mut found = Vec::new();
    for site in &sites {
        if let Some(text) = constant(site) {
            found.push(SqlStatement::new(site, site.place, text, false));
            continue;
        }
        let Some(mut solver) = service.call_node(site).map(|node| BackwardSolver::new(service, node)) else { continue };
        match site.entry.role {
            LibraryRole::Sql { text, .. } => found.extend(statements_from_text(&mut solver, site, text)),
            _ => found.extend(built::built_statement(&mut solver, site)),
        }
    }
    found.sort_by(|a, b| (a.place, &a.text).cmp(&(b.place, &b.text)));
    found.dedup_by(|a, b| {
        (a.place.file, a.place.pos, &a.text, &a.effect) == (b.place.file, b.place.pos, &b.text, &b.effect)
    });
    for long in found.iter().filter(|statement| statement.text.len() > Budget::SqlBytes.limit()) {
        service.record_exhausted(Budget::SqlBytes, long.place.file, long.place.pos.line);
    }
    found
}

/// Returns the statements that a call may run, given that an argument holds their text.
///
/// A text that a caller supplies whole is reported at that caller. A constant is a statement of its own, unless a
/// dynamic text starts with that constant. The dynamic texts that have the same verb are merged into one statement,
/// with `{?}` where they differ.
fn statements_from_text(solver: &mut BackwardSolver, site: &LibraryCall, argument: u8) -> Vec<SqlStatement> {
    let mut by_place: BTreeMap<_, (Occurrence, Vec<QueryText>)> = BTreeMap::new();
    for origin in
        solver.origins(solver.argument(solver.root, argument), Derivation::default(), SearchOptions::REPORT_AT_CALLER)
    {
        for (text, derivation) in solver.strings_of_origin(origin, SearchOptions::FULL) {
            let place = if text == HOLE { site.place } else { solver.place(site.place, &derivation) };
            let (weakest, queries) = by_place.entry((place.file, place.pos)).or_insert((place, Vec::new()));
            if text != HOLE {
                *weakest = weakest.weakened(place.rule);
            }
            queries.push(QueryText { text, is_computed: derivation.is_computed });
        }
    }
    if by_place.is_empty() {
        return vec![SqlStatement::new(site, site.place, HOLE.to_owned(), true)];
    }
    let mut found = Vec::new();
    for (place, mut queries) in by_place.into_values() {
        queries.sort();
        queries.dedup();
        let mut by_verb: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for query in &queries {
            // A constant that a dynamic text starts with is one variant of that text, as in `if c { q += " AND x" }`.
            let is_dynamic = queries.iter().any(|other| other.is_dynamic() && other.text.starts_with(&query.text));
            let statement = SqlStatement::new(site, place, query.text.clone(), is_dynamic);
            if is_dynamic {
                by_verb.entry(statement.effect.verb.clone()).or_default().push(statement);
            } else {
                found.push(statement);
            }
        }
        found.extend(by_verb.into_values().filter_map(|statements| statements.into_iter().reduce(merged)));
    }
    found
}

/// Merges two variants of a statement. The text keeps their common first and last words, with `{?}` in between.
fn merged(mut statement: SqlStatement, other: SqlStatement) -> SqlStatement {
    statement.effect.merge(other.effect);
    if statement.text != other.text {
        let (a, b): (Vec<_>, Vec<_>) =
            (statement.text.split_whitespace().collect(), other.text.split_whitespace().collect());
        let is_same = |(a, b): &(&&str, &&str)| a == b;
        let prefix_length = a.iter().zip(&b).take_while(is_same).count();
        let suffix_length =
            a[prefix_length..].iter().rev().zip(b[prefix_length..].iter().rev()).take_while(is_same).count();
        let mut words = [&a[..prefix_length], &[HOLE], &a[a.len() - suffix_length..]].concat();
        words.dedup_by(|a, b| *a == HOLE && *b == HOLE);
        statement.text = words.join(" ");
    }
    statement
}
