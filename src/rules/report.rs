//! Gathers the results of several rules, and gives the verdict of each.
//!
//! A blind spot is a place that a rule could not check. A rule with a blind spot can fail, but cannot pass.

use super::finding::{Finding, RuleResult};
use super::{Error, Result, RuleId};
use crate::model::{BlindSpot, FindingLevel, Verdict};
use crate::project::Project;

/// A finding, with the rule that found it and how serious it is.
#[derive(Debug)]
pub struct ReportedFinding {
    pub rule: RuleId,
    pub level: FindingLevel,
    pub finding: Finding,
}

/// A rule that has run.
#[derive(Clone, Copy, Debug)]
pub struct AppliedRule {
    pub rule: RuleId,
    /// Whether the rule left something unchecked, so that it cannot pass.
    pub has_blind_spots: bool,
}

/// The results of a set of rules.
#[derive(Debug, Default)]
pub struct RuleReport {
    /// Sorted with errors first and waived findings last, and then by file and position.
    pub findings: Vec<ReportedFinding>,
    pub applied: Vec<AppliedRule>,
    /// The blind spots of all the rules, without duplicates.
    pub blind_spots: Vec<BlindSpot>,
    pub notes: Vec<String>,
    /// The name of the baseline (the older version that findings are compared with), such as `since main`. Empty if
    /// there is none.
    pub compared_with: String,
}

impl AppliedRule {
    /// Returns the rule's verdict, given the levels of its findings that are neither waived nor filtered out.
    pub fn verdict(self, mut levels: impl Iterator<Item = FindingLevel>) -> Verdict {
        if levels.any(|level| level == FindingLevel::Error) {
            Verdict::Fail
        } else if self.has_blind_spots {
            Verdict::CannotEvaluate
        } else {
            Verdict::Pass
        }
    }
}

impl RuleReport {
    /// Returns an empty report, or an error if the graph is stale, since no verdict on it could be trusted.
    pub(super) fn start(project: &Project) -> Result<Self> {
        if !project.is_current() {
            return Err(Error::StaleGraph(project.state.refresh.diagnostic.clone()));
        }
        Ok(Self::default())
    }

    /// Adds the result of a rule.
    pub(super) fn add(&mut self, rule: RuleId, level: FindingLevel, result: RuleResult) {
        let RuleResult { findings, blind_spots, local_blind_spots, config_faults, baseline_blind_spots, notes } =
            result;
        let local_blind_spots = local_blind_spots.into_iter().map(|local| local.spot).collect();
        let blind_spots = [config_faults, blind_spots, local_blind_spots, baseline_blind_spots].concat();
        self.applied.push(AppliedRule { rule, has_blind_spots: !blind_spots.is_empty() });
        for spot in blind_spots {
            let is_same =
                |known: &BlindSpot| (&known.file, known.line, &known.message) == (&spot.file, spot.line, &spot.message);
            if !self.blind_spots.iter().any(is_same) {
                self.blind_spots.push(spot);
            }
        }
        for note in notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        self.findings.extend(findings.into_iter().map(|finding| ReportedFinding {
            rule,
            level: finding.level_override.unwrap_or(level),
            finding,
        }));
        self.findings.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
    }
}

impl ReportedFinding {
    fn sort_key(&self) -> impl Ord + '_ {
        (self.finding.waiver.is_some(), self.level, &self.finding.located.file, self.finding.located.pos)
    }
}
