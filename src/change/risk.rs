//! Scores the risk of a change from 0 to 100.
//!
//! The score is a weighted sum model: each of six factors is normalised to a value from 0 to 1, multiplied by its
//! weight, rounded and added. The numbers of dependents, of changes and of blind spots are normalised on a logarithmic
//! scale with a cap. The complexity factor is cyclomatic complexity (McCabe, "A Complexity Measure", 1976).
//!
//! The weights and caps are a heuristic, taken from no published model and fitted to no data. The score ranks changes
//! for review, and is not a probability. A function counts as tested if a test reaches it in the static reference
//! graph, which only approximates coverage. A blind spot is a place that the analysis could not see into.

use serde::Serialize;

use super::CodeChange;
use super::assessment::{Assessment, DependentCounts};
use crate::model::{BlindSpotKind, Precision};
use crate::project::Project;

/// One factor of the score, with its measurement.
pub enum RiskFactor {
    /// How much code outside tests depends on the change.
    Dependents(DependentCounts),
    Api(ApiRisk),
    /// No test reaches `untested` of the changed `functions`.
    Tests {
        untested: usize,
        functions: usize,
    },
    /// The cyclomatic complexity of the most complex changed function outside tests and generated files.
    Complexity(u32),
    /// The numbers of changed declarations, the reached ones of dependencies included, and of changed files other than Go sources. Files that are irrelevant to
    /// tests, such as documentation, do not count.
    Size {
        declarations: usize,
        other_files: usize,
    },
    Uncertainty(Uncertainty),
}

/// The effect of a change on the exported API.
pub enum ApiRisk {
    /// The edit is only planned, and touches this many exported declarations.
    Exported(usize),
    /// There are this many API changes, and none breaks clients.
    Compatible(usize),
    /// This many API changes break clients.
    Breaking(usize),
}

/// The most serious reason why the analysis of a change may be incomplete.
pub enum Uncertainty {
    /// Code that the change may reach is not type-checked, or some changed files could not be compared.
    UncheckedCode,
    /// This many data files have changed whose readers are not all known.
    FilesWithUnknownReaders(usize),
    /// There are this many blind spots, not counting the places that start a subprocess.
    BlindSpots(usize),
}

/// The band that a score falls in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RiskLevel {
    Low,
    Medium,
    High,
}

/// The risk of one change, as the factors that add up to its score.
pub struct RiskScore {
    pub factors: [RiskFactor; 6],
}

/// Maps a count of 0 to 0 and a count of `full` to 1, on a logarithmic scale, so that the first few items weigh most. A
/// larger count gives more than 1.
fn log_scale(count: usize, full: f64) -> f64 {
    (count as f64).ln_1p() / full.ln_1p()
}

impl RiskFactor {
    /// Returns the factor's weight. The six weights add up to 100.
    pub fn max_points(&self) -> u32 {
        match self {
            Self::Dependents(_) | Self::Api(_) => 25,
            Self::Tests { .. } => 20,
            Self::Complexity(_) | Self::Size { .. } | Self::Uncertainty(_) => 10,
        }
    }

    /// Returns the factor's contribution to the score, from 0 to [`Self::max_points`].
    pub fn points(&self) -> u32 {
        let normalised = match *self {
            Self::Dependents(DependentCounts { dependents, .. }) => log_scale(dependents, 300.0),
            Self::Api(ApiRisk::Exported(0) | ApiRisk::Compatible(0)) => 0.0,
            Self::Api(ApiRisk::Compatible(_)) => 0.2,
            Self::Api(ApiRisk::Exported(_)) => 0.4,
            Self::Api(ApiRisk::Breaking(_)) => 1.0,
            Self::Tests { untested, functions } => untested as f64 / functions.max(1) as f64,
            Self::Complexity(highest) => (f64::from(highest) - 5.0) / 20.0,
            Self::Size { declarations, other_files } => log_scale(declarations + other_files, 100.0),
            Self::Uncertainty(Uncertainty::UncheckedCode | Uncertainty::FilesWithUnknownReaders(_)) => 1.0,
            Self::Uncertainty(Uncertainty::BlindSpots(count)) => log_scale(count, 100.0).min(0.5),
        };
        (f64::from(self.max_points()) * normalised.clamp(0.0, 1.0)).round() as u32
    }
}

impl RiskScore {
    pub fn of(project: &Project, change: &CodeChange, assessment: &Assessment) -> Self {
        let api = match (change.baseline, assessment.breaking_count()) {
            (None, _) => ApiRisk::Exported(assessment.public_symbols.len()),
            (Some(_), 0) => ApiRisk::Compatible(assessment.api.len()),
            (Some(_), breaking) => ApiRisk::Breaking(breaking),
        };
        let complexity = assessment.functions.iter().filter_map(|symbol| symbol.decl).map(|decl| decl.complexity).max();
        Self {
            factors: [
                RiskFactor::Dependents(assessment.dependent_counts(project.graph())),
                RiskFactor::Api(api),
                RiskFactor::Tests { untested: assessment.untested.len(), functions: assessment.functions.len() },
                RiskFactor::Complexity(complexity.unwrap_or(0)),
                RiskFactor::Size {
                    declarations: change.diff.declarations.len() + assessment.reached_in_dependencies,
                    other_files: assessment.other_files,
                },
                RiskFactor::Uncertainty(uncertainty(project, change, assessment)),
            ],
        }
    }

    /// Returns the score, from 0 to 100.
    pub fn score(&self) -> u32 {
        self.factors.iter().map(RiskFactor::points).sum()
    }

    pub fn level(&self) -> RiskLevel {
        match self.score() {
            ..25 => RiskLevel::Low,
            25..50 => RiskLevel::Medium,
            _ => RiskLevel::High,
        }
    }
}

fn uncertainty(project: &Project, change: &CodeChange, assessment: &Assessment) -> Uncertainty {
    let count = |kind| assessment.blind_spots.iter().filter(|spot| spot.kind == kind).count();
    let has_no_types = matches!(project.state.precision, Precision::Ast | Precision::Fallback);
    if !change.diff.is_complete
        || count(BlindSpotKind::DegradedPackage) > 0
        || has_no_types && !change.diff.declarations.is_empty()
    {
        Uncertainty::UncheckedCode
    } else if count(BlindSpotKind::DataFile) > 0 {
        Uncertainty::FilesWithUnknownReaders(count(BlindSpotKind::DataFile))
    } else {
        Uncertainty::BlindSpots(assessment.blind_spots.len() - count(BlindSpotKind::Subprocess))
    }
}
