//! Runs one MCP tool call as a command, and shortens a result that exceeds [`MAX_PAGE_BYTES`], the size of a page. JSON
//! is shortened only by asking for fewer rows, so it can still exceed a page.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{CallToolResult, JsonObject};
use serde_json::Value;

use super::arguments::{CURSOR, LIMIT, ToolParameters};
use super::progress::CallProgress;
use super::reply::{MAX_PAGE_BYTES, Reply, TEXT_CURSOR_SEPARATOR};
use super::tools::{self, ToolSet, ToolTarget};
use super::trees::Place;
use crate::audit::Transport;
use crate::commands::{CallContext, CallLogger, CommandEntry, Failure, FailureCode, REASON, Response, ServerState};
use crate::model::GraphState;

/// How long to wait for a refresh in order to report the graph's state in a result's `_meta`, if the command's own
/// response has no state.
const STATE_TIMEOUT: Duration = Duration::from_millis(300);

/// The context in which one tool call runs.
pub struct ToolCall {
    pub place: Place,
    pub tool_set: Arc<ToolSet>,
    /// How long the call waits for the type checker before it is answered from syntax alone.
    pub type_check_timeout: Duration,
    /// Whether the client accepts structured content.
    pub supports_structured: bool,
    /// Whether the call came over HTTP.
    pub is_remote: bool,
    pub progress: Arc<CallProgress>,
}

/// Returns the command that a call of the `gosight_run` tool names, and leaves only that command's arguments in
/// `arguments`. They may be nested under the key `arguments`, or be given next to `command`.
fn unpack_run_arguments(arguments: &mut JsonObject) -> Result<&'static CommandEntry, Failure> {
    let usage_error = |message| {
        Failure::other(
            FailureCode::Usage,
            message,
            r#"call it as {"command": "impact", "arguments": {"symbol": "Store.Get"}}"#,
        )
    };
    let name = arguments.remove("command");
    let name = name
        .as_ref()
        .and_then(Value::as_str)
        .ok_or_else(|| usage_error("`command` must be a command's name".to_owned()))?;
    match arguments.remove("arguments") {
        Some(Value::Object(nested)) => arguments.extend(nested),
        None | Some(Value::Null) => {}
        Some(_) => return Err(usage_error("`arguments` must be an object".to_owned())),
    }
    tools::find_command(name).map_err(usage_error)
}

impl ToolCall {
    /// Runs the tool, and logs the call if an audit session is open. A failure becomes an error result.
    pub fn answer(&self, tool: ToolTarget, mut arguments: JsonObject) -> CallToolResult {
        let entry = match tool {
            ToolTarget::Command(entry) => Ok(entry),
            ToolTarget::Run => unpack_run_arguments(&mut arguments),
        };
        let command = entry.as_ref().map_or("run", |entry| entry.name);
        let json = arguments.get("format").is_some_and(|format| format == "json");
        let _span = tracing::info_span!("mcp_call", command).entered();
        // Both `intention` and its alias `reason` are removed, since the command itself takes neither.
        let reason = arguments.remove(REASON).or(arguments.remove("reason"));
        let reason = reason.as_ref().and_then(Value::as_str);
        let call_logger = entry
            .as_ref()
            .ok()
            .and_then(|entry| CallLogger::start(entry, &self.place.working_folder, Transport::Mcp, reason));
        let mut reply = entry
            .and_then(|entry| self.run_paged(entry, arguments, reason))
            .unwrap_or_else(|failure| Reply::new(Response::new(command, Err(failure)), json));
        if let Some(call_logger) = call_logger {
            reply.record(call_logger);
        }
        reply.into_result(self.supports_structured, || self.graph_state())
    }

    /// Returns the state of the served graph, or `None` for a workspace or if the refresh fails.
    fn graph_state(&self) -> Option<GraphState> {
        let timeout = STATE_TIMEOUT.min(self.type_check_timeout);
        let (_, snapshot) = self.place.tree.as_ref()?.refresh_queue.current(timeout, &*self.progress).ok()?;
        Some(snapshot.state)
    }

    /// Runs the command. Text without a `limit` is made brief. For any other reply, the command is run again with a
    /// lower `limit` while the reply is larger than a page. A reply that fewer
    /// rows cannot shrink has its text cut instead, unless it is JSON.
    fn run_paged(
        &self,
        entry: &'static CommandEntry,
        mut arguments: JsonObject,
        reason: Option<&str>,
    ) -> Result<Reply, Failure> {
        let refused = |message| Failure::other(FailureCode::Usage, message, "run it on the command line");
        self.tool_set.permit(entry).map_err(refused)?;
        let parameters = ToolParameters::of(entry);
        let json = parameters.take_json_format(&mut arguments)?;
        // The command gets only the row cursor. The text cursor, a position in the text of that page of rows, is
        // applied to its reply.
        let cursor = arguments.get(CURSOR).and_then(Value::as_str).unwrap_or_default().to_owned();
        let (row_cursor, text_cursor) = cursor.split_once(TEXT_CURSOR_SEPARATOR).unwrap_or((&cursor, ""));
        if arguments.get(CURSOR).is_some_and(Value::is_string) {
            arguments.insert(CURSOR.to_owned(), if row_cursor.is_empty() { Value::Null } else { row_cursor.into() });
        }
        let context = CallContext {
            working_folder: self.place.working_folder.clone(),
            wants_json: json,
            reason,
            progress: &*self.progress,
            emit: &|_| false,
            open_output: None,
            server: self.place.tree.as_ref().map(|tree| ServerState {
                refresh_queue: &tree.refresh_queue,
                derived: &tree.derived,
                type_check_timeout: self.type_check_timeout,
                is_remote: self.is_remote,
            }),
        };
        loop {
            let matches = parameters.parse(&arguments)?;
            let mut reply = Reply::new(entry.run(&matches, &context), json);
            if reply.is_prose() && arguments.get(LIMIT).is_none_or(Value::is_null) {
                reply.make_brief(parameters.has_limit());
                return reply.into_text_page(row_cursor, text_cursor);
            }
            let requested_limit = arguments.get(LIMIT).and_then(Value::as_u64).filter(|&limit| limit > 0);
            let rows = reply.row_count().unwrap_or(0).min(requested_limit.unwrap_or(u64::MAX));
            let can_lower_limit = rows > 1 && parameters.default_limit().is_some();
            if !can_lower_limit || reply.size() <= MAX_PAGE_BYTES {
                return reply.into_text_page(row_cursor, text_cursor);
            }
            // Unlike cutting the text, asking for fewer rows keeps the totals, the notes and the cursor. Rows vary in
            // size, so aim at 90% of a page.
            let limit = rows * MAX_PAGE_BYTES as u64 * 9 / 10 / reply.size() as u64;
            arguments.insert(LIMIT.to_owned(), limit.max(1).into());
        }
    }
}
