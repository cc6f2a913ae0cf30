//! Finds the references to a symbol, and the symbols that a declaration refers to.

use rustc_hash::FxHashSet;

use super::Symbol;
use super::symbol::{can_select, reference_rule};
use crate::model::{DeclKind, FileId, Posting, Precision, Ref, ResolutionRule};
use crate::store::{Graph, Result};

/// One reference to a symbol.
pub struct Use<'g> {
    pub file: FileId,
    pub reference: &'g Ref,
    /// The declaration that contains the reference.
    pub owner: Symbol<'g>,
    /// How the reference was resolved, which says whether it is exact or only possible.
    pub rule: ResolutionRule,
}

/// Returns those references to `symbol` that `is_wanted` accepts, grouped by file. For a field or method `f`, they
/// include each selector `x.f` in which the type of `x` is unknown.
pub fn references_to<'g>(graph: &'g Graph, symbol: &Symbol, is_wanted: fn(&Ref) -> bool) -> Result<Vec<Use<'g>>> {
    let (id, is_member) = (&symbol.id, symbol.kind.is_member());
    let mut postings = vec![Posting::Refers(id)];
    // Only a file without types has selectors that are known by name alone.
    if is_member && graph.catalog.precision != Precision::Precise {
        postings.push(Posting::Selects(id.identifier()));
    }
    let mut found = Vec::new();
    for (file, uses) in graph.read_parts(graph.lookup(postings)?, Graph::uses)? {
        let by_id = uses.find_string(id);
        let by_name = if is_member && can_select(graph, file, id) { uses.find_string(id.identifier()) } else { None };
        for reference in &uses.refs {
            // A selector on a value of unknown type records a bare name in place of an id.
            let target = if reference.rule == ResolutionRule::SyntaxName { by_name } else { by_id };
            if target == Some(reference.target) && is_wanted(reference) {
                let rule = reference_rule(graph, file, id, reference.rule);
                found.push(Use { file, reference, owner: Symbol::enclosing(graph, file, reference.pos())?, rule });
            }
        }
    }
    Ok(found)
}

/// Returns `A` for a type that the repository declares as `type B A`, and `None` for any other symbol.
pub fn defined_from<'g>(graph: &'g Graph, ty: &Symbol) -> Result<Option<Symbol<'g>>> {
    let (DeclKind::Type, Some(file), Some(decl)) = (ty.kind, ty.file, ty.decl) else { return Ok(None) };
    // Take the last word of the declaration, without type arguments or a package: `A` in `type B pkg.A[int]`.
    let base_name = decl.signature.rsplit(' ').next().and_then(|ty| ty.split('[').next()?.rsplit('.').next());
    let uses = graph.uses(file)?;
    let reference = uses.refs.iter().find(|row| {
        row.line == decl.pos.line && row.pos() > decl.pos && Some(uses[row.target].identifier()) == base_name
    });
    reference.map(|row| Symbol::by_id(graph, &uses[row.target])).transpose()
}

/// Returns the repository's top-level declarations and methods that the declarations of `symbols` refer to, in the
/// order of their first use. The `symbols` themselves are left out.
pub fn referenced_by<'g>(graph: &'g Graph, symbols: &[Symbol]) -> Result<Vec<Symbol<'g>>> {
    let mut seen: FxHashSet<_> = symbols.iter().map(|symbol| &symbol.id).collect();
    let mut found = Vec::new();
    for (file, decl) in symbols.iter().filter_map(|symbol| symbol.file.zip(symbol.decl)) {
        let uses = graph.uses(file)?;
        for row in uses.refs.iter().filter(|row| (decl.first_line..=decl.last_line).contains(&row.line)) {
            let id = &uses[row.target];
            let is_in_repository =
                graph.find_package(id.package()).is_some_and(|package| !graph.package(package).is_external());
            if is_in_repository && !id.is_local() && seen.insert(id) {
                found.push(Symbol::by_id(graph, id)?);
            }
        }
    }
    found.retain(|symbol| symbol.file.is_some() && symbol.kind != DeclKind::Field);
    Ok(found)
}
