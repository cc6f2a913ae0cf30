//! Finds the variable initialisers and `init` functions whose order of execution a change has altered.
//!
//! Go initialises a package's variables and then runs its `init` functions, both in order of file name and position. Go
//! also delays an initialiser until the variables that it depends on are ready. That is ignored here, so some
//! reorderings are reported that have no effect.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::change::diff::GraphDiff;
use crate::graph::ref_graph::RefGraph;
use crate::graph::{Symbol, reach};
use crate::model::{DeclKind, FileRole};
use crate::store::{Graph, Result};

/// Returns a package's variables and then its `init` functions, each in source order with test files last.
fn initialisation_order<'g>(graph: &'g Graph, package: &str) -> Result<Vec<Symbol<'g>>> {
    let files = graph.find_package(package).into_iter().flat_map(|package| graph.files_of(package));
    let mut found = Vec::new();
    for file in files.filter(|&file| graph.file(file).role == FileRole::Source) {
        let is_initialiser = |symbol: &Symbol| symbol.kind == DeclKind::Variable || symbol.id.is_in_init();
        found.extend(Symbol::in_file(graph, file)?.filter(is_initialiser));
    }
    found.sort_by_key(|symbol| (symbol.kind != DeclKind::Variable, symbol.is_test_code(graph)));
    Ok(found)
}

/// A variable or `init` function that is in both versions of a package, and whose order can matter.
struct Initialiser<'g> {
    /// The declaration in the new graph.
    symbol: Symbol<'g>,
    /// The declaration's index in the old initialisation order.
    old_rank: usize,
    /// Whether it calls something or may panic. If not, it only reads another variable.
    runs_code: bool,
}

/// Returns the `init` functions and the initialisers with calls that have changed order relative to each other, or
/// relative to an initialiser that reads a variable.
pub fn reordered_initialisers<'g>(diff: &GraphDiff<'g>, refs: &RefGraph<'g>) -> Result<Vec<Symbol<'g>>> {
    let edited = diff.files.iter().filter_map(|&(_, file)| diff.new.package_of(file?));
    let packages: BTreeSet<_> = edited.map(|package| &*package.id).collect();
    if packages.is_empty() {
        return Ok(Vec::new());
    }
    let setup_nodes: FxHashSet<_> = reach::setup_roots(refs).map(|(node, _)| node).collect();
    let is_variable = |node| refs.symbol(node).is_some_and(|symbol| symbol.kind == DeclKind::Variable);
    let variable_readers: FxHashSet<_> =
        refs.edges().iter().filter(|edge| is_variable(edge.to)).map(|edge| edge.from).collect();
    // The name of an `init` or a `_` includes its position after `@`, which must not count here.
    let name_and_code = |symbol: &Symbol<'g>| symbol.decl.map(|decl| (decl.name.split('@').next(), decl.digest));

    let mut reordered = Vec::new();
    for package in packages {
        let mut old_ranks: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (rank, symbol) in initialisation_order(diff.old, package)?.iter().enumerate().rev() {
            old_ranks.entry(name_and_code(symbol)).or_default().push(rank);
        }
        let mut initialisers = Vec::new();
        for symbol in initialisation_order(diff.new, package)? {
            let Some(old_rank) = old_ranks.get_mut(&name_and_code(&symbol)).and_then(Vec::pop) else { continue };
            let Some(node) = refs.find(&symbol.id) else { continue };
            let runs_code = setup_nodes.contains(&node);
            if runs_code || variable_readers.contains(&node) {
                initialisers.push(Initialiser { symbol, old_rank, runs_code });
            }
        }
        let mut sorted_ranks: Vec<_> = initialisers.iter().map(|initialiser| initialiser.old_rank).collect();
        sorted_ranks.sort_unstable();
        // An initialiser has kept its place if the same set of initialisers precedes it in both versions.
        let mut highest_rank = 0;
        for (Initialiser { symbol, old_rank, runs_code }, expected_rank) in initialisers.into_iter().zip(sorted_ranks) {
            highest_rank = highest_rank.max(old_rank);
            if runs_code && (old_rank != expected_rank || old_rank != highest_rank) {
                reordered.push(symbol);
            }
        }
    }
    Ok(reordered)
}
