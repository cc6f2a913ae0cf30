use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::Overlay;
use super::stamp::Stamp;
use crate::model::{codec, folder_of};

/// A larger file is left out, and makes the graph incomplete.
pub const MAX_FILE_SIZE: u64 = 128 << 20;

/// The folder that every path of a graph is relative to.
#[derive(Clone, Debug)]
pub struct Root {
    path: PathBuf,
    git_top: Option<PathBuf>,
    /// Where the search for it started.
    start: PathBuf,
    overlay: Arc<Overlay>,
    /// Files as they were on disk a moment ago, which later edits must not disturb.
    pinned: Arc<Overlay>,
}

impl Root {
    /// Finds the nearest folder with `go.work`, else `go.mod`, else the git top,
    /// else `start`, without leaving a git worktree.
    pub fn find(start: &Path) -> io::Result<Self> {
        let start = dunce::canonicalize(start)?;
        if !start.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let has = |folder: &Path, name: &str| folder.join(name).symlink_metadata().is_ok();
        let git_top = start.ancestors().find(|folder| has(folder, ".git"));
        let within = || start.ancestors().take_while(|folder| git_top.is_none_or(|top| folder.starts_with(top)));
        let path = within()
            .find(|folder| has(folder, "go.work"))
            .or_else(|| within().find(|folder| has(folder, "go.mod")))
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

    /// A folder that is no repository, such as that of a workspace's manifest. Its path must be canonical.
    pub fn at(folder: &Path) -> Self {
        let (path, start) = (folder.to_owned(), folder.to_owned());
        Self { path, git_top: None, start, overlay: Arc::default(), pinned: Arc::default() }
    }

    /// The top of a checkout within this one, such as a submodule.
    pub(super) fn nested(&self, folder: &str) -> Self {
        let top = self.absolute(folder);
        Self { git_top: Some(top.clone()), ..Self::at(&top) }
    }

    /// Searches again, and returns the root if a `go.work`, `go.mod` or `.git` has made it another.
    pub fn moved(&self) -> Option<Self> {
        Self::find(&self.start).ok().filter(|now| now.path != self.path || now.git_top != self.git_top)
    }

    /// The same root with more files laid over it.
    pub fn with(&self, more: Overlay) -> Self {
        let mut overlay = Overlay::clone(&self.overlay);
        overlay.extend(more);
        Self { overlay: overlay.into(), ..self.clone() }
    }

    pub fn pinning(&self, files: Overlay) -> Self {
        Self { pinned: files.into(), ..self.clone() }
    }

    /// `None` if the disk decides, and `Some(None)` if the file is hidden.
    pub fn replacement(&self, path: &str) -> Option<Option<&[u8]>> {
        self.overlay.get(path).or_else(|| self.pinned.get(path))
    }

    /// Every file that is not read from the disk.
    pub fn replacements(&self) -> impl Iterator<Item = (&str, Option<&[u8]>)> {
        self.overlay.iter().chain(self.pinned.iter().filter(|(path, _)| self.overlay.get(path).is_none()))
    }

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

    /// Resolves `..` by name, as the go command does. An absolute path stays as it is.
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

    /// Spells from the root a path that is written in a file of `folder`.
    pub fn resolve(&self, folder: &str, path: &str) -> String {
        self.relative(&self.absolute(&Path::new(folder).join(path).to_string_lossy()))
    }

    /// Every Go file on disk below a folder, whatever rule skips it. No linked folder is entered.
    pub fn go_files_below(&self, folder: &str) -> impl Iterator<Item = String> {
        let mut walk = ignore::WalkBuilder::new(self.absolute(folder));
        walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git");
        let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
        files.map(|entry| self.relative(entry.path())).filter(|path| path.ends_with(".go"))
    }

    /// The files of the checkout that git does not ignore, or all if git cannot tell, but for vendored code.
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

    /// Spells an absolute path from the root, with `/` and, if need be, `..`.
    pub fn relative(&self, path: &Path) -> String {
        let shared = path.components().zip(self.path.components()).take_while(|(a, b)| a == b).count();
        if shared == 0 {
            return path.to_string_lossy().into_owned();
        }
        let up = self.path.components().skip(shared).map(|_| "..".into());
        let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
        up.chain(down).collect::<Vec<_>>().join("/")
    }

    /// Spells a path as git does.
    pub fn git_path(&self, path: &str) -> String {
        let top = self.git_top().unwrap_or(&self.path).to_owned();
        Self { path: top, ..self.clone() }.relative(&self.absolute(path))
    }

    pub fn exists(&self, path: &str) -> bool {
        let on_disk = || self.path.join(path).symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        self.replacement(path).map_or_else(on_disk, |bytes| bytes.is_some())
    }

    /// Of a regular file on disk.
    pub fn size_of(&self, path: &str) -> Option<u64> {
        self.absolute(path).symlink_metadata().ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len())
    }

    /// Whether a folder is in the root or its git checkout, through no link.
    pub fn confines(&self, folder: &str) -> bool {
        let path = self.absolute(folder);
        // A folder that only the overlay has is as safe as the one around it.
        let on_disk = path.ancestors().find(|path| path.symlink_metadata().is_ok() || !self.overlay.touches(folder));
        path.starts_with(self.git_top().unwrap_or(&self.path))
            && on_disk.is_some_and(|path| dunce::canonicalize(path).is_ok_and(|real| real == path))
    }

    /// The file that a linked Go file stands for. Only a link to another Go file inside the root is followed.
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

    /// A hash of the stamps that some files have on disk. It opens none of them.
    pub fn stamp_of_files(&self, paths: &[String]) -> u64 {
        let stamps: Vec<_> = paths.iter().map(|path| Stamp::of_path(&self.absolute(path))).collect();
        codec::quick_hash(&stamps)
    }

    /// Reads a regular file, or the [`Self::link_target`] of a link.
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

/// Follows no link in the last part of the path, and opens no FIFO or device.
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
