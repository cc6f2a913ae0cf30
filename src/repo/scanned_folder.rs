//! One folder of a scan (the recorded state of the source files), with its files, and how each is brought up to date.
//!
//! A stamp is a hash of `stat` data. A file's header is the part that `go list` reads, such as build constraints and
//! imports.

use serde::{Deserialize, Serialize};

use super::listing::Listing;
use super::stamp::{Stamp, StampChecker};
use super::{Header, Root, includes};
use crate::model::{Digest, base_name, codec, join_path};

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
    pub(super) stamp: Stamp,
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
    /// Whether the folder may differ from its record in the whole scan that was loaded.
    #[serde(skip)]
    pub is_changed: bool,
}

/// The folders that one folder imports and that the walk skips, such as `testdata` or a git-ignored folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct UnwalkedImports {
    /// A hash of the inputs from which `folders` was computed.
    pub key: u64,
    pub folders: Vec<String>,
}

/// What an update may rely on to skip reading a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// A file with an unchanged stamp is taken to be unchanged.
    Stamps,
    /// Every file is hashed again.
    Nothing,
}

/// The largest change that an update found. The variants are in increasing order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ChangeLevel {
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

    pub(super) fn content_of(&self, bytes: &[u8]) -> Content {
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
    pub fn update(&mut self, root: &Root, stamps: &StampChecker, trust: Trust) -> ChangeLevel {
        if trust == Trust::Stamps && self.is_unchanged(root, stamps) {
            return ChangeLevel::Nothing;
        }
        let is_overlaid = root.overlay().touches(&self.path);
        self.is_changed = true;
        let metadata = if is_overlaid { None } else { root.path().join(&self.path).metadata().ok() };
        let mut change = ChangeLevel::Nothing;
        if trust == Trust::Nothing || metadata.as_ref().is_none_or(|metadata| Stamp::of(metadata) != self.stamp) {
            if Listing::read(root, &self.path).hash() != self.listing_hash {
                // No listing has this hash, so the entries, which are not updated, will not be taken as they are.
                self.listing_hash = 0;
                return ChangeLevel::Structure;
            }
            self.stamp = metadata.as_ref().map_or(Stamp::UNSETTLED, Stamp::settled);
            change = ChangeLevel::Stamp;
        }
        change.max(self.update_entries(root, trust))
    }

    /// Reports whether the folder and its files have their recorded stamps.
    pub fn has_its_stamps(&self, stamps: &StampChecker) -> bool {
        let files = self.entries.iter().map(|entry| (&*entry.name, entry.stamp));
        stamps.is_unchanged(&self.path, self.stamp, files)
    }

    /// Reports whether the stamps show the folder to be unchanged. A symlink's stamp does not change with its target,
    /// so they never do for a folder that may have one.
    pub fn is_unchanged(&self, root: &Root, stamps: &StampChecker) -> bool {
        !root.replaces_any_in(&self.path)
            && self.entries.iter().all(|entry| !entry.is_link && entry.digest().is_some())
            && self.has_its_stamps(stamps)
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

    /// Like [`Self::fill`], but each of `updated` has just been [updated](Self::update), so its files need no new look.
    pub fn fill_from_updated(&mut self, root: &Root, updated: &[ScannedFolder]) {
        match find_folder(updated, &self.path) {
            Some(known) if known.listing_hash == self.listing_hash => {
                (self.entries, self.unwalked_imports) = (known.entries.clone(), known.unwalked_imports.clone());
            }
            _ => self.fill(root, updated),
        }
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

pub(super) fn find_folder<'a>(folders: &'a [ScannedFolder], path: &str) -> Option<&'a ScannedFolder> {
    folders.binary_search_by(|folder| folder.path.as_str().cmp(path)).ok().map(|at| &folders[at])
}

pub(super) fn find_entry<'a>(folders: &'a [ScannedFolder], folder: &str, name: &str) -> Option<&'a Entry> {
    let entries = &find_folder(folders, folder)?.entries;
    entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok().map(|at| &entries[at])
}
