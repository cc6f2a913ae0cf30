//! Tells a helper process where to find the export data of a plan's units (packages, or their tests).
//!
//! Export data holds one package's own declarations, so the helper needs that of all transitive imports.

use super::protocol::KnownUnit;
use super::{CheckPlan, UnitResult};

/// Which units of one plan a helper process has been told about.
#[derive(Default)]
pub struct KnownUnits {
    /// The helper's number for the plan's first unit. It is not 0 if the helper knows other plans too.
    first_number: usize,
    is_described: Vec<bool>,
}

impl KnownUnits {
    pub fn new(plan: &CheckPlan, first_number: usize) -> Self {
        Self { first_number, is_described: vec![false; plan.units.len()] }
    }

    /// Returns the helper's number for an index into [`CheckPlan::units`].
    pub fn number(&self, index: usize) -> usize {
        self.first_number + index
    }

    /// Describes the units in `worklist` and their transitive imports. It leaves out the units that have no export
    /// data, and those that were described before.
    pub fn describe(&mut self, plan: &CheckPlan, results: &[UnitResult], mut worklist: Vec<usize>) -> Vec<KnownUnit> {
        let mut described = Vec::new();
        while let Some(index) = worklist.pop() {
            if std::mem::replace(&mut self.is_described[index], true) {
                continue;
            }
            let (unit, Some(export)) = (&plan.units[index], results[index].export) else { continue };
            let imported = || unit.imported_units().filter(|&import| results[import].export.is_some());
            worklist.extend(imported());
            let imports = imported().map(|import| self.number(import)).collect();
            described.push(KnownUnit { unit: self.number(index), path: unit.id.clone(), export, imports });
        }
        described
    }
}
