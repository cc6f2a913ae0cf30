//! Writes a report as the workflow commands that GitHub Actions shows as annotations, such as `::error
//! file=a.go,line=3,title=gosight layers::message`.

use super::{CiReport, HostPosition, PositionConverter};
use crate::model::FindingLevel;

/// Escapes the message of a workflow command.
fn escape_message(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

/// Escapes the value of a `key=value` property, in which `:` and `,` are also delimiters.
fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

/// Returns one workflow command. `level` is its name: `error`, `warning` or `notice`.
fn command(level: &str, position: Option<HostPosition>, title: &str, message: &str) -> String {
    let mut properties = Vec::new();
    if let Some(position) = position
        && !position.path.is_empty()
    {
        properties.push(format!("file={}", escape_property(&position.path)));
        if position.line > 0 {
            properties.push(format!("line={}", position.line));
        }
        if position.column > 0 {
            properties.push(format!("col={}", position.column));
        }
    }
    properties.push(format!("title={}", escape_property(&format!("gosight {title}"))));
    format!("::{level} {}::{}", properties.join(","), escape_message(message))
}

/// Returns a command for each finding that is not waived, each place that could not be analysed and each note, and one
/// for the verdict.
pub fn commands(report: &CiReport, positions: &mut PositionConverter) -> Vec<String> {
    let mut lines = Vec::new();
    for annotation in report.annotations.iter().filter(|annotation| annotation.waiver.is_none()) {
        let at = &annotation.at;
        let mut message = at.message.clone();
        for step in &annotation.steps {
            message += &format!("\n{}:{}: {}", step.file, step.line, step.message);
        }
        let level = if annotation.level == FindingLevel::Error { "error" } else { "warning" };
        lines.push(command(level, Some(positions.convert(&at.file, at.line, at.column)), &annotation.rule, &message));
    }
    for spot in &report.blind_spots {
        let level = if report.is_complete { "notice" } else { "error" };
        let position = positions.convert(&spot.file, spot.line, 0);
        lines.push(command(level, Some(position), "could not check", &spot.message));
    }
    lines.extend(report.notes.iter().map(|note| command("notice", None, "note", note)));
    lines.push(command("notice", None, "verdict", &report.headline));
    lines
}
