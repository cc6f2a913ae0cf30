//! What the survey commands write: pages, exports and text. The report's page is tested in web/.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use protobuf::Message;
use pulldown_cmark::{Event, Options, Parser, Tag};
use scip::types::Index;
use serde_json::Value;

use crate::repo::Repo;

fn town() -> Repo {
    Repo::unpack(Path::new("survey/town.txtar")).0
}

fn hostile() -> Repo {
    let repo = Repo::unpack(Path::new("survey/hostile.txtar")).0;
    repo.write("esc\x1b[31m/e.go", "// Package e \x1b[2J clears.\npackage e\n\nfunc E(a int) {}\n");
    repo
}

fn read(repo: &Repo, name: &str) -> String {
    fs::read_to_string(repo.path(name)).unwrap()
}

#[test]
fn the_summary_fits_a_screen() {
    insta::assert_snapshot!(town().text("summary"));
}

#[test]
fn the_wiki_says_what_the_graph_does() {
    let repo = town();
    repo.shell("$GOSIGHT wiki");
    for (page, line) in [
        ("README.md", "- `store.Open` in `store/store.go`: 3 callers"),
        ("packages.md", "- `web/api` (1 importer)\n  - imports `store`"),
        ("routes.md", "- `POST /items`: `api.Add`"),
        ("sql.md", "- `items`\n  - write: `api.Add`"),
        ("settings.md", "- `MODE`: `api.Add`"),
        ("api.md", "- [store](api/store.md): 8 declarations"),
        ("api/store.md", "- `func Open() *Store`: Open makes a store."),
    ] {
        let text = read(&repo, &format!("gosight-wiki/{page}"));
        assert!(text.contains(line), "{page}: {text}");
    }
}

#[test]
fn the_wiki_touches_only_its_own_pages() {
    let repo = town();
    repo.write("gosight-wiki/sql.md", "mine").shell("$GOSIGHT wiki");
    repo.shell(
        "cd gosight-wiki && cp api/web-assets.md api/copy.md && echo edited | tee -a routes.md >> api/web-api.md",
    );
    repo.write("gosight-wiki/settings.md", &read(&repo, "gosight-wiki/settings.md").replace('\n', "\r\n"));
    repo.shell("rm -r web && printf 'package main\\n\\nfunc main() {}\\n' > main.go");
    let rows = repo.json(&["wiki"])["results"].as_array().unwrap().clone();
    let those = |outcome| {
        rows.iter()
            .filter(|row| row["outcome"] == outcome)
            .map(|row| &row["file"].as_str().unwrap()[13..])
            .collect::<Vec<_>>()
    };
    assert_eq!((those("kept"), those("removed")), (vec!["routes.md", "sql.md"], vec!["api/web-assets.md"]));
    assert_eq!(read(&repo, "gosight-wiki/sql.md"), "mine");
    assert!(
        ["routes.md", "api/web-api.md"]
            .iter()
            .all(|page| read(&repo, &format!("gosight-wiki/{page}")).ends_with("edited\n"))
    );
    assert!(
        repo.path("gosight-wiki/api/copy.md").exists() && !read(&repo, "gosight-wiki/settings.md").contains("MODE")
    );
}

#[test]
#[cfg(unix)]
fn nothing_is_written_through_a_link_or_over_a_source() {
    let repo = town();
    repo.shell("mkdir elsewhere && ln -s elsewhere gosight-wiki && ln -s main.go gosight-report.html");
    for line in
        ["wiki", "report", "report -o main.go", "export -o gosight-wiki/a.jsonl", "export --format scip -o go.mod"]
    {
        assert_eq!(
            repo.json_or_error(&line.split(' ').collect::<Vec<_>>())["error"]["code"],
            "output_unwritable",
            "{line}"
        );
    }
    assert!(
        read(&repo, "main.go").starts_with("package main") && repo.path("elsewhere").read_dir().unwrap().count() == 0
    );
}

#[test]
#[cfg(unix)]
fn a_repositorys_text_stays_text_in_markdown_and_on_a_terminal() {
    let (repo, mut shown) = (hostile(), String::new());
    repo.shell("$GOSIGHT wiki");
    for page in ["README", "packages", "routes", "settings", "errors", "api", "api/root"] {
        let text = read(&repo, &format!("gosight-wiki/{page}.md"));
        assert!(!text.contains(['\x1b', '\u{9b}']));
        for event in
            Parser::new_ext(text.split_once('\n').unwrap().1, Options::all() - Options::ENABLE_SMART_PUNCTUATION)
        {
            match event {
                Event::Text(text) | Event::Code(text) => shown += &text,
                Event::Start(Tag::Link { dest_url, .. }) => {
                    assert!(repo.path("gosight-wiki").join(&*dest_url).exists())
                }
                Event::Start(Tag::Heading { .. } | Tag::List(_) | Tag::Item | Tag::Paragraph) | Event::End(_) => {}
                other => panic!("{page}: {other:?}"),
            }
        }
    }
    for text in [
        "and <!-- \"quoted\" | piped.",
        "**bold** [link](http://localhost) &amp; `code`.",
        "</script>`` |",
        ">|`*_[a](b)",
    ] {
        assert!(shown.contains(text), "{text}: {shown}");
    }
    for line in ["summary", "coupling", "arity", "diagram", "datalog '.output setting, package'", "export"] {
        let text = repo.text(line);
        assert!(text.contains("31m") && !text.contains(['\x1b', '\u{9b}']), "{line}: {text}");
    }
}

#[test]
fn json_lines_hold_the_rows_of_callees() {
    let repo = town();
    let output = String::from_utf8(repo.run(&["export", "--format", "jsonl"]).stdout).unwrap();
    let lines: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines[0]["graph_state"]["precision"], "precise");
    assert_eq!(lines.last().unwrap()["rows"], lines.len() - 2);
    let site = |row: &Value, id: &str| {
        format!("{} {} {} {} {}", row["file"], row["line"], row["column"], row[id], row["rule"])
    };
    let exported = lines.iter().filter(|line| line["relation"] == "may_call" && line["file"] == "web/api/api.go");
    let asked = repo.json(&["callees", "web/api/api.go", "--limit", "0"]);
    let asked: BTreeSet<_> = asked["results"].as_array().unwrap().iter().map(|row| site(row, "stable_id")).collect();
    assert!(asked.len() > 5);
    assert_eq!(exported.map(|line| site(line, "callee")).collect::<BTreeSet<_>>(), asked);
}

#[test]
fn scip_has_definitions_references_and_implementations() {
    let repo = town();
    repo.shell("$GOSIGHT export --format scip --module-version v1");
    let index = Index::parse_from_bytes(&fs::read(repo.path("index.scip")).unwrap()).unwrap();
    let described: Vec<_> = index.documents.iter().flat_map(|it| &it.symbols).chain(&index.external_symbols).collect();
    let mut places = Vec::new();
    for document in &index.documents {
        let text = read(&repo, &document.relative_path);
        for occurrence in &document.occurrences {
            let [line, start, end] = [0, 1, 2].map(|at| occurrence.range[at] as usize);
            let own: Vec<_> = described.iter().filter(|it| it.symbol == occurrence.symbol).collect();
            assert!(own.len() == 1 && scip::symbol::parse_symbol(&occurrence.symbol).is_ok(), "{occurrence:?}");
            assert_eq!(text.lines().nth(line).unwrap()[start..end], own[0].display_name);
            places.push((
                occurrence.symbol.as_str(),
                document.relative_path.as_str(),
                line + 1,
                occurrence.symbol_roles & 1,
            ));
        }
    }
    let name = |rest| format!("scip-go gomod example.com/town v1 `example.com/town/store`/{rest}");
    let walk: Vec<_> = places.iter().filter(|place| place.0 == name("Walk().")).map(|it| (it.1, it.2, it.3)).collect();
    assert_eq!(walk, [("store/store.go", 17, 1), ("store/store.go", 19, 0), ("web/api/api.go", 18, 0)]);
    assert!(places.iter().any(|place| place.0 == "scip-go gomod github.com/golang/go/src go1.24 os/Getenv()."));
    for (own, wanted) in [("Store#", "Reader#"), ("Store#Get().", "Reader#Get.")] {
        let relationships = &described.iter().find(|it| it.symbol == name(own)).unwrap().relationships;
        assert!(relationships.iter().any(|it| it.is_implementation && it.symbol == name(wanted)), "{own}");
    }
}
