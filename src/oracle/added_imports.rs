//! Adds imports to a plan without running `go list` again, where that cannot change anything else in the plan.
//!
//! That is so for a package which the same run of `go list` has already resolved, and which does not import the
//! repository: importing it closes no cycle, and makes no new test variant.

use super::{CheckPlan, Unit, UnitImport, UnitKind};
use crate::model::{base_name, folder_of};

impl CheckPlan {
    /// Returns the plan for when each file in `edits` has the imports given with it, or `None` if only `go list` can
    /// tell. `is_own` reports whether a folder is the repository's. An import that a file has lost stays in the plan.
    pub fn with_imports(mut self, edits: &[(&str, Vec<String>)], is_own: impl Fn(&str) -> bool) -> Option<Self> {
        let imports_repository = self.units_importing(|unit| is_own(&unit.folder));
        for (path, imports) in edits {
            for index in self.units_reading(path) {
                let unit = &self.units[index];
                // The edit may have mended the problem.
                if unit.problem.is_some() || unit.imports.iter().any(|import| import.unit.is_err()) {
                    return None;
                }
                for import_path in imports.iter().filter(|&import_path| import_path != "C") {
                    let unit = &self.units[index];
                    let Err(position) = unit.imports.binary_search_by(|import| import.path.cmp(import_path)) else {
                        continue;
                    };
                    let imported = self.resolved_beside(unit, import_path)?;
                    if imports_repository[imported] {
                        return None;
                    }
                    self.units[index]
                        .imports
                        .insert(position, UnitImport { path: import_path.clone(), unit: Ok(imported) });
                }
            }
        }
        self.sort_by_dependency();
        Some(self)
    }

    /// Returns the units whose imports include those of the Go file at `path`.
    fn units_reading(&self, path: &str) -> Vec<usize> {
        let has_file = |unit: &Unit| unit.files.iter().any(|name| name == base_name(path));
        let reads_file = |unit: &Unit| match unit.kind {
            _ if unit.folder != folder_of(path) => false,
            UnitKind::Tests { plain } => has_file(unit) || has_file(&self.units[plain]),
            _ => has_file(unit),
        };
        (0..self.units.len()).filter(|&index| reads_file(&self.units[index])).collect()
    }

    /// Returns the unit that `import_path` means for the other units of the invocation that listed `importer`.
    fn resolved_beside(&self, importer: &Unit, import_path: &str) -> Option<usize> {
        let neighbours = self.units.iter().filter(|unit| unit.invocation == importer.invocation);
        neighbours.flat_map(Unit::imported_units).find(|&imported| self.units[imported].import_path == import_path)
    }
}
