//! Reads the function bodies of a graph's dependencies into shards, and joins those to the graph.
//!
//! A shard is made when it is first needed, and again if the cache has lost it, so no answer depends on what is cached.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::build_state::{BuildState, PackageStructure, Provenance};
use super::{Error, Index, parts};
use crate::model::codec::FORMAT_VERSION;
use crate::model::{Digest, File, FileFlow, FileRole, FileTypes, PackageId, join_path};
use crate::oracle::{self, CheckedUnit, Interrupted, Unit, UnitResult};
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

/// A dependency's shard, or its first compile error.
type CachedShard = Result<Shard, String>;

fn shard_key(result: &UnitResult) -> Digest {
    Digest::of(&("shard", FORMAT_VERSION, result.key))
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
    let build_state: BuildState = graph.meta(BuildState::META_KEY)?;
    let mut files = Vec::new();
    for (file, record) in graph.catalog.files.iter().zip(&build_state.files) {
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
        let structure: PackageStructure = graph.meta(PackageStructure::META_KEY)?;
        let units = wanted_units(&structure, wanted).into_iter();
        shards.extend(units.map(|unit| (structure.plan.units[unit].folder.clone(), build_state.units[unit].key)));
    }
    Ok(Digest::of(&(FORMAT_VERSION, env!("CARGO_PKG_VERSION"), files, packages, shards)))
}

impl Index<'_> {
    /// Returns `graph`, which must be this tree's, with the bodies of the `wanted` dependencies.
    pub fn join_dependencies(&self, graph: &Graph, wanted: &DependencySet) -> Result<JoinedGraph, Error> {
        let _span = tracing::info_span!("join_dependencies").entered();
        let structure: PackageStructure = graph.meta(PackageStructure::META_KEY)?;
        let results = graph.meta::<BuildState>(BuildState::META_KEY)?.units;
        let units = wanted_units(&structure, wanted);
        let mut shards: Vec<Option<CachedShard>> =
            units.par_iter().map(|&unit| self.cache.get(shard_key(&results[unit]))).collect();

        let missing: Vec<_> =
            units.iter().zip(&shards).filter(|(_, shard)| shard.is_none()).map(|(&unit, _)| unit).collect();
        let mut made = self.make_shards(graph, &structure, &results, &missing)?.into_iter();
        let mut is_transient = false;
        for shard in shards.iter_mut().filter(|shard| shard.is_none()) {
            *shard = made.next().map(|made| made.inspect_err(|_| is_transient = true).and_then(|cached| cached));
        }

        let (mut placed, mut unread) = (Vec::new(), Vec::new());
        for (unit, shard) in units.into_iter().zip(shards.into_iter().flatten()) {
            let Unit { id, folder, .. } = &structure.plan.units[unit];
            match shard {
                Ok(shard) => placed.push(PlacedShard { package: id.clone(), folder: folder.clone(), shard }),
                Err(cause) => unread.push((id.clone(), cause)),
            }
        }
        // If one version of a package stays unread, so do the others.
        placed.retain(|shard| unread.iter().all(|(id, _)| *id != shard.package));
        Ok(JoinedGraph { graph: graph.with_shards(placed), unread, is_transient })
    }

    /// Makes and caches the shards of some units. An entry is `Err` if the environment kept its unit from being checked.
    fn make_shards(
        &self,
        graph: &Graph,
        structure: &PackageStructure,
        results: &[UnitResult],
        units: &[usize],
    ) -> Result<Vec<Result<CachedShard, String>>, Error> {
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
        let make = |(&unit, (result, checked)): (&usize, (UnitResult, Option<CheckedUnit>))| {
            let shard = match (result.problem, checked) {
                (Some(problem), _) if !result.transient && !results[unit].transient => Err(problem),
                (None, Some(checked)) => {
                    Ok(self.shard_of(&structure.plan.units[unit], &checked).map_err(|error| error.to_string())?)
                }
                (problem, _) => return Err(problem.unwrap_or_default()),
            };
            self.cache.put(shard_key(&results[unit]), &shard);
            Ok(shard)
        };
        let shards = units.par_iter().zip(checked).with_max_len(1).map(make).collect();
        self.cache.trim();
        Ok(shards)
    }

    /// Adds the outlines to the facts of a unit that has no errors.
    fn shard_of(&self, unit: &Unit, checked: &CheckedUnit) -> Result<Shard, Error> {
        let mut shard = Shard::default();
        for facts in &checked.files {
            let path = join_path(&unit.folder, &facts.name);
            let text = parts::read_unchanged(&self.root, &path, facts.digest)?;
            let (outline, uses) = (parts::outline_of(&path, &text), parts::prepare_checked(facts)?);
            let entry = File {
                path: facts.name.clone(),
                generated: Header::parse(&text).generated,
                is_type_checked: true,
                content_digest: facts.digest,
                counts: outline.counts,
                ..File::default()
            };
            // As with its API, a dependency's declarations are found through their package.
            let outline_part = PreparedPart::without_postings(outline.part.into_packed());
            shard
                .files
                .push(ShardFile::new(entry, vec![Some(outline_part), Some(uses.uses), uses.types, None, uses.flow]));
            shard.aliases.extend(outline.aliases);
        }
        Ok(shard)
    }
}
