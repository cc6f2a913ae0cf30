//! `gosight flow`: lists flows of untrusted data from a source, such as an HTTP request, to a sink, such as SQL text.
//!
//! `rules::flows` runs the taint analysis of `services::taint`, with the configured sanitizers and waivers.

use clap::Args;
use serde::Serialize;

use super::holds_term;
use crate::commands::shared::TargetArgs;
use crate::commands::shared::{Answer, FormatArg, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::graph::dispatch::TargetPolicy;
use crate::model::{FindingLevel, json_name};
use crate::render::rows::flows::{FlowFields, FlowReader, FlowStep};
use crate::render::{Annotation, CiReport, CiRule, ExtraFields, Headline, LocatedMessage, Row, TextWriter, amount};
use crate::repo::config::FlowSeverity;
use crate::rules::{self, AppliedWaiver, Finding, FlowQuery, FlowReport, RuleId};

/// The name of each kind of sink, with its description as a SARIF rule.
const SINKS: [(&str, &str); 4] = [
    ("sql_query", "Data that is not trusted becomes SQL text"),
    ("process_execution", "Data that is not trusted becomes a command or its arguments"),
    ("filesystem", "Data that is not trusted becomes a file's path"),
    ("outbound_http", "Data that is not trusted becomes the URL of a request"),
];

/// List the places where request data, decoded JSON or the environment reaches SQL text, a command, a path or a URL
///
/// It follows values across functions and packages, outside tests. Sanitizers are set in gosight.toml, or else in gograph's flow.json. A flow is waived by `//gosight:waive flow REASON` at its sink.
#[derive(Args)]
pub struct Flow {
    /// Keep the flows with a step whose function, file or source line holds this
    term: Option<String>,
    /// Take the sanitizers from this file in the repository, which is like gograph's flow.json
    #[arg(long, value_name = "FILE")]
    config: Option<String>,
    /// Keep the flows from this kind of source
    #[arg(long, value_parser = ["http_request", "decoded_json", "environment"])]
    source: Vec<String>,
    /// Keep the flows to this kind of sink
    #[arg(long, value_parser = SINKS.map(|(kind, _)| kind))]
    sink: Vec<String>,
    /// Keep the flows of this severity or more
    #[arg(long, value_parser = ["high", "medium", "low"])]
    severity: Option<String>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    targets: TargetArgs,
}

/// The fields that a row has for a flow. The row is at the sink.
#[derive(Serialize)]
struct ListedFlow {
    #[serde(flatten)]
    flow: FlowFields,
    #[serde(skip_serializing_if = "Option::is_none")]
    waiver: Option<AppliedWaiver>,
}

impl ExtraFields for ListedFlow {}

fn write(rows: &[Row<ListedFlow>], text: &mut TextWriter) {
    for row in rows {
        let (flow, possible) = (&row.extra.flow, if row.is_exact() { "" } else { ", possible" });
        let severity = json_name(&flow.severity);
        text.heading(&format!("{}  {}: {}  [{severity}{possible}]", row.file_and_line(), row.label, flow.title()));
        if let Some(waiver) = &row.extra.waiver {
            text.line(&format!("  {waiver}"));
        }
        flow.write_steps("", text);
    }
}

/// Converts a flow to the form that SARIF and CI annotations are written from.
fn annotation(row: &Row<ListedFlow>) -> Annotation {
    let flow = &row.extra.flow;
    Annotation {
        rule: json_name(&flow.sink_kind),
        level: if flow.severity == FlowSeverity::High { FindingLevel::Error } else { FindingLevel::Warn },
        at: LocatedMessage { file: row.file.clone(), line: row.line, column: row.column, message: flow.title() },
        key: format!("{} {}", row.stable_id, flow.title()),
        steps: flow.located_steps(),
        waiver: row.extra.waiver.clone(),
    }
}

/// Returns a row for each flow, most severe first, and the waived ones last.
fn flow_rows(ctx: &QueryContext, findings: Vec<Finding>) -> Vec<Row<ListedFlow>> {
    fn order(row: &Row<ListedFlow>) -> impl Ord + '_ {
        (row.extra.waiver.is_some(), row.extra.flow.severity, row.sort_key(), row.extra.flow.source_kind)
    }
    let mut reader = FlowReader::new(ctx.project);
    let row = |finding: Finding| {
        let flow = reader.fields(&finding)?;
        Some(Row::from(finding.located).with_extra(ListedFlow { flow, waiver: finding.waiver }))
    };
    let mut rows: Vec<_> = findings.into_iter().filter_map(row).collect();
    rows.sort_by(|a, b| order(a).cmp(&order(b)));
    rows
}

impl Flow {
    /// Reports whether a flow passes the term, `--sink` and `--severity`.
    fn keeps(&self, flow: &FlowFields) -> bool {
        let min_severity = match self.severity.as_deref() {
            Some("high") => FlowSeverity::High,
            Some("medium") => FlowSeverity::Medium,
            _ => FlowSeverity::Low,
        };
        let term = self.term.as_deref().unwrap_or_default();
        let has_term = |step: &FlowStep| {
            let function = step.stable_id.split_once("::").map_or("", |(_, name)| name);
            [function, &step.file, &step.source].iter().any(|text| holds_term(text, term))
        };
        // The most severe sorts first.
        flow.severity <= min_severity
            && (self.sink.is_empty() || self.sink.contains(&json_name(&flow.sink_kind)))
            && (term.is_empty() || flow.steps.iter().any(has_term))
    }
}

/// Counts the flows that are not waived, those of high severity among them, and the waived ones.
fn headline(rows: &[Row<ListedFlow>]) -> Headline {
    let (open, waived): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.extra.waiver.is_none());
    let high = open.iter().filter(|row| row.extra.flow.severity == FlowSeverity::High).count();
    let mut after = if open.is_empty() { String::new() } else { format!(", {high} of high severity") };
    if !waived.is_empty() {
        after += &format!("; {} waived", amount(waived.len(), "flow"));
    }
    Headline::sentence(amount(open.len(), "flow") + " of untrusted data", "matching", after)
}

impl Query for Flow {
    fn target_policy(&self) -> TargetPolicy {
        self.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let sanitizers_file = self.config.as_deref().map(|typed| ctx.config_path(typed));
        let query = FlowQuery { sanitizers_file: sanitizers_file.as_deref(), sources: &self.source };
        let FlowReport { findings, blind_spots, is_complete, mut notes } =
            rules::flows(ctx.project, &ctx.project.config()?, &query)?;
        let mut rows = flow_rows(ctx, findings);
        rows.retain(|row| self.keeps(&row.extra.flow));
        let mut list = RowList::new(ctx, &self.list, rows)?.masking_credentials();
        list.headline = headline(&list.rows);

        let term = self.term.as_deref().unwrap_or_default();
        let rule = |(kind, description): (&str, &'static str)| CiRule {
            id: kind.to_owned(),
            description,
            remedy: RuleId::Flow.remedy(),
            is_waivable: true,
        };
        let report = CiReport {
            annotations: list.rows.iter().map(annotation).collect(),
            rules: SINKS.map(rule).into(),
            is_complete,
            blind_spots: blind_spots.clone(),
            notes: notes.clone(),
            headline: list.headline.text("flow", term),
        };
        if let Some(answer) = self.format.answer(ctx, report) {
            return Ok(answer);
        }
        let count = list.rows.len();
        list.rows.retain(|row| self.format.lists(row.extra.waiver.as_ref()));
        if list.rows.len() < count {
            notes.push(format!("--show-waived lists the {}", amount(count - list.rows.len(), "waived flow")));
        }
        Ok(Answer { notes, ..list.answer_with_writer(SourceLines::Hidden, write)? }
            .with_subject(term, term.to_owned())
            .with_blind_spots(blind_spots))
    }
}
