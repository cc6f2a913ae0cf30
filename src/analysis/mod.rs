//! Questions about a graph. It takes and returns plain data, prints nothing, and
//! knows neither the command line nor SQL.

pub mod affected;
pub mod blind;
mod bodiless;
pub mod boundaries;
pub mod calls;
pub mod census;
pub mod changes;
pub mod data_files;
pub mod dispatch;
mod flows;
pub mod gates;
pub mod impact;
pub mod implements;
pub mod imports;
mod init_order;
pub mod lookup;
pub mod metrics;
pub mod network;
pub mod orphans;
pub mod paths;
pub mod predicates;
pub mod programs;
pub mod question;
pub mod reach;
pub mod refactor;
pub mod search;
pub mod services;
pub mod sources;
mod symbol;
pub mod untested;
pub mod uses;

pub use symbol::{Symbol, through_copy};
