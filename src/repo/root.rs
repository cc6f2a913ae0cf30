//! Finds the repository's root folder, converts paths to and from it, and reads its files.
//!
//! A path in a `&str` is relative to the root and uses `/`. Reads see the overlay (contents in memory that replace
//! files on disk) first. The repository is not trusted, so symlinks and special files are mostly refused.

use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::Overlay;
use super::stamp::Stamp;
use crate::model::{codec, folder_of};

/// The size in bytes above which a file is not read, which makes the index of the repository incomplete.
pub const MAX_FILE_SIZE: u64 = 128 << 20;

/// The repository's root: the folder that every stored path is relative to.
#[derive(Clone, Debug)]
pub struct Root {
    path: PathBuf,
    /// The top folder of the git worktree that contains the root, if there is one.
    git_top: Option<PathBuf>,
    /// The folder where the search for the root started.
    start: PathBuf,
    /// The files of a revision or a patch, which replace those on disk.
    overlay: Arc<Overlay>,
    /// Copies of files that were just read from disk, so that further edits cannot change them while the index is being
    /// updated.
    pinned: Arc<Overlay>,
}

impl Root {
    /// Finds the root for `start`: the nearest folder at or above it with `go.work`, else with `go.mod`, else the top
    /// of the git worktree, else `start` itself. The search never leaves the worktree.
    pub fn find(start: &Path) -> io::Result<Self> {
        let start = dunce::canonicalize(start)?;
        if !start.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let has = |folder: &Path, name: &str| folder.join(name).symlink_metadata().is_ok();
        let git_top = start.ancestors().find(|folder| has(folder, ".git"));
        let search_folders =
            || start.ancestors().take_while(|folder| git_top.is_none_or(|top| folder.starts_with(top)));
        let path = search_folders()
            .find(|folder| has(folder, "go.work"))
            .or_else(|| search_folders().find(|folder| has(folder, "go.mod")))
            .or(git_top)
            .unwrap_or(&start);
        Ok(Self {
            path: path.to_owned(),
            git_top: git_top.map(Path::to_owned),
            start: start.clone(),
            overlay: Arc::default(),
            pinned: Arc::default(),
        })
    }

    /// Returns a root at exactly `folder`, with no git checkout, such as the folder of gosight's own manifest of
    /// several repositories. The path must be canonical.
    pub fn at(folder: &Path) -> Self {
        let (path, start) = (folder.to_owned(), folder.to_owned());
        Self { path, git_top: None, start, overlay: Arc::default(), pinned: Arc::default() }
    }

    /// Returns the root of a checkout inside this one, such as a submodule.
    pub(super) fn nested(&self, folder: &str) -> Self {
        let top = self.absolute(folder);
        Self { git_top: Some(top.clone()), ..Self::at(&top) }
    }

    /// Repeats the search for the root. Returns the new root if a `go.work`, `go.mod` or `.git` has changed the result.
    pub fn find_if_moved(&self) -> Option<Self> {
        Self::find(&self.start).ok().filter(|now| now.path != self.path || now.git_top != self.git_top)
    }

    /// Returns a copy of this root with `more` added to its overlay.
    pub fn with_overlay(&self, more: Overlay) -> Self {
        let mut overlay = Overlay::clone(&self.overlay);
        overlay.extend(more);
        Self { overlay: overlay.into(), ..self.clone() }
    }

    /// Returns a copy of this root with `files` as its pinned files.
    pub fn with_pinned(&self, files: Overlay) -> Self {
        Self { pinned: files.into(), ..self.clone() }
    }

    /// Returns a file's overlaid or pinned content: `Some(None)` if the file is deleted, and `None` if it is read from
    /// disk.
    pub fn replacement(&self, path: &str) -> Option<Option<&[u8]>> {
        self.overlay.get(path).or_else(|| self.pinned.get(path))
    }

    /// Returns every overlaid or pinned file with its content, which is `None` for a deleted file.
    pub fn replacements(&self) -> impl Iterator<Item = (&str, Option<&[u8]>)> {
        self.overlay.iter().chain(self.pinned.iter().filter(|(path, _)| self.overlay.get(path).is_none()))
    }

    /// Reports whether a file at any depth below a folder is overlaid or pinned.
    pub fn replaces_any_in(&self, folder: &str) -> bool {
        self.overlay.touches(folder) || self.pinned.touches(folder)
    }

    /// Reports whether no file is overlaid or pinned.
    pub fn is_as_on_disk(&self) -> bool {
        self.overlay.is_empty() && self.pinned.is_empty()
    }

    pub fn overlay(&self) -> &Overlay {
        &self.overlay
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn git_top(&self) -> Option<&Path> {
        self.git_top.as_deref()
    }

    /// Returns the absolute form of a path. It resolves `..` lexically, as the go command does. `path` may be absolute
    /// already.
    pub fn absolute(&self, path: &str) -> PathBuf {
        let mut absolute = PathBuf::new();
        for part in self.path.join(path).components() {
            match part {
                Component::ParentDir => drop(absolute.pop()),
                Component::CurDir => {}
                _ => absolute.push(part),
            }
        }
        absolute
    }

    /// Converts a path that is relative to `folder` into one relative to the root.
    pub fn resolve(&self, folder: &str, path: &str) -> String {
        self.relative(&self.absolute(&Path::new(folder).join(path).to_string_lossy()))
    }

    /// Returns every Go file on disk at any depth in `folder`, including ignored and hidden ones. Symlinks to folders
    /// are not followed.
    pub fn go_files_below(&self, folder: &str) -> impl Iterator<Item = String> {
        self.files_below(folder).filter(|path| path.ends_with(".go"))
    }

    /// Returns everything but folders at any depth in `folder`, as [`Self::go_files_below`] does for Go files.
    pub fn files_below(&self, folder: &str) -> impl Iterator<Item = String> {
        let mut walk = ignore::WalkBuilder::new(self.absolute(folder));
        walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git");
        let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
        files.map(|entry| self.relative(entry.path()))
    }

    /// Returns the files of the checkout that git does not ignore, or all files if git cannot list them. Anything under
    /// `vendor`, `node_modules`, `.git` or `.gosight` is left out.
    pub fn checkout_files(&self) -> Vec<String> {
        let skipped = [".git", ".gosight", "vendor", "node_modules"];
        if let Some(Ok(mut listed)) = self.git_top().map(super::git::unignored_files) {
            listed.retain(|path| !path.split('/').any(|name| name == ".." || skipped.contains(&name)));
            let top = self.relative(self.git_top().unwrap_or(&self.path));
            let paths = listed.iter().map(|path| self.resolve(&top, path));
            return paths.filter(|path| self.confines(folder_of(path))).collect();
        }
        let mut walk = ignore::WalkBuilder::new(self.git_top().unwrap_or(&self.path));
        walk.standard_filters(false);
        walk.filter_entry(move |entry| entry.depth() == 0 || !skipped.iter().any(|name| entry.file_name() == *name));
        let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let mut paths: Vec<_> = files.map(|entry| self.relative(entry.path())).collect();
        paths.sort();
        paths
    }

    /// Converts an absolute path into one relative to the root, with `/` and any `..` needed. A path on another drive
    /// stays absolute.
    pub fn relative(&self, path: &Path) -> String {
        let shared = path.components().zip(self.path.components()).take_while(|(a, b)| a == b).count();
        if shared == 0 {
            return path.to_string_lossy().into_owned();
        }
        let up = self.path.components().skip(shared).map(|_| "..".into());
        let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
        up.chain(down).collect::<Vec<_>>().join("/")
    }

    /// Converts a path into one relative to the top of the git checkout.
    pub fn git_path(&self, path: &str) -> String {
        let top = self.git_top().unwrap_or(&self.path).to_owned();
        Self { path: top, ..self.clone() }.relative(&self.absolute(path))
    }

    /// Reports whether `path` is a regular file, with the overlay applied. A folder or a symlink is not one.
    pub fn is_file(&self, path: &str) -> bool {
        let on_disk = || self.path.join(path).symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        self.replacement(path).map_or_else(on_disk, |bytes| bytes.is_some())
    }

    /// Returns the size in bytes of a regular file on disk, ignoring the overlay.
    pub fn size_of(&self, path: &str) -> Option<u64> {
        self.absolute(path).symlink_metadata().ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len())
    }

    /// Reports whether `folder` is inside the root or its git checkout, with no symlink in its path.
    pub fn confines(&self, folder: &str) -> bool {
        let path = self.absolute(folder);
        // A folder that exists only in the overlay is judged by its nearest ancestor on disk.
        let on_disk = path.ancestors().find(|path| path.symlink_metadata().is_ok() || !self.overlay.touches(folder));
        path.starts_with(self.git_top().unwrap_or(&self.path))
            && on_disk.is_some_and(|path| dunce::canonicalize(path).is_ok_and(|real| real == path))
    }

    /// Returns the target of a symlinked Go file. Returns `None` unless the target is a Go file inside the root.
    pub fn link_target(&self, path: &str) -> Option<String> {
        let link = self.absolute(path);
        if !path.ends_with(".go") || !link.is_symlink() {
            return None;
        }
        let target = dunce::canonicalize(link).ok()?;
        let is_go_file = target.extension().is_some_and(|extension| extension == "go") && target.is_file();
        if !is_go_file || !target.starts_with(&self.path) {
            return None;
        }
        Some(self.relative(&target))
    }

    /// Returns a hash of the `stat` data of some files on disk, without opening them.
    pub fn stamp_of_files(&self, paths: &[String]) -> u64 {
        let stamps: Vec<_> = paths.iter().map(|path| Stamp::of_path(&self.absolute(path))).collect();
        codec::quick_hash(&stamps)
    }

    /// Reads a regular file, or the [`Self::link_target`] of a symlink, with the overlay applied.
    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if let Some(bytes) = self.replacement(path) {
            return bytes.map(<[u8]>::to_vec).ok_or_else(|| io::ErrorKind::NotFound.into());
        }
        read_regular_file(&self.path.join(path)).or_else(|error| match self.link_target(path) {
            Some(target) => self.read(&target),
            None => Err(error),
        })
    }
}

/// Reads a file of at most [`MAX_FILE_SIZE`] bytes. It refuses a FIFO, a device, and a symlink as the last component of
/// the path.
pub(super) fn read_regular_file(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.symlink_metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    } else if metadata.len() > MAX_FILE_SIZE {
        return Err(io::Error::other(format!("larger than {} MiB", MAX_FILE_SIZE >> 20)));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    fs::File::open(path)?.take(MAX_FILE_SIZE).read_to_end(&mut bytes)?;
    Ok(bytes)
}
