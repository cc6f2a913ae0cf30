//! The types that all groups of commands use.
//!
//! A query reads the graph through a [`QueryContext`] and returns an [`Answer`] or a [`Failure`]. A [`Response`]
//! renders either of the two, as text or as JSON. Most answers are a [`RowList`] of rows.

mod answer; // a command's successful result
mod brief; // shortens a text to a number of bytes
mod ci_format; // `--format sarif` and `--format github`
mod destination; // checks and writes the `--output` path
mod editable; // edits a configuration file in place
mod failure; // a command's error, with its code and hint
mod failure_code; // the list of error codes
mod input; // reads a file argument or standard input
mod list; // filters and counts rows
mod modules; // `--module`
mod paging; // pages and cursors
mod path_args; // the arguments of `path` and `workspace path`
mod query_context; // a query's project, resolver and options
mod response; // renders an outcome as text or JSON
mod selection; // symbols, `--uncommitted` and `--since` as a change
mod symbol_context; // a symbol with its source, callers, callees and tests
mod targets; // `--all-targets` and `--roots`

pub use answer::{Answer, RuleVerdict, Verdicts};
pub use ci_format::FormatArg;
pub use destination::{replace_file, unwritable};
pub use editable::EditableConfig;
pub use failure::Failure;
pub use failure_code::FailureCode;
pub use input::{Caller, read_input};
pub use list::{DiagramArgs, Filter, LimitArg, ListArgs, RowList, SourceLines};
pub use modules::ModuleArg;
pub use paging::{Paging, hash_arguments};
pub use path_args::{PathConstraints, resolve_waypoint};
pub use query_context::{CallSubjects, QueryContext, QueryKey};
pub use response::{MAX_WARNING_LINES, PrintedText, Response};
pub use selection::{Selection, Since};
pub use symbol_context::{ContextDetail, SymbolContext};
pub use targets::{Roots, TargetArgs};
