//! Shards: the facts of one dependency's files, function bodies included.
//!
//! A shard lives in the user's cache under a key of its content, so all repositories share it, and a refresh never
//! copies it. [`Graph::with_shards`](super::Graph::with_shards) reads a repository's graph and some shards as one graph.

use std::sync::OnceLock;

use crate::model::codec::Packed;
use crate::model::{Alias, File, FileId, PackageId};

/// The files of one dependency.
pub struct Shard {
    pub files: Vec<ShardFile>,
    /// The package's aliases of its own types.
    pub aliases: Vec<Alias>,
}

pub struct ShardFile {
    /// The file's entry for a catalog, with its base name as its path.
    pub entry: File,
    /// By [`Part::NUMBER`](super::Part::NUMBER).
    pub parts: Vec<Option<Packed>>,
    pub posting_hashes: Vec<u32>,
}

/// A shard, with the place of its files in one repository's build.
pub struct PlacedShard {
    pub package: PackageId,
    /// Relative to the repository's root, or absolute.
    pub folder: String,
    pub shard: Shard,
}

/// The files of a graph that come from shards.
#[derive(Default)]
pub(super) struct JoinedShards {
    /// Parallel to the catalog's files, or empty if the graph has no shards.
    pub files: Vec<Option<ShardFile>>,
    /// The inverted index of those files, sorted by hash. It is made on first use.
    postings: OnceLock<Vec<(u32, FileId)>>,
}

impl JoinedShards {
    pub fn new(files: Vec<Option<ShardFile>>) -> Self {
        Self { files, postings: OnceLock::new() }
    }

    pub fn file(&self, file: FileId) -> Option<&ShardFile> {
        self.files.get(file.0 as usize)?.as_ref()
    }

    /// Returns the files that have a posting with this hash.
    pub fn lookup(&self, hash: u32) -> impl Iterator<Item = FileId> {
        let postings = self.postings.get_or_init(|| {
            let mut postings = Vec::new();
            for (file, id) in self.files.iter().zip((0..).map(FileId)) {
                postings.extend(file.iter().flat_map(|file| &file.posting_hashes).map(|&hash| (hash, id)));
            }
            postings.sort_unstable();
            postings
        });
        let first = postings.partition_point(|&(other, _)| other < hash);
        postings[first..].iter().take_while(move |&&(other, _)| other == hash).map(|&(_, file)| file)
    }
}
