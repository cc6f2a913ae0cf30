//! The library table for sqlx, an extension of database/sql.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

const HANDLE: &str = "DB Tx Conn Queryer QueryerContext Execer ExecerContext Preparer PreparerContext";

/// Returns the role of a function that runs the SQL in argument `text`, and scans into or binds from argument `rows`.
const fn with_rows(text: u8, rows: u8) -> LibraryRole {
    LibraryRole::Sql { text, rows: Some(rows) }
}

pub const LIBRARY: Library = Library::new(
    "sqlx",
    &["github.com/jmoiron/sqlx"],
    &[
        (HANDLE, "Query Queryx QueryRowx Exec MustExec Prepare Preparex PrepareNamed", sql(0)),
        (HANDLE, "QueryContext QueryxContext QueryRowxContext ExecContext MustExecContext", sql(1)),
        (HANDLE, "PrepareContext PreparexContext PrepareNamedContext", sql(1)),
        (HANDLE, "Get Select", with_rows(1, 0)),
        (HANDLE, "GetContext SelectContext", with_rows(2, 1)),
        (HANDLE, "NamedExec NamedQuery", with_rows(0, 1)),
        (HANDLE, "NamedExecContext NamedQueryContext", with_rows(1, 2)),
        ("", "MustExec Preparex", sql(1)),
        ("", "MustExecContext PreparexContext", sql(2)),
        ("", "Get Select", with_rows(2, 1)),
        ("", "GetContext SelectContext", with_rows(3, 2)),
        ("", "NamedExec NamedQuery", with_rows(1, 2)),
        ("", "NamedExecContext NamedQueryContext", with_rows(2, 3)),
        ("DB Tx Conn binder", "Rebind BindNamed", LibraryRole::ReturnsOperand(Operand::Argument(0))),
        ("", "In Named", LibraryRole::ReturnsOperand(Operand::Argument(0))),
        ("", "Rebind BindNamed", LibraryRole::ReturnsOperand(Operand::Argument(1))),
        ("", "LoadFile LoadFileContext", LibraryRole::Database(DatabaseCall::RunsFile)),
        ("", "LoadFile", file_sink(1)),
        ("", "LoadFileContext", file_sink(2)),
        ("Row Rows ColScanner", "Scan StructScan", LibraryRole::Database(DatabaseCall::ScansRow)),
    ],
);
