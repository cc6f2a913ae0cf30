//! Adds to a walk (the search for a repository's folders) those that it skips but that the go command still compiles
//! because they are imported: hidden and git-ignored folders, `testdata`, and folders that go.mod ignores.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::scanned_folder::{EntryKind, ScannedFolder, UnwalkedImports};
use super::walk::Walk;
use super::{Header, ModFile, Root, listing};
use crate::model::{codec, folder_of, join_path, relative_to};

/// Maps import paths to folders of the modules that the walk found.
struct ImportResolver<'a> {
    root: &'a Root,
    /// The module path and the folder of each module.
    modules: Vec<(String, String)>,
    /// The folders that the walk found before any imported folder was added.
    walked: &'a FxHashSet<String>,
    /// A hash of the modules and the walked folders, which changes whenever an import path could resolve differently.
    hash: u64,
}

impl ImportResolver<'_> {
    /// Returns the folders outside the walk that the Go files of `folder` import. They need not exist.
    fn imported_by(&self, folder: &ScannedFolder) -> Vec<String> {
        let mut paths = BTreeSet::new();
        for entry in folder.entries.iter().filter(|entry| entry.kind == EntryKind::Go) {
            let text = self.root.read(&join_path(&folder.path, &entry.name)).unwrap_or_default();
            paths.extend(Header::parse(&text).imports);
        }
        paths.iter().filter_map(|path| self.unwalked_folder(path)).collect()
    }

    /// Returns the folder of an import path, if it belongs to a walked module and was not itself walked.
    fn unwalked_folder(&self, import_path: &str) -> Option<String> {
        let containing_modules =
            self.modules.iter().filter_map(|(path, folder)| Some((relative_to(import_path, path)?, folder)));
        let (in_module, module) = containing_modules.min_by_key(|(in_module, _)| in_module.len())?;
        let folder = join_path(module, in_module);
        if self.walked.contains(&folder) || in_module.split('/').any(|name| ["", ".", "..", "vendor"].contains(&name)) {
            return None;
        }
        // A go.mod between the module's folder and the package puts the package in another module.
        let mut ancestor = in_module;
        while !ancestor.is_empty() {
            if self.root.is_file(&join_path(&join_path(module, ancestor), "go.mod")) {
                return None;
            }
            ancestor = folder_of(ancestor);
        }
        Some(folder)
    }

    /// Recomputes a folder's `unwalked_imports` if its file headers or the walk have changed.
    fn update(&self, folder: &mut ScannedFolder) {
        let key = codec::quick_hash(&(self.hash, folder.header_hashes()));
        if folder.unwalked_imports.as_ref().is_none_or(|cached| cached.key != key) {
            folder.unwalked_imports = Some(UnwalkedImports { key, folders: self.imported_by(folder) });
        }
    }
}

impl Walk<'_> {
    /// Adds the folders that the walked ones import, transitively. The files of the walked folders must already have
    /// been read by [`ScannedFolder::fill`]. `old` holds the folders of the previous scan, whose unchanged files are
    /// not read again.
    pub(super) fn add_imported(&mut self, old: &[ScannedFolder]) {
        let (root, walked) = (self.root, self.walked.clone());
        let mut modules = Vec::new();
        for folder in self.folders.iter().filter(|folder| folder.entries.iter().any(|entry| entry.name == "go.mod")) {
            let file = ModFile::parse(&root.read(&join_path(&folder.path, "go.mod")).unwrap_or_default());
            modules.extend(file.values("module").next().map(|path| (path.to_owned(), folder.path.clone())));
        }
        let hash = codec::quick_hash(&(&modules, self.folders.iter().map(|folder| &folder.path).collect::<Vec<_>>()));
        let resolver = ImportResolver { root, modules, walked: &walked, hash };
        self.folders.par_iter_mut().for_each(|folder| resolver.update(folder));

        let imported = |folder: &ScannedFolder| {
            folder.unwalked_imports.iter().flat_map(|imports| imports.folders.clone()).collect::<Vec<_>>()
        };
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
                // A generator may create the folder later, and the walk must then be repeated.
                self.add_guard(root.absolute(&path));
            }
        }
        self.folders.sort_by(|a, b| a.path.cmp(&b.path));
    }
}
