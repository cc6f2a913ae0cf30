//! The JSON that a client sends to a hook on standard input, and the JSON that it reads from standard output.
//!
//! Codex and VS Code follow Claude Code's format. Cursor has its own names for events and for the reply.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

/// The most input that is parsed. The event of an edit may hold the whole file several times.
const MAX_INPUT_BYTES: u64 = 64 << 20;
const BEFORE_TOOL: &str = "PreToolUse";
const AFTER_TOOL: &str = "PostToolUse";
const AFTER_CURSOR_TOOL: &str = "postToolUse";

/// Whether the hook runs before or after the tool, and in which format it must reply.
#[derive(Clone, Copy)]
pub enum EventKind {
    Before,
    After,
    AfterInCursor,
}

/// A tool call that an agent is about to make, or has made.
pub struct HookEvent {
    pub kind: EventKind,
    /// The agent's working folder.
    pub working_folder: PathBuf,
    /// The whole event, whose `tool_input` has a different shape for each `tool_name`.
    pub json: Value,
}

impl HookEvent {
    /// Reads the event from standard input. Returns `None` if that is a terminal, or holds no event of a tool call. A
    /// relative or missing `cwd` in the event is resolved against `start`.
    pub fn read(start: &Path) -> Option<Self> {
        let mut input = io::stdin().lock();
        if input.is_terminal() {
            return None;
        }
        let mut text = String::new();
        let read = input.by_ref().take(MAX_INPUT_BYTES).read_to_string(&mut text);
        // Drain the rest, so that the client does not write to a closed pipe.
        let _ = io::copy(&mut input, &mut io::sink());
        read.ok()?;
        let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        let kind = match first_string(&json, &["hook_event_name", "hookEventName"]) {
            Some(BEFORE_TOOL) | None => EventKind::Before,
            Some(AFTER_TOOL) => EventKind::After,
            Some(AFTER_CURSOR_TOOL) => EventKind::AfterInCursor,
            Some(_) => return None,
        };
        let working_folder = start.join(json["cwd"].as_str().unwrap_or_default());
        Some(Self { kind, working_folder, json })
    }

    /// Returns an id of the conversation that will read the reply. A subagent has its parent's session id, but does not
    /// see what its parent was told.
    pub fn conversation(&self) -> String {
        let session = first_string(&self.json, &["conversation_id", "session_id", "sessionId"]);
        format!("{}/{}", session.unwrap_or_default(), self.json["agent_id"].as_str().unwrap_or_default())
    }
}

/// Returns the value of the first of `keys` that `object` has a string for.
pub fn first_string<'v>(object: &'v Value, keys: &[&str]) -> Option<&'v str> {
    keys.iter().find_map(|key| object[key].as_str())
}

/// Text to add to the agent's context. It has no decision, so a tool call goes on as it would without the hook.
#[derive(Serialize)]
pub enum HookReply {
    #[serde(rename = "hookSpecificOutput", rename_all = "camelCase")]
    Standard { hook_event_name: &'static str, additional_context: String },
    #[serde(rename = "additional_context")]
    Cursor(String),
}

impl HookReply {
    pub fn new(kind: EventKind, text: String) -> Self {
        match kind {
            EventKind::Before => Self::Standard { hook_event_name: BEFORE_TOOL, additional_context: text },
            EventKind::After => Self::Standard { hook_event_name: AFTER_TOOL, additional_context: text },
            EventKind::AfterInCursor => Self::Cursor(text),
        }
    }
}
