//! Manages a repository's `.gosight` folder: the published code graph (the stored index that queries read), the graphs
//! of earlier builds, the writers' lock, and the subfolders for what users save.
//!
//! An untrusted checkout can bring its own `.gosight`. So links in it are never followed, and derived data is read only
//! if it has the seal: a digest of the repository's path and a secret in the user's cache. `settings.json` and what
//! users save need no seal.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::checksums::Checksums;
use super::rows::read_meta;
use super::{Amendment, Error, Graph, Result, Rows, catalog, database, database_writer};
use crate::model::codec::{self, FORMAT_VERSION, SOURCE_POLICY_VERSION};
use crate::model::{BuildSettings, Digest};
use crate::platform;
use crate::repo::{Root, Scan, Stamp};

const AMENDMENT: &str = "amendment";
const SETTINGS: &str = "settings.json";

/// The `.gosight` folder of one repository, which may not exist yet.
#[derive(Clone)]
pub struct StoreFolder {
    pub(super) path: PathBuf,
    /// The seal of this user and this repository.
    pub(super) seal: Digest,
}

/// The folder's exclusive lock, which is released on drop. A function takes `&Lock` as proof that the caller may write.
pub struct Lock {
    _held: File,
}

/// The rule of [`is_plain_name`], worded for an error message.
pub const NAME_RULE: &str = "use letters, digits, `.`, `_` and `-`, and start with a letter or digit";

/// Reports whether a name that a user chose is safe to use as a file name.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
}

/// Returns the current time in UTC, to the second.
pub(super) fn now_rfc3339() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// Reports whether a path is a regular file, and not a link to one.
pub fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
}

/// Reports whether a path is a folder, and not a link to one.
fn is_plain_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

/// Creates an empty file, deleting whatever has its name first, so that no write goes through a link.
pub(super) fn recreate_file(path: &Path) -> io::Result<File> {
    if path.symlink_metadata().is_ok() {
        fs::remove_file(path)?;
    }
    File::create_new(path)
}

/// Replaces a file atomically, by letting `write` fill a temporary file and then renaming that. The folder's lock must
/// be held, since a file's temporary name is always the same.
pub(super) fn write_atomically(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let temporary = path.with_extension("new");
    let outcome = recreate_file(&temporary)
        .and_then(|mut file| write(&mut file))
        .and_then(|()| platform::rename(&temporary, path));
    if outcome.is_err() {
        let _ = fs::remove_file(&temporary);
    }
    outcome
}

/// Replaces a file atomically, and syncs the content to disk before the rename. This is for data that cannot be
/// rebuilt. The folder's lock must be held.
pub fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_atomically(path, |file| file.write_all(bytes).and_then(|()| file.sync_all()))
}

fn read_settings(folder: &Path) -> Option<Vec<u8>> {
    if !is_plain_folder(folder) {
        return None;
    }
    Root::at(folder).read(SETTINGS).ok()
}

/// Writes a graph's build settings to `settings.json` beside it, if they have changed. The folder's lock must be held.
pub(super) fn save_settings(graph: &Path, json: &[u8]) -> io::Result<()> {
    let folder = graph.parent().unwrap_or(graph);
    if read_settings(folder).as_deref() == Some(json) {
        return Ok(());
    }
    write_atomically(&folder.join(SETTINGS), |file| file.write_all(json))
}

impl StoreFolder {
    /// Returns the folder without its seal. That is enough for what users save, but not for reading a graph.
    pub fn unsealed(root: &Path) -> Self {
        Self::new(root, Digest::default())
    }

    pub fn new(root: &Path, seal: Digest) -> Self {
        Self { path: root.join(".gosight"), seal }
    }

    pub fn graph_path(&self) -> PathBuf {
        self.path.join("graph.db")
    }

    /// Returns the path at which a graph is written before it is renamed into place.
    pub(super) fn unpublished_path(&self) -> PathBuf {
        self.path.join("graph.db.new")
    }

    pub(super) fn exists(&self) -> bool {
        is_plain_folder(&self.path)
    }

    /// Opens the lock file without locking it. It first creates the folder and its `.gitignore` if they are missing.
    fn open_lock_file(&self) -> io::Result<File> {
        if !self.exists()
            && let Err(error) = fs::create_dir(&self.path)
            // Another process may have created the folder in the meantime.
            && !self.exists()
        {
            return Err(error);
        }
        let (ignore, lock) = (self.path.join(".gitignore"), self.path.join("lock"));
        // A killed process or a full disk may have left `.gitignore` empty.
        if ignore.symlink_metadata().ok().is_none_or(|found| found.is_file() && found.len() == 0) {
            fs::write(ignore, "*\n")?;
        }
        if lock.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
            fs::remove_file(&lock)?;
        }
        // Windows cannot lock a file that is open only for appending.
        File::options().read(true).append(true).create(true).open(lock)
    }

    /// Takes the lock. If another writer holds it, this calls `on_wait` and then blocks. If locking fails for another
    /// reason, as on a file system without locks, this succeeds without excluding other writers.
    pub fn lock(&self, on_wait: impl FnOnce()) -> Result<Lock> {
        let unwritable = |error| Error::Unwritable(format!("{}: {error}", self.path.display()));
        let file = self.open_lock_file().map_err(unwritable)?;
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            on_wait();
            file.lock().map_err(unwritable)?;
        }
        Ok(Lock { _held: file })
    }

    /// Takes the lock without blocking. Returns `None` if the folder does not exist, or the lock cannot be taken.
    pub fn try_lock(&self) -> Option<Lock> {
        if !self.exists() {
            return None;
        }
        let file = self.open_lock_file().ok()?;
        file.try_lock().ok()?;
        Some(Lock { _held: file })
    }

    /// Opens a database of this folder, and fails unless it has the seal. Returns `None` if there is no such file.
    fn connect(&self, path: &Path) -> Result<Option<Connection>> {
        if !self.exists() || !is_plain_file(path) {
            return Ok(None);
        }
        let connection = database::open_published(path, self.seal)?;
        if read_meta(&connection, "seal")? != self.seal.to_string().as_bytes() {
            return Err(database::wrong_seal());
        }
        Ok(Some(connection))
    }

    /// Returns a value from the published graph's `meta` table, whatever the graph's format, or `None` on any failure.
    fn published_meta(&self, name: &str) -> Option<Vec<u8>> {
        let connection = self.connect(&self.graph_path()).ok().flatten()?;
        read_meta(&connection, name).ok()
    }

    /// Returns the published graph, or `None` if there is none yet.
    pub fn graph(&self) -> Result<Option<Graph>> {
        self.graph_at(self.graph_path())
    }

    /// Returns the baseline, which is the graph of the last `gosight build`, if it can be used.
    pub fn baseline(&self) -> Option<Graph> {
        self.graph_at(self.path.join("baseline.db")).ok().flatten()
    }

    /// Returns the most recent baseline whose sources differ from the current baseline's, if it can be used.
    pub fn earlier_baseline(&self) -> Option<Graph> {
        self.graph_at(self.path.join("earlier.db")).ok().flatten()
    }

    /// Keeps the published graph as the baseline, which later refreshes leave alone. `sources` is that graph's source
    /// fingerprint. The previous baseline becomes the earlier baseline if its sources differ. A published file never
    /// changes, so a hard link serves as the copy where links are supported.
    pub fn keep_baseline(&self, _: &Lock, sources: Digest) -> Result<()> {
        let (new, baseline) = (self.path.join("baseline.db.new"), self.path.join("baseline.db"));
        if self.baseline().is_some_and(|graph| graph.catalog.source_fingerprint != sources) {
            platform::rename(&baseline, &self.path.join("earlier.db"))?;
        }
        let _ = fs::remove_file(&new);
        if let Some(amended) = self.amended_graph() {
            self.write_copy(&amended, new.clone())?;
        } else if fs::hard_link(self.graph_path(), &new).is_err() {
            let copy = || io::copy(&mut File::open(self.graph_path())?, &mut recreate_file(&new)?);
            if let Err(error) = copy() {
                let _ = fs::remove_file(&new);
                return Err(error.into());
            }
        }
        platform::rename(&new, &baseline)?;
        // A rename leaves both names in place if they are already links to the same file.
        let _ = fs::remove_file(new);
        Ok(())
    }

    /// Opens the graph at a path, or returns `None` if there is no such file. Fails unless the graph has the seal and
    /// the current format and source policy (the rules for which files are read).
    pub(super) fn graph_at(&self, path: PathBuf) -> Result<Option<Graph>> {
        let Some(connection) = self.connect(&path)? else { return Ok(None) };
        if read_meta(&connection, "format")? != FORMAT_VERSION.to_string().as_bytes() {
            return Err(Error::OtherFormat);
        }
        if read_meta(&connection, "policy")? != SOURCE_POLICY_VERSION.to_string().as_bytes() {
            return Err(Error::OtherPolicy);
        }
        // The edition is read first, so that a newer amendment can only make it look outdated.
        let database_edition = read_meta(&connection, "edition")?;
        let edition = self.edition_with_amendment(&database_edition);
        // The baseline may be a link to the same database, and stays as it was built.
        let amendment = if path == self.graph_path() { self.amendment(&database_edition) } else { None };
        let checksums = Checksums::read(&connection)?;
        let rows = Rows::new(connection, checksums, amendment.unwrap_or_default());
        let catalog = catalog::read(&rows)?;
        let mut graph = Graph::new(rows, Some(path), catalog);
        graph.edition = Some(edition);
        Ok(Some(graph))
    }

    /// Returns the published graph if its database alone does not hold it.
    fn amended_graph(&self) -> Option<Graph> {
        self.amendment(&self.published_meta("edition")?)?;
        self.graph().ok().flatten()
    }

    fn amendment(&self, database_edition: &[u8]) -> Option<Amendment> {
        self.read_keyed(AMENDMENT, Digest::of_bytes(database_edition))
    }

    /// Reports whether `rows` are read from the published database, or from a link to it.
    pub(super) fn has_database_of(&self, rows: &Rows) -> bool {
        read_meta(&rows.connection(), "edition").is_ok_and(|own| self.published_meta("edition") == Some(own))
    }

    /// Publishes the amendment of `rows`, whose database must be the published one.
    pub(super) fn save_amendment(&self, lock: &Lock, rows: &Rows) -> Result<()> {
        let key = Digest::of_bytes(&read_meta(&rows.connection(), "edition")?);
        Ok(self.save_keyed(lock, AMENDMENT, key, &rows.amendment)?)
    }

    /// Writes a graph to `path` as one database. The folder's lock must be held.
    pub(super) fn write_copy(&self, graph: &Graph, path: PathBuf) -> Result<()> {
        database_writer::write(self, Some(path), Some(graph), &graph.rows.amendment).map(drop)
    }

    /// Reports whether the published graph differs from `graph`, where `None` means no graph.
    pub fn has_published_since(&self, graph: Option<&Graph>) -> bool {
        self.edition().as_ref() != graph.and_then(|graph| graph.edition.as_ref())
    }

    /// Returns bytes that identify the published graph, and that change with every publication.
    pub fn edition(&self) -> Option<Vec<u8>> {
        Some(self.edition_with_amendment(&self.published_meta("edition")?))
    }

    /// `database_edition` is the random bytes that each database gets when it is written.
    fn edition_with_amendment(&self, database_edition: &[u8]) -> Vec<u8> {
        codec::encode(&(database_edition, Stamp::of_path(&self.path.join(AMENDMENT))))
    }

    /// Publishes a graph that was built in memory, with the [stamps](Self::stamps) of its scan. Fails at once if
    /// another writer holds the lock.
    pub fn publish_copy(&self, graph: &Graph, scan: &Scan) -> Result<()> {
        let unwritable = |error: &dyn std::fmt::Display| Error::Unwritable(format!("{}: {error}", self.path.display()));
        let file = self.open_lock_file().map_err(|error| unwritable(&error))?;
        file.try_lock().map_err(|_| unwritable(&"another process is writing to it"))?;
        let lock = Lock { _held: file };
        self.write_copy(graph, self.graph_path())?;
        let settings = serde_json::to_vec(&self.settings().unwrap_or_default()).map_err(io::Error::from)?;
        save_settings(&self.graph_path(), &settings)?;
        self.save_all_stamps(&lock, scan);
        Ok(())
    }

    /// Returns the settings of the last build.
    ///
    /// They are stored as JSON, so that they survive a change of the graph's format. They are also kept in a file of
    /// their own, since the graph's seal no longer matches once the cache is replaced or the repository is moved.
    pub fn settings(&self) -> Option<BuildSettings> {
        let json = self.published_meta("settings").or_else(|| read_settings(&self.path))?;
        serde_json::from_slice(&json).ok()
    }

    /// Returns the bytes that a sealed file starts with.
    fn sealed_prefix(&self, key: Digest) -> Vec<u8> {
        codec::encode(&(FORMAT_VERSION, self.seal, key))
    }

    /// Returns the value that [`Self::save_sealed`] stored under a name. Returns `None` if the file is missing or
    /// damaged, or has another seal or format version.
    pub fn read_sealed<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.read_keyed(name, Digest::default())
    }

    /// Stores a derived value in the file `name`, after the format version and the seal.
    pub fn save_sealed(&self, lock: &Lock, name: &str, value: &impl Serialize) -> io::Result<()> {
        self.save_keyed(lock, name, Digest::default(), value)
    }

    /// Like [`Self::read_sealed`], but also returns `None` if the value was stored with another key.
    pub fn read_keyed<T: DeserializeOwned>(&self, name: &str, key: Digest) -> Option<T> {
        let (path, prefix) = (self.path.join(name), self.sealed_prefix(key));
        if !self.exists() || !is_plain_file(&path) {
            return None;
        }
        let (mut file, mut bytes) = (File::open(path).ok()?, vec![0; prefix.len()]);
        file.read_exact(&mut bytes).ok()?;
        if bytes != prefix {
            return None;
        }
        file.read_to_end(&mut bytes).ok()?;
        codec::unpack(&bytes[prefix.len()..])
    }

    /// Like [`Self::save_sealed`], for a value that was made from the inputs whose digest is `key`.
    pub fn save_keyed(&self, _: &Lock, name: &str, key: Digest, value: &impl Serialize) -> io::Result<()> {
        let (prefix, packed) = (self.sealed_prefix(key), codec::pack_uncompressed(value));
        write_atomically(&self.path.join(name), |file| file.write_all(&prefix).and_then(|()| file.write_all(&packed.0)))
    }

    /// Returns the path of a subfolder such as `views`, or `None` if it is missing or is a link.
    pub fn subfolder(&self, name: &str) -> Option<PathBuf> {
        let path = self.path.join(name);
        if self.exists() && is_plain_folder(&path) { Some(path) } else { None }
    }

    /// Returns the file names in a subfolder that end in `suffix`, without that suffix.
    pub fn saved_names(&self, subfolder: &str, suffix: &str) -> BTreeSet<String> {
        let Some(Ok(entries)) = self.subfolder(subfolder).map(fs::read_dir) else { return BTreeSet::new() };
        let stem = |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(suffix)?.to_owned());
        entries.flatten().filter_map(stem).collect()
    }

    /// Returns the path of a subfolder, which it creates if needed.
    pub fn make_subfolder(&self, _: &Lock, name: &str) -> io::Result<PathBuf> {
        if let Some(path) = self.subfolder(name) {
            return Ok(path);
        }
        let path = self.path.join(name);
        fs::create_dir(&path)?;
        Ok(path)
    }
}
