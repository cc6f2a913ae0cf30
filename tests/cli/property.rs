//! After any sequence of edits, the incremental graph is the one that a cold build makes.
//!
//! `GOSIGHT_TEST_SEEDS=10..50 cargo test property` tries other seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;
use serde_json::Value;

use crate::repo::{Repo, seeds};

const PACKAGES: usize = 5;
const STEPS: usize = 22;
/// The number of optional files that a package can have.
const EXTRAS: usize = 11;

#[derive(Clone, Default)]
struct Package {
    imports: BTreeSet<usize>,
    body: usize,
    takes_string: bool,
    pointer_method: bool,
    alias: bool,
    /// What a body passes on, which changes flows and no API.
    passed: usize,
    /// Each is one of the optional files.
    extras: BTreeSet<usize>,
    fault: Option<usize>,
}

#[derive(Default)]
struct Program {
    packages: BTreeMap<usize, Package>,
    go: usize,
    tagged: bool,
    /// The package `dotted` declares a name that the files which import it declare too.
    clashes: bool,
}

impl Package {
    fn files(&self, n: usize) -> Vec<(String, String)> {
        let each = |line: fn(usize) -> String| self.imports.iter().copied().map(line).collect::<String>();
        let (imports, embedded) =
            (each(|i| format!("import \"example.com/m/p{i}\"\n")), each(|i| format!("\tF{i} p{i}.T\n")));
        let calls = each(|i| {
            format!("\tp{i}.New().Run()\n\tp{i}.Take(zero(p{i}.Take))\n\tvar r{i} p{i}.Runner = &T{{}}\n\tr{i}.Run()\n")
        });
        let (parameter, star) =
            (if self.takes_string { "string" } else { "int" }, if self.pointer_method { "*" } else { "" });
        let fault = self.fault.map_or("", |fault| {
            ["func broken() { missing() }\n", "func open() {\n\tif true {\n", "func Lost() (v Gone) { return }\n"]
                [fault]
        });
        let pass_to = |i| match self.passed {
            0 => String::new(),
            1 => format!("\tp{i}.Drive(p{i}.New())\n"),
            2 => format!("\tp{i}.Use(p{i}.New().Run)\n"),
            _ => format!("\tp{i}.Use(func() {{ Drive(p{i}.New()) }})\n"),
        };
        let passing: String = self.imports.iter().map(pass_to).collect();
        let main = format!(
            "package p{n}\n\n{imports}\ntype Runner interface{{ Run() }}\n\ntype T struct {{\n{embedded}}}\n\n\
             func ({star}T) Run() {{}}\n\nfunc New() *T {{ return &T{{}} }}\n\nfunc Take({parameter}) {{}}\n\n\
             func zero[V any](func(V)) (v V) {{ return }}\n\nfunc Use(step func()) {{\n{}{calls}\tfor range 2 {{\n\t\tstep()\n\t}}\n}}\n\n\
             func Drive(r Runner) {{ r.Run() }}\n\nfunc pass() {{\n{passing}}}\n{fault}",
            "\tNew().Run()\n".repeat(self.body),
        );
        let alias = if self.alias { "type U = T" } else { "type U struct{}" };
        let extra = |&which: &usize| match which {
            0 => ("more.go", format!("package p{n}\n\nfunc (*U) More() {{ Use(New().Run) }}\n")),
            1 => ("in_test.go", format!("package p{n}\n\nfunc (*T) Probe() {{ Use(nil) }}\n")),
            2 => (
                "out_test.go",
                format!(
                    "package p{n}_test\n\nimport (\n\t\"example.com/m/p{n}\"\n\t_ \"example.com/m/p4\"\n)\n\nvar _ = p{n}.New().Run\n"
                ),
            ),
            3 => ("tag.go", format!("//go:build extra\n\npackage p{n}\n\nfunc Tagged() {{ New() }}\n")),
            4 => ("init.go", format!("package p{n}\n\nfunc init() {{ Drive(New()) }}\n")),
            5 => ("added.go", format!("package p{n}\n\nfunc Added{n}() {{}}\n")),
            // It makes U a Runner, or clashes with T's method if U is an alias.
            6 => ("runner.go", format!("package p{n}\n\nfunc (U) Run() {{}}\n")),
            // It clashes with a name that the package `dotted` may gain.
            7 => ("dot.go", format!("package p{n}\n\nimport . \"example.com/m/dotted\"\n\nvar Clash = Zero\n")),
            8 => ("uses.go", format!("package p{n}\n\nimport \"example.com/m/p1\"\n\nvar Any any = p1.U{{}}\n")),
            9 => ("only_plan9.go", format!("package p{n}\n\nfunc Elsewhere() {{ New() }}\n")),
            _ => ("std.go", format!("package p{n}\n\nimport \"unicode/utf8\"\n\nvar Width = utf8.RuneLen('a')\n")),
        };
        let files = [("main.go", main), ("u.go", format!("package p{n}\n\n{alias}\n"))]
            .into_iter()
            .chain(self.extras.iter().map(extra));
        files.map(|(name, text)| (format!("p{n}/{name}"), text)).collect()
    }
}

/// Reports whether an optional file of package `n` compiles whatever the other files are.
fn can_compile(extra: usize, n: usize) -> bool {
    match extra {
        6 => false,
        8 => n > 1,
        _ => true,
    }
}

fn toggle(set: &mut BTreeSet<usize>, member: usize) {
    if !set.remove(&member) {
        set.insert(member);
    }
}

impl Program {
    fn files(&self) -> BTreeMap<String, String> {
        let module = ("go.mod".to_owned(), format!("module example.com/m\n\ngo 1.{}\n", self.go));
        let name = if self.clashes { "Clash" } else { "other" };
        let dotted = ("dotted/dotted.go".to_owned(), format!("package dotted\n\nconst Zero, {name} = 0, 1\n"));
        self.packages.iter().flat_map(|(&n, package)| package.files(n)).chain([module, dotted]).collect()
    }

    fn edit(&mut self, random: &mut Rng) -> String {
        let (n, choice) = (random.usize(..PACKAGES), random.usize(..27));
        let package = self.packages.entry(n).or_default();
        match choice {
            0..3 => package.body += 1,
            3 => package.takes_string ^= true,
            4 => package.pointer_method ^= true,
            5 => package.alias ^= true,
            6..9 | 21..26 => toggle(&mut package.extras, random.usize(..EXTRAS)),
            9 => toggle(&mut package.imports, random.usize(..PACKAGES)),
            10 => package.fault = Some(random.usize(..3)),
            11 if n > 0 => drop(self.packages.remove(&n)),
            // Go 1.21 cannot range over a number.
            12 => self.go = random.usize(21..25),
            13 => self.tagged ^= true,
            14..17 => package.passed = random.usize(..4),
            26 => self.clashes ^= true,
            _ => self.mend(),
        }
        format!("edit {choice} of p{n}")
    }

    fn mend(&mut self) {
        (self.go, self.clashes) = (self.go.max(22), false);
        for n in 0..PACKAGES {
            let package = self.packages.entry(n).or_default();
            package.fault = None;
            package.imports.retain(|&other| other < n);
            package.extras.retain(|&extra| can_compile(extra, n));
        }
    }
}

/// The state and some answers, which come through the postings that the fingerprint leaves out.
fn observe(repo: &Repo, build: Option<&Program>) -> Vec<Value> {
    if let Some(program) = build {
        repo.json(&["build", "--tags", if program.tagged { "extra" } else { "" }]);
    }
    // The rows of the last four rest on the solution of type flow, which is cached too.
    let questions: [&[&str]; 6] = [
        &["implementers", "p0.Runner"],
        &["usages", "p0.New"],
        &["callers", "p0.T.Run"],
        &["callers", "p0.T.Run", "--roots", "main"],
        &["impact", "p0.T.Run", "--roots", "main"],
        &["callees", "p0.Use", "--literals", "--roots", "main"],
    ];
    let observe = |question: &[&str]| {
        // An edit may have deleted the symbol.
        let answer = repo.json_or_error(question);
        assert!(answer["graph_state"].is_object(), "{answer}");
        let state = ["graph_fingerprint", "source_fingerprint", "precision", "completeness", "freshness"]
            .map(|key| &answer["graph_state"][key]);
        serde_json::json!([state, answer["status"], answer["results"], answer["blind_spots"]])
    };
    questions.map(observe).to_vec()
}

#[test]
fn incremental_and_cold_builds_agree() {
    let mut precisions = BTreeSet::new();
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let package = |n| Package {
            imports: (0..n).filter(|_| random.bool()).collect(),
            extras: (0..EXTRAS).filter(|&extra| can_compile(extra, n) && random.bool()).collect(),
            ..Package::default()
        };
        let mut program =
            Program { packages: (0..PACKAGES).zip((0..PACKAGES).map(package)).collect(), go: 24, ..Program::default() };
        let (live, mut on_disk, mut history) = (Repo::new(&[]).with_own_cache(), BTreeMap::new(), Vec::new());
        for _ in 0..STEPS {
            let was_tagged = program.tagged;
            // An edit that changes nothing is not worth two builds.
            while program.files() == on_disk && program.tagged == was_tagged {
                history.push(program.edit(&mut random));
            }
            let files = program.files();
            on_disk
                .keys()
                .filter(|name| !files.contains_key(*name))
                .for_each(|name| fs::remove_file(live.path(name)).unwrap());
            let cold = Repo::new(&[]).with_own_cache();
            for (name, text) in &files {
                cold.write(name, text);
                if on_disk.get(name) != Some(text) {
                    live.write(name, text);
                }
            }
            on_disk = files;
            let expected = observe(&cold, Some(&program));
            assert_eq!(
                observe(&live, Some(&program).filter(|_| program.tagged != was_tagged)),
                expected,
                "seed {seed}: {history:?}"
            );
            precisions.insert(expected[0][0][2].as_str().unwrap().to_owned());
        }
    }
    assert!(precisions.contains("precise") && precisions.contains("partial"), "{precisions:?}");
}
