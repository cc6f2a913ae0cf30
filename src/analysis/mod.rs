//! Questions about a graph. It takes and returns plain data, prints nothing, and
//! knows neither the command line nor SQL.

pub mod blind;
pub mod calls;
pub mod dispatch;
mod flows;
pub mod impact;
pub mod implements;
pub mod imports;
pub mod lookup;
pub mod network;
pub mod orphans;
pub mod paths;
pub mod reach;
pub mod search;
mod symbol;
pub mod uses;

pub use symbol::{Symbol, through_copy};
