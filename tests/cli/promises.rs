//! The commands, flags, tools and JSON fields that programs may rely on.
//!
//! `testdata/promises.txt` has a subject a line, with its words. `GOSIGHT_PROMISE=1` adds the new ones, and removes none.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;
use serde_json::{Value, json};

use crate::mcp::client::Client;
use crate::mcp::table::{command_lines, furnished_shop};
use crate::repo::{Repo, project};

/// Beyond the calls of every tool, which give too few kinds of rows and objects.
const MORE: &str = "stats --packages; cache info; completions bash; install claude --dry-run; callers Store.Get --with-source --mermaid; \
    plan Store.Get --with-context; plan Reader.Get --change signature; plan Show --change rename --to Display --emit-patch; \
    snapshot diff base; diff base; boundaries; extract --min-lines 1 --min-callers 1; session create; plan New; session audit; session end; session list; nothing; \
    embeds Base; fields Tagged; constructors Store; orphans --no-tests; complexity --min 1; coupling; stale";
const EXTRA: &str = "package store\n\nimport _ \"example.com/shop/web\"\n\ntype Base struct{}\n\ntype Tagged struct {\n\tBase\n\tID string `db:\"id\"`\n}\n\nfunc spare() {}\n";
const ACROSS: &str = "workspace build --refresh-members; workspace path Checkout sql:invoices; workspace impact record";

type Promises = BTreeMap<String, BTreeSet<String>>;

fn add_fields(promises: &mut Promises, command: &str, path: &str, value: &Value) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| add_fields(promises, command, &format!("{path}[]"), item)),
        Value::Object(fields) => {
            let is_shared = command != "validate" && command != "version" && !path.starts_with(".results");
            for (name, field) in fields {
                let subject = format!("json {} ${path}", if is_shared { "*" } else { command });
                let ty = [(field.is_string(), "\""), (field.is_number(), "#"), (field.is_boolean(), "?")];
                let ty = ty.iter().find(|(holds, _)| *holds).map_or("", |(_, mark)| mark);
                promises.entry(subject).or_default().insert(format!("{name}{ty}"));
                add_fields(promises, command, &format!("{path}.{name}"), field);
            }
        }
        _ => {}
    }
}

fn offered() -> Promises {
    let (shop, market, mut promises) = (furnished_shop(), Repo::market(), Promises::new());
    let flag = Regex::new(r"(?m)^ +(?:(-\w),? )?(--[\w-]+)?|possible values: ([^\]]+)\]").unwrap();
    let commands = shop.json(&["capabilities"])["results"]["commands"].take();
    for name in commands.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).chain(["trace", "contract"])
    {
        let help = shop.gosight(&[]).args(name.split(' ')).arg("-h").env("COLUMNS", "1000").output().unwrap().stdout;
        let help = String::from_utf8(help).unwrap();
        let words = flag.captures_iter(&help).flat_map(|found| [1, 2, 3].map(|at| found.get(at))).flatten();
        promises
            .entry(format!("command {name}"))
            .or_default()
            .extend(words.flat_map(|it| it.as_str().split(", ")).map(str::to_owned));
    }
    for (tools, subject) in [("core", "core"), ("all", "tool")] {
        let listed = Client::of(&shop, &["--tools", tools]).request("tools/list", json!({}))["result"]["tools"].take();
        for tool in listed.as_array().unwrap() {
            let arguments = tool["inputSchema"]["properties"].as_object().unwrap().keys().cloned();
            promises.entry(format!("{subject} {}", tool["name"].as_str().unwrap())).or_default().extend(arguments);
        }
    }
    shop.write("store/extra.go", EXTRA).edit("api/api.go", "func List", "func Listed");
    let stale = shop.json(&["stale"]);
    add_fields(&mut promises, "stale", "", &stale);
    let broken = shop.json(&["rehearse"]);
    add_fields(&mut promises, "rehearse", "", &broken);
    shop.edit("api/api.go", "func Listed", "func List");
    let on_shop = command_lines()
        .chain(MORE.split(';').map(|line| line.split_whitespace().collect()))
        .map(|words| (&shop, words));
    for (repo, words) in on_shop.chain(ACROSS.split(';').map(|line| (&market, line.split_whitespace().collect()))) {
        let answer = repo.json_or_error(&words);
        add_fields(&mut promises, answer["command"].as_str().unwrap_or(words[0]), "", &answer);
    }
    promises
}

/// The words of one that the other lacks. A field that was seen as null may come to have a type.
fn beyond<'a>(these: &'a Promises, others: &'a Promises) -> Vec<String> {
    let lacks = |subject: &String, word: &String| {
        others
            .get(subject)
            .is_none_or(|words| !["", "\"", "#", "?"].iter().any(|ty| words.contains(&format!("{word}{ty}"))))
    };
    let all = these.iter().flat_map(|(subject, words)| words.iter().map(move |word| (subject, word)));
    all.filter(|(subject, word)| lacks(subject, word)).map(|(subject, word)| format!("{subject}: {word}")).collect()
}

#[test]
fn nothing_that_was_promised_is_gone() {
    let path = project().join("testdata/promises.txt");
    let text = fs::read_to_string(&path).unwrap();
    let lines = text.lines().map(|line| line.split_once(": ").unwrap());
    let mut promised: Promises =
        lines.map(|(subject, words)| (subject.to_owned(), words.split(' ').map(str::to_owned).collect())).collect();
    let offered = offered();
    assert_eq!(beyond(&promised, &offered), [""; 0], "these were promised");
    if std::env::var_os("GOSIGHT_PROMISE").is_some() {
        offered
            .iter()
            .for_each(|(subject, words)| promised.entry(subject.clone()).or_default().extend(words.iter().cloned()));
        let line = |(subject, words): (&String, &BTreeSet<String>)| {
            format!("{subject}: {}\n", Vec::from_iter(words.clone()).join(" "))
        };
        fs::write(path, promised.iter().map(line).collect::<String>()).unwrap();
    }
    assert_eq!(beyond(&offered, &promised), [""; 0], "these are new; run `GOSIGHT_PROMISE=1 cargo test promised`");
}
