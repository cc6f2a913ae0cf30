//! Finds which tests reach each node of a reference graph, when some edges count only under a condition.
//!
//! A test meets a *condition* by reaching one of certain nodes. For example, the edge from `hooks = append(hooks, f)` to
//! `f` counts only for a test that also reaches a call of a hook. A worklist moves sets of tests forwards along the edges
//! to a fixed point.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::Result;
use super::ref_graph::{NodeId, RefGraph};
use crate::model::CancelToken;

/// A condition, which is numbered after the nodes of the graph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Condition(usize);

/// The conditions on the edges of one reference graph.
pub struct Conditions<'a, 'g> {
    pub refs: &'a RefGraph<'g>,
    /// For each node and condition, the conditions that a test meets by reaching or meeting it.
    met_by: Vec<Vec<Condition>>,
    /// For each condition, the indexes of the edges that require it.
    requiring_edges: Vec<Vec<usize>>,
    /// By the index of an edge, the conditions that it requires, all of them.
    required: FxHashMap<usize, Vec<Condition>>,
}

impl<'a, 'g> Conditions<'a, 'g> {
    pub fn new(refs: &'a RefGraph<'g>) -> Self {
        let met_by = vec![Vec::new(); refs.node_count()];
        Self { refs, met_by, requiring_edges: Vec::new(), required: FxHashMap::default() }
    }

    /// Reports whether every edge counts for every test.
    pub fn is_empty(&self) -> bool {
        self.required.is_empty()
    }

    /// Returns a new condition, which no test meets yet.
    pub fn add(&mut self) -> Condition {
        self.met_by.push(Vec::new());
        self.requiring_edges.push(Vec::new());
        Condition(self.met_by.len() - 1)
    }

    /// Lets every test that reaches a node meet a condition.
    pub fn meet_at(&mut self, node: NodeId, condition: Condition) {
        if self.met_by[node].last() != Some(&condition) {
            self.met_by[node].push(condition);
        }
    }

    /// Lets every test that meets `cause` meet `effect` too.
    pub fn imply(&mut self, cause: Condition, effect: Condition) {
        self.meet_at(cause.0, effect);
    }

    /// Makes the edge with an index count only for the tests that meet a condition.
    pub fn require(&mut self, edge: usize, condition: Condition) {
        self.required.entry(edge).or_default().push(condition);
        self.requiring_edges[condition.0 - self.refs.node_count()].push(edge);
    }

    /// Returns the tests that reach each node. `starts` has the nodes at which some tests start, with those tests.
    pub fn propagate(&self, starts: &[(NodeId, FixedBitSet)], cancel: CancelToken) -> Result<Vec<FixedBitSet>> {
        let _span = tracing::debug_span!("conditional_reach").entered();
        let (refs, count) = (self.refs, self.met_by.len());
        let mut state = Propagation {
            tests_at: vec![FixedBitSet::new(); count],
            worklist: VecDeque::new(),
            is_queued: FixedBitSet::with_capacity(count),
        };
        for (node, tests) in starts {
            state.add(*node, tests);
        }
        while let Some(node) = state.worklist.pop_front() {
            cancel.check()?;
            state.is_queued.remove(node);
            let tests = state.tests_at[node].clone();
            for condition in &self.met_by[node] {
                state.add(condition.0, &tests);
            }
            if let Some(condition) = node.checked_sub(refs.node_count()) {
                self.requiring_edges[condition].iter().for_each(|&edge| self.cross(edge, &mut state));
                continue;
            }
            for edge in refs.edge_indexes_from(node) {
                if self.required.contains_key(&edge) {
                    self.cross(edge, &mut state);
                } else {
                    state.add(refs.edges()[edge].to, &tests);
                }
            }
        }
        state.tests_at.truncate(refs.node_count());
        Ok(state.tests_at)
    }

    /// Moves the tests that meet an edge's conditions along it.
    fn cross(&self, index: usize, state: &mut Propagation) {
        let edge = &self.refs.edges()[index];
        let mut tests = state.tests_at[edge.from].clone();
        for condition in &self.required[&index] {
            tests.intersect_with(&state.tests_at[condition.0]);
        }
        state.add(edge.to, &tests);
    }
}

struct Propagation {
    /// For each node and condition, the tests known to reach or meet it.
    tests_at: Vec<FixedBitSet>,
    /// The nodes and conditions whose sets have grown since they were last propagated.
    worklist: VecDeque<usize>,
    is_queued: FixedBitSet,
}

impl Propagation {
    /// Records that `tests` reach `node`, and queues the node if that is new information.
    fn add(&mut self, node: usize, tests: &FixedBitSet) {
        if !tests.is_subset(&self.tests_at[node]) {
            self.tests_at[node].union_with(tests);
            if !self.is_queued.put(node) {
                self.worklist.push_back(node);
            }
        }
    }
}
