//! Gathers what the repository does with one database table: the structs mapped to it and the statements that use it.

use super::models::structs_mapped_to;
use super::{Access, MappingEvidence, SqlStatement};
use crate::graph::Symbol;
use crate::repo::config::nearest;
use crate::services::Service;

/// The uses of one table.
pub struct TableUsage<'g> {
    table: String,
    /// The structs that are mapped to the table, each with its strongest evidence.
    pub structs: Vec<(Symbol<'g>, MappingEvidence)>,
    /// The statements that are known to use the table.
    pub statements: Vec<SqlStatement>,
    /// All other statements of the repository, including those whose table is known only at run time.
    pub other_statements: Vec<SqlStatement>,
}

impl<'g> TableUsage<'g> {
    /// Finds the uses of `table`, which may be named with or without its schema.
    pub fn of(service: &Service<'g>, table: &str) -> Self {
        let (statements, other_statements): (Vec<_>, Vec<_>) =
            super::all(service).into_iter().partition(|statement| statement.effect.access_to(table).is_some());
        let structs = structs_mapped_to(service, table, &statements);
        Self { table: table.to_owned(), structs, statements, other_statements }
    }

    /// Returns the statements whose strongest access to the table is `access`. A statement that reads and writes the
    /// table counts only as a write.
    pub fn statements_with(&self, access: Access) -> impl Iterator<Item = &SqlStatement> {
        self.statements.iter().filter(move |statement| statement.effect.access_to(&self.table) == Some(access))
    }

    /// Returns the most similar name of a table that is used or is among `defined`, to suggest for a misspelling.
    /// Returns `None` if a statement uses the table or a struct is mapped to it, or if there is no table.
    pub fn suggested_table<'a>(&'a self, defined: impl Iterator<Item = &'a str>) -> Option<&'a str> {
        if !self.structs.is_empty() || !self.statements.is_empty() {
            return None;
        }
        let tables = self.other_statements.iter().flat_map(|statement| &statement.effect.tables);
        nearest(&self.table, tables.map(|(name, _)| name.as_str()).chain(defined))
    }
}
