//! The manual says what the program does.

use std::fs;
use std::process::Command;

use regex::Regex;

use crate::repo::{Repo, project};

fn read(page: &str) -> String {
    fs::read_to_string(project().join(page)).unwrap()
}

fn pages() -> Vec<String> {
    let names =
        project().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names
        .filter(|name| name.ends_with(".md"))
        .map(|name| format!("docs/{name}"))
        .chain(["README.md".to_owned(), "CONTRIBUTING.md".to_owned()])
        .collect()
}

/// The fenced blocks of a page in one language.
pub fn examples(page: &str, language: &str) -> Vec<String> {
    let text = read(page);
    text.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```\n").next().unwrap().to_owned()).collect()
}

#[test]
fn the_command_reference_is_current() {
    let generated = Repo::new(&[]).text("capabilities --reference");
    assert!(generated == read("docs/commands.md"), "run `cargo run -- capabilities --reference > docs/commands.md`");
}

#[test]
fn console_examples_show_real_output() {
    let (shop, market, mut count) = (Repo::shop(), Repo::market(), 0);
    for page in pages() {
        let repo = if page == "docs/workspaces.md" { &market } else { &shop };
        for block in examples(&page, "console") {
            for (line, shown) in
                format!("\n{block}").split("\n$ gosight ").skip(1).map(|it| it.split_once('\n').unwrap())
            {
                assert_eq!(repo.text(line).trim_end(), shown.trim_end(), "{page}: {line}");
                count += 1;
            }
        }
    }
    assert!(count > 5);
}

/// The settings of configuration.md and the hook of ci.md have tests of their own. A benchmark takes minutes, so only its flags are tried.
#[test]
fn every_other_example_runs() {
    let (repo, benches) = (Repo::shop(), Repo::new(&[]));
    // Unlike the other commands of the tests, this one may download modules.
    let built = Command::new("go")
        .args(["build", "-o"])
        .arg(benches.path("benches"))
        .current_dir(project().join("benches"))
        .output();
    assert!(built.as_ref().unwrap().status.success(), "{built:?}");
    repo.shell("git init -q && git add -A && git commit -qm base && git update-ref refs/remotes/origin/main HEAD");
    repo.edit("store/store.go", "misses++", "misses += 2");
    let run = |script: &str| {
        repo.shell(&format!(
            "set -o pipefail; PATH=$(dirname \"$GOSIGHT\"):$PATH BASE=origin/main RUNNER_TEMP=.git\n{script}"
        ))
    };
    let job_step = Regex::new(r"(?m)^ +(?:- run: )?((?:gosight|bash) .*)$").unwrap();
    for page in pages() {
        for line in
            examples(&page, "sh").iter().filter(|script| !script.starts_with("#!")).flat_map(|script| script.lines())
        {
            if let Some(arguments) = line.strip_prefix("go run -C benches . ") {
                let flags = arguments
                    .split(' ')
                    .filter(|word| !word.starts_with("/path/to/") || arguments.contains(&format!("-coverage {word}")));
                benches.shell(&format!("./benches {} -h", flags.collect::<Vec<_>>().join(" ")));
            } else if !line.starts_with("cargo ") && !line.starts_with("GOSIGHT_") {
                run(line);
            }
        }
        for job in examples(&page, "yaml") {
            job_step.captures_iter(&job).for_each(|step| run(&step[1]));
        }
        for rules in examples(&page, "prolog") {
            repo.write("rules.dl", &rules).shell("$GOSIGHT datalog rules.dl");
        }
    }
    repo.write("gosight.toml", &examples("docs/datalog.md", "toml").concat()).shell("$GOSIGHT check");
    let market = Repo::market();
    market.write("gosight-workspace.toml", &examples("docs/workspaces.md", "toml").concat());
    market.shell("$GOSIGHT workspace build --refresh-members");
}

#[test]
fn links_between_pages_lead_somewhere() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([\w-]+))?\)").unwrap();
    for page in pages() {
        for found in link.captures_iter(&read(&page)) {
            let own = project().join(&page);
            let target = if found[1].is_empty() { own } else { own.parent().unwrap().join(&found[1]) };
            if target.is_dir() {
                continue;
            }
            let text = String::from_utf8_lossy(&fs::read(target).unwrap_or_else(|_| panic!("{page}: {}", &found[0])))
                .to_lowercase();
            let mut headings = text.lines().filter_map(|line| {
                Some(line.strip_prefix('#')?.trim_start_matches(['#', ' ']).replace(' ', "-").replace('`', ""))
            });
            assert!(
                found.get(2).is_none_or(|anchor| headings.any(|it| it == anchor.as_str())),
                "{page}: {}",
                &found[0]
            );
        }
    }
}

#[test]
fn the_first_command_of_the_readme_answers_precisely_about_the_example() {
    let blocks = examples("README.md", "sh");
    let line = blocks[0].lines().next().unwrap().split('#').next().unwrap();
    let question = line.strip_prefix("cargo install --locked --path . && gosight ").unwrap();
    let clone = Repo::new(&[]);
    clone.shell(&format!("cp -R '{}' . && rm -rf example/.gosight", project().join("example").display()));
    let answer = clone.text(question);
    assert!(answer.contains("2 calls of") && answer.contains("[precise, current"), "{answer}");
}
