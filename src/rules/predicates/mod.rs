//! Evaluates a binding: a claim about the code, made of a predicate, a subject and often an object, such as "package
//! `web` imports package `store`".
//!
//! The verdict is pass, fail or "cannot evaluate", and rests only on the files that the graph has analysed. If a blind
//! spot (another platform's file, assembly, a linkname, reflection) could contradict the result, the binding cannot be
//! evaluated. The code inside dependencies is not examined.

mod arguments; // the predicate about a call's arguments
mod diagnostic_code; // the codes of the diagnostics
mod existence; // the predicates that one declaration, import, call or method set proves
mod resolve; // finds the package or symbol that a binding names
mod sites; // the predicates that every import or call must satisfy

use serde::Serialize;

use crate::graph;
use crate::graph::sources::{self, Sources};
use crate::model::{
    AnalysisMode, Binding, BlindSpot, BlindSpotKind, DeclKind, ExcludedFile, FileId, Pos, Precision, Predicate,
    ReferenceKind, Verdict, VerdictReason,
};
use crate::store::{self, Graph};

pub use diagnostic_code::DiagnosticCode;

/// A position in a file of the repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct EvidenceLocation {
    pub path: String,
    pub line: u32,
    pub column: u32,
}

impl EvidenceLocation {
    fn new(graph: &Graph, file: FileId, Pos { line, column }: Pos) -> Self {
        Self { path: graph.file(file).path.clone(), line, column }
    }
}

/// The package or symbol that a binding's subject or object names.
#[derive(Clone, Debug, Serialize)]
pub struct ResolvedReference {
    pub kind: ReferenceKind,
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol_kind: Option<DeclKind>,
    pub locations: Vec<EvidenceLocation>,
}

/// How the subject of a relation uses its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RelationKind {
    Calls,
    Implements,
    Imports,
    /// Uses a function as a value, without calling it.
    References,
}

/// How a relation was established.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Classification {
    /// An interface call that may reach the object, by class hierarchy analysis (CHA).
    ChaPossibleTarget,
    /// An import declaration.
    Direct,
    /// A static call, a reference or a method set that the type checker resolved.
    ResolvedStatic,
}

/// A relation in the code that proves a binding, or that violates it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct MatchedRelation {
    pub kind: RelationKind,
    /// The package or symbol that imports, calls, refers to or implements `object_id`. For a violation, this is the
    /// offending code, and the binding's own subject is `object_id`.
    pub subject_id: String,
    pub object_id: String,
    pub classification: Classification,
    pub locations: Vec<EvidenceLocation>,
    /// The forbidden value that the call passes. Empty unless the binding forbids values.
    #[serde(skip)]
    pub value: String,
}

/// The facts that a verdict rests on.
#[derive(Clone, Debug, Default, Serialize)]
pub struct BindingEvidence {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved_subject: Option<ResolvedReference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved_object: Option<ResolvedReference>,
    pub matched_relations: Vec<MatchedRelation>,
}

/// A diagnostic that prevents a verdict or qualifies it. It never quotes source code or settings.
#[derive(Clone, Debug)]
pub struct BindingDiagnostic {
    pub code: DiagnosticCode,
    pub message: String,
    /// The file that the diagnostic is about, or empty.
    pub path: String,
    /// The line in that file, or 0.
    pub line: u32,
}

impl BindingDiagnostic {
    pub fn new(code: DiagnosticCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), path: String::new(), line: 0 }
    }

    /// Returns the diagnostic with its file and line set.
    pub fn at(self, path: &str, line: u32) -> Self {
        Self { path: path.to_owned(), line, ..self }
    }

    /// Converts a blind spot. Its message must quote only names, and no other source text.
    fn of(spot: BlindSpot) -> Self {
        Self::new(DiagnosticCode::BlindSpot(spot.kind), spot.message).at(&spot.file, spot.line)
    }
}

/// The result of evaluating a binding.
#[derive(Clone, Debug)]
pub struct BindingEvaluation {
    pub verdict: Verdict,
    pub reason: VerdictReason,
    pub diagnostics: Vec<BindingDiagnostic>,
    pub evidence: BindingEvidence,
}

impl BindingEvaluation {
    /// Returns the result for a binding that cannot be evaluated.
    pub fn undecided(reason: VerdictReason, diagnostics: Vec<BindingDiagnostic>) -> Self {
        Self { verdict: Verdict::CannotEvaluate, reason, diagnostics, evidence: BindingEvidence::default() }
    }
}

/// Why a predicate does not pass.
enum NotPassed {
    Fail(VerdictReason),
    /// The binding cannot be evaluated, and the diagnostics say why.
    Undecided(VerdictReason, Vec<BindingDiagnostic>),
    /// The graph could not be read, so there is no verdict at all.
    Graph(graph::Error),
}

impl From<store::Error> for NotPassed {
    fn from(error: store::Error) -> Self {
        Self::Graph(error.into())
    }
}

impl From<graph::Error> for NotPassed {
    fn from(error: graph::Error) -> Self {
        Self::Graph(error)
    }
}

/// The result of a step of evaluation. `Ok` from the last step means that the binding passes.
type StepResult<T = ()> = Result<T, NotPassed>;

/// The state of evaluating one binding on one graph.
struct Evaluator<'g> {
    graph: &'g Graph,
    binding: &'g Binding,
    sources: Sources<'g>,
    /// The files that the graph's build constraints exclude.
    excluded_files: &'g [ExcludedFile],
    /// Graphs for other platforms. See [`evaluate`].
    other_platforms: Option<&'g [Graph]>,
    evidence: BindingEvidence,
    diagnostics: Vec<BindingDiagnostic>,
}

/// Evaluates a binding on a graph. `excluded_files` lists the files that the graph's build constraints exclude.
///
/// If `other_platforms` is `Some`, a predicate about every call or import also applies to the excluded files, using
/// those graphs where it needs types.
pub fn evaluate(
    graph: &Graph,
    binding: &Binding,
    excluded_files: &[ExcludedFile],
    other_platforms: Option<&[Graph]>,
) -> graph::Result<BindingEvaluation> {
    let (sources, evidence, diagnostics) =
        (Sources::new(graph, excluded_files)?, BindingEvidence::default(), Vec::new());
    let mut evaluator = Evaluator { graph, binding, sources, excluded_files, other_platforms, evidence, diagnostics };
    let (verdict, reason) = match evaluator.decide() {
        Ok(()) => (Verdict::Pass, VerdictReason::PredicatePassed),
        Err(NotPassed::Fail(reason)) => (Verdict::Fail, reason),
        Err(NotPassed::Undecided(reason, diagnostics)) => {
            evaluator.diagnostics.extend(diagnostics);
            (Verdict::CannotEvaluate, reason)
        }
        Err(NotPassed::Graph(error)) => return Err(error),
    };
    evaluator.evidence.matched_relations.sort();
    evaluator.evidence.matched_relations.dedup();
    Ok(BindingEvaluation { verdict, reason, diagnostics: evaluator.diagnostics, evidence: evaluator.evidence })
}

impl Evaluator<'_> {
    fn decide(&mut self) -> StepResult {
        self.check_graph()?;
        match self.binding.predicate {
            Predicate::SymbolExists => self.symbol_exists(),
            Predicate::PackageImports => self.package_imports(),
            Predicate::CallEdgeExists => self.call_edge_exists(),
            Predicate::TypeImplements => self.type_implements(),
            Predicate::ImportsOnlyFrom => self.imports_only_from(),
            Predicate::CallersOnlyFrom => self.callers_only_from(),
            Predicate::CallArgConstant => self.call_arg_constant(),
        }
    }

    /// Checks that the graph has stable ids, is complete, and is as precise as the binding requires.
    fn check_graph(&self) -> StepResult {
        let catalog = &self.graph.catalog;
        let mut references = [&self.binding.subject].into_iter().chain(&self.binding.object);
        let is_moduleless = |id: &str| id == "_" || id.starts_with("_/") || id.starts_with("_::");
        if catalog.modules.iter().all(|module| module.path.is_empty())
            || references.any(|reference| is_moduleless(&reference.id))
        {
            let diagnostic = BindingDiagnostic::new(
                DiagnosticCode::NoModule,
                "no go.mod gives these sources a path, so their ids are made up",
            );
            return Err(NotPassed::Undecided(VerdictReason::SymbolIdentityUnstable, vec![diagnostic]));
        }
        if !catalog.is_complete() {
            let diagnostic = |spot: BlindSpot| {
                BindingDiagnostic::new(DiagnosticCode::UnreadFile, "it cannot be read or parsed").at(&spot.file, 0)
            };
            let diagnostics = sources::incomplete_spots(self.graph).into_iter().map(diagnostic).collect();
            return Err(NotPassed::Undecided(VerdictReason::AnalysisIncomplete, diagnostics));
        }
        if self.binding.required_precision == AnalysisMode::Precise && catalog.precision != Precision::Precise {
            return Err(NotPassed::Undecided(VerdictReason::PrecisionInsufficient, self.imprecision()));
        }
        Ok(())
    }

    /// Returns the reasons why the graph is not fully type-checked. Empty if it is.
    fn imprecision(&self) -> Vec<BindingDiagnostic> {
        let diagnostic =
            |message: &str| BindingDiagnostic::new(DiagnosticCode::BlindSpot(BlindSpotKind::DegradedPackage), message);
        match self.graph.catalog.precision {
            Precision::Precise => Vec::new(),
            Precision::Ast => vec![diagnostic("the graph was built with --ast; run `gosight build`")],
            Precision::Fallback => vec![diagnostic("no package passed the type checker; `gosight stats` says why")],
            Precision::Partial => {
                let degraded = sources::imprecise_spots(self.graph).into_iter();
                let message = "its package did not pass the type checker; `gosight stats` says why";
                degraded.map(|spot| diagnostic(message).at(&spot.file, 0)).collect()
            }
        }
    }

    /// Returns the failures of type checking. A graph that was built with `--ast` has none, since no check was tried.
    /// After such a failure the graph can prove that something exists, but not that it is absent.
    fn type_check_failures(&self) -> Vec<BindingDiagnostic> {
        if self.graph.catalog.precision == Precision::Ast { Vec::new() } else { self.imprecision() }
    }

    /// Returns the outcome when something is not found: a failure, unless a blind spot or a type error could hide it.
    fn not_found(&self, reason: VerdictReason, blind_spots: Vec<BindingDiagnostic>) -> NotPassed {
        let blind_spots = [self.type_check_failures(), blind_spots].concat();
        if blind_spots.is_empty() { NotPassed::Fail(reason) } else { NotPassed::Undecided(reason, blind_spots) }
    }

    /// Returns a diagnostic for an excluded file. `what` says why the file matters, such as "it imports it".
    fn excluded_file_diagnostic(&self, file: FileId, line: u32, what: &str) -> BindingDiagnostic {
        let message = format!("{what}, but build constraints leave it out");
        BindingDiagnostic::new(DiagnosticCode::BlindSpot(BlindSpotKind::ExcludedFile), message)
            .at(&self.graph.file(file).path, line)
    }
}
