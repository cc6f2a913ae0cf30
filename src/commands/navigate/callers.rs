//! `gosight callers`: lists the call sites of functions and methods. [`CallFinder`] finds them.

use clap::Args;

use super::call_rows::{CallArgs, can_be_called, sort_calls};
use crate::commands::shared::{Answer, QueryContext};
use crate::commands::{Failure, Query};
use crate::graph::call_search::CallDirection;
use crate::graph::calls::CallFinder;
use crate::graph::dispatch::TargetPolicy;
use crate::graph::{Symbol, uses};
use crate::model::{DeclKind, Precision, RefRole, count_with_noun};
use crate::render::RowLayout;

/// List the sites that call, or may call, a function
///
/// A call through an interface is an exact call of the interface's method, and a possible call of each implementer's.
#[derive(Args)]
pub struct Callers {
    /// Functions, methods or func values
    #[arg(required = true)]
    symbol: Vec<String>,
    #[command(flatten)]
    calls: CallArgs,
}

/// Returns a note if a dependency may call the symbol, as a function value or through the dependency's own interface.
/// Such calls have no row.
fn callback_note(ctx: &QueryContext, calls: &mut CallFinder, symbol: &Symbol) -> Result<Option<String>, Failure> {
    if ctx.project.has_all_dependencies() {
        return Ok(None);
    }
    let name = symbol.id.short_name();
    let value_use_count = uses::references_to(ctx.graph, symbol, |reference| reference.role == RefRole::Value)?.len();
    Ok(if value_use_count > 0 {
        Some(format!(
            "{name} is used as a value in {}, and a dependency may call it from there; see `usages`",
            count_with_noun(value_use_count, "place")
        ))
    } else if symbol.kind == DeclKind::Method && symbol.file.is_some() && calls.may_be_called_back(symbol)? {
        Some(format!("dependencies may call {name} through their interfaces; `impact` follows those callbacks"))
    } else if symbol.file.is_none() {
        Some("calls inside dependencies are not listed; `gosight build --deps` reads them".to_owned())
    } else {
        None
    })
}

impl Query for Callers {
    const ENTERS_DEPENDENCIES: bool = true;

    fn target_policy(&self) -> TargetPolicy {
        self.calls.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, args) = (ctx.graph, &self.calls);
        let symbols = ctx.resolver.symbols(&self.symbol)?;
        let mut calls = args.finder(ctx);
        let (mut rows, mut notes) = (Vec::new(), Vec::new());
        // The symbols whose callers were searched for.
        let mut followed = symbols.clone();
        for symbol in &symbols {
            ctx.require_kind(symbol, "what can be called", can_be_called)?;
            for step in calls.follow(symbol, CallDirection::Callers, args.depth, args.list.filter.exact_only)? {
                let mut row = args.row(graph, &step, &step.caller);
                if symbols.len() > 1 || step.depth > 1 {
                    row.extra.relation = Some(format!("calls {}", step.edge.target.short_name()));
                }
                rows.push(row);
                if step.depth < args.depth && step.edge.is_followed {
                    followed.push(step.caller);
                }
            }
            notes.extend(callback_note(ctx, &mut calls, symbol)?);
        }
        if rows.is_empty() && graph.catalog.precision == Precision::Partial {
            notes
                .push("some packages do not compile; after a rename, ask for the old name to see its calls".to_owned());
        }
        sort_calls(&mut rows);
        let (list, ruled_out_note) = args.list_of(ctx, rows, "call", "of")?;
        notes.splice(0..0, ruled_out_note);
        let list = list.diagram(args.diagram.mermaid, |row| Some((row.extra.caller.clone(), row.extra.callee.clone())));
        let mut answer = list.answer(RowLayout::Sites)?;
        answer.notes.extend(notes);
        Ok(answer
            .with_subject(&self.symbol.join(" "), ctx.names(&symbols))
            .with_blind_spots(ctx.project.possible_unchecked_users(&followed)?))
    }
}
