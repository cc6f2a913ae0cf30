//! Asks the type-checking helper how the exported API of packages differs between two versions.

use super::helper::{Helper, HelperEvent};
use super::known_units::KnownUnits;
use super::protocol::Job;
use super::{CheckedPlan, Oracle, timeout};
use crate::model::{ApiChange, PackageId};

/// A package with its unit in the old and in the new plan. A unit is `None` if that version lacks the package.
pub type PackageVersions<'a> = (&'a PackageId, [Option<usize>; 2]);

/// Returns, for each package in order, its API changes or the reason why they could not be computed.
pub fn compare(
    oracle: &Oracle,
    plans: &[CheckedPlan; 2],
    packages: &[PackageVersions],
) -> Vec<Result<Vec<ApiChange>, String>> {
    let mut reusable = None;
    packages.iter().map(|package| compare_package(oracle, plans, &mut reusable, package)).collect()
}

/// Compares one package, using the helper in `reusable` or starting one. The helper is left there only if it replied.
fn compare_package(
    oracle: &Oracle,
    plans @ [old, new]: &[CheckedPlan; 2],
    reusable: &mut Option<(Helper, [KnownUnits; 2])>,
    &(path, units): &PackageVersions,
) -> Result<Vec<ApiChange>, String> {
    let (mut helper, mut known_units) = match reusable.take() {
        Some(started) => started,
        None => {
            (Helper::start(oracle)?, [KnownUnits::new(&old.plan, 0), KnownUnits::new(&new.plan, old.results.len())])
        }
    };
    let mut job = Job { path, ..Job::default() };
    for ((checked, known_units), unit) in plans.iter().zip(&mut known_units).zip(units) {
        job.known.extend(known_units.describe(&checked.plan, &checked.results, Vec::from_iter(unit)));
        job.compare.push(unit.map(|index| known_units.number(index)));
    }
    helper.send(&job)?;
    let reply = match helper.next_event(timeout(), oracle.progress) {
        HelperEvent::Reply(reply) => reply,
        HelperEvent::Failed(cause) => return Err(cause),
        HelperEvent::TimedOut => return Err(format!("the helper gave no answer in {} s", timeout().as_secs_f64())),
    };
    *reusable = Some((helper, known_units));
    if let Some(cause) = reply.failure {
        return Err(cause);
    }
    if reply.damaged.is_some() {
        return Err("its export data in the cache is damaged".to_owned());
    }
    Ok(reply.changes)
}
