//! The MCP server, driven over its standard streams.

mod brevity;
pub mod client;
mod freshness;
#[cfg(target_os = "linux")]
mod lifetime;
mod protocol;
pub mod table;
mod trees;
