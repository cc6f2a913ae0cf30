//! Damaged, full and read-only storage gives the right answer or an error, and never a wrong one.

use std::fs;
use std::os::unix::process::CommandExt;

use super::{EXACT, FILES, assert_saved, save_all};
use crate::repo::{Repo, helper_in, json, rows, seeds};

fn damage(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    // Most of a small database is empty pages.
    let used: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at] != 0).collect();
    let Some(at) = random.choice(used) else { return };
    match random.u8(..4) {
        0 => bytes.truncate(at),
        1 => bytes.iter_mut().skip(at).take(random.usize(1..4096)).for_each(|byte| *byte = 0),
        _ => bytes[at] ^= 1 << random.u8(..8),
    }
}

#[test]
fn damage_anywhere_in_the_database() {
    let repo = Repo::new(FILES);
    let graph = repo.path(".gosight/graph.db");
    repo.json(&["callers", "Ping"]);
    let whole = fs::read(&graph).unwrap();
    for mut random in seeds().map(fastrand::Rng::with_seed) {
        for _ in 0..25 {
            let mut bytes = whole.clone();
            damage(&mut bytes, &mut random);
            fs::write(&graph, bytes).unwrap();
            assert_eq!(rows(&repo.json(&["callers", "Ping"])), EXACT);
        }
    }
}

#[test]
fn rows_that_are_lost_from_a_sound_database_are_noticed() {
    let repo = Repo::new(FILES);
    for (table, first) in [("postings", "callers"), ("parts", "callers"), ("postings", "build")] {
        repo.json(&["build"]);
        let database = rusqlite::Connection::open(repo.path(".gosight/graph.db")).unwrap();
        database.execute(&format!("DELETE FROM {table}"), []).unwrap();
        assert_eq!(repo.json_or_error(&["callers", "Ping", "--no-refresh"])["error"]["code"], "graph_invalid");
        let answer = if first == "build" { repo.json(&["build"]) } else { repo.json(&["callers", "Ping"]) };
        assert!(
            answer["graph_state"]["refresh"]["diagnostic"].as_str().unwrap().starts_with("rebuilt because"),
            "{answer}"
        );
        assert_eq!(rows(&repo.json(&["callers", "Ping", "--no-refresh"])), EXACT);
    }
}

#[test]
fn damage_to_the_cache_its_token_and_the_stamps() {
    let repo = Repo::new(FILES).with_own_cache();
    save_all(&repo);
    for (seed, mut random) in seeds().map(|seed| (seed, fastrand::Rng::with_seed(seed))) {
        for round in 0..4 {
            let shards =
                repo.cache.join("objects").read_dir().unwrap().flat_map(|shard| shard.unwrap().path().read_dir());
            let objects = shards.flatten().map(|entry| entry.unwrap().path());
            let token = (round == 3).then(|| repo.cache.join("token"));
            for path in objects.chain(token).chain([repo.path(".gosight/stamps")]) {
                let mut bytes = fs::read(&path).unwrap();
                (round == 0 || random.bool()).then(|| damage(&mut bytes, &mut random));
                fs::write(path, bytes).unwrap();
            }
            repo.edit("good/good.go", "bad.Ping()", &format!("bad.Ping(); _ = {seed}{round}"));
            let answer = repo.json(&["callers", "Ping"]);
            assert_eq!(
                (rows(&answer), &answer["graph_state"]["freshness"]),
                (EXACT.map(String::from).into(), &"current".into())
            );
        }
    }
    assert_saved(&repo);
}

#[test]
fn edits_leave_the_database_alone_and_survive_the_loss_of_what_is_beside_it() {
    let repo = Repo::new(FILES);
    repo.json(&["build"]);
    let database = fs::read(repo.path(".gosight/graph.db")).unwrap();
    let answers = || {
        ["callers", "impact", "plan", "changes"].map(|command| {
            let mut answer = repo.json(&[command, "Ping"][..if command == "changes" { 1 } else { 2 }]);
            answer["graph_state"] = answer["graph_state"]["graph_fingerprint"].take();
            answer
        })
    };
    let beside = ["amendment", "calls", "reach", "tested"].map(|name| repo.path(&format!(".gosight/{name}")));
    let read_all = || beside.each_ref().map(|path| fs::read(path).unwrap());
    repo.edit("good/good.go", "bad.Ping()", "bad.Ping(); _ = 1");
    answers();
    let outdated = read_all();
    repo.edit("good/good.go", "bad.Ping()", "bad.Ping(); bad.Ping()");
    let expected = answers();
    assert_eq!(expected[0]["total"], 3);
    assert_eq!(answers(), expected, "from the saved graphs");

    let mut random = fastrand::Rng::with_seed(1);
    for (path, outdated) in beside.iter().zip(outdated) {
        let mut damaged = fs::read(path).unwrap();
        damage(&mut damaged, &mut random);
        for bytes in [outdated, damaged] {
            fs::write(path, bytes).unwrap();
            assert_eq!(answers(), expected, "{path:?}");
        }
    }
    assert!(fs::read(repo.path(".gosight/graph.db")).unwrap() == database);
    fs::remove_dir_all(repo.path(".gosight")).unwrap();
    repo.json(&["build"]);
    assert_eq!(answers()[..3], expected[..3]);
}

#[test]
fn a_full_disk() {
    let repo = Repo::new(FILES).with_own_cache();
    save_all(&repo);
    // Past this many blocks, a write to any file fails as it does on a full disk.
    for (blocks, line) in [0, 1, 40]
        .into_iter()
        .flat_map(|blocks| {
            ["build", "callers Ping", "view save kept --force", "snapshot save kept --force", "session end"]
                .map(|it| (blocks, it))
        })
        .filter(|&(blocks, line)| line != "session end" || blocks == 0)
    {
        repo.edit("good/good.go", "bad.Ping()", "bad.Ping(); _ = 0");
        let limited = format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$0" {line} "$@""#);
        let answer = json(repo.program("sh").args(["-c", &limited, env!("CARGO_BIN_EXE_gosight")]));
        match line {
            "build" => assert_eq!(answer["error"]["code"], "graph_unwritable", "{blocks}: {answer}"),
            "callers Ping" => {
                // The amendment for one edit fits in 40 blocks.
                let outcome = if blocks < 40 { "failed" } else { "succeeded" };
                assert_eq!(
                    (&answer["total"], &answer["graph_state"]["persistence"]["outcome"]),
                    (&2.into(), &outcome.into())
                )
            }
            "session end" => assert_eq!(answer["error"]["code"], "session_invalid", "{answer}"),
            _ => assert!(answer["error"]["code"].as_str().is_none_or(|code| code.ends_with("_unwritable")), "{answer}"),
        }
        assert_eq!(rows(&repo.json(&["callers", "Ping", "--no-refresh"])), EXACT);
        repo.shell("test -z \"$(find .gosight -name '*new*')\"");
    }
    assert_saved(&repo);
}

#[test]
fn a_read_only_checkout_and_home() {
    let (repo, home, temporary) =
        (Repo::new(FILES), Repo::new(&[(".cache/gosight/token", &"a".repeat(64))]), Repo::new(&[]));
    // Permissions do not stop root, and another user may not reach the project's folder.
    for (from, name) in [(env!("CARGO_BIN_EXE_gosight").into(), "gosight"), (helper_in(&repo.cache), "helper")] {
        home.shell(&format!("ln '{0}' {name} || cp '{0}' {name}", from.display()));
    }
    [&repo, &home].iter().for_each(|folder| folder.shell("find . -type d -exec chmod 555 {} +"));
    temporary.shell("chmod 777 .");
    let ask = |arguments: &[&str]| {
        let mut command = repo.program(home.path("gosight").to_str().unwrap());
        command
            .args(arguments)
            .env("HOME", home.path(""))
            .env("TMPDIR", temporary.path(""))
            .env("GOSIGHT_HELPER", home.path("helper"));
        ["GOSIGHT_CACHE", "XDG_CACHE_HOME", "GOCACHE", "GOPATH", "GOMODCACHE"]
            .iter()
            .for_each(|name| _ = command.env_remove(name));
        json(if rustix::process::geteuid().is_root() { command.uid(65534).gid(65534) } else { &mut command })
    };
    let (first, second, built) = (ask(&["callers", "Ping"]), ask(&["callers", "Ping"]), ask(&["build"]));
    [&repo, &home].iter().for_each(|folder| folder.shell("find . -type d -exec chmod 755 {} +"));
    for answer in [first, second] {
        assert_eq!(
            (rows(&answer), &answer["graph_state"]["source"]),
            (EXACT.map(String::from).into(), &"in_memory".into()),
            "{answer}"
        );
    }
    assert_eq!(built["error"]["code"], "graph_unwritable");
    assert_eq!(temporary.path("").read_dir().unwrap().count(), 1);
}
