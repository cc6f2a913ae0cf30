//! Models the code that the solver cannot read, as pools. A pool holds every label that it is given. Within its
//! abilities it looks inside those values, calls them, and gives labels back wherever their types fit.
//!
//! - One pool is all unread code: dependencies, packages that do not type-check, and at last the repository's clients.
//! - With `build --deps`, one is the functions that dependencies declare without a body, which the runtime implements.
//! - With `build --deps`, each package that uses reflection has one. Otherwise package reflect is unread code.

use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Solver;
use super::program::{FlowProgram, Function, Label, LabelId, LinkedFile, UNREAD_VALUE};
use super::propagation::{LabelSet, NO_NODE, Node, Propagation};
use crate::model::{FlowKind, Package, ReflectionUse, SymbolId, is_exported};

/// An index into [`Pools::all`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PoolId(usize);

impl PoolId {
    pub const UNREAD: Self = Self(0);
    const RUNTIME: Self = Self(1);
}

/// What a pool can do with the values that it holds.
#[derive(Clone, Copy, Default)]
pub struct Abilities {
    /// It reads their elements and exported fields.
    inspects: bool,
    sees_private_fields: bool,
    /// It writes the places that it can read.
    writes: bool,
    pub calls_functions: bool,
    /// It calls their exported methods.
    pub calls_methods: bool,
}

pub struct Pool {
    /// The node of all that the pool is given.
    pub intake: Node,
    /// The node of all that the pool gives back. It is empty until the pool is opened.
    pub supply: Node,
    pub abilities: Abilities,
    /// The labels that the pool has inspected and called.
    used: RoaringBitmap,
}

pub struct Pools {
    pub all: Vec<Pool>,
    exposed: FxHashSet<(PoolId, Node)>,
    /// For a pool and the address of a filter's text, the node with the part of the pool's supply that fits.
    supplies: FxHashMap<(PoolId, *const RoaringBitmap), Node>,
    /// Each of those nodes, with one node of the program that has its static type.
    pub typed_supplies: Vec<(Node, Node)>,
    /// The declared functions that a pool has called.
    called: FxHashSet<(PoolId, SymbolId)>,
}

impl Pools {
    pub fn new(flow: &mut Propagation) -> Self {
        if flow.edges.is_empty() {
            // The program may have no node at all, and no pool's node may be `NO_NODE`.
            flow.add_node(LabelSet::default(), None);
        }
        let mut pool = |abilities| Pool {
            intake: flow.add_node(LabelSet::default(), None),
            supply: flow.add_node(LabelSet::default(), None),
            abilities,
            used: RoaringBitmap::new(),
        };
        let runtime = Abilities { writes: true, calls_functions: true, ..Abilities::default() };
        Self {
            all: vec![pool(Abilities { inspects: true, calls_methods: true, ..runtime }), pool(runtime)],
            exposed: FxHashSet::default(),
            supplies: FxHashMap::default(),
            typed_supplies: Vec::new(),
            called: FxHashSet::default(),
        }
    }

    /// Returns the pool of a package's [`FlowKind::Reflection`] node.
    pub fn of_reflection(&self, node: Node) -> PoolId {
        self.all.iter().position(|pool| pool.intake == node).map_or(PoolId::UNREAD, PoolId)
    }

    pub fn supply(&self, pool: PoolId) -> Node {
        self.all[pool.0].supply
    }
}

/// Returns the packages that unread code imports, and so may use as a client does.
pub fn imported_by_unread_code<'g>(program: &FlowProgram<'g>) -> FxHashSet<&'g str> {
    let graph = program.graph;
    let unread = graph.catalog.packages.iter().filter(|package| !program.is_read(&package.id));
    let imports = unread.flat_map(|package| package.imports.iter().chain(&package.test_imports));
    imports.map(|&imported| &*graph.package(imported).id).collect()
}

/// Reports whether another module can import a package of the repository.
pub fn has_clients(package: &Package) -> bool {
    !package.is_external() && package.is_importable()
}

impl<'g> Solver<'_, 'g> {
    /// Returns the pool that stands for a function's body, or `None` if the body is read.
    pub(super) fn pool_behind(&self, function: &SymbolId) -> Option<PoolId> {
        let graph = self.program.graph;
        // The functions that cgo generates have no id. They pass C no value that can be called.
        if function.is_empty() && self.program.is_read("runtime") {
            return Some(PoolId::RUNTIME);
        }
        if !self.program.is_read(function.package()) {
            return Some(PoolId::UNREAD);
        }
        if !self.program.bodiless.contains(&**function) {
            return None;
        }
        let is_dependency =
            graph.find_package(function.package()).is_some_and(|index| graph.package(index).is_external());
        Some(if is_dependency { PoolId::RUNTIME } else { PoolId::UNREAD })
    }

    /// Joins the pools to every place that belongs to unread code.
    pub(super) fn connect_unread_code(&mut self) {
        let program = self.program;
        for (place, node) in program.nodes.iter().zip(0..) {
            let is_unread = || !program.is_read(place.name.package());
            match place.kind {
                FlowKind::Parameter | FlowKind::Result => match self.pool_behind(place.name) {
                    Some(pool) if place.kind == FlowKind::Parameter => self.give_to_pool(pool, node),
                    Some(pool) => self.fill_from_pool(pool, node),
                    None => {}
                },
                FlowKind::Variable if is_unread() => self.expose(PoolId::UNREAD, node),
                FlowKind::TypeParameter if is_unread() => self.give_to_pool(PoolId::UNREAD, node),
                FlowKind::Inlet if is_unread() => self.fill_from_pool(PoolId::UNREAD, node),
                FlowKind::Reflection => self.connect_reflection(node, place.index),
                FlowKind::Type if !place.name.contains('(') && is_unread() => {
                    let ty = place.label.and_then(|label| program.concrete_type(label));
                    for &part in ty.iter().flat_map(|ty| &ty.parts) {
                        self.expose(PoolId::UNREAD, part);
                    }
                }
                _ => {}
            }
        }
        for file in &program.files {
            for row in &file.flow.imported {
                if let Some(pool) = self.pool_behind(&file.flow[row.symbol]) {
                    file.nodes(row.parts).for_each(|part| self.expose(pool, part));
                }
            }
        }
    }

    /// Gives the node of all that a package reflects on its pool. `uses` has the bits of [`ReflectionUse`].
    fn connect_reflection(&mut self, node: Node, uses: u32) {
        let does = |action: ReflectionUse| action.is_in(uses);
        if !self.program.is_read("reflect") {
            self.pools.all[PoolId::UNREAD.0].abilities.sees_private_fields |= does(ReflectionUse::SeesPrivateFields);
            return self.expose(PoolId::UNREAD, node);
        }
        let abilities = Abilities {
            inspects: true,
            sees_private_fields: does(ReflectionUse::SeesPrivateFields),
            // A function that reflection makes gets out by a write or an assertion, and calls its implementation.
            writes: does(ReflectionUse::Writes) || does(ReflectionUse::MakesFunctions),
            calls_functions: does(ReflectionUse::CallsFunctions) || does(ReflectionUse::MakesFunctions),
            calls_methods: does(ReflectionUse::CallsMethods),
        };
        self.pools.all.push(Pool { intake: node, supply: node, abilities, used: RoaringBitmap::new() });
    }

    /// Lets the pools give back what they hold, and lets unread code use the packages that it imports.
    pub(super) fn open_pools(&mut self) {
        let program = self.program;
        for pool in &self.pools.all {
            self.flow.add_edge(pool.intake, pool.supply);
        }
        let unread_value = self.flow.add_node(LabelSet::new([UNREAD_VALUE].into()), None);
        self.give_to_pool(PoolId::UNREAD, unread_value);
        for (label, id) in program.labels.iter().zip(0..) {
            if let Label::MadeByReflection(reflection) = *label {
                let made = self.flow.add_node(LabelSet::new([id].into()), None);
                self.flow.add_edge(made, reflection);
            }
        }
        let imported = imported_by_unread_code(program);
        for file in program.files.iter().filter(|file| imported.contains(&*file.package.id)) {
            self.expose_api(file);
        }
        for id in &program.linked_symbols {
            self.call_declared(PoolId::UNREAD, id);
            let is_variable =
                |&node: &Node| program.node(node).kind == FlowKind::Variable && program.node(node).name == id;
            if let Some(variable) = (0..program.nodes.len() as Node).find(is_variable) {
                self.expose(PoolId::UNREAD, variable);
            }
        }
    }

    /// Lets unread code use every package that another module can import.
    pub(super) fn admit_clients(&mut self) {
        let program = self.program;
        for file in program.files.iter().filter(|file| has_clients(file.package) && !program.graph.file(file.id).test) {
            self.expose_api(file);
        }
        for (id, constants) in &program.function_constants {
            let id = SymbolId::from(*id);
            let package = program.graph.find_package(id.package()).map(|package| program.graph.package(package));
            if package.is_some_and(has_clients) && id.has_exported_name() {
                constants.iter().for_each(|&constant| self.give_to_pool(PoolId::UNREAD, constant));
            }
        }
    }

    /// Gives unread code the exported declarations of a file.
    fn expose_api(&mut self, file: &LinkedFile<'g>) {
        for node in file.nodes(file.flow.exports) {
            self.expose(PoolId::UNREAD, node);
            let place = self.program.node(node);
            if place.kind == FlowKind::TypeParameter {
                // The importer may instantiate the generic with types of its own choice.
                self.fill_from_pool(PoolId::UNREAD, node);
                self.give_to_pool(PoolId::UNREAD, self.inlet_of(node));
            }
        }
        for row in &file.flow.functions {
            let id = &file.flow[row.id];
            if row.inner.index().is_none() && !id.is_member_name() && is_exported(id.name()) {
                self.call_declared(PoolId::UNREAD, id);
            }
        }
    }

    pub(super) fn give_to_pool(&mut self, pool: PoolId, node: Node) {
        self.flow.add_edge(node, self.pools.all[pool.0].intake);
    }

    /// Lets a node hold whatever a pool has that fits the node's static type.
    pub(super) fn fill_from_pool(&mut self, pool: PoolId, node: Node) {
        if node == NO_NODE {
            return;
        }
        let mut supply = self.pools.supply(pool);
        if let Some(fitting) = self.filters.labels_fitting(self.program.node(node).filter) {
            supply = *self.pools.supplies.entry((pool, LabelSet::as_ptr(&fitting))).or_insert_with(|| {
                let typed_supply = self.flow.add_node(LabelSet::default(), Some(fitting));
                self.flow.add_edge(supply, typed_supply);
                self.pools.typed_supplies.push((typed_supply, node));
                typed_supply
            });
        }
        self.flow.add_edge(supply, node);
    }

    /// Returns the node to write in order to add to a node: for a type parameter its inlet, and otherwise the node.
    fn inlet_of(&self, node: Node) -> Node {
        let place = self.program.node(node);
        if place.kind != FlowKind::TypeParameter {
            return node;
        }
        self.program.find_node(FlowKind::Inlet, place.name, place.index).unwrap_or(NO_NODE)
    }

    /// Lets a pool read a place, and write it if the pool writes. A constant is only given to the pool.
    pub(super) fn expose(&mut self, pool: PoolId, node: Node) {
        if node == NO_NODE || !self.pools.exposed.insert((pool, node)) {
            return;
        }
        self.give_to_pool(pool, node);
        if self.pools.all[pool.0].abilities.writes && !self.program.node(node).kind.is_constant() {
            self.fill_from_pool(pool, self.inlet_of(node));
        }
    }

    /// Has each pool inspect and call the labels that are new to it.
    pub(super) fn use_pooled_labels(&mut self) {
        for index in 0..self.pools.all.len() {
            let pool = &mut self.pools.all[index];
            let new_labels = &**self.flow.labels(pool.intake) - &pool.used;
            pool.used |= &new_labels;
            for label in new_labels {
                self.use_label(PoolId(index), label);
            }
        }
    }

    fn use_label(&mut self, pool: PoolId, label: LabelId) {
        let (program, abilities) = (self.program, self.pools.all[pool.0].abilities);
        match &program.labels[label as usize] {
            Label::Type(ty) if abilities.inspects => {
                let private_parts = if abilities.sees_private_fields { &ty.private_parts[..] } else { &[] };
                for &part in ty.parts.iter().chain(private_parts) {
                    self.expose(pool, part);
                }
                let methods = ty.methods.iter().flat_map(|set| &set.methods);
                for method in methods.filter(|method| abilities.calls_methods && is_exported(method.name())) {
                    self.call_declared(pool, &method.declared);
                }
            }
            Label::Function { id, .. } if abilities.calls_functions => self.call_declared(pool, id),
            Label::Closure { function, .. } if abilities.calls_functions => {
                self.call(pool, program.functions[*function])
            }
            _ => {}
        }
    }

    /// Has a pool call a function by its name, or make a function value of it.
    fn call_declared(&mut self, pool: PoolId, id: &SymbolId) {
        if !self.pools.called.insert((pool, id.clone())) {
            return;
        }
        let program = self.program;
        for function in program.bodies_of(id) {
            self.call(pool, function);
        }
        for &constant in program.function_constants.get(&**id).into_iter().flatten() {
            self.give_to_pool(pool, constant);
        }
    }

    fn call(&mut self, pool: PoolId, function: Function) {
        let file = &self.program.files[function.file];
        for parameter in file.nodes(function.row.parameters) {
            self.fill_from_pool(pool, parameter);
        }
        for result in file.nodes(function.row.results) {
            self.give_to_pool(pool, result);
        }
        for part in file.nodes(function.row.parts) {
            self.expose(pool, part);
        }
    }
}
