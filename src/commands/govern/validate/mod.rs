//! `gosight validate`: gives the verdict on one binding, which is a claim about the code in JSON, such as "package
//! `web` imports package `store`".
//!
//! `rules::validation` evaluates the binding. The answer is always a [`Document`], even for a usage error or a panic.

mod conclusion; // the first line of the text
mod document; // the answer's JSON format and its text

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::Args;

use self::document::Document;
use crate::commands::shared::{Answer, read_input};
use crate::commands::{Action, CallContext, Failure, ROOT_PATH};
use crate::model::{Binding, BindingError, MAX_BINDING_SIZE, VerdictReason};
use crate::render::Headline;
use crate::repo::text;
use crate::rules::predicates::{BindingDiagnostic, BindingEvaluation, DiagnosticCode};
use crate::rules::validation::{self, ValidationRecord, ValidationRequest};

/// Say whether one claim about the code holds, does not hold, or cannot be evaluated
///
/// The claim is a `gograph.binding.v1` document, and with --json the answer is always one `gograph.validation.v1`. It never builds and writes nothing. Exits 0, 1 or 2, in that order.
#[derive(Args)]
pub struct Validate {
    /// The repository's root
    #[arg(id = ROOT_PATH, long = "repo", value_name = "PATH")]
    repo: Option<PathBuf>,
    /// The binding
    #[arg(long, value_name = "JSON", allow_hyphen_values = true, required_unless_present = "binding_file")]
    binding_json: Option<String>,
    /// A file with the binding, or on the command line `-` for standard input
    #[arg(long, value_name = "FILE", conflicts_with = "binding_json")]
    binding_file: Option<PathBuf>,
}

/// Returns a "cannot evaluate" result with a single diagnostic.
fn undecided(reason: VerdictReason, code: DiagnosticCode, message: &str) -> BindingEvaluation {
    BindingEvaluation::undecided(reason, vec![BindingDiagnostic::new(code, message)])
}

/// Runs `evaluate` and returns its result as a document. A panic is reported in the document as an internal error.
fn answer(evaluate: impl FnOnce(&mut ValidationRecord) -> BindingEvaluation) -> Answer {
    let started_at = SystemTime::now();
    let mut record = ValidationRecord::default();
    let evaluation = catch_unwind(AssertUnwindSafe(|| evaluate(&mut record))).unwrap_or_else(|_| {
        undecided(VerdictReason::InternalError, DiagnosticCode::Internal, "gosight failed, by a fault of its own")
    });
    let (verdict, headline) = (evaluation.verdict, Headline::sentence(conclusion::conclusion(&evaluation), "", ""));
    let document = Document::new(started_at, record, evaluation);
    Answer { exit_code: verdict.exit_code(), ..Answer::new(document, Document::write) }
        .without_envelope()
        .headline(headline)
}

/// Returns the text of a file in UTF-8 or UTF-16, or of standard input if `path` is `-`.
fn read_binding_file(path: &Path, context: &CallContext) -> Result<String, BindingError> {
    // Allow for UTF-16, which takes two bytes for most characters, and for a byte order mark.
    let read = read_input(&context.working_folder, path, context.caller(), 2 * MAX_BINDING_SIZE as u64 + 4);
    let bytes = read.map_err(|error| BindingError::invalid(format!("the binding's file cannot be read: {error}")))?;
    text::decode(&bytes).map_err(|line| BindingError::invalid(format!("line {line} of the binding is not UTF-8")))
}

impl Validate {
    /// Reads and decodes the binding that `--binding-file` or `--binding-json` gives.
    fn binding(&self, context: &CallContext) -> Result<Binding, BindingError> {
        match &self.binding_file {
            Some(path) => Binding::decode(&read_binding_file(path, context)?),
            None => Binding::decode(self.binding_json.as_deref().unwrap_or_default()),
        }
    }
}

impl Action for Validate {
    fn on_failure(failure: Failure) -> Result<Answer, Failure> {
        Ok(answer(|_| undecided(VerdictReason::InvalidRequest, DiagnosticCode::InvalidUsage, &failure.to_string())))
    }

    fn run(&self, context: &CallContext) -> Result<Answer, Failure> {
        Ok(answer(|record| {
            let request = ValidationRequest {
                binding: self.binding(context),
                working_folder: &context.working_folder,
                required_root: self.repo.as_deref(),
                wants_excerpts: !context.wants_json,
            };
            validation::validate(request, context.progress, record)
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_internal_error() {
        let answer = answer(|_| panic!("a fault"));
        let document: serde_json::Value = serde_json::from_str(answer.body.json().unwrap().get()).unwrap();
        assert_eq!((answer.exit_code, &document["evaluation"]["reason"]), (2, &"internal_error".into()));
    }
}
