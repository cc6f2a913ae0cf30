//! Finds the calls of library functions, and looks up their roles (what they do) in the library tables.
//!
//! A call is found from the graph's records if it names the function, or a method of an interface that a library's type
//! implements. The search loads summaries (function bodies in SSA form) only to follow a function that is used as a
//! value, and for files that do not type-check.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Service;
use super::libraries::{Catalogue, LibraryRole, TableEntry, WRAPPER};
use crate::dataflow::Occurrence;
use crate::dataflow::program::NodeId;
use crate::graph::implements;
use crate::model::{
    Arg, ArgKind, Call, CallKind, FileUses, MethodSet, Op, Package, Posting, RefRole, ResolutionRule, SymbolId,
};
use crate::store::Graph;

/// A call of a function that has a role in a library table or in gosight.toml.
#[derive(Clone)]
pub struct LibraryCall<'g> {
    pub place: Occurrence,
    pub callee: SymbolId,
    pub entry: TableEntry,
    /// Empty if the type checker recorded no arguments for the call, and for a call through a function value.
    arguments: &'g [Arg],
    /// The records of the call's file, which hold the text of constant arguments.
    uses: &'g FileUses,
}

impl<'g> LibraryCall<'g> {
    /// Returns the value of an argument that is a compile-time constant. Arguments count from 0, without the receiver.
    pub fn constant(&self, index: u8) -> Option<&'g str> {
        let argument = self.arguments.iter().filter(|arg| arg.kind != ArgKind::Receiver).nth(index.into())?;
        if argument.kind != ArgKind::Constant {
            return None;
        }
        Some(&self.uses[argument.value])
    }
}

impl<'g> Service<'g> {
    /// Returns the summary node of a call, or `None` if the call is unreachable.
    pub(super) fn call_node(&self, site: &LibraryCall) -> Option<NodeId> {
        self.call_at(site.place.file, site.place.pos)
    }

    /// Returns the packages of the graph that some table describes.
    fn library_packages(&self) -> Vec<&'g Package> {
        self.graph.catalog.packages.iter().filter(|package| Catalogue::is_library(&package.id)).collect()
    }

    /// Returns the table entries for a function, a field or a type.
    pub(super) fn entries_for(&self, id: &SymbolId) -> Rc<[TableEntry]> {
        self.entries_by_id.get(id, || self.catalogue.entries_for(id))
    }

    /// Returns the table entries for the function that a node calls, or for the field that it reads or stores.
    pub(super) fn entries_at(&self, node: NodeId) -> Rc<[TableEntry]> {
        let (op, id) = (self.op(node), self.text(node));
        let by_id = self.entries_for(id);
        match op {
            // Nothing is left to infer if the id has entries, or if no table has the name at all.
            Op::Call | Op::Invoke | Op::Field
                if !by_id.is_empty() || self.catalogue.named(id.identifier()).is_empty() =>
            {
                by_id
            }
            Op::Call | Op::Field | Op::StoreField if id.is_qualified() => by_id,
            Op::Call | Op::Field => self.inferred_entries.get(&node, || self.guess_entries(node)),
            Op::Invoke if !self.is_typed(node.body.file) => self.inferred_entries.get(&node, || {
                self.guess_entries(node)
                    .into_iter()
                    .filter(|entry| matches!(entry.role, LibraryRole::Sql { .. }))
                    .collect()
            }),
            Op::Invoke => self.inferred_entries.get(&node, || {
                let Some(uses) = self.ok_or_record(self.graph.uses(node.body.file)) else { return Vec::new() };
                let pos = self.node(node).pos();
                let call = uses.calls.iter().find(|call| call.pos() == pos);
                call.map(|call| self.entries_behind_interface(uses, call)).unwrap_or_default()
            }),
            _ => [].into(),
        }
    }

    /// Returns the first value that `pick` extracts from one of a node's roles.
    pub(super) fn find_role<T>(&self, node: NodeId, pick: impl Fn(LibraryRole) -> Option<T>) -> Option<T> {
        self.entries_at(node).iter().find_map(|entry| pick(entry.role))
    }

    pub(super) fn has_role(&self, node: NodeId, is_wanted: impl Fn(LibraryRole) -> bool) -> bool {
        self.entries_at(node).iter().any(|entry| is_wanted(entry.role))
    }

    /// Returns the entries of the library method that a call through another interface reaches, as with sqlc's `DBTX`.
    ///
    /// A type of the library must implement the interface. In addition, the type must be converted to the interface
    /// somewhere, or the interface's signatures must mention the library's package.
    fn entries_behind_interface(&self, uses: &FileUses, call: &Call) -> Vec<TableEntry> {
        if !call.devirtualized.is_empty() {
            return self.entries_for(&uses[call.devirtualized]).to_vec();
        }
        let Some(interface) = uses.shape(call.shape) else { return Vec::new() };
        let name = uses[call.target].identifier();
        for set in self.library_types_with_method(name).iter() {
            let Some(method) = set.method(name) else { continue };
            if implements::satisfies(set, interface).is_none() {
                continue;
            }
            let qualifier = format!("{}::", method.declared.package());
            let mentions_library = interface.methods.iter().any(|method| method.signature.contains(&qualifier));
            if mentions_library || self.is_converted(&set.id, &interface.id) {
                return self.entries_for(&method.declared).to_vec();
            }
        }
        Vec::new()
    }

    /// Returns the concrete types whose method of a name has table entries.
    fn library_types_with_method(&self, name: &str) -> Rc<[&'g MethodSet]> {
        self.library_types.get(&name.to_owned(), || {
            let found = self.ok_or_record(implements::method_sets_by_posting(self.graph, [Posting::HasMethod(name)]));
            let has_entries = |set: &&MethodSet| {
                !set.interface && set.method(name).is_some_and(|method| !self.entries_for(&method.declared).is_empty())
            };
            found.into_iter().flatten().map(|(_, set)| set).filter(has_entries).collect()
        })
    }

    /// Reports whether some file converts a value of a type to a named interface.
    fn is_converted(&self, ty: &SymbolId, interface: &SymbolId) -> bool {
        let files = self.lookup([Posting::Converts(ty)]);
        files.into_iter().filter_map(|file| self.ok_or_record(self.graph.uses(file))).any(|uses| {
            let mut conversions = uses.conversions.iter().map(|row| (&uses[row.ty], &uses[row.interface]));
            conversions.any(|(from, to)| from == ty && !to.is_empty() && to == interface)
        })
    }

    /// Returns the calls of functions that have a wanted role, sorted by position. A call inside a wrapper that
    /// gosight.toml gives a wanted role is left out.
    pub(super) fn library_calls(&self, wanted: fn(LibraryRole) -> bool) -> Vec<LibraryCall<'g>> {
        let library_packages = self.library_packages();
        let is_present =
            |entry: &TableEntry| library_packages.iter().any(|package| entry.library.has_package(&package.id));
        let entries: Vec<_> =
            self.catalogue.entries().filter(|(_, entry)| wanted(entry.role) && is_present(entry)).collect();
        let mut ids: FxHashSet<_> =
            entries.iter().flat_map(|(name, entry)| entry.ids(name, &library_packages)).collect();
        ids.extend(self.catalogue.wrappers.iter().filter(|(_, role)| wanted(*role)).map(|(id, _)| id.clone()));
        let member_names: FxHashSet<_> =
            entries.iter().filter(|(_, entry)| !entry.types.is_empty()).map(|(name, _)| *name).collect();
        let files = self.lookup(
            ids.iter().map(|id| Posting::Refers(id)).chain(member_names.iter().map(|name| Posting::Selects(name))),
        );
        let files = self.ok_or_record(self.graph.read_parts(files, Graph::uses)).unwrap_or_default();
        self.preload(files.iter().map(|(file, _)| *file).filter(|&file| !self.graph.file(file).is_type_checked));

        let mut sites = Vec::new();
        for (file, uses) in files {
            let mut add = |place: Occurrence, callee: &SymbolId, entries: &[TableEntry], arguments| {
                if let Some(&entry) = entries.iter().find(|entry| wanted(entry.role)) {
                    sites.push(LibraryCall { place, callee: callee.clone(), entry, arguments, uses });
                }
            };
            for call in uses.calls.iter().filter(|call| call.kind != CallKind::Value) {
                let (callee, place) = (&uses[call.target], |rule| self.place(file, call.pos(), rule));
                if ids.contains(callee) {
                    add(place(call.rule), callee, &self.entries_for(callee), uses.args_of(call));
                } else if !self.graph.file(file).is_type_checked && member_names.contains(callee.identifier()) {
                    if let Some(node) = self.call_at(file, call.pos()) {
                        add(place(ResolutionRule::SyntaxReceiver), callee, &self.entries_at(node), &[]);
                    }
                } else if call.kind == CallKind::Interface && member_names.contains(callee.identifier()) {
                    let rule = if call.devirtualized.is_empty() {
                        ResolutionRule::Interface
                    } else {
                        ResolutionRule::Devirtualized
                    };
                    add(place(rule), callee, &self.entries_behind_interface(uses, call), uses.args_of(call));
                }
            }
            // A library function may also be called through a function value: `get := r.Get; get(path, handler)`.
            let used_as_values = uses.refs.iter().filter(|row| row.role == RefRole::Value).map(|row| &uses[row.target]);
            for callee in used_as_values.filter(|id| ids.contains(*id)).collect::<FxHashSet<_>>() {
                let callers = self.value_calls_of(callee).into_iter();
                for caller in callers.filter(|caller| !caller.is_callback() && self.may_affect(file, caller.call.body))
                {
                    add(self.occurrence_of(caller.call).weakened(caller.rule), callee, &self.entries_for(callee), &[]);
                }
            }
        }
        sites.retain(|site| !self.is_in_wrapper(site, wanted));
        sites.sort_by_key(|site| site.place);
        sites.dedup_by_key(|site| (site.place.file, site.place.pos));
        sites
    }

    /// Reports whether a call is inside a wrapper that gosight.toml declares. The wrapper's callers are listed instead.
    fn is_in_wrapper(&self, site: &LibraryCall, wanted: fn(LibraryRole) -> bool) -> bool {
        if self.catalogue.wrappers.is_empty() {
            return false;
        }
        let entries = self.entries_for(&self.enclosing_declaration(site.place.file, site.place.pos).id);
        entries.iter().any(|entry| std::ptr::eq(entry.library, &WRAPPER) && wanted(entry.role))
    }
}
