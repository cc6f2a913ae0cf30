//! The per-user content-addressed cache, which worktrees and branches share.
//!
//! The cache is safe to delete at any time. Every value read from it is verified, and is computed again if it is
//! damaged. The cache also holds the builds of the Go helper (the type-checking program), and the export data that the
//! helper writes.

mod eviction; // measures the cache, and keeps it under its size limit
mod scratch; // a locked folder for the temporary files of one process

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::{NamedTempFile, TempDir};

use crate::model::{Digest, codec};
use crate::platform;
use scratch::Scratch;

pub use eviction::Usage;

/// The name of the file that holds the user's token.
const TOKEN: &str = "token";
const TOKEN_BYTES: usize = 32;
/// The size limit in bytes (2 GiB), unless `GOSIGHT_CACHE_LIMIT` sets another.
const DEFAULT_LIMIT: u64 = 2 << 30;
/// A use of an entry updates its modification time only if that is older than this.
const TOUCH_INTERVAL: Duration = Duration::from_secs(3600);

/// An open cache folder.
#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    /// The user's random secret, in hex. See [`Self::seal`].
    token: Vec<u8>,
    /// The size limit of the entries, in bytes.
    limit: u64,
    /// The bytes that this process has added since the last [`Self::trim`].
    written: AtomicU64,
    /// This process's folder for temporary files, or `None` until it is first needed.
    scratch: Mutex<Option<Scratch>>,
    /// Why the default folder could not be used, if this cache is the fallback.
    problem: Option<String>,
}

impl Cache {
    /// Opens `GOSIGHT_CACHE`, or `gosight` in the user's cache folder. If that cannot be written, it falls back to a
    /// private folder in the system's temporary folder.
    pub fn open() -> io::Result<Self> {
        let opened = default_folder().and_then(|folder| {
            Self::at(&folder).map_err(|error| io::Error::other(format!("{}: {error}", folder.display())))
        });
        opened.or_else(|cause| {
            Ok(Self { problem: Some(cause.to_string()), ..Self::at(&platform::private_folder("gosight")?)? })
        })
    }

    /// Opens the cache without storing a token in it. If there is no stored token it uses a random one, so that no
    /// stored index of a repository is trusted.
    pub fn open_existing() -> io::Result<Self> {
        let default = default_folder().unwrap_or_default();
        let nearest_existing = default.ancestors().find(|folder| folder.exists());
        let is_usable = nearest_existing.is_some_and(|folder| folder.is_dir() && platform::can_write(folder));
        let fallback = if is_usable { None } else { platform::private_folder("gosight").ok() };
        let token = match fallback.as_deref().and_then(read_token).or_else(|| read_token(&default)) {
            Some(token) => token,
            None => random_token()?,
        };
        Ok(Self::with_token(&fallback.unwrap_or(default), token))
    }

    /// Opens the cache in `folder`, creating the folder and its token if needed.
    pub fn at(folder: &Path) -> io::Result<Self> {
        let mut cache = Self::with_token(folder, Vec::new());
        cache.token = match read_token(folder) {
            Some(token) => token,
            None => cache.create_token()?,
        };
        if !platform::can_write(folder) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(cache)
    }

    /// Writes a token in place of a missing or damaged one, and returns it. If another process wrote a token first,
    /// that token is kept.
    fn create_token(&self) -> io::Result<Vec<u8>> {
        let (mut file, path) = (NamedTempFile::new_in(self.scratch()?)?, self.folder.join(TOKEN));
        file.write_all(&random_token()?)?;
        if let Err(failure) = file.persist_noclobber(&path)
            && read_token(&self.folder).is_none()
        {
            failure.file.persist(&path)?;
        }
        fs::read(path)
    }

    fn with_token(folder: &Path, token: Vec<u8>) -> Self {
        let limit = std::env::var("GOSIGHT_CACHE_LIMIT").ok().and_then(|text| text.parse::<bytesize::ByteSize>().ok());
        Self {
            folder: folder.to_owned(),
            token,
            limit: limit.map_or(DEFAULT_LIMIT, |size| size.as_u64()),
            written: AtomicU64::new(0),
            scratch: Mutex::default(),
            problem: None,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Returns the reason that a temporary folder is used in place of the default cache, if one is.
    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    /// Returns this process's folder for temporary files. It is removed on exit, or by a later process if this one is
    /// killed.
    pub fn scratch(&self) -> io::Result<PathBuf> {
        let mut slot = self.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        let scratch = match slot.take().filter(Scratch::exists) {
            Some(scratch) => scratch,
            None => Scratch::new(&self.folder.join("tmp"))?,
        };
        Ok(slot.insert(scratch).path().to_owned())
    }

    pub fn temporary_folder(&self) -> io::Result<TempDir> {
        tempfile::Builder::new().prefix("dir").tempdir_in(self.scratch()?)
    }

    /// Returns a digest of the user's secret token and `root`. Stored data that carries this digest was made by this
    /// user for this root, since files that come with a checkout cannot know the token.
    pub fn seal(&self, root: &Path) -> Digest {
        Digest::of(&(&self.token, root.as_os_str().as_encoded_bytes()))
    }

    /// Returns the folder of the cache's entries.
    pub fn objects(&self) -> PathBuf {
        self.folder.join("objects")
    }

    /// Returns the folder of the helper binaries.
    pub fn helpers(&self) -> PathBuf {
        self.folder.join("helper")
    }

    /// Returns the file of an entry. The Go helper uses the same layout for export data.
    fn path(&self, key: Digest) -> PathBuf {
        let name = key.to_string();
        self.objects().join(&name[..1]).join(name)
    }

    /// Returns the value stored under `key` and marks it as used. Returns `None` if it is missing or damaged.
    pub fn get<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        let path = self.path(key);
        let (stored_under, value): (Digest, T) = codec::unpack(&fs::read(&path).ok()?)?;
        if stored_under == key && touch(&path) { Some(value) } else { None }
    }

    /// Stores a value under `key`. A failure is ignored, since the value can be computed again.
    pub fn put(&self, key: Digest, value: &impl Serialize) {
        let bytes = codec::pack(&(key, value)).0;
        let path = self.path(key);
        let store = || {
            let mut file = NamedTempFile::new_in(self.scratch()?)?;
            file.write_all(&bytes)?;
            file.persist(&path).or_else(|failed| {
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                failed.file.persist(&path).map_err(io::Error::from)
            })
        };
        if store().is_ok() {
            self.written.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        }
    }

    /// Reports whether the export data with this digest is in the cache, and marks it as used.
    pub fn has_export(&self, digest: Digest) -> bool {
        touch(&self.path(digest))
    }

    /// Reports whether the stored export data still hashes to `digest`.
    pub fn is_export_intact(&self, digest: Digest) -> bool {
        fs::read(self.path(digest)).is_ok_and(|bytes| Digest::of_bytes(&bytes) == digest)
    }

    /// Counts export data that the helper wrote toward the cache's size.
    pub fn count_export(&self, digest: Digest) {
        self.written.fetch_add(self.path(digest).metadata().map_or(0, |metadata| metadata.len()), Ordering::Relaxed);
    }
}

/// Marks a file as recently used. Returns whether it exists.
pub fn touch(path: &Path) -> bool {
    let Ok(modified) = path.metadata().and_then(|metadata| metadata.modified()) else { return false };
    if modified.elapsed().is_ok_and(|age| age > TOUCH_INTERVAL) {
        // A file that cannot be marked is only evicted sooner.
        let _ = fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    }
    true
}

fn default_folder() -> io::Result<PathBuf> {
    let configured = std::env::var_os("GOSIGHT_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = configured.or_else(|| Some(dirs::cache_dir()?.join("gosight")));
    std::path::absolute(folder.ok_or_else(|| io::Error::other("there is no home folder"))?)
}

fn random_token() -> io::Result<Vec<u8>> {
    Ok(platform::random_hex(TOKEN_BYTES)?.into_bytes())
}

fn read_token(folder: &Path) -> Option<Vec<u8>> {
    fs::read(folder.join(TOKEN))
        .ok()
        .filter(|token| token.len() == 2 * TOKEN_BYTES && token.iter().all(u8::is_ascii_hexdigit))
}
