//! Collects what the report's Change tab shows: what differs from a baseline, what depends on that, and what could not
//! be checked.

use serde::Serialize;

use super::symbols::SymbolTable;
use crate::change::Baseline;
use crate::change::dependencies::DependencyChanges;
use crate::change::impact::dependents_of_diff;
use crate::graph::{blind, qualified_name};
use crate::project::{Project, Result};

/// A symbol that depends on a changed symbol.
struct ReportDependent {
    symbol: usize,
    /// The number of calls or references on the path to the change.
    depth: u32,
    /// Whether the type checker proved every edge of that path.
    is_exact: bool,
}
serialize_as_array!(ReportDependent: symbol, depth, is_exact);

/// A symbol that only the baseline has, and that therefore has no index.
#[derive(Serialize)]
struct RemovedSymbol {
    name: String,
    file: String,
    test: bool,
}

/// A changed file whose effect is not known in full.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct UncheckedFile {
    file: String,
    message: String,
}

/// The symbols that changed since a baseline, and the symbols that depend on them.
#[derive(Serialize)]
pub struct ChangeImpact {
    /// The name of the baseline.
    name: String,
    /// The new and the modified symbols.
    changed: Vec<usize>,
    removed: Vec<RemovedSymbol>,
    reached: Vec<ReportDependent>,
    unchecked: Vec<UncheckedFile>,
}

impl ChangeImpact {
    pub fn since(baseline: &Baseline, project: &Project, table: &mut SymbolTable) -> Result<Self> {
        let diff = baseline.diff(project)?;
        let dependencies = DependencyChanges::between(baseline, project)?;
        let degraded = blind::degraded_among(diff.new, diff.files.iter().filter_map(|&(_, new_file)| new_file));
        let spots = diff.blind_spots.iter().chain(&dependencies.blind_spots).chain(&degraded);
        let mut unchecked: Vec<_> =
            spots.map(|spot| UncheckedFile { file: spot.file.clone(), message: spot.message.clone() }).collect();
        unchecked.sort();
        unchecked.dedup();

        let mut removed = Vec::new();
        for symbol in diff.removed() {
            let file = symbol.file.map(|file| diff.old.file(file));
            removed.push(RemovedSymbol {
                name: qualified_name(diff.old, &symbol.id),
                file: file.map(|file| file.path.clone()).unwrap_or_default(),
                test: file.is_some_and(|file| file.test),
            });
        }
        let changed = diff.new_and_modified().iter().map(|symbol| table.index_of(&symbol.id)).collect();
        let mut reached = Vec::new();
        for dependent in dependents_of_diff(project, &diff, &dependencies, u32::MAX)? {
            let symbol = table.index_of(&dependent.symbol.id);
            reached.push(ReportDependent { symbol, depth: dependent.depth, is_exact: dependent.rule.is_exact() });
        }
        Ok(Self { name: baseline.name.clone(), changed, removed, reached, unchecked })
    }
}
