//! The Go files of a repository's own packages, each with the build targets (GOOS, GOARCH, cgo and build tags) that
//! compile it.
//!
//! A graph has declarations and references only for the files of its *own target*, the one that it was built for. A
//! [`SourceSet`] also has the files that build constraints exclude there.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::index::{Error, Index, package_ids};
use crate::model::{BuildTarget, FileId, FileRole, Outline, PackageId, Pos, base_name, folder_of, join_path};
use crate::repo::{Entry, EntryKind, Header, Modules, Platforms, TargetSet, selects};
use crate::store::Graph;
use crate::syntax::{self, LineStarts};

/// A Go file with its contents.
pub struct SourceFile {
    /// The path from the repository's root.
    pub path: String,
    pub text: Vec<u8>,
    /// The build constraints, package clause and imports.
    pub header: Header,
    /// The targets that compile the file. This is empty until [`SourceSet::new`] fills it in.
    pub targets: TargetSet,
    /// The file's id in the graph, if the own target compiles it and the graph was built from this same text.
    id_in_graph: Option<FileId>,
    outline: OnceLock<Outline>,
    lines: OnceLock<LineStarts>,
}

impl SourceFile {
    pub fn new(path: &str, text: Vec<u8>) -> Self {
        Self {
            path: path.to_owned(),
            header: Header::parse(&text),
            text,
            targets: TargetSet::EMPTY,
            id_in_graph: None,
            outline: OnceLock::new(),
            lines: OnceLock::new(),
        }
    }

    pub fn folder(&self) -> &str {
        folder_of(&self.path)
    }

    pub fn lines(&self) -> &LineStarts {
        self.lines.get_or_init(|| LineStarts::of(&self.text))
    }

    pub fn offset(&self, pos: Pos) -> usize {
        self.lines().offset(&self.text, pos)
    }

    /// Returns a line, trimmed and cut to a length fit for display.
    pub fn display_line(&self, line: u32) -> String {
        self.lines().display_line(&self.text, line, str::to_owned)
    }

    pub fn is_test(&self) -> bool {
        self.path.ends_with("_test.go")
    }

    /// Reports whether any target compiles the file.
    pub fn is_built(&self) -> bool {
        !self.targets.is_empty()
    }

    /// Reports whether some target compiles the file, but the graph's own target does not.
    pub fn is_built_only_on_other_targets(&self) -> bool {
        self.is_built() && !self.targets.has_own_target()
    }

    /// Reports whether `needle` occurs anywhere in the text, comments and strings included.
    pub fn contains(&self, needle: &str) -> bool {
        memchr::memmem::find(&self.text, needle.as_bytes()).is_some()
    }

    pub fn imports(&self, import_path: &str) -> bool {
        self.header.imports.iter().any(|path| path == import_path)
    }

    /// Returns the file's declarations and imports. The file is parsed on the first call.
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| syntax::outline(base_name(&self.path), &self.text).outline)
    }
}

/// The Go files of a tree, and the targets that were chosen to compile them.
pub struct SourceSet<'g> {
    pub(super) graph: &'g Graph,
    /// The chosen targets, starting with the graph's own. A [`TargetSet`] holds indices into this list.
    pub platforms: Platforms,
    /// Sorted by path.
    pub files: Vec<SourceFile>,
    pub(super) modules: Modules,
    package_by_folder: FxHashMap<String, PackageId>,
}

impl<'g> SourceSet<'g> {
    /// Reads the Go files of `index`, and chooses targets that compile them. Fails if a file has changed since `index`
    /// listed the files.
    ///
    /// `graph` is the graph of this tree or of a similar one. `old_files` are the earlier versions of edited and
    /// deleted files. They do not join the set, but the targets cover them too, and their `targets` are filled in.
    pub fn new(index: &Index, graph: &'g Graph, old_files: &mut [SourceFile]) -> Result<Self, Error> {
        let (scan, own_target) = (index.files(), &graph.catalog.target);
        let graph_files: FxHashMap<_, _> = graph.files().map(|(id, file)| (file.path.as_str(), (id, file))).collect();
        let entries: Vec<_> = scan.entries().filter(|(_, entry)| entry.kind == EntryKind::Go).collect();
        let read = |&(folder, entry): &(&str, &Entry)| {
            let path = join_path(folder, &entry.name);
            let unchanged = graph_files.get(&*path).filter(|(_, file)| Some(file.content_digest) == entry.digest());
            let mut file = SourceFile::new(&path, index.root.read(&path).ok()?);
            // For an unchanged file, the graph records whether the own target compiles it.
            let is_on_own_target = match unchanged {
                Some((_, graph_file)) => graph_file.role != FileRole::Excluded,
                None => selects(own_target, &entry.name, &file.header),
            };
            if is_on_own_target {
                file.targets = TargetSet::OWN;
                file.id_in_graph = unchanged.map(|&(id, _)| id);
            }
            Some(file)
        };
        let mut files: Vec<_> = entries.par_iter().filter_map(read).collect();
        let has_changed_since_scan =
            |file: &&SourceFile| scan.entry(&file.path).is_some_and(|entry| !entry.has_content(&file.text));
        if let Some(file) = files.par_iter().find_any(has_changed_since_scan) {
            return Err(Error::SourceChanged(file.path.clone()));
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        for file in old_files.iter_mut() {
            let is_on_own_target = selects(own_target, base_name(&file.path), &file.header);
            file.targets = if is_on_own_target { TargetSet::OWN } else { TargetSet::EMPTY };
        }
        let excluded = files.iter().chain(&*old_files).filter(|file| !file.targets.has_own_target());
        let platforms = Platforms::covering(own_target, excluded.map(|file| (base_name(&file.path), &file.header)));
        for file in files.iter_mut().chain(old_files) {
            file.targets |= platforms.selecting(base_name(&file.path), &file.header) - TargetSet::OWN;
        }
        let modules = index.modules(scan);
        let package_by_folder = package_ids(scan, &modules).into_iter().collect();
        Ok(Self { graph, platforms, files, modules, package_by_folder })
    }

    pub fn file(&self, path: &str) -> Option<&SourceFile> {
        let index = self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
        Some(&self.files[index])
    }

    /// Returns a file's declarations and imports, from the graph if it has them, which saves parsing.
    pub fn outline<'s>(&'s self, file: &'s SourceFile) -> &'s Outline {
        file.id_in_graph.and_then(|id| self.graph.outline(id).ok()).unwrap_or_else(|| file.outline())
    }

    /// Returns the first target that compiles `file`, or the own target if none does.
    pub fn first_target(&self, file: &SourceFile) -> &BuildTarget {
        &self.platforms.targets[file.targets.first().unwrap_or(TargetSet::OWN_INDEX)]
    }

    /// Returns the id of the package that `file` belongs to. The id of an external test package ends in `_test`.
    pub fn package_of(&self, file: &SourceFile) -> PackageId {
        let package = match self.package_by_folder.get(file.folder()) {
            Some(package) => package.clone(),
            None => self.modules.import_path(file.folder()).into(),
        };
        let is_external_test = file.is_test() && file.header.package.ends_with("_test");
        if is_external_test { format!("{package}_test").into() } else { package }
    }

    /// Returns the folder of a package on any target, or `None` if the package is not in the repository.
    pub fn package_folder(&self, package: &str) -> Option<&str> {
        let find = |wanted: &str| {
            self.package_by_folder.iter().find(|(_, id)| ***id == *wanted).map(|(folder, _)| folder.as_str())
        };
        find(package).or_else(|| find(package.strip_suffix("_test")?))
    }

    /// Returns the import path of a folder, which need not exist.
    pub fn import_path(&self, folder: &str) -> String {
        self.modules.import_path(folder)
    }

    /// Reports whether code in `folder` gets the repository's `package` from `vendor` or the module cache. An edit to
    /// the package does not affect such a copy.
    pub fn imports_copy(&self, folder: &str, package: &str) -> bool {
        let module_folder = self.modules.containing(folder).map(|index| &self.modules.modules[index].folder);
        let module = self.graph.catalog.modules.iter().find(|module| Some(&module.folder) == module_folder);
        module.is_some_and(|module| module.copied_packages.iter().any(|copy| **copy == *package))
    }
}
