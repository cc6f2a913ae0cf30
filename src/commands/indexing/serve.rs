//! The arguments of `gosight mcp`. The server itself is the `mcp` module, which the command line starts with these
//! arguments.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::build::{MemoryArgs, TagArgs};
use crate::commands::{Failure, ROOT_PATH};
use crate::index::RefreshQueue;
use crate::model::NoProgress;

/// Serve the commands as MCP tools, on standard input and output or over HTTP
///
/// The graph is refreshed in memory on each call, and a newer stored one is adopted. The server ends with its input, or over HTTP when it is interrupted.
#[derive(Args, Clone)]
pub struct Serve {
    /// A folder in the repository
    #[arg(id = ROOT_PATH, value_name = "PATH")]
    path: Option<PathBuf>,
    /// Store each refresh that is not degraded
    #[arg(long)]
    pub persist_refresh: bool,
    /// Offer no command that writes
    #[arg(long, conflicts_with = "persist_refresh")]
    read_only: bool,
    /// Let a call's `root` be in this folder, besides the server's worktrees and the client's roots
    #[arg(long = "allow-root", value_name = "DIR")]
    pub allowed_roots: Vec<PathBuf>,
    /// The tools to list: `core`, `all`, or commands and `run`
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "core")]
    pub tools: Vec<String>,
    /// How long a call waits for the type checker before it is answered from syntax
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    wait: u32,
    #[command(flatten)]
    pub http: HttpArgs,
    #[command(flatten)]
    tags: TagArgs,
    #[command(flatten)]
    memory: MemoryArgs,
}

#[derive(Args, Clone)]
pub struct HttpArgs {
    /// Listen at `PORT` on loopback, or at `HOST:PORT`. Clients send the bearer token in GOSIGHT_TOKEN, or else the one that is printed
    #[arg(long = "http", value_name = "ADDRESS")]
    pub address: Option<String>,
    /// Over HTTP, also offer the commands that write
    #[arg(long, requires = "address", conflicts_with = "read_only")]
    allow_write: bool,
    /// Accept requests to this host name, such as host.docker.internal, besides loopback and the address
    #[arg(long = "allow-host", value_name = "NAME", requires = "address")]
    pub allowed_hosts: Vec<String>,
    /// Accept requests from web pages of this origin, such as http://localhost:6274
    #[arg(long = "allow-origin", value_name = "URL", requires = "address")]
    pub allowed_origins: Vec<String>,
}

impl Serve {
    /// Reports whether the commands that may write are refused.
    pub fn is_read_only(&self) -> bool {
        self.read_only || self.http.address.is_some() && !self.http.allow_write
    }

    /// Returns the working folder of the tool calls that name no other.
    pub fn folder(&self, start_folder: &Path) -> PathBuf {
        let start_folder = std::path::absolute(start_folder).unwrap_or_else(|_| start_folder.to_owned());
        match &self.path {
            Some(path) => resolve_path(&start_folder, path),
            None => start_folder,
        }
    }

    /// Returns a queue that keeps the graph current, for the repository that contains `folder`.
    pub fn open(&self, folder: &Path) -> Result<Arc<RefreshQueue>, Failure> {
        let index = self.memory.open_index_at(folder, &NoProgress)?;
        Ok(RefreshQueue::new(index, self.tags.parsed(), self.persist_refresh))
    }

    /// Returns how long a call waits for the type checker before it is answered from syntax alone.
    pub fn type_check_timeout(&self) -> Duration {
        Duration::from_secs(self.wait.into())
    }
}

/// Resolves `path` against `start_folder`, or against the top of the git checkout if the path exists only there.
///
/// A client may start the server in any folder of the project, while the client's configuration gives the path from the
/// top of the checkout.
fn resolve_path(start_folder: &Path, path: &Path) -> PathBuf {
    let from_start = start_folder.join(path);
    if let Some(git_top) = start_folder.ancestors().find(|folder| folder.join(".git").exists()) {
        let from_top = git_top.join(path);
        if from_top.exists() && !from_start.exists() {
            return from_top;
        }
    }
    from_start
}
