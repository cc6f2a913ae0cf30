//! Tests that plan refactorings in process, without the command line.

use super::{Error, NoteTopic, PlanNote, Refactoring, RefactoringPlan, Result, StepGroup};
use crate::graph::{ResolveError, Resolver};
use crate::project::Project;
use crate::project::fixture::Fixture;

fn plan(project: &Project, query: &str, refactoring: Refactoring) -> Result<RefactoringPlan> {
    super::plan(
        project,
        &Resolver::new(project.graph(), crate::graph::WorkingFolder::ROOT.clone()),
        query,
        refactoring,
        false,
    )
}

/// Returns each step's group, its place, and whether it needs an edit.
fn steps(plan: &RefactoringPlan) -> Vec<(StepGroup, String, bool)> {
    plan.steps
        .iter()
        .map(|step| (step.group, format!("{}:{}", step.located.file, step.located.pos.line), step.needs_edit))
        .collect()
}

#[test]
fn a_new_signature_of_an_interface_method_reaches_its_implementation_and_its_call() {
    let fixture = Fixture::shop();
    let plan = plan(&fixture.project(), "Store.Get", Refactoring::Signature { to: None }).unwrap();
    let expected = [
        (StepGroup::Declare, "store/store.go:4", true),
        (StepGroup::Implement, "store/store.go:9", true),
        (StepGroup::Call, "web/web.go:6", true),
        (StepGroup::Convert, "store/store.go:11", false),
    ];
    assert_eq!(steps(&plan), expected.map(|(group, place, needs_edit)| (group, place.to_owned(), needs_edit)));
    assert!(
        matches!(&plan.notes[0], PlanNote::List(NoteTopic::BrokenApi, names) if names.contains(&"store.Store.Get".to_owned()))
    );
}

#[test]
fn a_failed_inference_is_a_conversion_only_if_a_method_is_missing() {
    let fixture = Fixture::shop();
    fixture.write(
        "store/generic.go",
        "package store

func use[S Store](S) {}

func apply[T any](func(T) T) {}

func _(s Store) {
\tuse(Memory{})
\tapply(s.Get)
}
",
    );
    let found = steps(&plan(&fixture.project(), "Store.Get", Refactoring::Signature { to: None }).unwrap());
    assert!(found.contains(&(StepGroup::Convert, "store/generic.go:8".to_owned(), false)), "{found:?}");
    assert!(found.contains(&(StepGroup::Call, "store/generic.go:9".to_owned(), true)), "{found:?}");
}

#[test]
fn a_rename_gives_a_patch_unless_the_name_is_taken() {
    let fixture = Fixture::shop();
    let project = fixture.project();
    let patch = plan(&project, "New", Refactoring::Rename { to: Some("Open") }).unwrap().patch(&project).unwrap();
    assert_eq!(patch.files, ["store/store.go", "web/web_test.go"]);
    assert!(patch.patch.contains("+func TestShow(t *testing.T) { Show(store.Open()) }"));

    let clash = plan(&project, "New", Refactoring::Rename { to: Some("Ping") }).unwrap().patch(&project);
    assert!(matches!(clash, Err(Error::Conflicts(places)) if places[0].starts_with("store/store.go:13")));
}

#[test]
fn refusals_are_typed() {
    let fixture = Fixture::shop();
    let project = fixture.project();
    let error = |query, refactoring| plan(&project, query, refactoring).unwrap_err();
    assert!(matches!(error("New", Refactoring::Rename { to: Some("func") }), Error::NotAnIdentifier(_)));
    assert!(matches!(error("Memory", Refactoring::Signature { to: None }), Error::WrongKind { .. }));
    assert!(matches!(error("testing.T", Refactoring::Remove), Error::InDependency(_)));
    assert!(matches!(error("Ping", Refactoring::Move { to: "store" }), Error::SamePackage(_)));
    assert!(matches!(error("Pnig", Refactoring::Remove), Error::Resolve(ResolveError::NotFound { .. })));
}
