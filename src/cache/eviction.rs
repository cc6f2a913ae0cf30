//! Keeps the cache under its limit by removing what was used longest ago.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use super::Cache;

/// A temporary file or a helper this old belongs to no one.
const ABANDONED: Duration = Duration::from_secs(3600);
const UNUSED_HELPER: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub entries: usize,
    pub bytes: u64,
    pub helpers: usize,
    pub helper_bytes: u64,
}

struct Stored {
    used: SystemTime,
    bytes: u64,
    path: PathBuf,
}

fn files_in(folder: &Path) -> impl Iterator<Item = Stored> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        Some(Stored { used: metadata.modified().ok()?, bytes: metadata.len(), path: entry.path() })
    })
}

impl Stored {
    fn is_temporary(&self) -> bool {
        self.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    }

    fn is_older_than(&self, age: Duration) -> bool {
        self.used.elapsed().is_ok_and(|elapsed| elapsed > age)
    }
}

impl Cache {
    fn stored(&self) -> Vec<Stored> {
        files_in(&self.objects()).flat_map(|shard| files_in(&shard.path)).collect()
    }

    pub fn usage(&self) -> Usage {
        let objects = self.stored();
        let helpers: Vec<_> = files_in(&self.helpers()).filter(|file| !file.is_temporary()).collect();
        let bytes = |files: &[Stored]| files.iter().map(|file| file.bytes).sum();
        Usage { entries: objects.len(), bytes: bytes(&objects), helpers: helpers.len(), helper_bytes: bytes(&helpers) }
    }

    /// Removes everything but the token, without which every graph would be rebuilt.
    pub fn clean(&self) -> io::Result<()> {
        [self.objects(), self.helpers()].iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)
    }

    /// Adds what this process wrote to a running total, and looks at the entries
    /// only when that passes the limit. Failures leave the work to the next run.
    pub fn trim(&self) {
        let written = self.written.swap(0, Ordering::Relaxed);
        if written == 0 {
            return;
        }
        let tally = self.objects().join("tally");
        let before = fs::read_to_string(&tally).ok().and_then(|text| text.parse::<u64>().ok());
        let total = before.map(|before| before.saturating_add(written)).filter(|&total| total <= self.limit);
        let _ = fs::write(tally, total.unwrap_or_else(|| self.evict()).to_string());
    }

    /// Returns the size that is left.
    fn evict(&self) -> u64 {
        let mut stored = self.stored();
        stored.sort_by_key(|file| file.used);
        let mut total: u64 = stored.iter().map(|file| file.bytes).sum();
        let goal = if total > self.limit { self.limit / 4 * 3 } else { total };
        for file in &stored {
            let unwanted = if file.is_temporary() { file.is_older_than(ABANDONED) } else { total > goal };
            if unwanted && fs::remove_file(&file.path).is_ok() {
                total -= file.bytes;
            }
        }
        total
    }

    /// Removes the helpers of toolchains long unused, and the remains of killed compilations.
    pub fn sweep_helpers(&self) {
        for file in files_in(&self.helpers()) {
            if file.is_older_than(if file.is_temporary() { ABANDONED } else { UNUSED_HELPER })
                && file.path.extension().is_none_or(|end| end != "lock")
            {
                let _ = fs::remove_file(&file.path).or_else(|_| fs::remove_dir_all(&file.path));
            }
        }
    }
}
