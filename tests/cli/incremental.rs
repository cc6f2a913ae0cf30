//! Work follows the edit: what is checked again, and what is not.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::repo::{GO_MOD, Repo, json, rows};

/// top imports mid, which imports base and shows its type.
const FILES: &[(&str, &str)] = &[
    ("go.mod", GO_MOD),
    ("base/base.go", "package base\n\ntype T struct{ A int }\n\nfunc Get() int { return 1 }\n"),
    ("base/base_test.go", "package base\n\nfunc helper() int { return Get() }\n"),
    (
        "mid/mid.go",
        "package mid\n\nimport \"example.com/m/base\"\n\nfunc Make() base.T { return base.T{A: base.Get()} }\n",
    ),
    ("top/top.go", "package top\n\nimport \"example.com/m/mid\"\n\nfunc Use() int { return mid.Make().A }\n"),
];

fn built() -> Repo {
    let repo = Repo::new(FILES).with_own_cache();
    assert_eq!(checked(&repo), "base mid top");
    repo
}

fn checked(repo: &Repo) -> String {
    let answer = repo.json(&["build"]);
    assert_eq!(answer["graph_state"]["precision"], "precise", "{answer}");
    let folders = answer["results"]["checked_folders"].as_array().unwrap();
    folders.iter().map(|folder| folder.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn fingerprint(answer: &Value) -> &str {
    answer["graph_state"]["graph_fingerprint"].as_str().unwrap()
}

fn objects(repo: &Repo) -> Vec<std::path::PathBuf> {
    let shards =
        repo.cache.join("objects").read_dir().unwrap().filter_map(|shard| shard.unwrap().path().read_dir().ok());
    shards.flatten().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn an_edit_is_checked_only_as_far_as_it_can_be_seen() {
    let repo = built();
    for (from, to, expected) in [
        ("return 1", "return 2", "base"),
        ("type T", "// T moves down.\n\ntype T", "base"),
        ("func Get", "func hidden() {}\n\nfunc Get", "base"),
        ("func Get", "func Shown() {}\n\nfunc Get", "base"),
        ("func Shown()", "func Shown(int)", "base"),
        ("func Get() int", "func Get(...int) int", "base mid"),
        // top names no part of base, but gets its type from mid.
        ("func Get", "func (T) Method() {}\n\nfunc Get", "base mid top"),
        ("A int", "A, B int", "base mid top"),
    ] {
        repo.edit("base/base.go", from, to);
        assert_eq!(checked(&repo), expected, "{to}");
    }
}

/// The compiler rejects `mid` after each edit of `base`, although `mid` names nothing that has changed directly.
#[test]
fn an_importer_is_checked_if_a_change_gets_to_it_without_being_named() {
    const INNER: &str =
        "package base\n\ntype inner struct{ A int }\n\ntype Outer struct{ In []inner }\n\nconst Size = 1\n";
    const IMPORT: &str = "package mid\n\nimport \"example.com/m/base\"\n";
    let cases = [
        (format!("{IMPORT}\nvar A = base.Outer{{}}.In[0].A\n"), ("A int", "B int")),
        (format!("{IMPORT}\nvar List [1]int = [base.Size]int{{}}\n"), ("Size = 1", "Size = 2")),
        (IMPORT.replace("import", "import .") + "\nconst Clash = Size\n", ("const", "func Clash() {}\n\nconst")),
    ];
    for (importer, (from, to)) in cases {
        let repo = Repo::new(&[("go.mod", GO_MOD), ("base/base.go", INNER), ("mid/mid.go", &importer)]);
        assert_eq!(repo.json(&["build"])["graph_state"]["precision"], "precise");
        repo.edit("base/base.go", from, to);
        assert_eq!(repo.json(&["build"])["graph_state"]["degraded"][0]["package"], "example.com/m/mid", "{importer}");
    }
}

#[test]
fn two_packages_with_the_same_export_data_keep_their_own_importers() {
    const API: &str = "package api\n\nfunc Other() {}\n\nfunc Limit() int { return 0 }\n";
    for (uses_limit, uses_other) in [("v1", "v2"), ("v2", "v1")] {
        let importer = format!(
            "package m\n\nimport p \"example.com/m/{uses_limit}/api\"\nimport q \"example.com/m/{uses_other}/api\"\n\n\
             var N int = p.Limit()\n\nfunc F() {{ q.Other() }}\n"
        );
        let repo = Repo::new(&[("go.mod", GO_MOD), ("v1/api/a.go", API), ("v2/api/a.go", API), ("m.go", &importer)])
            .with_own_cache();
        repo.json(&["build"]);
        repo.edit("v1/api/a.go", "int", "int64");
        repo.edit("v2/api/a.go", "int", "int64");
        assert_eq!(repo.json(&["callers", "F"])["graph_state"]["degraded"][0]["package"], "example.com/m");
    }
}

/// `go build` rejects each new file.
#[test]
fn a_new_file_that_only_go_list_can_fault_is_not_taken_for_precise() {
    for (name, text) in [
        ("a/new.go", "package a\n\nimport _ \"internal/goarch\"\n"),
        ("a_test/new.go", "package t\n\nimport _ \"app/a/internal/i\"\n"),
        ("a/new.go", "//go:build\n\npackage a\n"),
    ] {
        let repo = Repo::new(&[
            ("go.mod", "module app\n\ngo 1.24\n"),
            ("a/a.go", "package a\n\nimport _ \"errors\"\n\nfunc F() {}\n"),
            ("a/internal/i/i.go", "package i\n"),
            ("a_test/t.go", "package t\n"),
        ]);
        repo.json(&["build"]);
        assert_eq!(repo.write(name, text).json(&["callers", "F"])["graph_state"]["precision"], "partial", "{text}");
    }
}

#[test]
fn a_vendored_package_that_gains_its_first_file_for_this_platform_is_seen() {
    let repo = Repo::new(&[
        ("go.mod", &format!("{GO_MOD}require example.com/dep v1.0.0\n")),
        ("vendor/modules.txt", "# example.com/dep v1.0.0\n## explicit; go 1.24\nexample.com/dep\n"),
        ("vendor/example.com/dep/dep_plan9.go", "package dep\n"),
        ("m.go", "package m\n\nimport \"example.com/dep\"\n\nfunc F() { dep.Run() }\n"),
    ]);
    assert_ne!(repo.json(&["build"])["graph_state"]["precision"], "precise");
    repo.write("vendor/example.com/dep/dep.go", "package dep\n\nfunc Run() {}\n");
    assert_eq!(repo.json(&["callers", "F"])["graph_state"]["precision"], "precise");
}

#[test]
fn a_second_worktree_or_a_return_to_old_sources_checks_nothing() {
    let first = built();
    let before = first.json(&["stats"]);
    first.edit("base/base.go", "A int", "A, B int");
    assert_eq!(checked(&first), "base mid top");
    first.edit("base/base.go", "A, B int", "A int");
    assert_eq!(checked(&first), "");
    let mut second = Repo::new(FILES);
    second.cache.clone_from(&first.cache);
    assert_eq!(checked(&second), "");
    assert_eq!(fingerprint(&second.json(&["stats"])), fingerprint(&before));
}

#[cfg(unix)]
#[test]
fn an_ordinary_edit_runs_no_go_and_an_unchanged_tree_starts_nothing() {
    use crate::faults::script;
    let repo = built();
    let (tools, go) = (Repo::new(&[]), which::which("go").unwrap());
    let log = tools.path("log");
    script(&tools, "go", &format!("echo go $1 >> '{}'; exec '{}' \"$@\"", log.display(), go.display()));
    script(&tools, "git", &format!("echo git >> '{}'", log.display()));
    let helper = script(
        &tools,
        "helper",
        &format!("echo helper >> '{}'; exec '{}' \"$@\"", log.display(), crate::repo::helper_in(&repo.cache).display()),
    );
    let started = || {
        fs::write(&log, "").unwrap();
        let answer =
            json(repo.gosight(&["callers", "base.Get"]).env("PATH", tools.path("")).env("GOSIGHT_HELPER", &helper));
        assert_eq!(rows(&answer), ["example.com/m/mid::Make exact", "example.com/m/base::helper exact"]);
        fs::read_to_string(&log).unwrap()
    };
    started();
    assert_eq!(started(), "");
    repo.edit("base/base.go", "return 1", "return 2");
    assert_eq!(started(), "helper\n");
    repo.edit("top/top.go", "import ", "import _ \"example.com/m/base\"\nimport ");
    assert_eq!(started(), "helper\n");
    repo.write("mid/more.go", "package mid\n\nimport _ \"example.com/m/base\"\n");
    assert_eq!(started(), "helper\n");
    // Only `go` knows a package that nothing has imported, and what a constraint or a first test file means.
    for (name, text) in [
        ("mid/more.go", "package mid\n\nimport _ \"unicode/utf8\"\n"),
        ("mid/new.go", "//go:build go1.1\n\npackage mid\n"),
        ("mid/mid_test.go", "package mid\n"),
    ] {
        repo.write(name, text);
        assert_eq!(started(), "go env\ngo list\nhelper\n", "{name}");
    }
}

#[test]
fn a_second_worktree_runs_go_list_only_if_its_packages_may_differ() {
    const VENDORED: &[(&str, &str)] = &[
        ("go.mod", "module example.com/m\n\ngo 1.24\n\nrequire example.com/dep v1.0.0\n"),
        ("vendor/modules.txt", "# example.com/dep v1.0.0\n## explicit; go 1.24\nexample.com/dep\n"),
        ("vendor/example.com/dep/dep.go", "package dep\n\nfunc Run() {}\n"),
        ("m.go", "package m\n\nimport \"example.com/dep\"\n\nfunc F() { dep.Run() }\n"),
        ("other/other_plan9.go", "package other\n"),
    ];
    let first = Repo::new(VENDORED).with_own_cache();
    first.json(&["build"]);
    let lists_packages = |edits: &[(&str, &str)]| {
        let mut second = Repo::new(&[VENDORED, edits].concat());
        second.cache.clone_from(&first.cache);
        let output = second.gosight(&["callees", "F"]).env("GOSIGHT_LOG", "info").output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(text.contains("  [precise, current") && text.starts_with("1 call made by "), "{edits:?}: {text}");
        String::from_utf8_lossy(&output.stderr).contains("\"list\"")
    };
    assert!(!lists_packages(&[]));
    assert!(lists_packages(&[
        ("vendor/example.com/dep/dep.go", "package dep\n\nfunc Run() { more() }\n\nvar _ More\n"),
        ("vendor/example.com/dep/more.go", "package dep\n\ntype More int\n\nfunc more() {}\n"),
    ]));
    assert!(lists_packages(&[("sub/sub.go", "package sub\n")]));
}

#[test]
fn an_edit_to_a_vendored_dependency_is_seen() {
    let repo = Repo::new(&[
        ("go.mod", &format!("{GO_MOD}require example.com/dep v1.0.0\n")),
        ("vendor/modules.txt", "# example.com/dep v1.0.0\n## explicit; go 1.24\nexample.com/dep\n"),
        (
            "vendor/example.com/dep/dep.go",
            "package dep\n\ntype A struct{}\ntype B struct{}\n\nfunc (A) Run() {}\nfunc (B) Run() {}\nfunc New() (v A) { return }\n",
        ),
        ("m.go", "package m\n\nimport \"example.com/dep\"\n\nfunc Use() { dep.New().Run() }\n"),
    ]);
    assert_eq!(rows(&repo.json(&["callees", "Use"]))[1], "example.com/dep::(A).Run exact");
    repo.edit("vendor/example.com/dep/dep.go", "(v A)", "(v B)");
    assert_eq!(repo.run(&["stale"]).status.code(), Some(2));
    assert_eq!(rows(&repo.json(&["callees", "Use"]))[1], "example.com/dep::(B).Run exact");
}

#[test]
fn damaged_or_missing_cache_entries_are_computed_again() {
    let repo = built();
    let harms: [fn(&std::path::Path); 2] =
        [|file| fs::write(file, b"rubbish").unwrap(), |file| fs::remove_file(file).unwrap()];
    for (number, harm) in harms.into_iter().enumerate() {
        objects(&repo).iter().for_each(|file| harm(file));
        repo.edit("top/top.go", "return ", &format!("return {number} + "));
        assert_eq!(checked(&repo), "base mid top");
        assert_eq!(
            rows(&repo.json(&["usages", "T.A"])),
            ["example.com/m/mid::Make exact", "example.com/m/top::Use exact"]
        );
    }
}

#[test]
fn the_cache_stays_under_its_limit_and_can_be_emptied() {
    let repo = built();
    let size = || objects(&repo).iter().map(|file| file.metadata().unwrap().len()).sum::<u64>();
    let limit = size() * 2;
    for number in 0..8 {
        repo.edit("base/base.go", "struct{ ", &format!("struct{{ F{number} int; "));
        let answer = json(repo.gosight(&["build"]).env("GOSIGHT_CACHE_LIMIT", limit.to_string()));
        assert_eq!(answer["graph_state"]["precision"], "precise");
        assert!(size() <= limit, "{} is over {limit}", size());
    }
    assert_eq!(repo.json(&["cache", "info"])["results"]["bytes"], size());
    assert_eq!(repo.json(&["cache", "clean"])["results"]["bytes"], 0);
    assert_eq!(repo.json(&["callers", "Make"])["graph_state"]["refresh"]["outcome"], "not_needed");
}

#[test]
fn memory_limits_change_no_fact() {
    let normal = built().json(&["stats"]);
    for flags in [["--memory-mode", "low"], ["--max-memory", "8MiB"]] {
        let answer = Repo::new(FILES).with_own_cache().json(&[&["build"], &flags[..]].concat());
        assert_eq!(fingerprint(&answer), fingerprint(&normal));
    }
}

#[test]
fn watch_refreshes_once_for_a_burst_of_edits() {
    let repo = built();
    let mut watch = repo.gosight(&["watch", "--json", "--debounce", "1500"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    let first = next();
    repo.write("new/new.go", "package new\n").edit("base/base.go", "return 1", "return 2");
    let second = next();
    watch.kill().and_then(|()| watch.wait()).unwrap();
    assert_eq!(first["graph_state"]["freshness"], "current");
    assert_eq!(second["results"]["checked_folders"], serde_json::json!(["base", "new"]));
    assert_eq!(repo.run(&["stale"]).status.code(), Some(0));
}
