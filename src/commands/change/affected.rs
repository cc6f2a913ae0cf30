//! `gosight affected`: lists the tests that a change can reach, or the `go test` commands that run them.
//!
//! `change::affected` selects the tests, and `change::go_test` builds the commands.

use clap::{Args, ValueEnum};

use super::incomplete_unless;
use crate::change::affected;
use crate::change::affected::SelectionReason;
use crate::change::go_test::{GoTest, TestCommands};
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, Selection, SourceLines};
use crate::commands::{Failure, Query};
use crate::model::json_name;
use crate::render::rows::change::{AffectedTestFields, affected_rows, test_names, test_ways};
use crate::render::{Headline, Row, RowLayout, TextWriter, amount, list_sentence};

/// How many tests a brief text names, if none reaches the change directly. The others are counted by package.
const NEAREST_TESTS: usize = 10;

/// List the tests that can reach a change
///
/// Examples and fuzz targets count as tests. Nearest first, in tiers: `direct`, `transitive`, `setup` (through `init` or `TestMain`), `package` (other files,
/// imports) and `program` (it starts one). The default is the uncommitted changes. Exits 2 if the comparison is
/// incomplete.
#[derive(Args)]
pub struct Affected {
    #[command(flatten)]
    selection: Selection,
    /// `go-test` prints commands to run
    #[arg(long, default_value = "text")]
    format: OutputFormat,
    /// Omit tests with these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    skip_tags: Vec<String>,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum OutputFormat {
    Text,
    GoTest,
}

/// Writes the tests under a line for each tier, which is the reason for selecting them, such as `direct`.
fn write_by_tier(rows: &[Row<AffectedTestFields>], text: &mut TextWriter) {
    for tier in rows.chunk_by(|a, b| a.extra.tier == b.extra.tier) {
        text.line(&json_name(&tier[0].extra.tier));
        text.rows(tier, RowLayout::Declarations);
    }
}

impl Query for Affected {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let baseline = self.selection.baseline(ctx)?;
        let selected = self.selection.select(ctx, baseline.as_ref())?;
        let mut test_selection = affected::select_tests(ctx.project, &selected.change)?;
        let skipped_note =
            list_sentence("--skip-tags left out", test_selection.skip_tags(ctx.project, &self.skip_tags));
        if self.format == OutputFormat::GoTest {
            // The printed commands compile the files behind build tags, so the answer need not warn that those files
            // were not analysed.
            test_selection.drop_blind_spots_of_tagged_files(|_| true);
        }
        let mut list = RowList::new(ctx, &self.list, affected_rows(ctx.graph, &test_selection.tests))?;
        list.headline = Headline::sentence(amount(list.rows.len(), "test"), "can reach", test_ways(&list.rows));
        let direct_count = list.rows.iter().filter(|row| row.extra.tier == SelectionReason::Direct).count();
        let tagged_runs = &test_selection.tagged.runs;
        let answer = match self.format {
            OutputFormat::Text => {
                let runs = tagged_runs.iter().map(|run| format!("-tags {} ./{}", run.tags.join(","), run.folder));
                let note =
                    list_sentence("tests behind build tags may be affected too, and --format go-test runs them", runs);
                let mut answer = list.answer_with_writer(SourceLines::Hidden, write_by_tier)?.with_note(note);
                if let Some(list) = &mut answer.list {
                    list.set_key_rows(if direct_count == 0 { NEAREST_TESTS } else { direct_count });
                }
                answer
            }
            OutputFormat::GoTest => {
                let mut tags = ctx.graph.catalog.target.tags.clone();
                tags.retain(|tag| !self.skip_tags.contains(tag));
                let commands = TestCommands::new(ctx.project, ctx.is_mcp_call()).commands(
                    test_names(&list.rows),
                    &tags,
                    tagged_runs,
                );
                let replaced =
                    tagged_runs.iter().filter(|run| run.replaces_default).map(|run| format!("./{}", run.folder));
                let note =
                    list_sentence("run only with tags, since a tag picks what their tests run against", replaced);
                let write = |commands: &Vec<GoTest>, text: &mut TextWriter| {
                    for go_test in commands {
                        text.line(&go_test.command);
                    }
                };
                Answer::unpaged(commands, write).verbatim().with_note(note)
            }
        };
        let answer = answer
            .with_note(skipped_note)
            .with_subject(&selected.query, selected.phrase())
            .with_blind_spots(test_selection.blind_spots);
        Ok(incomplete_unless(selected.change.diff.is_complete, answer))
    }
}
