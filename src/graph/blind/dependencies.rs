//! Finds the blind spots (places that were not analysed) of a search for call paths: calls into dependencies, whose
//! function bodies are not analysed, and through which a path to the goal might therefore continue.
//!
//! The search is breadth-first over the call graph. What a dependency can call is over-approximated by its imports.

use rustc_hash::FxHashSet;

use crate::graph::Symbol;
use crate::graph::ref_graph::{EdgeKind, NodeId, RefGraph};
use crate::model::walk::BreadthFirst;
use crate::model::{BlindSpot, BlindSpotKind, DeclKind, import_closure};

/// Returns one blind spot for each dependency package that is reached from `starts` and could lead to one of `goals`.
/// Paths through the `avoided` nodes are not followed.
///
/// A dependency can call the packages that it imports, directly or not, and any dependency's method through an
/// interface.
pub fn inside_dependencies(
    refs: &RefGraph,
    starts: &[NodeId],
    goals: &[Symbol],
    avoided: &FxHashSet<NodeId>,
) -> Vec<BlindSpot> {
    let graph = refs.graph;
    let goal_packages: FxHashSet<_> = goals.iter().filter_map(|goal| graph.find_package(goal.id.package())).collect();
    let has_dependency_method_goal = goals.iter().any(|goal| goal.file.is_none() && goal.kind == DeclKind::Method);
    let mut entered = FxHashSet::default();
    // Reports whether a symbol is the first one reached in a dependency that could lead to a goal.
    let mut enters_relevant_dependency = |symbol: &Symbol| {
        let Some(package) = graph.find_package(symbol.id.package()) else { return false };
        if graph.has_sources(package) || !entered.insert(package) {
            return false;
        }
        has_dependency_method_goal || !import_closure(&graph.catalog.packages, [package]).is_disjoint(&goal_packages)
    };

    let mut spots = Vec::new();
    let mut add_spot = |file: &str, line, description: String| {
        let message = format!(
            "{description}, and a chain could go on inside that dependency, whose bodies are not read; `build --deps` reads them"
        );
        spots.push(BlindSpot { kind: BlindSpotKind::Dependency, file: file.to_owned(), line, message });
    };
    for start in starts.iter().filter_map(|&start| refs.symbol(start)) {
        if enters_relevant_dependency(start) {
            add_spot(start.id.package(), 0, format!("declares {}", start.id.short_name()));
        }
    }
    // Each node is queued with the last call site on the path to it.
    let mut search = BreadthFirst::new();
    for &start in starts {
        search.offer(start, None);
    }
    while let Some((node, site)) = search.take_next() {
        for edge in refs.edges_from(node) {
            let is_call = matches!(edge.kind, EdgeKind::Call | EdgeKind::Encloses | EdgeKind::Dispatch);
            let site = edge.site.or(site);
            if !is_call || avoided.contains(&edge.to) || !search.offer(edge.to, site) {
                continue;
            }
            if let (Some(callee), Some((file, pos))) = (refs.symbol(edge.to), site)
                && enters_relevant_dependency(callee)
            {
                add_spot(
                    &graph.file(file).path,
                    pos.line,
                    format!("calls {}.{}", callee.id.package(), callee.id.short_name()),
                );
            }
        }
    }
    spots
}
