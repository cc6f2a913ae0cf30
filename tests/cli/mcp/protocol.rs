//! The handshake, the tool list, arguments and pages.

use serde_json::{Value, json};

use super::client::{Client, text};
use crate::repo::{GO_MOD, Repo};

#[test]
fn each_revision_is_answered_in_its_own_terms() {
    let repo = Repo::shop();
    for (revision, is_structured) in
        [("2024-11-05", false), ("2025-03-26", false), ("2025-06-18", true), ("2025-11-25", true)]
    {
        let mut client = Client::start(&mut repo.gosight(&["mcp", "--wait", "600"]), revision);
        assert_eq!(client.greeting["protocolVersion"], revision);
        let tools = client.request("tools/list", json!({}));
        assert_eq!(tools["result"]["tools"][0].get("outputSchema").is_some(), is_structured);
        let result = client.call("callers", json!({"symbol": "Show", "format": "json"}));
        let document: Value = serde_json::from_str(&text(&result)).unwrap();
        assert_eq!(result.get("structuredContent") == Some(&document), is_structured);
        assert_eq!(document["results"][0]["stable_id"], "example.com/shop::main");
    }
}

/// The codes and the shapes are those of JSON-RPC 2.0, sections 5.1 and 6.
#[test]
fn malformed_lines_and_batches_are_answered_as_json_rpc_says() {
    let repo = Repo::shop();
    let mut client = Client::start(&mut repo.gosight(&["mcp"]), "2025-03-26");
    for (line, id, code) in [
        ("not JSON", Value::Null, -32700),
        (r#"{"jsonrpc":"2.0","id":90,"method":"#, json!(90), -32700),
        (r#"{"jsonrpc":"2.0","method":"ping","params":{"cut":"\ud83d"},"id":"last"}"#, json!("last"), -32700),
        ("[]", Value::Null, -32600),
        (r#"{"jsonrpc":"2.0","id":91}"#, json!(91), -32600),
    ] {
        client.write(line);
        let reply = client.wait_for(|_| true);
        assert_eq!((reply.get("id"), &reply["error"]["code"]), (Some(&id), &json!(code)), "{line}");
    }
    let notification = json!({"jsonrpc": "2.0", "method": "notifications/roots/list_changed"});
    let call = json!({"name": "gosight_source", "arguments": {"symbol": "Show"}});
    let requests = [("tools/call", call, 1), ("ping", json!({}), 2)]
        .map(|(method, params, id)| json!({"jsonrpc": "2.0", "id": 100 + id, "method": method, "params": params}));
    // Notifications alone get no answer.
    client.write(&json!([notification]).to_string());
    client.write(&json!([requests[0], notification, 7, requests[1]]).to_string());
    let replies = client.wait_for(|_| true);
    let mut ids: Vec<_> = replies.as_array().unwrap().iter().map(|reply| reply["id"].as_u64()).collect();
    ids.sort();
    assert_eq!(ids, [None, Some(101), Some(102)]);

    // A cancelled request gets no response, and does not hold up the others.
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 101}});
    client.write(&json!([requests[0], requests[1], cancel]).to_string());
    assert_eq!(client.wait_for(Value::is_array)[0]["id"], 102);
}

#[test]
fn the_default_list_is_short_and_run_reaches_the_rest() {
    let repo = Repo::shop();
    let mut client = Client::of(&repo, &[]);
    assert!(client.greeting["instructions"].as_str().unwrap().len() <= 2048);
    let list = client.request("tools/list", json!({}))["result"].clone();
    assert!(list.to_string().len() < 12_000, "{} bytes", list.to_string().len());
    let tools = list["tools"].as_array().unwrap();
    let names: Vec<_> =
        tools.iter().map(|tool| tool["name"].as_str().unwrap().trim_start_matches("gosight_")).collect();
    let core = "explore query source usages callers callees implementers path plan refactor rehearse affected review capabilities run";
    assert_eq!(names.join(" "), core);
    for tool in tools {
        assert_eq!(
            tool["annotations"]["readOnlyHint"],
            tool["name"] != "gosight_run" && tool["name"] != "gosight_refactor"
        );
        assert_eq!([&tool["inputSchema"]["type"], &tool["outputSchema"]["type"]], ["object"; 2]);
    }
    let nested = client.call("run", json!({"command": "fields", "arguments": {"symbol": "Item"}}));
    assert!(text(&nested).contains("price"), "{nested}");
    assert!(text(&client.call("run", json!({"command": "install"}))).contains("command line alone"));

    let mut few = Client::of(&repo, &["--tools", "callers,source"]);
    assert_eq!(few.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len(), 2);
    assert_eq!(few.request("tools/call", json!({"name": "gosight_build"}))["error"]["code"], -32602);
    assert_eq!(repo.run(&["mcp", "--tools", "calers"]).status.code(), Some(2));
}

#[test]
fn a_wrong_call_says_how_to_mend_it() {
    let repo = Repo::shop();
    let mut client = Client::of(&repo, &[]);
    client.write("not JSON");
    for (tool, arguments, words) in [
        ("callers", json!({}), "`symbol` is missing"),
        ("callers", json!({"symbol": "Show", "dept": 2}), "did you mean `depth`?"),
        ("callers", json!({"symbol": "Show", "depth": "deep"}), "`depth` must be a whole number"),
        ("callers", json!({"symbol": "Show", "depth": 11}), "11 is not in 1..=10"),
        ("callers", json!({"symbol": {"name": "Show"}}), "must be a string or a list of strings"),
        ("callers", json!({"symbol": "Show", "format": "xml"}), "format (text|json)"),
        ("callers", json!({"symbol": "--help"}), "--help"),
        ("callers", json!({"symbol": "Get"}), "example.com/shop/api::(Reader).Get"),
        ("plan", json!({"symbol": "Show", "change": "move"}), "`to`"),
        ("rehearse", json!({"patch": "-"}), "standard input"),
        ("run", json!({"command": "calers"}), "the commands are"),
    ] {
        let result = client.call(tool, arguments);
        assert!(result["isError"] == true && text(&result).contains(words), "{words}: {result}");
    }
}

#[test]
fn a_patch_may_be_given_as_text() {
    let repo = Repo::new(&[("go.mod", GO_MOD), ("m.go", "package m\n\nvar A = 1\n")]);
    let patch = "--- a/m.go\n+++ b/m.go\n@@ -3 +3 @@\n-var A = 1\n+var A = B\n";
    let result = Client::of(&repo, &[]).call("rehearse", json!({"patch": patch}));
    assert!(text(&result).contains("undefined: B"), "{result}");
    assert_eq!((&result["isError"], &result["_meta"]["exit_code"]), (&json!(false), &json!(1)));
}

#[test]
fn long_answers_come_in_pages_that_lose_nothing() {
    let calls: String =
        (0..900).map(|at| format!("\tTarget() // call number {at} of a function that is far too long\n")).collect();
    let repo = Repo::new(&[
        ("go.mod", GO_MOD),
        ("m.go", &format!("package m\n\nfunc Target() {{}}\n\nfunc Long() {{\n{calls}}}\n")),
    ]);
    let mut client = Client::of(&repo, &[]);
    for (tool, mut arguments) in
        [("callers", json!({"symbol": "Target", "limit": 0})), ("source", json!({"symbol": "Long", "max_lines": 1000}))]
    {
        let mut pages = Vec::new();
        while pages.is_empty() || arguments["cursor"] != Value::Null {
            let page = text(&client.call(tool, arguments.clone()));
            assert!(page.len() <= 24 << 10);
            arguments["cursor"] =
                page.split_once("--cursor ").and_then(|(_, rest)| rest.split_whitespace().next()).into();
            pages.push(page);
        }
        let all = pages.concat();
        assert!(pages.len() > 1 && (0..900).all(|at| all.matches(&format!("number {at} of")).count() == 1), "{tool}");
    }
}

#[test]
fn refactor_writes_only_with_apply_and_its_summary_stays_small() {
    let repo = Repo::new(&[("go.mod", crate::repo::GO_MOD), ("m.go", "package m\n\nfunc Load() {}\n")]);
    for n in 0..120 {
        repo.write(&format!("a_file_with_a_long_name_{n}.go"), &format!("package m\n\nfunc F{n}() {{ Load() }}\n"));
    }
    let mut client = Client::of(&repo, &[]);
    let source = || std::fs::read_to_string(repo.path("m.go")).unwrap();
    let mut arguments = json!({"kind": "signature", "symbol": "Load", "to": "(ctx context.Context)"});
    let dry_run = text(&client.call("refactor", arguments.clone()));
    assert!(dry_run.contains("verified; --apply writes 121 files; 120 places to look at"), "{dry_run}");
    assert!(dry_run.len() < 2000 && !source().contains("ctx"), "{dry_run}");

    arguments["apply"] = true.into();
    let applied = text(&client.call("refactor", arguments));
    assert!(applied.contains("applied to 121 files") && applied.len() < 2000, "{applied}");
    assert!(source().contains("func Load(ctx context.Context)"));

    // The server's next answer is about the new files.
    let refused = text(&client.call("refactor", json!({"kind": "remove", "symbol": "Load", "apply": true})));
    assert!(refused.contains("refused") && refused.contains("_name_0.go:5") && refused.len() < 2000, "{refused}");
}
