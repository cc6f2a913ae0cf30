//! Code that no root reaches, by the rule of [`reach`].
//!
//! Whatever a file for another platform, an ignored file or assembly may name is
//! a root, so an orphan is one on every platform. It misses dead code whose name
//! such a file only happens to hold, and the dead code of those files.

use rustc_hash::FxHashSet;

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
    let declared: Vec<_> = Symbol::all(graph)?.collect();
    let mut mentions = blind::mentions_of(graph, &declared)?;
    // The syntax tier speaks for a degraded file.
    mentions.retain(|(file, ..)| graph.file(*file).role != FileRole::Source);
    let mentioned: FxHashSet<_> = mentions.iter().map(|(.., symbol)| &symbol.id).collect();
    let network = reach::network(graph, |symbol| is_api(graph, symbol) || mentioned.contains(&symbol.id))?;
    let in_tests = |node: NodeId| network.shown(node).is_some_and(|symbol| symbol.is_test_code(graph));

    // Each root with whether only tests make it one.
    let mut roots: Vec<_> =
        blind::directives(graph)?.iter().filter_map(|(id, _)| network.find(id)).map(|node| (node, false)).collect();
    roots.extend(
        network
            .symbols()
            .filter(|(_, symbol)| is_api(graph, symbol) || is_entry(graph, symbol))
            .map(|(node, _)| (node, false)),
    );
    let reached = |roots: &[(NodeId, bool)], with_tests: bool| {
        let starts: Vec<_> = roots
            .iter()
            .filter(|&&(node, for_tests)| with_tests || !for_tests && !in_tests(node))
            .map(|&(node, _)| node)
            .collect();
        reach::spread(&network, &starts, Toward::Used, |node| with_tests || !in_tests(node))
    };
    let proved = reached(&roots, true);
    let mut withheld = Vec::new();
    for (file, line, symbol) in mentions {
        let Some(node) = network.find(&symbol.id) else { continue };
        roots.push((node, graph.file(file).test));
        withheld.extend(proved[node].is_none().then(|| (symbol.clone(), file, line)));
    }

    let (alive, tested) = (reached(&roots, false), reached(&roots, true));
    let unreached = declared.iter().filter(|symbol| symbol.id.identifier() != "_").filter_map(|symbol| {
        let node = network
            .find(&symbol.id)
            .filter(|&node| alive[node].is_none() && !(in_tests(node) && tested[node].is_some()))?;
        Some((symbol.clone(), tested[node].is_some()))
    });
    Ok(Orphans { unreached: unreached.collect(), withheld })
}
