//! Answers two questions about summaries from the solution of type flow: which bodies the call of a function value may
//! run, and which calls a function value may get to. Only values that are traced count, unless the query follows all
//! targets.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::Program;
use super::call_targets::Caller;
use super::program::{BodyId, NodeId};
use crate::graph::dispatch::{FlowSource, FlowView};
use crate::model::{
    BodyKind, CallKind, FileId, FileUses, FlowBasis, FlowValue, Op, Pos, ResolutionRule, SiteRef, SolvedSite, SymbolId,
    TypeFlow, ValueList, ValueSet,
};
use crate::store::Graph;

/// The solution of type flow, with the indexes that lead from it to the graph. It is solved on first use.
pub struct FunctionValues<'g> {
    source: &'g dyn FlowSource,
    solved: OnceCell<Option<Solved<'g>>>,
}

struct Solved<'g> {
    view: FlowView<'g>,
    /// The graph's file for each of [`TypeFlow::files`]. It is `None` for a dependency's.
    files: Vec<Option<FileId>>,
    /// The files in which each value is a target or is handed over, through the lists that have it.
    lists_by_value: FxHashMap<&'g FlowValue, Vec<ValueList>>,
    files_by_list: FxHashMap<ValueList, Vec<FileId>>,
}

impl<'g> FunctionValues<'g> {
    pub fn new(source: &'g dyn FlowSource) -> Self {
        Self { source, solved: OnceCell::new() }
    }
}

impl<'g> Solved<'g> {
    fn new(graph: &Graph, view: FlowView<'g>) -> Self {
        let by_path: FxHashMap<_, _> = graph.files().map(|(id, file)| (&file.path, id)).collect();
        let files: Vec<_> = view.solution.files.iter().map(|file| by_path.get(&file.path).copied()).collect();
        let mut files_by_list: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (solved, &file) in view.solution.files.iter().zip(&files) {
            let Some(file) = file else { continue };
            for set in solved.sites.iter().flat_map(|site| [site.targets, site.callbacks]) {
                let known = files_by_list.entry(followed_list(view, set)).or_default();
                if known.last() != Some(&file) {
                    known.push(file);
                }
            }
        }
        let mut solved = Self { view, files, lists_by_value: FxHashMap::default(), files_by_list };
        for &list in solved.files_by_list.keys() {
            for value in view.solution.values_of(list) {
                solved.lists_by_value.entry(value).or_default().push(list);
            }
        }
        solved
    }

    fn solution(&self) -> &'g TypeFlow {
        self.view.solution
    }

    fn site(&self, graph: &Graph, file: FileId, site: SiteRef) -> Option<&'g SolvedSite> {
        self.solution().site(&graph.file(file).path, site)
    }

    /// Returns a file's index in [`TypeFlow::files`].
    fn index_of(&self, graph: &Graph, file: FileId) -> Option<u32> {
        let path = &graph.file(file).path;
        self.solution().files.binary_search_by(|solved| solved.path.cmp(path)).ok().map(|index| index as u32)
    }
}

/// Returns the values of a set that the query follows.
fn followed_list(view: FlowView, set: ValueSet) -> ValueList {
    let mut followed = FlowBasis::ALL.into_iter().filter(|&basis| view.policy.all_targets && view.admits(basis));
    view.solution.list_of(set, followed.next_back().unwrap_or(FlowBasis::Traced))
}

impl<'g> Program<'g> {
    fn solved(&self) -> Option<&Solved<'g>> {
        let values = &self.call_graph.function_values;
        let solve = || Some(Solved::new(self.graph, self.ok_or_record(values.source.flow())?));
        values.solved.get_or_init(solve).as_ref()
    }

    /// Returns the solution, or `None` if it has nothing on a file because its package does not type-check.
    fn solved_for(&self, file: FileId) -> Option<&Solved<'g>> {
        self.solved().filter(|solved| solved.index_of(self.graph, file).is_some())
    }

    fn uses(&self, file: FileId) -> Option<&'g FileUses> {
        self.ok_or_record(self.graph.uses(file))
    }

    /// Returns the bodies that the call of a function value may run.
    pub(super) fn bodies_called_by(&self, call: NodeId) -> Vec<(BodyId, ResolutionRule)> {
        let (file, callee) = (call.body.file, self.operand(call, 0));
        if let Some(body) = self.body_of_value(callee) {
            return vec![(body, ResolutionRule::Static)];
        }
        let mut bodies = Vec::new();
        let mut may_run_untyped_code = true;
        if let Some(solved) = self.solved_for(file)
            && let Some(site) = self.site_of(call).and_then(|site| solved.site(self.graph, file, site))
        {
            let values: Vec<_> = solved.solution().values_of(followed_list(solved.view, site.targets)).collect();
            self.preload(values.iter().filter_map(|value| self.file_of(solved, value)));
            bodies.extend(values.into_iter().filter_map(|value| self.body_of_flow_value(solved, value)));
            may_run_untyped_code = solved.solution().has_unchecked_code && site.unread_value.is_some();
        }
        if may_run_untyped_code {
            bodies.extend(self.search_functions(callee).into_iter().filter_map(|value| self.body_of_value(value)));
        }
        bodies.sort();
        bodies.dedup();
        bodies.into_iter().map(|body| (body, ResolutionRule::FuncValue)).collect()
    }

    /// Returns the calls that may run a body through a function value, and those that pass it to a dependency.
    pub(super) fn value_calls_of_body(&self, body: BodyId) -> Vec<Caller> {
        let mut found = self.calls_of_flow_value(self.flow_value_of(body), || self.function_values_of(body));
        // A literal that is called on the spot has no site.
        if let Some(closure) = self.closure_of(body) {
            let calls = self.users_with_base(closure, Op::CallValue);
            found.extend(calls.map(|call| Caller { call, rule: ResolutionRule::Static }));
        }
        found.sort_by_key(|caller| caller.call);
        found.dedup_by_key(|caller| caller.call);
        found
    }

    /// Returns the calls that may run a function of any package through a function value, and those that pass it to a
    /// dependency.
    pub fn value_calls_of(&self, function: &SymbolId) -> Vec<Caller> {
        self.calls_of_flow_value(Some(FlowValue::Function(function.clone())), || self.references_to(function).to_vec())
    }

    /// `creations` returns the nodes that make the value, from which it is followed into code without types.
    fn calls_of_flow_value(&self, value: Option<FlowValue>, creations: impl FnOnce() -> Vec<NodeId>) -> Vec<Caller> {
        let Some(solved) = self.solved() else { return Vec::new() };
        let lists = value.and_then(|value| solved.lists_by_value.get(&value)).map_or(&[][..], Vec::as_slice);
        let mut files: Vec<_> = lists.iter().flat_map(|list| &solved.files_by_list[list]).copied().collect();
        files.sort();
        files.dedup();
        let places: Vec<_> = files.into_iter().flat_map(|file| self.calls_with_lists(solved, file, lists)).collect();
        self.preload(places.iter().map(|place| place.file));

        let mut found = Vec::new();
        for CallPlace { file, pos, site, is_handoff } in places {
            let Some(call) = self.call_at(file, pos).or_else(|| self.iterator_call(file, site)) else { continue };
            if !is_handoff {
                let is_direct = matches!(self.op(self.operand(call, 0)), Op::Function | Op::Method | Op::Closure);
                let rule = if is_direct { ResolutionRule::Static } else { ResolutionRule::FuncValue };
                found.push(Caller { call, rule });
            } else if self.targets(call).is_empty() {
                found.push(Caller { call, rule: ResolutionRule::Callback });
            }
        }
        if solved.solution().has_unchecked_code {
            found.extend(self.search_calls_of(creations()));
        }
        found
    }

    /// Returns the calls of a file that have one of `lists` as their targets, or that hand one over.
    fn calls_with_lists(&self, solved: &Solved, file: FileId, lists: &[ValueList]) -> Vec<CallPlace> {
        let Some(uses) = self.uses(file) else { return Vec::new() };
        let sites = solved.solution().sites_in(&self.graph.file(file).path).unwrap_or_default();
        let solved_site = |site: SiteRef| sites.get(site.index()?);
        let is_wanted = |set: ValueSet| lists.contains(&followed_list(solved.view, set));
        let mut places = Vec::new();
        for call in uses.calls.iter().filter(|call| call.kind == CallKind::Value) {
            let Some(site) = solved_site(call.site) else { continue };
            for (set, is_handoff) in [(site.targets, false), (site.callbacks, true)] {
                if is_wanted(set) {
                    places.push(CallPlace { file, pos: call.pos(), site: call.site, is_handoff });
                }
            }
        }
        for row in &uses.external_args {
            if solved_site(row.site).is_some_and(|site| is_wanted(site.callbacks))
                && let Some(call) = row.call.checked_sub(1).and_then(|index| uses.calls.get(index as usize))
            {
                places.push(CallPlace { file, pos: call.pos(), site: call.site, is_handoff: true });
            }
        }
        places
    }

    /// Returns the site of a call of a function value.
    fn site_of(&self, call: NodeId) -> Option<SiteRef> {
        let file = call.body.file;
        if let Some(body) = self.body_of_value(self.operand(call, 1))
            && let Some(FlowValue::LoopBody { site, .. }) = self.flow_value_of(body)
        {
            return Some(site);
        }
        let pos = self.node(call).pos();
        self.uses(file)?.calls.iter().find(|row| row.pos() == pos && row.kind == CallKind::Value).map(|row| row.site)
    }

    fn file_of(&self, solved: &Solved, value: &FlowValue) -> Option<FileId> {
        match value {
            FlowValue::Function(id) if self.is_in_repo(id) => self.symbol(id).file,
            FlowValue::Literal { file, .. } | FlowValue::LoopBody { file, .. } => solved.files[*file as usize],
            FlowValue::Function(_) | FlowValue::Type(_) => None,
        }
    }

    fn body_of_flow_value(&self, solved: &Solved, value: &FlowValue) -> Option<BodyId> {
        let file = self.file_of(solved, value)?;
        match value {
            FlowValue::Function(id) => self.body_of(id),
            FlowValue::Literal { index, .. } => {
                let pos = self.uses(file)?.closures.get(*index as usize)?.pos();
                self.literal_bodies(file).find(|&body| self.body(body).pos() == pos)
            }
            FlowValue::LoopBody { site, .. } => self.loop_body(file, *site),
            FlowValue::Type(_) => None,
        }
    }

    fn flow_value_of(&self, body: BodyId) -> Option<FlowValue> {
        if self.body(body).kind == BodyKind::Declared {
            return Some(FlowValue::Function(self.function(body).clone()));
        }
        let solved = self.solved()?;
        let (file, pos) = (solved.index_of(self.graph, body.file)?, self.body(body).pos());
        if let Some(index) = self.uses(body.file)?.closures.iter().position(|literal| literal.pos() == pos) {
            return Some(FlowValue::Literal { file, index: index as u32 });
        }
        let is_this_loop = |value: &&FlowValue| self.body_of_flow_value(solved, value) == Some(body);
        solved.solution().loop_bodies_in(file).iter().find(is_this_loop).cloned()
    }

    fn literal_bodies(&self, file: FileId) -> impl Iterator<Item = BodyId> {
        self.bodies(file).filter(|&body| self.body(body).kind == BodyKind::Literal)
    }

    /// Returns the body of the range loop whose iterator is called at a site. Such a body is a literal at the keyword
    /// `range`, and the call is at that keyword or at a name after it.
    fn loop_body(&self, file: FileId, site: SiteRef) -> Option<BodyId> {
        let uses = self.uses(file)?;
        let call = uses.calls.iter().find(|call| call.site == site)?;
        let is_loop = |&body: &BodyId| uses.closures.iter().all(|literal| literal.pos() != self.body(body).pos());
        let earlier = self.literal_bodies(file).filter(|&body| self.body(body).pos() <= call.pos());
        earlier.filter(is_loop).max_by_key(|&body| self.body(body).pos())
    }

    /// Returns the node of the call that a range loop makes at a site. It has no position.
    fn iterator_call(&self, file: FileId, site: SiteRef) -> Option<NodeId> {
        let solved = self.solved()?;
        let value = FlowValue::LoopBody { file: solved.index_of(self.graph, file)?, site };
        solved.solution().values.binary_search(&value).ok()?;
        self.users(self.closure_of(self.loop_body(file, site)?)?).map(|(call, _)| call).next()
    }
}

/// A call that runs a function value, or that hands it to another package.
struct CallPlace {
    file: FileId,
    pos: Pos,
    site: SiteRef,
    is_handoff: bool,
}
