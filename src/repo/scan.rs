//! The scan: the recorded state of the files that a graph (the index of a repository) is built from. A source or module
//! file has a digest of its content. A single extra input, such as a `go.work` above the root, has only a stamp.
//!
//! Each file and folder is recorded with its stamp, a hash of its `stat` data, so an update reads only the files whose
//! stamps have changed. A file's header is the part that `go list` reads, such as build constraints and imports.

use std::path::PathBuf;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Root;
use super::listing;
use super::scanned_folder::{ChangeLevel, Entry, EntryKind, ScannedFolder, Trust, find_entry, find_folder};
use super::stamp::{Stamp, StampChecker};
use super::walk::Walk;
use super::watched::{Watched, WatchedFile};
use crate::model::{Digest, Gap, base_name, codec, folder_of, join_path};

/// The stamp of one file or folder of a scan.
#[cfg(target_os = "linux")]
pub(super) struct StampedPath<'a> {
    pub folder: &'a str,
    /// The file's name, or "" for the folder itself.
    pub name: &'a str,
    pub stamp: Stamp,
}

#[cfg(target_os = "linux")]
impl StampedPath<'_> {
    pub fn is_folder(&self) -> bool {
        self.name.is_empty()
    }
}

/// The last known state of every input file of a graph.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scan {
    /// The repository's own folders, sorted by path. `watched` is sorted too, as are the entries of each folder.
    pub(super) folders: Vec<ScannedFolder>,
    /// The folders of dependencies that can be edited: vendored and replaced ones.
    pub(super) watched: Vec<ScannedFolder>,
    /// Single extra inputs, such as the `go.mod` of a replaced module or a C header.
    watched_files: Vec<WatchedFile>,
    /// Other paths that affected which folders were found, such as git's index. A change to one forces a new walk.
    guards: Vec<(PathBuf, Stamp)>,
    /// The Go code of the checkout that the walk could not see.
    gaps: Vec<Gap>,
    /// A digest of the files of `folders`, and of `gaps`.
    pub(super) source_fingerprint: Digest,
    /// A digest of `watched` and `watched_files`, or all zeros if both are empty.
    watched_fingerprint: Digest,
    /// See [`Self::listing_hash`].
    listing_hash: u64,
    /// Whether the scan has changed since it was loaded, or since [`Self::take_changed`].
    #[serde(skip)]
    changed: bool,
    /// The source fingerprint of the whole scan that was loaded. `None` if none was, or if folders have been listed
    /// anew since.
    #[serde(skip)]
    pub(super) loaded_fingerprint: Option<Digest>,
}

/// Returns each file, other than `.gitignore`, with the path of its folder.
fn source_entries(folders: &[ScannedFolder]) -> impl Iterator<Item = (&str, &Entry)> + Clone {
    let all = folders.iter().flat_map(|folder| folder.entries.iter().map(|entry| (folder.path.as_str(), entry)));
    all.filter(|(_, entry)| entry.kind != EntryKind::Ignore)
}

/// Returns the path of each folder that could not be listed, with the cause.
fn listing_errors(folders: &[ScannedFolder]) -> impl Iterator<Item = (&str, &str)> {
    folders.iter().filter_map(|folder| Some((folder.path.as_str(), folder.listing_error.as_deref()?)))
}

/// Returns a digest of the paths and contents of the files, and of the paths of the folders that could not be listed.
fn fingerprint(folders: &[ScannedFolder]) -> Digest {
    let files = source_entries(folders).map(|(folder, entry)| (folder, &entry.name, entry.digest()));
    Digest::of_list_and(files, &listing_errors(folders).map(|(path, _)| path).collect::<Vec<_>>())
}

impl Scan {
    /// Brings the scan up to date with the disk.
    pub fn update(&mut self, root: &Root, trust: Trust) {
        if trust == Trust::Nothing {
            self.folders.clear();
        }
        let is_updated = vec![false; self.folders.len() + self.watched.len()];
        self.update_rest(root, trust, &is_updated, ChangeLevel::Nothing);
    }

    /// Completes an update that has found `change_so_far`. `is_updated` is parallel to `folders` followed by `watched`.
    /// Reports whether anything else than stamps has changed in the rest.
    pub(super) fn update_rest(
        &mut self,
        root: &Root,
        trust: Trust,
        is_updated: &[bool],
        change_so_far: ChangeLevel,
    ) -> bool {
        let stamps = StampChecker::new(root.path());
        let update = |folders: &mut Vec<ScannedFolder>, is_updated: &[bool]| {
            let rest: Vec<_> = folders.iter_mut().zip(is_updated).filter(|(_, is_updated)| !**is_updated).collect();
            let changes = rest.into_par_iter().with_min_len(16).map(|(folder, _)| folder.update(root, &stamps, trust));
            changes.max().unwrap_or(ChangeLevel::Nothing)
        };
        let (own, watched) = is_updated.split_at(self.folders.len());
        let (mut own_change, mut watched_change) = (update(&mut self.folders, own), update(&mut self.watched, watched));
        if self.folders.is_empty() || self.guards.iter().any(|(path, stamp)| Stamp::of_path(path) != *stamp) {
            own_change = ChangeLevel::Structure;
        }
        if !self.watched_files.iter().all(|file| file.is_unchanged(root)) {
            watched_change = ChangeLevel::Content;
        }
        let source_change = own_change.max(change_so_far);
        if source_change == ChangeLevel::Structure {
            self.walk(root);
        }
        if source_change >= ChangeLevel::Content {
            self.source_fingerprint = self.compute_source_fingerprint();
        }
        if watched_change >= ChangeLevel::Content {
            self.list_watched(root, &self.watched_paths());
        }
        self.changed |= source_change.max(watched_change) > ChangeLevel::Nothing;
        own_change.max(watched_change) >= ChangeLevel::Content
    }

    /// Finds the repository's folders from scratch, and reads their new and changed files.
    fn walk(&mut self, root: &Root) {
        let mut walk = Walk::run(root);
        walk.folders.par_iter_mut().for_each(|folder| folder.fill_from_updated(root, &self.folders));
        walk.add_imported(&self.folders);
        self.folders = std::mem::take(&mut walk.folders);
        for link in self.links() {
            walk.add_guard(root.absolute(&link));
        }
        (self.guards, self.gaps, self.loaded_fingerprint) = (walk.guards, walk.gaps, None);
        self.listing_hash = self.hash_listing(self.all_entries());
    }

    pub(super) fn compute_source_fingerprint(&self) -> Digest {
        let files = fingerprint(&self.folders);
        if self.gaps.is_empty() { files } else { Digest::of(&(files, &self.gaps)) }
    }

    /// Reports whether every stamp is current, so that [`Self::update`] would find no change.
    pub fn is_current(&self, root: &Root) -> bool {
        let stamps = StampChecker::new(root.path());
        self.are_root_and_guards_unchanged(root)
            && self
                .folders
                .par_iter()
                .chain(&self.watched)
                .with_min_len(16)
                .all(|folder| folder.has_its_stamps(&stamps))
    }

    /// Reports whether the root folder, the guards and the individually watched files still have their recorded stamps.
    pub(super) fn are_root_and_guards_unchanged(&self, root: &Root) -> bool {
        find_folder(&self.folders, "").is_some_and(|top| Stamp::of_path(root.path()) == top.stamp)
            && self.guards.iter().all(|(path, stamp)| Stamp::of_path(path) == *stamp)
            && self.watched_files.iter().all(|file| file.is_unchanged(root))
    }

    /// Returns the stamp of every folder and file, including those of editable dependencies.
    #[cfg(target_os = "linux")]
    pub(super) fn stamps(&self) -> impl Iterator<Item = StampedPath<'_>> {
        self.folders.iter().chain(&self.watched).flat_map(|folder| {
            let files = folder.entries.iter().map(|entry| StampedPath {
                folder: &folder.path,
                name: &entry.name,
                stamp: entry.stamp,
            });
            std::iter::once(StampedPath { folder: &folder.path, name: "", stamp: folder.stamp }).chain(files)
        })
    }

    /// Returns the repository's Go files that are new or have different content since an earlier scan.
    pub fn edited_since(&self, earlier: &Self) -> Vec<String> {
        let is_edited = |&(folder, entry): &(&str, &Entry)| {
            entry.kind == EntryKind::Go
                && find_entry(&earlier.folders, folder, &entry.name).is_none_or(|old| old.content != entry.content)
        };
        self.entries().filter(is_edited).map(|(folder, entry)| join_path(folder, &entry.name)).collect()
    }

    /// Records `bytes` as the content of one of the repository's files, until the next update.
    pub fn replace(&mut self, path: &str, bytes: &[u8]) {
        let folder = self.folders.iter_mut().find(|folder| folder.path == folder_of(path));
        if let Some(entry) =
            folder.and_then(|folder| folder.entries.iter_mut().find(|entry| entry.name == base_name(path)))
        {
            let old_header = entry.header_hash();
            (entry.content, entry.stamp) = (entry.content_of(bytes), Stamp::UNSETTLED);
            if entry.header_hash() != old_header {
                // The new imports may name other folders. A guard that never matches forces the next update to walk.
                self.guards.push((PathBuf::from(path), Stamp::UNSETTLED));
                self.listing_hash = self.hash_listing(self.all_entries());
            }
            (self.source_fingerprint, self.loaded_fingerprint) = (self.compute_source_fingerprint(), None);
        }
    }

    /// Sets the build inputs to track in addition to the repository's own folders.
    pub fn watch(&mut self, root: &Root, watched: &Watched) {
        let has_folders = self.watched.iter().map(|folder| &folder.path).eq(&watched.folders);
        if !has_folders || !self.watched_files.iter().map(|file| &file.path).eq(&watched.files) {
            self.list_watched(root, watched);
        }
    }

    fn watched_paths(&self) -> Watched {
        Watched {
            folders: self.watched.iter().map(|folder| folder.path.clone()).collect(),
            files: self.watched_files.iter().map(|file| file.path.clone()).collect(),
        }
    }

    /// Lists and reads the watched folders, without their test files, and recomputes the watched fingerprint.
    fn list_watched(&mut self, root: &Root, watched: &Watched) {
        let list = |path: &String| {
            let mut folder = listing::list(root, path).folder;
            folder.entries.retain(|entry| !entry.name.ends_with("_test.go"));
            folder.fill(root, &self.watched);
            folder
        };
        self.watched = watched.folders.par_iter().map(list).collect();
        self.watched_files = watched.files.iter().map(|path| WatchedFile::stat(root, path)).collect();
        self.watched_fingerprint = if self.watched.is_empty() && self.watched_files.is_empty() {
            Digest::default()
        } else {
            Digest::of(&(fingerprint(&self.watched), &self.watched_files))
        };
        self.listing_hash = self.hash_listing(self.all_entries());
        (self.changed, self.loaded_fingerprint) = (true, None);
    }

    /// Reports whether the scan has changed since it was loaded or since the last call.
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }

    /// Returns each of the repository's scanned files, other than `.gitignore`, with the path of its folder.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        source_entries(&self.folders)
    }

    /// Returns [`Self::entries`], followed by the files of the dependencies that can be edited.
    pub fn all_entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        source_entries(&self.folders).chain(source_entries(&self.watched))
    }

    /// Returns the repository's Go files that are symlinks to other Go files.
    pub fn links(&self) -> Vec<String> {
        self.entries()
            .filter(|(_, entry)| entry.is_link)
            .map(|(folder, entry)| join_path(folder, &entry.name))
            .collect()
    }

    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// Returns each folder that could not be listed, with the cause.
    pub fn unlisted(&self) -> impl Iterator<Item = (&str, &str)> {
        listing_errors(&self.folders)
    }

    /// Returns every scanned folder, including those of editable dependencies.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().chain(&self.watched).map(|folder| folder.path.as_str())
    }

    /// Returns a file of the repository's own folders. The folders of dependencies are not searched.
    pub fn entry(&self, path: &str) -> Option<&Entry> {
        find_entry(&self.folders, folder_of(path), base_name(path))
    }

    /// Returns the files of one of the repository's folders or of a watched folder. It is empty for any other folder.
    pub fn entries_in(&self, folder: &str) -> &[Entry] {
        find_folder(&self.folders, folder)
            .or_else(|| find_folder(&self.watched, folder))
            .map_or(&[], |folder| &folder.entries)
    }

    pub fn has_go_files(&self) -> bool {
        self.entries().any(|(_, entry)| entry.kind == EntryKind::Go)
    }

    /// Reports whether `folder` is one of the repository's own scanned folders.
    pub fn has_folder(&self, folder: &str) -> bool {
        find_folder(&self.folders, folder).is_some()
    }

    /// Returns a digest of the repository's own files and gaps.
    pub fn source_fingerprint(&self) -> Digest {
        self.source_fingerprint
    }

    /// Returns a digest of the watched folders and files.
    pub fn watched_fingerprint(&self) -> Digest {
        self.watched_fingerprint
    }

    /// Returns a hash of the scanned files' paths and headers, and of the single extra inputs. When it changes,
    /// the plan of packages must be made again.
    pub fn listing_hash(&self) -> u64 {
        self.listing_hash
    }

    /// Returns a hash like [`Self::listing_hash`], without the repository's own Go files.
    pub fn other_inputs_hash(&self) -> u64 {
        let own = self.entries().filter(|(_, entry)| entry.kind != EntryKind::Go);
        self.hash_listing(own.chain(source_entries(&self.watched)))
    }

    fn hash_listing<'a>(&self, entries: impl Iterator<Item = (&'a str, &'a Entry)>) -> u64 {
        let files = entries.map(|(folder, entry)| (folder, &entry.name, entry.header_hash()));
        codec::quick_hash(&(files.collect::<Vec<_>>(), &self.watched_files))
    }
}
