//! Answers about code that is wide in one dimension, which is where the searches share their work.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::repo::{GO_MOD, Repo, results};

/// More than any number at which work starts to be shared.
const COUNT: usize = 70;

fn each(line: impl Fn(usize) -> String) -> String {
    (0..COUNT).map(line).collect()
}

/// Each `Call<n>` calls an interface that each `T<n>` implements, and `Run<n>` passes it `T<n>`. Only `T7` runs its
/// argument as a command, and only `T9` returns `ErrNine`.
fn implementers() -> Repo {
    let body = |n| match n {
        7 => "exec.Command(s); return Base()",
        9 => "Base(); return ErrNine",
        _ => "return Base()",
    };
    let library = format!(
        "package m\n\nimport (\n\"errors\"\n\"os\"\n\"os/exec\"\n)\n\ntype I interface{{ Do(s string) error }}\n\n\
         var ErrNine = errors.New(\"nine\")\n\nfunc Base() error {{ return nil }}\n{}{}{}",
        each(|n| format!("type T{n} struct{{}}\nfunc (T{n}) Do(s string) error {{ {} }}\n", body(n))),
        each(|n| format!("func Call{n}(x I) error {{ return x.Do(os.Getenv(\"K\")) }}\n")),
        each(|n| format!("func Run{n}() {{ Call{n}(T{n}{{}}) }}\n")),
    );
    Repo::new(&[("go.mod", GO_MOD), ("m.go", &library)])
}

fn names(rows: &[Value], prefix: &str) -> BTreeSet<String> {
    let names = rows.iter().filter_map(|row| row["stable_id"].as_str()?.strip_prefix("example.com/m::"));
    names.filter(|name| name.starts_with(prefix)).map(str::to_owned).collect()
}

#[test]
fn a_call_of_many_found_methods_is_one_row_that_counts_the_others() {
    let repo = implementers();
    let answer = repo.json(&["callers", "Base", "--depth", "2", "--limit", "0"]);
    let calls: Vec<_> = results(&answer).iter().filter(|row| row["depth"] == 2).collect();
    assert_eq!(calls.len(), COUNT);
    for call in calls {
        let number = call["caller"].as_str().unwrap().rsplit("Call").next().unwrap();
        assert_eq!(call["callee"], format!("example.com/m::(T{number}).Do"));
        assert_eq!((&call["flow_basis"], &call["other_callees"]), (&"traced".into(), &(COUNT - 1).into()));
    }
    let closed = repo.json(&["callers", "Base", "--depth", "2", "--limit", "0", "--roots", "main"]);
    assert!(results(&closed).iter().all(|row| row["other_callees"].is_null()), "{closed}");
}

#[test]
fn shared_targets_lose_no_caller_and_no_flow() {
    let repo = implementers();
    let impact = |roots| repo.json(&["impact", "T7.Do", "--limit", "0", "--roots", roots]);
    assert_eq!(names(results(&impact("main")), "Call"), ["Call7".to_owned()].into());
    let open = repo.json(&["impact", "T7.Do", "--limit", "0"]);
    assert_eq!(names(results(&open), "Call").len(), COUNT);

    let flow = repo.json(&["flow"]);
    assert_eq!(names(results(&flow), ""), ["(T7).Do".to_owned()].into(), "{flow}");
    let errors = repo.json(&["errorflow", "ErrNine", "--limit", "0"]);
    assert_eq!(names(results(&errors), "Call").len(), COUNT, "{errors}");
}

#[test]
fn a_long_table_of_routes_keeps_its_handlers() {
    let source = format!(
        "package main\n\nimport \"net/http\"\n\ntype R struct {{\nM, P string\nH http.HandlerFunc\n}}\n{}var rs = []R{{\n{}}}\n\
         func main() {{\nfor _, r := range rs {{\nhttp.HandleFunc(r.M+\" \"+r.P, r.H)\n}}\n}}\n",
        each(|n| format!("func h{n}(http.ResponseWriter, *http.Request) {{}}\n")),
        each(|n| format!("{{\"GET\", \"/p{n}\", h{n}}},\n")),
    );
    let repo = Repo::new(&[("go.mod", GO_MOD), ("m.go", &source)]);
    // This budget is enough for a few rows only.
    let output = repo.gosight(&["routes", "--limit", "0"]).env("GOSIGHT_BUDGETS", "value_steps=100").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    for n in 0..COUNT {
        let (path, handler) = (format!("/p{n}"), format!("m.h{n}"));
        let has_both =
            |line: &str| [&path, &handler].iter().all(|word| line.split_whitespace().any(|other| other == *word));
        assert!(text.lines().any(has_both), "{path}: {text}");
    }
}
