//! Keeps the graph current. The graph is the stored index of a repository's declarations, references and calls.
//!
//! A *refresh* finds the files that changed and analyses them with both *tiers*: the syntax tier (tree-sitter) and the
//! oracle (`go list`, and go/types in a Go helper process). It merges their results and *publishes* the new graph,
//! which means that it replaces the stored one.
//!
//! A *scan* is the list of the repository's files with their digests. A *stamp* is a file's size and times, by which a
//! scan avoids reading unchanged files. An *overlay* replaces the contents of some files in memory. The *build context*
//! is GOOS, GOARCH, the build tags and the rest of the environment that affects `go`.

mod account; // says of each Go file whether it was checked, skipped or missed
mod api; // compares the exported API of two graphs
mod body_edits; // a refresh whose cost does not grow with the repository
mod build_inputs; // says how `go build` uses a file that is not the repository's Go source
mod build_state; // the stored records of how a graph was built
mod degradation; // finds the files that did not type-check, and why
mod dependencies; // searches the source of dependencies
mod dependency_files; // compares the files of two builds' dependencies
mod driver; // the retry loop of a refresh
mod early_check; // checks the first edit that a scan finds, while the scan goes on
mod edited_folders; // finds the folders whose files or imports have changed
mod editing; // what the helper needs to make a refactoring
mod errors_only; // type-checks folders only for their compile errors
mod excluded_files; // outlines the files that build constraints exclude
mod layout; // assigns files to packages, and resolves imports
mod live_index; // keeps a server's graph in memory
mod merge; // merges the results of both tiers, file by file
mod parts; // encodes one file's facts for storage
mod platforms; // builds graphs for other platforms and build tags
mod publication; // refreshes the stored graph under its lock
mod refresh; // one pass of a refresh
mod refresh_queue; // lets a server's callers share refreshes
mod revision; // opens a git commit or an earlier build
mod shards; // reads the function bodies of dependencies
mod shared_plans; // plans that serve many questions, to save runs of `go list`
mod staleness; // lists what has changed since a graph was built
mod summaries; // makes the value-flow graphs of functions on demand
mod variant; // builds in-memory graphs of overlays and of other platforms
mod views; // saves and opens named copies of the sources

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use self::build_state::Provenance;
use crate::cache::Cache;
use crate::model::{
    Attempt, AttemptOutcome, BuildSettings, BuildTarget, CancelToken, DegradedPackage, Freshness, GraphLocation,
    GraphState, Precision, Progress,
};
use crate::oracle::{Gather, IdleHelper, Interrupted, MemoryLimits, Oracle, OverlayDir, Toolchain};
use crate::repo::{Environment, Modules, PausedUpdate, Root, Scan, Trust, git};
use crate::store::{self, Graph, StoreFolder};

pub use account::GoFileStatus;
pub use build_inputs::BuildInputs;
pub use dependencies::{DependencyFiles, DependencySources};
pub use dependency_files::{BuiltDependencies, ChangedPackage};
pub use layout::package_ids;
pub use refresh_queue::RefreshQueue;
pub use revision::Revision;
pub use shards::{DependencyDetail, DependencySet, JoinedGraph, reads_dependencies, type_flow_key};
pub use staleness::{BuildOrigin, StaleInput, StaleInputKind};
pub use summaries::Summarizer;
pub use variant::FolderSet;

/// The stack size of worker threads. It is enough for the syntax tier's deepest recursion in an unoptimised build.
pub const STACK_BYTES: usize = 64 << 20;

/// Why gosight could not produce a graph. An error in the Go code itself only degrades the graph.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} cannot be opened: {1}")]
    NoFolder(PathBuf, std::io::Error),
    #[error("there is no folder to keep a cache in: {0}")]
    NoCache(std::io::Error),
    #[error("there is no Go file to index under {0}")]
    NoGoFiles(PathBuf),
    #[error("build constraints leave out every Go file for {0}")]
    NothingSelected(BuildTarget),
    #[error("there is no graph of {0}")]
    NoGraph(PathBuf),
    /// The file at this path changed between being scanned and being read.
    #[error("{0} keeps changing during the build")]
    SourceChanged(String),
    /// A result that should be in the cache is missing or damaged.
    #[error("the cache loses what is written to it")]
    CacheMiss,
    /// The Go toolchain is not available, for the given reason.
    #[error("nothing can be type-checked: {0}")]
    NoChecker(String),
    #[error("the call was cancelled")]
    Cancelled,
    #[error("gosight failed, by a fault of its own: {0}")]
    Internal(String),
    /// The error of a refresh that several callers waited for.
    #[error(transparent)]
    Shared(Arc<Error>),
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error(transparent)]
    View(#[from] store::ViewError),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl From<Interrupted> for Error {
    fn from(cause: Interrupted) -> Self {
        match cause {
            Interrupted::SourceChanged(path) => Self::SourceChanged(path),
            Interrupted::Cancelled => Self::Cancelled,
        }
    }
}

/// How much work a refresh had to do.
#[derive(Clone, Debug, Default)]
pub struct RefreshStats {
    /// The number of source files whose facts were kept from the previous graph.
    pub reused_files: usize,
    /// The number of folders in which some source file got new facts.
    pub rebuilt_packages: usize,
    /// The repository's folders that were type-checked.
    pub checked_folders: Vec<String>,
}

/// A graph, and how far it can be trusted: its precision and freshness.
#[derive(Clone)]
pub struct Snapshot {
    pub graph: Arc<Graph>,
    pub state: GraphState,
    /// The work of the refresh that made `graph`. It is filled in only when a command refreshes the stored graph.
    pub stats: RefreshStats,
    /// The files that `graph` was found to match, if a command has just scanned them.
    files: Option<Arc<Scan>>,
}

impl Snapshot {
    /// Returns the snapshot of a graph that needed no refresh, such as that of a revision or of an earlier build.
    pub fn of(graph: Graph, freshness: Freshness) -> Self {
        new_snapshot(graph, freshness, AttemptOutcome::NotNeeded.into())
    }
}

/// How [`Index::snapshot`] should get its graph.
#[derive(Clone, Debug)]
pub enum GraphRequest {
    /// Build and store a graph with these settings, as `gosight build` does.
    Build(BuildSettings),
    /// Refresh the stored graph if it is stale, with the settings of the last build.
    Current,
    /// Build a graph without reusing the stored one, which has turned out to be damaged.
    Rebuild,
    /// Like `Current`, but read every file, to notice an edit that left the file's stamp unchanged.
    Recheck,
    /// Return the stored graph even if it is stale, as `--no-refresh` asks.
    Stored,
}

/// A handle on one source tree, from which graphs are built. The tree is the repository, possibly with an overlay.
#[derive(Clone)]
pub struct Index<'a> {
    pub root: Root,
    pub cache: Arc<Cache>,
    /// The environment variables and other settings that affect `go`.
    pub environment: Environment,
    pub limits: MemoryLimits,
    /// Keeps the helper process alive between refreshes, in a server.
    idle_helper: Option<Arc<IdleHelper>>,
    /// The folder that holds the stored graph.
    folder: StoreFolder,
    progress: &'a dyn Progress,
    /// The root's overlay, written to a temporary folder for `go` and the helper to read.
    overlay_dir: Option<Arc<OverlayDir>>,
    /// The scan that [`Self::files`] returns, made on first use.
    files: OnceLock<Arc<Scan>>,
    /// Overrides the settings of the last build.
    settings: Option<BuildSettings>,
    /// The Go toolchain, or why there is none. It is found on first use.
    toolchain: Arc<OnceLock<Result<Toolchain, String>>>,
}

/// The published graph, with the record of what it was built from.
type StoredGraph = (Graph, Provenance);

impl<'a> Index<'a> {
    /// Returns the index of the repository that contains the folder `start`.
    pub fn open(start: &Path, progress: &'a dyn Progress) -> Result<Self, Error> {
        let root = Root::find(start).map_err(|error| Error::NoFolder(start.to_owned(), error))?;
        Ok(Self::new(root, Cache::open().map_err(Error::NoCache)?, progress))
    }

    /// Returns an index without creating a cache folder, for calling [`Self::inspect`] where nothing may be written.
    pub fn read_only(root: Root, progress: &'a dyn Progress) -> Result<Self, Error> {
        Ok(Self::new(root, Cache::open_existing().map_err(Error::NoCache)?, progress))
    }

    pub fn new(root: Root, cache: Cache, progress: &'a dyn Progress) -> Self {
        let folder = StoreFolder::new(root.path(), cache.seal(root.path()));
        Self {
            root,
            cache: cache.into(),
            environment: Environment::read(),
            limits: MemoryLimits::default(),
            idle_helper: None,
            folder,
            progress,
            overlay_dir: None,
            files: OnceLock::new(),
            settings: None,
            toolchain: Arc::default(),
        }
    }

    /// Clones the index with a different progress sink.
    pub fn with_progress<'b>(&self, progress: &'b dyn Progress) -> Index<'b> {
        let Self {
            root,
            cache,
            environment,
            limits,
            idle_helper,
            folder,
            progress: _,
            overlay_dir,
            files,
            settings,
            toolchain,
        } = self.clone();
        Index {
            root,
            cache,
            environment,
            limits,
            idle_helper,
            folder,
            progress,
            overlay_dir,
            files,
            settings,
            toolchain,
        }
    }

    /// Makes [`Self::files`] the files that a snapshot of this index was made from, which saves scanning them again.
    pub fn with_files_of(self, snapshot: &Snapshot) -> Self {
        match &snapshot.files {
            Some(files) => Self { files: files.clone().into(), ..self },
            None => self,
        }
    }

    /// Returns the cancellation token of the index's progress sink.
    pub fn cancel_token(&self) -> CancelToken<'a> {
        CancelToken::of(self.progress)
    }

    /// Returns the folder that holds the stored graph.
    pub fn folder(&self) -> &StoreFolder {
        &self.folder
    }

    /// Reads the Go modules among the scanned files.
    pub fn modules(&self, scan: &Scan) -> Modules {
        Modules::read(&self.root, scan, self.environment.var("GOWORK").as_deref())
    }

    /// Returns the context in which to run `go list` and the type checker on this tree.
    pub fn oracle<'b>(&'b self, toolchain: &'b Toolchain, target: &'b BuildTarget) -> Oracle<'b> {
        let Self { root, cache, environment, limits, progress, overlay_dir, .. } = self;
        Oracle {
            root,
            cache,
            environment,
            toolchain,
            target,
            limits: *limits,
            idle_helper: self.idle_helper.as_deref(),
            progress: *progress,
            overlay_dir: overlay_dir.as_deref(),
            gather: Gather::Facts,
        }
    }

    /// Returns the settings of the last build, unless this index overrides them.
    pub fn settings(&self) -> BuildSettings {
        self.settings.clone().or_else(|| self.folder.settings()).unwrap_or_default()
    }

    /// Opens the published graph. Returns `None` if the repository has never been built.
    fn stored(&self) -> Result<Option<StoredGraph>, store::Error> {
        let Some(graph) = self.folder.graph()? else { return Ok(None) };
        let provenance = graph.meta(Provenance::META_KEY)?;
        Ok(Some((graph, provenance)))
    }

    /// Scans the files as they are now. A file whose stamp is unchanged since the last saved scan is not read.
    pub fn scan(&self) -> Scan {
        let _span = tracing::debug_span!("scan").entered();
        let mut scan = self.folder.stamps().unwrap_or_default();
        scan.update(&self.root, Trust::Stamps);
        scan
    }

    /// Returns the stored graph, and the files and build settings that have changed since it was built. Writes nothing.
    pub fn inspect(&self) -> Result<(Snapshot, Vec<StaleInput>), Error> {
        let (graph, provenance) = self.stored()?.ok_or_else(|| Error::NoGraph(self.root.path().to_owned()))?;
        let differences = self.differences(&graph, &provenance)?;
        Ok((new_snapshot(graph, freshness(differences.is_empty()), AttemptOutcome::Disabled.into()), differences))
    }

    /// Reports whether a graph with this provenance was built from the scanned files, in the present build context.
    fn is_current(&self, provenance: &Provenance, scan: &Scan) -> bool {
        provenance.has_sources_of(scan)
            && provenance.context_hashes == self.environment.context_hashes(&provenance.settings)
    }

    /// Scans the files for a request. For [`GraphRequest::Current`] it pauses at the first edit, if there is one.
    fn start_scan(&self, request: &GraphRequest) -> (Scan, Option<PausedUpdate>) {
        let mut scan = self.folder.stamps().unwrap_or_default();
        let mut paused = None;
        match request {
            GraphRequest::Current => paused = scan.update_until_edit(&self.root),
            // A stamp on Windows has no time that the system alone sets, so it misses an edit that keeps the size and the date.
            GraphRequest::Build(_) if cfg!(windows) => scan.update(&self.root, Trust::Nothing),
            _ => scan.update(&self.root, Trust::Stamps),
        }
        (scan, paused)
    }

    /// Returns the repository's graph, after refreshing it if `request` calls for that.
    pub fn snapshot(&self, request: &GraphRequest) -> Result<Snapshot, Error> {
        let span = tracing::debug_span!("scan");
        let (stored, (mut scan, paused)) = rayon::join(|| self.stored(), || span.in_scope(|| self.start_scan(request)));
        drop(span);
        if let Some(paused) = paused {
            // A paused scan still has the fingerprints of the files before the edit.
            if matches!(&stored, Ok(Some((_, provenance))) if provenance.has_sources_of(&scan)) {
                return self.refresh(request, stored, scan, Some(paused));
            }
            paused.finish(&mut scan, &self.root);
        }
        match (request, stored) {
            (GraphRequest::Stored, stored) => match stored? {
                Some((graph, provenance)) if self.is_current(&provenance, &scan) => {
                    Ok(new_snapshot(graph, Freshness::Current, AttemptOutcome::Disabled.into()))
                }
                _ => Ok(self.inspect()?.0),
            },
            (GraphRequest::Current, Ok(Some((graph, provenance))))
                if self.is_current(&provenance, &scan) && !provenance.is_retry_due() =>
            {
                if scan.take_changed()
                    && let Some(lock) = self.folder.try_lock()
                {
                    self.folder.save_stamps(&lock, &scan);
                }
                Ok(Snapshot { files: Some(scan.into()), ..Snapshot::of(graph, Freshness::Current) })
            }
            (GraphRequest::Recheck, stored) => {
                scan.update(&self.root, Trust::Nothing);
                self.refresh(&GraphRequest::Current, stored, scan, None)
            }
            (_, stored) => self.refresh(request, stored, scan, None),
        }
    }

    /// Refreshes the result of a [`GraphRequest::Stored`] in memory, without publishing it. If the refresh fails,
    /// returns the stale graph. A repository that was never built still yields [`Error::NoGraph`].
    pub fn refresh_in_memory(&self, stored: Result<Snapshot, Error>) -> Result<Snapshot, Error> {
        let is_current = matches!(&stored, Ok(snapshot) if snapshot.state.freshness == Freshness::Current);
        if is_current || matches!(stored, Err(Error::NoGraph(_))) {
            return stored;
        }
        match (self.build_with_last_settings(), stored) {
            (Ok(graph), _) => Ok(new_snapshot(graph, Freshness::Current, AttemptOutcome::Succeeded.into())),
            (Err(cause), Ok(stored)) => Ok(new_snapshot(stored.graph, Freshness::Stale, Attempt::failed(cause))),
            (Err(cause), Err(_)) => Err(cause),
        }
    }
}

/// Runs `work` in a thread pool of its own. This is for parallel work that mostly waits for other processes, and that
/// would otherwise block the threads of the global pool.
pub fn in_own_thread_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

/// Drops a large value on another thread, so that the answer does not wait. Closing a replaced database is slow too,
/// since that frees its pages.
pub fn drop_in_background(value: impl Send + 'static) {
    std::thread::spawn(move || drop(value));
}

fn freshness(is_current: bool) -> Freshness {
    if is_current { Freshness::Current } else { Freshness::Stale }
}

/// Returns each package that did not pass the type checker, or that has a file which could not be read or parsed.
fn degraded_packages(graph: &Graph) -> Vec<DegradedPackage> {
    let catalog = &graph.catalog;
    let mut degraded = Vec::new();
    // If types were not asked for, a package without them is not degraded.
    if catalog.precision != Precision::Ast {
        for package in &catalog.packages {
            if let Some(reason) = package.problem.clone() {
                degraded.push(DegradedPackage { package: package.id.clone(), reason });
            }
        }
    }
    for file in &catalog.files {
        let Some(reason) = file.problem.clone() else { continue };
        let package = match file.package {
            Some(index) => graph.package(index).id.clone(),
            None => file.path.as_str().into(),
        };
        if !degraded.iter().any(|other| other.package == package) {
            degraded.push(DegradedPackage { package, reason });
        }
    }
    degraded
}

/// Returns a graph with its state. `refresh` is the result of the attempt to bring the graph up to date.
fn new_snapshot(graph: impl Into<Arc<Graph>>, freshness: Freshness, refresh: Attempt) -> Snapshot {
    let graph = graph.into();
    let catalog = &graph.catalog;
    let degraded = degraded_packages(&graph);
    let state = GraphState {
        precision: catalog.precision,
        completeness: catalog.completeness,
        freshness,
        source: if graph.path().is_some() { GraphLocation::Persisted } else { GraphLocation::InMemory },
        persistence: if refresh.outcome == AttemptOutcome::Disabled {
            AttemptOutcome::Disabled
        } else {
            AttemptOutcome::NotNeeded
        }
        .into(),
        refresh,
        degraded_total: degraded.len(),
        degraded: degraded.into_iter().take(GraphState::MAX_DEGRADED).collect(),
        source_fingerprint: catalog.source_fingerprint,
        graph_fingerprint: catalog.graph_fingerprint,
        target: catalog.target.clone(),
    };
    Snapshot { graph, state, stats: RefreshStats::default(), files: None }
}
