//! Turns the labels that the solver found into a [`TypeFlow`]: the functions that each call may run.

use std::collections::BTreeMap;
use std::rc::Rc;

use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Solver;
use super::instances::Instances;
use super::program::{ConcreteType, FlowProgram, Label, LabelId, UNREAD_VALUE};
use super::propagation::{LabelSet, Node};
use crate::model::{
    FlowBasis, FlowKind, FlowNode, FlowValue, Method, SiteKind, SolvedFile, SolvedSite, SymbolId, TypeFlow, ValueList,
    ValueSet, is_exported,
};

/// The solver's findings at the fixed point of one [`FlowBasis`].
pub struct Stage<'g> {
    /// For each site, the labels that it is dispatched on.
    reached: Vec<LabelSet>,
    /// For each site, all the labels of its operand. They include the functions that travel with a function type.
    operands: Vec<LabelSet>,
    /// For each site that may run unread code, the labels of its arguments.
    unread_arguments: FxHashMap<usize, Vec<LabelSet>>,
    /// The functions inside the interface values of each named function type, such as `http.HandlerFunc`.
    boxed_functions: FxHashMap<&'g str, LabelSet>,
    /// The labels that pools call as functions, and those whose methods they call.
    called_functions: RoaringBitmap,
    called_types: RoaringBitmap,
    /// The labels that reach each named interface.
    interfaces: BTreeMap<&'g str, RoaringBitmap>,
}

impl<'g> Stage<'g> {
    pub(super) fn of(solver: &Solver<'_, 'g>) -> Self {
        let (program, flow) = (solver.program, &solver.flow);
        let mut stage = Self {
            reached: solver.sites.iter().map(|site| site.reached.clone()).collect(),
            operands: program.sites.iter().map(|site| flow.labels(site.value).clone()).collect(),
            unread_arguments: FxHashMap::default(),
            boxed_functions: FxHashMap::default(),
            called_functions: RoaringBitmap::new(),
            called_types: RoaringBitmap::new(),
            interfaces: BTreeMap::new(),
        };
        for (index, site) in program.sites.iter().enumerate() {
            if solver.sites[index].runs_unread_code() {
                let arguments = program.files[site.file].nodes(site.row.arguments);
                stage.unread_arguments.insert(index, arguments.map(|node| flow.labels(node).clone()).collect());
            }
        }
        for pool in &solver.pools.all {
            if pool.abilities.calls_functions {
                stage.called_functions |= &**flow.labels(pool.intake);
            }
            if pool.abilities.calls_methods {
                stage.called_types |= &**flow.labels(pool.intake);
            }
        }
        for (place, node) in program.nodes.iter().zip(0..) {
            match place.kind {
                FlowKind::Interface => *stage.interfaces.entry(place.name).or_default() |= &**flow.labels(node),
                FlowKind::Cell if place.index == FlowNode::POINTEE_CELL => {
                    stage.boxed_functions.insert(place.name, flow.labels(node).clone());
                }
                _ => {}
            }
        }
        for &(supply, typed_node) in &solver.pools.typed_supplies {
            let filter = program.node(typed_node).filter;
            if !filter.contains('(') {
                *stage.interfaces.entry(filter).or_default() |= &**flow.labels(supply);
            }
        }
        stage
    }
}

/// Indexes into [`Writer::values`].
type Values = Rc<RoaringBitmap>;

struct Writer<'p, 'g> {
    program: &'p FlowProgram<'g>,
    /// Sorted.
    values: Vec<FlowValue>,
    function_indexes: FxHashMap<&'g str, u32>,
    /// For each label, the index of its function, literal or named type.
    label_indexes: Vec<Option<u32>>,
    /// The types of unread packages that have functions inside.
    unread_adapters: RoaringBitmap,
    /// The targets of a set of labels, by the set's address and the invoked method's key.
    known_targets: FxHashMap<(*const RoaringBitmap, &'g str), Values>,
    /// The list of each of `known_targets`, by its address.
    known_lists: FxHashMap<*const RoaringBitmap, ValueList>,
    list_indexes: FxHashMap<Vec<u32>, ValueList>,
    set_indexes: FxHashMap<[ValueList; 3], ValueSet>,
}

/// Returns the solution. `stages` has an entry for each of [`FlowBasis::ALL`].
pub fn write<'g>(program: &FlowProgram<'g>, stages: &[Stage<'g>]) -> TypeFlow {
    let _span = tracing::debug_span!("write_solution").entered();
    let (graph, instances) = (program.graph, Instances::of(program));
    let mut writer = Writer::new(program);
    let mut files: Vec<_> = program
        .files
        .iter()
        .map(|file| SolvedFile { path: graph.file(file.id).path.clone(), sites: Vec::new() })
        .collect();
    for (index, site) in program.sites.iter().enumerate() {
        let mut solved = SolvedSite { callbacks: writer.callbacks(stages, index), ..SolvedSite::default() };
        if site.row.kind != SiteKind::Handoff {
            let lists = FlowBasis::ALL.map(|basis| writer.target_list(&stages[basis as usize], index));
            solved.targets = writer.set_of(lists);
            let has_unread_value = |stage: &Stage| stage.reached[index].contains(UNREAD_VALUE);
            solved.unread_value = stages.iter().position(has_unread_value).map(|position| FlowBasis::ALL[position]);
            solved.signatures = instances.signatures_at(program, site);
        }
        files[site.file].sites.push(solved);
    }
    let called_back = writer.called_back(&stages[FlowBasis::Unread as usize]);
    let interfaces = writer.interfaces(stages);

    let (lists, sets) = (in_order(writer.list_indexes, |list| list.0), in_order(writer.set_indexes, |set| set.0));
    let mut read_packages: Vec<_> = program.read_packages.iter().map(|&package| package.into()).collect();
    read_packages.sort();
    let is_unchecked = |package: &crate::model::Package| !package.is_external() && !program.is_read(&package.id);
    let has_unchecked_code =
        graph.source_files().into_iter().filter_map(|file| graph.package_of(file)).any(is_unchecked);
    TypeFlow { values: writer.values, lists, sets, files, read_packages, has_unchecked_code, called_back, interfaces }
}

/// Returns the keys of a map in the order of their indexes.
fn in_order<K, I>(indexes: FxHashMap<K, I>, number: impl Fn(&I) -> u32) -> Vec<K> {
    let mut entries = Vec::from_iter(indexes);
    entries.sort_unstable_by_key(|(_, index)| number(index));
    entries.into_iter().map(|(key, _)| key).collect()
}

fn concrete_methods<'g>(ty: &ConcreteType<'g>) -> impl Iterator<Item = &'g Method> + use<'g> {
    ty.methods.into_iter().flat_map(|set| &set.methods).filter(|method| !method.r#abstract)
}

impl<'p, 'g> Writer<'p, 'g> {
    fn new(program: &'p FlowProgram<'g>) -> Self {
        let value_of = |label: &Label| match label {
            Label::Type(ty) if ty.is_named() => Some(FlowValue::Type(ty.name.clone())),
            Label::Function { id, .. } => Some(FlowValue::Function((*id).clone())),
            Label::Closure { function, .. } => {
                let function = program.functions[*function];
                match function.row.literal.checked_sub(1) {
                    Some(index) => Some(FlowValue::Literal { file: function.file as u32, index }),
                    None if function.row.iterator.index().is_some() => {
                        Some(FlowValue::LoopBody { file: function.file as u32, site: function.row.iterator })
                    }
                    None if function.row.id.is_empty() => None,
                    None => Some(FlowValue::Function(program.files[function.file].flow[function.row.id].clone())),
                }
            }
            _ => None,
        };
        let types = (0..program.labels.len() as LabelId).filter_map(|label| program.concrete_type(label));
        let methods: FxHashSet<_> = types.flat_map(concrete_methods).map(|method| &method.declared).collect();
        let mut values: Vec<_> = program.labels.iter().filter_map(value_of).collect();
        values.extend(methods.iter().map(|&method| FlowValue::Function(method.clone())));
        values.sort();
        values.dedup();
        let index_of = |value: FlowValue| values.binary_search(&value).ok().map(|index| index as u32);
        let method_index = |method: &'g SymbolId| Some((&**method, index_of(FlowValue::Function(method.clone()))?));
        let is_unread_adapter = |&label: &LabelId| {
            program.concrete_type(label).is_some_and(|ty| {
                let is_dependency = !is_in_repository(program, ty.name);
                is_dependency && ty.methods.is_some_and(|set| set.underlying.starts_with("func("))
            })
        };
        Self {
            program,
            function_indexes: methods.into_iter().filter_map(method_index).collect(),
            label_indexes: program.labels.iter().map(|label| index_of(value_of(label)?)).collect(),
            unread_adapters: (0..program.labels.len() as LabelId).filter(is_unread_adapter).collect(),
            values,
            known_targets: FxHashMap::default(),
            known_lists: FxHashMap::default(),
            list_indexes: FxHashMap::from_iter([Default::default()]),
            set_indexes: FxHashMap::from_iter([Default::default()]),
        }
    }

    /// Returns the index of a set. `stages` has the values that are in the set on each of [`FlowBasis::ALL`], or the first few.
    fn intern(&mut self, stages: &[RoaringBitmap]) -> ValueSet {
        let mut so_far = RoaringBitmap::new();
        let lists = FlowBasis::ALL.map(|basis| {
            so_far.extend(stages.get(basis as usize).into_iter().flatten());
            self.list_of(&so_far)
        });
        self.set_of(lists)
    }

    fn set_of(&mut self, lists: [ValueList; 3]) -> ValueSet {
        let next = ValueSet(self.set_indexes.len() as u32);
        *self.set_indexes.entry(lists).or_insert(next)
    }

    fn list_of(&mut self, values: &RoaringBitmap) -> ValueList {
        let next = ValueList(self.list_indexes.len() as u32);
        *self.list_indexes.entry(values.iter().collect()).or_insert(next)
    }

    fn target_list(&mut self, stage: &Stage, site: usize) -> ValueList {
        let targets = self.targets(stage, site);
        if let Some(&known) = self.known_lists.get(&Rc::as_ptr(&targets)) {
            return known;
        }
        let list = self.list_of(&targets);
        self.known_lists.insert(Rc::as_ptr(&targets), list);
        list
    }

    /// Returns the functions and literals that a call may run.
    fn targets(&mut self, stage: &Stage, site: usize) -> Values {
        let (labels, method) = (&stage.reached[site], self.program.sites[site].method);
        let key = (Rc::as_ptr(labels), method);
        if let Some(known) = self.known_targets.get(&key) {
            return known.clone();
        }
        let targets = if method.is_empty() {
            self.functions_among(stage, labels)
        } else {
            let types = labels.iter().filter_map(|label| self.program.concrete_type(label)?.methods);
            let methods = types.filter_map(|set| set.method(method)).filter(|method| !method.r#abstract);
            methods.map(|method| self.function_indexes[&*method.declared]).collect()
        };
        self.known_targets.entry(key).or_insert(targets.into()).clone()
    }

    /// Returns what runs if the functions among `labels` are called. A wrapper adds the methods that it calls.
    fn functions_among(&mut self, stage: &Stage, labels: &RoaringBitmap) -> RoaringBitmap {
        let (program, mut functions) = (self.program, RoaringBitmap::new());
        for label in labels {
            match program.labels[label as usize] {
                Label::Function { .. } => functions.extend(self.label_indexes[label as usize]),
                Label::Closure { function, .. } => {
                    functions.extend(self.label_indexes[label as usize]);
                    let function = program.functions[function];
                    if let Some(inner) = function.row.inner.index() {
                        functions |= &*self.targets(stage, program.files[function.file].first_site + inner);
                    }
                }
                Label::Type(_) | Label::UnreadValue | Label::MadeByReflection(_) => {}
            }
        }
        functions
    }

    /// Returns the repository's named types among `labels`, and those inside the unnamed types, as `T` is in `[]T`.
    fn types_among(&self, labels: &RoaringBitmap) -> RoaringBitmap {
        let program = self.program;
        let types = crate::model::walk::reachable(labels, |&label| {
            let unnamed = program.concrete_type(label).filter(|ty| !ty.is_named());
            unnamed.into_iter().flat_map(|ty| &ty.parts).filter_map(|&part: &Node| program.node(part).label)
        });
        let is_own =
            |&label: &LabelId| program.concrete_type(label).is_some_and(|ty| is_in_repository(program, ty.name));
        types.into_iter().filter(is_own).filter_map(|label| self.label_indexes[label as usize]).collect()
    }

    /// Returns what a dependency gets at a site of the repository, and may call back: a handed value, the function
    /// inside the receiver of a method such as `http.HandlerFunc.ServeHTTP`, or a function that is an argument of a
    /// dynamic call which is traced to the dependency.
    fn callbacks(&mut self, stages: &[Stage], index: usize) -> ValueSet {
        let (program, site) = (self.program, &self.program.sites[index]);
        if program.files[site.file].package.is_external() {
            return ValueSet::default();
        }
        let mut found = Vec::new();
        for (stage, basis) in stages.iter().zip(FlowBasis::ALL) {
            let mut labels = RoaringBitmap::new();
            let adapters = &*stage.reached[index] & &self.unread_adapters;
            let is_handoff = site.row.kind == SiteKind::Handoff;
            if is_handoff && basis != FlowBasis::Traced {
                if !site.filter.is_empty() {
                    labels |= &*stage.reached[index];
                }
            } else if is_handoff || !adapters.is_empty() {
                labels |= &*stage.operands[index];
            }
            if basis == FlowBasis::Traced {
                stage.unread_arguments.get(&index).into_iter().flatten().for_each(|argument| labels |= &**argument);
            }
            // A function travels with its type, except through unread code and type assertions.
            let may_have_lost_function = stage.reached[index].contains(UNREAD_VALUE)
                || !stage.operands[index].iter().any(|label| program.concrete_type(label).is_none());
            if basis != FlowBasis::Traced && !site.filter.is_empty() && may_have_lost_function {
                let types = adapters.iter().filter_map(|adapter| program.concrete_type(adapter));
                types.filter_map(|ty| stage.boxed_functions.get(&**ty.name)).for_each(|boxed| labels |= &**boxed);
            }
            let mut values = self.functions_among(stage, &labels);
            if is_handoff {
                values |= self.types_among(&labels);
            }
            found.push(values);
        }
        self.intern(&found)
    }

    /// Returns the repository's functions that pools or dependencies may call.
    fn called_back(&mut self, stage: &Stage) -> ValueSet {
        let program = self.program;
        let mut called = self.functions_among(stage, &stage.called_functions);
        let mut seen = FxHashSet::default();
        for (index, site) in program.sites.iter().enumerate() {
            if program.files[site.file].package.is_external() && site.row.kind != SiteKind::Handoff {
                let targets = self.targets(stage, index);
                if seen.insert(Rc::as_ptr(&targets)) {
                    called |= &*targets;
                }
            }
        }
        let methods =
            stage.called_types.iter().filter_map(|label| program.concrete_type(label)).flat_map(concrete_methods);
        called.extend(
            methods.filter(|method| is_exported(method.name())).map(|method| self.function_indexes[&*method.declared]),
        );
        let is_own = |&value: &u32| match &self.values[value as usize] {
            FlowValue::Literal { file, .. } => !program.files[*file as usize].package.is_external(),
            FlowValue::LoopBody { .. } => false,
            FlowValue::Function(id) | FlowValue::Type(id) => is_in_repository(program, id),
        };
        let own: RoaringBitmap = called.into_iter().filter(is_own).collect();
        self.intern(&[own])
    }

    fn interfaces(&mut self, stages: &[Stage<'g>]) -> Vec<(SymbolId, ValueSet)> {
        let program = self.program;
        let is_own =
            |&label: &LabelId| program.concrete_type(label).is_some_and(|ty| is_in_repository(program, ty.name));
        let own_types: RoaringBitmap = (0..program.labels.len() as LabelId).filter(is_own).collect();
        let mut found = Vec::new();
        for &id in stages.last().into_iter().flat_map(|stage| stage.interfaces.keys()) {
            let types_at = |stage: &Stage| -> RoaringBitmap {
                let labels = stage.interfaces.get(id).map(|labels| labels & &own_types).unwrap_or_default();
                labels.into_iter().filter_map(|label| self.label_indexes[label as usize]).collect()
            };
            let types: Vec<_> = stages.iter().map(types_at).collect();
            if types.iter().any(|types| !types.is_empty()) {
                found.push((id.into(), self.intern(&types)));
            }
        }
        found
    }
}

fn is_in_repository(program: &FlowProgram, id: &SymbolId) -> bool {
    program.graph.find_package(id.package()).is_some_and(|package| !program.graph.package(package).is_external())
}
