//! Finds which code no test reaches. This is static reachability over the reference graph of [`reach`], and not
//! measured coverage: code that a test can reach may still never run.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::call_conditions::{CallConditions, functions_in, leads_to_method_of_type};
use super::conditional_reach::Conditions;
use super::conversion_conditions::require_conversions;
use super::dispatch::FlowSource;
use super::reach::{self, FolderTestBinary};
use super::ref_graph::{EdgeKind, FlowNodes, NodeId, RefGraph};
use super::{Result, Symbol};
use crate::model::{CancelToken, DeclKind, FlowBasis, ResolutionRule, SymbolId, TypeFlow, walk};
use crate::store::Graph;

/// Returns, for each node, whether any test reaches it, either directly or through the setup code of a test binary
/// (`init`, variable initialisers and `TestMain`). A function that is only stored counts if a test can call it.
pub fn tested_nodes(refs: &RefGraph, flow: &dyn FlowSource, cancel: CancelToken) -> Result<Vec<bool>> {
    let graph = refs.graph;
    let tests: Vec<_> = refs.symbols().filter(|(_, symbol)| symbol.is_run_by_go_test(graph)).collect();
    let folders: FxHashSet<_> = tests.iter().filter_map(|(_, test)| Some(graph.file(test.file?).folder())).collect();
    let binaries: Vec<_> = folders.into_iter().map(|folder| FolderTestBinary::of(graph, folder)).collect();
    let roots = reach::setup_roots(refs).filter(|(_, root)| binaries.iter().any(|binary| binary.links(root)));
    let tests: Vec<_> = tests.into_iter().map(|(node, _)| node).collect();
    // All tests count as one, whose index is 0.
    let starts = tests.iter().copied().chain(roots.map(|(node, _)| node));
    let starts: Vec<_> = starts.map(|node| (node, FixedBitSet::from_iter([0]))).collect();
    let mut conditions = Conditions::new(refs);
    if CallConditions::apply_to(refs) && !tests.is_empty() {
        require_conversions(&mut conditions)?;
        conditions = require_calls(conditions, flow.solution()?, &tests)?;
    }
    Ok(conditions.propagate(&starts, cancel)?.iter().map(|tests| tests.contains(0)).collect())
}

/// Adds the conditions under which a function that is only stored counts as tested.
///
/// Test selection assumes that a dependency calls all that it gets. Here that would make every command that `init`
/// registers tested. So if only setup code stores such a function, it must be traced to a call that a test reaches, or
/// the tests themselves must call into the package that is handed it.
fn require_calls<'a, 'g>(
    conditions: Conditions<'a, 'g>,
    solution: &'a TypeFlow,
    tests: &[NodeId],
) -> Result<Conditions<'a, 'g>> {
    let refs = conditions.refs;
    let called_back = functions_in(refs, solution, &FlowNodes::new(refs, solution), solution.called_back);
    let called_back: FxHashSet<_> = called_back.into_iter().map(|(node, _)| node).collect();
    let is_met = |function, basis| basis == FlowBasis::Traced || !called_back.contains(&function);
    let mut calls = CallConditions::new(conditions, solution, is_met)?;

    let outside_setup = walk::reachable(tests.iter().copied(), |&node| refs.edges_from(node).map(|edge| edge.to));
    let mut calls_package = FxHashMap::default();
    for (recipient, handed) in calls.handoffs()? {
        let condition = *calls_package.entry(recipient.package()).or_insert_with(|| calls.conditions.add());
        for (function, _) in calls.functions_in(handed) {
            let is_called = calls.is_called(function);
            calls.conditions.imply(condition, is_called);
        }
    }
    for edge in refs.edges().iter().filter(|edge| edge.kind == EdgeKind::Call && outside_setup.contains(&edge.from)) {
        if let Some(&condition) = refs.symbol(edge.to).and_then(|callee| calls_package.get(callee.id.package())) {
            calls.conditions.meet_at(edge.from, condition);
        }
    }
    Ok(calls.require_calls(|edge| {
        called_back.contains(&edge.to) && (outside_setup.contains(&edge.from) || leads_to_method_of_type(refs, edge))
    }))
}

/// Returns, for each node, the number of other declarations that use it in a call graph. A user names the node, calls
/// it through an interface to which its type flows, or has a dynamic call or a callback that is traced to it.
/// Nodes with no users are left out.
pub fn user_counts(refs: &RefGraph) -> FxHashMap<NodeId, usize> {
    let mut distinct_uses: FxHashSet<(NodeId, &SymbolId)> = FxHashSet::default();
    for edge in refs.edges() {
        let Some(used) = refs.symbol(edge.to) else { continue };
        let user_nodes: Vec<_> = match edge.kind {
            EdgeKind::Dispatch
                if edge.basis == Some(FlowBasis::Traced)
                    || edge.rule == ResolutionRule::Interface && edge.basis.is_some() =>
            {
                refs.edges_to(edge.from).map(|call| call.from).collect()
            }
            EdgeKind::Dispatch | EdgeKind::Encloses => Vec::new(),
            _ => vec![edge.from],
        };
        for user in user_nodes.into_iter().filter_map(|node| refs.enclosing_symbol(node)) {
            if user.id != used.id {
                distinct_uses.insert((edge.to, &user.id));
            }
        }
    }
    let mut counts = FxHashMap::default();
    for (node, _) in distinct_uses {
        *counts.entry(node).or_default() += 1;
    }
    counts
}

/// A function or method that other code uses and that no test reaches.
pub struct UntestedFunction<'g> {
    pub symbol: Symbol<'g>,
    /// How many other declarations use the function. See [`user_counts`].
    pub user_count: usize,
}

/// Returns the repository's functions and methods outside test files that have a user and that no test reaches.
/// `is_tested` is the result of [`tested_nodes`] for `reach_graph`.
pub fn used_functions<'g>(
    call_graph: &RefGraph,
    reach_graph: &RefGraph<'g>,
    is_tested: &[bool],
) -> Vec<UntestedFunction<'g>> {
    let user_counts = user_counts(call_graph);
    let mut functions = Vec::new();
    for (node, symbol) in reach_graph.symbols() {
        if !is_tested[node]
            && is_runnable(reach_graph.graph, symbol)
            && let Some(call_node) = call_graph.find(&symbol.id)
            && let Some(&user_count) = user_counts.get(&call_node)
        {
            functions.push(UntestedFunction { symbol: symbol.clone(), user_count });
        }
    }
    functions
}

/// Reports whether a symbol is code that a test could cover: a function or method of the repository, outside test
/// files.
pub fn is_runnable(graph: &Graph, symbol: &Symbol) -> bool {
    matches!(symbol.kind, DeclKind::Function | DeclKind::Method) && symbol.file.is_some() && !symbol.is_test_code(graph)
}
