//! Amendments: small changes to a graph that are kept beside its database, so that an edit need not copy the database.
//!
//! One amendment holds all the changes since the database was written, and belongs to that database alone. Once it has
//! grown, its changes go into a copy of the database.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::keys::Slot;
use super::{MetaRows, PreparedPart};

/// Every command reads the whole amendment, and every lookup goes through all its parts.
const MAX_BYTES: usize = 1 << 20;
const MAX_PARTS: usize = 512;

/// The rows that take the place of those in a graph's database.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Amendment {
    pub(super) meta: MetaRows,
    /// `None` for a part that is removed.
    pub(super) parts: BTreeMap<Slot, Option<PreparedPart>>,
}

impl Amendment {
    /// Reports whether the changes are few enough to stay beside the database.
    pub(super) fn is_small(&self) -> bool {
        let blobs = self.parts.values().flatten().map(|part| &part.packed).chain(self.meta.values());
        self.parts.len() <= MAX_PARTS && blobs.map(|packed| packed.0.len()).sum::<usize>() <= MAX_BYTES
    }

    /// Returns the slots of the amendment's parts that have a posting with this hash.
    pub(super) fn lookup(&self, hash: u32) -> impl Iterator<Item = Slot> {
        let has_posting = move |part: &PreparedPart| part.posting_hashes.binary_search(&hash).is_ok();
        self.parts.iter().filter(move |(_, part)| part.as_ref().is_some_and(has_posting)).map(|(&slot, _)| slot)
    }
}
