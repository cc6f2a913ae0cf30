//! Selects the tests that a change can affect.
//!
//! This is static regression test selection at the level of declarations: a test is selected if it reaches a changed
//! declaration in the reference graph, whose edges are the uses of declarations (see [`reach`]). For the technique, see
//! Legunsen et al., "An Extensive Study of Static Regression Test Selection in Modern Software Evolution" (FSE 2016).
//! Unlike the method-level variant there, it follows references and not only calls. Deleted declarations are followed
//! in the old graph.
//!
//! The selection is approximate. It includes tests that refer to changed code without running it, although
//! [`only_stored`] removes some. It cannot follow a subprocess, a computed file path or code that is not
//! type-checked, so there it selects whole packages or reports a blind spot (a place that it could not see into). Every
//! changed file is traced to the tests that it affects (there may be none), is irrelevant to tests, or is a blind spot.

mod func_fields; // a function in a field counts for the tests that read the field
mod only_stored; // drops tests that store a changed function and cannot call it
mod skip_tags; // `--skip-tags`
mod tagged; // tests that need other build tags
mod tagged_imports; // the packages of a test binary with other tags
mod unchecked; // code that was not type-checked and may reach the change
mod unknown_readers; // changed data files that an unselected test may read
mod whole_package; // changes that select every test of a package

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use self::whole_package::WholePackageChanges;
use super::CodeChange;
use super::changed_files::changed_files;
use super::diff::GraphDiff;
use super::init_order::reordered_initialisers;
use crate::graph::Symbol;
use crate::graph::programs;
use crate::graph::reach::{self, ReachDistance, ReachingTests};
use crate::model::{BlindSpot, DeclKind, SymbolId};
use crate::project::{Project, Result};
use crate::repo::Header;
use crate::store::Graph;

pub use self::tagged::{HeaderReader, TaggedRun, TaggedSelection};

/// Why a test is selected, ordered from the closest connection with the change to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SelectionReason {
    /// The test has changed, names a changed file, or refers directly to a declaration that counts as changed.
    Direct,
    /// The test reaches the change through other declarations.
    Transitive,
    /// Only `init`, a variable's initialiser or `TestMain` reaches the change.
    Setup,
    /// The change affects the test's package as a whole, or gosight.toml lists the test for a changed file.
    Package,
    /// The test starts a subprocess that may run the changed code.
    Program,
}

/// A selected test, with the reason for selecting it.
#[derive(Clone)]
pub struct AffectedTest<'g> {
    pub test: Symbol<'g>,
    pub tier: SelectionReason,
    /// The length and certainty of the best path from the test to the change. A test with the reason `Package` or
    /// `Program` has no such path, and gets an inexact distance of 0.
    pub way: ReachDistance,
    /// The file, package or subprocess that selects the test. `None` if the test has changed, or reaches the change
    /// through other declarations.
    pub cause: Option<String>,
}

/// The result of test selection.
pub struct AffectedTests<'g> {
    pub tests: Vec<AffectedTest<'g>>,
    /// The packages to test with other build tags.
    pub tagged: TaggedSelection,
    /// Why tests may be missing: changed files with unknown readers, subprocesses, and code that is not type-checked.
    pub blind_spots: Vec<BlindSpot>,
    /// The number of changed files other than Go sources, not counting those that are irrelevant to tests, such as
    /// documentation.
    pub other_files: usize,
}

/// The tests selected so far, by id. A test keeps the first reason for which it is selected.
#[derive(Default)]
struct SelectedTests<'g>(BTreeMap<SymbolId, AffectedTest<'g>>);

impl<'g> SelectedTests<'g> {
    fn add(&mut self, selected: AffectedTest<'g>) {
        self.0.entry(selected.test.id.clone()).or_insert(selected);
    }

    /// Adds a test that has no path to the change in the graph, and is selected because of `cause`.
    fn add_for_cause(&mut self, test: &Symbol<'g>, tier: SelectionReason, cause: &str) {
        let way = ReachDistance { is_through_setup: false, is_inexact: true, depth: 0 };
        self.add(AffectedTest { test: test.clone(), tier, way, cause: Some(cause.to_owned()) });
    }

    fn contains(&self, test: &SymbolId) -> bool {
        self.0.contains_key(test)
    }

    fn symbols(&self) -> impl Iterator<Item = &Symbol<'g>> {
        self.0.values().map(|selected| &selected.test)
    }

    /// Returns the tests sorted by reason, then nearest first, and then in source order.
    fn into_sorted(self, graph: &Graph) -> Vec<AffectedTest<'g>> {
        let mut tests: Vec<_> = self.0.into_values().collect();
        tests.sort_by_cached_key(|AffectedTest { test, tier, way, .. }| {
            let position = test.file.zip(test.decl).map(|(file, decl)| (&graph.file(file).path, decl.pos));
            (*tier, way.depth, way.is_inexact, position)
        });
        tests
    }
}

/// Reports whether a plain `go test` runs `symbol`. It runs no benchmarks.
fn runs_by_default(graph: &Graph, symbol: &Symbol) -> bool {
    symbol.is_run_by_go_test(graph) && !symbol.id.name().starts_with("Benchmark")
}

/// Returns the tests that a change can reach, nearest first.
pub fn select_tests<'g>(project: &'g Project, change: &CodeChange<'g>) -> Result<AffectedTests<'g>> {
    let _span = tracing::info_span!("select_tests").entered();
    let (graph, refs, cancel, diff) = (project.graph(), project.reach_graph()?, project.cancel_token(), &change.diff);
    let files = &match change.baseline {
        Some(baseline) => changed_files(project, baseline)?,
        None => Vec::new(),
    };
    let read_header: &HeaderReader = &|file| project.read_source(file).map(|text| Header::parse(&text));

    // The declarations that count as changed. They include those that embed or read a changed file.
    let mut subjects = [diff.new_and_modified(), reordered_initialisers(diff, refs)?].concat();
    for file in files {
        subjects.extend(file.embedders.iter().chain(&file.readers).cloned());
        // Possible readers are a guess, which is not needed if gosight.toml or the build accounts for the file.
        if file.configured.is_none() && file.build_uses.is_empty() {
            subjects.extend(file.possible_readers.iter().cloned());
        }
    }
    let ReachingTests { tests: candidates, static_users } = reach::reaching_tests(refs, &subjects, cancel)?;
    let mut reached = only_stored::filter_tests(project, diff, &subjects, candidates)?;
    reached.extend(tests_reaching_old_code(project, diff)?);
    let dependencies = change.dependencies(project)?;
    let entries: Vec<_> = dependencies.entries.iter().cloned().map(Symbol::undeclared).collect();
    if !entries.is_empty() {
        let candidates = reach::reaching_tests(refs, &entries, cancel)?.tests;
        // The path goes on inside the dependency.
        let continued =
            |(test, way): (_, ReachDistance)| (test, ReachDistance { is_inexact: true, depth: way.depth + 1, ..way });
        reached.extend(only_stored::filter_tests(project, diff, &entries, candidates)?.into_iter().map(continued));
        subjects.extend(entries);
    }

    let mut selected = SelectedTests::default();
    reached.sort_by_key(|&(_, way)| (way.is_through_setup, way.depth, way.is_inexact));
    for (test, way) in reached.into_iter().filter(|(test, _)| runs_by_default(graph, test)) {
        let tier = match way {
            ReachDistance { is_through_setup: true, .. } => SelectionReason::Setup,
            ReachDistance { depth: ..=1, .. } => SelectionReason::Direct,
            _ => SelectionReason::Transitive,
        };
        // At depth 0, a test has either changed itself or names a changed file. The cause tells the two apart.
        let named_file = if way.depth == 0 { files.iter().find(|file| file.is_named_by(&test)) } else { None };
        selected.add(AffectedTest { test, tier, way, cause: named_file.map(|file| file.path().to_owned()) });
    }
    let whole_package = WholePackageChanges::new(diff, dependencies, files, refs, &subjects)?;
    let mut causes: FxHashMap<&str, Option<String>> = FxHashMap::default();
    for (_, test) in refs.symbols().filter(|(_, symbol)| runs_by_default(graph, symbol)) {
        let folder = folder_of(graph, test);
        if let Some(cause) = causes.entry(folder).or_insert_with(|| whole_package.cause(folder)) {
            selected.add_for_cause(test, SelectionReason::Package, cause);
        }
    }
    for file in files {
        for test in file.configured.iter().flat_map(|configured| &configured.tests) {
            selected.add_for_cause(test, SelectionReason::Package, file.path());
        }
    }

    // A user of a deleted method has either changed too, or now gets a promoted method through the same receiver type.
    // The search therefore also starts from that type.
    let receivers = diff.removed().into_iter().filter_map(|removed| refs.find(&removed.id.receiver()?));
    let starts: Vec<_> = subjects.iter().filter_map(|subject| refs.find(&subject.id)).chain(receivers).collect();
    let ways = reach::distances_to(refs, &starts, cancel)?;
    let tested = project.tested_nodes()?;
    let mut blind_spots = unknown_readers::blind_spots(refs, files, tested, |test| selected.contains(test), cancel)?;

    let program_reaches_change =
        programs::any_program_reaches(refs, &ways, &|package| whole_package.cause_for_importers(package).is_some());
    let non_test_subjects = || subjects.iter().filter(|symbol| !symbol.is_test_code(graph));
    let changes_non_test_code = non_test_subjects().next().is_some() || whole_package.has_changed_imports();
    let has_untested_subject =
        non_test_subjects().any(|symbol| refs.find(&symbol.id).is_some_and(|node| !tested[node]));
    let selected_folders: FxHashSet<_> = selected.symbols().map(|test| folder_of(graph, test)).collect();
    let launches = programs::launches(refs, cancel)?;
    for launch in &launches {
        let may_run_change = program_reaches_change || launch.runs_go && changes_non_test_code;
        for test in launch.tests.iter().filter(|test| runs_by_default(graph, test)) {
            if may_run_change || launch.reruns_test_binary && selected_folders.contains(folder_of(graph, test)) {
                let cause = format!("starts a program at {}:{}", launch.blind_spot.file, launch.blind_spot.line);
                selected.add_for_cause(test, SelectionReason::Program, &cause);
            }
        }
        // The subprocess is worth reporting only if it may be the sole way in which tests run some changed code.
        if may_run_change && has_untested_subject && !launch.tests.is_empty() {
            blind_spots.push(launch.blind_spot.clone());
        }
    }

    let harness_launches = if program_reaches_change {
        launches.iter().filter(|launch| launch.is_test_support).collect()
    } else {
        Vec::new()
    };
    let default_build = tagged::DefaultBuild {
        diff,
        refs,
        starts: &starts,
        ways: &ways,
        whole_package: &whole_package,
        program_reaches_change,
        launches: harness_launches,
        cancel,
    };
    let (tagged, tagged_spots) = tagged::runs(&default_build, read_header, &selected.symbols().collect::<Vec<_>>())?;
    blind_spots.extend(tagged_spots);
    // The file ids of removed symbols belong to the old graph, so they are cleared.
    let removed = diff.removed().into_iter().map(|symbol| Symbol { file: None, ..symbol });
    let used: Vec<_> = static_users.into_iter().chain(removed).collect();
    blind_spots.extend(unchecked::blind_spots(graph, &used, read_header)?);
    let tests = selected.into_sorted(graph);
    blind_spots.splice(0..0, diff.blind_spots.iter().chain(&dependencies.blind_spots).cloned());
    Ok(AffectedTests {
        tests,
        tagged,
        blind_spots,
        other_files: files.iter().filter(|file| !file.is_irrelevant).count(),
    })
}

/// Returns the tests that reached a removed declaration in the old graph, or a modified variable, whose old initialiser
/// may have run before every test.
fn tests_reaching_old_code<'g>(project: &'g Project, diff: &GraphDiff) -> Result<Vec<(Symbol<'g>, ReachDistance)>> {
    let mut old_subjects = Vec::new();
    for declaration in &diff.declarations {
        if let Some(symbol) = &declaration.old
            && (declaration.new.is_none() || symbol.kind == DeclKind::Variable)
        {
            old_subjects.push(symbol.clone());
        }
    }
    if old_subjects.is_empty() {
        return Ok(Vec::new());
    }
    let (refs, old_refs) = (project.reach_graph()?, project.reach_graph_of(diff.old)?);
    let before = reach::reaching_tests(&old_refs, &old_subjects, project.cancel_token())?.tests;
    let in_new_graph = |(test, way): (Symbol, ReachDistance)| Some((refs.symbol(refs.find(&test.id)?)?.clone(), way));
    Ok(before.into_iter().filter_map(in_new_graph).collect())
}

/// Returns the folder of the file that declares `symbol`, or the empty string if it has no file.
fn folder_of<'g>(graph: &'g Graph, symbol: &Symbol) -> &'g str {
    symbol.file.map_or("", |file| graph.file(file).folder())
}
