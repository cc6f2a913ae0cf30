//! Reads the function bodies of a graph's dependencies into shards, and joins those to the graph.
//!
//! A shard is made when it is first needed, and again if the cache has lost it, so no answer depends on what is cached.
//! It is cached in two entries: what the type checker finds, which is all that type flow needs, and the declarations
//! and postings by which queries look into the dependency.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::build_state::{BuildState, PackageStructure, Provenance};
use super::{Error, Index, parts};
use crate::model::codec::{FORMAT_VERSION, Packed};
use crate::model::{Alias, Digest, File, FileCounts, FileFlow, FileRole, FileTypes, PackageId, join_path};
use crate::oracle::{self, CheckedUnit, FileFacts, Interrupted, Unit, UnitResult};
use crate::repo::Header;
use crate::store::{self, Graph, Part, PlacedShard, PreparedPart, Shard, ShardFile};

/// Which dependencies to read.
#[derive(Clone, Debug)]
pub enum DependencySet {
    None,
    All,
    Only(FxHashSet<PackageId>),
}

impl DependencySet {
    fn contains(&self, package: &PackageId) -> bool {
        match self {
            Self::None => false,
            // The compiler implements package unsafe, whose file is only documentation.
            Self::All => &**package != "unsafe",
            Self::Only(packages) => packages.contains(package),
        }
    }
}

/// A repository's graph with the bodies of some dependencies.
pub struct JoinedGraph {
    pub graph: Graph,
    /// The wanted dependencies that stay unread, each with the cause.
    pub unread: Vec<(PackageId, String)>,
    /// One of those causes is in the environment, so nothing that is derived from the graph may be cached.
    pub is_transient: bool,
}

/// How much of the dependencies a joined graph has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DependencyDetail {
    /// Their flow graphs and method sets. The graph serves only to solve type flow.
    Flows,
    /// Also their declarations and references.
    Full,
}

/// What the type checker finds in a dependency's files, or its first compile error.
type CheckedBodies = Result<Vec<FileFacts>, String>;

/// What a shard has beyond the type checker's facts.
#[derive(Default, Serialize, Deserialize)]
struct ShardIndex {
    /// Parallel to the facts.
    files: Vec<FileIndex>,
    aliases: Vec<Alias>,
}

#[derive(Default, Serialize, Deserialize)]
struct FileIndex {
    outline: Option<Packed>,
    is_generated: bool,
    counts: FileCounts,
    posting_hashes: Vec<u32>,
}

fn bodies_key(result: &UnitResult) -> Digest {
    Digest::of(&("shard bodies", FORMAT_VERSION, result.key))
}

fn shard_of(files: Vec<FileFacts>, index: ShardIndex) -> Shard {
    let file_indexes = index.files.into_iter().chain(std::iter::repeat_with(FileIndex::default));
    let shard_file = |(facts, index): (FileFacts, FileIndex)| ShardFile {
        entry: File {
            path: facts.name,
            generated: index.is_generated,
            is_type_checked: true,
            content_digest: facts.digest,
            counts: index.counts,
            ..File::default()
        },
        parts: vec![index.outline, Some(facts.uses), Some(facts.types), None, facts.flow],
        posting_hashes: index.posting_hashes,
    };
    Shard { files: files.into_iter().zip(file_indexes).map(shard_file).collect(), aliases: index.aliases }
}

/// Returns the indexes in the plan of the wanted dependencies.
fn wanted_units(structure: &PackageStructure, wanted: &DependencySet) -> Vec<usize> {
    let dependencies =
        structure.layout.files.iter().filter(|file| file.role == FileRole::Api).filter_map(|file| file.unit);
    dependencies.filter(|&unit| wanted.contains(&structure.plan.units[unit].id)).collect()
}

/// Reports whether a graph was built with `--deps`.
pub fn reads_dependencies(graph: &Graph) -> store::Result<bool> {
    Ok(graph.meta::<Provenance>(Provenance::META_KEY)?.settings.deps)
}

/// Returns a digest of all that the solution of type flow depends on, for a graph with the `wanted` dependencies read.
/// It covers no positions, so an edit that changes no flow leaves it equal.
pub fn type_flow_key(graph: &Graph, wanted: &DependencySet) -> store::Result<Digest> {
    let records = BuildState::FILES.read(&graph.rows)?;
    let mut files = Vec::new();
    for (file, record) in graph.catalog.files.iter().zip(&records) {
        if matches!(file.role, FileRole::Source | FileRole::Api) {
            let parts = [FileTypes::NUMBER, FileFlow::NUMBER].map(|part| &record.part_digests[part as usize]);
            files.push((&file.path, file.package, file.is_type_checked, parts));
        }
    }
    let packages = graph.catalog.packages.iter();
    let packages: Vec<_> =
        packages.map(|package| (&package.id, &package.name, &package.imports, &package.test_imports)).collect();
    let mut shards = Vec::new();
    if !matches!(wanted, DependencySet::None) {
        let (structure, results) = (PackageStructure::read(graph)?, BuildState::UNITS.read(&graph.rows)?);
        let units = wanted_units(&structure, wanted).into_iter();
        shards.extend(units.map(|unit| (structure.plan.units[unit].folder.clone(), results[unit].key)));
    }
    Ok(Digest::of(&(FORMAT_VERSION, env!("CARGO_PKG_VERSION"), files, packages, shards)))
}

impl Index<'_> {
    /// Returns `graph`, which must be this tree's, with the bodies of the `wanted` dependencies.
    pub fn join_dependencies(
        &self,
        graph: &Graph,
        wanted: &DependencySet,
        detail: DependencyDetail,
    ) -> Result<JoinedGraph, Error> {
        let _span = tracing::info_span!("join_dependencies").entered();
        let structure = PackageStructure::read(graph)?;
        let results = BuildState::UNITS.read(&graph.rows)?;
        let units = wanted_units(&structure, wanted);
        let mut bodies: Vec<Option<CheckedBodies>> =
            units.par_iter().map(|&unit| self.cache.get(bodies_key(&results[unit]))).collect();

        let missing: Vec<_> =
            units.iter().zip(&bodies).filter(|(_, bodies)| bodies.is_none()).map(|(&unit, _)| unit).collect();
        let mut checked = self.check_bodies(graph, &structure, &results, &missing)?.into_iter();
        let is_transient = AtomicBool::new(false);
        let transient = |cause: String| {
            is_transient.store(true, Ordering::Relaxed);
            cause
        };
        for bodies in bodies.iter_mut().filter(|bodies| bodies.is_none()) {
            *bodies = checked.next().map(|checked| checked.map_err(transient).and_then(|bodies| bodies));
        }

        let make_shard = |(&unit, bodies): (&usize, Option<CheckedBodies>)| {
            let files = bodies.unwrap_or_else(|| Err(String::new()))?;
            let index = match detail {
                DependencyDetail::Flows => ShardIndex::default(),
                DependencyDetail::Full => self
                    .shard_index(&structure.plan.units[unit], &results[unit], &files)
                    .map_err(|error| transient(error.to_string()))?,
            };
            Ok(shard_of(files, index))
        };
        let shards: Vec<Result<Shard, String>> = units.par_iter().zip(bodies).with_max_len(1).map(make_shard).collect();
        self.cache.trim();

        let (mut placed, mut unread) = (Vec::new(), Vec::new());
        for (unit, shard) in units.into_iter().zip(shards) {
            let Unit { id, folder, .. } = &structure.plan.units[unit];
            match shard {
                Ok(shard) => placed.push(PlacedShard { package: id.clone(), folder: folder.clone(), shard }),
                Err(cause) => unread.push((id.clone(), cause)),
            }
        }
        // If one version of a package stays unread, so do the others.
        placed.retain(|shard| unread.iter().all(|(id, _)| *id != shard.package));
        Ok(JoinedGraph { graph: graph.with_shards(placed), unread, is_transient: is_transient.into_inner() })
    }

    /// Type-checks the bodies of some units, and caches the results. An entry is `Err` if the environment kept its unit
    /// from being checked.
    fn check_bodies(
        &self,
        graph: &Graph,
        structure: &PackageStructure,
        results: &[UnitResult],
        units: &[usize],
    ) -> Result<Vec<Result<CheckedBodies, String>>, Error> {
        let fail_all = |cause: &str| Ok(units.iter().map(|_| Err(cause.to_owned())).collect());
        let toolchain = match &structure.toolchain {
            _ if units.is_empty() => return Ok(Vec::new()),
            Ok(toolchain) => toolchain,
            Err(cause) => return fail_all(cause),
        };
        let oracle = self.oracle(toolchain, &graph.catalog.target);
        let checked = match oracle::dependency_bodies(&oracle, &structure.plan, self.files(), results, units) {
            Ok(checked) => checked,
            Err(Interrupted::SourceChanged(path)) => return fail_all(&format!("{path} has changed")),
            Err(Interrupted::Cancelled) => return Err(Error::Cancelled),
        };
        let store = |(&unit, (result, checked)): (&usize, (UnitResult, Option<CheckedUnit>))| {
            let bodies = match (result.problem, checked) {
                (Some(problem), _) if !result.transient && !results[unit].transient => Err(problem),
                (None, Some(checked)) => Ok(checked.files),
                (problem, _) => return Err(problem.unwrap_or_default()),
            };
            self.cache.put(bodies_key(&results[unit]), &bodies);
            Ok(bodies)
        };
        Ok(units.par_iter().zip(checked).map(store).collect())
    }

    /// Returns the declarations and postings of a dependency that has no errors.
    fn shard_index(&self, unit: &Unit, result: &UnitResult, files: &[FileFacts]) -> Result<ShardIndex, Error> {
        let key = Digest::of(&("shard index", FORMAT_VERSION, result.key));
        if let Some(index) = self.cache.get(key) {
            return Ok(index);
        }
        let mut index = ShardIndex::default();
        for facts in files {
            let path = join_path(&unit.folder, &facts.name);
            let text = parts::read_unchanged(&self.root, &path, facts.digest)?;
            let (outline, checked) = (parts::outline_of(&path, &text), parts::prepare_checked(facts)?);
            // As with its API, a dependency's declarations are found through their package, and need no postings.
            let indexed_parts = [Some(checked.uses), checked.types].into_iter().flatten();
            index.files.push(FileIndex {
                outline: Some(outline.part.into_packed()),
                is_generated: Header::parse(&text).generated,
                counts: outline.counts,
                posting_hashes: indexed_parts.flat_map(PreparedPart::into_posting_hashes).collect(),
            });
            index.aliases.extend(outline.aliases);
        }
        self.cache.put(key, &index);
        Ok(index)
    }
}
