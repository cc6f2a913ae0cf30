//! Type-checks chosen dependencies again, with their function bodies.
//!
//! Each becomes a unit of its own that nothing imports, so the checks wait for no other and change no export data.

use rustc_hash::FxHashSet;

use super::{CheckPlan, CheckedUnit, Interrupted, Oracle, PreviousResults, Unit, UnitKind, UnitResult, check};
use crate::repo::Scan;

/// Returns the result and the facts of each of `dependencies`, which are indexes into [`CheckPlan::units`]. `results`
/// must come from a graph that was built from `plan`.
pub fn dependency_bodies(
    oracle: &Oracle,
    plan: &CheckPlan,
    scan: &Scan,
    results: &[UnitResult],
    dependencies: &[usize],
) -> Result<Vec<(UnitResult, Option<CheckedUnit>)>, Interrupted> {
    let (mut extended, mut previous) = (plan.clone(), results.to_vec());
    for &unit in dependencies {
        extended.units.push(Unit { kind: UnitKind::DependencyBodies, imported: false, ..plan.units[unit].clone() });
        previous.push(UnitResult { transient: true, ..UnitResult::default() });
    }
    let run = check(
        oracle,
        &extended,
        scan,
        PreviousResults { results: &previous, touched: Some(&FxHashSet::default()), folders_using: None },
    )?;
    Ok(run.results.into_iter().zip(run.facts).skip(plan.units.len()).collect())
}
