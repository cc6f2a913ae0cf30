//! Sends the scheduler's jobs to the type-checking helper, and handles its replies.
//!
//! If the helper crashes or hangs, it is restarted and its jobs are retried, so that only the unit at fault is lost.
//! After [`MAX_HELPER_FAILURES`] in a row it is given up, and every unit that still needs it fails.

use std::time::{Duration, Instant};

use super::{MAX_ISOLATED_JOBS, PassError, RunningJob, Scheduler, Strategy};
use crate::model::{FileFlow, FileUses};
use crate::oracle::cgo::{self, CgoOutput};
use crate::oracle::helper::{Helper, HelperEvent};
use crate::oracle::jobs::{Jobs, UnitResult};
use crate::oracle::known_units::KnownUnits;
use crate::oracle::protocol::{Job, Reply};
use crate::oracle::{UnitKind, timeout};

/// The helper is not restarted after this many failures with no good reply between them. A hang counts as two.
const MAX_HELPER_FAILURES: usize = 6;

impl<'a> Scheduler<'a> {
    /// Returns cgo's output for a unit's package, running cgo on first use.
    fn cgo_output(&mut self, index: usize) -> Result<CgoOutput, String> {
        let units = &self.jobs.plan.units;
        let package = if let UnitKind::Tests { plain } = units[index].kind { plain } else { index };
        if !self.cgo_outputs.contains_key(&package) {
            let is_batchable = |other: usize| {
                matches!(units[other].kind, UnitKind::Package | UnitKind::DependencyBodies)
                    && !units[other].cgo_files.is_empty()
                    && units[other].invocation == units[package].invocation
            };
            // Without a previous graph every cgo package is likely to be checked, so one run of `go` translates all.
            let checks_all = !self.reuse.has_results() || units[package].kind == UnitKind::DependencyBodies;
            let batch = if checks_all && is_batchable(package) {
                (0..units.len()).filter(|&other| is_batchable(other)).collect()
            } else {
                vec![package]
            };
            let outputs = cgo::translate(self.jobs.oracle, self.jobs.plan, &batch);
            self.cgo_outputs.extend(batch.into_iter().zip(outputs));
        }
        self.cgo_outputs[&package].clone()
    }

    /// Starts the helper unless it is running. Fails if it cannot be started, or has been given up.
    fn ensure_helper(&mut self) -> Result<(), String> {
        if let Ok(None) = self.helper {
            let unit_count = self.jobs.plan.units.len();
            self.helper = Helper::start(self.jobs.oracle).map(Some);
            self.known_units = KnownUnits::new(self.jobs.plan, 0);
            self.jobs.oracle.progress.stage("type-checking", unit_count - self.done_count);
        }
        match &self.helper {
            Ok(_) => Ok(()),
            Err(cause) => Err(cause.clone()),
        }
    }

    /// Returns the unit's result in the previous graph, if the unit differs from then only in the contents of its
    /// files, or only in that a summary is now wanted. That result's export data is still valid if the unit's outline
    /// (its source without bodies) has not changed. Returns `None` for a unit that uses cgo.
    fn predecessor(&self, index: usize) -> Option<&'a UnitResult> {
        // An outline does not cover C declarations.
        if !self.jobs.plan.units[index].cgo_files.is_empty() {
            return None;
        }
        if self.jobs.oracle.gather.wants_summary_of(index)
            && let Some(previous) = self.reuse.previous.results.get(index)
        {
            return Some(previous);
        }
        self.reuse.with_same_basis(&self.run.results[index])
    }

    fn has_export(&self, index: usize) -> bool {
        self.run.results[index].export.is_some()
    }

    /// Sends a unit's job to the helper.
    pub(super) fn send(&mut self, index: usize) -> Result<(), String> {
        self.ensure_helper()?;
        let (jobs, unit, strategy) = (self.jobs, &self.jobs.plan.units[index], self.strategies[index]);
        let outline_only = strategy == Strategy::OutlineOnly;
        let mut cgo = None;
        if !unit.cgo_files.is_empty() && (unit.checks_bodies() || strategy == Strategy::WithCgo) {
            match self.cgo_output(index) {
                Ok(output) => cgo = Some(output),
                Err(cause) => self.record_transient_problem(index, cause),
            }
        }
        let under_test = match unit.kind {
            UnitKind::ExternalTests { under_test: Some(tested) } if self.has_export(tested) => Some(tested),
            _ => None,
        };
        let needed = unit.imported_units().chain(under_test).collect();
        let known = self.known_units.describe(jobs.plan, &self.run.results, needed);
        let imports = unit.imports.iter().filter_map(|import| match import.unit {
            Ok(imported) if self.has_export(imported) => Some((import.path.as_str(), imported)),
            _ => None,
        });
        let job = Job {
            unit: index,
            path: &unit.id,
            go_version: &unit.go_version,
            arch: &jobs.oracle.target.goarch,
            files: jobs.job_files(index, cgo.as_ref(), outline_only),
            imports: imports.collect(),
            known,
            under_test,
            dependency: outline_only || !unit.checks_bodies(),
            fake_c: cgo.is_none(),
            export: Jobs::needs_export_data(unit),
            known_outline: self.predecessor(index).map(|previous| previous.outline),
            previous_export: self.reuse.export_to_compare(unit, &self.run.results[index]),
            isolate: self.sent_count + self.queue.len() < MAX_ISOLATED_JOBS,
            announce_outline: self.dependents[index]
                .iter()
                .any(|&other| Self::needs_only_outline(jobs.plan, other, index)),
            compare: Vec::new(),
        };
        if let Ok(Some(helper)) = &self.helper {
            helper.send(&job)?;
        }
        self.sent_count += 1;
        self.running.push(RunningJob { unit: index, sent_at: Instant::now() });
        Ok(())
    }

    /// Waits until the helper replies or fails, or its oldest job times out, and handles that event.
    pub(super) fn wait_for_helper(&mut self) -> Result<(), PassError> {
        let (Ok(Some(helper)), Some(&oldest)) = (&mut self.helper, self.running.first()) else {
            return Ok(());
        };
        let time_left = timeout().saturating_sub(oldest.sent_at.elapsed()).max(Duration::from_millis(1));
        match helper.next_event(time_left, self.jobs.oracle.progress) {
            HelperEvent::Reply(reply) => match self.running.iter().position(|job| job.unit == reply.unit) {
                Some(_) if let Some(outline) = reply.announced_outline => self.record_outline(reply.unit, outline),
                Some(position) if self.is_valid_reply(&reply) => {
                    self.running.remove(position);
                    self.helper_failures = 0;
                    return self.handle_reply(*reply);
                }
                _ => self.handle_helper_failure("the helper's reply makes no sense".to_owned(), None),
            },
            HelperEvent::Failed(cause) => self.handle_helper_failure(cause, None),
            HelperEvent::TimedOut => {
                // A hang wastes a whole timeout, so it counts as two failures.
                self.helper_failures += 1;
                let cause = format!("the helper gave no answer in {} s", timeout().as_secs_f64());
                self.handle_helper_failure(cause, Some(oldest.unit));
            }
        }
        Ok(())
    }

    /// Reports whether the reply to a running job is well formed, and holds either an error or all that was requested.
    fn is_valid_reply(&self, reply: &Reply) -> bool {
        let is_well_formed = reply.files.iter().all(|file| {
            file.uses.as_ref().is_none_or(FileUses::is_well_formed)
                && file.flow.as_ref().is_none_or(FileFlow::is_well_formed)
        });
        let is_error = reply.failure.is_some() || reply.damaged.is_some();
        let has_facts =
            self.strategies[reply.unit] == Strategy::OutlineOnly || self.jobs.has_requested_facts(reply.unit, reply);
        is_well_formed && (is_error || (reply.outline.is_some() && has_facts))
    }

    /// Stops the helper, and fails the unit at fault: `culprit`, or else the only unit that was running. The other
    /// running units are queued again, to run one at a time if the unit at fault is not known.
    fn handle_helper_failure(&mut self, cause: String, culprit: Option<usize>) {
        self.helper_failures += 1;
        self.helper = if self.helper_failures < MAX_HELPER_FAILURES { Ok(None) } else { Err(cause.clone()) };
        let running = std::mem::take(&mut self.running);
        for &RunningJob { unit, .. } in &running {
            match culprit {
                Some(culprit) if culprit != unit => self.enqueue(unit, self.strategies[unit]),
                None if running.len() > 1 => self.enqueue(unit, Strategy::Alone),
                _ => self.fail(unit, cause.clone()),
            }
        }
    }

    /// Finishes a unit and caches its result, unless the reply shows that the unit failed or needs cgo.
    fn handle_reply(&mut self, mut reply: Reply) -> Result<(), PassError> {
        let (index, cache) = (reply.unit, self.jobs.oracle.cache);
        let unit = &self.jobs.plan.units[index];
        if reply.damaged.is_some() && !self.verify_exports {
            return Err(PassError::DamagedExport);
        }
        if let Some(cause) = reply.failure.take() {
            self.fail(index, cause);
            return Ok(());
        }
        if reply.damaged.is_some() {
            self.fail(index, "the cache loses what is written to it".to_owned());
            return Ok(());
        }
        let has_invalid_api = reply.api.as_ref().is_some_and(|api| api.tainted);
        // The paths of the standard library have no dot.
        let is_third_party_cgo = !unit.cgo_files.is_empty() && unit.id.contains('.');
        if has_invalid_api && is_third_party_cgo && self.strategies[index] == Strategy::Normal {
            self.enqueue(index, Strategy::WithCgo);
            return Ok(());
        }
        if unit.checks_bodies() {
            self.run.checked_folders.insert(unit.folder.clone());
        }
        let previous_export = self.reuse.export_to_compare(unit, &self.run.results[index]);
        if let (Some(before), Some(after), Some(names)) = (previous_export, reply.export, &reply.changed_names)
            && unit.imported
        {
            self.reuse.record_change(unit, before, after, names);
        }
        let mut checked = self.jobs.pack_reply(unit, reply).map_err(PassError::Interrupted)?;
        match checked.export {
            Some(export) => cache.count_export(export),
            // The helper writes no export data if the outline is the same as the predecessor's.
            None => checked.export = self.predecessor(index).and_then(|previous| previous.export),
        }
        // A dependency's bodies are cached as a shard, which has more than the helper gives.
        if !self.run.results[index].transient && unit.kind != UnitKind::DependencyBodies {
            cache.put(self.run.results[index].key, &checked);
        }
        self.finish(index, checked);
        Ok(())
    }
}
