//! An overlay's files, put where `go` and the helper can read them.
//!
//! `go list -overlay` covers all but `vendor/modules.txt` and a module whose
//! folder is gone. For those, the staged files are filled out with links to the
//! rest of the checkout, and `go` is run among them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::cache::Cache;
use crate::model::{base_name, folder_of};
use crate::platform::link;
use crate::repo::{EntryKind, Root};

pub struct Stage {
    _folder: TempDir,
    /// The folder on disk that `tree` stands for.
    top: PathBuf,
    tree: PathBuf,
    mirrored: bool,
    /// Each file on disk with what stands for it, which is empty if it is hidden.
    replaced: BTreeMap<PathBuf, PathBuf>,
}

impl Stage {
    /// `None` if the root is as on disk.
    pub fn new(root: &Root, cache: &Cache) -> io::Result<Option<Self>> {
        let files: Vec<_> = root.replacements().filter(|(path, _)| EntryKind::is_build_input(path)).collect();
        if files.is_empty() {
            return Ok(None);
        }
        let needs_mirror = |path: &str| match base_name(path) {
            "go.mod" | "go.work" => !root.absolute(folder_of(path)).is_dir(),
            name => name == "modules.txt",
        };
        Self::of(root, cache, &files, files.iter().any(|(path, _)| needs_mirror(path))).map(Some)
    }

    /// Stages some files, and hides those without bytes.
    pub(super) fn of(root: &Root, cache: &Cache, files: &[(&str, Option<&[u8]>)], mirrored: bool) -> io::Result<Self> {
        let folder = cache.temporary_folder()?;
        let stage = Self {
            top: root.git_top().unwrap_or(root.path()).to_owned(),
            tree: dunce::canonicalize(folder.path())?.join("tree"),
            mirrored,
            replaced: BTreeMap::new(),
            _folder: folder,
        };
        let mut replaced = BTreeMap::new();
        for &(path, bytes) in files {
            let (real, staged) = (root.absolute(path), stage.staged(&root.absolute(path)));
            if !real.starts_with(&stage.top) {
                return Err(io::Error::other(format!("{path} is outside the checkout")));
            }
            staged.parent().map_or(Ok(()), fs::create_dir_all)?;
            bytes.map_or(Ok(()), |bytes| fs::write(&staged, bytes))?;
            replaced.insert(real, if bytes.is_some() { staged } else { PathBuf::new() });
        }
        if stage.mirrored {
            stage.mirror(&stage.top, &replaced)?;
        }
        Ok(Self { replaced, ..stage })
    }

    fn mirror(&self, folder: &Path, replaced: &BTreeMap<PathBuf, PathBuf>) -> io::Result<()> {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if self.staged(&path).is_dir() {
                self.mirror(&path, replaced)?;
            } else if !replaced.contains_key(&path) && !path.ends_with(".git") {
                link(&path, &self.staged(&path))?;
            }
        }
        Ok(())
    }

    /// Where a file of the overlay is.
    pub fn staged(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.top).map_or_else(|_| path.to_owned(), |inner| self.tree.join(inner))
    }

    /// How `go` must be told of a path.
    pub fn for_go(&self, path: PathBuf) -> PathBuf {
        if self.mirrored { self.staged(&path) } else { path }
    }

    /// The reverse of [`Self::for_go`].
    pub fn unstaged(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.tree).map_or_else(|_| path.to_owned(), |inner| self.top.join(inner))
    }

    /// What `go list -overlay` must be told.
    pub fn replaced(&self) -> BTreeMap<PathBuf, PathBuf> {
        if self.mirrored { BTreeMap::new() } else { self.replaced.clone() }
    }
}
