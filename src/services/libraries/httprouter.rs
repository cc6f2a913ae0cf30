//! The sources of julienschmidt/httprouter, whose handlers otherwise use net/http. Its routes are not described, so
//! `unknown.rs` lists it too.

use super::role::*;

pub const LIBRARY: Library = Library::new(
    "httprouter",
    &["github.com/julienschmidt/httprouter"],
    &[("Params", "ByName", REQUEST_DATA), ("Param", "Value", REQUEST_DATA)],
);
