//! The library tables for database/sql, and for the quoting functions of lib/pq.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

const HANDLE: &str = "DB Tx Conn";

pub const LIBRARY: Library = Library::new(
    "database/sql",
    &["database/sql"],
    &[
        (HANDLE, "Query QueryRow Exec Prepare", sql(0)),
        (HANDLE, "QueryContext QueryRowContext ExecContext PrepareContext", sql(1)),
        ("Row Rows", "Scan", LibraryRole::Database(DatabaseCall::ScansRow)),
    ],
);

pub const PQ: Library =
    Library::new("pq", &["github.com/lib/pq"], &[("", "QuoteIdentifier QuoteLiteral", LibraryRole::Sanitizes)]);
