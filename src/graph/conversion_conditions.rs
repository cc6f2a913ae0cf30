//! Puts a condition on each edge of the reach graph from a type to one of its methods: a test must also reach a place
//! that puts the type in an interface, or that puts something there from which reflection can get the type. Until then,
//! nothing can call the method without naming it.

use rustc_hash::FxHashMap;

use super::Result;
use super::call_conditions::leads_to_method_of_type;
use super::conditional_reach::Conditions;
use super::reach::escaping_with;
use super::ref_graph::NodeId;
use crate::model::{DeclKind, walk};

pub fn require_conversions(conditions: &mut Conditions) -> Result<()> {
    let refs = conditions.refs;
    let methods = refs.methods_by_type();
    // A conversion in the declaration of a type or a named variable takes effect wherever that is used.
    let runs_only_if_reached = |node: NodeId| {
        refs.symbol(node).is_none_or(|symbol| {
            matches!(symbol.kind, DeclKind::Function | DeclKind::Method) || symbol.id.identifier() == "_"
        })
    };
    let (mut sites, mut always_converted) = (Vec::new(), Vec::new());
    for (file, uses) in refs.files_with_uses()? {
        for row in &uses.conversions {
            let Some(ty) = refs.find(&uses[row.ty]) else { continue };
            match file.node_at(row.pos()).filter(|&node| runs_only_if_reached(node)) {
                Some(node) => sites.push((node, ty)),
                None => always_converted.push(ty),
            }
        }
    }
    let always_escaping = walk::reachable(always_converted, |&node| escaping_with(refs, &methods, node));
    let escaping = walk::reachable(sites.iter().map(|&(_, ty)| ty), |&node| escaping_with(refs, &methods, node));
    let escapes: FxHashMap<_, _> = escaping.into_iter().map(|node| (node, conditions.add())).collect();
    for (node, ty) in sites {
        conditions.meet_at(node, escapes[&ty]);
    }
    for (&node, &condition) in &escapes {
        for inner in escaping_with(refs, &methods, node) {
            conditions.imply(condition, escapes[&inner]);
        }
    }
    for (index, edge) in refs.edges().iter().enumerate() {
        if leads_to_method_of_type(refs, edge)
            && !always_escaping.contains(&edge.from)
            && let Some(&condition) = escapes.get(&edge.from)
        {
            conditions.require(index, condition);
        }
    }
    Ok(())
}
