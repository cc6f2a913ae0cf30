//! Makes the data-flow summaries of the files in a graph (the index of a repository) on demand.
//!
//! A summary is the SSA form of a file's functions without control flow. The Go helper process makes it for a whole
//! unit (a package, or its tests) that type-checks. For any other file, and for every file if the graph is stale, the
//! summary is made from the syntax tree.

use std::cell::OnceCell;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::build_state::{BuildState, PackageStructure};
use super::{Error, Index, parts};
use crate::model::{FileId, SummaryWithTier, base_name, codec};
use crate::oracle::{self, IdleHelper, UnitResult};
use crate::store::Graph;
use crate::syntax;

/// Loads the summaries of one graph's files.
pub struct Summarizer<'a> {
    index: &'a Index<'a>,
    graph: &'a Graph,
    /// Whether the graph matches the files on disk. If not, the helper is not used, since it can only read the files as
    /// they are now.
    is_current: bool,
    /// The graph's plan of units and their type-checking results, loaded on first use.
    check_state: OnceCell<(PackageStructure, Vec<UnitResult>)>,
    /// Keeps the helper alive between loads, if the index does not.
    idle_helper: OnceCell<Arc<IdleHelper>>,
}

impl<'a> Summarizer<'a> {
    pub fn new(index: &'a Index<'a>, graph: &'a Graph, is_current: bool) -> Self {
        Self { index, graph, is_current, check_state: OnceCell::new(), idle_helper: OnceCell::new() }
    }

    /// Returns the summaries of `files`, and of other files in the same units. A file that has changed since the graph
    /// was built gets an empty summary.
    pub fn load(&self, files: &[FileId]) -> Result<Vec<(FileId, SummaryWithTier)>, Error> {
        let _span = tracing::debug_span!("load_summaries", files = files.len()).entered();
        let (root, graph) = (&self.index.root, self.graph);
        let checkable: Vec<_> =
            files.iter().copied().filter(|&file| self.is_current && graph.file(file).is_type_checked).collect();
        let mut summaries = if checkable.is_empty() { Vec::new() } else { self.load_from_ssa(&checkable)? };
        let from_ssa: FxHashSet<_> = summaries.iter().map(|(file, _)| *file).collect();
        let summarize_syntax = |&id: &FileId| {
            let (file, package) = (graph.file(id), graph.package_of(id).map_or("", |package| &package.id));
            let Ok(text) = parts::read_unchanged(root, &file.path, file.content_digest) else {
                return Ok((id, SummaryWithTier::default()));
            };
            let summary = syntax::summary(package, &text, graph.outline(id)?, graph.uses(id)?);
            Ok((id, SummaryWithTier { summary, is_typed: false }))
        };
        let remaining = files.par_iter().filter(|file| !from_ssa.contains(file));
        summaries.extend(remaining.map(summarize_syntax).collect::<Result<Vec<_>, Error>>()?);
        Ok(summaries)
    }

    /// Returns the helper's summaries for all units that contain one of `files`. It leaves out any file that the helper
    /// could not summarise.
    fn load_from_ssa(&self, files: &[FileId]) -> Result<Vec<(FileId, SummaryWithTier)>, Error> {
        if self.check_state.get().is_none() {
            let graph = self.graph;
            let (structure, results) =
                rayon::join(|| PackageStructure::read(graph), || BuildState::UNITS.read(&graph.rows));
            let _ = self.check_state.set((structure?, results?));
        }
        let Some((PackageStructure { toolchain: Ok(toolchain), plan, layout, .. }, results)) = self.check_state.get()
        else {
            return Ok(Vec::new());
        };
        let units = files.iter().filter_map(|file| layout.files[file.0 as usize].unit).collect();
        let oracle = self.index.oracle(toolchain, &self.graph.catalog.target);
        let oracle = oracle::Oracle {
            idle_helper: oracle.idle_helper.or_else(|| Some(self.idle_helper.get_or_init(IdleHelper::new))),
            ..oracle
        };
        let checked = oracle::summaries(&oracle, plan, self.index.files(), results, &units)?;

        // The helper identifies a file by its unit and base name.
        let mut file_ids = FxHashMap::default();
        for (file, id) in layout.files.iter().zip((0..).map(FileId)) {
            if let Some(unit) = file.unit
                && units.contains(&unit)
            {
                file_ids.insert((unit, base_name(&file.path)), id);
            }
        }
        let mut packed_summaries = Vec::new();
        for (unit, checked_unit) in &checked {
            for (name, packed) in &checked_unit.summaries {
                if let Some(&id) = file_ids.get(&(*unit, name.as_str())) {
                    packed_summaries.push((id, packed));
                }
            }
        }
        let unpack = |(file, packed): (FileId, &codec::Packed)| {
            Some((file, SummaryWithTier { summary: codec::unpack(&packed.0)?, is_typed: true }))
        };
        Ok(packed_summaries.into_par_iter().filter_map(unpack).collect())
    }
}
