//! What tests reach, what nothing reaches, and what is hard to read.

mod complexity;
mod coverage;
mod orphans;
mod tests;

pub use complexity::Complexity;
pub use coverage::Coverage;
pub use orphans::Orphans;
pub use tests::Tests;
