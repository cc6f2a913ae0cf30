//! `gosight review`: summarises an edit after it is made: what changed, what depends on it, and how risky it is.
//!
//! `change::assessment` runs the analyses, `change::complexity` compares complexity, and `change::risk` gives the
//! score.

use std::cmp::Reverse;

use clap::Args;
use serde::Serialize;

use super::changes::{ChangeFields, change_rows, tally_changes};
use crate::change::assessment::Assessment;
use crate::change::complexity;
use crate::change::diff::GraphDiff;
use crate::change::left_unused::left_unused;
use crate::change::risk::RiskScore;
use crate::commands::shared::TargetArgs;
use crate::commands::shared::{Answer, LimitArg, QueryContext, Selection};
use crate::commands::{Failure, Query};
use crate::graph::dispatch::TargetPolicy;
use crate::graph::orphans::PlatformDecl;
use crate::model::{ResolutionRule, json_name};
use crate::render::rows::change::{AffectedTestFields, ApiChangeFields, affected_rows, api_rows};
use crate::render::rows::dependencies::DependencyRows;
use crate::render::rows::impact::{ImpactFields, impact_rows};
use crate::render::rows::risk::RiskSummary;
use crate::render::rows::services::TouchedRows;
use crate::render::{ExtraFields, Headline, Row, TextWriter, TruncatedRows, amount};

/// After an edit: what changed, what it reaches, API breaks and missing tests
///
/// It takes the uncommitted changes by default.
#[derive(Args)]
pub struct Review {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    limit: LimitArg,
    #[command(flatten)]
    targets: TargetArgs,
}

/// The fields that a row has for a function whose cyclomatic complexity has grown.
#[derive(Serialize)]
struct ComplexityFields {
    complexity: u32,
    /// The complexity before the change, or 0 if the function is new.
    old_complexity: u32,
}

impl ExtraFields for ComplexityFields {
    fn notes(&self) -> Vec<String> {
        vec![if self.old_complexity == 0 {
            self.complexity.to_string()
        } else {
            format!("{} → {}", self.old_complexity, self.complexity)
        }]
    }
}

/// The sections of the answer.
#[derive(Serialize)]
struct ReviewReport {
    /// Whether every changed file could be compared.
    complete: bool,
    changes: TruncatedRows<ChangeFields>,
    /// What has changed in dependencies.
    dependencies: DependencyRows,
    /// The declarations outside tests that depend on the change.
    dependents: TruncatedRows<ImpactFields>,
    /// The changes to the exported API.
    api: TruncatedRows<ApiChangeFields>,
    /// The functions that have become more complex, and the new functions that have a branch.
    complexity: TruncatedRows<ComplexityFields>,
    /// The new and modified functions, outside tests and generated files, that no test reaches.
    untested: TruncatedRows,
    /// The declarations that nothing reaches any more. Null if a package does not type-check, before or after.
    left_unused: Option<TruncatedRows>,
    tests: TruncatedRows<AffectedTestFields>,
    /// The routes, SQL tables and settings that the change affects.
    #[serde(flatten)]
    touched: TouchedRows,
    risk: RiskSummary,
}

fn write(report: &ReviewReport, text: &mut TextWriter) {
    report.changes.write("changed", text);
    report.dependencies.write(text);
    report.api.write("API changes", text);
    report.complexity.write("more complex", text);
    report.untested.write("changed functions that no test reaches", text);
    match &report.left_unused {
        Some(unused) => unused.write("left unused", text),
        None => text.line("left unused: not known, since a package does not type-check"),
    }
    report.dependents.write("dependents outside tests", text);
    report.touched.write(text);
    report.tests.write("tests to run", text);
}

/// Returns a row for each function outside generated files that has become more complex, largest increase first.
fn complexity_rows(ctx: &QueryContext, diff: &GraphDiff) -> Vec<Row<ComplexityFields>> {
    let mut rows = Vec::new();
    for increase in complexity::increases(diff) {
        let row = Row::declaration(ctx.graph, &increase.function);
        if !row.generated {
            rows.push(row.with_extra(ComplexityFields { complexity: increase.new, old_complexity: increase.old }));
        }
    }
    rows.sort_by_key(|row| Reverse(row.extra.complexity - row.extra.old_complexity));
    rows
}

impl Query for Review {
    fn target_policy(&self) -> TargetPolicy {
        self.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let limit = self.limit.get();
        let baseline = self.selection.baseline(ctx)?;
        let selected = self.selection.select(ctx, baseline.as_ref())?;
        let diff = &selected.change.diff;
        let assessment = Assessment::of(ctx.project, &selected.change)?;
        // An audit session records that these symbols were reviewed.
        ctx.record_covered(&diff.new_and_modified(), &diff.removed())?;

        let risk = RiskSummary::of(&RiskScore::of(ctx.project, &selected.change, &assessment));
        let tests = affected_rows(ctx.graph, &assessment.tests);
        let dependencies = DependencyRows::new(ctx.graph, selected.change.dependencies(ctx.project)?, limit);
        let mut changes = tally_changes(diff.declarations.iter().map(|change| change.kind));
        if !dependencies.is_empty() {
            changes = format!("{changes}; {}", dependencies.summary());
        }
        if let count @ 1.. = assessment.services.schema.statements.len() {
            changes = format!("{changes}; the migration may break {}", amount(count, "SQL statement"));
        }
        let headline = Headline::about_subject(format!(
            "has {} risk ({} of 100): {changes}; {}; {} to run",
            json_name(&risk.level),
            risk.score,
            amount(assessment.breaking_count(), "API break"),
            amount(tests.len(), "test")
        ));
        let mut dependents = impact_rows(ctx.graph, assessment.dependents);
        dependents.retain(|row| !row.test);
        let unused = if baseline.is_some() { left_unused(diff, ctx.project.cancel_token())? } else { Some(Vec::new()) };
        let unused_row =
            |declared: &PlatformDecl| Row::from(declared.locate(ctx.graph)).with_rule(ResolutionRule::Static);
        let report = ReviewReport {
            left_unused: unused.map(|unused| limit.truncate(unused.iter().map(unused_row).collect())),
            complete: diff.is_complete,
            changes: limit.truncate(change_rows(ctx, diff)),
            dependencies,
            untested: limit
                .truncate(assessment.untested.iter().map(|symbol| Row::declaration(ctx.graph, symbol)).collect()),
            dependents: limit.truncate(dependents),
            api: limit.truncate(api_rows(assessment.api)),
            complexity: limit.truncate(complexity_rows(ctx, diff)),
            tests: limit.truncate(tests),
            touched: TouchedRows::new(ctx.graph, &assessment.services, limit),
            risk,
        };
        Ok(Answer { notes: assessment.services.warnings, ..Answer::new(report, write) }
            .headline(headline)
            .with_subject(&selected.query, selected.phrase())
            .with_blind_spots(assessment.blind_spots))
    }
}
