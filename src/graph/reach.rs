//! Computes which code can run because of which other code, and so which tests reach a symbol.
//!
//! Reachability follows references, and not the targets of dynamic calls. A declaration reaches everything that it
//! names. A type reaches the methods that an interface or reflection could call, provided that its values can get into
//! an interface at all. Unless every package type-checks, the values of every type are assumed to get into one. This
//! resembles rapid type analysis (Bacon and Sweeney, 1996), with "named" in place of "instantiated", and the dead code
//! pass of Go's linker. Distances come from Dijkstra's algorithm.
//!
//! This rule covers callbacks from dependencies, and is far tighter than following interface calls, which lead from any
//! test to every implementer. It over-reports the methods of a type that a test only names, and misses code that is run
//! in another process.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ref_graph::{Edge, EdgeKind, NodeId, RefGraph, RefNode};
use super::{Result, Symbol, bodiless};
use crate::model::walk::{self, Arrival, ShortestPaths};
use crate::model::{CancelToken, DeclKind, PackageIndex, Precision, ResolutionRule, import_closure, is_exported};
use crate::store::Graph;

/// Builds the reference graph, with added edges from types to their methods and from functions without a body to the
/// code behind them. `is_exposed` selects the declarations that code outside the graph may use.
pub fn reach_graph<'g>(
    graph: &'g Graph,
    is_exposed: impl Fn(&Symbol) -> bool,
    cancel: CancelToken,
) -> Result<RefGraph<'g>> {
    let mut refs = RefGraph::of_references(graph, cancel)?;
    let methods = refs.methods_by_type();
    let has_exported_name =
        |node: &NodeId| refs.symbol(*node).is_some_and(|symbol| is_exported(symbol.id.identifier()));

    // A type escapes if its values can get into an interface.
    let exposed = refs.symbols().filter(|(_, symbol)| is_exposed(symbol)).map(|(node, _)| node);
    let escaping =
        walk::reachable(refs.converted_types()?.chain(exposed), |&node| escaping_with(&refs, &methods, node));
    // Unless every package type-checks, conversions may be missing, so every type is assumed to escape.
    let escapes = |ty: NodeId| graph.catalog.precision != Precision::Precise || escaping.contains(&ty);

    // An unexported method can be called dynamically only through an interface of its own package.
    let package_and_name = |symbol: &Symbol| (symbol.id.package().to_owned(), symbol.id.identifier().to_owned());
    let interface_methods: FxHashSet<_> = refs
        .symbols()
        .filter(|(_, symbol)| symbol.kind == DeclKind::InterfaceMethod)
        .map(|(_, symbol)| package_and_name(symbol))
        .collect();
    let is_dynamically_callable = |node: &NodeId| {
        has_exported_name(node)
            || refs.symbol(*node).is_some_and(|method| interface_methods.contains(&package_and_name(method)))
    };
    let mut edges = Vec::new();
    for (&ty, methods) in methods.iter().filter(|(ty, _)| escapes(**ty)) {
        for method in methods.iter().copied().filter(is_dynamically_callable) {
            edges.push(Edge::new(ty, method, EdgeKind::Reference, ResolutionRule::Reference));
        }
    }
    refs.add_edges(edges);
    bodiless::add_edges(&mut refs)?;
    Ok(refs)
}

/// Returns what reflection and outside code can get from an escaping type or method: the types of its fields or of its
/// signature, and its exported methods. `methods` is the result of [`RefGraph::methods_by_type`].
pub fn escaping_with(refs: &RefGraph, methods: &FxHashMap<NodeId, Vec<NodeId>>, node: NodeId) -> Vec<NodeId> {
    let in_signature = refs.edges_from(node).filter(|edge| edge.kind == EdgeKind::Signature).map(|edge| edge.to);
    let is_exported_method =
        |method: &NodeId| refs.symbol(*method).is_some_and(|symbol| is_exported(symbol.id.identifier()));
    in_signature.chain(methods.get(&node).into_iter().flatten().copied().filter(is_exported_method)).collect()
}

/// How directly one node reaches another. The fields are compared in order, and smaller is more direct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReachDistance {
    /// The path starts at `init`, a variable initialiser or `TestMain`, which run before every test of a binary.
    pub is_through_setup: bool,
    /// The path has a step other than a static call, so its end may never run. [`shortest_distances`] gives the one
    /// exception.
    pub is_inexact: bool,
    /// The number of calls and references on the path.
    pub depth: u32,
}

impl ReachDistance {
    /// Converts a distance from setup code to the distance from a test, which runs after that code.
    fn through_setup(self) -> Self {
        Self { is_through_setup: true, is_inexact: true, depth: self.depth + 1 }
    }
}

/// The direction in which a search follows edges.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EdgeDirection {
    /// From a symbol to the code that uses it.
    Backward,
    /// From code to the symbols that it uses.
    Forward,
}

/// Returns, for each node, the shortest distance between it and any of `starts`, through the nodes that `is_allowed`
/// accepts. An unreachable node has `None`. A path is exact if it consists of static calls, except that its last edge
/// may name something that cannot be called, such as a variable.
pub fn shortest_distances(
    refs: &RefGraph,
    starts: &[NodeId],
    direction: EdgeDirection,
    is_allowed: impl Fn(NodeId) -> bool,
    cancel: CancelToken,
) -> Result<Vec<Option<ReachDistance>>> {
    let is_data = |node| refs.symbol(node).is_some_and(|symbol| !symbol.kind.is_callable());
    let mut distances = vec![None; refs.node_count()];
    let mut search = ShortestPaths::new(refs.node_count(), cancel);
    for &start in starts {
        search.offer(start, ReachDistance { is_through_setup: false, is_inexact: false, depth: 0 }, ());
    }
    while let Some(Arrival { cost: distance, node, .. }) = search.settle_next()? {
        distances[node] = Some(distance);
        let mut follow = |edge: &Edge, next: NodeId| {
            if search.is_settled(next) || !is_allowed(next) {
                return;
            }
            let is_certain_use = matches!(edge.kind, EdgeKind::Call | EdgeKind::Encloses) || is_data(edge.to);
            let is_exact = edge.rule.is_exact() && is_certain_use && (distance.depth == 0 || !is_data(node));
            search.offer(
                next,
                ReachDistance {
                    is_inexact: distance.is_inexact || !is_exact,
                    depth: distance.depth + edge.length(),
                    ..distance
                },
                (),
            );
        };
        match direction {
            EdgeDirection::Backward => refs.edges_to(node).for_each(|edge| follow(edge, edge.from)),
            EdgeDirection::Forward => refs.edges_from(node).for_each(|edge| follow(edge, edge.to)),
        }
    }
    Ok(distances)
}

/// Returns, for each node, its shortest distance to any of `targets`, or `None` if it reaches none of them.
pub fn distances_to(refs: &RefGraph, targets: &[NodeId], cancel: CancelToken) -> Result<Vec<Option<ReachDistance>>> {
    shortest_distances(refs, targets, EdgeDirection::Backward, |_| true, cancel)
}

/// Returns the declarations that run before any test: `init`, `TestMain`, and the variables whose initialisers call
/// something or may panic.
pub fn setup_roots<'a, 'g>(refs: &'a RefGraph<'g>) -> impl Iterator<Item = (NodeId, &'a Symbol<'g>)> {
    let with_calls: FxHashSet<_> =
        refs.edges().iter().filter(|edge| edge.kind == EdgeKind::Call).map(|edge| edge.from).collect();
    // A literal that does not escape may be called on the spot, as in `var x = func() int { ... }()`.
    let encloses_local_literal = |edge: &&Edge| {
        edge.kind == EdgeKind::Encloses && matches!(refs.node(edge.to), RefNode::Literal { escapes: false, .. })
    };
    let with_local_literals: FxHashSet<_> =
        refs.edges().iter().filter(encloses_local_literal).map(|edge| edge.from).collect();
    refs.symbols().filter(move |(node, symbol)| match symbol.kind {
        DeclKind::Function => {
            symbol.id.is_in_init() || symbol.id.name() == "TestMain" && symbol.is_test_code(refs.graph)
        }
        DeclKind::Variable => {
            with_calls.contains(node)
                || with_local_literals.contains(node)
                || symbol.decl.is_some_and(|decl| decl.may_panic)
        }
        _ => false,
    })
}

/// The test binary that `go test` builds for one folder.
pub struct FolderTestBinary<'g> {
    graph: &'g Graph,
    folder: &'g str,
    /// The packages that are linked into the binary.
    pub packages: FxHashSet<PackageIndex>,
}

impl<'g> FolderTestBinary<'g> {
    /// Returns the test binary of a folder.
    pub fn of(graph: &'g Graph, folder: &'g str) -> Self {
        let packages = graph.catalog.packages.iter().zip(PackageIndex::all());
        let in_folder = packages.filter(|(package, _)| package.folder.as_deref() == Some(folder));
        let starts = in_folder.flat_map(|(package, index)| package.test_imports.iter().copied().chain([index]));
        Self { graph, folder, packages: import_closure(&graph.catalog.packages, starts) }
    }

    /// Reports whether a symbol is linked into the binary. A dependency's symbol is always assumed to be.
    pub fn links(&self, symbol: &Symbol) -> bool {
        match symbol.file.map(|file| self.graph.file(file)) {
            Some(file) if file.test => file.folder() == self.folder,
            Some(file) => file.package.is_some_and(|package| self.packages.contains(&package)),
            None => true,
        }
    }
}

/// The tests that reach some symbols.
pub struct ReachingTests<'g> {
    /// Each test with its distance to the nearest of the symbols.
    pub tests: Vec<(Symbol<'g>, ReachDistance)>,
    /// The queried symbols, and the declarations that name one of them or reach it by static calls, nearest first.
    pub static_users: Vec<Symbol<'g>>,
}

/// How the test binary of one folder relates to the symbols that a query names.
#[derive(Clone, Copy)]
struct BinaryReach {
    /// At least one of the symbols is linked into the binary.
    links_subject: bool,
    /// The distance of the binary's tests through its setup code, if that code reaches any of the symbols.
    setup_distance: Option<ReachDistance>,
}

/// Returns the tests that reach any of `subjects`, directly or through setup code. A test counts only if one of the
/// subjects is linked into its binary.
pub fn reaching_tests<'g>(refs: &RefGraph<'g>, subjects: &[Symbol], cancel: CancelToken) -> Result<ReachingTests<'g>> {
    let starts: Vec<_> = subjects.iter().filter_map(|subject| refs.find(&subject.id)).collect();
    let (graph, distances) = (refs.graph, distances_to(refs, &starts, cancel)?);
    let setup_roots: Vec<_> = setup_roots(refs).filter_map(|(node, root)| Some((root, distances[node]?))).collect();
    let mut binaries_by_folder: FxHashMap<&str, BinaryReach> = FxHashMap::default();
    let mut found = Vec::new();
    for (node, test) in refs.symbols().filter(|(_, symbol)| symbol.is_run_by_go_test(graph)) {
        let folder = test.file.map_or("", |file| graph.file(file).folder());
        let BinaryReach { links_subject, setup_distance } = *binaries_by_folder.entry(folder).or_insert_with(|| {
            let binary = FolderTestBinary::of(graph, folder);
            let linked_roots = setup_roots.iter().filter(|(root, _)| binary.links(root));
            BinaryReach {
                links_subject: subjects.iter().any(|subject| binary.links(subject)),
                setup_distance: linked_roots.map(|(_, distance)| distance.through_setup()).min(),
            }
        });
        if links_subject && let Some(distance) = distances[node].or(setup_distance) {
            found.push((test.clone(), distance));
        }
    }
    let mut users = Vec::new();
    for (node, symbol) in refs.symbols() {
        if let Some(distance) = distances[node]
            && (!distance.is_inexact || distance.depth == 1)
        {
            users.push((distance.depth, symbol));
        }
    }
    users.sort_by_key(|&(depth, _)| depth);
    Ok(ReachingTests { tests: found, static_users: users.into_iter().map(|(_, symbol)| symbol.clone()).collect() })
}

/// Returns the repository's declarations that a test reaches, directly or through setup code, each with its distance.
/// Fields and the test itself are left out.
pub fn reached_by_test<'g>(
    refs: &RefGraph<'g>,
    test: &Symbol,
    cancel: CancelToken,
) -> Result<Vec<(Symbol<'g>, ReachDistance)>> {
    let binary = FolderTestBinary::of(refs.graph, test.file.map_or("", |file| refs.graph.file(file).folder()));
    let is_allowed = |node| refs.enclosing_symbol(node).is_none_or(|symbol| binary.links(symbol));
    let from_test =
        shortest_distances(refs, refs.find(&test.id).as_slice(), EdgeDirection::Forward, is_allowed, cancel)?;
    let roots: Vec<_> = setup_roots(refs).filter(|(_, root)| binary.links(root)).map(|(node, _)| node).collect();
    let from_setup = shortest_distances(refs, &roots, EdgeDirection::Forward, is_allowed, cancel)?;
    let distance = |node: NodeId| from_test[node].or(from_setup[node].map(ReachDistance::through_setup));
    let declared = refs
        .symbols()
        .filter(|(_, symbol)| symbol.file.is_some() && symbol.kind != DeclKind::Field && symbol.id != test.id);
    Ok(declared.filter_map(|(node, symbol)| Some((symbol.clone(), distance(node)?))).collect())
}
