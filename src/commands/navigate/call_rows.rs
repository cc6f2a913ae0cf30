//! The arguments, the rows and the row order that `gosight callers` and `gosight callees` share.

use std::cmp::Reverse;
use std::num::NonZeroUsize;

use clap::Args;
use serde::Serialize;

use crate::commands::Failure;
use crate::commands::shared::{DiagramArgs, ListArgs, QueryContext, RowList, TargetArgs};
use crate::graph::call_search::CallStep;
use crate::graph::calls::CallFinder;
use crate::graph::dispatch::Evidence;
use crate::graph::{Symbol, sees_only_copy};
use crate::model::{DeclKind, FlowBasis, ResolutionRule, SymbolId, count_with_noun};
use crate::render::rows::chains::resolution_remarks;
use crate::render::{ExtraFields, Row};
use crate::store::Graph;

#[derive(Args)]
pub struct CallArgs {
    /// Levels, 1 to 10
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10))]
    pub depth: u32,
    /// Add argument types
    #[arg(long)]
    arg_types: bool,
    /// Accepted as in gograph; a name is always matched whole
    #[arg(long = "exact", hide = true)]
    _exact: bool,
    #[command(flatten)]
    pub diagram: DiagramArgs,
    #[command(flatten)]
    pub list: ListArgs,
    #[command(flatten)]
    pub targets: TargetArgs,
}

/// The fields of a row that describes one call.
#[derive(Serialize)]
pub struct CallFields {
    pub caller: SymbolId,
    pub callee: SymbolId,
    /// How many other functions of the depth before the call may run, if it fits so many that this row stands for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    other_callees: Option<NonZeroUsize>,
    /// The number of calls from the queried symbol, counting this call.
    pub depth: u32,
    /// The interface method that the call site names, if `callee` is an implementation of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    via: Option<SymbolId>,
    /// For a possible target of a dynamic call, why the target is possible.
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Evidence>,
    /// For a target that flows, what it takes for it to get to the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow_basis: Option<FlowBasis>,
    /// False for a target that fits the call and cannot get there, unless all targets are wanted.
    #[serde(skip)]
    is_followed: bool,
    /// Set if the call runs a function literal inside `callee`, and not `callee` itself: its `file:line:column`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub literal_at: Option<String>,
    /// The caller sees only a vendored or cached copy of the callee's package.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    through_copy: bool,
    /// The types of the call's arguments. `None` without `--arg-types`, or if the call was not type-checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    argument_types: Option<Vec<String>>,
    /// A note that names the other end of the call, such as `calls Get`, if the query does not imply that end. `None`
    /// if the query does.
    #[serde(skip)]
    pub relation: Option<String>,
    /// How this one call was resolved. The row's own rule is that of the least certain call on the path from the
    /// queried symbol to this call.
    #[serde(skip)]
    pub edge_rule: ResolutionRule,
}

impl ExtraFields for CallFields {
    fn notes(&self) -> Vec<String> {
        let mut notes: Vec<_> = self.relation.iter().cloned().collect();
        notes.extend(self.other_callees.map(|count| format!("or {}", count_with_noun(count.get(), "other method"))));
        if self.depth > 1 {
            notes.push(format!("depth {}", self.depth));
        }
        notes.extend(resolution_remarks(self.edge_rule, self.via.as_ref(), self.flow_basis));
        if self.through_copy {
            notes.push("through a vendored or cached copy".to_owned());
        }
        notes.extend(self.argument_types.as_ref().map(|types| format!("({})", types.join(", "))));
        notes
    }
}

impl CallArgs {
    /// Returns the finder of calls. One for exact calls needs no flows, and so does not wait for them.
    pub fn finder<'g>(&self, ctx: &QueryContext<'g>) -> CallFinder<'g> {
        if self.list.filter.exact_only {
            CallFinder::new(ctx.graph)
        } else {
            CallFinder::with_flow(ctx.graph, Some(ctx.project))
        }
    }

    /// Returns the list of the rows that pass the filters. Text leaves out the calls that cannot happen, and the note
    /// counts them as `noun`. `link` leads from the calls to the subject, in the headline.
    pub fn list_of<'a>(
        &'a self,
        ctx: &'a QueryContext<'a>,
        rows: Vec<Row<CallFields>>,
        noun: &str,
        link: &'static str,
    ) -> Result<(RowList<'a, CallFields>, Option<String>), Failure> {
        let counted = if self.depth > 1 { "direct or indirect call" } else { "call" };
        let mut list = RowList::new(ctx, &self.list, rows)?.counted_as(counted, link);
        let count = list.rows.iter().filter(|row| !row.extra.is_followed).count();
        if ctx.wants_json || count == 0 {
            return Ok((list, None));
        }
        list.rows.retain(|row| row.extra.is_followed);
        let list = list.counted_as(counted, link);
        let ruled_out = count_with_noun(count, noun);
        Ok((
            list,
            Some(format!(
                "ruled out: {ruled_out} where the type fits, but no such value can come; --all-targets lists all"
            )),
        ))
    }

    /// Returns the row of a call, at its call site. `shown` is the symbol that the row names: the caller or the callee.
    pub fn row(&self, graph: &Graph, step: &CallStep, shown: &Symbol) -> Row<CallFields> {
        let edge = &step.edge;
        let mut argument_types = None;
        if self.arg_types && edge.call.rule.is_exact() {
            argument_types =
                Some(edge.uses.args_of(edge.call).iter().map(|arg| edge.uses[arg.ty].to_owned()).collect());
        }
        Row::at(graph, shown, edge.file, edge.call.pos()).with_rule(step.rule).with_extra(CallFields {
            caller: step.caller.id.clone(),
            callee: edge.target.clone(),
            other_callees: NonZeroUsize::new(edge.other_targets),
            depth: step.depth,
            via: edge.interface_method().cloned(),
            evidence: edge.evidence,
            flow_basis: edge.basis,
            is_followed: edge.is_followed,
            literal_at: edge
                .literal
                .map(|(file, pos)| format!("{}:{}:{}", graph.file(file).path, pos.line, pos.column)),
            through_copy: edge.rule == ResolutionRule::Reference && sees_only_copy(graph, edge.file, &edge.target),
            argument_types,
            relation: None,
            edge_rule: edge.rule,
        })
    }
}

/// Reports whether a declaration of this kind can be called. A variable or a field may hold a function.
pub fn can_be_called(kind: DeclKind) -> bool {
    kind.is_callable() || matches!(kind, DeclKind::Variable | DeclKind::Field)
}

/// Returns how many leading elements the import paths of two symbols have in common.
fn common_path_length(a: &SymbolId, b: &SymbolId) -> usize {
    a.package().split('/').zip(b.package().split('/')).take_while(|(a, b)| a == b).count()
}

/// Sorts calls by depth, and then from the most certain to the least. Among equally certain calls, those outside tests
/// come first, and possible calls are then ordered by how many leading elements the import paths of the caller and the
/// callee share, most first.
pub fn sort_calls(rows: &mut [Row<CallFields>]) {
    fn key(row: &Row<CallFields>) -> impl Ord + '_ {
        let CallFields { caller, callee, depth, evidence, flow_basis, .. } = &row.extra;
        let nearest_first = Reverse(if row.is_exact() { 0 } else { common_path_length(caller, callee) });
        (
            *depth,
            !row.is_exact(),
            row.rule == ResolutionRule::SyntaxName,
            *evidence,
            *flow_basis,
            row.test,
            nearest_first,
            row.sort_key(),
            callee,
        )
    }
    rows.sort_by(|a, b| key(a).cmp(&key(b)));
}
