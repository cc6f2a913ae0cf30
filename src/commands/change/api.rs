//! `gosight api`: lists the changes to the exported API since a revision. `change::api` compares the two versions.

use clap::Args;

use super::incomplete_unless;
use crate::change::api;
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, Since};
use crate::commands::{Failure, Query};
use crate::model::count_with_noun;
use crate::render::rows::change::api_rows;
use crate::render::{Headline, RowLayout};

/// List the changes to the exported API, and whether each breaks its clients
///
/// By the rules of golang.org/x/exp/apidiff, for the packages outside `internal` and `main`. It takes the uncommitted changes by default. Exits 2 if the comparison is incomplete.
#[derive(Args)]
#[command(visible_alias = "contract")]
pub struct Api {
    #[command(flatten)]
    since: Since,
    /// Exit 1 if any change is breaking
    #[arg(long)]
    fail_on_breaking: bool,
    #[command(flatten)]
    list: ListArgs,
}

impl Query for Api {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let baseline = self.since.baseline(ctx)?;
        let api_diff = api::since(ctx.project, &baseline)?;
        let mut list = RowList::new(ctx, &self.list, api_rows(api_diff.differences))?;
        let breaking = list.rows.iter().filter(|row| row.extra.breaking).count();
        list.headline = match list.rows.len() {
            0 => Headline::sentence("the exported API is unchanged", "", ""),
            count => Headline::sentence(
                count_with_noun(count, "change"),
                "to the exported API",
                format!(", {breaking} of them breaking"),
            ),
        };
        let fails = self.fail_on_breaking && breaking > 0;
        let answer = list
            .answer(RowLayout::Declarations)?
            .with_subject(self.since.since.as_deref().unwrap_or_default(), baseline.name.clone());
        let answer = incomplete_unless(api_diff.is_complete, answer.with_blind_spots(api_diff.blind_spots));
        // A proved breaking change gives exit code 1 even if the comparison is incomplete.
        Ok(Answer { exit_code: if fails { 1 } else { answer.exit_code }, ..answer })
    }
}
