//! `hook-guard` after an edit. The events and replies have the shapes in each client's documentation, and the messages
//! are those of `go vet`.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::repo::{GO_MOD, Repo};

const FILES: &[(&str, &str)] = &[
    ("go.mod", GO_MOD),
    ("lib/lib.go", "package lib\n\nfunc Get() int { return 1 }\n"),
    ("app/app.go", "package app\n\nimport \"example.com/m/lib\"\n\nvar A = lib.Get()\n"),
    ("app/app_plan9.go", "package app\n\nimport \"example.com/m/lib\"\n\nvar B = lib.Get()\n"),
    ("app/tagged.go", "//go:build extra\n\npackage app\n\nimport \"example.com/m/lib\"\n\nvar C = lib.Get()\n"),
    ("old/old.go", "package old\n\nvar X = missing\n"),
];
const COMMIT: &str = "git init -q && git add -A && git commit -qm base";
const BROKEN_CALLERS: [&str; 3] = [
    "app/app.go:5: undefined: lib.Get",
    "app/app_plan9.go:5: undefined: lib.Get",
    "app/tagged.go:7: undefined: lib.Get",
];

fn committed() -> Repo {
    let repo = Repo::new(FILES);
    repo.shell(COMMIT);
    repo
}

/// The hook, with a time limit that a busy machine does not reach.
fn hook(repo: &Repo) -> Command {
    repo.gosight(&["hook-guard", "--time-limit", "600"])
}

/// Returns the reply, or null if there is none. The hook must exit 0 and write no error.
fn reply(command: &mut Command, event: &Value) -> Value {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A hook that is refused its settings may exit without reading.
    let _ = child.stdin.take().unwrap().write_all(event.to_string().as_bytes());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8(output.stderr).unwrap()), (Some(0), String::new()));
    if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
}

fn claude_event(repo: &Repo, file: &str) -> Value {
    json!({"session_id": "s", "cwd": repo.path(""), "hook_event_name": "PostToolUse", "tool_name": "Edit",
        "tool_input": {"file_path": repo.path(file), "old_string": "a", "new_string": "b"}, "tool_response": {}})
}

/// Returns the lines that the agent reads, without the platforms that end some of them.
fn lines(reply: &Value) -> Vec<String> {
    let text = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
    text.lines().map(|line| line.split(" [").next().unwrap().to_owned()).collect()
}

/// Makes an edit as Claude Code does, and returns what the agent then reads.
fn edit(repo: &Repo, file: &str, from: &str, to: &str) -> Vec<String> {
    repo.edit(file, from, to);
    lines(&reply(&mut hook(repo), &claude_event(repo, file)))
}

#[track_caller]
fn assert_silent(lines: Vec<String>) {
    assert!(lines.is_empty(), "{lines:#?}");
}

#[test]
fn broken_callers_on_any_platform_are_told_once_and_old_errors_never() {
    let repo = committed();
    assert_silent(edit(&repo, "lib/lib.go", "return 1", "return 2"));
    assert_silent(edit(&repo, "old/old.go", "var X", "// X moves down.\nvar X"));
    let told = edit(&repo, "lib/lib.go", "Get", "Fetch");
    assert_eq!(told[0], "gosight: 3 new compile errors since HEAD");
    assert_eq!(told[1..], BROKEN_CALLERS);

    assert_silent(edit(&repo, "app/tagged.go", "var C", "// C moves down.\nvar C"));
    assert_silent(edit(&repo, "app/app.go", "Get", "Fetch"));
    let told = edit(&repo, "app/app.go", "Fetch", "Get");
    assert_eq!(told[1..], [BROKEN_CALLERS[0], "and 2 reported earlier; `gosight rehearse` lists all"]);

    // A syntax error hides the other errors, which are not new when it is fixed.
    assert!(edit(&repo, "lib/lib.go", "return 2", "return (2")[1].starts_with("lib/lib.go:3: syntax error"));
    assert_silent(edit(&repo, "lib/lib.go", "return (2", "return 2"));
}

#[test]
fn a_long_list_is_spread_over_files_and_comes_in_parts() {
    let repo = committed();
    let uses: String = (1..=6).map(|n| format!("var V{n} = u{n}\n")).collect();
    repo.write("lib/z.go", "package lib\n\nvar Z = z\n");
    let told = edit(&repo, "lib/lib.go", "func Get", &format!("{uses}func Get"));
    assert_eq!(
        told,
        [
            "gosight: 7 new compile errors since HEAD",
            "lib/lib.go:3: undefined: u1",
            "lib/lib.go:4: undefined: u2",
            "lib/lib.go:5: undefined: u3",
            "lib/lib.go:6: undefined: u4",
            "lib/z.go:3: undefined: z",
            "and 2 more; `gosight rehearse` lists all",
        ]
    );
    assert_eq!(repo.json(&["rehearse"])["total"], 7);
    assert_silent(edit(&repo, "lib/z.go", "var Z", "var u1, u2, u3, u4 int\nvar Z"));
    let told = edit(&repo, "lib/z.go", "= z", "= 0");
    assert_eq!(told[1..], ["lib/lib.go:7: undefined: u5", "lib/lib.go:8: undefined: u6"]);
}

#[test]
fn each_client_is_understood_and_answered_in_its_own_format() {
    let repo = committed();
    fs::remove_dir_all(repo.path("lib")).unwrap();
    repo.write("lib/new.go", "package lib\n");
    let (file, top) = (repo.path("lib/new.go"), repo.path(""));
    let patch =
        "*** Begin Patch\n*** Update File: README.md\n@@\n+a\n*** Delete File: lib/gone/lib.go\n*** End Patch\n";
    // Each call is from another conversation.
    for (session, (tool, input)) in [
        ("Write", json!({"file_path": file, "content": "x".repeat(2 << 20)})),
        ("apply_patch", json!({"command": patch})),
        ("apply_patch", json!({"input": patch})),
        ("editFiles", json!({"files": ["lib/new.go"]})),
        ("replace_string_in_file", json!({"filePath": file})),
        ("multi_replace_string_in_file", json!({"replacements": [{"filePath": file}]})),
    ]
    .into_iter()
    .enumerate()
    {
        let [id_key, event_key] =
            if session == 3 { ["sessionId", "hookEventName"] } else { ["session_id", "hook_event_name"] };
        let event = json!({id_key: session.to_string(), event_key: "PostToolUse", "cwd": top, "tool_name": tool,
            "tool_input": input});
        let reply = reply(&mut hook(&repo), &event);
        let text = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_else(|| panic!("{tool}"));
        assert_eq!(reply, json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": text}}));
        assert_eq!(lines(&reply)[1..], BROKEN_CALLERS);
        assert!(text.contains("app/app_plan9.go:5: undefined: lib.Get [plan9/"), "{text}");
    }
    let cursor = json!({"conversation_id": "c", "hook_event_name": "postToolUse", "workspace_roots": [top],
        "tool_name": "Write", "tool_input": {"file_path": file}, "tool_output": "{}"});
    let reply = reply(&mut hook(&repo), &cursor);
    let text = reply["additional_context"].as_str().unwrap();
    assert!(text.contains(BROKEN_CALLERS[0]) && reply == json!({"additional_context": text}), "{reply}");
}

#[test]
fn paths_are_from_the_agents_folder_and_a_subagent_is_told_too() {
    let repo = Repo::new(&[("back end/go.mod", GO_MOD), ("back end/m.go", "package m\n\nvar A = 1\nvar B = 2\n")]);
    repo.shell(COMMIT);
    assert_eq!(edit(&repo, "back end/m.go", "1", "a")[1..], ["back end/m.go:3: undefined: a"]);
    assert_eq!(
        edit(&repo, "back end/m.go", "2", "b")[2],
        "and 1 reported earlier; `gosight -C 'back end' rehearse` lists all"
    );
    let mut event = claude_event(&repo, "back end/m.go");
    event["agent_id"] = "helper".into();
    assert_eq!(lines(&reply(&mut hook(&repo), &event)).len(), 3);
}

#[test]
fn without_a_commit_the_baseline_is_the_last_check() {
    for setup in ["true", "git init -q"] {
        let repo = Repo::new(FILES);
        repo.write("unparsed/a.go", "package unparsed\n\nfunc (\n").shell(setup);
        assert_silent(edit(&repo, "lib/lib.go", "return 1", "return 2"));
        assert_silent(edit(&repo, "old/old.go", "var X", "// X moves down.\nvar X"));
        let told = edit(&repo, "lib/lib.go", "Get", "Fetch");
        assert_eq!(told[0], "gosight: 3 new compile errors");
        assert_eq!(told[1..], BROKEN_CALLERS);
        assert_silent(edit(&repo, "app/app.go", "Get", "Fetch"));
    }
    let told = edit(&Repo::new(FILES), "lib/lib.go", "Get", "Fetch");
    assert_eq!(told[0], "gosight: 3 compile errors, perhaps older than this edit");
    assert_eq!(told[1..], BROKEN_CALLERS);
}

#[test]
fn anything_but_an_edit_to_a_module_is_ignored() {
    let repo = committed();
    repo.edit("lib/lib.go", "Get", "Fetch");
    repo.write("testdata/go.mod", GO_MOD).write("testdata/a.go", "package a\n\nvar A = a\n");
    let no_module = Repo::new(&[("a.go", "package a\n\nvar A = a\n")]);
    let with = |key: &str, value: Value| {
        let mut event = claude_event(&repo, "lib/lib.go");
        event[key] = value;
        event
    };
    for event in [
        claude_event(&repo, "README.md"),
        claude_event(&repo, "testdata/a.go"),
        claude_event(&no_module, "a.go"),
        with("tool_name", "read_file".into()),
        with("tool_input", json!([1])),
        with("tool_input", json!({"file_path": 1})),
        with("hook_event_name", "PreToolUse".into()),
        with("hook_event_name", "Stop".into()),
    ] {
        assert_eq!(reply(&mut hook(&repo), &event), Value::Null, "{event}");
    }
    assert!(
        [repo.path(""), repo.path("testdata"), no_module.path("")].iter().all(|top| !top.join(".gosight").exists())
    );
}

#[test]
fn a_check_that_cannot_run_is_silent_and_loses_no_error() {
    let (repo, no_tools) = (committed(), Repo::new(&[]));
    repo.edit("lib/lib.go", "Get", "Fetch");
    let event = claude_event(&repo, "lib/lib.go");
    assert_eq!(reply(hook(&repo).env("PATH", no_tools.path("")), &event), Value::Null);
    assert_eq!(reply(hook(&repo).env("GOSIGHT_BUDGETS", "nonsense"), &event), Value::Null);
    assert_eq!(lines(&reply(&mut hook(&repo), &event))[1..], BROKEN_CALLERS);
    repo.shell("$GOSIGHT build --ast");
    assert_silent(edit(&repo, "lib/lib.go", "return 1", "return one"));
}

#[cfg(target_os = "linux")]
#[test]
fn past_the_time_limit_it_leaves_no_process_and_no_damage() {
    // The shared cache may have the results, and then no helper starts.
    let (repo, tools) = (committed().with_own_cache(), Repo::new(&[]));
    let before = repo.json(&["callers", "Get"])["graph_state"]["graph_fingerprint"].clone();
    repo.edit("lib/lib.go", "Get", "Fetch");
    let event = claude_event(&repo, "lib/lib.go");
    let pids = tools.path("pids");
    let helper = crate::faults::script(&tools, "helper", &format!("echo $$ >> {}; exec sleep 600", pids.display()));
    // A busy machine may not get as far as starting the helper within the limit.
    while !pids.exists() {
        let mut command = repo.gosight(&["hook-guard", "--time-limit", "1"]);
        assert_eq!(reply(command.env("GOSIGHT_HELPER", &helper), &event), Value::Null);
    }
    // A killed process that no parent has collected has an empty command line.
    tools.shell(
        "for pid in $(cat pids); do timeout 60 sh -c \"while grep -qs sleep /proc/$pid/cmdline; do sleep 0.1; done\"; done",
    );
    assert_eq!(repo.json(&["callers", "Get", "--no-refresh"])["graph_state"]["graph_fingerprint"], before);
    assert_eq!(lines(&reply(&mut hook(&repo), &event))[1..], BROKEN_CALLERS);
}
