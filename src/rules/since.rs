//! Works out which findings of a rule are new since a baseline (an older version of the project).
//!
//! A finding is new if the same rule, run on the baseline, has no finding with the same key, or has it only with a
//! lower measure, such as a lower complexity. Comparing with the lines of the diff instead would miss a function that
//! becomes dead when its last caller is removed. Only if the baseline is too broken for the rule does the diff decide.

use rustc_hash::FxHashMap;

use super::finding::{Finding, RuleResult, settings_blind_spot};
use super::{Error, Result};
use crate::change::diff::GraphDiff;
use crate::graph::{Located, sources};
use crate::model::{BlindSpot, BlindSpotKind, folder_of};
use crate::project::{self, Project};

/// Applies a rule to a project. With a baseline, it drops the findings and the local blind spots that the baseline has
/// too, but never a mistake in gosight.toml.
pub fn new_since(
    project: &Project,
    baseline: Option<&Project>,
    rule: &dyn Fn(&Project) -> Result<RuleResult>,
) -> Result<RuleResult> {
    let mut result = rule(project)?;
    let Some(baseline) = baseline else { return Ok(result) };
    if project.owns(baseline.graph()) {
        result.findings.retain(|finding| finding.is_config_error);
        result.local_blind_spots.clear();
        return Ok(result);
    }
    if result.findings.is_empty() && result.local_blind_spots.is_empty() {
        return Ok(result);
    }
    let mut old = match rule(baseline) {
        // The settings are written for the current code, and need not fit the older.
        Err(Error::Project(project::Error::Config(fault))) => {
            RuleResult::new([], vec![settings_blind_spot(&fault.file, fault.line, fault.message)])
        }
        outcome => outcome?,
    };
    subtract(&mut result, &mut old);
    if old.blind_spots.is_empty() {
        return Ok(result);
    }
    if result.blind_spots.is_empty() {
        drop_outside_change(&mut result, &GraphDiff::between(baseline.graph(), project.graph())?);
    }
    if result.findings.iter().any(|finding| !finding.is_config_error && finding.waiver.is_none()) {
        result.baseline_blind_spots.extend(old.blind_spots.into_iter().map(in_older_sources));
    }
    result.findings.retain(|finding| finding.is_config_error);
    Ok(result)
}

fn in_older_sources(spot: BlindSpot) -> BlindSpot {
    BlindSpot { message: format!("in the older sources, {}; so what is new cannot be told", spot.message), ..spot }
}

/// Drops each finding and each local blind spot that the baseline's result `old` has too, but keeps a finding whose
/// measure has grown. A waived finding is paired only with a waived one, so that it cannot hide a new one beside it.
fn subtract(result: &mut RuleResult, old: &mut RuleResult) {
    result.local_blind_spots.retain(|local| {
        !remove_first(&mut old.local_blind_spots, |known| {
            known.spot.message == local.spot.message && folder_of(&known.spot.file) == folder_of(&local.spot.file)
        })
    });

    let mut unpaired: FxHashMap<&str, Vec<&Finding>> = FxHashMap::default();
    for finding in old.findings.iter().filter(|finding| !finding.is_config_error) {
        unpaired.entry(&finding.key).or_default().push(finding);
    }
    // Findings that have not moved are paired first, so that the unpaired finding is the new one.
    let pairings: [fn(&Located, &Located) -> bool; 3] =
        [|a, b| a.file == b.file && a.pos.line == b.pos.line, |a, b| a.file == b.file, |_, _| true];
    for is_near in pairings {
        result.findings.retain(|finding| {
            let Some(same_key) = unpaired.get_mut(finding.key.as_str()) else { return true };
            !remove_first(same_key, |known| {
                known.waiver.is_some() == finding.waiver.is_some()
                    && known.violation.measure() >= finding.violation.measure()
                    && is_near(&known.located, &finding.located)
            })
        });
    }
}

/// Drops the findings and local blind spots in the code that a change leaves alone, and says so in a note.
fn drop_outside_change(result: &mut RuleResult, diff: &GraphDiff) {
    let is_file_changed =
        |path: &str| diff.files.iter().filter_map(|&(_, new)| new).any(|file| diff.new.file(file).path == path);
    let changed = diff.new_and_modified();
    let is_declaration_changed = |located: &Located| {
        let mut in_file =
            changed.iter().filter(|symbol| symbol.file == located.file_id).filter_map(|symbol| symbol.decl);
        located.file_id.is_none() || in_file.any(|decl| (decl.first_line..=decl.last_line).contains(&located.pos.line))
    };
    let count_before = result.findings.len() + result.local_blind_spots.len();
    result.local_blind_spots.retain(|local| is_file_changed(&local.spot.file));
    result.findings.retain(|finding| {
        finding.import.is_some() && is_file_changed(&finding.located.file)
            || is_declaration_changed(&finding.located)
            || finding.steps.iter().any(|step| is_declaration_changed(&step.located))
    });
    if result.findings.len() + result.local_blind_spots.len() < count_before {
        let note = "the older sources cannot be checked, so findings in code that the change leaves alone count as old";
        result.notes.push(note.to_owned());
    }
}

/// For a rule that compares two versions itself: if only the baseline fails to parse or to type-check, the rule's
/// blind spots of that kind become the baseline's.
pub fn blame_broken_baseline(project: &Project, baseline: &Project, mut result: RuleResult) -> RuleResult {
    let is_broken = |project: &Project| !sources::imprecise_spots(project.graph()).is_empty();
    if is_broken(baseline) && !is_broken(project) {
        let older = result.blind_spots.extract_if(.., |spot| spot.kind == BlindSpotKind::DegradedPackage);
        result.baseline_blind_spots.extend(older.map(in_older_sources));
    }
    result
}

/// Removes the first item that matches, and reports whether there was one.
fn remove_first<T>(items: &mut Vec<T>, matches: impl Fn(&T) -> bool) -> bool {
    let Some(index) = items.iter().position(matches) else { return false };
    items.remove(index);
    true
}
