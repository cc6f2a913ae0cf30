//! One unit's key, its job and its result.
//!
//! A key hashes the unit's files and the export data of its imports. Export data
//! holds no bodies and no positions, so an edit is rechecked only as far as it
//! changes what importers can see. Tests are keyed by the outline of the files
//! that they test, which is all that their job reads of those. A key names no
//! folder of the repository, so worktrees share results. It misses edits in
//! GOROOT, the module cache and the system's C headers.

use serde::{Deserialize, Serialize};

use super::cgo::Translation;
use super::protocol::{Api, FileRole, JobFile, Reply};
use super::{Gather, Interrupted, Oracle, Plan, Unit, UnitKind};
use crate::model::codec::{self, FORMAT_VERSION, Packed};
use crate::model::{Decl, Digest, Kind, Outline, PackageId, Problem, Summary, Target, identifier, join};
use crate::repo::{Entry, EntryKind, Scan};
use crate::syntax;

/// What the cache holds under a key.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Checked {
    pub export: Option<Digest>,
    pub outline: Digest,
    /// With their files' base names.
    pub problems: Vec<Problem>,
    pub files: Vec<FileFacts>,
    /// A dependency's [`Outline`] and [`Types`](crate::model::Types).
    pub api: Option<(Packed, Packed)>,
    /// Each [`Summary`] with its file's base name.
    pub summaries: Vec<(String, Packed)>,
}

impl Checked {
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

#[derive(Debug, Serialize, Deserialize)]
pub struct FileFacts {
    pub name: String,
    pub unparsed: bool,
    pub uses: Packed,
    pub types: Packed,
}

/// What a graph remembers of a unit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct UnitResult {
    pub key: Digest,
    /// Quick hashes of all the key's inputs, and of all but the files' contents.
    pub(super) inputs: u64,
    pub(super) basis: u64,
    pub export: Option<Digest>,
    pub(super) outline: Digest,
    pub problem: Option<String>,
    /// The problem is the environment's, and the result must not be reused.
    pub transient: bool,
}

#[derive(Serialize)]
struct Basis<'a> {
    format: u32,
    checker: Digest,
    arch: &'a str,
    id: &'a PackageId,
    dependency: bool,
    export: bool,
    go_version: &'a str,
    pinned_at: Option<&'a str>,
    files: Vec<(&'a str, FileRole)>,
    imports: Vec<(&'a str, Option<(&'a PackageId, Digest)>)>,
    /// The declarations under test.
    tested: Option<Digest>,
    /// The target, the C compiler's settings, and the stamps of the files that the package includes.
    cgo: Option<(&'a Target, [Option<String>; 4], u64)>,
}

#[derive(Serialize)]
pub struct Inputs<'a> {
    basis: Basis<'a>,
    contents: Vec<Option<Digest>>,
}

impl Inputs<'_> {
    /// A result with nothing but its quick hashes.
    pub fn blank_result(&self) -> UnitResult {
        let basis = codec::quick_hash(&self.basis);
        UnitResult { basis, inputs: codec::quick_hash(&(basis, &self.contents)), ..UnitResult::default() }
    }
}

#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    pub oracle: &'a Oracle<'a>,
    pub plan: &'a Plan,
    pub scan: &'a Scan,
    pub checker: Digest,
}

fn entry<'a>(entries: &'a [Entry], name: &str) -> Option<&'a Entry> {
    entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok().map(|at| &entries[at])
}

impl<'a> Jobs<'a> {
    fn entries(&self, unit: &Unit) -> &'a [Entry] {
        if unit.pinned { &[] } else { self.scan.entries_in(&unit.folder) }
    }

    fn roles(&self, at: usize) -> impl Iterator<Item = (&'a str, FileRole)> + use<'a> {
        let unit = &self.plan.units[at];
        let role = match self.oracle.gather {
            _ if !unit.gives_uses() => FileRole::Outline,
            Gather::Errors => FileRole::Check,
            gather if gather.summarizes(at) => FileRole::Summary,
            _ => FileRole::Facts,
        };
        unit.files.iter().map(move |name| (name.as_str(), role))
    }

    /// A package that nothing imports yet has export data too, so that gaining an importer does not recheck it.
    pub fn exports(unit: &Unit) -> bool {
        unit.imported || unit.kind == UnitKind::Package && unit.name != "main"
    }

    pub fn inputs(&self, at: usize, results: &[UnitResult]) -> Inputs<'a> {
        let unit = &self.plan.units[at];
        let (entries, cgo) = (self.entries(unit), !unit.cgo_files.is_empty());
        let import = |at: usize| Some((&self.plan.units[at].id, results[at].export?));
        let basis = Basis {
            format: FORMAT_VERSION,
            checker: self.checker,
            arch: &self.oracle.target.goarch,
            id: &unit.id,
            dependency: !unit.gives_uses(),
            export: Self::exports(unit),
            go_version: &unit.go_version,
            pinned_at: unit.pinned.then_some(&unit.folder),
            files: self.roles(at).collect(),
            imports: unit
                .imports
                .iter()
                .map(|each| (each.path.as_str(), each.unit.as_ref().ok().and_then(|&at| import(at))))
                .collect(),
            tested: match unit.kind {
                // C's declarations are in no outline.
                UnitKind::Tests { plain } if cgo || results[plain].transient => Some(results[plain].key),
                UnitKind::Tests { plain } => Some(results[plain].outline),
                UnitKind::ExternalTests { under_test } => under_test.and_then(|at| results[at].export),
                _ => None,
            },
            cgo: cgo.then(|| {
                let settings = ["CC", "CGO_CFLAGS", "CGO_CPPFLAGS", "PKG_CONFIG_PATH"];
                let included = self.oracle.root.stamp_of_files(&unit.includes);
                (self.oracle.target, settings.map(|name| self.oracle.environment.var(name)), included)
            }),
        };
        let sources = unit.files.iter().filter_map(|name| entry(entries, name));
        let c_files = entries.iter().filter(|entry| cgo && entry.kind == EntryKind::C);
        Inputs { basis, contents: sources.chain(c_files).map(Entry::digest).collect() }
    }

    pub fn files(&self, at: usize, translation: Option<&Translation>, outline_only: bool) -> Vec<JobFile> {
        let unit = &self.plan.units[at];
        let path = |name: &str| self.oracle.readable(&join(&unit.folder, name));
        let tested = match unit.kind {
            UnitKind::Tests { plain } => &self.plan.units[plain].files[..],
            _ => &[],
        };
        let file = |(name, role): (&str, FileRole)| {
            let role = if outline_only { FileRole::Outline } else { role };
            match translation.and_then(|translation| translation.rewritten.get(name)) {
                Some(rewritten) => JobFile { path: rewritten.clone(), role, source: Some(path(name)) },
                None => JobFile { path: path(name), role, source: None },
            }
        };
        let glue = translation.iter().flat_map(|translation| &translation.glue);
        let glue = glue.map(|path| JobFile { path: path.clone(), role: FileRole::Outline, source: None });
        tested
            .iter()
            .map(|name| (name.as_str(), FileRole::Outline))
            .chain(self.roles(at))
            .map(file)
            .chain(glue)
            .collect()
    }

    /// Whether a reply has the facts of each file that it was asked for.
    pub fn is_answered(&self, at: usize, reply: &Reply) -> bool {
        let given = reply.files.iter().filter(|file| file.uses.is_some() && file.types.is_some());
        let given: rustc_hash::FxHashSet<_> = given.map(|file| file.name.as_str()).collect();
        self.roles(at).all(|(name, role)| role != FileRole::Facts || given.contains(name))
    }

    /// Fails if the helper read other bytes than the key was made from.
    pub fn checked(&self, unit: &Unit, reply: Reply) -> Result<Checked, Interrupted> {
        let entries = self.entries(unit);
        let (mut files, mut summaries) = (Vec::new(), Vec::new());
        for file in reply.files {
            if entry(entries, &file.name).and_then(Entry::digest).is_some_and(|digest| digest != file.digest) {
                return Err(Interrupted::SourceChanged(join(&unit.folder, &file.name)));
            }
            summaries
                .extend(file.summary.filter(Summary::is_well_formed).map(|it| (file.name.clone(), codec::pack(&it))));
            if let (Some(uses), Some(types)) = (file.uses, file.types) {
                files.push(FileFacts {
                    name: file.name,
                    unparsed: file.unparsed,
                    uses: codec::pack(&uses),
                    types: codec::pack(&types),
                });
            }
        }
        Ok(Checked {
            export: reply.export,
            outline: reply.outline.unwrap_or_default(),
            problems: reply.problems,
            files,
            api: reply.api.map(pack_api),
            summaries,
        })
    }
}

fn pack_api(api: Api) -> (Packed, Packed) {
    let decl = |(name, kind, ty): (String, Kind, String)| {
        let (identifier, parameters) = (identifier(&name), ty.strip_prefix("func").unwrap_or(&ty));
        let counted = if kind.is_callable() { syntax::parameters(parameters.as_bytes()) } else { Default::default() };
        let signature = match kind {
            Kind::Function => format!("func {name}{parameters}"),
            Kind::Method => format!("func {}{parameters}", name.replacen(").", ") ", 1)),
            Kind::InterfaceMethod => format!("{identifier}{parameters}"),
            Kind::Struct => format!("type {name} struct"),
            Kind::Interface => format!("type {name} interface"),
            Kind::Type => format!("type {name} {ty}"),
            Kind::Alias => format!("type {name} = {ty}"),
            Kind::Variable => format!("var {name} {ty}"),
            Kind::Constant => format!("const {name} {ty}"),
            _ => ty,
        };
        Decl { name, kind, signature, parameters: counted, ..Decl::default() }
    };
    let outline = Outline { decls: api.decls.into_iter().map(decl).collect(), ..Outline::default() };
    (codec::pack(&outline), codec::pack(&api.types))
}
