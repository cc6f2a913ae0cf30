//! Collects the data that the HTML report embeds as JSON. web/page/types.d.ts declares the same shapes for the page.
//!
//! Symbols, files and packages are referred to by their indexes in the lists of [`ReportData`]. Symbols, files, calls
//! and dependents are many, so each is written as a JSON array and not an object, to keep the page small.

use serde::Serialize;

use super::change::ChangeImpact;
use super::layout::{self, Tile};
use super::search_index::SearchIndex;
use super::symbols::{ReportCall, ReportScope, ReportSymbol, SymbolTable};
use crate::change::Baseline;
use crate::graph::metrics::{self, synopsis};
use crate::graph::search::ranking::is_secondary;
use crate::graph::sources::{Sources, imprecise_spots};
use crate::graph::{fan_in, implements};
use crate::project::{Project, Result};
use crate::render::overview::{Overview, RepositoryTotals};
use crate::render::state_line;
use crate::repo::config::Config;
use crate::rules::layers::Layers;
use crate::rules::relations::excluded_files_note;
use crate::services::mask_credentials;

const MAX_HOTSPOTS: usize = 50;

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

struct ReportFile {
    path: String,
    /// The package in the file's folder. `None` if the folder has only tests.
    package: Option<usize>,
    is_test: bool,
    is_generated: bool,
    /// Whether the file is a test, a mock or generated, which a search puts last.
    is_secondary: bool,
    scope: usize,
}
serialize_as_array!(ReportFile: path, package, is_test, is_generated, is_secondary, scope);

/// An import that the configured layers forbid. `from` and `to` are packages, and `place` is the import's `file:line`.
#[derive(Serialize)]
struct ReportViolation {
    from: Option<usize>,
    to: Option<usize>,
    message: String,
    place: String,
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
    scopes: Vec<ReportScope>,
    /// The declarations of each file in turn, and then the symbols of dependencies.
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
    search: SearchIndex,
}

impl ReportData {
    pub fn of(project: &Project, sources: &Sources, baseline: Option<&Baseline>) -> Result<Self> {
        let (graph, components) = (project.graph(), metrics::components(sources));
        let package_in = |folder: &str| components.binary_search_by_key(&folder, |package| package.folder).ok();
        let mut table = SymbolTable::new(graph);
        let mut files = Vec::new();
        for id in graph.source_files() {
            let (file, scope) = (graph.file(id), table.add_file(id, files.len())?);
            files.push(ReportFile {
                path: file.path.clone(),
                package: package_in(file.folder()),
                is_test: file.test,
                is_generated: file.generated,
                is_secondary: is_secondary(file),
                scope,
            });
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
        let warnings: Vec<_> = spots.chain(excluded_files_note(graph)).collect();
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
            change: baseline.map(|baseline| ChangeImpact::since(baseline, project, &mut table)).transpose()?,
            search: SearchIndex::of(graph, &project.source_reader())?,
            scopes: table.scopes,
            symbols: table.symbols,
            doubts: warnings,
            files,
            violations,
        })
    }
}
