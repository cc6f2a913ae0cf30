//! `gosight orphans`: lists dead code, which `Project::dead_code` finds.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, Roots, RowList};
use crate::commands::{Failure, Query};
use crate::graph::blind;
use crate::graph::dispatch::TargetPolicy;
use crate::graph::orphans::UnreachedDecl;
use crate::model::{Completeness, DeclKind, Precision, ResolutionRule};
use crate::render::{ExtraFields, Row, RowLayout};

/// List the functions and methods that no root reaches on any platform
///
/// The roots are `main`, `init`, initialisers, tests (unless --no-tests), the exported API outside `internal` and `main`, cgo exports and linknames.
#[derive(Args)]
pub struct Orphans {
    /// List types, constants and variables too
    #[arg(long)]
    all_kinds: bool,
    /// List generated code too
    #[arg(long)]
    include_generated: bool,
    /// With `main`, assume that no other module imports this one, so that the exported API is no root
    #[arg(id = "module_roots", long = "roots", value_name = "ROOTS")]
    roots: Option<Roots>,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Serialize)]
struct OrphanFields {
    /// Only tests reach the declaration.
    test_only: bool,
    /// The length of the declaration, in lines.
    lines: u32,
}

impl ExtraFields for OrphanFields {
    fn notes(&self) -> Vec<String> {
        if self.test_only { vec!["only tests reach it".to_owned()] } else { Vec::new() }
    }
}

impl Query for Orphans {
    fn target_policy(&self) -> TargetPolicy {
        TargetPolicy { is_closed: self.roots.is_some(), ..TargetPolicy::default() }
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, no_tests) = (ctx.graph, self.list.filter.no_tests);
        let is_function = |kind| matches!(kind, DeclKind::Function | DeclKind::Method);
        let is_closed = ctx.project.target_policy().is_closed;
        let mut dead_code = if is_closed { ctx.project.dead_code_of_programs()? } else { ctx.project.dead_code()? };
        dead_code.unreached.retain(|UnreachedDecl { declared, .. }| {
            let has_listed_kind = is_function(declared.kind) || self.all_kinds && declared.is_top_level;
            has_listed_kind && (self.include_generated || !declared.is_generated)
        });
        dead_code.kept_by_mentions.retain(|kept| is_function(kept.kind) || self.all_kinds);

        // A row is exact only if all the code that could use the declaration was type-checked.
        let is_proved =
            graph.catalog.precision == Precision::Precise && graph.catalog.completeness == Completeness::Complete;
        let rule = if is_proved { ResolutionRule::Static } else { ResolutionRule::Reference };
        let mut rows = Vec::new();
        for UnreachedDecl { declared, is_reached_by_tests } in &dead_code.unreached {
            if no_tests || !is_reached_by_tests {
                let fields = OrphanFields { test_only: *is_reached_by_tests, lines: declared.lines };
                rows.push(Row::from(declared.locate(graph)).with_rule(rule).with_extra(fields));
            }
        }
        let omitted_count = dead_code.unreached.len() - rows.len();
        let mut note = None;
        if omitted_count > 0 {
            note = Some(format!("--no-tests adds {omitted_count} that only tests reach"));
        }
        // A declaration whose name appears in unchecked code is not listed. That mention is reported as a blind spot: a
        // place that could change the answer.
        let mention_spots = blind::spots_from_mentions(
            graph,
            dead_code.kept_by_mentions.iter().map(|kept| blind::DescribedMention {
                file: kept.file,
                line: kept.line,
                description: format!("{} (so it is not listed)", kept.id.short_name()),
            }),
        );
        let answer = RowList::sorted(ctx, &self.list, rows)?
            .counted_as(if self.all_kinds { "unused declaration" } else { "unused function" }, "")
            .answer(RowLayout::Declarations)?
            .with_note(note);
        let answer = answer.with_note(Some(if self.all_kinds {
            "the initialiser of an unused variable still runs, so what it uses is not listed".to_owned()
        } else {
            "--all-kinds adds types, constants and variables; `review` lists what your edits left unused".to_owned()
        }));
        let has_program = graph.catalog.packages.iter().any(|package| package.name == "main");
        let library_note = "the repository has no program, so with the roots `main` only its tests use anything";
        let answer = answer.with_note(if is_closed && !has_program { Some(library_note.to_owned()) } else { None });
        Ok(answer.with_blind_spots(blind::all_degraded(graph)).with_blind_spots(mention_spots))
    }
}
