//! Reports the changed data files whose readers are not all known, so that a test which was not selected may read them.
//!
//! Each such file becomes a blind spot: a warning that the selection of tests may be incomplete.

use rustc_hash::FxHashSet;

use super::runs_by_default;
use super::whole_package::testdata_owner;
use crate::change::data_files::ChangedFile;
use crate::graph::ref_graph::{NodeId, RefGraph};
use crate::graph::{Result, reach};
use crate::model::{ArgKind, BlindSpot, BlindSpotKind, CancelToken, SymbolId};

/// The common functions of the standard library whose first argument is a path to read.
const FILE_OPENERS: &str = "os::Open os::OpenFile os::OpenRoot os::ReadFile os::ReadDir os::DirFS io/ioutil::ReadFile \
    io/ioutil::ReadDir path/filepath::Glob path/filepath::Walk path/filepath::WalkDir";

/// Returns a blind spot for each of `files` that an unselected test may read. `tested` says, for each node of `refs`,
/// whether any test reaches it.
pub fn blind_spots(
    refs: &RefGraph,
    files: &[ChangedFile],
    tested: &[bool],
    is_selected: impl Fn(&SymbolId) -> bool,
    cancel: CancelToken,
) -> Result<Vec<BlindSpot>> {
    let graph = refs.graph;
    let folders_with_tests: FxHashSet<_> =
        graph.files().filter(|(_, file)| file.test).map(|(_, file)| file.folder()).collect();
    // The result of the search for a test that computes a path. It is `None` until the search has run, which happens at
    // most once.
    let mut computed_path_test = None;
    let mut spots = Vec::new();
    for file in files {
        let is_accounted_for = file.is_irrelevant
            || file.configured.is_some()
            || !file.build_uses.is_empty()
            || !file.embedders.is_empty()
            || file
                .paths
                .iter()
                .filter_map(|path| testdata_owner(path))
                .any(|folder| folders_with_tests.contains(folder));
        if is_accounted_for {
            continue;
        }
        let has_tested_reader =
            file.readers.iter().any(|reader| refs.find(&reader.id).is_some_and(|node| tested[node]));
        if has_tested_reader && computed_path_test.is_none() {
            computed_path_test = Some(test_that_computes_a_path(refs, &is_selected, cancel)?);
        }
        let reason = if !has_tested_reader {
            "any test may read it".to_owned()
        } else if let Some(Some(test)) = &computed_path_test {
            format!("more tests may read it, as {} opens a path that is computed", test.short_name())
        } else {
            continue;
        };
        let message = format!("has changed, and {reason}; [[affected]] in gosight.toml can say which");
        spots.push(BlindSpot { kind: BlindSpotKind::DataFile, file: file.path().to_owned(), line: 0, message });
    }
    Ok(spots)
}

/// Returns an unselected test that reaches a call which opens a non-constant path, if there is one.
fn test_that_computes_a_path(
    refs: &RefGraph,
    is_selected: impl Fn(&SymbolId) -> bool,
    cancel: CancelToken,
) -> Result<Option<SymbolId>> {
    let mut opening: Vec<NodeId> = Vec::new();
    for (file_nodes, uses) in refs.files_with_uses()? {
        let openers: Vec<_> = FILE_OPENERS.split_whitespace().filter_map(|id| uses.find_string(id)).collect();
        for reference in uses.refs.iter().filter(|reference| openers.contains(&reference.target)) {
            let call = uses.call_at(reference.pos());
            let path = call.and_then(|call| uses.args_of(call).first());
            if path.is_none_or(|path| path.kind != ArgKind::Constant) {
                opening.extend(file_nodes.node_at(reference.pos()));
            }
        }
    }
    let opening: Vec<_> = opening.into_iter().filter_map(|node| refs.enclosing_symbol(node)).cloned().collect();
    let tests = reach::reaching_tests(refs, &opening, cancel)?.tests.into_iter().map(|(test, _)| test);
    Ok(tests.filter(|test| runs_by_default(refs.graph, test) && !is_selected(&test.id)).map(|test| test.id).min())
}
