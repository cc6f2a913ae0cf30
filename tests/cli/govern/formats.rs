//! Findings as SARIF and as GitHub's annotations.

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
