//! Finds the changes since a baseline (an older version of the project) that break the clients of an exported API.

use crate::change::diff::DeclChange;
use crate::change::{Baseline, api};
use crate::graph::qualified_name;
use crate::model::DeclKind;
use crate::project::Project;
use crate::rules::finding::{Finding, RuleResult};
use crate::rules::since::blame_broken_baseline;
use crate::rules::violation::Violation;
use crate::rules::{Result, RuleId};

pub fn check(project: &Project, baseline: &Baseline) -> Result<RuleResult> {
    let diff = api::since(project, baseline)?;
    let mut result = RuleResult::new([], if diff.is_complete { Vec::new() } else { diff.blind_spots });
    for difference in diff.differences.into_iter().filter(|difference| difference.is_breaking) {
        let key = format!("{} {}", difference.located.id, difference.message);
        let symbol = qualified_name(project.graph(), &difference.located.id.as_str().into());
        result.findings.push(Finding::new(
            difference.located,
            Violation::BreakingApi { symbol, change: difference.message },
            key,
        ));
    }
    let mut result = blame_broken_baseline(project, &baseline.project, result);
    // The types of a broken baseline cannot be compared, but a change that redeclares nothing needs no comparison.
    if !result.baseline_blind_spots.is_empty()
        && !baseline.diff(project)?.declarations.iter().any(|change| may_break_clients(&baseline.project, change))
    {
        result.excuse_baseline(RuleId::BreakingApi);
    }
    Ok(result)
}

/// Reports whether a change to one declaration of `baseline` may alter the API, going by its text alone.
fn may_break_clients(baseline: &Project, change: &DeclChange) -> bool {
    let Some(old) = change.old.as_ref().filter(|old| !old.is_test_code(baseline.graph())) else { return false };
    let [old_signature, new_signature] = [Some(old), change.new.as_ref()].map(|symbol| Some(&symbol?.decl?.signature));
    match old.kind {
        DeclKind::Function if !old.id.has_exported_name() => false,
        DeclKind::Function | DeclKind::Method => old_signature != new_signature,
        _ => true,
    }
}
