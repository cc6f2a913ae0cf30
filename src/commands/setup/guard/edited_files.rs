//! Finds the Go files that a tool call wrote or deleted, and the repositories that they belong to.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::event::{HookEvent, first_string};
use super::scope::has_modules;
use crate::repo::Root;

/// The tools that edit files. VS Code runs a hook after every tool, so the installed matchers cannot be relied on.
const EDIT_TOOLS: [&str; 10] = [
    // Claude Code and Cursor
    "Edit",
    "MultiEdit",
    "Write",
    "Delete",
    // Codex and VS Code
    "apply_patch",
    // VS Code
    "create_file",
    "editFiles",
    "insert_edit_into_file",
    "multi_replace_string_in_file",
    "replace_string_in_file",
];
const PATH_KEYS: [&str; 3] = ["file_path", "filePath", "path"];
/// The keys of lists whose items are paths, or objects with a path.
const LIST_KEYS: [&str; 2] = ["files", "replacements"];
const PATCH_KEYS: [&str; 2] = ["command", "input"];
/// The starts of the lines that name a file in the patch format of `apply_patch`.
const PATCH_HEADERS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// The Go files of one repository that a tool call edited.
pub struct EditedFiles {
    pub root: Root,
    /// Relative to the root.
    pub paths: Vec<String>,
}

/// Returns the edited Go files that are in a Go module, by repository. It is empty if the tool call is no edit.
pub fn edited_files(event: &HookEvent) -> Vec<EditedFiles> {
    let mut repositories: Vec<EditedFiles> = Vec::new();
    if !event.json["tool_name"].as_str().is_some_and(|name| EDIT_TOOLS.contains(&name)) {
        return repositories;
    }
    for path in named_paths(&event.json["tool_input"]).into_iter().filter(|path| path.ends_with(".go")) {
        let Some((root, path)) = locate(&event.working_folder.join(path), &event.working_folder) else { continue };
        match repositories.iter_mut().find(|known| known.root.path() == root.path()) {
            Some(known) => known.paths.push(path),
            None => repositories.push(EditedFiles { root, paths: vec![path] }),
        }
    }
    repositories
}

/// Returns the paths in the input of an editing tool.
fn named_paths(input: &Value) -> Vec<&str> {
    let mut paths = Vec::from_iter(first_string(input, &PATH_KEYS));
    for item in LIST_KEYS.iter().filter_map(|key| input[key].as_array()).flatten() {
        paths.extend(item.as_str().or_else(|| first_string(item, &PATH_KEYS)));
    }
    for line in first_string(input, &PATCH_KEYS).unwrap_or_default().lines() {
        paths.extend(PATCH_HEADERS.iter().find_map(|header| line.trim().strip_prefix(header)));
    }
    paths
}

/// Returns the root of a file's repository, and the file's path from there. The file and its folder may be deleted.
///
/// Returns `None` if the file is in no module, or is in `testdata`, where a module is often broken on purpose.
fn locate(file: &Path, working_folder: &Path) -> Option<(Root, String)> {
    let folder = file.ancestors().skip(1).find(|folder| folder.is_dir())?;
    let root = Root::find(folder).ok()?;
    let file = dunce::canonicalize(folder).ok()?.join(file.strip_prefix(folder).ok()?);
    let top: PathBuf = match root.git_top() {
        Some(top) => top.to_owned(),
        None => dunce::canonicalize(working_folder).ok()?,
    };
    let is_test_data = file.strip_prefix(top).is_ok_and(|path| path.iter().any(|name| name == "testdata"));
    if is_test_data || !has_modules(&root) {
        return None;
    }
    let path = root.relative(&file);
    Some((root, path))
}
