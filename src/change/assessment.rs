//! Gathers the analyses of a change that the `plan`, `review` and `risk` commands share: its dependents, the tests to
//! run, API changes, untested functions, and affected routes, SQL tables and settings.

use rustc_hash::FxHashSet;

use super::affected::{self, AffectedTest, TaggedRun};
use super::api::{self, ApiDiff, ApiDifference};
use super::touched::AffectedServices;
use super::{CodeChange, impact};
use crate::graph::impact::Impacted;
use crate::graph::{Symbol, blind, untested};
use crate::model::{BlindSpot, beside, folder_of};
use crate::project::{Project, Result};
use crate::store::Graph;

/// The combined results of analysing one change.
pub struct Assessment<'g> {
    /// The declarations that depend on the change, without those that do so only through a dynamic call with many
    /// possible targets.
    pub dependents: Vec<Impacted<'g>>,
    /// The tests to run, nearest to the change first.
    pub tests: Vec<AffectedTest<'g>>,
    /// The packages to test with other build tags.
    pub tagged: Vec<TaggedRun>,
    /// The number of changed files other than Go sources, not counting those that are irrelevant to tests, such as
    /// documentation.
    pub other_files: usize,
    /// The number of the dependencies' changed declarations that the repository reaches.
    pub reached_in_dependencies: usize,
    /// The changes to the exported API. Empty for a planned change, which has no earlier revision to compare with.
    pub api: Vec<ApiDifference>,
    /// The new and modified declarations that are in the public API.
    pub public_symbols: Vec<Symbol<'g>>,
    /// The new and modified functions and methods, outside tests and generated files.
    pub functions: Vec<Symbol<'g>>,
    /// The elements of `functions` that no test reaches.
    pub untested: Vec<Symbol<'g>>,
    /// The routes, SQL tables and settings that the change affects.
    pub services: AffectedServices,
    /// The places that the analyses could not see into, so that results may be missing.
    pub blind_spots: Vec<BlindSpot>,
}

/// The number of declarations outside tests that depend on a change, and the number of packages that they are in.
pub struct DependentCounts {
    pub dependents: usize,
    pub packages: usize,
}

impl<'g> Assessment<'g> {
    pub fn of(project: &'g Project, change: &CodeChange<'g>) -> Result<Self> {
        let (graph, changed) = (project.graph(), change.diff.new_and_modified());
        let dependencies = change.dependencies(project)?;
        let (tested_nodes, dependents) = rayon::join(
            || project.tested_nodes(),
            || impact::dependents_of_diff(project, &change.diff, dependencies, u32::MAX),
        );
        tested_nodes?;
        let mut dependents = dependents?;
        dependents.retain(|dependent| !dependent.crosses_wide_site);
        let (selection, services) = beside(
            || affected::select_tests(project, change),
            || AffectedServices::of_change(project, change.baseline, &changed, &dependents),
        );
        let (selection, services) = (selection?, services?);
        let api = match change.baseline {
            Some(baseline) => api::of_diff(project, baseline, &change.diff)?,
            None => ApiDiff::default(),
        };

        let needs_test =
            |symbol: &&Symbol| untested::is_runnable(graph, symbol) && symbol.is_handwritten_production(graph);
        let functions: Vec<_> = changed.iter().filter(needs_test).cloned().collect();
        let mut untested = Vec::new();
        for function in &functions {
            if !project.is_tested(&function.id)? {
                untested.push(function.clone());
            }
        }

        let degraded = blind::degraded_among(graph, changed.iter().filter_map(|symbol| symbol.file));
        let mut blind_spots =
            [api.blind_spots, degraded, selection.blind_spots, services.budget_blind_spots.clone()].concat();
        for spot in &services.schema.blind_spots {
            if !blind_spots.contains(spot) {
                blind_spots.push(spot.clone());
            }
        }
        Ok(Self {
            dependents,
            tests: selection.tests,
            tagged: selection.tagged.runs,
            other_files: selection.other_files,
            reached_in_dependencies: dependencies.reached.len(),
            api: api.differences,
            public_symbols: changed.iter().filter(|symbol| symbol.is_public_api(graph)).cloned().collect(),
            functions,
            untested,
            services,
            blind_spots,
        })
    }

    /// Counts the dependents outside tests, and their packages. A statement that uses what a migration removes is one.
    pub fn dependent_counts(&self, graph: &Graph) -> DependentCounts {
        let outside_tests = self.dependents.iter().filter(|dependent| !dependent.symbol.is_test_code(graph));
        let folder = |dependent: &Impacted| dependent.symbol.file.map_or("", |file| graph.file(file).folder());
        let statements = self.services.schema.statements.iter().map(|statement| folder_of(&statement.located.file));
        let folders: Vec<_> = outside_tests.map(folder).chain(statements).collect();
        DependentCounts { dependents: folders.len(), packages: FxHashSet::from_iter(folders).len() }
    }

    /// Returns the number of API changes that break clients.
    pub fn breaking_count(&self) -> usize {
        self.api.iter().filter(|difference| difference.is_breaking).count()
    }
}
