//! `gosight callees`: lists the calls that a function, a variable's initialiser, a file or a package makes.
//! `CallFinder` finds them.

use clap::Args;
use rustc_hash::{FxHashMap, FxHashSet};

use super::call_rows::{CallArgs, CallFields, sort_calls};
use crate::commands::shared::{Answer, FailureCode, QueryContext};
use crate::commands::{Failure, Query};
use crate::graph::call_search::{CallDirection, CallStep};
use crate::graph::dispatch::TargetPolicy;
use crate::graph::dispatch::WIDE_SITE_THRESHOLD;
use crate::graph::{Subject, Symbol, blind};
use crate::model::{CallKind, DeclKind, FileRole, FlowBasis, ResolutionRule, count_with_noun};
use crate::render::{Row, RowLayout};

/// List what a function calls, or may call
///
/// The text folds a site with more than ten possible targets into one line.
#[derive(Args)]
pub struct Callees {
    /// A function, method, variable, file or package
    symbol: String,
    /// No targets of dynamic calls
    #[arg(long)]
    no_dispatch: bool,
    /// Also list the function literals that flow to a call
    #[arg(long, conflicts_with_all = ["no_dispatch", "mermaid"])]
    literals: bool,
    /// Fold no site
    #[arg(long)]
    unfold: bool,
    #[command(flatten)]
    calls: CallArgs,
}

/// The numbers of possible targets of one call site.
#[derive(Clone, Copy, Default)]
struct TargetCounts {
    all: usize,
    /// The targets whose values are traced to the site.
    traced: usize,
}

/// Shortens the rows of each wide site: a dynamic call with more than [`WIDE_SITE_THRESHOLD`] possible targets. The
/// targets that are traced to the site are kept, unless their number also exceeds the threshold. One row counts
/// the rest.
fn fold_wide_sites(rows: &mut Vec<Row<CallFields>>) {
    let site = |row: &Row<CallFields>| (row.file_id, row.line, row.column);
    let is_possible_target = |row: &Row<CallFields>| {
        matches!(
            row.extra.edge_rule,
            ResolutionRule::Interface | ResolutionRule::FuncValue | ResolutionRule::SyntaxName
        )
    };
    let mut counts_by_site: FxHashMap<_, TargetCounts> = FxHashMap::default();
    for row in rows.iter().filter(|row| is_possible_target(row)) {
        let counts = counts_by_site.entry(site(row)).or_default();
        counts.all += 1;
        if row.extra.flow_basis == Some(FlowBasis::Traced) {
            counts.traced += 1;
        }
    }
    let mut folded_sites = FxHashSet::default();
    rows.retain_mut(|row| {
        let TargetCounts { all, traced } = counts_by_site.get(&site(row)).copied().unwrap_or_default();
        if !is_possible_target(row) || all <= WIDE_SITE_THRESHOLD {
            return true;
        }
        let shown = if traced > WIDE_SITE_THRESHOLD { 0 } else { traced };
        if shown > 0 && row.extra.flow_basis == Some(FlowBasis::Traced) {
            return true;
        }
        // The first folded row of a site becomes the count, and the later ones are dropped.
        row.label = count_with_noun(all - shown, if shown > 0 { "more target" } else { "target" });
        row.extra.flow_basis = None;
        folded_sites.insert(site(row))
    });
}

impl Query for Callees {
    const ENTERS_DEPENDENCIES: bool = true;

    fn target_policy(&self) -> TargetPolicy {
        self.calls.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, args, dispatch) = (ctx.graph, &self.calls, !self.no_dispatch);
        let (mut calls, mut steps) = (args.finder(ctx), Vec::new());
        calls.finds_literals = self.literals;
        let (files, name, is_one_symbol) = match ctx.resolver.subject(&self.symbol)? {
            Subject::File(file) => (vec![file], graph.file(file).path.clone(), false),
            Subject::Package(package) => {
                (graph.files_of(package).collect(), graph.package(package).id.to_string(), false)
            }
            Subject::Symbol(symbol) => {
                ctx.require_kind(&symbol, "what has a body", |kind| {
                    matches!(kind, DeclKind::Function | DeclKind::Method | DeclKind::Variable)
                })?;
                steps = calls.follow(
                    &symbol,
                    CallDirection::Callees { dispatch },
                    args.depth,
                    args.list.filter.exact_only,
                )?;
                (symbol.file.into_iter().collect(), ctx.name(&symbol), true)
            }
        };
        if !files.iter().any(|&file| graph.file(file).role == FileRole::Source) {
            return Err(Failure::other(
                FailureCode::NotIndexed,
                format!("the calls in {name} are not indexed"),
                "git-ignored files give types only, and so do dependencies until `gosight build --deps`",
            ));
        }
        if !is_one_symbol {
            for &file in &files {
                for edge in calls.calls_from(file, None, dispatch)? {
                    steps.push(CallStep {
                        caller: Symbol::enclosing(graph, file, edge.call.pos())?,
                        depth: 1,
                        rule: edge.rule,
                        edge,
                    });
                }
            }
        }
        let row = |step: &CallStep| {
            let mut callee = Symbol::undeclared(step.edge.target.clone());
            callee.kind = match callee.kind {
                _ if step.edge.call.kind == CallKind::Interface && step.edge.interface_method().is_none() => {
                    DeclKind::InterfaceMethod
                }
                DeclKind::Unknown => DeclKind::Function,
                kind => kind,
            };
            let mut row = args.row(graph, step, &callee);
            if !is_one_symbol || step.depth > 1 {
                row.extra.relation = Some(format!("in {}", step.caller.id.short_name()));
            }
            if let Some(literal) = &row.extra.literal_at {
                row.label = format!("func in {} at {literal}", row.label);
            }
            row
        };
        let mut rows: Vec<_> = steps.iter().map(row).collect();
        if args.list.filter.no_tests {
            let is_possible_test_callee = |row: &Row<CallFields>| {
                !row.is_exact()
                    && Symbol::by_id(graph, &row.extra.callee).is_ok_and(|callee| callee.is_test_code(graph))
            };
            rows.retain(|row| !is_possible_test_callee(row));
        }
        sort_calls(&mut rows);
        let (mut list, ruled_out_note) = args.list_of(ctx, rows, "target", "made by")?;
        if !ctx.wants_json && !self.unfold && !args.diagram.mermaid {
            fold_wide_sites(&mut list.rows);
        }
        let list = list.diagram(args.diagram.mermaid, |row| Some((row.extra.caller.clone(), row.extra.callee.clone())));
        let mut note = None;
        if calls.unresolved_call_count > 0 {
            let unresolved = count_with_noun(calls.unresolved_call_count, "call");
            let unlisted = if self.literals {
                "dependencies"
            } else {
                "dependencies, and the function literals that --literals lists"
            };
            note = Some(format!("{unresolved} of function values or unknown types may also reach {unlisted}"));
        }
        let degraded = blind::degraded_among(graph, files.into_iter().chain(steps.iter().map(|step| step.edge.file)));
        Ok(list
            .answer(RowLayout::Declarations)?
            .with_subject(&self.symbol, name)
            .with_note(ruled_out_note)
            .with_note(note)
            .with_blind_spots(degraded)
            .with_blind_spots(blind::of_dispatch(graph, &steps)?))
    }
}
