//! Has `go list -compiled` translate the files that import "C".

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Oracle, Plan, Unit, process};
use crate::model::{base_name, join};
use crate::repo::tokens::{TokenKind, tokens};

#[derive(Clone, Debug, Default)]
pub struct Translation {
    /// By the name of the file that the user wrote.
    pub rewritten: FxHashMap<String, PathBuf>,
    /// The declarations that stand for C's.
    pub glue: Vec<PathBuf>,
}

/// Translates units of one invocation in one run.
pub fn translate(oracle: &Oracle, plan: &Plan, units: &[usize]) -> Vec<Result<Translation, String>> {
    let invocation = &plan.invocations[plan.units[units[0]].invocation];
    let folder = |unit: usize| oracle.root.absolute(&plan.units[unit].folder);
    let pattern = |&unit: &usize| match &plan.units[unit].import_path {
        path if path.starts_with("_/") => format!("./{}", plan.units[unit].folder),
        path => path.clone(),
    };
    let patterns: Vec<_> = units.iter().map(pattern).collect();
    let extra: Vec<_> = units.iter().flat_map(|&unit| mended_files(oracle, &plan.units[unit])).collect();
    let listed =
        invocation.run(oracle, &["-compiled", "-json=ImportPath,Dir,CompiledGoFiles,Error"], &patterns, &extra);
    let translation = |&unit: &usize| {
        let package =
            listed.as_ref()?.iter().find(|package| package.dir == folder(unit)).ok_or("`go list` left it out")?;
        if let Some(error) = &package.error {
            return Err(process::one_line(&error.err));
        }
        let mut translation = Translation::default();
        for file in package.compiled_go_files.iter().filter(|file| file.is_absolute()) {
            match source_of(file).filter(|name| plan.units[unit].cgo_files.contains(name)) {
                Some(name) => drop(translation.rewritten.insert(name, file.clone())),
                None => translation.glue.push(file.clone()),
            }
        }
        if translation.rewritten.is_empty() {
            Err("it wrote nothing; is there a C compiler?".to_owned())
        } else {
            Ok(translation)
        }
    };
    units.iter().map(|unit| translation(unit).map_err(|cause| format!("cgo failed: {cause}"))).collect()
}

/// The cgo files of a unit that `go` must see changed. No line or column moves.
fn mended_files(oracle: &Oracle, unit: &Unit) -> Vec<(String, Vec<u8>)> {
    let mut mended = Vec::new();
    for path in unit.cgo_files.iter().map(|name| join(&unit.folder, name)) {
        let Ok(original) = oracle.root.read(&path) else { continue };
        let mut text = original.clone();
        // Positions lead back to the user's file through cgo's line directives, which others would override.
        for token in tokens(&original).filter(|token| token.kind == TokenKind::Comment) {
            if token.text(&original)[2..].starts_with(b"line ") {
                text[token.start as usize + 2] = b'L';
            }
        }
        // Go's build cache does not notice an edit to an included file outside the package's folder.
        if unit.includes.iter().any(|path| oracle.root.absolute(path).exists()) {
            text.extend(format!("\n// includes {}\n", oracle.root.stamp_of_files(&unit.includes)).bytes());
        }
        if text != original {
            mended.push((path, text));
        }
    }
    mended
}

/// A rewritten file names its source in a line directive, right after the header.
fn source_of(file: &Path) -> Option<String> {
    let text = String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned();
    let path = text.lines().take(5).find_map(|line| line.strip_prefix("//line ")?.strip_suffix(":1:1"))?;
    Some(base_name(&path.replace('\\', "/")).to_owned())
}
