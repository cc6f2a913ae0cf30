//! Turns what `go list` says into units to check, in dependency order.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::listing::{Invocation, Listed};
use super::{Oracle, Screen, inputs, process};
use crate::model::{PackageId, folder_of, join};
use crate::repo::{Modules, Scan, Watched};

pub const CYCLE: &str = "import cycle not allowed";
/// What the code that cgo writes imports.
const CGO_IMPORTS: [&str; 3] = ["runtime/cgo", "syscall", "unsafe"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnitKind {
    /// Checked without function bodies, for its API.
    Dependency,
    /// A repository package without its tests.
    Package,
    /// The test files of a package, checked against its other declarations.
    Tests { plain: usize },
    /// The `_test` package.
    ExternalTests { under_test: Option<usize> },
    /// A package read again, to import a test variant. It needs no checking.
    Relinked { plain: usize },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Import {
    pub path: String,
    /// The unit, or why there is none.
    pub unit: Result<usize, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    pub id: PackageId,
    pub name: String,
    pub kind: UnitKind,
    /// From the root, or absolute if it is pinned.
    pub folder: String,
    /// It is in GOROOT or the module cache, where files never change.
    pub pinned: bool,
    /// Sorted. For tests, the test files alone.
    pub files: Vec<String>,
    pub cgo_files: Vec<String>,
    /// Where cgo may look for included files, but for the C files of the unit's own folder.
    pub includes: Vec<String>,
    pub imports: Vec<Import>,
    pub go_version: String,
    /// What `go list` holds against it.
    pub problem: Option<String>,
    pub(super) import_path: String,
    pub(super) invocation: usize,
    pub(super) imported: bool,
}

impl Unit {
    /// The units that must be done first.
    pub fn needs(&self) -> impl Iterator<Item = usize> + '_ {
        let other = match self.kind {
            UnitKind::Tests { plain } | UnitKind::Relinked { plain } => Some(plain),
            UnitKind::ExternalTests { under_test } => under_test,
            UnitKind::Dependency | UnitKind::Package => None,
        };
        self.imported_units().chain(other)
    }

    pub fn imported_units(&self) -> impl Iterator<Item = usize> + '_ {
        self.imports.iter().filter_map(|import| import.unit.as_ref().ok().copied())
    }

    pub fn gives_uses(&self) -> bool {
        !matches!(self.kind, UnitKind::Dependency | UnitKind::Relinked { .. })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// Each comes after all that it needs.
    pub units: Vec<Unit>,
    /// The Go files that build constraints leave out.
    pub excluded: BTreeSet<String>,
    /// Why files of these folders are in no unit.
    pub failures: BTreeMap<String, String>,
    pub watched: Watched,
    /// Something could not be listed or fetched, which another try may mend.
    pub transient: bool,
    pub(super) invocations: Vec<Invocation>,
}

type Identity = (PackageId, String, Vec<String>, Vec<Import>);

impl Plan {
    /// `ids` holds every folder of the repository that has Go files. Those outside `scope` count as dependencies.
    pub fn new(
        oracle: &Oracle,
        scan: &Scan,
        modules: &Modules,
        ids: &BTreeMap<String, PackageId>,
        scope: Option<&BTreeSet<String>>,
    ) -> Self {
        oracle.progress.stage("listing packages", 0);
        let (mut plan, screen) = (Self::default(), Screen::new(oracle.root, scan, modules));
        let mut groups: BTreeMap<Invocation, Vec<&str>> = BTreeMap::new();
        for folder in ids.keys().filter(|folder| scope.is_none_or(|scope| scope.contains(*folder))) {
            match Invocation::of(oracle, scan, modules, &screen, folder) {
                Ok(invocation) => groups.entry(invocation).or_default().push(folder),
                Err(refusal) => drop(plan.failures.insert(folder.clone(), refusal)),
            }
        }
        // These threads only wait, so they must not be those that parse meanwhile.
        let list = || {
            groups
                .into_par_iter()
                .map(|(mut invocation, folders)| (invocation.list(oracle, &folders), invocation, folders))
                .collect()
        };
        let listings: Vec<_> = match rayon::ThreadPoolBuilder::new().build() {
            Ok(pool) => pool.install(list),
            Err(_) => list(),
        };
        let (mut known, mut module_files) = (FxHashMap::default(), BTreeSet::new());
        for (listing, invocation, folders) in listings {
            plan.invocations.push(invocation);
            match listing {
                Ok(runs) => {
                    for listed in &runs {
                        module_files.extend(listed.iter().filter_map(|it| Some(it.module.as_ref()?.go_mod.clone())));
                        let by_path = listed.iter().map(|package| (package.import_path.as_str(), package)).collect();
                        let mut builder = Builder {
                            oracle,
                            scan,
                            ids,
                            own: &folders,
                            plan: &mut plan,
                            known: &mut known,
                            by_path,
                            done: FxHashMap::default(),
                            stack: Vec::new(),
                        };
                        listed.iter().for_each(|package| builder.root(package));
                    }
                }
                Err(cause) => {
                    plan.transient = true;
                    plan.failures.extend(folders.iter().map(|&folder| (folder.to_owned(), cause.clone())));
                }
            }
        }
        plan.watched = inputs::watched(oracle, scan, modules, &plan, module_files);
        plan
    }

    /// The plan of some folders alone. The other packages that they import become dependencies.
    pub fn narrowed(mut self, scope: &BTreeSet<String>) -> Self {
        let in_scope = |unit: &Unit| unit.gives_uses() && scope.contains(&unit.folder);
        let mut kept: Vec<_> = self.units.iter().map(in_scope).collect();
        for at in (0..kept.len()).rev() {
            if kept[at] {
                self.units[at].needs().for_each(|need| kept[need] = true);
            }
        }
        let places: Vec<_> =
            kept.iter().scan(0, |next, &kept| Some(std::mem::replace(next, *next + usize::from(kept)))).collect();
        let renumber = |(mut unit, _): (Unit, bool)| {
            unit.kind = match unit.kind {
                UnitKind::Package if !in_scope(&unit) => UnitKind::Dependency,
                UnitKind::Tests { plain } => UnitKind::Tests { plain: places[plain] },
                UnitKind::Relinked { plain } => UnitKind::Relinked { plain: places[plain] },
                UnitKind::ExternalTests { under_test } => {
                    UnitKind::ExternalTests { under_test: under_test.map(|at| places[at]) }
                }
                kind => kind,
            };
            unit.imports.iter_mut().filter_map(|import| import.unit.as_mut().ok()).for_each(|at| *at = places[*at]);
            unit
        };
        self.units = self.units.into_iter().zip(kept).filter(|(_, kept)| *kept).map(renumber).collect();
        self.failures.retain(|folder, _| scope.contains(folder));
        self
    }
}

/// Adds one run of `go list` to a plan. A unit that another run has added already is shared.
struct Builder<'a> {
    oracle: &'a Oracle<'a>,
    scan: &'a Scan,
    ids: &'a BTreeMap<String, PackageId>,
    /// The folders that were asked for, sorted.
    own: &'a [&'a str],
    plan: &'a mut Plan,
    known: &'a mut FxHashMap<Identity, usize>,
    by_path: FxHashMap<&'a str, &'a Listed>,
    done: FxHashMap<&'a str, Result<usize, String>>,
    /// The packages being added, each with whether it is in a cycle.
    stack: Vec<(&'a str, bool)>,
}

impl<'a> Builder<'a> {
    fn problem(&self, package: &Listed) -> Option<String> {
        let root = format!("{}{}", self.oracle.root.path().display(), std::path::MAIN_SEPARATOR);
        package.error.as_ref().map(|error| process::one_line(&error.err.replace(&root, "")))
    }

    fn root(&mut self, package: &'a Listed) {
        let named = package
            .import_path
            .strip_prefix("./")
            .map(|inner| join(&self.plan.invocations[self.plan.invocations.len() - 1].folder, inner));
        let folder = if package.dir.is_absolute() { Some(self.oracle.root.relative(&package.dir)) } else { named };
        let Some(folder) = folder.filter(|folder| self.own.binary_search(&folder.as_str()).is_ok()) else { return };
        self.plan.excluded.extend(package.ignored_go_files.iter().map(|name| join(&folder, name)));
        if let Some(problem) = self.problem(package) {
            self.plan.failures.entry(folder).or_insert(problem);
        }
        let after_tested = plain_path(package).strip_prefix(&package.for_test);
        if package.for_test.is_empty() || matches!(after_tested, Some("" | "_test")) {
            // A folder with nothing to compile has no unit.
            let _ = self.unit(&package.import_path);
        }
    }

    fn unit(&mut self, path: &str) -> Result<usize, String> {
        let Some(&package) = self.by_path.get(path) else { return Err("`go list` does not know it".to_owned()) };
        if let Some(done) = self.done.get(path) {
            return done.clone();
        }
        if let Some(start) = self.stack.iter().position(|&(open, _)| open == path) {
            self.stack[start..].iter_mut().for_each(|(_, in_cycle)| *in_cycle = true);
            return Err(CYCLE.to_owned());
        }
        self.stack.push((&package.import_path, false));
        let unit = self.add(package);
        if let (Some((_, true)), Ok(unit)) = (self.stack.pop(), &unit) {
            self.plan.units[*unit].problem = Some(CYCLE.to_owned());
        }
        self.done.insert(&package.import_path, unit.clone());
        unit
    }

    fn add(&mut self, package: &'a Listed) -> Result<usize, String> {
        let (toolchain, path) = (self.oracle.toolchain, plain_path(package));
        let in_goroot = toolchain.is_release() && package.dir.starts_with(toolchain.goroot.join("src"));
        let in_module_cache = toolchain.gomodcache.is_absolute() && package.dir.starts_with(&toolchain.gomodcache);
        let relative = self.oracle.root.relative(&package.dir);
        let own_id = self.ids.get(&relative);
        let pinned =
            own_id.is_none() && (in_module_cache || in_goroot && !package.dir.starts_with(self.oracle.root.path()));
        let folder = if pinned { package.dir.to_string_lossy().into_owned() } else { relative };

        if own_id.is_none() && package.dir.starts_with(self.oracle.root.path()) && !self.oracle.root.confines(&folder) {
            return Err(format!("{folder} is reached through a link"));
        }

        let mut files = [&package.go_files[..], &package.cgo_files[..]].concat();
        files.retain(|name| {
            own_id.is_none() || self.scan.entry(&join(&folder, name)).is_some_and(|entry| entry.digest().is_some())
        });
        files.sort();
        if files.is_empty() {
            self.plan.transient |= !package.dir.is_absolute();
            return Err(self.problem(package).unwrap_or_else(|| "it has no Go file that can be read".to_owned()));
        }

        let is_own = self.own.binary_search(&folder.as_str()).is_ok();
        let has_tests = files.iter().any(|name| name.ends_with("_test.go"));
        let mut id = own_id.cloned().unwrap_or_else(|| path.into());
        let kind = if package.for_test.is_empty() {
            if is_own { UnitKind::Package } else { UnitKind::Dependency }
        } else if has_tests && path != package.for_test {
            id = format!("{id}_test").into();
            let variant = self.unit(&format!("{0} [{0}.test]", package.for_test));
            UnitKind::ExternalTests {
                under_test: variant.ok().inspect(|&variant| self.plan.units[variant].imported = true),
            }
        } else {
            match self.unit(path) {
                Ok(plain) if has_tests => UnitKind::Tests { plain },
                Ok(plain) => UnitKind::Relinked { plain },
                Err(_) if has_tests => UnitKind::Package,
                Err(_) => UnitKind::Dependency,
            }
        };
        let imports = self.imports(package);
        match kind {
            UnitKind::Relinked { plain } if self.plan.units[plain].imports == imports => return Ok(plain),
            UnitKind::Relinked { plain } => self.plan.units[plain].imported = true,
            UnitKind::Tests { .. } => files.retain(|name| name.ends_with("_test.go")),
            _ => {}
        }

        let identity = (id.clone(), folder.clone(), files.clone(), imports.clone());
        let invocation = self.plan.invocations.len() - 1;
        if let Some(&same) = self.known.get(&identity) {
            if kind == UnitKind::Package {
                (self.plan.units[same].kind, self.plan.units[same].invocation) = (kind, invocation);
            }
            return Ok(same);
        }
        let go_version = package
            .module
            .as_ref()
            .map(|module| format!("go{}", if module.go_version.is_empty() { "1.16" } else { &module.go_version }));
        let mut includes = Vec::new();
        if !pinned && !package.cgo_files.is_empty() {
            includes.extend(self.oracle.root.includes(self.scan, &folder));
            includes.retain(|path| self.scan.entry(path).is_none() || folder_of(path) != folder);
        }
        self.known.insert(identity, self.plan.units.len());
        self.plan.units.push(Unit {
            id,
            name: package.name.clone(),
            kind,
            folder,
            pinned,
            files,
            cgo_files: package.cgo_files.clone(),
            includes,
            imports,
            go_version: go_version.unwrap_or_default(),
            problem: self.problem(package),
            import_path: path.to_owned(),
            invocation,
            imported: false,
        });
        Ok(self.plan.units.len() - 1)
    }

    fn imports(&mut self, package: &Listed) -> Vec<Import> {
        let mut resolved: BTreeMap<&str, &str> = BTreeMap::new();
        if !package.cgo_files.is_empty() {
            resolved.extend(
                CGO_IMPORTS
                    .iter()
                    .filter(|&&path| {
                        self.by_path.contains_key(path) && !self.stack.iter().any(|&(open, _)| open == path)
                    })
                    .map(|&path| (path, path)),
            );
        }
        for listed in package.imports.iter().filter(|&path| path != "C") {
            let written = package.import_map.iter().find(|(_, to)| *to == listed).map_or(listed, |(from, _)| from);
            resolved.insert(written.split(" [").next().unwrap_or(written), listed);
        }
        let import = |(path, listed): (&str, &str)| {
            let unit = self.unit(listed).inspect(|&unit| self.plan.units[unit].imported = true);
            Import { path: path.to_owned(), unit }
        };
        resolved.into_iter().map(import).collect()
    }
}

/// `p` for `p [q.test]`.
fn plain_path(package: &Listed) -> &str {
    package.import_path.split(" [").next().unwrap_or_default()
}
