use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use crate::model::join;

/// Files that stand in for those on disk, by their paths from the root: a revision, or a patch.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    /// `None` hides the file.
    files: BTreeMap<String, Option<Arc<[u8]>>>,
}

impl Overlay {
    pub fn put(&mut self, path: &str, bytes: Option<Vec<u8>>) {
        self.files.insert(path.to_owned(), bytes.map(Arc::from));
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// `None` if the disk decides, and `Some(None)` if the file is hidden.
    pub fn get(&self, path: &str) -> Option<Option<&[u8]>> {
        self.files.get(path).map(Option::as_deref)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Option<&[u8]>)> {
        self.files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_deref()))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The files at any depth in a folder, by their paths from it, each with whether it exists.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = (&str, bool)> {
        let prefix = join(folder, "_");
        let prefix = prefix[..prefix.len() - 1].to_owned();
        let from = self.files.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
        from.map_while(move |(path, bytes)| Some((path.strip_prefix(&prefix)?, bytes.is_some())))
            .filter(|(path, _)| !path.starts_with("../"))
    }

    pub fn touches(&self, folder: &str) -> bool {
        !self.files.is_empty() && self.below(folder).next().is_some()
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
    }
}
