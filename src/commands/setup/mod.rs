//! The commands that connect gosight to coding agents: `install` and `hook-guard`.

mod guard; // `hook-guard`: reports new errors after an agent's edit, and suggests gosight before its grep
mod install; // `install`: registers the MCP server in a client's configuration

pub use guard::HookGuard;
pub use install::Install;
