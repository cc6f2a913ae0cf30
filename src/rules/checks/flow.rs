//! Finds the flows of untrusted data to a sink, for the `flow` command and for the rule of that name.

use rustc_hash::FxHashMap;

use super::service_gaps::add_service_gaps;
use crate::graph::qualified_name;
use crate::graph::sources::imprecise_spots;
use crate::model::{BlindSpot, BlindSpotKind, FindingLevel, SinkKind, json_name};
use crate::project::{Project, configured_function};
use crate::repo::config::{Config, ConfigError, FlowSeverity};
use crate::rules::finding::{Finding, FindingStep, RuleResult, settings_blind_spots, symbol_key};
use crate::rules::violation::Violation;
use crate::rules::waivers::Waivers;
use crate::rules::{Error, Result, RuleId};
use crate::services::libraries::SourceKind;
use crate::services::taint::{self, Sanitizers, Severity, TaintFlow};
use crate::services::{Service, routes};

/// Which flows the `flow` command looks for.
pub struct FlowQuery<'a> {
    /// A file with the sanitizers, by its path from the root, in place of those of the configuration.
    pub sanitizers_file: Option<&'a str>,
    /// The names of the kinds of source. Empty for all.
    pub sources: &'a [String],
}

/// The flows of a project, with the waived ones marked.
pub struct FlowReport {
    /// Each has a [`Violation::Flow`].
    pub findings: Vec<Finding>,
    pub blind_spots: Vec<BlindSpot>,
    /// Every package passed the type checker, and no search ran out of a budget.
    pub is_complete: bool,
    pub notes: Vec<String>,
}

/// Returns the configured sanitizers: functions whose results are safe for some kinds of sink, or by default for all.
/// Adds a warning for each function that does not exist.
fn sanitizers(
    project: &Project,
    config: &Config,
    own_file: Option<&str>,
    warnings: &mut Vec<ConfigError>,
) -> Result<Sanitizers> {
    let mut trusted: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let section = match own_file {
        Some(path) => Some(config.flow_in(path)?),
        None => config.flow()?,
    };
    if let Some((flow, file)) = section {
        for sanitizer in flow.sanitizers {
            let kinds = if sanitizer.r#for.is_empty() { SinkKind::ALL.to_vec() } else { sanitizer.r#for };
            if let Some(function) = configured_function(project.graph(), &file, &sanitizer.function, warnings)? {
                trusted.entry(function.id).or_default().extend(kinds);
            }
        }
    }
    Ok(Sanitizers(trusted))
}

/// Returns the finding at a flow's sink.
fn finding(service: &Service, flow: TaintFlow) -> Finding {
    let (located, source, sink) = (service.locate(flow.place), flow.source, flow.sink);
    let steps: Vec<_> = flow
        .steps
        .into_iter()
        .map(|step| FindingStep { located: service.locate(step.place), description: step.description })
        .collect();
    let severity = match flow.severity {
        Severity::High => FlowSeverity::High,
        Severity::Medium => FlowSeverity::Medium,
        Severity::Low => FlowSeverity::Low,
    };
    let function = qualified_name(service.graph, &located.id.as_str().into());
    let key = format!("{} {} {}", symbol_key(&located), json_name(&source), json_name(&sink));
    Finding { steps, ..Finding::new(located, Violation::Flow { function, source, sink, severity }, key) }
}

/// Returns a finding for each flow of any severity, and warnings about the wrappers of `config` that name no function.
fn search(project: &Project, config: &Config, query: &FlowQuery) -> Result<(RuleResult, Vec<ConfigError>)> {
    let mut unknown_sanitizers = Vec::new();
    let sanitizers = sanitizers(project, config, query.sanitizers_file, &mut unknown_sanitizers)?;
    let notes = unknown_sanitizers.iter().map(ConfigError::to_string).collect();
    project.query_service(config, |service| {
        let is_wanted = |kind: SourceKind| query.sources.is_empty() || query.sources.contains(&json_name(&kind));
        let flows = taint::flows(service, &sanitizers, is_wanted);
        let findings = flows.into_iter().map(|flow| finding(service, flow));
        let mut result = RuleResult { notes, ..RuleResult::new(findings, Vec::new()) };
        let mut spots = service.blind_spots(taint::is_source_or_sink);
        spots.extend(service.unknown_libraries(routes::is_registration));
        add_service_gaps(&mut result, service, spots);
        Ok::<_, Error>(result)
    })
}

/// Returns a finding for each flow. One that is milder than `min_severity` is off: it is not reported, but it keeps its
/// waiver from being taken for unused.
pub fn check(project: &Project, config: &Config, min_severity: FlowSeverity) -> Result<RuleResult> {
    let (mut result, warnings) = search(project, config, &FlowQuery { sanitizers_file: None, sources: &[] })?;
    result.config_faults = settings_blind_spots(warnings);
    for finding in &mut result.findings {
        if matches!(finding.violation, Violation::Flow { severity, .. } if severity > min_severity) {
            finding.level_override = Some(FindingLevel::Off);
        }
    }
    Ok(result)
}

/// Returns the flows that the `flow` command lists. A waiver that waives nothing becomes a note.
pub fn report(project: &Project, config: &Config, query: &FlowQuery) -> Result<FlowReport> {
    let mut waivers = Waivers::read(project, config)?;
    let (result, warnings) = search(project, config, query)?;
    let is_usual_search = query.sanitizers_file.is_none() && query.sources.is_empty() && warnings.is_empty();
    if !is_usual_search || !project.is_current() {
        waivers.mark_partial(RuleId::Flow);
    }
    let RuleResult { findings, mut blind_spots, local_blind_spots, mut notes, .. } =
        waivers.apply(RuleId::Flow, project, result);
    blind_spots.extend(local_blind_spots.into_iter().map(|local| local.spot));
    blind_spots.retain(|spot| !spot.file.ends_with("_test.go"));
    let has_hit_limit = blind_spots.iter().any(|spot| spot.kind == BlindSpotKind::Limit);
    let is_complete = !has_hit_limit && imprecise_spots(project.graph()).is_empty();
    notes.extend(warnings.iter().map(ConfigError::to_string));
    waivers.keep_to_rules_that_ran();
    for Finding { located, violation, .. } in waivers.into_faults(project)? {
        notes.push(format!("{}:{}: {violation}", located.file, located.pos.line));
    }
    Ok(FlowReport { findings, blind_spots, is_complete, notes })
}
