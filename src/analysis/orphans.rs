//! Code that no root reaches, by the rule of [`reach`].
//!
//! Whatever a file for another platform, an ignored file or assembly may name is
//! a root, so an orphan is one on every platform. It misses dead code whose name
//! such a file only happens to hold, and the dead code of those files.

use super::network::NodeId;
use super::reach::{self, Toward};
use super::{Symbol, blind};
use crate::model::{FileId, FileRole, Kind};
use crate::store::{Graph, Result};

pub struct Orphans<'g> {
    /// Each with whether tests reach it.
    pub unreached: Vec<(Symbol<'g>, bool)>,
    /// What only an unchecked file may keep alive, with that file and its line.
    pub withheld: Vec<(Symbol<'g>, FileId, u32)>,
}

fn is_api(graph: &Graph, symbol: &Symbol) -> bool {
    let importable = |file: FileId| {
        !graph.file(file).test
            && graph.package_of(file).is_some_and(|package| package.name != "main" && !package.is_internal())
    };
    !symbol.kind.is_member()
        && symbol.decl.is_some_and(|decl| decl.is_exported())
        && symbol.file.is_some_and(importable)
}

fn is_entry(graph: &Graph, symbol: &Symbol) -> bool {
    let name = symbol.id.name();
    match symbol.kind {
        Kind::Function if name == "main" => {
            symbol.file.and_then(|file| graph.package_of(file)).is_some_and(|package| package.name == "main")
        }
        Kind::Function => {
            name.starts_with("init@") || symbol.is_test(graph) || name == "TestMain" && symbol.is_test_code(graph)
        }
        Kind::Variable => true,
        _ => name.starts_with("_@"),
    }
}

pub fn orphans(graph: &Graph) -> Result<Orphans<'_>> {
    let network = reach::network(graph, |symbol| is_api(graph, symbol))?;
    let mut roots: Vec<NodeId> = blind::directives(graph)?.iter().filter_map(|(id, _)| network.find(id)).collect();
    roots.extend(
        network.symbols().filter(|(_, symbol)| is_api(graph, symbol) || is_entry(graph, symbol)).map(|(node, _)| node),
    );
    let in_tests = |node: NodeId| network.shown(node).is_some_and(|symbol| symbol.is_test_code(graph));
    let mut program: Vec<_> = roots.iter().copied().filter(|&root| !in_tests(root)).collect();
    let alive = reach::spread(&network, &program, Toward::Used, |node| !in_tests(node));

    let checked = |symbol: &Symbol| {
        symbol.file.is_some_and(|file| graph.file(file).role == FileRole::Source) && symbol.id.identifier() != "_"
    };
    let suspects: Vec<_> = network
        .symbols()
        .filter(|(node, symbol)| alive[*node].is_none() && checked(symbol))
        .map(|(_, symbol)| symbol.clone())
        .collect();
    let seen = reach::spread(&network, &roots, Toward::Used, |_| true);
    let mut withheld: Vec<(Symbol, FileId, u32)> = Vec::new();
    for (file, line, symbol) in blind::mentions_of(graph, &suspects)?
        .into_iter()
        .filter(|(file, ..)| graph.file(*file).role != FileRole::Source)
    {
        let Some(node) = network.find(&symbol.id) else { continue };
        if graph.file(file).test { &mut roots } else { &mut program }.push(node);
        if seen[node].is_none() && symbol.kind != Kind::Field {
            withheld.push((symbol.clone(), file, line));
        }
    }
    withheld.sort_by(|a, b| (&a.0.id, a.1).cmp(&(&b.0.id, b.1)));
    withheld.dedup_by(|a, b| a.0.id == b.0.id);
    roots.extend(&program);
    let alive = reach::spread(&network, &program, Toward::Used, |node| !in_tests(node));
    let tested = reach::spread(&network, &roots, Toward::Used, |_| true);
    let unreached = network.symbols().filter(|(node, symbol)| {
        alive[*node].is_none() && checked(symbol) && !(in_tests(*node) && tested[*node].is_some())
    });
    Ok(Orphans {
        unreached: unreached.map(|(node, symbol)| (symbol.clone(), tested[node].is_some())).collect(),
        withheld,
    })
}
