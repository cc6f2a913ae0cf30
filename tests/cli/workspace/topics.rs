//! `topics` and the edges through queues, on testdata/queues, which uses the real libraries.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::Value;

use super::{MANIFEST, REFRESH};
use crate::repo::{Repo, project, results};

/// Returns a copy of testdata/queues.
pub fn queues() -> Repo {
    let folder = project().join("testdata/queues");
    assert!(Command::new("go").args(["mod", "download"]).current_dir(folder).status().unwrap().success());
    let repo = Repo::new(&[]);
    repo.shell("cp -R \"$PROJECT\"/testdata/queues/. . && rm -rf .gosight");
    repo
}

fn short_name(row: &Value) -> String {
    row["stable_id"].as_str().unwrap().rsplit("::").next().unwrap().replace(['(', '*', ')'], "")
}

/// Spells a row as the comments in testdata/queues do, after its file and line.
fn spelled(row: &Value) -> String {
    let text = |key: &str| row[key].as_str().unwrap();
    let mut words = format!("{}:{} {} {}", text("file"), row["line"], text("action"), text("topic"));
    if let Some(group) = row["group"].as_str() {
        words += &format!(" in {group}");
    }
    let handler_name = |handler: &Value| short_name(handler) + if handler["literal"] == true { ".func" } else { "" };
    let mut handlers: BTreeSet<_> = row["handlers"].as_array().unwrap().iter().map(handler_name).collect();
    if row["unknown_handler"] == true {
        handlers.insert("{?}".to_owned());
    }
    if !handlers.is_empty() {
        words += &format!(" to {}", Vec::from_iter(handlers).join(","));
    }
    if row["resolution_status"] == "possible" { words + " possible" } else { words }
}

#[test]
fn each_labelled_publisher_and_subscriber_is_found_and_no_other() {
    let (repo, mut labelled) = (queues(), BTreeSet::new());
    for folder in ["core", "kafka", "streams"] {
        for entry in repo.path(folder).read_dir().unwrap() {
            let file = format!("{folder}/{}", entry.unwrap().file_name().display());
            for (line, number) in fs::read_to_string(repo.path(&file)).unwrap().lines().zip(1..) {
                let labels = line.split_once("// topic: ").into_iter().flat_map(|(_, labels)| labels.split("; "));
                labelled.extend(labels.map(|label| format!("{file}:{number} {label}")));
            }
        }
    }
    let answer = repo.json(&["topics", "--limit", "0"]);
    let found: BTreeSet<_> = results(&answer).iter().map(spelled).collect();
    let (missed, extra): (Vec<_>, Vec<_>) =
        (labelled.difference(&found).collect(), found.difference(&labelled).collect());
    assert!(missed.is_empty() && extra.is_empty(), "missed {missed:#?}\nextra {extra:#?}");
    assert!(labelled.len() > 70 && labelled.len() == results(&answer).len());
    assert_eq!(answer["blind_spots"], serde_json::json!([]));

    // Without types, no row is exact, and the plain calls are still found.
    repo.json(&["build", "--ast"]);
    let answer = repo.json(&["topics", "--limit", "0"]);
    assert!(results(&answer).iter().all(|row| row["resolution_status"] == "possible"));
    for topic in ["orders.created", "orders.*", "old.a", "new.a", "audit", "g.a"] {
        assert!(results(&answer).iter().any(|row| row["topic"] == topic), "{topic}");
    }
}

#[test]
fn two_producers_of_one_type_each_reach_only_their_own_consumer() {
    let repo = queues();
    repo.write(MANIFEST, "repositories = [{ id = 'q', path = '.' }]").json(&REFRESH);
    for (publisher, handler, topic) in [("shop.pay", "onPayment", "payments"), ("shop.refund", "onRefund", "refunds")] {
        let answer = repo.json(&["workspace", "impact", handler]);
        let by_queue = results(&answer).iter().filter(|row| row["edge"] == "kafka");
        let found: Vec<_> = by_queue.map(|row| (short_name(row), row["topic"].as_str().unwrap())).collect();
        assert_eq!(found, [(publisher.to_owned(), topic)]);
        // The writer whose topic is in the environment may reach either.
        let spots = answer["blind_spots"].as_array().unwrap();
        assert!(spots.iter().any(|spot| spot["file"] == "kafka/write.go" && spot["kind"] == "unresolved_call"));
    }
    assert_eq!(repo.json(&["workspace", "path", "shop.pay", "onRefund"])["status"], "empty");
}
