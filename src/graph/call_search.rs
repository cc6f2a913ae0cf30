//! Follows calls from a declaration to a given depth, breadth first, towards its callers or its callees.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{CallEdge, CallFinder};
use super::dispatch::WIDE_SITE_THRESHOLD;
use super::dispatch::layers::{TargetIndexes, address};
use super::{Result, Symbol};
use crate::model::{DeclKind, Posting, ResolutionRule, SymbolId};

/// A call edge found at some distance from the symbol that a search started at.
pub struct CallStep<'g> {
    pub edge: CallEdge<'g>,
    /// The declaration that contains the call site.
    pub caller: Symbol<'g>,
    /// The number of calls from the start, counting this one.
    pub depth: u32,
    /// The rule of the least certain edge on the path from the start.
    pub rule: ResolutionRule,
}

/// The direction in which a search follows calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallDirection {
    Callers,
    /// With `dispatch`, dynamic calls are followed to their possible targets.
    Callees {
        dispatch: bool,
    },
}

impl<'g> CallFinder<'g> {
    /// Returns the calls within `depth` steps of `start`, exact ones first and then the nearest first. With
    /// `exact_only`, an edge that is only possible is still returned, but the search does not continue past it.
    pub fn follow(
        &mut self,
        start: &Symbol<'g>,
        direction: CallDirection,
        depth: u32,
        exact_only: bool,
    ) -> Result<Vec<CallStep<'g>>> {
        let mut best_rule: FxHashMap<SymbolId, ResolutionRule> =
            FxHashMap::from_iter([(start.id.clone(), ResolutionRule::Static)]);
        let (mut level, mut steps) = (vec![(start.clone(), ResolutionRule::Static)], Vec::new());
        for distance in 1..=depth {
            let level_start = steps.len();
            for (edge, path_rule) in self.edges_of_level(std::mem::take(&mut level), direction)? {
                let caller = Symbol::enclosing(self.graph, edge.file, edge.call.pos())?;
                steps.push(CallStep { caller, depth: distance, rule: edge.rule.reached_through(path_rule), edge });
            }
            steps[level_start..].sort_by_key(|step| step.rule);
            if distance == depth {
                break;
            }
            for step in steps[level_start..].iter().filter(|step| {
                step.edge.is_followed && step.edge.literal.is_none() && (step.rule.is_exact() || !exact_only)
            }) {
                let id = if direction == CallDirection::Callers { &step.caller.id } else { &step.edge.target };
                // A symbol is followed again if it turns out to be reached exactly.
                if best_rule.get(id).is_none_or(|known| step.rule.is_exact() && !known.is_exact()) {
                    best_rule.insert(id.clone(), step.rule);
                    let is_caller = direction == CallDirection::Callers;
                    level.push((
                        if is_caller { step.caller.clone() } else { Symbol::by_id(self.graph, id)? },
                        step.rule,
                    ));
                }
            }
        }
        steps.sort_by_key(|step| (!step.rule.is_exact(), step.depth));
        let mut seen = FxHashSet::default();
        steps.retain(|step| {
            seen.insert((step.edge.file, step.edge.call.pos(), step.edge.target.clone(), step.edge.literal))
        });
        Ok(steps)
    }

    /// Returns the calls of or from some symbols, each with the rule of the path to its symbol.
    fn edges_of_level(
        &mut self,
        level: Vec<(Symbol<'g>, ResolutionRule)>,
        direction: CallDirection,
    ) -> Result<Vec<(CallEdge<'g>, ResolutionRule)>> {
        // The methods that so many types have that the interface calls of them are best looked at only once.
        let mut common_methods: BTreeMap<&str, FxHashMap<&SymbolId, ResolutionRule>> = BTreeMap::new();
        if direction == CallDirection::Callers {
            for (method, rule) in level.iter().filter(|(symbol, _)| symbol.kind == DeclKind::Method) {
                common_methods.entry(method.id.identifier()).or_default().insert(&method.id, *rule);
            }
            common_methods.retain(|_, methods| methods.len() > WIDE_SITE_THRESHOLD);
        }
        let (mut found, mut only_called) = (Vec::new(), FxHashSet::default());
        for (&name, methods) in &common_methods {
            found.extend(self.interface_calls_to(name, methods)?);
            if self.is_only_called(name)? {
                only_called.insert(name);
            }
        }
        for (symbol, path_rule) in &level {
            let name = symbol.id.identifier();
            let is_common = symbol.kind == DeclKind::Method && common_methods.contains_key(name);
            let edges = match (direction, symbol.file) {
                (CallDirection::Callers, _) if is_common && only_called.contains(name) => {
                    self.direct_calls_to(&symbol.id)?
                }
                (CallDirection::Callers, _) => self.calls_to_with(symbol, !is_common)?,
                (CallDirection::Callees { dispatch }, Some(file)) => self.calls_from(file, Some(symbol), dispatch)?,
                (CallDirection::Callees { .. }, None) => Vec::new(),
            };
            found.extend(edges.into_iter().map(|edge| (edge, *path_rule)));
        }
        Ok(found)
    }

    /// Reports whether no method of a name is used as a value, or selected on a value of unknown type.
    fn is_only_called(&self, name: &str) -> Result<bool> {
        let graph = self.graph;
        for file in graph.lookup([Posting::Selects(name)])? {
            let uses = graph.uses(file)?;
            if !graph.file(file).is_type_checked
                || uses.address_taken.iter().any(|row| uses[row.function].identifier() == name)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns the interface calls that may run some `methods`, which have one name, each with the rule that goes with
    /// its target. A call that fits more than [`WIDE_SITE_THRESHOLD`] of them gets one edge, to the likeliest.
    fn interface_calls_to(
        &mut self,
        name: &str,
        methods: &FxHashMap<&SymbolId, ResolutionRule>,
    ) -> Result<Vec<(CallEdge<'g>, ResolutionRule)>> {
        let mut found = Vec::new();
        // The part of each layer that is among `methods`, by the layer's address.
        let mut hits_by_layer: FxHashMap<_, TargetIndexes> = FxHashMap::default();
        for site in self.interface_calls_named(name)? {
            let Some((mut layered, rule)) = self.dynamic_targets(site)? else { continue };
            for layer in &mut layered.layers {
                let is_hit = |&index: &u32| methods.contains_key(layered.fitting[index as usize].id);
                let hits = || layer.targets.iter().copied().filter(is_hit).collect();
                layer.targets = hits_by_layer.entry(address(&layer.targets)).or_insert_with(hits).clone();
            }
            layered.layers.retain(|layer| !layer.targets.is_empty());
            let (Some(likeliest), Some(all)) = (layered.layers.first(), layered.layers.last()) else { continue };
            let (shown, other_targets) = if all.targets.len() > WIDE_SITE_THRESHOLD {
                (&likeliest.targets[..1], layered.followed().next_back().unwrap_or(all).targets.len() - 1)
            } else {
                (&all.targets[..], 0)
            };
            for &index in shown {
                let edge = CallEdge::to_dynamic_target(self.graph, site, &layered, index, rule);
                found.push((CallEdge { other_targets, ..edge }, methods[layered.target(index).id]));
            }
        }
        Ok(found)
    }
}
