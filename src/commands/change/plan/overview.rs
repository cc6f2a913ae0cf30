//! `gosight plan` without `--change`: what to read before editing some symbols, what depends on them, and which tests
//! to run. `change::assessment` does the analysis.

use serde::Serialize;

use super::Plan;
use crate::change::assessment::{Assessment, DependentCounts};
use crate::change::go_test::{GoTest, TestCommands};
use crate::commands::Failure;
use crate::commands::shared::{Answer, ContextDetail, QueryContext, SymbolContext};
use crate::graph::{Symbol, uses};
use crate::model::count_with_noun;
use crate::render::rows::change::{AffectedTestFields, affected_rows, test_names};
use crate::render::rows::impact::{ImpactFields, impact_rows};
use crate::render::rows::services::TouchedRows;
use crate::render::{Headline, Row, TextWriter, TruncatedRows, amount};

/// The most `go test` commands to list. Each package needs at least one, and a longer list would be of no use as a
/// plan.
const MAX_COMMANDS: usize = 10;

/// The sections of the answer.
#[derive(Serialize)]
struct Overview {
    /// The symbols that are to change.
    symbols: TruncatedRows,
    /// The repository's declarations that `symbols` refer to, which are worth reading first.
    read: TruncatedRows,
    /// The declarations outside tests that depend on `symbols`.
    dependents: TruncatedRows<ImpactFields>,
    tests: TruncatedRows<AffectedTestFields>,
    /// The first [`MAX_COMMANDS`] `go test` commands, starting with the packages whose tests are nearest to the change.
    commands: Vec<GoTest>,
    /// The elements of `symbols` that other modules can refer to.
    exported: TruncatedRows,
    /// The routes, SQL tables and settings that the edit affects.
    #[serde(flatten)]
    touched: TouchedRows,
    /// The source, callers, callees and tests of each top-level symbol. Empty without `--with-context`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    context: Vec<SymbolContext>,
}

fn write(overview: &Overview, text: &mut TextWriter) {
    overview.symbols.write("to change", text);
    overview.read.write("to read first", text);
    overview.dependents.write("dependents outside tests", text);
    overview.touched.write(text);
    overview.tests.write("tests to run", text);
    if overview.exported.total > 0 {
        overview.exported.write("exported API", text);
    }
    for bundle in &overview.context {
        bundle.write(text);
    }
}

/// Returns the overview for the symbols that `plan` selects, by name or as the changes since a revision.
pub fn answer(ctx: &QueryContext, plan: &Plan) -> Result<Answer, Failure> {
    let graph = ctx.graph;
    let limit = plan.list.paging.row_limit();
    let baseline = plan.selection.baseline(ctx)?;
    let selected = plan.selection.select(ctx, baseline.as_ref())?;
    let symbols = selected.change.diff.new_and_modified();
    let assessment = Assessment::of(ctx.project, &selected.change)?;
    // An audit session records that these symbols were planned for.
    ctx.record_covered(&symbols, &[])?;
    let section_of =
        |symbols: &[Symbol]| limit.truncate(symbols.iter().map(|symbol| Row::qualified(ctx.graph, symbol)).collect());
    let DependentCounts { dependents, packages } = assessment.dependent_counts(graph);
    let tests = affected_rows(graph, &assessment.tests);
    let reach = match dependents {
        0 => "nothing outside tests".to_owned(),
        _ => format!("{} in {}", count_with_noun(dependents, "declaration"), count_with_noun(packages, "package")),
    };
    let headline = Headline::about_subject(format!("can affect {reach}, and {}", amount(tests.len(), "test")));
    let mut dependents = impact_rows(graph, assessment.dependents);
    dependents.retain(|row| !row.test);
    let mut with_context = Vec::new();
    if plan.with_context {
        let is_top_level = |symbol: &&Symbol| symbol.decl.is_some_and(|decl| decl.parent.is_none());
        with_context.extend(symbols.iter().filter(is_top_level).cloned());
        with_context.truncate(limit.shown_count(with_context.len()));
    }
    let mut commands = TestCommands::new(ctx.project, ctx.is_mcp_call()).commands(
        test_names(&tests),
        &graph.catalog.target.tags,
        &assessment.tagged,
    );
    commands.truncate(MAX_COMMANDS);
    let overview = Overview {
        symbols: section_of(&symbols),
        read: section_of(&uses::referenced_by(graph, &symbols)?),
        commands,
        dependents: limit.truncate(dependents),
        tests: limit.truncate(tests),
        exported: section_of(&assessment.public_symbols),
        touched: TouchedRows::new(graph, &assessment.services, limit),
        context: SymbolContext::for_symbols(ctx, graph, &with_context, limit, ContextDetail::Source)?,
    };
    let answer = Answer { notes: assessment.services.warnings, ..Answer::new(overview, write) };
    Ok(answer
        .headline(headline)
        .with_subject(&selected.query, selected.phrase())
        .with_blind_spots(assessment.blind_spots))
}
