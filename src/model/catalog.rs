//! The catalog of a graph (the index of a repository): its modules, packages and files.
//!
//! A dependency is any package outside the repository, the standard library included. Paths are slash-separated and
//! relative to the repository's root.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{
    Alias, BuildTarget, Completeness, Digest, Gap, PackageId, Precision, folder_of, is_internal, join_path, relative_to,
};

/// An index into [`Catalog::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileId(pub u32);

/// An index into [`Catalog::packages`]. Unlike a [`PackageId`], it means nothing in another graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PackageIndex(pub u32);

impl PackageIndex {
    pub fn new(position: usize) -> Self {
        Self(position as u32)
    }

    /// Returns every index in order, to zip with a list of packages.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..).map(Self)
    }

    pub fn as_usize(self) -> usize {
        self.0 as usize
    }
}

/// A package of the repository, or a dependency.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Package {
    pub id: PackageId,
    /// The name in the package clause.
    pub name: String,
    /// The package's folder, or `None` for a dependency.
    pub folder: Option<String>,
    /// An index into [`Catalog::modules`]. `None` for a dependency, and for a package in no module.
    pub module: Option<u32>,
    /// Why some file of the package did not pass the type checker. `None` if all passed.
    pub problem: Option<String>,
    /// The package's aliases of its own types, which may be the receivers of methods.
    pub aliases: Vec<Alias>,
    /// The packages that the non-test files import.
    pub imports: Vec<PackageIndex>,
    /// The packages that only the test files import.
    pub test_imports: Vec<PackageIndex>,
}

impl Package {
    /// Reports whether the package is a dependency.
    pub fn is_external(&self) -> bool {
        self.folder.is_none()
    }

    /// Returns the path as an import spells it. That is the id without the `vendor/` prefix of a package vendored in
    /// GOROOT, and without the `@folder` suffix that distinguishes two packages with the same path.
    pub fn import_path(&self) -> &str {
        let path = self.id.split('@').next().unwrap_or_default();
        path.strip_prefix("vendor/").or_else(|| path.strip_prefix("cmd/vendor/")).unwrap_or(path)
    }

    /// Reports whether other modules can import the package: it is not `main`, and it is not internal.
    pub fn is_importable(&self) -> bool {
        self.name != "main" && !self.is_internal()
    }

    /// Reports whether the package is under an `internal` folder, or is vendored in GOROOT.
    pub fn is_internal(&self) -> bool {
        is_internal(&self.id) || (self.is_external() && self.import_path() != &*self.id)
    }
}

/// A Go module of the repository.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    /// The module path in go.mod.
    pub path: String,
    /// The folder of go.mod.
    pub folder: String,
    /// The repository's packages that this module imports as vendored or cached copies, not from their own folders.
    /// Sorted.
    pub copied_packages: Vec<PackageId>,
    /// The required modules from other repositories whose paths do not look external: a path without a domain looks
    /// like the standard library's, and a path below this module's looks like its own.
    pub lookalike_requirements: Vec<String>,
}

/// What an entry of [`Catalog::files`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileRole {
    /// A Go file that the build compiles, or a test file that `go test` compiles.
    #[default]
    Source,
    /// A Go file that build constraints leave out.
    Excluded,
    Assembly,
    /// A file or folder that could not be read, or a symbolic link that is not followed.
    Unread,
    /// Not a real file: the exported declarations of a dependency. Its path is the package's id.
    Api,
}

/// A file of the graph.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct File {
    pub path: String,
    /// An excluded file may have no package.
    pub package: Option<PackageIndex>,
    pub role: FileRole,
    /// The name ends in `_test.go`.
    pub test: bool,
    /// The file has a `// Code generated ... DO NOT EDIT.` comment.
    pub generated: bool,
    /// The file passed the type checker, so all of its references and calls come from go/types.
    pub is_type_checked: bool,
    /// Why the file makes the graph incomplete: it could not be read, or does not parse.
    pub problem: Option<String>,
    /// The digest of the file's bytes, or all zeros if there are none to read.
    pub content_digest: Digest,
    /// The number of lines, declarations, references and calls.
    pub counts: FileCounts,
    /// The key under which the database stores the file's facts (its declarations, references and calls). Unlike a
    /// [`FileId`], the key stays the same when the graph is updated.
    pub row: u32,
}

impl File {
    pub fn folder(&self) -> &str {
        folder_of(&self.path)
    }
}

/// The size of a file, and how many declarations, references and calls it has.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct FileCounts {
    pub lines: u32,
    pub symbols: u32,
    pub references: u32,
    pub calls: u32,
}

/// The table of contents of a graph.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Catalog {
    pub precision: Precision,
    pub completeness: Completeness,
    /// The platform and build tags that the graph was built for.
    pub target: BuildTarget,
    /// A digest of the source files that the graph was built from.
    pub source_fingerprint: Digest,
    /// A digest of the graph's facts. It is equal for equal source trees, however the graph was built.
    pub graph_fingerprint: Digest,
    pub modules: Vec<Module>,
    /// Sorted by id. The store keeps this list and the next apart from the rest.
    #[serde(skip)]
    pub packages: Vec<Package>,
    /// Sorted by package, then path.
    #[serde(skip)]
    pub files: Vec<File>,
    /// The code and other build inputs that are known to exist, but that the graph lacks.
    pub gaps: Vec<Gap>,
}

impl Catalog {
    /// Returns the innermost module that contains `folder`.
    pub fn enclosing_module(&self, folder: &str) -> Option<&Module> {
        let enclosing = self.modules.iter().filter(|module| relative_to(folder, &module.folder).is_some());
        enclosing.min_by_key(|module| Reverse(module.folder.len()))
    }

    /// Returns the import path of a folder, even if the graph's platform has no files there. A folder in no module gets
    /// `_/folder`.
    pub fn import_path(&self, folder: &str) -> String {
        match self.enclosing_module(folder).and_then(|module| Some((module, relative_to(folder, &module.folder)?))) {
            Some((module, rest)) if module.path == "std" => rest.to_owned(),
            Some((module, rest)) if !module.path.is_empty() => join_path(&module.path, rest),
            _ => join_path("_", folder),
        }
    }

    /// Reports whether a package path belongs to a required module although it looks like a path of the repository or
    /// of the standard library (see [`Module::lookalike_requirements`]).
    pub fn is_in_lookalike_module(&self, package: &str) -> bool {
        self.modules
            .iter()
            .flat_map(|module| &module.lookalike_requirements)
            .any(|module| relative_to(package, module).is_some())
    }

    /// Returns each imported package that counts as a dependency although its path is inside one of the repository's
    /// modules, as happens if its folder is missing or is a symbolic link. Each package comes with the folder where it
    /// would be.
    pub fn unindexed_packages(&self) -> impl Iterator<Item = (&Package, String)> {
        let external =
            self.packages.iter().filter(|package| package.is_external() && !self.is_in_lookalike_module(&package.id));
        external.filter_map(|package| {
            let modules = self.modules.iter().filter(|module| !module.path.is_empty());
            let enclosing = modules.filter_map(|module| Some((module, relative_to(&package.id, &module.path)?)));
            let (innermost, subfolder) = enclosing.min_by_key(|(_, subfolder)| subfolder.len())?;
            if subfolder.contains("vendor/") {
                return None;
            }
            Some((package, join_path(&innermost.folder, subfolder)))
        })
    }

    pub fn is_complete(&self) -> bool {
        self.completeness == Completeness::Complete
    }
}

/// How `go build` uses a file that is not one of the repository's Go source files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BuildUse {
    /// The repository's package in this folder compiles, includes or links the file.
    Package(String),
    /// A vendored or replaced package compiles, includes or may embed the file.
    Dependency { id: PackageId, folder: String },
    /// The file decides which dependencies are used, as go.mod does: for the module in this folder or, with `None`, for
    /// every module.
    Modules(Option<String>),
}
