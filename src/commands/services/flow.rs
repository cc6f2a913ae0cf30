//! `gosight flow`: lists flows of untrusted data from a source, such as an HTTP request, to a sink, such as SQL text.
//!
//! `services::taint` does the taint analysis. This file reads the configured sanitizers and renders the flows.

use std::path::Path;

use clap::Args;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::holds_term;
use crate::commands::shared::TargetArgs;
use crate::commands::shared::{Answer, FormatArg, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::graph::dispatch::TargetPolicy;
use crate::graph::lookup::root_relative_path;
use crate::graph::sources::imprecise_spots;
use crate::model::{FindingLevel, SinkKind, json_name};
use crate::project::configured_function;
use crate::render::{Annotation, CiReport, ExtraFields, Headline, LocatedMessage, Row, TextWriter, amount};
use crate::repo::config::Config;
use crate::services::libraries::SourceKind;
use crate::services::taint::{self, Sanitizers, Severity};
use crate::services::{Service, mask_credentials, routes};
use crate::syntax::LineStarts;

/// The name of each kind of sink, with its description as a SARIF rule.
const SINKS: [(&str, &str); 4] = [
    ("sql_query", "Data that is not trusted becomes SQL text"),
    ("process_execution", "Data that is not trusted becomes a command or its arguments"),
    ("filesystem", "Data that is not trusted becomes a file's path"),
    ("outbound_http", "Data that is not trusted becomes the URL of a request"),
];

/// List the places where request data, decoded JSON or the environment reaches SQL text, a command, a path or a URL
///
/// It follows values across functions and packages, outside tests. Sanitizers are set in gosight.toml, or else in gograph's flow.json.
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
struct FlowFields {
    source_kind: SourceKind,
    sink_kind: SinkKind,
    severity: Severity,
    steps: Vec<FlowStep>,
}

/// One place on the path from the source to the sink.
#[derive(Serialize)]
struct FlowStep {
    /// The id of the enclosing declaration.
    stable_id: String,
    file: String,
    line: u32,
    column: u32,
    /// What happens to the data here, as a phrase that can follow "it".
    what: String,
    /// The line of source code, with credentials masked.
    source: String,
}

impl ExtraFields for FlowFields {}

impl FlowFields {
    fn title(&self) -> String {
        format!("{} reaches {}", json_name(&self.source_kind), json_name(&self.sink_kind))
    }
}

fn write(rows: &[Row<FlowFields>], text: &mut TextWriter) {
    for row in rows {
        let possible = if row.is_exact() { "" } else { ", possible" };
        text.heading(&format!(
            "{}  {}: {}  [{}{possible}]",
            row.file_and_line(),
            row.label,
            row.extra.title(),
            json_name(&row.extra.severity)
        ));
        text.table(
            row.extra
                .steps
                .iter()
                .map(|step| vec![format!("{}:{}", step.file, step.line), step.what.clone(), step.source.clone()]),
        );
    }
}

/// Converts a flow to the form that SARIF and CI annotations are written from.
fn annotation(row: &Row<FlowFields>) -> Annotation {
    let step = |step: &FlowStep| LocatedMessage {
        file: step.file.clone(),
        line: step.line,
        column: step.column,
        message: format!("it {}", step.what),
    };
    Annotation {
        rule: json_name(&row.extra.sink_kind),
        level: if row.extra.severity == Severity::High { FindingLevel::Error } else { FindingLevel::Warn },
        at: LocatedMessage { file: row.file.clone(), line: row.line, column: row.column, message: row.extra.title() },
        key: format!("{} {}", row.stable_id, row.extra.title()),
        steps: row.extra.steps.iter().map(step).collect(),
    }
}

/// Returns the configured sanitizers: functions whose results are safe for some kinds of sink, or by default for all.
/// Adds a warning to `notes` for each function that does not exist.
fn sanitizers(ctx: &QueryContext, own_file: Option<&str>, notes: &mut Vec<String>) -> Result<Sanitizers, Failure> {
    let mut trusted: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let config = Config::read(&ctx.project.index.root)?;
    let section = match own_file {
        Some(path) if Path::new(path).is_absolute() => {
            Some(config.flow_in(&ctx.project.index.root.relative(path.as_ref()))?)
        }
        Some(path) => Some(config.flow_in(&root_relative_path(&ctx.resolver.working_folder, path))?),
        None => config.flow()?,
    };
    if let Some((flow, file)) = section {
        for sanitizer in flow.sanitizers {
            let kinds = if sanitizer.r#for.is_empty() { SinkKind::ALL.to_vec() } else { sanitizer.r#for };
            if let Some(function) = configured_function(ctx.graph, &file, &sanitizer.function, notes)? {
                trusted.entry(function.id).or_default().extend(kinds);
            }
        }
    }
    Ok(Sanitizers(trusted))
}

/// Returns a row for each flow, most severe first.
fn flow_rows(ctx: &QueryContext, service: &Service, flows: Vec<taint::TaintFlow>) -> Vec<Row<FlowFields>> {
    let mut source_by_file = FxHashMap::default();
    let mut step = |taint::TaintStep { place, description: what }| {
        let Row { stable_id, file, line, column, .. } = Row::from(service.locate(place));
        let read = || ctx.project.read_source(place.file).map(|text| (LineStarts::of(&text), text));
        let source = match source_by_file.entry(place.file).or_insert_with(read) {
            Some((lines, text)) => lines.display_line(text, line, mask_credentials),
            None => String::new(),
        };
        FlowStep { stable_id, file, line, column, what, source }
    };
    let row = |taint::TaintFlow { place, source, sink, severity, steps }| {
        let steps = steps.into_iter().map(&mut step).collect();
        Row::from(service.locate(place)).with_extra(FlowFields {
            source_kind: source,
            sink_kind: sink,
            severity,
            steps,
        })
    };
    let mut rows: Vec<_> = flows.into_iter().map(row).collect();
    rows.sort_by(|a, b| {
        (a.extra.severity, a.sort_key(), a.extra.source_kind).cmp(&(
            b.extra.severity,
            b.sort_key(),
            b.extra.source_kind,
        ))
    });
    rows
}

impl Query for Flow {
    fn target_policy(&self) -> TargetPolicy {
        self.targets.policy()
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let mut notes = Vec::new();
        let sanitizers = sanitizers(ctx, self.config.as_deref(), &mut notes)?;
        ctx.query_service(|service| {
            let passes_filter = |wanted: &[String], name: String| wanted.is_empty() || wanted.contains(&name);
            let mut flows = taint::flows(service, &sanitizers, |kind| passes_filter(&self.source, json_name(&kind)));
            let min_severity = [Severity::High, Severity::Medium]
                .into_iter()
                .find(|severity| Some(json_name(severity)) == self.severity)
                .unwrap_or(Severity::Low);
            // `Severity` sorts the most severe first.
            flows.retain(|flow| passes_filter(&self.sink, json_name(&flow.sink)) && flow.severity <= min_severity);
            let (mut rows, term) = (flow_rows(ctx, service, flows), self.term.as_deref().unwrap_or_default());
            let has_term = |step: &FlowStep| {
                let function = step.stable_id.split_once("::").map_or("", |(_, name)| name);
                [function, &step.file, &step.source].iter().any(|text| holds_term(text, term))
            };
            rows.retain(|row| term.is_empty() || row.extra.steps.iter().any(has_term));
            let mut list = RowList::new(ctx, &self.list, rows)?.masking_credentials();
            let high = list.rows.iter().filter(|row| row.extra.severity == Severity::High).count();
            let severity = if list.rows.is_empty() { String::new() } else { format!(", {high} of high severity") };
            list.headline =
                Headline::sentence(amount(list.rows.len(), "flow") + " of untrusted data", "matching", severity);
            let mut blind_spots = service.blind_spots(taint::is_source_or_sink);
            blind_spots.extend(service.unknown_libraries(routes::is_registration));
            blind_spots.retain(|spot| !spot.file.ends_with("_test.go"));
            let report = CiReport {
                annotations: list.rows.iter().map(annotation).collect(),
                rules: SINKS.map(|(kind, about)| (kind.to_owned(), about)).to_vec(),
                is_complete: service.budget_blind_spots().is_empty() && imprecise_spots(ctx.graph).is_empty(),
                blind_spots: blind_spots.clone(),
                notes: notes.clone(),
                headline: list.headline.text("flow", term),
            };
            match self.format.answer(ctx, report) {
                Some(answer) => Ok(answer),
                None => Ok(Answer { notes, ..list.answer_with_writer(SourceLines::Hidden, write)? }
                    .with_subject(term, term.to_owned())
                    .with_blind_spots(blind_spots)),
            }
        })
    }
}
