//! The service commands on testdata/services, which uses the real frameworks.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::sync::OnceLock;

use serde_json::Value;

use crate::repo::{GO_MOD, Repo, project};
use crate::schema::Schema;

fn go(arguments: &[&str]) -> String {
    let mut command = Command::new("go");
    let output = command.args(arguments).current_dir(project().join("testdata/services")).output().unwrap();
    assert!(output.status.success(), "go {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Returns a copy of the module with only these files and folders, separated by spaces.
fn copy_of(paths: &str) -> Repo {
    go(&["mod", "download"]);
    let repo = Repo::new(&[]);
    let module = project().join("testdata/services");
    repo.shell(&format!("(cd '{}' && tar cf - go.mod go.sum {paths}) | tar xf -", module.display()));
    repo
}

/// Returns a copy of the module without `chains`, whose routers have tests of their own.
fn copy() -> Repo {
    copy_of("$(ls -d */ | grep -v chains)")
}

/// Runs a check on a precise graph and on one of syntax alone.
fn in_both_tiers(check: impl Fn(&Repo, bool)) {
    let repo = copy();
    for (mode, is_precise) in [("--strict", true), ("--ast", false)] {
        assert!(repo.run(&["build", mode]).status.success());
        check(&repo, is_precise);
    }
}

fn rows(repo: &Repo, line: &str) -> Vec<Value> {
    let words: Vec<_> = line.split(' ').chain(["--limit", "0"]).collect();
    repo.json(&words)["results"].as_array().unwrap().clone()
}

fn spelled(row: &Value, keys: &str) -> String {
    fn word(value: &Value) -> String {
        match value {
            Value::Array(items) => items.iter().map(word).collect::<Vec<_>>().join(","),
            _ => value.as_str().map_or_else(|| value.to_string(), str::to_owned),
        }
    }
    keys.split(' ').map(|key| word(&row[key])).collect::<Vec<_>>().join(" ")
}

/// Each comment with this mark, after its file and line.
fn labels(repo: &Repo, mark: &str) -> Vec<(String, String)> {
    let listed = repo.program("find").args([".", "-name", "*.go"]).output().unwrap().stdout;
    let mut found = Vec::new();
    for file in String::from_utf8(listed).unwrap().lines().map(|file| &file[2..]) {
        for (line, number) in fs::read_to_string(repo.path(file)).unwrap().lines().zip(1..) {
            found.extend(line.split_once(mark).map(|(_, label)| (format!("{file} {number}"), label.to_owned())));
        }
    }
    assert!(!found.is_empty());
    found
}

/// What the running routers say of themselves.
fn listed_routes() -> &'static BTreeSet<String> {
    static LISTED: OnceLock<BTreeSet<String>> = OnceLock::new();
    // fiber does not list its static files.
    LISTED
        .get_or_init(|| go(&["run", "./cmd/list"]).lines().chain(["fiber GET /static/*"]).map(str::to_owned).collect())
}

#[test]
fn routes_are_those_that_the_running_routers_list() {
    in_both_tiers(|repo, is_precise| {
        let routes = rows(repo, "routes");
        let found: BTreeSet<_> = routes.iter().map(|row| spelled(row, "framework method path")).collect();
        if !is_precise {
            assert!(routes.iter().all(|row| row["resolution_status"] == "possible"));
            assert!(found.difference(listed_routes()).all(|route| route.contains("{?}")), "{found:#?}");
            // Syntax reads neither a table without keys nor a dependency's service.
            let mut missed = listed_routes().difference(&found);
            assert!(missed.all(|route| ["/about", "/contact", "Health"].iter().any(|it| route.contains(it))));
            return;
        }
        assert_eq!(&found, listed_routes());
        for (place, label) in labels(repo, "// handler: ") {
            let here = routes.iter().filter(|row| spelled(row, "file line") == place);
            let handlers: Vec<_> = here.map(|row| spelled(row, "handler").replace(['(', '*', ')'], "")).collect();
            let is_it = |id: &String| match label.strip_suffix('*') {
                Some(ty) => id.contains(&format!("::{ty}")) || id.ends_with("UnimplementedNotesServer.ArchiveNote"),
                None => id.ends_with(&format!("::{label}")),
            };
            assert!(!handlers.is_empty() && handlers.iter().all(is_it), "{place}: {label}: {handlers:?}");
        }
    });
}

#[test]
fn endpoint_holds_a_parameter_to_its_regular_expression() {
    // chi and gorilla/mux register /orders/{id:[0-9]+}, and the other routers /orders/:id.
    let repo = copy();
    let number = repo.json_or_error(&["endpoint", "GET", "/api/v2/orders/7"]);
    assert_eq!(number["candidates"].as_array().unwrap().len(), 5);

    let word = repo.json(&["endpoint", "GET", "/api/v2/orders/seven"]);
    let routes = word["results"]["routes"]["rows"].as_array().unwrap();
    assert_eq!(routes.iter().map(|row| spelled(row, "framework")).collect::<Vec<_>>(), ["echo", "fiber", "gin"]);
}

/// Returns a line for each request of one package in `chains` that `endpoint` answers otherwise than the real router.
fn disagreements_with_router(name: &str) -> Vec<String> {
    static PROBED: OnceLock<String> = OnceLock::new();
    let probed = PROBED.get_or_init(|| go(&["run", "./chains/probe"]));
    let lines: Vec<_> = probed.lines().filter(|line| line.contains(&format!(" /{name}/"))).collect();
    assert!(lines.len() > 10, "{probed}");
    let repo = copy_of(&format!("chains/trace chains/{name}chain"));
    let mut faults = Vec::new();
    for line in lines {
        let [request, plain, debug] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (plain, debug) = (Vec::from_iter(plain.split_whitespace()), Vec::from_iter(debug.split_whitespace()));
        // What runs only with the debug option must be a hole in the chain, and be named as possible.
        let chain: Vec<_> = debug.iter().map(|name| if plain.contains(name) { name } else { "{?}" }).collect();
        let possible: Vec<_> = debug.iter().copied().filter(|name| !plain.contains(name)).collect();
        let expected = match chain.split_last() {
            Some((handler, middleware)) => format!("{} {handler} {}", middleware.join(","), possible.join(",")),
            None => "not_found".to_owned(),
        };
        let answer = repo.json_or_error(&["endpoint", request]);
        let found = match answer["results"]["routes"]["rows"].as_array() {
            Some(rows) => rows.iter().map(|row| spelled(row, "middleware handler possible_middleware")).collect(),
            None => spelled(&answer["error"], "code"),
        };
        let found = found.replace(&format!("example.com/services/chains/{name}chain::"), "");
        if found != expected {
            faults.push(format!("{request}: the router gives `{expected}`, and gosight `{found}`"));
        }
    }
    faults
}

macro_rules! routers {
    ($($name:ident),*) => {
        mod endpoint_finds_what_the_real_router_runs {$(
            #[test]
            fn $name() {
                let faults = super::disagreements_with_router(stringify!($name));
                assert!(faults.is_empty(), "{}", faults.join("\n"));
            }
        )*}
    };
}

routers!(std, chi, mux, gin, echo4, echo5, fiber2, fiber3);

#[test]
fn the_text_spells_out_a_shared_start_of_middleware_once() {
    let text = copy_of("chains/trace chains/ginchain").text("routes");
    let ends_with = |path: &str, end: &str| text.lines().any(|line| line.contains(path) && line.ends_with(end));
    assert!(ends_with("#1 is ", "ginchain.logged > ginchain.auth > maybe ginchain.dump"), "{text}");
    assert!(ends_with("/gin/private/report", "via #1 > ginchain.admin"), "{text}");
    assert!(ends_with("/gin/early", "via ginchain.logged"), "{text}");
}

#[test]
fn flows_are_those_that_the_comments_mark() {
    in_both_tiers(|repo, _| {
        let mut marked = BTreeSet::new();
        for (place, label) in labels(repo, "// flow: ") {
            let (sources, sink) = label.split_once(' ').unwrap();
            marked.extend(sources.split(',').map(|source| format!("{place} {source} {sink}")));
        }
        let found = rows(repo, "flow").into_iter().map(|row| spelled(&row, "file line source_kind sink_kind"));
        assert_eq!(found.collect::<BTreeSet<_>>(), marked);
    });
}

const STATEMENTS: &str = "\
Migrate CREATE products,product_categories,inventory
TopPrice SELECT products
ClearStock UPDATE inventory
ProductByCode SELECT products
AddCategory INSERT product_categories
Restock UPDATE inventory
ArchivedProducts SELECT archived_products
DropProduct DELETE products
OpenOrders SELECT orders
OrderTotal SELECT orders
ExpireSessions DELETE sessions
CloseOrder UPDATE orders
Ship INSERT shipments
Ship UPDATE orders
ImportEvents COPY events
GetAccount SELECT accounts
ListAccounts SELECT accounts
AddAccount INSERT accounts
AccountsByID SELECT accounts
DropAccount DELETE accounts
UserName SELECT users
AllUsers SELECT users
BigSpenders SELECT orders,users
RenameUser UPDATE users
Audit INSERT audit_log
CreateAuditLog CREATE audit_log
Count SELECT
(*Queries).CreateAuthor INSERT authors
(*Queries).DeleteAuthor DELETE authors
(*Queries).ListAuthors SELECT authors";

#[test]
fn statements_and_settings_of_each_library() {
    in_both_tiers(|repo, _| {
        let in_data = |line, keys| -> BTreeSet<String> {
            let rows = rows(repo, line).into_iter().filter(|row| spelled(row, "file").starts_with("data/"));
            rows.map(|row| spelled(&row, keys).rsplit("::").next().unwrap().trim().to_owned()).collect()
        };
        assert_eq!(in_data("sql", "stable_id verb tables"), STATEMENTS.lines().map(str::to_owned).collect());
        assert_eq!(
            Vec::from_iter(in_data("envs", "key")),
            ["DATABASE_URL", "database.pool_size", "database.url", "port"]
        );
        for (table, model) in
            [("inventory", "Stock"), ("product_categories", "ProductCategory"), ("accounts", "Account")]
        {
            let text = repo.text(&format!("schema {table}"));
            assert!(text.contains(&format!("data.{model} ")), "{text}");
        }
    });
}

const INJECTED: &str = r#"package m

import ("net/http"; "os/exec")

func Serve(w http.ResponseWriter, r *http.Request) {
	name := r.FormValue("name")
	run(name)
}

func run(script string) { exec.Command("sh", "-c", script).Run() }
"#;

#[test]
fn a_flow_is_shown_as_excerpts_and_as_a_sarif_code_flow() {
    let repo = Repo::new(&[("go.mod", GO_MOD), ("m.go", INJECTED)]);
    let text = repo.text("flow");
    assert!(
        [r#"name := r.FormValue("name")"#, "run(name)", "exec.Command("].iter().all(|it| text.contains(it)),
        "{text}"
    );
    let log: Value = serde_json::from_slice(&repo.run(&["flow", "--format", "sarif"]).stdout).unwrap();
    Schema::sarif().check(&log);
    let steps = log["runs"][0]["results"][0]["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    let lines = steps.iter().map(|step| &step["location"]["physicalLocation"]["region"]["startLine"]);
    assert_eq!(lines.collect::<Vec<_>>(), [6, 7, 10]);
}

#[test]
fn summaries_are_made_when_first_needed_and_then_kept() {
    let repo = Repo::new(&[("go.mod", GO_MOD), ("m.go", INJECTED)]).with_own_cache();
    let entries = || repo.program("find").arg(&repo.cache).args(["-type", "f"]).output().unwrap().stdout.len();
    repo.shell("$GOSIGHT build --strict");
    let (built, first) = (entries(), rows(&repo, "flow"));
    assert!(entries() > built);
    fs::remove_dir_all(repo.cache.join("helper")).unwrap();
    assert_eq!(rows(&repo, "flow"), first);
    assert_eq!(first[0]["resolution_status"], "exact");
    assert!(!repo.cache.join("helper").exists());
}
