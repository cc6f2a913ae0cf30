//! Tells which compile errors may follow from a file, by the imports that lead to its package.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::report::NewError;
use super::source_set::SourceSet;
use crate::model::{folder_of, walk};

/// Removes the errors that repeat or follow from others.
pub(super) fn drop_redundant_errors(errors: &mut Vec<NewError>, source_set: &SourceSet) {
    // Several targets may report an error at one position. Keep the first.
    let mut seen = BTreeSet::new();
    errors.retain(|error| seen.insert((error.problem.file.clone(), error.problem.pos())));
    // The compiler stops at syntax errors, and the type errors of a partly parsed package and its importers are noise.
    let syntax_errors = errors.iter().filter(|error| error.problem.is_syntax());
    let unparsed_paths: Vec<_> = syntax_errors.map(|error| error.problem.file.clone()).collect();
    if !unparsed_paths.is_empty() {
        let (reached, others) = split_by_reach(std::mem::take(errors), source_set, &unparsed_paths);
        errors.extend(reached.into_iter().filter(|error| error.problem.is_syntax()).chain(others));
    }
}

/// Returns the errors in the folders of `paths` or in their direct and indirect importers, and then the other errors.
pub(super) fn split_by_reach(
    errors: Vec<NewError>,
    source_set: &SourceSet,
    paths: &[String],
) -> (Vec<NewError>, Vec<NewError>) {
    let mut importers: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    for file in &source_set.files {
        for import_path in &file.header.imports {
            importers.entry(import_path).or_default().push(file.folder());
        }
    }
    let importers_of = |folder: &&str| importers.get(&*source_set.import_path(folder)).into_iter().flatten().copied();
    let reached = walk::reachable(paths.iter().map(|path| folder_of(path)), importers_of);
    errors.into_iter().partition(|error| reached.contains(folder_of(&error.problem.file)))
}
