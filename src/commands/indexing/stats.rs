use std::collections::BTreeSet;
use std::fmt;

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, Text, counted, name_of};
use crate::commands::{Action, Context, Failure};
use crate::model::{File, FileRole, GraphState, PackageId, Precision};
use crate::store::Graph;

/// Count what the stored graph holds, and report its health
///
/// Never refreshes, and hashes every file to tell whether the graph is current.
#[derive(Args)]
pub struct Stats {
    /// List every package with its precision
    #[arg(long)]
    packages: bool,
}

#[derive(Serialize)]
pub struct Totals {
    modules: usize,
    /// Folders, so external tests count with their package.
    packages: usize,
    dependencies: usize,
    files: usize,
    test_files: usize,
    generated_files: usize,
    excluded_files: usize,
    lines: u64,
    symbols: u64,
    references: u64,
    calls: u64,
}

impl Totals {
    pub fn of(graph: &Graph) -> Self {
        let catalog = &graph.catalog;
        let sources = || catalog.files.iter().filter(|file| file.role == FileRole::Source);
        let sum = |count: fn(&File) -> u32| sources().map(|file| u64::from(count(file))).sum();
        Self {
            modules: catalog.modules.len(),
            packages: sources().map(File::folder).collect::<BTreeSet<_>>().len(),
            dependencies: catalog.packages.iter().filter(|package| package.is_external()).count(),
            files: sources().count(),
            test_files: sources().filter(|file| file.test).count(),
            generated_files: sources().filter(|file| file.generated).count(),
            excluded_files: catalog.files.iter().filter(|file| file.role == FileRole::Excluded).count(),
            lines: sum(|file| file.counts.lines),
            symbols: sum(|file| file.counts.symbols),
            references: sum(|file| file.counts.references),
            calls: sum(|file| file.counts.calls),
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, {}, {}",
            counted(self.packages, "package"),
            counted(self.files, "file"),
            counted(self.symbols as usize, "symbol")
        )
    }
}

/// Packages that share a cause share a line.
pub fn write_degraded(state: &GraphState, text: &mut Text) {
    for group in state.degraded.chunk_by(|a, b| a.reason == b.reason) {
        let others = if group.len() > 1 { format!(" and {} more", group.len() - 1) } else { String::new() };
        text.warning(&format!("degraded: {}{others}: {}", group[0].package, group[0].reason));
    }
    if state.degraded_total > state.degraded.len() {
        text.warning(&format!(
            "degraded: {} more; `gosight stats --packages` lists them",
            state.degraded_total - state.degraded.len()
        ));
    }
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    totals: Totals,
    root: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    package_list: Option<Vec<PackageState>>,
}

#[derive(Serialize)]
struct PackageState {
    id: PackageId,
    folder: String,
    precision: Precision,
    reason: String,
}

fn package_states(graph: &Graph) -> Vec<PackageState> {
    let state = |(package, at): (&crate::model::Package, u32)| {
        let precision = match graph.catalog.precision {
            Precision::Ast => Precision::Ast,
            _ if package.problem.is_none() => Precision::Precise,
            _ if graph.files_of(at).any(|file| graph.file(file).proved) => Precision::Partial,
            _ => Precision::Fallback,
        };
        Some(PackageState {
            id: package.id.clone(),
            folder: package.folder.clone()?,
            precision,
            reason: package.problem.clone().unwrap_or_default(),
        })
    };
    graph.catalog.packages.iter().zip(0..).filter_map(state).collect()
}

impl Action for Stats {
    fn run(&self, context: &Context) -> Result<Answer, Failure> {
        let index = context.index()?;
        let (snapshot, _) = index.inspect()?;
        let (totals, state) = (Totals::of(&snapshot.graph), snapshot.state.clone());
        let headline = totals.to_string();
        let report = Report {
            totals,
            root: index.root.path().display().to_string(),
            package_list: self.packages.then(|| package_states(&snapshot.graph)),
        };
        let write =
            move |Report { totals, root, package_list }: &Report, text: &mut Text| {
                let files = format!(
                    "{} ({} tests, {} generated; {} more left out by build constraints)",
                    totals.files, totals.test_files, totals.generated_files, totals.excluded_files
                );
                let rows = [
                    ("root", root.clone()),
                    ("modules", totals.modules.to_string()),
                    ("dependencies", counted(totals.dependencies, "package")),
                    ("files", files),
                    ("lines", totals.lines.to_string()),
                    ("references", totals.references.to_string()),
                    ("calls", totals.calls.to_string()),
                ];
                text.table(rows.map(|(name, value)| vec![name.to_owned(), value]));
                match package_list {
                    Some(packages) => text.table(packages.iter().map(|package| {
                        vec![name_of(&package.precision), package.id.to_string(), package.reason.clone()]
                    })),
                    None => write_degraded(&state, text),
                }
            };
        Ok(Answer::new(report, write).headline(headline).state(snapshot.state))
    }
}
