//! Runs testdata/cases, whose README explains the script.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::repo::{Repo, json, project, results};

/// Returns the cases of a folder, or only the one that `GOSIGHT_TEST_CASE` names.
pub fn cases_in(folder: &str) -> Vec<PathBuf> {
    let mut cases: Vec<_> =
        project().join("testdata/cases").join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    if let Ok(name) = std::env::var("GOSIGHT_TEST_CASE") {
        cases.retain(|case| case.file_stem().is_some_and(|stem| *stem == *name));
    }
    assert!(!cases.is_empty());
    cases.sort();
    cases
}

fn values_at<'a>(value: &'a Value, path: &[&str]) -> Vec<&'a Value> {
    match (value, path) {
        (_, []) => vec![value],
        (Value::Array(items), [step, rest @ ..]) => {
            let chosen = items.iter().enumerate().filter(|(at, _)| *step == "*" || *step == at.to_string());
            chosen.flat_map(|(_, item)| values_at(item, rest)).collect()
        }
        (_, [step, rest @ ..]) => value.get(step).map(|inner| values_at(inner, rest)).unwrap_or_default(),
    }
}

fn has(value: &Value, path: &str, wanted: &str) -> bool {
    let spelled = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    values_at(value, &path.split('.').collect::<Vec<_>>()).into_iter().any(|found| spelled(found) == wanted)
}

fn matches(row: &Value, words: &str) -> bool {
    // A `#` is part of an id, and starts no comment.
    let words = shlex::split(&words.replace(" #", " \\#")).unwrap();
    words.iter().all(|word| match (word.split_once('='), word.rsplit_once(':')) {
        _ if word == "exact" || word == "possible" => has(row, "resolution_status", word),
        (Some((key, wanted)), _) => has(row, key, wanted),
        (None, Some((file, line))) if line.parse::<u32>().is_ok() => has(row, "file", file) && has(row, "line", line),
        _ => has(row, "stable_id", word),
    })
}

fn faults(expectations: &[(&str, &str)], code: i32, answer: &Value) -> Vec<String> {
    let mut faults = Vec::new();
    let wanted_code =
        expectations.iter().find(|(verb, _)| *verb == "exit").map_or(0, |(_, code)| code.parse().unwrap());
    faults.extend((code != wanted_code).then(|| format!("exit {code}: {}", answer["error"])));
    let rows = answer["results"].as_array();
    let mut unclaimed: Vec<_> = rows.into_iter().flatten().collect();
    for &(verb, text) in expectations {
        let holds = match verb {
            "exit" => true,
            "at" => text.split_once(' ').is_some_and(|(path, wanted)| has(answer, path, wanted)),
            "=" => unclaimed.iter().position(|row| matches(row, text)).map(|at| unclaimed.remove(at)).is_some(),
            "+" => rows.is_some_and(|rows| rows.iter().any(|row| matches(row, text))),
            "-" => rows.is_some_and(|rows| !rows.iter().any(|row| matches(row, text))),
            "none" => rows.is_some(),
            "blind" => answer["blind_spots"].as_array().is_some_and(|all| all.iter().any(|spot| matches(spot, text))),
            _ => panic!("unknown line: {verb} {text}"),
        };
        faults.extend((!holds).then(|| format!("not so: {verb} {text}")));
    }
    if expectations.iter().any(|(verb, _)| ["=", "none"].contains(verb)) {
        faults.extend(unclaimed.iter().map(|row| format!("extra row: {row}")));
    }
    faults
}

/// Whether a case is of a newer language than this Go's, in which case gosight must say so.
pub fn is_too_new(repo: &Repo, script: &str) -> bool {
    let Some(wanted) = script.lines().find_map(|line| line.strip_prefix("since ")) else { return false };
    let mut go = repo.program("go");
    let tags = go.args(["list", "-f", "{{context.ReleaseTags}}", "unsafe"]).current_dir("/").output().unwrap().stdout;
    let is_too_new = !String::from_utf8(tags).unwrap().contains(wanted);
    if is_too_new {
        let state = json(repo.gosight(&["build"]).env("GOTOOLCHAIN", "local"))["graph_state"].take();
        assert!(
            state["precision"] == "fallback" && state["degraded"][0]["reason"].to_string().contains("requires go"),
            "{state}"
        );
    }
    is_too_new
}

fn run(case: &Path) -> Vec<String> {
    let (repo, script) = Repo::unpack(case);
    if is_too_new(&repo, &script) {
        return Vec::new();
    }
    let lines = script.lines().filter(|line| !line.is_empty() && !line.starts_with('#') && !line.starts_with("since "));
    let lines: Vec<_> = lines.map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
    let mut found = Vec::new();
    for step in lines.chunk_by(|_, (verb, _)| !["$", "!"].contains(verb)) {
        let (verb, line) = step[0];
        if verb == "!" {
            repo.shell(line);
            continue;
        }
        let words = shlex::split(line).unwrap();
        let (variables, arguments) = words.split_at(words.iter().position(|word| !word.contains('=')).unwrap());
        let mut command = repo.gosight(&[]);
        let output = command
            .args(arguments)
            .arg("--json")
            .envs(variables.iter().filter_map(|word| word.split_once('=')))
            .output()
            .unwrap();
        let answer =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}: {line}: {output:?}", case.display()));
        let name = case.file_name().unwrap().display();
        found.extend(
            faults(&step[1..], output.status.code().unwrap(), &answer)
                .iter()
                .map(|fault| format!("{name}: {line}: {fault}")),
        );
    }
    // A crash leaves a blind spot, which a case may take for the one that it wants.
    let health = repo.json_or_error(&["stats"])["graph_state"]["degraded"].to_string();
    assert!(!health.contains("the helper crashed"), "{}: {health}", case.display());
    found
}

macro_rules! folders {
    ($($folder:ident),*) => {$(
        #[test]
        fn $folder() {
            let faults: Vec<_> = cases_in(stringify!($folder)).iter().flat_map(|case| run(case)).collect();
            assert!(faults.is_empty(), "\n{}", faults.join("\n"));
        }
    )*};
}
folders!(
    answers, change, edits, flows, govern, inputs, language, layout, navigate, refactor, services, session, state,
    survey, tiers, traps, unknowns, workspace
);

#[test]
fn syntax_finds_every_call_within_the_repository_that_the_type_checker_proves() {
    let mut total = 0;
    for case in cases_in("language") {
        let (repo, script) = Repo::unpack(&case);
        if is_too_new(&repo, &script) {
            continue;
        }
        let calls = |mode: &str| -> BTreeSet<String> {
            repo.json(&["build", mode]);
            let stats = repo.json(&["stats", "--packages"]);
            let mut found = BTreeSet::new();
            for package in stats["results"]["package_list"].as_array().unwrap() {
                let answer = repo.json(&["callees", package["id"].as_str().unwrap(), "--no-dispatch", "--limit", "0"]);
                let own = results(&answer).iter().filter(|row| row["external"] == false);
                found.extend(
                    own.map(|row| format!("{}:{}:{} {}", row["file"], row["line"], row["column"], row["stable_id"])),
                );
            }
            found
        };
        let (proved, guessed) = (calls("--precise"), calls("--ast"));
        assert_eq!(proved.difference(&guessed).collect::<Vec<_>>(), Vec::<&String>::new(), "{}", case.display());
        total += proved.len();
    }
    assert!(total > 50, "only {total} calls were compared");
}
