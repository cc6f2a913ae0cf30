//! Every tool gives what its command gives, as rmcp's own client sees it.

use std::collections::BTreeSet;
use std::process::Stdio;

use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use serde_json::{Value, json};

use crate::repo::Repo;

/// A command line, and after `|` the tool's arguments.
const CALLS: &str = r#"
build | {}
stats | {}
stale | {}
doctor | {}
version | {}
capabilities | {}
explore where are items kept --deep | {"term": "where are items kept", "deep": true}
query get item | {"term": ["get", "item"]}
node Store.Get | {"symbol": "Store.Get"}
identity Store.Get | {"symbol": "Store.Get"}
source New Item --max-lines 1 | {"symbol": ["New", "Item"], "max_lines": 1}
context Show | {"symbol": "Show"}
explain Store | {"symbol": "Store"}
file store.go | {"path": "store.go"}
callers Store.Get --no-tests --package api | {"symbol": "Store.Get", "no_tests": true, "package": "api"}
callers Get | {"symbol": "Get"}
callers Shwo | {"symbol": "Shwo"}
callees List --depth 2 | {"symbol": "List", "depth": 2}
path main Store.Get | {"from": "main", "to": "Store.Get"}
why List Store.Get | {"from": "List", "to": "Store.Get"}
impact Store.Get --limit 1 | {"symbol": "Store.Get", "limit": 1}
usages Item --files-only | {"symbol": "Item", "files_only": true}
implementers Reader | {"symbol": "Reader"}
interfaces Store | {"symbol": "Store"}
mocks Reader | {"symbol": "Reader"}
fields Item | {"symbol": "Item"}
embeds Item | {"symbol": "Item"}
constructors Store | {"symbol": "Store"}
literals Item | {"symbol": "Item"}
mutate misses | {"symbol": "misses"}
globals store | {"package": "store"}
returnusage Store.Get | {"symbol": "Store.Get"}
focus store | {"symbol": "store"}
public store | {"symbol": "store"}
skeleton | {}
deps api --transitive | {"symbol": "api", "transitive": true}
dependents store | {"symbol": "store"}
imports store | {"symbol": "store"}
doc store.New | {"symbol": "store.New"}
plan Show --change rename --to Display | {"symbol": "Show", "change": "rename", "to": "Display"}
refactor rename Show Display | {"kind": "rename", "symbol": "Show", "to": "Display"}
rehearse | {}
changes --git HEAD | {"git": "HEAD"}
affected --since HEAD | {"since": "HEAD"}
review | {}
risk | {}
upgrade example.com/unused@v1.1.0 | {"module": "example.com/unused@v1.1.0"}
api | {}
view list | {"action": "list"}
diff base HEAD | {"from": "base", "to": "HEAD"}
cochange main.go | {"file": "main.go"}
recent main.go | {"file": "main.go"}
tests Store.Get | {"symbol": "Store.Get"}
coverage TestList | {"symbol": "TestList"}
untested | {}
fixtures api | {"symbol": "api"}
orphans | {}
complexity | {}
validate --binding-file claim.json | {"binding_file": "claim.json"}
boundaries | {}
check --since HEAD | {"since": "HEAD"}
gate | {}
routes | {}
endpoint /items | {"route": "/items"}
sql --access read | {"access": "read"}
schema items | {"table": "items"}
envs | {}
errors | {}
errorflow closed | {"term": "closed"}
concurrency | {}
httpcalls | {}
topics items | {"term": "items"}
flow | {}
summary | {}
hotspot | {}
arity --min 2 | {"min": 2}
godobj --methods 1 | {"methods": 1}
coupling | {}
extract --min-lines 1 | {"min_lines": 1}
snapshot list | {"action": "list"}
diagram --by folder | {"by": "folder"}
report | {}
wiki | {}
datalog rules.dl | {"rules": "rules.dl"}
export --output graph.jsonl | {"output": "graph.jsonl"}
session list | {"action": "list"}
workspace_status | {}
workspace_query get | {"term": "get"}
workspace_path shop:main Store.Get | {"from": "shop:main", "to": "Store.Get"}
workspace_impact Store.Get --include-possible | {"symbol": "Store.Get", "include_possible": true}
"#;
const SERVICE: &str = r#"package web

import ("database/sql"; "errors"; "net/http"; "os")

var ErrClosed = errors.New("closed")

func Serve(db *sql.DB) error {
	http.HandleFunc("/items", func(w http.ResponseWriter, r *http.Request) {
		db.Query("SELECT * FROM items WHERE id = " + r.FormValue("id"))
		go http.Get(os.Getenv("AUDIT_URL"))
	})
	return ErrClosed
}
"#;
const COMMAND_LINE_ONLY: [&str; 9] = [
    "cache",
    "completions",
    "hook-guard",
    "install",
    "mcp",
    "watch",
    "workspace_build",
    "workspace_init",
    "workspace_mcp",
];

/// Without what tells a server from a single run, and a run from the next.
fn comparable(mut answer: Value) -> Value {
    if let Some(state) = answer["graph_state"].as_object_mut() {
        state.retain(|key, _| !["source", "refresh", "persistence"].contains(&key.as_str()));
    }
    if let Some(results) = answer["results"].as_object_mut() {
        results.retain(|key, _| !key.ends_with("_ms") && !key.ends_with("_at"));
    }
    answer.as_object_mut().unwrap().remove("generated_at");
    answer
}

/// The shop, with something for each command to find.
pub fn furnished_shop() -> Repo {
    let repo = Repo::shop().with_own_cache();
    repo.write("web/web.go", SERVICE);
    // `upgrade` needs a requirement. Both versions are replaced by a folder, so nothing is downloaded.
    repo.write("_unused/go.mod", "module example.com/unused\n").write("_unused/unused.go", "package unused\n");
    repo.shell("go mod edit -require example.com/unused@v1.0.0 -replace example.com/unused@v1.0.0=./_unused -replace example.com/unused@v1.1.0=./_unused");
    repo.write("claim.json", &crate::govern::binding("symbol_exists example.com/shop::main").to_string());
    repo.shell("$GOSIGHT boundaries --create && $GOSIGHT gate init");
    repo.shell("git init -q && git add -A && git commit -qm base && $GOSIGHT view save base");
    repo.edit("store/store.go", "misses++", "misses += 2");
    repo.write("rules.dl", ".output calls\n").shell("$GOSIGHT build && $GOSIGHT wiki && $GOSIGHT snapshot save base");
    repo.write("gosight-workspace.toml", "repositories = [{ id = 'shop', path = '.' }]")
        .shell("$GOSIGHT workspace build");
    repo
}

fn words_of(line: &str) -> Vec<&str> {
    line.splitn(2, '_').flat_map(|part| part.split(' ')).collect()
}

pub fn command_lines() -> impl Iterator<Item = Vec<&'static str>> {
    CALLS.lines().filter_map(|call| Some(words_of(call.split_once(" | ")?.0)))
}

#[tokio::test]
async fn each_command_gives_the_same_on_both_transports() {
    let repo = furnished_shop();
    let mut command = tokio::process::Command::from(repo.gosight(&["mcp", "--tools", "all", "--wait", "600"]));
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let streams = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
    let lifecycle = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    let client = ().serve_with_lifecycle(streams, lifecycle).await.unwrap();

    let (mut walked, mut faults) = (BTreeSet::new(), Vec::new());
    for (line, arguments) in CALLS.lines().filter_map(|call| call.split_once(" | ")) {
        let (tool, words) = (line.split(' ').next().unwrap(), words_of(line));
        let mut arguments: Value = serde_json::from_str(arguments).unwrap();
        let mut results = Vec::new();
        for format in ["json", "text"] {
            arguments["format"] = format.into();
            let request = CallToolRequestParams::new(format!("gosight_{tool}"))
                .with_arguments(arguments.as_object().unwrap().clone());
            results.push(serde_json::to_value(client.call_tool(request).await.unwrap()).unwrap());
        }
        let (served, printed) =
            (comparable(results[0]["structuredContent"].clone()), comparable(repo.json_or_error(&words)));
        let output = repo.run(&words);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_ne!(printed["status"], "error", "{line}: {printed}");
        faults.extend((served != printed).then(|| format!("{line}\n{served}\n{printed}")));
        let is_answer = printed["status"] != "ambiguous" && printed["status"] != "not_found";
        let served = super::client::text(&results[1]);
        // The server gives a long text in pages.
        let is_same = match served.split_once("more: ") {
            Some((first_page, _)) if text.len() > 4000 => text.starts_with(first_page),
            _ => served == text,
        };
        faults.extend((!is_same && is_answer && words[0] != "build").then(|| format!("{line}\n{served}\n{text}")));
        for result in results {
            assert_eq!(result["isError"], !is_answer, "{line}");
            assert_eq!(result["_meta"]["exit_code"], json!(output.status.code()), "{line}");
            assert!(result["_meta"].get("graph_state").is_some(), "{line}");
        }
        walked.insert(tool.to_owned());
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));

    let tools = client.list_all_tools().await.unwrap();
    assert_eq!(walked, tools.iter().map(|tool| tool.name.trim_start_matches("gosight_").to_owned()).collect());
    walked.extend(COMMAND_LINE_ONLY.map(str::to_owned));
    let table = repo.json(&["capabilities"])["results"]["commands"].clone();
    assert_eq!(
        walked,
        table.as_array().unwrap().iter().map(|command| command["name"].as_str().unwrap().replace(' ', "_")).collect()
    );
    client.cancel().await.unwrap();
    assert!(server.wait().await.unwrap().success());
}
