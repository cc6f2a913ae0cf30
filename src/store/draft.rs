use std::fs;
use std::path::PathBuf;

use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;

use super::checks::Checks;
use super::folder::{Lock, keep_settings};
use super::part::stored_postings;
use super::{Folder, Graph, Prepared, Result, SCHEMA, database, posting_entry};
use crate::model::codec::{self, FORMAT_VERSION, SOURCE_POLICY_VERSION};
use crate::model::{Catalog, Digest, Settings};

/// A graph being written, which nothing reads until it is published.
pub struct Draft {
    connection: Connection,
    file: Option<DraftFile>,
    /// Inserted last and in order, which is several times faster.
    new_postings: Vec<i64>,
    checks: Checks,
    seal: Digest,
}

/// Removed unless it is published.
struct DraftFile {
    path: PathBuf,
    published_as: PathBuf,
}

impl Drop for DraftFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Draft {
    /// Starts from a copy of `base`, or empty. Without the lock the draft is in memory.
    pub fn new(folder: &Folder, lock: Option<&Lock>, base: Option<&Graph>) -> Result<Self> {
        let file = lock.map(|_| DraftFile { path: folder.draft_path(), published_as: folder.graph_path() });
        let base_file = base.and_then(Graph::path).filter(|_| file.is_some());
        let mut connection = match &file {
            Some(file) => database::open_draft(&file.path, base_file)?,
            None => Connection::open_in_memory()?,
        };
        connection.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        match base {
            None => connection.execute_batch(SCHEMA)?,
            Some(base) if base_file.is_none() => base.copy_to(&mut connection)?,
            Some(_) => {}
        }
        connection.execute_batch("BEGIN")?;
        database::stamp(&connection, folder.seal)?;
        let checks = base.map_or_else(Checks::empty, |base| base.checks.clone());
        let draft = Self { connection, file, new_postings: Vec::new(), checks, seal: folder.seal };
        draft.put_bytes("seal", folder.seal.to_string().as_bytes())?;
        draft.put_bytes("format", FORMAT_VERSION.to_string().as_bytes())?;
        draft.put_bytes("policy", SOURCE_POLICY_VERSION.to_string().as_bytes())?;
        Ok(draft)
    }

    fn put_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", params![name, bytes])?;
        Ok(())
    }

    pub fn put_meta(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.put_bytes(name, &codec::pack(value).0)
    }

    /// Replaces or removes part `number` of the file in `row`.
    pub fn put_part(&mut self, row: u32, number: u32, part: Option<&Prepared>) -> Result<()> {
        let slot = row * 4 + number;
        let old: Option<Vec<u8>> = self
            .connection
            .prepare_cached("SELECT data FROM parts WHERE slot = ?")?
            .query_row([slot], |row| row.get(0))
            .optional()?;
        self.checks.check_part(slot, old.as_deref())?;
        self.checks.set_part(slot, part.map(|part| &part.packed.0[..]));
        let old = old.map(|bytes| stored_postings(slot, &bytes)).transpose()?.unwrap_or_default();
        let new = part.map_or(&[][..], |part| &part.postings);
        for &hash in old.iter().filter(|hash| new.binary_search(hash).is_err()) {
            let entry = posting_entry(hash, slot);
            // An unposted part has none.
            if self.connection.prepare_cached("DELETE FROM postings WHERE entry = ?")?.execute([entry])? > 0 {
                self.checks.toggle(entry);
            }
        }
        self.new_postings
            .extend(new.iter().filter(|hash| old.binary_search(hash).is_err()).map(|&hash| posting_entry(hash, slot)));
        match part {
            Some(part) => self
                .connection
                .prepare_cached("INSERT OR REPLACE INTO parts VALUES (?, ?)")?
                .execute(params![slot, part.packed.0])?,
            None => self.connection.prepare_cached("DELETE FROM parts WHERE slot = ?")?.execute([slot])?,
        };
        Ok(())
    }

    /// `meta` is as large as the catalog, and is packed beside it.
    pub fn publish(
        mut self,
        catalog: Catalog,
        settings: &Settings,
        meta: (&str, &(impl Serialize + Sync)),
    ) -> Result<Graph> {
        self.new_postings.sort_unstable();
        let mut insert = self.connection.prepare("INSERT OR IGNORE INTO postings VALUES (?)")?;
        self.new_postings.iter().try_for_each(|entry| insert.execute([entry]).map(drop))?;
        drop(insert);
        self.new_postings.iter().for_each(|&entry| self.checks.toggle(entry));
        self.put_meta(Checks::NAME, &self.checks)?;
        let packed = rayon::join(|| codec::pack_uncompressed(&catalog), || codec::pack_uncompressed(meta.1));
        self.put_bytes("catalog", &packed.0.0)?;
        self.put_bytes(meta.0, &packed.1.0)?;
        let settings = serde_json::to_vec(settings).map_err(std::io::Error::from)?;
        self.put_bytes("settings", &settings)?;
        self.connection.execute_batch("INSERT OR REPLACE INTO meta VALUES ('edition', randomblob(16)); COMMIT")?;
        let Some(file) = self.file else { return Ok(Graph::with_catalog(self.connection, None, catalog, self.checks)) };
        drop(self.connection);
        keep_settings(&file.published_as, &settings)?;
        fs::rename(&file.path, &file.published_as)?;
        let connection = database::open_published(&file.published_as, self.seal)?;
        Ok(Graph::with_catalog(connection, Some(file.published_as.clone()), catalog, self.checks))
    }
}
