//! Type-checks the first edit that a scan finds, while the scan goes on to compare the other files with their stamps.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Error;
use super::body_edits::CheckedEdits;
use super::refresh::Refresh;
use crate::model::{Progress, beside};
use crate::repo::{PausedUpdate, Scan};

/// Passes on the progress of a check, and cancels the check once it is known to be of only some of the edits.
struct EarlyCheck<'a> {
    progress: &'a dyn Progress,
    has_missed_edits: AtomicBool,
}

impl Progress for EarlyCheck<'_> {
    fn stage(&self, name: &'static str, steps: usize) {
        self.progress.stage(name, steps);
    }

    fn step(&self) {
        self.progress.step();
    }

    fn is_cancelled(&self) -> bool {
        self.has_missed_edits.load(Ordering::Relaxed) || self.progress.is_cancelled()
    }
}

impl<'g> Refresh<'g> {
    /// Like [`Self::check_body_edits`], for the edits that `paused` has found. The result, also an error, is void if
    /// [`PausedUpdate::finish`] finds more.
    pub(super) fn check_first_edits(
        &self,
        scan: &Scan,
        paused: &mut PausedUpdate,
    ) -> Result<Option<CheckedEdits<'g>>, Error> {
        let early = EarlyCheck { progress: self.index.progress, has_missed_edits: AtomicBool::new(false) };
        let (root, edited_folders) = (&self.index.root, paused.edited_folders.clone());
        let is_checked = AtomicBool::new(false);
        let look_ahead = || early.has_missed_edits.store(paused.look_ahead(scan, root, &is_checked), Ordering::Relaxed);
        let check = || {
            let edits = self.check_body_edits(scan, Some(&edited_folders), &early);
            is_checked.store(true, Ordering::Relaxed);
            edits
        };
        beside(look_ahead, check).1
    }
}
