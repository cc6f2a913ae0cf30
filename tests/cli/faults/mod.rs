//! A broken Go, helper or store gives the best graph still possible, and names the cause.

#[cfg(target_os = "linux")]
mod edits;
mod kills;
mod storage;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use serde_json::Value;

use crate::repo::{GO_MOD, Repo, helper_in, json, rows};

const FILES: &[(&str, &str)] = &[
    ("go.mod", GO_MOD),
    ("bad/bad.go", "package bad\n\nfunc Ping() {}\n\nfunc Own() { Ping() }\n"),
    ("good/good.go", "package good\n\nimport \"example.com/m/bad\"\n\nfunc Use() { bad.Ping() }\n"),
    ("other/other.go", "package other\n"),
];
const EXACT: [&str; 2] = ["example.com/m/bad::Own exact", "example.com/m/good::Use exact"];
const POSSIBLE: [&str; 2] = ["example.com/m/bad::Own possible", "example.com/m/good::Use possible"];

pub fn script(folder: &Repo, name: &str, body: &str) -> PathBuf {
    // Another process writes it: a file that this one has open may be inherited by a child, and then cannot be run.
    let written = folder.program("sh").args(["-c", "printf '#!/bin/sh\\n%s\\n' \"$1\" > \"$0\"", name, body]).status();
    assert!(written.unwrap().success());
    fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    folder.path(name)
}

/// Builds, and saves one of each thing that cannot be derived again.
fn save_all(repo: &Repo) {
    repo.shell(
        "$GOSIGHT build && $GOSIGHT view save kept && $GOSIGHT snapshot save kept && $GOSIGHT session create kept",
    );
}

#[track_caller]
fn assert_saved(repo: &Repo) {
    assert_eq!(repo.json(&["callers", "Ping", "--view", "kept"])["total"], 2);
    assert_eq!(repo.json(&["snapshot", "diff", "kept"])["status"], "ok");
    let session = repo.json(&["session", "audit", "kept"]);
    assert!(session["results"]["open"] == true && session["results"]["grade"].is_string(), "{session}");
}

#[track_caller]
fn assert_degraded(answer: &Value, precision: &str, cause: &str) {
    let state = &answer["graph_state"];
    assert_eq!(state["precision"], precision, "{answer}");
    assert!(state["degraded"][0]["reason"].as_str().unwrap().contains(cause), "{answer}");
    assert_eq!(answer["blind_spots"][0]["kind"], "degraded_package");
}

#[test]
fn an_old_failing_or_hanging_go_gives_a_fallback() {
    for (body, cause) in [
        (r#"echo '{"GOVERSION": "go1.21.5"}'"#, "go1.21.5 is too old"),
        ("echo out of order >&2; exit 1", "out of order"),
        ("exec /bin/sleep 60", "no answer"),
        ("exec /bin/sleep 60 >&-", "no answer"),
    ] {
        let (repo, tools) = (Repo::new(FILES), Repo::new(&[]));
        script(&tools, "go", body);
        let timeout = if cause == "no answer" { "0.5" } else { "60" };
        let answer =
            json(repo.gosight(&["callers", "Ping"]).env("PATH", tools.path("")).env("GOSIGHT_TIMEOUT", timeout));
        assert_degraded(&answer, "fallback", cause);
        assert_eq!(rows(&answer), POSSIBLE);
        assert_eq!(rows(&repo.json(&["callers", "Ping"])), EXACT);
    }
}

#[test]
fn a_helper_that_never_works_gives_a_fallback_that_is_not_cached() {
    let greet = r#"echo '{"protocol":10}'"#;
    for (body, cause) in [
        ("echo no memory >&2; exit 2".to_owned(), "no memory"),
        (r#"echo '{"protocol":0}'"#.to_owned(), "protocol"),
        (format!("{greet}; read job; echo rubbish"), "cannot be read"),
        (format!("{greet}; cat /dev/zero >&2 & cat /dev/zero"), "cannot be read"),
        (format!(r#"{greet}; read job; echo '{{"unit":99}}'"#), "makes no sense"),
        (format!(r#"{greet}; read job; echo '{{"unit":0,"outline":"{:064}"}}'"#, 0), "makes no sense"),
    ] {
        let repo = Repo::new(FILES).with_own_cache();
        let answer = json(repo.gosight(&["callers", "Ping"]).env("GOSIGHT_HELPER", script(&repo, "helper", &body)));
        assert_degraded(&answer, "fallback", cause);
        assert_eq!(rows(&answer), POSSIBLE);
        assert_eq!(repo.json(&["build"])["graph_state"]["precision"], "precise");
    }
}

#[test]
fn a_crash_or_hang_on_one_package_costs_that_package() {
    for (fault, cause, timeout) in [("exit", "crashed", "60"), ("continue", "no answer", "8")] {
        let repo = Repo::new(FILES).with_own_cache();
        let filter = format!(
            r#"while read -r job; do case $job in *'bad.go","role":"facts'*) {fault};; esac; printf '%s\n' "$job"; done"#
        );
        let helper = script(&repo, "helper", &format!("{filter} | '{}' \"$@\"", helper_in(&repo.cache).display()));
        let answer =
            json(repo.gosight(&["callers", "Ping"]).env("GOSIGHT_HELPER", helper).env("GOSIGHT_TIMEOUT", timeout));
        assert_degraded(&answer, "partial", cause);
        assert_eq!(answer["graph_state"]["degraded_total"], 1);
        assert_eq!(rows(&answer), ["example.com/m/good::Use exact", "example.com/m/bad::Own possible"]);
    }
}

#[test]
fn a_file_that_cannot_be_read_makes_the_graph_incomplete() {
    let repo = Repo::new(FILES);
    // Permissions do not stop root, but size stops everyone.
    fs::File::create(repo.path("good/huge.go")).unwrap().set_len(200 << 20).unwrap();
    let answer = repo.json(&["callers", "Ping"]);
    assert_eq!(answer["graph_state"]["completeness"], "partial");
    assert!(answer["graph_state"]["degraded"][0]["reason"].as_str().unwrap().contains("huge.go"), "{answer}");
    assert_eq!(answer["blind_spots"][0]["file"], "good/huge.go");
    assert_eq!(rows(&answer), EXACT);
}

#[test]
fn a_damaged_or_foreign_graph_is_rebuilt_with_a_message() {
    let (repo, elsewhere) = (Repo::new(FILES), Repo::new(FILES));
    let graph = repo.path(".gosight/graph.db");
    repo.json(&["build"]);
    elsewhere.json(&["build"]);
    let whole = fs::read(&graph).unwrap();
    for bytes in
        [whole[..whole.len() / 2].to_vec(), b"rubbish".to_vec(), fs::read(elsewhere.path(".gosight/graph.db")).unwrap()]
    {
        fs::write(&graph, bytes).unwrap();
        assert_eq!(repo.json_or_error(&["callers", "Ping", "--no-refresh"])["error"]["code"], "graph_invalid");
        let answer = repo.json(&["callers", "Ping"]);
        assert_eq!(rows(&answer), EXACT);
        assert!(
            answer["graph_state"]["refresh"]["diagnostic"].as_str().unwrap().starts_with("rebuilt because"),
            "{answer}"
        );
    }
}

#[test]
fn without_a_folder_to_write_to_queries_are_answered_from_memory() {
    let (repo, outside) = (Repo::new(FILES), Repo::new(&[]));
    symlink(outside.path(""), repo.path(".gosight")).unwrap();
    let answer = repo.json(&["callers", "Ping"]);
    assert_eq!(rows(&answer), EXACT);
    assert_eq!(answer["graph_state"]["source"], "in_memory");
    assert_eq!(answer["graph_state"]["persistence"]["outcome"], "failed");
    assert_eq!(repo.json_or_error(&["build"])["error"]["code"], "graph_unwritable");
    assert_eq!(outside.path("").read_dir().unwrap().count(), 0);
}
