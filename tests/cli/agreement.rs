//! Every command that reports calls must report the same edges, on each of the language cases.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use crate::cases::{cases_in, is_too_new};
use crate::repo::{Repo, results};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    caller: String,
    callee: String,
    /// `file:line:column`.
    site: String,
    rule: String,
}

fn text(row: &Value, key: &str) -> String {
    row[key].as_str().unwrap_or_default().to_owned()
}

fn edge(row: &Value) -> Edge {
    let site = format!("{}:{}:{}", text(row, "file"), row["line"], row["column"]);
    Edge { caller: text(row, "caller"), callee: text(row, "callee"), site, rule: text(row, "rule") }
}

/// Returns the edges of an answer of `callers` or `callees`, each with its evidence.
fn edges_with_evidence(answer: &Value) -> BTreeMap<Edge, String> {
    results(answer).iter().map(|row| (edge(row), text(row, "evidence"))).collect()
}

fn exported_rows(repo: &Repo, relation: &str) -> Vec<Value> {
    let output = repo.run(&["export", "--relation", relation]);
    let lines = String::from_utf8(output.stdout).unwrap();
    let rows = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    rows.filter(|row| row["relation"] == relation).collect()
}

fn ids(answer: &Value) -> BTreeSet<String> {
    results(answer).iter().map(|row| text(row, "stable_id")).collect()
}

/// Returns how the commands disagree on one case, and how many edges they were compared on.
fn compare_commands(repo: &Repo) -> (Vec<String>, usize) {
    let mut faults = Vec::new();
    let exported: BTreeSet<Edge> = exported_rows(repo, "may_call").iter().map(edge).collect();
    let symbols = exported_rows(repo, "symbol");
    let declared: BTreeSet<String> = symbols.iter().map(|row| text(row, "id")).collect();

    let mut callees = BTreeMap::new();
    for package in exported_rows(repo, "package") {
        callees.extend(edges_with_evidence(&repo.json(&["callees", &text(&package, "id"), "--limit", "0"])));
    }
    for edge in exported.symmetric_difference(&callees.keys().cloned().collect()) {
        faults.push(format!("export and callees: {edge:?}"));
    }

    // A dependency's functions are asked about only where some call reaches them.
    let is_function = |row: &&Value| ["function", "method", "interface_method"].contains(&&*text(row, "kind"));
    let mut functions: BTreeSet<String> = symbols.iter().filter(is_function).map(|row| text(row, "id")).collect();
    functions.extend(exported.iter().map(|edge| edge.callee.clone()));
    let mut arguments = vec!["callers", "--limit", "0"];
    arguments.extend(functions.iter().map(String::as_str));
    let callers = edges_with_evidence(&repo.json(&arguments));
    for edge in callers.keys().chain(callees.keys()).collect::<BTreeSet<_>>() {
        if callers.get(edge) != callees.get(edge) {
            faults.push(format!("callers {:?}, callees {:?}: {edge:?}", callers.get(edge), callees.get(edge)));
        }
    }

    let mut by_callee: BTreeMap<&str, BTreeMap<&str, bool>> = BTreeMap::new();
    for edge in exported.iter().filter(|edge| edge.caller != edge.callee && declared.contains(&edge.caller)) {
        let is_exact = ["static", "devirtualized"].contains(&&*edge.rule);
        *by_callee.entry(&edge.callee).or_default().entry(&edge.caller).or_default() |= is_exact;
    }
    for (callee, its_callers) in &by_callee {
        let impact = repo.json(&["impact", callee, "--all-targets", "--depth", "1", "--limit", "0"]);
        for row in results(&impact).iter().filter(|row| ["interface", "func_value"].contains(&&*text(row, "rule"))) {
            if !its_callers.contains_key(&*text(row, "stable_id")) {
                faults.push(format!("only impact has {} -> {callee}", text(row, "stable_id")));
            }
        }
        for (caller, &is_exact) in its_callers {
            if !ids(&impact).contains(*caller) {
                faults.push(format!("impact lacks {caller} -> {callee}"));
            }
            // The first row is the start. A longer exact chain is preferred to one possible call.
            let rows = results(&repo.json(&["path", caller, callee, "--all-targets"])).len();
            if rows < 2 || is_exact && rows != 2 {
                faults.push(format!("path has {rows} rows for {caller} -> {callee}"));
            }
        }
    }
    (faults, exported.len())
}

#[test]
fn callers_callees_path_impact_and_the_export_agree_on_every_edge() {
    let (mut faults, mut total) = (Vec::new(), 0);
    for case in cases_in("language") {
        let (repo, script) = Repo::unpack(&case);
        if is_too_new(&repo, &script) {
            continue;
        }
        let (own, count) = compare_commands(&repo);
        faults.extend(own.iter().map(|fault| format!("{}: {fault}", name(&case))));
        total += count;
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    assert!(total > 150, "only {total} edges were compared");
}

fn name(case: &Path) -> String {
    case.file_name().unwrap().display().to_string()
}
/// Moves a case to `first`, and copies it to `second` as a module that requires the first. The interface calls of
/// the first can then reach the types of the second.
const MAKE_TWO_MODULES: &str = r#"
    files=$(ls -A); mkdir first; mv $files first; cp -R first second
    module=$(sed -n 's/^module //p' first/go.mod)
    find second -type f \( -name '*.go' -o -name go.mod \) -exec perl -pi -e "s|\Q$module\E|example.com/second|g" {} +
    printf '\nrequire %s v0.0.0\nreplace %s => ../first\n' "$module" "$module" >> second/go.mod
"#;

#[test]
fn a_workspace_finds_the_interface_calls_that_one_repository_with_both_modules_does() {
    let (mut faults, mut total) = (Vec::new(), 0);
    for case in cases_in("language") {
        let (repo, script) = Repo::unpack(&case);
        if is_too_new(&repo, &script) {
            continue;
        }
        repo.shell(MAKE_TWO_MODULES);
        let test_code: BTreeSet<_> = exported_rows(&repo, "test_code").iter().map(|row| text(row, "id")).collect();
        let mut expected: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for edge in exported_rows(&repo, "may_call").iter().map(edge).filter(|edge| edge.rule == "interface") {
            let crosses = edge.site.starts_with("first/") && edge.callee.starts_with("example.com/second");
            if crosses && !test_code.contains(&edge.callee) {
                expected.entry(edge.callee).or_default().insert(edge.caller);
            }
        }
        if expected.is_empty() {
            continue;
        }

        repo.shell("rm -rf .gosight; git init -q first; git init -q second; $GOSIGHT workspace init");
        repo.json(&["workspace", "build", "--refresh-members"]);
        for (callee, callers) in expected {
            let subject = format!("second:{callee}");
            let impact = repo.json(&["workspace", "impact", &subject, "--depth", "1", "--include-possible"]);
            let rows = results(&impact).iter().filter(|row| row["repository"] == "first");
            let found: BTreeSet<_> = rows.map(|row| text(row, "stable_id")).collect();
            if found != callers {
                faults.push(format!("{}: {callee}: the workspace has {found:?}, and not {callers:?}", name(&case)));
            }
            total += callers.len();
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    assert!(total > 20, "only {total} edges were compared");
}
