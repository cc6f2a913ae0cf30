//! Finds the blind spots of a search for call paths at the functions that a dependency may call back.
//!
//! The call graph has an edge from the place that hands a function to a dependency. It has none from the later call that
//! makes the dependency run it, and none at all for a function that is inside a struct, or that a callback returns.

use rustc_hash::FxHashSet;

use crate::graph::call_conditions::functions_in;
use crate::graph::ref_graph::{Edge, EdgeKind, FlowNodes, NodeId, RefGraph};
use crate::graph::{Symbol, qualified_name};
use crate::model::{BlindSpot, BlindSpotKind, FileId, Pos, ResolutionRule, SymbolId, TypeFlow, walk};

/// The packages through which code calls a function that it knows only by reflection.
const REFLECTIVE_CALLERS: [&str; 4] = ["text/template", "html/template", "net/rpc", "reflect"];

/// Returns a blind spot for each function that leads to one of `goals`, and that the code which `starts` reach may have a
/// dependency call. Paths through the `avoided` nodes are not followed.
pub fn hidden_callbacks(
    refs: &RefGraph,
    solution: &TypeFlow,
    starts: &[NodeId],
    goals: &[NodeId],
    avoided: &FxHashSet<NodeId>,
) -> Vec<BlindSpot> {
    let runs = |edge: &&Edge| refs.may_run_target(edge) && !avoided.contains(&edge.from) && !avoided.contains(&edge.to);
    let reached =
        walk::reachable(starts.iter().copied(), |&node| refs.edges_from(node).filter(runs).map(|edge| edge.to));
    let leading =
        walk::reachable(goals.iter().copied(), |&node| refs.edges_to(node).filter(runs).map(|edge| edge.from));
    let is_own = |node: NodeId| refs.enclosing_symbol(node).is_some_and(|symbol| symbol.is_own(refs.graph));
    let own_calls = reached
        .iter()
        .filter(|&&node| is_own(node) || refs.symbol(node).is_none())
        .flat_map(|&node| refs.edges_from(node));
    let called_packages: FxHashSet<_> =
        own_calls.filter(runs).filter_map(|edge| refs.symbol(edge.to)).map(|callee| callee.id.package()).collect();
    let spot = |(file, pos): (FileId, Pos), message| BlindSpot {
        kind: BlindSpotKind::Dependency,
        file: refs.graph.file(file).path.clone(),
        line: pos.line,
        message,
    };

    let mut spots = Vec::new();
    for edge in refs.edges().iter().filter(|edge| edge.rule == ResolutionRule::Callback && leading.contains(&edge.to)) {
        if let Some((site, recipient)) = edge.site.zip(refs.via_of(edge))
            && called_packages.contains(recipient.package())
        {
            let name = qualified_name(refs.graph, recipient);
            spots.push(spot(
                site,
                format!("hands {name} code that leads there, and a later call into that package may run it"),
            ));
        }
    }
    // The variables and types that the way names, and what their declarations name in turn.
    let is_data = |node: NodeId| refs.symbol(node).is_some_and(|symbol| !symbol.kind.is_callable());
    let named = walk::reachable(reached.iter().copied(), |&node| {
        refs.edges_from(node).map(|edge| edge.to).filter(|&to| is_data(to))
    });
    let calls_dependency = reached.iter().any(|&node| refs.symbol(node).is_some() && !is_own(node));
    let calls_by_reflection = REFLECTIVE_CALLERS.iter().any(|package| called_packages.contains(package));
    for (function, _) in functions_in(refs, solution, &FlowNodes::new(refs, solution), solution.called_back) {
        let makes_it = |edge: &&Edge| {
            matches!(edge.kind, EdgeKind::Encloses | EdgeKind::Reference)
                && (calls_by_reflection
                    || reached.contains(&edge.from)
                    || calls_dependency && named.contains(&edge.from))
        };
        if !leading.contains(&function) {
            continue;
        }
        if calls_dependency
            && let Some(method) = refs.symbol(function).filter(|method| is_method_of_error_or_context(refs, method))
            && let Some(site) = method.file.zip(method.decl.map(|decl| decl.pos))
        {
            let name = qualified_name(refs.graph, &method.id);
            spots.push(spot(site, format!("{name} leads there, and any dependency that gets the value may call it")));
        } else if let Some(edge) = refs.edges_to(function).find(makes_it)
            && let Some(maker) = refs.enclosing_symbol(edge.from)
            && let Some(site) = edge.site.or(maker.file.zip(maker.decl.map(|decl| decl.pos)))
        {
            spots.push(spot(
                site,
                "makes a function that leads there, and that a dependency or reflection may call".to_owned(),
            ));
        }
    }
    spots
}

/// Reports whether a method is one by which errors or contexts are examined. Those values go everywhere, so the call
/// graph has no edge from the places that hand them to a dependency.
fn is_method_of_error_or_context(refs: &RefGraph, method: &Symbol) -> bool {
    let Some(receiver) = method.id.receiver() else { return false };
    let has_method = |name: &str| {
        let ids =
            ["", "*"].map(|star| SymbolId::new(receiver.package(), &format!("({star}{}).{name}", receiver.name())));
        ids.iter().any(|id| refs.find(id).is_some())
    };
    match method.id.identifier() {
        "Error" | "Unwrap" | "Is" | "As" | "Deadline" | "Done" | "Err" | "Value" | "AfterFunc" => true,
        _ => has_method("Error"),
    }
}
