//! Which graph a call gets, and what becomes of it.

use std::fs;

use serde_json::{Value, json};

use super::client::Client;
use crate::repo::{GO_MOD, Repo, rows};

const FILES: &[(&str, &str)] = &[("go.mod", GO_MOD), ("m.go", "package m\n\nfunc Ping() {}\n\nfunc A() { Ping() }\n")];

/// The callers of Ping, and the state in a few words.
fn ask(client: &mut Client) -> (String, String) {
    let answer = client.json("callers", json!({"symbol": "Ping"}));
    let state = &answer["graph_state"];
    let words = [&state["precision"], &state["freshness"], &state["source"], &state["persistence"]["outcome"]];
    (rows(&answer).join(", ").replace("example.com/m::", ""), words.map(|word| word.as_str().unwrap()).join(" "))
}

#[track_caller]
fn expect(client: &mut Client, callers: &str, state: &str) {
    assert_eq!(ask(client), (callers.to_owned(), state.to_owned()));
}

#[test]
fn edits_are_seen_in_memory_and_a_newer_stored_graph_is_adopted() {
    let repo = Repo::new(FILES);
    let mut client = Client::of(&repo, &[]);
    expect(&mut client, "A exact", "precise current in_memory disabled");
    repo.edit("m.go", "func A", "func B");
    expect(&mut client, "B exact", "precise current in_memory disabled");
    repo.write("c.go", "package m\n\nfunc C() { Ping(); missing() }\n");
    assert!(ask(&mut client).1.starts_with("fallback current"));
    fs::remove_file(repo.path("c.go")).unwrap();
    expect(&mut client, "B exact", "precise current in_memory disabled");
    assert!(!repo.path(".gosight").exists());

    repo.write("d.go", "//go:build extra\n\npackage m\n\nfunc D() { Ping() }\n");
    repo.shell("$GOSIGHT build --tags extra");
    expect(&mut client, "D exact, B exact", "precise current persisted disabled");
    // The stored graph is of another build context than this server's.
    expect(&mut Client::of(&repo, &["--tags", "other"]), "B exact", "precise current in_memory disabled");
}

#[test]
fn a_failed_refresh_serves_the_last_graph_as_stale() {
    let repo = Repo::new(FILES);
    let mut client = Client::of(&repo, &[]);
    ask(&mut client);
    fs::remove_file(repo.path("m.go")).unwrap();
    expect(&mut client, "A exact", "precise stale in_memory disabled");
    assert_eq!(
        client.call("callers", json!({"symbol": "Ping"}))["_meta"]["graph_state"]["refresh"]["outcome"],
        "failed"
    );
}

#[test]
fn only_whole_graphs_are_persisted_and_a_failure_is_retried() {
    let repo = Repo::new(FILES);
    repo.shell("$GOSIGHT build");
    let stored = || rows(&repo.json(&["callers", "Ping", "--no-refresh"])).join(", ");
    let mut client = Client::of(&repo, &["--persist-refresh"]);
    expect(&mut client, "A exact", "precise current persisted not_needed");

    let lock = fs::File::open(repo.path(".gosight/lock")).unwrap();
    lock.lock().unwrap();
    repo.edit("m.go", "func A", "func B");
    expect(&mut client, "B exact", "precise current in_memory failed");
    lock.unlock().unwrap();
    expect(&mut client, "B exact", "precise current persisted succeeded");
    assert_eq!(stored(), "example.com/m::B exact");

    repo.edit("m.go", "func B() {", "func C() { missing();");
    assert_eq!(ask(&mut client).1, "fallback current in_memory not_needed");
    assert_eq!(stored(), "example.com/m::B exact");
}

#[test]
fn calls_at_the_same_time_each_see_the_edits_made_before_them() {
    let repo = Repo::new(FILES);
    let mut client = Client::of(&repo, &[]);
    let mut asked = Vec::new();
    for edit in 1..=24 {
        repo.write("next", &format!("package m\n\nfunc Ping() {{}}\n\nfunc A() {{\n{}}}\n", "\tPing()\n".repeat(edit)));
        fs::rename(repo.path("next"), repo.path("m.go")).unwrap();
        let arguments = json!({"symbol": "Ping", "format": "json", "with_source": true});
        asked.push((edit, client.send("tools/call", json!({"name": "gosight_callers", "arguments": arguments}))));
        std::thread::sleep(std::time::Duration::from_millis(15));
    }
    for (edit, id) in asked {
        let answer: Value = client.wait_for(|message| message["id"] == id)["result"]["structuredContent"].clone();
        assert_eq!(answer["graph_state"]["freshness"], "current", "{answer}");
        assert!(answer["total"].as_u64().unwrap() >= edit as u64, "{edit}: {answer}");
        assert!(answer["results"].as_array().unwrap().iter().all(|row| row["source"] == "Ping()"), "{answer}");
    }
}

#[test]
fn a_server_follows_a_workspace_that_appears_above_its_module() {
    let repo = Repo::new(&[
        ("m/go.mod", "module example.com/m\n\ngo 1.24\n"),
        ("m/m.go", "package m\n\nfunc F() {}\n"),
        ("t/go.mod", "module example.com/t\n\ngo 1.24\n"),
        ("t/t.go", "package t\n\nimport \"example.com/m\"\n\nfunc T() { m.F() }\n"),
    ]);
    let mut client = Client::of(&repo, &["-C", "m"]);
    assert_eq!(rows(&client.json("callers", json!({"symbol": "F"}))), [""; 0]);
    repo.shell("go work init ./m ./t");
    assert_eq!(rows(&client.json("callers", json!({"symbol": "F"}))), ["example.com/t::T exact"]);
}
