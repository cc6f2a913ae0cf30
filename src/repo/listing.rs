//! The names in one folder that a graph is made from.

use std::fs;

use super::Root;
use super::scan::{Entry, EntryKind, Folder};
use super::stamp::Stamp;
use crate::model::codec;

/// The names in one folder that matter, sorted.
#[derive(Default)]
pub struct Listing {
    folders: Vec<String>,
    files: Vec<(String, EntryKind)>,
    /// It is the top of a git checkout.
    has_git: bool,
    problem: Option<String>,
}

/// Whether the go command's wildcards pass over a file or folder for the first character of its name.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '_']) && name != ".."
}

impl Listing {
    pub fn read(root: &Root, folder: &str) -> Self {
        let mut listing = Self::default();
        let entries = match fs::read_dir(root.absolute(folder)) {
            Ok(entries) => Some(entries),
            Err(_) if root.overlay().touches(folder) => None,
            Err(error) => return Self { problem: Some(format!("cannot be listed: {error}")), ..listing },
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
            self.folders.extend((name != "testdata").then_some(name));
        } else if let Some(kind) = EntryKind::of(&name) {
            self.files.push((name, kind));
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(name, _)| name.as_str())
    }

    pub fn hash(&self) -> u64 {
        codec::quick_hash(&(&self.folders, &self.files, self.has_git, &self.problem))
    }
}

/// A folder whose files are yet to be read.
pub struct Listed {
    pub folder: Folder,
    pub subfolders: Vec<String>,
    pub has_git: bool,
}

pub fn list(root: &Root, path: &str) -> Listed {
    let stamp = match root.absolute(path).metadata() {
        Ok(metadata) if !root.overlay().touches(path) => Stamp::settled(&metadata),
        _ => Stamp::UNSETTLED,
    };
    let listing = Listing::read(root, path);
    let hash = listing.hash();
    let entries = listing.files.into_iter().map(|(name, kind)| Entry::unread(name, kind)).collect();
    let folder =
        Folder { path: path.to_owned(), stamp, listing: hash, entries, problem: listing.problem, imported: None };
    Listed { folder, subfolders: listing.folders, has_git: listing.has_git }
}
