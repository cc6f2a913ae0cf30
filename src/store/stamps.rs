//! Stores the last scan of a repository: the file metadata that lets the next scan skip reading unchanged files.
//!
//! After edits to a few folders, only those folders are saved, in a second file. Failures are ignored, since stamps
//! only save time.

use std::fs;

use super::{Lock, StoreFolder};
use crate::repo::Scan;

const ALL_STAMPS: &str = "stamps";
const CHANGED_STAMPS: &str = "changed-stamps";

impl StoreFolder {
    pub fn stamps(&self) -> Option<Scan> {
        let scan: Scan = self.read_sealed(ALL_STAMPS)?;
        let changes = self.read_keyed(CHANGED_STAMPS, scan.source_fingerprint());
        Some(scan.loaded_with(changes))
    }

    pub fn save_stamps(&self, lock: &Lock, scan: &Scan) {
        match scan.changes_since_loaded() {
            Some((loaded_fingerprint, changes)) => {
                let _ = self.save_keyed(lock, CHANGED_STAMPS, loaded_fingerprint, &changes);
            }
            None => self.save_all_stamps(lock, scan),
        }
    }

    pub(super) fn save_all_stamps(&self, lock: &Lock, scan: &Scan) {
        let _ = fs::remove_file(self.path.join(CHANGED_STAMPS));
        let _ = self.save_sealed(lock, ALL_STAMPS, scan);
    }
}
