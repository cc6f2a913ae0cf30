//! Findings as SARIF and as GitHub's annotations.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::repo::{GO_MOD, Repo};
use crate::schema::Schema;

const SETTINGS: &str = r#"
[[bindings]]
name = "no exit"
message = "100% wrong,\n::error::[see](x) \u001b[0m"
predicate = "callers_only_from"
subject = "os::Exit"
allow = []

[check]
max_arity = 0
"#;

/// A module below the git top, in a folder whose name needs escaping everywhere.
fn repo() -> Repo {
    let source = "package m\n\nimport \"os\"\n\nfunc F(a int) { _ = \"é😀\"; os.Exit(a) }\n";
    let repo = Repo::new(&[("a, é/go.mod", GO_MOD), ("a, é/m.go", source), ("a, é/gosight.toml", SETTINGS)]);
    repo.shell("git init -q");
    repo
}

#[test]
fn sarif_is_valid_and_places_findings_from_the_git_top() {
    let (repo, schema) = (repo(), Schema::sarif());
    let run = |exit| {
        let output = repo.run(&["-C", "a, é", "check", "--format", "sarif", "--limit", "1"]);
        let log: Value = serde_json::from_slice(&output.stdout).unwrap();
        schema.check(&log);
        assert_eq!(output.status.code(), Some(exit));
        log["runs"][0].clone()
    };
    let first = run(1);
    let (results, place) =
        (first["results"].as_array().unwrap(), &first["results"][0]["locations"][0]["physicalLocation"]);
    let levels: Vec<_> = results.iter().map(|result| json!([result["ruleId"], result["level"]])).collect();
    assert_eq!(levels, [json!(["bindings", "error"]), json!(["arity", "warning"])]);
    assert_eq!(place["artifactLocation"]["uri"], "a%2C%20%C3%A9/m.go");
    assert_eq!((&place["region"]["startLine"], &place["region"]["startColumn"]), (&json!(5), &json!(31)));
    assert!(results[0]["message"]["text"].as_str().unwrap().contains(r"\[see\](x)"));
    assert_eq!(first["invocations"][0]["executionSuccessful"], true);

    repo.edit("a, é/m.go", "func F", "\n\nfunc F");
    assert_eq!(run(1)["results"][0]["partialFingerprints"], results[0]["partialFingerprints"]);
    repo.edit("a, é/m.go", "os.Exit(a)", "os.Exit(b)");
    let invocation = &run(2)["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], false);
    assert_eq!(invocation["toolExecutionNotifications"][0]["level"], "error");
}

#[test]
fn no_text_of_the_users_can_start_a_workflow_command() {
    let output = repo().run(&["-C", "a, é", "check", "--format", "github"]);
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(
        text.lines().take(2).collect::<Vec<_>>(),
        [
            "::error file=a%2C é/m.go,line=5,col=31,title=gosight bindings::no exit: m.F calls os.Exit; \
             100%25 wrong,%0A::error::[see](x) \u{fffd}[0m",
            "::warning file=a%2C é/m.go,line=5,col=6,title=gosight arity::m.F has 1 parameter, over the limit of 0",
        ]
    );
    assert!(text.lines().skip(2).all(|line| line.starts_with("::notice title=gosight ")), "{text}");
}

/// The one run of a valid log.
fn sarif_run(command: &mut Command) -> Value {
    let log: Value = serde_json::from_slice(&command.args(["--format", "sarif"]).output().unwrap().stdout).unwrap();
    Schema::sarif().check(&log);
    log["runs"][0].clone()
}

#[test]
fn waivers_are_suppressions_and_no_annotations() {
    let (repo, _) = Repo::unpack(Path::new("govern/flow.txtar"));
    let waiver = "[[waivers]]\nrule = \"flow\"\nsymbol = \"m.run\"\nreason = \"a {test} tool\"\n";
    repo.write("gosight.toml", &format!("[check]\nflow = \"error\"\nwaivers = \"off\"\n\n{waiver}"));
    for command in ["check", "flow"] {
        let run = sarif_run(&mut repo.gosight(&[command]));
        let at_line = |line: u32| {
            let mut results = run["results"].as_array().unwrap().iter();
            results.find(|result| result["locations"][0]["physicalLocation"]["region"]["startLine"] == line).unwrap()
        };
        let [of_entry, of_comment] = [11, 16].map(|line| &at_line(line)["suppressions"][0]);
        assert_eq!((&of_entry["kind"], &of_entry["justification"]), (&json!("external"), &json!("a {test} tool")));
        assert_eq!(of_entry["location"]["physicalLocation"]["artifactLocation"]["uri"], "gosight.toml");
        assert_eq!(of_comment["kind"], "inSource");
        assert!(at_line(11)["codeFlows"].is_array());
        if command == "flow" {
            assert_eq!(at_line(23)["suppressions"], json!([]));
        }
    }
    let output = repo.run(&["check", "--format", "github"]);
    assert!(output.status.success() && !String::from_utf8(output.stdout).unwrap().contains("::error"));
}

#[test]
fn sarif_has_what_github_reads() {
    let repo = repo();
    let second =
        "\n[[bindings]]\nname = \"{0}\"\npredicate = \"callers_only_from\"\nsubject = \"os::Exit\"\nallow = []\n";
    repo.write("a, é/gosight.toml", &format!("{SETTINGS}{second}"));
    let run = sarif_run(&mut repo.gosight(&["-C", "a, é", "check"]));
    assert_eq!(run["results"][1]["message"]["text"], "{{0}}: m.F calls os.Exit");
    let [first, second] = [0, 1].map(|at| &run["results"][at]["partialFingerprints"]["primaryLocationLineHash"]);
    assert!(first.is_string() && second.is_string() && first != second);
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!(rule["fullDescription"]["text"].is_string() && rule["help"]["text"].is_string(), "{rule}");
    }

    let cut = sarif_run(repo.gosight(&["-C", "a, é", "check"]).env("GOSIGHT_BUDGETS", "sarif_results=2"));
    let levels: Vec<_> = cut["results"].as_array().unwrap().iter().map(|result| &result["level"]).collect();
    assert_eq!(levels, ["error", "error"]);
    let notice = &cut["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"];
    assert!(notice.as_str().unwrap().contains("3 findings is past the limit of 2"), "{notice}");
}

#[test]
fn the_first_line_is_the_verdict_in_words() {
    let repo = Repo::shop();
    repo.shell(
        "$GOSIGHT boundaries --create && $GOSIGHT gate init && git init -q && git add -A && git commit -qm base",
    );
    let first_line = |line: &str| repo.text(line).split("  [").next().unwrap().to_owned();
    assert_eq!(first_line("check"), "the code passes its checks");
    repo.write("store/web.go", "package store\n\nimport _ \"example.com/shop/web\"\n")
        .write("web/web.go", "package web\n");
    assert_eq!(first_line("boundaries --since HEAD"), "the change since HEAD breaks the layers, with 1 error");
    assert_eq!(first_line("gate"), "the code is within the limits; what is new is counted since HEAD");
    repo.write("store/web.go", "package store\n\nimport (\n");
    assert_eq!(first_line("boundaries"), "cannot tell whether the code keeps to the layers; 1 place not checked");
}
