//! Gives a project the solution of type flow, and the graph that includes its dependencies' bodies.
//!
//! A solution is cached under a digest of the files' flow graphs. Those have no positions, so after an edit that changes
//! no flow, and in another worktree with the same code, it is only read back.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::derived::{DerivedGraphs, JoinedDependencies, get_or_build};
use super::{Project, Result};
use crate::dataflow::type_flow;
use crate::graph::dispatch::{FlowSource, FlowView, TargetPolicy};
use crate::graph::ref_graph::RefGraph;
use crate::graph::{self, blind};
use crate::index::{self, DependencyDetail, DependencySet, JoinedGraph};
use crate::model::{BlindSpot, BlindSpotKind, Cancelled, Digest, PackageId, Precision, TypeFlow, count_with_noun};
use crate::store::{self, Graph};

struct Solved {
    solution: TypeFlow,
    /// The environment kept a dependency from being read, so the solution must not be cached.
    is_transient: bool,
}

impl FlowSource for Project<'_> {
    fn solution(&self) -> graph::Result<&TypeFlow> {
        self.type_flow()
    }

    fn policy(&self) -> TargetPolicy {
        self.target_policy()
    }
}

impl<'a> Project<'a> {
    /// Makes the project's queries follow the targets that `policy` says, as well as those that gosight.toml says.
    pub fn with_policy(self, policy: TargetPolicy) -> Self {
        Self { requested_policy: policy, ..self }
    }

    /// Returns which targets of dynamic calls are followed. A gosight.toml that cannot be read leaves the module open
    /// to clients, which rules out less.
    pub fn target_policy(&self) -> TargetPolicy {
        let read_config = || self.config().map(|config| config.is_closed()).map_err(|error| error.to_string());
        let is_closed_by_config = *self.is_closed_by_config.get_or_init(read_config) == Ok(true);
        TargetPolicy { is_closed: self.requested_policy.is_closed || is_closed_by_config, ..self.requested_policy }
    }

    /// Returns the solution of type flow. After `build --deps` it follows values through the dependencies' bodies.
    pub fn type_flow(&self) -> graph::Result<&TypeFlow> {
        get_or_build(&self.derived.type_flow, || {
            let graph = self.graph();
            if let Some(joined) = &self.derived.joined {
                return self
                    .cached_solution(&joined.repository, &joined.wanted, || self.solve(graph, joined.is_transient));
            }
            if !index::reads_dependencies(graph)? {
                return self.cached_solution(graph, &DependencySet::None, || self.solve(graph, false));
            }
            self.cached_solution(graph, &DependencySet::All, || {
                let joined = self.join_dependencies(&DependencySet::All, DependencyDetail::Flows)?;
                self.solve(&joined.graph, joined.is_transient)
            })
        })
    }

    /// Solves type flow with the bodies of all dependencies, and returns a blind spot for each that could not be read.
    pub fn read_all_dependencies(&self) -> graph::Result<Vec<BlindSpot>> {
        let joined = self.join_dependencies(&DependencySet::All, DependencyDetail::Flows)?;
        self.cached_solution(self.graph(), &DependencySet::All, || self.solve(&joined.graph, joined.is_transient))?;
        Ok(joined.unread.iter().map(unread_dependency).collect())
    }

    fn solve(&self, graph: &Graph, is_transient: bool) -> graph::Result<Solved> {
        Ok(Solved { solution: type_flow::solve(graph, self.cancel_token())?, is_transient })
    }

    /// Returns the solution for a repository's graph with the `wanted` dependencies, from the cache or else from `solve`.
    fn cached_solution(
        &self,
        repository: &Graph,
        wanted: &DependencySet,
        solve: impl FnOnce() -> graph::Result<Solved>,
    ) -> graph::Result<TypeFlow> {
        let key = solution_key(repository, wanted)?;
        if let Some(solution) = self.index.cache.get(key) {
            return Ok(solution);
        }
        let Solved { solution, is_transient } = solve()?;
        if !is_transient {
            self.index.cache.put(key, &solution);
            self.index.cache.trim();
        }
        Ok(solution)
    }

    /// Returns the call graph of any graph, such as an older revision's. It is shared if the graph is the project's.
    pub fn call_graph_of<'g>(&'g self, graph: &'g Graph) -> graph::Result<Cow<'g, RefGraph<'g>>> {
        if self.owns(graph) {
            return Ok(Cow::Borrowed(self.call_graph()?));
        }
        let solution = self.cached_solution(graph, &DependencySet::None, || self.solve(graph, false))?;
        let flow = FlowView { solution: &solution, policy: self.target_policy() };
        Ok(Cow::Owned(RefGraph::of_calls(graph, flow, self.cancel_token())?))
    }

    /// Returns the project as the source of the flows of `graph`, or `None` if that is another revision's graph.
    pub fn flow_of(&self, graph: &Graph) -> Option<&dyn FlowSource> {
        if self.owns(graph) { Some(self) } else { None }
    }

    /// Returns the project with all its dependencies' bodies in its graph, or `None` unless it was built with `--deps`.
    pub fn with_all_dependencies(&self) -> Result<Option<Self>> {
        if self.derived.joined.is_some() || !index::reads_dependencies(self.graph())? {
            return Ok(None);
        }
        Ok(Some(self.with_graph(self.all_dependencies()?.clone())))
    }

    /// Reports whether the project's graph has the bodies of all dependencies.
    pub fn has_all_dependencies(&self) -> bool {
        self.derived.joined.as_ref().is_some_and(|joined| matches!(joined.wanted, DependencySet::All))
    }

    /// Returns the project with the bodies of some dependencies in its graph, however it was built.
    pub fn with_dependencies(&self, wanted: DependencySet) -> Result<Self> {
        Ok(self.with_graph(self.join(wanted, Arc::default())?))
    }

    fn all_dependencies(&self) -> graph::Result<&Arc<DerivedGraphs>> {
        get_or_build(&self.derived.with_dependencies, || self.join(DependencySet::All, self.derived.type_flow.clone()))
    }

    fn join(
        &self,
        wanted: DependencySet,
        type_flow: Arc<std::sync::OnceLock<TypeFlow>>,
    ) -> graph::Result<Arc<DerivedGraphs>> {
        let JoinedGraph { graph, unread, is_transient } = self.join_dependencies(&wanted, DependencyDetail::Full)?;
        let joined = JoinedDependencies { repository: self.derived.graph.clone(), wanted, unread, is_transient };
        Ok(Arc::new(DerivedGraphs::of_joined(graph, joined, type_flow)))
    }

    fn join_dependencies(&self, wanted: &DependencySet, detail: DependencyDetail) -> graph::Result<JoinedGraph> {
        match self.index.join_dependencies(self.graph(), wanted, detail) {
            Ok(joined) => Ok(joined),
            Err(index::Error::Cancelled) => Err(Cancelled.into()),
            Err(index::Error::Store(error)) => Err(error.into()),
            Err(error) => Err(store::Error::Damaged(error.to_string()).into()),
        }
    }

    /// Returns a blind spot for each dependency whose bodies were wanted and could not be read.
    pub fn unread_dependencies(&self) -> Vec<BlindSpot> {
        self.derived.joined.iter().flat_map(|joined| &joined.unread).map(unread_dependency).collect()
    }

    /// Returns the reasons why fewer targets may have been ruled out than could be, if the solution has been used.
    pub fn flow_notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.flow_fallback_note());
        if self.derived.type_flow.get().is_some()
            && let Some(Err(cause)) = self.is_closed_by_config.get()
        {
            notes.push(format!("the settings cannot be read, so `roots` is not applied: {cause}"));
        }
        notes
    }

    /// Reports whether [`Self::flow_notes`] may have something to say once the solution is loaded.
    pub(super) fn may_have_flow_notes(&self) -> bool {
        self.graph().catalog.precision != Precision::Precise || matches!(self.is_closed_by_config.get(), Some(Err(_)))
    }

    fn flow_fallback_note(&self) -> Option<String> {
        let solution = self.derived.type_flow.get()?;
        if !solution.has_unchecked_code {
            return None;
        }
        let packages = self.graph().source_files().into_iter().filter_map(|file| self.graph().package_of(file));
        let unread: FxHashSet<_> = packages.map(|package| &package.id).filter(|id| !solution.is_read(id)).collect();
        Some(format!(
            "dynamic calls lead to every target that fits in {} without full types",
            count_with_noun(unread.len(), "package")
        ))
    }
}

fn unread_dependency((package, cause): &(PackageId, String)) -> BlindSpot {
    let message = format!("its bodies could not be read: {cause}");
    BlindSpot { kind: BlindSpotKind::Dependency, file: package.to_string(), line: 0, message }
}

fn solution_key(repository: &Graph, wanted: &DependencySet) -> store::Result<Digest> {
    let linked: Vec<_> = blind::directive_symbols(repository)?.into_iter().map(|(id, _)| id).collect();
    Ok(Digest::of(&("type flow", index::type_flow_key(repository, wanted)?, linked)))
}
