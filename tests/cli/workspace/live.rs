//! Holds the edges through NATS to what happens in a real server, which testdata/workspace/live embeds.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use super::topics::queues;
use super::{MANIFEST, REFRESH};
use crate::repo::{Repo, project, results};

fn run_live(arguments: &[&str]) -> Value {
    let mut go = Command::new("go");
    // The server is large, and compiles much faster without optimisation.
    go.args(["run", "-gcflags=github.com/...=-N -l", "-ldflags=-s -w", "."]).args(arguments);
    let output = go.current_dir(project().join("testdata/workspace/live")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_path_from_a_route_through_a_subject_to_a_table_is_what_the_services_do() {
    let repo = Repo::market();
    repo.json(&REFRESH);
    for (method, table, other_table) in [("POST", "sql:stock", "sql:refusals"), ("DELETE", "sql:refusals", "sql:stock")]
    {
        let events = run_live(&["chain", method, "/returns/7"]);
        let (published, written) = (&events[0], &events[1]);
        let (publishers, subscribers) = (published["stack"].as_array().unwrap(), written["stack"].as_array().unwrap());

        let route = format!("{method} /returns/{{item}}");
        let answer = repo.json(&["workspace", "path", &format!("returns:{route}"), table]);
        let rows = results(&answer);
        let chain: Vec<Value> =
            rows.iter().map(|row| row["stable_id"].as_str().unwrap().replace("::", ".").into()).collect();
        assert_eq!(chain, [&publishers[..], subscribers].concat());
        assert!(rows[0]["route"] == *route && rows[0]["path_exact"] == true, "{answer}");
        let delivered = &rows[publishers.len()];
        assert!(delivered["edge"] == "nats" && delivered["repository"] == "stock", "{answer}");
        assert_eq!(delivered["topic"], published["text"]);
        assert_eq!(rows[rows.len() - 1]["sql"][0]["query"], written["text"]);

        let request = format!("{method} /returns/7");
        assert_eq!(repo.json(&["workspace", "path", &request, table])["results"], answer["results"]);
        assert_eq!(repo.json(&["workspace", "path", &request, other_table, "--include-possible"])["status"], "empty");
    }
}

/// Returns every sequence of up to three tokens, joined with dots.
fn subjects_of(tokens: &[&str]) -> Vec<String> {
    let mut all: Vec<String> = tokens.iter().map(ToString::to_string).collect();
    for index in 0..tokens.len() + tokens.len().pow(2) {
        all.extend(tokens.iter().map(|token| format!("{}.{token}", all[index])).collect::<Vec<_>>());
    }
    all
}

#[test]
fn each_subject_goes_to_the_subscriptions_that_the_server_chooses() {
    let odd = ["ab", "A", "a*", "a.b*", "a.>b", "a..b", "a.", ".a", "a.b.a.b", "é.b"].map(str::to_owned);
    let subjects = [&subjects_of(&["a", "b"])[..], &odd, &["*", "a.*", "a.>"].map(str::to_owned)].concat();
    let patterns = [&subjects_of(&["a", "b", "*", ">"])[..], &odd].concat();
    let delivered = run_live(&["match", &subjects.join(" "), &patterns.join(" ")]);
    let mut expected = BTreeSet::new();
    for (pattern, got) in delivered.as_object().unwrap() {
        expected.extend(got.as_array().unwrap().iter().map(|subject| (subject.as_str().unwrap(), pattern.as_str())));
    }
    assert!(expected.len() > 100, "{delivered}");

    // Each subject also has a publisher whose first character is not known.
    let mut code = "package m\n\nimport \"github.com/nats-io/nats.go\"\n\nvar nc *nats.Conn\n".to_owned();
    for (at, subject) in subjects.iter().enumerate() {
        let rest: String = subject.chars().skip(1).collect();
        code += &format!("func known{at}() {{ nc.Publish(\"{subject}\", nil) }}\n");
        code += &format!("func partial{at}(first string) {{ nc.Publish(first+\"{rest}\", nil) }}\n");
    }
    for (at, pattern) in patterns.iter().enumerate() {
        code += &format!("func on{at}(*nats.Msg) {{}}\nfunc init() {{ nc.Subscribe(\"{pattern}\", on{at}) }}\n");
    }
    let repo = queues();
    repo.shell("rm -r core kafka streams doc.go");
    repo.write("m.go", &code).write(MANIFEST, "repositories = [{ id = 'm', path = '.' }]").json(&REFRESH);
    let (mut exact, mut possible) = (BTreeSet::new(), BTreeSet::new());
    for (at, pattern) in patterns.iter().enumerate() {
        let handler = format!("on{at}");
        let answer =
            repo.json(&["workspace", "impact", &handler, "--depth", "1", "--include-possible", "--limit", "0"]);
        for row in results(&answer).iter().filter(|row| row["edge"] == "nats") {
            let name = row["stable_id"].as_str().unwrap();
            let number: usize = name.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().unwrap();
            assert_eq!(row["resolution_status"] == "exact", name.contains("::known"), "{row}");
            let found = if name.contains("::known") { &mut exact } else { &mut possible };
            found.insert((subjects[number].as_str(), pattern.as_str()));
        }
    }
    assert_eq!(exact, expected);
    expected.retain(|(subject, _)| subject.len() > 1);
    assert!(possible.is_superset(&expected), "{:?}", expected.difference(&possible));
    assert!(!possible.contains(&("a.b", "a.a")));
}
