//! Computes the fan-in of each function and method: how many declarations and packages call it.
//!
//! A call counts only for the callee that it names. An interface call thus counts for the interface's method and not
//! for the implementations, and a call of a function value is not counted.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Symbol;
use crate::model::{CallKind, ResolutionRule, SymbolId};
use crate::store::{Graph, Result};

/// The call counts of one function. Only `test_callers` counts test files, and direct recursion is not counted.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct FanIn {
    /// The number of distinct declarations that call the function.
    pub callers: u32,
    /// The number of call sites.
    pub calls: u32,
    /// The number of distinct packages that call the function.
    pub packages: u32,
    /// The number of distinct declarations in test files that call the function.
    pub test_callers: u32,
}

/// A function or method with its fan-in.
pub struct CalleeFanIn<'g> {
    pub symbol: Symbol<'g>,
    pub fan_in: FanIn,
    /// The rule of the least certain call outside tests.
    pub rule: ResolutionRule,
}

/// Returns the functions and methods outside test files that non-test code calls, the most called first.
pub fn fan_in(graph: &Graph) -> Result<Vec<CalleeFanIn<'_>>> {
    count_calls(graph, false)
}

/// Like [`fan_in`], but every count includes the calls in test files.
pub fn fan_in_with_tests(graph: &Graph) -> Result<Vec<CalleeFanIn<'_>>> {
    count_calls(graph, true)
}

fn count_calls(graph: &Graph, includes_tests: bool) -> Result<Vec<CalleeFanIn<'_>>> {
    let callables = Symbol::all(graph)?.filter(|symbol| symbol.kind.is_callable() && !symbol.is_test_code(graph));
    let mut callees: Vec<_> = callables
        .map(|symbol| CalleeFanIn { symbol, fan_in: FanIn::default(), rule: ResolutionRule::Static })
        .collect();
    let index_by_id: FxHashMap<SymbolId, usize> =
        callees.iter().map(|callee| callee.symbol.id.clone()).zip(0..).collect();
    let mut counted_packages = FxHashSet::default();
    for (file_id, uses) in graph.read_parts(graph.source_files(), Graph::uses)? {
        let (file, outline) = (graph.file(file_id), graph.outline(file_id)?);
        let mut counted_callers = FxHashSet::default();
        for call in uses.calls.iter().filter(|call| call.kind != CallKind::Value) {
            let Some(&callee_index) = index_by_id.get(&uses[call.target]) else { continue };
            let CalleeFanIn { symbol, fan_in, rule } = &mut callees[callee_index];
            let caller = outline.owner_at(call.pos());
            let is_callee =
                |caller: u32| symbol.decl.is_some_and(|decl| std::ptr::eq(decl, &outline.decls[caller as usize]));
            if caller.is_some_and(is_callee) {
                continue;
            }
            let is_new_caller = counted_callers.insert((callee_index, caller));
            if file.test && is_new_caller {
                fan_in.test_callers += 1;
            }
            if file.test && !includes_tests {
                continue;
            }
            if is_new_caller {
                fan_in.callers += 1;
            }
            if counted_packages.insert((callee_index, file.package)) {
                fan_in.packages += 1;
            }
            fan_in.calls += 1;
            *rule = call.rule.weaker(*rule);
        }
    }
    callees.retain(|callee| callee.fan_in.callers > 0);
    callees.sort_by_key(|callee| std::cmp::Reverse((callee.fan_in.callers, callee.fan_in.calls)));
    Ok(callees)
}
