//! Lists one folder: its Go, C and assembly sources, module files and `.gitignore`, and its subfolders other than
//! `testdata`. Other names that start with `.` or `_` are left out, as `./...` leaves them out.

use std::fs;

use super::Root;
use super::scanned_folder::{Entry, EntryKind, ScannedFolder};
use super::stamp::Stamp;
use crate::model::codec;

/// The sorted names of a folder's build inputs and subfolders.
#[derive(Default)]
pub struct Listing {
    folders: Vec<String>,
    files: Vec<(String, EntryKind)>,
    /// Whether the folder is the top of a git checkout.
    has_git: bool,
    /// Why the folder could not be listed, if it could not.
    error: Option<String>,
}

/// Reports whether `./...` skips a file or folder because its name starts with `.` or `_`.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '_']) && name != ".."
}

impl Listing {
    /// Lists a folder, with the root's overlay (files replaced in memory) applied. Symlinks to folders are left out, as
    /// are C and assembly files in a folder with no Go file.
    pub fn read(root: &Root, folder: &str) -> Self {
        let mut listing = Self::default();
        let entries = match fs::read_dir(root.absolute(folder)) {
            Ok(entries) => Some(entries),
            Err(_) if root.overlay().touches(folder) => None,
            Err(error) => return Self { error: Some(format!("cannot be listed: {error}")), ..listing },
        };
        for entry in entries.into_iter().flatten().flatten() {
            let (name, kind) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type());
            if !kind.as_ref().is_ok_and(|kind| kind.is_symlink() && entry.path().is_dir()) {
                listing.add(name, kind.is_ok_and(|kind| kind.is_dir()));
            }
        }
        for (path, exists) in root.overlay().below(folder) {
            listing.files.retain(|(name, _)| name != path);
            if exists {
                listing.add(path.split('/').next().unwrap_or(path).to_owned(), path.contains('/'));
            }
        }
        if !listing.files.iter().any(|&(_, kind)| kind == EntryKind::Go) {
            listing.files.retain(|(_, kind)| !matches!(kind, EntryKind::Assembly | EntryKind::C));
        }
        listing.folders.sort();
        listing.folders.dedup();
        listing.files.sort();
        listing
    }

    fn add(&mut self, name: String, is_folder: bool) {
        self.has_git |= name == ".git";
        if is_hidden(&name) && name != ".gitignore" {
            return;
        }
        if is_folder {
            if name != "testdata" {
                self.folders.push(name);
            }
        } else if let Some(kind) = EntryKind::of(&name) {
            self.files.push((name, kind));
        }
    }

    /// Returns the names of the files, without the subfolders.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(name, _)| name.as_str())
    }

    pub fn hash(&self) -> u64 {
        codec::quick_hash(&(&self.folders, &self.files, self.has_git, &self.error))
    }
}

/// A folder that has been listed, but whose files have not been read yet.
pub struct ListedFolder {
    pub folder: ScannedFolder,
    /// The base names of the subfolders.
    pub subfolders: Vec<String>,
    /// Whether the folder is the top of a git checkout.
    pub has_git: bool,
}

/// Lists the folder at `path` for a scan (the recorded state of the source files).
pub fn list(root: &Root, path: &str) -> ListedFolder {
    let stamp = match root.absolute(path).metadata() {
        Ok(metadata) if !root.overlay().touches(path) => Stamp::settled(&metadata),
        _ => Stamp::UNSETTLED,
    };
    let listing = Listing::read(root, path);
    let hash = listing.hash();
    let entries = listing.files.into_iter().map(|(name, kind)| Entry::unread(name, kind)).collect();
    let folder = ScannedFolder {
        path: path.to_owned(),
        stamp,
        listing_hash: hash,
        entries,
        listing_error: listing.error,
        unwalked_imports: None,
        is_changed: false,
    };
    ListedFolder { folder, subfolders: listing.folders, has_git: listing.has_git }
}
