//! The successful result of a command, before it is rendered as text or JSON.

use serde::Serialize;
use serde_json::value::RawValue;

use super::paging::PagedList;
use crate::model::{BlindSpot, GraphState, Verdict};
use crate::render::{Diagram, Headline, TextWriter};
use crate::rules::RuleId;

/// The results of a command, which can be rendered in either output format.
pub trait AnswerBody {
    /// Returns the `results` value of the JSON response.
    fn json(&self) -> serde_json::Result<Box<RawValue>>;
    /// Appends the results to `text`.
    fn text(&self, text: &mut TextWriter);
}

/// How much of a list of results an answer holds.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Page {
    /// The number of results on this page.
    pub count: usize,
    /// The number of results on all pages.
    pub total: usize,
    /// Another page follows.
    pub truncated: bool,
    /// The `--cursor` value that selects the next page. Empty on the last page.
    pub next_cursor: String,
}

/// A command's results, with the headline, notes and caveats that are shown around them.
pub struct Answer {
    /// The argument that the command was asked about, as the user typed it.
    pub query: String,
    /// The display name of what `query` resolved to, such as `store.DB.Get` for `Get`.
    pub subject: String,
    /// The conclusion, for the first line of the text. If `None`, standard output gets only the body, and the notes and
    /// warnings go to standard error.
    pub headline: Option<Headline>,
    pub body: Box<dyn AnswerBody>,
    pub page: Page,
    /// Set if the answer is one page of a list, so that `--limit` decides how many rows it has.
    pub list: Option<PagedList>,
    /// The text is code, a patch, commands or a format for a program, and so is never shortened.
    pub is_verbatim: bool,
    /// A fenced Mermaid diagram, which replaces the headline and the body in the text.
    pub mermaid: Option<String>,
    /// Sentences with information that the rows do not show.
    pub notes: Vec<String>,
    /// The places that could not be analysed, and that could change the answer.
    pub blind_spots: Vec<BlindSpot>,
    /// The freshness and precision of the graph, if an action used one. A query leaves it `None`, and `run_query`
    /// records the state in the response.
    pub state: Option<GraphState>,
    /// The exit code of the process.
    pub exit_code: u8,
    /// The JSON is the body alone, without the usual envelope (the object with `status`, `results` and so on), because
    /// its consumers reject unknown fields.
    pub omits_envelope: bool,
    /// The verdict, for a command that checks rules, such as `check`.
    pub verdicts: Option<Verdicts>,
}

/// The overall verdict of a command that checks rules, and the verdict of each rule.
#[derive(Clone, Debug, Serialize)]
pub struct Verdicts {
    pub outcome: Verdict,
    pub checks: Vec<RuleVerdict>,
}

/// The verdict of one rule.
#[derive(Clone, Debug, Serialize)]
pub struct RuleVerdict {
    pub check: RuleId,
    pub outcome: Verdict,
    /// The number of findings that the rule reported, without the waived ones.
    pub findings: usize,
    pub waived: usize,
}

/// An [`AnswerBody`] made of a serialisable value and the function that writes that value as text.
struct ValueBody<T, F> {
    value: T,
    write: F,
}

impl<T: Serialize, F: Fn(&T, &mut TextWriter)> AnswerBody for ValueBody<T, F> {
    fn json(&self) -> serde_json::Result<Box<RawValue>> {
        serde_json::value::to_raw_value(&self.value)
    }

    fn text(&self, text: &mut TextWriter) {
        (self.write)(&self.value, text);
    }
}

impl Answer {
    /// Returns an answer whose results are a single value. `write` renders that value as text.
    pub fn new<T: Serialize + 'static>(results: T, write: impl Fn(&T, &mut TextWriter) + 'static) -> Self {
        Self {
            query: String::new(),
            subject: String::new(),
            headline: None,
            body: Box::new(ValueBody { value: results, write }),
            page: Page { count: 1, total: 1, ..Page::default() },
            list: None,
            is_verbatim: false,
            mermaid: None,
            notes: Vec::new(),
            blind_spots: Vec::new(),
            state: None,
            exit_code: 0,
            omits_envelope: false,
            verdicts: None,
        }
    }

    /// Returns an answer that holds all of `rows` on one page. `write` renders them as text.
    pub fn unpaged<T: Serialize + 'static>(rows: Vec<T>, write: impl Fn(&Vec<T>, &mut TextWriter) + 'static) -> Self {
        Self { page: Page { count: rows.len(), total: rows.len(), ..Page::default() }, ..Self::new(rows, write) }
    }

    /// Sets the argument as the user typed it, and the display name of what it resolved to.
    pub fn with_subject(self, query: &str, subject: String) -> Self {
        Self { query: query.to_owned(), subject, ..self }
    }

    /// Sets the conclusion, for the first line of the text.
    pub fn headline(self, headline: impl Into<Headline>) -> Self {
        Self { headline: Some(headline.into()), ..self }
    }

    /// Marks the text as one that is never shortened.
    pub fn verbatim(self) -> Self {
        Self { is_verbatim: true, ..self }
    }

    /// Replaces the text by as much of a diagram as Mermaid draws, unless `diagram` is `None`.
    pub fn with_diagram(self, diagram: Option<Diagram>) -> Self {
        let Some(mut diagram) = diagram else { return self };
        let note = diagram.cut_to_fit();
        Self { mermaid: Some(diagram.text()), ..self }.with_note(note)
    }

    /// Makes the JSON the body alone, without the envelope.
    pub fn without_envelope(self) -> Self {
        Self { omits_envelope: true, ..self }
    }

    /// Records the state of the graph that an action used.
    pub fn state(self, state: GraphState) -> Self {
        Self { state: Some(state), ..self }
    }

    /// Appends a note, unless it is `None`.
    pub fn with_note(mut self, note: Option<String>) -> Self {
        self.notes.extend(note);
        self
    }

    /// Appends blind spots: places that could not be analysed.
    pub fn with_blind_spots(mut self, spots: Vec<BlindSpot>) -> Self {
        self.blind_spots.extend(spots);
        self
    }
}
