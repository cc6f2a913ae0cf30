//! Guesses which library a method or field belongs to, in a file that does not type-check.
//!
//! Only the name of the method or field is known there. An entry of that name in a library's table (`libraries/`) is
//! accepted if the receiver's declared type is a type that the entry lists. If the receiver merely comes from the
//! library, some roles also check the arguments. If the receiver gives no hint, the package must import the library,
//! and the arguments must look right, such as a path for a route. An entry that runs SQL needs neither receiver nor
//! import, if its argument starts like SQL.

use super::Service;
use super::libraries::{Catalogue, DatabaseCall, LibraryRole, TableEntry};
use super::sql::starts_like_sql;
use crate::dataflow::program::NodeId;
use crate::model::{Op, SymbolId};

/// The greatest number of nodes that are followed backward from a receiver or an argument.
const MAX_STEPS: usize = 12;

/// What the syntax shows about a receiver.
enum ReceiverHint {
    /// The receiver has this type.
    Type(SymbolId),
    /// The receiver is derived from this function, variable, field or type, by calls and field reads.
    From(SymbolId),
}

/// Reports whether a function returns a prepared statement, whose `Query` and `Exec` methods take no SQL text.
fn prepares_statement(function: &SymbolId) -> bool {
    function.identifier().starts_with("Prepare")
}

/// Reports whether an entry of gorm is for an interface of `gorm.G[T]`. Those have methods with the names of `gorm.DB`'s
/// methods, and other arguments.
fn is_of_generic_chain(entry: &TableEntry) -> bool {
    entry.types.ends_with("Interface")
}

impl Service<'_> {
    /// Returns a hint from the first symbol that follows a field or a variable on the line that declares it: the type
    /// in `db *sql.DB`, or the function in `r = chi.NewRouter()`.
    fn hint_from_declaration(&self, id: &SymbolId) -> Option<ReceiverHint> {
        let symbol = self.symbol(id);
        let (pos, uses) = (symbol.decl?.pos, self.ok_or_record(self.graph.uses(symbol.file?))?);
        let row =
            uses.refs.iter().filter(|row| row.line == pos.line && row.pos() >= pos).min_by_key(|row| row.pos())?;
        let target = uses[row.target].clone();
        Some(if row.role == crate::model::RefRole::Call {
            ReceiverHint::From(target)
        } else {
            ReceiverHint::Type(target)
        })
    }

    /// Returns the first type of a described library that a struct embeds.
    fn embedded_library_type(&self, ty: &SymbolId) -> Option<SymbolId> {
        let members = self.ok_or_record(self.symbol(ty).members(self.graph))?;
        let embedded = members.iter().filter(|field| field.decl.is_some_and(|decl| decl.embedded));
        let hints = embedded.filter_map(|field| self.hint_from_declaration(&field.id));
        hints.map(|(ReceiverHint::Type(id) | ReceiverHint::From(id))| id).find(|id| Catalogue::is_library(id.package()))
    }

    /// Follows a receiver backward to a type or a symbol of a dependency. Returns `None` if it finds neither.
    fn receiver_hint(&self, mut node: NodeId) -> Option<ReceiverHint> {
        let mut is_derived = false;
        for _ in 0..MAX_STEPS {
            let (ty, id) = (self.ty(node), self.text(node));
            let receiver_hint = match self.op(node) {
                _ if !ty.is_empty() => ReceiverHint::Type(ty.clone()),
                Op::Field | Op::Variable if self.is_in_repo(id) => self.hint_from_declaration(id)?,
                Op::Call if self.is_in_repo(id) => return None,
                Op::Call if prepares_statement(id) => return Some(ReceiverHint::From(id.clone())),
                Op::Call | Op::Field | Op::Variable if id.is_qualified() => ReceiverHint::From(id.clone()),
                Op::FreeVariable => {
                    node = self.binding_of(node)?;
                    continue;
                }
                Op::Merge => {
                    node = self.operands(node).next_back().unwrap_or(node.body.at(0));
                    continue;
                }
                op @ (Op::Call | Op::Field | Op::Result) => {
                    is_derived |= op != Op::Result;
                    node = self.operand(node, 0);
                    continue;
                }
                _ => return None,
            };
            return match receiver_hint {
                // The repository's type does not declare the member, so the member is promoted from an embedded type.
                ReceiverHint::Type(id) if self.is_in_repo(&id) => self.embedded_library_type(&id).map(if is_derived {
                    ReceiverHint::From
                } else {
                    ReceiverHint::Type
                }),
                ReceiverHint::Type(id) | ReceiverHint::From(id) if self.is_in_repo(&id) => None,
                ReceiverHint::Type(id) if is_derived => Some(ReceiverHint::From(id)),
                receiver_hint => Some(receiver_hint),
            };
        }
        None
    }

    /// Returns the string constant that an argument probably starts with, or an empty string if none is found.
    fn constant_prefix(&self, call: NodeId, argument: u8) -> &str {
        let mut node = self.operand(call, usize::from(argument) + 1);
        for _ in 0..MAX_STEPS {
            node = match self.op(node) {
                Op::Constant => return self.text(node),
                Op::Concat | Op::Merge => self.operand(node, 0),
                Op::Variable | Op::New => {
                    let mut assigned = self.aliases(node).into_iter().flat_map(|alias| self.assignments(alias));
                    let Some(first) = assigned.next() else { break };
                    self.operand(first, 1)
                }
                Op::Call => self.operand(node, 1),
                _ => break,
            };
        }
        ""
    }

    /// Returns the table entries that a call or a field read with an unresolved name probably refers to.
    pub(super) fn guess_entries(&self, node: NodeId) -> Vec<TableEntry> {
        let receiver_hint = self.receiver_hint(self.operand(node, 0));
        let argument_count = self.operands(node).len().saturating_sub(1);
        let package = self.graph.package_of(node.body.file);
        let imports = package.into_iter().flat_map(|package| package.imports.iter().chain(&package.test_imports));
        let imported: Vec<_> = imports.map(|&index| &self.graph.package(index).id).collect();
        let is_in_generic_chain = match &receiver_hint {
            Some(ReceiverHint::From(id) | ReceiverHint::Type(id)) => {
                let starts_chain = LibraryRole::Database(DatabaseCall::SelectsTypeArgument);
                id.name().ends_with("Interface") || self.entries_for(id).iter().any(|entry| entry.role == starts_chain)
            }
            None => false,
        };
        let is_plausible = |entry: &&TableEntry| {
            if entry.library.name == "gorm" && is_of_generic_chain(entry) != is_in_generic_chain {
                return false;
            }
            let runs_sql = matches!(entry.role, LibraryRole::Sql { .. });
            // If this is false, the receiver leaves the question open, and the arguments must decide.
            let is_library_receiver = match &receiver_hint {
                Some(ReceiverHint::Type(ty))
                    if entry.library.has_package(ty.package()) && entry.is_declared_by(ty.name()) =>
                {
                    return true;
                }
                Some(ReceiverHint::Type(ty)) if entry.library.has_package(ty.package()) && runs_sql => false,
                Some(ReceiverHint::From(id)) if prepares_statement(id) => false,
                Some(ReceiverHint::Type(id) | ReceiverHint::From(id)) if entry.library.has_package(id.package()) => {
                    true
                }
                None if imported.iter().any(|package| entry.library.has_package(package)) => false,
                // Any receiver may run SQL: sqlx embeds the types of database/sql, and sqlc has its own interface.
                _ if runs_sql => false,
                _ => return false,
            };
            match entry.role {
                LibraryRole::Route { path: Some(path), .. } => {
                    argument_count > usize::from(path) + 1
                        && (is_library_receiver || self.constant_prefix(node, path).contains('/'))
                }
                LibraryRole::Group { path: Some(path) } => {
                    is_library_receiver || self.constant_prefix(node, path).starts_with('/')
                }
                LibraryRole::Mount => is_library_receiver || self.constant_prefix(node, 0).starts_with('/'),
                LibraryRole::Sql { text, .. } => {
                    argument_count > text.into()
                        && (is_library_receiver || starts_like_sql(self.constant_prefix(node, text)))
                }
                LibraryRole::Request { url, .. } => self.constant_prefix(node, url).starts_with("http"),
                LibraryRole::Source(_) => {
                    is_library_receiver
                        && !matches!(receiver_hint, Some(ReceiverHint::Type(_)))
                        && self.op(node) == Op::Field
                }
                _ => is_library_receiver,
            }
        };
        let candidates = self.catalogue.named(self.text(node).identifier()).iter();
        candidates.filter(|entry| !entry.types.is_empty()).filter(is_plausible).copied().collect()
    }
}
