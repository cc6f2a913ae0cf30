//! `gosight upgrade`: says what another version of a dependency would do, before go.mod is changed.
//!
//! `change::upgrade` has `go` get the version. The rest is `rehearse` and `affected` on the module files that result.

use clap::Args;
use serde::Serialize;

use crate::change::upgrade::{self, ProposedUpgrade, UpgradeError};
use crate::change::{Baseline, CodeChange, affected};
use crate::commands::shared::{Answer, FailureCode, LimitArg, QueryContext};
use crate::commands::{Failure, Query};
use crate::index::Snapshot;
use crate::model::{Freshness, count_with_noun};
use crate::project::Project;
use crate::render::rows::change::{AffectedTestFields, affected_rows};
use crate::render::rows::compile_errors::{CompileError, error_rows, write_errors};
use crate::render::rows::dependencies::{DependencyRows, DeprecationRow};
use crate::render::rows::plan::type_check_summary;
use crate::render::{TextWriter, TruncatedRows, amount, list_sentence};
use crate::verify::rehearse_patch;

/// Before a bump: what would stop compiling, change or be deprecated, and which tests to run
///
/// It has `go` download the version into the module cache, and changes no file of the repository. Exits 0 if everything
/// would compile, 1 if not, and 2 if it cannot tell.
#[derive(Args)]
pub struct Upgrade {
    /// A required module, with any version that `go get` takes; the default is the latest
    #[arg(value_name = "MODULE[@VERSION]")]
    module: String,
    #[command(flatten)]
    limit: LimitArg,
}

/// The sections of the answer.
#[derive(Serialize)]
struct UpgradeReport {
    /// The compile errors that the upgrade would add.
    errors: TruncatedRows<CompileError>,
    #[serde(flatten)]
    dependencies: DependencyRows,
    deprecated: Vec<DeprecationRow>,
    tests: TruncatedRows<AffectedTestFields>,
}

fn write(report: &UpgradeReport, text: &mut TextWriter) {
    let rows = report.errors.write_title("would stop compiling", text);
    write_errors(rows, text);
    report.dependencies.write(text);
    text.heading(&format!("newly deprecated: {}", report.deprecated.len()));
    for DeprecationRow { stable_id, notice, users } in &report.deprecated {
        text.line(&format!("  {stable_id}  {notice}"));
        let users = users.iter().map(|user| user.short_name().to_string());
        list_sentence("    used by", users).iter().for_each(|line| text.line(line));
    }
    report.tests.write("tests to run", text);
}

impl From<UpgradeError> for Failure {
    fn from(error: UpgradeError) -> Self {
        let hint = match &error {
            UpgradeError::NotRequired { nearest: Some(nearest), .. } => format!("the nearest is {nearest}"),
            UpgradeError::NotRequired { .. } => "give a module's path, as go.mod spells it".to_owned(),
            UpgradeError::Go(_) => "`go list -m -versions MODULE` lists the versions that `go` can get".to_owned(),
        };
        Self::other(FailureCode::UpgradeFailed, error.to_string(), hint)
    }
}

/// Returns the notes about the proposal itself.
fn notes_of(ProposedUpgrade { module, status, is_replaced, raised_go_version, .. }: &ProposedUpgrade) -> Vec<String> {
    let mut notes =
        vec!["`go` downloaded what the module cache lacked; no file of the repository was changed".to_owned()];
    if *is_replaced {
        notes.push(format!("go.mod replaces every version of {module}, so the replacement is what gets built"));
    }
    if let Some(version) = raised_go_version {
        notes.push(format!("the `go` line would rise to {version}, which selects all the module's tests"));
    }
    notes.extend(status.retracted.iter().map(|reason| format!("this version is retracted: {reason}")));
    notes
}

impl Query for Upgrade {
    const EXITS_WITH_VERDICT: bool = true;

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (current, limit) = (ctx.project, self.limit.get());
        current.require_current()?;
        let proposal = upgrade::propose(current, &self.module)?;
        let check = rehearse_patch(current, proposal.files.clone())?;
        let index = current.index.with_overlay(proposal.files.clone())?;
        let snapshot = Snapshot::of(index.build_graph_like(ctx.graph)?, Freshness::Current);
        let upgraded = Project::new(index, snapshot);
        let baseline = Baseline::before_proposal(current, &upgraded, proposal.module.clone());
        let change = CodeChange::since(&upgraded, &baseline)?;
        let (changes, selection) = (change.dependencies(&upgraded)?, affected::select_tests(&upgraded, &change)?);

        let mut deprecated: Vec<_> = changes.deprecations.iter().map(DeprecationRow::of).collect();
        if let Some(notice) = proposal.status.deprecated.clone() {
            deprecated.insert(0, DeprecationRow { stable_id: proposal.module.clone(), notice, users: Vec::new() });
        }
        let dependencies = DependencyRows::new(upgraded.graph(), changes, limit);
        let tests = affected_rows(upgraded.graph(), &selection.tests);
        let (exit_code, verdict) = match (check.errors.len(), check.inconclusive_reason()) {
            (0, Some(reason)) => (2, format!("cannot tell whether it compiles: {reason}")),
            (0, None) => (0, "compiles".to_owned()),
            (count, _) => (1, count_with_noun(count, "new error")),
        };
        let headline = if dependencies.is_empty() && exit_code == 0 {
            "that is the version in use".to_owned()
        } else {
            format!(
                "{verdict}; {}, {} deprecated, {} to run",
                dependencies.summary(),
                deprecated.len(),
                amount(tests.len(), "test")
            )
        };
        let mut notes = notes_of(&proposal);
        if !check.checked_targets.is_empty() {
            notes.push(type_check_summary(&check.checked_targets));
        }
        let tagged = selection.tagged.runs.iter().map(|run| format!("-tags {} ./{}", run.tags.join(","), run.folder));
        notes.extend(list_sentence("tests behind build tags may be affected too", tagged));
        let errors = limit.truncate(error_rows(ctx.graph, check.errors));
        let report = UpgradeReport { errors, dependencies, deprecated, tests: limit.truncate(tests) };
        Ok(Answer { exit_code, notes, ..Answer::new(report, write) }
            .headline(headline)
            .with_subject(&self.module, proposal.module)
            .with_blind_spots(check.blind_spots)
            .with_blind_spots(selection.blind_spots))
    }
}
