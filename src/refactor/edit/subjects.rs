//! Resolves the arguments of a refactoring to symbols, files and packages of any platform, and to a destination.

use super::protocol::Subject;
use crate::graph::{ResolveError, Resolver, lookup, root_relative_path};
use crate::model::{join_path, relative_to};
use crate::refactor::context::RefactorContext;
use crate::refactor::{Error, Result};

/// Returns the Go file, the symbol or the package that `query` names, tried in that order. An import path, or a path
/// that starts with a dot, is never a symbol.
pub fn resolve(context: &mut RefactorContext, resolver: &Resolver, query: &str) -> Result<Subject> {
    if query.ends_with(".go") {
        let paths = [resolver.working_folder.resolve(query), root_relative_path("", query)];
        return Ok(Subject::File(match paths.into_iter().find(|path| context.source_set.file(path).is_some()) {
            Some(path) => path,
            None => context.project.graph().file(resolver.source_file(query)?).path.clone(),
        }));
    }
    let is_position = query.contains(".go:");
    let is_path = context.source_set.package_folder(query).is_some() || (query.starts_with('.') && !is_position);
    if is_path && let Some(folder) = package_folder(context, resolver, query)? {
        return Ok(Subject::Package(context.source_set.import_path(&folder)));
    }
    match context.resolve_subject(resolver, query) {
        Ok(symbol) => Ok(Subject::Symbol(symbol.id)),
        Err(error @ (Error::Resolve(ResolveError::NotFound { .. }) | Error::InDependency(_))) => {
            let folder = package_folder(context, resolver, query)?.ok_or(error)?;
            Ok(Subject::Package(context.source_set.import_path(&folder)))
        }
        Err(error) => Err(error),
    }
}

/// Returns the folder that `query` names by its path or import path, if that has Go files for any platform.
fn exact_package_folder(context: &RefactorContext, resolver: &Resolver, query: &str) -> Option<String> {
    let folder = resolver.working_folder.resolve(query);
    if context.source_set.files.iter().any(|file| file.folder() == folder) {
        return Some(folder);
    }
    context.source_set.package_folder(query).map(str::to_owned)
}

/// Returns the folder of the repository's package that `query` names, also by its name or the end of its path.
fn package_folder(context: &RefactorContext, resolver: &Resolver, query: &str) -> Result<Option<String>> {
    if let Some(folder) = exact_package_folder(context, resolver, query) {
        return Ok(Some(folder));
    }
    let graph = context.project.graph();
    let matches = lookup::packages(graph, &resolver.working_folder, query);
    if matches.iter().all(|&package| graph.package(package).is_external()) {
        return Ok(None);
    }
    Ok(graph.package(resolver.package(query)?).folder.clone())
}

/// Returns the folder that declarations are to move to. It need not exist.
pub fn destination_folder(context: &RefactorContext, resolver: &Resolver, query: &str) -> Result<String> {
    let is_bare_name = !query.contains(['/', '\\']);
    let existing = if is_bare_name {
        package_folder(context, resolver, query)?
    } else {
        exact_package_folder(context, resolver, query)
    };
    if let Some(folder) = existing {
        return Ok(folder);
    }
    let graph = context.project.graph();
    let modules = graph.catalog.modules.iter().filter(|module| !module.path.is_empty());
    let below_modules = modules.filter_map(|module| Some((relative_to(query, &module.path)?, &module.folder)));
    let reject = |cause| Err(Error::BadDestination { destination: query.to_owned(), cause });
    let root = &context.project.index.root;
    let folder = match below_modules.min_by_key(|(below, _)| below.len()) {
        Some((below, module_folder)) => root_relative_path("", &join_path(module_folder, below)),
        None if !is_bare_name && query.split('/').next().is_some_and(is_host_name) => {
            return reject("it is a dependency");
        }
        None => root.resolve(&resolver.working_folder.path, &query.replace('\\', "/")),
    };
    if relative_to(&folder, "").is_none() {
        return reject("it is outside the root");
    }
    let is_skipped_by_go = |name: &str| ["vendor", "testdata"].contains(&name) || name.starts_with(['.', '_']);
    if folder.split('/').any(is_skipped_by_go) {
        return reject("`go` leaves that folder out of `./...`");
    }
    Ok(folder)
}

/// Reports whether the first element of a path looks like that of another module's import path, such as `example.com`.
fn is_host_name(element: &str) -> bool {
    element.contains('.') && !element.starts_with('.')
}
