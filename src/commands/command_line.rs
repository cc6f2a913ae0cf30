//! Builds the clap parser for `gosight` from the table of commands, and names the arguments that commands share.

use std::path::PathBuf;

use clap::{Arg, ArgAction};

use super::{CommandEntry, Query, WORKSPACE_GROUP, help};

/// The clap ids of the flags that many commands take. The command reference and the MCP server's instructions explain
/// them once, and not under each command.
pub const COMMON_FLAGS: [&str; 11] = [
    "no_tests",
    "exact_only",
    "in_package",
    "with_source",
    "limit",
    "cursor",
    "files_only",
    "no_refresh",
    "view",
    "uncommitted",
    "since",
];

/// The clap id of the argument that gives the path of the repository or workspace to work on.
pub const ROOT_PATH: &str = "root_path";
/// The clap id and long name of the flag with which a caller states the purpose of a call.
pub const REASON: &str = "intention";
/// The help text of `--no-refresh`.
pub(super) const NO_REFRESH_HELP: &str = "Answer from the stored graph, even if it is stale";

/// Returns the parser for the whole command line: the global flags, and a subcommand for each of `entries`.
pub fn cli_parser<'a>(entries: impl IntoIterator<Item = &'a CommandEntry>) -> clap::Command {
    let global = |name| Arg::new(name).global(true).help_heading("Every command");
    let (in_workspace, top_level): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| entry.group == WORKSPACE_GROUP);
    let workspace = clap::Command::new("workspace")
        .about("Join several repositories by their Go calls, HTTP requests and gRPC calls")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(in_workspace.into_iter().map(CommandEntry::command));
    let reason = global(REASON).short('i').long(REASON).alias("reason").value_name("TEXT").allow_hyphen_values(true);
    clap::Command::new("gosight")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .help_template(format!(
            "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}\n\nOptions:\n{{options}}",
            help::command_lists()
        ))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .arg(
            global("folder")
                .short('C')
                .value_name("DIR")
                .value_parser(clap::value_parser!(PathBuf))
                .help("Run as if started in this folder"),
        )
        .arg(global("json").long("json").action(ArgAction::SetTrue).help("Print one JSON document, also for an error"))
        .arg(reason.help("Why it is run, for the log of an open session"))
        .subcommands(top_level.into_iter().map(CommandEntry::command))
        .subcommand(workspace)
}

/// Adds the arguments of `Q` to `command`, followed by the flags that every query takes.
pub(super) fn define_query<Q: Query>(command: clap::Command) -> clap::Command {
    Q::augment_args(command)
        .arg(Arg::new("no_refresh").long("no-refresh").action(ArgAction::SetTrue).help(NO_REFRESH_HELP))
        .arg(
            Arg::new("view")
                .long("view")
                .value_name("NAME")
                .help("Answer from a saved view in place of the working tree"),
        )
}
