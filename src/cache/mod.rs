//! The per-user content-addressed cache, which worktrees and branches share.
//!
//! It is safe to delete at any time. Whatever is read from it is checked, and
//! what fails the check is computed again.

mod eviction;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::{NamedTempFile, TempDir};

use crate::model::{Digest, codec};

pub use eviction::Usage;

const TOKEN: &str = "token";
const DEFAULT_LIMIT: u64 = 2 << 30;
/// An entry's time says when it was last used, to within this.
const TOUCH_INTERVAL: Duration = Duration::from_secs(3600);

#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    token: Vec<u8>,
    limit: u64,
    written: AtomicU64,
    /// Stands in for a cache that cannot be written, for the life of the process.
    stand_in: Option<(TempDir, String)>,
}

impl Cache {
    /// Opens `GOSIGHT_CACHE`, or `gosight` in the user's cache folder.
    pub fn open() -> io::Result<Self> {
        let opened = usual_folder().and_then(|folder| {
            Self::at(&folder).map_err(|error| io::Error::other(format!("{}: {error}", folder.display())))
        });
        opened.or_else(|cause| {
            let temporary = TempDir::with_prefix("gosight-")?;
            let cache = Self::at(temporary.path())?;
            Ok(Self { stand_in: Some((temporary, cause.to_string())), ..cache })
        })
    }

    /// Creates nothing. Without a token it has a random one, so that no graph is trusted.
    pub fn as_it_is() -> io::Result<Self> {
        let folder = usual_folder().ok();
        let token = folder.as_ref().and_then(|folder| fs::read(folder.join(TOKEN)).ok());
        Ok(Self::with_token(&folder.unwrap_or_default(), token.map_or_else(secret, Ok)?))
    }

    fn at(folder: &Path) -> io::Result<Self> {
        Ok(Self::with_token(folder, token(folder)?))
    }

    fn with_token(folder: &Path, token: Vec<u8>) -> Self {
        let limit = std::env::var("GOSIGHT_CACHE_LIMIT").ok().and_then(|text| text.parse::<bytesize::ByteSize>().ok());
        Self {
            folder: folder.to_owned(),
            token,
            limit: limit.map_or(DEFAULT_LIMIT, |size| size.as_u64()),
            written: AtomicU64::new(0),
            stand_in: None,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Why a temporary folder is used in place of the cache, if one is.
    pub fn problem(&self) -> Option<&str> {
        self.stand_in.as_ref().map(|(_, cause)| cause.as_str())
    }

    /// Proof that this user made something for this root, which a checkout cannot bring along.
    pub fn seal(&self, root: &Path) -> Digest {
        Digest::of(&(&self.token, root.as_os_str().as_encoded_bytes()))
    }

    pub fn objects(&self) -> PathBuf {
        self.folder.join("objects")
    }

    pub fn helpers(&self) -> PathBuf {
        self.folder.join("helper")
    }

    /// The helper keeps export data in the same way.
    fn path(&self, key: Digest) -> PathBuf {
        let name = key.to_string();
        self.objects().join(&name[..1]).join(name)
    }

    pub fn get<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        let path = self.path(key);
        let (stored_under, value): (Digest, T) = codec::unpack(&fs::read(&path).ok()?)?;
        (stored_under == key && touch(&path)).then_some(value)
    }

    /// A value that cannot be stored is computed again next time.
    pub fn put(&self, key: Digest, value: &impl Serialize) {
        let bytes = codec::pack(&(key, value)).0;
        let path = self.path(key);
        let stored = path.parent().map(|folder| {
            let mut file = NamedTempFile::new_in(folder)
                .or_else(|_| fs::create_dir_all(folder).and_then(|()| NamedTempFile::new_in(folder)))?;
            file.write_all(&bytes)?;
            file.persist(&path).map_err(io::Error::from)
        });
        if let Some(Ok(_)) = stored {
            self.written.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        }
    }

    /// Whether export data is there, which counts as a use of it.
    pub fn has_export(&self, digest: Digest) -> bool {
        touch(&self.path(digest))
    }

    pub fn export_is_whole(&self, digest: Digest) -> bool {
        fs::read(self.path(digest)).is_ok_and(|bytes| Digest::of_bytes(&bytes) == digest)
    }

    /// Counts export data that the helper wrote.
    pub fn adopt_export(&self, digest: Digest) {
        self.written.fetch_add(self.path(digest).metadata().map_or(0, |metadata| metadata.len()), Ordering::Relaxed);
    }
}

/// Marks a file as used. Returns whether it exists.
pub fn touch(path: &Path) -> bool {
    let Ok(modified) = path.metadata().and_then(|metadata| metadata.modified()) else { return false };
    if modified.elapsed().is_ok_and(|age| age > TOUCH_INTERVAL) {
        // A file that cannot be marked is only evicted sooner.
        let _ = fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    }
    true
}

fn usual_folder() -> io::Result<PathBuf> {
    let configured = std::env::var_os("GOSIGHT_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = configured.or_else(|| Some(dirs::cache_dir()?.join("gosight")));
    std::path::absolute(folder.ok_or_else(|| io::Error::other("there is no home folder"))?)
}

fn secret() -> io::Result<Vec<u8>> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(secret).into_bytes())
}

fn token(folder: &Path) -> io::Result<Vec<u8>> {
    let path = folder.join(TOKEN);
    if !path.exists() {
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(&secret()?)?;
        // If another process was first, its token is the one.
        let _ = file.persist_noclobber(&path);
    }
    fs::read(path)
}
