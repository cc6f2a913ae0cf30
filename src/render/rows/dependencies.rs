//! The rows of what a change of dependencies changes: the modules, the reached declarations, and new deprecations.

use serde::Serialize;

use crate::change::dependencies::{DependencyChanges, Deprecation, ModuleChange, ReachedChange};
use crate::change::diff::ChangeKind;
use crate::graph::{Symbol, qualified_name};
use crate::model::{ResolutionRule, SymbolId, count_with_noun, json_name};
use crate::render::{ExtraFields, Row, RowLimit, TextWriter, TruncatedRows};
use crate::store::Graph;

/// The extra fields of the row of a dependency's changed declaration.
#[derive(Serialize)]
pub struct ReachedFields {
    change: ChangeKind,
    /// The declarations that lead to this one, each naming the next.
    chain: Vec<SymbolId>,
    /// `chain` by qualified names.
    #[serde(skip)]
    chain_text: String,
}

impl ExtraFields for ReachedFields {}

/// The changed modules, with their changed declarations that the repository reaches.
#[derive(Serialize)]
pub struct DependencyRows {
    pub modules: Vec<ModuleChange>,
    /// The number of declarations that differ, reached or not.
    pub changed_declarations: usize,
    pub reached: TruncatedRows<ReachedFields>,
}

impl DependencyRows {
    pub fn new(graph: &Graph, changes: &DependencyChanges, limit: RowLimit) -> Self {
        let row = |ReachedChange { id, kind, change, chain, is_exact }: &ReachedChange| {
            let names: Vec<_> = chain.iter().map(|id| qualified_name(graph, id)).collect();
            let fields = ReachedFields { change: *change, chain: chain.clone(), chain_text: names.join(" → ") };
            let rule = if *is_exact { ResolutionRule::Static } else { ResolutionRule::Reference };
            Row::qualified(graph, &Symbol { kind: *kind, ..Symbol::undeclared(id.clone()) })
                .with_rule(rule)
                .with_extra(fields)
        };
        Self {
            modules: changes.modules.clone(),
            changed_declarations: changes.declaration_count,
            reached: limit.truncate(changes.reached.iter().map(row).collect()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.modules.is_empty() && self.changed_declarations == 0 && self.reached.total == 0
    }

    /// Returns a phrase such as `3 changed declarations of dependencies reached`.
    pub fn summary(&self) -> String {
        format!("{} of dependencies reached", count_with_noun(self.reached.total, "changed declaration"))
    }

    /// Writes the sections, or nothing if no dependency has changed.
    pub fn write(&self, text: &mut TextWriter) {
        if self.is_empty() {
            return;
        }
        text.heading(&format!("changed modules: {}", self.modules.len()));
        for ModuleChange { module, old, new } in &self.modules {
            let [old, new] = [old, new].map(|version| version.as_deref().unwrap_or("none"));
            text.line(&format!("  {module}  {old} → {new}"));
        }
        let rows = self.reached.write_title("changed declarations of dependencies that are reached", text);
        for row in rows {
            let certainty = if row.is_exact() { "" } else { ", possible" };
            text.line(&format!("  {}  {}{certainty}", row.label, json_name(&row.extra.change)));
            if row.extra.chain.len() > 1 {
                text.line(&format!("    {}", row.extra.chain_text));
            }
        }
    }
}

/// Something that the repository uses, and that a dependency's new version marks as deprecated.
#[derive(Serialize)]
pub struct DeprecationRow {
    /// The id of a symbol, or the path of a package or a module.
    pub stable_id: String,
    pub notice: String,
    /// The repository's declarations that use it. Empty for a module.
    pub users: Vec<SymbolId>,
}

impl DeprecationRow {
    pub fn of(Deprecation { package, symbol, notice, users }: &Deprecation) -> Self {
        let stable_id = symbol.as_ref().map_or_else(|| package.to_string(), ToString::to_string);
        Self { stable_id, notice: notice.clone(), users: users.iter().cloned().collect() }
    }
}
