use std::fs::Metadata;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::model::codec;

const SECOND: i64 = 1_000_000_000;

/// A hash of size, times, mode and inode: as for git, an unchanged stamp is an
/// unchanged file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp(#[serde(with = "postcard::fixint::le")] u64);

impl Stamp {
    /// The stamp of a missing file.
    const ABSENT: Self = Self(1);
    /// Matches nothing.
    pub const UNSETTLED: Self = Self(0);

    pub fn of(metadata: &Metadata) -> Self {
        Self(codec::quick_hash(&identity(metadata)).max(2))
    }

    /// As [`Self::of`], unless the file changed so recently that another change
    /// could fall in the same tick of the file system's clock.
    pub fn settled(metadata: &Metadata) -> Self {
        let (changed, _) = identity(metadata);
        let tick = if changed % SECOND == 0 { 2 * SECOND } else { SECOND / 50 };
        if (nanoseconds(SystemTime::now()) - changed).abs() < tick { Self::UNSETTLED } else { Self::of(metadata) }
    }

    pub fn of_path(path: &Path) -> Self {
        path.metadata().map_or(Self::ABSENT, |metadata| Self::of(&metadata))
    }

    /// As [`Self::of_path`], but unsettled if the file has only just changed.
    pub fn settled_at(path: &Path) -> Self {
        path.metadata().map_or(Self::ABSENT, |metadata| Self::settled(&metadata))
    }

    /// Whether a folder has this stamp, and some files in it theirs. The folder's path is walked only once.
    #[cfg(unix)]
    pub fn holds_with<'a>(self, folder: &Path, mut files: impl Iterator<Item = (&'a str, Self)>) -> bool {
        use rustix::fs::{AtFlags, Mode, OFlags, Stat, fstat, open, statat};
        #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
        let of = |stat: Stat| {
            let rest = [
                stat.st_size as u64,
                stat.st_ino as u64,
                stat.st_mode as u64,
                stat.st_mtime as u64,
                stat.st_mtime_nsec as u64,
            ];
            Self(
                codec::quick_hash(&(
                    (stat.st_ctime as i64).saturating_mul(SECOND).saturating_add(stat.st_ctime_nsec as i64),
                    rest,
                ))
                .max(2),
            )
        };
        open(folder, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).is_ok_and(|opened| {
            fstat(&opened).map(of) == Ok(self)
                && files.all(|(name, stamp)| statat(&opened, name, AtFlags::SYMLINK_NOFOLLOW).map(of) == Ok(stamp))
        })
    }

    #[cfg(not(unix))]
    pub fn holds_with<'a>(self, folder: &Path, mut files: impl Iterator<Item = (&'a str, Self)>) -> bool {
        Self::of_path(folder) == self
            && files.all(|(name, stamp)| {
                folder.join(name).symlink_metadata().is_ok_and(|metadata| Self::of(&metadata) == stamp)
            })
    }
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

/// The time of the last change, and the rest.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> (i64, [u64; 5]) {
    use std::os::unix::fs::MetadataExt;
    let rest =
        [metadata.len(), metadata.ino(), metadata.mode().into(), metadata.mtime() as u64, metadata.mtime_nsec() as u64];
    (metadata.ctime().saturating_mul(SECOND).saturating_add(metadata.ctime_nsec()), rest)
}

#[cfg(not(unix))]
fn identity(metadata: &Metadata) -> (i64, [u64; 2]) {
    let created = metadata.created().map_or(0, nanoseconds);
    (metadata.modified().map_or(0, nanoseconds), [metadata.len(), created as u64])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_and_its_files_are_stamped_as_their_paths_are() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.go");
        std::fs::write(&file, "a").unwrap();
        let (own, files) = (Stamp::of_path(folder.path()), [("a.go", Stamp::of_path(&file))]);
        assert!(own.holds_with(folder.path(), files.into_iter()));
        std::fs::write(&file, "ab").unwrap();
        assert!(!own.holds_with(folder.path(), files.into_iter()));
    }
}
