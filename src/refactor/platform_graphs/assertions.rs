//! Finds the type assertions (`x.(T)`) and type switch cases whose outcome changes when methods or fields are renamed.
//! They still compile, so the type checker does not report them.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{PlanLocation, PlatformGraphs};
use crate::graph::implements::{self, method_sets_by_posting};
use crate::model::type_tree::escape_head;
use crate::model::{DeclKind, FileRole, MethodSet, Posting, ResolutionRule, SymbolId, is_exported};
use crate::store::Result;

/// An assertion to an interface, with a type that starts or stops satisfying that interface.
pub struct ChangedAssertion {
    pub location: PlanLocation,
    /// The concrete type that starts or stops satisfying the asserted interface.
    pub ty: SymbolId,
    /// True if the type matches only after the rename, and false if only before.
    pub starts_matching: bool,
}

/// A rename of some methods that share a name.
pub struct MethodRename<'a> {
    methods: &'a [SymbolId],
    /// The same, without pointer receivers.
    plain_ids: FxHashSet<SymbolId>,
    pub new_name: &'a str,
}

/// The method set of a concrete type before and after a rename.
struct RenamedMethodSet<'g> {
    before: &'g MethodSet,
    after: MethodSet,
}

/// Returns the key that identifies a method in a method set. An unexported name is qualified by its package.
fn method_key(package: &str, name: &str) -> String {
    if is_exported(name) { name.to_owned() } else { format!("{}.{name}", escape_head(package)) }
}

fn satisfies(ty: &MethodSet, interface: &MethodSet) -> bool {
    implements::satisfies(ty, interface).is_some()
}

impl<'a> MethodRename<'a> {
    pub fn new(methods: &'a [SymbolId], new_name: &'a str) -> Self {
        Self { methods, plain_ids: methods.iter().map(SymbolId::without_pointer).collect(), new_name }
    }

    /// Returns a method set as it is after the rename.
    fn apply(&self, set: &MethodSet) -> MethodSet {
        let mut set = set.clone();
        for method in &mut set.methods {
            if self.plain_ids.contains(&method.declared.without_pointer()) {
                method.key = method_key(method.declared.package(), self.new_name);
            }
        }
        set
    }

    /// Returns the old and the new keys of the renamed methods.
    fn old_and_new_keys(&self) -> BTreeSet<String> {
        let keys_of = |id: &SymbolId| [id.identifier(), self.new_name].map(|name| method_key(id.package(), name));
        self.methods.iter().flat_map(keys_of).collect()
    }
}

impl PlatformGraphs<'_> {
    /// Returns each pair of an assertion and a named type for which `rename` changes whether the assertion succeeds.
    /// This over-approximates, since it assumes that a value of any type can reach any assertion.
    pub fn changed_assertions(&self, rename: &MethodRename) -> Result<Vec<ChangedAssertion>> {
        let keys = rename.old_and_new_keys();
        let names: BTreeSet<_> = rename.methods.iter().map(SymbolId::identifier).chain([rename.new_name]).collect();
        let mut changed = Vec::new();
        for &graph in &self.graphs {
            let files = graph.lookup(names.iter().map(|name| Posting::Asserts(name)))?;
            if files.is_empty() {
                continue;
            }
            let mut types = Vec::new();
            for (_, set) in method_sets_by_posting(graph, keys.iter().map(|key| Posting::HasMethod(key)))? {
                if !set.interface && !set.id.is_empty() {
                    types.push(RenamedMethodSet { before: set, after: rename.apply(set) });
                }
            }
            for file in files {
                let uses = graph.uses(file)?;
                for assertion in &uses.assertions {
                    let Some(old_interface) = uses.shape(assertion.shape) else { continue };
                    let new_interface = rename.apply(old_interface);
                    for ty in &types {
                        let matches_before = satisfies(ty.before, old_interface);
                        let matches_after = satisfies(&ty.after, &new_interface);
                        if matches_before != matches_after {
                            changed.push(ChangedAssertion {
                                location: PlanLocation::in_graph(graph, file, assertion.pos(), ResolutionRule::Static),
                                ty: ty.before.id.clone(),
                                starts_matching: matches_after,
                            });
                        }
                    }
                }
            }
        }
        Ok(changed)
    }

    /// Returns the exported interfaces of dependencies that some type satisfies only after `rename`. The dependency's
    /// code, which is not analysed, may have assertions to them.
    pub fn newly_satisfied_interfaces(&self, rename: &MethodRename) -> Result<Vec<SymbolId>> {
        let (graph, keys) = (self.project_graph(), rename.old_and_new_keys());
        let mut changed_types = Vec::new();
        for (_, before) in method_sets_by_posting(graph, keys.iter().map(|key| Posting::HasMethod(key)))? {
            let after = rename.apply(before);
            if !before.interface && *before != after {
                changed_types.push(RenamedMethodSet { before, after });
            }
        }
        let mut found = Vec::new();
        for (file, set) in method_sets_by_posting(graph, [Posting::RequiresMethod(rename.new_name)])? {
            let is_public_in_dependency = graph.file(file).role == FileRole::Api
                && is_exported(set.id.name())
                && graph.package_of(file).is_some_and(|package| !package.is_internal());
            let starts_satisfying = |ty: &RenamedMethodSet| satisfies(&ty.after, set) && !satisfies(ty.before, set);
            if is_public_in_dependency && set.interface && changed_types.iter().any(starts_satisfying) {
                found.push(set.id.clone());
            }
        }
        Ok(found)
    }

    /// If `field` belongs to an unnamed struct type, returns the assertions to unnamed structs that have a field of its
    /// old or new name, such as `x.(struct{ A int })`. Two such types are identical only if their field names are.
    pub fn unnamed_struct_assertions(&self, field: &SymbolId, new_name: &str) -> Result<Vec<PlanLocation>> {
        let mut found = Vec::new();
        let Some(owner) = field.owner() else { return Ok(found) };
        if self.kind_of(field)? != DeclKind::Field || self.kind_of(&owner)? == DeclKind::Struct {
            return Ok(found);
        }
        let names = [field.identifier(), new_name];
        for &graph in &self.graphs {
            for file in graph.lookup(names.map(Posting::Asserts))? {
                let uses = graph.uses(file)?;
                for assertion in &uses.assertions {
                    if uses[assertion.fields].split(' ').any(|name| names.contains(&name)) {
                        found.push(PlanLocation::in_graph(graph, file, assertion.pos(), ResolutionRule::Static));
                    }
                }
            }
        }
        Ok(found)
    }
}
