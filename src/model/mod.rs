//! The vocabulary of the whole program: plain data types that every layer shares, with no I/O.
//!
//! - The *graph* is the index of one repository for one platform and set of build tags. Its [`Catalog`] lists the
//!   packages and files.
//! - *Facts* are what the graph stores about a file, in up to five *parts*: [`Outline`], [`FileUses`], [`FileTypes`],
//!   [`Mentions`] and [`FileFlow`].
//! - Facts come from two *tiers*. The *syntax tier* parses Go with tree-sitter and resolves names by heuristics. The
//!   *oracle* runs go/types in a Go process, the *helper*.
//! - A fact is *exact*, or *proved*, if the type checker established it, and otherwise only *possible* (see
//!   [`ResolutionRule`]).
//! - A package is *degraded* if it did not pass the type checker, so that some of its facts come from the syntax tier.
//! - A [`BlindSpot`] is a place that gosight could not analyse and that could change an answer.
//! - A *dependency* is any package outside the repository, the standard library included.

mod beside; // runs two pieces of work at once
mod binding; // checkable claims about a repository, and their validation
mod budget; // the limits at which searches give up
mod cancel; // the token that stops a long computation
mod catalog; // a graph's list of modules, packages and files
pub mod codec; // the binary format of stored values
mod config; // the `[boundaries]` settings, and the kinds of taint sink
mod digest; // SHA-256 digests
mod facts; // a file's references and calls
mod findings; // compile errors and API changes
mod flow_facts; // how interface values and functions move through one file
mod gap; // code and build inputs that a graph lacks
mod ids; // package and symbol ids, positions, and helpers for paths
mod import_graph; // transitive imports and importers
mod method_set; // the methods of types and interfaces
mod outline; // a file's declarations and imports
mod posting; // the keys of the inverted index
mod resolution_rule; // how a result was derived, and how far it can be trusted
mod state; // how a graph was built, its blind spots, and progress reports
mod summary; // the data flow within each function
mod type_flow; // which functions each dynamic call may run
pub mod type_tree; // Go types as canonical text, and their unification
mod verdict; // the outcome of checking a rule
pub mod walk; // breadth-first search and shortest paths
mod words; // helpers for wording messages

pub use beside::beside;
pub use binding::*;
pub use budget::Budget;
pub use cancel::*;
pub use catalog::*;
pub use config::*;
pub use digest::Digest;
pub use facts::*;
pub use findings::*;
pub use flow_facts::*;
pub use gap::Gap;
pub use ids::*;
pub use import_graph::*;
pub use method_set::*;
pub use outline::*;
pub use posting::Posting;
pub use resolution_rule::ResolutionRule;
pub use state::*;
pub use summary::*;
pub use type_flow::*;
pub use type_tree::Signature;
pub use verdict::*;
pub use words::*;
