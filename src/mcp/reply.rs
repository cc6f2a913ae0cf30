//! Converts a command's response to an MCP tool result, and splits text that is too long into pages.
//!
//! A tool with an output schema must return structured content, or the clients of the official SDKs fail the call.
//! Several clients then show the model only the structured content, so the structured content of a text answer repeats
//! the text.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, MetaObject};
use serde_json::{Value, json};

use crate::commands::{CallLogger, Failure, FailureCode, PrintedText, Response};
use crate::model::{GraphState, codec};

/// The size that a result should not exceed.
pub const MAX_PAGE_BYTES: usize = 24 << 10;
/// The size of a text answer for which the client has set no `limit`.
const BRIEF_BYTES: usize = 4000;
/// Separates the two parts of a cursor, `ROWS@TEXT`. The row cursor is the command's own and selects a page of rows.
/// The text cursor is a position in the text of that page.
pub const TEXT_CURSOR_SEPARATOR: char = '@';
/// The room reserved for the line that says how to get the next page.
const FOOTER_BYTES: usize = 256;

/// A command's response, rendered in the format that the client asked for.
pub struct Reply {
    response: Response,
    /// The JSON document, if the client asked for JSON.
    json: Option<String>,
    /// The answer as text. Empty for an answer in JSON, and for a failure, whose text is in `messages`.
    text: String,
    /// The messages that must stay apart from the answer. The command line would print them on standard error.
    messages: String,
    /// The size of a page of the text.
    page_bytes: usize,
}

impl Reply {
    pub fn new(response: Response, wants_json: bool) -> Self {
        let json = if wants_json { response.json().ok() } else { None };
        let needs_text = json.is_none() || response.outcome.is_err();
        let PrintedText { stdout: text, stderr: messages } =
            if needs_text { response.text(false) } else { Default::default() };
        Self { response, json, text, messages, page_bytes: MAX_PAGE_BYTES }
    }

    /// Reports whether the reply is text for a model to read, and not JSON, code, a diagram or a program's format.
    pub fn is_prose(&self) -> bool {
        let outcome = self.response.outcome.as_ref();
        self.json.is_none() && !outcome.is_ok_and(|answer| answer.is_verbatim || answer.mermaid.is_some())
    }

    /// Keeps the text to [`BRIEF_BYTES`]. If the command has a `limit` by which the client can get what is left out, the
    /// text is shortened. Whatever is still too long is split into pages.
    pub fn make_brief(&mut self, has_limit: bool) {
        if has_limit || self.response.outcome.is_err() {
            PrintedText { stdout: self.text, stderr: self.messages } = self.response.brief_text(BRIEF_BYTES);
        }
        self.page_bytes = BRIEF_BYTES;
    }

    /// Returns the size of the output in bytes.
    pub fn size(&self) -> usize {
        self.json.as_ref().map_or(self.text.len() + self.messages.len(), String::len)
    }

    /// Logs the call in the open audit session. If that fails, adds a warning to the reply.
    pub fn record(&mut self, call_logger: CallLogger) {
        if let Some(warning) = call_logger.record(&self.response, self.size()) {
            self.messages.push_str(&warning);
        }
    }

    /// Returns the number of rows, or `None` if the command failed or its answer is not a page of rows.
    pub fn row_count(&self) -> Option<u64> {
        match &self.response.outcome {
            Ok(answer) if answer.list.is_some() => Some(answer.page.count as u64),
            _ => None,
        }
    }

    /// Cuts the text down to the page that starts at `text_cursor`, or to the first page if that is empty. If more text
    /// follows, adds a message with the next cursor. JSON is never cut.
    pub fn into_text_page(mut self, row_cursor: &str, text_cursor: &str) -> Result<Self, Failure> {
        let page_bytes = self.page_bytes;
        let fits_first_page = self.size() <= page_bytes && text_cursor.is_empty();
        if self.json.is_some() || fits_first_page {
            return Ok(self);
        }
        let Self { text, messages, .. } = &mut self;
        let Some(start) = decode_text_cursor(text, text_cursor) else {
            return Err(Failure::other(
                FailureCode::InvalidCursor,
                "the cursor is of another graph or other arguments",
                "start again without it",
            ));
        };
        if messages.len() > page_bytes / 2 {
            let whole_lines = messages[..floor_char_boundary(messages, page_bytes / 2)].rfind('\n');
            messages.truncate(whole_lines.map_or(floor_char_boundary(messages, page_bytes / 2), |newline| newline + 1));
            messages.push_str("… cut short; format \"json\" has the rest\n");
        }
        let mut end = floor_char_boundary(text, start + page_bytes - FOOTER_BYTES - messages.len());
        if end < text.len() {
            if let Some(last_newline) = text[start..end].rfind('\n') {
                end = start + last_newline + 1;
            }
            let cursor = format!("{row_cursor}{TEXT_CURSOR_SEPARATOR}{}", encode_text_cursor(text, end));
            let (remaining, total) = (text.len() - end, text.len());
            messages.push_str(&format!("more: {remaining} of {total} bytes remain; continue with --cursor {cursor}\n"));
        }
        *text = text[start..end].to_owned();
        Ok(self)
    }

    /// Builds the tool result. `supports_structured` says whether the client accepts structured content, and
    /// `fallback_state` is called for the graph's state if the response has none.
    pub fn into_result(
        self,
        supports_structured: bool,
        fallback_state: impl FnOnce() -> Option<GraphState>,
    ) -> CallToolResult {
        let Self { response, json, text, messages, .. } = self;
        let content = match &json {
            Some(json) if !supports_structured || response.outcome.is_ok() => vec![json.clone()],
            // A client may show the model only the text of an error.
            Some(json) => vec![json.clone(), messages.clone()],
            None => [text.clone(), messages.clone()].into_iter().filter(|block| !block.is_empty()).collect(),
        };
        let content = content.into_iter().map(ContentBlock::text).collect();
        let mut result =
            if response.outcome.is_ok() { CallToolResult::success(content) } else { CallToolResult::error(content) };
        result.structured_content = match json {
            _ if !supports_structured => None,
            Some(json) => serde_json::from_str(&json).ok(),
            None if response.outcome.is_ok() => Some(json!({"text": text + &messages})),
            None => None,
        };
        let state = serde_json::to_value(response.state.clone().or_else(fallback_state)).unwrap_or_default();
        result.with_meta(Some(meta(state, response.exit_code())))
    }
}

/// Returns the cursor for a byte offset in `text`, as `OFFSET-HASH`. The hash makes it invalid for any other text.
fn encode_text_cursor(text: &str, offset: usize) -> String {
    format!("{offset}-{:08x}", codec::quick_hash(&(text, offset)) as u32)
}

/// Returns the byte offset of a cursor, which is 0 for an empty one. Returns `None` if the cursor was not made for
/// `text`.
fn decode_text_cursor(text: &str, cursor: &str) -> Option<usize> {
    if cursor.is_empty() {
        return Some(0);
    }
    let (offset, _) = cursor.split_once('-')?;
    let offset = offset.parse().ok()?;
    if encode_text_cursor(text, offset) == cursor && text.is_char_boundary(offset) { Some(offset) } else { None }
}

/// Returns the last character boundary of `text` at or before the byte offset `limit`.
fn floor_char_boundary(text: &str, limit: usize) -> usize {
    (0..=limit.min(text.len())).rfind(|&offset| text.is_char_boundary(offset)).unwrap_or(0)
}

/// Returns the `_meta` object that every result carries.
fn meta(state: Value, exit: u8) -> MetaObject {
    MetaObject(JsonObject::from_iter([("graph_state".to_owned(), state), ("exit_code".to_owned(), exit.into())]))
}

/// Returns the error result of a call that panicked with the message `cause`.
pub fn panic_result(cause: &str) -> CallToolResult {
    let text = format!("gosight failed on this call, which is a fault of its own: {cause}. Other calls still work.");
    CallToolResult::error(vec![ContentBlock::text(text)]).with_meta(Some(meta(Value::Null, 1)))
}
