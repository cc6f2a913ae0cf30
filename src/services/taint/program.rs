//! The code that the taint analysis reads, and the library roles of its calls.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dataflow::program::NodeId;
use crate::model::{FileId, FileRole, Op, SymbolId};
use crate::services::Service;
use crate::services::libraries::{LibraryRole, TableEntry};

/// The source files outside tests. Unlike [`Service`], it knows the roles of calls through function values, as in
/// `run := db.Exec; run(query)`.
pub struct TaintProgram<'s, 'g> {
    pub service: &'s Service<'g>,
    files: Vec<FileId>,
    /// For each call of a function value, the functions with a role that the value may be.
    value_callees: FxHashMap<NodeId, Vec<&'s SymbolId>>,
}

impl<'s, 'g> TaintProgram<'s, 'g> {
    pub fn new(service: &'s Service<'g>) -> Self {
        let sources = service.graph.files().filter(|(_, file)| file.role == FileRole::Source && !file.test);
        let files: Vec<_> = sources.map(|(id, _)| id).collect();
        service.preload(files.iter().copied());
        let mut program = Self { service, files, value_callees: FxHashMap::default() };

        let mut seen = FxHashSet::default();
        for value in program.nodes(|op| matches!(op, Op::Function | Op::Method)) {
            let function = service.text(value);
            if seen.insert(function) && !service.entries_for(function).is_empty() {
                for caller in service.value_calls_of(function).into_iter().filter(|caller| !caller.is_callback()) {
                    program.value_callees.entry(caller.call).or_default().push(function);
                }
            }
        }
        program
    }

    /// Returns the nodes of all files whose op is wanted.
    pub fn nodes(&self, is_wanted: impl Fn(Op) -> bool) -> Vec<NodeId> {
        let service = self.service;
        let bodies = self.files.iter().flat_map(|&file| service.bodies(file));
        bodies.flat_map(|body| service.nodes(body)).filter(|&node| is_wanted(service.op(node))).collect()
    }

    /// Returns the table entries for the functions that a node may call, or for the field that it reads or stores.
    pub fn entries_at(&self, node: NodeId) -> Rc<[TableEntry]> {
        match self.value_callees.get(&node) {
            Some(callees) => callees.iter().flat_map(|callee| self.service.entries_for(callee).to_vec()).collect(),
            None => self.service.entries_at(node),
        }
    }

    pub fn find_role<T>(&self, node: NodeId, pick: impl Fn(LibraryRole) -> Option<T>) -> Option<T> {
        self.entries_at(node).iter().find_map(|entry| pick(entry.role))
    }

    /// Returns the symbol that a node names. For a call of a function value, that is a function with a role, if any.
    pub fn name_at(&self, node: NodeId) -> &'s SymbolId {
        match self.value_callees.get(&node).and_then(|callees| callees.first()) {
            Some(callee) => callee,
            None => self.service.text(node),
        }
    }
}
