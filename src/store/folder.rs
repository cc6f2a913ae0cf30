//! `.gosight/`, which holds the published graph.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::graph::read_meta;
use super::{Error, Graph, Result, database};
use crate::model::codec::{self, FORMAT_VERSION, SOURCE_POLICY_VERSION};
use crate::model::{Digest, Settings};
use crate::repo::Root;

const STAMPS: &str = "stamps";
const SETTINGS: &str = "settings.json";

#[derive(Clone)]
pub struct Folder {
    pub(super) path: PathBuf,
    /// What is stored without it came from someone else, and is not read.
    pub(super) seal: Digest,
}

/// The right to write to the folder.
pub struct Lock {
    _held: File,
}

pub const NAME_RULE: &str = "use letters, digits, `.`, `_` and `-`, and start with a letter or digit";

pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
}

/// The time of saving, as RFC 3339.
pub(super) fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

pub fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
}

/// Creates a file anew, so that a link of its name is never written through.
pub(super) fn replace(path: &Path) -> io::Result<File> {
    if path.symlink_metadata().is_ok() {
        fs::remove_file(path)?;
    }
    File::create_new(path)
}

/// Replaces a file by one that is whole. The folder's lock must be held, since all its drafts have one name.
pub(super) fn by_draft(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let draft = path.with_file_name(".new");
    let written = replace(&draft).and_then(|mut file| write(&mut file)).and_then(|()| fs::rename(&draft, path));
    written.inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// For what cannot be derived again, and so must be on the disk before it takes its name.
pub fn save_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    by_draft(path, |file| file.write_all(bytes).and_then(|()| file.sync_all()))
}

fn read_settings(folder: &Path) -> Option<Vec<u8>> {
    if !folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        return None;
    }
    Root::at(folder).read(SETTINGS).ok()
}

/// Keeps the settings of the graph at a path in a file beside it. The folder's lock must be held.
pub(super) fn keep_settings(graph: &Path, json: &[u8]) -> io::Result<()> {
    let folder = graph.parent().unwrap_or(graph);
    if read_settings(folder).as_deref() == Some(json) {
        return Ok(());
    }
    by_draft(&folder.join(SETTINGS), |file| file.write_all(json))
}

impl Folder {
    /// For what users save, which needs no seal.
    pub fn of_saved(root: &Path) -> Self {
        Self::new(root, Digest::default())
    }

    pub fn new(root: &Path, seal: Digest) -> Self {
        Self { path: root.join(".gosight"), seal }
    }

    pub fn graph_path(&self) -> PathBuf {
        self.path.join("graph.db")
    }

    pub(super) fn draft_path(&self) -> PathBuf {
        self.path.join("graph.db.new")
    }

    pub(super) fn exists(&self) -> bool {
        self.path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    }

    fn lock_file(&self) -> io::Result<File> {
        if !self.exists() {
            fs::create_dir(&self.path).or_else(|error| if self.exists() { Ok(()) } else { Err(error) })?;
        }
        let (ignore, lock) = (self.path.join(".gitignore"), self.path.join("lock"));
        // A kill or a full disk may have left it empty.
        if ignore.symlink_metadata().ok().is_none_or(|found| found.is_file() && found.len() == 0) {
            fs::write(ignore, "*\n")?;
        }
        if lock.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
            fs::remove_file(&lock)?;
        }
        File::options().append(true).create(true).open(lock)
    }

    /// Waits for other writers, after calling `waiting`.
    pub fn lock(&self, waiting: impl FnOnce()) -> Result<Lock> {
        let unwritable = |error| Error::Unwritable(format!("{}: {error}", self.path.display()));
        let file = self.lock_file().map_err(unwritable)?;
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            waiting();
            file.lock().map_err(unwritable)?;
        }
        Ok(Lock { _held: file })
    }

    /// Unless there is no folder yet, or it is in use.
    pub fn try_lock(&self) -> Option<Lock> {
        let file = self.exists().then(|| self.lock_file().ok())??;
        file.try_lock().ok().map(|()| Lock { _held: file })
    }

    fn connect(&self, path: &Path) -> Result<Option<Connection>> {
        if !self.exists() || !is_plain_file(path) {
            return Ok(None);
        }
        let connection = database::open_published(path, self.seal)?;
        if read_meta(&connection, "seal")? != self.seal.to_string().as_bytes() {
            return Err(database::foreign());
        }
        Ok(Some(connection))
    }

    /// The published graph, if there is one.
    pub fn graph(&self) -> Result<Option<Graph>> {
        self.graph_at(self.graph_path())
    }

    /// The graph that [`Self::keep_baseline`] kept.
    pub fn baseline(&self) -> Option<Graph> {
        self.graph_at(self.path.join("baseline.db")).ok().flatten()
    }

    /// The last baseline before that one with other sources.
    pub fn earlier_baseline(&self) -> Option<Graph> {
        self.graph_at(self.path.join("earlier.db")).ok().flatten()
    }

    /// Keeps the published graph, of these sources, past later refreshes. It never changes, so a second name for it will do.
    pub fn keep_baseline(&self, _: &Lock, sources: Digest) -> Result<()> {
        let (new, baseline) = (self.path.join("baseline.db.new"), self.path.join("baseline.db"));
        if self.baseline().is_some_and(|graph| graph.catalog.source_fingerprint != sources) {
            fs::rename(&baseline, self.path.join("earlier.db"))?;
        }
        let _ = fs::remove_file(&new);
        fs::hard_link(self.graph_path(), &new)
            .or_else(|_| io::copy(&mut File::open(self.graph_path())?, &mut replace(&new)?).map(drop))
            .inspect_err(|_| drop(fs::remove_file(&new)))?;
        fs::rename(&new, baseline)?;
        // Renaming does nothing if both names are of one file already.
        let _ = fs::remove_file(new);
        Ok(())
    }

    pub(super) fn graph_at(&self, path: PathBuf) -> Result<Option<Graph>> {
        let Some(connection) = self.connect(&path)? else { return Ok(None) };
        if read_meta(&connection, "format")? != FORMAT_VERSION.to_string().as_bytes() {
            return Err(Error::OtherFormat);
        } else if read_meta(&connection, "policy")? != SOURCE_POLICY_VERSION.to_string().as_bytes() {
            return Err(Error::OtherPolicy);
        }
        Graph::new(connection, Some(path)).map(Some)
    }

    /// Whether the published graph is another than `graph`.
    pub fn has_published_since(&self, graph: Option<&Graph>) -> bool {
        self.edition() != graph.and_then(|graph| graph.edition().ok())
    }

    /// What tells the published graph from every other.
    pub fn edition(&self) -> Option<Vec<u8>> {
        read_meta(&self.connect(&self.graph_path()).ok()??, "edition").ok()
    }

    /// Publishes a graph that was built in memory. It does not wait for another writer.
    pub fn publish_copy(&self, graph: &Graph, stamps: &impl Serialize) -> Result<()> {
        let unwritable = |error: &dyn std::fmt::Display| Error::Unwritable(format!("{}: {error}", self.path.display()));
        let file = self.lock_file().map_err(|error| unwritable(&error))?;
        file.try_lock().map_err(|_| unwritable(&"another process is writing to it"))?;
        let lock = Lock { _held: file };
        graph.copy_as(&self.draft_path(), &self.graph_path())?;
        keep_settings(
            &self.graph_path(),
            &serde_json::to_vec(&self.settings().unwrap_or_default()).map_err(io::Error::from)?,
        )?;
        self.save_stamps(&lock, stamps);
        Ok(())
    }

    /// The settings of the last build. They are JSON, so that they outlive the graph's format. A graph is sealed
    /// to one cache and one path, so they are also kept in a file of their own, which outlives a change of either.
    pub fn settings(&self) -> Option<Settings> {
        let in_graph = || read_meta(&self.connect(&self.graph_path()).ok()??, "settings").ok();
        serde_json::from_slice(&in_graph().or_else(|| read_settings(&self.path))?).ok()
    }

    /// A derived value that this user stored here with this version.
    pub fn sealed<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let path = self.path.join(name);
        let bytes = (self.exists() && is_plain_file(&path)).then(|| fs::read(path).ok())??;
        codec::unpack(bytes.strip_prefix(&codec::encode(&(FORMAT_VERSION, self.seal))[..])?)
    }

    pub fn save_sealed(&self, _: &Lock, name: &str, value: &impl Serialize) -> io::Result<()> {
        let bytes = [codec::encode(&(FORMAT_VERSION, self.seal)), codec::pack_uncompressed(value).0].concat();
        by_draft(&self.path.join(name), |file| file.write_all(&bytes))
    }

    /// The stamps of the last scan, which only save time.
    pub fn stamps<T: DeserializeOwned>(&self) -> Option<T> {
        self.sealed(STAMPS)
    }

    pub fn save_stamps(&self, lock: &Lock, stamps: &impl Serialize) {
        let _ = self.save_sealed(lock, STAMPS, stamps);
    }

    /// A folder of what users save, if it is there and is no link.
    pub fn subfolder(&self, name: &str) -> Option<PathBuf> {
        Some(self.path.join(name)).filter(|path| self.exists() && path.symlink_metadata().is_ok_and(|it| it.is_dir()))
    }

    /// The names in such a folder that have an ending, without it, and sorted.
    pub fn saved_names(&self, folder: &str, ending: &str) -> BTreeSet<String> {
        let entries =
            self.subfolder(folder).and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(ending)?.to_owned())).collect()
    }

    pub fn make_subfolder(&self, _: &Lock, name: &str) -> io::Result<PathBuf> {
        let path = self.path.join(name);
        self.subfolder(name).map_or_else(|| fs::create_dir(&path).map(|()| path), Ok)
    }
}
