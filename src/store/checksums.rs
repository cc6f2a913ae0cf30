//! Checksums over the tables of the graph (the stored index of a repository), which detect a lost, added or outdated
//! row.
//!
//! SQLite does not checksum its pages, and a lost row would silently read as "no callers". So the graph records a
//! checksum for each part (a blob of one file's facts) and for each bucket of postings (entries of the inverted index),
//! and every read of a part or a bucket is compared with its checksum.

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Result;
use super::keys::{PostingEntry, Slot};
use super::part::{damaged, decode};
use super::rows::read_meta;

/// Postings whose hashes agree in this many leading bits share a bucket. A lookup reads and verifies a whole bucket.
const BUCKET_BITS: u32 = 13;
const BUCKET_COUNT: u32 = 1 << BUCKET_BITS;
/// The checksum of a slot that holds no part.
const NO_PART: PartChecksum = [0; 4];

type PartChecksum = [u8; 4];

/// The expected checksums of one graph's `postings` and `parts` tables.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checksums {
    /// For each bucket, the XOR of [`entry_checksum`] over its entries.
    buckets: Vec<u16>,
    /// For each slot (the key of one part of one file), its [`part_checksum`]. Every command reads them all, and plain
    /// bytes need no decoding.
    #[serde(with = "serde_bytes")]
    parts: Vec<u8>,
}

/// A range of posting hashes that share one checksum.
#[derive(Clone, Copy)]
pub struct Bucket(u32);

impl Bucket {
    pub fn of(hash: u32) -> Self {
        Self(hash >> (u32::BITS - BUCKET_BITS))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..BUCKET_COUNT).map(Self)
    }

    /// Returns the least and the greatest entry that the bucket can hold.
    fn bounds(self) -> [PostingEntry; 2] {
        let first_hash = self.0 << (u32::BITS - BUCKET_BITS);
        let last_hash = first_hash | (u32::MAX >> BUCKET_BITS);
        [PostingEntry::new(first_hash, Slot(0)), PostingEntry::new(last_hash, Slot(u32::MAX))]
    }
}

fn entry_checksum(entry: PostingEntry) -> u16 {
    xxh3_64(&entry.0.to_le_bytes()) as u16
}

/// Returns the last four bytes of a blob, which belong to the blob's own checksum, or [`NO_PART`] for no blob.
fn part_checksum(blob: Option<&[u8]>) -> PartChecksum {
    let Some(blob) = blob else { return NO_PART };
    let mut tail: PartChecksum = blob.last_chunk().copied().unwrap_or_default();
    // The lowest bit is set so that the result is never `NO_PART`.
    tail[0] |= 1;
    tail
}

impl Checksums {
    /// The key of the checksums in the `meta` table.
    pub const META_NAME: &str = "checks";

    /// Returns the checksums of empty tables.
    pub fn empty() -> Self {
        Self { buckets: vec![0; BUCKET_COUNT as usize], parts: Vec::new() }
    }

    pub fn read(connection: &Connection) -> Result<Self> {
        let checksums: Self = decode(&read_meta(connection, Self::META_NAME)?)?;
        if checksums.buckets.len() == BUCKET_COUNT as usize { Ok(checksums) } else { Err(damaged()) }
    }

    /// Records that an entry was added or removed. XOR is its own inverse, so one operation serves for both.
    pub fn toggle_posting(&mut self, entry: PostingEntry) {
        self.buckets[Bucket::of(entry.hash()).0 as usize] ^= entry_checksum(entry);
    }

    /// Records that a slot now holds `blob`, or is empty.
    pub fn set_part(&mut self, slot: Slot, blob: Option<&[u8]>) {
        let checksum = part_checksum(blob);
        let start = slot.0 as usize * checksum.len();
        let end = start + checksum.len();
        self.parts.resize(self.parts.len().max(end), 0);
        self.parts[start..end].copy_from_slice(&checksum);
    }

    fn part_checksums(&self) -> &[PartChecksum] {
        self.parts.as_chunks().0
    }

    /// Fails unless `blob` is what the slot should hold.
    pub fn verify_part(&self, slot: Slot, blob: Option<&[u8]>) -> Result<()> {
        let expected = self.part_checksums().get(slot.0 as usize).copied().unwrap_or(NO_PART);
        if part_checksum(blob) == expected { Ok(()) } else { Err(damaged()) }
    }

    /// Returns every slot up to the highest that was ever set.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.part_checksums().len() as u32).map(Slot)
    }

    /// Reads all the entries of a bucket, and fails unless they match the bucket's checksum.
    pub fn read_bucket(&self, connection: &Connection, bucket: Bucket) -> Result<Vec<PostingEntry>> {
        let mut select = connection.prepare_cached("SELECT entry FROM postings WHERE entry BETWEEN ? AND ?")?;
        let bounds = bucket.bounds().map(|entry| entry.0);
        let entries: Vec<PostingEntry> =
            select.query_map(bounds, |row| row.get(0).map(PostingEntry))?.collect::<rusqlite::Result<_>>()?;
        let checksum = entries.iter().fold(0, |checksum, &entry| checksum ^ entry_checksum(entry));
        if checksum == self.buckets[bucket.0 as usize] { Ok(entries) } else { Err(damaged()) }
    }
}
