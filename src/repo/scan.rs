//! The scan: the recorded state of the files that a graph (the index of a repository) is built from. A source or module
//! file has a digest of its content. A single extra input, such as a `go.work` above the root, has only a stamp.
//!
//! Each file and folder is recorded with its stamp, a hash of its `stat` data, so an update reads only the files whose
//! stamps have changed. A file's header is the part that `go list` reads, such as build constraints and imports.

use std::path::PathBuf;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::listing::{self, Listing};
use super::stamp::Stamp;
use super::walk::Walk;
use super::watched::{Watched, WatchedFile};
use super::{Header, Root, includes};
use crate::model::{Digest, Gap, base_name, codec, folder_of, join_path};

/// The role of a file in a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum EntryKind {
    Go,
    /// A file that `go` reads to resolve modules, such as `go.mod` or `vendor/modules.txt`.
    Module,
    Assembly,
    /// A source that cgo compiles: C and its relatives, Fortran or SWIG.
    C,
    /// A `.gitignore` file.
    Ignore,
}

impl EntryKind {
    /// Reports whether a file is of a kind that the scan tracks, or ends in `.mod`, `.sum` or `.work`. Any `.mod` file
    /// counts, since `-modfile` can name it.
    pub fn is_build_input(path: &str) -> bool {
        Self::of(base_name(path)).is_some() || [".mod", ".sum", ".work"].iter().any(|end| path.ends_with(end))
    }

    /// Returns the kind of a file by its base name, or `None` if the scan does not track such files.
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

/// The result of reading a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Read {
        digest: Digest,
        /// A hash of the part that decides what is built: a Go file's header, a C file's includes, or the whole of a
        /// module file or `.gitignore`. It is 0 for assembly.
        #[serde(with = "postcard::fixint::le")]
        header: u64,
        uses_cgo: bool,
    },
    /// The file could not be read. The cause is worded to follow the path in a sentence, as in "is a link".
    Unread(String),
}

/// One file of a scanned folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
    /// Whether the file is a symlink whose target was read.
    pub is_link: bool,
    pub content: Content,
    stamp: Stamp,
}

/// One folder of the scan, with its files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ScannedFolder {
    /// The path relative to the root, which is "" for the root itself.
    pub path: String,
    pub stamp: Stamp,
    /// The [`Listing::hash`] of the names in the folder.
    pub listing_hash: u64,
    pub entries: Vec<Entry>,
    /// Why the folder could not be listed, if it could not.
    pub listing_error: Option<String>,
    /// `None` until the folder's imports have been resolved.
    pub unwalked_imports: Option<UnwalkedImports>,
}

/// The folders that one folder imports and that the walk skips, such as `testdata` or a git-ignored folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct UnwalkedImports {
    /// A hash of the inputs from which `folders` was computed.
    pub key: u64,
    pub folders: Vec<String>,
}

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

/// What an update may rely on to skip reading a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// A file with an unchanged stamp is taken to be unchanged.
    Stamps,
    /// Every file is hashed again.
    Nothing,
}

/// The last known state of every input file of a graph.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scan {
    /// The repository's own folders, sorted by path. `watched` is sorted too, as are the entries of each folder.
    folders: Vec<ScannedFolder>,
    /// The folders of dependencies that can be edited: vendored and replaced ones.
    watched: Vec<ScannedFolder>,
    /// Single extra inputs, such as the `go.mod` of a replaced module or a C header.
    watched_files: Vec<WatchedFile>,
    /// Other paths that affected which folders were found, such as git's index. A change to one forces a new walk.
    guards: Vec<(PathBuf, Stamp)>,
    /// The Go code of the checkout that the walk could not see.
    gaps: Vec<Gap>,
    /// A digest of the files of `folders`, and of `gaps`.
    source_fingerprint: Digest,
    /// A digest of `watched` and `watched_files`, or all zeros if both are empty.
    watched_fingerprint: Digest,
    /// Whether the scan has changed since it was loaded, or since [`Self::take_changed`].
    #[serde(skip)]
    changed: bool,
}

/// The largest change that an update found. The variants are in increasing order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ChangeLevel {
    Nothing,
    /// A stamp changed, but no content did.
    Stamp,
    /// A file's content changed, but not its header.
    Content,
    /// A header or a folder's listing changed, so the set of files may be different.
    Structure,
}

impl Entry {
    /// Returns an entry for a file that has not been read yet.
    pub(super) fn unread(name: String, kind: EntryKind) -> Self {
        Self { name, kind, is_link: false, content: Content::Unread(String::new()), stamp: Stamp::UNSETTLED }
    }

    /// Returns the digest of the file's content, or `None` if it could not be read.
    pub fn digest(&self) -> Option<Digest> {
        match self.content {
            Content::Read { digest, .. } => Some(digest),
            Content::Unread(_) => None,
        }
    }

    /// Returns a hash of the part of the file that decides what is built, or `None` if it could not be read.
    pub fn header_hash(&self) -> Option<u64> {
        match self.content {
            Content::Read { header, .. } => Some(header),
            Content::Unread(_) => None,
        }
    }

    /// Reports whether the file can include others: it is C, assembly, or Go that uses cgo.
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
            EntryKind::C => (codec::quick_hash(&includes::included_names(&String::from_utf8_lossy(bytes))), false),
            EntryKind::Assembly => (0, false),
        };
        Content::Read { digest: Digest::of_bytes(bytes), header, uses_cgo }
    }

    /// Reports whether `bytes` is the content that was scanned.
    pub fn has_content(&self, bytes: &[u8]) -> bool {
        self.digest() == Some(Digest::of_bytes(bytes))
    }

    /// Reads the file again unless its stamp shows it to be unchanged. `folder` is relative to the root, and `absolute`
    /// is the file's full path.
    fn update(&mut self, root: &Root, folder: &str, absolute: &std::path::Path, trust: Trust) -> ChangeLevel {
        let is_overlaid = !root.is_as_on_disk() && root.replacement(&join_path(folder, &self.name)).is_some();
        let metadata = if is_overlaid { None } else { absolute.symlink_metadata().ok() };
        // A symlink's stamp does not change with its target, so a symlink is always read again.
        let is_link = metadata.as_ref().is_some_and(|metadata| metadata.is_symlink());
        let has_same_stamp = metadata.as_ref().is_some_and(|metadata| Stamp::of(metadata) == self.stamp);
        if trust == Trust::Stamps && has_same_stamp && !is_link {
            return ChangeLevel::Nothing;
        }
        self.stamp = metadata.as_ref().map_or(Stamp::UNSETTLED, Stamp::settled);
        let path = join_path(folder, &self.name);
        let content = match root.read(&path) {
            Ok(bytes) => self.content_of(&bytes),
            Err(_) if is_link && self.kind == EntryKind::Go => {
                Content::Unread("is a link, and not to a Go file inside the root".to_owned())
            }
            Err(_) if is_link => Content::Unread("is a link".to_owned()),
            Err(error) => Content::Unread(format!("cannot be read: {error}")),
        };
        let (old_header, was_link) = (self.header_hash(), self.is_link);
        let has_same_content = content == self.content;
        self.content = content;
        self.is_link = is_link && self.digest().is_some();
        if self.header_hash() != old_header || self.is_link != was_link {
            ChangeLevel::Structure
        } else if !has_same_content {
            ChangeLevel::Content
        } else if has_same_stamp {
            ChangeLevel::Nothing
        } else {
            ChangeLevel::Stamp
        }
    }
}

impl ScannedFolder {
    /// Updates the folder's files. If its listing has changed, it returns at once, and the caller must list it again.
    fn update(&mut self, root: &Root, trust: Trust) -> ChangeLevel {
        let is_overlaid = root.overlay().touches(&self.path);
        let metadata = if is_overlaid { None } else { root.path().join(&self.path).metadata().ok() };
        let mut change = ChangeLevel::Nothing;
        if trust == Trust::Nothing || metadata.as_ref().is_none_or(|metadata| Stamp::of(metadata) != self.stamp) {
            if Listing::read(root, &self.path).hash() != self.listing_hash {
                return ChangeLevel::Structure;
            }
            self.stamp = metadata.as_ref().map_or(Stamp::UNSETTLED, Stamp::settled);
            change = ChangeLevel::Stamp;
        }
        change.max(self.update_entries(root, trust))
    }

    fn update_entries(&mut self, root: &Root, trust: Trust) -> ChangeLevel {
        let mut path = root.path().join(&self.path);
        let update = |entry: &mut Entry| {
            path.push(&entry.name);
            let change = entry.update(root, &self.path, &path, trust);
            path.pop();
            change
        };
        self.entries.iter_mut().map(update).max().unwrap_or(ChangeLevel::Nothing)
    }

    /// Reads the files of a newly listed folder. A file that is unchanged since `old`, the previous scan, is not read
    /// again.
    pub fn fill(&mut self, root: &Root, old: &[ScannedFolder]) {
        self.unwalked_imports = find_folder(old, &self.path).and_then(|known| known.unwalked_imports.clone());
        for entry in &mut self.entries {
            if let Some(known) = find_entry(old, &self.path, &entry.name) {
                (entry.content, entry.stamp) = (known.content.clone(), known.stamp);
            }
        }
        self.update_entries(root, Trust::Stamps);
    }

    pub fn header_hashes(&self) -> Vec<Option<u64>> {
        self.entries.iter().map(Entry::header_hash).collect()
    }
}

fn find_folder<'a>(folders: &'a [ScannedFolder], path: &str) -> Option<&'a ScannedFolder> {
    folders.binary_search_by(|folder| folder.path.as_str().cmp(path)).ok().map(|at| &folders[at])
}

fn find_entry<'a>(folders: &'a [ScannedFolder], folder: &str, name: &str) -> Option<&'a Entry> {
    let entries = &find_folder(folders, folder)?.entries;
    entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok().map(|at| &entries[at])
}

/// Returns each file, other than `.gitignore`, with the path of its folder.
fn source_entries(folders: &[ScannedFolder]) -> impl Iterator<Item = (&str, &Entry)> {
    let all = folders.iter().flat_map(|folder| folder.entries.iter().map(|entry| (folder.path.as_str(), entry)));
    all.filter(|(_, entry)| entry.kind != EntryKind::Ignore)
}

/// Returns the path of each folder that could not be listed, with the cause.
fn listing_errors(folders: &[ScannedFolder]) -> impl Iterator<Item = (&str, &str)> {
    folders.iter().filter_map(|folder| Some((folder.path.as_str(), folder.listing_error.as_deref()?)))
}

/// Returns a digest of the paths and contents of the files, and of the paths of the folders that could not be listed.
fn fingerprint(folders: &[ScannedFolder]) -> Digest {
    let files: Vec<_> = source_entries(folders).map(|(folder, entry)| (folder, &entry.name, entry.digest())).collect();
    Digest::of(&(files, listing_errors(folders).map(|(path, _)| path).collect::<Vec<_>>()))
}

impl Scan {
    /// Brings the scan up to date with the disk.
    pub fn update(&mut self, root: &Root, trust: Trust) {
        if trust == Trust::Nothing {
            self.folders.clear();
        }
        let update = |folders: &mut Vec<ScannedFolder>| {
            folders
                .par_iter_mut()
                .with_min_len(16)
                .map(|folder| folder.update(root, trust))
                .max()
                .unwrap_or(ChangeLevel::Nothing)
        };
        let (mut source_change, watched_change) =
            rayon::join(|| update(&mut self.folders), || update(&mut self.watched));
        if self.folders.is_empty() || self.guards.iter().any(|(path, stamp)| Stamp::of_path(path) != *stamp) {
            source_change = ChangeLevel::Structure;
        }
        if source_change == ChangeLevel::Structure {
            self.walk(root);
        }
        if source_change >= ChangeLevel::Content {
            self.source_fingerprint = self.compute_source_fingerprint();
        }
        if watched_change >= ChangeLevel::Content || !self.watched_files.iter().all(|file| file.is_unchanged(root)) {
            self.list_watched(root, &self.watched_paths());
        }
        self.changed |= source_change.max(watched_change) > ChangeLevel::Nothing;
    }

    /// Finds the repository's folders from scratch, and reads their new and changed files.
    fn walk(&mut self, root: &Root) {
        let mut walk = Walk::run(root);
        walk.folders.par_iter_mut().for_each(|folder| folder.fill(root, &self.folders));
        walk.add_imported(&self.folders);
        self.folders = std::mem::take(&mut walk.folders);
        for link in self.links() {
            walk.add_guard(root.absolute(&link));
        }
        (self.guards, self.gaps) = (walk.guards, walk.gaps);
    }

    fn compute_source_fingerprint(&self) -> Digest {
        let files = fingerprint(&self.folders);
        if self.gaps.is_empty() { files } else { Digest::of(&(files, &self.gaps)) }
    }

    /// Reports whether every stamp is current, so that [`Self::update`] would find no change.
    pub fn is_current(&self, root: &Root) -> bool {
        let is_unchanged_folder = |folder: &ScannedFolder| {
            folder.stamp.matches_folder(
                &root.path().join(&folder.path),
                folder.entries.iter().map(|entry| (&*entry.name, entry.stamp)),
            )
        };
        self.are_root_and_guards_unchanged(root)
            && self.folders.par_iter().chain(&self.watched).with_min_len(16).all(is_unchanged_folder)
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
            }
            self.source_fingerprint = self.compute_source_fingerprint();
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
        self.changed = true;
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
        self.hash_listing(self.all_entries())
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
