//! Reads a stored code graph: its catalog of packages and files, the facts about each file, and the inverted index.
//!
//! A file's facts are stored as up to five blobs, called parts. A posting is a key of the inverted index, such as
//! "refers to this symbol". Every read of a part or of postings is verified against the graph's checksums.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::keys::Slot;
use super::part::decode;
use super::shard::JoinedShards;
use super::{CatalogChanges, Part, PlacedShard, Result, Rows};
use crate::model::{
    Catalog, Decl, File, FileFlow, FileId, FileRole, FileTypes, FileUses, Mentions, Outline, Package, PackageIndex,
    Posting, join_path,
};

/// One immutable version of the code graph. Each part is decoded on first use, and then kept.
pub struct Graph {
    pub rows: Rows,
    path: Option<PathBuf>,
    /// The folder's [edition](super::StoreFolder::edition) when the graph was opened from it.
    pub(super) edition: Option<Vec<u8>>,
    pub catalog: Catalog,
    /// Indexed by [`File::row`], the number under which a file's parts are stored. `None` for an unused row.
    by_row: Vec<Option<FileId>>,
    /// Parallel to [`Catalog::files`].
    decoded: Vec<OnceLock<Box<DecodedParts>>>,
    shards: JoinedShards,
}

/// The parts of one file that have been decoded so far.
#[derive(Default)]
struct DecodedParts {
    outline: OnceLock<Box<Outline>>,
    /// Indexes into the outline's declarations, sorted by the declarations' names.
    by_name: OnceLock<Box<[usize]>>,
    uses: OnceLock<Box<FileUses>>,
    types: OnceLock<Box<FileTypes>>,
    mentions: OnceLock<Box<Mentions>>,
    flow: OnceLock<Box<FileFlow>>,
}

impl Graph {
    pub(super) fn new(rows: Rows, path: Option<PathBuf>, catalog: Catalog) -> Self {
        Self::with_joined(rows, path, catalog, JoinedShards::default())
    }

    fn with_joined(rows: Rows, path: Option<PathBuf>, catalog: Catalog, shards: JoinedShards) -> Self {
        let mut by_row = vec![None; catalog.files.iter().map(|file| file.row as usize + 1).max().unwrap_or(0)];
        for (file, id) in catalog.files.iter().zip((0..).map(FileId)).filter(|&(_, id)| shards.file(id).is_none()) {
            by_row[file.row as usize] = Some(id);
        }
        let decoded = catalog.files.iter().map(|_| OnceLock::new()).collect();
        Self { rows, path, edition: None, catalog, by_row, decoded, shards }
    }

    /// Returns the graph with other rows, which differ only in the facts of the files in `changes`.
    pub(super) fn patched(mut self, rows: Rows, path: Option<PathBuf>, changes: CatalogChanges) -> Self {
        for id in changes.files.keys() {
            self.decoded[id.0 as usize].take();
        }
        Self { rows, path, edition: None, catalog: changes.apply(self.catalog), ..self }
    }

    /// Returns a graph in which the source files of some dependencies take the place of their APIs. The packages are
    /// still [external](Package::is_external), and keep their indexes. File ids change, and so the lists in
    /// [`Self::meta`] that are parallel to the files apply only to `self`.
    pub fn with_shards(&self, shards: Vec<PlacedShard>) -> Self {
        let mut catalog = self.catalog.clone();
        let mut files = Vec::new();
        let mut is_read = vec![false; catalog.packages.len()];
        for PlacedShard { package, folder, shard } in shards {
            let Some(package) = self.find_package(&package) else { continue };
            is_read[package.as_usize()] = true;
            catalog.packages[package.as_usize()].aliases.extend(shard.aliases);
            for file in shard.files {
                let path = join_path(&folder, &file.entry.path);
                files.push((File { path, package: Some(package), ..file.entry.clone() }, Some(file)));
            }
        }
        let own_files = std::mem::take(&mut catalog.files).into_iter();
        let is_kept = |file: &File| file.package.is_none_or(|package| !is_read[package.as_usize()]);
        files.extend(own_files.filter(is_kept).map(|file| (file, None)));
        files.sort_by(|(a, _), (b, _)| (a.package, &a.path).cmp(&(b.package, &b.path)));
        let shard_files;
        (catalog.files, shard_files) = files.into_iter().unzip();
        let shards = JoinedShards::new(shard_files);
        Self::with_joined(self.rows.clone(), self.path.clone(), catalog, shards)
    }

    /// Returns the database's path, or `None` if the graph is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Returns the value that the graph's writer stored under a name.
    pub fn meta<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.rows.meta(name)
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.catalog.files[id.0 as usize]
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &File)> {
        self.catalog.files.iter().enumerate().map(|(index, file)| (FileId(index as u32), file))
    }

    /// Returns the repository's Go files that the graph's target compiles.
    pub fn source_files(&self) -> Vec<FileId> {
        self.files().filter(|(_, file)| file.role == FileRole::Source).map(|(id, _)| id).collect()
    }

    /// Returns the package at an index into [`Catalog::packages`].
    pub fn package(&self, index: PackageIndex) -> &Package {
        &self.catalog.packages[index.as_usize()]
    }

    /// Returns a file's package. An assembly file, a file that build constraints exclude and a folder that could not be
    /// listed have none.
    pub fn package_of(&self, file: FileId) -> Option<&Package> {
        self.file(file).package.map(|index| self.package(index))
    }

    /// Returns the index in [`Catalog::packages`] of the package whose id is `id`.
    pub fn find_package(&self, id: &str) -> Option<PackageIndex> {
        self.catalog.packages.binary_search_by(|package| (*package.id).cmp(id)).ok().map(PackageIndex::new)
    }

    /// Returns the files of the package at an index into [`Catalog::packages`].
    pub fn files_of(&self, package: PackageIndex) -> impl Iterator<Item = FileId> + use<> {
        let first_file = |package| self.catalog.files.partition_point(|file| file.package < Some(package)) as u32;
        (first_file(package)..first_file(PackageIndex(package.0 + 1))).map(FileId)
    }

    /// Reports whether the graph has a package's source files, as it has for a dependency only with its shard.
    pub fn has_sources(&self, package: PackageIndex) -> bool {
        self.files_of(package).any(|file| self.file(file).role == FileRole::Source)
    }

    /// Reports whether a file is the repository's own, and not a dependency's.
    pub fn is_own_file(&self, file: FileId) -> bool {
        !self.package_of(file).is_some_and(Package::is_external)
    }

    /// Returns the files that have any of the postings, sorted. Only the postings' hashes are stored, so the result
    /// may include other files too.
    pub fn lookup<'a>(&self, postings: impl IntoIterator<Item = Posting<'a>>) -> Result<Vec<FileId>> {
        let mut files = Vec::new();
        for hash in postings.into_iter().map(Posting::hash) {
            files.extend(self.rows.lookup(hash)?.filter_map(|slot| *self.by_row.get(slot.row() as usize)?));
            files.extend(self.shards.lookup(hash));
        }
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }

    /// Verifies the checksums of all parts and postings. An ordinary read verifies only what it reads.
    pub fn verify(&self) -> Result<()> {
        self.rows.verify()
    }

    fn decoded(&self, file: FileId) -> &DecodedParts {
        self.decoded[file.0 as usize].get_or_init(Box::default)
    }

    /// Returns a part of a file from `cell`. On first use it decodes the part, and applies `finish` to it. A part that
    /// is not stored is empty.
    fn part<'a, P: Part>(
        &self,
        file: FileId,
        cell: &'a OnceLock<Box<P>>,
        finish: impl FnOnce(&mut P),
    ) -> Result<&'a P> {
        if let Some(part) = cell.get() {
            return Ok(part);
        }
        let decoded = match self.shards.file(file) {
            Some(shard) => shard.parts.get(P::NUMBER as usize).and_then(Option::as_ref).map(|blob| decode(&blob.0)),
            None => self.rows.blob(Slot::new(self.file(file).row, P::NUMBER))?.map(|blob| decode(&blob)),
        };
        let mut part = decoded.transpose()?.unwrap_or_default();
        finish(&mut part);
        Ok(cell.get_or_init(|| Box::new(part)))
    }

    /// Returns a file's declarations and imports. A method's receiver that is an alias is resolved to the aliased type.
    pub fn outline(&self, file: FileId) -> Result<&Outline> {
        let aliases = self.package_of(file).map_or(&[][..], |package| &package.aliases);
        self.part(file, &self.decoded(file).outline, |outline| outline.resolve_receivers(aliases))
    }

    /// Returns the file's first declaration called `name`, such as `Open` or `(*Store).Get`.
    pub fn declaration(&self, file: FileId, name: &str) -> Result<Option<&Decl>> {
        let decls = &self.outline(file)?.decls;
        let order = self.decoded(file).by_name.get_or_init(|| {
            let mut order: Box<[_]> = (0..decls.len()).collect();
            order.sort_by_key(|&index| &decls[index].name);
            order
        });
        let first = order.get(order.partition_point(|&index| *decls[index].name < *name));
        Ok(first.map(|&index| &decls[index]).filter(|decl| decl.name == name))
    }

    /// Returns a file's references and calls.
    pub fn uses(&self, file: FileId) -> Result<&FileUses> {
        self.part(file, &self.decoded(file).uses, |_| {})
    }

    /// Returns the method sets and the aliases of the types that a file declares.
    pub fn types(&self, file: FileId) -> Result<&FileTypes> {
        self.part(file, &self.decoded(file).types, |_| {})
    }

    /// Returns the identifiers in the text of a file that was not type-checked.
    pub fn mentions(&self, file: FileId) -> Result<&Mentions> {
        self.part(file, &self.decoded(file).mentions, |_| {})
    }

    /// Returns a file's flow graph, which is empty unless the file passed the type checker.
    pub fn flow(&self, file: FileId) -> Result<&FileFlow> {
        self.part(file, &self.decoded(file).flow, |_| {})
    }

    /// Reads one part of each of `files`, in parallel. `read` is a method such as [`Self::uses`].
    pub fn read_parts<'a, P: Part>(
        &'a self,
        files: Vec<FileId>,
        read: fn(&'a Self, FileId) -> Result<&'a P>,
    ) -> Result<Vec<(FileId, &'a P)>> {
        files.into_par_iter().with_min_len(8).map(|file| Ok((file, read(self, file)?))).collect()
    }
}
