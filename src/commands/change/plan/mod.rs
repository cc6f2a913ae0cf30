//! `gosight plan`: says what an edit involves, before it is made.
//!
//! With `--change`, `refactor` computes the lines that the refactoring must edit. Without it, [`overview`] lists what
//! to read and which tests to run.

mod overview;

use clap::{Args, ValueEnum};

use crate::commands::shared::TargetArgs;
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, Selection, SourceLines};
use crate::commands::{Failure, Query};
use crate::graph::dispatch::TargetPolicy;
use crate::graph::{Symbol, qualified_name};
use crate::model::json_name;
use crate::refactor::{self, PlanStep, Refactoring};
use crate::render::rows::plan as plan_rows;
use crate::render::rows::plan::StepFields;
use crate::render::{Row, RowLayout, TextWriter};

/// Before an edit: what to read, its dependents and tests; with `--change`, every line to edit
///
/// With `--change` the edit is made in memory and type-checked on every platform and tag set that it affects. Each row
/// has a `group`: `conflict`, `declare`, `implement`, `call` (any use) or `convert`. One with `edit: false` stops
/// compiling only until the others are edited. No file is changed: `refactor` makes the edit.
#[derive(Args)]
pub struct Plan {
    #[command(flatten)]
    selection: Selection,
    /// The change to one symbol
    #[arg(long, value_name = "KIND", conflicts_with_all = ["uncommitted", "since", "with_context"])]
    change: Option<ChangeArg>,
    /// The new name, signature, member or package
    #[arg(long, value_name = "NAME", requires = "change", required_if_eq("change", "move"))]
    to: Option<String>,
    /// Print the rename as a diff
    #[arg(long, requires = "to", conflicts_with = "files_only")]
    emit_patch: bool,
    /// Add source, callers, callees and tests
    #[arg(long)]
    with_context: bool,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    targets: TargetArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ChangeArg {
    Rename,
    Signature,
    Remove,
    AddMethod,
    AddField,
    Move,
}

impl ChangeArg {
    /// Returns the change as the subject of a sentence, such as `renaming store.Get to Find`.
    fn phrase(self, symbol: &str, to: Option<&str>) -> String {
        let target = to.map(|to| format!(" to {to}")).unwrap_or_default();
        let member = to.map(|to| format!(" {to}")).unwrap_or_default();
        match self {
            Self::Rename => format!("renaming {symbol}{target}"),
            Self::Signature => format!("changing the signature of {symbol}{target}"),
            Self::Remove => format!("removing {symbol}"),
            Self::AddMethod => format!("adding a method{member} to {symbol}"),
            Self::AddField => format!("adding a field{member} to {symbol}"),
            Self::Move => format!("moving {symbol}{target}"),
        }
    }
}

impl Query for Plan {
    fn target_policy(&self) -> TargetPolicy {
        self.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        self.selection.require()?;
        let Some(change) = self.change else { return overview::answer(ctx, self) };
        let usage = |message: &str| Err(Failure::Usage(message.to_owned()));
        let to = self.to.as_deref();
        let [query] = &self.selection.symbol[..] else {
            return usage("--change takes one symbol");
        };
        if self.emit_patch && change != ChangeArg::Rename {
            return usage("--emit-patch is for --change rename");
        }
        let refactoring = match change {
            ChangeArg::Remove if to.is_some() => return usage("--change remove takes no --to"),
            ChangeArg::Rename => Refactoring::Rename { to },
            ChangeArg::Signature => Refactoring::Signature { to },
            ChangeArg::Remove => Refactoring::Remove,
            ChangeArg::AddMethod => Refactoring::AddMethod { name: to },
            ChangeArg::AddField => Refactoring::AddField { name: to },
            ChangeArg::Move => Refactoring::Move { to: to.unwrap_or_default() },
        };
        let plan = refactor::plan(ctx.project, &ctx.resolver, query, refactoring, self.list.filter.exact_only)?;

        let mut edited_symbols = vec![Symbol::by_id(ctx.graph, &plan.subject)?];
        for &(file, pos) in &plan.edited_positions {
            edited_symbols.push(Symbol::enclosing(ctx.graph, file, pos)?);
        }
        // An audit session records that these symbols were planned for.
        ctx.record_covered(&edited_symbols, &[])?;

        let name = change.phrase(&qualified_name(ctx.graph, &plan.subject), to);
        let notes = plan_rows::notes(&plan);
        let answer = if self.emit_patch {
            Answer::new(plan.patch(ctx.project)?, |patch, text| text.verbatim(&patch.patch)).verbatim()
        } else {
            // Every step of a rename is the same edit, so its line of source would add nothing.
            let source_lines = if change == ChangeArg::Rename { SourceLines::Hidden } else { SourceLines::Shown };
            self.list_steps(ctx, plan.steps, source_lines)?
        };
        Ok(Answer { notes, ..answer }.with_subject(query, name).with_blind_spots(plan.blind_spots))
    }
}

impl Plan {
    /// Lists the steps of a refactoring, by group.
    fn list_steps(
        &self,
        ctx: &QueryContext,
        steps: Vec<PlanStep>,
        source_lines: SourceLines,
    ) -> Result<Answer, Failure> {
        let rows = steps.into_iter().map(|step| plan_rows::step_row(ctx.graph, step)).collect();
        let mut list = RowList::new(ctx, &self.list, rows)?;
        list.headline = plan_rows::headline(&list.rows);
        if !ctx.wants_json {
            // In text, a step that needs no edit is counted but not listed (unless only files are listed), and a call
            // is shown at its first line.
            list.rows.retain(|row| row.extra.edit || self.list.paging.files_only);
            for row in &mut list.rows {
                row.line = row.extra.start_line;
                if source_lines == SourceLines::Hidden {
                    row.source = None;
                }
            }
        }
        list.answer_with_writer(source_lines, write_steps)
    }
}

/// Writes the steps under a line for each group. A group's rows must be adjacent.
fn write_steps(rows: &[Row<StepFields>], text: &mut TextWriter) {
    for group in rows.chunk_by(|a, b| a.extra.group == b.extra.group) {
        text.line(&json_name(&group[0].extra.group));
        text.rows(group, RowLayout::Sites);
    }
}
