//! `gosight risk`: scores a change for review. `change::assessment` analyses the change, and `change::risk` scores it.

use clap::Args;
use serde::Serialize;

use crate::change::assessment::Assessment;
use crate::change::risk::RiskScore;
use crate::commands::shared::TargetArgs;
use crate::commands::shared::{Answer, LimitArg, QueryContext, Selection};
use crate::commands::{Failure, Query};
use crate::graph::dispatch::TargetPolicy;
use crate::model::json_name;
use crate::render::rows::risk::RiskSummary;
use crate::render::rows::services::TouchedRows;
use crate::render::{Headline, TextWriter};

/// Score a change from 0 to 100, with each factor
///
/// The score ranks changes for review, and is no probability. It takes the uncommitted changes by default.
#[derive(Args)]
pub struct Risk {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    limit: LimitArg,
    #[command(flatten)]
    targets: TargetArgs,
}

/// The score of a change, with the routes, SQL tables and settings that the change affects.
#[derive(Serialize)]
struct RiskReport {
    #[serde(flatten)]
    score: RiskSummary,
    #[serde(flatten)]
    touched: TouchedRows,
}

impl Query for Risk {
    fn target_policy(&self) -> TargetPolicy {
        self.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let baseline = self.selection.baseline(ctx)?;
        let selected = self.selection.select(ctx, baseline.as_ref())?;
        let assessment = Assessment::of(ctx.project, &selected.change)?;
        let score = RiskSummary::of(&RiskScore::of(ctx.project, &selected.change, &assessment));
        let headline =
            Headline::about_subject(format!("has {} risk ({} of 100)", json_name(&score.level), score.score));
        let write = |RiskReport { score, touched }: &RiskReport, text: &mut TextWriter| {
            text.table(score.factors.iter().map(|factor| {
                vec![factor.name.to_owned(), format!("{:2} of {}", factor.points, factor.max), factor.detail.clone()]
            }));
            touched.write(text);
        };
        let touched = TouchedRows::new(ctx.graph, &assessment.services, self.limit.get());
        let answer =
            Answer { notes: assessment.services.warnings, ..Answer::new(RiskReport { score, touched }, write) };
        Ok(answer
            .headline(headline)
            .with_subject(&selected.query, selected.phrase())
            .with_blind_spots(assessment.blind_spots))
    }
}
