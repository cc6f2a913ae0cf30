//! Decides which rules the `boundaries`, `check` and `gate` commands apply, and which older version of the project (the
//! baseline) each compares with.

use super::checks::{bindings, breaking_api, datalog, dead_code, globals, layers, limits, untested, untested_routes};
use super::finding::{RuleResult, new_since};
use super::{Error, Result, RuleId, RuleReport};
use crate::change::{Baseline, base_commit};
use crate::index::Snapshot;
use crate::model::{FindingLevel, Freshness};
use crate::project::{self, Project};
use crate::repo::config::Limits;

/// Applies the layers of gosight.toml or of gograph's boundaries.json. With a baseline, only new imports count.
pub fn boundaries(project: &Project, baseline: Option<&Baseline>) -> Result<RuleReport> {
    let mut report = RuleReport::start(project)?;
    let (configured, file) = project.config()?.boundaries()?.ok_or(Error::NoLayers)?;
    report.notes = layers::validate(project, &configured, &file)?;
    let before = baseline.map(|baseline| &baseline.project);
    report.apply(RuleId::Boundaries, FindingLevel::Error, || {
        new_since(project, before, |project| layers::check(project, &configured))
    })?;
    report.compared_with = baseline.map(|baseline| baseline.name.clone()).unwrap_or_default();
    Ok(report)
}

/// Applies the rules under `[checks]` in gosight.toml. With a baseline, only new findings and mistakes in gosight.toml
/// count, and the rules about a change are applied too.
pub fn check(project: &Project, baseline: Option<&Baseline>) -> Result<RuleReport> {
    let mut report = RuleReport::start(project)?;
    let config = project.config()?;
    let levels = config.checks();
    let mut saved_bindings = config.bindings()?;
    if let Some(folder) = config.misplaced(project.graph().catalog.modules.iter().map(|module| &*module.folder)) {
        return Err(Error::MisplacedConfig(folder.to_string()));
    }
    let before = baseline.map(|baseline| &baseline.project);
    let new_findings = |rule: &dyn Fn(&Project) -> Result<RuleResult>| new_since(project, before, rule);

    if levels.boundaries != FindingLevel::Off
        && let Some((configured, file)) = config.boundaries()?
    {
        report.notes = layers::validate(project, &configured, &file)?;
        report.apply(RuleId::Boundaries, levels.boundaries, || {
            new_findings(&|project| layers::check(project, &configured))
        })?;
    }
    saved_bindings.retain(|saved| saved.level != Some(FindingLevel::Off));
    if !saved_bindings.is_empty() {
        report.apply(RuleId::Bindings, levels.bindings, || {
            let mut all = RuleResult::default();
            for saved in &saved_bindings {
                all.add(new_findings(&|project| bindings::check(project, saved, &config.file))?);
            }
            Ok(all)
        })?;
    }
    let saved_rules: Vec<_> = config.datalog().iter().filter(|saved| saved.level != Some(FindingLevel::Off)).collect();
    if !saved_rules.is_empty() {
        report.apply(RuleId::Datalog, levels.datalog, || {
            let mut all = RuleResult::default();
            for saved in saved_rules {
                all.add(new_findings(&|project| datalog::check(project, saved, &config))?);
            }
            Ok(all)
        })?;
    }
    report.apply(RuleId::Complexity, levels.complexity, || {
        new_findings(&|project| limits::complexity(project, levels.max_complexity))
    })?;
    report.apply(RuleId::Arity, levels.arity, || new_findings(&|project| limits::arity(project, levels.max_arity)))?;

    let Some(baseline) = baseline else {
        report.notes.push("the rules about a change need --since REF or --uncommitted".to_owned());
        return Ok(report);
    };
    report.apply(RuleId::BreakingApi, levels.breaking_api, || breaking_api::check(project, baseline))?;
    report.apply(RuleId::UntestedExports, levels.untested_exports, || untested::exports(project, baseline))?;
    report
        .apply(RuleId::UntestedRoutes, levels.untested_routes, || untested_routes::run(project, baseline, &config))?;
    report.apply(RuleId::NewOrphans, levels.new_orphans, || new_findings(&dead_code::check))?;
    report.apply(RuleId::NewGlobals, levels.new_globals, || new_findings(&globals::check))?;
    report.compared_with = baseline.name.clone();
    Ok(report)
}

/// Applies the limits under `[gate]` in gosight.toml.
///
/// The baseline for new findings is the result of `explicit_baseline`, or else HEAD, or else the previous build.
/// `explicit_baseline` is called only if a limit needs a baseline.
pub fn gate<'a>(
    project: &Project<'a>,
    configured: &Limits,
    explicit_baseline: impl FnOnce() -> project::Result<Option<Baseline<'a>>>,
) -> Result<RuleReport> {
    let mut report = RuleReport::start(project)?;
    if let Some(limit) = configured.max_complexity {
        report.apply(RuleId::MaxComplexity, FindingLevel::Error, || limits::complexity(project, limit))?;
    }
    if let Some(limit) = configured.max_instability {
        report.apply(RuleId::MaxInstability, FindingLevel::Error, || limits::instability(project, limit))?;
    }
    if let Some(limit) = configured.max_god_object_methods {
        report.apply(RuleId::MaxGodObjectMethods, FindingLevel::Error, || limits::methods(project, limit))?;
    }
    let forbids_new_orphans = configured.allow_new_orphans == Some(false);
    if !forbids_new_orphans && configured.max_new_coupling_edges.is_none() {
        return Ok(report);
    }

    let (before, name) = match explicit_baseline()? {
        Some(baseline) => (baseline.project, baseline.name),
        None => default_baseline(project)?,
    };
    if project.owns(before.graph()) {
        report.notes.push(format!("no source has changed {name}, so nothing is new; in CI give --since REF"));
    }
    if forbids_new_orphans {
        report.apply(RuleId::AllowNewOrphans, FindingLevel::Error, || {
            new_since(project, Some(&before), dead_code::check)
        })?;
    }
    if let Some(limit) = configured.max_new_coupling_edges {
        report.apply(RuleId::MaxNewCouplingEdges, FindingLevel::Error, || {
            limits::new_couplings(project, &before, limit)
        })?;
    }
    report.compared_with = name;
    Ok(report)
}

/// Returns the project at HEAD, or else at the previous build, or else the project itself. Also returns the baseline's
/// name for messages.
fn default_baseline<'a>(project: &Project<'a>) -> Result<(Project<'a>, String)> {
    if let Ok((commit, name)) = base_commit(project, None) {
        let baseline = Baseline::at(project, &commit, name)?;
        return Ok((baseline.project, baseline.name));
    }
    let index = project.index.clone();
    Ok(match index.build_before(project.graph()) {
        // The files of that build are gone, so its graph is stale.
        Some(graph) => {
            (Project::new(index, Snapshot::of(graph, Freshness::Stale)), "since the build before".to_owned())
        }
        None => (project.with_files(index), "since the first build".to_owned()),
    })
}
