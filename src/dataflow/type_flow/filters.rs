//! Decides which labels fit a static type: the concrete types that have an interface's methods, or the functions that
//! have a signature. A type parameter in either matches any type.

use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;

use super::program::{FlowProgram, Label, LabelId, UNREAD_VALUE};
use super::propagation::LabelSet;
use crate::graph::implements::error_interface;
use crate::model::type_tree::{self, Unifier};
use crate::model::{MethodSet, Signature};

pub struct Filters<'p, 'g> {
    program: &'p FlowProgram<'g>,
    /// The concrete types that have each method, by the method's key.
    types_by_method: FxHashMap<&'g str, Vec<LabelId>>,
    functions_by_signature: FxHashMap<&'g str, Vec<LabelId>>,
    /// The keys of `functions_by_signature` that have a type parameter in them.
    open_signatures: Vec<&'g str>,
    /// The functions that reflection makes.
    of_any_signature: Vec<LabelId>,
    known: FxHashMap<&'g str, Option<LabelSet>>,
}

impl<'p, 'g> Filters<'p, 'g> {
    pub fn new(program: &'p FlowProgram<'g>) -> Self {
        let mut types_by_method: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut functions_by_signature: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut of_any_signature = Vec::new();
        for (label, id) in program.labels.iter().zip(0..) {
            match label {
                Label::Type(ty) => {
                    for method in ty.methods.iter().flat_map(|set| &set.methods) {
                        types_by_method.entry(method.key.as_str()).or_default().push(id);
                    }
                }
                Label::Function { signature, .. } | Label::Closure { signature, .. } => {
                    functions_by_signature.entry(*signature).or_default().push(id);
                }
                Label::MadeByReflection(_) => of_any_signature.push(id),
                Label::UnreadValue => {}
            }
        }
        let open_signatures =
            functions_by_signature.keys().copied().filter(|tree| !type_tree::is_closed(tree)).collect();
        Self {
            program,
            types_by_method,
            functions_by_signature,
            open_signatures,
            of_any_signature,
            known: FxHashMap::default(),
        }
    }

    /// Returns the labels that fit a [filter](crate::model::FlowNode::filter), or `None` if all may.
    pub fn labels_fitting(&mut self, filter: &'g str) -> Option<LabelSet> {
        if filter.is_empty() {
            return None;
        }
        if !self.known.contains_key(filter) {
            let labels = self.compute(filter).map(|mut labels| {
                labels.insert(UNREAD_VALUE);
                labels.into()
            });
            self.known.insert(filter, labels);
        }
        self.known[filter].clone()
    }

    fn compute(&self, filter: &str) -> Option<RoaringBitmap> {
        if filter.starts_with("func(") {
            return Some(self.functions_matching(filter));
        }
        if filter.starts_with("interface(") {
            return self.types_with(&type_tree::members(filter).collect::<Vec<_>>());
        }
        let error = error_interface();
        let interface = if filter == &*error.id { &error } else { *self.program.method_sets.get(filter)? };
        let methods = interface.methods.iter().map(|method| (method.key.as_str(), method.signature.as_str()));
        self.types_with(&methods.collect::<Vec<_>>())
    }

    fn functions_matching(&self, signature: &str) -> RoaringBitmap {
        let candidates: Vec<&str> = if type_tree::is_closed(signature) {
            self.open_signatures.iter().copied().chain([signature]).collect()
        } else {
            self.functions_by_signature.keys().copied().collect()
        };
        let matching = candidates.into_iter().filter(|other| Signature::new(other).matches(Signature::new(signature)));
        let functions = matching.filter_map(|other| self.functions_by_signature.get(other)).flatten();
        functions.chain(&self.of_any_signature).copied().collect()
    }

    /// Returns the types that have all the methods, each given as its key and its signature. Returns `None` if there
    /// are no methods.
    fn types_with(&self, methods: &[(&str, &str)]) -> Option<RoaringBitmap> {
        let types_having = |key: &str| self.types_by_method.get(key).map_or(&[][..], Vec::as_slice);
        let candidates = methods.iter().map(|(key, _)| types_having(key)).min_by_key(|types| types.len())?;
        let has_all = |set: &MethodSet| {
            let mut unifier = Unifier::default();
            methods.iter().all(|(key, wanted)| set.method(key).is_some_and(|own| unifier.unify(&own.signature, wanted)))
        };
        let fits = |&label: &LabelId| self.program.concrete_type(label).and_then(|ty| ty.methods).is_some_and(has_all);
        Some(candidates.iter().copied().filter(fits).collect())
    }
}
