//! The flags of the commands whose findings can be written as SARIF or as GitHub Actions annotations.

use std::path::Path;

use clap::{Args, ValueEnum};

use super::{Answer, QueryContext};
use crate::render::CiReport;
use crate::rules::AppliedWaiver;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Sarif,
    Github,
}

#[derive(Args)]
pub struct FormatArg {
    /// With `sarif` a SARIF 2.1.0 log, and with `github` annotations; neither is paged
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// List the waived findings too, with their reasons
    #[arg(long)]
    show_waived: bool,
}

impl FormatArg {
    /// Reports whether the ordinary answer has a row for a finding with this waiver.
    pub fn lists(&self, waiver: Option<&AppliedWaiver>) -> bool {
        self.show_waived || waiver.is_none()
    }

    /// Returns `report` as an answer in the chosen format.
    ///
    /// Returns `None` if the command should give its ordinary answer: for `text`, and for `github` with `--json`.
    pub fn answer(&self, ctx: &QueryContext, report: CiReport) -> Option<Answer> {
        let root = &ctx.project.index.root;
        match self.format {
            Format::Sarif => {
                let answer = Answer::new(report.sarif(root), |log, text| {
                    text.verbatim(&(serde_json::to_string_pretty(log).unwrap_or_default() + "\n"))
                });
                Some(answer.without_envelope().verbatim())
            }
            Format::Github if !ctx.wants_json => Some(
                Answer::new(report.github_commands(root), |lines, text| lines.iter().for_each(|line| text.line(line)))
                    .verbatim(),
            ),
            Format::Github | Format::Text => None,
        }
    }
}

impl QueryContext<'_> {
    /// Converts the value of `--config`, which is absolute or relative to the working folder, to a path from the root.
    pub fn config_path(&self, typed: &str) -> String {
        if Path::new(typed).is_absolute() {
            self.project.index.root.relative(typed.as_ref())
        } else {
            self.resolver.working_folder.resolve(typed)
        }
    }
}
