//! Stamps: hashes of a file's `stat` data, which detect a change without reading the file.

use std::fs::Metadata;
#[cfg(unix)]
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

#[cfg(unix)]
use rustix::fs::{AtFlags, Mode, OFlags, Stat, fstat, openat, statat};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// A hash of a file's size and times and, on Unix, its mode and inode. As in git's index, a file with an unchanged
/// stamp is taken to be unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp(#[serde(with = "postcard::fixint::le")] u64);

impl Stamp {
    /// The stamp of a missing file.
    const ABSENT: Self = Self(1);
    /// Equals no file's stamp, so a file that is recorded with it is read again at the next check.
    pub const UNSETTLED: Self = Self(0);

    pub fn of(metadata: &Metadata) -> Self {
        StatData::of(metadata).stamp()
    }

    /// Returns the file's stamp, or [`Self::UNSETTLED`] if the file changed so recently that another change could fall
    /// in the same tick of the file system's clock.
    pub fn settled(metadata: &Metadata) -> Self {
        let data = StatData::of(metadata);
        // A time in whole seconds suggests a coarse clock, such as the two-second clock of FAT.
        let tick = if data.changed_ns % NANOS_PER_SECOND == 0 { 2 * NANOS_PER_SECOND } else { NANOS_PER_SECOND / 50 };
        let age = nanoseconds(SystemTime::now()) - data.changed_ns;
        if age.abs() < tick { Self::UNSETTLED } else { data.stamp() }
    }

    /// Returns the stamp of the file at `path`, following symlinks. A missing file has a stamp too.
    pub fn of_path(path: &Path) -> Self {
        path.metadata().map_or(Self::ABSENT, |metadata| Self::of(&metadata))
    }

    /// Returns [`Self::of_path`], or [`Self::UNSETTLED`] if the file has only just changed.
    pub fn settled_at(path: &Path) -> Self {
        path.metadata().map_or(Self::ABSENT, |metadata| Self::settled(&metadata))
    }
}

/// Compares the folders and files below a root with their stamps. It is made for one pass over them, since the root may
/// be replaced between passes.
#[cfg(unix)]
pub(super) struct StampChecker {
    /// The open root, which spares the kernel resolving its path for each file. `None` if it cannot be opened.
    root: Option<OwnedFd>,
}

#[cfg(not(unix))]
pub(super) struct StampChecker {
    root: std::path::PathBuf,
}

#[cfg(unix)]
impl StampChecker {
    /// For fewer files, opening and closing their folder costs more than resolving its path for each.
    const MIN_FILES_TO_OPEN_FOLDER: usize = 8;

    pub fn new(root: &Path) -> Self {
        Self { root: open_folder(rustix::fs::CWD, root) }
    }

    /// Reports whether `folder`, a path from the root, has `stamp`, and each of the named `files` in it has its own.
    pub fn is_unchanged<'a>(
        &self,
        folder: &str,
        stamp: Stamp,
        mut files: impl ExactSizeIterator<Item = (&'a str, Stamp)>,
    ) -> bool {
        let Some(root) = &self.root else { return false };
        let folder = if folder.is_empty() { "." } else { folder };
        let has =
            |stat: rustix::io::Result<Stat>, stamp| stat.is_ok_and(|stat| StatData::of_stat(&stat).stamp() == stamp);
        if files.len() >= Self::MIN_FILES_TO_OPEN_FOLDER {
            let Some(opened) = open_folder(root, folder.as_ref()) else { return false };
            return has(fstat(&opened), stamp)
                && files.all(|(name, stamp)| has(statat(&opened, name, AtFlags::SYMLINK_NOFOLLOW), stamp));
        }
        let mut path = format!("{folder}/");
        has(statat(root, folder, AtFlags::empty()), stamp)
            && files.all(|(name, stamp)| {
                path.truncate(folder.len() + 1);
                path.push_str(name);
                has(statat(root, &path, AtFlags::SYMLINK_NOFOLLOW), stamp)
            })
    }
}

#[cfg(not(unix))]
impl StampChecker {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    pub fn is_unchanged<'a>(
        &self,
        folder: &str,
        stamp: Stamp,
        mut files: impl Iterator<Item = (&'a str, Stamp)>,
    ) -> bool {
        let folder = self.root.join(folder);
        Stamp::of_path(&folder) == stamp
            && files.all(|(name, stamp)| {
                folder.join(name).symlink_metadata().is_ok_and(|metadata| Stamp::of(&metadata) == stamp)
            })
    }
}

/// Opens the folder at `path`, which is absolute or relative to `parent`, for looking up the files in it.
#[cfg(unix)]
fn open_folder(parent: impl AsFd, path: &Path) -> Option<OwnedFd> {
    // A folder that is opened only as a path costs the kernel much less.
    #[cfg(target_os = "linux")]
    let access = OFlags::PATH;
    #[cfg(not(target_os = "linux"))]
    let access = OFlags::RDONLY;
    openat(parent, path, access | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok()
}

/// Returns the nanoseconds since the Unix epoch, or 0 for an earlier time.
fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

/// The metadata that a stamp hashes. Stamps are stored, so a change to the hash needs a new `FORMAT_VERSION`.
#[cfg(unix)]
struct StatData {
    /// The ctime, in nanoseconds since the Unix epoch.
    changed_ns: i64,
    size: u64,
    inode: u64,
    mode: u64,
    mtime: u64,
    mtime_nsec: u64,
}

/// The metadata that a stamp hashes. Times are in nanoseconds since the Unix epoch.
#[cfg(not(unix))]
struct StatData {
    changed_ns: i64,
    size: u64,
    created_ns: u64,
}

impl StatData {
    #[cfg(unix)]
    fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self {
            changed_ns: metadata.ctime().saturating_mul(NANOS_PER_SECOND).saturating_add(metadata.ctime_nsec()),
            size: metadata.len(),
            inode: metadata.ino(),
            mode: metadata.mode().into(),
            mtime: metadata.mtime() as u64,
            mtime_nsec: metadata.mtime_nsec() as u64,
        }
    }

    #[cfg(unix)]
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
    fn of_stat(stat: &Stat) -> Self {
        Self {
            changed_ns: (stat.st_ctime as i64)
                .saturating_mul(NANOS_PER_SECOND)
                .saturating_add(stat.st_ctime_nsec as i64),
            size: stat.st_size as u64,
            inode: stat.st_ino as u64,
            mode: stat.st_mode as u64,
            mtime: stat.st_mtime as u64,
            mtime_nsec: stat.st_mtime_nsec as u64,
        }
    }

    #[cfg(not(unix))]
    fn of(metadata: &Metadata) -> Self {
        Self {
            changed_ns: metadata.modified().map_or(0, nanoseconds),
            size: metadata.len(),
            created_ns: metadata.created().map_or(0, nanoseconds) as u64,
        }
    }

    fn stamp(&self) -> Stamp {
        #[cfg(unix)]
        let fields = [self.changed_ns as u64, self.size, self.inode, self.mode, self.mtime, self.mtime_nsec];
        #[cfg(not(unix))]
        let fields = [self.changed_ns as u64, self.size, self.created_ns];
        // 0 and 1 are reserved for `Stamp::UNSETTLED` and `Stamp::ABSENT`.
        Stamp(xxh3_64(fields.map(u64::to_le_bytes).as_flattened()).max(2))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_and_its_files_are_stamped_as_their_paths_are() {
        for (folder, count) in [("", 1), ("", 20), ("a/b", 2), ("a/b", 20), ("../beside", 2)] {
            let temporary = tempfile::tempdir().unwrap();
            let root = temporary.path().join("root");
            std::fs::create_dir(&root).unwrap();
            let absolute = root.join(folder);
            std::fs::create_dir_all(&absolute).unwrap();
            let names: Vec<_> = (0..count).map(|number| format!("{number}.go")).collect();
            let write = |name: &str, text: &str| {
                std::fs::write(absolute.join(name), text).unwrap();
                Stamp::of_path(&absolute.join(name))
            };
            let files: Vec<_> = names.iter().map(|name| (name.as_str(), write(name, "a"))).collect();
            let (stamp, checker) = (Stamp::of_path(&absolute), StampChecker::new(&root));
            assert!(checker.is_unchanged(folder, stamp, files.iter().copied()));
            assert!(!checker.is_unchanged(folder, Stamp::ABSENT, files.iter().copied()));
            assert!(!StampChecker::new(&root.join("gone")).is_unchanged(folder, stamp, files.iter().copied()));
            write(&names[count - 1], "ab");
            assert!(!checker.is_unchanged(folder, stamp, files.iter().copied()));
        }
    }
}
