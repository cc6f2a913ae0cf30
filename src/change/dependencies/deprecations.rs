//! Finds what the repository uses of a dependency, and the new version marks as deprecated.

use std::collections::BTreeSet;

use crate::change::diff::GraphDiff;
use crate::graph::Symbol;
use crate::graph::ref_graph::RefGraph;
use crate::model::{PackageId, SymbolId};
use crate::store::{Graph, Result};

/// A declaration or a package whose doc comment has gained a `Deprecated:` paragraph.
pub struct Deprecation {
    pub package: PackageId,
    /// `None` if the package itself is deprecated.
    pub symbol: Option<SymbolId>,
    /// The paragraph, on one line and without `Deprecated:`.
    pub notice: String,
    /// The repository's declarations that use it.
    pub users: BTreeSet<SymbolId>,
}

fn notice_in(doc: &str) -> Option<String> {
    let paragraph = doc.split("\n\n").find_map(|paragraph| paragraph.trim_start().strip_prefix("Deprecated:"))?;
    Some(paragraph.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn notice_of_symbol(graph: &Graph, id: &SymbolId) -> Result<Option<String>> {
    Ok(Symbol::by_id(graph, id)?.decl.and_then(|decl| notice_in(&decl.doc)))
}

fn notice_of_package(graph: &Graph, id: &str) -> Result<Option<String>> {
    for file in graph.find_package(id).into_iter().flat_map(|package| graph.files_of(package)) {
        if let Some(notice) = notice_in(&graph.outline(file)?.doc) {
            return Ok(Some(notice));
        }
    }
    Ok(None)
}

/// Returns the new deprecations in `packages`, which `diff` compares. `own` has the references of the repository alone.
pub fn new_deprecations(diff: &GraphDiff, packages: &BTreeSet<&PackageId>, own: &RefGraph) -> Result<Vec<Deprecation>> {
    let mut found = Vec::new();
    for &package in packages {
        let mut package_users = BTreeSet::new();
        for (node, symbol) in own.symbols().filter(|(_, symbol)| symbol.id.package() == &**package) {
            let users = own.edges_to(node).filter_map(|edge| own.enclosing_symbol(edge.from));
            let users: BTreeSet<_> = users.map(|user| user.id.clone()).collect();
            package_users.extend(users.iter().cloned());
            if let Some(notice) = notice_of_symbol(diff.new, &symbol.id)?
                && notice_of_symbol(diff.old, &symbol.id)?.is_none()
            {
                found.push(Deprecation { package: package.clone(), symbol: Some(symbol.id.clone()), notice, users });
            }
        }
        if !package_users.is_empty()
            && let Some(notice) = notice_of_package(diff.new, package)?
            && notice_of_package(diff.old, package)?.is_none()
        {
            found.push(Deprecation { package: package.clone(), symbol: None, notice, users: package_users });
        }
    }
    found.sort_by(|a, b| (&a.package, &a.symbol).cmp(&(&b.package, &b.symbol)));
    Ok(found)
}
