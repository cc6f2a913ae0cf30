//! Shows the middleware of routes compactly. A start that many chains share gets a label, and is spelled out once.

use std::collections::BTreeMap;

use crate::graph::qualified_name;
use crate::model::SymbolId;
use crate::render::TextWriter;
use crate::services::HOLE;
use crate::services::routes::{Middleware, MiddlewareCode};
use crate::store::Graph;

/// A start of a chain gets a label if this many routes share it.
const MIN_ROUTES: usize = 3;
/// A label stands for at least this many more names than the label that it extends.
const MIN_NAMES: usize = 2;

/// Returns the ids of the named middleware that may or may not run.
pub fn possible_ids(chain: &[Middleware]) -> Vec<SymbolId> {
    let id = |member: &Middleware| match &member.code {
        MiddlewareCode::Named(id) if !member.is_sure => Some(id.clone()),
        _ => None,
    };
    chain.iter().filter_map(id).collect()
}

/// Returns the name of each member of a chain.
pub fn labels(graph: &Graph, chain: &[Middleware]) -> Vec<String> {
    let label = |member: &Middleware| {
        let name = match &member.code {
            MiddlewareCode::Named(id) => qualified_name(graph, id),
            MiddlewareCode::Literal(file, pos) => format!("a literal at {}:{}", graph.file(*file).path, pos.line),
            MiddlewareCode::Unknown => return HOLE.to_owned(),
        };
        if member.is_sure { name } else { format!("maybe {name}") }
    };
    chain.iter().map(label).collect()
}

/// The starts of chains that have labels. Each comes after those that it extends.
pub struct ChainLegend<'r>(Vec<&'r [String]>);

impl<'r> ChainLegend<'r> {
    pub fn of(chains: impl Iterator<Item = &'r [String]>) -> Self {
        let mut counts: BTreeMap<&[String], usize> = BTreeMap::new();
        for chain in chains {
            for length in 1..=chain.len() {
                *counts.entry(&chain[..length]).or_default() += 1;
            }
        }
        let mut legend = Self(Vec::new());
        let mut starts = counts.into_iter().peekable();
        while let Some((start, count)) = starts.next() {
            let always_continues =
                starts.peek().is_some_and(|(next, shared)| next.starts_with(start) && *shared == count);
            let labelled = legend.longest_in(start).map_or(0, |index| legend.0[index].len());
            if count >= MIN_ROUTES && !always_continues && start.len() - labelled >= MIN_NAMES {
                legend.0.push(start);
            }
        }
        legend
    }

    /// Returns the index of the longest labelled start of a chain.
    fn longest_in(&self, chain: &[String]) -> Option<usize> {
        self.0.iter().rposition(|start| chain.starts_with(start))
    }

    fn spell(&self, chain: &[String], label: Option<usize>) -> String {
        let rest = &chain[label.map_or(0, |index| self.0[index].len())..];
        let label = label.map(|index| format!("#{}", index + 1));
        label.into_iter().chain(rest.iter().cloned()).collect::<Vec<_>>().join(" > ")
    }

    /// Returns a chain as a route's row shows it.
    pub fn cell(&self, chain: &[String]) -> String {
        if chain.is_empty() { String::new() } else { format!("via {}", self.spell(chain, self.longest_in(chain))) }
    }

    pub fn write(&self, text: &mut TextWriter) {
        for (index, start) in self.0.iter().enumerate() {
            let extended = self.longest_in(&start[..start.len() - 1]);
            text.line(&format!("#{} is {}", index + 1, self.spell(start, extended)));
        }
    }
}
