//! Files of settings: their faults at their lines, and their forms.

use std::fs;
use std::path::Path;

use crate::docs::examples;
use crate::repo::{GO_MOD, Repo, results};

const LAYER: &str = "[[boundaries.layers]]\nname = \"store\"\n";

fn repo() -> Repo {
    let store = "package store\n\nimport _ \"example.com/m/web\"\n\nfunc F(a, b bool) bool { return a && b }\n";
    Repo::new(&[("go.mod", GO_MOD), ("store/store.go", store), ("web/web.go", "package web\n")])
}

#[test]
fn a_fault_is_named_with_its_line_and_the_nearest_valid_word() {
    let repo = repo();
    repo.shell("$GOSIGHT build");
    let layer = |rest: &str| format!("{LAYER}{rest}");
    for (command, file, text, expected) in [
        (
            "check",
            "gosight.toml",
            "[check]\n\nmax_complexty = 3\n",
            ":3: unknown key `max_complexty`; the nearest is `max_complexity`",
        ),
        ("check", "gosight.toml", "# a\n[chekc]\n", ":2: unknown key `chekc`; the nearest is `check`"),
        ("check", "gosight.toml", "[check]\narity = \"eror\"\n", ":2: unknown value `eror`; the nearest is `error`"),
        (
            "check",
            "gosight.toml",
            "[check]\nmax_arity = \"3\"\n",
            ":2: invalid type: string \"3\", expected a whole number, in `max_arity",
        ),
        ("check", "gosight.toml", "[check\n", ":1: unclosed table"),
        (
            "check",
            "gosight.toml",
            "\n[[bindings]]\npredicate = \"imports_only_from\"\nsubject = \"os\"\n",
            ":2: this predicate needs `allow`",
        ),
        (
            "check",
            "gosight.toml",
            &layer("packages = [\n  \"stroe/**\",\n]\n"),
            ":4: `stroe/**` of the layer `store` matches nothing; the nearest is `store`",
        ),
        (
            "boundaries",
            "gosight.toml",
            &layer("packages = \"store\"\n"),
            ":3: invalid type: string \"store\", expected a list",
        ),
        ("boundaries", "gosight.toml", &layer(""), ":1: missing key `packages`"),
        (
            "boundaries",
            "gosight.toml",
            &layer("packages = [\"store\"]\n").repeat(2),
            ":2: the layer `store` is named twice",
        ),
        (
            "boundaries",
            "gograph/boundaries.json",
            "{\"layers\": [{\n\"mayImport\": []}]}",
            ":2: unknown key `mayImport`; the nearest is `may_import`",
        ),
        (
            "boundaries",
            ".gograph/boundaries.json",
            "{\"layers\": [\n{\"name\": 1}]}",
            ":2: invalid type: integer `1`, expected a string",
        ),
        ("gate", "gosight.toml", "[gate]\nmax_instability = 80\n", ":2: expected a number from 0 to 1"),
        (
            "gate",
            ".gograph.yml",
            "max_complexity: 3\nallow_new_orphan: no\n",
            ":2: unknown key `allow_new_orphan`; the nearest is `allow_new_orphans`",
        ),
        ("gate", ".gograph.yml", "\nmax_complexity: many\n", ":2: expected a whole number"),
        ("gate", ".gograph.yml", "max_complexity: \"3\"\n", ":1: expected a whole number, in `max_complexity"),
        ("gate", ".gograph.yml", "max_complexity:\u{a0}3\n", ":1: this line has a no-break space (U+00A0)"),
        ("check", "gosight.toml", "[check]\nmax_arity\u{a0}= 3\n", ":2: this line has a no-break space (U+00A0)"),
        ("check", "gosight.toml", "[check]\narity = “error”\n", ":2: this line has a curly quote"),
        ("check", "gosight.toml", "[check]\nmax_arity = \"u8 field\"\n", ":2: invalid type: string \"u8 field\""),
        ("check", "gosight.toml", "\n[[routes]]\nprefix = \"/api\"\n", ":2: give either `through` or"),
        ("check", ".gograph/checks.json", "{\"checks\": {\n\"api_drft\": \"warn\"}}", ":2: unknown key `api_drft`"),
    ] {
        let (output, answer) = (repo.write(file, text).run(&[command]), repo.json_or_error(&[command]));
        let message = answer["error"]["message"].as_str().unwrap_or_default();
        assert!(message.starts_with(&format!("{file}{expected}")), "{text}: {answer}");
        assert_eq!(output.status.code(), Some(2), "{text}");
        fs::remove_file(repo.path(file)).unwrap();
    }
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let repo = repo();
    repo.shell("$GOSIGHT build");
    for (command, file, text) in [
        ("boundaries", "gosight.toml", format!("{LAYER}packages = [\"store\"]\nmay_import = [\"gone\"]\n")),
        (
            "boundaries",
            "gograph/boundaries.json",
            "{\"layers\": [\n{\"name\": \"a\", \"packages\": [\"store\"]}]}\n".to_owned(),
        ),
        ("gate", ".gograph.yml", "max_complexity: 1\nmax_instability: 1\n".to_owned()),
    ] {
        let clean = repo.write(file, &text).json(&[command]);
        assert_eq!(clean["outcome"], "fail", "{clean}");
        let saved = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
        assert_eq!(repo.write(file, &saved).json(&[command]), clean);
        fs::remove_file(repo.path(file)).unwrap();
    }
}

#[test]
fn the_manuals_settings_are_valid_and_its_hook_stops_a_commit() {
    let repo = Repo::shop();
    repo.write("gosight.toml", &examples("docs/configuration.md", "toml").concat());
    assert_eq!(repo.json(&["check"])["outcome"], "pass");
    assert_eq!(repo.json(&["gate"])["outcome"], "pass");

    let hook = examples("docs/ci.md", "sh").into_iter().find(|script| script.starts_with("#!")).unwrap();
    repo.shell("git init -q");
    let commit = "chmod +x .git/hooks/pre-commit && export PATH=\"$(dirname \"$GOSIGHT\"):$PATH\" && git add -A && git commit -qam";
    repo.write(".git/hooks/pre-commit", &hook).shell(&format!("{commit} first"));
    repo.edit("store/store.go", "misses++", "misses += 2");
    repo.shell(&format!("{commit} harmless"));
    repo.write("store/run.go", "package store\n\nimport \"os/exec\"\n\nfunc Run() { exec.Command(\"ls\") }\n");
    repo.shell(&format!(
        "({commit} harmful || true) 2>&1 | grep 'store/run.go'; test $(git rev-list --count HEAD) = 2"
    ));
}

#[test]
fn the_manuals_rules_for_services_and_its_waivers_work() {
    let (repo, _) = Repo::unpack(Path::new("govern/routes.txtar"));
    repo.write("gosight.toml", &examples("docs/ci.md", "toml").concat());
    let comment = examples("docs/ci.md", "go").concat();
    let imports = "import (\n\t\"net/http\"\n\t\"os\"\n)";
    // Saved as on Windows, with a byte order mark and CRLF.
    let source = format!("\u{feff}package main\n\n{imports}\n\nfunc read(r *http.Request) {{\n{comment}}}\n");
    repo.write("read.go", &source.replace('\n', "\r\n"));
    let answer = repo.json(&["check", "--show-waived"]);
    let reasons: Vec<_> = results(&answer).iter().map(|row| &row["waiver"]["reason"]).collect();
    assert_eq!(reasons, ["it is how one signs in", "only the operator can reach this port"], "{answer}");
    assert_eq!(answer["outcome"], "pass");
}
