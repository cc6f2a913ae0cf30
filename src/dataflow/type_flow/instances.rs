//! Finds the type arguments with which each generic function or type is instantiated, also from other generic code,
//! and so the signatures that the call of a function value in generic code can have.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::pools::{has_clients, imported_by_unread_code};
use super::program::{FlowProgram, Site};
use crate::model::type_tree::{self, UNKNOWN};
use crate::model::{FileFlow, FlowBasis, FlowInstance, FlowScope, SiteKind};

/// A generic with more instances than this is taken to have any. That widens what fits, and drops nothing.
const MAX_INSTANCES: usize = 64;

/// The type arguments of an instance, as type trees. A missing argument is unknown.
type TypeArguments = Vec<String>;

#[derive(Default)]
pub struct Instances<'g> {
    by_generic: FxHashMap<&'g str, BTreeMap<TypeArguments, FlowBasis>>,
    /// The instances whose own instantiations have not been followed yet.
    pending: Vec<(&'g str, TypeArguments, FlowBasis)>,
}

fn scope_of(flow: &FileFlow, scope: u32) -> Option<&FlowScope> {
    flow.scopes.get((scope as usize).checked_sub(1)?)
}

/// Returns a tree of generic code with the type parameters of `scope` replaced by `arguments`.
fn substitute(flow: &FileFlow, scope: &FlowScope, arguments: &TypeArguments, tree: &str) -> String {
    type_tree::substitute(tree, |parameter| {
        let position = flow.texts(scope.names).position(|name| name == parameter);
        position.and_then(|position| arguments.get(position)).map_or(UNKNOWN, String::as_str)
    })
}

impl<'g> Instances<'g> {
    /// Finds the instances of the repository's generics.
    pub fn of(program: &FlowProgram<'g>) -> Self {
        let (mut instances, imported) = (Self::default(), imported_by_unread_code(program));
        // The instantiations in the code of each generic.
        let mut nested: FxHashMap<&str, Vec<(&FileFlow, &FlowScope, &FlowInstance)>> = FxHashMap::default();
        for file in program.files.iter().filter(|file| !file.package.is_external()) {
            let flow = file.flow;
            for row in &flow.instances {
                match scope_of(flow, row.scope) {
                    Some(scope) => nested.entry(&flow[scope.generic]).or_default().push((flow, scope, row)),
                    None => {
                        let arguments = flow.texts(row.arguments).map(str::to_owned).collect();
                        instances.add(&flow[row.generic], arguments, FlowBasis::Traced);
                    }
                }
            }
            for generic in flow.scopes.iter().map(|scope| &flow[scope.generic]) {
                let is_exported = crate::model::is_exported(generic.identifier());
                if is_exported && imported.contains(&*file.package.id) {
                    instances.add(generic, Vec::new(), FlowBasis::Unread);
                } else if is_exported && has_clients(file.package) {
                    instances.add(generic, Vec::new(), FlowBasis::Client);
                }
            }
        }
        while let Some((generic, arguments, basis)) = instances.pending.pop() {
            for &(flow, scope, row) in nested.get(generic).into_iter().flatten() {
                let inner = flow.texts(row.arguments).map(|tree| substitute(flow, scope, &arguments, tree)).collect();
                instances.add(&flow[row.generic], inner, basis);
            }
        }
        instances
    }

    fn add(&mut self, generic: &'g str, mut arguments: TypeArguments, basis: FlowBasis) {
        let known = self.by_generic.entry(generic).or_default();
        if known.len() >= MAX_INSTANCES && !known.contains_key(&arguments) {
            arguments.clear();
        }
        if known.get(&arguments).is_none_or(|&known_basis| basis < known_basis) {
            known.insert(arguments.clone(), basis);
            self.pending.push((generic, arguments, basis));
        }
    }

    /// Returns the signatures that a site can have, or `None` unless it is the call of a function value whose type has
    /// a type parameter of the repository's code in it.
    pub fn signatures_at(&self, program: &FlowProgram, site: &Site) -> Option<Vec<(String, FlowBasis)>> {
        let file = &program.files[site.file];
        if site.row.kind != SiteKind::Call || type_tree::is_closed(site.filter) || file.package.is_external() {
            return None;
        }
        let scope = scope_of(file.flow, site.row.scope)?;
        let instances = self.by_generic.get(&*file.flow[scope.generic]).into_iter().flatten();
        let mut signatures: Vec<_> = instances
            .map(|(arguments, &basis)| (substitute(file.flow, scope, arguments, site.filter), basis))
            .collect();
        signatures.sort();
        signatures.dedup_by(|later, earlier| later.0 == earlier.0);
        Some(signatures)
    }
}
