//! The few folders in which a scan differs from the saved one, so that an edit need not save the others again.

use serde::{Deserialize, Serialize};

use super::Scan;
use super::scanned_folder::ScannedFolder;
use crate::model::Digest;

/// With more changed folders, the whole scan is saved again, since every command reads the changes too.
const MAX_FOLDERS: usize = 64;

/// Folders with the files and headers that they have in the saved scan, but with other contents or stamps.
#[derive(Serialize, Deserialize)]
pub struct ScanChanges {
    folders: Vec<ScannedFolder>,
    /// The scan's source fingerprint once these folders are applied.
    source_fingerprint: Digest,
}

impl Scan {
    /// Completes a scan that has just been loaded. `changes` must have been saved under this scan's source fingerprint.
    pub fn loaded_with(mut self, changes: Option<ScanChanges>) -> Self {
        self.loaded_fingerprint = Some(self.source_fingerprint);
        let Some(changes) = changes else { return self };
        for changed in changes.folders {
            if let Ok(index) = self.folders.binary_search_by(|folder| folder.path.cmp(&changed.path)) {
                self.folders[index] = ScannedFolder { is_changed: true, ..changed };
            }
        }
        self.source_fingerprint = changes.source_fingerprint;
        self
    }

    /// Returns the source fingerprint of the whole scan that was loaded, and the changes since. Returns `None` if they
    /// are many, or are not only to the contents and stamps of the repository's own files.
    pub fn changes_since_loaded(&self) -> Option<(Digest, ScanChanges)> {
        let loaded_fingerprint = self.loaded_fingerprint?;
        let changed: Vec<_> = self.folders.iter().filter(|folder| folder.is_changed).collect();
        if changed.len() > MAX_FOLDERS || self.watched.iter().any(|folder| folder.is_changed) {
            return None;
        }
        let folders = changed.into_iter().cloned().collect();
        Some((loaded_fingerprint, ScanChanges { folders, source_fingerprint: self.source_fingerprint }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::codec;
    use crate::repo::{Root, Trust};

    #[test]
    fn the_saved_scan_with_its_changes_is_the_updated_scan() {
        let folder = tempfile::tempdir().unwrap();
        let root = Root::at(folder.path());
        let write = |path: &str, text: &str| {
            std::fs::create_dir_all(root.absolute(path).parent().unwrap()).unwrap();
            std::fs::write(root.absolute(path), text).unwrap();
            // A stamp is recorded only once its file or folder is older than a tick of the clock.
            std::thread::sleep(std::time::Duration::from_millis(50));
        };
        for path in ["a/a.go", "b/b.go", "c/c.go"] {
            write(path, "package p\n");
        }
        let mut saved = Scan::default();
        saved.update(&root, Trust::Stamps);
        assert!(saved.changes_since_loaded().is_none());

        let mut scan = saved.clone().loaded_with(None);
        for (path, changed_count) in [("a/a.go", 1), ("c/c.go", 2), ("a/a.go", 2)] {
            write(path, &format!("package p\n\nvar _ = {changed_count}\n"));
            scan.update(&root, Trust::Stamps);
            let (key, changes) = scan.changes_since_loaded().unwrap();
            assert_eq!((key, changes.folders.len()), (saved.source_fingerprint(), changed_count));
            let loaded = saved.clone().loaded_with(Some(changes));
            assert_eq!(codec::encode(&loaded), codec::encode(&scan));
            scan = loaded;
        }

        write("b/b.go", "package p\n\nimport \"fmt\"\n");
        scan.update(&root, Trust::Stamps);
        assert!(scan.changes_since_loaded().is_none());
    }
}
