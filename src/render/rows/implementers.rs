//! The rows of the types that satisfy an interface.

use serde::Serialize;

use crate::graph::{Symbol, implements};
use crate::model::{MethodSet, SymbolId};
use crate::render::{ExtraFields, Row};
use crate::store::{self, Graph};

/// The extra fields of the row of a type that satisfies an interface. `gosight interfaces` also uses them for the row
/// of an interface that a type satisfies.
#[derive(Serialize)]
pub struct ImplementerFields {
    /// Only `*T` has all the methods, and `T` does not.
    pub pointer_only: bool,
    /// The row's type has type parameters. For a method's row, that is the type that implements the interface.
    pub generic: bool,
}

impl ExtraFields for ImplementerFields {
    fn notes(&self) -> Vec<String> {
        if self.pointer_only { vec!["pointer only".to_owned()] } else { Vec::new() }
    }
}

/// Returns a row for each type that satisfies `interface`. If `method` is one of the interface's methods, the rows are
/// instead the concrete methods that implement `method`.
///
/// Only rows that pass `keep`, which also gets the implementing type, are returned, sorted by id. A method that several types share through embedding appears
/// once, with its most certain rule.
pub fn implementer_rows(
    graph: &Graph,
    interface: &MethodSet,
    method: Option<&SymbolId>,
    keep: impl Fn(&SymbolId, &Row<ImplementerFields>) -> bool,
) -> store::Result<Vec<Row<ImplementerFields>>> {
    let method_key = method.and_then(|method| interface.method_declared_as(method)).map(|method| &method.key);
    let mut rows = Vec::new();
    for implementer in implements::implementers(graph, interface)? {
        let id = match method_key {
            None => &implementer.method_set.id,
            Some(key) => match implementer.method_set.method(key) {
                Some(method) if !method.r#abstract => &method.declared,
                _ => continue,
            },
        };
        let mut row = Row::declaration(graph, &Symbol::by_id(graph, id)?).with_rule(implementer.rule);
        if implementer.is_test_only && method_key.is_none() {
            row.test = true;
        }
        let fields =
            ImplementerFields { pointer_only: implementer.pointer_only, generic: implementer.method_set.generic };
        let row = row.with_extra(fields);
        if keep(&implementer.method_set.id, &row) {
            rows.push(row);
        }
    }
    rows.sort_by(|a, b| {
        (&a.stable_id, a.rule, a.extra.pointer_only).cmp(&(&b.stable_id, b.rule, b.extra.pointer_only))
    });
    rows.dedup_by(|a, b| a.stable_id == b.stable_id);
    Ok(rows)
}
