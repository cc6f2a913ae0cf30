//! Decides which rules the `boundaries`, `check` and `gate` commands apply, and which older version of the project (the
//! baseline) each compares with.

use super::checks::{
    bindings, breaking_api, datalog, dead_code, flow, globals, layers, limits, routes, untested, untested_routes,
};
use super::runner::Runner;
use super::since::blame_broken_baseline;
use super::{Error, Result, RuleId, RuleReport};
use crate::change::{Baseline, base_commit};
use crate::index::Snapshot;
use crate::model::{FindingLevel, Freshness};
use crate::project::{self, Project};
use crate::repo::config::{Checks, Config, Limits};

/// Applies the layers of gosight.toml or of gograph's boundaries.json. With a baseline, only new imports count.
pub fn boundaries(project: &Project, config: &Config, baseline: Option<&Baseline>) -> Result<RuleReport> {
    let mut run = Runner::start(project, config)?;
    let (configured, file) = config.boundaries()?.ok_or(Error::NoLayers)?;
    let before = baseline.map(|baseline| &baseline.project);
    run.report.notes = layers::validate(project, before, &configured, &file)?;
    run.apply(RuleId::Boundaries, FindingLevel::Error, before, |project| layers::check(project, &configured))?;
    run.report.compared_with = baseline.map(|baseline| baseline.name.clone()).unwrap_or_default();
    run.finish_own(config.waivers_level())
}

/// Applies the rules under `[check]` in gosight.toml. With a baseline, only new findings and mistakes in gosight.toml
/// count, and the rules about a change are applied too.
pub fn check(project: &Project, config: &Config, baseline: Option<&Baseline>) -> Result<RuleReport> {
    let mut run = Runner::start(project, config)?;
    let levels = config.checks()?;
    if let Some(folder) = config.misplaced(project.graph().catalog.modules.iter().map(|module| &*module.folder)) {
        return Err(Error::MisplacedConfig(folder.to_string()));
    }
    check_code(&mut run, project, config, &levels, baseline.map(|baseline| &baseline.project))?;
    match (baseline, &levels.default_baseline) {
        (Some(baseline), _) => {
            check_change(&mut run, config, &levels, baseline)?;
            run.report.compared_with = baseline.name.clone();
        }
        (None, Some(revision)) => {
            check_change(&mut run, config, &levels, &Baseline::since(project, Some(revision))?)?;
            run.report.notes.push(format!("the rules about a change compare with the `baseline`, {revision}"));
        }
        (None, None) => run.report.notes.push("the rules about a change need --since REF or --uncommitted".to_owned()),
    }
    run.finish(levels.waivers)
}

/// Applies the rules of `check` that need no baseline.
fn check_code(
    run: &mut Runner,
    project: &Project,
    config: &Config,
    levels: &Checks,
    before: Option<&Project>,
) -> Result<()> {
    let (saved_bindings, route_rules) = (config.bindings()?, config.route_rules()?);
    if levels.boundaries != FindingLevel::Off
        && let Some((configured, file)) = config.boundaries_for(levels)?
    {
        run.report.notes = layers::validate(project, before, &configured, &file)?;
        run.apply(RuleId::Boundaries, levels.boundaries, before, |project| layers::check(project, &configured))?;
    }
    let check_binding = |project: &Project, saved: &_| bindings::check(project, saved, &config.file);
    run.apply_each(RuleId::Bindings, levels.bindings, before, &saved_bindings, |saved| saved.level, check_binding)?;
    let check_datalog = |project: &Project, saved: &_| datalog::check(project, saved, config);
    run.apply_each(RuleId::Datalog, levels.datalog, before, config.datalog(), |saved| saved.level, check_datalog)?;
    let check_routes = |project: &Project, saved: &_| routes::check(project, saved, config);
    run.apply_each(RuleId::Routes, levels.routes, before, &route_rules, |saved| saved.level, check_routes)?;
    run.apply(RuleId::Flow, levels.flow(), before, |project| flow::check(project, config, levels.flow_severity()))?;
    run.apply(RuleId::Complexity, levels.complexity, before, |project| {
        limits::complexity(project, levels.max_complexity)
    })?;
    run.apply(RuleId::Arity, levels.arity, before, |project| limits::arity(project, levels.max_arity))?;
    run.apply(RuleId::Orphans, levels.orphans, before, dead_code::check)?;
    run.apply(RuleId::Untested, levels.untested, before, untested::all_exports)
}

/// Applies the rules of `check` that are about a change.
fn check_change(run: &mut Runner, config: &Config, levels: &Checks, baseline: &Baseline) -> Result<()> {
    let before = &baseline.project;
    run.apply(RuleId::BreakingApi, levels.breaking_api, None, |project| breaking_api::check(project, baseline))?;
    run.apply(RuleId::UntestedExports, levels.untested_exports, None, |project| {
        Ok(blame_broken_baseline(project, before, untested::exports(project, baseline)?))
    })?;
    run.apply(RuleId::UntestedRoutes, levels.untested_routes, None, |project| {
        Ok(blame_broken_baseline(project, before, untested_routes::run(project, baseline, config)?))
    })?;
    run.apply(RuleId::NewOrphans, levels.new_orphans, Some(before), dead_code::check)?;
    run.apply(RuleId::NewGlobals, levels.new_globals, Some(before), globals::check)
}

/// Applies the limits under `[gate]` in gosight.toml.
///
/// The baseline for new findings is the result of `explicit_baseline`, or else HEAD, or else the previous build.
/// `explicit_baseline` is called only if a limit needs a baseline.
pub fn gate<'a>(
    project: &Project<'a>,
    config: &Config,
    configured: &Limits,
    explicit_baseline: impl FnOnce() -> project::Result<Option<Baseline<'a>>>,
) -> Result<RuleReport> {
    let (mut run, error) = (Runner::start(project, config)?, FindingLevel::Error);
    if let Some(limit) = configured.max_complexity {
        run.apply(RuleId::MaxComplexity, error, None, |project| limits::complexity(project, limit))?;
    }
    if let Some(limit) = configured.max_instability {
        run.apply(RuleId::MaxInstability, error, None, |project| limits::instability(project, limit))?;
    }
    if let Some(limit) = configured.max_god_object_methods {
        run.apply(RuleId::MaxGodObjectMethods, error, None, |project| limits::methods(project, limit))?;
    }
    let forbids_new_orphans = configured.allow_new_orphans == Some(false);
    if !forbids_new_orphans && configured.max_new_coupling_edges.is_none() {
        return run.finish_own(config.waivers_level());
    }

    let (before, name) = match explicit_baseline()? {
        Some(baseline) => (baseline.project, baseline.name),
        None => default_baseline(project)?,
    };
    if project.owns(before.graph()) {
        run.report.notes.push(format!("no source has changed {name}, so nothing is new; in CI give --since REF"));
    }
    if forbids_new_orphans {
        run.apply(RuleId::AllowNewOrphans, error, Some(&before), dead_code::check)?;
    }
    if let Some(limit) = configured.max_new_coupling_edges {
        let rule = RuleId::MaxNewCouplingEdges;
        let couplings = run.waivers.apply(rule, project, limits::new_couplings(project, &before, limit)?);
        run.report.add(rule, error, limits::couplings_over(couplings, limit));
    }
    run.report.compared_with = name;
    run.finish_own(config.waivers_level())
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
