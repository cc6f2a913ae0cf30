//! Whatever file changes, gosight does not say "nothing" where the go command finds something.
//!
//! `GOSIGHT_TEST_SEEDS=0..500 cargo test accounts` tries other seeds.

mod layouts;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;
use serde_json::Value;

use crate::repo::{GO_MOD, Repo, results, seeds};

/// The root is below the top of the checkout, so that files can lie outside it.
const ROOT: &str = "app";
const PARTS_PER_REPOSITORY: usize = 2;

/// Writes some parts, and returns the paths of their files that are no links.
fn write_repository(repo: &Repo, random: &mut Rng) -> Vec<String> {
    let mut files = BTreeMap::from([("go.mod", GO_MOD.to_owned()), ("m.go", "package m\n".to_owned())]);
    for part in random.choose_multiple(layouts::PARTS.iter(), PARTS_PER_REPOSITORY) {
        part.iter().for_each(|(path, text)| files.entry(path).or_default().push_str(text));
    }
    let mut paths = Vec::new();
    for (path, text) in files {
        let path = path.strip_prefix("../").map_or(format!("{ROOT}/{path}"), str::to_owned);
        fs::create_dir_all(repo.path(&path).parent().unwrap()).unwrap();
        match text.strip_prefix("->") {
            Some(target) => std::os::unix::fs::symlink(target, repo.path(&path)).unwrap(),
            None => {
                repo.write(&path, &text);
                paths.push(path);
            }
        }
    }
    repo.shell("git init -q && git add -Af && git commit -qm base");
    paths
}

/// Changes one file, and says how.
fn change(repo: &Repo, paths: &[String], random: &mut Rng) -> String {
    let text_of = |path: &str| fs::read_to_string(repo.path(path)).unwrap();
    let with_value: Vec<_> =
        paths.iter().filter(|path| !path.ends_with("_test.go") && text_of(path).contains("11")).collect();
    let any = &paths[random.usize(..paths.len())];
    match random.usize(..6) {
        0 => fs::remove_file(repo.path(any)).map(|()| format!("deleted {any}")).unwrap(),
        1 => fs::write(repo.path(any), text_of(any) + "} nonsense\n").map(|()| format!("spoilt {any}")).unwrap(),
        2 => fs::write(repo.path(any), text_of(any).replace("N", "M")).map(|()| format!("renamed in {any}")).unwrap(),
        _ => {
            let path = with_value[random.usize(..with_value.len())];
            repo.edit(path, "11", "7");
            format!("another value in {path}")
        }
    }
}

/// What the go command makes of the tree.
#[derive(Default)]
struct Outcome {
    builds: bool,
    /// Whether each test passed, by its package and name.
    tests: BTreeMap<(String, String), bool>,
}

fn ask_go(repo: &Repo) -> Outcome {
    let mut outcome = Outcome { builds: true, ..Outcome::default() };
    for module in ["", "/tools"].map(|inner| repo.path(&format!("{ROOT}{inner}"))).iter().filter(|it| it.exists()) {
        let mut go = repo.program("go");
        go.args(["test", "-json", "-count=1", "-vet=off", "-tags=slow", "./..."]).current_dir(module);
        if module.ends_with("tools") {
            go.env("GOWORK", "off");
        }
        let output = go.output().unwrap();
        let events = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap);
        let mut has_events = false;
        for event in events {
            has_events = true;
            let text = |key: &str| event[key].as_str().unwrap_or_default().to_owned();
            match (&*text("Action"), event["Test"].is_string()) {
                ("build-fail", _) => outcome.builds = false,
                (action @ ("pass" | "fail"), true) => {
                    _ = outcome.tests.insert((text("Package"), text("Test")), action == "pass")
                }
                _ => {}
            }
        }
        outcome.builds &= has_events || output.status.success();
    }
    outcome
}

/// Whether an answer says that it may be incomplete. An error says so too.
fn is_guarded(answer: &Value) -> bool {
    answer["error"].is_object() || answer["blind_spots_total"] != 0
}

/// Checks one change, and returns what accounted for it.
fn try_seed(seed: u64) -> &'static str {
    let (mut random, repo) = (Rng::with_seed(seed), Repo::new(&[]));
    let paths = write_repository(&repo, &mut random);
    let built = repo.json(&["-C", ROOT, "build"]);
    assert_eq!(built["graph_state"]["precision"], "precise", "seed {seed}: {built}");
    let account = repo.json(&["-C", ROOT, "stats"])["results"]["account"].take();
    assert!(account["blind"]["unindexed"].is_null(), "seed {seed}: {account}");

    // Every test passes before the change, which one seed in ten makes sure of.
    if seed.is_multiple_of(10) {
        let before = ask_go(&repo);
        assert!(before.builds && before.tests.values().all(|&passed| passed), "seed {seed}: {:?}", before.tests);
    }
    let how = change(&repo, &paths, &mut random);
    let after = ask_go(&repo);
    if !after.builds {
        let rehearsal = repo.json_or_error(&["-C", ROOT, "rehearse"]);
        if rehearsal["total"].as_u64() > Some(0) {
            return "an error";
        }
        assert!(is_guarded(&rehearsal), "seed {seed}, {how}: the build fails, and rehearse says {rehearsal}");
        return "a blind spot of rehearse";
    }
    let failed: BTreeSet<_> = after
        .tests
        .iter()
        .filter(|(_, passed)| !**passed)
        .map(|((package, name), _)| format!("{package}::{name}"))
        .collect();
    if failed.is_empty() {
        return "nothing to find";
    }
    let affected = repo.json(&["-C", ROOT, "affected", "--limit", "0"]);
    let selected: BTreeSet<_> =
        results(&affected).iter().map(|row| row["stable_id"].as_str().unwrap().to_owned()).collect();
    if failed.is_subset(&selected) {
        return "selected tests";
    }
    assert!(is_guarded(&affected), "seed {seed}, {how}: {failed:?} fail, and affected says {affected}");
    "a blind spot of affected"
}

#[test]
fn a_change_that_breaks_the_build_or_a_test_is_never_passed_over() {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    let are_chosen = std::env::var_os("GOSIGHT_TEST_SEEDS").is_some();
    let seeds = if are_chosen { seeds() } else { 0..12 };
    seeds.for_each(|seed| *counts.entry(try_seed(seed)).or_default() += 1);
    #[expect(clippy::print_stderr, reason = "`--nocapture` shows what the seeds came to")]
    {
        eprintln!("{counts:?}");
    }
    assert!(are_chosen || counts.contains_key("an error") && counts.contains_key("selected tests"), "{counts:?}");
}
