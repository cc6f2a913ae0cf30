//! Keeps a graph (the index of a repository) in memory for a server, and refreshes it as files change.
//!
//! A file that has just changed is likely to change again while it is being type-checked or shown. So its bytes are
//! *pinned*: they are copied into memory, and both the refresh and every answer from its graph read that copy, not the
//! disk. Nothing is pinned while very many files have just changed.
//!
//! A graph is *published* if it is stored on disk, where other gosight processes read it and may replace it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::build_state::{PackageStructure, Provenance};
use super::driver::{self, RefreshJob};
use super::refresh::{Refresh, Refreshed};
use super::refresh_queue::IndexedSnapshot;
use super::variant::GraphVariant;
use super::{Error, Index, Snapshot, freshness, new_snapshot};
use crate::model::{Attempt, AttemptOutcome, BuildSettings, Completeness, GraphLocation, Precision, Progress};
use crate::repo::{ChangeWatch, Environment, Overlay, Scan, Trust};
use crate::store::{Graph, StoreFolder};

/// How long a file stays pinned after its last change.
const PIN_DURATION: Duration = Duration::from_secs(10);
/// If more files than this have changed recently, none is pinned: the cause is a checkout, not someone typing.
const MAX_PINNED: usize = 64;

/// The graph in memory, with the record of what it was built from.
struct LoadedGraph {
    graph: Arc<Graph>,
    provenance: Provenance,
    /// Whether the published graph is this graph, or a copy of it.
    is_stored: bool,
}

/// A graph in memory, with the state that is needed to keep it current.
pub struct LiveIndex {
    index: Index<'static>,
    /// Build tags that override those of the last build.
    tags: Option<Vec<String>>,
    /// Whether to publish each refreshed graph.
    persist: bool,
    /// The repository's files and their digests, as last seen on disk.
    scan: Option<Arc<Scan>>,
    /// Says whether `scan` still matches the disk.
    change_watch: ChangeWatch,
    loaded: Option<LoadedGraph>,
    /// The identifier of the graph that was published at the last check. A new value means a new published graph.
    last_edition: Option<Vec<u8>>,
    /// The settings of the last build, with `tags` applied.
    settings: BuildSettings,
    /// The paths of the pinned files, each with the time when its last change was noticed.
    changed_at: BTreeMap<String, Instant>,
    /// Whether graphs are built without the type checker.
    is_syntax_only: bool,
}

impl LiveIndex {
    pub fn new(index: Index<'static>, tags: Option<Vec<String>>, persist: bool) -> Self {
        Self {
            index,
            tags,
            persist,
            scan: None,
            change_watch: ChangeWatch::default(),
            loaded: None,
            last_edition: None,
            settings: BuildSettings::default(),
            changed_at: BTreeMap::new(),
            is_syntax_only: false,
        }
    }

    /// Returns a second live index of the same repository, which builds graphs without the type checker. Its graphs
    /// give `cause` as the reason why their packages are degraded.
    pub fn without_types(&self, cause: &str) -> Self {
        let index = Index { toolchain: Arc::new(Err(cause.to_owned()).into()), ..self.index.clone() };
        Self {
            is_syntax_only: true,
            change_watch: ChangeWatch::without_watches(),
            ..Self::new(index, self.tags.clone(), false)
        }
    }

    /// Discards the graph in memory.
    pub fn forget(&mut self) {
        self.loaded = None;
    }

    /// Updates the root, the environment, the scan and the set of pinned files, and returns the scan. It also loads a
    /// newly published graph, as [`Self::adopt_published_graph`] decides.
    fn sync_with_disk(&mut self) -> Arc<Scan> {
        if let Some(root) = self.index.root.find_if_moved() {
            self.index.folder = StoreFolder::new(root.path(), self.index.cache.seal(root.path()));
            self.index.root = root;
            (self.scan, self.loaded, self.last_edition, self.settings, self.changed_at) = Default::default();
        }
        let environment = Environment::read();
        if environment.context_hashes(&self.settings) != self.index.environment.context_hashes(&self.settings)
            && !self.is_syntax_only
        {
            self.index.toolchain = Arc::default();
        }
        self.index.environment = environment;
        let scan = self.scan.get_or_insert_with(|| self.index.folder.stamps().unwrap_or_default().into());
        if !self.change_watch.is_current(&self.index.root, scan) {
            let before = std::mem::replace(scan, Scan::clone(scan).into());
            Arc::make_mut(scan).update(&self.index.root, Trust::Stamps);
            if self.loaded.is_some() {
                for path in scan.edited_since(&before) {
                    self.changed_at.insert(path, Instant::now());
                }
            }
        }
        self.changed_at.retain(|_, time| time.elapsed() < PIN_DURATION);
        if self.changed_at.len() > MAX_PINNED {
            self.changed_at.clear();
        }
        let mut scan = scan.clone();

        if self.loaded.is_none() {
            self.settings = self.index.settings();
        }
        let edition = self.index.folder.edition();
        if edition != self.last_edition {
            self.last_edition = edition;
            if let Some(loaded) = &mut self.loaded {
                loaded.is_stored = false;
            }
            self.settings = self.index.settings();
            if let Some(new_scan) = self.adopt_published_graph(&scan) {
                scan = new_scan;
            }
        }
        self.settings.tags = self.tags.clone().or(self.settings.tags.take());
        scan
    }

    /// Loads the graph that is stored on disk, if no graph is loaded or if the stored graph is current. A degraded
    /// graph does not replace a loaded graph that is also current. After loading, it returns the scan, now set to watch
    /// that graph's dependencies.
    fn adopt_published_graph(&mut self, scan: &Scan) -> Option<Arc<Scan>> {
        if self.is_syntax_only {
            return None;
        }
        let (graph, provenance) = self.index.stored().ok().flatten()?;
        let mut new_scan = scan.clone();
        if let Ok(structure) = PackageStructure::read_head(&graph) {
            new_scan.watch(&self.index.root, &structure.plan.watched);
        }
        if let Some(loaded) = &self.loaded {
            let settings =
                BuildSettings { tags: self.tags.clone().or(self.settings.tags.clone()), ..self.settings.clone() };
            let is_current = provenance.has_sources_of(&new_scan)
                && provenance.context_hashes == self.index.environment.context_hashes(&settings);
            let is_degraded = matches!(graph.catalog.precision, Precision::Partial | Precision::Fallback);
            if !is_current || (is_degraded && self.is_current(loaded, scan)) {
                return None;
            }
        }
        self.loaded = Some(LoadedGraph { graph: graph.into(), provenance, is_stored: true });
        Some(self.scan.insert(new_scan.into()).clone())
    }

    /// Reports whether `loaded` was built from the scanned files, in the present mode and build context.
    fn is_current(&self, loaded: &LoadedGraph, scan: &Scan) -> bool {
        loaded.provenance.has_sources_of(scan)
            && loaded.provenance.settings.mode == self.settings.mode
            && loaded.provenance.context_hashes == self.index.environment.context_hashes(&self.settings)
    }

    /// Returns an index of the tree in which the recently changed files are pinned to their present contents.
    fn pinned_index(&self, mut scan: Arc<Scan>) -> Result<Index<'static>, Error> {
        let mut pins = Overlay::default();
        for path in self.changed_at.keys() {
            let Ok(bytes) = self.index.root.read(path) else { continue };
            if scan.entry(path).is_some_and(|entry| !entry.has_content(&bytes)) {
                Arc::make_mut(&mut scan).replace(path, &bytes);
            }
            if scan.entry(path).is_some() {
                pins.put(path, Some(bytes));
            }
        }
        let index = self.index.with_root(self.index.root.with_pinned(pins))?;
        Ok(Index { files: OnceLock::from(scan), settings: Some(self.settings.clone()), ..index })
    }

    /// Returns the graph in memory with its state. Returns `None` if there is no graph for the present platform and
    /// build tags.
    fn loaded_snapshot(&self, index: Index<'static>, refresh: Attempt) -> Option<IndexedSnapshot> {
        let loaded = self.loaded.as_ref()?;
        if loaded.graph.catalog.target != index.environment.target(&self.settings) {
            return None;
        }
        let is_current = self.is_current(loaded, index.files());
        let mut snapshot: Snapshot = new_snapshot(loaded.graph.clone(), freshness(is_current), refresh);
        snapshot.state.source = if loaded.is_stored { GraphLocation::Persisted } else { GraphLocation::InMemory };
        snapshot.state.persistence =
            if self.persist { AttemptOutcome::NotNeeded } else { AttemptOutcome::Disabled }.into();
        Some((index, snapshot))
    }

    /// Returns the latest graph without refreshing it, marked as current or stale.
    pub fn last(&mut self) -> Option<IndexedSnapshot> {
        let scan = self.sync_with_disk();
        self.loaded_snapshot(self.pinned_index(scan).ok()?, AttemptOutcome::Disabled.into())
    }

    /// Brings the graph up to date, publishes it if `persist` is set and the graph is not degraded, and returns it. If
    /// the refresh fails, returns the previous graph with the failure in its state, or an error if there is no usable
    /// previous graph.
    pub fn refresh(&mut self, progress: &dyn Progress) -> Result<IndexedSnapshot, Error> {
        let mut job = InMemoryRefresh { live: self, progress, pinned: None };
        let outcome = driver::drive(&mut job);
        let index = match job.pinned {
            Some(index) if !matches!(outcome, Err(Error::Cancelled)) => index,
            _ => return Err(outcome.err().unwrap_or(Error::Cancelled)),
        };
        let attempt = outcome.as_ref().map_or_else(Attempt::failed, Attempt::clone);
        let persistence = self.publish(&index);
        let no_graph = || outcome.err().unwrap_or_else(|| Error::NoGraph(self.index.root.path().to_owned()));
        let (index, mut snapshot) = self.loaded_snapshot(index, attempt).ok_or_else(no_graph)?;
        snapshot.state.persistence = persistence.unwrap_or(snapshot.state.persistence);
        Ok((index, snapshot))
    }

    /// Runs one pass of a refresh on the files of `index`, and keeps the new graph.
    fn rebuild(&mut self, index: &mut Index<'static>, progress: &dyn Progress) -> Result<Attempt, Error> {
        let (mut scan, target) = (index.files().clone(), index.environment.target(&self.settings));
        let variant = GraphVariant { target: &target, scope: None, shares_plan: false };
        let refresh = Refresh {
            index: &index.with_progress(progress),
            settings: &self.settings,
            context_hashes: &index.environment.context_hashes(&self.settings),
            is_explicit: false,
            lock: None,
            base: self.loaded.as_ref().map(|loaded| (&*loaded.graph, &loaded.provenance)),
            variant: if self.is_syntax_only { Some(&variant) } else { None },
        };
        let attempt = match refresh.run(&mut scan)? {
            Refreshed::Built(graph, _) => self.keep(*graph)?,
            Refreshed::Patched(patch, _) => {
                let graph = patch.apply_to_copy(&self.loaded.as_ref().ok_or(Error::CacheMiss)?.graph);
                self.keep(graph)?
            }
            Refreshed::Kept(cause) => Attempt::failed(cause),
        };
        // Keep the scan, which the refresh has set to watch the dependencies of the new graph.
        index.files = OnceLock::from(self.scan.insert(scan.into()).clone());
        Ok(attempt)
    }

    /// Makes `graph` the one that later calls read.
    fn keep(&mut self, graph: Graph) -> Result<Attempt, Error> {
        let provenance = graph.meta(Provenance::META_KEY)?;
        self.loaded = Some(LoadedGraph { provenance, graph: graph.into(), is_stored: false });
        Ok(AttemptOutcome::Succeeded.into())
    }

    /// Stores the graph on disk, unless it is degraded or incomplete. Returns `None` if there is nothing to do:
    /// `persist` is off, or the graph is stale or already stored.
    fn publish(&mut self, index: &Index) -> Option<Attempt> {
        let is_current = self.is_current(self.loaded.as_ref()?, index.files());
        let loaded = self.loaded.as_mut()?;
        if !self.persist || !is_current || loaded.is_stored {
            return None;
        }
        let catalog = &loaded.graph.catalog;
        if matches!(catalog.precision, Precision::Partial | Precision::Fallback)
            || catalog.completeness == Completeness::Partial
        {
            return Some(Attempt {
                outcome: AttemptOutcome::NotNeeded,
                diagnostic: "a degraded graph is not stored".to_owned(),
            });
        }
        let stored = index.folder.publish_copy(&loaded.graph, index.files());
        if stored.is_ok() {
            (loaded.is_stored, self.last_edition) = (true, index.folder.edition());
        }
        Some(stored.map_or_else(Attempt::failed, |()| AttemptOutcome::Succeeded.into()))
    }
}

/// A refresh of the graph of a [`LiveIndex`].
struct InMemoryRefresh<'a> {
    live: &'a mut LiveIndex,
    progress: &'a dyn Progress,
    /// The tree that the last pass read, with its pinned files.
    pinned: Option<Index<'static>>,
}

impl RefreshJob for InMemoryRefresh<'_> {
    type Output = Attempt;

    fn run_pass(&mut self) -> Result<Attempt, Error> {
        let live = &mut *self.live;
        self.pinned = None;
        let scan = live.sync_with_disk();
        let index = self.pinned.insert(live.pinned_index(scan)?);
        let is_up_to_date = |loaded: &LoadedGraph| {
            live.is_current(loaded, index.files()) && (live.is_syntax_only || !loaded.provenance.is_retry_due())
        };
        if live.loaded.as_ref().is_some_and(is_up_to_date) {
            return Ok(AttemptOutcome::NotNeeded.into());
        }
        live.rebuild(index, self.progress)
    }

    fn rescan(&mut self, changed: &str, _: usize) -> bool {
        // The next pass pins the file's bytes, so another edit of this file cannot make it fail.
        self.live.changed_at.insert(changed.to_owned(), Instant::now());
        true
    }

    fn drop_base(&mut self, _: &Error) -> bool {
        self.live.loaded.take().is_some()
    }
}
