//! Keeps derived graphs beside the stored graph, so that the next command about the same files need not build them.

use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Project;
use crate::graph::dispatch::FlowSource;
use crate::graph::ref_graph::{RefGraph, SavedRefGraph};
use crate::graph::{Result, reach, untested};
use crate::index;
use crate::model::{AttemptOutcome, Digest};
use crate::store::Graph;

/// A file of the `.gosight` folder, with a digest of all that its content must have been made from.
struct SavedFile {
    name: &'static str,
    key: Digest,
}

impl Project<'_> {
    /// Returns the file for something that is derived from the project's graph and `inputs`. Returns `None` unless that
    /// is the stored graph, and decides the result without the bodies of dependencies.
    fn saved_file(&self, name: &'static str, inputs: impl Serialize) -> Result<Option<SavedFile>> {
        let (graph, catalog) = (self.graph(), &self.graph().catalog);
        let is_stored = graph.path() == Some(&self.index.folder().graph_path());
        if !is_stored || self.derived.joined.is_some() || index::reads_dependencies(graph)? {
            return Ok(None);
        }
        let facts = (catalog.graph_fingerprint, catalog.source_fingerprint, catalog.precision, &catalog.modules);
        Ok(Some(SavedFile { name, key: Digest::of(&(env!("CARGO_PKG_VERSION"), facts, inputs)) }))
    }

    fn read_saved<T: DeserializeOwned>(&self, file: Option<&SavedFile>) -> Option<T> {
        self.index.folder().read_keyed(file?.name, file?.key)
    }

    /// A failure is ignored, since the value can be built again.
    fn save(&self, file: Option<&SavedFile>, value: &impl Serialize) {
        // Two graphs may be built at once, and the second to finish would find the folder locked.
        static SAVING: Mutex<()> = Mutex::new(());
        let (_turn, folder) = (SAVING.lock(), self.index.folder());
        if let Some(file) = file
            && self.state.persistence.outcome != AttemptOutcome::Disabled
            && let Some(lock) = folder.try_lock()
        {
            let _ = folder.save_keyed(&lock, file.name, file.key, value);
        }
    }

    /// `graph` is the project's, with the lifetime that the caller needs.
    fn saved_or_built<'g>(
        &self,
        graph: &'g Graph,
        file: Option<SavedFile>,
        build: impl FnOnce() -> Result<RefGraph<'g>>,
    ) -> Result<RefGraph<'g>> {
        if let Some(saved) = self.read_saved::<SavedRefGraph>(file.as_ref()) {
            return Ok(saved.load(graph)?);
        }
        let built = build()?;
        if file.is_some() {
            self.save(file.as_ref(), &SavedRefGraph::of(&built));
        }
        Ok(built)
    }

    pub(super) fn load_call_graph<'g>(&self, graph: &'g Graph) -> Result<RefGraph<'g>> {
        let policy = self.target_policy();
        let file = self.saved_file("calls", (policy.all_targets, policy.is_closed))?;
        let refs = self.saved_or_built(graph, file, || RefGraph::of_calls(graph, self.flow()?, self.cancel_token()))?;
        // An answer has notes about the solution of type flow only if that was loaded.
        if self.may_have_flow_notes() {
            self.type_flow()?;
        }
        Ok(refs)
    }

    pub(super) fn load_reach_graph<'g>(&self, graph: &'g Graph) -> Result<RefGraph<'g>> {
        let build = || reach::reach_graph(graph, |_| false, self.cancel_token());
        self.saved_or_built(graph, self.saved_file("reach", ())?, build)
    }

    pub(super) fn load_tested_nodes(&self) -> Result<Vec<bool>> {
        let file = self.saved_file("tested", ())?;
        if let Some(saved) = self.read_saved(file.as_ref()) {
            return Ok(saved);
        }
        let tested = untested::tested_nodes(self.reach_graph()?, self, self.cancel_token())?;
        self.save(file.as_ref(), &tested);
        Ok(tested)
    }
}
