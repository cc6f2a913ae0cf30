//! `gosight impact`: lists the declarations that a change to some symbols can affect. [`dependents_of_diff`] finds
//! them.
//!
//! A wide site is a dynamic call with more than ten possible targets, so that each is little more than a guess.

use std::cell::OnceCell;

use clap::Args;

use crate::change::Baseline;
use crate::change::dependencies::DependencyChanges;
use crate::change::diff::{ChangeKind, DeclChange, GraphDiff};
use crate::change::impact::dependents_of_diff;
use crate::commands::shared::TargetArgs;
use crate::commands::shared::{Answer, DiagramArgs, ListArgs, QueryContext, RowList, Selection, Since, SourceLines};
use crate::commands::{Failure, Query};
use crate::graph::dispatch::TargetPolicy;
use crate::graph::{ResolveError, Symbol, blind, lookup};
use crate::render::rows::impact::{ImpactFields, impact_rows, write_levels};
use crate::render::{Headline, Row, TextWriter};

/// List everything that transitively calls or refers to symbols, files or packages
///
/// A deleted declaration is followed in the older graph. Nearest and exact first. What is reached only across a site with more than ten possible targets comes last, marked `wide`.
#[derive(Args)]
pub struct Impact {
    #[command(flatten)]
    selection: Selection,
    /// Stop at this distance
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,
    #[command(flatten)]
    diagram: DiagramArgs,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    targets: TargetArgs,
}

/// Adds the symbols that an argument names to `diff`, and returns their display name.
///
/// If the graph has no such symbol, the argument is looked up at HEAD, and then among the undeclared symbols that code
/// still refers to. `head` caches the graph of HEAD, and holds `None` if that graph cannot be built.
fn add_subjects<'g>(
    ctx: &QueryContext<'g>,
    query: &str,
    head: &'g OnceCell<Option<Baseline<'g>>>,
    diff: &mut GraphDiff<'g>,
) -> Result<String, Failure> {
    let (symbols, name) = match ctx.resolver.expand(query) {
        Err(not_found @ ResolveError::NotFound { .. }) => {
            let baseline = head.get_or_init(|| Since::default().baseline(ctx).ok());
            if let Some(head_graph) = baseline.as_ref().map(|baseline| baseline.project.graph())
                && let [symbol] = &lookup::symbols(head_graph, &ctx.resolver.working_folder, query)?[..]
                && symbol.file.is_some()
            {
                diff.old = head_graph;
                diff.declarations.push(DeclChange { kind: ChangeKind::Deleted, old: Some(symbol.clone()), new: None });
                return Ok(format!("{} (deleted since HEAD)", ctx.name(symbol)));
            }
            let deleted = lookup::deleted_symbols(ctx.graph, query)?;
            if deleted.is_empty() {
                return Err(not_found.into());
            }
            let name = format!("{} (not declared)", ctx.names(&deleted));
            (deleted, name)
        }
        expanded => expanded?,
    };
    diff.declarations.extend(GraphDiff::of_symbols(ctx.graph, symbols).declarations);
    Ok(name)
}

impl Query for Impact {
    fn target_policy(&self) -> TargetPolicy {
        self.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        self.selection.require()?;
        let (graph, baseline, head) = (ctx.graph, self.selection.baseline(ctx)?, OnceCell::new());
        let (mut diff, mut names) = match &baseline {
            Some(baseline) => (baseline.diff(ctx.project)?, vec![baseline.name.clone()]),
            None => (GraphDiff::of_symbols(graph, Vec::new()), Vec::new()),
        };
        for query in &self.selection.symbol {
            names.push(add_subjects(ctx, query, &head, &mut diff)?);
        }
        let dependencies = baseline.as_ref().map(|baseline| DependencyChanges::between(baseline, ctx.project));
        let dependencies = dependencies.transpose()?.unwrap_or_default();
        let mut impacted = dependents_of_diff(ctx.project, &diff, &dependencies, self.depth.unwrap_or(u32::MAX))?;
        impacted.sort_by_key(|dependent| (dependent.crosses_wide_site, dependent.depth));
        // The file id of a removed symbol belongs to the older graph, so it is dropped.
        let removed = diff.removed().into_iter().map(|symbol| Symbol { file: None, ..symbol });
        let likely =
            impacted.iter().filter(|dependent| !dependent.crosses_wide_site).map(|dependent| dependent.symbol.clone());
        let reached: Vec<_> = diff.new_and_modified().into_iter().chain(removed).chain(likely).collect();

        let rows = impact_rows(graph, impacted);
        let link = if baseline.is_some() { "depending on the change" } else { "depending on" };
        let mut list = RowList::new(ctx, &self.list, rows)?.counted_as("declaration", link);
        let wide_count = list.rows.iter().filter(|row| row.extra.wide).count();
        let mut note = None;
        if wide_count > 0 {
            let likely_rows = &list.rows[..list.rows.len() - wide_count];
            list.headline = Headline::counting(likely_rows, "declaration", link)
                .followed_by(&format!("; {wide_count} more are long shots"));
            note = Some(
                "a long shot lies across a wide site: a dynamic call with more than ten possible targets".to_owned(),
            );
        }
        let write =
            |rows: &[Row<ImpactFields>], text: &mut TextWriter| write_levels(rows, |row| row.extra.level(), text);
        let list =
            list.diagram(self.diagram.mermaid, |row| Some((row.stable_id.as_str().into(), row.extra.through.clone())));
        let answer = list
            .answer_with_writer(SourceLines::Hidden, write)?
            .with_subject(&self.selection.symbol.join(" "), names.join(", "))
            .with_note(note);
        let templates = ctx.project.template_uses(&diff.new_and_modified())?;
        Ok(answer
            .with_blind_spots(diff.blind_spots)
            .with_blind_spots(templates)
            .with_blind_spots(blind::of_users(graph, &reached)?))
    }
}
