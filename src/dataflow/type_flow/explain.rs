//! Explains how a value gets to a dynamic call: a shortest chain of nodes that all hold its label, from the place that
//! makes the value to the call.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Solver;
use super::program::{FlowProgram, Label, LabelId};
use super::propagation::Node;
use crate::graph::{Result, qualified_name};
use crate::model::walk::BreadthFirst;
use crate::model::{CancelToken, FlowBasis, FlowKind, FlowNode, SiteRef, SymbolId};
use crate::store::Graph;

/// A call, and a function or method that it may run.
pub struct FlowQuestion<'a> {
    /// The path of the call's file.
    pub path: &'a str,
    pub site: SiteRef,
    pub target: &'a SymbolId,
}

/// One place on the way of a value to a call.
#[derive(Clone, Debug, Serialize)]
pub struct FlowStep {
    /// The place in words, such as `is stored in store.DB.cache`.
    pub step: String,
    /// The declaration whose code takes the step. `None` for a step that a dynamic call or unread code takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declaration: Option<SymbolId>,
}

/// Returns the steps for each question, on the least basis on which the target flows. The list is empty if it does not,
/// or if only a value that unread code made leads to it.
pub fn explain(graph: &Graph, questions: &[FlowQuestion], cancel: CancelToken) -> Result<Vec<Vec<FlowStep>>> {
    let program = FlowProgram::link(graph)?;
    let mut solver = Solver::new(&program, cancel);
    let mut answers = vec![Vec::new(); questions.len()];
    for basis in FlowBasis::ALL {
        if answers.iter().all(|steps| !steps.is_empty()) {
            break;
        }
        solver.assume(basis)?;
        let mut incoming: FxHashMap<Node, Vec<usize>> = FxHashMap::default();
        for (index, &(_, to)) in solver.flow.edges.iter().enumerate() {
            incoming.entry(to).or_default().push(index);
        }
        for (question, steps) in questions.iter().zip(&mut answers).filter(|(_, steps)| steps.is_empty()) {
            let file = program.files.iter().find(|file| graph.file(file.id).path == question.path);
            if let Some((file, site)) = file.zip(question.site.index())
                && let Some((site, label)) = solver.label_for(file.first_site + site, question.target)
            {
                *steps = solver.describe_chain(&solver.chain_to(site, label, &incoming), label);
            }
        }
    }
    Ok(answers)
}

impl Solver<'_, '_> {
    /// Returns a label that makes a site run `target`, with that site or with the site of the wrapper that it calls.
    fn label_for(&self, site: usize, target: &SymbolId) -> Option<(usize, LabelId)> {
        let program = self.program;
        self.sites.get(site)?.reached.iter().find_map(|label| match &program.labels[label as usize] {
            Label::Function { id, .. } if *id == target => Some((site, label)),
            Label::Type(ty) if ty.methods?.method(program.sites[site].method)?.declared == *target => {
                Some((site, label))
            }
            Label::Closure { function, .. } => {
                let function = program.functions[*function];
                self.label_for(program.files[function.file].first_site + function.row.inner.index()?, target)
            }
            _ => None,
        })
    }

    /// Returns the indexes of the edges of a shortest chain from a label's constant to a receiver of a site.
    fn chain_to(&self, site: usize, label: LabelId, incoming: &FxHashMap<Node, Vec<usize>>) -> Vec<usize> {
        let mut search = BreadthFirst::new();
        for receiver in &self.sites[site].receivers {
            search.offer(receiver.node, None);
        }
        // The edge by which each node leads on towards the site.
        let mut next_edge: FxHashMap<Node, Option<usize>> = FxHashMap::default();
        while let Some((node, edge)) = search.take_next() {
            let Entry::Vacant(entry) = next_edge.entry(node) else { continue };
            entry.insert(edge);
            if self.program.nodes.get(node as usize).is_some_and(|place| place.label == Some(label)) {
                return std::iter::successors(edge, |&edge| next_edge[&self.flow.edges[edge].1]).collect();
            }
            for &index in incoming.get(&node).into_iter().flatten() {
                let from = self.flow.edges[index].0;
                if self.flow.labels(from).contains(label) {
                    search.offer(from, Some(index));
                }
            }
        }
        Vec::new()
    }

    fn describe_chain(&self, chain: &[usize], label: LabelId) -> Vec<FlowStep> {
        let graph = self.program.graph;
        let origin = match &self.program.labels[label as usize] {
            Label::Type(ty) if ty.is_named() => {
                format!("{} is put in an interface", qualified_name(graph, ty.name))
            }
            Label::Function { id, .. } => format!("{} is used as a value", qualified_name(graph, id)),
            _ => "the value is made".to_owned(),
        };
        let mut steps =
            vec![FlowStep { step: origin, declaration: chain.first().and_then(|&edge| self.owner_of(edge)) }];
        for &edge in chain {
            if let Some(step) = self.describe_node(self.flow.edges[edge].1) {
                steps.push(FlowStep { step, declaration: self.owner_of(edge) });
            }
        }
        steps
    }

    /// Returns the declaration whose code has an edge, or `None` if the solver added the edge.
    fn owner_of(&self, edge: usize) -> Option<SymbolId> {
        let files = &self.program.files;
        let file = files[..files.partition_point(|file| file.first_edge <= edge)].last()?;
        let position = edge - file.first_edge;
        file.flow.edges.get(position)?;
        let section = file.flow.sections.iter().rfind(|section| section.first_edge as usize <= position)?;
        Some(file.flow[section.declaration].clone()).filter(|id| !id.is_empty())
    }

    /// Returns what happens to a value that enters a node, or `None` for a local variable and the like.
    fn describe_node(&self, node: Node) -> Option<String> {
        if self.pools.all.iter().any(|pool| pool.intake == node && pool.supply != node) {
            let holder =
                if self.basis == FlowBasis::Client { "a client or a dependency" } else { "code that is not read" };
            return Some(format!("gets to {holder}, which may hand it back wherever it fits"));
        }
        let place = self.program.nodes.get(node as usize)?;
        let name = qualified_name(self.program.graph, place.name);
        Some(match (place.kind, &**place.name) {
            (FlowKind::Variable, "builtin::panic") => "is the value of a panic".to_owned(),
            (FlowKind::Variable, "unsafe::Pointer") => "is within reach of unsafe code".to_owned(),
            (FlowKind::Variable, _) => format!("is stored in {name}"),
            (FlowKind::Parameter, _) => format!("is argument {} of {name}", place.index + 1),
            (FlowKind::Result, _) => format!("is returned by {name}"),
            (FlowKind::TypeParameter, _) => format!("is passed to the generic {name}"),
            (FlowKind::Reflection, _) => format!("is within reach of reflection in {}", place.name),
            (FlowKind::Cell, _) => match FlowNode::CELL_NAMES.get(place.index as usize) {
                Some(container) => format!("is put in {container}, and all such places of one type count as one"),
                None => "is stored in a field of an unnamed struct".to_owned(),
            },
            _ => return None,
        })
    }
}
