//! The summaries of some units, which only the commands that need them ask for.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::jobs::Jobs;
use super::{Checked, Gather, Interrupted, Oracle, Plan, Previous, UnitResult, check};
use crate::model::Digest;
use crate::repo::Scan;

/// `results` are those of a current graph with this plan. A unit that cannot be checked is left out.
pub fn summaries(
    oracle: &Oracle,
    (plan, scan): (&Plan, &Scan),
    results: &[UnitResult],
    units: &FxHashSet<usize>,
) -> Result<Vec<(usize, Checked)>, Interrupted> {
    let oracle = Oracle { gather: Gather::Summaries(units), ..*oracle };
    let jobs = Jobs { oracle: &oracle, plan, scan, checker: oracle.toolchain.checker() };
    let cached = |&at: &usize| Some((at, oracle.cache.get(Digest::of(&jobs.inputs(at, results)))?));
    let mut found: Vec<(usize, Checked)> = units.par_iter().filter_map(cached).collect();
    let mut missing = units.clone();
    found.iter().for_each(|(at, _)| _ = missing.remove(at));
    if !missing.is_empty() {
        let touched = missing.iter().map(|&at| plan.units[at].folder.as_str()).collect();
        let oracle = Oracle { gather: Gather::Summaries(&missing), ..oracle };
        let mut run = check(&oracle, plan, scan, Previous { results, touched: Some(&touched) })?;
        found.extend(missing.iter().filter_map(|&at| Some((at, run.facts[at].take()?))));
    }
    Ok(found)
}
