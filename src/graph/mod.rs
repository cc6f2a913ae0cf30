//! Queries over the stored code graph: symbol lookup, calls, interface satisfaction, reachability and metrics.
//!
//! This layer prints nothing, and knows neither the command line nor SQL.

pub mod blind; // the places that the type checker did not see, and that could change an answer
pub mod bodiless; // edges for functions that are implemented in assembly or by `//go:linkname`
pub mod call_conditions; // a function that is only stored counts once a test can call it
pub mod call_search; // follows calls to a depth
pub mod calls; // the callers and callees of one declaration
pub mod conditional_reach; // the tests that reach each node, when edges have conditions
pub mod conversion_conditions; // a type's methods count once a test puts it in an interface
mod direct_calls; // the calls of one file, by callee
pub mod dispatch; // the possible targets of interface calls and calls of function values
mod error; // why a traversal could not finish
pub mod fan_in; // how many declarations and packages call each function
pub mod impact; // what transitively calls or refers to a changed symbol
pub mod implements; // which types satisfy which interfaces
pub mod imports; // the imports and importers of a package
pub mod leftovers; // the uses of a name that nothing declares any more
pub mod linkage; // the packages that are linked into programs and tests
mod located; // the name and position that every result has
pub mod lookup; // all the symbols, files or packages that a typed name matches
pub mod metrics; // package coupling and type sizes
pub mod orphans; // dead code
pub mod paths; // the best chains of calls between symbols
pub mod programs; // the tests that start other programs
pub mod reach; // which tests reach a symbol, and what a test reaches
pub mod ref_graph; // declarations and their uses as nodes and edges, in memory
mod resolver; // narrows the matches of `lookup` to one, or fails
pub mod search; // ranks symbols, files and packages by words
pub mod sources; // the declarations and imports of the files of every platform
pub mod symbol; // a Go declaration as queries see it
pub mod symbol_choice; // picks the symbol that a name or a question is about
pub mod test_code; // the tests of a symbol, and the helpers in test files
pub mod untested; // the code that no test reaches
pub mod uses; // the references to a symbol, and from a declaration
mod working_folder; // typed paths as paths from the root

pub use error::{Error, Result};
pub use located::{Located, is_mock_file};
pub use resolver::{ResolveError, Resolver, Subject};
pub use symbol::{Symbol, qualified_name, sees_only_copy};
pub use working_folder::{WorkingFolder, root_relative_path};
