//! The source trees that one server answers about: its own, and the others that a call's `root` may name.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::SHUTDOWN_TIMEOUT;
use crate::commands::{Failure, FailureCode, Serve};
use crate::index::RefreshQueue;
use crate::project::DerivedCache;
use crate::repo::{Root, git};

/// The most trees that are kept beside the server's own. Each holds a graph in memory.
const MAX_OTHER_TREES: usize = 8;

/// One tree's graph, and what has been computed from it.
pub struct Tree {
    /// Keeps the graph current.
    pub refresh_queue: Arc<RefreshQueue>,
    pub derived: DerivedCache,
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.refresh_queue.stop(SHUTDOWN_TIMEOUT);
    }
}

/// Where a call runs.
#[derive(Clone)]
pub struct Place {
    pub working_folder: PathBuf,
    /// `None` for a workspace, whose repositories are read on each call.
    pub tree: Option<Arc<Tree>>,
}

struct OtherTree {
    root: PathBuf,
    tree: Arc<Tree>,
    last_used: Instant,
}

/// Why a call cannot have the root that it names.
pub enum Refusal {
    /// The folder exists, and only a root of the client could allow it.
    NotAllowed(Failure),
    Unusable(Failure),
}

pub struct Trees {
    options: Serve,
    pub own: Place,
    /// The folders of `--allow-root`, without links.
    allowed: Vec<PathBuf>,
    /// The least recently used first.
    others: Mutex<Vec<OtherTree>>,
}

fn open_tree(options: &Serve, folder: &Path) -> Result<Arc<Tree>, Failure> {
    Ok(Arc::new(Tree { refresh_queue: options.open(folder)?, derived: DerivedCache::default() }))
}

fn find_root(folder: &Path) -> Result<Root, Failure> {
    Root::find(folder).map_err(|error| crate::index::Error::NoFolder(folder.to_owned(), error).into())
}

fn canonical(folder: &Path) -> Result<PathBuf, Failure> {
    dunce::canonicalize(folder).map_err(|error| crate::index::Error::NoFolder(folder.to_owned(), error).into())
}

impl Trees {
    /// Opens the server's own tree. `start_folder` is where the server was started.
    pub fn open(options: &Serve, start_folder: &Path) -> Result<Self, Failure> {
        let working_folder = options.folder(start_folder);
        let allowed = options.allowed_roots.iter().map(|folder| canonical(&start_folder.join(folder)));
        let own = Place { tree: Some(open_tree(options, &working_folder)?), working_folder };
        Ok(Self {
            options: options.clone(),
            own,
            allowed: allowed.collect::<Result<_, _>>()?,
            others: Mutex::default(),
        })
    }

    fn others(&self) -> MutexGuard<'_, Vec<OtherTree>> {
        self.others.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the place for a call's `root`, which may be relative to the server's working folder.
    pub fn place(&self, root: &str, client_roots: &[PathBuf]) -> Result<Place, Refusal> {
        let own_root = find_root(&self.own.working_folder).map_err(Refusal::Unusable)?;
        let mut folder = canonical(&self.own.working_folder.join(root)).map_err(Refusal::Unusable)?;
        let mut allowed = [&[own_root.path().to_owned()], &self.allowed[..], client_roots].concat();
        if let Some(own_top) = own_root.git_top() {
            // In each worktree, the server's tree is the folder at the same place below the top.
            let below_top = own_root.path().strip_prefix(own_top).unwrap_or(Path::new(""));
            let is_allowed = allowed.iter().any(|other| folder.starts_with(other));
            let worktrees = match git::worktrees(own_top) {
                Err(error) if !is_allowed => return Err(Refusal::NotAllowed(error.into())),
                worktrees => worktrees.unwrap_or_default(),
            };
            for top in worktrees {
                if folder == top {
                    folder = canonical(&top.join(below_top)).map_err(Refusal::Unusable)?;
                }
                allowed.push(top.join(below_top));
            }
        }
        // The whole tree is read, and it may begin above the folder that the call names.
        let root = find_root(&folder).map_err(Refusal::Unusable)?;
        if !allowed.iter().any(|other| root.path().starts_with(other)) {
            return Err(Refusal::NotAllowed(Failure::other(
                FailureCode::RootNotAllowed,
                format!(
                    "the tree at {} is not this server's, a git worktree of it, or in a root of the client",
                    root.path().display()
                ),
                "start the server with `gosight mcp --allow-root DIR`",
            )));
        }
        let tree = if root.path() == own_root.path() {
            self.own.tree.clone()
        } else {
            Some(self.other_tree(root.path(), &folder).map_err(Refusal::Unusable)?)
        };
        Ok(Place { working_folder: folder, tree })
    }

    fn other_tree(&self, root: &Path, folder: &Path) -> Result<Arc<Tree>, Failure> {
        let mut others = self.others();
        let tree = match others.iter().position(|other| other.root == root) {
            Some(index) => others.remove(index).tree,
            None => open_tree(&self.options, folder)?,
        };
        others.push(OtherTree { root: root.to_owned(), tree: tree.clone(), last_used: Instant::now() });
        if others.len() > MAX_OTHER_TREES {
            crate::index::drop_in_background(others.remove(0));
        }
        Ok(tree)
    }

    /// Drops the other trees that no call has named for `max_idle`. A running call keeps its tree until it ends.
    pub fn release_idle(&self, max_idle: Duration) {
        let idle: Vec<_> = self.others().extract_if(.., |other| other.last_used.elapsed() >= max_idle).collect();
        drop(idle);
    }

    /// Cancels the refreshes of every tree, and waits a little for their child processes to end.
    pub fn stop(&self) {
        let others = std::mem::take(&mut *self.others());
        for tree in others.iter().map(|other| &other.tree).chain(&self.own.tree) {
            tree.refresh_queue.stop(SHUTDOWN_TIMEOUT);
        }
    }
}

/// Returns the folder that a `file:` URI names, without links. Returns `None` for any other URI or a missing folder.
pub fn folder_of_uri(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file://")?;
    let encoded = rest.strip_prefix("localhost").unwrap_or(rest);
    let path = percent_encoding::percent_decode_str(encoded).decode_utf8().ok()?;
    // On Windows, the drive letter follows the first slash.
    let below_slash = path.strip_prefix('/')?;
    dunce::canonicalize(if cfg!(windows) { below_slash } else { &path }).ok()
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;

    #[test]
    fn a_tree_is_shared_until_it_is_idle_and_then_freed() {
        let folder = tempfile::tempdir().unwrap();
        for module in ["own", "other"] {
            std::fs::create_dir(folder.path().join(module)).unwrap();
            std::fs::write(folder.path().join(module).join("go.mod"), "module m\n").unwrap();
        }
        let matches =
            Serve::augment_args(clap::Command::new("mcp")).get_matches_from(["mcp", "own", "--allow-root", "other"]);
        let trees = Trees::open(&Serve::from_arg_matches(&matches).unwrap(), folder.path()).unwrap();
        let tree_of = |root| Arc::downgrade(&trees.place(root, &[]).ok().unwrap().tree.unwrap());
        let (own, other) = (tree_of("."), tree_of("../other"));
        trees.release_idle(Duration::from_secs(3600));
        assert!(other.ptr_eq(&tree_of("../other")) && !other.ptr_eq(&own));
        trees.release_idle(Duration::ZERO);
        assert!(other.upgrade().is_none() && own.upgrade().is_some());
    }
}
