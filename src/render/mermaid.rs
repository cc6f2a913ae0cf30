//! Writes a directed graph as a Mermaid flowchart in a Markdown code fence.

use rustc_hash::FxHashMap;

/// The most edges that older releases of Mermaid accept by default, and the most characters that any does.
const MAX_EDGES: usize = 500;
const MAX_LENGTH: usize = 50_000;

/// A flowchart under construction. Nodes and edges are written in the order in which they were added.
#[derive(Default)]
pub struct Diagram {
    /// The label of each node.
    nodes: Vec<String>,
    edges: Vec<DiagramEdge>,
    /// The index of each node by its id, and of each edge by its ends.
    node_indexes: FxHashMap<String, usize>,
    edge_indexes: FxHashMap<(usize, usize), usize>,
}

/// An edge between two indexes into [`Diagram::nodes`].
struct DiagramEdge {
    from: usize,
    to: usize,
    /// The edge is proved and is drawn solid. An edge that is only possible is dotted.
    is_exact: bool,
    /// The number of relations that the edge summarises. It is written on the edge if it is more than 1.
    weight: u32,
}

impl Diagram {
    /// Returns the index of the node with `id`. If there is no such node, first adds one with `label`.
    pub fn node(&mut self, (id, label): (&str, String)) -> usize {
        *self.node_indexes.entry(id.to_owned()).or_insert_with(|| {
            self.nodes.push(label);
            self.nodes.len() - 1
        })
    }

    /// Adds an edge between two indexes that [`Self::node`] returned. Duplicates merge into one edge, which is exact if
    /// any of them is.
    pub fn edge(&mut self, from: usize, to: usize, is_exact: bool) {
        let index = *self.edge_indexes.entry((from, to)).or_insert(self.edges.len());
        match self.edges.get_mut(index) {
            Some(edge) => edge.is_exact |= is_exact,
            None => self.edges.push(DiagramEdge { from, to, is_exact, weight: 1 }),
        }
    }

    /// Adds an exact edge with a weight, between nodes whose ids are also their labels. Duplicates are not merged.
    pub fn weighted_edge(&mut self, from: &str, to: &str, weight: u32) {
        let [from, to] = [from, to].map(|id| self.node((id, id.to_owned())));
        self.edges.push(DiagramEdge { from, to, is_exact: true, weight });
    }

    /// Reports whether Mermaid draws the flowchart with its default settings.
    pub fn fits_mermaid(&self) -> bool {
        self.edges.len() <= MAX_EDGES && self.text().len() <= MAX_LENGTH
    }

    /// Drops the last edges, with the nodes that only they have, until [Mermaid draws](Self::fits_mermaid) the rest.
    /// Returns a note that says so, if it has dropped any.
    pub fn cut_to_fit(&mut self) -> Option<String> {
        let total = self.edges.len();
        while !self.fits_mermaid() {
            let kept = if self.edges.len() > MAX_EDGES { MAX_EDGES } else { self.edges.len() * 19 / 20 };
            self.edges.truncate(kept);
            self.nodes.truncate(self.edges.iter().map(|edge| edge.from.max(edge.to) + 1).max().unwrap_or(0));
        }
        let drawn = self.edges.len();
        if drawn == total {
            return None;
        }
        Some(format!(
            "only the first {drawn} of {total} edges are drawn, since Mermaid takes no more; narrow the question"
        ))
    }

    /// Returns the flowchart in a code fence, with no final newline.
    pub fn text(&self) -> String {
        let mut chart = "```mermaid\nflowchart LR\n".to_owned();
        for (index, node) in self.nodes.iter().enumerate() {
            chart += &format!("  n{index}[\"{}\"]\n", escape_label(node));
        }
        for &DiagramEdge { from, to, is_exact, weight } in &self.edges {
            let arrow = if is_exact { "-->" } else { "-.->" };
            let label = if weight > 1 { format!("|{weight}|") } else { String::new() };
            chart += &format!("  n{from} {arrow}{label} n{to}\n");
        }
        chart + "```"
    }
}

/// Replaces each character that could be Mermaid syntax with its entity code, such as `#42;` for `*`.
fn escape_label(label: &str) -> String {
    let mut escaped = String::new();
    for character in label.chars() {
        if character.is_alphanumeric() || "._/-".contains(character) {
            escaped.push(character);
        } else {
            escaped += &format!("#{};", u32::from(character));
        }
    }
    escaped
}
