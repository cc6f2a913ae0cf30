//! Tells a misspelt name in a rule from the name of something that the repository merely does not use yet.
//!
//! A rule may forbid a package that nothing imports, and the graph knows nothing of such a package. The standard
//! library is looked up in GOROOT. Any other path could exist, unless it is one typo away from an imported path.

use std::fs;
use std::path::Path;

use crate::graph::Symbol;
use crate::model::{FileRole, SymbolId, has_domain, relative_to};
use crate::repo::config::nearest;
use crate::repo::tokens::tokens;
use crate::store::Graph;
use crate::{index, store};

/// The shortest element of an import path in which one wrong letter is taken for a typo. Shorter names, such as `sqs`
/// and `sns`, often differ by one letter.
const MIN_TYPO_LENGTH: usize = 5;

/// Returns why `id` cannot exist, or `None` if it could. It names a package that the repository does not import, or a
/// symbol of such a package.
pub fn of_unimported(index: &index::Index, graph: &Graph, id: &str) -> Option<String> {
    let (id, catalog) = (SymbolId::from(id), &graph.catalog);
    let package = if id.is_qualified() { id.package() } else { &id };
    if has_domain(package) || catalog.is_in_lookalike_module(package) {
        let mut known = catalog.packages.iter().map(|known| known.import_path());
        if graph.find_package(package).is_some() {
            return None;
        }
        let meant = known.find(|known| is_typo(package, known))?;
        return Some(format!("no file imports {package}, which looks like a misspelling of {meant}"));
    }
    let sources = index.toolchain().as_ref().ok()?.goroot.join("src");
    let folder = sources.join(package);
    if folder.is_dir() {
        if id.is_qualified() && !mentions(&folder, id.identifier()) {
            return Some(format!("the standard package {package} has no {}", id.short_name()));
        }
        return None;
    }
    // A path of one element has passed a list of names that includes those of later releases of Go.
    let (parent, name) = package.rsplit_once('/')?;
    if !sources.is_dir() {
        return None;
    }
    let entries = fs::read_dir(sources.join(parent)).into_iter().flatten().flatten();
    let siblings: Vec<_> = entries
        .filter(|entry| entry.path().is_dir())
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    let near = nearest(name, siblings.iter().map(String::as_str));
    let near = near.map(|near| format!("; the nearest is {parent}/{near}")).unwrap_or_default();
    Some(format!("the standard library has no package {package}{near}"))
}

/// Returns why no symbol's id can be or start with `id`, or `None` if one could.
pub fn of_symbol(index: &index::Index, graph: &Graph, id: &SymbolId) -> store::Result<Option<String>> {
    let Some(package) = graph.find_package(id.package()) else {
        let mut modules = graph.catalog.modules.iter().filter(|module| !module.path.is_empty());
        let is_own = modules.any(|module| relative_to(id.package(), &module.path).is_some());
        if !is_own || graph.catalog.is_in_lookalike_module(id.package()) {
            return Ok(of_unimported(index, graph, id));
        }
        let is_excluded = graph.files().any(|(_, file)| graph.catalog.import_path(file.folder()) == id.package());
        return Ok(if is_excluded { None } else { Some(format!("the repository has no package {}", id.package())) });
    };
    let declared = Symbol::in_package(graph, package)?;
    if declared.is_empty() || declared.iter().any(|symbol| symbol.id.starts_with(&**id)) {
        return Ok(None);
    }
    // The files of another platform may declare it.
    let Some(folder) = &graph.package(package).folder else {
        return Ok(if has_domain(id.package()) { None } else { of_unimported(index, graph, id) });
    };
    for (file, _) in graph.files().filter(|(_, file)| file.role == FileRole::Excluded && file.folder() == folder) {
        if graph.mentions(file)?.line_of(id.identifier()).is_some() {
            return Ok(None);
        }
    }
    Ok(Some(format!("there is no {id}")))
}

/// Reports whether two import paths differ by one typo. Paths that differ in a version or in case are both real often
/// enough, as when a rule forbids a module's old name.
fn is_typo(written: &str, known: &str) -> bool {
    let without_digits = |path: &str| path.to_lowercase().replace(|c: char| c.is_ascii_digit(), "");
    let differing = written.split('/').zip(known.split('/')).find(|(a, b)| a != b);
    differing.is_some_and(|(_, element)| element.len() >= MIN_TYPO_LENGTH)
        && strsim::damerau_levenshtein(written, known) == 1
        && without_digits(written) != without_digits(known)
}

/// Reports whether a Go file of any platform in `folder` has `identifier` as a token.
fn mentions(folder: &Path, identifier: &str) -> bool {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "go")).any(|path| {
        let text = fs::read(path).unwrap_or_default();
        tokens(&text).any(|token| token.text(&text) == identifier.as_bytes())
    })
}
