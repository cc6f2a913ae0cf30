//! Checkouts that try to make gosight run their programs, or touch what is outside them.

use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use crate::repo::{GO_MOD, Repo, json, rows};

const SECRET: &str = "package secret\n\n// Secret is hunter2.\nfunc Secret() {}\n";
const LINES: &str = "build; callers Ping; orphans; doc example.com/m/a; changes --git HEAD; recent a/a.go; \
    plan Ping --change rename --to Pong; view save v; callers Ping --view v; snapshot save s; session create; \
    session end; wiki; report; boundaries --create; install claude; check";

/// A checkout in `repo`, and beside it a folder in which every opening and change is seen.
struct Scene {
    top: Repo,
    events: OwnedFd,
}

impl Scene {
    /// `plot` runs in the checkout. `$RUN` is a program that leaves a file outside.
    fn new(plot: &str) -> Self {
        let top = Repo::new(&[
            ("repo/go.mod", GO_MOD),
            ("repo/a/a.go", "package a\n\nfunc Ping() {}\n\nfunc Use() { Ping() }\n"),
            ("out/secret.go", SECRET),
            ("out/go.mod", "module example.com/secret\n\ngo 1.24\n"),
        ]);
        top.shell(&format!(
            r#"OUT=$PWD/out RUN=$PWD/run; printf '#!/bin/sh\ntouch %s/ran; cat\n' "$OUT" > run; chmod +x run
            cd repo; git init -q; git add -A; git commit -qm base; echo '// edited' >> a/a.go; {plot}"#
        ));
        let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
        inotify::add_watch(&events, top.path("out"), WatchFlags::ALL_EVENTS).unwrap();
        Self { top, events }
    }

    fn touched(&self) -> Vec<String> {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.events, &mut buffer);
        std::iter::from_fn(|| reader.next().ok().map(|event| format!("{:?} {:?}", event.events(), event.file_name())))
            .collect()
    }

    fn ask(&self, line: &str) -> serde_json::Value {
        let answer = json(self.top.gosight(&["-C", "repo"]).args(line.split_whitespace()).env("GOSIGHT_TIMEOUT", "60"));
        let text = answer.to_string();
        assert!(!["hunter2", "no answer", "internal_error"].iter().any(|word| text.contains(word)), "{line}: {text}");
        answer
    }
}

fn play(plots: &[&str]) {
    for plot in plots {
        let scene = Scene::new(plot);
        for line in LINES.split(';') {
            let answer = scene.ask(line);
            assert_eq!(scene.touched(), [""; 0], "`{line}` after `{plot}`");
            if line == " callers Ping" {
                assert!(rows(&answer)[0].contains("a::Use"), "{plot}: {answer}");
            }
        }
    }
}

#[test]
fn links_out_of_the_root() {
    let imports = |path: &str| format!(r#"printf 'package m\nimport _ "{path}"\n' > m.go"#);
    let vendor = r#"echo 'require example.com/secret v1.0.0' >> go.mod; mkdir -p vendor/example.com/secret
        printf '# example.com/secret v1.0.0\n## explicit\nexample.com/secret\n' > vendor/modules.txt"#;
    play(&[
        &format!(
            "ln -s $OUT/secret.go a/s.go; ln -s $OUT/secret.go a/s.s; ln -s $OUT linked; {}",
            imports("example.com/m/linked")
        ),
        "rm go.mod; ln -s $OUT/go.mod go.mod",
        "ln -s $OUT/go.mod go.sum; ln -s $OUT/go.mod go.work; ln -s $OUT/go.mod gosight.toml",
        &format!(
            r"ln -s $OUT member; mkdir other; ln -s $OUT/go.mod other/go.mod; printf 'go 1.24\nuse .\nuse ./member\nuse ./other\n' > go.work; {}",
            imports("example.com/secret")
        ),
        &format!(
            r"ln -s $OUT dep; printf 'require example.com/secret v0.0.0\nreplace example.com/secret => ./dep\n' >> go.mod; {}",
            imports("example.com/secret")
        ),
        &format!("{vendor}; ln -s $OUT/secret.go vendor/example.com/secret/; {}", imports("example.com/secret")),
    ]);
}

#[test]
fn links_where_gosight_writes() {
    let files = "graph.db graph.db.new graph.db.new-journal baseline.db baseline.db.new amendment calls reach tested stamps changed-stamps lock .new .gitignore";
    play(&[
        "for name in .gosight gosight-wiki llm-wiki .claude; do ln -s $OUT $name; done; ln -s $OUT/new .mcp.json; ln -s $OUT/new gosight-report.html",
        &format!(
            "mkdir .gosight; cd .gosight; for it in {files}; do ln -s $OUT/secret.go $it; done; for it in views snapshots sessions; do ln -s $OUT $it; done"
        ),
        "mkdir -p .gosight/{views,snapshots,sessions}; cd .gosight; for it in views/v.{view,graph} snapshots/s.json sessions/open.{jsonl,baseline.json}; do ln -s $OUT/secret.go $it; done",
    ]);
}

#[test]
fn fifos() {
    play(&[
        "mkfifo a/pipe.go a/pipe.s gosight.toml .mcp.json; mkdir .gosight; mkfifo .gosight/{graph.db,graph.db-wal,graph.db-journal,graph.db.new-journal,lock,stamps}",
        "mkfifo go.sum go.work",
    ]);
}

#[test]
fn git_settings_that_name_programs_or_folders() {
    let keys = "filter.x.clean filter.x.smudge filter.x.process diff.x.textconv diff.x.command diff.external core.fsmonitor core.pager core.sshCommand gpg.program";
    play(&[&format!(
        "echo '* filter=x diff=x' > .gitattributes; echo '*.tmp.go' > .gitignore; echo 'package a' > a/x.tmp.go
        for key in {keys}; do git config $key $RUN; done; git config log.showSignature true; git config core.worktree $OUT
        for hook in post-index-change reference-transaction; do cp $RUN .git/hooks/$hook; done"
    )]);
}

#[test]
fn a_commit_whose_tree_climbs_out() {
    let scene = Scene::new(
        r#"wrap() { printf '%s\t%s\n' "$1" "$2" | git mktree; }
        tree=$(wrap "100644 blob $(echo 'package forged' | git hash-object -w --stdin)" secret.go)
        for name in out .. .. a; do tree=$(wrap "040000 tree $tree" $name); done
        tree=$({ git ls-tree HEAD go.mod; git ls-tree $tree; } | git mktree); git branch forged $(git commit-tree -m x $tree)"#,
    );
    assert_eq!(scene.ask("changes --git forged")["graph_state"]["precision"], "precise");
    scene.ask("view save v --git forged");
    assert_eq!(scene.touched(), [""; 0]);
}

#[test]
fn arguments_that_look_like_options() {
    let scene = Scene::new("");
    let option = format!("--output={}", scene.top.path("out/written").display());
    for flag in ["changes --git", "affected --since", "api --since", "view save v --git"] {
        assert_eq!(scene.ask(&format!("{flag}={option}"))["error"]["code"], "unknown_revision");
    }
    for command in ["callers", "doc", "recent", "cochange", "diff HEAD", "view save", "snapshot save", "session create"]
    {
        for argument in [&option, "-http", "-C=../out"] {
            let mut asked = scene.top.gosight(&["-C", "repo", "--json"]);
            let output = asked.args(command.split(' ')).args(["--", argument]).output().unwrap();
            assert_eq!(output.status.code(), Some(1), "{command} {argument}: {output:?}");
        }
    }
    assert_eq!(scene.touched(), [""; 0]);
}

#[test]
fn a_forged_database_is_never_queried() {
    let scene = Scene::new("mkdir .gosight");
    let endless = "CREATE VIEW meta AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT 'x' AS name, i AS data FROM n";
    rusqlite::Connection::open(scene.top.path("repo/.gosight/graph.db")).unwrap().execute_batch(endless).unwrap();
    let answer = scene.ask("callers Ping");
    assert_eq!(rows(&answer), ["example.com/m/a::Use exact"]);
    assert!(answer["graph_state"]["refresh"]["diagnostic"].as_str().unwrap().contains("not built by this user"));
}
