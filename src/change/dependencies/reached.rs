//! Finds which changed declarations of dependencies the repository reaches, with a chain to each.

use rustc_hash::FxHashMap;

use crate::change::diff::ChangeKind;
use crate::graph::ref_graph::{EdgeKind, NodeId, RefGraph};
use crate::graph::{Result, reach};
use crate::model::walk::{Arrival, ShortestPaths};
use crate::model::{CancelToken, DeclKind, SymbolId};

/// A changed declaration of a dependency that the repository's code, or the initialisation of a dependency, reaches.
pub struct ReachedChange {
    pub id: SymbolId,
    pub kind: DeclKind,
    pub change: ChangeKind,
    /// The declarations that lead to it, each naming the next. The last is the changed one.
    pub chain: Vec<SymbolId>,
    /// The chain starts in the repository, and has only static calls, except that it may end by naming what cannot be
    /// called.
    pub is_exact: bool,
}

/// The cost of a chain, compared field by field.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct ChainCost {
    starts_in_dependency: bool,
    /// The steps that are not static calls.
    references: u32,
    starts_in_test: bool,
    length: u32,
}

/// Returns the `changed` nodes that are reached, the most certain and the nearest first. `refs` is the reach graph of
/// the repository with the bodies of the dependencies.
pub fn reached_changes(
    refs: &RefGraph,
    changed: &FxHashMap<NodeId, ChangeKind>,
    cancel: CancelToken,
) -> Result<Vec<ReachedChange>> {
    let graph = refs.graph;
    let mut search = ShortestPaths::new(refs.node_count(), cancel);
    for (node, symbol) in refs.symbols().filter(|(_, symbol)| symbol.is_own(graph)) {
        search.offer(node, ChainCost { starts_in_test: symbol.is_test_code(graph), ..ChainCost::default() }, None);
    }
    for (node, _) in reach::setup_roots(refs) {
        search.offer(node, ChainCost { starts_in_dependency: true, ..ChainCost::default() }, None);
    }
    let (mut previous, mut reached) = (vec![None; refs.node_count()], Vec::new());
    while let Some(Arrival { cost, node, via }) = search.settle_next()? {
        previous[node] = via;
        if let Some(&change) = changed.get(&node)
            && let Some(symbol) = refs.symbol(node)
        {
            let nodes = std::iter::successors(Some(node), |&node| previous[node]);
            let mut chain: Vec<_> = nodes.filter_map(|node| Some(refs.enclosing_symbol(node)?.id.clone())).collect();
            chain.dedup();
            chain.reverse();
            let is_exact = !cost.starts_in_dependency && cost.references <= u32::from(!symbol.kind.is_callable());
            reached.push(ReachedChange { id: symbol.id.clone(), kind: symbol.kind, change, chain, is_exact });
        }
        for edge in refs.edges_from(node) {
            let is_call = matches!(edge.kind, EdgeKind::Call | EdgeKind::Encloses) && edge.rule.is_exact();
            let next = ChainCost {
                references: cost.references + u32::from(!is_call),
                length: cost.length + edge.length(),
                ..cost
            };
            search.offer(edge.to, next, Some(node));
        }
    }
    Ok(reached)
}
