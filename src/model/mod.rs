//! Ids, facts and state: plain data, with no I/O.

mod binding;
mod budget;
mod catalog;
pub mod codec;
mod config;
mod digest;
mod facts;
mod findings;
mod gap;
mod ids;
mod outline;
mod posting;
mod state;
mod summary;
pub mod type_tree;
mod verdict;

pub use binding::*;
pub use budget::Budget;
pub use catalog::*;
pub use config::*;
pub use digest::Digest;
pub use facts::*;
pub use findings::*;
pub use gap::Gap;
pub use ids::*;
pub use outline::*;
pub use posting::Posting;
pub use state::*;
pub use summary::*;
pub use verdict::*;
