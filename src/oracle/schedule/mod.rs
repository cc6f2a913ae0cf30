//! Gets a type-checking result for every unit (a package, or its tests) of a [`CheckPlan`], in dependency order.
//!
//! A result comes from the previous graph (the repository's last stored index) if possible, otherwise from the cache,
//! and otherwise from the type-checking helper, which is started only when first needed. Units become ready as in
//! Kahn's topological sort, and the ready unit with the longest chain of work depending on it is sent first
//! (critical-path list scheduling). The work of a unit is estimated from its number of files.

mod helper_jobs; // sends jobs to the helper, and handles its replies and failures

use std::collections::{BTreeSet, BinaryHeap};
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::cgo::CgoOutput;
use super::helper::Helper;
use super::jobs::{CheckedUnit, Jobs, UnitResult};
use super::known_units::KnownUnits;
use super::reuse::{PreviousResults, Reuse};
use super::{CheckPlan, Oracle, UnitKind};
use crate::model::Digest;
use crate::repo::Scan;

/// In a run of at most this many jobs, it is faster for each job to read its own imports than to share them.
const MAX_ISOLATED_JOBS: usize = 4;
/// The estimated cost of checking a file with its function bodies, relative to checking it without them.
const BODY_COST: usize = 4;

/// Why type checking stopped before every unit had a result.
#[derive(Debug)]
pub enum Interrupted {
    /// This file has changed since it was scanned.
    SourceChanged(String),
    Cancelled,
}

/// The outcome of type-checking a plan. Both lists are parallel to [`CheckPlan::units`].
#[derive(Default)]
pub struct CheckRun {
    pub results: Vec<UnitResult>,
    /// `None` for a unit that could not be checked even without its function bodies, that is [`UnitKind::Relinked`], or
    /// that has not changed since the previous graph.
    pub facts: Vec<Option<CheckedUnit>>,
    /// The repository's folders that the helper checked, as opposed to those whose results were reused.
    pub checked_folders: BTreeSet<String>,
}

/// Why one pass over the plan ended early.
enum PassError {
    Interrupted(Interrupted),
    /// Export data is missing from the cache, or corrupt.
    DamagedExport,
}

/// How a unit is sent to the helper. Every way but `Normal` is a retry.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    Normal,
    /// Run cgo first. This is for a dependency outside the standard library whose API turned out to have C types in it.
    WithCgo,
    /// Run no other job at the same time. The unit was running when the helper failed, and may be the cause.
    Alone,
    /// Run alone, and skip function bodies. The full check failed, but importers can still get the unit's API.
    OutlineOnly,
}

impl Strategy {
    fn runs_alone(self) -> bool {
        matches!(self, Self::Alone | Self::OutlineOnly)
    }
}

/// Type-checks a plan, reusing what it can from `previous` and the cache.
///
/// If export data turns out to be damaged, it starts over once, without `previous` and verifying all cached
/// export data.
pub fn check(
    oracle: &Oracle,
    plan: &CheckPlan,
    scan: &Scan,
    previous: PreviousResults,
) -> Result<CheckRun, Interrupted> {
    let _span = tracing::info_span!("type_check", units = plan.units.len(), target = %oracle.target).entered();
    let jobs = Jobs { oracle, plan, scan, checker: oracle.toolchain.checker_digest() };
    let mut checked_folders = BTreeSet::new();
    for (previous, verify_exports) in [(previous, false), (PreviousResults::default(), true)] {
        let mut scheduler = Scheduler::new(jobs, previous, verify_exports);
        let outcome = scheduler.run_to_completion();
        checked_folders.append(&mut scheduler.run.checked_folders);
        match outcome {
            Ok(()) => {
                // After a large run the helper holds every package that it has read, so it is not kept.
                if let (Some(idle_slot), Ok(Some(helper))) = (oracle.idle_helper, scheduler.helper)
                    && scheduler.sent_count <= MAX_ISOLATED_JOBS
                {
                    idle_slot.park(helper, oracle.toolchain.helper_path(oracle.cache));
                }
                return Ok(CheckRun { checked_folders, ..scheduler.run });
            }
            Err(PassError::Interrupted(cause)) => return Err(cause),
            Err(PassError::DamagedExport) => {}
        }
    }
    Err(Interrupted::SourceChanged("the cache".to_owned()))
}

/// A job that the helper has not answered yet.
#[derive(Clone, Copy)]
struct RunningJob {
    unit: usize,
    sent_at: Instant,
}

/// The state of one pass over a plan. A unit is named by its index in [`CheckPlan::units`].
struct Scheduler<'a> {
    jobs: Jobs<'a>,
    run: CheckRun,
    reuse: Reuse<'a>,
    /// Check that cached export data is intact, rather than only that it exists.
    verify_exports: bool,

    /// For each unit, how many of the units that it needs are not done yet.
    unmet_needs: Vec<usize>,
    /// For each unit, the units that need it.
    dependents: Vec<Vec<usize>>,
    /// For each unit, the estimated cost of the longest chain that starts with it and follows `dependents`.
    priorities: Vec<usize>,
    /// For each unit, how it was last queued.
    strategies: Vec<Strategy>,
    /// The units whose needs are all done, and which have not been looked up in the cache yet.
    ready: Vec<usize>,
    /// The units that wait for the helper, as (priority, unit).
    queue: BinaryHeap<(usize, usize)>,
    /// Oldest first.
    running: Vec<RunningJob>,

    /// `Ok(None)` if the helper is yet to be started or restarted, and `Err` if it has been given up.
    helper: Result<Option<Helper>, String>,
    /// The units that jobs have described to the current helper process.
    known_units: KnownUnits,
    /// The jobs sent in this pass, including retries.
    sent_count: usize,
    done_count: usize,
    /// The helper's failures since its last good reply.
    helper_failures: usize,
    /// What cgo wrote, by the unit of the package. In-package tests share their package's entry.
    cgo_outputs: FxHashMap<usize, Result<CgoOutput, String>>,
}

impl<'a> Scheduler<'a> {
    fn new(jobs: Jobs<'a>, previous: PreviousResults<'a>, verify_exports: bool) -> Self {
        let units = &jobs.plan.units;
        let mut dependents = vec![Vec::new(); units.len()];
        let mut priorities = vec![0; units.len()];
        for (index, unit) in units.iter().enumerate().rev() {
            let cost_per_file = if unit.checks_bodies() { BODY_COST } else { 1 };
            priorities[index] += unit.files.len() * cost_per_file;
            for need in unit.needs() {
                dependents[need].push(index);
                priorities[need] = priorities[need].max(priorities[index]);
            }
        }
        let unmet_needs: Vec<_> = units.iter().map(|unit| unit.needs().count()).collect();
        Self {
            run: CheckRun {
                results: vec![UnitResult::default(); units.len()],
                facts: units.iter().map(|_| None).collect(),
                ..CheckRun::default()
            },
            reuse: Reuse::new(previous),
            ready: (0..units.len()).filter(|&index| unmet_needs[index] == 0).collect(),
            strategies: vec![Strategy::Normal; units.len()],
            queue: BinaryHeap::new(),
            running: Vec::new(),
            helper: Ok(None),
            known_units: KnownUnits::default(),
            sent_count: 0,
            done_count: 0,
            helper_failures: 0,
            cgo_outputs: FxHashMap::default(),
            jobs,
            verify_exports,
            unmet_needs,
            dependents,
            priorities,
        }
    }

    fn run_to_completion(&mut self) -> Result<(), PassError> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // More jobs than cores keep them all busy while a reply is being read.
        let max_running = if self.jobs.oracle.limits.low_memory { 1 } else { cores + 2 };
        loop {
            if self.jobs.oracle.progress.is_cancelled() {
                return Err(PassError::Interrupted(Interrupted::Cancelled));
            }
            while let Some(index) = self.ready.pop() {
                self.reuse_or_enqueue(index);
            }
            match self.queue.peek() {
                Some(&(_, index)) if self.can_send(index, max_running) => {
                    self.queue.pop();
                    if let Err(cause) = self.send(index) {
                        self.fail(index, cause);
                    }
                }
                None if self.running.is_empty() => return Ok(()),
                _ => self.wait_for_helper()?,
            }
        }
    }

    /// Reports whether a unit's job may start beside the jobs that are running.
    fn can_send(&self, index: usize, max_running: usize) -> bool {
        let Some(oldest) = self.running.first() else { return true };
        self.running.len() < max_running
            && !self.strategies[index].runs_alone()
            && !self.strategies[oldest.unit].runs_alone()
    }

    /// Takes a ready unit's result from the previous graph or the cache, or else queues the unit for the helper.
    fn reuse_or_enqueue(&mut self, index: usize) {
        let (unit, cache) = (&self.jobs.plan.units[index], self.jobs.oracle.cache);
        if let UnitKind::Relinked { plain } = unit.kind {
            self.run.results[index].export = self.run.results[plain].export;
            return self.mark_done(index);
        }
        if let Some(previous) = self.reuse.untouched_result(index, unit, &self.run.results) {
            self.run.results[index] = previous.clone();
            return self.mark_done(index);
        }
        let inputs = self.jobs.key_inputs(index, &self.run.results);
        let blank = inputs.blank_result(unit);
        if let Some(previous) = self.reuse.with_same_inputs(&blank) {
            return self.keep(index, previous, &blank);
        }
        let key = Digest::of(&inputs);
        let with_same_key = self.reuse.of_same_unit(&blank).filter(|previous| previous.key == key);
        if let Some(previous) =
            with_same_key.or_else(|| self.reuse.unaffected_result(self.jobs.plan, unit, inputs, &self.run.results))
        {
            return self.keep(index, previous, &blank);
        }
        self.run.results[index] = UnitResult { key, ..blank };
        let is_usable = |export| cache.has_export(export) && (!self.verify_exports || cache.is_export_intact(export));
        match cache.get::<CheckedUnit>(key) {
            Some(checked) if checked.export.is_none_or(is_usable) => self.finish(index, checked),
            _ => self.enqueue(index, Strategy::Normal),
        }
    }

    /// Gives a unit its previous result, with the hashes of `blank`, and marks the unit as done.
    fn keep(&mut self, index: usize, previous: &UnitResult, blank: &UnitResult) {
        let UnitResult { identity_hash, inputs_hash, basis_hash, .. } = *blank;
        self.run.results[index] = UnitResult { identity_hash, inputs_hash, basis_hash, ..previous.clone() };
        self.mark_done(index);
    }

    fn enqueue(&mut self, index: usize, strategy: Strategy) {
        self.strategies[index] = strategy;
        self.queue.push((self.priorities[index], index));
    }

    /// Records the result of a unit's check, and marks the unit as done.
    fn finish(&mut self, index: usize, checked: CheckedUnit) {
        let result = &mut self.run.results[index];
        result.export = checked.export;
        result.outline = checked.outline;
        result.dot_imports.clone_from(&checked.dot_imports);
        if result.problem.is_none() {
            result.problem = checked.first_problem();
        }
        self.run.facts[index] = Some(checked);
        self.mark_done(index);
    }

    /// Records an error in the environment, which keeps the unit's result from being cached or reused.
    fn record_transient_problem(&mut self, index: usize, cause: String) {
        let result = &mut self.run.results[index];
        result.transient = true;
        result.problem.get_or_insert(cause);
    }

    /// Records that a unit could not be checked. If other units import it and the check included its function bodies,
    /// it is tried once more without them, unless the helper has been given up.
    fn fail(&mut self, index: usize, cause: String) {
        let unit = &self.jobs.plan.units[index];
        let had_bodies = unit.checks_bodies() && self.strategies[index] != Strategy::OutlineOnly;
        if self.helper.is_ok() && had_bodies && unit.imported {
            self.enqueue(index, Strategy::OutlineOnly);
        } else {
            self.mark_done(index);
        }
        self.record_transient_problem(index, cause);
    }

    /// Counts a unit as done, and makes ready the units that were waiting only for it.
    fn mark_done(&mut self, index: usize) {
        self.done_count += 1;
        self.jobs.oracle.progress.step();
        for dependent in std::mem::take(&mut self.dependents[index]) {
            self.meet_need_of(dependent);
        }
    }

    fn meet_need_of(&mut self, dependent: usize) {
        self.unmet_needs[dependent] -= 1;
        if self.unmet_needs[dependent] == 0 {
            self.ready.push(dependent);
        }
    }

    /// Reports whether `dependent` needs no more of the unit `index` than the digest of its outline.
    fn needs_only_outline(plan: &CheckPlan, dependent: usize, index: usize) -> bool {
        plan.units[dependent].kind == UnitKind::Tests { plain: index } && plan.units[dependent].cgo_files.is_empty()
    }

    /// Lets the in-package tests of a running unit be checked beside it.
    fn record_outline(&mut self, index: usize, outline: Digest) {
        self.run.results[index].outline = outline;
        let is_test = |dependent: &mut usize| Self::needs_only_outline(self.jobs.plan, *dependent, index);
        for tests in Vec::from_iter(self.dependents[index].extract_if(.., is_test)) {
            self.meet_need_of(tests);
        }
    }
}
