//! The memory model of the backward analysis: the values that variables, fields and elements may hold.
//!
//! Objects are identified by their allocation site. If the base of a field read can be traced to an allocation, the
//! field holds the values stored at that allocation, plus those that any code stores to the field through a pointer to
//! an object allocated elsewhere. Otherwise the analysis is field-based: the field holds every value that the
//! repository stores to that field of any object. The order of stores is ignored. Stores in test files count only for a
//! search that starts in a test file, and the fields and variables of dependencies are not followed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{BackwardSolver, Derivation, FrameNode, Origin, OriginKind, SearchOptions, own_origin};
use crate::dataflow::Libraries;
use crate::dataflow::memo::Memo;
use crate::dataflow::program::{NodeId, is_same_member};
use crate::model::{BodyKind, Op, ResolutionRule, SymbolId, TypeClass};

/// The steps that a search gains for each entry of a container, so that a long table is not cut short for its length.
const STEPS_PER_ENTRY: usize = 64;

/// What the searches about one node have learnt of memory. A table of n rows is asked about n times.
#[derive(Default)]
pub struct HeapFacts {
    is_allocation: RefCell<FxHashMap<NodeId, bool>>,
    /// The assignments to each variable.
    assignments: Memo<NodeId, NodeId>,
    /// For each read of a field, the relevant stores to the field, and those of them that are not to an allocation.
    stores: Memo<NodeId, NodeId>,
    indirect_stores: Memo<NodeId, NodeId>,
    entries: Memo<NodeId, NodeId>,
    /// The steps that the entries of containers have added to the budget.
    pub extra_steps: Cell<usize>,
}

impl<'p, 'g, L: Libraries<'g>> BackwardSolver<'p, 'g, L> {
    /// Reports whether a node counts for this search. A node in a test file counts only if the search started in a test
    /// file.
    fn is_relevant(&self, node: NodeId) -> bool {
        self.program.may_affect(node.body.file, self.root.node.body)
    }

    /// Reports whether a node is the base of a store, directly or through its fields and elements.
    fn is_written_through(&self, node: NodeId) -> bool {
        let program = self.program;
        program.users(node).any(|(user, number)| match program.op(user) {
            Op::StoreField | Op::StoreElement => number == 0,
            Op::Field | Op::Element => number == 0 && user.index > node.index && self.is_written_through(user),
            _ => false,
        })
    }

    /// Reports whether a node is an object that its own body allocates, or a part of one that is filled in place.
    /// Stores through such a node affect no other object.
    pub(super) fn is_allocation(&self, node: NodeId) -> bool {
        *self.heap.is_allocation.borrow_mut().entry(node).or_insert_with(|| self.finds_allocation(node))
    }

    fn assignments(&self, variable: NodeId) -> Rc<[NodeId]> {
        self.heap.assignments.get(&variable, || self.program.assignments(variable))
    }

    fn finds_allocation(&self, mut node: NodeId) -> bool {
        let program = self.program;
        while matches!(program.op(node), Op::Field | Op::Element) && self.is_written_through(node) {
            let is_assigned = |base| {
                program.op(node) == Op::Field
                    && program
                        .users_with_base(base, Op::StoreField)
                        .any(|store| program.text(store) == program.text(node))
            };
            let base = program.operand(node, 0);
            if base.index >= node.index || is_assigned(base) {
                return false;
            }
            node = base;
        }
        match program.op(node) {
            Op::New => self.assignments(node).is_empty(),
            Op::Variable => program.body(node.body).kind == BodyKind::Initializer && self.is_written_through(node),
            _ => false,
        }
    }

    /// Returns the origins of the values that some stores write. A store in the same body as `near` is followed in the
    /// frame of `near`, and any other store in a frame whose caller is unknown.
    fn origins_of_stored(
        &mut self,
        stores: impl IntoIterator<Item = NodeId>,
        near: FrameNode,
        derivation: &Derivation,
        options: SearchOptions,
    ) -> Vec<Origin> {
        let program = self.program;
        let stored_values: Vec<_> =
            stores.into_iter().map(|store| self.in_frame_of(program.operand(store, 1), near)).collect();
        self.origins_of_all(stored_values, derivation, options)
    }

    /// Returns the origins of a package-level variable, or of a local variable in memory.
    pub fn variable(&mut self, value: FrameNode, derivation: Derivation, options: SearchOptions) -> Vec<Origin> {
        let program = self.program;
        let mut aliases = if self.node(value).op == Op::Variable && !program.is_in_repo(program.text(value.node)) {
            Vec::new()
        } else {
            program.aliases(value.node)
        };
        aliases.retain(|&alias| self.is_relevant(alias));
        let assignments: Vec<_> = aliases.iter().flat_map(|&alias| self.assignments(alias).to_vec()).collect();
        let mut found = self.origins_of_stored(assignments, value, &derivation, options);
        for object in aliases.into_iter().filter(|&alias| program.op(alias) == Op::Variable) {
            if self.is_allocation(object) {
                found.extend(own_origin(self.in_frame_of(object, value), derivation.clone()));
            }
        }
        if found.is_empty() { own_origin(value, derivation) } else { found }
    }

    /// Returns the origins of the values that the body which allocates an object puts in some of its fields.
    pub fn initial_field_origins(
        &mut self,
        object: FrameNode,
        is_wanted_field: impl Fn(&SymbolId) -> bool,
        derivation: &Derivation,
        options: SearchOptions,
    ) -> Vec<Origin> {
        let program = self.program;
        let stores: Vec<_> = program
            .users_with_base(object.node, Op::StoreField)
            .filter(|&store| is_wanted_field(program.text(store)))
            .collect();
        let parts = program
            .users_with_base(object.node, Op::Field)
            .filter(|&part| is_wanted_field(program.text(part)) && self.is_allocation(part));
        let parts: Vec<_> = parts.flat_map(|part| own_origin(object.with_node(part), derivation.clone())).collect();
        [parts, self.origins_of_stored(stores, object, derivation, options)].concat()
    }

    /// Returns the origins of a field read. A field of a dependency's struct is its own origin.
    pub fn field(&mut self, value: FrameNode, derivation: Derivation, options: SearchOptions) -> Vec<Origin> {
        let (program, id) = (self.program, self.program.text(value.node));
        if id.is_qualified() && !program.is_in_repo(id) {
            return own_origin(value, derivation);
        }
        let stores = self.heap.stores.get(&value.node, || {
            let all = program.nodes_with_same_symbol(value.node, Op::StoreField);
            all.into_iter().filter(|&store| self.is_relevant(store)).collect()
        });
        let indirect_stores = self.heap.indirect_stores.get(&value.node, || {
            stores.iter().copied().filter(|&store| !self.is_allocation(program.operand(store, 0))).collect()
        });
        // If the field has only one store, visiting the callers can only tell which run of that store is meant.
        let base_options = SearchOptions {
            visits_callers: options.visits_callers && (stores.len() > 1 || options.distinguishes_objects),
            distinguishes_objects: options.distinguishes_objects,
            ..SearchOptions::FULL
        };
        let (mut found, mut has_unknown_base) = (Vec::new(), false);
        let mut bases = self.origins(self.operand(value, 0), derivation.clone(), base_options);
        if options.distinguishes_objects && stores.len() == 1 {
            // The only store is the origin, however uncertain the way to its object is.
            bases.iter_mut().for_each(|base| base.derivation.rule = derivation.rule);
        }
        for base in &bases {
            if base.kind != OriginKind::Definition || !self.is_allocation(base.value.node) {
                has_unknown_base = true;
                continue;
            }
            let initial =
                self.initial_field_origins(base.value, |other| is_same_member(id, other), &base.derivation, options);
            if initial.is_empty() && indirect_stores.is_empty() && !stores.is_empty() {
                found.push(Origin { value, kind: OriginKind::ZeroValue, derivation: base.derivation.clone() });
            }
            found.extend(initial);
        }
        let other_stores = if has_unknown_base || bases.is_empty() { stores } else { indirect_stores };
        let others = self.origins_of_stored(
            other_stores.iter().copied(),
            value,
            &derivation,
            SearchOptions { reports_at_caller: false, ..options },
        );
        // If the field is a string or a list and these stores give several values, some may belong to other objects.
        // None of these values is then exact.
        let is_text = self.node(value).class == TypeClass::Text;
        let rule = if (is_text || self.node(value).class == TypeClass::List) && others.len() > 1 {
            ResolutionRule::Reference
        } else {
            ResolutionRule::Static
        };
        found
            .extend(others.into_iter().map(|origin| Origin { derivation: origin.derivation.weakened(rule), ..origin }));
        // The field holds an unknown value if nothing was found. A tagged field may also hold an unknown value that a
        // decoder sets, but this is assumed only if the field is text or its type is unknown.
        let is_tagged = || program.symbol(id).decl.is_some_and(|decl| !decl.tag.is_empty());
        if found.is_empty() || (is_text || self.node(value).class == TypeClass::Untyped) && is_tagged() {
            found.retain(|origin| origin.kind != OriginKind::ZeroValue);
            found.extend(own_origin(value, derivation));
        }
        found
    }

    /// Returns the entries of a container, sorted by constant index: its `StoreElement` nodes, and elements filled in
    /// place.
    pub(super) fn entries(&self, object: FrameNode) -> Vec<FrameNode> {
        let program = self.program;
        let entries = self.heap.entries.get(&object.node, || {
            let parts = program.users_with_base(object.node, Op::Element).filter(|&part| self.is_written_through(part));
            let mut entries: Vec<_> = program.users_with_base(object.node, Op::StoreElement).chain(parts).collect();
            entries.sort_by_key(|&entry| (program.node(entry).number, entry));
            self.heap.extra_steps.update(|steps| steps + entries.len() * STEPS_PER_ENTRY);
            entries
        });
        entries.iter().map(|&entry| object.with_node(entry)).collect()
    }

    /// Returns the entries of a container that a read may get. If the read has no constant index, and `derivation` has
    /// chosen an entry for its list, that is the only one.
    fn entries_for(&self, read: FrameNode, object: FrameNode, derivation: &Derivation) -> Vec<FrameNode> {
        let program = self.program;
        let is_constant = self.node(read).number != 0 || program.op(program.operand(read.node, 1)) == Op::Constant;
        match derivation.chosen_entry(self.operand(read, 0)) {
            Some(chosen) if !is_constant && self.operand(chosen, 0) == object => vec![chosen],
            Some(_) if !is_constant => Vec::new(),
            _ => self.entries(object),
        }
    }

    /// Returns each way in which a store of an element may write into one of some containers. If a container on either
    /// side is unknown, the store may write into it, and the result is not exact.
    fn stores_into(&mut self, put: FrameNode, containers: &[Origin]) -> Vec<Derivation> {
        let options = SearchOptions { distinguishes_objects: true, ..SearchOptions::FULL };
        let mut found = Vec::new();
        for container in containers {
            for written in self.origins(self.operand(put, 0), container.derivation.clone(), options) {
                let stack = |origin: &Origin| self.call_stack(origin.value, &written.derivation);
                if !self.is_allocation(container.value.node) || !self.is_allocation(written.value.node) {
                    found.push(written.derivation.weakened(ResolutionRule::Reference));
                } else if container.value.node == written.value.node
                    && stack(container).iter().zip(stack(&written)).all(|(a, b)| *a == b)
                {
                    found.push(written.derivation);
                }
            }
        }
        found
    }

    /// Returns the origins of an element or a key that is read from a slice, an array, a map or a channel.
    ///
    /// If the index is not constant, each result records the entry chosen, so that later reads get the same entry.
    pub fn element(&mut self, value: FrameNode, derivation: Derivation, options: SearchOptions) -> Vec<Origin> {
        let (program, read, list) = (self.program, self.node(value), self.operand(value, 0));
        let mut entries = Vec::new();
        let mut found = Vec::new();
        let SearchOptions { reports_at_caller, distinguishes_objects, .. } = options;
        let bases = self.origins(
            list,
            derivation.clone(),
            SearchOptions { reports_at_caller, distinguishes_objects, ..SearchOptions::FULL },
        );
        for base in bases.iter().cloned() {
            match base.kind {
                OriginKind::ZeroValue => {}
                OriginKind::Definition if self.is_allocation(base.value.node) => {
                    let own = self.entries_for(value, base.value, &base.derivation);
                    entries.extend(own.into_iter().map(|entry| (entry, base.derivation.clone())))
                }
                _ => found.extend(own_origin(value, base.derivation)),
            }
        }
        let is_shared =
            matches!(self.node(list).op, Op::Field | Op::Variable) && program.is_in_repo(program.text(list.node));
        if is_shared {
            // Any function may add entries to a container that is in a field or a package-level variable.
            for alias in program.aliases(list.node) {
                for put in program.users_with_base(alias, Op::StoreElement) {
                    if !self.is_relevant(put) || self.is_allocation(alias) {
                        continue;
                    }
                    let put = self.in_frame_of(put, value);
                    if distinguishes_objects && self.node(list).op == Op::Field {
                        entries.extend(self.stores_into(put, &bases).into_iter().map(|derivation| (put, derivation)));
                    } else {
                        entries.push((put, derivation.clone()));
                    }
                }
            }
        }
        let constant_key = |node, number| {
            Some(program.operand(node, number))
                .filter(|&key| program.op(key) == Op::Constant)
                .map(|key| program.text(key))
        };
        let wanted_key = constant_key(value.node, 1);
        entries.retain(|(entry, _)| {
            wanted_key.zip(constant_key(entry.node, 2)).is_none_or(|(wanted_key, key)| wanted_key == key)
        });
        for (entry, mut derivation) in entries {
            let chosen = derivation.chosen_entry(list);
            // `number` is a constant index plus 1, or 0 if the index is not constant.
            match (read.number, chosen) {
                _ if wanted_key.is_some() => {}
                (0, Some(chosen)) if chosen != entry => continue,
                (0, None) => derivation.elements.push((list, entry)),
                (number @ 1.., _) if ![0, number].contains(&self.node(entry).number) => continue,
                _ => {}
            }
            found.extend(match self.node(entry).op {
                Op::StoreElement if read.op == Op::Key => self.origins(self.operand(entry, 2), derivation, options),
                Op::StoreElement => self.origins(self.operand(entry, 1), derivation, options),
                _ => own_origin(entry, derivation),
            });
        }
        if found.is_empty() { own_origin(value, derivation) } else { found }
    }

    /// Returns the elements of each list that a value may be. There is always at least one list. A value that is not a
    /// list, or a list whose elements are unknown, is returned as a single element. A missing value gives an empty
    /// list.
    pub fn list_elements(
        &mut self,
        value: FrameNode,
        derivation: Derivation,
        options: SearchOptions,
    ) -> Vec<(Vec<FrameNode>, Derivation)> {
        if self.node(value).class != TypeClass::List {
            let elements = if value.node.is_missing() { Vec::new() } else { vec![value] };
            return vec![(elements, derivation)];
        }
        let mut lists: Vec<(Vec<FrameNode>, Derivation)> = Vec::new();
        for origin in self.origins(
            value,
            derivation.clone(),
            SearchOptions { enters_callees: true, passes_concrete_types: true, ..options },
        ) {
            let element_of =
                |entry: FrameNode| if self.node(entry).op == Op::StoreElement { self.operand(entry, 1) } else { entry };
            let elements: Vec<_> = match origin.kind {
                OriginKind::ZeroValue => Vec::new(),
                _ if self.is_allocation(origin.value.node) => {
                    self.entries(origin.value).into_iter().map(element_of).collect()
                }
                _ => vec![origin.value],
            };
            // The operands of one `append` are separate origins with compatible choices. Join them into one list.
            let has_same_callers = |previous: &Derivation| {
                origin.derivation.callers.starts_with(&previous.callers)
                    || previous.callers.starts_with(&origin.derivation.callers)
            };
            match lists
                .last_mut()
                .filter(|(_, previous)| has_same_callers(previous) && previous.elements == origin.derivation.elements)
            {
                Some((list, _)) => list.extend(elements),
                None => lists.push((elements, origin.derivation)),
            }
        }
        if lists.is_empty() { vec![(Vec::new(), derivation)] } else { lists }
    }

    /// Returns each possible list of a call's arguments from index `from` on. If the last argument is a slice or an
    /// array, its elements replace it, whether or not the callee is variadic.
    pub fn arguments(
        &mut self,
        call: FrameNode,
        from: u8,
        derivation: Derivation,
        options: SearchOptions,
    ) -> Vec<(Vec<FrameNode>, Derivation)> {
        let operands = self.program.operands(call.node).skip(usize::from(from) + 1);
        let mut fixed: Vec<_> = operands.map(|operand| call.with_node(operand)).collect();
        let Some(last) = fixed.pop() else { return vec![(fixed, derivation)] };
        let variadic = self.list_elements(last, derivation, options).into_iter();
        variadic.map(|(rest, derivation)| ([&fixed[..], &rest].concat(), derivation)).collect()
    }
}
