//! The library table for the GORM object-relational mapper.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

/// Returns the role of a method that builds and runs a statement, for the struct in argument `model` if it has one.
const fn builds(verb: SqlVerb, model: Option<u8>) -> LibraryRole {
    LibraryRole::Database(DatabaseCall::BuildsSql { verb, model })
}

pub const LIBRARY: Library = Library::new(
    "gorm",
    &["gorm.io/gorm", "github.com/jinzhu/gorm"],
    &[
        ("DB", "Raw Exec", sql(0)),
        (
            "DB",
            "Where Or Not Order Group Having Select Distinct Joins InnerJoins Table Pluck",
            LibraryRole::SqlClause(0),
        ),
        ("DB", "First Last Take Find Delete Preload", LibraryRole::SqlClause(1)),
        ("", "Expr", LibraryRole::SqlClause(0)),
        ("DB", "Model", LibraryRole::Database(DatabaseCall::SelectsModel)),
        ("DB", "Table", LibraryRole::Database(DatabaseCall::SelectsTable)),
        ("DB", "First Last Take Find FindInBatches FirstOrInit", builds(SqlVerb::Select, Some(0))),
        ("DB", "Count Pluck Scan Row Rows", builds(SqlVerb::Select, None)),
        ("DB", "Create CreateInBatches FirstOrCreate", builds(SqlVerb::Insert, Some(0))),
        ("DB", "Save Updates UpdateColumns", builds(SqlVerb::Update, Some(0))),
        ("DB", "Update UpdateColumn", builds(SqlVerb::Update, None)),
        ("DB", "Delete", builds(SqlVerb::Delete, Some(0))),
        ("DB Migrator", "AutoMigrate CreateTable", builds(SqlVerb::Create, Some(0))),
    ],
);
