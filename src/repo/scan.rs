//! The digests of the files that a graph is made from, kept current by `stat` alone.

use std::path::PathBuf;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::listing::{self, Listing};
use super::stamp::Stamp;
use super::walk::Walk;
use super::watched::{Watched, WatchedFile};
use super::{Header, Root, includes};
use crate::model::{Digest, Gap, base_name, codec, folder_of, join};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum EntryKind {
    Go,
    /// Read by `go` to resolve modules.
    Module,
    Assembly,
    /// Read by cgo: C and its relatives, Fortran and SWIG.
    C,
    Ignore,
}

impl EntryKind {
    /// Whether `go` may read a file to list or check packages. `-modfile` can name any `.mod` file.
    pub fn is_build_input(path: &str) -> bool {
        Self::of(base_name(path)).is_some() || [".mod", ".sum", ".work"].iter().any(|end| path.ends_with(end))
    }

    pub fn of(name: &str) -> Option<Self> {
        match (name, name.rsplit_once('.')?.1) {
            ("go.mod" | "go.sum" | "go.work" | "go.work.sum" | "modules.txt", _) => Some(Self::Module),
            (".gitignore", _) => Some(Self::Ignore),
            (_, "go") => Some(Self::Go),
            (_, "s" | "S" | "sx") => Some(Self::Assembly),
            (_, "syso") => None,
            _ if includes::is_foreign_source(name) => Some(Self::C),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Read {
        digest: Digest,
        /// A hash of the part that `go list` reads.
        #[serde(with = "postcard::fixint::le")]
        header: u64,
        uses_cgo: bool,
    },
    /// With the cause, to follow the path in a sentence.
    Unread(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
    /// It is a link that is followed.
    pub is_link: bool,
    pub content: Content,
    stamp: Stamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Folder {
    pub path: String,
    pub stamp: Stamp,
    pub listing: u64,
    pub entries: Vec<Entry>,
    pub problem: Option<String>,
    /// The folders outside the wildcards' walk that it imports, after a hash of what that depends on.
    pub imported: Option<(u64, Vec<String>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// A file whose stamp is the same has not changed.
    Stamps,
    /// Every file is hashed again.
    Nothing,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scan {
    /// Sorted by path, as are `watched` and the entries of each.
    folders: Vec<Folder>,
    /// The folders of dependencies that can be edited: vendored and replaced ones.
    watched: Vec<Folder>,
    watched_files: Vec<WatchedFile>,
    guards: Vec<(PathBuf, Stamp)>,
    gaps: Vec<Gap>,
    source_fingerprint: Digest,
    watched_fingerprint: Digest,
    #[serde(skip)]
    changed: bool,
}

/// What an update found, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Nothing,
    Stamp,
    Content,
    /// The set of files may be another.
    Structure,
}

impl Entry {
    pub(super) fn unread(name: String, kind: EntryKind) -> Self {
        Self { name, kind, is_link: false, content: Content::Unread(String::new()), stamp: Stamp::UNSETTLED }
    }

    pub fn digest(&self) -> Option<Digest> {
        match self.content {
            Content::Read { digest, .. } => Some(digest),
            Content::Unread(_) => None,
        }
    }

    /// A hash of the part that decides what is built.
    fn header_hash(&self) -> Option<u64> {
        match self.content {
            Content::Read { header, .. } => Some(header),
            Content::Unread(_) => None,
        }
    }

    /// Whether it is C, assembly or a cgo file.
    pub fn may_include(&self) -> bool {
        matches!(self.kind, EntryKind::Assembly | EntryKind::C)
            || matches!(self.content, Content::Read { uses_cgo: true, .. })
    }

    fn content_of(&self, bytes: &[u8]) -> Content {
        let (header, uses_cgo) = match self.kind {
            EntryKind::Go => {
                let header = Header::parse(bytes);
                (codec::quick_hash(&header), header.uses_cgo())
            }
            EntryKind::Module | EntryKind::Ignore => (xxhash_rust::xxh3::xxh3_64(bytes), false),
            EntryKind::C => (codec::quick_hash(&includes::named_in(&String::from_utf8_lossy(bytes))), false),
            EntryKind::Assembly => (0, false),
        };
        Content::Read { digest: Digest::of_bytes(bytes), header, uses_cgo }
    }

    pub fn holds(&self, bytes: &[u8]) -> bool {
        self.digest() == Some(Digest::of_bytes(bytes))
    }

    /// `absolute` is its path; `folder` is from the root.
    fn update(&mut self, root: &Root, folder: &str, absolute: &std::path::Path, trust: Trust) -> Change {
        let overlaid = !root.is_as_on_disk() && root.replacement(&join(folder, &self.name)).is_some();
        let metadata = absolute.symlink_metadata().ok().filter(|_| !overlaid);
        // The stamp of a link says nothing of its target.
        let is_link = metadata.as_ref().is_some_and(|metadata| metadata.is_symlink());
        let has_same_stamp = metadata.as_ref().is_some_and(|metadata| Stamp::of(metadata) == self.stamp);
        if trust == Trust::Stamps && has_same_stamp && !is_link {
            return Change::Nothing;
        }
        self.stamp = metadata.as_ref().map_or(Stamp::UNSETTLED, Stamp::settled);
        let path = join(folder, &self.name);
        let content = match root.read(&path) {
            Ok(bytes) => self.content_of(&bytes),
            Err(_) if is_link && self.kind == EntryKind::Go => {
                Content::Unread("is a link, and not to a Go file inside the root".to_owned())
            }
            Err(_) if is_link => Content::Unread("is a link".to_owned()),
            Err(error) => Content::Unread(format!("cannot be read: {error}")),
        };
        let (old_header, was_link) = (self.header_hash(), self.is_link);
        let is_same = std::mem::replace(&mut self.content, content) == self.content;
        self.is_link = is_link && self.digest().is_some();
        if self.header_hash() != old_header || self.is_link != was_link {
            Change::Structure
        } else if !is_same {
            Change::Content
        } else if has_same_stamp {
            Change::Nothing
        } else {
            Change::Stamp
        }
    }
}

impl Folder {
    fn update(&mut self, root: &Root, trust: Trust) -> Change {
        let metadata = root.path().join(&self.path).metadata().ok().filter(|_| !root.overlay().touches(&self.path));
        let mut change = Change::Nothing;
        if trust == Trust::Nothing || metadata.as_ref().is_none_or(|metadata| Stamp::of(metadata) != self.stamp) {
            if Listing::read(root, &self.path).hash() != self.listing {
                return Change::Structure;
            }
            self.stamp = metadata.as_ref().map_or(Stamp::UNSETTLED, Stamp::settled);
            change = Change::Stamp;
        }
        change.max(self.update_entries(root, trust))
    }

    fn update_entries(&mut self, root: &Root, trust: Trust) -> Change {
        let mut path = root.path().join(&self.path);
        let update = |entry: &mut Entry| {
            path.push(&entry.name);
            let change = entry.update(root, &self.path, &path, trust);
            path.pop();
            change
        };
        self.entries.iter_mut().map(update).max().unwrap_or(Change::Nothing)
    }

    /// Reads a folder just listed, but for the files that `old` still describes.
    pub fn fill(&mut self, root: &Root, old: &[Folder]) {
        self.imported = find_folder(old, &self.path).and_then(|known| known.imported.clone());
        for entry in &mut self.entries {
            if let Some(known) = find(old, &self.path, &entry.name) {
                (entry.content, entry.stamp) = (known.content.clone(), known.stamp);
            }
        }
        self.update_entries(root, Trust::Stamps);
    }

    pub fn header_hashes(&self) -> Vec<Option<u64>> {
        self.entries.iter().map(Entry::header_hash).collect()
    }
}

fn find_folder<'a>(folders: &'a [Folder], path: &str) -> Option<&'a Folder> {
    folders.binary_search_by(|folder| folder.path.as_str().cmp(path)).ok().map(|at| &folders[at])
}

fn find<'a>(folders: &'a [Folder], folder: &str, name: &str) -> Option<&'a Entry> {
    let entries = &find_folder(folders, folder)?.entries;
    entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok().map(|at| &entries[at])
}

fn sources(folders: &[Folder]) -> impl Iterator<Item = (&str, &Entry)> {
    let all = folders.iter().flat_map(|folder| folder.entries.iter().map(|entry| (folder.path.as_str(), entry)));
    all.filter(|(_, entry)| entry.kind != EntryKind::Ignore)
}

fn problems(folders: &[Folder]) -> impl Iterator<Item = (&str, &str)> {
    folders.iter().filter_map(|folder| Some((folder.path.as_str(), folder.problem.as_deref()?)))
}

fn fingerprint(folders: &[Folder]) -> Digest {
    let files: Vec<_> = sources(folders).map(|(folder, entry)| (folder, &entry.name, entry.digest())).collect();
    Digest::of(&(files, problems(folders).map(|(path, _)| path).collect::<Vec<_>>()))
}

impl Scan {
    /// Brings the scan up to date with the disk.
    pub fn update(&mut self, root: &Root, trust: Trust) {
        if trust == Trust::Nothing {
            self.folders.clear();
        }
        let update = |folders: &mut Vec<Folder>| {
            folders
                .par_iter_mut()
                .with_min_len(16)
                .map(|folder| folder.update(root, trust))
                .max()
                .unwrap_or(Change::Nothing)
        };
        let (mut own, watched) = rayon::join(|| update(&mut self.folders), || update(&mut self.watched));
        if self.folders.is_empty() || self.guards.iter().any(|(path, stamp)| Stamp::of_path(path) != *stamp) {
            own = Change::Structure;
        }
        if own == Change::Structure {
            self.walk(root);
        }
        if own >= Change::Content {
            self.source_fingerprint = self.own_fingerprint();
        }
        if watched >= Change::Content || !self.watched_files.iter().all(|file| file.is_unchanged(root)) {
            self.list_watched(root, &self.watching());
        }
        self.changed |= own.max(watched) > Change::Nothing;
    }

    fn walk(&mut self, root: &Root) {
        let mut walk = Walk::run(root);
        walk.folders.par_iter_mut().for_each(|folder| folder.fill(root, &self.folders));
        walk.add_imported(&self.folders);
        self.folders = std::mem::take(&mut walk.folders);
        for link in self.links() {
            walk.guard(root.absolute(&link));
        }
        (self.guards, self.gaps) = (walk.guards, walk.gaps);
    }

    fn own_fingerprint(&self) -> Digest {
        let files = fingerprint(&self.folders);
        if self.gaps.is_empty() { files } else { Digest::of(&(files, &self.gaps)) }
    }

    /// Whether [`Self::update`] would find every stamp as it is.
    pub fn is_settled(&self, root: &Root) -> bool {
        let is_same = |folder: &Folder| {
            folder.stamp.holds_with(
                &root.path().join(&folder.path),
                folder.entries.iter().map(|entry| (&*entry.name, entry.stamp)),
            )
        };
        self.is_in_place(root) && self.folders.par_iter().chain(&self.watched).with_min_len(16).all(is_same)
    }

    /// Whether the root is still the folder that was scanned, and the files outside it that steer the walk are the same.
    pub(super) fn is_in_place(&self, root: &Root) -> bool {
        find_folder(&self.folders, "").is_some_and(|top| Stamp::of_path(root.path()) == top.stamp)
            && self.guards.iter().all(|(path, stamp)| Stamp::of_path(path) == *stamp)
            && self.watched_files.iter().all(|file| file.is_unchanged(root))
    }

    /// Each folder, with an empty name, and each file.
    #[cfg(target_os = "linux")]
    pub(super) fn stamps(&self) -> impl Iterator<Item = (&str, &str, Stamp)> {
        self.folders.iter().chain(&self.watched).flat_map(|folder| {
            let files = folder.entries.iter().map(|entry| (&*folder.path, &*entry.name, entry.stamp));
            std::iter::once((&*folder.path, "", folder.stamp)).chain(files)
        })
    }

    /// The repository's Go files that are new, or hold other bytes than in an earlier scan.
    pub fn edited_since(&self, earlier: &Self) -> Vec<String> {
        let is_edited = |&(folder, entry): &(&str, &Entry)| {
            entry.kind == EntryKind::Go
                && find(&earlier.folders, folder, &entry.name).is_none_or(|old| old.content != entry.content)
        };
        self.entries().filter(is_edited).map(|(folder, entry)| join(folder, &entry.name)).collect()
    }

    /// Takes some bytes for one of the repository's files, until the next update.
    pub fn replace(&mut self, path: &str, bytes: &[u8]) {
        let folder = self.folders.iter_mut().find(|folder| folder.path == folder_of(path));
        if let Some(entry) =
            folder.and_then(|folder| folder.entries.iter_mut().find(|entry| entry.name == base_name(path)))
        {
            let old_header = entry.header_hash();
            (entry.content, entry.stamp) = (entry.content_of(bytes), Stamp::UNSETTLED);
            if entry.header_hash() != old_header {
                // Its imports may lead to other folders, so the next update must walk.
                self.guards.push((PathBuf::from(path), Stamp::UNSETTLED));
            }
            self.source_fingerprint = self.own_fingerprint();
        }
    }

    /// Sets what to keep track of beside the repository's folders.
    pub fn watch(&mut self, root: &Root, watched: &Watched) {
        let has_folders = self.watched.iter().map(|folder| &folder.path).eq(&watched.folders);
        if !has_folders || !self.watched_files.iter().map(|file| &file.path).eq(&watched.files) {
            self.list_watched(root, watched);
        }
    }

    fn watching(&self) -> Watched {
        Watched {
            folders: self.watched.iter().map(|folder| folder.path.clone()).collect(),
            files: self.watched_files.iter().map(|file| file.path.clone()).collect(),
        }
    }

    fn list_watched(&mut self, root: &Root, watched: &Watched) {
        let list = |path: &String| {
            let mut folder = listing::list(root, path).folder;
            folder.entries.retain(|entry| !entry.name.ends_with("_test.go"));
            folder.fill(root, &self.watched);
            folder
        };
        self.watched = watched.folders.par_iter().map(list).collect();
        self.watched_files = watched.files.iter().map(|path| WatchedFile::look(root, path)).collect();
        self.watched_fingerprint = if self.watched.is_empty() && self.watched_files.is_empty() {
            Digest::default()
        } else {
            Digest::of(&(fingerprint(&self.watched), &self.watched_files))
        };
        self.changed = true;
    }

    /// Whether it differs from when it was loaded or last asked.
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }

    /// The repository's files with their folders.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        sources(&self.folders)
    }

    /// The repository's files and those of the dependencies that can be edited.
    pub fn all_entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        sources(&self.folders).chain(sources(&self.watched))
    }

    /// The repository's Go files that are links to others.
    pub fn links(&self) -> Vec<String> {
        self.entries().filter(|(_, entry)| entry.is_link).map(|(folder, entry)| join(folder, &entry.name)).collect()
    }

    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// The folders that could not be listed, with the cause.
    pub fn unlisted(&self) -> impl Iterator<Item = (&str, &str)> {
        problems(&self.folders)
    }

    /// Every folder whose files it tracks.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().chain(&self.watched).map(|folder| folder.path.as_str())
    }

    pub fn entry(&self, path: &str) -> Option<&Entry> {
        find(&self.folders, folder_of(path), base_name(path))
    }

    /// The files of one of the repository's folders, or else of a watched one.
    pub fn entries_in(&self, folder: &str) -> &[Entry] {
        find_folder(&self.folders, folder)
            .or_else(|| find_folder(&self.watched, folder))
            .map_or(&[], |folder| &folder.entries)
    }

    pub fn has_go_files(&self) -> bool {
        self.entries().any(|(_, entry)| entry.kind == EntryKind::Go)
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        find_folder(&self.folders, folder).is_some()
    }

    pub fn source_fingerprint(&self) -> Digest {
        self.source_fingerprint
    }

    pub fn watched_fingerprint(&self) -> Digest {
        self.watched_fingerprint
    }

    /// A hash of all that `go list` reads.
    pub fn listing_hash(&self) -> u64 {
        let files = self.all_entries().map(|(folder, entry)| (folder, &entry.name, entry.header_hash()));
        codec::quick_hash(&(files.collect::<Vec<_>>(), &self.watched_files))
    }
}
