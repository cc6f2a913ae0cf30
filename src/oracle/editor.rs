//! Runs the helper in the mode in which it makes one refactoring.
//!
//! The messages of that mode belong to `refactor`. go-helper/edit/protocol.go defines them for the other side.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Oracle;
use super::helper::{Helper, HelperMode};
use crate::model::Progress;

/// A helper process that makes one refactoring. It is killed when this value is dropped.
pub struct Editor<'a> {
    helper: Helper,
    progress: &'a dyn Progress,
}

impl<'a> Editor<'a> {
    pub fn start(oracle: &Oracle, progress: &'a dyn Progress) -> Result<Self, String> {
        Ok(Self { helper: Helper::start_in_mode(oracle, HelperMode::Refactoring)?, progress })
    }

    pub fn send(&self, message: &impl Serialize) -> Result<(), String> {
        self.helper.send(message)
    }

    /// Waits for the helper's next message.
    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, String> {
        self.helper.receive(self.progress)
    }
}
