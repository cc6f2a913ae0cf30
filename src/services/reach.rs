//! Finds the code that some functions, such as a route's handlers, may run.
//!
//! This is a breadth-first search over the likely targets of calls, and over the functions and package-level variables
//! that the code refers to. A dynamic call with more than `WIDE_SITE_THRESHOLD` targets is counted but not followed.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::Service;
use crate::dataflow::Occurrence;
use crate::graph::Symbol;
use crate::graph::dispatch::WIDE_SITE_THRESHOLD;
use crate::model::{DeclKind, FileId, Pos, RefRole, ResolutionRule, SymbolId};

/// A declaration that the search reached.
pub struct ReachedDeclaration<'g> {
    pub symbol: Symbol<'g>,
    /// The declaration that this one was reached from, as an index into [`ReachableCode::declarations`]. `None` for a
    /// start.
    pub parent: Option<usize>,
    /// The number of steps from a start.
    pub depth: u32,
    /// How the least certain call or reference on the way from a start was resolved.
    pub rule: ResolutionRule,
    /// The part of the declaration that is reached: all of it, or one function literal.
    span: RangeInclusive<Pos>,
}

/// The code that is reachable from some starts.
#[derive(Default)]
pub struct ReachableCode<'g> {
    /// The reached declarations, in breadth-first order.
    pub declarations: Vec<ReachedDeclaration<'g>>,
    /// Indexes into `declarations`. A symbol that was examined and rejected has an empty list.
    by_id: FxHashMap<SymbolId, Vec<usize>>,
    /// The number of dynamic calls that had too many targets to follow.
    pub unfollowed_calls: usize,
    /// The search stopped at its greatest depth, although more code is reachable.
    pub is_cut: bool,
}

/// The code from which a search starts.
pub struct SearchStart<'g> {
    pub symbol: Symbol<'g>,
    /// The position of a function literal in `symbol`, if the search starts from that literal alone.
    pub literal: Option<(FileId, Pos)>,
}

/// Returns the source range of a start's function literal, or else of its declaration.
pub fn span_of(service: &Service, SearchStart { symbol, literal }: &SearchStart) -> Option<RangeInclusive<Pos>> {
    let inner = literal.and_then(|(file, pos)| {
        service.ok_or_record(service.graph.uses(file))?.closures.iter().find(|closure| closure.pos() == pos)
    });
    let whole = symbol
        .decl
        .map(|decl| Pos { line: decl.first_line, column: 0 }..=Pos { line: decl.last_line, column: u32::MAX });
    inner.map(|literal| literal.pos()..=literal.end()).or(whole)
}

impl<'g> ReachableCode<'g> {
    /// Searches from some starts. Test code is entered only from other test code.
    pub fn search(service: &Service<'g>, starts: Vec<SearchStart<'g>>) -> Self {
        Self::search_within(service, starts.into_iter().map(|start| (start, ResolutionRule::Static)).collect(), None)
    }

    /// Searches at most `max_depth` steps from some starts, each of which comes with the evidence that it runs.
    pub fn search_within(
        service: &Service<'g>,
        starts: Vec<(SearchStart<'g>, ResolutionRule)>,
        max_depth: Option<u32>,
    ) -> Self {
        let (mut reach, mut queue) = (Self::default(), VecDeque::new());
        for (start, rule) in starts {
            if let Some(span) = span_of(service, &start)
                && start.symbol.file.is_some()
                && !reach.has(&start.symbol.id, &span)
            {
                let symbol = start.symbol;
                queue.push_back(reach.add(ReachedDeclaration { symbol, parent: None, depth: 0, rule, span }));
            }
        }
        while let Some(index) = queue.pop_front() {
            let parent = &reach.declarations[index];
            let (depth, parent_rule) = (parent.depth + 1, parent.rule);
            let is_test = parent.symbol.is_test_code(service.graph);
            let (references, unfollowed) = references_in(service, &parent.symbol, &parent.span);
            reach.unfollowed_calls += unfollowed;
            for (id, rule) in references {
                if reach.by_id.contains_key(&id) {
                    continue;
                }
                let symbol = service.symbol(&id);
                let may_run = matches!(symbol.kind, DeclKind::Function | DeclKind::Method | DeclKind::Variable)
                    && (is_test || !symbol.is_test_code(service.graph));
                if may_run && let Some(span) = span_of(service, &SearchStart { symbol: symbol.clone(), literal: None })
                {
                    if max_depth.is_some_and(|max_depth| depth > max_depth) {
                        reach.is_cut = true;
                        continue;
                    }
                    let rule = parent_rule.reached_through(rule);
                    queue.push_back(reach.add(ReachedDeclaration { symbol, parent: Some(index), depth, rule, span }));
                } else {
                    reach.by_id.entry(id).or_default();
                }
            }
        }
        reach
    }

    fn has(&self, id: &SymbolId, span: &RangeInclusive<Pos>) -> bool {
        self.by_id.get(id).into_iter().flatten().any(|&index| self.declarations[index].span == *span)
    }

    fn add(&mut self, reached: ReachedDeclaration<'g>) -> usize {
        self.by_id.entry(reached.symbol.id.clone()).or_default().push(self.declarations.len());
        self.declarations.push(reached);
        self.declarations.len() - 1
    }

    /// Returns the index in `declarations` of the declaration that contains a position, or `None` if it is not reached.
    pub fn index_containing(&self, service: &Service, place: Occurrence) -> Option<usize> {
        let owner = service.enclosing_declaration(place.file, place.pos);
        self.by_id.get(&owner.id)?.iter().copied().find(|&index| self.declarations[index].span.contains(&place.pos))
    }
}

/// Returns the repository's symbols that a start calls or refers to directly.
pub fn direct_references(service: &Service, start: &SearchStart) -> Vec<SymbolId> {
    let named = span_of(service, start).map(|span| references_in(service, &start.symbol, &span).0);
    named.into_iter().flatten().map(|(id, _)| id).collect()
}

/// Returns the repository's symbols that a range of a declaration calls or refers to, and the number of calls that were
/// skipped for having too many targets.
fn references_in(
    service: &Service,
    symbol: &Symbol,
    span: &RangeInclusive<Pos>,
) -> (Vec<(SymbolId, ResolutionRule)>, usize) {
    let Some((file, uses)) = symbol.file.and_then(|file| Some((file, service.ok_or_record(service.graph.uses(file))?)))
    else {
        return Default::default();
    };
    let edges = service.likely_calls(file);
    let sites = edges.chunk_by(|a, b| a.pos == b.pos).filter(|site| span.contains(&site[0].pos));
    // The edges of an interface call include the interface method itself.
    let (narrow, wide): (Vec<_>, Vec<_>) =
        sites.partition(|site| site.iter().map(|call| call.targets.len()).sum::<usize>() <= WIDE_SITE_THRESHOLD + 1);
    let named = uses.refs.iter().filter(|row| span.contains(&row.pos()) && service.is_in_repo(&uses[row.target]));
    let named = named.filter_map(|row| match (row.role, &uses[row.target]) {
        (RefRole::Value, id) => Some((id, ResolutionRule::Reference)),
        (RefRole::Read | RefRole::Call, id) if !id.is_member_name() => Some((id, row.rule)),
        _ => None,
    });
    let called = narrow.into_iter().flatten().flat_map(|call| call.targets.iter().map(|target| (target, call.rule)));
    (called.chain(named).map(|(id, rule)| (id.clone(), rule)).collect(), wide.len())
}
