//! Stores the code graph (the index of a repository) in SQLite, and manages the `.gosight` folder. All of the graph's
//! SQL is in this module.
//!
//! The facts about a source file (its declarations, references, method sets and so on) are stored as a few compressed
//! blobs, called parts. The `postings` table is an inverted index, which finds the files that may be relevant
//! to a query.
//!
//! A published database, which is one that readers can open, never changes. An update edits a copy, and renames the
//! copy over the original. A small update only replaces the amendment, a file with the rows that have changed since.

mod amendment; // small changes, kept beside the database
mod catalog; // stores the lists of packages and files
mod checksums; // detects lost or outdated rows
mod database; // opens and creates SQLite files safely
mod database_writer; // writes a new database
mod folder; // the `.gosight` folder and its lock
mod graph; // reads a stored graph
mod keys; // the packed keys of the `parts` and `postings` tables
mod list; // stores long lists in chunks
mod metrics_snapshot; // the metrics that a user saves under a name
mod part; // encodes and decodes the blobs of a file's facts
mod rows; // reads the database and its amendment
mod shard; // the facts of one dependency, which live in the cache
mod stamps; // the last scan of the files
pub mod transaction; // writes edited source files, all or none
mod view; // the copies of the sources that a user saves under a name
mod writer; // writes and publishes a new graph

pub use catalog::CatalogChanges;
pub use folder::{Lock, NAME_RULE, StoreFolder, is_plain_file, is_plain_name, write_durably};
pub use graph::Graph;
pub use list::{ListName, StoredList};
pub use metrics_snapshot::{MetricsSnapshot, MetricsSnapshotError};
pub use part::{Part, PreparedPart};
pub use rows::Rows;
pub use shard::{PlacedShard, Shard, ShardFile};
pub use view::{View, ViewError, ViewHeader};
pub use writer::{GraphPatch, GraphWriter, Publish};

use amendment::Amendment;
use list::MetaRows;

/// `meta` holds named values that describe the whole graph. The other tables' keys are the types in [`keys`].
const SCHEMA: &str = "
    CREATE TABLE meta (name TEXT PRIMARY KEY, data BLOB NOT NULL);
    -- slot is the file's row times five, plus the part.
    CREATE TABLE parts (slot INTEGER PRIMARY KEY, data BLOB NOT NULL);
    -- The posting's hash is the high half, and the slot the low.
    CREATE TABLE postings (entry INTEGER PRIMARY KEY);
";

/// Why a graph cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the stored graph cannot be used: {0}")]
    Damaged(String),
    #[error("the stored graph cannot be used: another version of gosight built it")]
    OtherFormat,
    #[error("the stored graph cannot be used: it was built under other rules for which files are read")]
    OtherPolicy,
    #[error("the graph cannot be written: {0}")]
    Unwritable(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{CannotOpen, DiskFull, ReadOnly, SystemIoFailure};
        match error.sqlite_error_code() {
            Some(CannotOpen | DiskFull | ReadOnly | SystemIoFailure) => Self::Unwritable(error.to_string()),
            _ => Self::Damaged(error.to_string()),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Unwritable(error.to_string())
    }
}
