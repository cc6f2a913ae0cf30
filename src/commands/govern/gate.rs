//! `gosight gate`: checks the stored graph against limits on metrics such as complexity, without refreshing the graph.
//!
//! `rules::gate` does the check. `gate init` does refresh the graph, and has `rules::starting_point` find limits that
//! the current code meets.

use clap::{Args, ValueEnum};

use super::verdict::{VerdictArgs, Wording};
use crate::commands::shared::{Answer, FailureCode, QueryContext, QueryKey, Since};
use crate::commands::{Action, CallContext, Failure};
use crate::index::GraphRequest;
use crate::model::codec;
use crate::project::Project;
use crate::repo::config::{Config, Limits};
use crate::rules;
use crate::rules::starting_point::StartingLimits;

const WORDING: Wording = Wording { holds: "is within the limits", fails: "is past the limits", judges_change: false };

/// The `max_new_coupling_edges` that `gate init` writes: how many new imports between packages a change may add.
const INITIAL_MAX_NEW_EDGES: u32 = 5;

/// Hold the stored graph to the limits in gosight.toml, or else in .gograph.yml
///
/// It never refreshes, and refuses a stale graph. What is new is counted from --since, else from HEAD, else from the build before. Exits 0 within the limits, 1 past one, and 2 if it cannot tell.
#[derive(Args)]
pub struct Gate {
    /// With `init`, write limits that today's code is within to gosight.toml
    #[arg(conflicts_with_all = ["uncommitted", "since", "format"])]
    action: Option<GateAction>,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    output: VerdictArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum GateAction {
    Init,
}

/// Returns the `[gate]` section of gosight.toml with the given limits.
fn gate_toml(StartingLimits { complexity, instability, methods }: StartingLimits) -> String {
    format!(
        "[gate]\nmax_complexity = {complexity}\nmax_instability = {instability:?}\nmax_god_object_methods = {methods}\n\
         allow_new_orphans = false\nmax_new_coupling_edges = {INITIAL_MAX_NEW_EDGES}\n"
    )
}

impl Action for Gate {
    fn on_failure(failure: Failure) -> Result<Answer, Failure> {
        Err(Failure::NoVerdict(failure.into()))
    }

    fn run(&self, context: &CallContext) -> Result<Answer, Failure> {
        let index = context.index()?;
        let root = index.root.clone();
        let config = Config::for_verdict(&root)?;
        let configured = config.gate()?;
        if self.action.is_some() {
            let project = context.project(&GraphRequest::Current)?;
            project.require_current()?;
            let ctx = QueryContext::new(&project, context, QueryKey { command: "gate", arguments_hash: 0 });
            let section = gate_toml(rules::starting_point::limits(&project)?);
            let answer = super::add_section(&ctx, "limits", configured.map(|(_, file)| file), section)?;
            return Ok(answer.state(project.state.clone()));
        }
        let limits = match configured {
            Some((limits, _)) if limits != Limits::default() => limits,
            _ => {
                let hint = "`gosight gate init` writes some";
                return Err(Failure::other(FailureCode::ConfigMissing, "no limits are set", hint));
            }
        };
        let (snapshot, _) = index.inspect()?;
        let project = Project::new(index, snapshot);
        let cursor_key = codec::quick_hash(&(&self.since.since, self.since.uncommitted));
        let ctx = QueryContext::new(&project, context, QueryKey { command: "gate", arguments_hash: cursor_key });
        let report = rules::gate(&project, &config, &limits, || self.since.baseline_if_given(&ctx))?;
        Ok(self.output.answer(&ctx, report, &WORDING)?.state(project.state.clone()))
    }
}
