//! Tests change analysis through its Rust API, without the command line.

use super::affected::{SelectionReason, select_tests};
use super::assessment::Assessment;
use super::diff::ChangeKind;
use super::risk::{ApiRisk, RiskFactor, RiskScore};
use super::{Baseline, CodeChange, api};
use crate::index;
use crate::project::Error;
use crate::project::fixture::Fixture;
use crate::repo::git;

#[test]
fn an_edited_method_selects_only_the_test_that_runs_it() {
    let fixture = Fixture::shop();
    fixture.edit("store/store.go", "return id }", "return id + id }");
    let project = fixture.project();
    let baseline = Baseline::since(&project, None).unwrap();
    let change = CodeChange::since(&project, &baseline).unwrap();

    let changed: Vec<_> =
        change.diff.declarations.iter().map(|decl| (decl.new.as_ref().unwrap().id.short_name(), decl.kind)).collect();
    assert_eq!(changed, [("Memory.Get".to_owned(), ChangeKind::Modified)]);
    let selection = select_tests(&project, &change).unwrap();
    let tests: Vec<_> = selection.tests.iter().map(|selected| (selected.test.id.name(), selected.tier)).collect();
    assert_eq!(tests, [("TestShow", SelectionReason::Transitive)]);
    assert!(selection.blind_spots.is_empty());
}

#[test]
fn a_renamed_export_breaks_the_api_and_is_untested() {
    let fixture = Fixture::shop();
    fixture.edit("store/store.go", "Ping", "Pong");
    let project = fixture.project();
    let baseline = Baseline::since(&project, None).unwrap();

    let diff = api::since(&project, &baseline).unwrap();
    let found: Vec<_> =
        diff.differences.iter().map(|api| (api.located.name.as_str(), api.kind, api.is_breaking)).collect();
    assert_eq!(found, [("Ping", ChangeKind::Deleted, true), ("Pong", ChangeKind::New, false)]);
    assert!(diff.is_complete);

    let change = CodeChange::since(&project, &baseline).unwrap();
    let risk = RiskScore::of(&project, &change, &Assessment::of(&project, &change).unwrap());
    assert!(matches!(risk.factors[1], RiskFactor::Api(ApiRisk::Breaking(1))));
    assert!(matches!(risk.factors[2], RiskFactor::Tests { untested: 1, functions: 1 }));
}

#[test]
fn an_unknown_revision_is_a_typed_error() {
    let fixture = Fixture::shop();
    let error = Baseline::since(&fixture.project(), Some("no-such-branch")).err();
    assert!(matches!(error, Some(Error::Index(index::Error::Git(git::Error::UnknownRevision(_))))));
}

#[test]
fn a_renamed_function_is_not_more_complex() {
    let fixture = Fixture::shop();
    let function =
        |name: &str| format!("\nfunc {name}(n int) int {{\n\tif n < 0 {{\n\t\treturn -n\n\t}}\n\treturn n\n}}\n");
    fixture.write("store/abs.go", &format!("package store\n{}", function("abs")));
    fixture.commit();
    let increases_with = |text: String| {
        fixture.write("store/abs.go", &format!("package store\n{text}"));
        let project = fixture.project();
        let baseline = Baseline::since(&project, None).unwrap();
        super::complexity::increases(&CodeChange::since(&project, &baseline).unwrap().diff).len()
    };
    assert_eq!(increases_with(function("magnitude")), 0);
    assert_eq!(increases_with(function("magnitude") + &function("distance")), 1);
    assert_eq!(increases_with(function("magnitude").replace("int", "float64")), 1);
}
