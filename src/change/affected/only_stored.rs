//! Drops the tests that reach a change only through a function which they store or name, and cannot call.
//!
//! By references alone, a test reaches every function that `init` registers, and every method of a type that it names.
//! Here it must also reach a conversion of the type to an interface, and a dynamic call to which the function flows. A
//! function that a dependency may call back needs no such call.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::func_fields;
use crate::change::diff::GraphDiff;
use crate::graph::call_conditions::CallConditions;
use crate::graph::conditional_reach::Conditions;
use crate::graph::conversion_conditions::require_conversions;
use crate::graph::reach::{self, FolderTestBinary, ReachDistance};
use crate::graph::ref_graph::{NodeId, RefGraph};
use crate::graph::{Result, Symbol};
use crate::index::DependencySources;
use crate::model::{DeclKind, FileRole, base_name};
use crate::project::Project;
use crate::repo::{Header, Platforms};

/// Returns those `tests` that can run one of `subjects`, the declarations that count as changed by `diff`.
pub fn filter_tests<'g>(
    project: &'g Project,
    diff: &GraphDiff,
    subjects: &[Symbol],
    tests: Vec<(Symbol<'g>, ReachDistance)>,
) -> Result<Vec<(Symbol<'g>, ReachDistance)>> {
    let (refs, cancel) = (project.reach_graph()?, project.cancel_token());
    if !CallConditions::apply_to(refs) || tests.iter().all(|(_, way)| !way.is_inexact && way.depth <= 1) {
        return Ok(tests);
    }
    let goals: Vec<_> = subjects.iter().filter_map(|subject| refs.find(&subject.id)).collect();
    let distances = reach::distances_to(refs, &goals, cancel)?;
    let dependencies = DependencySources::new(&project.index, refs.graph);
    let mut conditions = Conditions::new(refs);
    func_fields::require_readers(&mut conditions, &|field| dependencies.field_readers(field), |node| {
        distances[node].is_some()
    })?;

    require_conversions(&mut conditions)?;

    let solution = project.type_flow()?;
    let calls = CallConditions::new(conditions, solution, |_, _| true)?;
    let mut exempt: FxHashSet<_> = calls.functions_in(solution.called_back).into_iter().map(|(node, _)| node).collect();
    exempt.extend(methods_with_new_signatures(diff).filter_map(|method| refs.find(&method.id)));
    let conditions = calls.require_calls(|edge| exempt.contains(&edge.to));
    if conditions.is_empty() {
        return Ok(tests);
    }

    let tests_at = conditions.propagate(&starts(refs, &tests), cancel)?;
    let reaches_goal = |index: usize| goals.iter().any(|&goal| tests_at[goal].contains(index));
    let with_other_setup = folders_with_tagged_setup(project)?;
    let is_kept =
        |index, test: &Symbol| reaches_goal(index) || with_other_setup.contains(super::folder_of(refs.graph, test));
    Ok(tests.into_iter().enumerate().filter(|(index, (test, _))| is_kept(*index, test)).map(|(_, test)| test).collect())
}

/// Returns the folders with a test file that other build tags select, and that may have an `init` or a `TestMain`. Type
/// flow has not seen what that gives the other tests to call.
fn folders_with_tagged_setup<'g>(project: &'g Project) -> Result<FxHashSet<&'g str>> {
    let (graph, mut folders) = (project.graph(), FxHashSet::default());
    for (id, file) in graph.files().filter(|(_, file)| file.test && file.role == FileRole::Excluded) {
        let mentions = graph.mentions(id)?;
        let is_tagged = |text: Vec<u8>| {
            Platforms::tags_selecting(&graph.catalog.target, base_name(&file.path), &Header::parse(&text)).is_some()
        };
        if ["init", "TestMain"].iter().any(|name| mentions.line_of(name).is_some())
            && project.read_source(id).is_none_or(is_tagged)
        {
            folders.insert(file.folder());
        }
    }
    Ok(folders)
}

/// Returns the methods that are new or have another signature, or that may get one. They change which type assertions
/// succeed, even if nothing calls them.
fn methods_with_new_signatures<'a, 'g>(diff: &'a GraphDiff<'g>) -> impl Iterator<Item = &'a Symbol<'g>> {
    let signature = |symbol: &Option<Symbol<'g>>| Some(&symbol.as_ref()?.decl?.signature);
    let changes = diff.declarations.iter().filter(move |change| signature(&change.old) != signature(&change.new));
    changes.filter_map(|change| change.new.as_ref()).filter(|symbol| symbol.kind == DeclKind::Method)
}

/// Returns where the tests start, by their indexes: at their own nodes, and at the setup code of their binaries.
fn starts(refs: &RefGraph, tests: &[(Symbol, ReachDistance)]) -> Vec<(NodeId, FixedBitSet)> {
    let mut starts = Vec::new();
    let mut tests_by_folder: FxHashMap<&str, FixedBitSet> = FxHashMap::default();
    for (index, (test, _)) in tests.iter().enumerate() {
        tests_by_folder.entry(super::folder_of(refs.graph, test)).or_default().grow_and_insert(index);
        starts.extend(refs.find(&test.id).map(|node| (node, [index].into_iter().collect())));
    }
    let binaries: Vec<_> =
        tests_by_folder.into_iter().map(|(folder, tests)| (FolderTestBinary::of(refs.graph, folder), tests)).collect();
    for (node, root) in reach::setup_roots(refs) {
        let mut linking = FixedBitSet::new();
        binaries.iter().filter(|(binary, _)| binary.links(root)).for_each(|(_, tests)| linking.union_with(tests));
        starts.push((node, linking));
    }
    starts
}
