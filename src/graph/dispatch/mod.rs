//! Finds the possible targets of a dynamic call, for `callers`, `callees`, the call graph and the exports alike.
//!
//! An interface call is resolved by class hierarchy analysis ([`interface_join`]). A call of a function value may reach
//! every function of its signature that is used as a value anywhere, as in rapid type analysis (Bacon and Sweeney,
//! 1996). These are the targets that *fit*, and type flow ([`FlowView`]) says which of them *flow*. Both miss calls made by reflection, and the
//! types and functions of dependencies that the repository never converts to a named interface or uses as values.
//!
//! Targets are computed when a query needs them, from the files that the graph's inverted index lists under a
//! [`Posting`] key. If the targets were stored, they would be ten times the size of the graph, and one new type would
//! change them for every caller.

mod conversions; // the interfaces that each type is converted to
mod flow; // which of the targets that fit can really be called
pub mod interface_join; // matches an interface's method set against those of the concrete types
pub mod layers; // the targets of a call by their basis, in lists that calls share

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use self::conversions::Conversions;
use self::interface_join::ReceiverCandidate;
use self::layers::{LayeredTargets, Layers};
use super::Symbol;
use super::implements::method_sets_by_posting;
use crate::model::{
    Call, CallKind, DeclKind, FileRole, FileUses, FlowBasis, MethodSet, Posting, ResolutionRule, Signature, SymbolId,
};
use crate::store::{Graph, Result};

pub use self::flow::{FlowSource, FlowView, SiteFlow, TargetPolicy};

/// A call site with more targets than this is called wide. Any one of its targets is little more than a guess.
pub const WIDE_SITE_THRESHOLD: usize = 10;

/// Why a possible target is listed, from the strongest reason to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// Type flow cannot rule out that the function, or a value of the receiver's type, gets to the call.
    Flows,
    /// The type is converted to the call's interface somewhere.
    Converted,
    /// Only the method set or the signature matches.
    Matches,
}

impl Evidence {
    /// Returns the evidence for a target that fits a call. `basis` is `None` unless the target flows there.
    pub fn of(basis: Option<FlowBasis>, is_converted: bool) -> Self {
        match basis {
            Some(_) => Self::Flows,
            None if is_converted => Self::Converted,
            None => Self::Matches,
        }
    }
}

/// A function or method that a dynamic call may reach.
#[derive(Clone, Debug)]
pub struct DispatchTarget<'g> {
    pub id: &'g SymbolId,
    /// The types through which the call reaches the method. Empty for a function.
    types: Vec<&'g SymbolId>,
    /// The types of the function values through which the call reaches it. Empty for an interface call.
    signatures: Vec<Signature<'g>>,
    /// One of `types` is converted to the call's interface somewhere.
    pub is_converted: bool,
}

/// The targets of a call, sorted by id. Calls with the same interface method or signature share one allocation.
pub type DispatchTargets<'g> = Rc<[DispatchTarget<'g>]>;

/// A function or method that is used as a value.
#[derive(Clone, Copy)]
struct FunctionValue<'g> {
    function: &'g SymbolId,
    signature: Signature<'g>,
    /// For a method value such as `reader.Read`, the interface that is the static type of its receiver.
    interface: Option<&'g MethodSet>,
}

impl<'g> FunctionValue<'g> {
    fn all_in(uses: &'g FileUses) -> impl Iterator<Item = Self> {
        uses.address_taken.iter().map(|row| Self {
            function: &uses[row.function],
            signature: uses.signature(row.signature),
            interface: uses.shape(row.shape),
        })
    }
}

/// Resolves dynamic calls, and caches the candidates that it loads and the targets that it finds.
pub struct DispatchResolver<'g> {
    graph: &'g Graph,
    pub conversions: Conversions<'g>,
    /// If set, the only target that is looked for. All candidates for it are loaded by [`Self::for_target`].
    only_target: Option<SymbolId>,
    /// The concrete types that have each method. A key is the method's name, qualified by its package if unexported.
    types_by_method_key: FxHashMap<&'g str, Rc<[ReceiverCandidate<'g>]>>,
    /// The functions that are used as values, by their number of parameters.
    values_by_arity: FxHashMap<usize, Vec<FunctionValue<'g>>>,
    /// Keyed by the interface that is the receiver's static type, and by the id of the called method.
    targets_by_method: FxHashMap<(&'g MethodSet, &'g SymbolId), DispatchTargets<'g>>,
    targets_by_signature: FxHashMap<Signature<'g>, DispatchTargets<'g>>,
    layers: Layers,
}

impl<'g> DispatchResolver<'g> {
    /// Returns a resolver that finds every target.
    pub fn new(graph: &'g Graph) -> Self {
        Self {
            graph,
            conversions: Conversions::new(graph),
            only_target: None,
            types_by_method_key: FxHashMap::default(),
            values_by_arity: FxHashMap::default(),
            targets_by_method: FxHashMap::default(),
            targets_by_signature: FxHashMap::default(),
            layers: Layers::default(),
        }
    }

    /// Returns a resolver that looks for only one target, which is much cheaper. If the target is a method of a
    /// dependency's type, that type is a candidate even if the repository never converts it to an interface.
    pub fn for_target(graph: &'g Graph, target: &Symbol) -> Result<Self> {
        let mut dispatch = Self { only_target: Some(target.id.clone()), ..Self::new(graph) };
        let mut postings = vec![Posting::Refers(&target.id)];
        let mut types = types_with_method(graph, target)?;
        if let Some(key) = types.first().map(|candidate| candidate.method.key.as_str()) {
            let forwarding = candidates_in(graph, Posting::PromotesFromInterface(key), key)?;
            types.extend(forwarding.into_iter().filter(ReceiverCandidate::is_forwarding));
            dispatch.types_by_method_key.insert(key, types.into());
            postings.push(Posting::Selects(target.id.identifier()));
        }
        for (_, uses) in graph.read_parts(graph.lookup(postings)?, Graph::uses)? {
            for value in FunctionValue::all_in(uses) {
                if value.function.identifier() == target.id.identifier() {
                    dispatch.values_by_arity.entry(value.signature.arity()).or_default().push(value);
                }
            }
        }
        Ok(dispatch)
    }

    /// Returns the possible targets of a call, and the rule by which they are possible. Returns `None` if the call is
    /// static, is proved to have one target, or can only reach a function literal of its own declaration.
    pub fn targets(
        &mut self,
        uses: &'g FileUses,
        call: &Call,
    ) -> Result<Option<(DispatchTargets<'g>, ResolutionRule)>> {
        if !call.devirtualized.is_empty() || call.target.is_empty() {
            return Ok(None);
        }
        if let Some(signature) = uses.called_signature(call) {
            return Ok(Some((self.signature_targets(signature)?, ResolutionRule::FuncValue)));
        }
        match uses.shape(call.shape) {
            Some(interface) if call.kind == CallKind::Interface => {
                Ok(Some((self.method_targets(interface, &uses[call.target])?, ResolutionRule::Interface)))
            }
            _ => Ok(None),
        }
    }

    /// Splits the targets that this resolver has found for a call into layers.
    pub fn layered(&mut self, fitting: DispatchTargets<'g>, site: Option<SiteFlow>) -> LayeredTargets<'g> {
        if fitting.is_empty() {
            return LayeredTargets { fitting, layers: Vec::new(), follows_all: false };
        }
        self.layers.of(fitting, site)
    }

    /// Returns the concrete methods that a call of `method` on a value of type `interface` may reach.
    pub fn method_targets(&mut self, interface: &'g MethodSet, method: &'g SymbolId) -> Result<DispatchTargets<'g>> {
        if let Some(known) = self.targets_by_method.get(&(interface, method)) {
            return Ok(known.clone());
        }
        let Some(called) = interface.method_declared_as(method) else { return Ok([].into()) };
        let candidates = self.candidates(&called.key)?;
        // A dependency's type counts only if the repository converts it to a named interface.
        let is_eligible = |candidate: &ReceiverCandidate| {
            let is_dependency = self.graph.file(candidate.file).role == FileRole::Api;
            if !is_dependency || self.only_target.as_ref() == Some(&candidate.method.declared) {
                return Ok(true);
            }
            Ok(self.conversions.of(&candidate.method_set.id)?.iter().any(|converted_to| !converted_to.is_empty()))
        };
        let mut targets = Vec::new();
        for (id, receivers) in interface_join::interface_call_targets(interface, &candidates, is_eligible)? {
            let types: Vec<_> = receivers.iter().map(|receiver| &receiver.method_set.id).collect();
            let mut is_converted = false;
            for ty in &types {
                is_converted |= self.conversions.of(ty)?.iter().any(|to| !to.is_empty() && **to == interface.id);
            }
            targets.push(DispatchTarget { id, types, signatures: Vec::new(), is_converted });
        }
        Ok(self.targets_by_method.entry((interface, method)).or_insert(targets.into()).clone())
    }

    /// Returns the functions and methods that a call of a function value with this signature may reach.
    fn signature_targets(&mut self, signature: Signature<'g>) -> Result<DispatchTargets<'g>> {
        if let Some(known) = self.targets_by_signature.get(&signature) {
            return Ok(known.clone());
        }
        let values = self.function_values(signature.arity())?.iter().copied();
        let matching: Vec<_> = values.filter(|value| value.signature.matches(signature)).collect();
        let mut targets = Vec::new();
        for value in matching {
            targets.extend(self.value_targets(value)?);
        }
        targets.sort_by_key(|target| target.id);
        targets.dedup_by(|repeat, kept| {
            if repeat.id == kept.id {
                kept.types.append(&mut repeat.types);
                kept.signatures.append(&mut repeat.signatures);
                kept.signatures.dedup();
            }
            repeat.id == kept.id
        });
        Ok(self.targets_by_signature.entry(signature).or_insert(targets.into()).clone())
    }

    /// Returns the targets of calling one function value: the function and, for an interface method, its
    /// implementations.
    fn value_targets(&mut self, value: FunctionValue<'g>) -> Result<Vec<DispatchTarget<'g>>> {
        let mut targets = Vec::new();
        if self.only_target.as_ref().is_none_or(|only| only == value.function) {
            targets.push(DispatchTarget {
                id: value.function,
                types: Vec::new(),
                signatures: vec![value.signature],
                is_converted: false,
            });
        }
        if let Some(interface) = value.interface {
            for target in self.method_targets(interface, value.function)?.iter() {
                targets.push(DispatchTarget {
                    signatures: vec![value.signature],
                    is_converted: false,
                    ..target.clone()
                });
            }
        }
        Ok(targets)
    }

    /// For a resolver made by [`Self::for_target`], returns the signatures of the function values that may run its
    /// target.
    pub fn signatures_of_target(&mut self) -> Result<FxHashSet<Signature<'g>>> {
        let values: Vec<_> = self.values_by_arity.values().flatten().copied().collect();
        let mut signatures = FxHashSet::default();
        for value in values {
            if !self.value_targets(value)?.is_empty() {
                signatures.insert(value.signature);
            }
        }
        Ok(signatures)
    }

    /// Returns the concrete types that have a method with this key (the name, qualified by its package if unexported).
    fn candidates(&mut self, key: &'g str) -> Result<Rc<[ReceiverCandidate<'g>]>> {
        if self.only_target.is_none() && !self.types_by_method_key.contains_key(key) {
            self.types_by_method_key.insert(key, candidates_in(self.graph, Posting::HasMethod(key), key)?.into());
        }
        Ok(self.types_by_method_key.get(key).cloned().unwrap_or_default())
    }

    /// Returns the function values with this many parameters.
    fn function_values(&mut self, arity: usize) -> Result<&[FunctionValue<'g>]> {
        if self.only_target.is_none() && !self.values_by_arity.contains_key(&arity) {
            let files = self.graph.read_parts(self.graph.lookup([Posting::TakesValueOfArity(arity)])?, Graph::uses)?;
            let values = files.into_iter().flat_map(|(_, uses)| FunctionValue::all_in(uses));
            self.values_by_arity.insert(arity, values.filter(|value| value.signature.arity() == arity).collect());
        }
        Ok(self.values_by_arity.get(&arity).map_or(&[], Vec::as_slice))
    }
}

/// Returns the concrete types with a method of this key, among those in the files that the inverted index lists under
/// `posting`.
fn candidates_in<'g>(graph: &'g Graph, posting: Posting, key: &str) -> Result<Vec<ReceiverCandidate<'g>>> {
    let method_sets = method_sets_by_posting(graph, [posting])?.into_iter();
    Ok(method_sets.filter_map(|(file, method_set)| ReceiverCandidate::new(graph, file, method_set, key)).collect())
}

/// Returns the types whose method sets contain `method`: its receiver's type, and the types that it is promoted to.
/// The list is empty if the symbol is not a concrete method.
pub fn types_with_method<'g>(graph: &'g Graph, method: &Symbol) -> Result<Vec<ReceiverCandidate<'g>>> {
    if method.kind != DeclKind::Method {
        return Ok(Vec::new());
    }
    // The receiver's type may be declared in any file of the method's package.
    let in_package = Symbol { file: None, ..method.clone() };
    let mut files: Vec<_> = in_package.method_set_files(graph).collect();
    files.extend(graph.lookup([Posting::Promotes(&method.id)])?);
    files.sort_unstable();
    files.dedup();
    let mut candidates = Vec::new();
    for (file, types) in graph.read_parts(files, Graph::types)? {
        for method_set in &types.sets {
            if let Some(entry) = method_set.method_declared_as(&method.id) {
                candidates.extend(ReceiverCandidate::new(graph, file, method_set, &entry.key));
            }
        }
    }
    Ok(candidates)
}
