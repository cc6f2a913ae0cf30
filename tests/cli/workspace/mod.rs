//! Workspaces: the services, their freshness, their refusals, and net/http as the judge of matching.

mod live; // queues, with a real NATS server as the judge
mod topics; // queues, with the real libraries

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::mcp::client::Client;
use crate::repo::Repo;

const MANIFEST: &str = "gosight-workspace.toml";
const REFRESH: [&str; 3] = ["workspace", "build", "--refresh-members"];

fn steps(answer: &Value) -> Vec<String> {
    let step = |row: &Value| format!("{} {}", row["repository"].as_str().unwrap(), row["stable_id"].as_str().unwrap());
    answer["results"].as_array().unwrap_or_else(|| panic!("{answer}")).iter().map(step).collect()
}

#[test]
fn a_path_leads_from_a_client_over_http_to_a_sql_write() {
    let repo = Repo::market();
    repo.json(&REFRESH);
    let answer = repo.json(&["-C", "kit/money", "workspace", "path", "storefront:Client.Cancel", "sql:orders"]);
    let expected = [
        "storefront example.com/storefront::(*Client).Cancel",
        "orders example.com/orders::main",
        "orders example.com/orders/store::(*Store).Delete",
    ];
    assert_eq!(steps(&answer), expected);
    let (request, write) = (&answer["results"][1], &answer["results"][2]["sql"][0]);
    assert_eq!((&request["route"], &request["literal"]), (&"DELETE /v1/orders/{id}".into(), &true.into()));
    assert_eq!((&write["query"], &write["line"]), (&"DELETE FROM orders WHERE id = $1".into(), &17.into()));
    assert_eq!(repo.json(&["workspace", "path", "Client.Cancel", "sql:invoices"])["status"], "empty");
}

#[test]
fn a_stale_member_leaves_the_overlay_and_is_refreshed_in_memory_for_a_question() {
    let (repo, elsewhere) = (Repo::market(), Repo::market());
    let fingerprint = |repo: &Repo| repo.json(&REFRESH)["results"]["overlay_fingerprint"].take();
    assert_eq!(fingerprint(&repo), fingerprint(&elsewhere));
    let stored = || [".gosight/workspace", "billing/.gosight/graph.db"].map(|name| fs::read(repo.path(name)).unwrap());
    let before = stored();
    repo.edit("billing/main.go", "POST /invoices", "POST /bills");

    let refused = repo.run(&["workspace", "build"]);
    assert_eq!(refused.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("`billing` is stale: main.go changed"));
    let status = repo.json(&["workspace", "status"]);
    assert_eq!(
        (&status["results"]["members"][2]["state"], &status["results"]["overlay"]),
        (&"stale".into(), &"stale".into())
    );
    let old = repo.json(&["workspace", "path", "Checkout", "record", "--no-refresh"]);
    assert_eq!((&old["total"], &old["graph_state"]["freshness"]), (&6.into(), &"stale".into()));

    let mut client = Client::start(&mut repo.gosight(&["workspace", "mcp"]), "2025-11-25");
    let tools = client.request("tools/list", json!({}))["result"]["tools"].take();
    let listed: Vec<_> =
        tools.as_array().unwrap().iter().map(|it| json!([it["name"], it["annotations"]["readOnlyHint"]])).collect();
    assert_eq!(
        listed,
        ["status", "query", "path", "impact"].map(|name| json!([format!("gosight_workspace_{name}"), true]))
    );
    assert!(client.request("tools/call", json!({"name": "gosight_build"}))["error"].is_object());
    let new = client.json("workspace_path", json!({"from": "Checkout", "to": "billing:record"}));
    assert_eq!((&new["status"], &new["graph_state"]["freshness"]), (&"empty".into(), &"current".into()));
    assert!(new["blind_spots"][0]["message"].as_str().unwrap().contains("`billing` has no route"), "{new}");
    assert!(before == stored());

    let members = repo.json(&REFRESH)["results"]["members"].take();
    let rebuilt: Vec<_> = members.as_array().unwrap().iter().map(|member| member["rebuilt"] == true).collect();
    assert_eq!(rebuilt, [false, false, true, false, false, false]);
}

#[test]
fn a_manifest_that_cannot_hold_is_refused_with_its_cause() {
    let repo = Repo::market();
    repo.shell("ln -s kit linked && cp -R kit fork && mkdir up && ln -s .. up/link");
    let manifest = fs::read_to_string(repo.path(MANIFEST)).unwrap();
    let fork =
        "[[repositories]]\nid = \"fork\"\npath = \"fork\"\n\n[[scopes]]\nid = \"all\"\nrepositories = [\"fork\", ";
    for (from, to, code, message) in [
        ("path = \"kit\"", "path = \"../kit\"", "member_misplaced", ":21: the member `kit` is at ../kit, outside"),
        ("path = \"kit\"", "path = \"/usr\"", "member_misplaced", "outside the manifest's folder"),
        ("path = \"kit\"", "path = \"linked\"", "member_misplaced", "through the symbolic link linked"),
        ("path = \"kit\"", "path = \"up/link/kit\"", "member_misplaced", "through the symbolic link up/link"),
        ("path = \"kit\"", "path = \"kit/money\"", "member_misplaced", "a part of the repository at `kit`"),
        ("path = \"kit\"", "path = \"billing/\"", "member_misplaced", "the same folder as `billing`"),
        ("path = \"kit\"", "path = \"absent\"", "member_not_ready", "`kit` failed"),
        (
            "billing.internal",
            "http://Orders:8080/",
            "two_owners",
            "both `orders` and `billing` own the host orders:8080",
        ),
        (
            "[[scopes]]\nid = \"all\"\nrepositories = [",
            fork,
            "two_owners",
            "both `kit` and `fork` own the module example.com/kit",
        ),
        (
            "authority_id = \"billing\"",
            "authority_id = \"biling\"",
            "manifest_invalid",
            ":13: there is no service `biling`",
        ),
        ("http_clients", "http_client", "manifest_invalid", ":7: unknown key `http_client`"),
        ("default_scope = \"all\"", "default_scope = \"AL\"", "manifest_invalid", "the nearest is `all`"),
    ] {
        let error = repo.write(MANIFEST, &manifest.replacen(from, to, 1)).json_or_error(&REFRESH)["error"].take();
        assert!(error["code"] == code && error["message"].as_str().unwrap().contains(message), "{to}: {error}");
    }
    assert!(!repo.path(".gosight").exists());
    // Two owners in two scopes are no conflict.
    let apart = format!(
        "{manifest}\n[[repositories]]\nid = 'fork'\npath = 'fork'\n\n[[scopes]]\nid = 'forked'\nrepositories = ['fork', 'orders']\n"
    );
    assert_eq!(repo.write(MANIFEST, &apart).json(&REFRESH)["results"]["overlay"], "current");
}

#[test]
fn each_request_goes_to_the_handler_that_net_http_chooses() {
    let patterns =
        ["/", "GET /a/", "GET /a/{x}", "GET /a/b", "POST /a/b", "/c/{x}/d", "PUT /c/{x}/d", "/e/{$}", "/e/f/{rest...}"];
    let paths =
        ["/", "/z", "/a/", "/a/q", "/a/b", "/a/b/c", "/c/1/d", "/c/1/e", "/e/", "/e/g", "/e/f/g/h", "/a/b?x=/c/1/d"];
    let requests: Vec<_> =
        paths.iter().flat_map(|path| ["GET", "POST", "PUT", "HEAD"].map(|method| (method, path))).collect();
    let (mut code, mut main) = (String::new(), String::new());
    for (at, pattern) in patterns.iter().enumerate() {
        code += &format!("func h{at}(http.ResponseWriter, *http.Request) {{ print(\"h{at}\") }}\n");
        main += &format!("http.HandleFunc(\"{pattern}\", h{at})\n");
    }
    for (at, (method, path)) in requests.iter().enumerate() {
        code += &format!(
            "func r{at}() *http.Request {{ r, _ := http.NewRequest(\"{method}\", \"http://api{path}\", nil); return r }}\n"
        );
        main += &format!("print(\"r{at} \"); http.DefaultServeMux.ServeHTTP(nil, r{at}()); println()\n");
    }
    let repo = Repo::new(&[
        (MANIFEST, "repositories = [{ id = 'm', path = 'm', services = [{ id = 'm', http.authorities = ['api'] }] }]"),
        ("m/go.mod", crate::repo::GO_MOD),
        ("m/main.go", &format!("package main\n\nimport \"net/http\"\n\n{code}\nfunc main() {{\n{main}}}\n")),
    ]);
    let ran = String::from_utf8(repo.program("go").args(["run", "-C", "m", "."]).output().unwrap().stderr).unwrap();
    let chosen: BTreeMap<_, _> =
        ran.lines().filter_map(|line| line.split_once(' ')).map(|(r, h)| (r.to_owned(), h.to_owned())).collect();
    assert_eq!(chosen.len(), requests.len(), "{ran}");

    repo.json(&REFRESH);
    let handlers: Vec<_> = (0..patterns.len()).map(|at| format!("h{at}")).collect();
    let answer =
        crate::repo::json(repo.gosight(&["workspace", "impact", "--depth", "1", "--include-possible"]).args(handlers));
    let name = |id: &Value| id.as_str().unwrap().trim_start_matches("example.com/m::").to_owned();
    let rows = answer["results"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["edge"] == "http" && row["resolution_status"] == "exact");
    assert_eq!(rows.map(|row| (name(&row["stable_id"]), name(&row["through"]))).collect::<BTreeMap<_, _>>(), chosen);
}
