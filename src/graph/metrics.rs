//! Computes design metrics: the coupling between packages, and the sizes of types.
//!
//! Coupling and instability are the package metrics of Robert C. Martin ("OO Design Quality Metrics", 1994). Afferent
//! coupling (Ca) counts importers, efferent coupling (Ce) counts imports, and instability is Ce / (Ca + Ce). Martin
//! counts classes, whereas this file counts the repository's packages, and ignores dependencies.
//!
//! All metrics cover the files of every platform, and leave out test files. Type sizes also leave out generated files.

use std::collections::{BTreeMap, BTreeSet};

use super::Symbol;
use super::sources::{ImportSite, OutlinedFile, Sources};
use crate::model::{DeclKind, FileId, FileRole, PackageId, SymbolId};
use crate::store::Result;

/// The highest cyclomatic complexity that does not count as complex. This is the limit that McCabe (1976) proposed.
pub const MAX_SIMPLE_COMPLEXITY: u32 = 10;

/// Returns the imports between the repository's packages, keyed by the importing and the imported folder. The value is
/// the first import between the two.
pub fn package_imports<'s, 'g>(sources: &'s Sources<'g>) -> BTreeMap<(&'g str, &'s str), ImportSite<'g>> {
    let mut edges = BTreeMap::new();
    for site in sources.imports() {
        let file = sources.graph.file(site.file);
        if !file.test
            && let Some(to) = sources.folder_of(&site.import.path)
        {
            edges.entry((file.folder(), to)).or_insert(site);
        }
    }
    edges
}

/// Returns how many packages of the standard library each folder imports, for the folders that import any.
pub fn standard_import_counts<'g>(sources: &Sources<'g>) -> BTreeMap<&'g str, u32> {
    let (mut counts, mut seen) = (BTreeMap::new(), BTreeSet::new());
    for site in sources.imports() {
        let (file, path) = (sources.graph.file(site.file), &site.import.path);
        if !file.test && sources.is_standard(path) && seen.insert((file.folder(), path)) {
            *counts.entry(file.folder()).or_default() += 1;
        }
    }
    counts
}

/// The coupling of one package to the rest of the repository.
pub struct Coupling<'g> {
    /// One of the package's imports of a repository package, at which a finding can be reported.
    pub site: ImportSite<'g>,
    /// The number of the repository's packages that import this package (afferent coupling).
    pub incoming: u32,
    /// The number of the repository's packages that this package imports (efferent coupling).
    pub outgoing: u32,
}

impl Coupling<'_> {
    /// Returns Martin's instability, from 0 (only imported) to 1 (only importing).
    pub fn instability(&self) -> f64 {
        f64::from(self.outgoing) / f64::from(self.incoming + self.outgoing)
    }
}

/// Returns the coupling of each package that imports another package of the repository. Programs are left out, since
/// they cannot be imported.
pub fn package_couplings<'g>(sources: &Sources<'g>) -> Vec<Coupling<'g>> {
    let (edges, all) = (package_imports(sources), components(sources));
    let coupling = |component: &PackageComponent| {
        let first_imported = &all[*component.imports.first()?];
        let site = *edges.get(&(component.folder, first_imported.folder))?;
        Some(Coupling { site, incoming: component.importers.len() as u32, outgoing: component.imports.len() as u32 })
    };
    all.iter().filter(|component| component.main.is_none()).filter_map(coupling).collect()
}

/// The non-test code of one folder, on all platforms: a node of the package dependency graph.
pub struct PackageComponent<'g> {
    pub id: &'g PackageId,
    pub folder: &'g str,
    /// The file that has the package's doc comment, or else the first file.
    pub file: FileId,
    pub doc: &'g str,
    /// The number of non-test Go files.
    pub files: u32,
    /// The total number of lines in those files.
    pub lines: u32,
    /// The `main` function, if the package is a program.
    pub main: Option<Symbol<'g>>,
    /// The components that this one imports, as indexes into the sorted list of all components.
    pub imports: Vec<usize>,
    /// The components that import this one, as indexes into the sorted list of all components.
    pub importers: Vec<usize>,
}

impl PackageComponent<'_> {
    /// Returns the folder for display, with `.` for the root.
    pub fn label(&self) -> &str {
        if self.folder.is_empty() { "." } else { self.folder }
    }

    /// Returns Martin's instability, or `None` if the package has neither imports nor importers in the repository.
    pub fn instability(&self) -> Option<f64> {
        let total = self.imports.len() + self.importers.len();
        if total == 0 { None } else { Some(self.imports.len() as f64 / total as f64) }
    }
}

/// Returns a component for each folder that has non-test Go files, sorted by folder.
pub fn components<'g>(sources: &Sources<'g>) -> Vec<PackageComponent<'g>> {
    let (graph, mut by_folder) = (sources.graph, BTreeMap::new());
    for (OutlinedFile { file, package: id, outline }, lines) in
        sources.files().filter(|(outlined, _)| !graph.file(outlined.file).test)
    {
        let folder = graph.file(file).folder();
        let component = by_folder.entry(folder).or_insert(PackageComponent {
            id,
            folder,
            file,
            doc: "",
            files: 0,
            lines: 0,
            main: None,
            imports: Vec::new(),
            importers: Vec::new(),
        });
        component.files += 1;
        component.lines += lines;
        // The first doc comment wins, unless a later one has the conventional form "Package name ...".
        let is_conventional = |doc: &str| doc.starts_with("Package ");
        let has_doc = !outline.doc.is_empty() && !outline.doc.starts_with("Code generated ");
        if has_doc && (component.doc.is_empty() || is_conventional(&outline.doc) && !is_conventional(component.doc)) {
            component.file = file;
            component.doc = &outline.doc;
        }
        if graph.package_of(file).is_none_or(|package| package.name == "main")
            && let Some(decl) = outline.decls.iter().find(|decl| decl.kind == DeclKind::Function && decl.name == "main")
        {
            component
                .main
                .get_or_insert(Symbol { id: SymbolId::new(id, "main"), ..Symbol::declared(graph, file, decl) });
        }
    }
    let mut all: Vec<_> = by_folder.into_values().collect();
    for (from, to) in package_imports(sources).into_keys() {
        if let [Ok(from), Ok(to)] =
            [from, to].map(|folder| all.binary_search_by_key(&folder, |component| component.folder))
        {
            all[from].imports.push(to);
            all[to].importers.push(from);
        }
    }
    all
}

/// Returns the first sentence of a doc comment, on one line. A sentence ends at a full stop before a capitalised word.
pub fn synopsis(doc: &str) -> String {
    let first_paragraph = doc.trim().split("\n\n").next().unwrap_or_default();
    let line = first_paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
    for (stop, separator) in line.match_indices(". ") {
        if line[stop + separator.len()..].starts_with(char::is_uppercase) {
            return line[..=stop].to_owned();
        }
    }
    line
}

/// The size of a type, measured by the members that it declares.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct TypeSize {
    pub methods: u32,
    pub fields: u32,
    /// The total number of lines in the type's methods.
    pub lines: u32,
    /// The number of calls in the type's methods, if they were counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<u32>,
}

/// Returns each type that has fields or methods outside test files and generated files, with its size. A member that is
/// declared for several platforms counts once.
pub fn type_sizes<'g>(sources: &Sources<'g>) -> Vec<(Symbol<'g>, TypeSize)> {
    let (mut sizes, mut seen) = (BTreeMap::<_, TypeSize>::new(), BTreeSet::new());
    for member in
        sources.handwritten_declarations().filter(|symbol| matches!(symbol.kind, DeclKind::Method | DeclKind::Field))
    {
        let Some(owner) = member.id.owner() else { continue };
        if !seen.insert((owner.clone(), member.id.short_name())) {
            continue;
        }
        let size = sizes.entry(owner).or_default();
        if member.kind == DeclKind::Method
            && let Some(decl) = member.decl
        {
            size.methods += 1;
            size.lines += decl.lines();
        } else {
            size.fields += 1;
        }
    }
    let types = sources.declarations().filter(|symbol| symbol.kind.is_type());
    types.filter_map(|ty| sizes.remove(&ty.id).map(|size| (ty, size))).collect()
}

/// Returns the number of calls in the methods of each type. Files that the graph's platform excludes are left out.
pub fn calls_by_type(sources: &Sources) -> Result<BTreeMap<SymbolId, u32>> {
    let (graph, mut counts) = (sources.graph, BTreeMap::new());
    for method in sources.handwritten_declarations().filter(|symbol| symbol.kind == DeclKind::Method) {
        if let (Some(owner), Some(file), Some(decl)) = (method.id.owner(), method.file, method.decl)
            && graph.file(file).role == FileRole::Source
        {
            let calls = graph.uses(file)?.calls.iter();
            let count = calls.filter(|call| (decl.first_line..=decl.last_line).contains(&call.pos().line)).count();
            *counts.entry(owner).or_default() += count as u32;
        }
    }
    Ok(counts)
}

/// Returns each type of [`type_sizes`] with its number of methods.
pub fn method_counts<'g>(sources: &Sources<'g>) -> Vec<(Symbol<'g>, u32)> {
    type_sizes(sources).into_iter().map(|(ty, size)| (ty, size.methods)).collect()
}
