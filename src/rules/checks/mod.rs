//! The individual rules. Each takes a project, and returns its findings and the places that it could not check.

pub mod bindings; // the claims about the code that gosight.toml saves
pub mod breaking_api; // incompatible changes to the exported API
pub mod datalog; // the Datalog rules that gosight.toml saves
pub mod dead_code; // functions that nothing reaches
pub mod flow; // untrusted data that reaches a sink
pub mod globals; // package-level variables that hold state
pub mod layers; // imports that the architectural layers forbid
pub mod limits; // complexity, arity, method counts, instability and new imports
pub mod routes; // routes that lack required middleware
mod service_gaps; // the blind spots of `flow` and `routes`
pub mod untested; // exports that no test reaches
pub mod untested_routes; // changed routes that no test exercises
