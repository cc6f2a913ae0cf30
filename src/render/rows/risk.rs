//! Renders the risk score of a change, with a name and a description for each factor that adds to it.

use serde::Serialize;

use crate::change::assessment::DependentCounts;
use crate::change::risk::{ApiRisk, RiskFactor, RiskLevel, RiskScore, Uncertainty};
use crate::model::count_with_noun;

/// A risk score as the JSON shows it.
#[derive(Serialize)]
pub struct RiskSummary {
    pub score: u32,
    pub level: RiskLevel,
    pub factors: Vec<FactorRow>,
}

/// One factor's contribution to a risk score.
#[derive(Serialize)]
pub struct FactorRow {
    pub name: &'static str,
    pub points: u32,
    /// The most points that the factor can add.
    pub max: u32,
    /// The measurement behind the points, such as `2 breaking changes`.
    pub detail: String,
}

impl RiskSummary {
    pub fn of(risk: &RiskScore) -> Self {
        let row = |factor: &RiskFactor| FactorRow {
            name: name(factor),
            points: factor.points(),
            max: factor.max_points(),
            detail: detail(factor),
        };
        Self { score: risk.score(), level: risk.level(), factors: risk.factors.iter().map(row).collect() }
    }
}

fn name(factor: &RiskFactor) -> &'static str {
    match factor {
        RiskFactor::Dependents(_) => "reach",
        RiskFactor::Api(_) => "api",
        RiskFactor::Tests { .. } => "tests",
        RiskFactor::Complexity(_) => "complexity",
        RiskFactor::Size { .. } => "size",
        RiskFactor::Uncertainty(_) => "uncertainty",
    }
}

fn detail(factor: &RiskFactor) -> String {
    match *factor {
        RiskFactor::Dependents(DependentCounts { dependents, packages }) => {
            format!(
                "{} outside tests, in {}",
                count_with_noun(dependents, "dependent"),
                count_with_noun(packages, "package")
            )
        }
        RiskFactor::Api(ApiRisk::Exported(count)) => count_with_noun(count, "exported declaration"),
        RiskFactor::Api(ApiRisk::Compatible(count)) => count_with_noun(count, "compatible change"),
        RiskFactor::Api(ApiRisk::Breaking(count)) => count_with_noun(count, "breaking change"),
        RiskFactor::Tests { functions: 0, .. } => "no function has changed".to_owned(),
        RiskFactor::Tests { untested: 0, functions: 1 } => "a test reaches the changed function".to_owned(),
        RiskFactor::Tests { untested: 0, functions } => {
            format!("all {functions} changed functions are reached by a test")
        }
        RiskFactor::Tests { untested, functions } => {
            format!("no test reaches {untested} of {}", count_with_noun(functions, "changed function"))
        }
        RiskFactor::Complexity(highest) => format!("the most complex changed function has {highest}"),
        RiskFactor::Size { declarations, other_files: 0 } => count_with_noun(declarations, "declaration"),
        RiskFactor::Size { declarations, other_files } => {
            format!(
                "{} and {}",
                count_with_noun(declarations, "declaration"),
                count_with_noun(other_files, "other file")
            )
        }
        RiskFactor::Uncertainty(Uncertainty::UncheckedCode) => "code that it may reach is not type-checked".to_owned(),
        RiskFactor::Uncertainty(Uncertainty::FilesWithUnknownReaders(count)) => {
            format!("{} that any code may read", count_with_noun(count, "changed file"))
        }
        RiskFactor::Uncertainty(Uncertainty::BlindSpots(count)) => count_with_noun(count, "blind spot"),
    }
}
