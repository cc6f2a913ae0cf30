//! Caches a repository's plan, keyed by its files' headers and not by its path. A new worktree, or a return
//! to a branch, then needs no `go list`.
//!
//! Only a plan that depends on nothing outside the root but the toolchain and the module cache is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::listing::Invocation;
use super::safe_overlay::SafeOverlay;
use super::{CheckPlan, Oracle, inputs, plan};
use crate::model::Digest;
use crate::model::codec::{self, FORMAT_VERSION};
use crate::repo::{Entry, Modules, Scan};

/// The place in the cache for the plan of one tree.
pub struct PortablePlan<'a> {
    oracle: &'a Oracle<'a>,
    modules: &'a Modules,
    key: Digest,
}

fn hash_headers<'a>(entries: impl Iterator<Item = (&'a str, &'a Entry)>) -> u64 {
    let headers: Vec<_> =
        entries.map(|(folder, entry)| (folder, &entry.name, entry.header_hash(), entry.is_link)).collect();
    codec::quick_hash(&headers)
}

impl<'a> PortablePlan<'a> {
    /// `context` has the hashes of the build context.
    pub fn new(oracle: &'a Oracle<'a>, scan: &Scan, modules: &'a Modules, context: &BTreeMap<String, u64>) -> Self {
        let Oracle { root, toolchain, target, .. } = oracle;
        // `go` has other rules for the packages in these two folders.
        let is_in_go_folders = [&toolchain.goroot, &toolchain.gomodcache].map(|folder| root.path().starts_with(folder));
        let inputs = (FORMAT_VERSION, toolchain, context, target, is_in_go_folders, hash_headers(scan.entries()));
        Self { oracle, modules, key: Digest::of(&("portable plan", inputs)) }
    }

    /// Returns the cached plan if it holds for this tree. It may change what `scan` watches even if there is none.
    pub fn load(&self, scan: &mut Scan) -> Option<CheckPlan> {
        let root = self.oracle.root;
        let (mut plan, headers): (CheckPlan, u64) = self.oracle.cache.get(self.key)?;
        for unit in plan.units.iter_mut().filter(|unit| !unit.is_immutable && !unit.cgo_files.is_empty()) {
            unit.includes = plan::includes_of(root, scan, &unit.folder);
        }
        plan.watched = inputs::watched(self.oracle, scan, self.modules, &plan, BTreeSet::new());
        let has_downloads = plan.units.iter().all(|unit| !unit.is_immutable || Path::new(&unit.folder).is_dir());
        if !has_downloads || !self.is_portable(&plan) || !self.has_same_invocations(&plan, scan) {
            return None;
        }
        // Only the plan says which vendored folders count, so their headers could not be in the key.
        scan.watch(root, &plan.watched);
        if headers == hash_headers(scan.all_entries()) { Some(plan) } else { None }
    }

    /// Keeps a plan if it is portable. `scan` must watch what the plan depends on.
    pub fn save(&self, plan: &CheckPlan, scan: &Scan) {
        if self.is_portable(plan) {
            self.oracle.cache.put(self.key, &(plan, hash_headers(scan.all_entries())));
        }
    }

    fn is_portable(&self, plan: &CheckPlan) -> bool {
        let Oracle { root, toolchain, .. } = self.oracle;
        let version_file = root.relative(&toolchain.goroot.join("VERSION"));
        let includes: BTreeSet<_> = plan.units.iter().flat_map(|unit| &unit.includes).collect();
        let is_same_in_any_worktree =
            |path: &String| *path == version_file || includes.contains(path) || !root.absolute(path).exists();
        !plan.transient
            && root.overlay().is_empty()
            && plan.invocations.iter().all(Invocation::is_in_module)
            && plan.watched.files.iter().all(is_same_in_any_worktree)
            && plan.watched.folders.iter().all(|folder| root.confines(folder))
    }

    /// Reports whether `go list` would be run in this tree as it was for the plan.
    fn has_same_invocations(&self, plan: &CheckPlan, scan: &Scan) -> bool {
        let safe_overlay = SafeOverlay::new(self.oracle.root, scan, self.modules);
        plan.units.iter().filter(|unit| unit.checks_bodies()).all(|unit| {
            let invocation = Invocation::of(self.oracle, scan, self.modules, &safe_overlay, &unit.folder);
            invocation.is_ok_and(|invocation| plan.invocations.contains(&invocation))
        })
    }
}
