//! `install`, and `hook-guard` before a search.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::repo::{self, GO_MOD, Repo};

const CLIENTS: [(&str, &str); 4] = [
    ("claude", ".mcp.json"),
    ("codex", ".codex/config.toml"),
    ("cursor", ".cursor/mcp.json"),
    ("vscode", ".vscode/mcp.json"),
];

fn module(files: &[(&str, &str)]) -> Repo {
    Repo::new(&[&[("go.mod", GO_MOD), ("m.go", "package m\n")], files].concat())
}

fn read(repo: &Repo, file: &str) -> String {
    fs::read_to_string(repo.path(file)).unwrap()
}

fn parsed(repo: &Repo, file: &str) -> Value {
    serde_json::from_str(&read(repo, file)).unwrap()
}

fn names(repo: &Repo) -> Vec<String> {
    let entries = fs::read_dir(repo.path("")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn file_of(client: &str) -> &'static str {
    CLIENTS.iter().find(|(name, _)| *name == client).unwrap().1
}

/// The file after `install`, which a second run must leave alone.
fn merged(client: &str, before: &str) -> String {
    let repo = module(&[(file_of(client), before)]);
    let answer = repo.json(&["install", client]);
    assert_eq!(answer["results"][0]["action"], "updated", "{answer}");
    let after = read(&repo, file_of(client));
    let answer = repo.json(&["install", client]);
    assert_eq!(answer["results"][0]["action"], "unchanged", "{answer}\n{after}");
    assert_eq!(read(&repo, file_of(client)), after);
    after
}

#[test]
fn each_client_gets_its_own_file_once() {
    let repo = module(&[]);
    for (client, file) in CLIENTS {
        let row = &repo.json(&["install", client])["results"][0];
        assert_eq!([&row["file"], &row["action"], &row["dry_run"]], [&json!(file), &json!("created"), &json!(false)]);
        assert!(repo.text(&format!("install {client}")).contains("nothing changed"));
    }
    let entry = |args: Value| json!({"gosight": {"type": "stdio", "command": "gosight", "args": args}});
    assert_eq!(parsed(&repo, ".mcp.json"), json!({"mcpServers": entry(json!(["mcp"]))}));
    assert_eq!(parsed(&repo, ".cursor/mcp.json"), json!({"mcpServers": entry(json!(["mcp", "${workspaceFolder}"]))}));
    assert_eq!(parsed(&repo, ".vscode/mcp.json"), json!({"servers": entry(json!(["mcp", "${workspaceFolder}"]))}));
    let codex = read(&repo, ".codex/config.toml");
    let start =
        "[mcp_servers.gosight]\ncommand = \"gosight\"\nargs = [\"mcp\"]\ntool_timeout_sec = 600\nenv_vars = [\n";
    assert!(codex.starts_with(start) && codex.contains("\"GOFLAGS\"") && codex.contains("\"GOPROXY\""), "{codex}");
    assert_eq!(names(&repo), [".codex", ".cursor", ".mcp.json", ".vscode", "go.mod", "m.go"]);
}

#[test]
fn a_go_root_below_the_git_top_is_named_from_the_top() {
    let repo = Repo::new(&[("back end/go.mod", GO_MOD), ("back end/api/a.go", "package api\n")]);
    repo.shell("git init -q");
    for (client, file) in CLIENTS {
        let path = if ["claude", "codex"].contains(&client) { "./back end" } else { "${workspaceFolder}/back end" };
        let answer = repo.json(&["-C", "back end/api", "install", client]);
        assert_eq!(answer["results"][0]["entry"]["args"], json!(["mcp", path]));
        assert!(read(&repo, file).contains(&format!("[\"mcp\", \"{path}\"]")));
    }
    repo.edit(".mcp.json", r#""./back end""#, r#""--persist-refresh", "back end""#);
    let again = repo.json(&["-C", "back end", "install", "claude"]);
    assert_eq!(again["results"][0]["entry"]["args"], json!(["mcp", "--persist-refresh", "back end"]));
    assert!(!again["notes"].to_string().contains("is kept"), "{again}");
}

#[test]
fn json_keeps_its_comments_order_indentation_line_ends_and_bom() {
    let head = "\u{feff}// ours\r\n{\n\t\"servers\": {\r\n\t\t\"z\": { \"command\": \"z\" }, // last\r\n";
    let entry = "\t\t\"gosight\": {\r\n\t\t\t\"type\": \"stdio\",\r\n\t\t\t\"command\": \"gosight\",\r\n\
        \t\t\t\"args\": [\"mcp\", \"${workspaceFolder}\"]\r\n\t\t},\r\n";
    let tail = "\t},\r\n\t/* none */ \"inputs\": [],\r\n}";
    assert_eq!(merged("vscode", &[head, tail].concat()), [head, entry, tail].concat());
    for empty in ["", "\n", "{}", "// nothing yet\n"] {
        let after = merged("claude", empty);
        assert!(
            after.contains("\"command\": \"gosight\"") && after.contains(empty.trim_matches(['{', '}'])),
            "{after}"
        );
    }
}

#[test]
fn toml_keeps_all_that_it_had() {
    let before =
        "\u{feff}a.x = 1\r\nb = 2\r\na.y = 3\r\n\r\n[mcp_servers.z] # ours\r\n\tcommand = 'z'\r\n# the end\r\n";
    let after = merged("codex", before);
    let added = after.strip_prefix(before).unwrap();
    assert!(added.starts_with("\r\n[mcp_servers.gosight]\r\n\tcommand = \"gosight\"\r\n"), "{added:?}");
    assert_eq!(added.matches('\n').count(), added.matches("\r\n").count());
    for before in ["mcp_servers = { z = { command = 'z' } }\n", "mcp_servers.z.command = 'z'\n"] {
        let after: toml_edit::DocumentMut = merged("codex", before).parse().unwrap();
        assert_eq!(
            ["z", "gosight"].map(|name| after["mcp_servers"][name]["command"].as_str().unwrap()),
            ["z", "gosight"]
        );
    }
}

#[test]
fn additions_to_the_entry_are_kept() {
    let before =
        r#"{"mcpServers": {"gosight": {"command": "gosight", "args": ["mcp", "--tools", "all"], "env": {"A": "b"}}}}"#;
    assert_eq!(
        serde_json::from_str::<Value>(&merged("cursor", before)).unwrap()["mcpServers"]["gosight"],
        json!({"type": "stdio", "command": "gosight", "args": ["mcp", "${workspaceFolder}", "--tools", "all"], "env": {"A": "b"}})
    );

    let head = "a.x = 1\nb = 2\na.y = 3\n\n[mcp_servers.gosight]\ncommand = 'bin/Gosight.EXE' # pinned\ntool_timeout_sec = 90.5\n";
    let tail = "\n[mcp_servers.gosight.env]\nA = 'b'\n";
    let after =
        merged("codex", &format!("{head}args = ['--tools', 'all']\nenv_vars = [{{ name = 'GOFLAGS' }}]\n{tail}"));
    let lists = "args = [\"mcp\", '--tools', 'all']\nenv_vars = [{ name = 'GOFLAGS' }, \"GOOS\", ";
    assert!(after.starts_with(&[head, lists].concat()) && after.ends_with(tail), "{after}");

    for (own, note) in [
        (r#""command": "docker", "args": ["run", "image"]"#, "another command"),
        (r#""type": "stdio", "command": "gosight", "args": ["mcp", "tools"]"#, "serves tools"),
    ] {
        let before = format!(r#"{{"servers": {{"gosight": {{{own}}}}}}}"#);
        let repo = module(&[(".vscode/mcp.json", &before)]);
        assert!(repo.text("install vscode").contains(note));
        assert_eq!(read(&repo, ".vscode/mcp.json"), before);
    }
}

#[test]
fn a_file_that_cannot_be_merged_into_is_refused_untouched() {
    for (client, before, place) in [
        ("claude", "{\n  \"a\": \"s3cret\"\n  \"b\": 1\n}", "line 2, column 16"),
        ("claude", "[]", "the top level must be an object"),
        ("claude", r#"{"mcpServers": {}, "mcpServers": {}}"#, "`mcpServers` is there twice"),
        ("cursor", r#"{"mcpServers": ["s3cret"]}"#, "`mcpServers` must be an object"),
        ("vscode", r#"{"servers": {"gosight": null}}"#, "`servers.gosight` must be an object"),
        ("vscode", r#"{"servers": {"gosight": {"args": "mcp"}}}"#, "`servers.gosight.args` must be a list"),
        ("codex", "a = 1\nkey = s3cret\n", "line 2, column 7"),
        ("codex", "[mcp_servers.gosight]\ncommand = ''\n", "`mcp_servers.gosight.command` must be the name"),
        ("codex", "[[mcp_servers]]\n", "`mcp_servers` must be a table"),
    ] {
        let repo = module(&[(file_of(client), before)]);
        let output = repo.run(&["install", client]);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains(&format!("{}: {place}", file_of(client))) && !message.contains("s3cret"), "{message}");
        assert_eq!((output.status.code(), read(&repo, file_of(client)).as_str()), (Some(1), before));
    }
}

#[test]
fn a_dry_run_writes_nothing_and_shows_no_secret() {
    let before = r#"{"mcpServers": {"z": {"env": {"KEY": "s3cret"}}, "gosight": {"env": {"GOPROXY": "s3cret"}}}}"#;
    let repo = module(&[(".mcp.json", before)]);
    let (text, answer) = (repo.text("install claude --hook --dry-run"), repo.json(&["install", "claude", "--dry-run"]));
    assert!(text.contains(".mcp.json would be updated") && text.contains("settings.json would be created"), "{text}");
    assert!(!format!("{text}{answer}").contains("s3cret"));
    let entry = json!({"type": "stdio", "command": "gosight", "args": ["mcp"]});
    assert_eq!(
        answer["results"],
        json!([{"file": ".mcp.json", "action": "updated", "dry_run": true, "entry": entry, "kept": ["env"]}])
    );
    assert_eq!(read(&repo, ".mcp.json"), before);
    assert_eq!(names(&repo), [".mcp.json", "go.mod", "m.go"]);
}

#[test]
fn a_note_says_when_gosight_is_not_on_path() {
    let repo = module(&[]);
    let notes = |path| repo::json(repo.gosight(&["install", "claude"]).env("PATH", path))["notes"].clone();
    assert_eq!(notes(std::path::Path::new(env!("CARGO_BIN_EXE_gosight")).parent().unwrap().to_owned()), json!([]));
    assert!(notes(repo.path("bin"))[0].as_str().unwrap().contains("not on PATH"));
}

#[cfg(unix)]
#[test]
fn links_and_the_home_folder_are_refused_and_modes_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let repo = module(&[("other/mcp.json", "{}"), (".vscode/mcp.json", "{}")]);
    for (client, link, target) in
        [("claude", ".mcp.json", "other/mcp.json"), ("cursor", ".cursor", "other"), ("codex", ".codex", "nowhere")]
    {
        symlink(target, repo.path(link)).unwrap();
        assert_eq!(repo.json_or_error(&["install", client])["error"]["code"], "config_linked");
    }
    assert_eq!(read(&repo, "other/mcp.json"), "{}");
    let at_home = repo::json(repo.gosight(&["install", "vscode"]).env("HOME", repo.path("")));
    assert_eq!(at_home["error"]["code"], "no_project");

    let mode = |file| fs::metadata(repo.path(file)).unwrap().permissions().mode() & 0o777;
    repo.shell("rm .mcp.json; chmod 664 .vscode/mcp.json; umask 027; $GOSIGHT install vscode; $GOSIGHT install claude");
    assert_eq!([mode(".vscode/mcp.json"), mode(".mcp.json")], [0o664, 0o640]);
}

#[test]
fn the_hook_is_added_once_and_only_on_request() {
    let (file, own) = (".claude/settings.json", json!({"matcher": "Bash", "hooks": [{"command": "lint"}]}));
    let before = json!({"hooks": {"PreToolUse": [own]}, "model": "m"}).to_string();
    let repo = module(&[(file, r#"{"hooks": {"PreToolUse": {}}}"#)]);
    assert!(repo.text("install claude --hook").contains("`hooks.PreToolUse` must be a list"));
    assert_eq!(names(&repo), [".claude", "go.mod", "m.go"]);

    assert!(repo.write(file, &before).run(&["install", "claude"]).status.success());
    assert_eq!(read(&repo, file), before);
    let added =
        json!({"matcher": "Grep|Bash", "hooks": [{"type": "command", "command": "gosight hook-guard", "timeout": 5}]});
    let after_edit = json!({"matcher": "Edit|MultiEdit|Write", "hooks": [edit_handler()]});
    for action in ["updated", "unchanged"] {
        assert_eq!(repo.json(&["install", "claude", "--hook"])["results"][1]["action"], action);
        let hooks = json!({"PreToolUse": [own, added], "PostToolUse": [after_edit]});
        assert_eq!(parsed(&repo, file), json!({"hooks": hooks, "model": "m"}));
    }
}

fn edit_handler() -> Value {
    json!({"type": "command", "command": "gosight hook-guard", "timeout": 30})
}

#[test]
fn the_hook_after_an_edit_has_each_clients_format() {
    let codex = json!({"hooks": {"PostToolUse": [{"matcher": "^apply_patch$", "hooks": [edit_handler()]}]}});
    let cursor_handler = json!({"command": "gosight hook-guard", "matcher": "Write|Delete", "timeout": 30});
    for (client, file, expected) in [
        ("codex", ".codex/hooks.json", codex),
        ("cursor", ".cursor/hooks.json", json!({"version": 1, "hooks": {"postToolUse": [cursor_handler]}})),
        ("vscode", ".github/hooks/gosight.json", json!({"hooks": {"PostToolUse": [edit_handler()]}})),
    ] {
        let repo = module(&[]);
        for action in ["created", "unchanged"] {
            let row = &repo.json(&["install", client, "--hook"])["results"][1];
            assert_eq!([&row["file"], &row["action"]], [file, action]);
            assert_eq!(parsed(&repo, file), expected);
        }
    }
}

#[test]
fn a_file_with_other_hooks_gains_only_the_hook_after_an_edit() {
    let search_hook = r#""PreToolUse": [{"matcher": "Grep", "hooks": [{"command": "bin/gosight hook-guard"}]}]"#;
    for (client, file, own, actions) in [
        ("claude", ".claude/settings.json", search_hook, &["unchanged", "updated"][..]),
        ("cursor", ".cursor/hooks.json", r#""postToolUse": [{"command": "lint"}]"#, &["updated"]),
    ] {
        let repo = module(&[(file, &format!("{{\n  // ours\n  \"hooks\": {{\n    {own}\n  }}\n}}\n"))]);
        let answer = repo.json(&["install", client, "--hook"]);
        assert_eq!(repo::results(&answer)[1..].iter().map(|row| &row["action"]).collect::<Vec<_>>(), actions);
        let after = read(&repo, file);
        assert!(after.contains("// ours") && after.contains(own.split_once('[').unwrap().1.trim_end_matches(']')));
        assert_eq!(after.matches("\"gosight hook-guard\"").count(), 1, "{after}");
        assert!(repo.text(&format!("install {client} --hook")).contains("nothing changed"));
    }
}

fn guard(repo: &Repo, input: &[u8]) -> String {
    let mut command = repo.gosight(&["hook-guard"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    String::from_utf8(output.stdout).unwrap()
}

/// The command that the hook points to, or nothing.
fn hint(repo: &Repo, tool: &str, input: Value) -> String {
    let event = json!({"hook_event_name": "PreToolUse", "cwd": repo.path(""), "tool_name": tool, "tool_input": input});
    let output = guard(repo, event.to_string().as_bytes());
    if output.is_empty() {
        return output;
    }
    let reply: Value = serde_json::from_str(&output).unwrap();
    let context = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert_eq!(reply, json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": context}}));
    context.split('`').find_map(|code| code.strip_prefix("gosight ")).unwrap().to_owned()
}

#[test]
fn the_hook_knows_a_symbol_from_text() {
    let repo = module(&[]);
    for (pattern, expected) in [
        ("NewStore", "usages NewStore"),
        (r"\bparseConfig\b", "usages parseConfig"),
        (r"Store\.Get", "usages Store.Get"),
        (r"store\.New\(", "callers store.New"),
        (r"s\.Get\(", "callers Get"),
        (r"\.flush\(", "callers flush"),
        (r"^func\s+parse\(", "source parse"),
        (r"func \(s \*Store\) Get", "source Store.Get"),
        (r"func \(.*\) Get\(", "source Get"),
        ("type Store struct", "source Store"),
    ] {
        assert_eq!(hint(&repo, "Grep", json!({"pattern": pattern})), expected, "{pattern}");
    }
    let text = ["TODO", r"TODO\(", "timeout", "user_id", "Not found", "\"Store\"", "main.go", "Get|Put", "New.*", ""];
    for pattern in text.into_iter().chain(["func Test", r"panic\(", r"func\(", "type assertion", "Content-Type"]) {
        assert_eq!(hint(&repo, "Grep", json!({"pattern": pattern})), "", "{pattern}");
    }
    assert_eq!(names(&repo), ["go.mod", "m.go"]);
}

#[test]
fn the_hook_speaks_only_of_searches_in_go_sources() {
    let repo = module(&[("api/a.go", "package api\n"), ("web/a.ts", ""), ("vendor/v/v.go", "package v\n")]);
    for command in [
        "grep -rn NewStore .",
        "grep -rnA 3 --include='*.go' -e NewStore 2>/dev/null | head -5",
        "LC_ALL=C grep -w NewStore api/*.go",
        "cd api && rg -tgo '\\bNewStore\\b' 2>&1",
        "false || rg -g '!*_test.go' NewStore",
        "git grep -n NewStore -- '*.go' ':!vendor'",
    ] {
        assert_eq!(hint(&repo, "Bash", json!({"command": command})), "usages NewStore", "{command}");
    }
    for command in [
        "go test ./... | rg NewStore",
        "go test ./... |& rg NewStore",
        "grep NewStore",
        "grep -rv NewStore .",
        "grep NewStore go.mod",
        "grep -r --include=*.md NewStore .",
        "rg -t ts NewStore",
        "rg NewStore web vendor",
        "cd web; rg NewStore",
        "git grep NewStore -- '*.ts'",
        "echo 'x; rg NewStore'",
        "cat <<EOF\nrg NewStore\nEOF",
        "rg 'NewStore",
    ] {
        assert_eq!(hint(&repo, "Bash", json!({"command": command})), "", "{command}");
    }
    let grep = |repo: &Repo, key: &str, value: &str| hint(repo, "Grep", json!({"pattern": "NewStore", key: value}));
    for (key, go, other) in [("glob", "*.{go,s}", "**/*.ts"), ("type", "go", "py"), ("path", "api/a.go", "web")] {
        assert_eq!([grep(&repo, key, go), grep(&repo, key, other)], ["usages NewStore", ""]);
    }
    let (no_module, nested) = (Repo::new(&[("a.go", "")]), Repo::new(&[("b/go.mod", GO_MOD), ("b/b.go", "")]));
    nested.shell("git init -q");
    assert_eq!([grep(&no_module, "type", "go"), grep(&nested, "type", "go")], ["", "usages NewStore"]);
    assert_eq!(grep(&repo, "path", nested.path("b").to_str().unwrap()), "");
}

#[test]
fn the_hook_ignores_other_tools_and_malformed_input() {
    let repo = module(&[]);
    assert_eq!(hint(&repo, "Glob", json!({"pattern": "NewStore"})), "");
    assert_eq!(hint(&repo, "Grep", json!({"pattern": 3})), "");
    for input in [&b""[..], b"{", b"[]", b"\xff\xfe", &vec![b'['; 2 << 20]] {
        assert_eq!(guard(&repo, input), "");
    }
}
