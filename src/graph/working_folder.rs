//! Converts the paths that a user types to paths from the repository's root.

use std::path::{Path, PathBuf};

use crate::model::join_path;

/// The folder in which a command was typed.
#[derive(Clone)]
pub struct WorkingFolder {
    /// The folder's path from the repository's root.
    pub path: String,
    /// The canonical path of that root.
    root: Option<PathBuf>,
}

impl WorkingFolder {
    /// The repository's root, for a name that a file of settings gives. No absolute path is inside it.
    pub const ROOT: &Self = &Self { path: String::new(), root: None };

    /// `root` must be canonical, and `path` relative to it.
    pub fn new(root: &Path, path: String) -> Self {
        Self { path, root: Some(root.to_owned()) }
    }

    /// Converts a path that is relative to this folder, or absolute and inside the repository, to one from the root.
    pub fn resolve(&self, typed: &str) -> String {
        match self.below_root(Path::new(typed)) {
            Some(rest) => root_relative_path("", &rest.to_string_lossy()),
            None => root_relative_path(&self.path, typed),
        }
    }

    /// Returns what follows the root in an absolute path, which may reach the root through a symbolic link.
    fn below_root<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let root = self.root.as_ref()?;
        if !path.is_absolute() {
            return None;
        }
        let is_root = |folder: &&Path| dunce::canonicalize(folder).is_ok_and(|canonical| canonical == *root);
        path.strip_prefix(path.ancestors().find(is_root)?).ok()
    }
}

/// Converts a path that is relative to `folder` to a path from the repository's root, resolving `.` and `..`.
pub fn root_relative_path(folder: &str, path: &str) -> String {
    let joined = join_path(folder, &path.replace('\\', "/"));
    let mut parts: Vec<&str> = Vec::new();
    for part in joined.split('/').filter(|part| !part.is_empty() && *part != ".") {
        if part == ".." && parts.last().is_some_and(|last| *last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}
