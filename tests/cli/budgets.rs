//! Each budget, once lowered, makes its answer name the limit.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::repo::{GO_MOD, Repo, json, project};

const SERVICE: &str = r#"package main

import (
	"database/sql"
	"net/http"
	"os"
	"os/exec"
)

var (
	db    *sql.DB
	steps = []func(string){func(s string) { exec.Command(s) }, func(string) {}}
)

func table() string {
	if len(os.Args) > 1 {
		return "a"
	}
	return "b"
}

func column() string {
	if len(os.Args) > 2 {
		return "x"
	}
	return "y"
}

func from() string { return " FROM " + table() }

func logged(next http.Handler) http.Handler { return next }

func serve(http.ResponseWriter, *http.Request) {}

func main() {
	steps[0](os.Getenv("STEP"))
	db.Exec("SELECT " + column() + from())
	inner, outer := http.NewServeMux(), http.NewServeMux()
	inner.Handle("/items", logged(http.HandlerFunc(serve)))
	outer.Handle("/api/", http.StripPrefix("/api", inner))
}
"#;

/// Each with a value that is too low, and a question that runs into it.
const OF_SERVICE: [(&str, &str); 12] = [
    ("flow_states=2", "flow"),
    ("value_steps=1", "sql"),
    ("value_depth=1", "sql"),
    ("value_calls=0", "sql"),
    ("string_ways=2", "sql"),
    ("string_parts=0", "sql"),
    ("sql_bytes=5", "sql"),
    ("router_depth=0", "routes"),
    ("router_prefixes=0", "routes"),
    ("handler_depth=0", "routes"),
    ("question_words=1", "explore table column names"),
    ("commit_files=1", "cochange main.go"),
];
const OF_PLATFORMS: [(&str, &str); 3] =
    [("constraint_tags=1", "rehearse"), ("targets=1", "rehearse"), ("api_platforms=0", "api")];
const OF_UNTYPED_CODE: (&str, &str) = ("function_values=1", "flow");
const OF_WORKSPACE: (&str, &str) = ("member_depth=1", "workspace init");
/// Lowered in `govern::formats`, since a SARIF log has no `blind_spots`.
const OF_SARIF: (&str, &str) = ("sarif_results=2", "check --format sarif");
const OF_GORM: (&str, &str) = ("query_chain=0", "sql");

fn limits(answer: &Value) -> Vec<&str> {
    let spots = answer["blind_spots"].as_array().unwrap().iter().filter(|spot| spot["kind"] == "limit");
    spots.map(|spot| spot["message"].as_str().unwrap()).collect()
}

fn is_named_when_lowered(repo: &Repo, (budget, question): (&str, &str)) {
    let ask = |budgets: &str| json(repo.gosight(&[]).args(question.split(' ')).env("GOSIGHT_BUDGETS", budgets));
    let (name, _) = budget.split_once('=').unwrap();
    let lowered = ask(budget);
    assert!(limits(&lowered).iter().any(|message| message.contains(&format!("={name}=N"))), "{budget}: {lowered}");
    let _ = std::fs::remove_file(repo.path("gosight-workspace.toml"));
    let whole = ask("");
    assert!(whole["error"].is_null() && limits(&whole).is_empty(), "{question}: {whole}");
}

#[test]
fn the_searches_of_one_repository() {
    let repo = Repo::new(&[("go.mod", GO_MOD), ("main.go", SERVICE)]);
    repo.shell("git init -q && git add -A && git commit -qm base");
    OF_SERVICE.into_iter().for_each(|each| is_named_when_lowered(&repo, each));
}

#[test]
fn function_values_in_a_package_that_does_not_type_check() {
    let repo = Repo::new(&[("go.mod", GO_MOD), ("main.go", &format!("{SERVICE}\nvar broken int = undeclared\n"))]);
    is_named_when_lowered(&repo, OF_UNTYPED_CODE);
}

#[test]
fn platforms_and_tags() {
    let tagged = "//go:build a && b\n\npackage m\n\nfunc G() {}\n";
    let repo = Repo::new(&[("go.mod", GO_MOD), ("m.go", "package m\n"), ("tagged.go", tagged)]);
    repo.shell("git init -q && git add -A && git commit -qm base");
    repo.edit("tagged.go", "G()", "G(int)");
    OF_PLATFORMS.into_iter().for_each(|each| is_named_when_lowered(&repo, each));
    let unchecked = repo.gosight(&["rehearse"]).env("GOSIGHT_BUDGETS", "targets=1").output().unwrap();
    assert_eq!(unchecked.status.code(), Some(2));
}

#[test]
fn the_members_of_a_workspace() {
    let files = [
        ("a/go.mod", GO_MOD),
        ("a/a.go", "package a\n"),
        ("deep/b/go.mod", "module b\n"),
        ("deep/b/b.go", "package b\n"),
    ];
    is_named_when_lowered(&Repo::new(&files), OF_WORKSPACE);
}

#[test]
fn the_chain_of_a_query_builder() {
    let module = format!("{GO_MOD}\nrequire gorm.io/gorm v0.0.0\n\nreplace gorm.io/gorm => ./_gorm\n");
    let gorm =
        "package gorm\n\ntype DB struct{}\n\nfunc (*DB) Table(string) *DB { return nil }\n\nfunc (*DB) Find(any) {}\n";
    let user = "package m\n\nimport \"gorm.io/gorm\"\n\nfunc F(db *gorm.DB) { db.Table(\"users\").Find(nil) }\n";
    let files = [
        ("go.mod", &*module),
        ("_gorm/go.mod", "module gorm.io/gorm\n\ngo 1.24\n"),
        ("_gorm/gorm.go", gorm),
        ("m.go", user),
    ];
    is_named_when_lowered(&Repo::new(&files), OF_GORM);
}

#[test]
fn every_budget_is_tested_and_documented() {
    let refusal = json(Repo::new(&[]).gosight(&["stats"]).env("GOSIGHT_BUDGETS", "nothing=1"));
    let (_, names) = refusal["error"]["message"].as_str().unwrap().split_once("there are ").unwrap();
    let all: BTreeSet<_> = names.split(", ").collect();
    let tested = OF_SERVICE.into_iter().chain(OF_PLATFORMS).chain([OF_UNTYPED_CODE, OF_WORKSPACE, OF_GORM, OF_SARIF]);
    assert_eq!(tested.map(|(budget, _)| budget.split('=').next().unwrap()).collect::<BTreeSet<_>>(), all);
    let manual = std::fs::read_to_string(project().join("docs/security.md")).unwrap();
    assert_eq!(all.iter().find(|name| !manual.contains(&format!("`{name}`"))), None);
}
