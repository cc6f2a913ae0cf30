//! An edit of a client's file, which is worked out before any file is written.

use super::Change;
use super::entry::{Merged, Problem};
use crate::commands::Failure;
use crate::commands::shared::Editable;

pub struct Plan {
    file: Editable,
    pub merged: Merged,
}

impl Plan {
    pub fn new(file: Editable, merge: impl FnOnce(&str) -> Result<Merged, Problem>) -> Result<Self, Failure> {
        let merged = merge(&file.plain()).map_err(|problem| file.invalid(problem))?;
        Ok(Self { file, merged })
    }

    pub fn file(&self) -> &'static str {
        self.file.name
    }

    pub fn change(&self) -> Change {
        match (&self.merged.text, self.file.exists()) {
            (None, _) => Change::Unchanged,
            (Some(_), false) => Change::Created,
            (Some(_), true) => Change::Updated,
        }
    }

    pub fn write(&self) -> Result<(), Failure> {
        self.merged.text.as_ref().map_or(Ok(()), |text| self.file.write(text))
    }
}
