//! Renders the outcome of a command, an answer or a failure, as text or as one JSON document.
//!
//! Both forms list the first of the *blind spots*: the places that could not be analysed, and that could change the
//! answer.

use serde::Serialize;
use serde_json::value::RawValue;

use super::answer::{Page, Verdicts};
use super::{Answer, CallSubjects, Failure, FailureCode};
use crate::model::{AttemptOutcome, BlindSpot, BlindSpotKind, GraphState, count_with_noun};
use crate::render::{Brevity, Headline, Row, TextWriter, not_checked_line, state_line};

const SCHEMA_VERSION: &str = "1";
/// The most blind spots that the JSON lists, besides the leftover uses of a name.
const MAX_BLIND_SPOTS: usize = 100;
/// The most blind spots that the text lists.
pub const MAX_WARNING_LINES: usize = 5;
/// The most candidates or suggestions that the text lists for an argument that did not resolve.
const MAX_CANDIDATE_LINES: usize = 30;

/// Everything that one call of a command produced.
pub struct Response {
    pub command: &'static str,
    /// The freshness and precision of the graph. `None` if the command used no graph, if a query failed before it
    /// opened one, or if an action failed.
    pub state: Option<GraphState>,
    pub outcome: Result<Answer, Failure>,
    /// The symbols that the call was about, for the session log. They are not printed.
    pub subjects: CallSubjects,
}

/// The top-level JSON object, which has the same shape for all commands. An answer with `omits_envelope` is printed
/// without it.
#[derive(Default, Serialize)]
struct Envelope<'a> {
    schema_version: &'a str,
    command: &'a str,
    query: &'a str,
    /// One of `ok`, `empty`, `ambiguous`, `not_found` and `error`.
    status: &'a str,
    #[serde(flatten)]
    verdicts: Option<&'a Verdicts>,
    #[serde(flatten)]
    page: Page,
    results: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mermaid: Option<&'a str>,
    /// The symbols that an ambiguous argument matches.
    #[serde(skip_serializing_if = "Option::is_none")]
    candidates: Option<&'a [Row]>,
    /// The symbols with names similar to an argument that matches none.
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestions: Option<&'a [Row]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ErrorFields<'a>>,
    notes: &'a [String],
    blind_spots: &'a [BlindSpot],
    /// The number of blind spots, including those beyond [`MAX_BLIND_SPOTS`].
    blind_spots_total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    graph_state: Option<&'a GraphState>,
}

/// The `error` object of a failed command.
#[derive(Serialize)]
struct ErrorFields<'a> {
    code: FailureCode,
    message: String,
    hint: &'a str,
}

/// What a command writes to each of its two streams.
#[derive(Default)]
pub struct PrintedText {
    pub stdout: String,
    pub stderr: String,
}

impl Response {
    /// Returns a response with no `subjects`. The graph's state is moved out of the answer, if the answer has one.
    pub fn new(command: &'static str, mut outcome: Result<Answer, Failure>) -> Self {
        let state = outcome.as_mut().ok().and_then(|answer| answer.state.take());
        Self { command, state, outcome, subjects: CallSubjects::default() }
    }

    /// Returns the exit code of the process.
    pub fn exit_code(&self) -> u8 {
        self.outcome.as_ref().map_or_else(Failure::exit_code, |answer| answer.exit_code)
    }

    fn blind_spots(&self) -> &[BlindSpot] {
        match &self.outcome {
            Ok(Answer { blind_spots, .. }) | Err(Failure::NotFound { blind_spots, .. }) => blind_spots,
            Err(_) => &[],
        }
    }

    /// Returns the JSON document, on one line.
    pub fn json(&self) -> serde_json::Result<String> {
        let spots = self.blind_spots();
        let leftover_count = spots.iter().filter(|spot| spot.kind == BlindSpotKind::LeftoverUse).count();
        let mut envelope = Envelope {
            schema_version: SCHEMA_VERSION,
            command: self.command,
            blind_spots: &spots[..spots.len().min(MAX_BLIND_SPOTS + leftover_count)],
            blind_spots_total: spots.len(),
            graph_state: self.state.as_ref(),
            ..Envelope::default()
        };
        match &self.outcome {
            Ok(answer) if answer.omits_envelope => return Ok(answer.body.json()?.to_string()),
            Ok(answer) => {
                envelope.verdicts = answer.verdicts.as_ref();
                envelope.status = if answer.page.total == 0 { "empty" } else { "ok" };
                envelope.query = &answer.query;
                envelope.page = answer.page.clone();
                envelope.notes = &answer.notes;
                envelope.results = Some(answer.body.json()?);
                envelope.mermaid = answer.mermaid.as_deref();
            }
            Err(failure) => {
                let (code, hint) = failure.code_and_hint();
                envelope.error = Some(ErrorFields { code, message: failure.to_string(), hint });
                match failure {
                    Failure::Ambiguous { query, candidates } => {
                        envelope.status = "ambiguous";
                        envelope.query = query;
                        envelope.candidates = Some(candidates);
                    }
                    Failure::NotFound { query, suggestions, .. } => {
                        envelope.status = "not_found";
                        envelope.query = query;
                        envelope.suggestions = Some(suggestions);
                    }
                    _ => envelope.status = "error",
                }
            }
        }
        serde_json::to_string(&envelope)
    }

    /// Returns the text for standard output and the text for standard error.
    ///
    /// Standard error gets a failure. It also gets the notes and warnings of a diagram or of an answer with no
    /// headline, since other programs read such output.
    pub fn text(&self, colour: bool) -> PrintedText {
        self.text_with(colour, Brevity::FULL)
    }

    pub(super) fn text_with(&self, colour: bool, brevity: Brevity) -> PrintedText {
        let [mut stdout, mut stderr] = [(); 2].map(|()| TextWriter::with_brevity(colour, brevity));
        match &self.outcome {
            Ok(answer) => self.write_answer(answer, &mut stdout, &mut stderr),
            Err(failure) => {
                write_failure(failure, &mut stderr);
                self.write_warnings(&mut stderr);
            }
        }
        PrintedText { stdout: stdout.finish(), stderr: stderr.finish() }
    }

    fn write_answer(&self, answer: &Answer, stdout: &mut TextWriter, stderr: &mut TextWriter) {
        let state = self.state.as_ref().map(state_line);
        match (&answer.mermaid, &answer.headline) {
            (Some(diagram), _) => stdout.block(diagram),
            (None, Some(headline)) => {
                let mut conclusion = headline.text(self.command, &answer.subject);
                if matches!(headline, Headline::Sentence { .. }) && !answer.blind_spots.is_empty() {
                    conclusion += &format!("; {} not checked", count_with_noun(answer.blind_spots.len(), "place"));
                }
                stdout.headline(&conclusion, state.as_deref().unwrap_or_default());
                answer.body.text(stdout);
            }
            (None, None) => answer.body.text(stdout),
        }
        let is_for_programs = answer.mermaid.is_some() || answer.headline.is_none();
        if is_for_programs && let Some(state) = &state {
            stderr.line(state);
        }
        let footer = if is_for_programs { stderr } else { stdout };
        if let Some(list) = &answer.list
            && let Some(remainder) = list.remainder(footer.shown_count(answer.page.count))
        {
            footer.warning(&remainder);
        }
        if footer.is_shortened {
            footer.warning("note: this text is shortened; any `limit` gives it in full");
        }
        for note in &answer.notes {
            footer.warning(&format!("note: {note}"));
        }
        self.write_warnings(footer);
    }

    /// Writes the first blind spots, and any problem with refreshing or storing the graph.
    fn write_warnings(&self, text: &mut TextWriter) {
        // `write_failure` lists the leftover uses, which say more than the other blind spots of their files.
        let (leftovers, mut spots): (Vec<_>, Vec<_>) =
            self.blind_spots().iter().partition(|spot| spot.kind == BlindSpotKind::LeftoverUse);
        spots.retain(|spot| leftovers.iter().all(|leftover| leftover.file != spot.file));
        for spot in spots.iter().take(MAX_WARNING_LINES) {
            text.warning(&not_checked_line(spot));
        }
        if spots.len() > MAX_WARNING_LINES {
            text.warning(&format!("not checked: {} more; --json lists them", spots.len() - MAX_WARNING_LINES));
        }
        let Some(state) = &self.state else { return };
        for (operation, attempt) in [("refresh", &state.refresh), ("storing the graph", &state.persistence)] {
            match attempt.outcome {
                AttemptOutcome::Failed => text.warning(&format!("{operation} failed: {}", attempt.diagnostic)),
                _ if !attempt.diagnostic.is_empty() => text.warning(&format!("note: {}", attempt.diagnostic)),
                _ => {}
            }
        }
    }
}

/// Writes a failure's message, code and hint, followed by the leftover uses of a name and by candidates or suggestions.
fn write_failure(failure: &Failure, text: &mut TextWriter) {
    let (code, hint) = failure.code_and_hint();
    text.headline(&format!("error: {failure}"), &format!("[{code}]"));
    text.line(&format!("help: {hint}"));
    let leftovers = failure.leftover_uses();
    let shown = text.first_rows(&leftovers);
    for spot in shown {
        text.warning(&format!("still used: {}:{} {}", spot.file, spot.line, spot.message));
    }
    if shown.len() < leftovers.len() {
        text.warning(&format!("still used: {} more; --json lists them", leftovers.len() - shown.len()));
    }
    let rows: &[Row] = match failure {
        Failure::Ambiguous { candidates, .. } => candidates,
        Failure::NotFound { suggestions, .. } if !suggestions.is_empty() => {
            text.line("did you mean:");
            suggestions
        }
        _ => &[],
    };
    let shown = text.shown_count(rows.len().min(MAX_CANDIDATE_LINES));
    text.table(rows[..shown].iter().map(|row| vec![row.stable_id.clone(), row.file_and_line()]));
    if shown < rows.len() {
        text.line(&format!("  and {} more; --json lists them", rows.len() - shown));
    }
}
