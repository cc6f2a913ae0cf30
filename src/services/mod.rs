//! Finds what a Go service does through its libraries: routes, SQL, settings, requests, topics, errors and untrusted data.
//!
//! The graph's call records say where a library is called. The summaries of function bodies (SSA form without control
//! flow) say which values it is called with, and are loaded on demand. Most queries need few files; taint analysis
//! loads every source file outside tests.

mod blind_spots; // places where a query may have missed a library call
pub mod concurrency; // goroutines, channel operations and locks
mod credentials; // masks secrets in URLs and connection strings
pub mod endpoint; // the SQL, settings and requests behind a route's handler
pub mod error_flow; // follows an error to the code that handles it
pub mod errors; // places that create an error or panic
mod guesses; // guesses a method's library in a file that does not type-check
pub mod libraries; // tables of what well-known library functions do
pub mod reach; // the code that a handler may run
pub mod requests; // outbound HTTP requests
pub mod routes; // the HTTP and gRPC routes that are served
pub mod rpcs; // outbound gRPC calls
mod service; // `Service`, the context that these queries share
pub mod settings; // reads of environment variables and other settings
mod sites; // finds library calls, and looks them up in the tables
pub mod sql; // SQL statements and their tables
mod structs; // the struct types of values, and their fields and tags
pub mod taint; // untrusted data that reaches SQL, a command, a path or a URL
pub mod topics; // the publishers and subscribers of message queues

pub use crate::dataflow::backward::{HOLE, HoleLabels, LABEL_END, LABEL_START};
pub use credentials::mask_credentials;
pub use service::Service;
