//! Finds the functions whose cyclomatic complexity a change has raised.

use super::diff::{ChangeKind, GraphDiff};
use crate::graph::Symbol;

/// A function that is more complex after a change than before it.
pub struct ComplexityIncrease<'g> {
    /// The declaration in the new graph: a function, a method, or a variable that holds a function literal.
    pub function: Symbol<'g>,
    /// The complexity before the change, or 0 if the function is new.
    pub old: u32,
    pub new: u32,
}

/// Returns the functions that have become more complex, in the order of `diff`. A new function counts only if it has a
/// branch, that is, a complexity above 1. It is taken to be renamed or moved if the change removes a function of the same
/// length and complexity. A change that is only planned has nothing to compare.
pub fn increases<'g>(diff: &GraphDiff<'g>) -> Vec<ComplexityIncrease<'g>> {
    let complexity_of = |symbol: &Symbol| symbol.decl.map_or(0, |decl| decl.complexity);
    let shape_of = |symbol: &Symbol| symbol.decl.map(|decl| (decl.last_line - decl.first_line, decl.complexity));
    let removals = diff.declarations.iter().filter(|change| change.new.is_none());
    let mut removed_shapes: Vec<_> = removals.filter_map(|change| change.old.as_ref()).map(shape_of).collect();
    let mut increases = Vec::new();
    for change in &diff.declarations {
        let Some(function) = &change.new else { continue };
        if change.kind == ChangeKind::Modified && change.old.is_none() {
            continue;
        }
        if change.old.is_none()
            && let Some(index) = removed_shapes.iter().position(|shape| *shape == shape_of(function))
        {
            removed_shapes.swap_remove(index);
            continue;
        }
        let old = change.old.as_ref().map_or(0, complexity_of);
        let new = complexity_of(function);
        if new > old.max(1) {
            increases.push(ComplexityIncrease { function: function.clone(), old, new });
        }
    }
    increases
}
