//! Evaluates one binding (a claim about the code) against a repository's stored graph, for `gosight validate`.
//!
//! This never builds a graph and writes nothing. The graph must match the sources both before and after the predicate
//! is evaluated, so that an edit made in between cannot go unnoticed. Every error becomes a "cannot evaluate" verdict.

use std::path::Path;

use super::misspelling;
use super::predicates::{self, BindingDiagnostic, BindingEvaluation, DiagnosticCode};
use crate::index::{self, BuildOrigin, Index, StaleInput, StaleInputKind};
use crate::model::{
    Binding, BindingError, Digest, Freshness, GraphState, Progress, ReferenceKind, Verdict, VerdictReason, json_name,
};
use crate::repo::Root;
use crate::{store, syntax};

/// What to validate, and where.
pub struct ValidationRequest<'a> {
    /// The binding, or the reason why it could not be read.
    pub binding: Result<Binding, BindingError>,
    pub working_folder: &'a Path,
    /// The folder that must be the repository's root (`--repo`). If `None`, the root is found from `working_folder`.
    pub required_root: Option<&'a Path>,
    /// Whether to fill in [`ValidationRecord::excerpts`].
    pub wants_excerpts: bool,
}

/// The inputs that a validation has examined. A field keeps its default if the validation ended before reaching it.
#[derive(Default)]
pub struct ValidationRecord {
    /// The repository's root, as an absolute path.
    pub root: String,
    /// A digest of the source files.
    pub source_fingerprint: Option<Digest>,
    pub binding: Option<Binding>,
    pub binding_fingerprint: Option<Digest>,
    pub graph: Option<ExaminedGraph>,
    /// The source line at each location of each matched relation, in order.
    pub excerpts: Vec<String>,
}

/// The stored graph that a validation used.
pub struct ExaminedGraph {
    pub state: GraphState,
    pub origin: BuildOrigin,
}

/// Why a validation ended without a verdict.
struct Undecided {
    reason: VerdictReason,
    diagnostics: Vec<BindingDiagnostic>,
}

impl Undecided {
    fn new(reason: VerdictReason, code: DiagnosticCode, message: impl Into<String>) -> Self {
        Self { reason, diagnostics: vec![BindingDiagnostic::new(code, message)] }
    }

    /// Reports a stale graph, with a diagnostic for each input that has changed since the build.
    fn stale(inputs: Vec<StaleInput>) -> Self {
        let diagnostic = |StaleInput { kind, what }| match kind {
            StaleInputKind::Context => {
                BindingDiagnostic::new(DiagnosticCode::ContextChanged, format!("the build context differs in: {what}"))
            }
            kind => {
                let message = format!("{} since the graph was built", json_name(&kind));
                BindingDiagnostic::new(DiagnosticCode::SourceChanged, message).at(&what, 0)
            }
        };
        Self { reason: VerdictReason::GraphStale, diagnostics: inputs.into_iter().map(diagnostic).collect() }
    }
}

impl From<BindingError> for Undecided {
    fn from(BindingError { reason, message }: BindingError) -> Self {
        Self::new(reason, DiagnosticCode::InvalidBinding, message)
    }
}

impl From<index::Error> for Undecided {
    fn from(error: index::Error) -> Self {
        let reason = match &error {
            index::Error::NoGraph(_) => VerdictReason::GraphMissing,
            index::Error::Store(store::Error::OtherFormat) => VerdictReason::GraphSchemaUnsupported,
            index::Error::Store(store::Error::OtherPolicy) => VerdictReason::SourcePolicyUnsupported,
            index::Error::Store(store::Error::Damaged(_)) => VerdictReason::GraphInvalid,
            index::Error::Store(store::Error::Unwritable(_)) => {
                let message = "the stored graph cannot be read";
                return Self::new(VerdictReason::GraphInvalid, DiagnosticCode::UnusableGraph, message);
            }
            _ => return Self::new(VerdictReason::InternalError, DiagnosticCode::Internal, error.to_string()),
        };
        Self::new(reason, DiagnosticCode::UnusableGraph, format!("{error}; run `gosight build`"))
    }
}

/// Evaluates the request's binding. `record` is filled in step by step, so that a caller which catches a panic can
/// still report what had been examined.
pub fn validate(
    request: ValidationRequest,
    progress: &dyn Progress,
    record: &mut ValidationRecord,
) -> BindingEvaluation {
    match try_validate(request, progress, record) {
        Ok(evaluation) => evaluation,
        Err(Undecided { reason, diagnostics }) => BindingEvaluation::undecided(reason, diagnostics),
    }
}

fn try_validate(
    request: ValidationRequest,
    progress: &dyn Progress,
    record: &mut ValidationRecord,
) -> Result<BindingEvaluation, Undecided> {
    // The repository is recorded even if the binding is invalid, and the other way round. If both are invalid, the
    // binding's error is the one reported.
    let index = open_repository(&request, progress, record);
    let binding = request.binding?;
    record.binding_fingerprint = Some(binding.fingerprint());
    record.binding = Some(binding.clone());
    let index = index?;

    let (snapshot, stale_inputs) = index.inspect()?;
    let graph = &snapshot.graph;
    let examined =
        record.graph.insert(ExaminedGraph { state: snapshot.state.clone(), origin: BuildOrigin::of(graph)? });
    if !stale_inputs.is_empty() {
        return Err(Undecided::stale(stale_inputs));
    }

    let mut evaluation =
        predicates::evaluate(graph, &binding, &index.excluded_files(graph), None).map_err(index::Error::from)?;
    let is_unimported = evaluation.diagnostics.iter().any(|diagnostic| diagnostic.code == DiagnosticCode::NotImported);
    if evaluation.verdict == Verdict::Pass
        && is_unimported
        && let Some(cause) = misspelling::of_unimported(&index, graph, &binding.subject.id)
    {
        let is_package = binding.subject.kind == ReferenceKind::Package;
        let reason = if is_package { VerdictReason::PackageNotFound } else { VerdictReason::SymbolNotFound };
        let diagnostic = BindingDiagnostic::new(DiagnosticCode::UnknownDependency, cause);
        evaluation = BindingEvaluation::undecided(reason, vec![diagnostic]);
    }
    if request.wants_excerpts {
        for location in evaluation.evidence.matched_relations.iter().flat_map(|relation| &relation.locations) {
            let source = index.root.read(&location.path).unwrap_or_default();
            record.excerpts.push(syntax::display_line(&source, location.line));
        }
    }

    let stale_inputs = index.differences_from(graph)?;
    if !stale_inputs.is_empty() {
        examined.state.freshness = Freshness::Stale;
        return Err(Undecided::stale(stale_inputs));
    }
    record.source_fingerprint = Some(snapshot.state.source_fingerprint);
    Ok(evaluation)
}

/// Opens the repository read-only, and records its root and the fingerprint of its sources. If the request has a
/// required root, that folder must be the repository's root and contain every module that a go.work uses.
fn open_repository<'a>(
    request: &ValidationRequest,
    progress: &'a dyn Progress,
    record: &mut ValidationRecord,
) -> Result<Index<'a>, Undecided> {
    let cannot_open = |error| {
        let message = format!("it cannot be opened: {error}");
        Undecided::new(VerdictReason::InvalidRequest, DiagnosticCode::InvalidRepository, message)
    };
    let mismatch =
        |message| Err(Undecided::new(VerdictReason::RepositoryMismatch, DiagnosticCode::InvalidRepository, message));

    let start = match request.required_root {
        Some(root) => request.working_folder.join(root),
        None => request.working_folder.to_owned(),
    };
    let canonical_start = dunce::canonicalize(&start).map_err(cannot_open)?;
    let index = Index::read_only(Root::find(&start).map_err(cannot_open)?, progress)?;
    if request.required_root.is_some() {
        record.root = canonical_start.display().to_string();
        if canonical_start != index.root.path() {
            return mismatch("the root of its module, workspace or checkout is above --repo");
        }
        let workspaces = index.modules(index.files()).workspaces;
        let mut members = workspaces.iter().flat_map(|workspace| workspace.members(&index.root));
        if members.any(|member| !index.root.absolute(&member).starts_with(&canonical_start)) {
            return mismatch("go.work uses a module outside --repo");
        }
    } else {
        record.root = index.root.path().display().to_string();
    }
    record.source_fingerprint = Some(index.files().source_fingerprint());
    Ok(index)
}
