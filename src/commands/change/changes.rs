//! `gosight changes` and `gosight diff`: list the declarations that differ between two versions of the code.
//!
//! `change::diff` compares the two graphs. A view is a copy of the sources that `gosight view save` keeps under a name.

use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::incomplete_unless;
use crate::change::Baseline;
use crate::change::diff::{ChangeKind, DeclChange, GraphDiff};
use crate::commands::shared::{Answer, FailureCode, ListArgs, QueryContext, RowList, Since};
use crate::commands::{Failure, Query};
use crate::graph::Located;
use crate::model::count_with_noun;
use crate::model::json_name;
use crate::render::{ExtraFields, Headline, Row, RowLayout};
use crate::store::Graph;

/// List the declarations that are new, modified, deleted or excluded
///
/// It compares with the last explicit `build`, or with HEAD if there has been none. Formatting, comments and moves within a package are no change, but `//go:` directives are. Exits 2 if the comparison is incomplete.
#[derive(Args)]
pub struct Changes {
    /// Compare with this very revision
    #[arg(long, value_name = "REF", conflicts_with_all = ["uncommitted", "since"])]
    git: Option<String>,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    list: ListArgs,
}

/// List the declarations that differ between two views or revisions
///
/// The rows and exit codes are those of `changes`.
#[derive(Args)]
pub struct Diff {
    /// A view, or else a revision
    from: String,
    /// Another; by default the working tree
    to: Option<String>,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields that a row has for a changed declaration.
#[derive(Serialize)]
pub struct ChangeFields {
    change: ChangeKind,
    signature: String,
    /// The signature before the change, if it was different.
    #[serde(skip_serializing_if = "Option::is_none")]
    old_signature: Option<String>,
}

impl ExtraFields for ChangeFields {
    fn notes(&self) -> Vec<String> {
        let mut notes = vec![json_name(&self.change)];
        if let Some(old) = &self.old_signature {
            notes.push(format!("was {old}"));
        }
        notes
    }

    fn detail(&self) -> &str {
        if self.old_signature.is_some() { &self.signature } else { "" }
    }
}

/// Returns a row for each changed declaration, sorted.
pub fn change_rows(ctx: &QueryContext, diff: &GraphDiff) -> Vec<Row<ChangeFields>> {
    let mut rows: Vec<_> = diff.declarations.iter().filter_map(|change| change_row(ctx, diff, change)).collect();
    rows.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
    rows
}

/// Returns a row at the declaration's new position, or at its old position if the new graph lacks it.
fn change_row(ctx: &QueryContext, diff: &GraphDiff, change: &DeclChange) -> Option<Row<ChangeFields>> {
    let (graph, symbol) = match &change.new {
        Some(new) => (diff.new, new),
        None => (diff.old, change.old.as_ref()?),
    };
    let signature = symbol.decl.map(|decl| decl.signature.clone()).unwrap_or_default();
    let old_signature = change.old.as_ref().and_then(|old| old.decl).map(|decl| decl.signature.clone());
    let old_signature = old_signature.filter(|old| *old != signature);
    Some(Row::from(Located::declaration_in(ctx.graph, graph, symbol)).with_extra(ChangeFields {
        change: change.kind,
        signature,
        old_signature,
    }))
}

/// Returns the number of changes of each kind as text, such as `2 new, 1 deleted`.
pub fn tally_changes(kinds: impl Iterator<Item = ChangeKind>) -> String {
    let mut kinds: Vec<_> = kinds.collect();
    kinds.sort();
    let mut counts = Vec::new();
    for group in kinds.chunk_by(|a, b| a == b) {
        let count =
            if counts.is_empty() { count_with_noun(group.len(), "declaration") } else { group.len().to_string() };
        counts.push(format!(
            "{count} {}",
            if group[0] == ChangeKind::New { "added".to_owned() } else { json_name(&group[0]) }
        ));
    }
    if counts.is_empty() { "no declaration has changed".to_owned() } else { counts.join(", ") }
}

/// Lists the changed declarations of `diff`, with exit code 2 if the comparison is incomplete.
fn list_changes(ctx: &QueryContext, args: &ListArgs, diff: &GraphDiff) -> Result<Answer, Failure> {
    let rows = change_rows(ctx, diff);
    let mut list = RowList::new(ctx, args, rows)?;
    list.headline = Headline::sentence(tally_changes(list.rows.iter().map(|row| row.extra.change)), "", "");
    Ok(incomplete_unless(
        diff.is_complete,
        list.answer(RowLayout::Declarations)?.with_blind_spots(diff.blind_spots.clone()),
    ))
}

impl Query for Changes {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let defaults_to_last_build = self.git.is_none() && !self.since.is_given();
        if defaults_to_last_build && let Some(last_build) = ctx.project.index.last_build() {
            let diff = GraphDiff::between(&last_build, ctx.graph)?;
            return Ok(list_changes(ctx, &self.list, &diff)?.with_subject("", "since the last build".to_owned()));
        }
        let baseline = match &self.git {
            Some(revision) => {
                Baseline::at(ctx.project, &ctx.project.git()?.commit(revision)?, format!("against {revision}"))?
            }
            None if defaults_to_last_build && ctx.project.index.root.git_top().is_none() => {
                let hint = "run `gosight build`, which later changes are then measured from";
                return Err(Failure::other(
                    FailureCode::NoBaseline,
                    "there is no earlier build, and no git, to compare with",
                    hint,
                ));
            }
            None => self.since.baseline(ctx)?,
        };
        let query = self.git.as_deref().or(self.since.since.as_deref()).unwrap_or_default();
        let mut answer =
            list_changes(ctx, &self.list, &baseline.diff(ctx.project)?)?.with_subject(query, baseline.name.clone());
        if defaults_to_last_build {
            answer.notes.push("no earlier `gosight build` is kept, so the comparison is with HEAD".to_owned());
        }
        Ok(answer)
    }
}

/// Returns the graph of the view called `name`, or else of the git revision `name`.
fn graph_named(ctx: &QueryContext, name: &str) -> Result<Arc<Graph>, Failure> {
    if ctx.project.index.has_view(name) {
        let (_, snapshot) = ctx.project.index.view(name, !ctx.is_mcp_call())?;
        return Ok(snapshot.graph);
    }
    let commit = ctx.project.git().and_then(|git| Ok(git.commit(name)?)).map_err(|error| {
        let failure = Failure::from(error);
        Failure::other(
            failure.code_and_hint().0,
            format!("there is no view called `{name}`, and {failure}"),
            "`gosight view list` shows the views",
        )
    })?;
    Ok(ctx.project.index.revision(&commit)?.index.build_graph_like(ctx.graph)?.into())
}

impl Query for Diff {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        if ctx.project.is_view {
            return Err(Failure::Usage("diff takes its views as arguments, not with --view".to_owned()));
        }
        let old = graph_named(ctx, &self.from)?;
        let new = self.to.as_ref().map(|to| graph_named(ctx, to)).transpose()?;
        let diff = GraphDiff::between(&old, new.as_deref().unwrap_or(ctx.graph))?;
        let query = match &self.to {
            Some(to) => format!("{} {to}", self.from),
            None => self.from.clone(),
        };
        let name = format!("{} → {}", self.from, self.to.as_deref().unwrap_or("the working tree"));
        Ok(list_changes(ctx, &self.list, &diff)?.with_subject(&query, name))
    }
}
