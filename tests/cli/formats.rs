//! What earlier releases saved still opens.

use std::fs;

use crate::repo::{GO_MOD, Repo, project, rows};

#[test]
fn a_view_of_version_1() {
    let repo = Repo::new(&[("go.mod", GO_MOD), ("m.go", "package m\n")]);
    fs::create_dir_all(repo.path(".gosight/views")).unwrap();
    fs::copy(project().join("testdata/formats/version-1.view"), repo.path(".gosight/views/old.view")).unwrap();
    assert_eq!(rows(&repo.json(&["callers", "Base", "--view", "old"])), ["example.com/m::Saved exact"]);
}

#[test]
fn a_snapshot_of_version_1() {
    let repo = Repo::new(&[("go.mod", GO_MOD), ("m.go", "package m\n")]);
    let saved = fs::read_to_string(project().join("testdata/formats/version-1.snapshot.json")).unwrap();
    let results = &repo.write(".gosight/snapshots/old.json", &saved).json(&["snapshot", "diff", "old"])["results"];
    let packages = results["metrics"].as_array().unwrap().iter().find(|row| row["metric"] == "packages").unwrap();
    assert_eq!((&packages["before"], &packages["change"]), (&3.0.into(), &(-2.0).into()));
    assert_eq!(results["removed_imports"][0], serde_json::json!([".", "api"]));
    repo.write(".gosight/snapshots/old.json", &saved.replace("\"version\": 1", "\"version\": 2"));
    assert_eq!(repo.json(&["snapshot", "diff", "old"])["error"]["hint"], "upgrade gosight");
}
