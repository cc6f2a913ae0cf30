//! Opens and creates SQLite files safely, in a folder that an untrusted checkout may have filled.
//!
//! SQLite would replay a journal that lies beside a database, and would run the SQL views of a forged schema. So
//! journals are ignored or deleted, and a stored database is opened for reading only if it has the seal: a digest of
//! the repository's path and a secret in the user's cache, which a checkout cannot forge.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, MAIN_DB, OpenFlags};

use super::folder::recreate_file;
use super::{Error, Result};
use crate::model::Digest;

/// The two 4-byte fields that SQLite's header reserves for the application, each as its pragma and its byte offset.
/// They hold the first eight bytes of the seal.
const SEAL_FIELDS: [(&str, usize); 2] = [("user_version", 60), ("application_id", 68)];

/// Writes the start of the seal into the database's header.
pub fn write_seal(connection: &Connection, seal: Digest) -> Result<()> {
    for ((pragma, _), bytes) in SEAL_FIELDS.iter().zip(seal.bytes().as_chunks().0) {
        connection.pragma_update(None, pragma, i32::from_be_bytes(*bytes))?;
    }
    Ok(())
}

fn has_seal(header: &[u8], seal: Digest) -> bool {
    SEAL_FIELDS.iter().zip(seal.bytes().chunks(4)).all(|((_, offset), bytes)| header[*offset..].starts_with(bytes))
}

pub fn wrong_seal() -> Error {
    Error::Damaged("it was not built by this user for this folder".to_owned())
}

/// Opens a finished database read-only. The seal in the header is checked before SQLite is given the file.
pub fn open_published(path: &Path, seal: Digest) -> Result<Connection> {
    let mut header = [0; 100];
    let damaged = |error: io::Error| Error::Damaged(error.to_string());
    let mut file = File::open(path).map_err(damaged)?;
    file.read_exact(&mut header).map_err(damaged)?;
    if !has_seal(&header, seal) {
        return Err(wrong_seal());
    }
    // Windows lets nothing replace a file that SQLite has open, so there a reader works on a copy in memory.
    let connection = if cfg!(windows) {
        let (mut connection, size) = (Connection::open_in_memory()?, file.metadata().map_err(damaged)?.len());
        connection.deserialize_read_exact(MAIN_DB, header.as_slice().chain(file), size as usize, true)?;
        connection
    } else {
        let uri = format!("file:{}?immutable=1", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
        let flags =
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX | OpenFlags::SQLITE_OPEN_NOFOLLOW;
        Connection::open_with_flags(uri, flags | OpenFlags::SQLITE_OPEN_URI)?
    };
    // The file never changes, so one read transaction serves every statement.
    connection.execute_batch("PRAGMA trusted_schema = OFF; BEGIN")?;
    Ok(connection)
}

/// Creates a writable database at `path`, as a copy of the file `base` if that is given. It first deletes any file at
/// `path`, and any journal beside it.
pub fn create(path: &Path, base: Option<&Path>) -> Result<Connection> {
    for suffix in ["-journal", "-wal", "-shm"] {
        let mut journal = path.as_os_str().to_owned();
        journal.push(suffix);
        if Path::new(&journal).symlink_metadata().is_ok() {
            fs::remove_file(journal)?;
        }
    }
    let mut file = recreate_file(path)?;
    if let Some(base) = base {
        io::copy(&mut File::open(base)?, &mut file)?;
    }
    Ok(Connection::open(path)?)
}
