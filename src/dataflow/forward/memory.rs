//! The flow functions of the forward analysis for fields, elements and pointers.

use super::calls::Exit;
use super::fact::{Arrival, ELEMENT, FIRST_FIELD, KEY, Step};
use super::{AccessPath, CallContext, Extent, Fact, FlowState, ForwardSolver, StateId};
use crate::dataflow::program::{NodeId, is_same_member};
use crate::model::{DeclKind, Op, ResolutionRule, SymbolId, TypeClass};

impl<'p> ForwardSolver<'p, '_> {
    /// Returns the access-path step for the field that a node reads or stores.
    pub(super) fn field_step(&mut self, node: NodeId) -> Step {
        let field = self.program.text(node);
        *self.field_steps.entry(field).or_insert_with(|| {
            self.fields.push(field);
            FIRST_FIELD + self.fields.len() as Step - 1
        })
    }

    fn field_of(&self, step: Step) -> Option<&'p SymbolId> {
        step.checked_sub(FIRST_FIELD).map(|index| self.fields[index as usize])
    }

    /// Returns the field that a path starts with, or `None` if the path is empty or starts with an element or a key.
    pub fn first_field(&self, path: AccessPath) -> Option<&'p SymbolId> {
        self.field_of(path.first())
    }

    /// Reports whether a path starts with a field that the node's struct type does not have. Such a fact comes of a
    /// generic function, an interface or a type assertion, which pass on values of many types.
    pub(super) fn contradicts_type(&mut self, node: NodeId, path: AccessPath) -> bool {
        let (program, ty) = (self.program, self.program.ty(node));
        let Some(field) = self.first_field(path) else { return false };
        if ty.is_empty() || !field.is_qualified() {
            return false;
        }
        *self.contradictions.entry((std::ptr::from_ref(ty), path.first())).or_insert_with(|| {
            field.owner().is_some_and(|owner| owner != *ty) && program.symbol(ty).kind == DeclKind::Struct
        })
    }

    /// Reports whether a read or a store selects the first step of a path.
    fn selects_first_step(&self, access: NodeId, path: AccessPath) -> bool {
        match self.program.op(access) {
            Op::Field | Op::StoreField => {
                self.first_field(path).is_some_and(|field| is_same_member(field, self.program.text(access)))
            }
            Op::Key => path.first() == KEY,
            _ => path.first() == ELEMENT,
        }
    }

    /// Applies the flow function of a read of a field, an element or a key of the node of state `id`.
    pub(super) fn load(&mut self, id: StateId, read: NodeId) {
        let path = self.state(id).fact.path;
        let is_tracked = if path.is_empty() {
            self.program.op(read) != Op::Field || self.policy.is_within(path.extent, read)
        } else {
            self.selects_first_step(read, path)
        };
        if !is_tracked {
            return;
        }
        let mut rest = path.without_first();
        if path.is_empty() && matches!(path.extent, Extent::Decoded | Extent::DecodedUntyped) {
            rest.extent = if self.program.ty(read).is_empty() { Extent::DecodedUntyped } else { Extent::Decoded };
        }
        self.propagate(id, read, rest, Arrival::Computed, None);
    }

    /// Reports whether a node asserts that a decoded interface value is a struct, which it never is.
    pub(super) fn is_impossible_assertion(&self, merge: NodeId, path: AccessPath) -> bool {
        let program = self.program;
        path == AccessPath::of(Extent::DecodedUntyped)
            && program.operands(merge).len() == 1
            && program.symbol(program.ty(merge)).kind == DeclKind::Struct
    }

    /// Adds `state`, whose node holds at `step` what its path describes.
    ///
    /// If the path is full, the analysis gives up telling objects apart, and not fields: every read of the outermost
    /// field that the repository declares gets the rest of the path. Cutting the path would taint the field's siblings.
    pub(super) fn add_member(&mut self, id: StateId, mut state: FlowState, step: Step) {
        let path = state.fact.path;
        if let Some(longer) = path.prefixed(step) {
            state.fact.path = longer;
            self.add(state);
            return;
        }
        let (mut outermost, mut rest) = (step, path);
        loop {
            if let Some(field) = self.field_of(outermost).filter(|field| self.program.is_in_repo(field)) {
                return self.propagate_to_field(id, field, rest);
            }
            if rest.is_empty() {
                break;
            }
            (outermost, rest) = (rest.first(), rest.without_first());
        }
        state.fact.path = path.prefixed_and_cut(step);
        self.add(state);
    }

    /// Propagates state `id` to every read of a field, of whichever object.
    pub(super) fn propagate_to_field(&mut self, id: StateId, field: &'p SymbolId, path: AccessPath) {
        let (program, Fact { node, labels, .. }) = (self.program, self.state(id).fact);
        if self.shared_fields.insert((field, path, labels, program.graph.file(node.body.file).test)) {
            let references = program.references_to(field);
            let reads = references.iter().copied().filter(|&read| program.op(read) == Op::Field).collect();
            self.propagate_globally(id, reads, path, ResolutionRule::Reference);
        }
    }

    /// Propagates state `id` to nodes anywhere in the program, and drops its calling context.
    pub(super) fn propagate_globally(
        &mut self,
        id: StateId,
        reads: Vec<NodeId>,
        path: AccessPath,
        rule: ResolutionRule,
    ) {
        let body = self.state(id).fact.node.body;
        for read in reads {
            if self.program.may_affect(read.body.file, body) {
                let state = self.successor(id, read, path, Arrival::Computed);
                let rule = state.rule.reached_through(rule);
                self.add(FlowState { context: CallContext::Unbalanced, rule, ..state });
            }
        }
    }

    /// Reports whether a node reads a field of the repository whose type is written as a channel.
    fn is_channel_field(&self, node: NodeId) -> bool {
        let (program, field) = (self.program, self.program.text(node));
        program.op(node) == Op::Field
            && program.is_in_repo(field)
            && program.symbol(field).decl.is_some_and(|decl| decl.signature.starts_with("chan "))
    }

    fn may_alias(&self, node: NodeId) -> bool {
        matches!(self.program.node(node).class, TypeClass::Pointer | TypeClass::List | TypeClass::Untyped)
    }

    /// Propagates a stored value to the nodes that the pointer came from: after `p := x.f; p.g = v`, `x.f.g` holds `v`.
    pub(super) fn follow_aliases(&mut self, id: StateId) {
        let (program, Fact { node, path, arrival, .. }) = (self.program, self.state(id).fact);
        if arrival == Arrival::StoredThroughMember {
            self.follow_member_pointers(id);
        }
        // The receiver is usually another goroutine, which has a pointer of its own to the channel's owner.
        if path.first() == ELEMENT && self.is_channel_field(node) {
            self.propagate_to_field(id, program.text(node), path);
        }
        match program.op(node) {
            op @ (Op::Field | Op::Element) => {
                let step = if op == Op::Field { self.field_step(node) } else { ELEMENT };
                let is_pointer = program.node(node).class == TypeClass::Pointer;
                let arrival = if is_pointer { Arrival::StoredThroughMember } else { Arrival::Stored };
                self.add_member(id, self.successor(id, program.operand(node, 0), path, arrival), step);
            }
            Op::Merge => program.operands(node).for_each(|other| self.propagate(id, other, path, arrival, None)),
            Op::Variable if program.is_in_repo(program.text(node)) => {
                self.propagate_globally(id, program.aliases(node), path, ResolutionRule::Static)
            }
            Op::Parameter if self.may_alias(node) => self.exit(id, Exit::Pointer),
            Op::FreeVariable => self.exit(id, Exit::Pointer),
            // A field or element stored through a pointer variable is also in every object assigned to the variable.
            Op::New
                if path != AccessPath::default()
                    && self.state(id).through.is_none_or(|through| program.op(through) != Op::Assign) =>
            {
                for assign in program.users_with_base(node, Op::Assign) {
                    let value = program.operand(assign, 1);
                    if self.may_alias(value) {
                        self.propagate(id, value, path, arrival, None);
                    }
                }
            }
            _ => {}
        }
    }

    /// Propagates a value that was stored through `x.f` or `x[i]` to the pointers that this function put there: after
    /// `outs := []*string{&name}; *outs[0] = v`, `name` holds `v`.
    fn follow_member_pointers(&mut self, id: StateId) {
        let (program, Fact { node, path, .. }) = (self.program, self.state(id).fact);
        for (store, number) in program.users(node) {
            let is_store = number == 0 && matches!(program.op(store), Op::StoreField | Op::StoreElement);
            if is_store && self.selects_first_step(store, path) {
                self.propagate(id, program.operand(store, 1), path.without_first(), Arrival::Stored, None);
            }
        }
    }
}
