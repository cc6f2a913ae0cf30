//! The library table for the GORM object-relational mapper.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;
use crate::model::SinkKind::SqlQuery;

/// Returns the role of a method that builds and runs a statement, for the struct in argument `model` if it has one.
const fn builds(verb: SqlVerb, model: Option<u8>) -> LibraryRole {
    LibraryRole::Database(DatabaseCall::BuildsSql { verb, model })
}

/// Returns the role of a method that changes the definition of the tables in its first `count` arguments.
const fn migrates(verb: SqlVerb, count: u8) -> LibraryRole {
    LibraryRole::Database(DatabaseCall::Migrates { verb, count })
}

/// The interfaces of `gorm.G[T]` that continue a call chain.
const CHAIN: &str = "CreateInterface ChainInterface";

pub const LIBRARY: Library = Library::new(
    "gorm",
    &["gorm.io/gorm", "gorm.io/gorm/clause", "gorm.io/gorm/migrator", "github.com/jinzhu/gorm"],
    &[
        ("DB", "Raw Exec", sql(0)),
        (
            "DB",
            "Where Or Not Order Group Having Select Distinct Joins InnerJoins Table Pluck SavePoint RollbackTo",
            LibraryRole::SqlClause(0),
        ),
        ("DB", "First Last Take Find FirstOrInit FirstOrCreate Delete Preload", LibraryRole::SqlClause(1)),
        ("DB", "Model", LibraryRole::Database(DatabaseCall::SelectsModel)),
        ("DB", "Table", LibraryRole::Database(DatabaseCall::SelectsTable)),
        ("DB", "Association", LibraryRole::Database(DatabaseCall::SelectsAssociation)),
        ("DB", "Joins InnerJoins Preload", LibraryRole::Database(DatabaseCall::Joins)),
        ("DB", "First Last Take Find FindInBatches FirstOrInit", builds(SqlVerb::Select, Some(0))),
        ("DB", "Count Pluck Scan Row Rows", builds(SqlVerb::Select, None)),
        ("DB", "Create CreateInBatches FirstOrCreate", builds(SqlVerb::Insert, Some(0))),
        ("DB", "Save Updates UpdateColumns", builds(SqlVerb::Update, Some(0))),
        ("DB", "Update UpdateColumn", builds(SqlVerb::Update, None)),
        ("DB", "Delete", builds(SqlVerb::Delete, Some(0))),
        ("Association", "Find", LibraryRole::SqlClause(1)),
        ("Association", "Find Count", builds(SqlVerb::Select, None)),
        ("Association", "Append Replace", builds(SqlVerb::Insert, None)),
        ("Association", "Delete Clear", builds(SqlVerb::Delete, None)),
        // The generic API.
        ("", "G", LibraryRole::Database(DatabaseCall::SelectsTypeArgument)),
        ("Interface", "Raw", sql(0)),
        ("Interface", "Exec", sql(1)),
        (CHAIN, "Where Or Not Order Group Having Select Distinct Table", LibraryRole::SqlClause(0)),
        (CHAIN, "Count", LibraryRole::SqlClause(1)),
        ("JoinBuilder PreloadBuilder", "Where Or Not Select", LibraryRole::SqlClause(0)),
        ("PreloadBuilder", "Order", LibraryRole::SqlClause(0)),
        (CHAIN, "Table", LibraryRole::Database(DatabaseCall::SelectsTable)),
        (CHAIN, "Joins Preload", LibraryRole::Database(DatabaseCall::Joins)),
        ("ExecInterface", "First Last Take Find FindInBatches Scan Row Rows", builds(SqlVerb::Select, None)),
        (CHAIN, "Count", builds(SqlVerb::Select, None)),
        ("CreateInterface SetCreateOrUpdateInterface", "Create CreateInBatches", builds(SqlVerb::Insert, None)),
        (CHAIN, "Update Updates", builds(SqlVerb::Update, None)),
        ("SetCreateOrUpdateInterface SetUpdateOnlyInterface", "Update", builds(SqlVerb::Update, None)),
        (CHAIN, "Delete", builds(SqlVerb::Delete, None)),
        // Text that is copied into a statement.
        ("", "Expr", LibraryRole::SqlClause(0)),
        ("Expr NamedExpr", "SQL", sink(SqlQuery, 0, 0)),
        ("Locking", "Strength Options", sink(SqlQuery, 0, 0)),
        ("Statement", "BuildCondition WriteString", LibraryRole::SqlClause(0)),
        // The connection below a `DB`.
        ("ConnPool PreparedStmtDB PreparedStmtTX", "ExecContext QueryContext QueryRowContext PrepareContext", sql(1)),
        ("DB Migrator", "AutoMigrate CreateTable", migrates(SqlVerb::Create, u8::MAX)),
        ("DB Migrator", "DropTable", migrates(SqlVerb::Drop, u8::MAX)),
        ("Migrator", "CreateView CreateIndex", migrates(SqlVerb::Create, 1)),
        ("Migrator", "DropView DropIndex", migrates(SqlVerb::Drop, 1)),
        ("Migrator", "RenameTable", migrates(SqlVerb::Alter, 2)),
        (
            "Migrator",
            "AddColumn DropColumn AlterColumn MigrateColumn MigrateColumnUnique RenameColumn CreateConstraint \
             DropConstraint RenameIndex",
            migrates(SqlVerb::Alter, 1),
        ),
    ],
);
