//! `gosight why`: explains how each direct call or reference from one symbol to another was derived.
//! `Project::direct_edges` finds the edges.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::TargetArgs;
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::dataflow::type_flow::FlowStep;
use crate::graph::dispatch::Evidence;
use crate::graph::dispatch::TargetPolicy;
use crate::graph::{blind, qualified_name};
use crate::model::{FlowBasis, ResolutionRule, SymbolId};
use crate::project::DirectEdge;
use crate::render::{ExtraFields, Row, TextWriter};

/// Give the evidence and the rule behind an edge, and how a value gets to a dynamic call
#[derive(Args)]
pub struct Why {
    /// The declaration that calls or refers
    from: String,
    /// What it calls or refers to
    to: String,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    targets: TargetArgs,
}

/// The fields of a row that explains one edge.
#[derive(Serialize)]
struct EdgeFields {
    reason: String,
    /// The interface method that is called or, for a callback, the dependency's function that receives the callback.
    #[serde(skip_serializing_if = "Option::is_none")]
    via: Option<SymbolId>,
    /// For a possible target of a dynamic call, why the target is possible.
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Evidence>,
    /// For a target that flows, what it takes for it to get to the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    flow_basis: Option<FlowBasis>,
    /// How the value gets to the call, from the place that makes it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    flow: Vec<FlowStep>,
}

impl ExtraFields for EdgeFields {}

/// Returns the sentence that explains an edge to `target`. `via` is the qualified name of the symbol in
/// [`EdgeFields::via`], or is empty if there is no such symbol.
fn describe_edge(edge: &DirectEdge, target: &str, via: &str) -> String {
    let derivation = match edge.rule {
        ResolutionRule::Static => format!("the type checker resolves this name to {target}"),
        ResolutionRule::Devirtualized => {
            format!("this calls {via} on a value that SSA proves to have the type of {target}")
        }
        ResolutionRule::Reference => {
            format!("this names {target} in a vendored or cached copy of its module, which may differ")
        }
        ResolutionRule::Interface => {
            format!("this calls {via}, and a type with the method {target} satisfies the receiver's interface")
        }
        ResolutionRule::FuncValue => {
            format!("this calls a function value, and {target} is used as a value of the same signature")
        }
        ResolutionRule::Callback => format!("this hands a value to {via}, a dependency that may call {target} on it"),
        ResolutionRule::SyntaxPackage => format!("no local name hides {target} here, but no types were checked"),
        ResolutionRule::SyntaxImport => format!("the file's imports lead to {target}, but no types were checked"),
        ResolutionRule::SyntaxReceiver => format!("the declared types lead to {target}, but they were not checked"),
        ResolutionRule::SyntaxName => {
            format!("the receiver's type is not known, and {target} has the name that is selected")
        }
    };
    let evidence_clause = match (edge.basis, edge.evidence) {
        (Some(FlowBasis::Traced), _) => "; such a value is seen to flow here",
        (Some(FlowBasis::Unread), _) => "; such a value may get here through unread code or reflection",
        (Some(FlowBasis::Client), _) => "; a module that imports this one may pass such a value",
        (None, Some(Evidence::Converted)) => "; the type is converted to that interface, but is not seen to come here",
        (None, Some(_)) => "; no such value is seen to come here",
        (None, None) => "",
    };
    derivation + evidence_clause
}

impl Query for Why {
    const ENTERS_DEPENDENCIES: bool = true;

    fn target_policy(&self) -> TargetPolicy {
        self.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let graph = ctx.graph;
        let (from, to) = (ctx.resolver.symbol(&self.from)?, ctx.resolver.symbol(&self.to)?);
        let mut rows = Vec::new();
        for edge in ctx.project.direct_edges(&from, &to)? {
            let via_name = edge.via.map(|via| qualified_name(graph, via)).unwrap_or_default();
            rows.push(Row::at(graph, &to, edge.file, edge.pos).with_rule(edge.rule).with_extra(EdgeFields {
                reason: describe_edge(&edge, &ctx.name(&to), &via_name),
                via: edge.via.cloned(),
                evidence: edge.evidence,
                flow_basis: edge.basis,
                flow: edge.steps,
            }));
        }
        let mut note = None;
        if rows.is_empty() {
            note = Some("there is no direct edge; `path` looks for a chain".to_owned());
        }
        let write = |rows: &[Row<EdgeFields>], text: &mut TextWriter| {
            for row in rows {
                text.heading(&row.file_and_line());
                text.line(&format!("  {}", row.source.as_deref().unwrap_or_default()));
                text.line(&format!("  {}: {}", if row.is_exact() { "exact" } else { "possible" }, row.extra.reason));
                row.extra.flow.iter().for_each(|place| text.line(&format!("    {}", place.step)));
            }
        };
        let answer = RowList::sorted(ctx, &self.list, rows)?
            .counted_as("direct link", "from")
            .answer_with_writer(SourceLines::Shown, write)?
            .with_note(note)
            .with_blind_spots(blind::degraded_among(graph, from.file));
        Ok(answer
            .with_subject(&format!("{} {}", self.from, self.to), format!("{} to {}", ctx.name(&from), ctx.name(&to))))
    }
}
