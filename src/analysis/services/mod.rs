//! A service as its libraries see it: routes, SQL, settings, errors and untrusted data.
//!
//! Call facts say where a library is used. Summaries say what it is given there,
//! and are loaded only for the files that a question leads to.

pub mod concurrency;
mod credentials;
pub mod error_flow;
pub mod errors;
mod function_values;
mod guesses;
pub mod libraries;
mod links;
mod memo;
mod program;
pub mod reach;
pub mod requests;
pub mod routes;
pub mod rpcs;
pub mod settings;
mod sites;
mod spread;
pub mod sql;
pub mod taint;
mod unseen;
mod values;

pub use credentials::masked;
pub use program::Program;
pub use sites::Place;
pub use values::{CLOSE, HOLE, Naming, OPEN};
