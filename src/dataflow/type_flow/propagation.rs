//! Moves sets of labels along the edges of a graph, until every node has all that its predecessors have.
//!
//! This is wave propagation (Pereira and Berlin, 2009). The nodes of a cycle end up equal, so each strongly connected
//! component (Tarjan, 1972) becomes one node. The rest are visited in topological order, so that most are computed once.
//! A node with a filter takes only some labels, and so is never merged. Most nodes only copy a set, and share it.

use std::rc::Rc;

use roaring::RoaringBitmap;

use crate::model::{CancelToken, Cancelled};

pub type Node = u32;
/// The node of any value that is not tracked. It has no edges.
pub const NO_NODE: Node = 0;
pub type LabelSet = Rc<RoaringBitmap>;

/// The components are found again once the edges have grown by one part in this many.
const GROWTH_BEFORE_REORDERING: usize = 8;

#[derive(Default)]
pub struct Propagation {
    /// Every edge, between the nodes as they were added.
    pub edges: Vec<(Node, Node)>,
    /// For each node, the node that stands for its component. The other lists hold data only at those nodes.
    leader: Vec<Node>,
    successors: Vec<Vec<Node>>,
    labels: Vec<LabelSet>,
    /// The only labels that each node accepts, or `None` for all.
    filters: Vec<Option<LabelSet>>,
    /// The sets that have been sent to each node, and are not in `labels` yet.
    inboxes: Vec<Vec<LabelSet>>,
    /// The number of inboxes that are not empty.
    waiting: usize,
    /// The leaders, in topological order but for the edges that filters or recent additions make point back.
    order: Vec<Node>,
    edge_count_when_ordered: usize,
}

impl Propagation {
    pub fn add_node(&mut self, labels: LabelSet, filter: Option<LabelSet>) -> Node {
        let node = self.leader.len() as Node;
        self.leader.push(node);
        self.successors.push(Vec::new());
        self.labels.push(labels);
        self.filters.push(filter);
        self.inboxes.push(Vec::new());
        self.order.push(node);
        node
    }

    pub fn add_edge(&mut self, from: Node, to: Node) {
        if from == NO_NODE || to == NO_NODE {
            return;
        }
        self.edges.push((from, to));
        let (from, to) = (self.leader[from as usize], self.leader[to as usize]);
        if from != to {
            self.successors[from as usize].push(to);
            self.send(from, to);
        }
    }

    /// Returns the labels of a node, as of the last [`Self::propagate`].
    pub fn labels(&self, node: Node) -> &LabelSet {
        &self.labels[self.leader[node as usize] as usize]
    }

    /// Reports whether [`Self::propagate`] has nothing to do.
    pub fn is_settled(&self) -> bool {
        self.waiting == 0
    }

    /// Sends the labels of one leader to another.
    fn send(&mut self, from: Node, to: Node) {
        let (labels, inbox) = (&self.labels[from as usize], &mut self.inboxes[to as usize]);
        let is_known = |other: &LabelSet| Rc::ptr_eq(labels, other);
        if labels.is_empty() || is_known(&self.labels[to as usize]) || inbox.last().is_some_and(is_known) {
            return;
        }
        if inbox.is_empty() {
            self.waiting += 1;
        }
        inbox.push(labels.clone());
    }

    pub fn propagate(&mut self, cancel: CancelToken) -> Result<(), Cancelled> {
        let new_edges = self.edges.len() - self.edge_count_when_ordered;
        if new_edges > self.edge_count_when_ordered / GROWTH_BEFORE_REORDERING {
            self.merge_cycles();
            self.order = self.components(|_| true).into_iter().rev().map(|(node, _)| node).collect();
            self.edge_count_when_ordered = self.edges.len();
        }
        while !self.is_settled() {
            cancel.check()?;
            for position in 0..self.order.len() {
                let node = self.order[position];
                if !self.inboxes[node as usize].is_empty() && self.receive(node) {
                    for index in 0..self.successors[node as usize].len() {
                        self.send(node, self.successors[node as usize][index]);
                    }
                }
            }
        }
        Ok(())
    }

    /// Empties a node's inbox into its labels. Reports whether they have grown.
    fn receive(&mut self, node: Node) -> bool {
        self.waiting -= 1;
        let mut inbox = std::mem::take(&mut self.inboxes[node as usize]);
        // The largest set often has all the others in it, and can then be shared.
        inbox.sort_by_cached_key(|set| (std::cmp::Reverse(set.len()), Rc::as_ptr(set)));
        inbox.dedup_by(|a, b| Rc::ptr_eq(a, b));
        let labels = &mut self.labels[node as usize];
        let old_count = labels.len();
        for mut set in inbox {
            if let Some(filter) = &self.filters[node as usize] {
                set = Rc::new(&*set & &**filter);
            }
            if set.is_subset(labels) {
                continue;
            }
            if labels.is_subset(&set) {
                *labels = set;
            } else {
                *Rc::make_mut(labels) |= &*set;
            }
        }
        labels.len() > old_count
    }

    /// Merges each cycle of nodes without filters into one node.
    fn merge_cycles(&mut self) {
        let mut merged = Vec::new();
        for (node, leader) in self.components(|node| self.filters[node as usize].is_none()) {
            if node == leader {
                continue;
            }
            self.leader[node as usize] = leader;
            let successors = std::mem::take(&mut self.successors[node as usize]);
            self.successors[leader as usize].extend(successors);
            let mut inbox = std::mem::take(&mut self.inboxes[node as usize]);
            inbox.push(std::mem::take(&mut self.labels[node as usize]));
            self.inboxes[leader as usize].extend(inbox);
            merged.push(leader);
        }
        for node in 0..self.leader.len() {
            self.leader[node] = self.leader[self.leader[node] as usize];
        }
        for (successors, node) in self.successors.iter_mut().zip(0..) {
            for successor in successors.iter_mut() {
                *successor = self.leader[*successor as usize];
            }
            successors.sort_unstable();
            successors.dedup();
            successors.retain(|&successor| successor != node);
        }
        self.waiting = self.inboxes.iter().filter(|inbox| !inbox.is_empty()).count();
        // A leader's own labels are new to the successors that it has taken over.
        merged.dedup();
        for leader in merged {
            for index in 0..self.successors[leader as usize].len() {
                self.send(leader, self.successors[leader as usize][index]);
            }
        }
    }

    /// Returns each leader with the root of its strongly connected component, following only the edges to the nodes
    /// that `may_enter` accepts. A component comes after all that it leads to, and within it so does each node as far
    /// as its cycles allow.
    fn components(&self, may_enter: impl Fn(Node) -> bool) -> Vec<(Node, Node)> {
        const UNVISITED: u32 = 0;
        const DONE: u32 = u32::MAX;
        // The lowest visit number that each node is known to reach, as long as its component is open.
        let mut lowest = vec![UNVISITED; self.leader.len()];
        let (mut found, mut open, mut path) = (Vec::new(), Vec::new(), Vec::<SearchFrame>::new());
        let mut visit_count = 0;
        for start in (0..self.leader.len() as Node).filter(|&node| self.leader[node as usize] == node) {
            let mut entering = if lowest[start as usize] == UNVISITED { Some(start) } else { None };
            loop {
                if let Some(node) = entering.take() {
                    visit_count += 1;
                    lowest[node as usize] = visit_count;
                    path.push(SearchFrame { node, number: visit_count, next_edge: 0, open_count: open.len() });
                }
                let Some(frame) = path.last_mut() else { break };
                let node = frame.node as usize;
                if let Some(&next) = self.successors[node].get(frame.next_edge) {
                    if may_enter(next) && lowest[next as usize] == UNVISITED {
                        entering = Some(next);
                        continue;
                    }
                    if may_enter(next) {
                        lowest[node] = lowest[node].min(lowest[next as usize]);
                    }
                    frame.next_edge += 1;
                    continue;
                }
                open.push(frame.node);
                if lowest[node] == frame.number {
                    for member in open.drain(frame.open_count..) {
                        lowest[member as usize] = DONE;
                        found.push((member, frame.node));
                    }
                }
                path.pop();
            }
        }
        found
    }
}

/// A node on the path of a depth-first search.
struct SearchFrame {
    node: Node,
    /// How many nodes had been visited when the search got here, counting this one.
    number: u32,
    next_edge: usize,
    /// How many finished nodes were waiting for their components when the search got here.
    open_count: usize,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::NoProgress;

    /// Random graphs with cycles and filters, which gain edges between runs, against iterating over the edges.
    #[test]
    fn the_result_is_the_least_fixed_point() {
        const NODES: u32 = 30;
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut random_set = |one_in: u32| (0..12).filter(|_| random.u32(..one_in) == 0).collect::<RoaringBitmap>();
            let mut expected: Vec<_> = (0..NODES).map(|_| random_set(30)).collect();
            let filters: Vec<_> =
                (0..NODES).map(|node| if node % 5 == 1 { Some(random_set(2)) } else { None }).collect();
            let mut flow = Propagation::default();
            for (labels, filter) in expected.iter().zip(&filters) {
                flow.add_node(labels.clone().into(), filter.clone().map(Rc::new));
            }
            for _ in 0..6 {
                for _ in 0..random.u32(1..15) {
                    flow.add_edge(random.u32(1..NODES), random.u32(1..NODES));
                }
                flow.propagate(CancelToken::of(&NoProgress)).unwrap();
                for &(from, to) in flow.edges.iter().cycle().take(flow.edges.len() * NODES as usize) {
                    let sent = expected[from as usize].clone();
                    expected[to as usize] |= filters[to as usize].as_ref().map_or(sent.clone(), |filter| filter & sent);
                }
                for node in 0..NODES {
                    assert_eq!(**flow.labels(node), expected[node as usize], "seed {seed}, node {node}");
                }
            }
        }
    }
}
