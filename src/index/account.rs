//! What has become of each Go file of the checkout.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Index;
use crate::model::{FileRole, below, folder_of};
use crate::repo::{Skip, Walk, git, is_hidden};
use crate::store::Graph;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Checked,

    // Skipped by a rule.
    Vendored,
    Testdata,
    /// A name in its path starts with `.` or `_`.
    Hidden,
    GitIgnored,
    ModuleIgnored,
    OutsideRoot,

    // Blind spots.
    /// Left out by build constraints.
    Excluded,
    /// Its package did not pass the type checker.
    Degraded,
    /// Unreadable, too large, or a link that is not followed.
    Unread,
    /// Outside the sparse checkout.
    Sparse,
    /// No rule skips it, and the graph lacks it: it is newer than the graph.
    Unindexed,
}

impl Fate {
    pub fn is_skipped(self) -> bool {
        (Self::Vendored..=Self::OutsideRoot).contains(&self)
    }
}

impl Index<'_> {
    /// Every Go file on disk in the checkout, and every one that git tracks, sorted by path.
    /// It walks the disk by itself, so that a file which indexing loses shows up as [`Fate::Unindexed`].
    pub fn account(&self, graph: &Graph) -> Vec<(String, Fate)> {
        let root = &self.root;
        let indexed: FxHashMap<&str, _> = graph.files().map(|(_, file)| (&*file.path, file)).collect();
        let skipped = Walk::run(root).skipped;
        let skipping_rule = |path: &str| {
            let folder_is = |name: &str| folder_of(path).split('/').any(|part| part == name);
            let skip = skipped.iter().find(|(folder, _)| below(path, folder).is_some());
            match skip {
                _ if folder_is("vendor") => Some(Fate::Vendored),
                _ if folder_is("testdata") => Some(Fate::Testdata),
                _ if path.split('/').any(is_hidden) => Some(Fate::Hidden),
                Some((_, Skip::GitIgnored)) => Some(Fate::GitIgnored),
                Some((_, Skip::ModuleIgnored)) => Some(Fate::ModuleIgnored),
                None if below(path, "").is_none() => Some(Fate::OutsideRoot),
                None => None,
            }
        };
        let fate = |path: &str| match indexed.get(path) {
            Some(file) if file.role == FileRole::Excluded => Fate::Excluded,
            Some(file) if file.role == FileRole::Unread => Fate::Unread,
            Some(file) if file.proved => Fate::Checked,
            Some(_) => Fate::Degraded,
            None => skipping_rule(path).unwrap_or(Fate::Unindexed),
        };
        let top = root.git_top().unwrap_or(root.path());
        let mut files: Vec<_> = root.go_files_below(&root.relative(top)).map(|path| (fate(&path), path)).collect();
        // If git fails where that matters, the graph says so.
        for entry in root.git_top().and_then(|top| git::index_entries(top).ok()).unwrap_or_default() {
            let path = root.relative(&top.join(&entry.path));
            if entry.is_sparse && path.ends_with(".go") && root.absolute(&path).symlink_metadata().is_err() {
                files.push((skipping_rule(&path).unwrap_or(Fate::Sparse), path));
            }
        }
        files.sort_by(|a, b| a.1.cmp(&b.1));
        files.into_iter().map(|(fate, path)| (path, fate)).collect()
    }
}
