//! Refreshes the stored graph (the index of a repository) for a command, while holding the lock of the graph's folder.
//! If the folder cannot be written, a query gets its graph in memory, and `gosight build` fails.
//!
//! To publish a graph is to make it the stored one, which other processes then read.

use super::driver::{self, RefreshJob};
use super::refresh::{Refresh, Refreshed};
use super::{Error, GraphRequest, Index, Snapshot, StoredGraph, drop_in_background, new_snapshot};
use crate::model::{Attempt, AttemptOutcome, BuildSettings, Freshness};
use crate::repo::{PausedUpdate, Scan, Trust};
use crate::store::{self, Graph, Lock};

/// A refresh that replaces the stored graph.
struct Publication<'a> {
    index: &'a Index<'a>,
    settings: &'a BuildSettings,
    /// Whether the user ran `gosight build`, which must store its graph or fail.
    is_explicit: bool,
    /// The lock, or the reason why the graph cannot be written, in which case it is made in memory.
    lock: Result<Lock, store::Error>,
    /// The stored graph, whose facts are reused. `None` if there is none or it is unusable.
    base: Option<&'a StoredGraph>,
    /// The repository's files, with their digests.
    scan: Scan,
    /// The rest of the update of `scan`, which the first pass completes.
    paused: Option<PausedUpdate>,
    /// Why the stored graph could not be reused, if there was a stored graph.
    rebuilt_because: Option<String>,
}

impl RefreshJob for Publication<'_> {
    type Output = Refreshed;

    fn run_pass(&mut self) -> Result<Refreshed, Error> {
        let refresh = Refresh {
            index: self.index,
            settings: self.settings,
            context_hashes: &self.index.environment.context_hashes(self.settings),
            is_explicit: self.is_explicit,
            lock: self.lock.as_ref().ok(),
            base: self.base.map(|(graph, provenance)| (graph, provenance)),
            variant: None,
        };
        match self.paused.take() {
            Some(paused) => refresh.run_during_scan(&mut self.scan, paused),
            None => refresh.run(&mut self.scan),
        }
    }

    fn rescan(&mut self, _: &str, pass: usize) -> bool {
        // After the second failure, read every file: an edit may leave its stamp (size and times) as it was.
        self.scan.update(&self.index.root, if pass == 1 { Trust::Stamps } else { Trust::Nothing });
        true
    }

    fn drop_base(&mut self, cause: &Error) -> bool {
        if self.base.take().is_none() {
            return false;
        }
        if let Error::Store(damage) = cause {
            self.rebuilt_because = Some(damage.to_string());
        }
        true
    }

    fn stop_writing(&mut self, cause: store::Error) -> Result<(), store::Error> {
        if self.is_explicit || self.lock.is_err() {
            return Err(cause);
        }
        self.lock = Err(cause);
        Ok(())
    }
}

impl Index<'_> {
    /// Refreshes and publishes the graph. `stored` and `scan` are the graph and the files as the caller read them
    /// before taking the lock, and `paused` is the rest of the update of `scan`.
    pub(super) fn refresh(
        &self,
        request: &GraphRequest,
        mut stored: Result<Option<StoredGraph>, store::Error>,
        mut scan: Scan,
        mut paused: Option<PausedUpdate>,
    ) -> Result<Snapshot, Error> {
        let is_explicit = matches!(request, GraphRequest::Build(_));
        if stored.as_ref().is_ok_and(Option::is_none) && !scan.has_go_files() {
            return Err(Error::NoGoFiles(self.root.path().to_owned()));
        }
        let mut has_waited = false;
        let lock = self.folder.lock(|| {
            has_waited = true;
            self.progress.stage("waiting for another gosight", 0);
        });
        // The new graph starts as a copy of the published one, which another process may have replaced by now.
        let opened_graph = match &stored {
            Ok(Some((graph, _))) => Some(graph),
            _ => None,
        };
        if has_waited || self.folder.has_published_since(opened_graph) {
            (stored, scan, paused) = (self.stored(), self.scan(), None);
            if let (GraphRequest::Current, Ok(stored)) = (request, &mut stored)
                && let Some((graph, _)) =
                    stored.take_if(|(_, provenance)| self.is_current(provenance, &scan) && !provenance.is_retry_due())
            {
                return Ok(new_snapshot(graph, Freshness::Current, AttemptOutcome::NotNeeded.into()));
            }
        }
        let settings = match request {
            GraphRequest::Build(settings) => settings.clone(),
            _ => self.settings(),
        };
        if is_explicit && let Ok(Some((graph, _))) = &stored {
            stored = graph.verify().and(stored);
        }
        let mut rebuilt_because = stored.as_ref().err().map(store::Error::to_string);
        if matches!(request, GraphRequest::Rebuild) {
            rebuilt_because.get_or_insert_with(|| "a part of the stored graph is damaged".to_owned());
        }
        let stored = stored.ok().flatten();
        let base = if matches!(request, GraphRequest::Rebuild) { None } else { stored.as_ref() };
        if is_explicit && let Err(unwritable) = lock {
            return Err(unwritable.into());
        }
        let mut job =
            Publication { index: self, settings: &settings, is_explicit, lock, base, scan, paused, rebuilt_because };
        let outcome = driver::drive(&mut job);
        let Publication { lock, scan, rebuilt_because, .. } = job;
        if is_explicit
            && outcome.is_ok()
            && let Ok(lock) = &lock
        {
            self.folder.keep_baseline(lock, scan.source_fingerprint())?;
        }
        let published = |graph: Graph, stats| {
            let refresh = Attempt {
                outcome: AttemptOutcome::Succeeded,
                diagnostic: rebuilt_because.map(|cause| format!("rebuilt because {cause}")).unwrap_or_default(),
            };
            let mut snapshot =
                Snapshot { stats, files: Some(scan.into()), ..new_snapshot(graph, Freshness::Current, refresh) };
            snapshot.state.persistence = match &lock {
                Ok(_) => AttemptOutcome::Succeeded.into(),
                Err(cause) => Attempt::failed(cause),
            };
            Ok(snapshot)
        };
        match (outcome, stored) {
            (Ok(Refreshed::Built(graph, stats)), superseded) => {
                drop_in_background(superseded);
                published(*graph, stats)
            }
            (Ok(Refreshed::Patched(patch, stats)), Some((base, _))) => published(patch.apply(base), stats),
            (Ok(Refreshed::Kept(cause)), Some((graph, _))) => {
                Ok(new_snapshot(graph, Freshness::Current, Attempt::failed(cause)))
            }
            // A query falls back to the stale graph, if that graph is for the right platform and tags.
            (Err(cause), Some((graph, _)))
                if matches!(request, GraphRequest::Current)
                    && graph.catalog.target == self.environment.target(&settings) =>
            {
                Ok(new_snapshot(graph, Freshness::Stale, Attempt::failed(cause)))
            }
            (outcome, _) => Err(outcome.err().unwrap_or_else(|| Error::NoGraph(self.root.path().to_owned()))),
        }
    }
}
