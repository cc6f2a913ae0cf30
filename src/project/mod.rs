//! [`Project`]: a repository's code graph at one moment, with the results that queries derive from it and share.
//!
//! Commands, rules and refactorings take a [`Project`] and return typed results. They never refresh the graph, and they
//! get the call graph and the other derived graphs from the project, so that they share one copy of each.

mod call_chains; // chains of calls between symbols
mod dead_code; // dead code over all platforms
mod derived; // caches the call graph, the reach graph and the tested nodes
mod direct_edges; // the calls and references from one declaration to one symbol
mod document; // YAML, JSON and TOML with the lines of their keys
mod file_usage; // the users of a file, and its risky declarations
#[cfg(test)]
pub mod fixture; // a temporary Go repository for tests
mod metrics_snapshot; // measures the architecture, and compares two measurements
mod outside_go; // uses of symbols in templates and linker flags
mod relations; // the callers, callees, tests and dependents of one symbol
mod saved; // keeps derived graphs between commands
mod service; // sets up the search for routes, SQL, settings, errors and taint
pub mod settings; // compares the settings that are read with those that files set
mod sql_files; // the tables that migrations define, and sqlc's queries
mod text_files; // lists and reads the files that define settings and tables
mod type_flow; // the targets of dynamic calls, and the dependencies' bodies

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use self::derived::{DerivedGraphs, get_or_build};
use crate::graph::dispatch::TargetPolicy;
use crate::graph::ref_graph::RefGraph;
use crate::graph::sources::Sources;
use crate::graph::{self, reach};
use crate::index::{self, Index, Snapshot};
use crate::model::{CancelToken, Digest, ExcludedFile, FileId, Freshness, GraphState, Precision, SymbolId};
use crate::repo::config::{self, Config};
use crate::repo::git::{self, Git};
use crate::store::{self, Graph};

pub use call_chains::{ChainQuery, ChainStop};
pub use derived::DerivedCache;
pub use direct_edges::DirectEdge;
pub use file_usage::DeclRisk;
pub use metrics_snapshot::{GOD_OBJECT_THRESHOLD, MetricsDiff};
pub use relations::RelationFinder;
pub use service::configured_function;
pub use sql_files::{SchemaSource, SqlFiles};

/// Why a query about a project could not run. Errors in the Go code are never the reason.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the graph does not match the files as they are now")]
    StaleGraph,
    #[error("a view is not compared with revisions here; use `gosight diff`")]
    ViewHasNoHistory,
    #[error(transparent)]
    Config(#[from] config::ConfigError),
    #[error(transparent)]
    Index(#[from] index::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        Self::Index(error.into())
    }
}

impl From<graph::Error> for Error {
    fn from(error: graph::Error) -> Self {
        Self::Index(error.into())
    }
}

impl From<git::Error> for Error {
    fn from(error: git::Error) -> Self {
        Self::Index(error.into())
    }
}

/// A code graph, together with the files that it was built from.
pub struct Project<'a> {
    /// Access to the files that the graph was built from, and to the cache and the Go toolchain.
    pub index: Index<'a>,
    /// How precise and how fresh the graph is.
    pub state: GraphState,
    /// The files are those of a saved view (a named overlay of file contents), and not those of the working tree.
    pub is_view: bool,
    derived: Arc<DerivedGraphs>,
    /// What the query's flags ask for. See [`Self::target_policy`].
    requested_policy: TargetPolicy,
    /// `Err` with the cause if gosight.toml cannot be read.
    is_closed_by_config: OnceLock<std::result::Result<bool, String>>,
    excluded_files: OnceLock<Vec<ExcludedFile>>,
    other_platforms: OnceLock<Vec<Graph>>,
    checkout_files: OnceLock<Vec<String>>,
}

impl<'a> Project<'a> {
    pub fn new(index: Index<'a>, snapshot: Snapshot) -> Self {
        Self::with_derived(index, snapshot.state, DerivedGraphs::of(snapshot.graph).into())
    }

    /// Like [`Self::new`], but shares the derived graphs with the other requests to a server.
    pub fn cached(index: Index<'a>, snapshot: Snapshot, cache: &DerivedCache) -> Self {
        Self::with_derived(index, snapshot.state, cache.get(snapshot.graph))
    }

    /// Returns a project that shares this project's graph but reads other files. Those files must give the same graph,
    /// as a revision with the same Go sources does.
    pub fn with_files(&self, index: Index<'a>) -> Self {
        Self::with_derived(index, self.state.clone(), self.derived.clone()).with_policy(self.requested_policy)
    }

    /// Returns a project with the same files and policy, and another graph of them.
    fn with_graph(&self, derived: Arc<DerivedGraphs>) -> Self {
        Self { is_view: self.is_view, derived, ..self.with_files(self.index.clone()) }
    }

    fn with_derived(index: Index<'a>, state: GraphState, derived: Arc<DerivedGraphs>) -> Self {
        Self {
            index,
            state,
            is_view: false,
            derived,
            requested_policy: TargetPolicy::default(),
            is_closed_by_config: OnceLock::new(),
            excluded_files: OnceLock::new(),
            other_platforms: OnceLock::new(),
            checkout_files: OnceLock::new(),
        }
    }

    /// Drops the project without waiting for its graphs to be freed.
    pub fn close(self) {
        index::drop_in_background((self.derived, self.index.into_files()));
    }

    pub fn graph(&self) -> &Graph {
        &self.derived.graph
    }

    /// Reports whether `graph` is the very object that this project holds, and not merely an equal graph.
    pub fn owns(&self, graph: &Graph) -> bool {
        std::ptr::eq(self.graph(), graph)
    }

    /// Returns the cancellation token that long traversals and solvers check.
    pub fn cancel_token(&self) -> CancelToken<'a> {
        self.index.cancel_token()
    }

    /// Reports whether the graph matched the files when the snapshot was taken.
    pub fn is_current(&self) -> bool {
        self.state.freshness == Freshness::Current
    }

    /// Fails unless the graph matches the files. A query that reads both the graph and the files needs them to agree.
    pub fn require_current(&self) -> Result<()> {
        if self.is_current() { Ok(()) } else { Err(Error::StaleGraph) }
    }

    /// Returns a file's bytes, or `None` if the file is unreadable or has changed since the graph was built.
    pub fn read_source(&self, file: FileId) -> Option<Vec<u8>> {
        self.source_reader()(file)
    }

    /// Returns [`Self::read_source`] as a function that threads can share.
    pub fn source_reader(&self) -> impl Fn(FileId) -> Option<Vec<u8>> + Sync {
        let (graph, root) = (self.graph(), &self.index.root);
        move |file| {
            let file = graph.file(file);
            root.read(&file.path).ok().filter(|bytes| Digest::of_bytes(bytes) == file.content_digest)
        }
    }

    pub fn config(&self) -> Result<Config<'_>> {
        Ok(Config::read(&self.index.root)?)
    }

    /// Opens the git repository. Fails for a saved view, which has no history.
    pub fn git(&self) -> Result<Git<'_>> {
        if self.is_view {
            return Err(Error::ViewHasNoHistory);
        }
        Ok(Git::open(&self.index.root)?)
    }

    /// Returns the reference graph with the targets of dynamic calls that the project's policy follows.
    pub fn call_graph(&self) -> graph::Result<&RefGraph<'_>> {
        self.derived.call_graph(self.target_policy(), |graph| self.load_call_graph(graph))
    }

    /// Returns the reference graph that decides which code a test reaches. See [`reach`].
    pub fn reach_graph(&self) -> graph::Result<&RefGraph<'_>> {
        self.derived.reach_graph(|graph| self.load_reach_graph(graph))
    }

    /// Returns the call graph and the reach graph, building them in parallel.
    pub fn call_and_reach_graphs(&self) -> graph::Result<(&RefGraph<'_>, &RefGraph<'_>)> {
        let (calls, reach) = rayon::join(|| self.call_graph(), || self.reach_graph());
        Ok((calls?, reach?))
    }

    /// Returns the reach graph of any graph. It is shared if the graph is the project's.
    pub fn reach_graph_of<'g>(&'g self, graph: &'g Graph) -> graph::Result<Cow<'g, RefGraph<'g>>> {
        if self.owns(graph) {
            Ok(Cow::Borrowed(self.reach_graph()?))
        } else {
            Ok(Cow::Owned(reach::reach_graph(graph, |_| false, self.cancel_token())?))
        }
    }

    /// Returns, for each node of the reach graph, whether any test reaches it.
    pub fn tested_nodes(&self) -> graph::Result<&[bool]> {
        Ok(get_or_build(&self.derived.tested_nodes, || self.load_tested_nodes())?)
    }

    /// Reports whether any test reaches a symbol.
    pub fn is_tested(&self, id: &SymbolId) -> graph::Result<bool> {
        let tested = self.tested_nodes()?;
        Ok(self.reach_graph()?.find(id).is_some_and(|node| tested[node]))
    }

    /// Returns the outlines of the files that the graph's build constraints leave out.
    pub fn excluded_files(&self) -> &[ExcludedFile] {
        if let Some(known) = self.excluded_files.get() {
            return known;
        }
        let left_out = self.index.excluded_files(self.graph());
        self.excluded_files.get_or_init(|| left_out)
    }

    /// Returns the files that git does not ignore, except vendored ones.
    pub fn checkout_files(&self) -> &[String] {
        self.checkout_files.get_or_init(|| self.index.root.checkout_files())
    }

    /// Returns the declarations and imports of the files of every platform.
    pub fn sources(&self) -> store::Result<Sources<'_>> {
        Sources::new(self.graph(), self.excluded_files())
    }

    /// Returns a graph for each other platform that compiles files which this graph's build constraints exclude. The
    /// list is empty if the graph is stale, or if types were asked for and no file passed the type checker.
    pub fn other_platforms(&self) -> Result<&[Graph]> {
        if let Some(known) = self.other_platforms.get() {
            return Ok(known);
        }
        if !self.is_current() || self.state.precision == Precision::Fallback {
            return Ok(&[]);
        }
        let graphs = self.index.other_platform_graphs(self.graph())?;
        Ok(self.other_platforms.get_or_init(|| graphs))
    }
}

#[cfg(test)]
mod tests {
    use super::fixture::Fixture;
    use super::*;
    use crate::model::CancelledCall;
    use crate::services::routes;

    #[test]
    fn derived_graphs_are_built_once_for_a_snapshot() {
        let fixture = Fixture::shop();
        let index = fixture.project().index;
        let (snapshot, cache) = (index.snapshot(&index::GraphRequest::Current).unwrap(), DerivedCache::default());
        let [first, second] = [(); 2].map(|()| Project::cached(index.clone(), snapshot.clone(), &cache));
        assert!(std::ptr::eq(first.call_graph().unwrap(), second.call_graph().unwrap()));
        assert!(std::ptr::eq(first.reach_graph().unwrap(), second.reach_graph().unwrap()));

        fixture.edit("store/store.go", "Ping", "Pong");
        let edited = Project::cached(index.clone(), index.snapshot(&index::GraphRequest::Current).unwrap(), &cache);
        let has_pong =
            |project: &Project| project.call_graph().unwrap().find(&"example.com/shop/store::Pong".into()).is_some();
        assert!(has_pong(&edited) && !has_pong(&first));
    }

    #[test]
    fn a_cancelled_call_gets_an_error_and_no_partial_answer() {
        let fixture = Fixture::shop();
        let project = fixture.project_for(&CancelledCall);
        assert!(matches!(project.call_graph(), Err(graph::Error::Cancelled(_))));
        let routes = project.query_service(&project.config().unwrap(), |service| Ok(routes::all(service)));
        assert!(matches!(routes, Err(Error::Index(index::Error::Cancelled))));
    }
}
