//! Tests of the real binary. They are one test binary, and share one compiled helper.

#![expect(clippy::disallowed_methods, clippy::unwrap_used, reason = "tests start programs, and fail by panicking")]

#[cfg(unix)]
mod accounts;
mod agreement;
mod budgets;
mod cases;
mod data_libraries;
mod docs;
mod edit_hook;
#[cfg(unix)]
mod faults;
mod formats;
#[cfg(unix)]
mod fuzz;
mod go;
mod govern;
#[cfg(target_os = "linux")]
mod hostile;
mod incremental;
mod layers;
#[cfg(unix)]
mod limits;
mod mcp;
mod output;
mod promises;
mod property;
mod repo;
mod saved;
mod schema;
mod services;
mod session;
mod setup;
mod survey;
mod wide;
mod workspace;
