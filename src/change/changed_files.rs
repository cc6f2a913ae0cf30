//! Lists the files that differ from a baseline (an earlier git revision), and finds how each can affect a test other
//! than through Go declarations: as a build input (go.mod, C, assembly), as embedded or opened data, or by an
//! `[[affected]]` entry in gosight.toml.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Baseline;
use super::data_files::{self, ChangedFile, ConfiguredTests, SourceTree};
use crate::graph::{WorkingFolder, lookup, root_relative_path};
use crate::index::BuildInputs;
use crate::model::{BuildUse, FileId, Pos, base_name, folder_of, join_path, relative_to};
use crate::project::{Project, Result};
use crate::repo::config::Config;
use crate::repo::{ModFile, Root};
use crate::store::Graph;
use crate::syntax;

impl SourceTree for Project<'_> {
    fn path_literals(&self, file: FileId) -> Vec<(Pos, String)> {
        self.read_source(file).map(|text| syntax::path_literals(&text)).unwrap_or_default()
    }

    fn exists(&self, path: &str) -> bool {
        self.index.root.absolute(path).symlink_metadata().is_ok()
    }
}

/// Returns every file that differs from the baseline, with the builds that use it and the declarations that may read
/// it.
pub fn changed_files<'g>(project: &'g Project, baseline: &Baseline) -> Result<Vec<ChangedFile<'g>>> {
    let (revision, old_graph) = (&baseline.revision, baseline.project.graph());
    let (graph, old_root, new_root) = (project.graph(), &revision.index.root, &project.index.root);
    let paths = baseline.changed_paths();
    let indexed: FxHashSet<&str> = old_graph.files().chain(graph.files()).map(|(_, file)| &*file.path).collect();
    let (go_paths, other_paths): (Vec<&str>, Vec<&str>) =
        paths.into_iter().partition(|path| path.ends_with(".go") && indexed.contains(path));

    let inputs = BuildInputs::new(&[(&revision.index, old_graph), (&project.index, graph)], &other_paths)?;
    let symlinks = resolve_symlinks(new_root, &revision.links);
    let mut files = Vec::new();
    for path in other_paths {
        let aliases = symlinks.iter().filter_map(|(link, target)| Some(join_path(link, relative_to(path, target)?)));
        let paths: Vec<_> = [path.to_owned()].into_iter().chain(aliases).collect();
        let mut build_uses: Vec<_> = paths.iter().flat_map(|name| inputs.build_uses(name)).collect();
        let mut is_irrelevant = data_files::is_irrelevant(path) || is_in_outside_module(new_root, path);
        if matches!(build_uses[..], [BuildUse::Modules(_)]) && is_only_reformatted(old_root, new_root, path) {
            (build_uses, is_irrelevant) = (Vec::new(), true);
        }
        files.push(ChangedFile { paths, build_uses, is_irrelevant, ..ChangedFile::default() });
    }
    data_files::find_readers(graph, &mut files, |_| true, project)?;

    // The diff of declarations covers a Go file, but a test may also read the file as text.
    let as_data =
        |path: &&str| ChangedFile { paths: vec![(*path).to_owned()], is_irrelevant: true, ..Default::default() };
    let mut go_files: Vec<_> = go_paths.iter().map(as_data).collect();
    data_files::find_readers(graph, &mut go_files, |file| file.test, project)?;
    files.append(&mut go_files);

    data_files::find_embedders(graph, &mut files)?;
    attach_configured_tests(project, &mut files)?;
    Ok(files)
}

/// Returns each symbolic link paired with its target, relative to the root. The target need not exist.
fn resolve_symlinks(root: &Root, links: &[String]) -> Vec<(String, String)> {
    let target = |link: &str| {
        let path = root.absolute(link);
        match dunce::canonicalize(&path) {
            Ok(real) => Some(root.relative(&real)),
            Err(_) => Some(root.resolve(folder_of(link), &path.read_link().ok()?.to_string_lossy())),
        }
    };
    links.iter().filter_map(|link| Some((link.clone(), target(link)?))).collect()
}

/// Reports whether `path` is outside the root and belongs to other Go code: it is a Go file, a go.mod or a go.sum, or
/// it lies in a module that does not contain the root.
fn is_in_outside_module(root: &Root, path: &str) -> bool {
    if relative_to(path, "").is_some() {
        return false;
    }
    let mut folder = folder_of(path);
    while !matches!(base_name(folder), "" | "..") {
        if root.is_file(&join_path(folder, "go.mod")) {
            return true;
        }
        folder = folder_of(folder);
    }
    path.ends_with(".go") || ["go.mod", "go.sum"].contains(&base_name(path))
}

/// Reports whether `path` is a go.mod or go.work whose directives are the same in both trees.
fn is_only_reformatted(before: &Root, after: &Root, path: &str) -> bool {
    let directives = |root: &Root| root.read(path).ok().map(|bytes| ModFile::parse(&bytes));
    ["go.mod", "go.work"].contains(&base_name(path)) && directives(before) == directives(after)
}

/// Attaches to each file the tests that the `[[affected]]` entries of gosight.toml list for it.
fn attach_configured_tests<'g>(project: &'g Project, files: &mut [ChangedFile<'g>]) -> Result<()> {
    let config = Config::read(&project.index.root)?;
    for entry in config.affected()? {
        let mut selected = ConfiguredTests::default();
        for name in entry.tests {
            let (folders, mut tests) = (test_folders_matching(project.graph(), name), Vec::new());
            if folders.is_empty() {
                tests = lookup::symbols(project.graph(), WorkingFolder::ROOT, name)?;
                tests.retain(|symbol| symbol.is_run_by_go_test(project.graph()));
            }
            if folders.is_empty() && tests.is_empty() {
                let message = format!("`{name}` is no test, and no folder or package with tests");
                return Err(config.file.error_at(config.file.line_of(name), message).into());
            }
            selected.folders.extend(folders);
            selected.tests.extend(tests);
        }
        for file in files.iter_mut().filter(|file| entry.matches(file.path())) {
            let configured = file.configured.get_or_insert_default();
            configured.folders.extend(selected.folders.iter().cloned());
            configured.tests.extend(selected.tests.iter().cloned());
        }
    }
    Ok(())
}

/// Returns the folders that match `name` and have test files under any build tags. `name` is a folder or an import
/// path, and a trailing `/...` includes everything below it.
fn test_folders_matching(graph: &Graph, name: &str) -> BTreeSet<String> {
    let prefix = root_relative_path("", name.trim_end_matches("..."));
    let is_match = |path: &str| relative_to(path, &prefix).is_some_and(|rest| rest.is_empty() || name.ends_with("..."));
    let folders = graph.files().filter(|(_, file)| file.test).map(|(_, file)| file.folder());
    folders
        .filter(|folder| is_match(folder) || is_match(&graph.catalog.import_path(folder)))
        .map(str::to_owned)
        .collect()
}
