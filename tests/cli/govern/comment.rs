//! `review --format markdown`, as a Markdown parser reads it.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::repo::{GO_MOD, Repo};

const SERVICE: &str = r#"package main

import "net/http"

func auth(next http.Handler) http.Handler { return next }

func serve(http.ResponseWriter, *http.Request) {}

func main() {
	http.Handle("/MARK```</details><img/src=x>[a](b)@someone*|#1", auth(http.HandlerFunc(serve)))
}
"#;

/// The text that is rendered as code, and all else.
fn code_and_prose(markdown: &str) -> (String, String) {
    let (mut code, mut prose, mut is_in_block) = (String::new(), String::new(), false);
    for event in Parser::new_ext(markdown, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
            Event::End(TagEnd::CodeBlock) => is_in_block = false,
            Event::Code(text) => code += &text,
            Event::Text(text) if is_in_block => code += &text,
            other => prose += &format!("{other:?}"),
        }
    }
    (code, prose)
}

fn repo() -> Repo {
    let repo = Repo::new(&[("go.mod", GO_MOD), ("main.go", SERVICE)]);
    repo.shell("git init -q && git add -A && git commit -qm base && git branch '`MARK`_<b>'");
    repo
}

#[test]
fn the_codes_text_stays_text() {
    let repo = repo();
    repo.edit("main.go", "auth(http.HandlerFunc(serve))", "http.HandlerFunc(serve)");
    repo.write("lib/MARK__x__.go", "package lib\n\nfunc MARK_a_(p *int, q *int) {}\n");
    let output = repo.run(&["review", "--since", "`MARK`_<b>", "--format", "markdown"]);
    let markdown = String::from_utf8(output.stdout).unwrap();
    let (code, prose) = code_and_prose(&markdown);
    assert!(markdown.lines().next().unwrap().contains("has lost the middleware `m.auth`"), "{markdown}");
    for text in ["/MARK```</details><img/src=x>[a](b)@someone*|#1", "`MARK`_<b>", "MARK_a_", "lib/MARK__x__.go"] {
        assert!(code.contains(text), "{text}: {markdown}");
    }
    assert!(!prose.contains("MARK") && !prose.contains("img") && !prose.contains("someone"), "{markdown}");
    assert_eq!(prose.matches("<details>").count(), prose.matches("</details>").count());
}

#[test]
fn a_large_change_fits_a_comment_and_says_what_it_leaves_out() {
    let repo = repo();
    let functions: String = (0..1500).map(|n| format!("\nfunc WithQuiteALongName{n}() {{}}\n")).collect();
    repo.write("lib/lib.go", &format!("package lib\n{functions}"));
    let markdown = String::from_utf8(repo.run(&["review", "--format", "markdown", "--limit", "0"]).stdout).unwrap();
    assert!(markdown.len() <= 65_536 && markdown.contains("changed: 1500, the first "), "{}", markdown.len());
}
