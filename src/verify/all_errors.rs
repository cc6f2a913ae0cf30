//! Lists every compile error of a project, for when there is no earlier version to compare it with.

use rustc_hash::FxHashMap;

use super::build_checks::build_errors;
use super::error_diff::drop_redundant_errors;
use super::{NewError, OldErrorMatcher, OverlayCheck, SourceSet};
use crate::model::{folder_of, walk};
use crate::project::{Project, Result};

/// The errors of all packages on all platforms and tag sets, split by whether some edits can have caused them.
pub struct AllErrors {
    /// The errors in the edited packages, and in those that import them, directly or not.
    pub near_edits: Vec<NewError>,
    pub elsewhere: Vec<NewError>,
}

impl AllErrors {
    /// Checks the whole project. `edited_paths` are relative to its root.
    pub fn of(project: &Project, edited_paths: &[String]) -> Result<Self> {
        project.require_current()?;
        let (index, graph) = (&project.index, project.graph());
        let source_set = SourceSet::new(index, graph, &mut [])?;
        let check = OverlayCheck { before: index, after: index, graph, old_errors: OldErrorMatcher::default() };
        let mut errors = check.check_without_baseline(&source_set)?;
        for file in source_set.files.iter().filter(|file| file.is_built()) {
            let target = source_set.first_target(file);
            for problem in build_errors(index, file, source_set.outline(file), target) {
                let context = source_set.context_at(file, problem.pos());
                errors.push(NewError { problem, target: target.clone(), context, is_in_dependency: false });
            }
        }
        index.cache.trim();

        // A syntax error may be old, so it hides the type errors of its own package and its importers, and no others.
        let syntax_errors = errors.iter().filter(|error| error.problem.is_syntax());
        let unparsed_paths: Vec<_> = syntax_errors.map(|error| error.problem.file.clone()).collect();
        let (mut errors, mut others) = split_by_reach(errors, &source_set, &unparsed_paths);
        drop_redundant_errors(&mut errors);
        drop_redundant_errors(&mut others);
        errors.extend(others);

        let (near_edits, elsewhere) = split_by_reach(errors, &source_set, edited_paths);
        Ok(Self { near_edits, elsewhere })
    }
}

/// Returns the errors in the folders of `paths` or in their direct and indirect importers, and then the other errors.
fn split_by_reach(errors: Vec<NewError>, source_set: &SourceSet, paths: &[String]) -> (Vec<NewError>, Vec<NewError>) {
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
