//! The library table for the pgx PostgreSQL driver, with its pool and its low-level connection.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

const HANDLE: &str = "Conn Tx Pool";

pub const LIBRARY: Library = Library::new(
    "pgx",
    &["github.com/jackc/pgx", "github.com/jackc/pgx/pgxpool", "github.com/jackc/pgx/pgconn", "github.com/jackc/pgconn"],
    &[
        (HANDLE, "Query QueryRow QueryFunc Exec", sql(1)),
        (HANDLE, "Prepare", sql(2)),
        (HANDLE, "CopyFrom", LibraryRole::Database(DatabaseCall::CopiesRows(1))),
        ("Batch", "Queue ExecParams", sql(0)),
        ("PgConn", "Exec ExecParams", sql(1)),
        ("PgConn", "Prepare CopyTo CopyFrom", sql(2)),
        ("PgConn", "EscapeString", LibraryRole::Sanitizes),
        ("Pipeline", "SendQueryParams", sql(0)),
        ("Pipeline", "SendPrepare", sql(1)),
        ("Row Rows CollectableRow", "Scan", LibraryRole::Database(DatabaseCall::ScansRow)),
        ("Identifier", "Sanitize", LibraryRole::Sanitizes),
    ],
);
