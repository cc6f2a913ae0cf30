//! What `go` reads for a build beside the repository's own folders.

use serde::{Deserialize, Serialize};

use super::Root;
use super::stamp::Stamp;
use crate::model::codec;

/// Paths from the root, sorted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Watched {
    /// The folders of dependencies that can be edited: vendored and replaced ones.
    pub folders: Vec<String>,
    /// Single files, wherever they lie: a `go.work` above the root, the `go.mod` of a replaced module, a C header.
    /// A file that is absent is watched for its coming.
    pub files: Vec<String>,
}

/// One of [`Watched::files`] as it was last seen. It is never opened, since it may lie outside the checkout.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct WatchedFile {
    pub path: String,
    version: u64,
}

impl WatchedFile {
    pub fn look(root: &Root, path: &str) -> Self {
        let version = match root.replacement(path) {
            Some(bytes) => codec::quick_hash(&bytes),
            None => codec::quick_hash(&Stamp::of_path(&root.absolute(path))),
        };
        Self { path: path.to_owned(), version }
    }

    pub fn is_unchanged(&self, root: &Root) -> bool {
        *self == Self::look(root, &self.path)
    }
}
