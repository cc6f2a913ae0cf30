//! Runs git. No other module starts it.
//!
//! `git diff`, `git status` and `git log` run programs that the repository's configuration names. So this module uses
//! only read-only commands that run none, such as `ls-files`, `cat-file` and `check-attr`, and forbids git to reach the
//! network.

mod conversion; // imitates git's handling of line endings, `$Id$` and LFS
mod history; // lists commits, and the files that they changed
mod tree; // compares a commit with the files on disk

use std::path::{Path, PathBuf};

use super::Root;
use super::environment::find_program;
use crate::model::NoProgress;
use crate::platform::child::{self, RunError};

pub use history::Commit;
pub use tree::{BlobIds, Checkout};

/// Why git could not answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not in a git repository")]
    NoRepository(PathBuf),
    #[error("there is no `git` on PATH")]
    NoProgram,
    #[error("git knows no commit called `{0}`")]
    UnknownRevision(String),
    /// The text says what the clone lacks.
    #[error("this clone is shallow, and {0}")]
    Shallow(String),
    /// The text is the revision that was compared with HEAD.
    #[error("`{0}` and HEAD have no commit in common")]
    Unrelated(String),
    /// The text starts with the path of the file.
    #[error("git lacks the content of {0}")]
    MissingObject(String),
    /// The git subcommand, then the first line of the cause.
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

/// Returns the git folders of the checkout whose top folder is `top`.
pub(super) fn git_dirs(top: &Path) -> GitDirs {
    let read_if_file = |path: PathBuf| if path.is_file() { std::fs::read_to_string(path).ok() } else { None };
    // In a linked worktree or a submodule, `.git` is a file that names the real folder.
    let worktree = read_if_file(top.join(".git"))
        .and_then(|text| Some(top.join(text.strip_prefix("gitdir:")?.trim())))
        .unwrap_or_else(|| top.join(".git"));
    let common = match read_if_file(worktree.join("commondir")) {
        Some(text) => worktree.join(text.trim()),
        None => worktree.clone(),
    };
    GitDirs { worktree, common }
}

/// The folders in which git keeps the data of a checkout. Both are `.git` in an ordinary clone.
pub(super) struct GitDirs {
    /// The folder with this worktree's index (`$GIT_DIR`).
    pub worktree: PathBuf,
    /// The folder that all worktrees share (`$GIT_COMMON_DIR`).
    pub common: PathBuf,
}

const LINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";

/// A file that git tracks.
pub struct IndexEntry {
    /// The path relative to the top of the checkout.
    pub path: String,
    /// git's file mode in octal, such as `100644`.
    mode: String,
    /// The hash of the file's blob, or of a submodule's commit.
    id: String,
    /// Whether the skip-worktree bit is set, as for a file outside a sparse checkout.
    pub is_sparse: bool,
}

impl IndexEntry {
    /// Parses a record of `git ls-files -t --stage`: `TAG MODE ID STAGE\tPATH`.
    fn parse(record: &str) -> Option<Self> {
        let (fields, path) = record.split_once('\t')?;
        let [tag, mode, id, _] = fields.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(Self { path: path.to_owned(), mode: mode.to_owned(), id: id.to_owned(), is_sparse: tag == "S" })
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE_MODE
    }
}

/// Returns the entries of git's index.
pub fn index_entries(top: &Path) -> Result<Vec<IndexEntry>, Error> {
    let listed = run(top, &["ls-files", "-z", "-t", "--stage"], b"")?;
    Ok(String::from_utf8_lossy(&listed).split_terminator('\0').filter_map(IndexEntry::parse).collect())
}

/// Returns the tracked files and the untracked files that are not ignored, relative to the top of the checkout.
pub fn unignored_files(top: &Path) -> Result<Vec<String>, Error> {
    let listed = run(top, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"], b"")?;
    Ok(String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned).collect())
}

/// Returns the top folders, without links, of the worktrees that share a checkout's history, its own included.
pub fn worktrees(top: &Path) -> Result<Vec<PathBuf>, Error> {
    let listed = run(top, &["worktree", "list", "--porcelain"], b"")?;
    let is_of_same_repository = |other: &PathBuf| {
        dunce::canonicalize(git_dirs(other).common).ok() == dunce::canonicalize(git_dirs(top).common).ok()
    };
    let listed = String::from_utf8_lossy(&listed);
    let tops = listed.lines().filter_map(|line| dunce::canonicalize(line.strip_prefix("worktree ")?).ok());
    // git goes on listing a deleted worktree, whose path may be another project's by now.
    Ok(tops.filter(is_of_same_repository).collect())
}

/// Runs git in `top` with `input` on its standard input, and returns its standard output.
fn run(top: &Path, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
    let failed =
        |cause: &str| Error::Failed(arguments[0].to_owned(), cause.lines().next().unwrap_or_default().to_owned());
    let mut command = child::command(&find_program("git").ok_or(Error::NoProgram)?, top);
    command.args(["-c", "core.fsmonitor=false", "-c", "i18n.logOutputEncoding=UTF-8"]).args(arguments);
    // Inside a git hook, these variables select the hook's repository and can change what a pathspec means.
    for name in ["DIR", "INDEX_FILE", "LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"] {
        command.env_remove(format!("GIT_{name}"));
    }
    // `GIT_WORK_TREE` overrides `core.worktree`, which could name any folder.
    command.env("GIT_WORK_TREE", top).envs([
        ("GIT_OPTIONAL_LOCKS", "0"),
        ("GIT_NO_LAZY_FETCH", "1"),
        ("GIT_ALLOW_PROTOCOL", ""),
    ]);
    child::output(command, input.to_vec(), child::timeout(), &NoProgress).map_err(|error| match error {
        RunError::SpawnFailed(error) => failed(&error.to_string()),
        RunError::TimedOut => failed(&format!("it gave no answer in {} s", child::timeout().as_secs_f64())),
        RunError::Failed { stderr, .. } => failed(&stderr),
    })
}

/// The git repository that contains a root.
#[derive(Clone, Copy)]
pub struct Git<'a> {
    root: &'a Root,
    /// The top folder of the checkout.
    top: &'a Path,
}

impl<'a> Git<'a> {
    pub fn open(root: &'a Root) -> Result<Self, Error> {
        Ok(Self { root, top: root.git_top().ok_or_else(|| Error::NoRepository(root.path().to_owned()))? })
    }

    fn run_text(&self, arguments: &[&str], input: &[u8]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&run(self.top, arguments, input)?).into_owned())
    }

    /// Runs a command that prints one commit id. Returns `None` if git fails without a message, which means that there
    /// is no such commit.
    fn query_commit(&self, arguments: &[&str]) -> Result<Option<CommitId>, Error> {
        match self.run_text(arguments, b"") {
            Err(Error::Failed(_, cause)) if cause.is_empty() => Ok(None),
            answer => Ok(Some(CommitId(answer?.trim().to_owned()))),
        }
    }

    pub fn is_shallow(&self) -> bool {
        git_dirs(self.top).common.join("shallow").exists()
    }

    /// Resolves a revision, such as `HEAD~2` or a branch name, to a commit.
    pub fn commit(&self, revision: &str) -> Result<CommitId, Error> {
        // git would read a leading `-` as an option, and a leading `^` as an exclusion.
        if !revision.starts_with(['-', '^'])
            && let Some(id) =
                self.query_commit(&["rev-parse", "--verify", "--quiet", &format!("{revision}^{{commit}}")])?
        {
            return Ok(id);
        }
        if self.is_shallow() {
            Err(Error::Shallow(format!("has no commit called `{revision}`")))
        } else {
            Err(Error::UnknownRevision(revision.to_owned()))
        }
    }

    /// Returns the best common ancestor of HEAD and `revision`.
    pub fn merge_base(&self, revision: &str) -> Result<CommitId, Error> {
        let (other, head) = (self.commit(revision)?, self.commit("HEAD")?);
        match self.query_commit(&["merge-base", &other.0, &head.0])? {
            Some(base) => Ok(base),
            None if self.is_shallow() => {
                Err(Error::Shallow(format!("lacks the commit where HEAD parted from `{revision}`")))
            }
            None => Err(Error::Unrelated(revision.to_owned())),
        }
    }

    /// Converts a path that git printed, which is relative to the top of the checkout, into one relative to the root.
    fn root_relative(&self, path: &str) -> String {
        if self.top == self.root.path() { path.to_owned() } else { self.root.relative(&self.top.join(path)) }
    }
}
