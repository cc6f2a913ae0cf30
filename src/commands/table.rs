//! The list of all commands, from which the command line, the MCP tools and the reference manual are made.
//!
//! To add a command, add one line to [`TABLE`], and one to `examples.txt`.

use super::entry::{CommandAccess, CommandEntry, action, query, server_entry, workspace_query};
use super::{Serve, ServeWorkspace};
use super::{change, govern, indexing, navigate, quality, services, session, setup, survey, workspace};

// The titles of the groups of commands.
const INDEX: &str = "Index";
const NAVIGATE: &str = "Navigate";
const CHANGE: &str = "Change";
const SERVICES: &str = "Services";
const GOVERN: &str = "Govern";
const SURVEY: &str = "Survey";
const AGENTS: &str = "Agents";
const QUALITY: &str = "Tests and quality";
/// The title of the group whose commands are subcommands of `gosight workspace`.
pub const WORKSPACE_GROUP: &str = "Workspaces";
/// The name of the command that starts the MCP server for one repository.
pub const SERVE: &str = "mcp";
/// The name of the command that starts the MCP server for a workspace of several repositories.
pub const SERVE_WORKSPACE: &str = "workspace mcp";

/// Every command, in the order in which the help lists them. A command is read-only unless its line says otherwise.
pub const TABLE: &[CommandEntry] = &[
    action::<indexing::Build>(INDEX, "build").with_access(CommandAccess::Write),
    action::<indexing::Watch>(INDEX, "watch").with_access(CommandAccess::CliOnly),
    action::<indexing::Stats>(INDEX, "stats"),
    action::<indexing::Stale>(INDEX, "stale"),
    action::<indexing::Doctor>(INDEX, "doctor"),
    action::<indexing::CacheCommand>(INDEX, "cache").with_access(CommandAccess::CliOnly),
    action::<indexing::Version>(INDEX, "version"),
    action::<indexing::Completions>(INDEX, "completions").with_access(CommandAccess::CliOnly),
    action::<indexing::Capabilities>(INDEX, "capabilities"),
    query::<navigate::Explore>(NAVIGATE, "explore"),
    query::<navigate::Search>(NAVIGATE, "query"),
    query::<navigate::Node>(NAVIGATE, "node"),
    query::<navigate::Identity>(NAVIGATE, "identity"),
    query::<navigate::Source>(NAVIGATE, "source"),
    query::<navigate::Context>(NAVIGATE, "context"),
    query::<navigate::Explain>(NAVIGATE, "explain"),
    query::<navigate::FileBrief>(NAVIGATE, "file"),
    query::<navigate::Callers>(NAVIGATE, "callers"),
    query::<navigate::Callees>(NAVIGATE, "callees"),
    query::<navigate::Path>(NAVIGATE, "path"),
    query::<navigate::Why>(NAVIGATE, "why"),
    query::<navigate::Impact>(NAVIGATE, "impact"),
    query::<navigate::Usages>(NAVIGATE, "usages"),
    query::<navigate::Implementers>(NAVIGATE, "implementers"),
    query::<navigate::Interfaces>(NAVIGATE, "interfaces"),
    query::<navigate::Mocks>(NAVIGATE, "mocks"),
    query::<navigate::Fields>(NAVIGATE, "fields"),
    query::<navigate::Embeds>(NAVIGATE, "embeds"),
    query::<navigate::Constructors>(NAVIGATE, "constructors"),
    query::<navigate::Literals>(NAVIGATE, "literals"),
    query::<navigate::Mutate>(NAVIGATE, "mutate"),
    query::<navigate::Globals>(NAVIGATE, "globals"),
    query::<navigate::ReturnUsage>(NAVIGATE, "returnusage"),
    query::<navigate::Focus>(NAVIGATE, "focus"),
    query::<navigate::Public>(NAVIGATE, "public"),
    query::<navigate::Skeleton>(NAVIGATE, "skeleton"),
    query::<navigate::Deps>(NAVIGATE, "deps"),
    query::<navigate::Dependents>(NAVIGATE, "dependents"),
    query::<navigate::Imports>(NAVIGATE, "imports"),
    action::<navigate::Doc>(NAVIGATE, "doc"),
    query::<change::Plan>(CHANGE, "plan"),
    query::<change::Refactor>(CHANGE, "refactor").with_access(CommandAccess::Write),
    query::<change::Rehearse>(CHANGE, "rehearse"),
    query::<change::Changes>(CHANGE, "changes"),
    query::<change::Affected>(CHANGE, "affected"),
    query::<change::Review>(CHANGE, "review"),
    query::<change::Risk>(CHANGE, "risk"),
    query::<change::Upgrade>(CHANGE, "upgrade"),
    query::<change::Api>(CHANGE, "api"),
    action::<change::View>(CHANGE, "view").with_access(CommandAccess::Write),
    query::<change::Diff>(CHANGE, "diff"),
    action::<change::Cochange>(CHANGE, "cochange"),
    action::<change::Recent>(CHANGE, "recent"),
    query::<quality::Tests>(QUALITY, "tests"),
    query::<quality::Coverage>(QUALITY, "coverage"),
    query::<quality::Untested>(QUALITY, "untested"),
    query::<quality::Fixtures>(QUALITY, "fixtures"),
    query::<quality::Orphans>(QUALITY, "orphans"),
    query::<quality::Complexity>(QUALITY, "complexity"),
    query::<services::Routes>(SERVICES, "routes"),
    query::<services::Endpoint>(SERVICES, "endpoint"),
    query::<services::Sql>(SERVICES, "sql"),
    query::<services::Schema>(SERVICES, "schema"),
    query::<services::Envs>(SERVICES, "envs"),
    query::<services::Errors>(SERVICES, "errors"),
    query::<services::ErrorFlow>(SERVICES, "errorflow"),
    query::<services::Concurrency>(SERVICES, "concurrency"),
    query::<services::HttpCalls>(SERVICES, "httpcalls"),
    query::<services::Topics>(SERVICES, "topics"),
    query::<services::Flow>(SERVICES, "flow"),
    action::<govern::Validate>(GOVERN, "validate"),
    query::<govern::Boundaries>(GOVERN, "boundaries").with_access(CommandAccess::Write),
    query::<govern::Check>(GOVERN, "check"),
    action::<govern::Gate>(GOVERN, "gate").with_access(CommandAccess::Write),
    query::<survey::Summary>(SURVEY, "summary"),
    query::<survey::Hotspot>(SURVEY, "hotspot"),
    query::<survey::Arity>(SURVEY, "arity"),
    query::<survey::GodObjects>(SURVEY, "godobj"),
    query::<survey::Coupling>(SURVEY, "coupling"),
    query::<survey::Extract>(SURVEY, "extract"),
    action::<survey::Snapshot>(SURVEY, "snapshot").with_access(CommandAccess::Write),
    query::<survey::DiagramCommand>(SURVEY, "diagram"),
    query::<survey::Report>(SURVEY, "report").with_access(CommandAccess::Write),
    query::<survey::Wiki>(SURVEY, "wiki").with_access(CommandAccess::Write),
    query::<survey::Datalog>(SURVEY, "datalog"),
    query::<survey::Export>(SURVEY, "export").with_access(CommandAccess::Write),
    server_entry::<Serve>(AGENTS, SERVE),
    action::<setup::Install>(AGENTS, "install").with_access(CommandAccess::CliOnly),
    action::<setup::HookGuard>(AGENTS, "hook-guard").with_access(CommandAccess::CliOnly),
    action::<session::Session>(AGENTS, "session").with_access(CommandAccess::Write),
    action::<workspace::Init>(WORKSPACE_GROUP, "workspace init").with_access(CommandAccess::CliOnly),
    action::<workspace::Build>(WORKSPACE_GROUP, "workspace build").with_access(CommandAccess::CliOnly),
    action::<workspace::Status>(WORKSPACE_GROUP, "workspace status"),
    workspace_query::<workspace::Search>("workspace query"),
    workspace_query::<workspace::Path>("workspace path"),
    workspace_query::<workspace::Impact>("workspace impact"),
    server_entry::<ServeWorkspace>(WORKSPACE_GROUP, SERVE_WORKSPACE),
];
