//! Reads what the changed `go.mod` and `go.work` files of two trees say about dependencies.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::model::base_name;
use crate::repo::{ModFile, Root};

/// The directives that choose dependencies, or that no build reads. Any other can change how all the code behaves.
const HARMLESS_VERBS: [&str; 5] = ["require", "replace", "exclude", "retract", "tool"];

/// A module that is required or replaced differently.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ModuleChange {
    pub module: String,
    /// The version and any replacement, such as `v1.2.0` or `v0.0.0 => ../fork`. `None` if the file did not name it.
    pub old: Option<String>,
    pub new: Option<String>,
}

fn is_module_file(path: &str) -> bool {
    ["go.mod", "go.work"].contains(&base_name(path))
}

fn parse(root: &Root, path: &str) -> ModFile {
    ModFile::parse(&root.read(path).unwrap_or_default())
}

/// Reports whether all that differs in a file is which dependencies it chooses, and not, say, its `go` line.
pub fn changes_only_dependencies(old: &Root, new: &Root, path: &str) -> bool {
    let others = |root| {
        let directives = parse(root, path).0.into_iter();
        directives.filter(|words| !HARMLESS_VERBS.contains(&words[0].as_str())).collect::<BTreeSet<_>>()
    };
    if is_module_file(path) { others(old) == others(new) } else { !path.ends_with(".go") }
}

/// Returns what a file says of each module.
fn versions(file: &ModFile) -> BTreeMap<&str, String> {
    let mut versions: BTreeMap<&str, String> = BTreeMap::new();
    for verb in ["require", "replace"] {
        for words in file.0.iter().filter(|words| words[0] == verb && words.len() > 2) {
            let text = versions.entry(&words[1]).or_default();
            // A replacement of another version than the required one has no effect.
            let replaced_version = words.get(3).filter(|word| *word == "=>").map(|_| &words[2]);
            match (verb, replaced_version) {
                ("require", _) => words[2].clone_into(text),
                (_, None) => text.push_str(&format!(" {}", words[2..].join(" "))),
                (_, Some(version)) if version == text || text.is_empty() => {
                    text.push_str(&format!(" {}", words[3..].join(" ")))
                }
                _ => {}
            }
        }
    }
    versions
}

/// Returns the modules that differ in any of `paths`, sorted.
pub fn changed_modules(old: &Root, new: &Root, paths: &[&str]) -> Vec<ModuleChange> {
    let mut changes = BTreeSet::new();
    for path in paths.iter().filter(|path| is_module_file(path)) {
        let (old_file, new_file) = (parse(old, path), parse(new, path));
        let (before, after) = (versions(&old_file), versions(&new_file));
        for &module in before.keys().chain(after.keys()).filter(|&module| before.get(module) != after.get(module)) {
            let version = |versions: &BTreeMap<&str, String>| versions.get(module).map(|text| text.trim().to_owned());
            changes.insert(ModuleChange { module: module.to_owned(), old: version(&before), new: version(&after) });
        }
    }
    changes.into_iter().collect()
}
