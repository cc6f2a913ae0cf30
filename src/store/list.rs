//! Stores a long list, such as a graph's files, in chunks. A few elements can then be read or replaced without decoding
//! the rest.
//!
//! Each chunk is a row of the `meta` table. The row with the list's own name has the chunks' checksums, so that an
//! outdated chunk is noticed.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::part::{damaged, decode};
use super::{Result, Rows};
use crate::model::codec::{self, Packed};

/// The last bytes of a stored value, which are its checksum.
type Checksum = [u8; 8];

/// Rows of the `meta` table, by name.
pub type MetaRows = BTreeMap<String, Packed>;

/// The name under which a graph stores a list of `T`.
pub struct ListName<T> {
    name: &'static str,
    /// The number of elements in a chunk.
    chunk_length: usize,
    element: PhantomData<fn() -> T>,
}

fn checksum(bytes: &[u8]) -> Checksum {
    bytes.last_chunk().copied().unwrap_or_default()
}

impl<T: Serialize + DeserializeOwned + Send + Sync> ListName<T> {
    /// Names a list of which an edit reads or replaces a few elements. Its chunks are short, since every later command
    /// reads a replaced chunk as part of the amendment.
    pub const fn new(name: &'static str) -> Self {
        Self { name, chunk_length: 16, element: PhantomData }
    }

    /// Names a list that is read whole even after a small edit, which is faster with long chunks.
    pub const fn usually_read_whole(name: &'static str) -> Self {
        Self { name, chunk_length: 64, element: PhantomData }
    }

    fn chunk_name(&self, number: usize) -> String {
        format!("{}/{number}", self.name)
    }

    /// Returns the rows that store a whole list, without the chunks that `base` already has.
    pub(super) fn pack(&self, elements: &[T], base: Option<&Rows>) -> Result<MetaRows> {
        let mut stored: Vec<Checksum> = base.map(|rows| rows.meta(self.name)).transpose()?.unwrap_or_default();
        // The lists are mostly digests, which do not compress.
        let chunks = elements.par_chunks(self.chunk_length).map(|chunk| codec::pack_uncompressed(&chunk)).enumerate();
        stored.truncate(chunks.len());
        let changed = chunks.filter(|(number, chunk)| stored.get(*number) != Some(&checksum(&chunk.0))).collect();
        Ok(self.rows(stored, changed))
    }

    /// Returns the rows that replace some chunks, or add them at the end. `checksums` are those of the stored chunks.
    fn rows(&self, mut checksums: Vec<Checksum>, chunks: Vec<(usize, Packed)>) -> MetaRows {
        let mut rows = MetaRows::new();
        for (number, chunk) in chunks {
            checksums.resize(checksums.len().max(number + 1), Checksum::default());
            checksums[number] = checksum(&chunk.0);
            rows.insert(self.chunk_name(number), chunk);
        }
        rows.insert(self.name.to_owned(), codec::pack_uncompressed(&checksums));
        rows
    }

    /// Opens the list in a graph, without decoding any element.
    pub fn open(self, rows: &Rows) -> Result<StoredList<'_, T>> {
        let checksums = rows.meta(self.name)?;
        Ok(StoredList { rows, name: self, checksums, chunks: BTreeMap::new(), changed: BTreeSet::new() })
    }

    /// Returns all the elements of the list in a graph.
    pub fn read(self, rows: &Rows) -> Result<Vec<T>> {
        let list = self.open(rows)?;
        let mut elements = Vec::with_capacity(list.checksums.len() * list.name.chunk_length);
        for number in 0..list.checksums.len() {
            elements.extend(list.read_chunk(number)?);
        }
        Ok(elements)
    }
}

/// A list of a graph, whose chunks are decoded on first use. Changes stay in this value.
pub struct StoredList<'g, T> {
    rows: &'g Rows,
    name: ListName<T>,
    checksums: Vec<Checksum>,
    chunks: BTreeMap<usize, Vec<T>>,
    /// The numbers of the chunks in which an element was replaced.
    changed: BTreeSet<usize>,
}

impl<T: Serialize + DeserializeOwned + Send + Sync> StoredList<'_, T> {
    fn read_chunk(&self, number: usize) -> Result<Vec<T>> {
        let bytes = self.rows.meta_bytes(&self.name.chunk_name(number))?;
        if self.checksums.get(number) != Some(&checksum(&bytes)) {
            return Err(damaged());
        }
        decode(&bytes)
    }

    fn element(&mut self, index: usize) -> Result<&mut T> {
        let (number, offset) = (index / self.name.chunk_length, index % self.name.chunk_length);
        if !self.chunks.contains_key(&number) {
            self.chunks.insert(number, self.read_chunk(number)?);
        }
        self.chunks.get_mut(&number).and_then(|chunk| chunk.get_mut(offset)).ok_or_else(damaged)
    }

    pub fn get(&mut self, index: usize) -> Result<&T> {
        Ok(self.element(index)?)
    }

    pub fn set(&mut self, index: usize, value: T) -> Result<()> {
        *self.element(index)? = value;
        self.changed.insert(index / self.name.chunk_length);
        Ok(())
    }

    /// Returns the rows that store the changes.
    pub(super) fn into_rows(self) -> MetaRows {
        let chunks = self.changed.iter().map(|&number| (number, codec::pack_uncompressed(&self.chunks[&number])));
        self.name.rows(self.checksums.clone(), chunks.collect())
    }
}
