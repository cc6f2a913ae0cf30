//! Reads the rows of a graph: those of its amendment, and otherwise those of its database, verified by their checksums.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rusqlite::backup::Backup;
use rusqlite::{Connection, OptionalExtension};
use serde::de::DeserializeOwned;

use super::checksums::{Bucket, Checksums};
use super::keys::Slot;
use super::part::{damaged, decode};
use super::{Amendment, Result};
use crate::model::codec;

/// The stored rows of one version of a graph. Clones share the database.
#[derive(Clone)]
pub struct Rows {
    connection: Arc<Mutex<Connection>>,
    /// Those of the database alone.
    pub(super) checksums: Arc<Checksums>,
    pub(super) amendment: Arc<Amendment>,
}

/// Returns the bytes under a name in the `meta` table. A missing name counts as damage.
pub(super) fn read_meta(connection: &Connection, name: &str) -> Result<Vec<u8>> {
    Ok(connection.prepare_cached("SELECT data FROM meta WHERE name = ?")?.query_row([name], |row| row.get(0))?)
}

/// Returns the blob in a slot, unverified, or `None` if the slot is empty.
pub(super) fn read_part(connection: &Connection, slot: Slot) -> Result<Option<Vec<u8>>> {
    let mut select = connection.prepare_cached("SELECT data FROM parts WHERE slot = ?")?;
    Ok(select.query_row([slot.0], |row| row.get(0)).optional()?)
}

impl Rows {
    pub(super) fn new(connection: Connection, checksums: Checksums, amendment: Amendment) -> Self {
        Self { connection: Mutex::new(connection).into(), checksums: checksums.into(), amendment: amendment.into() }
    }

    pub(super) fn with_amendment(&self, amendment: Amendment) -> Self {
        Self { amendment: amendment.into(), ..self.clone() }
    }

    pub(super) fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Replaces the content of another database by that of this database, without the amendment.
    pub(super) fn copy_database_to(&self, other: &mut Connection) -> Result<()> {
        Backup::new(&self.connection(), other)?.step(-1)?;
        Ok(())
    }

    /// Runs `read`, whose rows no later read needs, with a page cache of a few pages. Reusing those costs less than the
    /// page faults of filling a large cache.
    pub(super) fn without_caching_pages<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        const FEW_PAGES: i32 = 8;
        let usual: i32 = self.connection().pragma_query_value(None, "cache_size", |row| row.get(0))?;
        self.connection().pragma_update(None, "cache_size", FEW_PAGES)?;
        let value = read();
        self.connection().pragma_update(None, "cache_size", usual)?;
        value
    }

    pub(super) fn meta_bytes(&self, name: &str) -> Result<Vec<u8>> {
        match self.amendment.meta.get(name) {
            Some(packed) => Ok(packed.0.clone()),
            None => read_meta(&self.connection(), name),
        }
    }

    pub(super) fn meta<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        decode(&self.meta_bytes(name)?)
    }

    /// Returns the blob in a slot, or `None` if the slot is empty. Fails if the slot should hold something else.
    pub(super) fn blob(&self, slot: Slot) -> Result<Option<Vec<u8>>> {
        if let Some(part) = self.amendment.parts.get(&slot) {
            return Ok(part.as_ref().map(|part| part.packed.0.clone()));
        }
        let blob = read_part(&self.connection(), slot)?;
        self.checksums.verify_part(slot, blob.as_deref())?;
        Ok(blob)
    }

    /// Returns the slots of the parts that have a posting with this hash.
    pub(super) fn lookup(&self, hash: u32) -> Result<impl Iterator<Item = Slot>> {
        let entries = self.checksums.read_bucket(&self.connection(), Bucket::of(hash))?;
        let slots = entries.into_iter().filter(move |entry| entry.hash() == hash).map(|entry| entry.slot());
        Ok(slots.filter(|slot| !self.amendment.parts.contains_key(slot)).chain(self.amendment.lookup(hash)))
    }

    pub(super) fn verify(&self) -> Result<()> {
        for slot in self.checksums.slots() {
            if let Some(blob) = self.blob(slot)?
                && codec::strip_checksum(&blob).is_none()
            {
                return Err(damaged());
            }
        }
        let connection = self.connection();
        for bucket in Bucket::all() {
            self.checksums.read_bucket(&connection, bucket)?;
        }
        Ok(())
    }
}
