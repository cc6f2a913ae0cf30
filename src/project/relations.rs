//! Gathers the code that is related to one symbol: its callers, callees, tests, dependents and methods.

use std::borrow::Cow;

use super::Project;
use crate::graph::call_search::{CallDirection, CallStep};
use crate::graph::calls::CallFinder;
use crate::graph::impact::{self, Impacted};
use crate::graph::reach::{self, ReachDistance};
use crate::graph::ref_graph::RefGraph;
use crate::graph::{Located, Result, Symbol, blind, implements, uses};
use crate::model::{BlindSpot, DeclKind, MethodSet};
use crate::store::Graph;

/// The code that is related to one symbol.
pub struct SymbolRelations<'g> {
    /// The calls of the symbol or, if it cannot be called, the references that spell its name.
    pub users: Vec<Located>,
    /// The calls in the symbol's declaration. Dynamic calls are not expanded to their possible targets.
    pub callees: Vec<Located>,
    /// The tests that reach the symbol, each with its distance. A test does not count as reaching itself.
    pub tests: Vec<(Symbol<'g>, ReachDistance)>,
    /// The declarations that transitively call or refer to the symbol. Those that are reached only across a wide call
    /// site (a dynamic call with very many possible targets) are left out.
    pub dependents: Vec<Impacted<'g>>,
    /// The method set of the interface that the symbol is, or is a method of. `None` for any other symbol.
    pub interface: Option<MethodSet>,
    /// The methods that a concrete type declares, without promoted ones. `None` for any other symbol.
    pub methods: Option<Vec<Symbol<'g>>>,
    /// The places that the analysis could not see, and that may use or implement the symbol. Empty for a symbol of an
    /// older graph.
    pub blind_spots: Vec<BlindSpot>,
}

/// Finds the relations of the symbols of one graph, and uses one call graph and one reach graph for all the symbols.
pub struct RelationFinder<'g> {
    project: &'g Project<'g>,
    graph: &'g Graph,
    reach_graph: Cow<'g, RefGraph<'g>>,
    call_graph: Cow<'g, RefGraph<'g>>,
    calls: CallFinder<'g>,
}

impl<'g> RelationFinder<'g> {
    /// Returns a finder for `graph`, which is the project's own graph or the graph of an older revision.
    pub fn new(project: &'g Project<'g>, graph: &'g Graph) -> Result<Self> {
        let (reach_graph, call_graph) = rayon::join(|| project.reach_graph_of(graph), || project.call_graph_of(graph));
        let calls = CallFinder::with_flow(graph, project.flow_of(graph));
        Ok(Self { project, graph, reach_graph: reach_graph?, call_graph: call_graph?, calls })
    }

    /// Returns the code that is related to a symbol of the finder's graph.
    pub fn relations_of(&mut self, symbol: &Symbol<'g>) -> Result<SymbolRelations<'g>> {
        let (graph, cancel) = (self.graph, self.project.cancel_token());
        let users = self.users_of(symbol)?;
        let mut callees = Vec::new();
        for step in self.calls.follow(symbol, CallDirection::Callees { dispatch: false }, 1, false)? {
            callees.push(at_call_site(graph, &Symbol::by_id(graph, &step.edge.target)?, &step));
        }
        let mut tests = reach::reaching_tests(&self.reach_graph, std::slice::from_ref(symbol), cancel)?.tests;
        tests.retain(|(test, _)| test.id != symbol.id);
        let node = self.call_graph.find(&symbol.id);
        let mut dependents = impact::impact(&self.call_graph, node.as_slice(), u32::MAX, cancel)?;
        dependents.retain(|dependent| !dependent.crosses_wide_site);

        let interface = interface_of(graph, symbol)?;
        let mut methods = None;
        if matches!(symbol.kind, DeclKind::Struct | DeclKind::Type) {
            let mut members = symbol.members(graph)?;
            members.retain(|member| member.kind == DeclKind::Method);
            methods = Some(members);
        }
        let mut blind_spots = Vec::new();
        if self.project.owns(graph) {
            blind_spots = self.project.possible_unchecked_users(std::slice::from_ref(symbol))?;
            if let Some(interface) = &interface {
                blind_spots.extend(blind::of_implementers(graph, interface)?);
            }
        }
        Ok(SymbolRelations { users, callees, tests, dependents, interface, methods, blind_spots })
    }

    /// Returns the declarations that call the symbol or, if it cannot be called, that name it, each at the use.
    fn users_of(&mut self, symbol: &Symbol<'g>) -> Result<Vec<Located>> {
        let graph = self.graph;
        if symbol.kind.is_callable() {
            let steps = self.calls.follow(symbol, CallDirection::Callers, 1, false)?;
            let followed = steps.iter().filter(|step| step.edge.is_followed);
            return Ok(followed.map(|step| at_call_site(graph, &step.caller, step)).collect());
        }
        let references = uses::references_to(graph, symbol, |reference| reference.role.is_spelled())?;
        Ok(references
            .iter()
            .map(|used| Located::at(graph, &used.owner, used.file, used.reference.pos()).with_rule(used.rule))
            .collect())
    }
}

/// Returns `symbol`, which is the caller or the callee of `step`, at the call site.
fn at_call_site(graph: &Graph, symbol: &Symbol, step: &CallStep) -> Located {
    Located::at(graph, symbol, step.edge.file, step.edge.call.pos()).with_rule(step.rule)
}

/// Returns the method set of the interface that a symbol is, or is a method of. Returns `None` for any other symbol,
/// and if the interface's methods are not known.
fn interface_of(graph: &Graph, symbol: &Symbol) -> Result<Option<MethodSet>> {
    let interface = match (symbol.kind, symbol.id.receiver()) {
        (DeclKind::Interface, _) => symbol.clone(),
        (DeclKind::InterfaceMethod, Some(declaring)) => Symbol::by_id(graph, &declaring)?,
        _ => return Ok(None),
    };
    Ok(implements::method_sets_of(graph, &interface)?.into_iter().find(|set| set.interface))
}
