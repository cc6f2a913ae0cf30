//! Renders the report of `boundaries`, `check` or `gate` with its verdict, as text, JSON, SARIF or CI annotations.

use clap::Args;
use serde::Serialize;

use crate::commands::Failure;
use crate::commands::shared::{Answer, FormatArg, ListArgs, QueryContext, RowList, RuleVerdict, SourceLines, Verdicts};
use crate::model::{FindingLevel, Verdict, count_with_noun, json_name};
use crate::render::{Annotation, CiReport, ExtraFields, LocatedMessage, Row, TextWriter};
use crate::rules::{ReportedFinding, RuleId, RuleReport};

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
    /// The name of the layer, or of the saved binding or Datalog rule.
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

fn finding_row(ReportedFinding { rule, level, finding }: ReportedFinding) -> Row<FindingFields> {
    let excess = finding.violation.excess();
    Row::from(finding.located).with_extra(FindingFields {
        check: rule,
        level,
        message: finding.violation.to_string(),
        name: finding.violation.configured_name().map(str::to_owned),
        import: finding.import,
        value: excess.map(|excess| Measure(excess.value)),
        limit: excess.map(|excess| Measure(excess.limit)),
        key: finding.key,
    })
}

impl VerdictArgs {
    /// Renders a report in the requested format, with its verdict and exit code. The verdict counts only the findings
    /// that pass the filters of the command line.
    pub fn answer(&self, ctx: &QueryContext, report: RuleReport) -> Result<Answer, Failure> {
        let notes = report_notes(&report);
        let mut list = RowList::new(ctx, &self.list, report.findings.into_iter().map(finding_row).collect())?
            .masking_credentials();
        let mut checks = Vec::new();
        for applied in &report.applied {
            let levels = || list.rows.iter().filter(|row| row.extra.check == applied.rule).map(|row| row.extra.level);
            checks.push(RuleVerdict {
                check: applied.rule,
                outcome: applied.verdict(levels()),
                findings: levels().count(),
            });
        }
        let outcome = checks.iter().map(|checked| checked.outcome).max().unwrap_or(Verdict::Pass);
        let errors = list.rows.iter().filter(|row| row.extra.level == FindingLevel::Error).count();
        let summary = format!(
            "{}, with {} and {}",
            json_name(&outcome).replace('_', " "),
            count_with_noun(errors, "error"),
            count_with_noun(list.rows.len() - errors, "warning")
        );
        list.headline = summary.clone().into();

        let ci_report = CiReport {
            annotations: list.rows.iter().map(annotation).collect(),
            rules: report
                .applied
                .iter()
                .map(|applied| (json_name(&applied.rule), applied.rule.description()))
                .collect(),
            blind_spots: report.blind_spots.clone(),
            notes: notes.clone(),
            is_complete: report.blind_spots.is_empty(),
            headline: summary,
        };
        let answer = match self.format.answer(ctx, ci_report) {
            Some(answer) => answer,
            None => Answer { notes, ..list.answer_with_writer(SourceLines::Shown, write)? }
                .with_blind_spots(report.blind_spots)
                .with_subject("", report.compared_with),
        };
        Ok(Answer { exit_code: outcome.exit_code(), verdicts: Some(Verdicts { outcome, checks }), ..answer })
    }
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
        steps: Vec::new(),
    }
}

fn write(rows: &[Row<FindingFields>], text: &mut TextWriter) {
    for file in TextWriter::by_file(rows) {
        text.heading(&file[0].file);
        for Row { line, extra, source, .. } in file {
            let line = line.to_string();
            let level = if extra.level == FindingLevel::Error { "error" } else { "warning" };
            text.line(&format!("  {line}  {level}: {}  [{}]", extra.message, json_name(&extra.check)));
            if let Some(source) = source {
                let indent = " ".repeat(line.len());
                text.line(&format!("  {indent}  | {source}"));
            }
        }
    }
}
