//! An entry of the table of commands, and how it runs. Every entry parses its arguments and turns any failure into a
//! [`Response`]. The entry of a [`Query`] also opens the graph, and retries when files change.

use std::panic::{self, AssertUnwindSafe};

use clap::{ArgMatches, Args};

use super::command_line::define_query;
use super::shared::{self, Answer, CallSubjects, QueryContext, QueryKey};
use super::{Action, CallContext, Failure, Query, Response, TABLE, WORKSPACE_GROUP, workspace};
use crate::graph::dispatch::TargetPolicy;
use crate::index::{self, GraphRequest};
use crate::model::Budget;
use crate::store;

/// The most attempts at a query that keeps failing because files change while it runs.
const MAX_TRIES: usize = 8;

/// The side effects of a command, which decide whether and how the MCP server offers it as a tool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CommandAccess {
    /// The command only answers, apart from refreshing the graph.
    Read,
    /// The command may replace or delete files or saved data of the repository.
    Write,
    /// The command is not offered as a tool: it concerns the user's shell or machine, sets up or builds a workspace, or
    /// never ends.
    CliOnly,
}

/// One command, with the type of its arguments erased so that all commands fit in one table.
pub struct CommandEntry {
    /// The words after `gosight`, such as `callers` or `workspace path`.
    pub name: &'static str,
    /// The title under which the command is listed.
    pub group: &'static str,
    pub access: CommandAccess,
    /// Adds the command's arguments and help to an empty clap command.
    define: fn(clap::Command) -> clap::Command,
    /// Runs the command, given its name and its parsed arguments.
    run: fn(&'static str, &ArgMatches, &CallContext) -> Response,
    /// Turns a failure from outside `run`, such as a usage error or a panic, into the command's outcome.
    refuse: fn(Failure) -> Result<Answer, Failure>,
}

/// Returns the entry of a [`Query`].
pub(super) const fn query<Q: Query>(group: &'static str, name: &'static str) -> CommandEntry {
    CommandEntry {
        name,
        group,
        access: CommandAccess::Read,
        define: define_query::<Q>,
        run: run_query::<Q>,
        refuse: refuse_query::<Q>,
    }
}

/// Returns the entry of an [`Action`].
pub(super) const fn action<A: Action>(group: &'static str, name: &'static str) -> CommandEntry {
    CommandEntry {
        name,
        group,
        access: CommandAccess::Read,
        define: A::augment_args,
        run: run_action::<A>,
        refuse: A::on_failure,
    }
}

/// Returns the entry of a query across the repositories of a workspace.
pub(super) const fn workspace_query<A: workspace::WorkspaceQuery>(name: &'static str) -> CommandEntry {
    let (define, run) = (workspace::define::<A>, workspace::run::<A>);
    CommandEntry { name, group: WORKSPACE_GROUP, access: CommandAccess::Read, define, run, refuse: Err }
}

/// Returns the entry of a command that starts a server. The entry only defines its arguments; `cli` starts it.
pub(super) const fn server_entry<A: Args>(group: &'static str, name: &'static str) -> CommandEntry {
    CommandEntry {
        name,
        group,
        access: CommandAccess::CliOnly,
        define: A::augment_args,
        run: reject_server_start,
        refuse: Err,
    }
}

impl CommandEntry {
    /// Returns the entry with another access level.
    pub(super) const fn with_access(self, access: CommandAccess) -> Self {
        Self { access, ..self }
    }

    /// Returns the entry with the given full name, such as `workspace path`.
    pub fn find(name: &str) -> Option<&'static Self> {
        TABLE.iter().find(|entry| entry.name == name)
    }

    /// Returns the clap definition of the command, which is named by the last word of `name`.
    pub fn command(&self) -> clap::Command {
        let command = (self.define)(clap::Command::new(self.name.rsplit(' ').next().unwrap_or(self.name)));
        command.after_help(format!("Example: gosight {}", self.example()))
    }

    /// Returns the entry that a parsed command line selects, and the arguments of that subcommand.
    pub fn from_matches(matches: &ArgMatches) -> Option<(&'static Self, &ArgMatches)> {
        let (name, arguments) = matches.subcommand()?;
        // A nested subcommand either has its own entry (`workspace path`) or is an argument (`view save`).
        if let Some((nested_name, nested_arguments)) = arguments.subcommand()
            && let Some(entry) = Self::find(&format!("{name} {nested_name}"))
        {
            return Some((entry, nested_arguments));
        }
        Some((Self::find(name)?, arguments))
    }

    /// Returns the name as MCP tools spell it, such as `workspace_path`.
    pub fn tool_name(&self) -> String {
        self.name.replace(['-', ' '], "_")
    }

    /// Returns the command's one-line description.
    pub fn description(&self) -> String {
        self.command().get_about().map(ToString::to_string).unwrap_or_default()
    }

    /// Runs the command. A panic becomes an internal error, so that a calling program still gets a JSON document.
    pub fn run(&self, matches: &ArgMatches, context: &CallContext) -> Response {
        let _span = tracing::info_span!("command", name = self.name).entered();
        if let Some(message) = Budget::override_error() {
            return self.refuse(Failure::Usage(message));
        }
        let run = AssertUnwindSafe(|| (self.run)(self.name, matches, context));
        panic::catch_unwind(run).unwrap_or_else(|payload| {
            let formatted = payload.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
            self.refuse(index::Error::Internal(message.to_owned()).into())
        })
    }

    /// Returns the command's response to a failure that kept it from answering, such as invalid arguments.
    pub fn refuse(&self, failure: Failure) -> Response {
        Response::new(self.name, (self.refuse)(failure))
    }
}

/// Fails with a usage error, since a server cannot be started through its entry.
fn reject_server_start(command: &'static str, _: &ArgMatches, _: &CallContext) -> Response {
    Response::new(command, Err(Failure::Usage(format!("only the command line starts `{command}`"))))
}

fn run_action<A: Action>(command: &'static str, matches: &ArgMatches, context: &CallContext) -> Response {
    let action = A::from_arg_matches(matches).map_err(Failure::from);
    Response::new(command, action.and_then(|action| action.run(context)).or_else(A::on_failure))
}

/// Returns the failure, wrapped so that it exits with 2 if `Q` reserves exit code 1 for a failed check of the code.
fn refuse_query<Q: Query>(failure: Failure) -> Result<Answer, Failure> {
    Err(if Q::EXITS_WITH_VERDICT { Failure::NoVerdict(failure.into()) } else { failure })
}

/// Opens the project and runs the query `Q` on it.
fn run_query<Q: Query>(command: &'static str, matches: &ArgMatches, context: &CallContext) -> Response {
    let query = Q::from_arg_matches(matches).map_err(Failure::from);
    let (query, note) = match query.and_then(|query| query.prepare(context).map(|note| (query, note))) {
        Ok(prepared) => prepared,
        Err(failure) => return Response::new(command, refuse_query::<Q>(failure)),
    };
    let prepared = PreparedQuery {
        run: &|ctx| query.run(ctx),
        refuse: refuse_query::<Q>,
        target_policy: query.target_policy(),
        enters_dependencies: Q::ENTERS_DEPENDENCIES,
        note,
    };
    run_prepared(command, prepared, matches, context)
}

/// A [`Query`] without its type, so that [`run_prepared`] is compiled once, and not for each command.
struct PreparedQuery<'a> {
    run: &'a dyn Fn(&QueryContext) -> Result<Answer, Failure>,
    refuse: fn(Failure) -> Result<Answer, Failure>,
    target_policy: TargetPolicy,
    enters_dependencies: bool,
    note: Option<String>,
}

/// Unless `--no-refresh` is given, a damaged graph is rebuilt once, and the query is retried when files change while it
/// runs.
fn run_prepared(command: &'static str, query: PreparedQuery, matches: &ArgMatches, context: &CallContext) -> Response {
    let view = matches.get_one::<String>("view");
    // Each attempt that opens a project overwrites `state` and `subjects`.
    let mut state = None;
    let mut subjects = CallSubjects::default();
    let mut attempt = |request: &GraphRequest| {
        let project = match view {
            Some(name) => context.view(name)?,
            None => context.project(request)?,
        };
        state = Some(project.state.clone());
        let mut project = project.with_policy(query.target_policy);
        if query.enters_dependencies {
            project = project.with_all_dependencies()?.unwrap_or(project);
        }
        let ctx =
            QueryContext::new(&project, context, QueryKey { command, arguments_hash: shared::hash_arguments(matches) });
        let outcome = (query.run)(&ctx).map(|answer| ctx.add_global_blind_spots(answer));
        let outcome = outcome.map_err(|failure| ctx.add_leftover_uses(failure));
        subjects = ctx.into_subjects();
        project.close();
        outcome
    };
    let may_refresh = !matches.get_flag("no_refresh");
    let mut outcome = attempt(if may_refresh { &GraphRequest::Current } else { &GraphRequest::Stored });
    if may_refresh {
        if matches!(outcome, Err(Failure::Index(index::Error::Store(store::Error::Damaged(_))))) {
            outcome = attempt(&GraphRequest::Rebuild);
        }
        for _ in 1..MAX_TRIES {
            if !outcome.as_ref().is_err_and(Failure::is_caused_by_file_change) {
                break;
            }
            outcome = attempt(&GraphRequest::Current);
        }
    }
    let outcome = outcome.map(|answer| answer.with_note(query.note)).or_else(query.refuse);
    Response { command, state, outcome, subjects }
}
