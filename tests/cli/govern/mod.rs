//! Verdicts: `validate`, `boundaries`, `check` and `gate`.

mod comment;
mod formats;
mod predicates;
mod property;
#[cfg(unix)]
mod reasons;
mod settings;

use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::repo::Repo;
use crate::schema::Schema;

/// From `predicate subject [object] [key=JSON…]`, where `~` is the module's path.
pub fn binding(words: &str) -> Value {
    let words = words.replace('~', "example.com/m");
    let (predicate, rest) = words.split_once(' ').unwrap();
    let of_packages = predicate.contains("imports");
    let reference = |kind: &str, id: &str| json!({"language": "go", "kind": kind, "id": id});
    let precision = if of_packages || predicate == "symbol_exists" { "ast" } else { "precise" };
    let mut binding =
        json!({"schema_version": "gograph.binding.v1", "predicate": predicate, "required_precision": precision});
    for (word, end) in rest.split(' ').zip(["subject"].into_iter().chain(std::iter::repeat("object"))) {
        match word.split_once('=') {
            Some(("allow", ids)) => {
                let entry = |id: &str| reference(if id.ends_with(".go") { "file" } else { "package" }, id);
                binding["allow"] = ids.split(',').filter(|id| !id.is_empty()).map(entry).collect();
            }
            Some((key, value)) => binding[key] = serde_json::from_str(value).unwrap(),
            None => binding[end] = reference(if of_packages { "package" } else { "symbol" }, word),
        }
    }
    binding
}

fn validating(repo: &Repo, words: &str) -> Command {
    repo.gosight(&["validate", "--repo", ".", "--binding-json", &binding(words).to_string()])
}

/// The document, which must fit its schema and agree with the exit code.
fn document(command: &mut Command) -> Value {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::at("docs/schemas/validation.schema.json"));
    let output = command.arg("--json").output().unwrap();
    let document: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    SCHEMA.check(&document);
    let exit =
        ["pass", "fail", "cannot_evaluate"].iter().position(|outcome| document["evaluation"]["outcome"] == *outcome);
    assert_eq!(output.status.code(), exit.map(|exit| exit as i32), "{document}");
    document
}

/// The outcome and the reason.
fn verdict(command: &mut Command) -> String {
    let evaluation = &document(command)["evaluation"];
    format!("{} {}", evaluation["outcome"].as_str().unwrap(), evaluation["reason"].as_str().unwrap())
}
