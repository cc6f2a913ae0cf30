//! Collects the sites (places that need attention) and notes of a refactoring, and turns them into a
//! [`RefactoringPlan`].

use std::collections::{BTreeMap, BTreeSet};

use super::compile_error::site_for_error;
use super::context::{FileEdits, RefactorContext};
use super::plan::{PlanStep, RefactoringPlan, TypeCheck};
use super::platform_graphs::coupled_members::{CoupledMembers, CouplingEdge};
use super::platform_graphs::{PlanLocation, PlanSite, StepGroup};
use super::{NoteTopic, PlanNote, Result, hidden_uses};
use crate::model::{DeclKind, FileId, Pos, Precision, SymbolId};
use crate::store::Graph;
use crate::verify::{CheckReport, NewError};

/// A plan under construction.
#[derive(Default)]
pub struct PlanBuilder {
    /// In any order. Several sites may be at one place.
    pub sites: Vec<PlanSite>,
    pub notes: Vec<PlanNote>,
    /// The refactored symbol, and the fields and methods that change with it.
    pub changing_symbols: Vec<SymbolId>,
    /// The conversions that tie a changing member to a dependency's. Each is also a conflict among `sites`.
    pub dependency_ties: Vec<PlanLocation>,
    /// For a method that is added to an interface, the types that must declare it.
    pub implementers: Vec<SymbolId>,
    /// If true, as in a rename, the plan has a step for each identifier. Otherwise it has at most one for each line.
    pub has_step_per_identifier: bool,
    /// The edits that carry out the whole refactoring. Empty unless it is a rename.
    pub edits: FileEdits,
    /// The result of type-checking the trial edit (the in-memory edit that simulates the refactoring), or `None` if it
    /// was not type-checked.
    pub check: Option<CheckReport>,
}

impl PlanBuilder {
    /// Returns the compile errors that the trial edit introduced.
    pub fn errors(&self) -> &[NewError] {
        self.check.as_ref().map_or(&[], |check| &check.errors)
    }

    /// Adds a site for each compile error that the trial edit introduced.
    pub fn add_error_sites(&mut self) {
        let sites: Vec<_> = self.errors().iter().map(site_for_error).collect();
        self.sites.extend(sites);
    }

    /// Adds a site for each declaration of the `coupled` members, and records them as changing. Adds a conflict for
    /// each coupling to a dependency, and a note on the implementations that stay as they are. `verb` names the
    /// refactoring in messages, such as "rename".
    pub fn add_declarations(
        &mut self,
        context: &RefactorContext,
        subject: &SymbolId,
        coupled: &CoupledMembers,
        verb: &str,
    ) -> Result<()> {
        let graphs = context.graphs();
        for (id, &rule) in &coupled.members {
            let is_concrete_method = graphs.kind_of(id)? == DeclKind::Method;
            let (group, reason) = if id == subject {
                (StepGroup::Declare, format!("the declaration to {verb}"))
            } else if rule.is_exact() {
                let group = if is_concrete_method { StepGroup::Implement } else { StepGroup::Declare };
                (group, format!("conversions tie it to {}", context.display_name(subject)))
            } else {
                let reason = format!("it fits {}, though nothing here converts it", context.display_name(subject));
                (StepGroup::Implement, reason)
            };
            for location in graphs.declarations(id)? {
                self.sites.push(location.weakened_to(rule).into_site(group, &reason));
            }
            self.changing_symbols.push(id.clone());
        }
        for CouplingEdge { member, location } in &coupled.in_dependencies {
            let reason = format!("tied here to {member}, which is a dependency's");
            self.sites.push(location.clone().into_site(StepGroup::Conflict, reason));
            self.dependency_ties.push(location.clone());
        }
        self.note_symbols(context, NoteTopic::UnusedImplementers, &coupled.incidental);
        Ok(())
    }

    /// Adds a note that lists the symbols `ids`, unless there are none.
    pub fn note_symbols<'a>(
        &mut self,
        context: &RefactorContext,
        topic: NoteTopic,
        ids: impl IntoIterator<Item = &'a SymbolId>,
    ) {
        self.notes.extend(PlanNote::list(topic, ids.into_iter().map(|id| context.display_name(id))));
    }

    /// Adds a note that lists the changing symbols which other modules may use.
    pub fn note_api_break(&mut self, context: &RefactorContext) -> Result<()> {
        self.notes.extend(hidden_uses::api_break_note(context, &self.changing_symbols)?);
        Ok(())
    }

    /// Adds a note that `count` uses go to a vendored or cached copy of the package, unless `count` is 0.
    pub fn note_uses_of_copy(&mut self, count: usize) {
        if count > 0 {
            self.notes.push(PlanNote::UsesOfCopy(count));
        }
    }

    /// Returns the finished plan, with its steps in order and its blind spots (notes on what could not be checked).
    pub fn finish(mut self, context: &RefactorContext, subject: SymbolId) -> Result<RefactoringPlan> {
        let assembly_uses: Vec<_> =
            self.changing_symbols.iter().flat_map(|id| hidden_uses::assembly_uses(context, id)).collect();
        let mut obstacles = Vec::new();
        for site in self.sites.iter().filter(|site| site.group == StepGroup::Conflict) {
            obstacles.push(format!("{} ({})", site.location.file_and_line(), site.reason));
        }
        for spot in &assembly_uses {
            obstacles.push(format!("{}:{} (assembly, which the patch would not edit)", spot.file, spot.line));
        }
        let mut blind_spots = assembly_uses;
        // A rename that has conflicts is not type-checked, but its references come from the graphs of all platforms.
        let is_precise = context.project.graph().catalog.precision == Precision::Precise;
        let covers_other_platforms = self.check.is_some() || (self.has_step_per_identifier && is_precise);
        blind_spots.extend(hidden_uses::unchecked_users(context, &self.changing_symbols, covers_other_platforms)?);
        let edited_positions = self.edited_positions(context.project.graph());
        let steps = self.take_steps(context);
        let mut type_check = None;
        if let Some(check) = self.check {
            let inconclusive_reason = check.inconclusive_reason();
            blind_spots.extend(check.blind_spots);
            type_check = Some(TypeCheck { targets: check.checked_targets, inconclusive_reason });
        }
        Ok(RefactoringPlan {
            subject,
            steps,
            notes: self.notes,
            type_check,
            blind_spots,
            edited_positions,
            edited_files: context.overlay(&self.edits),
            obstacles,
        })
    }

    /// Returns the positions of the sites that need an edit, in the files that `graph` has.
    fn edited_positions(&self, graph: &Graph) -> Vec<(FileId, Pos)> {
        let file_ids: BTreeMap<_, _> = graph.source_files().into_iter().map(|id| (&graph.file(id).path, id)).collect();
        let locations = self.sites.iter().filter(|site| site.needs_edit).map(|site| &site.location);
        locations.filter_map(|location| Some((*file_ids.get(&location.path)?, location.pos))).collect()
    }

    /// Turns the sites into sorted steps, keeping only the most important site of each line or identifier.
    fn take_steps(&mut self, context: &RefactorContext) -> Vec<PlanStep> {
        let mut sites = std::mem::take(&mut self.sites);
        sites.sort_by_key(|site| (!site.needs_edit, site.group, site.location.rule));
        let mut seen = BTreeSet::new();
        sites.retain(|PlanSite { location, .. }| {
            let column = if self.has_step_per_identifier { location.pos.column } else { 0 };
            seen.insert((location.path.clone(), location.pos.line, column))
        });
        let mut steps: Vec<_> = sites.into_iter().filter_map(|site| self.step_for_site(context, site)).collect();
        steps.sort_by(|a, b| {
            (!a.needs_edit, a.group, a.located.sort_key()).cmp(&(!b.needs_edit, b.group, b.located.sort_key()))
        });
        steps
    }

    /// Returns the step for a site, with its enclosing declaration and source line. For a site outside the repository,
    /// those come from the compile error at the site, and the result is `None` if there is no such error.
    fn step_for_site(&self, context: &RefactorContext, site: PlanSite) -> Option<PlanStep> {
        let PlanSite { location, group, reason, needs_edit, start_line, .. } = site;
        let file = context.source_set.file(&location.path);
        let source_context = match file {
            Some(file) => {
                let mut source_context = context.source_set.context_at(file, location.pos);
                if let Some(line) = start_line {
                    source_context.start_line = line;
                    source_context.line_text = file.display_line(line);
                }
                source_context
            }
            None => {
                let is_at_site = |error: &&NewError| {
                    error.is_in_dependency && error.problem.file == location.path && error.problem.pos() == location.pos
                };
                self.errors().iter().find(is_at_site)?.context.clone()
            }
        };
        let start_line = source_context.start_line;
        let mut located =
            source_context.into_located(context.project.graph(), &location.path, location.pos).with_rule(location.rule);
        located.is_external = file.is_none();
        Some(PlanStep { located, group, reason, needs_edit, platform: location.target, start_line })
    }
}
