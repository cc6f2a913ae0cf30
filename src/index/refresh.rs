//! One pass of a refresh, which brings a graph (the index of a repository) up to date with a scan: the list of its
//! files and their digests.
//!
//! 1. Find the package structure with `go list`, unless the previous structure still holds.
//! 2. Run both tiers in parallel: the syntax tier (tree-sitter) parses the changed files, and the oracle (go/types)
//!    type-checks the packages that the changes affect.
//! 3. Merge the results of the tiers, file by file.
//! 4. Write the changed facts (declarations, references and calls), and finish the graph on disk or in memory.
//!
//! If only function bodies have changed, `body_edits.rs` takes a shorter way to the same graph.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use super::body_edits::CheckedEdits;
use super::build_state::{self, BuildState, ContextHashes, PackageStructure, Provenance};
use super::degradation::Degradation;
use super::edited_folders::edited_folders;
use super::layout::{LayoutBuilder, package_ids};
use super::merge::{Merge, Merged, PreviousFiles};
use super::parts::{self, PreparedOutline};
use super::variant::GraphVariant;
use super::{Error, Index, RefreshStats, STACK_BYTES, drop_in_background};
use crate::model::{
    AnalysisMode, BuildSettings, BuildTarget, Catalog, Completeness, Digest, FileRole, Gap, PackageId, Posting,
    Precision, SymbolId, beside, folder_of, join_path,
};
use crate::oracle::{self, CheckPlan, CheckRun, Oracle, PortablePlan, Toolchain};
use crate::repo::{EntryKind, Modules, PausedUpdate, Scan};
use crate::store::{Graph, GraphPatch, GraphWriter, Lock, Publish};

/// How long after a failure that the environment caused, such as a failed download, a query tries again.
const RETRY_DELAY_SECONDS: u64 = 60;

/// The inputs of one pass.
pub struct Refresh<'a> {
    pub index: &'a Index<'a>,
    pub settings: &'a BuildSettings,
    /// The hashes of the present build context: GOOS, the build tags and so on.
    pub context_hashes: &'a ContextHashes,
    /// Whether the user ran `gosight build`, which looks for the toolchain again and retries earlier failures at once.
    pub is_explicit: bool,
    /// The lock of the folder that stores the graph. Without it, the graph is made in memory.
    pub lock: Option<&'a Lock>,
    /// The previous graph, whose facts are reused where their inputs are unchanged.
    pub base: Option<(&'a Graph, &'a Provenance)>,
    /// Set to build a temporary graph in place of the repository's own: that of an overlay (files replaced in memory),
    /// of another platform or some folders, or a server's syntax-only graph.
    pub variant: Option<&'a GraphVariant<'a>>,
}

/// The result of a successful pass.
pub enum Refreshed {
    /// A new graph was made.
    Built(Box<Graph>, RefreshStats),
    /// A new graph was made, whose catalog is the base's with a few other entries.
    Patched(Box<GraphPatch>, RefreshStats),
    /// The base should stay in use. The environment failed for the given reason, and the base is a precise graph of the
    /// same sources, so it is better than a new graph would be.
    Kept(String),
}

/// The output of the syntax tier and the oracle, before it is merged.
struct TierResults {
    structure: PackageStructure,
    /// Whether `structure` was made in this pass, not taken from the base.
    is_new_structure: bool,
    /// The oracle's results.
    run: CheckRun,
    /// The syntax tier's outlines of some or all of the changed files, by path.
    outlines: FxHashMap<String, PreparedOutline>,
    degradation: Degradation,
    /// Whether the environment, not the code, made some file fail the type checker, so that a retry may do better.
    is_transient: bool,
}

impl Refresh<'_> {
    /// Runs the pass. It also sets `scan` to watch the dependencies of the new graph.
    pub fn run(&self, scan: &mut Scan) -> Result<Refreshed, Error> {
        let _span = self.span().entered();
        let edits = self.check_body_edits(scan, None, self.index.progress)?;
        self.amend_or_run_in_full(edits, scan)
    }

    /// Runs the pass, and completes the update of `scan` meanwhile.
    pub fn run_during_scan(&self, scan: &mut Scan, mut paused: PausedUpdate) -> Result<Refreshed, Error> {
        let span = self.span().entered();
        let edits = self.check_first_edits(scan, &mut paused);
        if paused.finish(scan, &self.index.root) {
            drop(span);
            return self.run(scan);
        }
        self.amend_or_run_in_full(edits?, scan)
    }

    fn span(&self) -> tracing::Span {
        tracing::info_span!(
            "refresh",
            explicit = self.is_explicit,
            incremental = self.base.is_some(),
            target = self.variant.map(|variant| variant.target.to_string())
        )
    }

    fn amend_or_run_in_full(&self, edits: Option<CheckedEdits>, scan: &mut Scan) -> Result<Refreshed, Error> {
        match edits {
            Some(edits) => beside(|| self.save_stamps(scan), || self.amend(edits, scan)).1,
            None => self.run_in_full(scan),
        }
    }

    fn save_stamps(&self, scan: &Scan) {
        if let Some(lock) = self.lock {
            self.index.folder.save_stamps(lock, scan);
        }
    }

    fn run_in_full(&self, scan: &mut Scan) -> Result<Refreshed, Error> {
        let index = self.index;
        if self.variant.is_none() && !scan.has_go_files() {
            return Err(Error::NoGoFiles(index.root.path().to_owned()));
        }
        let (structure, build_state) = self.load_base_state(scan)?;
        let has_same_sources = self.base.is_some_and(|(_, provenance)| provenance.has_sources_of(scan));
        let files = self.base.map_or(&[][..], |(graph, _)| &graph.catalog.files);
        let previous: PreviousFiles =
            files.iter().zip(&build_state.files).map(|(file, record)| (file.path.as_str(), (file, record))).collect();
        let target =
            self.variant.map_or_else(|| index.environment.target(self.settings), |variant| variant.target.clone());
        let results = self.run_tiers(scan, &target, structure, &build_state, &previous)?;
        if results.is_transient && has_same_sources && self.base_is_precise(&target, &results.structure) {
            let first_cause = results.degradation.file_causes.into_iter().flatten().next();
            return Ok(Refreshed::Kept(first_cause.unwrap_or_default()));
        }

        index.progress.stage("writing the graph", 0);
        let merge = Merge {
            root: &index.root,
            cache: &index.cache,
            scan,
            layout: &results.structure.layout,
            run: &results.run,
            degradation: &results.degradation,
            previous: &previous,
        };
        let mut merged = merge.run(&results.outlines)?;
        if self.variant.is_none()
            && !merged.files.iter().any(|file| matches!(file.role, FileRole::Source | FileRole::Unread))
        {
            return Err(Error::NothingSelected(target));
        }
        let mut writer = GraphWriter::new(&index.folder, self.lock, self.base.map(|(graph, _)| graph));
        merged.write(&mut writer, &previous);
        let stats = refresh_stats(&merged, &results.run);
        let graph = self.publish(writer, scan, target, results, merged, build_state)?;
        index.cache.trim();
        Ok(Refreshed::Built(Box::new(graph), stats))
    }

    /// Returns the code and the build inputs that a graph of `scan` lacks.
    pub(super) fn gaps(&self, scan: &Scan) -> Vec<Gap> {
        scan.gaps().iter().cloned().chain(self.index.environment.flag("overlay").map(Gap::GoOverlay)).collect()
    }

    /// Reports whether the graph is to include `folder`.
    fn is_in_scope(&self, folder: &str) -> bool {
        self.variant.and_then(|variant| variant.scope).is_none_or(|scope| scope.contains(folder))
    }

    /// Loads the base's records of how it was built, and sets `scan` to watch the same dependencies as the base did.
    fn load_base_state(&self, scan: &mut Scan) -> Result<(Option<PackageStructure>, BuildState), Error> {
        let Some((graph, _)) = self.base else { return Ok((None, BuildState::default())) };
        let (structure, build_state) = rayon::join(|| PackageStructure::read(graph), || BuildState::read(graph));
        let structure = structure?;
        scan.watch(&self.index.root, &structure.plan.watched);
        Ok((Some(structure), build_state?))
    }

    /// Outlines the changed files and runs the type checker, in parallel. `stored` is the base's structure.
    fn run_tiers(
        &self,
        scan: &mut Scan,
        target: &BuildTarget,
        stored: Option<PackageStructure>,
        build_state: &BuildState,
        previous: &PreviousFiles,
    ) -> Result<TierResults, Error> {
        let index = self.index;
        let changed_files: Vec<_> = scan
            .entries()
            .filter(|(folder, entry)| entry.kind == EntryKind::Go && self.is_in_scope(folder))
            .filter_map(|(folder, entry)| Some((join_path(folder, &entry.name), entry.digest()?)))
            .filter(|(path, digest)| previous.get(path.as_str()).is_none_or(|(file, _)| file.content_digest != *digest))
            .collect();
        let touched: FxHashSet<&str> = changed_files.iter().map(|(path, _)| folder_of(path)).collect();
        let has_same_dependencies =
            self.base.is_some_and(|(_, provenance)| provenance.watched_fingerprint == scan.watched_fingerprint());

        // One thread fills the time that `go` and the oracle leave idle. The merge outlines the files that it leaves.
        let (mut outlines, is_checked) = (FxHashMap::default(), AtomicBool::new(false));
        let make_outlines = || {
            for (path, digest) in changed_files.iter().take_while(|_| !is_checked.load(Ordering::Relaxed)) {
                if let Ok(outline) = parts::prepare_outline(&index.root, path, *digest) {
                    outlines.insert(path.clone(), outline);
                }
            }
        };
        let (structure, is_new_structure, run) = std::thread::scope(|threads| {
            let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, make_outlines);
            let (structure, is_new_structure) = self.reuse_or_make_structure(scan, target, stored);
            let scan: &Scan = scan;
            threads.spawn(|| self.save_stamps(scan));
            // The oracle may skip untouched folders only if the plan and the dependencies are as they were.
            let touched = if !is_new_structure && has_same_dependencies { Some(&touched) } else { None };
            let folders_using = |symbols: &[SymbolId]| {
                let (graph, _) = self.base?;
                let files = graph.lookup(symbols.iter().map(|id| Posting::Refers(id))).ok()?;
                Some(files.into_iter().map(|file| graph.file(file).folder().to_owned()).collect())
            };
            let previous =
                oracle::PreviousResults { results: &build_state.units, touched, folders_using: Some(&folders_using) };
            let run = match &structure.toolchain {
                Ok(toolchain) => oracle::check(&index.oracle(toolchain, target), &structure.plan, scan, previous),
                Err(_) => Ok(CheckRun::default()),
            };
            is_checked.store(true, Ordering::Relaxed);
            (structure, is_new_structure, run)
        });
        let run = run?;
        let degradation = Degradation::new(self.settings.mode, &structure, &run.results);
        let is_transient = matches!(degradation.precision, Precision::Partial | Precision::Fallback)
            && (structure.toolchain.is_err()
                || structure.plan.transient
                || run.results.iter().any(|result| result.transient));
        Ok(TierResults { structure, is_new_structure, run, outlines, degradation, is_transient })
    }

    /// Reports whether the base is a fully type-checked graph for `target`.
    fn base_is_precise(&self, target: &BuildTarget, structure: &PackageStructure) -> bool {
        self.base.is_some_and(|(Graph { catalog, .. }, _)| {
            // If `go` is no longer on PATH, the C compiler may be gone too, so ignore a change in cgo support.
            let cgo = if structure.toolchain.is_ok() { target.cgo } else { catalog.target.cgo };
            catalog.precision == Precision::Precise && catalog.target == BuildTarget { cgo, ..target.clone() }
        })
    }

    /// Writes the catalog and the build records, and finishes the graph. `old_state` is the base's build state.
    fn publish(
        &self,
        mut writer: GraphWriter,
        scan: &Scan,
        target: BuildTarget,
        results: TierResults,
        merged: Merged,
        old_state: BuildState,
    ) -> Result<Graph, Error> {
        let TierResults { mut structure, is_new_structure, run, degradation, is_transient, .. } = results;
        if is_new_structure {
            structure.write(&mut writer)?;
        }
        // A missing `go` command needs no retry: installing it changes the build context, which causes a refresh.
        let should_retry = is_transient && self.index.environment.go.is_some();
        let provenance = Provenance {
            settings: self.settings.clone(),
            context_hashes: self.context_hashes.clone(),
            source_fingerprint: scan.source_fingerprint(),
            watched_fingerprint: scan.watched_fingerprint(),
            retry_at: if should_retry { Some(build_state::unix_seconds() + RETRY_DELAY_SECONDS) } else { None },
            built_at: std::time::SystemTime::now(),
        };
        writer.put_meta(Provenance::META_KEY, &provenance);
        let package_digests = merged.package_digests(if is_new_structure { &[] } else { &old_state.package_digests });
        let gaps = self.gaps(scan);
        let is_incomplete =
            merged.files.iter().any(|file| file.problem.is_some()) || gaps.iter().any(Gap::makes_incomplete);
        let catalog = Catalog {
            precision: degradation.precision,
            completeness: if is_incomplete { Completeness::Partial } else { Completeness::Complete },
            target,
            source_fingerprint: scan.source_fingerprint(),
            graph_fingerprint: Digest::of(&package_digests),
            modules: structure.layout.modules,
            packages: merged.packages,
            files: merged.files,
            gaps,
        };
        writer.put_meta(BuildState::OTHER_FILES, &build_state::other_files(scan));
        let build_state = BuildState { units: run.results, files: merged.records, package_digests };
        build_state.write(&mut writer)?;
        let graph =
            writer.publish(catalog, self.settings, if self.is_explicit { Publish::Whole } else { Publish::Changes })?;
        drop_in_background((
            old_state,
            build_state,
            run.facts,
            structure.plan,
            structure.layout.packages,
            structure.layout.files,
        ));
        Ok(graph)
    }

    /// Returns the stored structure if it still holds, and otherwise a new one. The flag is true for a new one.
    fn reuse_or_make_structure(
        &self,
        scan: &mut Scan,
        target: &BuildTarget,
        stored: Option<PackageStructure>,
    ) -> (PackageStructure, bool) {
        let index = self.index;
        let has_same_context = self.base.is_some_and(|(_, provenance)| {
            provenance.settings.mode == self.settings.mode
                && provenance.context_hashes == *self.context_hashes
                && !provenance.is_retry_due()
                && !(self.is_explicit && provenance.retry_at.is_some())
        });
        let reusable = match stored {
            Some(stored) if has_same_context && stored.listing_hash == scan.listing_hash() => {
                if !self.is_explicit {
                    return (stored, false);
                }
                // An explicit build first checks that the toolchain is still the same.
                Some(stored)
            }
            Some(stored) if has_same_context && !self.is_explicit && self.variant.is_none() => {
                match self.structure_after_edits(scan, target, stored) {
                    Some(structure) => return (structure, true),
                    None => None,
                }
            }
            _ => None,
        };
        let modules = index.modules(scan);
        let toolchain = match self.settings.mode {
            AnalysisMode::Precise if self.variant.is_some() => index.toolchain().clone(),
            AnalysisMode::Precise => Toolchain::find(&index.root, &index.environment, &modules),
            AnalysisMode::Ast => Err("types were not asked for".to_owned()),
        };
        if let Some(stored) = reusable
            && stored.toolchain == toolchain
        {
            return (stored, false);
        }
        let mut ids = package_ids(scan, &modules);
        let plan = match (&toolchain, self.variant) {
            (Ok(toolchain), Some(variant)) => index.plan_for_variant(scan, toolchain, variant),
            (Ok(toolchain), None) => self.whole_plan(&index.oracle(toolchain, target), scan, &modules, &ids),
            (Err(_), _) => CheckPlan::default(),
        };
        ids.retain(|folder, _| self.is_in_scope(folder));
        scan.watch(&index.root, &plan.watched);
        let layout = LayoutBuilder::new(&modules, &ids, target, &plan).build(&index.root, scan);
        (PackageStructure::new(scan, toolchain, plan, layout), true)
    }

    /// Returns the plan for the whole repository. An explicit build always asks `go list`.
    fn whole_plan(
        &self,
        oracle: &Oracle,
        scan: &mut Scan,
        modules: &Modules,
        ids: &BTreeMap<String, PackageId>,
    ) -> CheckPlan {
        let portable = PortablePlan::new(oracle, scan, modules, self.context_hashes);
        if !self.is_explicit
            && let Some(plan) = portable.load(scan)
        {
            return plan;
        }
        let plan = CheckPlan::new(oracle, scan, modules, ids, None);
        scan.watch(oracle.root, &plan.watched);
        portable.save(&plan, scan);
        plan
    }

    /// Returns the structure after edits that `go list` is not needed for, or `None` if there were others.
    fn structure_after_edits(
        &self,
        scan: &Scan,
        target: &BuildTarget,
        stored: PackageStructure,
    ) -> Option<PackageStructure> {
        let _span = tracing::debug_span!("replan").entered();
        if stored.other_inputs_hash != scan.other_inputs_hash() {
            return None;
        }
        let (root, modules) = (&self.index.root, self.index.modules(scan));
        let edited = edited_folders(root, scan, &stored.layout)?;
        let plan = stored.plan.after_edits(&edited, target)?;
        let ids = package_ids(scan, &modules);
        let layout = LayoutBuilder::new(&modules, &ids, target, &plan).after_edits(scan, stored.layout, &edited);
        Some(PackageStructure::new(scan, stored.toolchain, plan, layout))
    }
}

fn refresh_stats(merged: &Merged, run: &CheckRun) -> RefreshStats {
    let changed: Vec<_> = merged.changed_files().filter(|file| file.role == FileRole::Source).collect();
    RefreshStats {
        reused_files: merged.files.iter().filter(|file| file.role == FileRole::Source).count() - changed.len(),
        rebuilt_packages: changed.iter().map(|file| file.folder()).collect::<BTreeSet<_>>().len(),
        checked_folders: run.checked_folders.iter().cloned().collect(),
    }
}
