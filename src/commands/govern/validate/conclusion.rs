//! Words the verdict on a binding as the first line of the text.

use crate::model::{Verdict, VerdictReason, count_with_noun, json_name};
use crate::rules::predicates::BindingEvaluation;

/// Returns a sentence with the verdict and its cause. Without a verdict, the reason's code follows, under which the
/// manual gives the remedy.
pub fn conclusion(evaluation: &BindingEvaluation) -> String {
    let cause = cause(evaluation.reason);
    let places: usize = evaluation.evidence.matched_relations.iter().map(|relation| relation.locations.len()).sum();
    match evaluation.verdict {
        Verdict::Pass => "the claim holds".to_owned(),
        Verdict::Fail if places > 0 => format!("the claim does not hold, in {}", count_with_noun(places, "place")),
        Verdict::Fail => format!("the claim does not hold: {cause}"),
        Verdict::CannotEvaluate => {
            format!("cannot tell whether the claim holds: {cause} ({})", json_name(&evaluation.reason))
        }
    }
}

fn cause(reason: VerdictReason) -> &'static str {
    match reason {
        VerdictReason::PredicatePassed => "the code agrees with it",
        VerdictReason::PredicateFailed => "the code contradicts it",
        VerdictReason::SymbolNotFound => "a symbol that it names was not found",
        VerdictReason::PackageNotFound => "a package that it names was not found",
        VerdictReason::RelationNotFound => "no such import, call or implementation was found",
        VerdictReason::SymbolAmbiguous => "a name in it has several meanings",
        VerdictReason::GraphMissing => "no graph has been built",
        VerdictReason::GraphInvalid => "the stored graph cannot be used",
        VerdictReason::GraphSchemaUnsupported | VerdictReason::SourcePolicyUnsupported => {
            "another version of gosight built the graph"
        }
        VerdictReason::GraphStale => "the graph is stale",
        VerdictReason::PrecisionInsufficient => "not every package has passed the type checker",
        VerdictReason::AnalysisIncomplete => "code that was not analysed could contradict it",
        VerdictReason::SymbolIdentityUnstable => "the sources are in no module",
        VerdictReason::UnsupportedPredicate => "its predicate is not known",
        VerdictReason::UnsupportedLanguage => "its language is not Go",
        VerdictReason::RepositoryMismatch => "the code reaches outside --repo",
        VerdictReason::InvalidRequest => "the request is malformed",
        VerdictReason::InternalError => "gosight has failed",
    }
}
