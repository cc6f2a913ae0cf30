//! The MCP server, driven over its standard streams and over HTTP.

mod brevity;
pub mod client;
mod freshness;
mod http;
#[cfg(target_os = "linux")]
mod lifetime;
mod protocol;
pub mod table;
mod trees;
