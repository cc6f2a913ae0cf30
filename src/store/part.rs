//! Parts: the blobs in which the facts about one source file are stored. There is one blob for each kind of fact:
//! declarations, references and calls, method sets, the identifiers of a file that was not type-checked, and
//! the flow graph.
//!
//! Each part also yields postings, which are the keys under which the inverted index lists the part's file.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::keys::Slot;
use super::{Error, Result};
use crate::model::codec::{self, Packed};
use crate::model::{Digest, FileFlow, FileTypes, FileUses, Mentions, Outline, Posting};

/// A kind of fact that is stored as one blob for each file.
pub trait Part: Serialize + DeserializeOwned + Default + Send + Sync {
    /// Distinguishes this part from the other parts of the same file.
    const NUMBER: u32;

    /// Calls `visit` with each posting of this part. A posting may be repeated.
    fn for_each_posting(&self, visit: impl FnMut(Posting));
}

/// Implements [`Part`] from lines that each give a number, a type and the function that lists the type's postings.
macro_rules! parts {
    ($($number:literal $part:ident $postings:path,)*) => {
        $(impl Part for $part {
            const NUMBER: u32 = $number;

            fn for_each_posting(&self, visit: impl FnMut(Posting)) {
                $postings(self, visit);
            }
        })*

        /// Decodes the blob that is stored in a slot, and returns the sorted hashes of its postings.
        pub(super) fn stored_posting_hashes(slot: Slot, bytes: &[u8]) -> Result<Vec<u32>> {
            match slot.part_number() {
                $($number => Ok(posting_hashes(&decode::<$part>(bytes)?)),)*
                _ => Ok(Vec::new()),
            }
        }
    };
}

parts! {
    0 Outline Posting::of_outline,
    1 FileUses Posting::of_uses,
    2 FileTypes Posting::of_types,
    3 Mentions Posting::of_mentions,
}

/// Flow graphs are only ever read all together, so they have no postings.
impl Part for FileFlow {
    const NUMBER: u32 = 4;

    fn for_each_posting(&self, _: impl FnMut(Posting)) {}
}

/// Decodes a stored value, and fails if its checksum or its encoding is wrong.
pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    codec::unpack(bytes).ok_or_else(damaged)
}

pub(super) fn damaged() -> Error {
    Error::Damaged("part of it is damaged".to_owned())
}

/// Returns the hashes of a part's postings, sorted and without duplicates.
fn posting_hashes(part: &impl Part) -> Vec<u32> {
    let mut hashes = Vec::new();
    part.for_each_posting(|posting| hashes.push(posting.hash()));
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

/// A part that has been encoded and hashed for storing. Parts are prepared in parallel, and then written by one thread.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PreparedPart {
    /// The digest of the encoded part.
    pub digest: Digest,
    pub(super) packed: Packed,
    /// The hashes of the part's postings, sorted and without duplicates.
    pub(super) posting_hashes: Vec<u32>,
}

impl PreparedPart {
    pub fn new(part: &impl Part) -> Self {
        Self::already_packed(part, codec::pack(part))
    }

    /// Prepares a part whose encoding, `packed`, is already at hand.
    pub fn already_packed(part: &impl Part, packed: Packed) -> Self {
        Self { digest: Digest::of_bytes(&packed.0), posting_hashes: posting_hashes(part), packed }
    }

    pub fn into_packed(self) -> Packed {
        self.packed
    }

    pub fn into_posting_hashes(self) -> Vec<u32> {
        self.posting_hashes
    }

    /// Prepares a part without postings. Such a part is found through its package, and never through the inverted
    /// index.
    pub fn without_postings(packed: Packed) -> Self {
        Self { digest: Digest::of_bytes(&packed.0), posting_hashes: Vec::new(), packed }
    }
}
