//! Writes a report as a log in SARIF 2.1.0, the OASIS Static Analysis Results Interchange Format.
//!
//! The structs mirror the objects of the standard, with only the properties that gosight fills in.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Annotation, CiReport, CiRule, HostPosition, LocatedMessage, PositionConverter};
use crate::model::{BlindSpot, Budget, Digest, FindingLevel, codec};
use crate::rules::AppliedWaiver;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// The characters that are percent-encoded in a file's URI: all but `/` and the unreserved characters of RFC 3986.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The top-level object of a SARIF file.
#[derive(Serialize)]
pub struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Tool,
    invocations: [Invocation; 1],
    column_kind: &'static str,
    results: Vec<SarifResult>,
}

#[derive(Serialize)]
struct Tool {
    driver: Driver,
}

#[derive(Serialize)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: Vec<Rule>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    id: String,
    short_description: Message,
    full_description: Message,
    help: Message,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    /// Every rule was fully evaluated. It may be true although there are findings.
    execution_successful: bool,
    tool_execution_notifications: Vec<Notification>,
}

/// A message about the run and not about a finding: a note, or a place that could not be analysed.
#[derive(Serialize)]
struct Notification {
    level: &'static str,
    message: Message,
    locations: Vec<Location>,
}

/// One finding, which the standard calls a `result`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifResult {
    rule_id: String,
    level: &'static str,
    message: Message,
    locations: Vec<Location>,
    partial_fingerprints: Fingerprints,
    /// Empty unless the finding is waived. The standard wants it in every result of a run, or in none.
    suppressions: Vec<Suppression>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    code_flows: Vec<CodeFlow>,
}

/// Lets a code host recognise a finding in a later run, even if its line has changed.
#[derive(Serialize)]
struct Fingerprints {
    #[serde(rename = "gosight/v1")]
    of_key: Digest,
    #[serde(rename = "primaryLocationLineHash")]
    of_line: String,
}

#[derive(Serialize)]
struct Suppression {
    /// `inSource` for a comment, and `external` for an entry of gosight.toml.
    kind: &'static str,
    status: &'static str,
    justification: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CodeFlow {
    thread_flows: [ThreadFlow; 1],
}

#[derive(Serialize)]
struct ThreadFlow {
    locations: Vec<ThreadFlowLocation>,
}

#[derive(Serialize)]
struct ThreadFlowLocation {
    location: Location,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: ArtifactLocation,
    #[serde(skip_serializing_if = "Option::is_none")]
    region: Option<Region>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ArtifactLocation {
    uri: String,
    /// The name of the folder that `uri` is relative to, which is the top of the git work tree.
    uri_base_id: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<Message>,
}

/// Returns a message with `text`. Braces are doubled, since SARIF reads `{0}` as a placeholder. Brackets are escaped if
/// it would read them as a link: `[text](target)`.
fn message(text: &str) -> Message {
    let text = text.replace('{', "{{").replace('}', "}}");
    Message { text: if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text } }
}

/// Returns the SARIF location of a position, or `None` if the position has no file.
fn location(position: HostPosition) -> Option<Location> {
    if position.path.is_empty() {
        return None;
    }
    let mut region = None;
    if position.line > 0 {
        region = Some(Region {
            start_line: position.line,
            start_column: if position.column > 0 { Some(position.column) } else { None },
            snippet: position.snippet.map(|text| Message { text }),
        });
    }
    let uri = utf8_percent_encode(&position.path, ESCAPED).to_string();
    let artifact_location = ArtifactLocation { uri, uri_base_id: "%SRCROOT%" };
    Some(Location { physical_location: PhysicalLocation { artifact_location, region }, message: None })
}

/// Returns one code flow through the steps that have a file, or no code flow if none has.
fn code_flows(steps: &[LocatedMessage], positions: &mut PositionConverter) -> Vec<CodeFlow> {
    let mut locations = Vec::new();
    for step in steps {
        if let Some(mut location) = location(positions.convert(&step.file, step.line, step.column)) {
            location.message = Some(message(&step.message));
            locations.push(ThreadFlowLocation { location });
        }
    }
    if locations.is_empty() { Vec::new() } else { vec![CodeFlow { thread_flows: [ThreadFlow { locations }] }] }
}

fn suppression(waiver: AppliedWaiver, positions: &mut PositionConverter) -> Suppression {
    Suppression {
        kind: if waiver.is_comment { "inSource" } else { "external" },
        status: "accepted",
        location: location(positions.convert(&waiver.file, waiver.line, 0)),
        justification: waiver.reason,
    }
}

fn rule(CiRule { id, description, remedy, is_waivable }: CiRule) -> Rule {
    let mut help = remedy.to_owned();
    if is_waivable {
        help += &format!(
            " To accept the finding, write `//gosight:waive {id} REASON` on its line or above it, or add an entry \
             under [[waivers]] in gosight.toml."
        );
    }
    let full_description = message(&format!("{description}. {remedy}"));
    Rule { id, short_description: message(description), full_description, help: message(&help) }
}

/// Counts `key`, and returns how often it had been counted before.
fn ordinal<K: Eq + std::hash::Hash>(counts: &mut FxHashMap<K, u32>, key: K) -> u32 {
    *counts.entry(key).and_modify(|count| *count += 1).or_default()
}

/// Returns a result for each annotation, in order.
fn results(annotations: Vec<Annotation>, positions: &mut PositionConverter) -> Vec<SarifResult> {
    let mut results = Vec::new();
    // Findings of one rule that have the same key or the same line are numbered, so that their fingerprints differ.
    let (mut by_key, mut by_line) = (FxHashMap::default(), FxHashMap::default());
    for Annotation { rule, level, at, key, steps, waiver } in annotations {
        let locations = location(positions.convert(&at.file, at.line, at.column)).into_iter().collect();
        let of_key = Digest::of(&(&rule, &key, ordinal(&mut by_key, (rule.clone(), key.clone()))));
        let is_first_on_line = ordinal(&mut by_line, (rule.clone(), at.file.clone(), at.line)) == 0;
        let of_line = match positions.line_hash(&at.file, at.line) {
            Some(hash) if is_first_on_line => hash,
            _ => format!("{:x}:1", codec::quick_hash(&of_key)),
        };
        results.push(SarifResult {
            rule_id: rule,
            level: if level == FindingLevel::Error { "error" } else { "warning" },
            message: message(&at.message),
            locations,
            partial_fingerprints: Fingerprints { of_key, of_line },
            suppressions: waiver.map(|waiver| suppression(waiver, positions)).into_iter().collect(),
            code_flows: code_flows(&steps, positions),
        });
    }
    results
}

/// Returns the log of a report, which has a single run. GitHub refuses a run with too many results, so the waived ones
/// and then the warnings give way.
pub fn log(mut report: CiReport, positions: &mut PositionConverter) -> Log {
    let (total, budget) = (report.annotations.len(), Budget::SarifResults);
    if total > budget.limit() {
        report.annotations.sort_by_key(|annotation| (annotation.waiver.is_some(), annotation.level));
        report.annotations.truncate(budget.limit());
        let message = format!("the list of {total} findings {}, and the rest are left out", budget.message());
        report.blind_spots.insert(0, BlindSpot { message, ..budget.blind_spot("", 0) });
    }
    let results = results(report.annotations, positions);
    let spots = report.blind_spots.iter().map(|spot| Notification {
        level: if report.is_complete { "warning" } else { "error" },
        message: message(&spot.message),
        locations: location(positions.convert(&spot.file, spot.line, 0)).into_iter().collect(),
    });
    let notes =
        report.notes.iter().map(|note| Notification { level: "note", message: message(note), locations: Vec::new() });
    let invocation = Invocation {
        execution_successful: report.is_complete,
        tool_execution_notifications: spots.chain(notes).collect(),
    };
    let rules = report.rules.into_iter().map(rule).collect();
    let tool = Tool { driver: Driver { name: "gosight", version: env!("CARGO_PKG_VERSION"), rules } };
    let run = Run { tool, invocations: [invocation], column_kind: "utf16CodeUnits", results };
    Log { schema: SCHEMA, version: "2.1.0", runs: [run] }
}
