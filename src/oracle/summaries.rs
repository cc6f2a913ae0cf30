//! Gets the value-flow summaries (each function's SSA form without control flow) of chosen units (packages, or their
//! tests) from the cache or the type checker.
//!
//! Indexing a repository makes no summaries. They are made when a command first needs them.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::jobs::Jobs;
use super::{CheckPlan, CheckedUnit, Gather, Interrupted, Oracle, PreviousResults, UnitResult, check};
use crate::model::Digest;
use crate::repo::Scan;

/// Returns each of `units`, an index into [`CheckPlan::units`], with a check result that holds its summaries. The
/// result of a unit that has errors holds none. A unit that cannot be checked is left out, or has no summaries if only
/// its declarations could be checked.
///
/// `results` must come from an up-to-date graph that was built from `plan`.
pub fn summaries(
    oracle: &Oracle,
    plan: &CheckPlan,
    scan: &Scan,
    results: &[UnitResult],
    units: &FxHashSet<usize>,
) -> Result<Vec<(usize, CheckedUnit)>, Interrupted> {
    let oracle = Oracle { gather: Gather::Summaries(units), ..*oracle };
    let jobs = Jobs { oracle: &oracle, plan, scan, checker: oracle.toolchain.checker_digest() };
    let from_cache = |&unit: &usize| {
        let key = Digest::of(&jobs.key_inputs(unit, results));
        Some((unit, oracle.cache.get(key)?))
    };
    let mut summarized: Vec<(usize, CheckedUnit)> = units.par_iter().filter_map(from_cache).collect();

    let mut missing = units.clone();
    for (unit, _) in &summarized {
        missing.remove(unit);
    }
    if !missing.is_empty() {
        // Marking the folders as touched keeps the scheduler from reusing `results` for these units.
        let touched = missing.iter().map(|&unit| plan.units[unit].folder.as_str()).collect();
        let oracle = Oracle { gather: Gather::Summaries(&missing), ..oracle };
        let mut run =
            check(&oracle, plan, scan, PreviousResults { results, touched: Some(&touched), folders_using: None })?;
        for &unit in &missing {
            if let Some(checked) = run.facts[unit].take() {
                summarized.push((unit, checked));
            }
        }
    }
    Ok(summarized)
}
