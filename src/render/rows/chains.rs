//! The rows of a call chain, as `gosight path` shows it: one row for the start, and one for each call.
//!
//! A call is *exact* if the type checker proved its target. A *wide* call is little more than a guess: a dynamic
//! call with more than ten possible targets, or a dependency's call of any method of a value that it was passed.

use serde::Serialize;

use crate::graph::dispatch::Evidence;
use crate::graph::paths::CallChain;
use crate::graph::qualified_name;
use crate::graph::ref_graph::{Certainty, RefGraph};
use crate::model::{FlowBasis, ResolutionRule, SymbolId, base_name, count_with_noun};
use crate::render::{ExtraFields, Headline, Row};

/// Returns the remarks that say how a call's target was found. A plain static call has none.
///
/// `via` is the interface method that the site calls, or the dependency's function that receives a callback.
pub fn resolution_remarks(rule: ResolutionRule, via: Option<&SymbolId>, basis: Option<FlowBasis>) -> Vec<String> {
    let mut remarks = match (rule, via) {
        (ResolutionRule::Callback, Some(via)) => {
            vec![format!("handed to {}.{}", base_name(via.package()), via.short_name())]
        }
        (ResolutionRule::Devirtualized, Some(via)) => vec![format!("via {}, devirtualized", via.short_name())],
        (_, Some(via)) => vec![format!("via {}", via.short_name())],
        (ResolutionRule::FuncValue, None) => vec!["via a function value".to_owned()],
        (ResolutionRule::SyntaxName, None) => vec!["by name alone".to_owned()],
        _ => Vec::new(),
    };
    match basis {
        Some(FlowBasis::Traced) if rule != ResolutionRule::Callback => remarks.push("seen to flow here".to_owned()),
        Some(FlowBasis::Unread) => remarks.push("if unread code or reflection passes it".to_owned()),
        Some(FlowBasis::Client) => remarks.push("if a client passes it".to_owned()),
        _ => {}
    }
    remarks
}

/// The extra fields of one row of a call chain. The row's symbol is the callee.
#[derive(Clone, Default, Serialize)]
pub struct HopFields {
    /// The number of the chain in the answer, counted from 1.
    pub path: usize,
    /// The row's position in its chain. The start is step 0.
    pub step: usize,
    /// Every call of the chain is exact.
    path_exact: bool,
    /// The symbol of the previous step. `None` for the start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<SymbolId>,
    /// The interface method that the site calls, or the dependency's function that receives the callee as a callback.
    #[serde(skip_serializing_if = "Option::is_none")]
    via: Option<SymbolId>,
    /// Why the callee is a possible target of a dynamic call.
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Evidence>,
    /// For a target that flows, what it takes for it to get to the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    flow_basis: Option<FlowBasis>,
    /// The call site is wide.
    wide: bool,
    /// The call reaches a function literal inside the row's symbol, and not the symbol itself.
    literal: bool,
    /// The notes that the text shows after the row.
    #[serde(skip)]
    remarks: Vec<String>,
}

impl ExtraFields for HopFields {
    fn notes(&self) -> Vec<String> {
        self.remarks.clone()
    }
}

/// Returns the rows of a chain, whose number in the answer is `path`.
///
/// A callee's row is positioned at the call site. The row is at the callee's declaration instead if the edge has no
/// site, or if the caller and the callee are in different repositories of a workspace.
pub fn chain_rows(refs: &RefGraph, chain: &CallChain, path: usize) -> Vec<Row<HopFields>> {
    let path_exact = chain.hops.iter().all(|hop| hop.edge.rule.is_exact());
    let start = Row::qualified(refs.stored_graph_of(chain.start_node), &chain.start);
    let mut rows = vec![start.with_extra(HopFields { path, path_exact, ..HopFields::default() })];
    let mut caller = &chain.start.id;
    for hop in &chain.hops {
        let edge = hop.edge;
        let is_wide = edge.certainty == Certainty::Wide;
        let mut remarks = Vec::new();
        if hop.from_literal {
            remarks.push("in a function literal".to_owned());
        }
        remarks.extend(resolution_remarks(edge.rule, refs.via_of(&edge), edge.basis));
        if is_wide {
            remarks.push("one of many targets".to_owned());
        }
        let graph = refs.stored_graph_of(edge.to);
        let label =
            format!("→ {}{}", if hop.to_literal { "func in " } else { "" }, qualified_name(graph, &hop.symbol.id));
        let row = match edge.site {
            Some((file, pos)) if std::ptr::eq(graph, refs.stored_graph_of(edge.from)) => {
                Row::at(graph, &hop.symbol, file, pos)
            }
            _ => Row::declaration(graph, &hop.symbol),
        };
        let fields = HopFields {
            path,
            step: rows.len(),
            path_exact,
            caller: Some(caller.clone()),
            via: refs.via_of(&edge).cloned(),
            evidence: edge.evidence,
            flow_basis: edge.basis,
            wide: is_wide,
            literal: hop.to_literal,
            remarks,
        };
        rows.push(Row { label, ..row }.with_rule(edge.rule).with_extra(fields));
        caller = &hop.symbol.id;
    }
    rows
}

/// Returns the headline for the best chain, and a note if one of its calls is a guess.
pub fn chain_headline(best: Option<&CallChain>) -> (Headline, Option<String>) {
    let Some(CallChain { hops, .. }) = best else {
        return (Headline::sentence("found no chain of calls", "from", ""), None);
    };
    let certainty = if hops.iter().all(|hop| hop.edge.rule.is_exact()) { "proved" } else { "possible" };
    let headline =
        Headline::sentence(format!("a {certainty} chain of {}", count_with_noun(hops.len(), "call")), "from", "");
    if hops.iter().any(|hop| hop.edge.is_guess()) {
        (headline, Some("this path is a guess: it crosses a call with many possible targets".to_owned()))
    } else {
        (headline, None)
    }
}
