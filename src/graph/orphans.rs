//! Finds dead code: the declarations that no root reaches on any platform.
//!
//! This is the mark phase of mark and sweep, over the reference graph of [`reach`]. The roots are `main`, `init`,
//! tests, `TestMain`, the initialisers of package-level variables, blank declarations, the public API, and the symbols
//! of cgo and linkname directives. Each platform has its own graph, and a symbol that is live on one platform is live on all of them.
//!
//! A symbol is also a root if an unchecked file may name it: assembly, or a file that build constraints exclude and
//! that no other platform type-checks. So the analysis misses dead code whose name happens to appear in such a file,
//! and a dead declaration whose counterpart of the same name on another platform is live.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::blind::{self, SymbolMention};
use super::linkage::Linkage;
use super::ref_graph::{NodeId, RefGraph};
use super::{Located, Result, Symbol, reach};
use crate::model::{CancelToken, DeclKind, FileId, FileRole, PackageIndex, Pos, SymbolId};
use crate::store::Graph;

/// A declaration on any platform. It owns its data, so it can be cached without that platform's graph.
#[derive(Clone, Serialize, Deserialize)]
pub struct PlatformDecl {
    pub id: SymbolId,
    pub kind: DeclKind,
    /// The path from the repository's root.
    pub file: String,
    pub pos: Pos,
    /// The length of the declaration in lines.
    pub lines: u32,
    pub is_top_level: bool,
    pub is_test_code: bool,
    pub is_generated: bool,
}

/// The result of the dead code analysis.
pub struct Orphans {
    /// The declarations that no root outside test files reaches. Test code is listed only if no test reaches it either.
    /// Blank declarations are never listed.
    pub unreached: Vec<UnreachedDecl>,
    pub kept_by_mentions: Vec<KeptByMention>,
}

pub struct UnreachedDecl {
    pub declared: PlatformDecl,
    pub is_reached_by_tests: bool,
}

/// A symbol that would be dead if an unchecked file did not mention it.
pub struct KeptByMention {
    pub id: SymbolId,
    pub kind: DeclKind,
    /// The unchecked file.
    pub file: FileId,
    /// The first line of `file` that has the symbol's name.
    pub line: u32,
}

impl PlatformDecl {
    /// Converts the declaration to a query result whose file and package ids belong to `graph`.
    pub fn locate(&self, graph: &Graph) -> Located {
        let mut files = graph.find_package(self.id.package()).into_iter().flat_map(|package| graph.files_of(package));
        let file_id =
            files.find(|&file| graph.file(file).path == self.file && graph.file(file).role == FileRole::Source);
        Located {
            kind: self.kind,
            name: self.id.short_name(),
            file: self.file.clone(),
            file_id,
            pos: self.pos,
            is_test: self.is_test_code,
            is_generated: self.is_generated,
            is_external: false,
            ..Located::declaration(graph, &Symbol::undeclared(self.id.clone()))
        }
    }

    /// Returns `None` for a symbol that the repository does not declare.
    fn new(graph: &Graph, symbol: Symbol) -> Option<Self> {
        let (file, decl) = (graph.file(symbol.file?), symbol.decl?);
        Some(Self {
            id: symbol.id,
            kind: symbol.kind,
            file: file.path.clone(),
            pos: decl.pos,
            lines: decl.lines(),
            is_top_level: decl.parent.is_none(),
            is_test_code: file.test,
            is_generated: file.generated,
        })
    }
}

/// Reports whether one of the repository's own unindexed packages may name a top-level symbol. `imported` holds the
/// packages that they import.
fn is_seen_by_unindexed(graph: &Graph, symbol: &Symbol, imported: &FxHashSet<&PackageIndex>) -> bool {
    let package = symbol.file.and_then(|file| graph.file(file).package);
    let is_imported = package.is_some_and(|package| imported.contains(&package));
    is_imported && !symbol.kind.is_member() && !symbol.is_test_code(graph) && symbol.id.has_exported_name()
}

/// Reports whether another module may name a top-level symbol.
fn is_api(graph: &Graph, symbol: &Symbol) -> bool {
    !symbol.kind.is_member() && symbol.is_public_api(graph)
}

/// Reports whether a declaration is live without any reference to it, as `main`, `init` and tests are. Blank
/// declarations count too, since the compiler checks them.
fn is_entry_point(graph: &Graph, symbol: &Symbol) -> bool {
    let name = symbol.id.name();
    match symbol.kind {
        DeclKind::Function if name == "main" => {
            symbol.file.and_then(|file| graph.package_of(file)).is_some_and(|package| package.name == "main")
        }
        DeclKind::Function => {
            symbol.id.is_in_init()
                || symbol.id.is_in_blank()
                || symbol.is_test(graph)
                || name == "TestMain" && symbol.is_test_code(graph)
        }
        _ => symbol.id.is_in_blank(),
    }
}

/// A node of the reference graph, reduced to what marking needs.
#[derive(Serialize, Deserialize)]
struct LivenessNode {
    /// `None` for a function literal or a dispatch node.
    id: Option<SymbolId>,
    is_test_code: bool,
    /// The indexes of the nodes that are live if this node is.
    successors: Vec<u32>,
}

/// The reference graph of one platform, reduced to a form that can be cached.
#[derive(Serialize, Deserialize)]
struct LivenessGraph {
    nodes: Vec<LivenessNode>,
    roots: Vec<NodeId>,
    /// The package-level variables. What their initialisers use is live, even if the variable is not.
    variables: Vec<NodeId>,
    /// The further roots if other modules may import the repository.
    api_roots: Vec<NodeId>,
}

impl LivenessGraph {
    /// `is_exposed` selects the symbols that code outside `graph` may use, besides those that unindexed packages see.
    fn new(graph: &Graph, is_exposed: impl Fn(&Symbol) -> bool, cancel: CancelToken) -> Result<Self> {
        let imported_by_unindexed: FxHashSet<_> =
            graph.catalog.unindexed_packages().flat_map(|(package, _)| &package.imports).collect();
        let is_seen = |symbol: &Symbol| is_seen_by_unindexed(graph, symbol, &imported_by_unindexed);
        let refs: RefGraph = reach::reach_graph(graph, |symbol| is_seen(symbol) || is_exposed(symbol), cancel)?;
        let named_by_directives = blind::directive_symbols(graph)?.into_iter().filter_map(|(id, _)| refs.find(&id));
        let entry_points = refs.symbols().filter(|(_, symbol)| is_seen(symbol) || is_entry_point(graph, symbol));
        let api_roots = refs.symbols().filter(|(_, symbol)| is_api(graph, symbol)).map(|(node, _)| node).collect();
        let reduce = |node: NodeId| LivenessNode {
            id: refs.symbol(node).map(|symbol| symbol.id.clone()),
            is_test_code: refs.enclosing_symbol(node).is_some_and(|symbol| symbol.is_test_code(graph)),
            successors: Vec::new(),
        };
        let mut nodes: Vec<_> = (0..refs.node_count()).map(reduce).collect();
        for edge in refs.edges() {
            nodes[edge.from].successors.push(edge.to as u32);
        }
        for (from, to) in [required_method_edges(&refs)?, example_edges(&refs)].concat() {
            nodes[from].successors.push(to as u32);
        }
        let roots = named_by_directives.chain(entry_points.map(|(node, _)| node)).collect();
        let variables = refs.symbols().filter(|(_, symbol)| symbol.kind == DeclKind::Variable);
        Ok(Self { nodes, roots, variables: variables.map(|(node, _)| node).collect(), api_roots })
    }
}

/// Returns edges to the methods that must exist even if they are never called. These are the methods that make a
/// conversion, an assertion or an instantiation compile, and the `Lock` and `Unlock` of an empty struct, which make
/// `go vet` report copies of it.
fn required_method_edges(refs: &RefGraph) -> Result<Vec<(NodeId, NodeId)>> {
    let mut edges = Vec::new();
    for (file_nodes, uses) in refs.files_with_uses()? {
        for satisfaction in uses.satisfactions.iter().filter(|row| !row.provided.is_empty()) {
            if let Some(from) = file_nodes.node_at(satisfaction.pos())
                && let Some(method) = refs.find(&uses[satisfaction.provided])
            {
                edges.push((from, method));
            }
        }
    }
    let fields = refs.symbols().filter(|(_, symbol)| symbol.kind == DeclKind::Field);
    let types_with_fields: FxHashSet<_> = fields.filter_map(|(_, field)| field.id.owner()).collect();
    for (ty, methods) in refs.methods_by_type() {
        let method_named = |name: &str| {
            methods.iter().copied().find(|&node| refs.symbol(node).is_some_and(|method| method.id.identifier() == name))
        };
        let is_empty_struct = refs
            .symbol(ty)
            .is_some_and(|symbol| symbol.kind == DeclKind::Struct && !types_with_fields.contains(&symbol.id));
        if is_empty_struct
            && let Some(lock) = method_named("Lock")
            && let Some(unlock) = method_named("Unlock")
        {
            edges.extend([(ty, lock), (ty, unlock)]);
        }
    }
    Ok(edges)
}

/// Returns an edge from each example function to the symbols in its name, such as `T` and `T.M` for `ExampleT_M`.
/// `go vet`, and so `go test`, rejects an example that is named after a symbol that does not exist.
fn example_edges(refs: &RefGraph) -> Vec<(NodeId, NodeId)> {
    let mut edges = Vec::new();
    for (node, example) in refs.symbols().filter(|(_, symbol)| symbol.is_test(refs.graph)) {
        let Some(rest) = example.id.name().strip_prefix("Example") else { continue };
        let package = example.id.package().trim_end_matches("_test");
        let mut words = rest.split('_');
        let (top, member) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        for name in
            [top.to_owned(), format!("{top}.{member}"), format!("({top}).{member}"), format!("(*{top}).{member}")]
        {
            if let Some(subject) = refs.find(&SymbolId::new(package, &name)) {
                edges.push((node, subject));
            }
        }
    }
    edges
}

/// The part of another platform's graph that the dead code analysis needs.
#[derive(Serialize, Deserialize)]
pub struct PlatformSummary {
    liveness: LivenessGraph,
    /// The path and declarations of each file that this platform type-checks and the main graph excludes.
    files: Vec<(String, Vec<PlatformDecl>)>,
}

impl PlatformSummary {
    /// Summarises `other`, a graph for another platform. `other` covers only the folders in which `graph` excludes
    /// files.
    pub fn new(graph: &Graph, other: &Graph, cancel: CancelToken) -> Result<Self> {
        let included = graph.files().filter(|(_, file)| file.role != FileRole::Excluded);
        let included_paths: FxHashSet<_> = included.map(|(_, file)| &file.path).collect();
        let mut files = Vec::new();
        for (id, file) in other.files().filter(|(_, file)| file.is_type_checked && !included_paths.contains(&file.path))
        {
            let declared = Symbol::in_file(other, id)?.filter_map(|symbol| PlatformDecl::new(other, symbol));
            files.push((file.path.clone(), declared.collect()));
        }
        // `other` lacks the remaining folders, which may do anything with its types, so every symbol is exposed.
        Ok(Self { liveness: LivenessGraph::new(other, |_| true, cancel)?, files })
    }
}

/// A node of one platform's graph.
#[derive(Clone, Copy, PartialEq, Eq)]
struct PlatformNode {
    /// An index into [`AllPlatforms::graphs`].
    platform: usize,
    node: NodeId,
}

/// Whether test code takes part in marking.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TestCode {
    Included,
    Excluded,
}

/// The graphs of all platforms, with the nodes of each symbol linked into a circular list.
struct AllPlatforms<'g> {
    graphs: Vec<&'g LivenessGraph>,
    /// The head of each symbol's list.
    first_node: FxHashMap<&'g SymbolId, PlatformNode>,
    /// The next node in the list, indexed by platform and then by node. A node that is alone points to itself.
    next_node: Vec<Vec<PlatformNode>>,
    /// Set if no other module imports the repository.
    linkage: Option<&'g Linkage>,
}

impl<'g> AllPlatforms<'g> {
    fn new(graphs: Vec<&'g LivenessGraph>, linkage: Option<&'g Linkage>) -> Self {
        let mut first_node = FxHashMap::default();
        let mut next_node: Vec<Vec<PlatformNode>> = Vec::new();
        for (platform, graph) in graphs.iter().enumerate() {
            next_node.push((0..graph.nodes.len()).map(|node| PlatformNode { platform, node }).collect());
            for (node, LivenessNode { id, .. }) in graph.nodes.iter().enumerate() {
                let Some(id) = id else { continue };
                // Insert the node into its symbol's list, after the head.
                let current = PlatformNode { platform, node };
                let head = *first_node.entry(id).or_insert(current);
                next_node[platform][node] = std::mem::replace(&mut next_node[head.platform][head.node], current);
            }
        }
        Self { graphs, first_node, next_node, linkage }
    }

    fn roots_of(&self, graph: &LivenessGraph, test_code: TestCode) -> Vec<NodeId> {
        let is_in_program = |&&node: &&NodeId| {
            let LivenessNode { id, is_test_code, .. } = &graph.nodes[node];
            let linked = match (self.linkage, test_code) {
                (_, TestCode::Excluded) if *is_test_code => return false,
                (None, _) => return true,
                (Some(linkage), TestCode::Included) => &linkage.in_programs_or_tests,
                (Some(linkage), TestCode::Excluded) => &linkage.in_programs,
            };
            id.as_ref().is_none_or(|id| linked.contains(id.package()))
        };
        let mut roots: Vec<_> = graph.roots.iter().filter(is_in_program).copied().collect();
        for &variable in graph.variables.iter().filter(is_in_program) {
            roots.extend(graph.nodes[variable].successors.iter().map(|&used| used as NodeId));
        }
        if self.linkage.is_none() {
            roots.extend(&graph.api_roots);
        }
        roots
    }

    /// Marks everything that the roots and `extra_roots` reach. Returns a function that reports whether a symbol is
    /// marked.
    fn mark<'a>(
        &self,
        extra_roots: impl Iterator<Item = &'a SymbolId>,
        test_code: TestCode,
    ) -> impl Fn(&SymbolId) -> bool {
        let is_allowed = |&PlatformNode { platform, node }: &PlatformNode| {
            test_code == TestCode::Included || !self.graphs[platform].nodes[node].is_test_code
        };
        let mut worklist = Vec::new();
        for (platform, graph) in self.graphs.iter().enumerate() {
            worklist.extend(
                self.roots_of(graph, test_code)
                    .into_iter()
                    .map(|node| PlatformNode { platform, node })
                    .filter(is_allowed),
            );
        }
        for &head in extra_roots.filter_map(|id| self.first_node.get(id)) {
            worklist.extend(self.nodes_of_same_symbol(head).filter(is_allowed));
        }
        let mut is_marked: Vec<_> = self.graphs.iter().map(|graph| vec![false; graph.nodes.len()]).collect();
        while let Some(start) = worklist.pop() {
            for current @ PlatformNode { platform, node } in self.nodes_of_same_symbol(start) {
                // The nodes of a symbol are marked together, so one marked node means that all of them are.
                if is_marked[platform][node] {
                    break;
                }
                is_marked[platform][node] = true;
                if is_allowed(&current) {
                    let successors = self.graphs[platform].nodes[node].successors.iter();
                    worklist.extend(
                        successors.map(|&next| PlatformNode { platform, node: next as usize }).filter(is_allowed),
                    );
                }
            }
        }
        move |id| self.first_node.get(id).is_some_and(|head| is_marked[head.platform][head.node])
    }

    /// Returns `start`, followed by the other nodes of its symbol on all platforms.
    fn nodes_of_same_symbol(&self, start: PlatformNode) -> impl Iterator<Item = PlatformNode> {
        std::iter::successors(Some(start), move |current| {
            let next = self.next_node[current.platform][current.node];
            if next == start { None } else { Some(next) }
        })
    }
}

/// Returns the dead code of `graph` and of the files that only the `other_platforms` compile. With a `linkage`, the
/// public API is no root, and the other roots count only in the packages that are linked.
pub fn orphans(
    graph: &Graph,
    other_platforms: &[PlatformSummary],
    linkage: Option<&Linkage>,
    cancel: CancelToken,
) -> Result<Orphans> {
    let mut checked_elsewhere = FxHashSet::default();
    let mut declared_elsewhere: Vec<&PlatformDecl> = Vec::new();
    for (path, declarations) in other_platforms.iter().flat_map(|platform| &platform.files) {
        if checked_elsewhere.insert(path) {
            declared_elsewhere.extend(declarations);
        }
    }
    let as_symbol =
        |declared: &&PlatformDecl| Symbol { id: declared.id.clone(), kind: declared.kind, decl: None, file: None };
    let symbols: Vec<_> = Symbol::all(graph)?.chain(declared_elsewhere.iter().map(as_symbol)).collect();
    let mut mentions = blind::mentions_of(graph, &symbols)?;
    let mentioned: FxHashSet<_> = mentions.iter().map(|mention| &mention.symbol.id).collect();
    // Only mentions in files that have no edges become roots. A source file that failed to type-check still has edges,
    // resolved from its syntax alone.
    mentions.retain(|&SymbolMention { file, .. }| {
        graph.file(file).role != FileRole::Source && !checked_elsewhere.contains(&graph.file(file).path)
    });
    let is_exposed = |symbol: &Symbol| mentioned.contains(&symbol.id) || linkage.is_none() && is_api(graph, symbol);
    let main_platform = LivenessGraph::new(graph, is_exposed, cancel)?;
    let other_graphs = other_platforms.iter().map(|platform| &platform.liveness);
    let platforms = AllPlatforms::new([&main_platform].into_iter().chain(other_graphs).collect(), linkage);

    let is_live_without_mentions = platforms.mark(std::iter::empty(), TestCode::Included);
    let kept_alive = mentions.iter().filter(|mention| !is_live_without_mentions(&mention.symbol.id));
    let kept_by_mentions = kept_alive
        .map(|&SymbolMention { file, line, symbol }| KeptByMention {
            id: symbol.id.clone(),
            kind: symbol.kind,
            file,
            line,
        })
        .collect();

    let non_test_mentions = mentions.iter().filter(|mention| !graph.file(mention.file).test);
    let is_live = platforms.mark(non_test_mentions.map(|mention| &mention.symbol.id), TestCode::Excluded);
    let is_live_with_tests = platforms.mark(mentions.iter().map(|mention| &mention.symbol.id), TestCode::Included);
    let dead_here = symbols
        .iter()
        .filter(|symbol| !is_live(&symbol.id))
        .filter_map(|symbol| PlatformDecl::new(graph, symbol.clone()));
    let dead_elsewhere = declared_elsewhere.into_iter().filter(|declared| !is_live(&declared.id)).cloned();
    let mut unreached = Vec::new();
    for declared in dead_here.chain(dead_elsewhere) {
        let is_reached_by_tests = is_live_with_tests(&declared.id);
        let is_live_test_code = is_reached_by_tests && declared.is_test_code;
        if !is_live_test_code && declared.id.identifier() != "_" {
            unreached.push(UnreachedDecl { declared, is_reached_by_tests });
        }
    }
    Ok(Orphans { unreached, kept_by_mentions })
}
