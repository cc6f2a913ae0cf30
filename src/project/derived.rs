//! Caches the in-memory graphs that are derived from one stored graph: the call graph, the reach graph, which
//! decides what a test reaches, and the solution of type flow. Each is built when a query first needs it.
//!
//! No lock is held during a build. Building runs on rayon's threads, and a thread that waits for such a lock could be
//! the one that has to finish the build. Two queries that start together may thus both build; the first result is kept.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use self_cell::self_cell;

use crate::graph::Result;
use crate::graph::dispatch::TargetPolicy;
use crate::graph::ref_graph::RefGraph;
use crate::index::{DependencySet, drop_in_background};
use crate::model::{PackageId, TypeFlow};
use crate::store::Graph;

self_cell!(
    /// A reference graph, together with the stored graph that it borrows from.
    struct OwnedRefGraph {
        owner: Arc<Graph>,
        #[covariant]
        dependent: RefGraph,
    }
);

/// How a graph with the bodies of dependencies was made.
pub struct JoinedDependencies {
    /// The graph without them.
    pub repository: Arc<Graph>,
    pub wanted: DependencySet,
    /// The wanted dependencies that stay unread, each with the cause.
    pub unread: Vec<(PackageId, String)>,
    /// One of those causes is in the environment, so nothing that is derived from the graph may be cached on disk.
    pub is_transient: bool,
}

/// A stored graph, with the results derived from it so far.
pub struct DerivedGraphs {
    pub graph: Arc<Graph>,
    /// `None` for a graph of the repository alone.
    pub joined: Option<JoinedDependencies>,
    /// Shared with `with_dependencies`, which has the same solution.
    pub type_flow: Arc<OnceLock<TypeFlow>>,
    /// After `build --deps`, the graph with the bodies of all dependencies.
    pub with_dependencies: OnceLock<Arc<DerivedGraphs>>,
    /// References, with edges to the targets of dynamic calls. There is one for each [`TargetPolicy`].
    call_graphs: [[OnceLock<OwnedRefGraph>; 2]; 2],
    /// References, with edges from types to their methods. It decides which code a test reaches.
    reach_graph: OnceLock<OwnedRefGraph>,
    /// For each node of `reach_graph`, whether any test reaches it.
    pub tested_nodes: OnceLock<Vec<bool>>,
}

/// Returns the value in a cell, building it first if the cell is empty. A failed or cancelled build leaves the cell
/// empty.
pub fn get_or_build<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(known) = cell.get() {
        return Ok(known);
    }
    let built = build()?;
    Ok(cell.get_or_init(|| built))
}

impl DerivedGraphs {
    pub fn of(graph: Arc<Graph>) -> Self {
        Self {
            graph,
            joined: None,
            type_flow: Arc::default(),
            with_dependencies: OnceLock::new(),
            call_graphs: Default::default(),
            reach_graph: OnceLock::new(),
            tested_nodes: OnceLock::new(),
        }
    }

    /// Returns the graph with the bodies of some dependencies. `type_flow` is where its solution is kept.
    pub fn of_joined(graph: Graph, joined: JoinedDependencies, type_flow: Arc<OnceLock<TypeFlow>>) -> Self {
        Self { joined: Some(joined), type_flow, ..Self::of(graph.into()) }
    }

    pub fn call_graph(
        &self,
        TargetPolicy { all_targets, is_closed }: TargetPolicy,
        build: impl FnOnce(&Graph) -> Result<RefGraph>,
    ) -> Result<&RefGraph<'_>> {
        self.ref_graph(&self.call_graphs[usize::from(all_targets)][usize::from(is_closed)], build)
    }

    pub fn reach_graph(&self, build: impl FnOnce(&Graph) -> Result<RefGraph>) -> Result<&RefGraph<'_>> {
        self.ref_graph(&self.reach_graph, build)
    }

    fn ref_graph<'a>(
        &self,
        cell: &'a OnceLock<OwnedRefGraph>,
        build: impl FnOnce(&Graph) -> Result<RefGraph>,
    ) -> Result<&'a RefGraph<'a>> {
        Ok(get_or_build(cell, || OwnedRefGraph::try_new(self.graph.clone(), |graph| build(graph)))?.borrow_dependent())
    }
}

/// Keeps the derived graphs of the latest stored graph between the requests to a server.
#[derive(Default)]
pub struct DerivedCache(Mutex<Option<Arc<DerivedGraphs>>>);

impl DerivedCache {
    /// Returns the derived graphs of `graph`. If the cache holds another graph, that entry is replaced.
    pub(super) fn get(&self, graph: Arc<Graph>) -> Arc<DerivedGraphs> {
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(derived) = latest.as_ref()
            && Arc::ptr_eq(&derived.graph, &graph)
        {
            return derived.clone();
        }
        let derived = Arc::new(DerivedGraphs::of(graph));
        if let Some(replaced) = latest.replace(derived.clone()) {
            drop_in_background(replaced);
        }
        derived
    }
}
