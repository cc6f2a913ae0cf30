//! What git knows about ignored files.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::environment::find_program;

/// The folder with this worktree's index, and the one that all worktrees share.
pub fn folders(top: &Path) -> (PathBuf, PathBuf) {
    let pointer = |file: PathBuf| file.is_file().then(|| std::fs::read_to_string(file).ok()).flatten();
    let own = pointer(top.join(".git"))
        .and_then(|text| Some(top.join(text.strip_prefix("gitdir:")?.trim())))
        .unwrap_or_else(|| top.join(".git"));
    let common = pointer(own.join("commondir")).map_or_else(|| own.clone(), |text| own.join(text.trim()));
    (own, common)
}

/// The Go and module files in the index, which no ignore pattern applies to.
/// Reading the index runs no filter, and the file system monitor is turned off.
#[expect(clippy::disallowed_methods, reason = "the one place that starts git")]
pub fn tracked_files(top: &Path) -> Vec<PathBuf> {
    let output = find_program("git").and_then(|git| {
        Command::new(git)
            .args(["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--", "*.go", "*go.mod"])
            .current_dir(top)
            .env("GIT_OPTIONAL_LOCKS", "0")
            .stdin(Stdio::null())
            .stderr(Stdio::null())
            .output()
            .ok()
    });
    let text = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    text.split_terminator('\0').map(|path| top.join(path)).collect()
}
