//! Converts typed results to rows, for the results that several groups of commands show. Each file handles one kind of
//! result, and defines the fields that it adds to the common ones of a row.

pub mod chains; // call chains
pub mod change; // affected tests and API changes
pub mod compile_errors; // the errors that a change would add
pub mod dependencies; // what a change of dependencies changes
pub mod edit; // a refactoring that has been made
pub mod flows; // flows of untrusted data
pub mod impact; // the dependents of a change
pub mod implementers; // the types that satisfy an interface
pub mod metrics; // package coupling and the most called functions
mod middleware; // the middleware of routes, as text
pub mod plan; // the steps and notes of a refactoring
pub mod reach; // what a test reaches, and the tests that reach a symbol
pub mod risk; // the risk score of a change
pub mod route_changes; // routes that are added, removed or have lost middleware
pub mod search; // keyword search
pub mod services; // HTTP routes, SQL tables and settings
