//! Writes a graph's database, in memory or on disk: a copy of an older database with the changes of an amendment. A
//! database on disk is published by renaming its file over the old version's file.
//!
//! A source file's facts are stored as a few blobs, called parts. Postings are the entries of the inverted index that
//! finds the files for a query, and are kept in step with the parts here.

use std::fs;
use std::path::PathBuf;

use rusqlite::{Connection, params};

use super::checksums::Checksums;
use super::keys::{PostingEntry, Slot};
use super::part::stored_posting_hashes;
use super::rows::read_part;
use super::{Amendment, Graph, PreparedPart, Result, Rows, SCHEMA, StoreFolder, database};
use crate::model::Digest;
use crate::model::codec::{self, FORMAT_VERSION, SOURCE_POLICY_VERSION};
use crate::platform;

/// Writes the database of `base`, or an empty one, with the changes of `amendment`, and opens it for reading. Without a
/// `destination` it is in memory. Otherwise the caller must hold the folder's lock.
pub(super) fn write(
    folder: &StoreFolder,
    destination: Option<PathBuf>,
    base: Option<&Graph>,
    amendment: &Amendment,
) -> Result<Rows> {
    let mut writer = DatabaseWriter::new(folder, destination, base)?;
    for (name, packed) in &amendment.meta {
        writer.put_meta_bytes(name, &packed.0)?;
    }
    for (&slot, part) in &amendment.parts {
        writer.put_part(slot, part.as_ref())?;
    }
    writer.finish()
}

/// A database that is being written. No reader sees it until it is finished.
struct DatabaseWriter {
    connection: Connection,
    /// `None` for a graph in memory.
    file: Option<UnpublishedFile>,
    /// The postings to add. They are inserted at the end and in sorted order, which is several times faster than
    /// inserting each as it arrives.
    new_postings: Vec<PostingEntry>,
    checksums: Checksums,
    /// The digest that marks the graph as built by this user for this repository.
    seal: Digest,
}

/// The database file that is being written. Dropping this value deletes the file, unless it has been renamed.
struct UnpublishedFile {
    path: PathBuf,
    published_path: PathBuf,
}

impl Drop for UnpublishedFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl DatabaseWriter {
    fn new(folder: &StoreFolder, destination: Option<PathBuf>, base: Option<&Graph>) -> Result<Self> {
        let file =
            destination.map(|published_path| UnpublishedFile { path: folder.unpublished_path(), published_path });
        // The published graph is copied as a file, which is faster than having SQLite copy it.
        let is_published = file.is_some() && base.is_some_and(|base| folder.has_database_of(&base.rows));
        let file_to_copy = if is_published { Some(folder.graph_path()) } else { None };
        let mut connection = match &file {
            Some(file) => database::create(&file.path, file_to_copy.as_deref())?,
            None => Connection::open_in_memory()?,
        };
        connection.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        match base {
            None => connection.execute_batch(SCHEMA)?,
            Some(base) if file_to_copy.is_none() => base.rows.copy_database_to(&mut connection)?,
            Some(_) => {}
        }
        connection.execute_batch("BEGIN")?;
        database::write_seal(&connection, folder.seal)?;
        let checksums = base.map_or_else(Checksums::empty, |base| Checksums::clone(&base.rows.checksums));
        let writer = Self { connection, file, new_postings: Vec::new(), checksums, seal: folder.seal };
        writer.put_meta_bytes("seal", folder.seal.to_string().as_bytes())?;
        writer.put_meta_bytes("format", FORMAT_VERSION.to_string().as_bytes())?;
        writer.put_meta_bytes("policy", SOURCE_POLICY_VERSION.to_string().as_bytes())?;
        Ok(writer)
    }

    fn put_meta_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.connection.prepare_cached("INSERT OR REPLACE INTO meta VALUES (?, ?)")?.execute(params![name, bytes])?;
        Ok(())
    }

    /// Replaces one part of a file, or with `None` removes it, and updates the postings to match.
    fn put_part(&mut self, slot: Slot, part: Option<&PreparedPart>) -> Result<()> {
        let old_blob = read_part(&self.connection, slot)?;
        self.checksums.verify_part(slot, old_blob.as_deref())?;
        self.checksums.set_part(slot, part.map(|part| &part.packed.0[..]));

        let old_hashes = match old_blob {
            Some(blob) => stored_posting_hashes(slot, &blob)?,
            None => Vec::new(),
        };
        let new_hashes = part.map_or(&[][..], |part| &part.posting_hashes);
        for &hash in old_hashes.iter().filter(|hash| new_hashes.binary_search(hash).is_err()) {
            let entry = PostingEntry::new(hash, slot);
            let deleted = self.connection.prepare_cached("DELETE FROM postings WHERE entry = ?")?.execute([entry.0])?;
            // There is no row to delete if the old part was stored without postings.
            if deleted > 0 {
                self.checksums.toggle_posting(entry);
            }
        }
        let added = new_hashes.iter().filter(|hash| old_hashes.binary_search(hash).is_err());
        self.new_postings.extend(added.map(|&hash| PostingEntry::new(hash, slot)));

        match part {
            Some(part) => self
                .connection
                .prepare_cached("INSERT OR REPLACE INTO parts VALUES (?, ?)")?
                .execute(params![slot.0, part.packed.0])?,
            None => self.connection.prepare_cached("DELETE FROM parts WHERE slot = ?")?.execute([slot.0])?,
        };
        Ok(())
    }

    fn insert_new_postings(&mut self) -> Result<()> {
        self.new_postings.sort_unstable();
        let mut insert = self.connection.prepare("INSERT OR IGNORE INTO postings VALUES (?)")?;
        for entry in self.new_postings.drain(..) {
            insert.execute([entry.0])?;
            self.checksums.toggle_posting(entry);
        }
        Ok(())
    }

    /// Commits the database, and renames it to its destination if it has one.
    fn finish(mut self) -> Result<Rows> {
        self.insert_new_postings()?;
        self.put_meta_bytes(Checksums::META_NAME, &codec::pack_uncompressed(&self.checksums).0)?;
        self.connection.execute_batch("INSERT OR REPLACE INTO meta VALUES ('edition', randomblob(16)); COMMIT")?;
        let mut connection = self.connection;
        if let Some(file) = self.file {
            drop(connection);
            platform::rename(&file.path, &file.published_path)?;
            connection = database::open_published(&file.published_path, self.seal)?;
        }
        Ok(Rows::new(connection, self.checksums, Amendment::default()))
    }
}
