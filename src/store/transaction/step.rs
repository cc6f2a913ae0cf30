//! One step of a transaction: exchanging the file at a path for its other version, in either direction.
//!
//! Each version is either at the path or in its *slot*, a file in the transaction's folder. Where the files are is thus
//! the only record of progress, and a step that was interrupted can simply be run again.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use super::TransactionError;
use crate::model::Digest;
use crate::platform;
use crate::store::is_plain_file;

/// The change at one path. A digest is `None` if that version of the tree has no file there.
#[derive(Serialize, Deserialize)]
pub struct Step {
    pub path: String,
    pub old: Option<Digest>,
    pub new: Option<Digest>,
}

impl Step {
    pub fn at(path: &str) -> Self {
        Self { path: path.to_owned(), old: None, new: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Back,
}

/// A step with the absolute paths of its files.
pub struct StepFiles<'a> {
    pub step: &'a Step,
    pub path: PathBuf,
    pub old_slot: PathBuf,
    pub new_slot: PathBuf,
}

/// One version of a step's file.
struct Version<'a> {
    digest: Option<Digest>,
    slot: &'a Path,
}

impl Version<'_> {
    /// Reports whether the version has a file, which is not in its slot.
    fn is_out_of_slot(&self) -> bool {
        self.digest.is_some() && !is_plain_file(self.slot)
    }
}

/// Reports whether `path` is a plain file with this digest or, for `None`, whether nothing is there.
fn holds(path: &Path, digest: Option<Digest>) -> bool {
    match digest {
        Some(digest) => is_plain_file(path) && fs::read(path).is_ok_and(|bytes| Digest::of_bytes(&bytes) == digest),
        None => path.symlink_metadata().is_err(),
    }
}

/// Renames a file, and fails if `to` exists.
fn rename_to_free_name(from: &Path, to: &Path) -> io::Result<()> {
    let mut from = TempPath::try_from_path(from)?;
    from.disable_cleanup(true);
    from.persist_noclobber(to).map_err(|failure| failure.error)
}

impl StepFiles<'_> {
    /// Returns the version that leaves the path, and the one that takes its place.
    fn versions(&self, direction: Direction) -> [Version<'_>; 2] {
        let old = Version { digest: self.step.old, slot: &self.old_slot };
        let new = Version { digest: self.step.new, slot: &self.new_slot };
        if direction == Direction::Forward { [old, new] } else { [new, old] }
    }

    fn changed(&self) -> TransactionError {
        TransactionError::Changed(self.step.path.clone())
    }

    /// Fails unless the path holds the old version.
    pub fn require_unchanged(&self) -> Result<(), TransactionError> {
        if holds(&self.path, self.step.old) { Ok(()) } else { Err(self.changed()) }
    }

    /// Fails if the old version is in its slot, and has been written to.
    pub fn require_old_slot_unchanged(&self) -> Result<(), TransactionError> {
        if self.old_slot.exists() && !holds(&self.old_slot, self.step.old) { Err(self.changed()) } else { Ok(()) }
    }

    /// Reports whether the step has been taken, whatever has happened to the file since.
    pub fn is_taken(&self) -> bool {
        self.is_done(Direction::Forward)
    }

    fn is_done(&self, direction: Direction) -> bool {
        let [leaving, arriving] = self.versions(direction);
        // A file that the user has saved while the path was empty supersedes the old version.
        let is_superseded = direction == Direction::Back && is_plain_file(&self.path);
        !leaving.is_out_of_slot() && (!is_plain_file(arriving.slot) || is_superseded)
    }

    /// Reports whether [`Self::exchange`] would succeed: the path holds nothing that another program has written, or
    /// there is nothing left to do.
    pub fn can_exchange(&self, direction: Direction) -> bool {
        let [leaving, arriving] = self.versions(direction);
        let expected = if leaving.is_out_of_slot() { leaving.digest } else { None };
        self.is_done(direction) || holds(&self.path, expected) || holds(&self.path, arriving.digest)
    }

    /// Moves one version into its slot and the other to the path, as far as that is still to do.
    pub fn exchange(&self, direction: Direction) -> Result<(), TransactionError> {
        let [leaving, arriving] = self.versions(direction);
        // The user may have restored the file, as `git checkout` does.
        if self.is_done(direction) || holds(&self.path, arriving.digest) {
            return Ok(());
        }
        let failed = |error: io::Error| match error.kind() {
            ErrorKind::AlreadyExists | ErrorKind::NotFound => self.changed(),
            _ => TransactionError::Unwritable(self.step.path.clone(), error.to_string()),
        };
        if leaving.is_out_of_slot() {
            platform::rename(&self.path, leaving.slot).map_err(failed)?;
            if !holds(leaving.slot, leaving.digest) {
                rename_to_free_name(leaving.slot, &self.path).map_err(failed)?;
                return Err(self.changed());
            }
        }
        if is_plain_file(arriving.slot) {
            fs::create_dir_all(self.path.parent().unwrap_or(&self.path)).map_err(failed)?;
            rename_to_free_name(arriving.slot, &self.path).map_err(failed)?;
        }
        Ok(())
    }
}
