//! Joins the flow graphs of all files into one program, in which a variable, a field or a cell that several files
//! mention is one node.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::propagation::{NO_NODE, Node};
use crate::graph::blind;
use crate::model::{
    FileFlow, FileId, FileRole, FlowFunction, FlowKind, FlowNode, FlowSite, ListRef, MethodSet, Package, ReflectionUse,
    SymbolId, type_tree,
};
use crate::store::{Graph, Result};

/// An index into [`FlowProgram::labels`].
pub type LabelId = u32;
/// The label of every type and function that unread code may make.
pub const UNREAD_VALUE: LabelId = 0;

/// Something that an interface or a function variable can hold.
pub enum Label<'g> {
    UnreadValue,
    /// A function that `reflect.MakeFunc` makes in the package with this [`FlowKind::Reflection`] node.
    MadeByReflection(Node),
    Type(ConcreteType<'g>),
    Function {
        id: &'g SymbolId,
        signature: &'g str,
    },
    /// A function literal or a wrapper. `function` is an index into [`FlowProgram::functions`].
    Closure {
        function: usize,
        signature: &'g str,
    },
}

pub struct ConcreteType<'g> {
    /// A symbol id, or the tree of an unnamed type.
    pub name: &'g SymbolId,
    pub methods: Option<&'g MethodSet>,
    /// The places and types inside its values: see [`FlowType`](crate::model::FlowType).
    pub parts: Vec<Node>,
    pub private_parts: Vec<Node>,
    pub forwards: Vec<Forward<'g>>,
}

impl ConcreteType<'_> {
    pub fn is_named(&self) -> bool {
        !self.name.contains('(')
    }
}

/// A method that a struct gets from the interface in an embedded field.
pub struct Forward<'g> {
    pub method: &'g str,
    pub field: Node,
    pub filter: &'g str,
}

/// A [`FlowNode`] of the whole program.
pub struct ProgramNode<'g> {
    pub kind: FlowKind,
    pub name: &'g SymbolId,
    pub index: u32,
    pub filter: &'g str,
    /// Set for a constant.
    pub label: Option<LabelId>,
}

impl<'g> ProgramNode<'g> {
    /// Returns the filter that every label must pass to enter the node, if there is one.
    pub fn entry_filter(&self) -> Option<&'g str> {
        if self.kind == FlowKind::Assertion { Some(self.filter) } else { None }
    }
}

/// A file whose flow graph is part of the program.
pub struct LinkedFile<'g> {
    pub id: FileId,
    pub package: &'g Package,
    pub flow: &'g FileFlow,
    /// The program's node for each node of `flow`.
    nodes: Vec<Node>,
    /// The index in [`FlowProgram::sites`] of the file's first site.
    pub first_site: usize,
    /// The index in [`FlowProgram::edges`] of the file's first edge.
    pub first_edge: usize,
}

impl LinkedFile<'_> {
    pub fn all_nodes(&self) -> impl Iterator<Item = Node> {
        self.nodes.iter().copied()
    }

    pub fn nodes(&self, list: ListRef) -> impl Iterator<Item = Node> {
        self.flow[list].iter().map(|&node| self.nodes[node as usize])
    }
}

#[derive(Clone, Copy)]
pub struct Function<'g> {
    /// An index into [`FlowProgram::files`].
    pub file: usize,
    pub row: &'g FlowFunction,
}

pub struct Site<'g> {
    /// An index into [`FlowProgram::files`].
    pub file: usize,
    pub row: &'g FlowSite,
    pub value: Node,
    pub method: &'g str,
    pub filter: &'g str,
}

/// A shared node's kind, name and index, and the signature of a function constant.
type NodeKey<'g> = (FlowKind, &'g str, u32, &'g str);

pub struct FlowProgram<'g> {
    pub graph: &'g Graph,
    /// Sorted by path.
    pub files: Vec<LinkedFile<'g>>,
    pub nodes: Vec<ProgramNode<'g>>,
    /// The edges of each file in turn, and then those that join cells.
    pub edges: Vec<(Node, Node)>,
    pub labels: Vec<Label<'g>>,
    pub functions: Vec<Function<'g>>,
    pub sites: Vec<Site<'g>>,
    /// The packages all of whose files have flow graphs.
    pub read_packages: FxHashSet<&'g str>,
    /// For each declared function, its indexes in `functions`. Two versions of a package give it two.
    pub declared: FxHashMap<&'g str, Vec<usize>>,
    /// The constants of each declared function that is used as a value.
    pub function_constants: FxHashMap<&'g str, Vec<Node>>,
    pub bodiless: FxHashSet<&'g str>,
    /// The repository's symbols that `//go:linkname` or cgo's `//export` lets other code use.
    pub linked_symbols: Vec<SymbolId>,
    /// The method sets of the types and interfaces that the flow graphs name, by id.
    pub method_sets: FxHashMap<&'g str, &'g MethodSet>,
    shared_nodes: FxHashMap<NodeKey<'g>, Node>,
}

/// Returns the source files of the packages in which every file passed the type checker, sorted by path.
fn readable_files(graph: &Graph) -> Vec<FileId> {
    let mut files = graph.source_files();
    let unchecked = files.iter().map(|&file| graph.file(file)).filter(|file| !file.is_type_checked);
    let degraded: FxHashSet<_> = unchecked.map(|file| file.package).collect();
    files.retain(|&file| !degraded.contains(&graph.file(file).package));
    files.sort_by_key(|&file| &graph.file(file).path);
    files
}

impl<'g> FlowProgram<'g> {
    pub fn link(graph: &'g Graph) -> Result<Self> {
        let _span = tracing::debug_span!("link").entered();
        let mut program = Self {
            graph,
            files: Vec::new(),
            nodes: Vec::new(),
            edges: Vec::new(),
            labels: vec![Label::UnreadValue],
            functions: Vec::new(),
            sites: Vec::new(),
            read_packages: FxHashSet::default(),
            declared: FxHashMap::default(),
            function_constants: FxHashMap::default(),
            bodiless: FxHashSet::default(),
            linked_symbols: blind::directive_symbols(graph)?.into_iter().map(|(id, _)| id).collect(),
            method_sets: FxHashMap::default(),
            shared_nodes: FxHashMap::default(),
        };
        for (id, flow) in graph.read_parts(readable_files(graph), Graph::flow)? {
            if let Some(package) = graph.package_of(id) {
                program.add_file(id, package, flow);
            }
        }
        if program.is_read("runtime") {
            // These stand for the values of panics, and for the memory that unsafe code shares.
            program.read_packages.extend(["builtin", "unsafe"]);
        }
        for (place, node) in program.nodes.iter().zip(0..) {
            if place.kind == FlowKind::Reflection && ReflectionUse::MakesFunctions.is_in(place.index) {
                program.labels.push(Label::MadeByReflection(node));
            }
        }
        program.join_cells();
        program.load_method_sets()?;
        Ok(program)
    }

    pub fn is_read(&self, package: &str) -> bool {
        self.read_packages.contains(package)
    }

    /// Returns the shared node of a kind, name and index, if any file mentions it.
    pub fn find_node(&self, kind: FlowKind, name: &'g str, index: u32) -> Option<Node> {
        self.shared_nodes.get(&(kind, name, index, "")).copied()
    }

    pub fn node(&self, node: Node) -> &ProgramNode<'g> {
        &self.nodes[node as usize]
    }

    /// Returns the type that a label stands for, or `None` for a function.
    pub fn concrete_type(&self, label: LabelId) -> Option<&ConcreteType<'g>> {
        if let Label::Type(ty) = &self.labels[label as usize] { Some(ty) } else { None }
    }

    /// Returns the bodies of a declared function. There are none if it is unread, or if nothing flows through it.
    pub fn bodies_of(&self, id: &str) -> impl Iterator<Item = Function<'g>> {
        self.declared.get(id).into_iter().flatten().map(|&function| self.functions[function])
    }

    fn add_file(&mut self, id: FileId, package: &'g Package, flow: &'g FileFlow) {
        self.read_packages.insert(&package.id);
        let (index, first_function) = (self.files.len(), self.functions.len());
        let mut nodes = Vec::with_capacity(flow.nodes.len());
        for row in &flow.nodes {
            let is_placeholder = nodes.is_empty() && !self.nodes.is_empty();
            nodes.push(if is_placeholder { NO_NODE } else { self.intern(flow, row, first_function) });
        }
        let file = LinkedFile { id, package, flow, nodes, first_site: self.sites.len(), first_edge: self.edges.len() };
        let node = |local: u32| file.nodes[local as usize];
        self.edges.extend(flow.edges.iter().map(|edge| (node(edge.from), node(edge.to))));
        for row in &flow.functions {
            if !row.id.is_empty() && row.inner.index().is_none() {
                self.declared.entry(&flow[row.id]).or_default().push(self.functions.len());
            }
            self.functions.push(Function { file: index, row });
        }
        for row in &flow.sites {
            let (method, filter) = (&flow[row.method], &flow[row.filter]);
            self.sites.push(Site { file: index, row, value: node(row.value), method, filter });
        }
        for row in &flow.types {
            if let Some(ty) = self.concrete_type_at(node(row.node)) {
                add_missing(&mut ty.parts, file.nodes(row.parts));
                add_missing(&mut ty.private_parts, file.nodes(row.private_parts));
            }
        }
        for row in &flow.forwards {
            if let Some(ty) = self.concrete_type_at(node(row.node)) {
                ty.forwards.push(Forward {
                    method: &flow[row.method],
                    field: node(row.field),
                    filter: &flow[row.filter],
                });
            }
        }
        self.bodiless.extend(flow.bodiless.iter().map(|&function| &*flow[function]));
        self.method_sets.extend(flow.sets.iter().map(|set| (&*set.id, set)));
        self.files.push(file);
    }

    fn concrete_type_at(&mut self, node: Node) -> Option<&mut ConcreteType<'g>> {
        let label = self.nodes[node as usize].label?;
        if let Label::Type(ty) = &mut self.labels[label as usize] { Some(ty) } else { None }
    }

    /// Returns the program's node for a file's node. `first_function` is the index of the file's first function.
    fn intern(&mut self, flow: &'g FileFlow, row: &FlowNode, first_function: usize) -> Node {
        let (name, filter) = (&flow[row.name], &*flow[row.filter]);
        let node = self.nodes.len() as Node;
        let key = match row.kind {
            FlowKind::Local | FlowKind::Assertion | FlowKind::Closure => None,
            FlowKind::Function => Some((row.kind, &**name, 0, filter)),
            FlowKind::Reflection => Some((row.kind, &**name, 0, "")),
            _ => Some((row.kind, &**name, row.index, "")),
        };
        if let Some(key) = key {
            let known = *self.shared_nodes.entry(key).or_insert(node);
            if known != node {
                if row.kind == FlowKind::Reflection {
                    self.nodes[known as usize].index |= row.index;
                }
                return known;
            }
        }
        let label = match row.kind {
            FlowKind::Type => Some(Label::Type(ConcreteType {
                name,
                methods: None,
                parts: Vec::new(),
                private_parts: Vec::new(),
                forwards: Vec::new(),
            })),
            FlowKind::Function => {
                self.function_constants.entry(name).or_default().push(node);
                Some(Label::Function { id: name, signature: filter })
            }
            FlowKind::Closure => {
                Some(Label::Closure { function: first_function + row.index as usize, signature: filter })
            }
            _ => None,
        };
        let label = label.map(|label| {
            self.labels.push(label);
            self.labels.len() as LabelId - 1
        });
        self.nodes.push(ProgramNode { kind: row.kind, name, index: row.index, filter, label });
        node
    }

    /// Joins the cells that generic code cannot tell apart: those of a type argument, whatever the container, and those
    /// whose types some instantiation makes identical.
    fn join_cells(&mut self) {
        let cells: Vec<_> =
            (0..self.nodes.len() as Node).filter(|&node| self.node(node).kind == FlowKind::Cell).collect();
        let head = |node: Node| self.node(node).name.split('(').next().unwrap_or_default();
        let mut by_head: FxHashMap<_, Vec<Node>> = FxHashMap::default();
        for &cell in &cells {
            by_head.entry(head(cell)).or_default().push(cell);
        }
        let is_container = |node: &ProgramNode| (node.index as usize) < FlowNode::CELL_NAMES.len();
        let mut pairs = Vec::new();
        for &cell in &cells {
            let node = self.node(cell);
            let is_generic = node.index == FlowNode::GENERIC_CELL;
            if !is_generic && type_tree::is_closed(node.name) {
                continue;
            }
            for &other_cell in by_head[head(cell)].iter().filter(|&&other_cell| other_cell != cell) {
                let other = self.node(other_cell);
                let is_same_place = other.index == node.index || is_generic && is_container(other);
                if is_same_place && type_tree::matches(node.name, other.name) {
                    pairs.extend([(cell, other_cell), (other_cell, cell)]);
                }
            }
        }
        self.edges.extend(pairs);
    }

    /// Reads the method sets of the packages that declare a concrete type or an interface of the program.
    fn load_method_sets(&mut self) -> Result<()> {
        let graph = self.graph;
        let type_names = self.nodes.iter().filter(|node| node.kind == FlowKind::Type).map(|node| &**node.name);
        let filters = self.nodes.iter().map(|node| node.filter).chain(self.sites.iter().map(|site| site.filter));
        let packages: FxHashSet<_> = type_names.chain(filters).filter_map(|id| Some(id.split_once("::")?.0)).collect();
        let files = packages.into_iter().filter_map(|package| graph.find_package(package));
        let mut files: BTreeSet<_> = files.flat_map(|package| graph.files_of(package)).collect();
        files.retain(|&file| matches!(graph.file(file).role, FileRole::Source | FileRole::Api));
        for (_, types) in graph.read_parts(Vec::from_iter(files), Graph::types)? {
            for set in &types.sets {
                // A type has a second set if test files add methods to it.
                let known = self.method_sets.entry(&set.id).or_insert(set);
                if set.methods.len() > known.methods.len() && !set.interface {
                    *known = set;
                }
            }
        }
        for label in &mut self.labels {
            if let Label::Type(ty) = label {
                ty.methods = self.method_sets.get(&**ty.name).copied();
            }
        }
        Ok(())
    }
}

fn add_missing(nodes: &mut Vec<Node>, more: impl Iterator<Item = Node>) {
    nodes.extend(more);
    nodes.sort_unstable();
    nodes.dedup();
}
