//! The rows, the notes and the headline of a refactoring's plan. Each row is a step: a place that the refactoring
//! breaks, or a conflict that prevents it.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::model::count_with_noun;
use crate::refactor::{NoteTopic, PlanNote, PlanStep, RefactoringPlan, StepGroup};
use crate::render::{ExtraFields, Headline, Row, list_sentence};
use crate::store::Graph;
use crate::verify::CheckedTarget;

/// The extra fields of a step's row.
#[derive(Serialize)]
pub struct StepFields {
    pub group: StepGroup,
    reason: String,
    /// The place needs an edit. If false, the place compiles again once the other steps are done.
    pub edit: bool,
    /// The step is to implement a method in a mock or in test code.
    mock: bool,
    /// The first platform that the step was found for.
    platform: String,
    /// The line where the call or literal begins. The row's own line is the one that the compiler reports, which may be
    /// the last line of the call or literal.
    pub start_line: u32,
    /// `platform` is not the platform of the graph.
    #[serde(skip)]
    is_on_other_platform: bool,
}

impl ExtraFields for StepFields {
    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if matches!(self.group, StepGroup::Conflict | StepGroup::Convert) {
            notes.push(self.reason.clone());
        }
        if self.reason.ends_with(" and not used") || self.reason.starts_with("declared and not used") {
            notes.push("left unused".to_owned());
        }
        if self.mock {
            notes.push("mock".to_owned());
        }
        if self.is_on_other_platform {
            notes.push(self.platform.clone());
        }
        notes
    }
}

pub fn step_row(graph: &Graph, step: PlanStep) -> Row<StepFields> {
    let row = Row::from(step.located);
    let mock = step.group == StepGroup::Implement && row.is_mock();
    row.with_extra(StepFields {
        group: step.group,
        reason: step.reason,
        edit: step.needs_edit,
        mock,
        platform: step.platform.to_string(),
        start_line: step.start_line,
        is_on_other_platform: step.platform != graph.catalog.target,
    })
}

/// Returns a summary that counts the conflicts, the edits, the steps that are not proved, and the steps
/// that need no edit of their own.
pub fn headline(rows: &[Row<StepFields>]) -> Headline {
    let edits: Vec<_> = rows.iter().filter(|row| row.extra.edit && row.extra.group != StepGroup::Conflict).collect();
    let files = edits.iter().map(|row| &row.file).collect::<BTreeSet<_>>().len();
    let mut predicate = format!("takes {} in {}", count_with_noun(edits.len(), "edit"), count_with_noun(files, "file"));
    let conflicts = rows.iter().filter(|row| row.extra.group == StepGroup::Conflict).count();
    if conflicts > 0 {
        predicate = format!("is blocked by {}, and {predicate}", count_with_noun(conflicts, "conflict"));
    }
    let possible = rows.iter().filter(|row| !row.is_exact()).count();
    if possible > 0 {
        predicate += &format!(", {possible} of them not proved");
    }
    let fixed_by_other_edits = rows.iter().filter(|row| !row.extra.edit).count();
    if fixed_by_other_edits > 0 {
        predicate +=
            &format!("; this also fixes {} to an interface", count_with_noun(fixed_by_other_edits, "assignment"));
    }
    Headline::about_subject(predicate)
}

/// Returns a plan's notes as sentences, followed by how much of the change was type-checked.
pub fn notes(plan: &RefactoringPlan) -> Vec<String> {
    let mut notes: Vec<_> = plan.notes.iter().map(sentence).collect();
    match &plan.type_check {
        Some(check) => {
            notes.push(type_check_summary(&check.targets));
            if let Some(reason) = &check.inconclusive_reason {
                notes.push(format!("rows may be missing: {reason}"));
            }
        }
        None => {
            notes.push("the change was not type-checked, so the rows are only the references that are known".to_owned())
        }
    }
    notes
}

/// Returns a sentence that says how many packages were type-checked for each build target.
pub fn type_check_summary(checked: &[CheckedTarget]) -> String {
    let counts: Vec<_> = checked
        .iter()
        .map(|CheckedTarget { target, folder_count }| {
            format!("{} for {target}", count_with_noun(*folder_count, "package"))
        })
        .collect();
    if counts.is_empty() {
        "nothing that the type checker reads has changed".to_owned()
    } else {
        format!("type-checked {}", counts.join(", "))
    }
}

/// Reports whether a note warns of code that still compiles, and may act differently.
pub fn is_about_run_time(note: &PlanNote) -> bool {
    use NoteTopic::*;
    match note {
        PlanNote::List(topic, _) => matches!(
            topic,
            ShiftedConstants
                | ReboundUses
                | TypeNameReaders
                | LostInterfaces
                | GainedInterfaces
                | AssertionsThatStop
                | AssertionsThatStart
                | UnnamedStructAssertions
        ),
        PlanNote::WellKnownMethod { .. } | PlanNote::EncodedName | PlanNote::TestRole { .. } => true,
        PlanNote::UsesOfCopy(_) | PlanNote::KeyedLiteralsCompile | PlanNote::NewPackage(_) => false,
    }
}

pub fn sentence(note: &PlanNote) -> String {
    match note {
        PlanNote::List(topic, items) => list_sentence(lead(*topic), items.iter().cloned()).unwrap_or_default(),
        PlanNote::UsesOfCopy(uses) => format!(
            "no edit needed yet in {} of a vendored or cached copy, which will break when it is updated",
            count_with_noun(*uses, "use")
        ),
        PlanNote::KeyedLiteralsCompile => {
            "no edit needed in keyed and empty literals, which leave the field zero".to_owned()
        }
        PlanNote::NewPackage(package) => format!("{package} would be a new package"),
        PlanNote::WellKnownMethod { library, method } => {
            format!(
                "{library} may look for a method {method} at run time, so behaviour can change with no compile error"
            )
        }
        PlanNote::EncodedName => "encoders that use the field's name would change with it".to_owned(),
        PlanNote::TestRole { old_name, old_role, new_name, new_role } => {
            format!("to `go test`, {old_name} is {old_role} and {new_name} is {new_role}")
        }
    }
}

/// Returns the words that introduce a note's list of items.
fn lead(topic: NoteTopic) -> &'static str {
    match topic {
        NoteTopic::UnusedImplementers => "no edit needed, as they fit but are never used as the interface",
        NoteTopic::InheritingTypes => "no edit needed, as they get the method from what they embed",
        NoteTopic::BrokenApi => "breaks exported API",
        NoteTopic::ShiftedConstants => "iota gives these other values",
        NoteTopic::ReboundUses => "these would still compile, and may then mean another declaration",
        NoteTopic::UnaffectedMethods => "no edit needed in these methods, nor in their direct uses",
        NoteTopic::TypeNameReaders => "these ask reflection for a type's name",
        NoteTopic::RenamedExamples => "`go test` wants these examples renamed too, which the patch does",
        NoteTopic::NameOnlyMatches => "these only share the name, and the patch leaves them",
        NoteTopic::IndirectCalls => {
            "these call it through a value, and their edit may break that value's other sources; `rehearse` tells"
        }
        NoteTopic::SignatureIndependentUses => "no edit needed, as they compile with any signature",
        NoteTopic::ImplementedInterfaces => "to change it with its interface, plan one of",
        NoteTopic::DependencyInterfaces => "it is tied to a dependency's",
        NoteTopic::LostInterfaces => {
            "a dependency's interfaces that would no longer be satisfied, which a type assertion may test"
        }
        NoteTopic::GainedInterfaces => {
            "a dependency's interfaces that would now be satisfied, which a type assertion may test"
        }
        NoteTopic::AssertionsThatStop => "these type assertions would still compile, and may stop matching",
        NoteTopic::AssertionsThatStart => "these type assertions would still compile, and may start matching",
        NoteTopic::UnnamedStructAssertions => {
            "these type assertions spell an unnamed struct with such a field, and may match otherwise"
        }
    }
}
