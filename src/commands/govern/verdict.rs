//! Renders the report of `boundaries`, `check` or `gate` with its verdict, as text, JSON, SARIF or CI annotations.

use clap::Args;
use serde::Serialize;

use crate::commands::Failure;
use crate::commands::shared::{Answer, FormatArg, ListArgs, QueryContext, RowList, RuleVerdict, SourceLines, Verdicts};
use crate::model::{FindingLevel, Verdict, count_with_noun, json_name};
use crate::render::rows::flows::{FlowFields, FlowReader};
use crate::render::{
    Annotation, CiReport, CiRule, ExtraFields, Headline, LocatedMessage, Row, TextWriter, join_with_and,
};
use crate::rules::{AppliedWaiver, ReportedFinding, RuleId, RuleReport};

/// How the first line of a command's answer says that its rules hold or not. Each phrase follows the subject.
pub struct Wording {
    pub holds: &'static str,
    pub fails: &'static str,
    /// Whether a baseline limits every rule to what is new, so that the subject is the change and not the code.
    pub judges_change: bool,
}

// The output options of the commands that apply rules. Not a doc comment, which clap would show as help.
#[derive(Args)]
pub struct VerdictArgs {
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields that a row has for a violation of a rule.
#[derive(Serialize)]
struct FindingFields {
    /// The rule that found the violation.
    check: RuleId,
    level: FindingLevel,
    message: String,
    /// The name of the layer, or of the entry of gosight.toml.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// The offending import path, if the finding is about an import.
    #[serde(skip_serializing_if = "Option::is_none")]
    import: Option<String>,
    /// The measured value, if the finding is that it exceeds `limit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Measure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<Measure>,
    /// The method and the path, if the finding is about a route.
    #[serde(skip_serializing_if = "Option::is_none")]
    route: Option<String>,
    #[serde(flatten)]
    flow: Option<FlowFields>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waiver: Option<AppliedWaiver>,
    /// Identifies the finding in SARIF. It holds no line number, so it stays the same when the code moves.
    #[serde(skip)]
    key: String,
}

impl ExtraFields for FindingFields {}

/// A value or limit of a metric. JSON shows a whole number as `12`, and not as `12.0`.
struct Measure(f64);

impl Serialize for Measure {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fract() == 0.0 { serializer.serialize_u64(self.0 as u64) } else { serializer.serialize_f64(self.0) }
    }
}

fn finding_row(
    ReportedFinding { rule, level, finding }: ReportedFinding,
    flows: &mut FlowReader,
) -> Row<FindingFields> {
    let flow = flows.fields(&finding);
    let excess = finding.violation.excess();
    Row::from(finding.located).with_extra(FindingFields {
        check: rule,
        level,
        message: finding.violation.to_string(),
        name: finding.violation.configured_name().map(str::to_owned),
        import: finding.import,
        value: excess.map(|excess| Measure(excess.value)),
        limit: excess.map(|excess| Measure(excess.limit)),
        route: finding.violation.route().map(str::to_owned),
        flow,
        waiver: finding.waiver,
        key: finding.key,
    })
}

impl VerdictArgs {
    /// Renders a report in the requested format, with its verdict and exit code. The verdict counts only the findings
    /// that are not waived, and that pass the filters of the command line.
    pub fn answer(&self, ctx: &QueryContext, report: RuleReport, wording: &Wording) -> Result<Answer, Failure> {
        let (notes, mut flows) = (report_notes(&report), FlowReader::new(ctx.project));
        let rows = report.findings.into_iter().map(|finding| finding_row(finding, &mut flows)).collect();
        let mut list = RowList::new(ctx, &self.list, rows)?.masking_credentials();
        let mut checks = Vec::new();
        for applied in &report.applied {
            let of_rule = list.rows.iter().map(|row| &row.extra).filter(|found| found.check == applied.rule);
            let (open, waived): (Vec<_>, Vec<_>) = of_rule.partition(|found| found.waiver.is_none());
            checks.push(RuleVerdict {
                check: applied.rule,
                outcome: applied.verdict(open.iter().map(|found| found.level)),
                findings: open.len(),
                waived: waived.len(),
            });
        }
        let outcome = checks.iter().map(|checked| checked.outcome).max().unwrap_or(Verdict::Pass);
        let conclusion = conclusion(wording, outcome, &report.compared_with, &list.rows);
        list.headline = Headline::sentence(conclusion.clone(), "", "");

        let ci_rule = |rule: RuleId| CiRule {
            id: json_name(&rule),
            description: rule.description(),
            remedy: rule.remedy(),
            is_waivable: rule != RuleId::Waivers,
        };
        let ci_report = CiReport {
            annotations: list.rows.iter().map(annotation).collect(),
            rules: report.applied.iter().map(|applied| ci_rule(applied.rule)).collect(),
            blind_spots: report.blind_spots.clone(),
            notes: notes.clone(),
            is_complete: report.blind_spots.is_empty(),
            headline: conclusion,
        };
        list.rows.retain(|row| self.format.lists(row.extra.waiver.as_ref()));
        let answer = match self.format.answer(ctx, ci_report) {
            Some(answer) => answer,
            None => Answer { notes, ..list.answer_with_writer(SourceLines::Shown, write)? }
                .with_blind_spots(report.blind_spots),
        };
        Ok(Answer { exit_code: outcome.exit_code(), verdicts: Some(Verdicts { outcome, checks }), ..answer })
    }
}

/// Returns a sentence such as `the change since main fails its checks, with 1 error and 2 warnings`.
fn conclusion(wording: &Wording, outcome: Verdict, compared_with: &str, rows: &[Row<FindingFields>]) -> String {
    let is_about_change = wording.judges_change && !compared_with.is_empty();
    let subject = if is_about_change { format!("the change {compared_with}") } else { "the code".to_owned() };
    let mut sentence = match outcome {
        Verdict::Pass => format!("{subject} {}", wording.holds),
        Verdict::Fail => format!("{subject} {}", wording.fails),
        Verdict::CannotEvaluate => format!("cannot tell whether {subject} {}", wording.holds),
    };
    let open = |level| rows.iter().filter(|row| row.extra.waiver.is_none() && row.extra.level == level).count();
    let waived = rows.iter().filter(|row| row.extra.waiver.is_some()).count();
    let counts =
        [(open(FindingLevel::Error), "error"), (open(FindingLevel::Warn), "warning"), (waived, "waived finding")];
    let counts: Vec<_> =
        counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| count_with_noun(count, noun)).collect();
    if !counts.is_empty() {
        let link = if outcome == Verdict::CannotEvaluate { "; it has" } else { ", with" };
        sentence += &format!("{link} {}", join_with_and(&counts));
    }
    if !is_about_change && !compared_with.is_empty() {
        sentence += &format!("; what is new is counted {compared_with}");
    }
    sentence
}

/// Returns the report's notes, followed by which rules were evaluated in full and which were not.
fn report_notes(report: &RuleReport) -> Vec<String> {
    let names = |has_blind_spots: bool| {
        let rules = report.applied.iter().filter(|applied| applied.has_blind_spots == has_blind_spots);
        rules.map(|applied| json_name(&applied.rule)).collect::<Vec<_>>().join(", ")
    };
    let (incomplete, evaluated) = (names(true), names(false));
    let mut notes = report.notes.clone();
    if !incomplete.is_empty() {
        notes.push(format!("could not evaluate in full: {incomplete}"));
    }
    if report.applied.len() > 1 && !evaluated.is_empty() {
        notes.push(format!("evaluated: {evaluated}"));
    }
    notes
}

/// Converts a finding to the form that SARIF and CI annotations are written from.
fn annotation(row: &Row<FindingFields>) -> Annotation {
    Annotation {
        rule: json_name(&row.extra.check),
        level: row.extra.level,
        at: LocatedMessage {
            file: row.file.clone(),
            line: row.line,
            column: row.column,
            message: row.extra.message.clone(),
        },
        key: row.extra.key.clone(),
        steps: row.extra.flow.as_ref().map(FlowFields::located_steps).unwrap_or_default(),
        waiver: row.extra.waiver.clone(),
    }
}

fn write(rows: &[Row<FindingFields>], text: &mut TextWriter) {
    for file in TextWriter::by_file(rows) {
        text.heading(&file[0].file);
        for row @ Row { line, extra, source, .. } in file {
            let line = line.to_string();
            let level = match (&extra.waiver, extra.level) {
                (Some(_), _) => "waived",
                (None, FindingLevel::Error) => "error",
                (None, _) => "warning",
            };
            let is_inferred = !row.is_exact() && (extra.flow.is_some() || extra.route.is_some());
            let certainty = if is_inferred { ", possible" } else { "" };
            text.line(&format!("  {line}  {level}: {}  [{}{certainty}]", extra.message, json_name(&extra.check)));
            let indent = " ".repeat(line.len() + 2);
            match (&extra.flow, source) {
                (Some(flow), _) => flow.write_steps(&indent, text),
                (None, Some(source)) => text.line(&format!("  {indent}| {source}")),
                (None, None) => {}
            }
            if let Some(waiver) = &extra.waiver {
                text.line(&format!("  {indent}{waiver}"));
            }
        }
    }
}
