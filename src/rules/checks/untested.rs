//! Finds the changed exported functions that no test reaches.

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

/// Finds the new or modified exported functions and methods, outside `main` packages, tests and generated files, that
/// no test reaches.
pub fn exports(project: &Project, baseline: &Baseline) -> Result<RuleResult> {
    let (graph, diff) = (project.graph(), baseline.diff(project)?);
    let mut functions = diff.new_and_modified();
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
        let violation = Violation::UntestedExport { function: qualified_name(graph, &function.id) };
        result.findings.push(Finding::of_symbol(Located::declaration(graph, &function), violation));
    }
    result.blind_spots.extend(blind_spots_of(diff));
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
