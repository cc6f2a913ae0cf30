//! Finds a file of settings whose name is nearly gosight.toml. gosight does not read such a file, so a verdict would
//! pass over its rules.

use std::fs;

use super::{ConfigError, ConfigFile, NAME};
use crate::model::{base_name, join_path};
use crate::repo::Root;

/// The folders, from the root, in which other tools keep their settings.
const OTHER_FOLDERS: [&str; 3] = [".config", ".github", ".gosight"];
/// The extensions of files of settings, besides `toml` and its misspellings.
const EXTENSIONS: [&str; 6] = ["yml", "yaml", "json", "ini", "conf", "cfg"];
/// The keys that tell settings in JSON from an answer that was saved as gosight.json.
const SECTIONS: [&str; 8] = ["boundaries", "layers", "check", "bindings", "datalog", "routes", "gate", "flow"];

/// Reports whether a path looks like one that was meant for gosight's settings.
fn is_near_name(path: &str) -> bool {
    let name = base_name(path).to_lowercase();
    let name = name.trim().trim_start_matches(['.', '_']);
    let name = name.strip_suffix(".txt").unwrap_or(name).replace(".toml.toml", ".toml");
    let Some((stem, extension)) = name.split_once('.') else { return name == "gosightrc" };
    let is_typo_of = |word: &str, meant: &str| strsim::damerau_levenshtein(word, meant) <= 1;
    let has_near_stem =
        is_typo_of(stem, "gosight") || stem == "gosightrc" || stem == "config" && path.starts_with(".gosight/");
    has_near_stem && (is_typo_of(extension, "toml") || EXTENSIONS.contains(&extension))
}

/// Reports whether a file may hold settings. An empty file does not, nor does JSON without any section.
fn may_hold_settings(root: &Root, path: &str) -> bool {
    let Ok(Some(file)) = ConfigFile::read(root, path) else {
        return root.absolute(path).symlink_metadata().is_ok_and(|entry| !entry.is_dir());
    };
    if !path.to_lowercase().ends_with(".json") {
        return !file.is_blank();
    }
    let object = file.json::<serde_json::Value>().unwrap_or_default();
    SECTIONS.iter().any(|section| object.get(section).is_some())
}

/// Fails if the root, or a folder in which other tools keep settings, has settings under a near name.
pub(super) fn refuse(root: &Root) -> Result<(), ConfigError> {
    let mut paths = Vec::new();
    for folder in [""].into_iter().chain(OTHER_FOLDERS) {
        // A link may lead out of the repository.
        if !folder.is_empty() && root.absolute(folder).is_symlink() {
            continue;
        }
        let entries = fs::read_dir(root.absolute(folder)).into_iter().flatten().flatten();
        paths.extend(entries.map(|entry| join_path(folder, &entry.file_name().to_string_lossy())));
    }
    // A file system that ignores case opens Gosight.toml as gosight.toml.
    let ignores_case = root.is_file(NAME) && paths.iter().all(|path| path != NAME);
    let is_read = |path: &str| path == NAME || ignores_case && path.eq_ignore_ascii_case(NAME);
    let misnamed = paths.iter().filter(|path| !is_read(path) && is_near_name(path) && may_hold_settings(root, path));
    match misnamed.min() {
        Some(path) => Err(ConfigError {
            file: path.clone(),
            line: 0,
            message: format!("its settings would not be applied; move them to {NAME}, at the root"),
        }),
        None => Ok(()),
    }
}
