//! `gosight check`: applies the rules of gosight.toml, to the whole repository or to a change. `rules::check` runs
//! them.

use clap::Args;

use super::verdict::{VerdictArgs, Wording};
use crate::commands::shared::{Answer, QueryContext, Since};
use crate::commands::{Failure, Query};
use crate::repo::config::Config;
use crate::rules;

const WORDING: Wording = Wording { holds: "passes its checks", fails: "fails its checks", judges_change: true };

/// Apply the rules of gosight.toml: layers, saved bindings and Datalog, routes, flows, complexity, arity, and what a change brings
///
/// With --since or --uncommitted it reports only what the change brought, and adds breaking API, changed exports and routes without a test, new dead code and new globals. `//gosight:waive RULE REASON` waives a finding. Exits 0 if no finding is an error, 1 if one is, and 2 if it cannot tell.
#[derive(Args)]
pub struct Check {
    /// Take the settings from this file in the repository, which is like gosight.toml or gograph's checks.json
    #[arg(long, value_name = "FILE")]
    config: Option<Option<String>>,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    output: VerdictArgs,
}

impl Query for Check {
    const EXITS_WITH_VERDICT: bool = true;

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let named = self.config.clone().flatten().map(|typed| ctx.config_path(&typed));
        let config = Config::for_check(&ctx.project.index.root, named.as_deref())?;
        let baseline = self.since.baseline_if_given(ctx)?;
        self.output.answer(ctx, rules::check(ctx.project, &config, baseline.as_ref())?, &WORDING)
    }
}
