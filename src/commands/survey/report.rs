//! `gosight report`: writes a self-contained HTML page about the repository. [`crate::export::report`] builds the page.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::query_sources;
use crate::commands::shared::TargetArgs;
use crate::commands::shared::{Answer, QueryContext, Since, replace_file, unwritable};
use crate::commands::{Failure, Query};
use crate::export::report::{data, html};
use crate::graph::blind;
use crate::graph::dispatch::TargetPolicy;

/// Write one HTML page to explore: a map of the packages, symbol search, callers and callees, hotspots and broken layers
///
/// It needs no network. With --since or --uncommitted it also shows what the change reaches.
#[derive(Args)]
pub struct Report {
    /// The file to write; by default gosight-report.html in the root
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    targets: TargetArgs,
}

#[derive(Serialize)]
struct WrittenReport {
    file: String,
    bytes: u64,
}

impl Query for Report {
    fn target_policy(&self) -> TargetPolicy {
        self.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let path = ctx.output_file(self.output.as_deref(), "gosight-report.html")?;
        let baseline = self.since.baseline_if_given(ctx)?;
        query_sources(ctx, |sources| {
            let json = serde_json::to_string(&data::ReportData::of(ctx.project, sources, baseline.as_ref())?);
            let page = html(&json.map_err(|error| unwritable(&path, error))?);
            replace_file(&path, |file| file.write_all(page.as_bytes()).map_err(|error| unwritable(&path, error)))?;
            let written = WrittenReport { file: ctx.display_path(&path), bytes: page.len() as u64 };
            let headline = format!("wrote {} to {}", bytesize::ByteSize(written.bytes), written.file);
            Ok(Answer::new(written, |_, _| {}).headline(headline).with_blind_spots(blind::all_degraded(ctx.graph)))
        })
    }
}
