//! Makes a refactoring: the edit itself, where a plan only lists its places.
//!
//! gosight finds what must change, with the queries that plans use. The Go helper, which has typed syntax trees, writes
//! the new text (go-helper/refactor). That text is then type-checked in memory on every platform that it affects.
//! Nothing is written until [`Edit::write`].

mod conversation; // runs the helper, and answers its questions
mod mentions; // strings, comments and other files that spell an old name
mod outcome; // the finished edit, with its conflicts and todos
mod protocol; // the messages to and from the helper
mod review; // type-checks the edit, and finds what a person must look at
mod subjects; // resolves the user's arguments
mod writing; // writes the files

pub use outcome::{Conflict, Edit, Outcome, Remark, Todo, TodoKind};

use self::protocol::{HelperResult, Replacement, Request, Subject};
use super::context::{RefactorContext, RefactoredSymbol};
use super::plan_builder::PlanBuilder;
use super::platform_graphs::{PlanLocation, PlanSite, StepGroup};
use super::rename::TrialCheck;
use super::{Error, Result, additions, rename};
use crate::graph::Resolver;
use crate::index;
use crate::model::{BlindSpot, BlindSpotKind, Precision, SymbolId, base_name};
use crate::project::Project;
use crate::verify::{CheckReport, NameChange};

/// A refactoring, with its arguments as the user typed them.
#[derive(Clone, Copy, Debug)]
pub enum EditRequest<'a> {
    /// Renames a symbol or a package.
    Rename {
        subject: &'a str,
        to: &'a str,
    },
    Signature(NewSignature<'a>),
    /// Moves symbols and files to the package `to`. With `forward`, aliases and wrappers stay behind.
    Move {
        subjects: &'a [String],
        to: &'a str,
        forward: bool,
    },
    /// Removes symbols and packages, with all that only they use. That includes exported API only if
    /// `main_is_only_root`.
    Remove {
        subjects: &'a [String],
        main_is_only_root: bool,
    },
    /// Adds `method`, such as `Flush() error`, to an interface.
    AddMethod {
        interface: &'a str,
        method: &'a str,
        imports: &'a [String],
    },
    /// Replaces the expressions that match `from`. Without `to`, it only finds them. Each of `vars` is `x, y TYPE`.
    Rewrite {
        from: &'a str,
        to: Option<&'a str>,
        vars: &'a [String],
        imports: &'a [String],
    },
}

/// New parameters and results for a function.
#[derive(Clone, Copy, Debug, Default)]
pub struct NewSignature<'a> {
    pub function: &'a str,
    /// Such as `(ctx context.Context, id string) error`.
    pub to: &'a str,
    /// The arguments for new parameters, each as `NAME=EXPR`.
    pub args: &'a [String],
    /// Whether a caller with no variable for a new parameter gains that parameter too.
    pub thread: bool,
    /// The symbols and packages whose signatures threading leaves as they are.
    pub stops: &'a [String],
    /// The paths that package names in `to` and `args` may mean.
    pub imports: &'a [String],
}

/// Makes a refactoring in memory, and type-checks it. A conflict is no error: it is in the [`Edit`].
pub fn make(project: &Project, resolver: &Resolver, request: EditRequest) -> Result<Edit> {
    let _span = tracing::info_span!("refactor").entered();
    let context = &mut RefactorContext::new(project, false)?;
    require_types(project)?;
    let helper_request = match request {
        EditRequest::Rename { subject, to } => return make_rename(context, resolver, subject, to),
        EditRequest::Signature(signature) => signature_request(context, resolver, signature)?,
        EditRequest::Move { subjects, to, forward } => Request {
            kind: "move",
            subjects: resolve_all(context, resolver, subjects)?,
            to: subjects::destination_folder(context, resolver, to)?,
            forward,
            ..Request::default()
        },
        EditRequest::Remove { subjects, main_is_only_root } => {
            let subjects = resolve_all(context, resolver, subjects)?;
            Request { kind: "remove", subjects, main_is_only_root, ..Request::default() }
        }
        EditRequest::AddMethod { interface, method, imports } => {
            let subject = context.resolve_subject(resolver, interface)?;
            Request {
                kind: "add_method",
                implementers: additions::all_types_needing_method(context, &subject)?,
                subjects: vec![Subject::Symbol(subject.id)],
                to: method.to_owned(),
                imports,
                ..Request::default()
            }
        }
        EditRequest::Rewrite { from, to, vars, imports } => {
            let to = to.unwrap_or_default().to_owned();
            Request { kind: "rewrite", from, to, vars, imports, ..Request::default() }
        }
    };
    let result = conversation::run_helper(context, &helper_request)?;
    review::review(context, request, result, None)
}

/// Returns the plan of a signature change whose new signature is known: the places that [`make`] would edit.
pub(super) fn plan_signature(
    context: &mut RefactorContext,
    resolver: &Resolver,
    signature: NewSignature,
) -> Result<PlanBuilder> {
    require_types(context.project)?;
    let request = signature_request(context, resolver, signature)?;
    let mut result = conversation::run_helper(context, &request)?;
    let mut places = Vec::new();
    for step in std::mem::take(&mut result.steps) {
        places.push((step.kind.unwrap_or(StepGroup::Call), Remark::from(&step)));
    }
    let edit = review::review(context, EditRequest::Signature(signature), result, None)?;
    places.extend(edit.conflicts.into_iter().map(|conflict| (StepGroup::Conflict, conflict.remark)));
    let to_site = |(group, remark): (StepGroup, Remark)| {
        let file = context.source_set.file(&remark.file)?;
        Some(PlanLocation::in_source_file(&context.source_set, file, remark.pos()).into_site(group, remark.message))
    };
    let to_blind_spot =
        |Remark { file, line, message, .. }| BlindSpot { kind: BlindSpotKind::DegradedPackage, file, line, message };
    Ok(PlanBuilder {
        sites: places.into_iter().filter_map(to_site).collect(),
        notes: edit.plan_notes.into_iter().map(|(_, note)| note).collect(),
        changing_symbols: edit.changed_symbols,
        check: Some(CheckReport {
            inconclusive_spots: edit.unchecked.into_iter().map(to_blind_spot).collect(),
            blind_spots: edit.blind_spots,
            checked_targets: edit.checked_targets,
            ..Default::default()
        }),
        ..PlanBuilder::default()
    })
}

/// Fails if the project's graph was built from syntax alone.
fn require_types(project: &Project) -> Result<()> {
    if project.graph().catalog.precision == Precision::Ast {
        let cause = "the graph was built from syntax alone; run `gosight build`".to_owned();
        return Err(index::Error::NoChecker(cause).into());
    }
    Ok(())
}

fn resolve_all(context: &mut RefactorContext, resolver: &Resolver, queries: &[String]) -> Result<Vec<Subject>> {
    let mut resolved = Vec::new();
    for query in queries {
        let subject = subjects::resolve(context, resolver, query)?;
        if !resolved.contains(&subject) {
            resolved.push(subject);
        }
    }
    Ok(resolved)
}

fn signature_request<'a>(
    context: &mut RefactorContext,
    resolver: &Resolver,
    NewSignature { function, to, args, thread, stops, imports }: NewSignature<'a>,
) -> Result<Request<'a>> {
    Ok(Request {
        kind: "signature",
        subjects: vec![Subject::Symbol(context.resolve_subject(resolver, function)?.id)],
        to: to.to_owned(),
        args,
        thread,
        stops: resolve_all(context, resolver, stops)?,
        imports,
        ..Request::default()
    })
}

fn make_rename(context: &mut RefactorContext, resolver: &Resolver, query: &str, to: &str) -> Result<Edit> {
    if !rename::is_identifier(to) {
        return Err(Error::NotAnIdentifier(to.to_owned()));
    }
    let request = EditRequest::Rename { subject: query, to };
    match subjects::resolve(context, resolver, query)? {
        Subject::File(path) => Err(Error::Usage(format!("rename takes a symbol or a package, and {path} is a file"))),
        Subject::Package(path) => {
            let subjects = vec![Subject::Package(path.clone())];
            let helper_request = Request { kind: "rename_package", subjects, to: to.to_owned(), ..Request::default() };
            let result = conversation::run_helper(context, &helper_request)?;
            review::review(context, request, result, Some(NameChange { old: base_name(&path), new: to }))
        }
        Subject::Symbol(_) => {
            let subject = context.resolve_subject(resolver, query)?;
            // The graphs nearly always have every identifier, so a trial is needed only after a refusal.
            let edit = rename_symbol(context, request, &subject, to, TrialCheck::Skip)?;
            if edit.conflicts.is_empty() {
                return Ok(edit);
            }
            rename_symbol(context, request, &subject, to, TrialCheck::Run)
        }
    }
}

/// Takes the edits from the plan of the rename, and has the helper format them.
fn rename_symbol(
    context: &mut RefactorContext,
    request: EditRequest,
    subject: &RefactoredSymbol,
    to: &str,
    trial: TrialCheck,
) -> Result<Edit> {
    let plan = rename::plan_rename(context, subject, Some(to), trial)?;
    let mut refusal = Edit::default();
    for PlanSite { location, reason, .. } in plan.sites.iter().filter(|site| site.group == StepGroup::Conflict) {
        let is_tied = plan.dependency_ties.iter().any(|tie| tie.path_and_pos() == location.path_and_pos());
        let next_step = if is_tied {
            "keep this name, and add a member with the new name beside it"
        } else {
            "choose another name, or change this place first"
        };
        refusal.refuse(Remark::new(&location.path, location.pos, reason), next_step);
    }
    if !refusal.conflicts.is_empty() {
        return Ok(refusal.finished());
    }
    let mut replacements = Vec::new();
    for (file, edits) in plan.edits {
        for edit in edits {
            replacements.push(Replacement {
                file: file.clone(),
                start: edit.bytes.start,
                end: edit.bytes.end,
                text: edit.text,
            });
        }
    }
    let subjects = plan.changing_symbols.iter().cloned().map(Subject::Symbol).collect();
    let formatted =
        conversation::run_helper(context, &Request { kind: "rename", subjects, replacements, ..Request::default() })?;
    let others = plan.changing_symbols.into_iter().filter(|id| *id != subject.id);
    let changed_symbols: Vec<SymbolId> = [subject.id.clone()].into_iter().chain(others).collect();
    let name_change = NameChange { old: subject.id.identifier(), new: to };
    let mut edit = review::review(context, request, HelperResult { changed_symbols, ..formatted }, Some(name_change))?;
    review::add_plan_notes(context, &mut edit, plan.notes)?;
    Ok(edit)
}
