//! An update of a scan that pauses at the first edit, so that the edit can be type-checked while the other files are
//! still being compared with their stamps. In a large repository each of the two takes about as long as the other.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::scanned_folder::{ChangeLevel, ScannedFolder};
use super::stamp::StampChecker;
use super::{Root, Scan, Trust};
use crate::model::Digest;

/// While it looks ahead, a thread offers its core to the type checker after this many folders.
const FOLDERS_PER_YIELD: usize = 8;

/// The rest of an update. Until it is [finished](Self::finish), its scan may lack edits, and has an old fingerprint.
#[must_use]
pub struct PausedUpdate {
    /// The folders in which a file has new content.
    pub edited_folders: Vec<String>,
    /// Whether each folder is known to be up to date: first the repository's own, and then the watched ones.
    is_updated: Vec<bool>,
    /// The scan's source fingerprint, unless the rest of the update finds another edit.
    fingerprint: Option<Digest>,
}

impl Scan {
    /// Updates the scan until it finds a file with new content and its old header. Returns `None` if the update is
    /// complete, because there is no such file or because the set of files may have changed.
    pub fn update_until_edit(&mut self, root: &Root) -> Option<PausedUpdate> {
        let stamps = StampChecker::new(root.path());
        let mut changes = vec![None; self.folders.len() + self.watched.len()];
        let folders = self.folders.par_iter_mut().zip(&mut changes).with_min_len(16);
        folders.any(|(folder, change)| {
            *change.insert(folder.update(root, &stamps, Trust::Stamps)) >= ChangeLevel::Content
        });
        let is_updated: Vec<_> = changes.iter().map(Option::is_some).collect();
        let largest = changes.iter().flatten().copied().max().unwrap_or(ChangeLevel::Nothing);
        if largest != ChangeLevel::Content || !self.are_root_and_guards_unchanged(root) {
            self.update_rest(root, Trust::Stamps, &is_updated, largest);
            return None;
        }
        let edited = self.folders.iter().zip(changes).filter(|(_, change)| *change == Some(ChangeLevel::Content));
        let edited_folders = edited.map(|(folder, _)| folder.path.clone()).collect();
        Some(PausedUpdate { edited_folders, is_updated, fingerprint: None })
    }
}

impl PausedUpdate {
    /// Does the remaining work without changing the scan, which others may read meanwhile, until `stop` is set. It
    /// leaves one core to the type checker. Reports whether another folder has been edited.
    pub fn look_ahead(&mut self, scan: &Scan, root: &Root, stop: &AtomicBool) -> bool {
        self.fingerprint = Some(scan.compute_source_fingerprint());
        let stamps = StampChecker::new(root.path());
        let is_edited = |(index, (folder, is_updated)): (usize, (&ScannedFolder, &mut bool))| {
            if *is_updated || stop.load(Ordering::Relaxed) {
                return false;
            }
            // A thread of the type checker that wakes on this core would otherwise wait for a whole time slice.
            if index % FOLDERS_PER_YIELD == 0 {
                std::thread::yield_now();
            }
            *is_updated = folder.is_unchanged(root, &stamps);
            !*is_updated && folder.clone().update(root, &stamps, Trust::Stamps) >= ChangeLevel::Content
        };
        let threads = (rayon::current_num_threads() - 1).max(1);
        let folders_per_thread = self.is_updated.len().div_ceil(threads);
        let folders = scan.folders.par_iter().chain(&scan.watched).zip(&mut self.is_updated).enumerate();
        folders.with_min_len(folders_per_thread).any(is_edited)
    }

    /// Completes the update. Reports whether it found more than the edits in [`Self::edited_folders`].
    pub fn finish(self, scan: &mut Scan, root: &Root) -> bool {
        let Some(fingerprint) = self.fingerprint else {
            return scan.update_rest(root, Trust::Stamps, &self.is_updated, ChangeLevel::Content);
        };
        scan.source_fingerprint = fingerprint;
        scan.update_rest(root, Trust::Stamps, &self.is_updated, ChangeLevel::Stamp)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paused_update_ends_as_a_whole_one_and_reports_what_it_had_missed() {
        let with_body = "package p\n\nfunc f() {}\n";
        let later_edits = [
            ("b/b.go", "package p\n", false),
            ("b/b.go", with_body, true),
            ("b/b.go", "package p\n\nimport \"fmt\"\n", true),
            ("b/new.go", "package p\n", true),
        ];
        let cases = later_edits.into_iter().flat_map(|edit| [(edit, false), (edit, true)]);
        for ((later_file, later_text, is_missed), is_stopped) in cases {
            let folder = tempfile::tempdir().unwrap();
            let write = |path: &str, text: &str| std::fs::write(folder.path().join(path), text).unwrap();
            for name in ["a", "b"] {
                std::fs::create_dir(folder.path().join(name)).unwrap();
                write(&format!("{name}/{name}.go"), "package p\n");
            }
            // A stamp is recorded only once its file or folder is older than a tick of the clock.
            std::thread::sleep(std::time::Duration::from_millis(50));
            let (root, mut scan, mut whole) = (Root::at(folder.path()), Scan::default(), Scan::default());
            scan.update(&root, Trust::Stamps);
            write("a/a.go", with_body);
            write(later_file, later_text);

            let mut paused = scan.update_until_edit(&root).unwrap();
            assert_eq!(paused.edited_folders, ["a"]);
            assert_eq!(paused.look_ahead(&scan, &root, &is_stopped.into()), is_missed && !is_stopped);
            assert_eq!(paused.finish(&mut scan, &root), is_missed);
            whole.update(&root, Trust::Nothing);
            assert_eq!(scan.source_fingerprint(), whole.source_fingerprint());
            assert_eq!(scan.listing_hash(), whole.listing_hash());
        }
    }
}
