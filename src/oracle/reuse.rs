//! Decides whether a unit (a package, or its tests) can keep its result from the previous graph.
//!
//! It can if its inputs are the same, or if its imports have changed only in names that its folder does not use. A name
//! stands for all the types that can be reached from it (go-helper/exportdata).

use rustc_hash::{FxHashMap, FxHashSet};

use super::jobs::{KeyInputs, UnitResult};
use super::{CheckPlan, Unit, UnitKind};
use crate::model::{Digest, PackageId, SymbolId};

/// Returns the folders whose files refer to any of some symbols in the previous graph, or `None` if that is not known.
pub type FoldersUsing<'a> = &'a dyn Fn(&[SymbolId]) -> Option<FxHashSet<String>>;

/// What can be reused from the previous graph.
#[derive(Clone, Copy, Default)]
pub struct PreviousResults<'a> {
    pub results: &'a [UnitResult],
    /// The only folders whose Go files may have changed. It must be `None` unless `results` are from the same plan.
    pub touched: Option<&'a FxHashSet<&'a str>>,
    /// Without it, every importer of changed export data is checked again.
    pub folders_using: Option<FoldersUsing<'a>>,
}

/// How some export data differs from that of the same unit in the previous graph.
struct ExportChange {
    before: Digest,
    /// The folders that use a name whose meaning has changed. `None` if there is no such name, as after an addition.
    affected_folders: Option<FxHashSet<String>>,
}

pub struct Reuse<'a> {
    pub previous: PreviousResults<'a>,
    /// The reusable results, by a hash of all their inputs, of all but their files' contents, and of only which unit
    /// they belong to.
    by_inputs: FxHashMap<u64, &'a UnitResult>,
    by_basis: FxHashMap<u64, &'a UnitResult>,
    by_identity: FxHashMap<u64, &'a UnitResult>,
    /// By the package and the digest of its new export data. Two packages that declare the same can have one digest.
    export_changes: FxHashMap<(PackageId, Digest), ExportChange>,
}

impl<'a> Reuse<'a> {
    pub fn new(previous: PreviousResults<'a>) -> Self {
        let index = |hash: fn(&UnitResult) -> u64| {
            let reusable = previous.results.iter().filter(|result| !result.transient);
            reusable.map(|result| (hash(result), result)).collect()
        };
        Self {
            previous,
            by_inputs: index(|result| result.inputs_hash),
            by_basis: index(|result| result.basis_hash),
            by_identity: index(|result| result.identity_hash),
            export_changes: FxHashMap::default(),
        }
    }

    pub fn has_results(&self) -> bool {
        !self.by_inputs.is_empty()
    }

    /// Returns a unit's previous result if its key is certainly the same, which saves computing the key. `results` must
    /// be final for the units that it needs.
    pub fn untouched_result(&self, index: usize, unit: &Unit, results: &[UnitResult]) -> Option<&'a UnitResult> {
        let (previous, touched) = (self.previous.results, self.previous.touched?);
        let has_same_export = |need: usize| {
            let (now, before) = (&results[need], &previous[need]);
            now.export == before.export && !now.transient && !before.transient
        };
        let is_untouched = !touched.contains(&*unit.folder)
            && !previous[index].transient
            && unit.cgo_files.is_empty()
            && unit.needs().all(has_same_export);
        if is_untouched { Some(&previous[index]) } else { None }
    }

    /// Returns the previous result with the same inputs as `blank`, a result that has only its hashes.
    pub fn with_same_inputs(&self, blank: &UnitResult) -> Option<&'a UnitResult> {
        self.by_inputs.get(&blank.inputs_hash).copied()
    }

    /// Returns the previous result that differs from `blank` at most in the contents of the unit's files.
    pub fn with_same_basis(&self, blank: &UnitResult) -> Option<&'a UnitResult> {
        self.by_basis.get(&blank.basis_hash).copied()
    }

    /// Returns the previous result of any version of the unit of `blank`.
    pub fn of_same_unit(&self, blank: &UnitResult) -> Option<&'a UnitResult> {
        self.by_identity.get(&blank.identity_hash).copied()
    }

    /// Returns the previous result of a unit whose `inputs` have changed only in names of imports that it does not use.
    pub fn unaffected_result(
        &self,
        plan: &CheckPlan,
        unit: &Unit,
        mut inputs: KeyInputs,
        results: &[UnitResult],
    ) -> Option<&'a UnitResult> {
        // The graph has all the references of only those files that passed the type checker. In-package tests are
        // checked together with the package's files, so those must have passed too.
        let has_known_references = match unit.kind {
            UnitKind::Tests { plain } => {
                self.of_same_unit(&results[plain]).is_some_and(|before| before.problem.is_none())
            }
            UnitKind::Package | UnitKind::ExternalTests { .. } => true,
            UnitKind::Dependency | UnitKind::DependencyBodies | UnitKind::Relinked { .. } => false,
        };
        let unaffected_version = |package: &PackageId, export| {
            let ExportChange { before, affected_folders } = self.export_changes.get(&(package.clone(), export))?;
            let is_unaffected = |folders: &FxHashSet<_>| has_known_references && !folders.contains(&unit.folder);
            if affected_folders.as_ref().is_none_or(is_unaffected) { Some(*before) } else { None }
        };
        let rewound_paths = inputs.rewind_imports(unaffected_version);
        // External tests can reach the test files' methods through any import, so only an addition is sure to be harmless.
        if let UnitKind::ExternalTests { under_test: Some(tested) } = unit.kind
            && let Some(export) = results[tested].export
            && let Some(ExportChange { before, affected_folders: None }) =
                self.export_changes.get(&(plan.units[tested].id.clone(), export))
        {
            inputs.rewind_tested(*before);
        }
        if rewound_paths.is_empty() {
            return None;
        }
        let previous = self.with_same_inputs(&inputs.blank_result(unit))?;
        // A new name may clash with one of the unit's own if the import is a dot import.
        let may_clash = previous.dot_imports.iter().any(|path| rewound_paths.contains(&path.as_str()));
        if previous.problem.is_some() || may_clash { None } else { Some(previous) }
    }

    /// Returns the export data that the helper should compare a unit's new export data with.
    pub fn export_to_compare(&self, unit: &Unit, blank: &UnitResult) -> Option<Digest> {
        if self.previous.folders_using.is_none() || !matches!(unit.kind, UnitKind::Package | UnitKind::Tests { .. }) {
            return None;
        }
        self.of_same_unit(blank)?.export
    }

    /// Records that the export data `after` of a unit differs from `before` in the meaning of some exported names.
    pub fn record_change(&mut self, unit: &Unit, before: Digest, after: Digest, names: &[String]) {
        let symbols: Vec<_> = names.iter().map(|name| SymbolId::new(&unit.id, name)).collect();
        let affected_folders = self.previous.folders_using.and_then(|folders_using| folders_using(&symbols));
        if affected_folders.is_none() {
            return;
        }
        let affected_folders = if names.is_empty() { None } else { affected_folders };
        self.export_changes.insert((unit.id.clone(), after), ExportChange { before, affected_folders });
    }
}
