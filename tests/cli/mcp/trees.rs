//! One server for many trees, and a server that does not write.

use serde_json::{Value, json};

use super::client::{Client, text};
use crate::repo::{GO_MOD, Repo};

fn module_with(function: &str) -> Repo {
    Repo::new(&[("go.mod", GO_MOD), ("m.go", &format!("package m\n\nfunc {function}() {{}}\n"))])
}

fn knows(client: &mut Client, root: impl Into<Value>, symbol: &str) -> Value {
    let answer = client.json("source", json!({"symbol": symbol, "root": root.into()}));
    if answer["status"] == "error" { answer["error"]["code"].clone() } else { answer["status"].clone() }
}

#[test]
fn a_call_may_name_a_worktree_or_an_allowed_folder_and_no_other() {
    let repo = Repo::new(&[("top/go/go.mod", GO_MOD), ("top/go/m.go", "package m\n\nfunc Own() {}\n")]);
    repo.write("top/other/go.mod", GO_MOD).write("top/other/m.go", "package m\n\nfunc Sibling() {}\n");
    repo.shell(
        "cd top && git init -q && git add -A && git commit -qm base && git worktree add -q --detach '../the tree'",
    );
    repo.write("the tree/go/new.go", "package m\n\nfunc InWorktree() {}\n");
    // A folder that only claims to be a worktree.
    repo.shell("cp -R 'the tree' copy");
    let (allowed, foreign) = (module_with("Allowed"), module_with("Foreign"));
    foreign.write("part/p.go", "package part\n");
    let (whole, part) = (allowed.path(""), foreign.path("part"));
    let flags = ["top/go", "--allow-root", whole.to_str().unwrap(), "--allow-root", part.to_str().unwrap()];
    let mut client = Client::of(&repo, &flags);

    assert_eq!(knows(&mut client, Value::Null, "InWorktree"), "not_found");
    for root in [repo.path("the tree"), repo.path("the tree/go"), "../../the tree".into()] {
        assert_eq!(knows(&mut client, root.to_str(), "InWorktree"), "ok", "{root:?}");
    }
    assert_eq!(knows(&mut client, allowed.path("").to_str(), "Allowed"), "ok");
    let nested = json!({"command": "node", "arguments": {"symbol": "InWorktree", "root": "../../the tree"}});
    assert!(text(&client.call("run", nested)).contains("new.go"));
    repo.edit("the tree/go/new.go", "InWorktree", "Renamed");
    assert_eq!(knows(&mut client, "../../the tree", "Renamed"), "ok");
    assert_eq!(knows(&mut client, ".", "Own"), "ok");

    for root in [foreign.path(""), part, repo.path("top/other"), repo.path("the tree/other"), repo.path("copy/go")] {
        assert_eq!(knows(&mut client, root.to_str(), "Own"), "root_not_allowed", "{root:?}");
    }
    assert_eq!(knows(&mut client, "missing", "Own"), "no_folder");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(foreign.path(""), repo.path("top/go/link")).unwrap();
        assert_eq!(knows(&mut client, "link", "Foreign"), "root_not_allowed");
    }
}

#[test]
fn a_root_of_the_client_is_allowed_while_the_client_lists_it() {
    let (repo, other) = (module_with("Own"), Repo::new(&[]));
    other.write("my app/go.mod", GO_MOD).write("my app/m.go", "package m\n\nfunc Other() {}\n");
    let mut client = Client::with_capabilities(&mut repo.gosight(&["mcp"]), "2025-11-25", json!({"roots": {}}));
    let uri = format!("file://{}", other.path("my%20app").display());
    for (roots, is_allowed) in [(json!([{"uri": uri}]), true), (json!([]), false)] {
        let arguments = json!({"symbol": "Other", "root": other.path("my app")});
        let id = client.send("tools/call", json!({"name": "gosight_source", "arguments": arguments}));
        let question = client.wait_for(|message| message["method"] == "roots/list");
        client.write(&json!({"jsonrpc": "2.0", "id": question["id"], "result": {"roots": roots}}).to_string());
        let reply = client.wait_for(|message| message["id"] == id && message.get("method").is_none());
        assert_eq!(text(&reply["result"]).contains("func Other"), is_allowed, "{reply}");
    }
}

#[test]
fn a_read_only_server_offers_nothing_that_writes() {
    let repo = Repo::shop();
    let list_files =
        |name: &str| repo.shell(&format!("find . -type f ! -name '*.list' -exec cksum {{}} + | sort > {name}"));
    repo.shell("$GOSIGHT build");
    list_files("before.list");
    let mut client = Client::of(&repo, &["--read-only", "--tools", "all,run"]);
    let tools = client.request("tools/list", json!({}))["result"]["tools"].clone();
    for tool in tools.as_array().unwrap() {
        assert_eq!(tool["annotations"]["readOnlyHint"], true, "{tool}");
    }
    let runnable = &tools.as_array().unwrap().last().unwrap()["inputSchema"]["properties"]["command"]["enum"];
    assert!(runnable.as_array().unwrap().contains(&json!("impact")) && !runnable.to_string().contains("refactor"));
    let rename = json!({"kind": "rename", "symbol": "Show", "to": "Display", "apply": true});
    for (tool, arguments) in [("refactor", rename), ("run", json!({"command": "report"})), ("build", json!({}))] {
        assert!(text(&client.call(tool, arguments)).contains("this server is read-only"), "{tool}");
    }
    for tool in ["impact", "affected", "plan"] {
        assert_eq!(client.call(tool, json!({"symbol": "Show"}))["isError"], false);
    }
    drop(client);
    list_files("after.list");
    repo.shell("diff before.list after.list");
    assert_eq!(repo.run(&["mcp", "--read-only", "--tools", "refactor"]).status.code(), Some(2));
}
