//! Every command of gosight, independent of whether the command line or the MCP server calls it.
//!
//! A command is a `clap::Args` struct, usually in a file of its own. Most implement [`Query`] or [`Action`], call a
//! lower module, and return an [`Answer`] that can be rendered as text or as JSON.
//!
//! - `table` lists the commands, and `entry` runs one.
//! - `command_line` builds the clap parser from the table, and `help` has its lists and examples.
//! - `context` holds what the caller supplies for one call.
//! - `shared` holds the arguments, answers and failures that commands have in common.
//! - Each other folder is a group of commands. No group imports another.

mod change; // plan, check and review a change
mod command_line;
mod context;
mod entry;
mod govern; // enforce rules in CI
mod help;
mod indexing; // build and inspect the graph, and describe gosight
mod navigate; // find symbols, calls, references and imports
mod quality; // tests, dead code and complexity
mod services; // routes, SQL, settings, errors and data flow
mod session; // the audit log of calls
mod setup; // connect coding agents
mod shared;
mod survey; // metrics, diagrams, reports and exports
mod table;
mod workspace; // questions across several repositories

use clap::Args;

use self::command_line::NO_REFRESH_HELP;
use self::shared::{Answer, QueryContext};

use crate::graph::dispatch::TargetPolicy;

pub use command_line::{COMMON_FLAGS, REASON, ROOT_PATH, cli_parser};
pub use context::{CallContext, OpenOutput, ServerState};
pub use entry::{CommandAccess, CommandEntry};
pub use indexing::Serve;
pub use session::CallLogger;
pub use shared::{Failure, FailureCode, PrintedText, Response};
pub use table::{SERVE, SERVE_WORKSPACE, TABLE, WORKSPACE_GROUP};
pub use workspace::Serve as ServeWorkspace;

/// A command that answers from the code graph, which is opened and refreshed before the command runs.
///
/// Every query also takes `--no-refresh` and `--view`.
trait Query: Args {
    /// Whether exit code 1 means that the code under check failed. If so, a failure of gosight itself exits with 2
    /// instead.
    const EXITS_WITH_VERDICT: bool = false;

    /// Whether the query goes on inside dependencies, if the graph was built with `--deps`.
    const ENTERS_DEPENDENCIES: bool = false;

    /// Returns which targets of dynamic calls the query follows.
    fn target_policy(&self) -> TargetPolicy {
        TargetPolicy::default()
    }

    /// Runs once, before the graph is refreshed. It returns a note for the answer, if there is something to tell.
    fn prepare(&self, _: &CallContext) -> Result<Option<String>, Failure> {
        Ok(None)
    }

    /// Computes the answer. It is called again if files change meanwhile, or if the stored graph is damaged.
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure>;
}

/// A command that needs no code graph, or that opens the graph itself.
trait Action: Args {
    /// Turns any failure, including a usage error, into the command's outcome. By default the failure is kept.
    fn on_failure(failure: Failure) -> Result<Answer, Failure> {
        Err(failure)
    }

    fn run(&self, context: &CallContext) -> Result<Answer, Failure>;
}
