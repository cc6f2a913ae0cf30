//! Selects the tests that must run with other build tags than the graph was built with (the default build).
//!
//! A tagged file is a file that the default build excludes and that other tags select on the same platform. It is not
//! type-checked, so only its imports and identifiers are known. If it has changed or may reach the change, the test
//! binaries that include it run in full, with the tags that select the file. A binary whose tests need further tags is
//! added for a non-test file only if that file has changed.
//!
//! A runner is a tagged test file whose `init` or `TestMain` replaces the default one, for example to choose the
//! database that the package's tests run against.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::tagged_imports::TaggedImports;
use super::whole_package::WholePackageChanges;
use crate::change::diff::GraphDiff;
use crate::graph::blind::{self, SymbolMention};
use crate::graph::programs::{self, ProgramLaunch};
use crate::graph::reach::{self, ReachDistance};
use crate::graph::ref_graph::{NodeId, RefGraph};
use crate::graph::{Result, Symbol};
use crate::model::{BlindSpot, BlindSpotKind, BuildTarget, CancelToken, DeclKind, FileId, FileRole, base_name};
use crate::repo::{Header, Platforms, selects};
use crate::store::Graph;

/// Reads the header of a file: its build constraints, package clause and imports.
pub type HeaderReader<'a> = dyn Fn(FileId) -> Option<Header> + 'a;

/// One run of `go test -tags` on the package in `folder`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaggedRun {
    pub folder: String,
    pub tags: Vec<String>,
    /// Whether to run only the tests that the default build selects, and not the whole package.
    pub only_selected: bool,
    /// Whether this run replaces the package's run without tags: its tags select a runner, and the default setup code
    /// does not reach the change.
    pub replaces_default: bool,
}

/// What is known to reach the change in the default build.
pub struct DefaultBuild<'a, 'g> {
    pub diff: &'a GraphDiff<'g>,
    pub refs: &'a RefGraph<'g>,
    /// The nodes of `refs` that count as changed, and the receiver types of removed methods.
    pub starts: &'a [NodeId],
    /// For each node of `refs`, its distance to the nearest of `starts`, or `None` if it reaches none of them.
    pub ways: &'a [Option<ReachDistance>],
    pub whole_package: &'a WholePackageChanges<'a, 'g>,
    /// Whether a `main` package of the repository reaches the change.
    pub program_reaches_change: bool,
    /// The places where test code may start such a program. Empty if no program reaches the change.
    pub launches: Vec<&'a ProgramLaunch<'g>>,
    pub cancel: CancelToken<'a>,
}

/// The runs that need other build tags.
#[derive(Default)]
pub struct TaggedSelection {
    pub runs: Vec<TaggedRun>,
    /// The paths of the tagged files that caused the runs, each with the tags that select it.
    pub files: FxHashMap<String, Vec<String>>,
}

/// A file that the graph's platform builds only with `tags`.
pub(super) struct TaggedFile {
    pub id: FileId,
    pub header: Header,
    tags: Vec<String>,
}

/// A test binary: the folder of its package, and the tags that it is built with.
type TestBinary<'g> = (&'g str, Vec<String>);

/// Returns the tagged runs, and a blind spot (a warning of unanalysed code) for the unchanged files that cause them.
/// `selected` holds the tests that are selected in the default build.
pub fn runs(
    build: &DefaultBuild,
    read_header: &HeaderReader,
    selected: &[&Symbol],
) -> Result<(TaggedSelection, Vec<BlindSpot>)> {
    let graph = build.diff.new;
    let mut files = Vec::new();
    for (id, file) in graph.files().filter(|(_, file)| file.role == FileRole::Excluded) {
        let Some(header) = read_header(id) else { continue };
        if let Some(tags) = Platforms::tags_selecting(&graph.catalog.target, base_name(&file.path), &header) {
            files.push(TaggedFile { id, header, tags });
        }
    }
    if files.is_empty() {
        return Ok(Default::default());
    }
    let imports = TaggedImports::new(graph, &files);
    let changed = changed_files(build.diff);
    let reaching = reaching_files(build, &imports, &files)?;

    let mut full_runs: BTreeSet<TestBinary> = BTreeSet::new();
    let (mut spots, mut causing_files) = (Vec::new(), FxHashMap::default());
    for file in &files {
        let graph_file = graph.file(file.id);
        let is_changed =
            changed.files.contains(&file.id) || changed.folders_with_deletions.contains(graph_file.folder());
        let line = match reaching.get(&file.id) {
            Some(&line) => line,
            None if is_changed => 0,
            None => continue,
        };
        let binaries = if graph_file.test {
            vec![(graph_file.folder(), file.tags.clone())]
        } else {
            binaries_with(&imports, &files, file, is_changed)
        };
        if !binaries.is_empty() {
            causing_files.insert(graph_file.path.clone(), file.tags.clone());
        }
        let earlier_run_count = full_runs.len();
        full_runs.extend(binaries);
        // Only the first file to cause a run is reported. The diff has already reported a changed file.
        if full_runs.len() > earlier_run_count && !is_changed {
            let message = format!("may reach the change, but is built only with -tags {}", file.tags.join(","));
            spots.push(BlindSpot { kind: BlindSpotKind::ExcludedFile, file: graph_file.path.clone(), line, message });
        }
    }

    let new_run = |(folder, tags): &TestBinary, only_selected| TaggedRun {
        folder: (*folder).to_owned(),
        tags: tags.clone(),
        only_selected,
        replaces_default: false,
    };
    let mut runs = BTreeMap::new();
    for binary in full_runs {
        let run = new_run(&binary, false);
        runs.insert(binary, run);
    }
    let folders: FxHashSet<_> = selected.iter().filter_map(|test| Some(graph.file(test.file?).folder())).collect();
    let beside_selected: Vec<_> = files.iter().filter(|file| folders.contains(graph.file(file.id).folder())).collect();
    let distances = if beside_selected.is_empty() { Vec::new() } else { distances_to_changed_code(build)? };
    for file in beside_selected {
        if is_runner(build, &distances, read_header, file)? {
            let binary = (graph.file(file.id).folder(), file.tags.clone());
            runs.entry(binary).or_insert_with_key(|binary| new_run(binary, true)).replaces_default = true;
        }
    }
    let runs: Vec<_> = runs.into_values().collect();
    let runs: BTreeSet<_> = runs.iter().flat_map(|run| with_runners(graph, &files, run, &runs)).collect();
    Ok((TaggedSelection { runs: runs.into_iter().collect(), files: causing_files }, spots))
}

/// Returns a copy of `run` for each runner of its package, with the runner's tags added, since the tests may refuse to
/// run without a runner. A runner is skipped if its tags exclude a file that has exactly the tags of `run`. With no
/// runner, returns `run` alone.
fn with_runners(graph: &Graph, files: &[TaggedFile], run: &TaggedRun, all: &[TaggedRun]) -> Vec<TaggedRun> {
    if run.replaces_default {
        return vec![run.clone()];
    }
    let mut found = Vec::new();
    for runner in all.iter().filter(|other| other.replaces_default && other.folder == run.folder) {
        let tags: BTreeSet<_> = run.tags.iter().chain(&runner.tags).cloned().collect();
        let target = BuildTarget { tags: tags.into_iter().collect(), ..graph.catalog.target.clone() };
        let mut run_files = files.iter().filter(|file| file.tags == run.tags);
        if run_files.all(|file| selects(&target, base_name(&graph.file(file.id).path), &file.header)) {
            found.push(TaggedRun { tags: target.tags, ..run.clone() });
        }
    }
    if found.is_empty() { vec![run.clone()] } else { found }
}

/// The files that a diff touches.
struct ChangedFiles<'g> {
    /// The new and modified files, by their ids in the new graph.
    files: FxHashSet<FileId>,
    /// The folders from which an excluded file was deleted. Its tags are no longer known, so every tagged file there
    /// counts as changed.
    folders_with_deletions: FxHashSet<&'g str>,
}

fn changed_files<'g>(diff: &GraphDiff<'g>) -> ChangedFiles<'g> {
    let removed = diff.files.iter().filter(|(_, new)| new.is_none()).filter_map(|(old, _)| *old);
    let lost = removed.map(|file| diff.old.file(file)).filter(|file| file.role == FileRole::Excluded);
    ChangedFiles {
        files: diff.files.iter().filter_map(|(_, new)| *new).collect(),
        folders_with_deletions: lost.map(|file| file.folder()).collect(),
    }
}

/// Returns the tagged files that may reach the change, each with the first line that names code leading to the change.
/// The line is 0 if the file is included for another reason.
fn reaching_files(
    build: &DefaultBuild,
    imports: &TaggedImports,
    files: &[TaggedFile],
) -> Result<FxHashMap<FileId, u32>> {
    let (graph, refs) = (build.diff.new, build.refs);
    let package = |symbol: &Symbol| symbol.id.package().to_owned();
    let starts: Vec<_> = build.launches.iter().map(|launch| launch.node).collect();
    let to_launches = reach::distances_to(refs, &starts, build.cancel)?;
    let reaches = |node: usize| build.ways[node].is_some() || to_launches[node].is_some();
    let removed = build.diff.removed().into_iter().map(|symbol| Symbol { file: None, ..symbol });
    let symbols: Vec<_> =
        refs.symbols().filter(|(node, _)| reaches(*node)).map(|(_, symbol)| symbol.clone()).chain(removed).collect();
    let mut mentioned: FxHashMap<FileId, Vec<(u32, String)>> = FxHashMap::default();
    for SymbolMention { file, line, symbol } in blind::mentions_of(graph, &symbols)? {
        // Nothing can refer to a declaration named `_`, and in practice nothing refers to a test function.
        if symbol.id.identifier() != "_" && !symbol.is_test(graph) {
            mentioned.entry(file).or_default().push((line, package(symbol)));
        }
    }
    // The packages that affect every binary which links them: changed as a whole, or with setup code that reaches the
    // change.
    let mut affecting_importers: FxHashSet<String> = build.whole_package.changed_packages.keys().cloned().collect();
    affecting_importers.extend(
        reach::setup_roots(refs).filter(|(node, _)| build.ways[*node].is_some()).map(|(_, root)| package(root)),
    );
    let (in_programs, dependencies) = (programs::linked_into_programs(graph), build.whole_package.dependencies);

    let (mut found, mut linked_by_binary) = (FxHashMap::default(), FxHashMap::default());
    for file in files {
        let graph_file = graph.file(file.id);
        let linked = linked_by_binary
            .entry((graph_file.folder(), &file.tags))
            .or_insert_with(|| imports.linked(graph_file.folder(), &file.tags));
        let is_in_program = graph
            .find_package(&graph.catalog.import_path(graph_file.folder()))
            .is_some_and(|index| in_programs.contains(&index));
        let may_start_program = build.program_reaches_change
            && (graph_file.test || !is_in_program)
            && file.header.imports.iter().any(|path| path == "os/exec");
        let is_run_whole = graph_file.test
            && (build.whole_package.folders_to_test.contains_key(graph_file.folder())
                || affecting_importers.iter().any(|package| linked.contains(package)));
        let lines = mentioned.get(&file.id).into_iter().flatten().filter(|(_, package)| linked.contains(package));
        if let Some(line) = lines.map(|(line, _)| *line).min() {
            found.insert(file.id, line);
        } else if may_start_program
            || is_run_whole
            || file.header.imports.iter().any(|path| dependencies.may_affect_importers_of(graph, path))
        {
            found.insert(file.id, 0);
        }
    }
    Ok(found)
}

/// Returns the test binaries that link `file`, which is not a test file. If `with_tagged_tests` is set, this includes
/// the binaries whose test files need more tags than `file` does.
fn binaries_with<'a>(
    imports: &TaggedImports<'a>,
    files: &[TaggedFile],
    file: &TaggedFile,
    with_tagged_tests: bool,
) -> Vec<TestBinary<'a>> {
    let graph = imports.graph;
    let plain_tests = graph.files().filter(|(_, other)| other.test && other.role == FileRole::Source);
    let mut candidates: BTreeSet<_> = plain_tests.map(|(_, test)| (test.folder(), file.tags.clone())).collect();
    for test in files.iter().filter(|other| graph.file(other.id).test) {
        let tags: BTreeSet<_> = file.tags.iter().chain(&test.tags).cloned().collect();
        if with_tagged_tests || tags.len() == file.tags.len() {
            candidates.insert((graph.file(test.id).folder(), tags.into_iter().collect()));
        }
    }
    let (graph_file, default_target) = (graph.file(file.id), &graph.catalog.target);
    let path = graph.catalog.import_path(graph_file.folder());
    let links_file = |(folder, tags): &TestBinary| {
        selects(
            &BuildTarget { tags: tags.clone(), ..default_target.clone() },
            base_name(&graph_file.path),
            &file.header,
        ) && imports.linked(folder, tags).contains(&path)
    };
    candidates.into_iter().filter(links_file).collect()
}

/// Returns each node's distance to the nearest changed declaration other than an interface. Interfaces are ignored
/// because they contain no code, and every runner refers to them.
fn distances_to_changed_code(build: &DefaultBuild) -> Result<Vec<Option<ReachDistance>>> {
    let is_interface = |node: NodeId| {
        build
            .refs
            .symbol(node)
            .is_some_and(|symbol| matches!(symbol.kind, DeclKind::Interface | DeclKind::InterfaceMethod))
    };
    let starts: Vec<_> = build.starts.iter().copied().filter(|&node| !is_interface(node)).collect();
    reach::distances_to(build.refs, &starts, build.cancel)
}

/// Reports whether `file` is a runner: a test file that mentions `init` or `TestMain`, and whose tags exclude a default
/// test file that declares either function. None of the test files that the tags exclude may have a test or reach the
/// changed code. Without the tags, the package's tests often skip or fail.
fn is_runner(
    build: &DefaultBuild,
    distances: &[Option<ReachDistance>],
    read_header: &HeaderReader,
    file: &TaggedFile,
) -> Result<bool> {
    let (graph, graph_file) = (build.diff.new, build.diff.new.file(file.id));
    let is_setup = |name: &str| name == "init" || name == "TestMain";
    let names: Vec<_> = graph.mentions(file.id)?.0.iter().map(|(name, _)| name.as_str()).collect();
    if !graph_file.test || !names.into_iter().any(is_setup) {
        return Ok(false);
    }
    let target = BuildTarget { tags: file.tags.clone(), ..graph.catalog.target.clone() };
    let default_test_files = graph
        .files()
        .filter(|(_, other)| other.test && other.role == FileRole::Source && other.folder() == graph_file.folder());
    let mut replaces_setup = false;
    for (id, default_file) in default_test_files {
        if read_header(id).is_none_or(|header| selects(&target, base_name(&default_file.path), &header)) {
            continue;
        }
        for symbol in Symbol::in_file(graph, id)? {
            let reaches = build.refs.find(&symbol.id).is_some_and(|node| distances[node].is_some());
            if reaches || symbol.is_test(graph) {
                return Ok(false);
            }
            replaces_setup |= symbol.kind == DeclKind::Function && is_setup(symbol.id.identifier());
        }
    }
    Ok(replaces_setup)
}
