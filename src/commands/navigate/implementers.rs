//! `gosight implementers` and `gosight mocks`: list the types that satisfy an interface. [`implements`] compares the
//! method sets.

use clap::Args;
use rustc_hash::FxHashSet;

use crate::commands::shared::{Answer, DiagramArgs, FailureCode, ListArgs, QueryContext, Roots, RowList};
use crate::commands::{Failure, Query};
use crate::graph::dispatch::{FlowSource, TargetPolicy};
use crate::graph::{Symbol, blind, implements};
use crate::model::{DeclKind, FlowValue, MethodSet, SymbolId};
use crate::render::rows::implementers::{ImplementerFields, implementer_rows};
use crate::render::{Row, RowLayout};

/// List the types or methods that implement an interface
#[derive(Args)]
pub struct Implementers {
    /// Keep the types whose values can reach the interface
    #[arg(long)]
    used: bool,
    /// Keep those that `mocks` lists
    #[arg(long, hide = true, conflicts_with = "used")]
    test_only: bool,
    /// With `main`, assume that no other module imports this one
    #[arg(id = "module_roots", long = "roots", value_name = "ROOTS", requires = "used")]
    roots: Option<Roots>,
    #[command(flatten)]
    args: InterfaceArgs,
}

/// List the implementers in test files, and in files or folders named mock, fake or stub
#[derive(Args)]
pub struct Mocks {
    #[command(flatten)]
    args: InterfaceArgs,
}

#[derive(Args)]
struct InterfaceArgs {
    /// An interface or `Interface.Method`, also a dependency's
    symbol: String,
    #[command(flatten)]
    diagram: DiagramArgs,
    #[command(flatten)]
    list: ListArgs,
}

/// Which implementers to list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    All,
    Mocks,
    /// Those whose values can reach the interface.
    Used,
}

/// Returns the types that can reach an interface. A type of a package that does not type-check always counts.
fn used_types(ctx: &QueryContext, interface: &MethodSet) -> Result<FxHashSet<SymbolId>, Failure> {
    let flow = ctx.project.flow()?;
    let mut used = FxHashSet::default();
    for (value, _) in flow.values_in(flow.solution.types_reaching(&interface.id)) {
        if let FlowValue::Type(id) = value {
            used.insert(id.clone());
        }
    }
    for implementer in implements::implementers(ctx.graph, interface)? {
        if !flow.solution.is_read(implementer.method_set.id.package()) {
            used.insert(implementer.method_set.id.clone());
        }
    }
    Ok(used)
}

impl InterfaceArgs {
    /// Returns an answer that lists the implementers that are `wanted`.
    fn run(&self, ctx: &QueryContext, wanted: Wanted) -> Result<Answer, Failure> {
        let (graph, symbol) = (ctx.graph, ctx.resolver.symbol(&self.symbol)?);
        let method = if symbol.kind == DeclKind::InterfaceMethod { Some(&symbol.id) } else { None };
        // `ReadCloser.Close` asks about `ReadCloser`, although `Close` is declared by the embedded `Closer`.
        let spelled_type = self
            .symbol
            .rsplit_once('.')
            .and_then(|(owner, _)| ctx.resolver.symbol(owner.trim_end_matches(')')).ok())
            .filter(|owner| owner.kind.is_type());
        let declaring_type = method.and_then(|method| method.receiver());
        let interface = match (declaring_type, spelled_type) {
            (Some(_), Some(spelled_type)) => spelled_type,
            (Some(declaring_type), None) => Symbol::by_id(graph, &declaring_type)?,
            (None, _) => symbol.clone(),
        };
        let method_sets = implements::method_sets_of(graph, &interface.unaliased(graph)?)?;
        let Some(method_set) = method_sets.iter().find(|set| set.interface) else {
            ctx.require_kind(&symbol, "an interface or one of its methods", |kind| {
                matches!(kind, DeclKind::Interface | DeclKind::InterfaceMethod)
            })?;
            let hint =
                "it has no name, or was not type-checked; `gosight callees` on a call shows its possible targets";
            return Err(Failure::other(
                FailureCode::NotIndexed,
                format!("the methods of {} are not known", interface.id),
                hint,
            ));
        };
        let used = if wanted == Wanted::Used { Some(used_types(ctx, method_set)?) } else { None };
        let keep = |ty: &SymbolId, row: &Row<ImplementerFields>| {
            used.as_ref().is_none_or(|used| used.contains(ty)) && (wanted != Wanted::Mocks || row.is_mock())
        };
        let rows = implementer_rows(graph, method_set, method, keep)?;
        let list = RowList::sorted(ctx, &self.list, rows)?
            .counted_as(if wanted == Wanted::Mocks { "mock" } else { "implementer" }, "of")
            .diagram(self.diagram.mermaid, |row| Some((row.stable_id.as_str().into(), symbol.id.clone())));
        let answer = list.answer(RowLayout::Declarations)?.with_subject(&self.symbol, ctx.name(&symbol));
        Ok(answer
            .with_blind_spots(blind::degraded_among(graph, interface.file))
            .with_blind_spots(blind::of_implementers(graph, method_set)?)
            .with_blind_spots(blind::of_open_types(graph)?))
    }
}

impl Query for Implementers {
    fn target_policy(&self) -> TargetPolicy {
        TargetPolicy { is_closed: self.roots.is_some(), ..TargetPolicy::default() }
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let wanted = match (self.used, self.test_only) {
            (true, _) => Wanted::Used,
            (_, true) => Wanted::Mocks,
            _ => Wanted::All,
        };
        self.args.run(ctx, wanted)
    }
}

impl Query for Mocks {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        self.args.run(ctx, Wanted::Mocks)
    }
}
