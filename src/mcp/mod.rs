//! The Model Context Protocol (MCP) server, which offers gosight's commands as tools over standard input and output, or
//! over HTTP.
//!
//! The `rmcp` crate speaks the protocol on one thread, and each tool call runs on a blocking thread of its own.

mod arguments; // converts between a tool's JSON parameters and a command line
mod call; // runs one tool call
mod http; // serves several clients over streamable HTTP
mod progress; // progress notifications and cancellation
mod reply; // converts a command's response to a tool result
mod stdio; // reads and writes the lines of the protocol
mod tools; // chooses and describes the listed tools
mod trees; // the source trees that calls may ask about

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, JsonObject, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use self::arguments::ROOT;
use self::call::ToolCall;
use self::progress::CallProgress;
use self::reply::Reply;
use self::tools::ToolSet;
use self::trees::{Place, Refusal, Trees};
use crate::commands::{Failure, FailureCode, Response, Serve, ServeWorkspace};
use crate::index::{self, STACK_BYTES};

/// How long the server waits for cancelled work to stop once its input has ended.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the server waits for the client to list its roots.
const ROOTS_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a tree other than the server's own is kept after the last call that named it.
const MAX_IDLE: Duration = Duration::from_secs(600);

/// The text that a client shows its model about the server. It explains the shared arguments, so that the tools'
/// schemas need not describe them.
const INSTRUCTIONS: &str = "\
gosight answers questions about this Go repository as its compiler would. Use it before searching or reading files: \
it finds uses through interfaces and embedding, and skips namesakes. Every call sees the files as they are now.
Start with explore. To change code: plan, edit, rehearse, affected (then run those tests), review. \
To rename, move, remove, change a signature or rewrite calls, refactor (unless the server is read-only) makes the whole edit in one call.
A symbol is Name, pkg.Name, Type.Method, file.go:LINE or a full id. A change to a type includes its members.
`exact` rows are proved, and `possible` rows may happen. `partial` means that some packages do not compile. Trust an empty answer only if its first line says \
`precise, current` and no line says `not checked`.
Shared arguments: no_tests, exact_only and package (with /... for all below) filter rows; limit and cursor page them, and without limit a text is kept to 4 KB; root is the folder of another worktree to ask about; \
files_only lists only the files; uncommitted, or since with a git ref, takes the changed declarations in place of a \
symbol; format \"json\" gives structured results, with source lines if with_source is true; intention gives an open session your reason. Where an answer names a flag such as --exact-only, the argument is \
exact_only, and where it names another command, gosight_run runs it.";

const WORKSPACE_INSTRUCTIONS: &str = "\
gosight answers questions across the Go repositories of this workspace, joined by Go calls, HTTP requests and gRPC \
calls. Every call sees the files as they are now. A symbol is repo:Name, repo:pkg.Name or repo:Type.Method, and \
`repo:` may be left out if one member has it. Only exact edges are followed unless include_possible is true. Trust an \
empty answer only if its first line says `precise, current` and no line says `not checked`.";

/// The state that all tool calls share.
#[derive(Clone)]
struct McpServer {
    /// `None` for a workspace.
    trees: Option<Arc<Trees>>,
    /// Where a call runs unless it names a `root`.
    own_place: Place,
    /// How long a call waits for the type checker before it is answered from syntax alone.
    type_check_timeout: Duration,
    tool_set: Arc<ToolSet>,
    /// Set when standard input ends, which cancels the calls that are still running.
    stopping: Arc<AtomicBool>,
    /// The clients come over HTTP, so the folders that they list as roots may be another machine's, and allow nothing.
    is_remote: bool,
}

/// Reports whether the client's protocol revision has structured results and output schemas.
fn supports_structured_content(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_none_or(|version| version.as_str() >= ProtocolVersion::V_2025_06_18.as_str())
}

impl McpServer {
    /// Removes `root` from a call's arguments, and returns the place that it names.
    async fn place_of(
        &self,
        arguments: &mut JsonObject,
        context: &RequestContext<RoleServer>,
    ) -> Result<Place, Failure> {
        let Some(trees) = &self.trees else { return Ok(self.own_place.clone()) };
        // A call of `gosight_run` may have it among the command's own arguments.
        let nested =
            arguments.get_mut("arguments").and_then(Value::as_object_mut).and_then(|nested| nested.remove(ROOT));
        let root = match arguments.remove(ROOT).or(nested) {
            None | Some(Value::Null) => return Ok(self.own_place.clone()),
            Some(Value::String(root)) => root,
            Some(_) => return Err(Failure::Usage(format!("`{ROOT}` must be the path of a folder"))),
        };
        let find = async |client_roots: Vec<PathBuf>| {
            let (trees, root) = (trees.clone(), root.clone());
            let found = tokio::task::spawn_blocking(move || trees.place(&root, &client_roots)).await;
            found.unwrap_or_else(|error| Err(Refusal::Unusable(index::Error::Internal(error.to_string()).into())))
        };
        let mut found = find(Vec::new()).await;
        if matches!(found, Err(Refusal::NotAllowed(_))) && !self.is_remote {
            found = find(client_roots(context).await).await;
        }
        found.map_err(|(Refusal::NotAllowed(failure) | Refusal::Unusable(failure))| failure)
    }
}

/// Asks the client for the folders that it works in. Returns none if it does not tell.
#[expect(deprecated, reason = "the revisions before 2026-07-28 have roots, and clients still offer them")]
async fn client_roots(context: &RequestContext<RoleServer>) -> Vec<PathBuf> {
    if context.client_capabilities().is_none_or(|capabilities| capabilities.roots.is_none()) {
        return Vec::new();
    }
    let Ok(Ok(listed)) = tokio::time::timeout(ROOTS_TIMEOUT, context.peer.list_roots()).await else {
        return Vec::new();
    };
    listed.roots.iter().filter_map(|root| trees::folder_of_uri(&root.uri)).collect()
}

/// Frees the trees that have become idle, for as long as the server runs.
async fn release_idle_trees(trees: Arc<Trees>) {
    loop {
        tokio::time::sleep(MAX_IDLE / 10).await;
        let trees = trees.clone();
        tokio::task::spawn_blocking(move || trees.release_idle(MAX_IDLE));
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("gosight", env!("CARGO_PKG_VERSION")))
            .with_instructions(if self.trees.is_some() { INSTRUCTIONS } else { WORKSPACE_INSTRUCTIONS })
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tool_set.list(supports_structured_content(&context))))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.tool_set.find(&request.name).map_err(|message| ErrorData::invalid_params(message, None))?;
        let progress = Arc::new(CallProgress::new(&context, self.stopping.clone()));
        let mut arguments = request.arguments.unwrap_or_default();
        let place = match self.place_of(&mut arguments, &context).await {
            Ok(place) => place,
            Err(failure) => {
                let wants_json = arguments.get("format").is_some_and(|format| format == "json");
                let reply = Reply::new(Response::new(tool.name(), Err(failure)), wants_json);
                return Ok(reply.into_result(supports_structured_content(&context), || None).into());
            }
        };
        let call = ToolCall {
            place,
            tool_set: self.tool_set.clone(),
            type_check_timeout: self.type_check_timeout,
            supports_structured: supports_structured_content(&context),
            is_remote: self.is_remote,
            progress: progress.clone(),
        };
        let work = tokio::task::spawn_blocking(move || catch_panic(|| call.answer(tool, arguments)));
        let result = tokio::select! {
            result = work => result.map_err(|error| ErrorData::internal_error(error.to_string(), None))?,
            never = progress.send_notifications(&context) => match never {},
        };
        Ok(result.into())
    }
}

/// Runs `work`, and turns a panic into an error result. rmcp sends no response for a call that panics, so the client
/// would wait forever.
fn catch_panic(work: impl FnOnce() -> CallToolResult) -> CallToolResult {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        reply::panic_result(cause.unwrap_or("no message"))
    })
}

/// Runs `gosight mcp`, which serves one repository. `announce` tells the user where an HTTP server listens.
pub fn serve(options: &Serve, folder: &Path, announce: impl Fn(&str)) -> Result<(), Failure> {
    let (tool_set, trees) = (ToolSet::new(options)?, Trees::open(options, folder)?);
    let listener = options.http.address.as_ref().map(|address| http::Listener::bind(address, options)).transpose()?;
    if let Some(listener) = &listener {
        announce(&listener.announcement);
    }
    let server = McpServer {
        own_place: trees.own.clone(),
        trees: Some(trees.into()),
        type_check_timeout: options.type_check_timeout(),
        tool_set: tool_set.into(),
        stopping: Arc::default(),
        is_remote: listener.is_some(),
    };
    run(server, listener)
}

/// Runs `gosight workspace mcp` until standard input ends.
pub fn serve_workspace(options: &ServeWorkspace, folder: &Path) -> Result<(), Failure> {
    let server = McpServer {
        own_place: Place { working_folder: options.open(folder)?, tree: None },
        trees: None,
        type_check_timeout: Duration::ZERO,
        tool_set: ToolSet::of_workspace().into(),
        stopping: Arc::default(),
        is_remote: false,
    };
    run(server, None)
}

fn protocol_failure(cause: impl Display) -> Failure {
    Failure::other(FailureCode::McpFailed, cause, "an MCP client must start `gosight mcp`; see `gosight install`")
}

async fn serve_stdio(server: McpServer) -> Result<(), Failure> {
    match server.serve(stdio::Stdio::start()).await {
        Ok(running) => running.waiting().await.map(drop).map_err(protocol_failure),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(protocol_failure(error)),
    }
}

/// Serves tool calls on the listener, or else until standard input ends, and then cancels the remaining work.
fn run(server: McpServer, listener: Option<http::Listener>) -> Result<(), Failure> {
    let (trees, stopping) = (server.trees.clone(), server.stopping.clone());
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().thread_stack_size(STACK_BYTES).build().map_err(protocol_failure)?;
    if let Some(tree) = &server.own_place.tree {
        tree.refresh_queue.start();
    }
    if let Some(trees) = &trees {
        runtime.spawn(release_idle_trees(trees.clone()));
    }
    let outcome = match listener {
        Some(listener) => runtime.block_on(listener.serve(server)),
        None => runtime.block_on(serve_stdio(server)),
    };
    stopping.store(true, Ordering::Relaxed);
    if let Some(trees) = &trees {
        trees.stop();
    }
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_error_result() {
        let result = serde_json::to_value(catch_panic(|| panic!("out of {}", "range"))).unwrap();
        assert_eq!(result["isError"], true);
        assert!(result["content"][0]["text"].as_str().unwrap().contains("out of range"));
    }
}
