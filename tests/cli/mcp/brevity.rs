//! Text answers are small unless the client sets a limit, and say what they leave out.

use regex::Regex;
use serde_json::{Value, json};

use super::client::{Client, text};
use crate::repo::{GO_MOD, Repo};

/// Returns a repository in which each of some packages has functions that call `m.Target`, and a test of each.
fn repository(packages: usize, functions: usize) -> Repo {
    let repo = Repo::new(&[("go.mod", GO_MOD), ("m.go", "package m\n\nfunc Target(string) {}\n")]);
    let argument = "a long argument ".repeat(8);
    for package in 0..packages {
        let (mut code, mut tests) = (String::new(), String::new());
        for n in 0..functions {
            code += &format!("func Caller{package}x{n}() {{ m.Target(\"{argument}\") }}\n");
            tests += &format!("func TestCaller{package}x{n}(*testing.T) {{ Caller{package}x{n}() }}\n");
        }
        repo.write(&format!("p{package}/p.go"), &format!("package p\n\nimport \"example.com/m\"\n\n{code}"));
        repo.write(&format!("p{package}/p_test.go"), &format!("package p\n\nimport \"testing\"\n\n{tests}"));
    }
    repo
}

#[test]
fn thirty_long_rows_are_whole() {
    let repo = repository(30, 1);
    let answer = text(&Client::of(&repo, &[]).call("callers", json!({"symbol": "Target"})));
    assert!(answer.len() <= 4096 && answer.starts_with("30 calls of m.Target  [precise"), "{answer}");
    assert!((0..30).all(|package| answer.contains(&format!("Caller{package}x0"))), "{answer}");
}

#[test]
fn a_long_list_accounts_for_every_row_and_its_pages_add_up() {
    let repo = repository(15, 20);
    let mut client = Client::of(&repo, &[]);
    let (counts, cursor) = (Regex::new(r"(\d+) (?:in|of 300 shown)").unwrap(), Regex::new(r"--cursor (\S+)").unwrap());
    for (tool, label) in [("callers", " Caller"), ("affected", " TestCaller"), ("impact", " Caller")] {
        let (mut arguments, mut all) = (json!({"symbol": "Target", "no_tests": tool == "impact"}), String::new());
        loop {
            let page = text(&client.call(tool, arguments.clone()));
            assert!(page.len() <= 4096, "{page}");
            if all.is_empty() {
                let more = page.lines().find(|line| line.starts_with("more: ")).unwrap();
                assert_eq!(
                    counts.captures_iter(more).map(|found| found[1].parse::<u32>().unwrap()).sum::<u32>(),
                    300,
                    "{more}"
                );
            }
            arguments["cursor"] = cursor.captures(&page).map(|found| found[1].to_owned()).into();
            all += &page;
            if arguments["cursor"] == Value::Null {
                break;
            }
        }
        let named = Regex::new(&format!(r"\d+ {label}\d+x\d+")).unwrap();
        assert_eq!(named.find_iter(&all).count(), 300, "{tool}");
    }
    for (tool, arguments) in
        [("plan", json!({"symbol": "Target"})), ("review", json!({"symbol": ["Target", "example.com/m/p1"]}))]
    {
        let brief = text(&client.call(tool, arguments));
        assert!(brief.len() <= 4096 && brief.contains("shown"), "{brief}");
    }
    assert!(text(&client.call("capabilities", json!({}))).len() <= 4096);

    // A limit, JSON and commands to run are not shortened.
    assert!(text(&client.call("callers", json!({"symbol": "Target", "limit": 100}))).contains("100 of 300 shown"));
    assert!(client.json("callers", json!({"symbol": "Target"}))["count"].as_u64().unwrap() > 40);
    let commands = text(&client.call("affected", json!({"symbol": "Target", "format": "go-test"})));
    assert!((0..15).all(|package| commands.contains(&format!("./p{package}"))), "{commands}");
}

#[test]
fn a_diagram_has_no_more_edges_than_mermaid_draws() {
    let printed = repository(2, 300).text("callers Target --mermaid --limit 0");
    assert_eq!(printed.matches("-->").count(), 500);
    assert!(printed.contains("only the first 500 of 600 edges"));
}
