//! The summaries of the repository's function bodies, loaded on demand, and the def-use queries over them.
//!
//! A summary is a function's SSA form without control flow: a list of nodes, each with an [`Op`] and operands
//! (`model/summary.rs`). Node 0 of every body is a placeholder for a missing value. A summary is "typed" if the type
//! checker produced it; for a file that does not type-check, it is made from syntax alone.
//!
//! Queries do not return errors. A store failure is recorded for [`Program::finish`], and a search that exceeds a
//! budget (a limit on its work) is recorded as a blind spot: a place where the answer may be incomplete.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::call_targets::CallGraphCache;
use crate::graph::dispatch::FlowSource;
use crate::graph::{self, Symbol};
use crate::model::{
    BlindSpot, Budget, CancelToken, FileId, FileRole, FileSummary, Op, Pos, Posting, ResolutionRule, SummaryBody,
    SummaryNode, SummaryWithTier, SymbolId, TypeClass,
};
use crate::store::Graph;

/// Identifies the body of a declared function, a function literal or a file's variable initializers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BodyId {
    pub file: FileId,
    /// An index into the file's [`FileSummary::bodies`].
    pub index: u32,
}

/// Identifies a node of a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId {
    pub body: BodyId,
    /// An index into [`SummaryBody::nodes`]. 0 is the missing value, 1 is the receiver, and the parameters follow.
    pub index: u32,
}

impl BodyId {
    /// Returns the id of this body's node at an index.
    pub fn at(self, index: u32) -> NodeId {
        NodeId { body: self, index }
    }
}

impl NodeId {
    /// Reports whether this is node 0, the placeholder for a value that the summary leaves out.
    pub fn is_missing(self) -> bool {
        self.index == 0
    }
}

/// The def-use edges of a body: for each node, the index of each user and the number of the user's operand.
type Users = Vec<Vec<(u32, u32)>>;

/// A file's summary, and the indexes over it, which are built on first use.
struct LoadedFile {
    summary: FileSummary,
    is_typed: bool,
    index: OnceCell<FileIndex>,
    /// Parallel to [`FileSummary::bodies`].
    users: Vec<OnceCell<Users>>,
}

#[derive(Default)]
struct FileIndex {
    /// The body of each declared function.
    declared: FxHashMap<SymbolId, BodyId>,
    /// The nodes that refer to each function, variable or field, other than calls.
    named: FxHashMap<SymbolId, Vec<NodeId>>,
    /// The first call node at each position.
    calls: FxHashMap<Pos, NodeId>,
    /// The `Closure` node that creates each function literal, by the index of the literal's body.
    closures: FxHashMap<u32, NodeId>,
}

/// Loads or computes the summaries of some files. A file that is missing from the result is treated as having no
/// function bodies.
pub type Loader<'g> = &'g dyn Fn(&[FileId]) -> Vec<(FileId, SummaryWithTier)>;

/// The whole repository as the solvers see it.
pub struct Program<'g> {
    pub graph: &'g Graph,
    pub call_graph: CallGraphCache<'g>,
    load: Loader<'g>,
    pub cancel: CancelToken<'g>,
    /// Indexed by [`FileId`].
    files: Vec<OnceCell<LoadedFile>>,
    /// The cache of [`Self::references_to`].
    named: RefCell<FxHashMap<SymbolId, Rc<[NodeId]>>>,
    /// The latest error from the store.
    failure: RefCell<Option<graph::Error>>,
    /// For each budget and file, the line at which a search first ran out of that budget.
    exhausted: RefCell<BTreeMap<(Budget, FileId), u32>>,
}

impl<'g> Program<'g> {
    pub fn new(graph: &'g Graph, flow: &'g dyn FlowSource, load: Loader<'g>, cancel: CancelToken<'g>) -> Self {
        let files = graph.files().map(|_| OnceCell::new()).collect();
        Self {
            graph,
            call_graph: CallGraphCache::new(graph, flow),
            load,
            cancel,
            files,
            named: RefCell::default(),
            failure: RefCell::default(),
            exhausted: RefCell::default(),
        }
    }

    /// Fails if the store failed or the command was cancelled during a search. The search's results are then
    /// incomplete.
    pub fn finish(&self) -> graph::Result<()> {
        self.cancel.check()?;
        match self.failure.take() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Reports whether a search that has used this much of a budget may go on. If the budget is spent, the node becomes
    /// a blind spot. Every solver asks at each step, so this is also where solvers notice cancellation.
    pub fn is_within_budget(&self, budget: Budget, used: usize, node: NodeId) -> bool {
        if self.cancel.is_cancelled() {
            return false;
        }
        if used >= budget.limit() {
            self.record_exhausted(budget, node.body.file, self.line_near(node));
            return false;
        }
        true
    }

    /// Records a blind spot at a line, where a search ran out of a budget.
    pub fn record_exhausted(&self, budget: Budget, file: FileId, line: u32) {
        self.exhausted.borrow_mut().entry((budget, file)).or_insert(line);
    }

    /// Returns the line of the first node from this one on that has a position, or 0 if there is none.
    fn line_near(&self, start: NodeId) -> u32 {
        let later = self.body(start.body).nodes.iter().skip(start.index as usize);
        later.map(|node| node.pos().line).find(|&line| line > 0).unwrap_or(0)
    }

    /// Returns the blind spots of the searches that have run out of their budgets so far.
    pub fn budget_blind_spots(&self) -> Vec<BlindSpot> {
        self.blind_spots_of_budgets(|_| true)
    }

    /// Returns those of [`Self::budget_blind_spots`] that are due to the wanted budgets.
    pub fn blind_spots_of_budgets(&self, is_wanted: fn(Budget) -> bool) -> Vec<BlindSpot> {
        let exhausted = self.exhausted.borrow();
        let wanted = exhausted.iter().filter(|((budget, _), _)| is_wanted(*budget));
        wanted.map(|(&(budget, file), &line)| budget.blind_spot(&self.graph.file(file).path, line)).collect()
    }

    /// Returns the value of a store read. On an error, returns `None` and records the error for [`Self::finish`].
    pub fn ok_or_record<T>(&self, result: Result<T, impl Into<graph::Error>>) -> Option<T> {
        result.map_err(|error| self.failure.replace(Some(error.into()))).ok()
    }

    /// Returns the source files that the store's inverted index lists under any of some keys.
    pub fn lookup<'a>(&self, postings: impl IntoIterator<Item = Posting<'a>>) -> Vec<FileId> {
        let mut files = self.ok_or_record(self.graph.lookup(postings)).unwrap_or_default();
        files.retain(|&file| self.graph.file(file).role == FileRole::Source);
        files
    }

    /// Returns the symbol with an id, which has no declaration if the graph does not hold one.
    pub fn symbol(&self, id: &SymbolId) -> Symbol<'g> {
        self.ok_or_record(Symbol::by_id(self.graph, id)).unwrap_or_else(|| Symbol::undeclared(id.clone()))
    }

    /// Returns the declaration that encloses a position.
    pub fn enclosing_declaration(&self, file: FileId, pos: Pos) -> Symbol<'g> {
        self.ok_or_record(Symbol::enclosing(self.graph, file, pos)).unwrap_or_else(|| Symbol::undeclared("".into()))
    }

    /// Reports whether a symbol belongs to a package of the repository, as opposed to a dependency.
    pub fn is_in_repo(&self, id: &SymbolId) -> bool {
        self.graph.find_package(id.package()).is_some_and(|package| !self.graph.package(package).is_external())
    }

    /// Loads the summaries of some files in one batch, which is much faster than loading them one by one.
    pub fn preload(&self, files: impl IntoIterator<Item = FileId>) {
        self.load_files(files.into_iter().collect());
    }

    fn load_files(&self, mut missing: Vec<FileId>) {
        missing.retain(|file| self.files[file.0 as usize].get().is_none());
        missing.sort();
        missing.dedup();
        let loaded = if missing.is_empty() || self.cancel.is_cancelled() { Vec::new() } else { (self.load)(&missing) };
        // A cell keeps its first value, so only the files that failed to load get an empty summary.
        let empty = missing.into_iter().map(|file| (file, SummaryWithTier::default()));
        for (file, SummaryWithTier { summary, is_typed }) in loaded.into_iter().chain(empty) {
            let users = summary.bodies.iter().map(|_| OnceCell::new()).collect();
            let _ = self.files[file.0 as usize].set(LoadedFile { summary, is_typed, index: OnceCell::new(), users });
        }
    }

    fn loaded(&self, file: FileId) -> &LoadedFile {
        loop {
            match self.files[file.0 as usize].get() {
                Some(loaded) => return loaded,
                None => self.preload([file]),
            }
        }
    }

    fn index(&self, file: FileId) -> &FileIndex {
        let LoadedFile { summary, index, .. } = self.loaded(file);
        index.get_or_init(|| {
            let mut found = FileIndex::default();
            for (body, id) in summary.bodies.iter().zip(self.bodies(file)) {
                found.declared.insert(summary[body.function].clone(), id);
                for (node, node_id) in body.nodes.iter().zip((0..).map(|index| id.at(index))) {
                    match node.op {
                        Op::Function | Op::Method | Op::Variable | Op::Field | Op::StoreField => {
                            found.named.entry(summary[node.text].clone()).or_default().push(node_id)
                        }
                        Op::Closure => _ = found.closures.insert(node.number, node_id),
                        op if op.is_call() => _ = found.calls.entry(node.pos()).or_insert(node_id),
                        _ => {}
                    }
                }
            }
            found
        })
    }

    pub fn bodies(&self, file: FileId) -> impl Iterator<Item = BodyId> + use<> {
        (0..self.loaded(file).summary.bodies.len() as u32).map(move |index| BodyId { file, index })
    }

    /// Returns the nodes of a body, without the placeholder node 0.
    pub fn nodes(&self, body: BodyId) -> impl Iterator<Item = NodeId> + use<> {
        (1..self.body(body).nodes.len() as u32).map(move |index| body.at(index))
    }

    /// Returns the parameter nodes of a body. The first is the receiver, even if the function has none.
    pub fn parameters(&self, body: BodyId) -> impl Iterator<Item = NodeId> + use<> {
        self.nodes(body).take(self.body(body).parameters as usize)
    }

    /// Reports whether a file's summary comes from the type checker, and not from syntax alone.
    pub fn is_typed(&self, file: FileId) -> bool {
        self.loaded(file).is_typed
    }

    /// Returns the strongest rule that a result derived from a file's summary can have.
    pub fn summary_rule(&self, file: FileId) -> ResolutionRule {
        if self.is_typed(file) { ResolutionRule::Static } else { ResolutionRule::SyntaxPackage }
    }

    pub fn body(&self, id: BodyId) -> &SummaryBody {
        &self.loaded(id.file).summary.bodies[id.index as usize]
    }

    pub fn node(&self, node: NodeId) -> &SummaryNode {
        &self.body(node.body).nodes[node.index as usize]
    }

    pub fn op(&self, node: NodeId) -> Op {
        self.node(node).op
    }

    /// Returns a constant's value, a parameter's name, or the id of the symbol that a node refers to or calls. A field
    /// or method that could not be resolved has its bare name.
    pub fn text(&self, node: NodeId) -> &SymbolId {
        &self.loaded(node.body.file).summary[self.node(node).text]
    }

    /// Returns the named type of a node, or of what the node points to or lists. It is empty if there is none.
    pub fn ty(&self, node: NodeId) -> &SymbolId {
        &self.loaded(node.body.file).summary[self.node(node).ty]
    }

    /// Returns the id of a body's function. It is empty for a function literal and for initializers.
    pub fn function(&self, body: BodyId) -> &SymbolId {
        &self.loaded(body.file).summary[self.body(body).function]
    }

    pub fn operands(&self, node: NodeId) -> impl ExactSizeIterator<Item = NodeId> + DoubleEndedIterator {
        self.body(node.body).operands_of(node.index).iter().map(move |&index| node.body.at(index))
    }

    /// Returns an operand of a node, or node 0 if the operand is missing. Operand 0 of a call is the receiver.
    pub fn operand(&self, node: NodeId, number: usize) -> NodeId {
        self.operands(node).nth(number).unwrap_or(node.body.at(0))
    }

    /// Returns each node that has this node as an operand, with the number of that operand. Node 0 has no users.
    pub fn users(&self, node: NodeId) -> impl Iterator<Item = (NodeId, usize)> {
        let users = self.loaded(node.body.file).users[node.body.index as usize].get_or_init(|| {
            let body = self.body(node.body);
            let mut users = vec![Vec::new(); body.nodes.len()];
            for user in 0..body.nodes.len() as u32 {
                for (&operand, number) in body.operands_of(user).iter().zip(0..) {
                    if operand != 0 {
                        users[operand as usize].push((user, number));
                    }
                }
            }
            users
        });
        users[node.index as usize].iter().map(move |&(user, number)| (node.body.at(user), number as usize))
    }

    /// Returns the nodes with an op whose operand 0 is `base`, such as the stores into a struct.
    pub fn users_with_base(&self, base: NodeId, op: Op) -> impl Iterator<Item = NodeId> {
        self.users(base).filter(move |&(user, number)| number == 0 && self.op(user) == op).map(|(user, _)| user)
    }

    /// Returns the node of each result of a call, with the result's number. A single result is the call node itself.
    pub fn results(&self, call: NodeId) -> Vec<(NodeId, usize)> {
        match self.node(call).class {
            TypeClass::Results => self
                .users_with_base(call, Op::Result)
                .map(|result| (result, self.node(result).number as usize))
                .collect(),
            _ => vec![(call, 0)],
        }
    }

    /// Returns the call that produces a node, and which of the call's results the node is. Returns `None` if the node
    /// is neither a call nor a result of one.
    pub fn producing_call(&self, node: NodeId) -> Option<(NodeId, usize)> {
        match self.op(node) {
            Op::Result => Some((self.operand(node, 0), self.node(node).number as usize)),
            op if op.is_call() => Some((node, 0)),
            _ => None,
        }
    }

    /// Returns the nodes of a body's return statements.
    pub fn returns(&self, body: BodyId) -> impl Iterator<Item = NodeId> {
        self.nodes(body).filter(|&node| self.op(node) == Op::Return)
    }

    /// Returns the call node at a position, or `None` if the call is unreachable, so that SSA dropped it.
    pub fn call_at(&self, file: FileId, pos: Pos) -> Option<NodeId> {
        self.index(file).calls.get(&pos).copied()
    }

    /// Returns the node that creates a function literal, in the enclosing body.
    pub fn closure_of(&self, literal: BodyId) -> Option<NodeId> {
        self.index(literal.file).closures.get(&literal.index).copied()
    }

    /// Returns the body of a function that is declared in a file.
    pub fn declared_in(&self, file: FileId, id: &SymbolId) -> Option<BodyId> {
        self.index(file).declared.get(id).copied()
    }

    /// Returns the nodes of the whole repository that refer to a function, a variable or a field, other than calls.
    ///
    /// In a file without types, a field or method is also matched by its bare name.
    pub fn references_to(&self, id: &SymbolId) -> Rc<[NodeId]> {
        if let Some(cached) = self.named.borrow().get(id) {
            return cached.clone();
        }
        let name = id.identifier();
        let is_member = id.is_member_name() || !id.is_qualified();
        let mut postings = vec![Posting::Refers(id)];
        // A composite literal without keys stores into fields that it does not name. It names only their struct.
        if is_member
            && self.is_in_repo(id)
            && let Some((owner, _)) = id.rsplit_once('.')
        {
            postings.push(Posting::Refers(owner));
        }
        let mut files = self.lookup(postings);
        if self.is_in_repo(id) {
            files.extend(self.symbol(id).file);
        }
        if is_member {
            let selecting = self.lookup([Posting::Selects(name)]);
            files.extend(selecting.into_iter().filter(|&file| !self.graph.file(file).is_type_checked));
        }
        files.sort();
        files.dedup();
        self.preload(files.iter().copied());

        let mut found: Vec<NodeId> = Vec::new();
        for file in files {
            let named = &self.index(file).named;
            found.extend(named.get(&**id).into_iter().flatten());
            if is_member && !self.is_typed(file) && name != &**id {
                found.extend(named.get(name).into_iter().flatten());
            }
        }
        let found: Rc<[NodeId]> = found.into();
        self.named.borrow_mut().insert(id.clone(), found.clone());
        found
    }

    /// Returns the nodes with an op that refer to the same symbol as a node, such as the stores to a field that the
    /// node reads. The node's own file is always searched, since the store's index may not list a field or method that
    /// is known only by its bare name.
    pub fn nodes_with_same_symbol(&self, node: NodeId, op: Op) -> Vec<NodeId> {
        let id = self.text(node);
        let in_same_file = self.index(node.body.file).named.get(id).into_iter().flatten();
        let mut found: Vec<_> =
            self.references_to(id).iter().chain(in_same_file).copied().filter(|&other| self.op(other) == op).collect();
        found.sort();
        found.dedup();
        found
    }
}

/// Reports whether two ids may name the same field or method. If either is a bare name, only names are compared.
pub fn is_same_member(a: &SymbolId, b: &SymbolId) -> bool {
    a == b || (!a.is_qualified() || !b.is_qualified()) && a.identifier() == b.identifier()
}
