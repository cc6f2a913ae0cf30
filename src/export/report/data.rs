//! Collects the data that the HTML report embeds as JSON. web/page/types.d.ts declares the same shapes for the page.
//!
//! Symbols, files and packages are referred to by their indexes in the lists of [`ReportData`]. Symbols, files, calls
//! and dependents are many, so each is written as a JSON array and not an object, to keep the page small.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::layout::{self, Tile};
use crate::change::Baseline;
use crate::change::dependencies::DependencyChanges;
use crate::change::impact::dependents_of_diff;
use crate::graph::metrics::{self, synopsis};
use crate::graph::sources::{Sources, imprecise_spots};
use crate::graph::{Symbol, fan_in, implements, qualified_name};
use crate::model::{CallKind, DeclKind, ResolutionRule, SymbolId};
use crate::project::{Project, Result};
use crate::render::overview::{Overview, RepositoryTotals};
use crate::render::state_line;
use crate::repo::config::Config;
use crate::rules::layers::Layers;
use crate::rules::relations::excluded_files_note;
use crate::services::mask_credentials;
use crate::store::Graph;

const MAX_HOTSPOTS: usize = 50;
const MAX_SIGNATURE_CHARS: usize = 300;

#[derive(Serialize)]
struct ReportPackage {
    folder: String,
    synopsis: String,
    lines: u32,
    /// Whether the package is a program.
    main: bool,
    /// The packages of the repository that this package imports outside tests.
    imports: Vec<usize>,
}

/// Implements `Serialize` for a struct as a JSON array of the given fields.
macro_rules! serialize_as_array {
    ($name:ident: $($field:ident),+) => {
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                ($(&self.$field),+).serialize(serializer)
            }
        }
    };
}

struct ReportSymbol {
    name: String,
    kind: DeclKind,
    /// `None` for a symbol that no source file of the graph declares, such as a dependency's.
    file: Option<usize>,
    line: u32,
    complexity: u32,
    signature: String,
    synopsis: String,
}
serialize_as_array!(ReportSymbol: name, kind, file, line, complexity, signature, synopsis);

struct ReportFile {
    path: String,
    /// The package in the file's folder. `None` if the folder has only tests.
    package: Option<usize>,
    is_test: bool,
}
serialize_as_array!(ReportFile: path, package, is_test);

/// The first call from one symbol to another.
struct ReportCall {
    caller: usize,
    callee: usize,
    line: u32,
    is_exact: bool,
}
serialize_as_array!(ReportCall: caller, callee, line, is_exact);

/// A symbol that depends on a changed symbol.
struct ReportDependent {
    symbol: usize,
    /// The number of calls or references on the path to the change.
    depth: u32,
    /// Whether the type checker proved every edge of that path.
    is_exact: bool,
}
serialize_as_array!(ReportDependent: symbol, depth, is_exact);

/// An import that the configured layers forbid. `from` and `to` are packages, and `place` is the import's `file:line`.
#[derive(Serialize)]
struct ReportViolation {
    from: Option<usize>,
    to: Option<usize>,
    message: String,
    place: String,
}

/// The symbols that changed since a baseline, and the symbols that depend on them.
#[derive(Serialize)]
struct ChangeImpact {
    /// The name of the baseline.
    name: String,
    /// The new and the modified symbols.
    changed: Vec<usize>,
    /// The names of the removed symbols, which have no index.
    removed: Vec<String>,
    reached: Vec<ReportDependent>,
}

/// Everything that the report shows.
#[derive(Serialize)]
pub struct ReportData {
    title: String,
    /// The repository's size (packages, files, lines and so on), as text for display.
    totals: String,
    /// The graph's precision and freshness, as text for display.
    state: String,
    /// Warnings about the code that was not fully analysed, so that the page may lack something.
    doubts: Vec<String>,
    packages: Vec<ReportPackage>,
    /// The outermost box of the map of packages.
    map: Tile,
    files: Vec<ReportFile>,
    symbols: Vec<ReportSymbol>,
    calls: Vec<ReportCall>,
    /// Pairs of a type and an interface that it implements, or of a method and an interface method.
    implements: Vec<(usize, usize)>,
    /// The most called symbols, each with its number of callers.
    hotspots: Vec<(usize, u32)>,
    /// `None` if no layers are configured.
    violations: Option<Vec<ReportViolation>>,
    /// `None` if no baseline was given.
    change: Option<ChangeImpact>,
}

/// The report's list of symbols, which assigns each symbol its index.
struct SymbolTable<'g> {
    graph: &'g Graph,
    by_id: FxHashMap<SymbolId, usize>,
    symbols: Vec<ReportSymbol>,
}

impl SymbolTable<'_> {
    /// Appends a symbol and returns its index. If an id is added twice, lookups by id find the first.
    fn add(&mut self, symbol: &Symbol, file: Option<usize>) -> usize {
        let mut record = ReportSymbol {
            name: qualified_name(self.graph, &symbol.id),
            kind: symbol.kind,
            file,
            line: 0,
            complexity: 0,
            signature: String::new(),
            synopsis: String::new(),
        };
        if let Some(decl) = symbol.decl {
            record.line = decl.pos.line;
            record.complexity = decl.complexity;
            record.signature = mask_credentials(&decl.signature).chars().take(MAX_SIGNATURE_CHARS).collect();
            record.synopsis = mask_credentials(&synopsis(&decl.doc));
        }
        let index = self.symbols.len();
        self.by_id.entry(symbol.id.clone()).or_insert(index);
        self.symbols.push(record);
        index
    }

    /// Returns the index of a symbol. A symbol that is not in the list yet is added, with no file.
    fn index_of(&mut self, id: &SymbolId) -> usize {
        self.by_id.get(id).copied().unwrap_or_else(|| self.add(&Symbol::undeclared(id.clone()), None))
    }

    /// Returns one call for each pair of caller and callee. Calls of function values, and calls that were matched only
    /// by name, are left out.
    fn calls(&mut self) -> Result<Vec<ReportCall>> {
        let graph = self.graph;
        let mut first_calls = BTreeMap::new();
        for (file, uses) in graph.read_parts(graph.source_files(), Graph::uses)? {
            for call in &uses.calls {
                if call.kind == CallKind::Value || call.rule == ResolutionRule::SyntaxName || call.target.is_empty() {
                    continue;
                }
                let caller = self.index_of(&Symbol::enclosing(graph, file, call.pos())?.id);
                let callee = self.index_of(&uses[call.target]);
                let record = ReportCall { caller, callee, line: call.line, is_exact: call.rule.is_exact() };
                first_calls.entry((caller, callee)).or_insert(record);
            }
        }
        Ok(first_calls.into_values().collect())
    }

    /// Returns the changes since a baseline and their dependents. Adds to `warnings` what could not be compared.
    fn change_impact(
        &mut self,
        project: &Project,
        baseline: &Baseline,
        warnings: &mut Vec<String>,
    ) -> Result<ChangeImpact> {
        let changes = baseline.diff(project)?;
        warnings.extend(changes.blind_spots.iter().map(|spot| format!("{}: {}", spot.file, spot.message)));
        let reached = dependents_of_diff(project, &changes, &DependencyChanges::between(baseline, project)?, u32::MAX)?;
        Ok(ChangeImpact {
            name: baseline.name.clone(),
            changed: changes.new_and_modified().iter().map(|symbol| self.index_of(&symbol.id)).collect(),
            removed: changes.removed().iter().map(|symbol| qualified_name(changes.old, &symbol.id)).collect(),
            reached: reached
                .iter()
                .map(|dependent| ReportDependent {
                    symbol: self.index_of(&dependent.symbol.id),
                    depth: dependent.depth,
                    is_exact: dependent.rule.is_exact(),
                })
                .collect(),
        })
    }
}

impl ReportData {
    pub fn of(project: &Project, sources: &Sources, baseline: Option<&Baseline>) -> Result<Self> {
        let (graph, components) = (project.graph(), metrics::components(sources));
        let package_in = |folder: &str| components.binary_search_by_key(&folder, |package| package.folder).ok();
        let mut table = SymbolTable { graph, by_id: FxHashMap::default(), symbols: Vec::new() };
        let mut files = Vec::new();
        for id in graph.source_files() {
            for symbol in Symbol::in_file(graph, id)? {
                table.add(&symbol, Some(files.len()));
            }
            let file = graph.file(id);
            files.push(ReportFile { path: file.path.clone(), package: package_in(file.folder()), is_test: file.test });
        }
        let violations = Config::read(&project.index.root)?.boundaries()?.map(|(boundaries, _)| {
            let layers = Layers::new(sources, &boundaries);
            let found = layers.violations().into_iter().map(|found| {
                let (file, import) = (graph.file(found.site.file), found.site.import);
                ReportViolation {
                    from: package_in(file.folder()),
                    to: sources.folder_of(&import.path).and_then(package_in),
                    message: format!("{} may not import {}", found.layer, import.path),
                    place: format!("{}:{}", file.path, import.pos.line),
                }
            });
            found.collect()
        });
        let spots = imprecise_spots(graph).into_iter().map(|spot| format!("{}: {}", spot.file, spot.message));
        let mut warnings: Vec<_> = spots.chain(excluded_files_note(graph)).collect();
        let called = fan_in::fan_in(graph)?.into_iter().filter(|callee| callee.symbol.is_handwritten_production(graph));
        let report_package = |package: &metrics::PackageComponent| ReportPackage {
            folder: package.label().to_owned(),
            synopsis: mask_credentials(&synopsis(package.doc)),
            lines: package.lines,
            main: package.main.is_some(),
            imports: package.imports.clone(),
        };
        Ok(Self {
            title: Overview::title(project),
            totals: RepositoryTotals::of(sources, &components).to_text(),
            state: state_line(&project.state),
            packages: components.iter().map(report_package).collect(),
            map: layout::root_tile(&components),
            calls: table.calls()?,
            implements: implements::all_implementations(graph)?
                .iter()
                .map(|pair| (table.index_of(&pair.concrete), table.index_of(&pair.interface)))
                .collect(),
            hotspots: called
                .take(MAX_HOTSPOTS)
                .map(|callee| (table.index_of(&callee.symbol.id), callee.fan_in.callers))
                .collect(),
            change: baseline.map(|baseline| table.change_impact(project, baseline, &mut warnings)).transpose()?,
            symbols: table.symbols,
            doubts: warnings,
            files,
            violations,
        })
    }
}
