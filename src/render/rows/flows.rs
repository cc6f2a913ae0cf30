//! The fields that a row has for a flow of untrusted data, in `flow` and in `check`.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::model::{FileId, SinkKind, json_name};
use crate::project::Project;
use crate::render::{LocatedMessage, TextWriter};
use crate::repo::config::FlowSeverity;
use crate::rules::{Finding, Violation};
use crate::services::libraries::SourceKind;
use crate::services::mask_credentials;
use crate::syntax::LineStarts;

/// A flow, whose row is at the sink.
#[derive(Serialize)]
pub struct FlowFields {
    pub source_kind: SourceKind,
    pub sink_kind: SinkKind,
    pub severity: FlowSeverity,
    pub steps: Vec<FlowStep>,
}

/// One place on the path from the source to the sink.
#[derive(Serialize)]
pub struct FlowStep {
    /// The id of the enclosing declaration.
    pub stable_id: String,
    pub file: String,
    line: u32,
    column: u32,
    /// What happens to the data here, as a phrase that can follow "it".
    what: String,
    /// The line of source code, with credentials masked.
    pub source: String,
}

/// Makes the fields of flows, reading each file once.
pub struct FlowReader<'p> {
    project: &'p Project<'p>,
    /// `None` for a file that cannot be read or has changed.
    files: FxHashMap<FileId, Option<(LineStarts, Vec<u8>)>>,
}

impl<'p> FlowReader<'p> {
    pub fn new(project: &'p Project<'p>) -> Self {
        Self { project, files: FxHashMap::default() }
    }

    /// Returns `None` if the finding is no flow.
    pub fn fields(&mut self, finding: &Finding) -> Option<FlowFields> {
        let Violation::Flow { source, sink, severity, .. } = finding.violation else { return None };
        let mut steps = Vec::new();
        for step in &finding.steps {
            let at = &step.located;
            steps.push(FlowStep {
                stable_id: at.id.clone(),
                file: at.file.clone(),
                line: at.pos.line,
                column: at.pos.column,
                what: step.description.clone(),
                source: at.file_id.and_then(|file| self.source_line(file, at.pos.line)).unwrap_or_default(),
            });
        }
        Some(FlowFields { source_kind: source, sink_kind: sink, severity, steps })
    }

    fn source_line(&mut self, file: FileId, line: u32) -> Option<String> {
        let read = || self.project.read_source(file).map(|text| (LineStarts::of(&text), text));
        let (lines, text) = self.files.entry(file).or_insert_with(read).as_ref()?;
        Some(lines.display_line(text, line, mask_credentials))
    }
}

impl FlowFields {
    pub fn title(&self) -> String {
        format!("{} reaches {}", json_name(&self.source_kind), json_name(&self.sink_kind))
    }

    /// Writes a table of the steps, with `indent` before each position.
    pub fn write_steps(&self, indent: &str, text: &mut TextWriter) {
        let cells = |step: &FlowStep| {
            vec![format!("{indent}{}:{}", step.file, step.line), step.what.clone(), step.source.clone()]
        };
        text.table(self.steps.iter().map(cells));
    }

    /// Returns the steps in the form that SARIF and CI annotations are written from.
    pub fn located_steps(&self) -> Vec<LocatedMessage> {
        let located = |step: &FlowStep| LocatedMessage {
            file: step.file.clone(),
            line: step.line,
            column: step.column,
            message: format!("it {}", step.what),
        };
        self.steps.iter().map(located).collect()
    }
}
