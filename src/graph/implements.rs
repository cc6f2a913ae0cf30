//! Decides which types satisfy which interfaces, by comparing method sets as the Go specification does.
//!
//! Signatures are compared by unification. A generic type or interface counts if one consistent instantiation of both
//! makes the signatures identical. The constraints of their type parameters are ignored, so this can over-report. Where
//! either side embeds an unknown type, the known methods must match, and a result that depends on the unknown type is
//! marked as not proved.

use rustc_hash::FxHashSet;

use super::Symbol;
use super::symbol::{ERROR, ERROR_METHOD, sees_only_copy};
use crate::model::type_tree::{Unifier, escape_head, matches};
use crate::model::{
    DeclKind, FileId, FileRole, Method, MethodSet, Posting, Precision, ResolutionRule, SymbolId, is_exported,
};
use crate::store::{Graph, Result};

/// How a type satisfies an interface.
#[derive(Clone, Copy, Debug)]
pub struct InterfaceSatisfaction {
    /// Only `*T` satisfies the interface, and `T` does not.
    pub pointer_only: bool,
    /// Both method sets are type-checked, all of the interface's methods are known and were found in the type, and no
    /// matched signature has an unknown type in it.
    pub is_proved: bool,
}

/// Checks whether `ty`, or a pointer to it, satisfies `interface`. Returns `None` if neither does.
pub fn satisfies(ty: &MethodSet, interface: &MethodSet) -> Option<InterfaceSatisfaction> {
    let mut unifier = Unifier::default();
    let mut result = InterfaceSatisfaction {
        pointer_only: false,
        is_proved: !(ty.unproved || interface.unproved || interface.open),
    };
    let mut has_matching_method = false;
    for required in &interface.methods {
        match ty.method(&required.key) {
            Some(provided) if unifier.unify(&provided.signature, &required.signature) => {
                has_matching_method = true;
                result.pointer_only |= provided.pointer_only;
                // A `?` in a signature is an unknown type.
                result.is_proved &= !provided.signature.contains('?') && !required.signature.contains('?');
            }
            // The method may be promoted from an unknown embedded type.
            None if ty.open => result.is_proved = false,
            _ => return None,
        }
    }
    if !has_matching_method && !interface.methods.is_empty() {
        return None;
    }
    result.pointer_only |= !value_is_in_type_set(ty, interface);
    if result.pointer_only && !pointer_is_in_type_set(ty, interface) {
        return None;
    }
    Some(result)
}

/// Reports whether `ty` meets an interface's requirements other than methods: `comparable`, and unions (`~int | T`).
fn value_is_in_type_set(ty: &MethodSet, interface: &MethodSet) -> bool {
    if interface.comparable && !ty.comparable {
        return false;
    }
    let matches_term = |term: &String| {
        if term.starts_with('~') {
            matches(&ty.underlying, term.trim_start_matches('~'))
        } else {
            // Type arguments follow the name in parentheses, and are ignored.
            term.split('(').next() == Some(&escape_head(&ty.id))
        }
    };
    interface.unions.iter().all(|union| union.iter().any(matches_term))
}

/// Reports whether a pointer to `ty` is in every union of an interface. A pointer is always comparable.
fn pointer_is_in_type_set(ty: &MethodSet, interface: &MethodSet) -> bool {
    let matches_term = |term: &String| matches(&format!("*({})", escape_head(&ty.id)), term.trim_start_matches('~'));
    interface.unions.iter().all(|union| union.iter().any(matches_term))
}

/// Returns the method set of the predeclared `error` interface, which no file declares.
pub fn error_interface() -> MethodSet {
    let signature = "func(in,out(string))".to_owned();
    let method = Method {
        key: "Error".to_owned(),
        signature,
        declared: ERROR_METHOD.into(),
        r#abstract: true,
        ..Method::default()
    };
    MethodSet { id: ERROR.into(), interface: true, methods: vec![method], ..MethodSet::default() }
}

/// Returns the method sets of a type: first the set in its declaring file, then any set that test files extend.
pub fn method_sets_of(graph: &Graph, ty: &Symbol) -> Result<Vec<MethodSet>> {
    if &*ty.id == ERROR {
        return Ok(vec![error_interface()]);
    }
    let files = graph.read_parts(ty.method_set_files(graph).collect(), Graph::types)?;
    let mut sets: Vec<_> = files
        .into_iter()
        .flat_map(|(file, types)| types.sets.iter().map(move |set| (file, set)))
        .filter(|(_, set)| set.id == ty.id)
        .collect();
    sets.sort_by_key(|(file, _)| Some(*file) != ty.file);
    Ok(sets.into_iter().map(|(_, set)| set.clone()).collect())
}

/// Returns the method sets of the type that a name denotes. An alias is resolved, and keeps its type arguments, as in
/// `type Ints = List[int]`.
pub fn method_sets_of_name(graph: &Graph, name: &Symbol) -> Result<Vec<MethodSet>> {
    let files = graph.read_parts(name.method_set_files(graph).collect(), Graph::types)?;
    match files.into_iter().flat_map(|(_, types)| &types.alias_sets).find(|set| set.id == name.id) {
        Some(set) => Ok(vec![set.clone()]),
        None => method_sets_of(graph, &name.unaliased(graph)?),
    }
}

/// Returns every method set in the files that the graph's inverted index lists under any of the keys `postings`.
pub fn method_sets_by_posting<'g, 'a>(
    graph: &'g Graph,
    postings: impl IntoIterator<Item = Posting<'a>>,
) -> Result<Vec<(FileId, &'g MethodSet)>> {
    method_sets_in_files(graph, graph.lookup(postings)?)
}

fn method_sets_in_files(graph: &Graph, files: Vec<FileId>) -> Result<Vec<(FileId, &MethodSet)>> {
    Ok(graph
        .read_parts(files, Graph::types)?
        .into_iter()
        .flat_map(|(file, types)| types.sets.iter().map(move |set| (file, set)))
        .collect())
}

/// A type that satisfies the queried interface, or an interface that the queried type satisfies.
pub struct InterfaceMatch<'g> {
    /// The method set of the type or interface that was found.
    pub method_set: &'g MethodSet,
    /// Only `*T` satisfies the interface, and `T` does not.
    pub pointer_only: bool,
    pub rule: ResolutionRule,
    /// The interface is satisfied only with declarations from test files.
    pub is_test_only: bool,
}

/// Returns the rule that says how certain a match is. `type_file` is the file that declares the type.
fn match_rule(
    graph: &Graph,
    satisfied: InterfaceSatisfaction,
    type_file: Option<FileId>,
    interface: &SymbolId,
) -> ResolutionRule {
    if !satisfied.is_proved {
        ResolutionRule::SyntaxReceiver
    } else if type_file.is_some_and(|file| sees_only_copy(graph, file, interface)) {
        ResolutionRule::Reference
    } else {
        ResolutionRule::Static
    }
}

/// Keeps one match for each id, preferring a match that holds outside tests, and then the strongest rule.
fn keep_best_matches(mut found: Vec<InterfaceMatch>) -> Vec<InterfaceMatch> {
    found.sort_by(|a, b| (&a.method_set.id, a.is_test_only, a.rule).cmp(&(&b.method_set.id, b.is_test_only, b.rule)));
    found.dedup_by(|a, b| a.method_set.id == b.method_set.id);
    found
}

/// Returns the repository's named concrete types that satisfy an interface.
pub fn implementers<'g>(graph: &'g Graph, interface: &MethodSet) -> Result<Vec<InterfaceMatch<'g>>> {
    // If every type is fully known, each implementer has the first method, so looking up that method finds them all.
    let key_count = if graph.catalog.precision == Precision::Precise { 1 } else { usize::MAX };
    let mut files =
        graph.lookup(interface.methods.iter().take(key_count).map(|method| Posting::HasMethod(&method.key)))?;
    if interface.methods.is_empty() {
        files = graph.files().map(|(id, _)| id).collect();
    }
    files.retain(|&file| graph.file(file).role == FileRole::Source);
    let mut found = Vec::new();
    for (file, set) in method_sets_in_files(graph, files)? {
        if set.interface || set.id.is_empty() {
            continue;
        }
        let Some(satisfied) = satisfies(set, interface) else { continue };
        found.push(InterfaceMatch {
            method_set: set,
            pointer_only: satisfied.pointer_only,
            rule: match_rule(graph, satisfied, Some(file), &interface.id),
            is_test_only: graph.file(file).test,
        });
    }
    Ok(keep_best_matches(found))
}

/// Returns the interfaces with at least one method that a type satisfies: the repository's, the importable interfaces
/// of dependencies, and `error`. The caller passes [`error_interface`] as `error`, so that the result can borrow it.
pub fn satisfied_interfaces<'g>(
    graph: &'g Graph,
    ty: &Symbol,
    error: &'g MethodSet,
) -> Result<Vec<InterfaceMatch<'g>>> {
    let type_sets = method_sets_of(graph, ty)?;
    let keys: FxHashSet<_> = type_sets.iter().flat_map(|set| &set.methods).map(|method| method.key.as_str()).collect();
    let is_visible = |&(file, set): &(FileId, &MethodSet)| {
        if graph.file(file).role != FileRole::Api {
            return true;
        }
        is_exported(set.id.name()) && !graph.package_of(file).is_some_and(|package| package.is_internal())
    };
    let candidates = method_sets_by_posting(graph, keys.into_iter().map(Posting::RequiresMethod))?
        .into_iter()
        .filter(is_visible)
        .map(|(_, set)| set);
    let mut found = Vec::new();
    for set in candidates.chain([error]).filter(|set| set.interface && !set.methods.is_empty() && set.id != ty.id) {
        for (index, type_set) in type_sets.iter().enumerate() {
            let Some(satisfied) = satisfies(type_set, set) else { continue };
            found.push(InterfaceMatch {
                method_set: set,
                pointer_only: satisfied.pointer_only,
                rule: match_rule(graph, satisfied, ty.file, &set.id),
                // The sets after the first come from test files.
                is_test_only: index > 0 && !type_set.unproved,
            });
        }
    }
    Ok(keep_best_matches(found))
}

/// A type and an interface that it satisfies, or a concrete method and an interface method that it implements.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Implementation {
    pub concrete: SymbolId,
    pub interface: SymbolId,
    pub rule: ResolutionRule,
}

/// Returns the "implements" relation, sorted: each concrete type of the repository with its [`satisfied_interfaces`],
/// and each of the type's concrete methods with the interface methods that it implements.
pub fn all_implementations(graph: &Graph) -> Result<Vec<Implementation>> {
    let (error, mut found) = (error_interface(), Vec::new());
    for ty in Symbol::all(graph)?.filter(|symbol| matches!(symbol.kind, DeclKind::Struct | DeclKind::Type)) {
        let type_sets = method_sets_of(graph, &ty)?;
        for InterfaceMatch { method_set: interface, rule, .. } in satisfied_interfaces(graph, &ty, &error)? {
            found.push(Implementation { concrete: ty.id.clone(), interface: interface.id.clone(), rule });
            for required in &interface.methods {
                if let Some(provided) = type_sets.iter().find_map(|set| set.method(&required.key))
                    && !provided.r#abstract
                {
                    found.push(Implementation {
                        concrete: provided.declared.clone(),
                        interface: required.declared.clone(),
                        rule,
                    });
                }
            }
        }
    }
    found.retain(|pair| !pair.concrete.is_empty() && !pair.interface.is_empty());
    found.sort();
    found.dedup_by(|a, b| a.concrete == b.concrete && a.interface == b.interface);
    Ok(found)
}
