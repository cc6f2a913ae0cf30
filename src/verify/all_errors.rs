//! Lists every compile error of a project, for when there is no earlier version to compare it with.

use super::build_checks::build_errors;
use super::error_reach::{drop_redundant_errors, split_by_reach};
use super::{NewError, OldErrorMatcher, OverlayCheck, SourceSet};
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

        drop_redundant_errors(&mut errors, &source_set);
        let (near_edits, elsewhere) = split_by_reach(errors, &source_set, edited_paths);
        Ok(Self { near_edits, elsewhere })
    }
}
