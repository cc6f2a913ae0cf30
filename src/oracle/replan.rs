//! Brings a plan up to date with added, removed and edited Go files, without running `go list` again.
//!
//! It handles only the edits whose effect on `go list` is certain: files without build constraints in packages that
//! exist, and imports of packages that the plan has. Anything that could make or remove a unit, such as a first test
//! file, a cycle, a test variant or the last import of a dependency, is left to `go list`.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{CheckPlan, Unit, UnitImport, UnitKind};
use crate::model::{BuildTarget, folder_of, join_path, may_import, walk};
use crate::repo::{Header, selects};

/// A folder of the repository in which Go files were added or removed, or had their headers edited.
pub struct EditedFolder {
    pub path: String,
    /// All the Go files that it has now, sorted by name.
    pub files: Vec<EditedFile>,
}

pub struct EditedFile {
    pub name: String,
    pub header: Header,
    /// The plan was made with this file, and its header has changed at most in its imports.
    pub is_planned: bool,
}

/// The files of a folder that the target compiles.
#[derive(Default)]
struct SelectedFiles<'a> {
    package: Vec<&'a EditedFile>,
    tests: Vec<&'a EditedFile>,
    external_tests: Vec<&'a EditedFile>,
}

fn is_test_file(name: &str) -> bool {
    name.ends_with("_test.go")
}

fn is_test_unit(unit: &Unit) -> bool {
    matches!(unit.kind, UnitKind::Tests { .. } | UnitKind::ExternalTests { .. })
}

/// Reports whether a unit is a package as it is compiled for no test in particular.
fn is_plain(unit: &Unit) -> bool {
    matches!(unit.kind, UnitKind::Package | UnitKind::Dependency)
}

/// Reports whether `go list` is sure to accept a new file, and to select it by its name alone.
fn is_selected_by_name(file: &EditedFile, folder: &EditedFolder) -> bool {
    let EditedFile { name, header, .. } = file;
    let has_ordinary_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        && folder.files.iter().filter(|other| other.name.eq_ignore_ascii_case(name)).count() == 1;
    has_ordinary_name
        && header.constraint.is_none()
        && header.plus_build_lines.is_empty()
        && !header.broken
        && !header.uses_cgo()
}

impl CheckPlan {
    /// Returns the plan that `go list` would give after the edits, or `None` if only `go list` can tell.
    pub fn after_edits(mut self, folders: &[EditedFolder], target: &BuildTarget) -> Option<Self> {
        if self.transient {
            return None;
        }
        for folder in folders {
            self.replan_folder(folder, target)?;
        }
        // A dependency that has lost its last importer would leave the plan.
        let own_units = (0..self.units.len()).filter(|&index| self.units[index].checks_bodies());
        if self.with_all_needs(own_units).len() < self.units.len() {
            return None;
        }
        self.sort_by_dependency();
        self.mark_imported_units();
        Some(self)
    }

    fn replan_folder(&mut self, folder: &EditedFolder, target: &BuildTarget) -> Option<()> {
        let indexes: Vec<_> = (0..self.units.len()).filter(|&index| self.units[index].folder == folder.path).collect();
        let units = || indexes.iter().map(|&index| &self.units[index]);
        let is_listed_cleanly = |unit: &Unit| {
            unit.problem.is_none() && unit.cgo_files.is_empty() && unit.imports.iter().all(|import| import.unit.is_ok())
        };
        let package = units().find(|unit| unit.kind == UnitKind::Package)?;
        if self.failures.contains_key(&folder.path)
            || !units().all(is_listed_cleanly)
            || package.files.iter().any(|name| is_test_file(name))
        {
            return None;
        }

        let (mut selected, mut excluded) = (SelectedFiles::default(), Vec::new());
        for file in &folder.files {
            let is_selected = match file.is_planned {
                true => units().any(|unit| unit.files.contains(&file.name)),
                false if is_selected_by_name(file, folder) => selects(target, &file.name, &file.header),
                false => return None,
            };
            match (is_test_file(&file.name), file.header.package.strip_prefix(&package.name)) {
                _ if !is_selected => excluded.push(join_path(&folder.path, &file.name)),
                (false, Some("")) => selected.package.push(file),
                (true, Some("")) => selected.tests.push(file),
                (true, Some("_test")) => selected.external_tests.push(file),
                _ => return None,
            }
        }
        let has_tests = units().any(|unit| matches!(unit.kind, UnitKind::Tests { .. }));
        let has_external_tests = units().any(|unit| matches!(unit.kind, UnitKind::ExternalTests { .. }));
        // The folder must have files for exactly the units that it had.
        if selected.package.is_empty()
            || has_tests == selected.tests.is_empty()
            || has_external_tests == selected.external_tests.is_empty()
        {
            return None;
        }

        self.excluded.retain(|path| folder_of(path) != folder.path);
        self.excluded.extend(excluded);
        for index in indexes {
            let (own, also_read) = match self.units[index].kind {
                UnitKind::Tests { .. } => (&selected.tests, &selected.package[..]),
                UnitKind::ExternalTests { .. } => (&selected.external_tests, &[][..]),
                _ => (&selected.package, &[][..]),
            };
            self.units[index].files = own.iter().map(|file| file.name.clone()).collect();
            let paths = own.iter().chain(also_read).flat_map(|file| &file.header.imports);
            self.set_imports(index, &paths.map(String::as_str).collect())?;
        }
        Some(())
    }

    /// Gives a unit the imports with these paths. Returns `None` if that may make or remove a test variant, or is an error.
    fn set_imports(&mut self, index: usize, paths: &BTreeSet<&str>) -> Option<()> {
        let old_imports = &self.units[index].imports;
        let lost = old_imports.iter().filter(|import| !paths.contains(&*import.path));
        if lost.filter_map(|import| import.unit.as_ref().ok()).any(|&imported| !is_plain(&self.units[imported])) {
            return None;
        }
        let import = |&path: &&str| match old_imports.iter().find(|import| import.path == path) {
            Some(known) => Some(known.clone()),
            None => Some(UnitImport { path: path.to_owned(), unit: Ok(self.resolve_new_import(index, path)?) }),
        };
        self.units[index].imports = paths.iter().map(import).collect::<Option<_>>()?;
        Some(())
    }

    /// Returns the unit that the unit at `index` would get by importing `path`.
    fn resolve_new_import(&self, index: usize, path: &str) -> Option<usize> {
        let importer = &self.units[index];
        let is_standard = |unit: &Unit| unit.is_immutable && unit.go_version.is_empty() && unit.import_path == path;
        let imported = match self.units.iter().position(is_standard) {
            Some(standard) => standard,
            // Another module may require another version, or none.
            None if self.is_used_by_other_invocation(index) => return None,
            None => self.import_in_invocation(importer.invocation, path)?,
        };
        let unit = &self.units[imported];
        // `may_import` goes by paths alone. It takes a module without a domain for the standard library, and a folder
        // such as `a_test` for the external tests of `a`.
        let needs_exact_rule =
            path.split('/').any(|name| name == "internal") && (is_standard(unit) || importer.folder.ends_with("_test"));
        if unit.name == "main" || unit.problem.is_some() || needs_exact_rule || !may_import(&importer.import_path, path)
        {
            return None;
        }
        // The importer must not be needed by the imported package, which is a cycle, nor by the tests of anything that
        // the imported package needs, for which `go` would make a new variant of the importer.
        let reached: FxHashSet<_> =
            self.with_all_needs([imported]).into_iter().map(|unit| &self.units[unit].folder).collect();
        let tests = (0..self.units.len())
            .filter(|&test| is_test_unit(&self.units[test]) && reached.contains(&self.units[test].folder));
        if reached.contains(&importer.folder) || self.with_all_needs(tests).contains(&index) {
            None
        } else {
            Some(imported)
        }
    }

    /// Returns the unit that an import path means to the repository's packages that one run of `go list` covers, if it is one
    /// of them or they import it.
    fn import_in_invocation(&self, invocation: usize, path: &str) -> Option<usize> {
        for (index, unit) in self.units.iter().enumerate() {
            if !unit.checks_bodies() || unit.invocation != invocation {
                continue;
            }
            let has_only_tests = unit.files.iter().all(|name| is_test_file(name));
            if unit.kind == UnitKind::Package && unit.import_path == path && !has_only_tests {
                return Some(index);
            }
            if let Some(UnitImport { unit: Ok(imported), .. }) = unit.imports.iter().find(|import| import.path == path)
                && self.units[*imported].kind == UnitKind::Dependency
            {
                return Some(*imported);
            }
        }
        None
    }

    fn is_used_by_other_invocation(&self, index: usize) -> bool {
        let is_of_other = |unit: &Unit| unit.checks_bodies() && unit.invocation != self.units[index].invocation;
        self.with_all_needs((0..self.units.len()).filter(|&other| is_of_other(&self.units[other]))).contains(&index)
    }

    /// Returns some units, with all that they need.
    fn with_all_needs(&self, units: impl IntoIterator<Item = usize>) -> FxHashSet<usize> {
        walk::reachable(units, |&unit| self.units[unit].needs())
    }

    /// Puts each unit after all that it needs. Units that are in order stay so.
    pub(super) fn sort_by_dependency(&mut self) {
        const UNPLACED: usize = usize::MAX;
        let (mut new_indexes, mut count) = (vec![UNPLACED; self.units.len()], 0);
        let mut pending: Vec<_> = (0..self.units.len()).rev().collect();
        while let Some(&index) = pending.last() {
            if let Some(need) = self.units[index].needs().find(|&need| new_indexes[need] == UNPLACED) {
                pending.push(need);
                continue;
            }
            if new_indexes[index] == UNPLACED {
                (new_indexes[index], count) = (count, count + 1);
            }
            pending.pop();
        }
        let mut placed: Vec<_> = new_indexes.iter().zip(std::mem::take(&mut self.units)).collect();
        placed.sort_by_key(|&(new_index, _)| new_index);
        for (_, mut unit) in placed {
            unit.renumber(&new_indexes);
            self.units.push(unit);
        }
    }

    fn mark_imported_units(&mut self) {
        let mut is_imported = vec![false; self.units.len()];
        for unit in &self.units {
            // In-package tests read the package's source, and not its export data.
            let is_read = |need: &usize| unit.kind != UnitKind::Tests { plain: *need };
            unit.needs().filter(is_read).for_each(|need| is_imported[need] = true);
        }
        for (unit, is_imported) in self.units.iter_mut().zip(is_imported) {
            unit.imported = is_imported;
        }
    }
}
