//! Finds the declarations that depend on a change, transitively, by walking calls and references backwards.

use rustc_hash::FxHashMap;

use super::dependencies::DependencyChanges;
use super::diff::GraphDiff;
use crate::graph::impact::{Impacted, impact};
use crate::graph::ref_graph::{Edge, EdgeKind, RefGraph};
use crate::graph::symbol::reference_rule;
use crate::graph::{Result, Symbol};
use crate::model::{DeclKind, Posting, ResolutionRule, SymbolId};
use crate::project::Project;

/// Returns an edge to `method` from each place that converts its receiver type to an interface which requires it.
fn conversion_edges<'g>(refs: &RefGraph<'g>, method: &SymbolId) -> Result<Vec<Edge>> {
    let (graph, mut edges) = (refs.graph, Vec::new());
    let Some(node) = refs.find(method) else { return Ok(edges) };
    for file in graph.lookup([Posting::Satisfies(method.identifier())])? {
        let uses = graph.uses(file)?;
        let rule = reference_rule(graph, file, method, ResolutionRule::Static);
        for satisfaction in uses.satisfactions.iter().filter(|satisfaction| uses[satisfaction.provided] == *method) {
            edges.extend(
                refs.node_at(file, satisfaction.pos()).map(|from| Edge::new(from, node, EdgeKind::Reference, rule)),
            );
        }
    }
    Ok(edges)
}

/// Returns the declarations that depend on `diff` or on changed dependencies, up to `max_depth` edges away.
///
/// New and modified declarations are followed in the new graph. Removed declarations are followed in the old graph,
/// and their dependents are kept if they still exist.
pub fn dependents_of_diff<'g>(
    project: &'g Project,
    diff: &GraphDiff<'g>,
    dependencies: &DependencyChanges,
    max_depth: u32,
) -> Result<Vec<Impacted<'g>>> {
    let dependents_of = |graph, symbols: Vec<Symbol>, are_removed: bool| -> Result<Vec<Impacted<'g>>> {
        if symbols.is_empty() {
            return Ok(Vec::new());
        }
        let mut refs = project.call_graph_of(graph)?;
        RefGraph::include_subjects(&mut refs, &symbols, project.flow_of(graph))?;
        if are_removed {
            let mut conversions = Vec::new();
            for member in symbols.iter().filter(|symbol| symbol.kind.is_member()) {
                conversions.extend(conversion_edges(&refs, &member.id)?);
            }
            if !conversions.is_empty() {
                refs.to_mut().add_edges(conversions);
            }
        }
        let changed: Vec<_> = symbols.iter().filter_map(|symbol| refs.find(&symbol.id)).collect();
        impact(&refs, &changed, max_depth, project.cancel_token())
    };

    let mut removed = diff.removed();
    // A method whose signature has changed no longer satisfies the same interfaces, so it counts as removed too.
    for change in &diff.declarations {
        if let (Some(old), Some(new)) = (&change.old, &change.new)
            && let (Some(old_decl), Some(new_decl)) = (old.decl, new.decl)
            && old.kind == DeclKind::Method
            && old_decl.signature != new_decl.signature
        {
            removed.push(old.clone());
        }
    }
    let mut dependents = dependents_of(diff.new, diff.new_and_modified(), false)?;
    let old_dependents = dependents_of(diff.old, removed, true)?;
    let own_count = dependents.len();
    if !old_dependents.is_empty() {
        let current: FxHashMap<_, _> = Symbol::all(diff.new)?.map(|symbol| (symbol.id.clone(), symbol)).collect();
        for old in old_dependents {
            if let Some(symbol) = current.get(&old.symbol.id) {
                dependents.push(Impacted { symbol: symbol.clone(), ..old });
            }
        }
    }
    if !dependencies.entries.is_empty() {
        let refs = project.call_graph()?;
        let entries: Vec<_> = dependencies.entries.iter().filter_map(|id| refs.find(id)).collect();
        for user in impact(refs, &entries, max_depth, project.cancel_token())? {
            // The path goes on inside the dependency, where it is not checked to be exact.
            dependents.push(Impacted { rule: user.rule.weaker(ResolutionRule::Reference), ..user });
        }
    }
    if dependents.len() > own_count {
        // A declaration that is found twice keeps its most certain path, and then its shortest.
        dependents.sort_by(|a, b| {
            (&a.symbol.id, a.crosses_wide_site, a.rule, a.depth).cmp(&(
                &b.symbol.id,
                b.crosses_wide_site,
                b.rule,
                b.depth,
            ))
        });
        dependents.dedup_by(|a, b| a.symbol.id == b.symbol.id);
    }
    Ok(dependents)
}
