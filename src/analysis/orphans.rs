//! Code that no root reaches on any platform, by the rule of [`reach`].
//!
//! Each platform has a graph, and what is alive in one is a root in the others.
//! Whatever a file that none of them vouches for may name is a root too. So it
//! misses dead code whose name such a file only happens to hold, and a
//! declaration whose twin on another platform is alive.

use rustc_hash::FxHashSet;

use super::network::{Network, NodeId};
use super::reach::{self, Toward};
use super::{Symbol, blind};
use crate::model::{FileId, FileRole, Kind, SymbolId};
use crate::store::{Graph, Result};

pub struct Orphans<'g> {
    /// Each with its graph, and whether tests reach it.
    pub unreached: Vec<(&'g Graph, Symbol<'g>, bool)>,
    /// What only an unchecked file may keep alive, with that file and its line.
    pub withheld: Vec<(Symbol<'g>, FileId, u32)>,
}

fn is_api(graph: &Graph, symbol: &Symbol, used: &FxHashSet<&u32>) -> bool {
    let importable = |file: FileId| {
        !graph.file(file).test
            && (graph.package_of(file).is_some_and(|package| package.name != "main" && !package.is_internal())
                || graph.file(file).package.is_some_and(|package| used.contains(&package)))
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

/// One platform's network with its roots, each with whether only tests make it one.
struct Build<'g> {
    network: Network<'g>,
    roots: Vec<(NodeId, bool)>,
}

impl<'g> Build<'g> {
    fn new(graph: &'g Graph, offered: impl Fn(&Symbol) -> bool) -> Result<Self> {
        // What a package that is not indexed imports, it may use.
        let used: FxHashSet<_> = graph.catalog.unindexed().flat_map(|(package, _)| &package.imports).collect();
        let is_api = |symbol: &Symbol| is_api(graph, symbol, &used);
        let network = reach::network(graph, |symbol| is_api(symbol) || offered(symbol))?;
        let directed = blind::directives(graph)?.into_iter().filter_map(|(id, _)| network.find(&id));
        let entries = network.symbols().filter(|(_, symbol)| is_api(symbol) || is_entry(graph, symbol));
        let roots = directed.chain(entries.map(|(node, _)| node)).map(|node| (node, false)).collect();
        Ok(Self { network, roots })
    }
}

fn alive<'b>(builds: &'b [Build], with_tests: bool) -> FxHashSet<&'b SymbolId> {
    let mut alive: FxHashSet<&SymbolId> = FxHashSet::default();
    loop {
        let before = alive.len();
        for Build { network, roots } in builds {
            let allowed =
                |node| with_tests || !network.shown(node).is_some_and(|symbol| symbol.is_test_code(network.graph));
            let roots = roots.iter().filter(|(_, for_tests)| with_tests || !for_tests).map(|&(node, _)| node);
            let starts: Vec<_> =
                roots.chain(alive.iter().filter_map(|id| network.find(id))).filter(|&node| allowed(node)).collect();
            let ways = reach::spread(network, &starts, Toward::Used, allowed);
            alive.extend(network.symbols().filter(|(node, _)| ways[*node].is_some()).map(|(_, symbol)| &symbol.id));
        }
        if alive.len() == before || builds.len() == 1 {
            return alive;
        }
    }
}

/// `others` holds the graphs, for other targets, of the folders with files that `graph` leaves out.
pub fn orphans<'g>(graph: &'g Graph, others: &'g [Graph]) -> Result<Orphans<'g>> {
    let mut declared: Vec<_> = Symbol::all(graph)?.map(|symbol| (graph, symbol)).collect();
    let mut seen: FxHashSet<_> =
        graph.files().filter(|(_, file)| file.role != FileRole::Excluded).map(|(_, file)| &file.path).collect();
    for (other, (id, file)) in others.iter().flat_map(|other| other.files().map(move |file| (other, file))) {
        if file.proved && seen.insert(&file.path) {
            declared.extend(Symbol::in_file(other, id)?.map(|symbol| (other, symbol)));
        }
    }
    let own: Vec<_> = declared.iter().map(|(_, symbol)| symbol.clone()).collect();
    let vouched: FxHashSet<_> =
        others.iter().flat_map(Graph::files).filter(|(_, file)| file.proved).map(|(_, file)| &file.path).collect();
    let mut mentions = blind::mentions_of(graph, &own)?;
    let mentioned: FxHashSet<_> = mentions.iter().map(|(.., symbol)| &symbol.id).collect();
    // The syntax tier speaks for a degraded file.
    mentions
        .retain(|&(file, ..)| graph.file(file).role != FileRole::Source && !vouched.contains(&graph.file(file).path));
    let mut builds = vec![Build::new(graph, |symbol| mentioned.contains(&symbol.id))?];
    // Such a graph lacks the other folders, which may do anything with its types.
    builds.extend(others.iter().map(|other| Build::new(other, |_| true)).collect::<Result<Vec<_>>>()?);

    let proved = alive(&builds, true);
    let withheld = mentions.iter().filter(|(.., symbol)| !proved.contains(&symbol.id));
    let withheld = withheld.map(|&(file, line, symbol)| (symbol.clone(), file, line)).collect();
    for Build { network, roots } in &mut builds {
        roots.extend(
            mentions.iter().filter_map(|(file, _, symbol)| Some((network.find(&symbol.id)?, graph.file(*file).test))),
        );
    }

    let (alive, tested) = (alive(&builds, false), alive(&builds, true));
    let unreached = declared.into_iter().filter_map(|(graph, symbol)| {
        let is_tested = tested.contains(&symbol.id);
        let is_used = alive.contains(&symbol.id) || is_tested && symbol.is_test_code(graph);
        (!is_used && symbol.id.identifier() != "_").then_some((graph, symbol, is_tested))
    });
    Ok(Orphans { unreached: unreached.collect(), withheld })
}
