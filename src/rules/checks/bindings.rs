//! Checks the bindings that are saved in gosight.toml. A binding is a claim about the code, such as "only package
//! `store` may call `sql.Open`".

use crate::graph::{Located, Symbol, qualified_name};
use crate::model::{
    AnalysisMode, BindingRef, BlindSpot, BlindSpotKind, DeclKind, FileRole, Pos, Precision, Predicate, ResolutionRule,
    Verdict, VerdictReason,
};
use crate::project::Project;
use crate::repo::config::{ConfigFile, SavedBinding};
use crate::rules::finding::{Finding, LocalBlindSpot, RuleResult, settings_blind_spot, symbol_key};
use crate::rules::predicates::{
    self, BindingEvaluation, Classification, DiagnosticCode, MatchedRelation, RelationKind,
};
use crate::rules::violation::Violation;
use crate::rules::{Result, misspelling};

/// Evaluates a binding. Unlike the `validate` command, this applies a claim about every call or import to the files
/// of other platforms too.
fn evaluate(project: &Project, saved: &SavedBinding) -> Result<BindingEvaluation> {
    let (binding, excluded_files) = (&saved.binding, project.excluded_files());
    let needs_types_everywhere =
        binding.predicate.is_universal() && binding.predicate.required_mode() == AnalysisMode::Precise;
    let needs_other_graphs =
        needs_types_everywhere && !excluded_files.is_empty() && project.graph().catalog.precision == Precision::Precise;
    let other_platforms = if needs_other_graphs { project.other_platforms()? } else { &[] };
    Ok(predicates::evaluate(project.graph(), binding, excluded_files, Some(other_platforms))?)
}

/// Returns a note for each entry of `allow` that matches no file or package.
fn unmatched_allow_notes(project: &Project, saved: &SavedBinding) -> Vec<String> {
    let (catalog, allow) = (&project.graph().catalog, saved.binding.allow.as_deref().unwrap_or_default());
    let sources = catalog.files.iter().filter(|file| file.role != FileRole::Api);
    let mut places: Vec<_> = sources.map(|file| (catalog.import_path(file.folder()), file.path.as_str())).collect();
    places.extend(catalog.packages.iter().map(|package| (package.id.to_string(), "")));
    let covers = |entry: &BindingRef| places.iter().any(|(package, file)| entry.covers(package, file));
    // One written entry may be listed several times in a row, once for each way to interpret it.
    let unmatched = allow.chunk_by(|a, b| a.id == b.id).filter(|readings| !readings.iter().any(covers));
    unmatched
        .map(|readings| {
            format!("{}: `{}` in `allow` is no import path or file of the repository", saved.name, readings[0].id)
        })
        .collect()
}

/// Describes an import, call or reference that violates the binding.
fn describe_violation(project: &Project, saved: &SavedBinding, relation: &MatchedRelation) -> String {
    let (binding, is_possible) = (&saved.binding, relation.classification == Classification::ChaPossibleTarget);
    let [from, to] =
        [&relation.subject_id, &relation.object_id].map(|id| qualified_name(project.graph(), &id.as_str().into()));
    let what = match (relation.kind, binding.argument) {
        (RelationKind::Imports, _) => format!("imports {to}"),
        (RelationKind::References, _) => format!("takes the value of {to}"),
        (_, Some(index)) if binding.forbidden_values.is_some() => {
            format!("gives {to} a forbidden value as argument {index}")
        }
        (_, Some(index)) => format!("gives {to} an argument {index} that is not constant"),
        (_, None) => format!("calls {to}"),
    };
    format!("{from} {what}{}", if is_possible { ", possibly, through an interface" } else { "" })
}

/// Describes a binding that fails because a symbol, package, import, call or implementation does not exist.
fn describe_absence(saved: &SavedBinding, evaluation: &BindingEvaluation) -> String {
    let (subject, object) = (&saved.binding.subject.id, saved.binding.object.as_ref().map_or("", |object| &object.id));
    match (evaluation.reason, saved.binding.predicate) {
        (VerdictReason::RelationNotFound, Predicate::PackageImports) => format!("{subject} does not import {object}"),
        (VerdictReason::RelationNotFound, Predicate::CallEdgeExists) => format!("{subject} does not call {object}"),
        (VerdictReason::RelationNotFound, _) => format!("{subject} does not implement {object}"),
        _ if evaluation.evidence.resolved_subject.is_some() => format!("there is no {object}"),
        _ => format!("there is no {subject}"),
    }
}

/// Checks one saved binding. A failure with no location in the code is reported at the binding's line in `config`.
pub fn check(project: &Project, saved: &SavedBinding, config: &ConfigFile) -> Result<RuleResult> {
    let (graph, evaluation) = (project.graph(), evaluate(project, saved)?);
    let finding = |located, key: &str, what| {
        let violation = Violation::Saved { name: saved.name.clone(), what, advice: saved.message.clone() };
        Finding { level_override: saved.level, ..Finding::new(located, violation, format!("{} {key}", saved.name)) }
    };
    let mut result = RuleResult { notes: unmatched_allow_notes(project, saved), ..RuleResult::default() };
    let violations = if evaluation.verdict == Verdict::Fail { &evaluation.evidence.matched_relations[..] } else { &[] };
    for relation in violations {
        let owner = Symbol::by_id(graph, &relation.subject_id.as_str().into())?;
        let rule = if relation.classification == Classification::ChaPossibleTarget {
            ResolutionRule::Interface
        } else {
            ResolutionRule::Static
        };
        for location in &relation.locations {
            let Some((file, _)) = graph.files().find(|(_, file)| file.path == location.path) else { continue };
            let located =
                Located::at(graph, &owner, file, Pos { line: location.line, column: location.column }).with_rule(rule);
            let key = format!("{} {}", symbol_key(&located), relation.value);
            result.findings.push(finding(located, &key, describe_violation(project, saved, relation)));
        }
    }
    if evaluation.verdict == Verdict::Fail && result.findings.is_empty() {
        let subject = Located::declaration(graph, &Symbol::undeclared(saved.binding.subject.id.as_str().into()));
        let located = Located {
            file: config.name.to_owned(),
            pos: Pos { line: saved.line, column: 1 },
            source_line: Some(config.line(saved.line).to_owned()),
            kind: DeclKind::Unknown,
            is_external: false,
            rule: ResolutionRule::Static,
            ..subject
        };
        let is_config_error = evaluation.reason != VerdictReason::RelationNotFound;
        result.findings.push(Finding { is_config_error, ..finding(located, "", describe_absence(saved, &evaluation)) });
    }
    let is_about_single_sites = graph.catalog.is_complete()
        && matches!(evaluation.reason, VerdictReason::PredicateFailed | VerdictReason::AnalysisIncomplete);
    for diagnostic in evaluation.diagnostics {
        let message = format!("{}: {}", saved.name, diagnostic.message);
        if diagnostic.code == DiagnosticCode::NotImported {
            match misspelling::of_unimported(&project.index, graph, &saved.binding.subject.id) {
                Some(cause) if evaluation.verdict != Verdict::Fail => {
                    let message = format!("{}: {cause}", saved.name);
                    result.config_faults.push(settings_blind_spot(&config.name, saved.line, message));
                }
                _ => result.notes.push(message),
            }
            continue;
        }
        let (file, line) = if diagnostic.path.is_empty() {
            (config.name.to_owned(), saved.line)
        } else {
            (diagnostic.path, diagnostic.line)
        };
        let kind = match diagnostic.code {
            DiagnosticCode::BlindSpot(
                kind @ (BlindSpotKind::ExcludedFile
                | BlindSpotKind::Reflection
                | BlindSpotKind::Linkname
                | BlindSpotKind::Assembly
                | BlindSpotKind::CgoExport),
            ) => kind,
            _ => BlindSpotKind::DegradedPackage,
        };
        let is_local =
            is_about_single_sites && diagnostic.code != DiagnosticCode::BlindSpot(BlindSpotKind::DegradedPackage);
        let spot = BlindSpot { kind, message, file, line };
        if is_local {
            result.local_blind_spots.push(LocalBlindSpot { spot, name: Some(saved.name.clone()), route: None });
        } else {
            result.blind_spots.push(spot);
        }
    }
    Ok(result)
}
