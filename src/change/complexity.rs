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

/// What a function keeps when it is renamed or moved.
#[derive(PartialEq)]
struct Shape<'g> {
    /// The signature after the function's name.
    parameters_and_results: &'g str,
    lines: u32,
    complexity: u32,
}

impl<'g> Shape<'g> {
    fn of(function: &Symbol<'g>) -> Option<Self> {
        let decl = function.decl?;
        let (_, parameters_and_results) = decl.signature.split_once(&format!(" {}", function.id.identifier()))?;
        Some(Self { parameters_and_results, lines: decl.last_line - decl.first_line, complexity: decl.complexity })
    }
}

/// Returns the functions that have become more complex, in the order of `diff`. A new function counts only if it has a
/// branch, that is, a complexity above 1. It is taken to be renamed or moved if the change removes a function with the
/// same parameters, results, length and complexity. A change that is only planned has nothing to compare.
pub fn increases<'g>(diff: &GraphDiff<'g>) -> Vec<ComplexityIncrease<'g>> {
    let complexity_of = |symbol: &Symbol| symbol.decl.map_or(0, |decl| decl.complexity);
    let removals = diff.declarations.iter().filter(|change| change.new.is_none());
    let mut removed_shapes: Vec<_> = removals.filter_map(|change| change.old.as_ref()).filter_map(Shape::of).collect();
    let mut increases = Vec::new();
    for change in &diff.declarations {
        let Some(function) = &change.new else { continue };
        if change.kind == ChangeKind::Modified && change.old.is_none() {
            continue;
        }
        if change.old.is_none()
            && let Some(shape) = Shape::of(function)
            && let Some(index) = removed_shapes.iter().position(|removed| *removed == shape)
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
