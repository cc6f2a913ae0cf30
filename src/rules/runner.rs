//! Runs rules one after another. Each one's result goes through the waivers, and then loses what a baseline (an older
//! version of the project) has too.

use super::finding::RuleResult;
use super::since::new_since;
use super::waivers::Waivers;
use super::{Result, RuleId, RuleReport};
use crate::model::FindingLevel;
use crate::project::Project;
use crate::repo::config::Config;

/// A set of rules that is being applied to a project.
pub struct Runner<'r> {
    project: &'r Project<'r>,
    pub waivers: Waivers<'r>,
    pub report: RuleReport,
}

impl<'r> Runner<'r> {
    /// Fails if the graph is stale, or if a waiver of `config` is invalid.
    pub fn start(project: &'r Project<'r>, config: &Config) -> Result<Self> {
        Ok(Self { project, report: RuleReport::start(project)?, waivers: Waivers::read(project, config)? })
    }

    /// Applies a rule, unless its level is off. With `before`, only what is new since then is reported.
    pub fn apply(
        &mut self,
        rule: RuleId,
        level: FindingLevel,
        before: Option<&Project>,
        find: impl Fn(&Project) -> Result<RuleResult>,
    ) -> Result<()> {
        self.apply_each(rule, level, before, &[()], |()| None, |project, ()| find(project))
    }

    /// Applies a rule that consists of entries of gosight.toml, each of which may have a level of its own. The rule is
    /// skipped if no entry is on.
    pub fn apply_each<T>(
        &mut self,
        rule: RuleId,
        level: FindingLevel,
        before: Option<&Project>,
        entries: &[T],
        own_level: impl Fn(&T) -> Option<FindingLevel>,
        find: impl Fn(&Project, &T) -> Result<RuleResult>,
    ) -> Result<()> {
        let (off, on): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| own_level(entry) == Some(FindingLevel::Off));
        if level == FindingLevel::Off || on.is_empty() {
            return Ok(());
        }
        if !off.is_empty() {
            self.waivers.mark_partial(rule);
        }
        let _span = tracing::debug_span!("rule", ?rule).entered();
        let mut all = RuleResult::default();
        for entry in on {
            let waived = |project: &Project| {
                let mut result = self.waivers.apply(rule, project, find(project, entry)?);
                result.findings.retain(|finding| finding.level_override != Some(FindingLevel::Off));
                Ok(result)
            };
            let mut result = new_since(self.project, before, &waived)?;
            // A warning that cannot be evaluated on a broken baseline must not block the change that mends it.
            if own_level(entry).unwrap_or(level) == FindingLevel::Warn {
                result.excuse_baseline(rule);
            }
            all.add(result);
        }
        self.report.add(rule, level, all);
        Ok(())
    }

    /// Is like [`Self::finish`], but says nothing of the waivers of other rules than those that have run.
    pub fn finish_own(mut self, level: FindingLevel) -> Result<RuleReport> {
        self.waivers.keep_to_rules_that_ran();
        self.finish(level)
    }

    /// Reports the waivers that waive nothing at `level`, and returns the report.
    pub fn finish(mut self, level: FindingLevel) -> Result<RuleReport> {
        if level != FindingLevel::Off && !self.waivers.is_empty() {
            let faults = self.waivers.into_faults(self.project)?;
            self.report.add(RuleId::Waivers, level, RuleResult::new(faults, Vec::new()));
        }
        Ok(self.report)
    }
}
