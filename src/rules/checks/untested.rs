//! Finds the exported functions that no test reaches: all of them, or those that have changed.

use rustc_hash::FxHashSet;

use crate::change::Baseline;
use crate::change::diff::GraphDiff;
use crate::graph::{Located, Symbol, blind, qualified_name, sources, untested};
use crate::model::BlindSpot;
use crate::project::Project;
use crate::rules::Result;
use crate::rules::finding::{Finding, RuleResult};
use crate::rules::violation::Violation;
use crate::store::Graph;

/// Finds the new or modified exported functions and methods that no test reaches.
pub fn exports(project: &Project, baseline: &Baseline) -> Result<RuleResult> {
    let diff = baseline.diff(project)?;
    let mut result =
        untested_among(project, diff.new_and_modified(), |function| Violation::UntestedExport { function })?;
    result.blind_spots.extend(blind_spots_of(diff));
    Ok(result)
}

/// Finds all the exported functions and methods that no test reaches.
pub fn all_exports(project: &Project) -> Result<RuleResult> {
    untested_among(project, Symbol::all(project.graph())?.collect(), |function| Violation::Untested { function })
}

/// Returns a finding for each of `functions` that is exported, outside `main` packages, tests and generated files, and
/// that no test reaches. `violation` is given the function's qualified name.
fn untested_among(
    project: &Project,
    mut functions: Vec<Symbol>,
    violation: fn(String) -> Violation,
) -> Result<RuleResult> {
    let graph = project.graph();
    // Unlike the public API, this includes `internal` packages: the rest of the module depends on them.
    functions.retain(|symbol| {
        let is_in_library =
            symbol.file.and_then(|file| graph.package_of(file)).is_some_and(|package| package.name != "main");
        untested::is_runnable(graph, symbol)
            && is_in_library
            && symbol.is_handwritten_production(graph)
            && symbol.id.has_exported_name()
    });
    let mut result = RuleResult::new([], keep_untested(project, &mut functions)?);
    for function in functions {
        let violation = violation(qualified_name(graph, &function.id));
        result.findings.push(Finding::of_symbol(Located::declaration(graph, &function), violation));
    }
    Ok(result)
}

/// Retains the symbols that no test reaches. If the graph is too imprecise to tell, it retains none and returns the
/// blind spots (the places that were not analysed).
fn keep_untested(project: &Project, symbols: &mut Vec<Symbol>) -> Result<Vec<BlindSpot>> {
    if symbols.is_empty() {
        return Ok(Vec::new());
    }
    let graph = project.graph();
    let blind_spots = sources::imprecise_spots(graph);
    if !blind_spots.is_empty() {
        symbols.clear();
        return Ok(blind_spots);
    }
    let (refs, tested) = (project.reach_graph()?, project.tested_nodes()?);
    symbols.retain(|symbol| !refs.find(&symbol.id).is_some_and(|node| tested[node]));
    drop_mentioned_by_other_tests(graph, symbols)?;
    Ok(Vec::new())
}

/// Drops the symbols whose names a test of another platform or tag set mentions.
pub(super) fn drop_mentioned_by_other_tests(graph: &Graph, symbols: &mut Vec<Symbol>) -> Result<()> {
    let mentions = blind::mentions_of(graph, symbols)?.into_iter().filter(|mention| graph.file(mention.file).test);
    let mentioned: FxHashSet<_> = mentions.map(|mention| mention.symbol.id.clone()).collect();
    symbols.retain(|symbol| !mentioned.contains(&symbol.id));
    Ok(())
}

/// Returns the blind spots of an incomplete diff, and none for a complete diff.
pub(super) fn blind_spots_of(diff: GraphDiff) -> Vec<BlindSpot> {
    if diff.is_complete { Vec::new() } else { diff.blind_spots }
}
