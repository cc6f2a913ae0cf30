//! Chooses which commands the MCP server lists as tools, and describes them.
//!
//! The tool of a command is named `gosight_COMMAND`, with `_` for each space or hyphen. One more tool, `gosight_run`,
//! runs any command by name, listed or not, except those that are for the command line alone.

use std::sync::Arc;

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::arguments::{ROOT, ToolParameters};
use crate::commands::{CommandAccess, CommandEntry, Failure, Serve, TABLE, WORKSPACE_GROUP};

const PREFIX: &str = "gosight_";
const RUN: &str = "run";
/// The tools that are listed by default. The list is short because clients cap the number of tools, and language models
/// ignore long lists.
const CORE_TOOLS: &str = "explore query source usages callers callees implementers path plan refactor rehearse affected review capabilities run";

/// What a tool runs.
#[derive(Clone, Copy)]
pub enum ToolTarget {
    Command(&'static CommandEntry),
    /// The command that the call's arguments name. This is the tool `gosight_run`.
    Run,
}

/// The tools of one server.
pub struct ToolSet {
    listed: Vec<ToolTarget>,
    /// Whether the server stores each refreshed graph, in which case no tool is read-only.
    persists_refresh: bool,
    /// Whether the commands that may write are refused.
    is_read_only: bool,
    /// Whether a call may name the tree that it is about.
    takes_root: bool,
}

/// Returns the commands that can be called as tools.
fn tool_commands() -> impl Iterator<Item = &'static CommandEntry> + Clone {
    TABLE.iter().filter(|entry| entry.access != CommandAccess::CliOnly)
}

/// Returns the command with this name, alias or tool name, or else an error message for the client.
pub fn find_command(name: &str) -> Result<&'static CommandEntry, String> {
    let name = name.trim_start_matches(PREFIX).replace('_', "-").replace("workspace-", "workspace ");
    let is_alias = |entry: &&CommandEntry| entry.command().get_all_aliases().any(|alias| alias == name);
    tool_commands().find(|entry| entry.name == name).or_else(|| tool_commands().find(is_alias)).ok_or_else(|| {
        match CommandEntry::find(&name) {
            Some(_) => format!("`{name}` is for the command line alone"),
            None => format!(
                "there is no command `{name}`; the commands are {}",
                tool_commands().map(|entry| entry.name).collect::<Vec<_>>().join(", ")
            ),
        }
    })
}

/// Looks up a name as [`find_command`] does, but also accepts `run`.
fn find_target(name: &str) -> Result<ToolTarget, String> {
    if name.trim_start_matches(PREFIX) == RUN {
        Ok(ToolTarget::Run)
    } else {
        find_command(name).map(ToolTarget::Command)
    }
}

fn into_schema(value: Value) -> Arc<JsonObject> {
    Arc::new(if let Value::Object(object) = value { object } else { JsonObject::new() })
}

impl ToolTarget {
    pub fn name(self) -> &'static str {
        if let Self::Command(entry) = self { entry.name } else { RUN }
    }
}

impl ToolSet {
    /// Lists the tools that `--tools` names, in order and without duplicates. Each of `names` is a command, `run`,
    /// `core` (for [`CORE_TOOLS`]) or `all` (for every command that can be a tool, without `run`).
    pub fn new(options: &Serve) -> Result<Self, Failure> {
        let (names, persists_refresh, is_read_only) = (&options.tools, options.persist_refresh, options.is_read_only());
        if persists_refresh && is_read_only {
            return Err(Failure::Usage("--persist-refresh writes, so with --http it needs --allow-write".to_owned()));
        }
        let mut set = Self { listed: Vec::new(), persists_refresh, is_read_only, takes_root: true };
        for name in names.iter().flat_map(|name| if name == "core" { CORE_TOOLS } else { name }.split(' ')) {
            let targets = if name == "all" {
                tool_commands().map(ToolTarget::Command).collect()
            } else {
                vec![find_target(name).map_err(Failure::Usage)?]
            };
            for target in targets {
                let permission = if let ToolTarget::Command(entry) = target { set.permit(entry) } else { Ok(()) };
                if names.iter().any(|named| named == name) && name != "all" {
                    permission.clone().map_err(Failure::Usage)?;
                }
                if permission.is_ok() && !set.is_listed(target.name()) {
                    set.listed.push(target);
                }
            }
        }
        Ok(set)
    }

    /// Fails, with a message for the client, if the server may not run a command.
    pub fn permit(&self, entry: &CommandEntry) -> Result<(), String> {
        if self.is_read_only && entry.access != CommandAccess::Read {
            return Err(format!("`{}` can write, and this server is read-only", entry.name));
        }
        Ok(())
    }

    /// Lists the tools of `gosight workspace mcp`.
    pub fn of_workspace() -> Self {
        Self {
            listed: tool_commands().filter(|entry| entry.group == WORKSPACE_GROUP).map(ToolTarget::Command).collect(),
            persists_refresh: false,
            is_read_only: false,
            takes_root: false,
        }
    }

    fn is_listed(&self, name: &str) -> bool {
        self.listed.iter().any(|tool| tool.name() == name)
    }

    /// Returns the tool that a call names, or else an error message for the client. If `gosight_run` is listed,
    /// unlisted commands may be called by their own tool names too.
    pub fn find(&self, name: &str) -> Result<ToolTarget, String> {
        let tool = name.strip_prefix(PREFIX).and_then(|name| find_target(name).ok());
        tool.filter(|tool| self.is_listed(tool.name()) || self.is_listed(RUN)).ok_or_else(|| {
            let names: Vec<_> =
                self.listed.iter().map(|tool| format!("{PREFIX}{}", tool.name().replace(' ', "_"))).collect();
            format!("there is no tool `{name}`; the tools are {}", names.join(", "))
        })
    }

    /// Describes the listed tools, with an output schema if the client supports structured content.
    pub fn list(&self, supports_structured: bool) -> Vec<Tool> {
        // The fields depend on `format`. Listing them for each tool would take a tenth of the list's bytes.
        let output_schema = into_schema(json!({"type": "object"}));
        let tools = self.listed.iter().map(|&target| self.describe(target));
        if supports_structured {
            tools.map(|tool| tool.with_raw_output_schema(output_schema.clone())).collect()
        } else {
            tools.collect()
        }
    }

    fn describe(&self, target: ToolTarget) -> Tool {
        let (about, mut input_schema, access) = match target {
            ToolTarget::Command(entry) => (entry.description(), ToolParameters::of(entry).schema(), entry.access),
            ToolTarget::Run => {
                let permitted = tool_commands().filter(|entry| self.permit(entry).is_ok()).map(|entry| entry.name);
                let mut names: Vec<_> = permitted.collect();
                // JSON Schema allows no empty `enum`.
                if names.iter().any(|name| !self.is_listed(name)) {
                    names.retain(|name| !self.is_listed(name));
                }
                let properties = json!({"command": {"type": "string", "enum": names}, "arguments": {"type": "object"}});
                let about = "Run any other command; gosight_capabilities has its arguments".to_owned();
                (
                    about,
                    json!({"type": "object", "properties": properties, "required": ["command"]}),
                    if self.is_read_only { CommandAccess::Read } else { CommandAccess::Write },
                )
            }
        };
        if self.takes_root && target.name() != "capabilities" {
            input_schema["properties"][ROOT] = json!({"type": "string"});
        }
        let is_read_only = access == CommandAccess::Read && !self.persists_refresh;
        let mut hints = ToolAnnotations::new().open_world(false).read_only(is_read_only);
        if !is_read_only {
            hints = hints.destructive(access == CommandAccess::Write);
        }
        let name = format!("{PREFIX}{}", target.name().replace(['-', ' '], "_"));
        Tool::new(name, about, into_schema(input_schema)).with_annotations(hints)
    }
}
