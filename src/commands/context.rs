//! The environment of one call of a command, which the command line or the MCP server supplies.
//!
//! [`CallContext`] hides where the code graph comes from: the command line opens and refreshes the stored graph, while
//! a server keeps a graph in memory between calls.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::shared::Caller;
use super::{Failure, Response};
use crate::graph::WorkingFolder;
use crate::index::{self, GraphRequest, Index, RefreshQueue, Snapshot};
use crate::model::Progress;
use crate::project::{DerivedCache, Project};
use crate::repo::Root;

/// The state that an MCP server shares between its calls.
#[derive(Clone, Copy)]
pub struct ServerState<'a> {
    /// The server's graph, and the queue of requests to refresh it.
    pub refresh_queue: &'a Arc<RefreshQueue>,
    /// Data computed from the graph, which later calls reuse.
    pub derived: &'a DerivedCache,
    /// How long a call waits for type checking before it settles for a graph made from syntax alone.
    pub type_check_timeout: Duration,
    /// The server is reached over HTTP.
    pub is_remote: bool,
}

/// A function that opens the destination for output that is too large to hold in an answer.
pub type OpenOutput = fn() -> Box<dyn Write>;

/// Where a command was started, who called it, and where its progress and output go.
pub struct CallContext<'a> {
    /// The working directory, where the search for the repository's root starts.
    pub working_folder: PathBuf,
    /// The caller wants JSON, so the command must not abbreviate its results for a human reader.
    pub wants_json: bool,
    /// The caller's stated purpose (`--intention`), for the log of an open session.
    pub reason: Option<&'a str>,
    pub progress: &'a dyn Progress,
    /// Sends an intermediate response, as `watch` does after a refresh. Returns false if the reader has gone.
    pub emit: &'a dyn Fn(&Response) -> bool,
    /// `None` in a server, whose standard output carries the protocol.
    pub open_output: Option<OpenOutput>,
    /// The state of the server for one repository. `None` on the command line, and in a workspace's server. A command
    /// may read standard input only on the command line.
    pub server: Option<ServerState<'a>>,
}

impl<'a> CallContext<'a> {
    pub(super) fn caller(&self) -> Caller {
        match self.server {
            None => Caller::CommandLine,
            Some(ServerState { is_remote: false, .. }) => Caller::Client,
            Some(ServerState { is_remote: true, .. }) => Caller::RemoteClient,
        }
    }

    /// Opens the index of the repository that contains the working folder, without loading a graph.
    pub(super) fn index(&self) -> Result<Index<'a>, Failure> {
        Ok(Index::open(&self.working_folder, self.progress)?)
    }

    /// Returns the index of the working tree, and a graph of that tree that satisfies `request`.
    pub(super) fn snapshot(&self, request: &GraphRequest) -> Result<(Index<'a>, Snapshot), Failure> {
        let Some(ServerState { refresh_queue, type_check_timeout, .. }) = self.server else {
            let index = self.index()?;
            return Ok(index.snapshot(request).map(|snapshot| (index, snapshot))?);
        };
        if matches!(request, GraphRequest::Rebuild) {
            refresh_queue.discard_graph();
        }
        let (index, snapshot) = match request {
            GraphRequest::Stored => refresh_queue
                .latest_without_refresh()
                .ok_or_else(|| index::Error::NoGraph(self.working_folder.clone()))?,
            _ => refresh_queue.current(type_check_timeout, self.progress)?,
        };
        Ok((index.with_progress(self.progress), snapshot))
    }

    /// Returns the project of the working tree. In a server, calls share what is computed from the graph, such as the
    /// call graph.
    pub(super) fn project(&self, request: &GraphRequest) -> Result<Project<'a>, Failure> {
        let (index, snapshot) = self.snapshot(request)?;
        Ok(match self.server {
            Some(server) => Project::cached(index, snapshot, server.derived),
            None => Project::new(index.with_files_of(&snapshot), snapshot),
        })
    }

    /// Returns the project of a saved view: a named set of files that replace those of the working tree.
    ///
    /// If the view's graph has to be built, the command line stores it and a server does not.
    pub(super) fn view(&self, name: &str) -> Result<Project<'a>, Failure> {
        let (index, snapshot) = self.index()?.view(name, self.server.is_none())?;
        let mut project = Project::new(index, snapshot);
        project.is_view = true;
        Ok(project)
    }

    /// Returns the working directory as a folder of the repository at `root`, or that root if it cannot be resolved.
    pub(super) fn working_folder_in(&self, root: &Root) -> WorkingFolder {
        let path = dunce::canonicalize(&self.working_folder).map(|folder| root.relative(&folder));
        WorkingFolder::new(root.path(), path.unwrap_or_default())
    }
}
