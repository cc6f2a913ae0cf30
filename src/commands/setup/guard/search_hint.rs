//! Before a search: suggests a gosight command when Claude Code's agent greps for a Go symbol.
//!
//! `shell` and `search` extract the searches from a tool call, `pattern` decides whether a pattern is a symbol, and
//! `scope` whether the search reads Go code. When unsure the hook prints nothing, because a wrong hint costs the agent
//! more than a missing one.

use std::path::Path;

use serde::Deserialize;

use super::event::HookEvent;
use super::pattern::{SearchIntent, SymbolQuery};
use super::search::TextSearch;
use super::{scope, shell};

/// A call of a Claude Code tool that can search files, with its input.
#[derive(Deserialize)]
#[serde(tag = "tool_name", content = "tool_input")]
enum ToolCall {
    Grep {
        pattern: String,
        path: Option<String>,
        glob: Option<String>,
        #[serde(rename = "type")]
        file_type: Option<String>,
    },
    Bash {
        command: String,
    },
}

/// Returns the hint for a tool call that searches Go sources for a symbol.
pub fn hint(event: &HookEvent) -> Option<String> {
    let call = ToolCall::deserialize(&event.json).ok()?;
    Some(describe(&searched_symbol(call, &event.working_folder)?))
}

/// Returns the first Go symbol that the tool call searches Go sources for. A search with several patterns is ignored.
fn searched_symbol(call: ToolCall, cwd: &Path) -> Option<SymbolQuery> {
    let searches = match call {
        ToolCall::Grep { pattern, path, glob, file_type } => {
            let to_list = |value: Option<String>| value.into_iter().filter(|value| !value.is_empty()).collect();
            let (paths, globs, types) = (to_list(path), to_list(glob), to_list(file_type));
            vec![TextSearch { patterns: vec![pattern], paths, globs, types, recursive: true, ..TextSearch::default() }]
        }
        ToolCall::Bash { command } => shell::find_searches(&command),
    };
    for search in &searches {
        if let [pattern] = &search.patterns[..]
            && let Some(symbol) = SymbolQuery::parse(pattern)
            && scope::reads_go_sources(search, cwd)
        {
            return Some(symbol);
        }
    }
    None
}

/// Returns the text for the agent. It states facts and gives no orders, since Claude distrusts instructions that arrive
/// with a tool's result.
fn describe(SymbolQuery { name, intent }: &SymbolQuery) -> String {
    let (command, answer) = match intent {
        SearchIntent::Declaration => ("source", "gives its declaration"),
        SearchIntent::Calls => ("callers", "lists its calls, also those through interfaces"),
        SearchIntent::Uses => ("usages", "lists its uses"),
    };
    format!(
        "`{name}` looks like a Go symbol. The gosight_{command} tool with symbol \"{name}\" (in a shell, \
         `gosight {command} {name}`) {answer}, resolved by the type checker and free of matches in comments, \
         strings and namesakes. The gosight_explore tool gives an overview of it."
    )
}
