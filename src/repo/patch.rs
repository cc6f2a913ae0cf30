//! Unified diffs: applied in memory, and written for `git apply`.
//!
//! Line ends, spaces before them, a byte order mark and a missing last newline
//! do not decide whether a patch applies, since none of them makes or mends an error.

use std::collections::BTreeMap;

use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchSet};
use diffy::{DiffOptions, Line, Patch, PatchFormatter};

use super::{Overlay, Root};
use crate::model::{below, folder_of};

/// A larger patch is refused.
pub const MAX_PATCH_SIZE: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the patch is no unified diff: {0}")]
    Malformed(String),
    #[error("the patch leaves the root: {0}")]
    Outside(String),
    #[error("the patch does not apply to {0}: {1}")]
    Rejected(String, String),
}

/// Text as UTF-8 with plain line ends. PowerShell's `>` writes UTF-16.
fn plain(bytes: &[u8]) -> String {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => wide(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
    text.lines().map(|line| line.trim_end().replace('\u{feff}', "") + "\n").collect()
}

/// The files as a patch leaves them.
pub fn apply(root: &Root, patch: &[u8]) -> Result<Overlay, Error> {
    // `git format-patch` ends with a signature, whose mark has a space at its end.
    let text = plain(patch);
    let mail = text.rfind("\n--\n").filter(|&at| text.starts_with("From ") && text[at..].lines().count() <= 4);
    let lines = text[..mail.map_or(text.len(), |at| at + 1)].split_inclusive('\n');
    let text: String = lines.filter(|line| !line.starts_with("\\ ")).collect();
    let is_git = text.lines().any(|line| line.starts_with("diff --git "));
    let options = if is_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    let mut applier = Applier {
        root,
        text: &text,
        is_git,
        has_prefixes: !text.lines().any(lacks_prefixes),
        overlay: Overlay::default(),
    };
    if text.trim().is_empty() {
        return Err(Error::Malformed("it is empty".to_owned()));
    }
    for file in PatchSet::parse(&text, options) {
        applier.file(&file.map_err(|error| Error::Malformed(error.to_string()))?)?;
    }
    Ok(applier.overlay)
}

/// Whether a line is a header of `git diff --no-prefix`.
fn lacks_prefixes(line: &str) -> bool {
    let halves = line.strip_prefix("diff --git ").and_then(|paths| paths.split_at_checked(paths.len() / 2));
    halves.is_some_and(|(old, new)| new.strip_prefix(' ') == Some(old))
}

/// What is left of two paths without the folders that `diff -r` compared.
fn shared_tail<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    let tails = [new].into_iter().chain(new.match_indices('/').map(|(at, _)| &new[at + 1..]));
    let is_shared = |tail: &&str| old.strip_suffix(*tail).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    tails.filter(|_| old != new).find(is_shared)
}

struct Applier<'a> {
    root: &'a Root,
    text: &'a str,
    has_prefixes: bool,
    /// Its paths start at the git top, and those of other diffs at the root.
    is_git: bool,
    overlay: Overlay,
}

impl Applier<'_> {
    fn read(&self, path: &str) -> Result<Vec<u8>, Error> {
        let bytes = match self.overlay.get(path) {
            Some(bytes) => bytes.map(<[u8]>::to_vec).ok_or_else(|| std::io::ErrorKind::NotFound.into()),
            None => self.root.read(path),
        };
        bytes.map_err(|error| Error::Rejected(path.to_owned(), error.to_string()))
    }

    fn exists(&self, path: &str) -> bool {
        self.overlay.get(path).map_or_else(|| self.root.exists(path), |bytes| bytes.is_some())
    }

    /// A path of the patch from the root. Of its readings, one that names a file is best, then one in a folder.
    fn locate(&self, written: &str, prefixed: bool) -> Result<String, Error> {
        let stripped = written
            .split_once('/')
            .filter(|(first, _)| prefixed && self.has_prefixes && (self.is_git || first.len() == 1 && *first != "."));
        let spellings = stripped.map(|(_, rest)| rest).into_iter().chain([written]);
        let mut bases = [self.root.path(), self.root.git_top().unwrap_or(self.root.path())];
        bases.rotate_left(self.is_git.into());
        let from_root = |path: &std::path::Path| self.root.relative(&self.root.absolute(&path.to_string_lossy()));
        let readings: Vec<_> =
            spellings.flat_map(|path| bases.map(|base| from_root(&base.join(path.replace('\\', "/"))))).collect();
        let inside = || readings.iter().filter(|path| below(path, "").is_some() && !path.starts_with('/'));
        let path = inside()
            .find(|path| self.exists(path))
            .or_else(|| readings[..2].iter().find(|path| inside().any(|other| other == *path)))
            .filter(|_| !written.split(['/', '\\']).any(|part| part == ".."))
            .ok_or_else(|| Error::Outside(written.to_owned()))?;
        let mut folder = folder_of(path);
        while self.root.absolute(folder).symlink_metadata().is_err() {
            folder = folder_of(folder);
        }
        match self.root.confines(folder) && !self.root.absolute(path).is_symlink() {
            true => Ok(path.clone()),
            false => Err(Error::Outside(format!("{written} is reached through a link"))),
        }
    }

    /// The file that a pair of paths means.
    fn locate_changed(&self, original: &str, modified: &str) -> Result<String, Error> {
        // One side of `diff -u x.go.orig x.go` is a scratch copy.
        let [target, source] = [modified, original].map(|path| self.locate(path, original != modified));
        if let Some(path) = [&target, &source].into_iter().flatten().find(|path| self.exists(path)) {
            return Ok(path.clone());
        }
        // Of `diff -uN absent/x.go pkg/x.go`, the second is the path.
        let is_placed = |path: &String| {
            let first = modified.split('/').next().unwrap_or_default();
            path == modified && self.root.absolute(first).is_dir()
        };
        match shared_tail(original, modified) {
            Some(tail) if !target.as_ref().is_ok_and(is_placed) => self.locate(tail, false),
            _ => target,
        }
    }

    /// Whether `diff -N` has marked a newer side as missing, by the time 0 in some zone.
    fn is_dated_absent(&self, modified: &str) -> bool {
        let header = format!("\n+++ {modified}\t");
        let mut after = self.text.split_once(&header).map_or("", |(_, after)| after).lines();
        after.next().is_some_and(|date| date.starts_with("1970-01-01") || date.starts_with("1969-12-31"))
            && after.next().is_some_and(|hunk| hunk.ends_with(" +0,0 @@"))
    }

    fn file(&mut self, file: &FilePatch<str>) -> Result<(), Error> {
        // As for `git apply`, the commit of a submodule changes no file.
        if is_of_submodule(file) {
            return Ok(());
        }
        let (from, to) = match file.operation() {
            FileOperation::Create(path) => (None, Some(self.locate(path, true)?)),
            FileOperation::Delete(path) => (Some(self.locate(path, true)?), None),
            FileOperation::Modify { original, modified } => {
                let path = self.locate_changed(original, modified)?;
                (Some(path.clone()), Some(path).filter(|_| !self.is_dated_absent(modified)))
            }
            FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
                (Some(self.locate(from, false)?), Some(self.locate(to, false)?))
            }
        };
        let name = to.as_ref().or(from.as_ref()).cloned().unwrap_or_default();
        if matches!(file.new_mode(), Some(FileMode::Symlink)) {
            return Err(Error::Outside(format!("{name} would be a link")));
        } else if from != to && to.as_ref().is_some_and(|to| self.exists(to)) {
            return Err(Error::Rejected(name, "it exists already".to_owned()));
        }
        // `diff -N` spells a new file as a change to an empty one.
        let is_new = |path: &String| {
            let hunks = file.patch().as_text().map_or(&[][..], Patch::hunks);
            !self.exists(path) && matches!(hunks, [only] if only.old_range().start() == 0)
        };
        let before = match &from {
            // A copy is of the file as it was, whatever the same patch does to it.
            Some(path) if file.operation().is_copy() && self.root.exists(path) => {
                self.root.read(path).map_err(|error| Error::Rejected(path.clone(), error.to_string()))?
            }
            Some(path) if !is_new(path) => self.read(path)?,
            _ => Vec::new(),
        };
        let after = match file.patch().as_text().filter(|patch| !patch.hunks().is_empty()) {
            Some(patch) => {
                let before = plain(&before);
                diffy::apply(&before, patch).map_err(|_| Error::Rejected(name, mismatch(&before, patch)))?.into_bytes()
            }
            None => before,
        };
        if let Some(from) = from.filter(|_| !file.operation().is_copy()) {
            self.overlay.put(&from, None);
        }
        if let Some(to) = to {
            self.overlay.put(&to, Some(after));
        }
        Ok(())
    }
}

fn is_of_submodule(file: &FilePatch<str>) -> bool {
    let is_commit = |line: &Line<'_, str>| matches!(line, Line::Delete(text) | Line::Insert(text) if text.starts_with("Subproject commit "));
    let hunks = file.patch().as_text().map_or(&[][..], Patch::hunks);
    matches!(hunks, [only] if only.lines().iter().all(is_commit))
}

/// Says which hunk is not found, and where the file first departs from it.
fn mismatch(text: &str, patch: &Patch<str>) -> String {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    for (hunk, number) in patch.hunks().iter().zip(1..) {
        let kept = |line: &Line<'_, str>| {
            if let Line::Context(text) | Line::Delete(text) = line { Some((*text).to_owned()) } else { None }
        };
        let expected: Vec<_> = hunk.lines().iter().filter_map(kept).collect();
        let differing = expected
            .iter()
            .zip(hunk.old_range().start().max(1)..)
            .find(|(text, at)| lines.get(at - 1) != Some(&text.as_str()));
        if let Some((wanted, at)) =
            differing.filter(|_| !lines.windows(expected.len()).any(|window| window == expected))
        {
            let found =
                lines.get(at - 1).map_or("nothing".to_owned(), |line| format!("{:?}", line.trim_end_matches('\n')));
            return format!(
                "hunk {number} expects {:?} at line {at}, which has {found}",
                wanted.trim_end_matches('\n')
            );
        }
    }
    "its hunks overlap".to_owned()
}

/// The diff from a tree to an overlay that only changes its files.
pub fn write(root: &Root, overlay: &Overlay) -> Result<String, Error> {
    let mut out = Vec::new();
    // git patches no link, so a linked Go file is changed at its target.
    let real = |path: &str| root.link_target(path).unwrap_or_else(|| path.to_owned());
    let files: BTreeMap<_, _> = overlay.iter().map(|(path, after)| (real(path), after)).collect();
    for (path, &after) in &files {
        let before = root.read(path).map_err(|error| Error::Rejected(path.to_owned(), error.to_string()))?;
        let (old, new) = (format!("a/{}", root.git_path(path)), format!("b/{}", root.git_path(path)));
        let mut options = DiffOptions::new();
        options.set_original_filename(old.clone()).set_modified_filename(new.clone());
        out.extend(format!("diff --git {old} {new}\n").bytes());
        let patch = options.create_patch_bytes(&before, after.unwrap_or_default());
        // Writing to a vector cannot fail.
        let _ = PatchFormatter::new().suppress_blank_empty(false).write_patch_into(&patch, &mut out);
    }
    Ok(String::from_utf8_lossy(&out).into_owned())
}
