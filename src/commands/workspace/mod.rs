//! The `gosight workspace` commands, which work on several repositories (the members) that a manifest lists.
//!
//! A scope is a named subset of the members. The overlay, as help and JSON call it, is the stored set of links
//! (imports, calls and requests) between members. [`crate::workspace`] does the work.

mod build; // computes and stores the links
mod context; // what `query`, `path` and `impact` share
mod edge; // the fields of an edge in a row
mod impact; // dependents across members
mod init; // writes a first manifest
mod path; // chains of calls and requests across members
mod query; // searches every member
mod serve; // the arguments of the MCP server
mod status; // whether the graphs and links are current
mod stops; // what the arguments of `path` name

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args};

use self::context::WorkspaceContext;
use super::shared::{Answer, QueryKey, hash_arguments};
use super::{CallContext, Failure, ROOT_PATH, Response};
use crate::workspace::Workspace;

pub use build::Build;
pub use impact::Impact;
pub use init::Init;
pub use path::Path;
pub use query::Search;
pub use serve::Serve;
pub use status::Status;

/// A command that queries the linked members of one scope.
pub(super) trait WorkspaceQuery: Args {
    fn run(&self, ctx: &WorkspaceContext) -> Result<Answer, Failure>;
}

#[derive(Args)]
struct ManifestLocation {
    /// The manifest's folder, or one below it
    #[arg(id = ROOT_PATH, value_name = "PATH")]
    path: Option<PathBuf>,
}

impl ManifestLocation {
    /// Returns the PATH argument resolved against `working_folder`, which is also its default.
    fn folder(&self, working_folder: &std::path::Path) -> PathBuf {
        self.path.as_ref().map_or_else(|| working_folder.to_owned(), |path| working_folder.join(path))
    }

    fn workspace(&self, context: &CallContext) -> Result<Workspace, Failure> {
        Ok(Workspace::find(&self.folder(&context.working_folder))?)
    }
}

/// Adds the arguments of a query to `command`, with the `--scope` and `--no-refresh` flags that all queries take.
pub(super) fn define<Q: WorkspaceQuery>(command: clap::Command) -> clap::Command {
    Q::augment_args(command)
        .arg(
            Arg::new("scope").long("scope").value_name("NAME").help("A scope of the manifest, in place of its default"),
        )
        .arg(Arg::new("no_refresh").long("no-refresh").action(ArgAction::SetTrue).help(super::NO_REFRESH_HELP))
}

/// Parses and runs a query. The response has the graphs' state if the members were opened, even if the query failed.
pub(super) fn run<Q: WorkspaceQuery>(command: &'static str, matches: &ArgMatches, context: &CallContext) -> Response {
    let mut state = None;
    let mut run_query = || {
        let query = Q::from_arg_matches(matches)?;
        let workspace = Workspace::find(&context.working_folder)?;
        let scope = workspace.scope(matches.get_one::<String>("scope").map(String::as_str))?;
        let refresh = !matches.get_flag("no_refresh");
        WorkspaceContext::run(
            &workspace,
            scope,
            context,
            refresh,
            QueryKey { command, arguments_hash: hash_arguments(matches) },
            |ctx| {
                state = ctx.joined.state();
                query.run(ctx)
            },
        )
    };
    let outcome = run_query();
    Response { state, ..Response::new(command, outcome) }
}
