//! Finds the tests that start other programs, directly or through any number of helper functions.
//!
//! The name of the program is rarely a constant. A started program is therefore assumed to be any of the repository's
//! `main` packages, unless it is a well-known system tool. If production code starts the program, only the tests that
//! reach that code by static calls count, since nearly every test reaches some such code by references.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::{self, ReachDistance};
use super::ref_graph::{NodeId, RefGraph};
use super::{Result, Symbol};
use crate::model::{
    ArgKind, BlindSpot, BlindSpotKind, CancelToken, DeclKind, FileUses, PackageIndex, Ref, RefRole, SymbolId,
    has_domain, import_closure,
};
use crate::store::Graph;

/// The functions that start a program or load a plugin, each with the index of the argument that names it.
const EXEC_FUNCTIONS: [(&str, usize); 7] = [
    ("os/exec::Command", 0),
    ("os/exec::CommandContext", 1),
    ("os::StartProcess", 0),
    ("syscall::Exec", 0),
    ("syscall::ForkExec", 0),
    ("syscall::StartProcess", 0),
    ("plugin::Open", 0),
];
/// Programs that run no code of the repository.
const SYSTEM_TOOLS: &str = "cat chmod chown cp date dd df diff du echo false getent git gofmt grep gzip hostname id ip \
    iptables kill ln ls lsof mkdir mkfifo mount mv openssl pgrep printf ps pwd rm sed sleep sort stat sysctl tar tc \
    touch true umount uname unzip wc which whoami";

/// A declaration or function literal that starts a program.
pub struct ProgramLaunch<'g> {
    /// The position of the launch, as a blind spot: a place where the analysis cannot follow calls.
    pub blind_spot: BlindSpot,
    pub node: NodeId,
    /// The launch is in test support code: a test file, or a package that no `main` package imports.
    pub is_test_support: bool,
    /// Test support code runs the go command, which may build code that is not indexed, such as a program in
    /// `testdata`.
    pub runs_go: bool,
    /// Test support code may run the test binary again: the first program that `node` starts has no constant name, and
    /// the file uses `os.Args` or `os.Executable`.
    pub reruns_test_binary: bool,
    /// The tests that are assumed to start the program.
    pub tests: Vec<Symbol<'g>>,
}

/// Returns the repository's `main` packages and every package that they import, directly or not.
pub fn linked_into_programs(graph: &Graph) -> FxHashSet<PackageIndex> {
    let packages = graph.catalog.packages.iter().zip(PackageIndex::all());
    let programs = packages.filter(|(package, _)| package.name == "main" && !package.is_external());
    import_closure(&graph.catalog.packages, programs.map(|(_, index)| index))
}

/// Reports whether any program of the repository can run changed code. `distances` holds each node's distance to the
/// changed declarations, and `is_changed` selects the packages that have changed as a whole.
pub fn any_program_reaches(
    refs: &RefGraph,
    distances: &[Option<ReachDistance>],
    is_changed: &dyn Fn(PackageIndex) -> bool,
) -> bool {
    let graph = refs.graph;
    let mains = refs.symbols().filter(|(_, symbol)| symbol.kind == DeclKind::Function && symbol.id.name() == "main");
    let roots = reach::setup_roots(refs)
        .chain(mains)
        .filter(|(node, root)| distances[*node].is_some() && !root.is_test_code(graph));
    let reaching: FxHashSet<_> = roots.filter_map(|(_, root)| graph.file(root.file?).package).collect();
    linked_into_programs(graph).into_iter().any(|package| reaching.contains(&package) || is_changed(package))
}

/// How a reference to some symbol may start a program.
#[derive(Clone, Copy)]
enum Launcher {
    /// One of [`EXEC_FUNCTIONS`], with the index of the argument that names the program.
    Function(usize),
    /// The symbol starts a program of unknown name if it is used in this role.
    UsedAs(RefRole),
}

fn launcher(graph: &Graph, id: &SymbolId, is_test_support: bool) -> Option<Launcher> {
    if let Some(&(_, name_index)) = EXEC_FUNCTIONS.iter().find(|(known, _)| **known == **id) {
        Some(Launcher::Function(name_index))
    } else if **id == *"os/exec::Cmd" {
        Some(Launcher::UsedAs(RefRole::Literal))
    } else if is_test_support && may_run_programs(graph, id.package()) {
        Some(Launcher::UsedAs(RefRole::Call))
    } else {
        None
    }
}

/// Returns the name of the program that a reference starts, which is empty if the name is not a constant. Returns
/// `None` if the reference starts no program.
fn launched_program<'g>(uses: &'g FileUses, reference: &Ref, launcher: Launcher) -> Option<&'g str> {
    match launcher {
        Launcher::Function(name_index) => {
            let call = uses.calls.iter().find(|call| call.target == reference.target && call.pos() == reference.pos());
            match call.and_then(|call| uses.args_of(call).get(name_index)) {
                Some(name) if name.kind == ArgKind::Constant => Some(&uses[name.value]),
                _ => Some(""),
            }
        }
        Launcher::UsedAs(role) if role == reference.role => Some(""),
        Launcher::UsedAs(_) => None,
    }
}

/// Reports whether a package is a third-party library that imports `os/exec`. That is how the libraries that start
/// programs for tests, such as testscript and gexec, are recognised.
fn may_run_programs(graph: &Graph, package_id: &str) -> bool {
    let Some(index) = graph.find_package(package_id) else { return false };
    let package = graph.package(index);
    let imports_exec = package.imports.iter().any(|&imported| *graph.package(imported).id == *"os/exec");
    package.is_external() && has_domain(&package.id) && imports_exec
}

/// Returns one launch for each declaration or function literal that starts a program other than the [`SYSTEM_TOOLS`].
pub fn launches<'g>(refs: &RefGraph<'g>, cancel: CancelToken) -> Result<Vec<ProgramLaunch<'g>>> {
    let graph = refs.graph;
    let in_programs = linked_into_programs(graph);
    let mut launches: Vec<ProgramLaunch> = Vec::new();
    for (file_nodes, uses) in refs.files_with_uses()? {
        let file = graph.file(file_nodes.file);
        let is_test_support = file.test || file.package.is_none_or(|package| !in_programs.contains(&package));
        let mut launch_by_node: FxHashMap<NodeId, usize> = FxHashMap::default();
        // Parallel to `uses.strings`, so that each symbol is looked up once.
        let launchers = vec![OnceCell::new(); uses.strings.len()];
        for reference in &uses.refs {
            let look_up = || launcher(graph, &uses[reference.target], is_test_support);
            let Some(launcher) = *launchers[reference.target.0 as usize].get_or_init(look_up) else { continue };
            let Some(name) = launched_program(uses, reference, launcher) else { continue };
            let Some(node) = file_nodes.node_at(reference.pos()) else { continue };
            if SYSTEM_TOOLS.split_whitespace().any(|tool| tool == name) {
                continue;
            }
            let launch_index = *launch_by_node.entry(node).or_insert(launches.len());
            if launch_index == launches.len() {
                let message = "starts a program for a test, and calls into programs are not followed".to_owned();
                let blind_spot = BlindSpot {
                    kind: BlindSpotKind::Subprocess,
                    file: file.path.clone(),
                    line: reference.line,
                    message,
                };
                let reads_own_executable =
                    ["os::Args", "os::Executable"].iter().any(|id| uses.find_string(id).is_some());
                let reruns_test_binary = is_test_support && name.is_empty() && reads_own_executable;
                launches.push(ProgramLaunch {
                    blind_spot,
                    node,
                    is_test_support,
                    runs_go: false,
                    reruns_test_binary,
                    tests: Vec::new(),
                });
            }
            launches[launch_index].runs_go |= is_test_support && name == "go";
        }
    }
    if !launches.is_empty() {
        find_tests(refs, &mut launches, cancel)?;
    }
    Ok(launches)
}

/// Fills in the tests of each launch.
fn find_tests<'g>(refs: &RefGraph<'g>, launches: &mut [ProgramLaunch<'g>], cancel: CancelToken) -> Result<()> {
    let graph = refs.graph;
    let tests: Vec<_> = refs.symbols().filter(|(_, symbol)| symbol.is_run_by_go_test(graph)).collect();
    let setup: Vec<_> = reach::setup_roots(refs).filter(|(_, root)| root.is_test_code(graph)).collect();
    let folder = |symbol: &Symbol| symbol.file.map(|file| graph.file(file).folder());
    for launch in launches {
        let distances = reach::distances_to(refs, &[launch.node], cancel)?;
        let reaches_launch =
            |node: NodeId| distances[node].is_some_and(|distance| launch.is_test_support || !distance.is_inexact);
        // `TestMain` often builds or starts the program for all the tests of its package.
        let folders_with_launching_setup: FxHashSet<_> =
            setup.iter().filter(|(node, _)| reaches_launch(*node)).map(|(_, root)| folder(root)).collect();
        let starting = tests
            .iter()
            .filter(|(node, test)| reaches_launch(*node) || folders_with_launching_setup.contains(&folder(test)));
        launch.tests = starting.map(|(_, test)| (*test).clone()).collect();
    }
    Ok(())
}

/// Returns a blind spot for each launch that a test reaches, since the program may run any of the repository's code.
pub fn blind_spots(refs: &RefGraph, cancel: CancelToken) -> Result<Vec<BlindSpot>> {
    Ok(launches(refs, cancel)?
        .into_iter()
        .filter(|launch| !launch.tests.is_empty())
        .map(|launch| launch.blind_spot)
        .collect())
}
