//! `gosight hook-guard`: the command that a coding agent's client runs around the agent's tool calls.
//!
//! After an edit to a Go file it reports the new compile errors, and before a search for a Go symbol it suggests a
//! gosight command. It only ever adds text to the agent's context. Whatever goes wrong, it prints nothing and exits 0,
//! because clients take other exit codes as an error to show or as an order to block.

mod edit_check; // after an edit: finds the new errors, within a time limit
mod edited_files; // the Go files that a tool call edited
mod error_history; // the errors that an agent already knows of
mod error_summary; // the few lines that report errors
mod event; // the JSON that clients send and expect
mod pattern; // whether a search pattern is a Go symbol
mod scope; // whether a search reads Go code
mod search; // the arguments of grep and its relatives
mod search_hint; // before a search: suggests a command
mod shell; // the searches in a shell command

use std::time::Duration;

use clap::Args;

use self::event::{EventKind, HookEvent, HookReply};
use crate::commands::shared::Answer;
use crate::commands::{Action, CallContext, Failure};

/// Tell an agent of new compile errors after its edit, as a client's hook
///
/// It reads the client's event on stdin and may add a few lines to the agent's context: after an edit to a Go file, the new errors on any platform; before Claude Code greps for a Go symbol, the tool that finds it. It never blocks or permits a call, and always exits 0. `install CLIENT --hook` registers it.
#[derive(Args)]
pub struct HookGuard {
    /// Give up on checking an edit after this long, and print nothing
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    time_limit: u32,
}

impl HookGuard {
    fn reply(&self, context: &CallContext) -> Option<HookReply> {
        let event = HookEvent::read(&context.working_folder)?;
        let text = match event.kind {
            EventKind::Before => search_hint::hint(&event)?,
            EventKind::After | EventKind::AfterInCursor => {
                edit_check::report(&event, Duration::from_secs(self.time_limit.into()))?
            }
        };
        Some(HookReply::new(event.kind, text))
    }
}

fn answer(reply: Option<HookReply>) -> Answer {
    Answer::new(reply, |reply, text| reply.iter().flat_map(serde_json::to_string).for_each(|json| text.line(&json)))
}

impl Action for HookGuard {
    fn on_failure(_: Failure) -> Result<Answer, Failure> {
        Ok(answer(None))
    }

    fn run(&self, context: &CallContext) -> Result<Answer, Failure> {
        Ok(answer(self.reply(context)))
    }
}
