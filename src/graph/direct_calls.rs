//! Indexes the calls of one file by the symbol that they name, or are proved to reach.

use rustc_hash::FxHashMap;

use super::calls::CallSite;
use crate::model::{FileId, FileUses, RefRole, ResolutionRule, SymbolId};

pub struct DirectCalls<'g>(FxHashMap<&'g SymbolId, Vec<(CallSite<'g>, ResolutionRule)>>);

impl<'g> DirectCalls<'g> {
    pub fn new(file: FileId, uses: &'g FileUses) -> Self {
        // Calls are matched by the reference at their position: the call of a variable or a field records only a
        // signature.
        let mut references: Vec<_> = uses.refs.iter().filter(|row| row.role == RefRole::Call).collect();
        references.sort_by_key(|row| row.pos());
        let mut by_callee: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for site in CallSite::all_in(file, uses) {
            let call = site.call();
            if !call.devirtualized.is_empty() {
                by_callee.entry(&uses[call.devirtualized]).or_default().push((site, ResolutionRule::Devirtualized));
            }
            let from_here = &references[references.partition_point(|row| row.pos() < call.pos())..];
            for row in from_here.iter().take_while(|row| row.pos() == call.pos()) {
                if row.target != call.devirtualized {
                    by_callee.entry(&uses[row.target]).or_default().push((site, row.rule));
                }
            }
        }
        Self(by_callee)
    }

    /// Returns the calls of a symbol in the order of the file's rows, each with its rule.
    pub fn to(&self, callee: &SymbolId) -> &[(CallSite<'g>, ResolutionRule)] {
        self.0.get(callee).map_or(&[], Vec::as_slice)
    }
}
