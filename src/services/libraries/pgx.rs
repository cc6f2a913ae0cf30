//! The library table for the pgx PostgreSQL driver.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

const HANDLE: &str = "Conn Tx Pool";

pub const LIBRARY: Library = Library::new(
    "pgx",
    &["github.com/jackc/pgx", "github.com/jackc/pgx/pgxpool"],
    &[
        (HANDLE, "Query QueryRow QueryFunc Exec", sql(1)),
        (HANDLE, "Prepare", sql(2)),
        (HANDLE, "CopyFrom", LibraryRole::Database(DatabaseCall::CopiesRows(1))),
        ("Batch", "Queue", sql(0)),
        ("Row Rows", "Scan", LibraryRole::Database(DatabaseCall::ScansRow)),
        ("Identifier", "Sanitize", LibraryRole::Sanitizes),
    ],
);
