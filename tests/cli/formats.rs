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
    assert_eq!(repo.json_or_error(&["snapshot", "diff", "old"])["error"]["hint"], "upgrade gosight");
}

#[test]
fn a_session_of_version_1() {
    let repo = Repo::new(&[("go.mod", GO_MOD), ("m.go", "package m\n\nfunc Kept() { _ = 1 }\n")]);
    let sample = |name: &str| fs::read_to_string(project().join("testdata/formats").join(name)).unwrap();
    let log = sample("version-1.session.jsonl");
    let report = &repo.write(".gosight/sessions/1-old.jsonl", &log).json(&["session", "audit", "old"])["results"];
    assert_eq!((&report["grade"], &report["calls"], &report["damaged_records"]), (&"B".into(), &2.into(), &0.into()));

    // The same one while it was open, before its edits.
    repo.write(".gosight/sessions/open.jsonl", &log[..log.trim_end().rfind('\n').unwrap()]);
    repo.write(".gosight/sessions/open.baseline.json", &sample("version-1.baseline.json"));
    let changed = &repo.json(&["session", "end"])["results"]["changed"];
    assert_eq!((&changed[0]["stable_id"], &changed[0]["change"]), (&"example.com/m::Gone".into(), &"deleted".into()));
    assert_eq!((&changed[1]["planned"], &changed[1]["reviewed"]), (&true.into(), &true.into()));

    repo.write(".gosight/sessions/1-old.jsonl", &log.replace("\"version\":1", "\"version\":2"));
    assert_eq!(repo.json_or_error(&["session", "audit", "1-old"])["error"]["hint"], "upgrade gosight");
}

#[test]
fn a_manifest_of_version_1_in_either_form() {
    let (repo, status) = (Repo::market(), ["workspace", "build", "--refresh-members"]);
    fs::copy(project().join("testdata/formats/version-1.workspace.toml"), repo.path("gosight-workspace.toml")).unwrap();
    let of_toml = repo.json(&status)["results"].take();
    fs::remove_file(repo.path("gosight-workspace.toml")).unwrap();
    fs::copy(project().join("testdata/formats/version-1.workspace.yml"), repo.path(".gograph-workspace.yml")).unwrap();
    let of_yaml = repo.json(&status)["results"].take();
    assert_eq!(of_yaml["manifest"], ".gograph-workspace.yml");
    assert_eq!((&of_yaml["scopes"], &of_yaml["unresolved"]), (&of_toml["scopes"], &of_toml["unresolved"]));
}

#[test]
fn settings_of_the_first_release() {
    let repo = Repo::shop();
    fs::copy(project().join("testdata/formats/version-1.gosight.toml"), repo.path("gosight.toml")).unwrap();
    assert_eq!((&repo.json(&["check"])["outcome"], &repo.json(&["gate"])["outcome"]), (&"pass".into(), &"pass".into()));
    repo.write("store/run.go", "package store\n\nimport \"os/exec\"\n\nfunc Run() { exec.Command(\"ls\") }\n");
    assert_eq!(repo.json(&["check"])["outcome"], "fail");
}
