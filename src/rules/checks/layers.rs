//! Validates the configured layers, and reports the imports that they forbid.

use std::collections::BTreeSet;

use crate::model::{Boundaries, count_with_noun};
use crate::project::Project;
use crate::repo::config::{ConfigError, ConfigFile, nearest};
use crate::rules::Result;
use crate::rules::finding::{Finding, RuleResult};
use crate::rules::layers::{Layers, UnmatchedGlob};
use crate::rules::violation::Violation;

/// The Jaro similarity above which a folder or layer is suggested for an unmatched entry of `may_import` or
/// `tests_may_import`. A less similar entry probably names a dependency.
const MIN_SIMILARITY: f64 = 0.7;
/// The number of folders that the note about packages in no layer lists.
const MAX_NAMED_FOLDERS: usize = 5;

/// Validates the layers. Returns an error for a definite mistake, and otherwise notes about possible mistakes.
/// `before` is the baseline, if there is one.
pub fn validate(
    project: &Project,
    before: Option<&Project>,
    boundaries: &Boundaries,
    file: &ConfigFile,
) -> Result<Vec<String>> {
    if boundaries.layers.is_empty() {
        return Err(file.error_at(0, "its boundaries have no layers".to_owned()).into());
    }
    let (mut names, mut globs) = (BTreeSet::new(), BTreeSet::new());
    for layer in &boundaries.layers {
        let fault = if !names.insert(layer.name.as_str()) {
            "is named twice"
        } else if layer.packages.is_empty() {
            "has no packages"
        } else if !layer.packages.iter().all(|glob| globs.insert(glob)) {
            "repeats a glob of `packages`"
        } else {
            continue;
        };
        return Err(file.error_at(file.line_of(&layer.name), format!("the layer `{}` {fault}", layer.name)).into());
    }
    let sources = project.sources()?;
    let layers = Layers::new(&sources, boundaries);
    let folders: BTreeSet<_> =
        sources.packages().map(|(_, folder)| folder).filter(|folder| !folder.is_empty()).collect();
    let fault = |unmatched: &UnmatchedGlob| -> ConfigError {
        let mut choices: Vec<_> = folders.iter().copied().collect();
        // A list of imports may also name a layer.
        if !unmatched.is_in_packages {
            choices.extend(&names);
        }
        let written = unmatched.glob.trim_end_matches(['*', '/', '.']);
        let near = nearest(written, choices)
            .filter(|near| unmatched.is_in_packages || strsim::jaro(written, near) > MIN_SIMILARITY);
        let near = near.map(|near| format!("; the nearest is `{near}`")).unwrap_or_default();
        file.error_at(
            file.line_of(unmatched.glob),
            format!("`{}` of the layer `{}` matches nothing{near}", unmatched.glob, unmatched.layer),
        )
    };
    let unmatched = layers.unmatched_globs();
    let (unlayered, mut notes) = (layers.unlayered(), Vec::new());
    for unmatched in &unmatched {
        // In an incomplete graph, the match may be in a folder that could not be listed.
        if !unmatched.is_in_packages || !project.graph().catalog.is_complete() {
            notes.push(fault(unmatched).to_string());
        } else if is_deleted(project, before, boundaries, unmatched.glob, &unlayered)? {
            let UnmatchedGlob { glob, layer, .. } = unmatched;
            let message = format!("the packages of `{glob}` are deleted; remove it from the layer `{layer}`");
            notes.push(file.error_at(file.line_of(glob), message).to_string());
        } else {
            return Err(fault(unmatched).into());
        }
    }
    if !unlayered.is_empty() {
        let first: Vec<_> = unlayered
            .iter()
            .take(MAX_NAMED_FOLDERS)
            .map(|folder| if folder.is_empty() { "." } else { folder })
            .collect();
        let more = if unlayered.len() > first.len() { ", …" } else { "" };
        notes.push(format!(
            "no layer holds {}, whose imports are free: {}{more}",
            count_with_noun(unlayered.len(), "package"),
            first.join(", ")
        ));
    }
    Ok(notes)
}

/// Reports whether a glob matches nothing because its packages were deleted, and not because it is misspelt. It must
/// have matched in the baseline, or name a folder of git's history. And no package may have come to be in no layer,
/// since that could be the same package under a new name, with its imports now free.
fn is_deleted(
    project: &Project,
    before: Option<&Project>,
    boundaries: &Boundaries,
    glob: &str,
    unlayered: &BTreeSet<&str>,
) -> Result<bool> {
    if let Some(before) = before {
        let sources = before.sources()?;
        let older = Layers::new(&sources, boundaries);
        let was_unlayered = older.unlayered();
        if !unlayered.iter().all(|folder| was_unlayered.contains(folder)) {
            return Ok(false);
        }
        if older.unmatched_globs().iter().all(|unmatched| !unmatched.is_in_packages || unmatched.glob != glob) {
            return Ok(true);
        }
    } else if !unlayered.is_empty() {
        return Ok(false);
    }
    let folder = glob.trim_end_matches("/**").trim_end_matches("/...").trim_start_matches("./");
    if project.index.root.absolute(folder).exists() {
        return Ok(false);
    }
    // Without a history, nothing shows that the folder has existed.
    let commits = project.git().ok().and_then(|git| git.commits(None, Some(folder)).ok());
    Ok(commits.is_some_and(|commits| !commits.is_empty()))
}

/// Returns a finding for each import that the layers forbid.
pub fn check(project: &Project, boundaries: &Boundaries) -> Result<RuleResult> {
    let sources = project.sources()?;
    let mut result = RuleResult::new([], sources.unread_spots());
    for forbidden in Layers::new(&sources, boundaries).violations() {
        let violation = Violation::LayerImport {
            layer: forbidden.layer.to_owned(),
            import: forbidden.site.import.path.clone(),
            imported_layer: forbidden.imported_layer.map(str::to_owned),
        };
        result.findings.push(Finding::of_import(&sources, forbidden.site, violation));
    }
    Ok(result)
}
