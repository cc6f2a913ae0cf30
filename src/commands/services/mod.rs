//! The commands that describe a Go service: its routes, SQL, settings, outbound requests, topics, errors, concurrency
//! and flows of untrusted data.

mod concurrency; // goroutines, channel operations and locks
mod endpoint; // the code, SQL, settings and requests behind one route
mod envs; // reads of environment variables and other settings
mod errorflow; // the way of one error, from its creation to the entry points
mod errors; // places that create an error or panic
mod flow; // untrusted data that reaches SQL, a command, a path or a URL
mod httpcalls; // outbound HTTP requests
mod routes; // HTTP routes and gRPC methods
mod schema; // the structs and statements that use one table
mod sql; // SQL statements
mod topics; // publishers and subscribers

pub use concurrency::Concurrency;
pub use endpoint::Endpoint;
pub use envs::Envs;
pub use errorflow::ErrorFlow;
pub use errors::Errors;
pub use flow::Flow;
pub use httpcalls::HttpCalls;
pub use routes::Routes;
pub use schema::Schema;
pub use sql::Sql;
pub use topics::Topics;

/// Reports whether a text has the term that a command was given, in any case.
fn holds_term(text: &str, term: &str) -> bool {
    text.to_lowercase().contains(&term.to_lowercase())
}
