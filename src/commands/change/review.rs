//! `gosight review`: summarises an edit after it is made: what changed, what depends on it, and how risky it is.
//!
//! `change::assessment` runs the analyses, `change::routes` and `change::complexity` compare routes and complexity,
//! and `change::risk` gives the score.

use std::cmp::Reverse;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::changes::{ChangeFields, change_rows, tally_changes};
use crate::change::assessment::Assessment;
use crate::change::complexity;
use crate::change::diff::GraphDiff;
use crate::change::left_unused::left_unused;
use crate::change::risk::RiskScore;
use crate::change::routes::RouteChanges;
use crate::commands::shared::TargetArgs;
use crate::commands::shared::{Answer, LimitArg, QueryContext, Selection};
use crate::commands::{Failure, Query};
use crate::graph::dispatch::TargetPolicy;
use crate::graph::orphans::PlatformDecl;
use crate::model::{ResolutionRule, beside, json_name};
use crate::render::ci::{CommentSection, comment};
use crate::render::rows::change::{AffectedTestFields, ApiChangeFields, affected_rows, api_rows};
use crate::render::rows::dependencies::DependencyRows;
use crate::render::rows::impact::{ImpactFields, impact_rows};
use crate::render::rows::risk::RiskSummary;
use crate::render::rows::route_changes::RouteChangeRows;
use crate::render::rows::services::TouchedRows;
use crate::render::{
    ExtraFields, Headline, Row, TextWriter, TruncatedRows, amount, markdown, not_checked_line, state_line,
};

/// The most blind spots that a pull request's comment lists.
const MAX_COMMENT_BLIND_SPOTS: usize = 20;

/// After an edit: the changes, their reach, API breaks, missing tests
///
/// It takes the uncommitted changes by default. It also shows the routes that are added, removed or have lost middleware.
#[derive(Args)]
pub struct Review {
    #[command(flatten)]
    selection: Selection,
    /// With `markdown`, the comment of a pull request
    #[arg(id = "review_format", long = "format", value_name = "FORMAT", default_value = "text")]
    format: Format,
    #[command(flatten)]
    limit: LimitArg,
    #[command(flatten)]
    targets: TargetArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Markdown,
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
    /// The routes that are added, removed or have lost middleware.
    route_changes: RouteChangeRows,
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

fn write_left_unused(unused: Option<&TruncatedRows>, text: &mut TextWriter) {
    match unused {
        Some(unused) => unused.write("left unused", text),
        None => text.line("left unused: not known, since a package does not type-check"),
    }
}

fn write(report: &ReviewReport, text: &mut TextWriter) {
    report.route_changes.write(text);
    report.changes.write("changed", text);
    report.dependencies.write(text);
    report.api.write("API changes", text);
    report.complexity.write("more complex", text);
    report.untested.write("changed functions that no test reaches", text);
    write_left_unused(report.left_unused.as_ref(), text);
    report.dependents.write("dependents outside tests", text);
    report.touched.write(text);
    report.tests.write("tests to run", text);
}

/// Returns the section of a comment that has one list under `heading`. It is left out if the list is empty.
fn list_section<'a, X: ExtraFields>(
    title: &str,
    is_open: bool,
    heading: &'static str,
    list: &'a TruncatedRows<X>,
) -> CommentSection<'a> {
    let write = move |text: &mut TextWriter| {
        if list.total > 0 {
            list.write(heading, text);
        }
    };
    let title = if is_open { title.to_owned() } else { format!("{title} ({})", list.total) };
    CommentSection { title, is_open, write: Box::new(write) }
}

/// Returns the sections of a pull request's comment, with what a reviewer must see first and open. `caveats` has the
/// notes and the blind spots.
fn comment_sections<'a>(report: &'a ReviewReport, caveats: &'a Answer) -> Vec<CommentSection<'a>> {
    let section = |title: &str, is_open, write| CommentSection { title: title.to_owned(), is_open, write };
    let write_unused = |text: &mut TextWriter| match &report.left_unused {
        Some(unused) if unused.total == 0 => {}
        unused => write_left_unused(unused.as_ref(), text),
    };
    let write_caveats = |text: &mut TextWriter| {
        caveats.notes.iter().for_each(|note| text.line(&format!("note: {note}")));
        let shown = text.shown_count(caveats.blind_spots.len().min(MAX_COMMENT_BLIND_SPOTS));
        caveats.blind_spots[..shown].iter().for_each(|spot| text.line(&not_checked_line(spot)));
        if shown < caveats.blind_spots.len() {
            text.line(&format!("not checked: {} more", caveats.blind_spots.len() - shown));
        }
    };
    vec![
        section("Routes", true, Box::new(|text: &mut TextWriter| report.route_changes.write(text))),
        list_section("Exported API", true, "API changes", &report.api),
        list_section("Missing tests", true, "changed functions that no test reaches", &report.untested),
        section("Dead code", true, Box::new(write_unused)),
        section("What the change touches", true, Box::new(|text: &mut TextWriter| report.touched.write(text))),
        section("Dependencies", true, Box::new(|text: &mut TextWriter| report.dependencies.write(text))),
        list_section("Changed declarations", false, "changed", &report.changes),
        list_section("More complex functions", false, "more complex", &report.complexity),
        list_section("Dependents", false, "dependents outside tests", &report.dependents),
        list_section("Tests to run", false, "tests to run", &report.tests),
        section("Notes, and what was not checked", false, Box::new(write_caveats)),
    ]
}

/// Returns the review as a pull request's comment. `conclusion` is Markdown.
fn comment_answer(ctx: &QueryContext, report: &ReviewReport, conclusion: &str, caveats: Answer) -> Answer {
    let caveats = ctx.add_global_blind_spots(caveats);
    let mut conclusion = format!("**gosight review:** {conclusion}");
    if !caveats.blind_spots.is_empty() {
        conclusion += &format!("; {} not checked", amount(caveats.blind_spots.len(), "place"));
    }
    let footer = markdown::code(&state_line(&ctx.project.state));
    let text = comment(&format!("{conclusion}."), &comment_sections(report, &caveats), &footer);
    Answer::new(text, |comment, text| text.verbatim(comment)).verbatim()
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
        let clauses =
            [changes, amount(assessment.breaking_count(), "API break"), amount(tests.len(), "test") + " to run"];
        let mut dependents = impact_rows(ctx.graph, assessment.dependents);
        dependents.retain(|row| !row.test);
        let (project, change) = (ctx.project, &selected.change);
        let (routes, unused) = beside(
            || RouteChanges::of(project, change, &assessment.services.all_routes),
            || if baseline.is_some() { left_unused(diff, project.cancel_token()) } else { Ok(Some(Vec::new())) },
        );
        let (routes, unused) = (routes?, unused?);
        let unused_row =
            |declared: &PlatformDecl| Row::from(declared.locate(ctx.graph)).with_rule(ResolutionRule::Static);
        let report = ReviewReport {
            route_changes: RouteChangeRows::new(ctx.graph, routes.changes, limit),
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
        let predicate = |quote: fn(&str) -> String| {
            let clauses = [report.route_changes.summary(quote), clauses.to_vec()].concat().join("; ");
            format!("has {} risk ({} of 100): {clauses}", json_name(&report.risk.level), report.risk.score)
        };
        let (notes, blind_spots) =
            (assessment.services.warnings, [assessment.blind_spots, routes.blind_spots].concat());
        if self.format == Format::Markdown && !ctx.wants_json {
            let subject = match selected.name.strip_prefix("since ") {
                Some(revision) => format!("the change since {}", markdown::code(revision)),
                None => format!("a change to {}", markdown::code(&selected.name)),
            };
            let caveats = Answer { notes, blind_spots, ..Answer::new((), |(), _| {}) };
            return Ok(comment_answer(ctx, &report, &format!("{subject} {}", predicate(markdown::code)), caveats));
        }
        let headline = Headline::about_subject(predicate(str::to_owned));
        Ok(Answer { notes, blind_spots, ..Answer::new(report, write) }
            .headline(headline)
            .with_subject(&selected.query, selected.phrase()))
    }
}
