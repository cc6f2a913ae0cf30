//! The bindings that gosight.toml saves.

use super::Tree;
use crate::analysis::Symbol;
use crate::analysis::predicates::{self, Classification, Evaluation, Relation, RelationKind, Remark};
use crate::commands::Failure;
use crate::commands::govern::findings::{Finding, Found};
use crate::commands::shared::{Row, name_of, qualified};
use crate::model::{BlindKind, BlindSpot, Kind, Pos, Predicate, Reason, Rule, Verdict};
use crate::repo::config::{File, SavedBinding};

/// Unlike `validate`, it type-checks other platforms where their files are all that stands in the way.
fn evaluate(tree: &Tree, saved: &SavedBinding) -> Result<Evaluation, Failure> {
    let first = predicates::evaluate(tree.graph, &saved.binding, tree.left_out(), &[])?;
    let is_elsewhere = |remark: &Remark| remark.code == Remark::EXCLUDED_FILE;
    if !saved.binding.predicate.is_universal() || !first.remarks.iter().any(is_elsewhere) {
        return Ok(first);
    }
    Ok(predicates::evaluate(tree.graph, &saved.binding, tree.left_out(), tree.others()?)?)
}

fn violation(tree: &Tree, saved: &SavedBinding, relation: &Relation) -> String {
    let (binding, is_possible) = (&saved.binding, relation.classification == Classification::ChaPossibleTarget);
    let [from, to] = [&relation.subject_id, &relation.object_id].map(|id| qualified(tree.graph, &id.as_str().into()));
    let what = match (relation.kind, binding.argument) {
        (RelationKind::Imports, _) => format!("imports {to}"),
        (RelationKind::References, _) => format!("takes the value of {to}"),
        (_, Some(at)) if binding.forbidden_values.is_some() => format!("gives {to} a forbidden value as argument {at}"),
        (_, Some(at)) => format!("gives {to} an argument {at} that is not constant"),
        (_, None) => format!("calls {to}"),
    };
    format!("{from} {what}{}", if is_possible { ", possibly, through an interface" } else { "" })
}

fn absence(saved: &SavedBinding, evaluation: &Evaluation) -> String {
    let (subject, object) = (&saved.binding.subject.id, saved.binding.object.as_ref().map_or("", |object| &object.id));
    match (evaluation.reason, saved.binding.predicate) {
        (Reason::RelationNotFound, Predicate::PackageImports) => format!("{subject} does not import {object}"),
        (Reason::RelationNotFound, Predicate::CallEdgeExists) => format!("{subject} does not call {object}"),
        (Reason::RelationNotFound, _) => format!("{subject} does not implement {object}"),
        _ if evaluation.evidence.resolved_subject.is_some() => format!("there is no {object}"),
        _ => format!("there is no {subject}"),
    }
}

pub fn broken(tree: &Tree, saved: &SavedBinding, config: &File) -> Result<Found, Failure> {
    let (graph, evaluation) = (tree.graph, evaluate(tree, saved)?);
    let finding = |key: &str, what: String| {
        let why = saved.message.as_ref().map(|why| format!("; {why}")).unwrap_or_default();
        let finding = Finding::new(format!("{} {key}", saved.name), format!("{}: {what}{why}", saved.name));
        Finding { level: saved.level, name: Some(saved.name.clone()), ..finding }
    };
    let mut found = Found::default();
    for relation in evaluation.evidence.matched_relations.iter().filter(|_| evaluation.verdict == Verdict::Fail) {
        let owner = Symbol::by_id(graph, &relation.subject_id.as_str().into())?;
        let rule =
            if relation.classification == Classification::ChaPossibleTarget { Rule::Interface } else { Rule::Static };
        for at in &relation.locations {
            let Some((file, _)) = graph.files().find(|(_, file)| file.path == at.path) else { continue };
            let row = Row::at(graph, &owner, file, Pos { line: at.line, column: at.column }).by(rule);
            found.rows.push(row.with(finding(&relation.subject_id, violation(tree, saved, relation))));
        }
    }
    if evaluation.verdict == Verdict::Fail && found.rows.is_empty() {
        let (file, line, source) = (config.name.to_owned(), saved.line, Some(config.line(saved.line).to_owned()));
        let subject = Row::declaration(graph, &Symbol::undeclared(saved.binding.subject.id.as_str().into()));
        let row =
            Row { file, line, column: 1, source, kind: Kind::Unknown, external: false, ..subject }.by(Rule::Static);
        let is_timeless = evaluation.reason != Reason::RelationNotFound;
        found.rows.push(row.with(Finding { is_timeless, ..finding("", absence(saved, &evaluation)) }));
    }
    for remark in evaluation.remarks {
        let message = format!("{}: {}", saved.name, remark.message);
        if evaluation.verdict != Verdict::CannotEvaluate {
            found.notes.push(message);
            continue;
        }
        let kinds = [
            BlindKind::ExcludedFile,
            BlindKind::Reflection,
            BlindKind::Linkname,
            BlindKind::Assembly,
            BlindKind::CgoExport,
        ];
        let (file, line) =
            if remark.path.is_empty() { (config.name.to_owned(), saved.line) } else { (remark.path, remark.line) };
        found.doubts.push(BlindSpot {
            kind: kinds.into_iter().find(|kind| kind.name() == remark.code).unwrap_or(BlindKind::DegradedPackage),
            message: format!("{message} ({})", name_of(&evaluation.reason)),
            file,
            line,
        });
    }
    Ok(found)
}
