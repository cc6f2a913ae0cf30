//! Plans a change to the parameters or results of a function or method.
//!
//! The new signature is not known, so a trial edit, made only in memory, adds one parameter of a made-up type. The
//! places that then fail to type-check are those that depend on the signature.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::compile_error::site_for_error;
use super::context::{FileEdits, RefactorContext, RefactoredSymbol, RequiredFacts};
use super::plan_builder::PlanBuilder;
use super::platform_graphs::coupled_members::CoupledMembers;
use super::platform_graphs::{PlanLocation, PlanSite, StepGroup, WrittenReference};
use super::{NoteTopic, PlanNote, Result, hidden_uses};
use crate::model::{DeclKind, ErrorCode, Pos, RefRole, ResolutionRule};

/// The type of the parameter that the trial edit adds to the refactored symbol.
const SUBJECT_PARAMETER: &str = "struct{ Added int }";
/// The parameter type for the concrete methods that change with the symbol. It differs from the parameter types of the
/// interface methods, so that one type check shows both the calls and the conversions.
const METHOD_PARAMETER: &str = "struct{ Adapted int }";
/// The parameter type for the other interface methods that change with the symbol.
const INTERFACE_PARAMETER: &str = "struct{ Abstract int }";
/// The parameter type for a function that a directive names. cgo cannot `//export` a function that takes a Go struct.
const CGO_PARAMETER: &str = "*complex64";

/// The references that no error has been paired with, by path and position.
type UnpairedReferences = BTreeMap<(String, Pos), WrittenReference>;

/// Plans changing the signature of `subject`. An interface method changes together with its implementations.
pub fn plan_signature(context: &mut RefactorContext, subject: &RefactoredSymbol) -> Result<PlanBuilder> {
    let mut plan = PlanBuilder::default();
    let coupled = if subject.kind == DeclKind::InterfaceMethod {
        context.coupled_members(&subject.id)?
    } else {
        CoupledMembers::only(&subject.id)
    };
    context.load_other_platforms([&subject.id], RequiredFacts::Mentions)?;
    plan.add_declarations(context, &subject.id, &coupled, "change")?;
    plan.note_api_break(context)?;
    plan.notes.extend(hidden_uses::run_time_notes(context, &plan.changing_symbols, None)?);
    plan.check = context.type_check(&trial_edits(context, subject, &coupled)?)?;

    let mut error_sites: Vec<_> = plan.errors().iter().map(site_for_error).collect();
    if subject.kind == DeclKind::InterfaceMethod {
        // A conversion compiles again once all coupled methods have changed, unless one of them is in a dependency.
        for site in error_sites.iter_mut().filter(|site| site.group == StepGroup::Convert) {
            let mut dependency_types = coupled.in_dependencies.iter().filter_map(|edge| edge.member.receiver());
            site.needs_edit = dependency_types.any(|ty| site.reason.contains(&context.display_name(&ty)));
        }
    }
    let graphs = context.graphs();
    let mut references = Vec::new();
    for (id, &rule) in &coupled.members {
        let member_references = graphs.references(id)?;
        for reference in member_references.found {
            references.push(WrittenReference { location: reference.location.weakened_to(rule), ..reference });
        }
        plan.note_uses_of_copy(member_references.uses_of_copy);
    }
    error_sites.sort_by(|a, b| a.location.path_and_pos().cmp(&b.location.path_and_pos()));

    // Pair each error with the reference that caused it. A broken call with no reference calls a function value.
    let mut references: UnpairedReferences = references
        .into_iter()
        .map(|reference| ((reference.location.path.clone(), reference.location.pos), reference))
        .collect();
    let mut indirect_calls = Vec::new();
    for site in error_sites.iter_mut().filter(|site| site.group == StepGroup::Call) {
        let key = causing_reference(site, &references, subject.id.identifier());
        if let Some(WrittenReference { location: cause, .. }) = key.and_then(|key| references.remove(&key)) {
            site.start_line = Some(cause.pos.line);
            if cause.rule == ResolutionRule::Interface {
                site.location.rule = ResolutionRule::Interface;
            }
        } else if site.error_code == ErrorCode::WRONG_ARG_COUNT {
            indirect_calls.push(site.location.file_and_line());
        }
    }
    plan.notes.extend(PlanNote::list(NoteTopic::IndirectCalls, indirect_calls));
    plan.sites.extend(error_sites);

    // The remaining references have no error. A call needs an edit anyway, since an earlier error can hide the call's
    // error. Any other use compiles with every signature, but only a type check can show that.
    let mut compiling_uses = Vec::new();
    for WrittenReference { location, role, .. } in references.into_values() {
        let is_call = role == RefRole::Call && subject.kind.is_callable();
        if is_call || plan.check.is_none() {
            plan.sites.push(location.into_site(StepGroup::Call, "it uses the old signature"));
        } else {
            compiling_uses.push(location);
        }
    }
    let lines: FxHashSet<_> = plan.sites.iter().map(|site| (&site.location.path, site.location.pos.line)).collect();
    compiling_uses.retain(|location| !lines.contains(&(&location.path, location.pos.line)));
    plan.notes.extend(PlanNote::list(
        NoteTopic::SignatureIndependentUses,
        compiling_uses.iter().map(PlanLocation::file_and_line),
    ));

    if subject.kind == DeclKind::Method {
        let coupled = graphs.coupled_members(&subject.id, true, &|package| context.is_in_repository(package))?;
        let interface_methods =
            coupled.members.keys().filter(|id| graphs.kind_of(id).is_ok_and(|kind| kind == DeclKind::InterfaceMethod));
        plan.note_symbols(context, NoteTopic::ImplementedInterfaces, interface_methods);
        let dependency_methods = coupled.in_dependencies.iter().map(|edge| edge.member.to_string());
        plan.notes.extend(PlanNote::list(NoteTopic::DependencyInterfaces, dependency_methods));
    }
    Ok(plan)
}

/// Returns the edits that add a parameter to each of the `coupled` members. Fails if `subject` has no parameter list.
fn trial_edits(context: &RefactorContext, subject: &RefactoredSymbol, coupled: &CoupledMembers) -> Result<FileEdits> {
    let (graphs, mut edits) = (context.graphs(), FileEdits::new());
    for id in coupled.members.keys() {
        for location in graphs.declarations(id)? {
            let parameter = match graphs.kind_of(id)? {
                DeclKind::Function if !hidden_uses::directive_sites(context, id).is_empty() => CGO_PARAMETER,
                _ if *id == subject.id => SUBJECT_PARAMETER,
                DeclKind::InterfaceMethod => INTERFACE_PARAMETER,
                _ => METHOD_PARAMETER,
            };
            let is_edited =
                context.edit_declaration(&mut edits, &location, |declaration| declaration.add_parameter(parameter));
            if !is_edited && *id == subject.id {
                return Err(subject.wrong_kind("a function, a method, or what is declared with a function type"));
            }
        }
    }
    Ok(edits)
}

/// Returns the key of the reference that caused a compile error. `name` is the identifier of the changing function.
///
/// The compiler reports a bad call at its last argument, or at its start if it has none, so the name may be on another
/// line. This prefers a reference on the error's line. Failing that, and only if the error mentions `name`, it takes
/// the last call before the error, or else the file's first call.
fn causing_reference(error: &PlanSite, references: &UnpairedReferences, name: &str) -> Option<(String, Pos)> {
    let PlanLocation { path, pos, .. } = &error.location;
    let between = |start: Pos, end: Pos| references.range((path.clone(), start)..(path.clone(), end));
    let line_start = |line| Pos { line, column: 0 };
    let mut cause = between(line_start(pos.line), line_start(pos.line + 1)).next();
    if cause.is_none() && error.reason.contains(name) {
        let is_call = |(_, reference): &(_, &WrittenReference)| reference.role == RefRole::Call;
        cause =
            between(line_start(0), *pos).rfind(is_call).or_else(|| between(*pos, line_start(u32::MAX)).find(is_call));
    }
    cause.map(|(key, _)| key.clone())
}
