//! Turns the output of `go list -deps -test` into a plan: the units to type-check, in dependency order.
//!
//! A unit is a package, its in-package test files, or its external tests. `go list` writes `p [q.test]` for a test
//! variant: package `p` as it is compiled for the tests of `q`.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::listing::{Invocation, ListedPackage};
use super::plan::{CYCLE, CheckPlan, Unit, UnitImport, UnitKind, includes_of};
use super::{Oracle, SafeOverlay, inputs, process};
use crate::model::{PackageId, join_path};
use crate::repo::{Modules, Scan};

/// The packages that cgo's generated code imports.
const CGO_IMPORTS: [&str; 3] = ["runtime/cgo", "syscall", "unsafe"];

/// What one invocation listed.
struct Listing<'a> {
    invocation: Invocation,
    /// The folders that were requested, sorted.
    folders: Vec<&'a str>,
    /// The packages from each run of `go list`.
    runs: Result<Vec<Vec<ListedPackage>>, String>,
}

/// Lists the folders of each invocation, in parallel.
fn list_all<'a>(oracle: &Oracle, groups: BTreeMap<Invocation, Vec<&'a str>>) -> Vec<Listing<'a>> {
    let list_one = |(mut invocation, folders): (Invocation, Vec<&'a str>)| {
        let runs = invocation.list(oracle, &folders);
        Listing { invocation, folders, runs }
    };
    let list = || groups.into_par_iter().map(list_one).collect();
    // These threads only wait for `go`. They get their own pool, since the global one is parsing files meanwhile.
    match rayon::ThreadPoolBuilder::new().build() {
        Ok(pool) => pool.install(list),
        Err(_) => list(),
    }
}

impl CheckPlan {
    /// Runs `go list` and builds the plan.
    ///
    /// `ids` maps every folder of the repository that has Go files to its package's id. If `scope` is given, only
    /// those folders are listed, and the repository's other packages count as dependencies.
    pub fn new(
        oracle: &Oracle,
        scan: &Scan,
        modules: &Modules,
        ids: &BTreeMap<String, PackageId>,
        scope: Option<&BTreeSet<String>>,
    ) -> Self {
        oracle.progress.stage("listing packages", 0);
        let mut plan = Self::default();
        let safe_overlay = SafeOverlay::new(oracle.root, scan, modules);
        let mut groups: BTreeMap<Invocation, Vec<&str>> = BTreeMap::new();
        for folder in ids.keys().filter(|folder| scope.is_none_or(|scope| scope.contains(*folder))) {
            match Invocation::of(oracle, scan, modules, &safe_overlay, folder) {
                Ok(invocation) => groups.entry(invocation).or_default().push(folder),
                Err(refusal) => {
                    plan.failures.insert(folder.clone(), refusal);
                }
            }
        }

        let (mut by_identity, mut module_files) = (FxHashMap::default(), BTreeSet::new());
        for Listing { invocation, folders, runs } in list_all(oracle, groups) {
            let invocation_index = plan.invocations.len();
            plan.invocations.push(invocation);
            let runs = match runs {
                Ok(runs) => runs,
                Err(cause) => {
                    plan.transient = true;
                    plan.failures.extend(folders.iter().map(|&folder| (folder.to_owned(), cause.clone())));
                    continue;
                }
            };
            for packages in &runs {
                let listed_modules = packages.iter().filter_map(|package| package.module.as_ref());
                module_files.extend(listed_modules.map(|module| module.go_mod.clone()));
                let mut builder = PlanBuilder {
                    oracle,
                    scan,
                    ids,
                    requested_folders: &folders,
                    invocation: invocation_index,
                    plan: &mut plan,
                    by_identity: &mut by_identity,
                    by_path: packages.iter().map(|package| (package.import_path.as_str(), package)).collect(),
                    visited: FxHashMap::default(),
                    stack: Vec::new(),
                };
                for package in packages {
                    builder.add_if_requested(package);
                }
            }
        }
        plan.watched = inputs::watched(oracle, scan, modules, &plan, module_files);
        plan
    }
}

/// Two listed packages that agree in all of these fields share one unit.
#[derive(PartialEq, Eq, Hash)]
struct UnitIdentity {
    id: PackageId,
    folder: String,
    files: Vec<String>,
    imports: Vec<UnitImport>,
}

/// A package whose imports are still being added.
struct OpenPackage<'a> {
    import_path: &'a str,
    is_in_cycle: bool,
}

/// Adds the output of one run of `go list` to a plan, by a depth-first walk of the imports. A unit that an earlier
/// run added is shared.
struct PlanBuilder<'a> {
    oracle: &'a Oracle<'a>,
    scan: &'a Scan,
    /// The package id of each folder of the repository.
    ids: &'a BTreeMap<String, PackageId>,
    /// The folders that the invocation was asked to list, sorted.
    requested_folders: &'a [&'a str],
    /// The index of that invocation in [`CheckPlan::invocations`].
    invocation: usize,
    plan: &'a mut CheckPlan,
    /// The index of every unit in the plan, from any run.
    by_identity: &'a mut FxHashMap<UnitIdentity, usize>,
    /// This run's packages, by their import paths as `go list` writes them.
    by_path: FxHashMap<&'a str, &'a ListedPackage>,
    /// The result of [`Self::unit_for`] for each import path that has been walked.
    visited: FxHashMap<&'a str, Result<usize, String>>,
    /// The chain of imports that leads to the current package, outermost first.
    stack: Vec<OpenPackage<'a>>,
}

impl<'a> PlanBuilder<'a> {
    /// Returns the error that `go list` reports for a package, on one line, with paths relative to the root.
    fn listing_error(&self, package: &ListedPackage) -> Option<String> {
        let error = package.error.as_ref()?;
        let root = format!("{}{}", self.oracle.root.path().display(), std::path::MAIN_SEPARATOR);
        Some(process::one_line(&error.err.replace(&root, "")))
    }

    fn is_requested(&self, folder: &str) -> bool {
        self.requested_folders.binary_search(&folder).is_ok()
    }

    /// If a package is in a requested folder, records its excluded files and its error, and adds its unit with all
    /// that the unit needs.
    fn add_if_requested(&mut self, package: &'a ListedPackage) {
        let folder = if package.dir.is_absolute() {
            self.oracle.root.relative(&package.dir)
        } else if let Some(subfolder) = package.import_path.strip_prefix("./") {
            // A pattern that `go list` could not resolve comes back as the import path.
            join_path(&self.plan.invocations[self.invocation].folder, subfolder)
        } else {
            return;
        };
        if !self.is_requested(&folder) {
            return;
        }
        self.plan.excluded.extend(package.ignored_go_files.iter().map(|name| join_path(&folder, name)));
        if let Some(problem) = self.listing_error(package) {
            self.plan.failures.entry(folder).or_insert(problem);
        }
        // A variant for the tests of another package is added only when a unit imports it.
        let is_for_own_tests = matches!(plain_path(package).strip_prefix(&package.for_test), Some("" | "_test"));
        if package.for_test.is_empty() || is_for_own_tests {
            // An error here means that the folder has nothing to compile, and so gets no unit.
            let _ = self.unit_for(&package.import_path);
        }
    }

    /// Returns the index of the unit for a listed import path, adding the unit if needed, or the reason why the path
    /// has no unit.
    fn unit_for(&mut self, path: &str) -> Result<usize, String> {
        let Some(&package) = self.by_path.get(path) else { return Err("`go list` does not know it".to_owned()) };
        if let Some(result) = self.visited.get(path) {
            return result.clone();
        }
        if let Some(cycle_start) = self.stack.iter().position(|open| open.import_path == path) {
            for open in &mut self.stack[cycle_start..] {
                open.is_in_cycle = true;
            }
            return Err(CYCLE.to_owned());
        }
        self.stack.push(OpenPackage { import_path: &package.import_path, is_in_cycle: false });
        let result = self.add_unit(package);
        let is_in_cycle = self.stack.pop().is_some_and(|open| open.is_in_cycle);
        if is_in_cycle && let Ok(index) = result {
            self.plan.units[index].problem = Some(CYCLE.to_owned());
        }
        self.visited.insert(&package.import_path, result.clone());
        result
    }

    /// Calls [`Self::unit_for`], and records that the unit's export data is needed.
    fn imported_unit_for(&mut self, path: &str) -> Result<usize, String> {
        let index = self.unit_for(path)?;
        self.plan.units[index].imported = true;
        Ok(index)
    }

    /// Reports whether a package is in the module cache, or in the GOROOT of a release and outside the root.
    fn is_immutable(&self, package: &ListedPackage) -> bool {
        let toolchain = self.oracle.toolchain;
        let in_goroot = toolchain.is_release() && package.dir.starts_with(toolchain.goroot.join("src"));
        let in_module_cache = toolchain.gomodcache.is_absolute() && package.dir.starts_with(&toolchain.gomodcache);
        in_module_cache || (in_goroot && !package.dir.starts_with(self.oracle.root.path()))
    }

    /// Adds the units that a package needs and then the package's own, unless the plan has an identical unit. Returns
    /// the index of the package's unit.
    fn add_unit(&mut self, package: &'a ListedPackage) -> Result<usize, String> {
        let (root, path) = (self.oracle.root, plain_path(package));
        let relative = root.relative(&package.dir);
        let repository_id = self.ids.get(&relative);
        let is_immutable = repository_id.is_none() && self.is_immutable(package);
        let folder = if is_immutable { package.dir.to_string_lossy().into_owned() } else { relative };

        if repository_id.is_none() && package.dir.starts_with(root.path()) && !root.confines(&folder) {
            return Err(format!("{folder} is reached through a link"));
        }

        let mut files = [&package.go_files[..], &package.cgo_files[..]].concat();
        if repository_id.is_some() {
            // Keep only the files that the scan could read.
            files.retain(|name| {
                self.scan.entry(&join_path(&folder, name)).is_some_and(|entry| entry.digest().is_some())
            });
        }
        files.sort();
        if files.is_empty() {
            // A package without a folder was not found, perhaps because its download failed.
            self.plan.transient |= !package.dir.is_absolute();
            return Err(self.listing_error(package).unwrap_or_else(|| "it has no Go file that can be read".to_owned()));
        }

        let has_tests = files.iter().any(|name| name.ends_with("_test.go"));
        let mut id = repository_id.cloned().unwrap_or_else(|| path.into());
        let kind = if package.for_test.is_empty() {
            if self.is_requested(&folder) { UnitKind::Package } else { UnitKind::Dependency }
        } else if has_tests && path != package.for_test {
            id = format!("{id}_test").into();
            let under_test = self.imported_unit_for(&format!("{0} [{0}.test]", package.for_test)).ok();
            UnitKind::ExternalTests { under_test }
        } else {
            match self.unit_for(path) {
                Ok(plain) if has_tests => UnitKind::Tests { plain },
                Ok(plain) => UnitKind::Relinked { plain },
                // The plain package has no unit, as when the folder has only test files.
                Err(_) if has_tests => UnitKind::Package,
                Err(_) => UnitKind::Dependency,
            }
        };
        let imports = self.resolve_imports(package);
        match kind {
            UnitKind::Relinked { plain } if self.plan.units[plain].imports == imports => return Ok(plain),
            UnitKind::Relinked { plain } => self.plan.units[plain].imported = true,
            UnitKind::Tests { .. } => files.retain(|name| name.ends_with("_test.go")),
            _ => {}
        }

        let identity =
            UnitIdentity { id: id.clone(), folder: folder.clone(), files: files.clone(), imports: imports.clone() };
        if let Some(&index) = self.by_identity.get(&identity) {
            // An earlier invocation may have added the package as a mere dependency.
            if kind == UnitKind::Package {
                let existing = &mut self.plan.units[index];
                existing.kind = kind;
                existing.invocation = self.invocation;
            }
            return Ok(index);
        }
        let go_version = match &package.module {
            // `go` assumes 1.16 for a `go.mod` without a `go` line.
            Some(module) if module.go_version.is_empty() => "go1.16".to_owned(),
            Some(module) => format!("go{}", module.go_version),
            None => String::new(),
        };
        let has_editable_cgo = !is_immutable && !package.cgo_files.is_empty();
        let includes = if has_editable_cgo { includes_of(root, self.scan, &folder) } else { Vec::new() };
        let index = self.plan.units.len();
        self.by_identity.insert(identity, index);
        self.plan.units.push(Unit {
            id,
            name: package.name.clone(),
            kind,
            folder,
            is_immutable,
            files,
            cgo_files: package.cgo_files.clone(),
            includes,
            imports,
            go_version,
            problem: self.listing_error(package),
            import_path: path.to_owned(),
            invocation: self.invocation,
            imported: false,
        });
        Ok(index)
    }

    /// Adds the units that a package imports, and returns its imports sorted by path.
    fn resolve_imports(&mut self, package: &ListedPackage) -> Vec<UnitImport> {
        // Maps each path as the source writes it to the path that `go list` resolved it to.
        let mut listed_paths: BTreeMap<&str, &str> = BTreeMap::new();
        if !package.cgo_files.is_empty() {
            for path in CGO_IMPORTS {
                // An implicit import must not close a cycle, as it would in runtime/cgo itself.
                let is_open = self.stack.iter().any(|open| open.import_path == path);
                if self.by_path.contains_key(path) && !is_open {
                    listed_paths.insert(path, path);
                }
            }
        }
        for listed in package.imports.iter().filter(|&path| path != "C") {
            let written = package.import_map.iter().find(|(_, to)| *to == listed).map_or(listed, |(from, _)| from);
            listed_paths.insert(without_variant(written), listed);
        }
        let import =
            |(path, listed): (&str, &str)| UnitImport { path: path.to_owned(), unit: self.imported_unit_for(listed) };
        listed_paths.into_iter().map(import).collect()
    }
}

/// Returns a package's import path without the suffix of a test variant.
fn plain_path(package: &ListedPackage) -> &str {
    without_variant(&package.import_path)
}

/// Returns `p` for both `p` and `p [q.test]`.
fn without_variant(import_path: &str) -> &str {
    import_path.split_once(" [").map_or(import_path, |(plain, _)| plain)
}
