//! Plans a refactoring, or makes it. [`plan`] lists the lines that must change, on all platforms and tag sets, and the
//! code that could not be checked. [`make`] writes the new text, in memory; `edit` says how.
//!
//! Planning makes a *trial edit* in memory, the smallest edit of the requested kind, and lists the errors that the type
//! checker then finds. The references and method sets in the code graph add the uses that an earlier error would hide,
//! and show which methods must change together.

mod additions; // adds an interface method or a struct field
mod compile_error; // turns a compile error into a place to edit
mod context; // the files, graphs and type checker that planning uses
mod edit; // makes the edit itself, with the Go helper
mod error; // why a refactoring is refused
mod hidden_uses; // uses that the type checker does not report
mod note; // the remarks that accompany the steps
mod plan; // the finished plan, and its patch
mod plan_builder; // collects places and notes into a plan
mod platform_graphs; // queries several platforms' graphs as one
mod removal; // removes or moves a declaration
mod rename; // renames a declaration
mod signature; // changes parameters or results
#[cfg(test)]
mod tests;

pub use edit::{Conflict, Edit, EditRequest, NewSignature, Outcome, Remark, Todo, TodoKind, make};
pub use error::{Error, Result};
pub use note::{NoteTopic, PlanNote};
pub use plan::{PlanStep, RefactoringPlan};
pub use platform_graphs::StepGroup;

use self::context::RefactorContext;
use crate::graph::Resolver;
use crate::project::Project;

/// A change to one symbol. If an optional name is omitted, the plan is valid for any name that is not taken.
#[derive(Clone, Copy, Debug)]
pub enum Refactoring<'a> {
    Rename {
        to: Option<&'a str>,
    },
    /// A change to the parameters or results of a function, a method, or a declaration with a function type. `to` is
    /// the new signature, such as `(ctx context.Context) error`; without it, the plan is valid for any.
    Signature {
        to: Option<&'a str>,
    },
    Remove,
    /// Adds a method to an interface.
    AddMethod {
        name: Option<&'a str>,
    },
    /// Adds a field to a struct.
    AddField {
        name: Option<&'a str>,
    },
    /// Moves a declaration to the package `to`, which may be the folder or import path of a new package.
    Move {
        to: &'a str,
    },
}

/// Plans a refactoring of the symbol that `query` names, even if only another platform declares it. With
/// `exact_only`, a method changes with an interface only if the code uses the method's type as that interface.
pub fn plan(
    project: &Project,
    resolver: &Resolver,
    query: &str,
    refactoring: Refactoring,
    exact_only: bool,
) -> Result<RefactoringPlan> {
    let _span = tracing::info_span!("plan", query, ?refactoring).entered();
    if let Refactoring::Rename { to: Some(name) }
    | Refactoring::AddMethod { name: Some(name) }
    | Refactoring::AddField { name: Some(name) } = refactoring
        && !rename::is_identifier(name)
    {
        return Err(Error::NotAnIdentifier(name.to_owned()));
    }
    let mut context = RefactorContext::new(project, exact_only)?;
    let subject = context.resolve_subject(resolver, query)?;
    let builder = match refactoring {
        Refactoring::Rename { to } => rename::plan_rename(&mut context, &subject, to, rename::TrialCheck::Run)?,
        Refactoring::Signature { to: None } => signature::plan_signature(&mut context, &subject)?,
        Refactoring::Signature { to: Some(to) } => edit::plan_signature(
            &mut context,
            resolver,
            NewSignature { function: query, to, ..NewSignature::default() },
        )?,
        Refactoring::Remove => removal::plan_remove(&mut context, &subject)?,
        Refactoring::AddMethod { name } => additions::plan_add_method(&mut context, &subject, name)?,
        Refactoring::AddField { name } => additions::plan_add_field(&mut context, &subject, name)?,
        Refactoring::Move { to } => removal::plan_move(&mut context, &subject, resolver, to)?,
    };
    builder.finish(&context, subject.id)
}
