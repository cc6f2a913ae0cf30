//! A plan: the units to type-check, in dependency order. A unit is a package, its in-package test files, or its
//! external tests. `plan_builder.rs` makes a plan from the output of `go list`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::listing::Invocation;
use crate::model::{PackageId, folder_of};
use crate::repo::{Root, Scan, Watched};

/// The error message for each unit in an import cycle, and for the import that closes the cycle.
pub const CYCLE: &str = "import cycle not allowed";

/// What a unit holds. `plain` is the index in [`CheckPlan::units`] of the same package as it is compiled without tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnitKind {
    /// A package that is checked without function bodies, only for its API.
    Dependency,
    /// A package of the repository, without its tests. If the package has only test files, this unit holds them.
    Package,
    /// The in-package test files of a package, which are checked against the package's other declarations.
    Tests { plain: usize },
    /// The package `p_test`. `under_test` is the unit of `p [p.test]`, if `go list` has that variant.
    ExternalTests { under_test: Option<usize> },
    /// A test variant that differs from `plain` only in importing other test variants. It is not checked: the export
    /// data of `plain` is read again, against those imports.
    Relinked { plain: usize },
    /// A second unit of a dependency, in which its function bodies are checked. No stored plan has one.
    DependencyBodies,
}

/// One import of a unit.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UnitImport {
    /// The import path as the source writes it.
    pub path: String,
    /// The index of the imported unit in [`CheckPlan::units`], or the reason why the import does not resolve.
    pub unit: Result<usize, String>,
}

/// A set of files that are type-checked together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    pub id: PackageId,
    /// The name in the package clause.
    pub name: String,
    pub kind: UnitKind,
    /// Relative to the root, or absolute if the unit is immutable.
    pub folder: String,
    /// The unit is in GOROOT or the module cache, where files never change.
    pub is_immutable: bool,
    /// The base names of the Go files, sorted. [`UnitKind::Tests`] has only the test files.
    pub files: Vec<String>,
    /// The base names of the package's files that import "C".
    pub cgo_files: Vec<String>,
    /// The paths at which cgo may look for an included file, except the scanned files of the unit's own folder.
    pub includes: Vec<String>,
    pub imports: Vec<UnitImport>,
    /// The language version of the unit's module, such as `go1.22`. It is empty for the standard library, and outside
    /// any module.
    pub go_version: String,
    /// The error that `go list` reports for the package, or [`CYCLE`].
    pub problem: Option<String>,
    /// The import path that `go list` gives the package, without any ` [q.test]`.
    pub(super) import_path: String,
    /// The index in [`CheckPlan::invocations`] of the invocation that listed the unit.
    pub invocation: usize,
    /// Another unit reads this unit's export data.
    pub(super) imported: bool,
}

impl Unit {
    /// Returns the units that must be checked before this one: its imports, and the package that it tests or relinks.
    pub fn needs(&self) -> impl Iterator<Item = usize> + '_ {
        let base = match self.kind {
            UnitKind::Tests { plain } | UnitKind::Relinked { plain } => Some(plain),
            UnitKind::ExternalTests { under_test } => under_test,
            UnitKind::Dependency | UnitKind::DependencyBodies | UnitKind::Package => None,
        };
        self.imported_units().chain(base)
    }

    /// Returns the units that this unit's imports resolve to.
    pub fn imported_units(&self) -> impl Iterator<Item = usize> + '_ {
        self.imports.iter().filter_map(|import| import.unit.as_ref().ok().copied())
    }

    /// Reports whether the unit's function bodies are checked, so that it yields references and calls.
    pub fn checks_bodies(&self) -> bool {
        !matches!(self.kind, UnitKind::Dependency | UnitKind::Relinked { .. })
    }

    /// Replaces each index `i` of another unit by `new_indexes[i]`.
    pub(super) fn renumber(&mut self, new_indexes: &[usize]) {
        match &mut self.kind {
            UnitKind::Tests { plain: index }
            | UnitKind::Relinked { plain: index }
            | UnitKind::ExternalTests { under_test: Some(index) } => *index = new_indexes[*index],
            UnitKind::Dependency
            | UnitKind::DependencyBodies
            | UnitKind::Package
            | UnitKind::ExternalTests { under_test: None } => {}
        }
        for import in &mut self.imports {
            if let Ok(index) = &mut import.unit {
                *index = new_indexes[*index];
            }
        }
    }
}

/// The units to type-check for one target, and the files that are in no unit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckPlan {
    /// Each unit comes after all the units that it [needs](Unit::needs).
    pub units: Vec<Unit>,
    /// The Go files that build constraints leave out, relative to the root.
    pub excluded: BTreeSet<String>,
    /// For each folder that could not be listed or has an error, the reason why its files may be in no unit.
    pub failures: BTreeMap<String, String>,
    /// The files and folders that the plan depends on, beyond the scan (the list of the repository's source files).
    pub watched: Watched,
    /// A package could not be listed or downloaded, so planning again may give a better result.
    pub transient: bool,
    pub(super) invocations: Vec<Invocation>,
}

impl CheckPlan {
    /// Returns a flag for each unit: whether `is_root` is true of that unit, or of any of its transitive imports.
    pub fn units_importing(&self, is_root: impl Fn(&Unit) -> bool) -> Vec<bool> {
        // A unit comes after all that it imports, so one pass is enough.
        let mut imports_root = Vec::with_capacity(self.units.len());
        for unit in &self.units {
            imports_root.push(is_root(unit) || unit.imported_units().any(|imported| imports_root[imported]));
        }
        imports_root
    }

    /// Returns the plan with other units. They are given by their indexes in some plan, and include all that they need.
    pub fn with_units(self, units: BTreeMap<usize, Unit>) -> Self {
        let mut new_indexes = vec![0; units.keys().last().map_or(0, |last| last + 1)];
        for (new_index, &index) in units.keys().enumerate() {
            new_indexes[index] = new_index;
        }
        let mut units: Vec<_> = units.into_values().collect();
        for unit in &mut units {
            unit.renumber(&new_indexes);
        }
        Self { units, ..self }
    }

    /// Returns the plan for only the folders in `scope`. The other packages that they import become dependencies.
    pub fn narrowed(mut self, scope: &BTreeSet<String>) -> Self {
        let is_in_scope = |unit: &Unit| unit.checks_bodies() && scope.contains(&unit.folder);
        let mut is_kept: Vec<_> = self.units.iter().map(is_in_scope).collect();
        // A unit needs only earlier units, so one backward pass finds all that the scope needs.
        for (index, unit) in self.units.iter().enumerate().rev() {
            if is_kept[index] {
                unit.needs().for_each(|need| is_kept[need] = true);
            }
        }
        let mut kept = BTreeMap::new();
        for (index, mut unit) in std::mem::take(&mut self.units).into_iter().enumerate() {
            if unit.kind == UnitKind::Package && !is_in_scope(&unit) {
                unit.kind = UnitKind::Dependency;
            }
            if is_kept[index] {
                kept.insert(index, unit);
            }
        }
        self.failures.retain(|folder, _| scope.contains(folder));
        self.with_units(kept)
    }
}

/// Returns [`Unit::includes`] for the package in a folder.
pub(super) fn includes_of(root: &Root, scan: &Scan, folder: &str) -> Vec<String> {
    let includes = root.includes(scan, folder).into_iter();
    includes.filter(|path| scan.entry(path).is_none() || folder_of(path) != folder).collect()
}
