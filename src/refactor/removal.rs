//! Plans taking a declaration out of its package: deleting it, or moving it to another package.
//!
//! Both plans type-check the tree with the declaration deleted, and list the places that then fail to compile. They add
//! the references that the graphs know, which are all that they have if no type check is possible.

use rustc_hash::FxHashMap;

use super::compile_error::site_for_error;
use super::context::{FileEdits, RefactorContext, RefactoredSymbol, RequiredFacts};
use super::plan_builder::PlanBuilder;
use super::platform_graphs::coupled_members::CoupledMembers;
use super::platform_graphs::moving::{FileImports, PackageMove};
use super::platform_graphs::{PlanLocation, PlanSite, StepGroup, WrittenReference};
use super::{Error, NoteTopic, PlanNote, Result, hidden_uses};
use crate::graph::{ResolveError, Resolver};
use crate::model::{DeclKind, SymbolId, base_name, is_exported, relative_to};
use crate::syntax;
use crate::verify::NewError;

/// Plans deleting the declaration of `subject`.
pub fn plan_remove(context: &mut RefactorContext, subject: &RefactoredSymbol) -> Result<PlanBuilder> {
    let mut plan = PlanBuilder::default();
    context.load_other_platforms([&subject.id], RequiredFacts::Mentions)?;
    plan.add_declarations(context, &subject.id, &CoupledMembers::only(&subject.id), "remove")?;
    plan.note_api_break(context)?;
    // Every type that satisfied an interface still does once the interface loses a method.
    if subject.kind != DeclKind::InterfaceMethod {
        plan.notes.extend(hidden_uses::run_time_notes(context, &plan.changing_symbols, None)?);
    }
    let graphs = context.graphs();
    let edits = deletion_edits(context, &graphs.declarations(&subject.id)?);
    plan.notes.extend(PlanNote::list(NoteTopic::ShiftedConstants, shifted_constants(context, &edits)));
    plan.check = context.type_check(&edits)?;
    plan.add_error_sites();

    // One error can hide the next, so the known references are listed too. A reference with no error nearby may
    // instead have bound to another declaration of the name, such as a promoted method.
    let references = graphs.references(&subject.id)?;
    let are_all_broken =
        plan.check.is_none() || (!plan.errors().is_empty() && !graphs.may_shadow_promoted_member(&subject.id)?);
    let is_broken = |reference: &WrittenReference| {
        are_all_broken || !reference.location.rule.is_exact() || has_error_nearby(plan.errors(), reference)
    };
    let outside_subject = references.found.into_iter().filter(|reference| reference.owner != subject.id);
    let (broken, rebound): (Vec<_>, Vec<_>) = outside_subject.partition(is_broken);
    for reference in broken {
        plan.sites.push(reference.location.into_site(StepGroup::Call, format!("it uses {}", subject.id.short_name())));
    }
    let rebound_lines = rebound.iter().map(|reference| reference.location.file_and_line());
    plan.notes.extend(PlanNote::list(NoteTopic::ReboundUses, rebound_lines));
    plan.note_uses_of_copy(references.uses_of_copy);
    if subject.kind == DeclKind::InterfaceMethod {
        let coupled = graphs.coupled_members(&subject.id, false, &|package| context.is_in_repository(package))?;
        let other_methods = coupled.members.keys().chain(&coupled.incidental).filter(|id| **id != subject.id);
        plan.note_symbols(context, NoteTopic::UnaffectedMethods, other_methods);
    }
    Ok(plan)
}

/// Reports whether any of `errors` is on the line of `reference`, or in the same declaration.
fn has_error_nearby(errors: &[NewError], reference: &WrittenReference) -> bool {
    errors.iter().any(|error| {
        error.problem.file == reference.location.path
            && (error.context.owner == reference.owner || error.problem.line == reference.location.pos.line)
    })
}

/// Returns the edits that delete the declarations at `locations`.
fn deletion_edits<'a>(context: &RefactorContext, locations: impl IntoIterator<Item = &'a PlanLocation>) -> FileEdits {
    let mut edits = FileEdits::new();
    for location in locations {
        context.edit_declaration(&mut edits, location, |declaration| Some(declaration.remove()));
    }
    edits
}

/// Returns the names of the constants whose values `edits` change, as deleting a line of an `iota` group does.
fn shifted_constants(context: &RefactorContext, edits: &FileEdits) -> Vec<String> {
    let mut names = Vec::new();
    for (path, new_text) in context.overlay(edits).iter() {
        let (Some(old_file), Some(new_text)) = (context.source_set.file(path), new_text) else { continue };
        let old_decls = &context.source_set.outline(old_file).decls;
        let old_digests: FxHashMap<_, _> = old_decls.iter().map(|decl| (&decl.name, decl.digest)).collect();
        for decl in syntax::outline(base_name(path), new_text).outline.decls {
            let has_changed = old_digests.get(&decl.name).is_some_and(|&old_digest| old_digest != decl.digest);
            if decl.kind == DeclKind::Constant && decl.identifier() != "_" && has_changed {
                names.push(decl.name);
            }
        }
    }
    names
}

/// Plans moving `subject` to the package `to`, which is given as the user wrote it.
pub fn plan_move(
    context: &mut RefactorContext,
    subject: &RefactoredSymbol,
    resolver: &Resolver,
    to: &str,
) -> Result<PlanBuilder> {
    if subject.kind.is_member() || subject.id.is_local() {
        return Err(subject.wrong_kind("a top-level declaration (a type takes its members along)"));
    }
    let destination = resolve_destination(context, resolver, to)?;
    if destination == subject.id.package() {
        return Err(Error::SamePackage(subject.id.clone()));
    }
    let id_after_move = SymbolId::new(&destination, subject.id.name());
    context.load_other_platforms([&subject.id, &id_after_move], RequiredFacts::Mentions)?;
    let members = context.graphs().members(&subject.id)?.into_iter().map(|member| member.id);
    let unexported_members: Vec<_> = members.filter(|id| !is_exported(id.identifier())).collect();
    context.load_other_platforms(&unexported_members, RequiredFacts::Mentions)?;

    let graphs = context.graphs();
    let package_move = PackageMove::new(&graphs, &subject.id, &destination)?;
    let mut other_platform_files = Vec::new();
    for file in context.source_set.files.iter().filter(|file| file.is_built_only_on_other_targets() && !file.is_test())
    {
        let package = context.source_set.package_of(file);
        other_platform_files.push(FileImports { path: &file.path, package, imports: &file.header.imports });
    }
    let mut plan = PlanBuilder {
        sites: package_move.sites(&other_platform_files)?,
        changing_symbols: vec![subject.id.clone()],
        ..PlanBuilder::default()
    };
    let has_unexported_field = unexported_members.iter().any(|id| id.receiver().is_none());
    if has_unexported_field {
        plan.sites.extend(implicit_field_conflicts(context, &subject.id, &package_move, &destination)?);
    }
    plan.note_api_break(context)?;
    plan.note_uses_of_copy(graphs.references(&subject.id)?.uses_of_copy);
    if !context.is_in_repository(&destination) {
        plan.notes.push(PlanNote::NewPackage(destination.clone()));
    }
    let moved_locations = package_move.declarations.iter().map(|moved| &moved.location);
    plan.check = context.type_check(&deletion_edits(context, moved_locations))?;
    let is_unlisted =
        |site: &PlanSite| !plan.sites.iter().any(|listed| listed.location.is_on_same_line(&site.location));
    let unlisted_errors: Vec<_> = plan.errors().iter().map(site_for_error).filter(is_unlisted).collect();
    plan.sites.extend(unlisted_errors);
    Ok(plan)
}

/// Returns the id of the package that `query` names. The package need not exist yet.
fn resolve_destination(context: &RefactorContext, resolver: &Resolver, query: &str) -> Result<String> {
    let graph = context.project.graph();
    let reject = |cause| Err(Error::BadDestination { destination: query.to_owned(), cause });
    let is_import_path_in_module =
        graph.catalog.modules.iter().any(|module| relative_to(query, &module.path).is_some());
    match resolver.package(query).map(|package| graph.package(package)) {
        Ok(package) if package.is_external() => reject("it is a dependency"),
        Ok(package) if package.name == "main" => reject("a program cannot be imported"),
        Ok(package) => Ok(package.id.to_string()),
        Err(ResolveError::NotFound { .. }) if is_import_path_in_module => Ok(query.to_owned()),
        Err(ResolveError::NotFound { .. }) if query.contains('/') => {
            let folder = resolver.working_folder.resolve(query);
            let is_inside_root = relative_to(&folder, "").is_some();
            if is_inside_root { Ok(context.source_set.import_path(&folder)) } else { reject("it is outside the root") }
        }
        Err(error) => Err(error.into()),
    }
}

/// Returns a conflict for each place outside `destination` that uses the unexported fields of the struct `ty` without
/// naming them: a literal without keys, or a conversion. Only the struct's own package may do that.
///
/// Those are the places that an extra field would break, so they are found by adding a field to the struct and
/// type-checking the result.
fn implicit_field_conflicts(
    context: &RefactorContext,
    ty: &SymbolId,
    package_move: &PackageMove,
    destination: &str,
) -> Result<Vec<PlanSite>> {
    let mut edits = FileEdits::new();
    for location in context.graphs().declarations(ty)? {
        context.edit_declaration(&mut edits, &location, |declaration| declaration.add_member("struct", "_ int"));
    }
    let errors = context.type_check(&edits)?.map(|check| check.errors).unwrap_or_default();
    let outside_destination = errors.iter().filter(|error| {
        error.context.owner.package() != destination && !package_move.is_moved(&error.problem.file, error.problem.pos())
    });
    let reason = format!("it takes the unexported fields of {}, which would be in {destination}", ty.short_name());
    Ok(outside_destination
        .map(|error| site_for_error(error).location.into_site(StepGroup::Conflict, &reason))
        .collect())
}
