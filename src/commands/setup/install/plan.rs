//! The new content of one configuration file. `gosight install` computes the new content of every file before it writes
//! any file.

use super::FileChange;
use super::entry::{MergeError, MergeOutcome};
use crate::commands::Failure;
use crate::commands::shared::EditableConfig;

/// A configuration file as it was read, and the results of merging entries into it.
pub struct PlannedWrite {
    file: EditableConfig,
    /// The text after all merges, or `None` if none changed it.
    new_text: Option<String>,
    pub entries: Vec<PlannedEntry>,
}

/// The result of merging the server's entry, or one hook.
pub struct PlannedEntry {
    /// The hook's event, or `None` for the server.
    pub event: Option<&'static str>,
    pub change: FileChange,
    pub merged: MergeOutcome,
}

impl PlannedWrite {
    pub fn new(file: EditableConfig) -> Self {
        Self { file, new_text: None, entries: Vec::new() }
    }

    /// Runs `merge` on the file's text, as the earlier merges left it. Writes nothing.
    pub fn merge(
        &mut self,
        event: Option<&'static str>,
        merge: impl FnOnce(&str) -> Result<MergeOutcome, MergeError>,
    ) -> Result<(), Failure> {
        let outcome = match &self.new_text {
            Some(text) => merge(text),
            None => merge(&self.file.normalized_text()),
        };
        let mut merged = outcome.map_err(|error| self.file.invalid(error))?;
        let mut change = FileChange::Unchanged;
        if let Some(text) = merged.text.take() {
            self.new_text = Some(text);
            change = if self.file.exists() { FileChange::Updated } else { FileChange::Created };
        }
        self.entries.push(PlannedEntry { event, change, merged });
        Ok(())
    }

    /// Returns the file's path from the top of the checkout.
    pub fn file(&self) -> &'static str {
        self.file.name
    }

    /// Writes the file, unless it needs no change.
    pub fn write(&self) -> Result<(), Failure> {
        match &self.new_text {
            Some(text) => self.file.write(text),
            None => Ok(()),
        }
    }
}
