//! Tells whether the sources have changed since a SCIP index was made. An index has no digests of its sources, so this
//! goes by the times of the files.

use std::path::Path;
use std::time::SystemTime;

use rustc_hash::FxHashSet;

use crate::repo::Root;

/// The folders that hold dependencies or output, and that may lack a .gitignore.
const SKIPPED_FOLDERS: [&str; 6] = ["node_modules", "vendor", "venv", "site-packages", "__pycache__", "target"];

fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().and_then(|metadata| metadata.modified()).ok()
}

/// Returns why the index at `index_path` is out of date: one of its documents is gone or newer, or so is another file
/// with the extension of a document. Returns `None` if it is current.
pub fn staleness(root: &Root, index_path: &str, documents: &[&str]) -> Option<String> {
    let made = modified(&root.absolute(index_path));
    let mut causes = Vec::new();
    for path in documents {
        match modified(&root.absolute(path)) {
            None => causes.push(format!("{path} is in {index_path} and not on disk")),
            changed if changed > made => causes.push(format!("{path} is newer than {index_path}")),
            _ => {}
        }
    }
    let extensions: FxHashSet<_> = documents.iter().filter_map(|path| Path::new(path).extension()).collect();
    let mut walk = ignore::WalkBuilder::new(root.path());
    walk.require_git(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.depth() == 0 || SKIPPED_FOLDERS.iter().all(|name| entry.file_name() != *name));
    for entry in walk.build().flatten() {
        let is_source = entry.path().extension().is_some_and(|extension| extensions.contains(extension));
        let path = root.relative(entry.path());
        if is_source && documents.binary_search(&path.as_str()).is_err() && modified(entry.path()) > made {
            causes.push(format!("{path} is newer than {index_path}"));
        }
    }
    match &causes[..] {
        [] => None,
        [only] => Some(only.clone()),
        [first, others @ ..] => Some(format!("{first}, and {} more differ", others.len())),
    }
}
