//! Adds to a walk the folders that wildcards skip and that the go command compiles all the same, because
//! they are imported: hidden and git-ignored folders, `testdata`, and those that go.mod ignores.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::scan::{EntryKind, Folder};
use super::walk::Walk;
use super::{Header, ModFile, Root, listing};
use crate::model::{below, codec, folder_of, join};

/// Turns import paths into folders of the walked modules.
struct Resolver<'a> {
    root: &'a Root,
    /// Each module's path and folder.
    modules: Vec<(String, String)>,
    walked: &'a FxHashSet<String>,
    /// Changes when an import path could resolve differently.
    hash: u64,
}

impl Resolver<'_> {
    /// The folders outside the walk that a folder's files import. They need not exist.
    fn imported_by(&self, folder: &Folder) -> Vec<String> {
        let mut paths = BTreeSet::new();
        for entry in folder.entries.iter().filter(|entry| entry.kind == EntryKind::Go) {
            let text = self.root.read(&join(&folder.path, &entry.name)).unwrap_or_default();
            paths.extend(Header::parse(&text).imports);
        }
        paths.iter().filter_map(|path| self.unwalked_folder(path)).collect()
    }

    fn unwalked_folder(&self, import_path: &str) -> Option<String> {
        let around = self.modules.iter().filter_map(|(path, folder)| Some((below(import_path, path)?, folder)));
        let (inner, module) = around.min_by_key(|(inner, _)| inner.len())?;
        let folder = join(module, inner);
        if self.walked.contains(&folder) || inner.split('/').any(|name| ["", ".", "..", "vendor"].contains(&name)) {
            return None;
        }
        // A go.mod on the way makes it another module's folder.
        let mut between = inner;
        while !between.is_empty() {
            if self.root.exists(&join(&join(module, between), "go.mod")) {
                return None;
            }
            between = folder_of(between);
        }
        Some(folder)
    }

    /// Reads a folder's imports again only if its headers or the walk have changed.
    fn update(&self, folder: &mut Folder) {
        let key = codec::quick_hash(&(self.hash, folder.header_hashes()));
        if folder.imported.as_ref().is_none_or(|(known, _)| *known != key) {
            folder.imported = Some((key, self.imported_by(folder)));
        }
    }
}

impl Walk<'_> {
    /// The folders walked so far must be filled. `old` holds those of the last scan.
    pub(super) fn add_imported(&mut self, old: &[Folder]) {
        let (root, walked) = (self.root, self.walked.clone());
        let mut modules = Vec::new();
        for folder in self.folders.iter().filter(|folder| folder.entries.iter().any(|entry| entry.name == "go.mod")) {
            let file = ModFile::parse(&root.read(&join(&folder.path, "go.mod")).unwrap_or_default());
            modules.extend(file.values("module").next().map(|path| (path.to_owned(), folder.path.clone())));
        }
        let hash = codec::quick_hash(&(&modules, self.folders.iter().map(|folder| &folder.path).collect::<Vec<_>>()));
        let resolver = Resolver { root, modules, walked: &walked, hash };
        self.folders.par_iter_mut().for_each(|folder| resolver.update(folder));

        let imported = |folder: &Folder| folder.imported.iter().flat_map(|(_, all)| all.clone()).collect::<Vec<_>>();
        let mut pending: Vec<String> = self.folders.iter().flat_map(imported).collect();
        while let Some(path) = pending.pop() {
            if !self.walked.insert(path.clone()) {
                continue;
            }
            let exists = root.absolute(&path).is_dir() || root.overlay().touches(&path);
            if exists && root.confines(&path) {
                let mut folder = listing::list(root, &path).folder;
                folder.fill(root, old);
                resolver.update(&mut folder);
                pending.extend(imported(&folder));
                self.folders.push(folder);
            } else {
                // A generator may yet write it.
                self.guard(root.absolute(&path));
            }
        }
        self.folders.sort_by(|a, b| a.path.cmp(&b.path));
    }
}
