//! The only code that starts git.
//!
//! `git diff`, `git status` and `git log` run programs that a repository's
//! configuration names, so only commands that read the index and the objects
//! are used, and none of them may reach the network.

mod conversion;
mod history;
mod tree;

use std::path::{Path, PathBuf};

use super::Root;
use super::environment::find_program;
use crate::model::Quiet;
use crate::platform::child::{self, Mishap};

pub use history::Commit;
pub use tree::{BlobIds, Checkout};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not in a git repository")]
    NoRepository(PathBuf),
    #[error("there is no `git` on PATH")]
    NoProgram,
    #[error("git knows no commit called `{0}`")]
    UnknownRevision(String),
    #[error("this clone is shallow, and {0}")]
    Shallow(String),
    #[error("`{0}` and HEAD have no commit in common")]
    Unrelated(String),
    #[error("git lacks the content of {0}")]
    MissingObject(String),
    #[error("`git {0}` failed: {1}")]
    Failed(String, String),
}

/// A commit's full hash.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct CommitId(String);

impl CommitId {
    pub fn full(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        self.0.get(..12).unwrap_or(&self.0)
    }
}

/// The folder with this worktree's index, and the one that all worktrees share.
pub fn folders(top: &Path) -> (PathBuf, PathBuf) {
    let pointer = |file: PathBuf| file.is_file().then(|| std::fs::read_to_string(file).ok()).flatten();
    let own = pointer(top.join(".git"))
        .and_then(|text| Some(top.join(text.strip_prefix("gitdir:")?.trim())))
        .unwrap_or_else(|| top.join(".git"));
    let common = pointer(own.join("commondir")).map_or_else(|| own.clone(), |text| own.join(text.trim()));
    (own, common)
}

const LINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";

/// A file that git tracks.
pub struct IndexEntry {
    /// From the top of the checkout.
    pub path: String,
    mode: String,
    id: String,
    /// git does not expect it on disk, as in a sparse checkout.
    pub is_sparse: bool,
}

impl IndexEntry {
    /// Reads `TAG MODE ID STAGE\tPATH`.
    fn parse(record: &str) -> Option<Self> {
        let (fields, path) = record.split_once('\t')?;
        let [tag, mode, id, _] = fields.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(Self { path: path.to_owned(), mode: mode.to_owned(), id: id.to_owned(), is_sparse: tag == "S" })
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE_MODE
    }
}

pub fn index_entries(top: &Path) -> Result<Vec<IndexEntry>, Error> {
    let listed = run(top, &["ls-files", "-z", "-t", "--stage"], b"")?;
    Ok(String::from_utf8_lossy(&listed).split_terminator('\0').filter_map(IndexEntry::parse).collect())
}

/// The files that are tracked, or are not ignored, from the top of the checkout.
pub fn unignored_files(top: &Path) -> Result<Vec<String>, Error> {
    let listed = run(top, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"], b"")?;
    Ok(String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned).collect())
}

fn run(top: &Path, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
    let failed =
        |cause: &str| Error::Failed(arguments[0].to_owned(), cause.lines().next().unwrap_or_default().to_owned());
    let mut command = child::command(&find_program("git").ok_or(Error::NoProgram)?, top);
    command.args(["-c", "core.fsmonitor=false", "-c", "i18n.logOutputEncoding=UTF-8"]).args(arguments);
    // A hook's environment names one repository, and can change what a path means.
    for name in ["DIR", "INDEX_FILE", "LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"] {
        command.env_remove(format!("GIT_{name}"));
    }
    // `core.worktree` could name any folder.
    command.env("GIT_WORK_TREE", top).envs([
        ("GIT_OPTIONAL_LOCKS", "0"),
        ("GIT_NO_LAZY_FETCH", "1"),
        ("GIT_ALLOW_PROTOCOL", ""),
    ]);
    child::output(command, input.to_vec(), child::timeout(), &Quiet).map_err(|mishap| match mishap {
        Mishap::Unstarted(error) => failed(&error.to_string()),
        Mishap::TimedOut => failed(&format!("it gave no answer in {} s", child::timeout().as_secs_f64())),
        Mishap::Failed { stderr, .. } => failed(&stderr),
    })
}

/// The repository around a root.
#[derive(Clone, Copy)]
pub struct Git<'a> {
    root: &'a Root,
    top: &'a Path,
}

impl<'a> Git<'a> {
    pub fn open(root: &'a Root) -> Result<Self, Error> {
        Ok(Self { root, top: root.git_top().ok_or_else(|| Error::NoRepository(root.path().to_owned()))? })
    }

    fn text(&self, arguments: &[&str], input: &[u8]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&run(self.top, arguments, input)?).into_owned())
    }

    /// `None` if git says no, which it does without a word.
    fn ask(&self, arguments: &[&str]) -> Result<Option<CommitId>, Error> {
        match self.text(arguments, b"") {
            Err(Error::Failed(_, cause)) if cause.is_empty() => Ok(None),
            answer => Ok(Some(CommitId(answer?.trim().to_owned()))),
        }
    }

    pub fn is_shallow(&self) -> bool {
        folders(self.top).1.join("shallow").exists()
    }

    pub fn commit(&self, revision: &str) -> Result<CommitId, Error> {
        let found = match revision.starts_with(['-', '^']) {
            true => None,
            false => self.ask(&["rev-parse", "--verify", "--quiet", &format!("{revision}^{{commit}}")])?,
        };
        found.ok_or_else(|| match self.is_shallow() {
            true => Error::Shallow(format!("has no commit called `{revision}`")),
            false => Error::UnknownRevision(revision.to_owned()),
        })
    }

    /// Where HEAD parted from a revision.
    pub fn merge_base(&self, revision: &str) -> Result<CommitId, Error> {
        let (other, head) = (self.commit(revision)?, self.commit("HEAD")?);
        self.ask(&["merge-base", &other.0, &head.0])?.ok_or_else(|| match self.is_shallow() {
            true => Error::Shallow(format!("lacks the commit where HEAD parted from `{revision}`")),
            false => Error::Unrelated(revision.to_owned()),
        })
    }

    /// A path that git printed, from the root.
    fn rooted(&self, path: &str) -> String {
        if self.top == self.root.path() { path.to_owned() } else { self.root.relative(&self.top.join(path)) }
    }
}
