//! Compares two versions of a source tree, and reports the compile errors that only the later version has.
//!
//! The check has four steps:
//!
//! 1. Mark the files that the change can break, on each target (a platform with its build tags).
//! 2. Type-check the folders of the marked files in the later tree.
//! 3. Where that finds errors, type-check the earlier tree too, and subtract its errors.
//! 4. Add the new errors that `go build` reports and the type checker does not, such as a misused `//go:embed`.
//!
//! Whatever cannot be checked is reported as a blind spot: a note on what the analysis could not see.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::CheckedTarget;
use super::build_checks::{build_errors, dependency_embed_errors};
use super::compile_errors::{CompileErrors, UncheckedCode, compile_errors};
use super::edited_file::mark_edited_file;
use super::error_reach::drop_redundant_errors;
use super::old_errors::OldErrorMatcher;
use super::recheck_scope::RecheckScope;
use super::report::{CheckReport, NewError};
use super::source_set::{SourceFile, SourceSet};
use crate::index::{BuildInputs, Error, FolderSet, Index, in_own_thread_pool};
use crate::model::{
    BlindSpot, BlindSpotKind, BuildTarget, BuildUse, CompileProblem, ImportingDependencies, base_name, folder_of,
    join_path, relative_to,
};
use crate::repo::{EntryKind, Platforms, TargetSet};
use crate::store::Graph;

/// A comparison of two source trees. They differ only in their overlays, the files that are replaced in memory.
pub struct OverlayCheck<'a> {
    pub before: &'a Index<'a>,
    pub after: &'a Index<'a>,
    /// The graph of one of the two trees.
    pub graph: &'a Graph,
    pub old_errors: OldErrorMatcher<'a>,
}

/// The folders that need special treatment because of changed files other than the repository's own Go source.
#[derive(Default)]
struct OtherInputChanges {
    /// The folders of the vendored and replaced packages that have changed. Unlike other dependencies, they are checked
    /// with their function bodies.
    edited_dependencies: FolderSet,
    /// The folders that include a changed file which the C compiler reads from disk. No overlay can restore the earlier
    /// version of such a file, so the earlier errors of these folders cannot be known.
    without_baseline: FolderSet,
}

/// The result of checking one target.
struct TargetResult {
    new_errors: Vec<NewError>,
    /// The code that may have unreported errors, including the places that had an error before the change.
    unchecked: Vec<UncheckedCode>,
    /// The files that the `go` command excluded from the build.
    excluded_files: BTreeSet<String>,
}

impl OverlayCheck<'_> {
    /// Runs the check. `exhaustive_targets` chooses the targets on which every affected folder is checked. On other
    /// targets, a folder may be skipped if an earlier target covers it (see [`RecheckScope::scopes`]).
    pub fn run(&self, exhaustive_targets: impl Fn(&SourceSet) -> TargetSet) -> Result<CheckReport, Error> {
        let _span = tracing::info_span!("verify").entered();
        let changed_paths = self.changed_paths();
        let (go_paths, other_paths): (Vec<&str>, Vec<&str>) =
            changed_paths.iter().partition(|path| self.is_own_go_source(path));
        let read_old = |path: &&str| Some(SourceFile::new(path, self.before.root.read(path).ok()?));
        let mut old_files: Vec<_> = go_paths.iter().filter_map(read_old).collect();
        let source_set = SourceSet::new(self.after, self.graph, &mut old_files)?;

        let mut recheck = RecheckScope::new(&source_set);
        let mut report = CheckReport::default();
        let mut packages_with_api_change = BTreeSet::new();
        for path in go_paths {
            let (old, new) = (old_files.iter().find(|file| file.path == path), source_set.file(path));
            let has_exported_change = mark_edited_file(&source_set, &mut recheck, old, new);
            if has_exported_change {
                packages_with_api_change.insert(source_set.import_path(folder_of(path)));
            }
            report.blind_spots.extend(cgo_flags_blind_spot(old, new));
        }
        self.mark_users_of_importing_dependencies(&mut recheck, &packages_with_api_change);
        let other_inputs = self.mark_users_of_other_files(&other_paths, &mut recheck, &mut report)?;

        self.check_marked_files(&source_set, &recheck, exhaustive_targets(&source_set), &other_inputs, &mut report)?;
        report.errors.extend(self.new_build_errors(&source_set, &changed_paths));
        for folder in &other_inputs.edited_dependencies {
            report.errors.extend(self.new_dependency_embed_errors(&source_set, folder));
        }
        drop_redundant_errors(&mut report.errors, &source_set);
        self.after.cache.trim();
        Ok(report)
    }

    /// Type-checks every folder of the later tree, whose files are `source_set`, and subtracts no old errors.
    pub(super) fn check_without_baseline(&self, source_set: &SourceSet) -> Result<Vec<NewError>, Error> {
        let mut recheck = RecheckScope::new(source_set);
        recheck.mark_files(TargetSet::ALL, SourceFile::is_built);
        let without_baseline = source_set.files.iter().map(|file| file.folder().to_owned()).collect();
        let other_inputs = OtherInputChanges { without_baseline, ..OtherInputChanges::default() };
        let mut report = CheckReport::default();
        self.check_marked_files(source_set, &recheck, source_set.platforms.main_systems(), &other_inputs, &mut report)?;
        Ok(report.errors)
    }

    /// Returns the paths whose contents differ between the two trees.
    fn changed_paths(&self) -> BTreeSet<&str> {
        let paths = self.before.root.overlay().paths().chain(self.after.root.overlay().paths());
        let differs = |path: &&str| self.before.root.read(path).ok() != self.after.root.read(path).ok();
        paths.filter(differs).collect()
    }

    /// Reports whether `path` is a Go file of the repository's own packages in either tree. A vendored file is not.
    fn is_own_go_source(&self, path: &str) -> bool {
        path.ends_with(".go") && [self.before, self.after].iter().any(|tree| tree.files().entry(path).is_some())
    }

    /// Marks the files whose build reads any of `paths`, the changed files that are not the repository's own Go source.
    /// Adds the data files among them, and blind spots for those that cannot be checked, to `report`.
    fn mark_users_of_other_files(
        &self,
        paths: &[&str],
        recheck: &mut RecheckScope,
        report: &mut CheckReport,
    ) -> Result<OtherInputChanges, Error> {
        let inputs = BuildInputs::new(&[(self.before, self.graph), (self.after, self.graph)], paths)?;
        let mut changes = OtherInputChanges::default();
        for &path in paths {
            let build_uses = inputs.build_uses(path);
            if build_uses.is_empty() {
                report.data_files.push(path.to_owned());
            }
            let is_assembly = || EntryKind::of(base_name(path)) == Some(EntryKind::Assembly);
            let blind_spot =
                |kind, message: &str| BlindSpot { kind, file: path.to_owned(), line: 0, message: message.to_owned() };
            if self.is_deleted_last_go_mod(path) {
                let message = "is gone, and `go build` refuses packages that are in no module";
                report.mark_inconclusive(blind_spot(BlindSpotKind::BuildInput, message));
            }
            for build_use in build_uses {
                match build_use {
                    BuildUse::Modules(module_folder) => recheck.mark_files(TargetSet::ALL, |file| {
                        module_folder.as_ref().is_none_or(|folder| relative_to(&file.path, folder).is_some())
                    }),
                    BuildUse::Dependency { folder, .. } => {
                        recheck.mark_files(TargetSet::ALL, SourceFile::is_built);
                        changes.edited_dependencies.insert(folder);
                    }
                    BuildUse::Package(folder) => {
                        recheck.mark_files(TargetSet::OWN, |file| file.is_built() && file.folder() == folder);
                        let is_read_from_disk = folder_of(path) != folder || EntryKind::of(base_name(path)).is_none();
                        let kind = if is_assembly() { BlindSpotKind::Assembly } else { BlindSpotKind::BuildInput };
                        if is_read_from_disk && self.after.root.replacement(path).is_some() {
                            let message = "is read from the disk by the C compiler; apply the patch first";
                            report.mark_inconclusive(blind_spot(kind, message));
                        } else {
                            let message = "has changed, and only Go is checked; run `go build`";
                            report.blind_spots.push(blind_spot(kind, message));
                        }
                        if is_read_from_disk {
                            changes.without_baseline.insert(folder);
                        }
                    }
                }
            }
        }
        Ok(changes)
    }

    /// Marks the files that import a dependency which in turn imports one of `packages`, directly or not. A dependency
    /// is only checked along with a file that imports it.
    fn mark_users_of_importing_dependencies(&self, recheck: &mut RecheckScope, packages: &BTreeSet<String>) {
        let graph = self.graph;
        let importing = ImportingDependencies::new(&graph.catalog.packages)
            .of(packages.iter().filter_map(|id| graph.find_package(id)));
        let dependencies: BTreeSet<&str> = importing.into_iter().map(|package| &*graph.package(package).id).collect();
        recheck.mark_files(TargetSet::OWN, |file| {
            file.targets.has_own_target() && file.header.imports.iter().any(|path| dependencies.contains(&**path))
        });
    }

    /// Reports whether `path` is a deleted `go.mod` that leaves Go files outside any module.
    fn is_deleted_last_go_mod(&self, path: &str) -> bool {
        let mut folder = folder_of(path);
        let has_go_files = || {
            let mut entries = self.after.files().entries();
            entries
                .any(|(entry_folder, entry)| entry.kind == EntryKind::Go && relative_to(entry_folder, folder).is_some())
        };
        if base_name(path) != "go.mod" || !has_go_files() {
            return false;
        }
        while !self.after.root.is_file(&join_path(folder, "go.mod")) {
            if folder.is_empty() {
                return true;
            }
            folder = folder_of(folder);
        }
        false
    }

    /// Type-checks the folders of the marked files, with the targets in parallel. Adds the new errors to `report`, and
    /// a blind spot for each marked file that no target compiled.
    fn check_marked_files(
        &self,
        source_set: &SourceSet,
        recheck: &RecheckScope,
        exhaustive_targets: TargetSet,
        other_inputs: &OtherInputChanges,
        report: &mut CheckReport,
    ) -> Result<(), Error> {
        let targets = &source_set.platforms.targets;
        let scopes: Vec<_> = recheck.scopes(exhaustive_targets).into_iter().collect();
        let check = |(target_index, scope): &(usize, FolderSet)| {
            self.check_target(source_set, &targets[*target_index], scope, other_inputs)
        };
        let results = in_own_thread_pool(|| scopes.par_iter().with_max_len(1).map(check).collect::<Vec<_>>());

        // For each marked file whose constraint selects a checked target, whether `go` did compile it on any of them.
        let mut was_compiled: BTreeMap<&str, bool> = BTreeMap::new();
        for ((target_index, scope), result) in scopes.iter().zip(results) {
            let TargetResult { new_errors, unchecked, excluded_files } = result?;
            let target = &targets[*target_index];
            for file in recheck.marked_files() {
                if file.targets.contains(*target_index) && scope.contains(file.folder()) {
                    *was_compiled.entry(&file.path).or_default() |= !excluded_files.contains(&file.path);
                }
            }
            report.checked_targets.push(CheckedTarget { target: target.clone(), folder_count: scope.len() });
            report.errors.extend(new_errors);
            for UncheckedCode { file, line, cause, is_inconclusive } in unchecked {
                let message = format!("for {target}: {cause}");
                let spot = BlindSpot { kind: BlindSpotKind::DegradedPackage, file, line, message };
                if is_inconclusive {
                    report.mark_inconclusive(spot);
                } else {
                    report.blind_spots.push(spot);
                }
            }
        }
        let is_never_compiled = |file: &&SourceFile| !file.is_built() || was_compiled.get(&*file.path) == Some(&false);
        for file in recheck.marked_files().filter(is_never_compiled) {
            match Platforms::obstacle(&targets[TargetSet::OWN_INDEX], base_name(&file.path), &file.header) {
                Some(obstacle) => report.mark_inconclusive(obstacle.blind_spot(&file.path)),
                None => report.blind_spots.push(BlindSpot {
                    kind: BlindSpotKind::ExcludedFile,
                    file: file.path.clone(),
                    line: 0,
                    message: "may be affected, but no platform or tag set builds it".to_owned(),
                }),
            }
        }
        Ok(())
    }

    /// Type-checks the folders in `scope` on one target, and separates the new errors from the preexisting ones.
    fn check_target(
        &self,
        source_set: &SourceSet,
        target: &BuildTarget,
        scope: &FolderSet,
        other_inputs: &OtherInputChanges,
    ) -> Result<TargetResult, Error> {
        let OtherInputChanges { edited_dependencies, without_baseline } = other_inputs;
        let unedited = if self.before.root.overlay().is_empty() { self.before } else { self.after };
        let CompileErrors { problems, mut unchecked, failing_folders, excluded_files } =
            compile_errors(self.after, unedited, self.graph, target, scope, edited_dependencies)?;

        // Check the failing folders in the earlier tree too, unless the graph shows that they had no errors there.
        let mut baseline_scope = failing_folders;
        let graph_describes_before = *target == self.graph.catalog.target
            && self.before.files().source_fingerprint() == self.graph.catalog.source_fingerprint;
        if graph_describes_before {
            baseline_scope.retain(|folder| !self.is_error_free_in_graph(folder));
        }
        // A failing folder outside `scope` is a dependency, which can only be checked through its importers.
        if !baseline_scope.is_subset(scope) {
            baseline_scope = scope.clone();
        }
        if self.old_errors.is_for_refactoring && !problems.is_empty() {
            // Code that had an error may have moved out of any changed folder.
            let folders = self.changed_paths().into_iter().map(folder_of);
            baseline_scope.extend(folders.filter(|folder| self.before.files().has_folder(folder)).map(str::to_owned));
        }
        baseline_scope.retain(|folder| !without_baseline.contains(folder));
        let mut old_problems = Vec::new();
        if !baseline_scope.is_empty() {
            old_problems =
                compile_errors(self.before, unedited, self.graph, target, &baseline_scope, edited_dependencies)?
                    .problems;
        }

        let with_context = |tree: &Index, problems: Vec<CompileProblem>| {
            let (mut errors, mut files) = (Vec::new(), BTreeMap::new());
            for problem in problems {
                let read = || SourceFile::new(&problem.file, tree.root.read(&problem.file).unwrap_or_default());
                let file = files.entry(problem.file.clone()).or_insert_with(read);
                let context = source_set.context_at(file, problem.pos());
                let is_in_dependency = !tree.files().has_folder(folder_of(&problem.file));
                errors.push(NewError { problem, target: target.clone(), context, is_in_dependency });
            }
            errors
        };
        let diff = self.old_errors.split(with_context(self.after, problems), with_context(self.before, old_problems));
        unchecked.extend(diff.preexisting.into_iter().map(|NewError { problem, .. }| UncheckedCode {
            cause: format!("an error that was there before may hide new ones: {}", problem.message),
            is_inconclusive: problem.is_syntax() || problem.is_missing_dependency(),
            file: problem.file,
            line: problem.line,
        }));
        Ok(TargetResult { new_errors: diff.new, unchecked, excluded_files })
    }

    /// Reports whether the graph has packages in `folder`, and all of them type-checked.
    fn is_error_free_in_graph(&self, folder: &str) -> bool {
        let all_packages = self.graph.catalog.packages.iter();
        let mut packages = all_packages.filter(|package| package.folder.as_deref() == Some(folder)).peekable();
        packages.peek().is_some() && packages.all(|package| package.problem.is_none())
    }

    /// Returns the new errors that `go build` reports and the type checker does not. It looks at the folders that have
    /// a changed file, and at every file that uses `//go:embed`, whose patterns may match files in other folders.
    fn new_build_errors(&self, source_set: &SourceSet, changed_paths: &BTreeSet<&str>) -> Vec<NewError> {
        let changed_folders: BTreeSet<_> = changed_paths.iter().map(|path| folder_of(path)).collect();
        let may_be_affected = |file: &&SourceFile| {
            file.is_built() && (changed_folders.contains(file.folder()) || file.contains("//go:embed"))
        };
        let new_errors_in = |file: &SourceFile| {
            let target = source_set.first_target(file);
            let problems = build_errors(self.after, file, source_set.outline(file), target);
            if problems.is_empty() {
                return Vec::new();
            }
            let old_file = SourceFile::new(&file.path, self.before.root.read(&file.path).unwrap_or_default());
            let old_problems = build_errors(self.before, &old_file, old_file.outline(), target);
            let with_context = |file: &SourceFile, problems: Vec<CompileProblem>| {
                let to_error = |problem: CompileProblem| NewError {
                    context: source_set.context_at(file, problem.pos()),
                    problem,
                    target: target.clone(),
                    is_in_dependency: false,
                };
                problems.into_iter().map(to_error).collect()
            };
            self.old_errors.split(with_context(file, problems), with_context(&old_file, old_problems)).new
        };
        source_set.files.par_iter().filter(may_be_affected).flat_map_iter(new_errors_in).collect()
    }

    /// Returns the new `//go:embed` errors of the vendored or replaced package in `folder`.
    fn new_dependency_embed_errors(&self, source_set: &SourceSet, folder: &str) -> Vec<NewError> {
        let target = &self.graph.catalog.target;
        let errors_in = |tree: &Index| {
            let mut errors = Vec::new();
            for (file, problems) in dependency_embed_errors(tree, folder, target) {
                for problem in problems {
                    let context = source_set.context_at(&file, problem.pos());
                    errors.push(NewError { problem, target: target.clone(), context, is_in_dependency: true });
                }
            }
            errors
        };
        self.old_errors.split(errors_in(self.after), errors_in(self.before)).new
    }
}

/// Returns a blind spot if the `#cgo` lines of a file have changed, since only the linker may notice a wrong flag.
fn cgo_flags_blind_spot(old: Option<&SourceFile>, new: Option<&SourceFile>) -> Option<BlindSpot> {
    let [old_lines, new_lines] = [old, new].map(|file| file.map_or(&[][..], |file| &file.header.cgo_directives));
    if old_lines == new_lines {
        return None;
    }
    let message = "has other #cgo lines, and nothing is linked; run `go build`".to_owned();
    Some(BlindSpot { kind: BlindSpotKind::BuildInput, file: new.or(old)?.path.clone(), line: 0, message })
}
