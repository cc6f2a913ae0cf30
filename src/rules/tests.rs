//! Tests the rules through their Rust API, without the command line.

use super::violation::Violation;
use super::{Error, RuleId, boundaries, check};
use crate::change::Baseline;
use crate::project::fixture::Fixture;

const LAYERS: &str = r#"
[[boundaries.layers]]
name = "store"
packages = ["store"]

[[boundaries.layers]]
name = "web"
packages = ["web"]
tests_may_import = ["store"]
"#;

#[test]
fn a_forbidden_import_is_found_unless_the_baseline_has_it() {
    let fixture = Fixture::shop();
    let project = fixture.project();
    assert!(matches!(boundaries(&project, &project.config().unwrap(), None), Err(Error::NoLayers)));

    fixture.write("gosight.toml", LAYERS);
    let project = fixture.project();
    let config = project.config().unwrap();
    let report = boundaries(&project, &config, None).unwrap();
    let [found] = &report.findings[..] else { panic!("{report:?}") };
    assert_eq!((found.finding.located.file.as_str(), found.finding.located.pos.line), ("web/web.go", 3));
    let expected = Violation::LayerImport {
        layer: "web".to_owned(),
        import: "example.com/shop/store".to_owned(),
        imported_layer: Some("store".to_owned()),
    };
    assert_eq!(found.finding.violation, expected);

    let baseline = Baseline::since(&project, None).unwrap();
    assert!(boundaries(&project, &config, Some(&baseline)).unwrap().findings.is_empty());
}

#[test]
fn a_function_that_loses_its_last_caller_is_new_dead_code() {
    let fixture = Fixture::shop();
    fixture.edit("store/store.go", "func Ping() {}", "func Ping() { dial() }\n\nfunc dial() {}\n\nfunc old() {}");
    fixture.commit();
    fixture.edit("store/store.go", "{ dial() }", "{}");
    let project = fixture.project();
    let report = check(&project, &project.config().unwrap(), Some(&Baseline::since(&project, None).unwrap())).unwrap();
    let dead: Vec<_> = report
        .findings
        .iter()
        .filter(|found| found.rule == RuleId::NewOrphans)
        .map(|found| &found.finding.violation)
        .collect();
    assert_eq!(dead, [&Violation::DeadCode { function: "store.dial".to_owned() }]);
    assert!(report.blind_spots.is_empty());
}
