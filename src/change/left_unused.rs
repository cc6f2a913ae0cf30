//! Finds the declarations that a change leaves unused: those that are dead now, and were live or did not exist before.

use rustc_hash::FxHashSet;

use super::diff::GraphDiff;
use crate::graph::orphans::{self, PlatformDecl, UnreachedDecl};
use crate::graph::sources;
use crate::model::{CancelToken, DeclKind};
use crate::project::Result;
use crate::store::Graph;

/// Returns the handwritten functions, methods, types, constants and variables that nothing reaches any more, or `None`
/// if either side has a package that does not type-check.
///
/// Other platforms are not loaded, so a name that appears in one of their files counts as used.
pub fn left_unused(diff: &GraphDiff, cancel: CancelToken) -> Result<Option<Vec<PlatformDecl>>> {
    if diff.declarations.is_empty() {
        return Ok(Some(Vec::new()));
    }
    if [diff.old, diff.new].into_iter().any(|graph| !sources::imprecise_spots(graph).is_empty()) {
        return Ok(None);
    }
    let (before, now) = rayon::join(|| unused(diff.old, cancel), || unused(diff.new, cancel));
    let before: FxHashSet<_> = before?.into_iter().map(|declared| declared.id).collect();
    Ok(Some(now?.into_iter().filter(|declared| !before.contains(&declared.id)).collect()))
}

fn unused(graph: &Graph, cancel: CancelToken) -> Result<Vec<PlatformDecl>> {
    let mut found = Vec::new();
    for UnreachedDecl { declared, is_reached_by_tests } in orphans::orphans(graph, &[], None, cancel)?.unreached {
        let is_listed = declared.is_top_level || declared.kind == DeclKind::Method;
        if is_listed && !is_reached_by_tests && !declared.is_generated {
            found.push(declared);
        }
    }
    Ok(found)
}
