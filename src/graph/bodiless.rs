//! Adds reference-graph edges for Go functions that have no body, because they are implemented in assembly or bound to
//! another symbol by `//go:linkname`.
//!
//! Assembly is not split into functions. Every bodiless function of a package is therefore assumed to use every symbol
//! that any assembly file in its folder names, except the package's other bodiless functions. Names that appear only in
//! an included header are missed.

use std::collections::{BTreeMap, BTreeSet};

use super::ref_graph::{Edge, EdgeKind, NodeId, RefGraph, RefNode};
use super::{Symbol, blind};
use crate::model::{DeclKind, Directive, FileRole, Posting, ResolutionRule, SymbolId};
use crate::store::{Graph, Result};

/// Reports whether a node is a function that the repository declares without a body.
pub fn is_bodiless(refs: &RefGraph, node: NodeId) -> bool {
    let Some(Symbol { file: Some(file), decl: Some(decl), .. }) = refs.symbol(node) else { return false };
    // Without a body, `decl.body` is the end of the declaration, which belongs to no node.
    decl.body.is_some_and(|body| refs.node_at(*file, body).is_none())
}

/// Returns the Go declarations behind an assembly word that the generated go_asm.h defines: the constant `K` for
/// `const_K`, and the type `T` for `T_field` or `T__size`.
fn go_asm_header_targets(refs: &RefGraph, package: &str, word: &str) -> Vec<NodeId> {
    let find = |name: &str, is_wanted_kind: fn(DeclKind) -> bool| {
        let node = refs.find(&SymbolId::new(package, name))?;
        if is_wanted_kind(refs.symbol(node)?.kind) { Some(node) } else { None }
    };
    let constant = word.strip_prefix("const_").and_then(|name| find(name, |kind| kind == DeclKind::Constant));
    word.match_indices('_')
        .filter_map(|(underscore, _)| find(&word[..underscore], DeclKind::is_type))
        .chain(constant)
        .collect()
}

/// Returns the Go symbol that an assembly word of the form `path·name` refers to. An empty path means `package`.
fn go_symbol_target(refs: &RefGraph, package: &str, word: &str) -> Option<NodeId> {
    let (path, name) = word.rsplit_once('·')?;
    let node = refs.find(&SymbolId::new(if path.is_empty() { package } else { path }, name))?;
    // The assembly defines the package's bodiless functions, so naming one of them is not counted as a use.
    if path.is_empty() && is_bodiless(refs, node) { None } else { Some(node) }
}

/// Adds the edges for the assembly files and the linkname directives of the repository.
pub fn add_edges(refs: &mut RefGraph) -> Result<()> {
    add_assembly_edges(refs)?;
    add_linkname_edges(refs)
}

fn reference_edge(from: NodeId, to: NodeId) -> Edge {
    Edge::new(from, to, EdgeKind::Reference, ResolutionRule::Reference)
}

/// Links each package's bodiless functions, through one dispatch node, to the symbols that its assembly names.
fn add_assembly_edges(refs: &mut RefGraph) -> Result<()> {
    let graph = refs.graph;
    let mut targets_by_package: BTreeMap<&str, BTreeSet<NodeId>> = BTreeMap::new();
    for (file, assembly) in graph.files().filter(|(_, file)| file.role == FileRole::Assembly) {
        for package in
            graph.catalog.packages.iter().filter(|package| package.folder.as_deref() == Some(assembly.folder()))
        {
            let targets = targets_by_package.entry(&package.id).or_default();
            for (word, _) in &graph.mentions(file)?.0 {
                targets.extend(go_asm_header_targets(refs, &package.id, word));
                targets.extend(go_symbol_target(refs, &package.id, word));
            }
        }
    }
    targets_by_package.retain(|_, nodes| !nodes.is_empty());
    for (package, targets) in targets_by_package {
        let dispatch_node = refs.add_node(RefNode::Dispatch);
        let in_package = refs.symbols().filter(|(_, symbol)| symbol.id.package() == package);
        let bodiless_functions: Vec<_> =
            in_package.map(|(node, _)| node).filter(|&node| is_bodiless(refs, node)).collect();

        refs.add_edges(bodiless_functions.into_iter().map(|from| reference_edge(from, dispatch_node)));
        refs.add_edges(
            targets.into_iter().map(|to| Edge::new(dispatch_node, to, EdgeKind::Dispatch, ResolutionRule::Reference)),
        );
    }

    Ok(())
}

/// Links the two sides of each linkname directive. An edge starts at each side that is a variable or has no body.
fn add_linkname_edges(refs: &mut RefGraph) -> Result<()> {
    let graph = refs.graph;
    for (file, outline) in graph.read_parts(graph.lookup([Posting::Directive])?, Graph::outline)? {
        let package = graph.package_of(file).map_or("", |package| &package.id);
        for (_, directive) in &outline.directives {
            let Directive::Linkname { local, remote: Some(remote) } = directive else { continue };
            let remote = blind::parse_linkname_target(remote).and_then(|id| refs.find(&id));
            let Some((local, remote)) = refs.find(&SymbolId::new(package, local)).zip(remote) else { continue };
            for (from, to) in [(local, remote), (remote, local)] {
                let is_variable = refs.symbol(from).is_some_and(|symbol| symbol.kind == DeclKind::Variable);
                if is_variable || is_bodiless(refs, from) {
                    refs.add_edges([reference_edge(from, to)]);
                }
            }
        }
    }
    Ok(())
}
