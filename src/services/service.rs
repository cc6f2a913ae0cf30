//! The repository's function bodies, together with the tables that say what well-known library functions do.

use std::cell::OnceCell;
use std::ops::Deref;

use super::libraries::{Catalogue, LibraryRole, TableEntry};
use super::routes::timeline::Branches;
use super::settings;
use super::sql::Naming;
use crate::dataflow::memo::Memo;
use crate::dataflow::program::NodeId;
use crate::dataflow::{Fold, Libraries, Program};
use crate::model::{FileId, MethodSet, SymbolId};

/// Returns a file's bytes, or `None` if they are not those of the graph.
pub type SourceReader<'g> = &'g dyn Fn(FileId) -> Option<Vec<u8>>;

/// The context of every query about routes, SQL, settings, outbound calls, errors, concurrency or taint. It
/// dereferences to its [`Program`].
pub struct Service<'g> {
    program: Program<'g>,
    pub(super) catalogue: Catalogue,
    /// The table entries of each function, field or type that has been looked up.
    pub(super) entries_by_id: Memo<SymbolId, TableEntry>,
    /// The table entries of nodes whose callee has no id or is an interface method, and had to be inferred.
    pub(super) inferred_entries: Memo<NodeId, TableEntry>,
    /// By a method's name, the types whose method of that name has table entries.
    pub(super) library_types: Memo<String, &'g MethodSet>,
    /// For what summaries leave out, such as booleans and branches.
    pub(super) read_source: SourceReader<'g>,
    /// How gorm names tables in this repository.
    pub(super) naming: OnceCell<Naming>,
    pub(super) branches: Branches<'g>,
}

/// The backward solver, for a service.
pub(super) type BackwardSolver<'s, 'g> = crate::dataflow::backward::BackwardSolver<'s, 'g, Service<'g>>;

impl<'g> Service<'g> {
    pub fn new(program: Program<'g>, catalogue: Catalogue, read_source: SourceReader<'g>) -> Self {
        Self {
            program,
            catalogue,
            entries_by_id: Memo::default(),
            inferred_entries: Memo::default(),
            library_types: Memo::default(),
            read_source,
            naming: OnceCell::new(),
            branches: Branches::new(read_source),
        }
    }
}

impl<'g> Deref for Service<'g> {
    type Target = Program<'g>;

    fn deref(&self) -> &Program<'g> {
        &self.program
    }
}

impl<'g> Libraries<'g> for Service<'g> {
    fn program(&self) -> &Program<'g> {
        &self.program
    }

    fn is_described(&self, call: NodeId) -> bool {
        !self.entries_at(call).is_empty()
    }

    fn returned_operand(&self, call: NodeId) -> Option<usize> {
        self.find_role(call, |role| match role {
            LibraryRole::ReturnsOperand(operand) => Some(operand.number()),
            _ => None,
        })
    }

    fn string_fold(&self, call: NodeId) -> Option<Fold> {
        self.find_role(call, |role| if let LibraryRole::BuildsString(fold) = role { Some(fold) } else { None })
    }

    fn writes_operand(&self, call: NodeId) -> bool {
        self.has_role(call, |role| matches!(role, LibraryRole::WritesInto(_)))
    }

    fn setting_key_argument(&self, call: NodeId) -> Option<u8> {
        self.find_role(call, |role| if let LibraryRole::Setting(key) = role { Some(key) } else { None })
    }

    fn settings_in_tag<'t>(&self, tag: &'t str) -> Vec<&'t str> {
        settings::tagged(tag).collect()
    }

    fn is_library(&self, package: &str) -> bool {
        Catalogue::is_library(package)
    }
}
