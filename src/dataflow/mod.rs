//! Follows values through the summaries of function bodies, forward to their uses and backward to their origins.
//!
//! A summary is a function's SSA form without control flow (`model/summary.rs`). The solvers here know no library by
//! name: `services` describes library functions to them through [`Libraries`].

pub mod backward; // where a value comes from, and which strings it may be
pub mod call_targets; // which bodies a call may run, and which calls may run a body
pub mod forward; // where a value goes, for taint and errors
mod function_values; // reads the calls of function values from the solution of type flow
mod libraries; // the trait through which library functions are described
pub mod memo; // memo tables, with and without cycles
mod occurrence; // the position of a result, and how certain the result is
pub mod program; // loads summaries, and answers def-use queries
pub mod type_flow; // which functions each dynamic call may run
mod untyped_values; // follows function values where there are no types

pub use libraries::{Fold, Libraries};
pub use occurrence::Occurrence;
pub use program::Program;
