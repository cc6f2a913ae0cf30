//! No broken, stale or fallback graph gives a pass or a fail that the precise one contradicts.
//!
//! The truth of each claim follows from how its program was made, so the precise graph is tested too.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use fastrand::Rng;

use super::validating;
use crate::repo::{GO_MOD, Repo, seeds};

const PACKAGES: usize = 4;

/// What each package has. Package `n` can only call those before it.
struct Package {
    has_extra: bool,
    implements: bool,
    is_branchy: bool,
    /// Each with whether its argument is constant.
    calls: Vec<(usize, bool)>,
}

fn program(random: &mut Rng) -> Vec<Package> {
    let package = |n| Package {
        has_extra: random.bool(),
        implements: random.bool(),
        is_branchy: random.u8(..6) == 0,
        calls: (0..n).map(|other| (random.bool(), (other, random.bool()))).filter(|it| it.0).map(|it| it.1).collect(),
    };
    (0..PACKAGES).map(package).collect()
}

/// Its calls are on a value whose type only the type checker can tell.
fn source(n: usize, package: &Package) -> String {
    let imports: String =
        package.calls.iter().map(|(other, _)| format!("import \"example.com/m/p{other}\"\n")).collect();
    let call = |&(other, is_constant): &(usize, bool)| {
        format!("\tp{other}.Same(p{other}.T{{}}).Do({})\n", if is_constant { "\"a\" + \"b\"" } else { "text" })
    };
    format!(
        "package p{n}\n\nfunc Same[V any](v V) V {{ return v }}\n\ntype T struct{{}}\n\nfunc (T) Do(text string) {{}}\n\n\
         type I interface{{ M(int) }}\n\nfunc (*T) M({}) {{}}\n\nfunc Run(text string) {{\n{}}}\n{}{}",
        if package.implements { "int" } else { "uint" },
        package.calls.iter().map(call).collect::<String>(),
        if package.has_extra { "\nfunc Extra() {}\n" } else { "" },
        if package.is_branchy { "\nfunc Branchy(a bool) bool { return a && !a }\n" } else { "" },
    )
    .replacen("\n\n", &format!("\n\n{imports}\n"), 1)
}

const SETTINGS: &str = r#"
boundaries.layers = [{ name = "top", packages = ["p3"], may_import = ["p1", "p2"] }]
bindings = [{ predicate = "callers_only_from", subject = "example.com/m/p1::(T).Do", allow = ["example.com/m/p2"] }]
check = { boundaries = "off" }
gate = { max_complexity = 1 }
"#;

/// Commands, each with whether what it claims is true.
fn claims(repo: &Repo, program: &[Package], random: &mut Rng) -> Vec<(Command, bool)> {
    let callers = |of: usize| (0..PACKAGES).filter(move |&n| program[n].calls.iter().any(|call| call.0 == of));
    let calls = |from: usize, to: usize| callers(to).any(|n| n == from);
    let mut claims = Vec::new();
    for _ in 0..2 {
        let (a, b) = (random.usize(..PACKAGES), random.usize(..PACKAGES - 1));
        let (is_only, method) = (callers(b).all(|n| n == a), format!("~/p{b}::(T).Do"));
        let is_constant = program.iter().flat_map(|package| &package.calls).all(|call| call.0 != b || call.1);
        claims.extend([
            (format!("symbol_exists ~/p{a}::Extra"), program[a].has_extra),
            (format!("package_imports ~/p{a} ~/p{b}"), calls(a, b)),
            (format!("call_edge_exists ~/p{a}::Run {method}"), calls(a, b)),
            (format!("type_implements ~/p{a}::T ~/p{b}::I"), program[a].implements),
            (format!("imports_only_from ~/p{b} allow=~/p{a}"), is_only),
            (format!("callers_only_from {method} allow=~/p{a}"), is_only),
            (format!("call_arg_constant {method} argument=0"), is_constant),
        ]);
    }
    let claims = claims.into_iter().map(|(words, truth)| (validating(repo, &words), truth));
    let rules: [(&[&str], _); 3] = [
        (&["boundaries", "--no-refresh"], !calls(3, 0)),
        (&["check", "--no-refresh"], !calls(3, 1)),
        (&["gate"], !program.iter().any(|package| package.is_branchy)),
    ];
    claims.chain(rules.map(|(arguments, truth)| (repo.gosight(arguments), truth))).collect()
}

#[test]
fn no_degraded_graph_contradicts_the_precise_one() {
    let mut seen = BTreeSet::new();
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let (repo, real, earlier) = (Repo::new(&[("go.mod", GO_MOD)]), program(&mut random), program(&mut random));
        let write = |program: &[Package]| {
            program
                .iter()
                .enumerate()
                .for_each(|(n, package)| _ = repo.write(&format!("p{n}/p.go"), &source(n, package)));
        };
        repo.write("gosight.toml", SETTINGS);
        for state in ["precise", "ast", "fallback", "type error", "syntax error", "linked", "damaged", "stale"] {
            let (_, victim) = (fs::remove_dir_all(repo.path(".gosight")), random.usize(..PACKAGES));
            let file = format!("p{victim}/p.go");
            write(if state == "stale" { &earlier } else { &real });
            match state {
                "type error" => repo.edit(&file, "(v V) V", "(v V) Lost"),
                "syntax error" => repo.edit(&file, "func Run(", "func Run(({"),
                "linked" if cfg!(unix) => repo.shell(&format!("mv {file} linked.txt && ln -s ../linked.txt {file}")),
                _ => {}
            }
            let path = if state == "fallback" { "/nonexistent".into() } else { std::env::var("PATH").unwrap() };
            repo.gosight(&["build", if state == "ast" { "--ast" } else { "--precise" }])
                .env("PATH", &path)
                .output()
                .unwrap();
            if state == "stale" {
                write(&real);
            } else if state == "damaged" {
                let mut bytes = fs::read(repo.path(".gosight/graph.db")).unwrap();
                let length = bytes.len();
                (0..200).for_each(|_| bytes[random.usize(length / 2..length)] ^= 0x55);
                fs::write(repo.path(".gosight/graph.db"), bytes).unwrap();
            }
            for (mut command, truth) in claims(&repo, &real, &mut random) {
                let output = command.env("PATH", &path).output().unwrap();
                let (exit, expected) = (output.status.code().unwrap(), i32::from(!truth));
                assert!(
                    exit == expected || exit == 2 && state != "precise",
                    "seed {seed}, {state}: {command:?}: {output:?}"
                );
                seen.insert((state, exit));
            }
            fs::remove_file(repo.path(&file)).unwrap();
        }
    }
    let wanted = ["precise", "ast", "fallback", "type error"].map(|state| [(state, 0), (state, 1)]);
    assert!(wanted.as_flattened().iter().all(|pair| seen.contains(pair)), "{seen:?}");
}
