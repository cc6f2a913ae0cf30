//! The integer primary keys of the `parts` and `postings` tables, each of which packs two numbers. A part is a blob of
//! one file's facts, such as its declarations. A posting is an entry of the inverted index, which leads from a symbol
//! to the files.

use serde::{Deserialize, Serialize};

/// A source file has up to this many parts, which are the blobs that hold its facts.
const PARTS_PER_FILE: u32 = 5;

/// The key of one part of one file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Slot(pub u32);

impl Slot {
    /// `row` is the file's [`File::row`](crate::model::File::row), and `part_number` is a
    /// [`Part::NUMBER`](super::Part::NUMBER).
    pub fn new(row: u32, part_number: u32) -> Self {
        Self(row * PARTS_PER_FILE + part_number)
    }

    pub fn row(self) -> u32 {
        self.0 / PARTS_PER_FILE
    }

    pub fn part_number(self) -> u32 {
        self.0 % PARTS_PER_FILE
    }
}

/// One entry of the inverted index. It says that the part in a slot has a [`Posting`](crate::model::Posting) with a
/// certain hash. The hash is the high half of the key, so the entries for one hash are adjacent in the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PostingEntry(pub i64);

impl PostingEntry {
    pub fn new(hash: u32, slot: Slot) -> Self {
        Self((u64::from(hash) << 32 | u64::from(slot.0)) as i64)
    }

    pub fn hash(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn slot(self) -> Slot {
        Slot(self.0 as u32)
    }
}
