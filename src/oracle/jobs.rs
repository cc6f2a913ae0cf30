//! For one unit (a package, or its tests): computes its cache key, lists the files to send to the type-checking
//! helper, and turns the helper's reply into the result that is cached.
//!
//! A key hashes the unit's files and the export data of its imports. Export data holds no bodies and no positions, so
//! an edit changes the keys of importers only if it changes what they can see. The key of in-package tests
//! hashes the outline of the package (its source without function bodies), since their job reads no more than that. If
//! the package uses cgo or could not be checked, the package's whole key is hashed instead. A key names no folder of
//! the repository, so worktrees share results. A key does not cover edits in GOROOT, the module cache or the system's C
//! headers.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::cgo::CgoOutput;
use super::protocol::{DependencyApi, JobFile, JobFileRole, Reply};
use super::{CheckPlan, Gather, Interrupted, Oracle, Unit, UnitImport, UnitKind};
use crate::model::codec::{self, FORMAT_VERSION, Packed};
use crate::model::{BuildTarget, CompileProblem, Decl, DeclKind, Digest, Outline, PackageId, identifier, join_path};
use crate::repo::{Entry, EntryKind, Scan};
use crate::syntax;

/// The environment variables that affect how cgo compiles C.
const CGO_VARIABLES: [&str; 4] = ["CC", "CGO_CFLAGS", "CGO_CPPFLAGS", "PKG_CONFIG_PATH"];

/// All that type-checking one unit produced. The cache holds it under the unit's key.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CheckedUnit {
    /// The digest of the unit's export data, which is a cache entry of its own. `None` if the unit needs no export
    /// data.
    pub export: Option<Digest>,
    /// The digest of the unit's source without function bodies.
    pub outline: Digest,
    /// Each path that a file has in an `import . "path"`.
    pub dot_imports: Vec<String>,
    /// Syntax and type errors. Each names its file by base name.
    pub problems: Vec<CompileProblem>,
    /// One entry for each file that was checked as `JobFileRole::Facts`.
    pub files: Vec<FileFacts>,
    /// For a unit that was checked without function bodies, such as a dependency: its declarations as an [`Outline`],
    /// and its method sets as [`FileTypes`](crate::model::FileTypes).
    pub api: Option<(Packed, Packed)>,
    /// Each file's base name with its [`FileSummary`](crate::model::FileSummary), if summaries were requested and the
    /// unit has no errors.
    pub summaries: Vec<(String, Packed)>,
}

impl CheckedUnit {
    /// Returns the first line of the first error, as `file:line: message`.
    pub(super) fn first_problem(&self) -> Option<String> {
        let problem = self.problems.first()?;
        let message = problem.message.lines().next().unwrap_or_default();
        Some(match (problem.file.as_str(), problem.line) {
            ("", _) => message.to_owned(),
            (file, 0) => format!("{file}: {message}"),
            (file, line) => format!("{file}:{line}: {message}"),
        })
    }
}

/// What the type checker found in one file.
#[derive(Debug, Serialize, Deserialize)]
pub struct FileFacts {
    /// The file's base name.
    pub name: String,
    /// The digest of the bytes that were checked.
    pub digest: Digest,
    /// The file has a syntax error.
    pub unparsed: bool,
    /// The file's references and calls, as [`FileUses`](crate::model::FileUses).
    pub uses: Packed,
    /// The file's method sets, as [`FileTypes`](crate::model::FileTypes).
    pub types: Packed,
    /// The file's [`FileFlow`](crate::model::FileFlow). `None` if the unit has errors.
    pub flow: Option<Packed>,
}

/// The short record of a unit's check that is stored with the graph (the repository's index), so that the next update
/// of the graph can skip the unit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UnitResult {
    /// The cache key of the unit's [`CheckedUnit`]. If imports have changed since only in what the unit does not use,
    /// it is still the key from before.
    pub key: Digest,
    /// A fast hash of the unit's id, kind and folder, which is the same for every version of the unit.
    pub(super) identity_hash: u64,
    /// A fast hash of the unit's [`KeyInputs`].
    pub(super) inputs_hash: u64,
    /// A fast hash of the unit's [`KeyBasis`], which leaves out the contents of the unit's files.
    pub(super) basis_hash: u64,
    /// As in [`CheckedUnit::export`].
    pub export: Option<Digest>,
    /// As in [`CheckedUnit::outline`].
    pub(super) outline: Digest,
    /// As in [`CheckedUnit::dot_imports`].
    pub(super) dot_imports: Vec<String>,
    /// The unit's first error, or the reason why it could not be checked.
    pub problem: Option<String>,
    /// The problem comes from the environment rather than the source, so this result must not be reused.
    pub transient: bool,
}

/// Every input of a unit's cache key except the contents of the unit's own files.
#[derive(Serialize)]
struct KeyBasis<'a> {
    format: u32,
    /// As in [`Jobs::checker`].
    checker: Digest,
    arch: &'a str,
    id: &'a PackageId,
    is_dependency: bool,
    needs_export_data: bool,
    go_version: &'a str,
    /// For a package in GOROOT or the module cache, its folder, which identifies the contents of its files.
    immutable_folder: Option<&'a str>,
    files: Vec<(&'a str, JobFileRole)>,
    imports: Vec<ImportKey<'a>>,
    /// For tests, a digest of the declarations of the package under test.
    tested: Option<Digest>,
    cgo: Option<CgoKey<'a>>,
}

/// What one import contributes to a cache key.
#[derive(Serialize)]
struct ImportKey<'a> {
    path: &'a str,
    /// The imported package and the digest of its export data, or `None` if either is missing.
    resolved: Option<(&'a PackageId, Digest)>,
}

/// What cgo contributes to the cache key of a unit that imports "C".
#[derive(Serialize)]
struct CgoKey<'a> {
    target: &'a BuildTarget,
    /// The values of [`CGO_VARIABLES`].
    variables: [Option<String>; 4],
    /// A hash of the metadata of the files in [`Unit::includes`].
    includes_stamp: u64,
}

/// Every input of a unit's cache key. The key is the digest of this value.
#[derive(Serialize)]
pub struct KeyInputs<'a> {
    basis: KeyBasis<'a>,
    /// The digests of the unit's Go files, and then of its C files if it uses cgo. An entry is `None` if the scan has
    /// no digest for the file. The list is empty for an immutable unit.
    contents: Vec<Option<Digest>>,
}

impl<'a> KeyInputs<'a> {
    /// Returns a result for `unit` in which only the fast hashes are set.
    pub fn blank_result(&self, unit: &Unit) -> UnitResult {
        let identity_hash = codec::quick_hash(&(&unit.id, &unit.folder, unit.kind == UnitKind::Package));
        let basis_hash = codec::quick_hash(&self.basis);
        let inputs_hash = codec::quick_hash(&(basis_hash, &self.contents));
        UnitResult { identity_hash, basis_hash, inputs_hash, ..UnitResult::default() }
    }

    /// Replaces the export data of each import for which `earlier` returns other data. Returns those imports' paths.
    pub fn rewind_imports(&mut self, earlier: impl Fn(&PackageId, Digest) -> Option<Digest>) -> Vec<&'a str> {
        let mut paths = Vec::new();
        for import in &mut self.basis.imports {
            if let Some((package, export)) = &mut import.resolved
                && let Some(earlier) = earlier(package, *export)
            {
                *export = earlier;
                paths.push(import.path);
            }
        }
        paths
    }

    /// Replaces the export data of the package that external tests are compiled against.
    pub fn rewind_tested(&mut self, earlier: Digest) {
        self.basis.tested = Some(earlier);
    }
}

/// The context for making the keys and jobs of a plan's units. In its methods, `index` is into [`CheckPlan::units`].
#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    pub oracle: &'a Oracle<'a>,
    pub plan: &'a CheckPlan,
    pub scan: &'a Scan,
    /// Identifies the helper's sources and the Go version that compiles them.
    pub checker: Digest,
}

/// Finds a file among a folder's entries, which are sorted by name.
fn find_entry<'a>(entries: &'a [Entry], name: &str) -> Option<&'a Entry> {
    let position = entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok()?;
    Some(&entries[position])
}

impl<'a> Jobs<'a> {
    /// Returns the scanned files of a unit's folder. GOROOT and the module cache are not scanned.
    fn scanned_entries(&self, unit: &Unit) -> &'a [Entry] {
        if unit.is_immutable { &[] } else { self.scan.entries_in(&unit.folder) }
    }

    /// Returns the base name of each file of a unit, with what the helper is to do with the file.
    fn file_roles(&self, index: usize) -> impl Iterator<Item = (&'a str, JobFileRole)> + use<'a> {
        let unit = &self.plan.units[index];
        let role = if !unit.checks_bodies() {
            JobFileRole::Outline
        } else if matches!(self.oracle.gather, Gather::Errors) {
            JobFileRole::Check
        } else if self.oracle.gather.wants_summary_of(index) {
            JobFileRole::Summary
        } else {
            JobFileRole::Facts
        };
        unit.files.iter().map(move |name| (name.as_str(), role))
    }

    /// Reports whether the helper must write export data for a unit. A package of the repository other than `main` gets
    /// export data even if no package imports it yet, so that it is not checked again when it gains an importer.
    pub fn needs_export_data(unit: &Unit) -> bool {
        unit.imported || (unit.kind == UnitKind::Package && unit.name != "main")
    }

    /// Returns the inputs of a unit's cache key. `results` must be final for all the units that it depends on.
    pub fn key_inputs(&self, index: usize, results: &[UnitResult]) -> KeyInputs<'a> {
        let unit = &self.plan.units[index];
        let uses_cgo = !unit.cgo_files.is_empty();
        let resolve = |import: &UnitImport| {
            let imported = *import.unit.as_ref().ok()?;
            Some((&self.plan.units[imported].id, results[imported].export?))
        };
        let basis = KeyBasis {
            format: FORMAT_VERSION,
            checker: self.checker,
            arch: &self.oracle.target.goarch,
            id: &unit.id,
            is_dependency: !unit.checks_bodies(),
            needs_export_data: Self::needs_export_data(unit),
            go_version: &unit.go_version,
            immutable_folder: if unit.is_immutable { Some(&unit.folder) } else { None },
            files: self.file_roles(index).collect(),
            imports: unit
                .imports
                .iter()
                .map(|import| ImportKey { path: &import.path, resolved: resolve(import) })
                .collect(),
            tested: match unit.kind {
                // The outline does not cover C declarations, and a failed check may have left no outline.
                UnitKind::Tests { plain } if uses_cgo || results[plain].transient => Some(results[plain].key),
                UnitKind::Tests { plain } => Some(results[plain].outline),
                UnitKind::ExternalTests { under_test } => under_test.and_then(|tested| results[tested].export),
                _ => None,
            },
            cgo: if uses_cgo { Some(self.cgo_key(unit)) } else { None },
        };
        let entries = self.scanned_entries(unit);
        let go_files = unit.files.iter().filter_map(|name| find_entry(entries, name));
        let mut contents: Vec<_> = go_files.map(Entry::digest).collect();
        if uses_cgo {
            contents.extend(entries.iter().filter(|entry| entry.kind == EntryKind::C).map(Entry::digest));
        }
        KeyInputs { basis, contents }
    }

    fn cgo_key(&self, unit: &Unit) -> CgoKey<'a> {
        CgoKey {
            target: self.oracle.target,
            variables: CGO_VARIABLES.map(|name| self.oracle.environment.var(name)),
            includes_stamp: self.oracle.root.stamp_of_files(&unit.includes),
        }
    }

    /// Returns the files of a unit's job: for in-package tests the package's other files, then the unit's own files,
    /// then the files that cgo generated. With `outline_only`, the helper skips every function body.
    pub fn job_files(&self, index: usize, cgo: Option<&CgoOutput>, outline_only: bool) -> Vec<JobFile> {
        let unit = &self.plan.units[index];
        let job_file = |name: &str, role: JobFileRole| {
            let path = self.oracle.content_path(&join_path(&unit.folder, name));
            match cgo.and_then(|cgo| cgo.rewritten.get(name)) {
                Some(rewritten) => JobFile { path: rewritten.clone(), role, source: Some(path) },
                None => JobFile { path, role, source: None },
            }
        };
        let mut files = Vec::new();
        if let UnitKind::Tests { plain } = unit.kind {
            files.extend(self.plan.units[plain].files.iter().map(|name| job_file(name, JobFileRole::Outline)));
        }
        for (name, role) in self.file_roles(index) {
            files.push(job_file(name, if outline_only { JobFileRole::Outline } else { role }));
        }
        if let Some(cgo) = cgo {
            for path in &cgo.generated {
                files.push(JobFile { path: path.clone(), role: JobFileRole::Outline, source: None });
            }
        }
        files
    }

    /// Reports whether a reply has the facts of every file for which the job requested them.
    pub fn has_requested_facts(&self, index: usize, reply: &Reply) -> bool {
        let with_facts = reply.files.iter().filter(|file| {
            file.uses.is_some() && file.types.is_some() && (file.flow.is_some() || !reply.problems.is_empty())
        });
        let names: FxHashSet<_> = with_facts.map(|file| file.name.as_str()).collect();
        self.file_roles(index).all(|(name, role)| role != JobFileRole::Facts || names.contains(name))
    }

    /// Packs a reply for the cache. Fails if the helper read different bytes from those that the key was made from.
    pub fn pack_reply(&self, unit: &Unit, reply: Reply) -> Result<CheckedUnit, Interrupted> {
        let entries = self.scanned_entries(unit);
        let (mut files, mut summaries) = (Vec::new(), Vec::new());
        for file in reply.files {
            let scanned_digest = find_entry(entries, &file.name).and_then(Entry::digest);
            if scanned_digest.is_some_and(|digest| digest != file.digest) {
                return Err(Interrupted::SourceChanged(join_path(&unit.folder, &file.name)));
            }
            if let Some(summary) = file.summary
                && summary.is_well_formed()
            {
                summaries.push((file.name.clone(), codec::pack(&summary)));
            }
            if let (Some(uses), Some(types)) = (file.uses, file.types) {
                files.push(FileFacts {
                    name: file.name,
                    digest: file.digest,
                    flow: file.flow.as_ref().map(codec::pack),
                    unparsed: file.unparsed,
                    uses: codec::pack(&uses),
                    types: codec::pack(&types),
                });
            }
        }
        Ok(CheckedUnit {
            export: reply.export,
            outline: reply.outline.unwrap_or_default(),
            dot_imports: reply.dot_imports,
            problems: reply.problems,
            files,
            api: reply.api.map(pack_api),
            summaries,
        })
    }
}

/// Packs a dependency's declarations and method sets, as [`CheckedUnit::api`] holds them.
fn pack_api(api: DependencyApi) -> (Packed, Packed) {
    let decls = api.decls.into_iter().map(|(name, kind, ty)| dependency_decl(name, kind, ty)).collect();
    (codec::pack(&Outline { decls, ..Outline::default() }), codec::pack(&api.types))
}

/// Builds a dependency's declaration, with a signature in Go syntax, from a name such as `(*T).M` and a type such as
/// `func(n int) error`.
fn dependency_decl(name: String, kind: DeclKind, ty: String) -> Decl {
    let after_func = ty.strip_prefix("func").unwrap_or(&ty);
    let parameters =
        if kind.is_callable() { syntax::count_parameters(after_func.as_bytes()) } else { Default::default() };
    let signature = match kind {
        DeclKind::Function => format!("func {name}{after_func}"),
        DeclKind::Method => format!("func {}{after_func}", name.replacen(").", ") ", 1)),
        DeclKind::InterfaceMethod => format!("{}{after_func}", identifier(&name)),
        DeclKind::Struct => format!("type {name} struct"),
        DeclKind::Interface => format!("type {name} interface"),
        DeclKind::Type => format!("type {name} {ty}"),
        DeclKind::Alias => format!("type {name} = {ty}"),
        DeclKind::Variable => format!("var {name} {ty}"),
        DeclKind::Constant => format!("const {name} {ty}"),
        _ => ty,
    };
    Decl { name, kind, signature, parameters, ..Decl::default() }
}
