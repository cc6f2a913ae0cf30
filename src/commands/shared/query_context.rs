//! The context that a query of one repository runs in: the project and its graph, the resolver of symbol arguments, and
//! the caller's output options.
//!
//! A *blind spot* is a place that could not be analysed, and that could change an answer. A *session* is an audit log
//! of the calls that were made during a piece of work.

use serde::Serialize;
use std::cell::RefCell;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Caller;
use super::{Answer, Failure, FailureCode};
use crate::commands::{CallContext, OpenOutput};
use crate::graph::leftovers::leftover_uses;
use crate::graph::{Resolver, Symbol, blind, qualified_name};
use crate::model::{BlindSpotKind, DeclKind, Precision, SymbolId, codec, json_name};
use crate::project::Project;
use crate::render::Row;
use crate::services::Service;
use crate::store::{Graph, transaction};
use crate::syntax;

const INTERRUPTED_EDIT: &str = "a `refactor --apply` was interrupted or is still writing, so the files may be half \
    edited; the next `refactor` on the command line, or with --apply, undoes or finishes it";

/// A project, with the options of the one call that queries it.
pub struct QueryContext<'g> {
    pub project: &'g Project<'g>,
    /// The project's graph, which nearly every command needs.
    pub graph: &'g Graph,
    /// Resolves arguments such as `pkg.Func` to symbols, and remembers the symbols for the [`CallSubjects`].
    pub resolver: Resolver<'g>,
    /// The caller wants JSON and not text.
    pub wants_json: bool,
    pub caller: Caller,
    /// A hash of the graph, the command's name and its arguments. A paging cursor is valid only for one such hash.
    pub query_hash: u64,
    /// The working directory, where the search for the repository's root started.
    pub working_folder: &'g Path,
    /// Opens the destination for output that is too large to hold in an answer. `None` in a server.
    pub open_output: Option<OpenOutput>,
    /// The declarations recorded so far for [`CallSubjects::covered`].
    covered: RefCell<Vec<(SymbolId, u64)>>,
}

/// The symbols that a call was about, for the log of a session.
#[derive(Default)]
pub struct CallSubjects {
    /// The symbols that the call's arguments resolved to.
    pub symbols: Vec<SymbolId>,
    /// The declarations that `gosight plan` or `gosight review` dealt with, by which a session is graded. A symbol that
    /// still exists is recorded as its top-level declaration, with the digest of that declaration's code. A deleted
    /// symbol is recorded as itself, with 0. Empty for other commands, for a saved view and for a stale graph.
    pub covered: Vec<(SymbolId, u64)>,
}

/// What was asked. A page's cursor is valid only for the same key on the same graph.
#[derive(Clone, Copy, Serialize)]
pub struct QueryKey {
    pub command: &'static str,
    /// The result of `hash_arguments`, which leaves out arguments such as `--limit` and `--cursor`.
    pub arguments_hash: u64,
}

impl<'g> QueryContext<'g> {
    /// Returns the context of one call.
    pub fn new(project: &'g Project<'g>, context: &'g CallContext, key: QueryKey) -> Self {
        let graph = project.graph();
        Self {
            project,
            graph,
            resolver: Resolver::new(graph, context.working_folder_in(&project.index.root)),
            wants_json: context.wants_json,
            caller: context.caller(),
            query_hash: codec::quick_hash(&(graph.catalog.graph_fingerprint, key)),
            working_folder: &context.working_folder,
            open_output: context.open_output,
            covered: RefCell::default(),
        }
    }

    pub fn is_mcp_call(&self) -> bool {
        self.caller != Caller::CommandLine
    }

    /// Returns the symbols that the call resolved, planned or reviewed.
    pub fn into_subjects(self) -> CallSubjects {
        CallSubjects { symbols: self.resolver.into_resolved(), covered: self.covered.into_inner() }
    }

    /// Records for the session log that the call planned or reviewed the symbols in `present`, which are in the graph,
    /// and those in `deleted`, which are no longer in the graph. Records nothing for a saved view or a stale graph.
    pub fn record_covered(&self, present: &[Symbol], deleted: &[Symbol]) -> Result<(), Failure> {
        let mut covered: Vec<_> = deleted.iter().map(|symbol| (symbol.id.clone(), 0)).collect();
        for symbol in present {
            let (Some(file), Some(decl)) = (symbol.file, symbol.decl) else { continue };
            let top_level = Symbol::declared(self.graph, file, self.graph.outline(file)?.top_level(decl));
            if let Some(decl) = top_level.decl {
                covered.push((top_level.id, decl.digest));
            }
        }
        // A saved view or a stale graph does not describe the code that is being edited.
        if self.project.is_current() && !self.project.is_view {
            self.covered.borrow_mut().extend(covered);
        }
        Ok(())
    }

    /// Prepends the blind spots that apply to the whole graph, and removes those that repeat a kind in the same file.
    ///
    /// An answer with a verdict (the outcome of checking rules) is returned unchanged, since it lists only the blind
    /// spots that affect the verdict.
    pub fn add_global_blind_spots(&self, mut answer: Answer) -> Answer {
        if transaction::has_journal(self.project.index.folder()) {
            answer.notes.push(INTERRUPTED_EDIT.to_owned());
        }
        answer.notes.extend(self.project.flow_notes());
        if answer.verdicts.is_some() {
            return answer;
        }
        answer.blind_spots.splice(0..0, blind::global_spots(self.graph));
        answer.blind_spots.extend(self.project.unread_dependencies());
        let mut seen = FxHashSet::default();
        answer.blind_spots.retain(|spot| {
            // Keep one blind spot of each kind per file. But a file can call several unknown libraries, or exceed
            // several limits, and then only the messages differ.
            let message = match spot.kind {
                BlindSpotKind::UnknownLibrary | BlindSpotKind::Limit => spot.message.clone(),
                _ => String::new(),
            };
            seen.insert((spot.kind, spot.file.clone(), message))
        });
        answer
    }

    /// Adds the uses that are left of a name to the failure that nothing has that name.
    pub fn add_leftover_uses(&self, mut failure: Failure) -> Failure {
        if let Failure::NotFound { query, blind_spots, .. } = &mut failure
            && !blind_spots.is_empty()
            && !query.ends_with(".go")
            && self.graph.catalog.precision != Precision::Ast
        {
            let find = || Ok(leftover_uses(&self.project.sources()?, query, &self.project.source_reader())?);
            match find() {
                Ok(leftovers) => drop(blind_spots.splice(0..0, leftovers)),
                Err(cause) => return cause,
            }
        }
        failure
    }

    /// Fails unless `accepts` allows the symbol's kind, so that a wrong argument does not look like an empty result.
    ///
    /// `wanted` names the allowed kinds in the message, such as `a type`. A symbol of unknown kind always passes.
    pub fn require_kind(
        &self,
        symbol: &Symbol,
        wanted: &str,
        accepts: impl Fn(DeclKind) -> bool,
    ) -> Result<(), Failure> {
        if accepts(symbol.kind) || symbol.kind == DeclKind::Unknown {
            return Ok(());
        }
        let message =
            format!("this command takes {wanted}, and the kind of {} is {}", symbol.id, json_name(&symbol.kind));
        Err(Failure::other(
            FailureCode::WrongKind,
            message,
            format!("`gosight usages '{}'` lists the references to any symbol", symbol.id),
        ))
    }

    /// Resolves an argument to a type, following aliases. Fails if the argument names another kind of symbol.
    pub fn resolve_type(&self, query: &str) -> Result<Symbol<'g>, Failure> {
        let symbol = self.resolver.symbol(query)?;
        self.require_kind(&symbol, "a type", DeclKind::is_type)?;
        Ok(symbol.unaliased(self.graph)?)
    }

    /// Runs `question` on the project's [`Service`], the context in which routes, SQL, settings, errors and taint are
    /// looked for.
    ///
    /// Adds the analysis's warnings to the answer as notes, and each search limit that it hit as a blind spot.
    pub fn query_service(&self, question: impl FnOnce(&Service) -> Result<Answer, Failure>) -> Result<Answer, Failure> {
        let ask_question =
            |service: &Service| Ok::<_, Failure>(question(service)?.with_blind_spots(service.budget_blind_spots()));
        let (mut answer, warnings) = self.project.query_service(&self.project.config()?, ask_question)?;
        answer.notes.extend(warnings.iter().map(ToString::to_string));
        Ok(answer)
    }

    /// Returns a symbol's name with its package's name, such as `store.DB.Get`.
    pub fn name(&self, symbol: &Symbol) -> String {
        qualified_name(self.graph, &symbol.id)
    }

    /// Returns the qualified names of `symbols`, separated by commas.
    pub fn names(&self, symbols: &[Symbol]) -> String {
        symbols.iter().map(|symbol| self.name(symbol)).collect::<Vec<_>>().join(", ")
    }

    /// Fills in each row's missing source line, rewritten by `edit`. Skips rows whose file cannot be read or has
    /// changed since the graph was built.
    pub(super) fn add_source_lines<X>(&self, rows: &mut [Row<X>], edit: fn(&str) -> String) {
        let mut contents = FxHashMap::default();
        for row in rows.iter_mut().filter(|row| row.source.is_none()) {
            let Some(file) = row.file_id else { continue };
            let read = || self.project.read_source(file).map(|text| (syntax::LineStarts::of(&text), text));
            if let Some((lines, text)) = contents.entry(file).or_insert_with(read) {
                row.source = Some(lines.display_line(text, row.line, edit));
            }
        }
    }
}
