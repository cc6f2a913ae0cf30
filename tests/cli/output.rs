//! Text, paging and diagrams.

use std::process::Stdio;

use crate::repo::{GO_MOD, Repo, rows};

#[test]
fn text_of_each_command() {
    let repo = Repo::shop();
    let lines = [
        "query get item",
        "explore Store.Get",
        "explore how are the items listed --compact",
        "explore Get --compact",
        "explore zebra",
        "explain Store.Get",
        "explain Reader",
        "explain legacy",
        "file store.go",
        "file api_windows.go",
        "node Store.Get",
        "identity Store.Get",
        "source Store.Get --max-lines 3",
        "callers Store.Get --depth 2",
        "callers Store.Get --mermaid",
        "callers Store.Get --files-only",
        "callees List",
        "path main Store.Get --alternatives 1",
        "why List Store.Get",
        "impact Store.Get",
        "usages Item",
        "implementers Reader",
        "interfaces Store",
        "mocks Reader",
        "fields Item",
        "embeds Item",
        "constructors Store",
        "literals Item",
        "mutate misses",
        "globals store",
        "returnusage Store.Get",
        "focus store",
        "public store",
        "skeleton api",
        "deps api",
        "dependents store --mermaid",
        "imports store",
        "doc store.New",
        "tests Store.Get --transitive",
        "coverage TestList --no-tests --exact-only",
        "orphans",
        "complexity --min 2",
        "stale",
        "callers Get",
        "callers Shwo",
        "callers warm",
        "callers Item",
    ];
    insta::assert_snapshot!(lines.map(|line| format!("$ gosight {line}\n{}", repo.text(line))).join("\n"));
}

#[test]
fn text_of_the_change_commands() {
    let repo = Repo::shop();
    let before = [
        "plan Store.Get",
        "plan Reader.Get --change signature",
        "plan Reader --change add-method",
        "plan Store.Get --change rename --to Find",
        "plan Show --change rename --to Display --emit-patch",
        "plan Item --change move --to api",
        "context Show",
        "untested",
        "fixtures api",
    ];
    let after = ["changes", "rehearse", "affected", "affected --format go-test", "api", "review", "risk"];
    let show = |line| format!("$ gosight {line}\n{}", repo.text(line));
    let before = before.map(show).join("\n");
    repo.shell("git init -q && git add -A && git commit -qm base");
    repo.edit("store/store.go", "func New()", "func New(size int)");
    insta::assert_snapshot!([before, after.map(show).join("\n")].join("\n"));
}

#[test]
fn pages_add_up_and_a_cursor_is_bound_to_its_graph_and_filters() {
    let repo = Repo::shop();
    let (mut paged, mut cursor, mut last) = (Vec::new(), String::new(), String::new());
    loop {
        let page = repo.json(&["usages", "Item", "--limit", "3", "--cursor", &cursor]);
        paged.extend(rows(&page));
        assert_eq!(page["truncated"], page["next_cursor"] != "");
        if page["truncated"] == false {
            break;
        }
        cursor = page["next_cursor"].as_str().unwrap().to_owned();
        last.clone_from(&cursor);
    }
    assert!(paged.len() > 3);
    assert_eq!(paged, rows(&repo.json(&["usages", "Item", "--limit", "0"])));
    assert_eq!(repo.json(&["usages", "Item", "--cursor", &last])["status"], "ok");
    assert_eq!(
        repo.json_or_error(&["usages", "Item", "--cursor", &last, "--exact-only"])["error"]["code"],
        "invalid_cursor"
    );
    repo.edit("main.go", "func main", "func other() {}\n\nfunc main");
    assert_eq!(repo.json_or_error(&["usages", "Item", "--cursor", &last])["error"]["code"], "invalid_cursor");
}

#[test]
fn a_wide_site_is_one_line_of_text_and_is_crossed_last() {
    let types: String = (0..12).map(|n| format!("type T{n} struct{{}}\nfunc (T{n}) Run() {{}}\n")).collect();
    let source = format!(
        "package m\ntype I interface{{ Run() }}\nfunc Any(i I) {{ i.Run() }}\nfunc One() {{ T0{{}}.Run() }}\nfunc Two() {{ One() }}\n{types}"
    );
    let repo = Repo::new(&[("go.mod", GO_MOD), ("m.go", &source)]);
    let text = repo.text("callees Any");
    assert!(
        text.contains("1 call made by m.Any, and possibly 12 more")
            && text.contains("12 targets")
            && text.lines().count() == 4,
        "{text}"
    );
    assert_eq!(rows(&repo.json(&["callees", "Any"])).len(), 13);
    let impact = repo.json(&["impact", "T0.Run"]);
    assert_eq!(rows(&impact), ["example.com/m::One exact", "example.com/m::Two exact", "example.com/m::Any possible"]);
    assert_eq!(impact["results"][2]["wide"], true);
}

#[test]
fn source_text_cannot_act_on_a_terminal() {
    let repo =
        Repo::new(&[("go.mod", GO_MOD), ("m.go", "package m\n// F \x1b[2J\nfunc F() { F() /* \x1b]0;x\x07 */ }\n")]);
    for line in ["callers F", "source F", "node F", "focus ."] {
        let text = repo.text(line);
        assert!(text.contains('\u{fffd}') && !text.contains(['\x1b', '\x07']), "{text:?}");
    }
}

#[test]
fn a_first_line_says_what_a_filter_hides() {
    let repo = Repo::shop();
    repo.shell("git init -q && git add -A && git commit -qm base");
    repo.edit("store/store.go", "func New()", "func New(...int)");
    for line in ["api --package api", "changes --git HEAD --package api"] {
        assert!(repo.text(line).lines().next().unwrap().contains("; the filters hide 1 row"), "{}", repo.text(line));
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Repo::shop().gosight(&["skeleton"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn completions_name_the_commands() {
    assert!(Repo::new(&[]).text("completions bash").contains("implementers"));
}

#[test]
fn the_log_shows_spans_on_standard_error_and_leaves_the_answer_alone() {
    let repo = Repo::shop();
    let logged = repo.gosight(&["flow", "--json"]).env("GOSIGHT_LOG", "info").output().unwrap();
    let log = String::from_utf8(logged.stderr).unwrap();
    for span in ["command{name=\"flow\"}", "refresh{", "subprocess{", "type_check{", "service_query"] {
        assert!(log.contains(span), "no {span} in {log}");
    }
    assert!(serde_json::from_slice::<serde_json::Value>(&logged.stdout).unwrap()["error"].is_null());
    assert!(repo.run(&["flow", "--json"]).stderr.is_empty());

    let mistyped = crate::repo::json(repo.gosight(&["flow"]).env("GOSIGHT_LOG", "verbose"));
    assert!(mistyped["error"]["message"].as_str().unwrap().contains("GOSIGHT_LOG has `verbose`"));
}

#[test]
fn an_absolute_path_names_what_the_relative_one_does() {
    let repo = Repo::shop();
    let links = tempfile::tempdir().unwrap();
    let link = links.path().join("link");
    repo.shell(&format!("ln -s \"$PWD\" '{}'", link.display()));
    let questions: [(&[&str], &str); 5] = [
        (&["impact"], "store/store.go"),
        (&["callers"], "api/api.go:11"),
        (&["public"], "store"),
        (&["callers", "Store.Get", "--package"], "api/..."),
        (&["plan"], "api/api.go:11"),
    ];
    for (command, path) in questions {
        let results = |path: &str| repo.json(&[command, &[path]].concat())["results"].take();
        let expected = results(path);
        assert!(expected.to_string().contains("stable_id"), "{command:?} {path}: {expected}");
        for absolute in [repo.path(path), link.join(path)] {
            assert_eq!(results(absolute.to_str().unwrap()), expected, "{command:?} {absolute:?}");
        }
    }
    let elsewhere = Repo::shop();
    let answer = repo.json_or_error(&["impact", elsewhere.path("store/store.go").to_str().unwrap()]);
    assert_eq!(answer["status"], "not_found");
}
