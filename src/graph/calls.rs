//! Finds the callers and callees of a declaration.
//!
//! It reads only the files that the graph's inverted index lists under the relevant [`Posting`] keys, and does not
//! build the whole call graph. The targets of dynamic calls come from [`DispatchResolver`], and type flow says
//! which of them to follow.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::direct_calls::DirectCalls;
use super::dispatch::layers::{LayeredTargets, basis_among};
use super::dispatch::{DispatchResolver, DispatchTargets, Evidence, FlowSource, types_with_method};
use super::implements::{method_sets_by_posting, satisfies};
use super::symbol::{can_select, reference_rule};
use super::uses::references_to;
use super::{Result, Symbol};
use crate::model::{
    Call, CallKind, DeclKind, FileId, FileUses, FlowBasis, FlowValue, MethodSet, Pos, Posting, RefRole, ResolutionRule,
    SymbolId,
};
use crate::store::Graph;

/// A call site and one of its targets.
#[derive(Clone, Debug)]
pub struct CallEdge<'g> {
    pub file: FileId,
    /// The references and calls of `file`, whose tables `call` indexes into.
    pub uses: &'g FileUses,
    pub call: &'g Call,
    pub target: SymbolId,
    /// How the target was derived, which says whether it is exact or only possible.
    pub rule: ResolutionRule,
    /// For a possible target of a dynamic call, why the target is possible.
    pub evidence: Option<Evidence>,
    /// For a target that flows to a dynamic call, what it takes for it to get there.
    pub basis: Option<FlowBasis>,
    /// False for a target that fits a dynamic call and cannot get there, unless the query follows all targets.
    pub is_followed: bool,
    /// Set if the call runs the function literal at this place. `target` is then the declaration around the literal.
    pub literal: Option<(FileId, Pos)>,
    /// How many more of the targets that a search has found the call may run, if this edge stands for them all.
    pub other_targets: usize,
}

impl<'g> CallEdge<'g> {
    fn new(graph: &Graph, site: CallSite<'g>, target: &SymbolId, rule: ResolutionRule) -> Self {
        let (file, uses, call) = (site.file, site.uses, site.call());
        Self {
            file,
            uses,
            call,
            target: target.clone(),
            rule: reference_rule(graph, file, target, rule),
            evidence: None,
            basis: None,
            is_followed: true,
            literal: None,
            other_targets: 0,
        }
    }

    /// Returns the edge to the target with an index among those that fit a dynamic call.
    pub(super) fn to_dynamic_target(
        graph: &Graph,
        site: CallSite<'g>,
        layered: &LayeredTargets,
        index: u32,
        rule: ResolutionRule,
    ) -> Self {
        let (target, basis) = (layered.target(index), basis_among(&layered.layers, index));
        let evidence = Some(Evidence::of(basis, target.is_converted));
        Self {
            evidence,
            basis,
            is_followed: layered.follows_all || basis.is_some(),
            ..Self::new(graph, site, target.id, rule)
        }
    }

    /// Returns the interface method that the call site names, if this edge leads to an implementation of it.
    pub fn interface_method(&self) -> Option<&'g SymbolId> {
        let called = &self.uses[self.call.target];
        if self.call.kind == CallKind::Interface && *called != self.target { Some(called) } else { None }
    }
}

/// A call, with the file that it is in.
#[derive(Clone, Copy)]
pub struct CallSite<'g> {
    pub file: FileId,
    pub uses: &'g FileUses,
    /// An index into `uses.calls`.
    index: usize,
}

impl<'g> CallSite<'g> {
    pub fn all_in(file: FileId, uses: &'g FileUses) -> impl Iterator<Item = Self> {
        (0..uses.calls.len()).map(move |index| Self { file, uses, index })
    }

    pub fn call(self) -> &'g Call {
        &self.uses.calls[self.index]
    }
}

/// Returns every call in the files that the postings list.
fn call_sites<'g, 'a>(
    graph: &'g Graph,
    postings: impl IntoIterator<Item = Posting<'a>>,
) -> Result<impl Iterator<Item = CallSite<'g>>> {
    let files = graph.read_parts(graph.lookup(postings)?, Graph::uses)?;
    Ok(files.into_iter().flat_map(|(file, uses)| CallSite::all_in(file, uses)))
}

/// Returns the targets that fit a dynamic call, with their rule. Returns `None` for any other call.
fn layered_targets<'g>(
    graph: &Graph,
    dispatch: &mut DispatchResolver<'g>,
    flow: Option<&dyn FlowSource>,
    site: CallSite<'g>,
) -> Result<Option<(LayeredTargets<'g>, ResolutionRule)>> {
    let Some((targets, rule)) = dispatch.targets(site.uses, site.call())? else { return Ok(None) };
    if targets.is_empty() {
        return Ok(None);
    }
    let view = flow.map(FlowSource::flow).transpose()?;
    let solved = view.and_then(|view| view.site(graph, site.file, site.call().site));
    Ok(Some((dispatch.layered(targets, solved), rule)))
}

/// Returns an edge for each target that fits a dynamic call, and none for any other call.
fn dynamic_edges<'g>(
    graph: &Graph,
    dispatch: &mut DispatchResolver<'g>,
    flow: Option<&dyn FlowSource>,
    site: CallSite<'g>,
) -> Result<Vec<CallEdge<'g>>> {
    let Some((layered, rule)) = layered_targets(graph, dispatch, flow, site)? else { return Ok(Vec::new()) };
    let all = layered.layers.last().into_iter().flat_map(|layer| layer.targets.iter());
    Ok(all.map(|&index| CallEdge::to_dynamic_target(graph, site, &layered, index, rule)).collect())
}

/// A place that uses a function as a value, and does not call it.
pub struct ValueUse {
    pub file: FileId,
    pub pos: Pos,
    pub rule: ResolutionRule,
}

/// Answers caller and callee queries on one graph, and caches what it loads between them.
pub struct CallFinder<'g> {
    pub(super) graph: &'g Graph,
    dispatch: DispatchResolver<'g>,
    flow: Option<&'g dyn FlowSource>,
    /// The targets of a call include the function literals that flow to it.
    pub finds_literals: bool,
    files_by_path: OnceCell<FxHashMap<&'g str, FileId>>,
    /// The results of [`Self::methods_named`].
    methods_by_name: FxHashMap<&'g str, Vec<SymbolId>>,
    /// Kept because a search may ask for the callers of every function of a large file.
    direct_calls: FxHashMap<FileId, DirectCalls<'g>>,
    /// How many of the calls that [`Self::calls_from`] has examined may have targets that no returned edge shows. These
    /// are the calls of function values, and the calls of methods on values of unknown type.
    pub unresolved_call_count: usize,
}

impl<'g> CallFinder<'g> {
    /// Returns a finder that follows every target that fits a dynamic call.
    pub fn new(graph: &'g Graph) -> Self {
        Self::with_flow(graph, None)
    }

    /// Returns a finder that asks `flow`, if there is one, which targets can get to a dynamic call.
    pub fn with_flow(graph: &'g Graph, flow: Option<&'g dyn FlowSource>) -> Self {
        Self {
            graph,
            dispatch: DispatchResolver::new(graph),
            flow,
            finds_literals: false,
            files_by_path: OnceCell::new(),
            methods_by_name: FxHashMap::default(),
            direct_calls: FxHashMap::default(),
            unresolved_call_count: 0,
        }
    }

    /// Returns the calls that reach a symbol, or may reach it.
    pub fn calls_to(&mut self, symbol: &Symbol) -> Result<Vec<CallEdge<'g>>> {
        self.calls_to_with(symbol, true)
    }

    /// Like [`Self::calls_to`], but leaves the calls through interfaces out unless `with_interface_calls` is set.
    pub(super) fn calls_to_with(&mut self, symbol: &Symbol, with_interface_calls: bool) -> Result<Vec<CallEdge<'g>>> {
        let (graph, id) = (self.graph, &symbol.id);
        let mut edges = self.direct_calls_to(id)?;
        let mut dispatch = DispatchResolver::for_target(graph, symbol)?;
        if symbol.kind.is_member() {
            for site in call_sites(graph, [Posting::Selects(id.identifier())])? {
                let call = site.call();
                let called = &site.uses[call.target];
                if call.rule == ResolutionRule::SyntaxName
                    && call.devirtualized.is_empty()
                    && **called == *id.identifier()
                    && can_select(graph, site.file, id)
                {
                    edges.push(CallEdge::new(graph, site, id, ResolutionRule::SyntaxName));
                } else if with_interface_calls
                    && call.kind == CallKind::Interface
                    && called.identifier() == id.identifier()
                {
                    edges.extend(dynamic_edges(graph, &mut dispatch, self.flow, site)?);
                }
            }
        }
        let mut postings = Vec::new();
        for signature in dispatch.signatures_of_target()? {
            let arity = signature.arity();
            if signature.is_closed() {
                postings.extend([Posting::CallsSignature(signature), Posting::CallsArity { arity, open: true }]);
            } else {
                postings.push(Posting::CallsArity { arity, open: false });
            }
        }
        for site in call_sites(graph, postings)?.filter(|site| site.call().kind == CallKind::Value) {
            edges.extend(dynamic_edges(graph, &mut dispatch, self.flow, site)?);
        }
        Ok(edges)
    }

    /// Returns the calls of the interface methods that have a name.
    pub fn interface_calls_named(&self, name: &str) -> Result<Vec<CallSite<'g>>> {
        let has_name = |site: &CallSite| {
            site.call().kind == CallKind::Interface && site.uses[site.call().target].identifier() == name
        };
        Ok(call_sites(self.graph, [Posting::Selects(name)])?.filter(has_name).collect())
    }

    /// Returns the targets that fit a dynamic call, with their rule. Returns `None` if there are none, and for any other call.
    pub fn dynamic_targets(&mut self, site: CallSite<'g>) -> Result<Option<(LayeredTargets<'g>, ResolutionRule)>> {
        layered_targets(self.graph, &mut self.dispatch, self.flow, site)
    }

    /// Returns the calls that name a symbol, and the interface calls that are proved to reach it.
    pub fn direct_calls_to(&mut self, id: &SymbolId) -> Result<Vec<CallEdge<'g>>> {
        let graph = self.graph;
        let mut edges = Vec::new();
        for (file, uses) in graph.read_parts(graph.lookup([Posting::Refers(id)])?, Graph::uses)? {
            let calls = self.direct_calls.entry(file).or_insert_with(|| DirectCalls::new(file, uses));
            edges.extend(calls.to(id).iter().map(|&(site, rule)| CallEdge::new(graph, site, id, rule)));
        }
        Ok(edges)
    }

    /// Returns each place that uses a function as a value. For a method, that includes
    /// the method values, such as `reader.Read`, of the interfaces that it may implement.
    pub fn value_uses_of(&mut self, symbol: &Symbol) -> Result<Vec<ValueUse>> {
        let (graph, name) = (self.graph, symbol.id.identifier());
        let direct = references_to(graph, symbol, |reference| reference.role == RefRole::Value)?;
        let mut found: Vec<_> = direct
            .iter()
            .map(|used| ValueUse { file: used.file, pos: used.reference.pos(), rule: used.rule })
            .collect();
        if symbol.kind != DeclKind::Method {
            return Ok(found);
        }
        let mut dispatch = DispatchResolver::for_target(graph, symbol)?;
        for (file, uses) in graph.read_parts(graph.lookup([Posting::Selects(name)])?, Graph::uses)? {
            let mut implemented = Vec::new();
            for taken in uses.address_taken.iter().filter(|taken| uses[taken.function].identifier() == name) {
                let Some(interface) = uses.shape(taken.shape) else { continue };
                if !dispatch.method_targets(interface, &uses[taken.function])?.is_empty() {
                    implemented.push(taken.function);
                }
            }
            let values = uses.refs.iter().filter(|row| row.role == RefRole::Value && implemented.contains(&row.target));
            found.extend(values.map(|row| ValueUse { file, pos: row.pos(), rule: ResolutionRule::Interface }));
        }
        Ok(found)
    }

    /// Returns the targets of the calls in a file or, if `within` is set, in that declaration. Without `with_dispatch`,
    /// an interface call has only the interface's method as its target, and the call of a function value has none.
    pub fn calls_from(
        &mut self,
        file: FileId,
        within: Option<&Symbol>,
        with_dispatch: bool,
    ) -> Result<Vec<CallEdge<'g>>> {
        let (graph, uses, outline) = (self.graph, self.graph.uses(file)?, self.graph.outline(file)?);
        let mut edges = Vec::new();
        for site in CallSite::all_in(file, uses).filter(|site| !site.call().target.is_empty()) {
            let call = site.call();
            let owner = outline.owner_at(call.pos()).map(|owner| outline.decls[owner as usize].pos);
            if within.is_some_and(|symbol| symbol.decl.map(|decl| decl.pos) != owner) {
                continue;
            }
            let called = &uses[call.target];
            if call.rule == ResolutionRule::SyntaxName {
                let named = self.methods_named(called)?.iter().filter(|method| can_select(graph, file, method));
                edges.extend(named.map(|method| CallEdge::new(graph, site, method, ResolutionRule::SyntaxName)));
            } else if call.kind != CallKind::Value {
                edges.push(CallEdge::new(graph, site, called, call.rule));
            }
            if call.rule == ResolutionRule::SyntaxName || call.kind == CallKind::Value {
                self.unresolved_call_count += 1;
            }
            if !with_dispatch {
                continue;
            }
            if self.finds_literals
                && call.kind == CallKind::Value
                && let Some(flow) = self.flow
            {
                edges.extend(self.literal_edges(flow, site)?);
            }
            if call.devirtualized.is_empty() {
                edges.extend(dynamic_edges(graph, &mut self.dispatch, self.flow, site)?);
            } else {
                edges.push(CallEdge::new(graph, site, &uses[call.devirtualized], ResolutionRule::Devirtualized));
            }
        }
        Ok(edges)
    }

    /// Returns an edge for each function literal that flows to the call of a function value.
    fn literal_edges(&self, flow: &dyn FlowSource, site: CallSite<'g>) -> Result<Vec<CallEdge<'g>>> {
        let (graph, view, mut edges) = (self.graph, flow.flow()?, Vec::new());
        let files = self.files_by_path.get_or_init(|| graph.files().map(|(id, file)| (&*file.path, id)).collect());
        let targets = view.site(graph, site.file, site.call().site).map(|site| site.solved.targets).unwrap_or_default();
        for (value, basis) in view.values_in(targets) {
            if let FlowValue::Literal { file, index } = *value
                && let Some(&file) = files.get(&*view.solution.files[file as usize].path)
            {
                let pos = graph.uses(file)?.closures[index as usize].pos();
                let edge =
                    CallEdge::new(graph, site, &Symbol::enclosing(graph, file, pos)?.id, ResolutionRule::FuncValue);
                edges.push(CallEdge {
                    evidence: Some(Evidence::Flows),
                    basis: Some(basis),
                    literal: Some((file, pos)),
                    ..edge
                });
            }
        }
        Ok(edges)
    }

    /// Returns every possible target of the dynamic call that an edge starts at.
    pub fn targets_of_site(&mut self, edge: &CallEdge<'g>) -> Result<DispatchTargets<'g>> {
        let found = self.dispatch.targets(edge.uses, edge.call)?;
        Ok(found.map(|(targets, _)| targets).unwrap_or_default())
    }

    /// Returns the repository's concrete and interface methods with this name.
    fn methods_named(&mut self, name: &'g str) -> Result<&[SymbolId]> {
        if !self.methods_by_name.contains_key(name) {
            let mut methods = Vec::new();
            for file in self.graph.lookup([Posting::Declares(name)])? {
                let decls = self
                    .graph
                    .outline(file)?
                    .decls
                    .iter()
                    .filter(|decl| decl.kind.is_member() && decl.kind.is_callable() && decl.identifier() == name);
                methods.extend(decls.map(|decl| Symbol::declared(self.graph, file, decl).id));
            }
            self.methods_by_name.insert(name, methods);
        }
        Ok(&self.methods_by_name[name])
    }

    /// Reports whether a dependency may call a method through an interface. That needs a type with the method that is
    /// converted to some interface, and that satisfies a dependency's interface with this method. A method named
    /// `Error` needs only the conversion.
    pub fn may_be_called_back(&mut self, method: &Symbol) -> Result<bool> {
        let graph = self.graph;
        for candidate in types_with_method(graph, method)? {
            let (method_set, key) = (candidate.method_set, candidate.method.key.as_str());
            if self.dispatch.conversions.of(&method_set.id)?.is_empty() {
                continue;
            }
            let interfaces = method_sets_by_posting(graph, [Posting::RequiresMethod(key)])?;
            let is_satisfied_dependency_interface = |(file, interface): (FileId, &MethodSet)| {
                graph.package_of(file).is_some_and(|package| package.is_external())
                    && interface.interface
                    && interface.method(key).is_some()
                    && satisfies(method_set, interface).is_some()
            };
            if key == "Error" || interfaces.into_iter().any(is_satisfied_dependency_interface) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
