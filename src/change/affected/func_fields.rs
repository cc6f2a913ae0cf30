//! Puts a condition on the edges that only store a function in a struct's field: a test must also read that field.
//!
//! An `init` often registers `Plugin{Start: func() {...}}` with a dependency, which type flow must then assume to call
//! it at any time. But the function can run only if something reads `Start`, and a search of the dependency's text finds
//! what may.
//!
//! The analysis is field-based: it does not distinguish the values of one struct type. It misses a call of the field
//! through reflection.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::conditional_reach::Conditions;
use crate::graph::ref_graph::{EdgeKind, NodeId, RefGraph};
use crate::graph::{Result, Symbol, uses};
use crate::model::{DeclKind, FuncFieldInit, Posting, RefRole, SymbolId, WriteKind};

/// Returns the names of the functions and methods in dependencies that may read a field. Returns `None` if the field
/// may also be read without a call of any of them.
pub type DependencyReaders<'a> = &'a dyn Fn(&SymbolId) -> Option<FxHashSet<String>>;

/// An edge from the node that stores a function in a field to the node of the function.
type StoreEdge = (NodeId, NodeId);

/// Returns the edges whose source only stores the target function in one field, each with that field. Only the
/// functions that `is_relevant` accepts are considered.
fn stored_functions<'g>(
    refs: &RefGraph<'g>,
    is_relevant: impl Fn(NodeId) -> bool,
) -> Result<FxHashMap<StoreEdge, &'g SymbolId>> {
    let mut fields = FxHashMap::default();
    for (file, uses) in refs.files_with_uses()? {
        // Returns the edge for `T{F: name}`, unless the same node also uses `name` in another way.
        let named_function_edge = |init: &FuncFieldInit| {
            let reference = uses.refs.iter().find(|row| row.pos() == init.pos() && row.role == RefRole::Value)?;
            let from = file.node_at(reference.pos())?;
            let function = refs.find(&uses[reference.target])?;
            let is_stored_in_field =
                |pos| uses.func_field_inits.iter().any(|other| other.pos() == pos && other.field == init.field);
            let mut references =
                uses.refs.iter().filter(|row| row.target == reference.target && file.node_at(row.pos()) == Some(from));
            if references.all(|row| is_stored_in_field(row.pos())) { Some((from, function)) } else { None }
        };
        for init in &uses.func_field_inits {
            let edge = match uses.closures.iter().position(|literal| literal.pos() == init.pos()) {
                Some(literal) => file.node_at(init.enclosing_pos()).map(|from| (from, file.first_literal + literal)),
                None => named_function_edge(init),
            };
            if let Some((from, function)) = edge
                && is_relevant(function)
            {
                fields.insert((from, function), &uses[init.field]);
            }
        }
    }
    Ok(fields)
}

/// Returns the nodes that read `field`, or that lead into a dependency which may read it. Returns `None` if the readers
/// cannot be listed.
fn field_readers(refs: &RefGraph, field: &SymbolId, readers: DependencyReaders) -> Result<Option<Vec<NodeId>>> {
    let (graph, symbol) = (refs.graph, Symbol::by_id(refs.graph, field)?);
    // A conversion between struct types lets code read the field as a field of the other type.
    for file in graph.lookup([Posting::Satisfies(field.identifier())])? {
        let uses = graph.uses(file)?;
        if uses
            .satisfactions
            .iter()
            .any(|satisfaction| uses[satisfaction.required] == *field || uses[satisfaction.provided] == *field)
        {
            return Ok(None);
        }
    }
    let Some(names) = readers(field) else { return Ok(None) };
    let reads = uses::references_to(graph, &symbol, |row| {
        !matches!(row.role, RefRole::Literal | RefRole::PositionalField) && row.write != WriteKind::Assign
    })?;
    let direct_readers = reads.iter().filter_map(|read| refs.node_at(read.file, read.reference.pos()));
    let may_read = |other: &Symbol| {
        (other.file.is_none() || other.kind == DeclKind::InterfaceMethod)
            && other.id != *field
            && names.contains(other.id.identifier())
    };
    Ok(Some(direct_readers.chain(refs.symbols().filter(|(_, other)| may_read(other)).map(|(node, _)| node)).collect()))
}

/// Adds the conditions for the stored functions that `is_relevant` accepts.
pub fn require_readers(
    conditions: &mut Conditions,
    readers: DependencyReaders,
    is_relevant: impl Fn(NodeId) -> bool,
) -> Result<()> {
    let refs = conditions.refs;
    let stored = stored_functions(refs, is_relevant)?;
    let mut is_read = FxHashMap::default();
    for &field in stored.values().collect::<FxHashSet<_>>() {
        if let Some(reading_nodes) = field_readers(refs, field, readers)? {
            let condition = conditions.add();
            reading_nodes.into_iter().for_each(|node| conditions.meet_at(node, condition));
            is_read.insert(field, condition);
        }
    }
    for (&(from, function), field) in &stored {
        let Some(&condition) = is_read.get(field) else { continue };
        for index in refs.edge_indexes_from(from) {
            let edge = &refs.edges()[index];
            if edge.to == function && edge.kind != EdgeKind::Call {
                conditions.require(index, condition);
            }
        }
    }
    Ok(())
}
