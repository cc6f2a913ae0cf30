//! Reads a stored code graph: its catalog of packages and files, the facts about each file, and the inverted index.
//!
//! A file's facts are stored as up to five blobs, called parts. A posting is a key of the inverted index, such as
//! "refers to this symbol". Every read of a part or of postings is verified against the graph's checksums.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;
use rusqlite::backup::Backup;
use rusqlite::{Connection, OptionalExtension};
use serde::de::DeserializeOwned;

use super::checksums::{Bucket, Checksums};
use super::keys::Slot;
use super::part::{damaged, decode};
use super::shard::JoinedShards;
use super::{Part, PlacedShard, Result, database};
use crate::model::{
    Catalog, Decl, File, FileFlow, FileId, FileRole, FileTypes, FileUses, Mentions, Outline, Package, PackageIndex,
    Posting, codec, join_path,
};

/// One immutable version of the code graph. Each part is decoded on first use, and then kept.
pub struct Graph {
    connection: Arc<Mutex<Connection>>,
    path: Option<PathBuf>,
    pub catalog: Catalog,
    pub(super) checksums: Checksums,
    /// Indexed by [`File::row`], the number under which a file's parts are stored. `None` for an unused row.
    by_row: Vec<Option<FileId>>,
    /// Parallel to [`Catalog::files`].
    decoded: Vec<DecodedParts>,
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

/// Returns the bytes under a name in the `meta` table. A missing name counts as damage.
pub(super) fn read_meta(connection: &Connection, name: &str) -> Result<Vec<u8>> {
    Ok(connection.prepare_cached("SELECT data FROM meta WHERE name = ?")?.query_row([name], |row| row.get(0))?)
}

/// Returns the blob in a slot, unverified, or `None` if the slot is empty.
pub(super) fn read_part(connection: &Connection, slot: Slot) -> Result<Option<Vec<u8>>> {
    let mut select = connection.prepare_cached("SELECT data FROM parts WHERE slot = ?")?;
    Ok(select.query_row([slot.0], |row| row.get(0)).optional()?)
}

impl Graph {
    pub(super) fn new(connection: Connection, path: Option<PathBuf>) -> Result<Self> {
        let catalog = decode(&read_meta(&connection, "catalog")?)?;
        let checksums = Checksums::read(&connection)?;
        Ok(Self::with_catalog(connection, path, catalog, checksums))
    }

    pub(super) fn with_catalog(
        connection: Connection,
        path: Option<PathBuf>,
        catalog: Catalog,
        checksums: Checksums,
    ) -> Self {
        Self::of_files(Mutex::new(connection).into(), path, catalog, checksums, JoinedShards::default())
    }

    fn of_files(
        connection: Arc<Mutex<Connection>>,
        path: Option<PathBuf>,
        catalog: Catalog,
        checksums: Checksums,
        shards: JoinedShards,
    ) -> Self {
        let mut by_row = vec![None; catalog.files.iter().map(|file| file.row as usize + 1).max().unwrap_or(0)];
        for (file, id) in catalog.files.iter().zip((0..).map(FileId)).filter(|&(_, id)| shards.file(id).is_none()) {
            by_row[file.row as usize] = Some(id);
        }
        let decoded = catalog.files.iter().map(|_| DecodedParts::default()).collect();
        Self { connection, path, catalog, checksums, by_row, decoded, shards }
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
        Self::of_files(self.connection.clone(), self.path.clone(), catalog, self.checksums.clone(), shards)
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the database's path, or `None` if the graph is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Replaces the content of another database by this graph.
    pub(super) fn copy_to(&self, other: &mut Connection) -> Result<()> {
        Backup::new(&self.connection(), other)?.step(-1)?;
        Ok(())
    }

    /// Writes the graph to `temporary`, and then renames that file to `path`.
    pub(super) fn copy_as(&self, temporary: &Path, path: &Path) -> Result<()> {
        let write = || -> Result<()> {
            let mut copy = database::create(temporary, None)?;
            copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
            self.copy_to(&mut copy)?;
            drop(copy);
            Ok(std::fs::rename(temporary, path)?)
        };
        write().inspect_err(|_| drop(std::fs::remove_file(temporary)))
    }

    /// Returns the random bytes that identify this publication of the graph.
    pub(super) fn edition(&self) -> Result<Vec<u8>> {
        read_meta(&self.connection(), "edition")
    }

    /// Returns the value that the graph's writer stored under a name.
    pub fn meta<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let bytes = read_meta(&self.connection(), name)?;
        decode(&bytes)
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
        let connection = self.connection();
        let mut files = Vec::new();
        for hash in postings.into_iter().map(Posting::hash) {
            for entry in self.checksums.read_bucket(&connection, Bucket::of(hash))? {
                if entry.hash() == hash
                    && let Some(&Some(file)) = self.by_row.get(entry.slot().row() as usize)
                {
                    files.push(file);
                }
            }
            files.extend(self.shards.lookup(hash));
        }
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }

    /// Returns the blob in a slot, or `None` if the slot is empty. Fails if the slot should hold something else.
    fn blob(&self, slot: Slot) -> Result<Option<Vec<u8>>> {
        let blob = read_part(&self.connection(), slot)?;
        self.checksums.verify_part(slot, blob.as_deref())?;
        Ok(blob)
    }

    /// Verifies the checksums of all parts and postings. An ordinary read verifies only what it reads.
    pub fn verify(&self) -> Result<()> {
        for slot in self.checksums.slots() {
            if let Some(blob) = self.blob(slot)?
                && codec::strip_checksum(&blob).is_none()
            {
                return Err(damaged());
            }
        }
        let connection = self.connection();
        for bucket in Bucket::all() {
            self.checksums.read_bucket(&connection, bucket)?;
        }
        Ok(())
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
            None => self.blob(Slot::new(self.file(file).row, P::NUMBER))?.map(|blob| decode(&blob)),
        };
        let mut part = decoded.transpose()?.unwrap_or_default();
        finish(&mut part);
        Ok(cell.get_or_init(|| Box::new(part)))
    }

    /// Returns a file's declarations and imports. A method's receiver that is an alias is resolved to the aliased type.
    pub fn outline(&self, file: FileId) -> Result<&Outline> {
        let aliases = self.package_of(file).map_or(&[][..], |package| &package.aliases);
        self.part(file, &self.decoded[file.0 as usize].outline, |outline| outline.resolve_receivers(aliases))
    }

    /// Returns the file's first declaration called `name`, such as `Open` or `(*Store).Get`.
    pub fn declaration(&self, file: FileId, name: &str) -> Result<Option<&Decl>> {
        let decls = &self.outline(file)?.decls;
        let order = self.decoded[file.0 as usize].by_name.get_or_init(|| {
            let mut order: Box<[_]> = (0..decls.len()).collect();
            order.sort_by_key(|&index| &decls[index].name);
            order
        });
        let first = order.get(order.partition_point(|&index| *decls[index].name < *name));
        Ok(first.map(|&index| &decls[index]).filter(|decl| decl.name == name))
    }

    /// Returns a file's references and calls.
    pub fn uses(&self, file: FileId) -> Result<&FileUses> {
        self.part(file, &self.decoded[file.0 as usize].uses, |_| {})
    }

    /// Returns the method sets and the aliases of the types that a file declares.
    pub fn types(&self, file: FileId) -> Result<&FileTypes> {
        self.part(file, &self.decoded[file.0 as usize].types, |_| {})
    }

    /// Returns the identifiers in the text of a file that was not type-checked.
    pub fn mentions(&self, file: FileId) -> Result<&Mentions> {
        self.part(file, &self.decoded[file.0 as usize].mentions, |_| {})
    }

    /// Returns a file's flow graph, which is empty unless the file passed the type checker.
    pub fn flow(&self, file: FileId) -> Result<&FileFlow> {
        self.part(file, &self.decoded[file.0 as usize].flow, |_| {})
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
