//! Decides whether a text search reads Go sources of the repository that the agent works in.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::search::TextSearch;
use crate::repo::Root;

/// The most directory entries that are read to find a Go file, which bounds the hook's running time.
const MAX_DIRECTORY_ENTRIES: usize = 2000;
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// Reports whether a search run from `cwd` would read a Go file of a module in the repository that contains `cwd`.
pub fn reads_go_sources(search: &TextSearch, cwd: &Path) -> bool {
    let Ok(root) = Root::find(cwd) else { return false };
    let top = match root.git_top() {
        Some(top) => top,
        None if has_modules(&root) => root.path(),
        None => return false,
    };
    let reads_go = |path: &str| {
        let Some(folder) = searched_go_folder(search, path, cwd, top) else { return false };
        Root::find(&folder).is_ok_and(|root| has_modules(&root))
    };
    // A git pathspec that excludes files starts with a colon.
    let mut paths: Vec<_> = search.paths.iter().map(String::as_str).filter(|path| !path.starts_with(':')).collect();
    if paths.is_empty() {
        paths.push(".");
    }
    filters_allow_go(search) && paths.into_iter().any(reads_go)
}

/// Returns a folder with a Go file that the search reads through its argument `path`. Returns `None` if there is no
/// such folder, or if `path` is outside `top` or in a folder that the graph leaves out.
fn searched_go_folder(search: &TextSearch, path: &str, cwd: &Path, top: &Path) -> Option<PathBuf> {
    let start = dunce::canonicalize(cwd.join(&search.folder).join(before_wildcard(path))).ok()?;
    if start.strip_prefix(top).ok()?.iter().any(|name| is_skipped(&name.to_string_lossy())) {
        return None;
    }
    if path.contains(WILDCARDS) {
        if glob_matches_go(path) { find_go_folder(start) } else { None }
    } else if start.is_dir() {
        if search.recursive { find_go_folder(start) } else { None }
    } else if path.ends_with(".go") {
        start.parent().map(Path::to_owned)
    } else {
        None
    }
}

pub fn has_modules(root: &Root) -> bool {
    root.is_file("go.mod") || root.is_file("go.work")
}

/// Reports whether the search's globs and file types let Go files through.
fn filters_allow_go(search: &TextSearch) -> bool {
    let (excluded, included): (Vec<_>, Vec<_>) = search.globs.iter().partition(|glob| glob.starts_with('!'));
    let is_unfiltered = included.is_empty() && search.types.is_empty();
    !excluded.iter().any(|glob| ["!*.go", "!**/*.go"].contains(&glob.as_str()))
        && (is_unfiltered
            || included.iter().any(|glob| glob_matches_go(glob))
            || search.types.iter().any(|name| name == "go"))
}

/// Reports whether a glob can match a Go file, as `*.go`, `*.{go,md}`, `*.*` and `cmd/*` can.
fn glob_matches_go(glob: &str) -> bool {
    let name = glob.rsplit('/').next().unwrap_or(glob);
    match name.rsplit_once('.') {
        Some((_, extensions)) => extensions.split(['{', ',', '}']).any(|extension| ["go", "*"].contains(&extension)),
        None => name.ends_with('*'),
    }
}

/// Returns the leading components of a path that have no wildcard: `a/b/` for `a/b/*.go`.
fn before_wildcard(path: &str) -> &str {
    path.find(WILDCARDS).map_or(path, |at| path[..at].rfind('/').map_or("", |end| &path[..=end]))
}

/// Reports whether gosight normally leaves a file or folder with this name out of its graph.
fn is_skipped(name: &str) -> bool {
    name.starts_with(['.', '_']) || ["vendor", "testdata", "node_modules"].contains(&name)
}

/// Returns the first folder at or below `start` that holds a Go file, searching breadth first. Returns `None` if there
/// is none within [`MAX_DIRECTORY_ENTRIES`].
fn find_go_folder(start: PathBuf) -> Option<PathBuf> {
    let (mut folders, mut remaining) = (VecDeque::from([start]), MAX_DIRECTORY_ENTRIES);
    while let Some(folder) = folders.pop_front() {
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            remaining = remaining.checked_sub(1)?;
            match (&*entry.file_name().to_string_lossy(), entry.file_type().is_ok_and(|kind| kind.is_dir())) {
                (name, _) if is_skipped(name) => {}
                (_, true) => folders.push_back(entry.path()),
                (name, false) if name.ends_with(".go") => return Some(folder),
                _ => {}
            }
        }
    }
    None
}
