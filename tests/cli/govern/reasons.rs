//! The reasons that come of the request, the repository or the graph, and what `validate` leaves untouched.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{binding, document, validating, verdict};
use crate::repo::{GO_MOD, Repo};
use crate::schema::Schema;

const HERE: &str = "symbol_exists ~::Here";
const PASS: &str = "pass predicate_passed";

fn built() -> Repo {
    let repo = Repo::new(&[("go.mod", GO_MOD), ("m.go", "package m\n\nfunc Here() {}\n")]);
    repo.shell("$GOSIGHT build --strict");
    repo
}

fn reason(repo: &Repo, words: &str) -> String {
    verdict(&mut validating(repo, words)).strip_prefix("cannot_evaluate ").expect("no verdict").to_owned()
}

#[test]
fn the_decoder_and_the_published_schema_refuse_the_same_bindings() {
    let (repo, schema) = (built(), Schema::at("docs/schemas/binding.schema.json"));
    let with = |key: &str, value: Value| {
        let mut binding = binding(HERE);
        binding[key] = value;
        binding
    };
    for (binding, expected) in [
        (binding(HERE), "predicate_passed"),
        (binding("imports_only_from os allow= include_tests=false"), "predicate_passed"),
        (binding("call_arg_constant os::Exit argument=0 forbidden_values=[]"), "predicate_passed"),
        (binding("symbol_is_fast ~::Here"), "unsupported_predicate"),
        (with("subject", json!({"language": "rust", "kind": "symbol", "id": "a"})), "unsupported_language"),
        (with("subject", json!({"language": "go", "kind": "package", "id": "a"})), "invalid_request"),
        (with("subject", json!({"language": "go", "kind": "symbol", "id": ""})), "invalid_request"),
        (with("subject", json!(["go", "symbol", "a"])), "invalid_request"),
        (with("object", Value::Null), "invalid_request"),
        (with("required_precision", json!({"ast": null})), "invalid_request"),
        (with("schema_version", json!("gograph.binding.v2")), "invalid_request"),
        (with("Predicate", json!("symbol_exists")), "invalid_request"),
        (with("include_tests", json!(false)), "invalid_request"),
        (binding("imports_only_from os"), "invalid_request"),
        (binding("call_arg_constant os::Exit argument=-1"), "invalid_request"),
        (binding("call_arg_constant os::Exit argument=0 required_precision=\"ast\""), "invalid_request"),
    ] {
        let found = document(&mut repo.gosight(&["validate", "--binding-json", &binding.to_string()]));
        assert_eq!(found["evaluation"]["reason"], expected, "{binding}");
        assert_eq!(schema.accepts(&binding), expected == "predicate_passed", "{binding}");
    }
    let text = binding(HERE).to_string();
    let (repeated, trailing) = (text.replacen('{', r#"{"predicate":"symbol_exists","#, 1), format!("{text} 1"));
    let wrong: [&[&str]; 6] = [
        &["--binding-json", &repeated],
        &["--binding-json", &trailing],
        &["--binding-json", &text, "--repo", "nowhere"],
        &["--binding-json", &text, "--unknown"],
        &["--binding-file", "nowhere"],
        &[],
    ];
    for arguments in wrong {
        assert_eq!(
            verdict(repo.gosight(&["validate"]).args(arguments)),
            "cannot_evaluate invalid_request",
            "{arguments:?}"
        );
    }
}

#[test]
fn a_binding_reads_the_same_from_any_file_or_standard_input() {
    let (repo, pretty) = (built(), format!("{:#}", binding(HERE)));
    let wide: Vec<u8> = format!("\u{feff}{pretty}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = document(&mut validating(&repo, HERE))["request"].clone();
    for bytes in [format!("\u{feff}{}\r\n", pretty.replace('\n', "\r\n")).into_bytes(), wide] {
        fs::write(repo.path("b.json"), bytes).unwrap();
        for name in ["b.json", "-"] {
            let mut command = repo.gosight(&["validate", "--binding-file", name]);
            assert_eq!(document(command.stdin(fs::File::open(repo.path("b.json")).unwrap()))["request"], expected);
        }
    }
}

#[test]
fn a_graph_that_is_foreign_damaged_or_of_another_version_is_refused_and_then_rebuilt() {
    let repo = built();
    let other = Repo::new(&[]);
    repo.shell(&format!("cp -R . '{}'", other.path("").display()));
    assert_eq!(reason(&other, HERE), "graph_invalid");
    for (name, expected) in
        [("format", "graph_schema_unsupported"), ("policy", "source_policy_unsupported"), ("catalog", "graph_invalid")]
    {
        let database = rusqlite::Connection::open(repo.path(".gosight/graph.db")).unwrap();
        database.execute("UPDATE meta SET data = x'30' WHERE name = ?", [name]).unwrap();
        drop(database);
        assert_eq!(reason(&repo, HERE), expected);
        assert_eq!(repo.json(&["node", "Here"])["status"], "ok");
        assert_eq!(verdict(&mut validating(&repo, HERE)), PASS);
    }
    fs::write(repo.path(".gosight/graph.db"), "rubbish").unwrap();
    assert_eq!(reason(&repo, HERE), "graph_invalid");
    fs::remove_dir_all(repo.path(".gosight")).unwrap();
    assert_eq!(reason(&repo, HERE), "graph_missing");
}

#[test]
fn ids_and_roots_that_are_not_the_repositorys_own_give_no_verdict() {
    let repo = built();
    repo.write("twin.go", "package m\n\nfunc Here() {}\n").shell("$GOSIGHT build --ast");
    assert_eq!(reason(&repo, HERE), "symbol_ambiguous");
    assert_eq!(reason(&repo, "callers_only_from ~::Here allow="), "precision_insufficient");
    repo.write("twin.go", "package m\n\nfunc (").shell("$GOSIGHT build --ast");
    assert_eq!(reason(&repo, HERE), "analysis_incomplete");
    repo.shell("rm go.mod twin.go && $GOSIGHT build");
    assert_eq!(reason(&repo, "symbol_exists _::Here"), "symbol_identity_unstable");

    let repo = Repo::new(&[("a/go.mod", GO_MOD), ("a/sub/m.go", "package m\n"), ("b/go.mod", "module b\n")]);
    repo.write("a/go.work", "go 1.24\n\nuse (\n\t.\n\t../b\n)\n").shell("git init -q");
    for folder in ["a", "a/sub"] {
        assert_eq!(verdict(validating(&repo, HERE).args(["-C", folder])), "cannot_evaluate repository_mismatch");
    }
}

#[test]
fn it_writes_nothing_not_even_a_cache() {
    let repo = built().with_own_cache();
    repo.shell("$GOSIGHT build && touch m.go && chmod -R a-w .");
    let listing = || {
        let stamps =
            "find . \"$GOSIGHT_CACHE\" -exec ls -ldi {} + ; find . \"$GOSIGHT_CACHE\" -type f -exec cksum {} +";
        repo.program("bash").args(["-c", stamps]).output().unwrap().stdout
    };
    let before = listing();
    assert_eq!(verdict(&mut validating(&repo, HERE)), PASS);
    let unmade = repo.cache.join("unmade");
    assert_eq!(verdict(validating(&repo, HERE).env("GOSIGHT_CACHE", &unmade)), "cannot_evaluate graph_invalid");
    assert_eq!(String::from_utf8(before), String::from_utf8(listing()));
    repo.shell("chmod -R u+w .");
}

/// Each scan asks git for its files, which is the moment to edit one.
#[test]
fn a_source_that_changes_while_it_runs_makes_the_graph_stale() {
    let (repo, tools) = (built(), Repo::new(&[]));
    let git = which::which("git").unwrap();
    let script = format!(
        "#!/bin/sh\necho >> \"$0.runs\"\n[ $(wc -l < \"$0.runs\") = \"$EDIT_AT\" ] && echo >> m.go\nexec {git:?} \"$@\"\n"
    );
    fs::set_permissions(tools.write("git", &script).path("git"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", tools.path("").display(), std::env::var("PATH").unwrap());
    repo.write(".gitignore", "ignored\n").write("ignored/x.go", "package x\n").shell("git init -q && $GOSIGHT build");
    assert_eq!(verdict(validating(&repo, HERE).env("PATH", &path)), PASS);
    let last = fs::read_to_string(tools.path("git.runs")).unwrap().lines().count();
    assert!(last > 1);
    fs::remove_file(tools.path("git.runs")).unwrap();
    let document = document(validating(&repo, HERE).env("PATH", &path).env("EDIT_AT", last.to_string()));
    assert_eq!(
        (&document["evaluation"]["reason"], &document["analysis"]["freshness"]),
        (&json!("graph_stale"), &json!("stale"))
    );
}
