//! Reviews what the helper has made: type-checks it on every platform, and looks for what no type checker sees.

use std::collections::{BTreeMap, BTreeSet};

use super::protocol::{ChangedFile, HelperResult};
use super::{Edit, EditRequest, Remark, TodoKind, mentions};
use crate::index;
use crate::model::{BlindSpot, BlindSpotKind, Gap, SymbolId, base_name, folder_of};
use crate::refactor::context::RefactorContext;
use crate::refactor::{PlanNote, Result, hidden_uses};
use crate::repo::{FileChange, FileVersion};
use crate::verify::{NameChange, NewError, SourceFile};

/// Returns the helper's result as a finished edit. `renamed` lets an old error be recognised under the new name.
pub fn review(
    context: &RefactorContext,
    request: EditRequest,
    result: HelperResult,
    renamed: Option<NameChange>,
) -> Result<Edit> {
    let mut edit = Edit { summary_notes: result.notes, changed_symbols: result.changed_symbols, ..Edit::default() };
    for conflict in &result.conflicts {
        edit.refuse(conflict.into(), &conflict.next);
    }
    if !edit.conflicts.is_empty() {
        return Ok(edit.finished());
    }
    for todo in &result.todo {
        edit.add_todo(todo.kind.unwrap_or(TodoKind::SiteLeft), todo.into());
    }
    edit.unchecked = result.unchecked.iter().map(Remark::from).collect();
    edit.matches = result.matches.iter().map(Remark::from).collect();
    for file in result.files {
        add_change(context, &mut edit, file)?;
    }
    edit.changes.sort_by(|a, b| a.path().cmp(b.path()));
    edit.changes.dedup();

    if edit.conflicts.is_empty() && !edit.changes.is_empty() {
        type_check(context, &mut edit, renamed)?;
    }
    if edit.conflicts.is_empty() {
        // Code that is missing from the graph may need an edit too.
        let gaps = context.project.graph().catalog.gaps.iter().filter(|gap| gap.makes_incomplete());
        edit.unchecked.extend(gaps.map(Gap::blind_spot).map(Remark::from));
        add_hidden_uses(context, &mut edit, request)?;
        add_generated_files(context, &mut edit);
        mentions::add_todos(context, &mut edit, request, &result.vanished_folders);
    }
    Ok(edit.finished())
}

/// Adds one of the helper's files to the edit, with its content before the edit.
fn add_change(
    context: &RefactorContext,
    edit: &mut Edit,
    ChangedFile { from, to, content }: ChangedFile,
) -> Result<()> {
    let root = &context.project.index.root;
    let (mut from, mut to) = (from, to);
    // A linked Go file is edited at its target.
    if from == to
        && let Some(target) = from.as_ref().and_then(|path| root.link_target(path))
    {
        (from, to) = (Some(target.clone()), Some(target));
    }
    let mut old = None;
    if let Some(path) = from {
        let content = match context.source_set.file(&path) {
            _ if root.absolute(&path).is_symlink() => Err("it is a link".to_owned()),
            Some(file) => Ok(file.text.clone()),
            None => root.read(&path).map_err(|error| error.to_string()),
        };
        match content {
            Ok(content) => old = Some(FileVersion { path, content }),
            Err(cause) => {
                let remark = Remark::at_line(&path, 0, format!("cannot be moved or deleted: {cause}"));
                edit.refuse(remark, "move it out of the way, and put it back afterwards");
                return Ok(());
            }
        }
    }
    let content = match content {
        Some(digits) => hex::decode(digits).map_err(|error| index::Error::Internal(error.to_string()))?,
        None => old.as_ref().map(|old| old.content.clone()).unwrap_or_default(),
    };
    let new = to.map(|path| FileVersion { path, content });
    if let Some(new) = &new
        && old.as_ref().is_none_or(|old| old.path != new.path)
        && root.absolute(&new.path).symlink_metadata().is_ok()
    {
        edit.refuse(Remark::at_line(&new.path, 0, "exists already"), "rename or delete it first");
    }
    edit.changes.push(FileChange { old, new });
    Ok(())
}

/// Type-checks the edited tree. Each new error becomes a conflict.
fn type_check(context: &RefactorContext, edit: &mut Edit, renamed: Option<NameChange>) -> Result<()> {
    let report = context.type_check_everywhere(FileChange::overlay(&edit.changes), renamed)?;
    let own_target = &context.project.graph().catalog.target;
    for NewError { problem, target, context: source, is_in_dependency } in report.errors {
        let platform = if target == *own_target { String::new() } else { format!(" for {target}") };
        let error = problem.message.lines().collect::<Vec<_>>().join(": ");
        let message = format!("would not compile{platform}: {error}, in `{}`", source.line_text);
        let mut remark = Remark::new(&problem.file, problem.pos(), message);
        if let Some(change) = edit.changes.iter().find(|change| change.path() == problem.file)
            && let Some(old) = &change.old
        {
            remark = Remark::at_line(&old.path, change.old_line(problem.line), remark.message);
        }
        let next_step = if is_in_dependency {
            "this is a dependency's code, which gosight does not edit; change the dependency first"
        } else {
            "change this place by hand so that it no longer depends on what changes, and try again"
        };
        edit.refuse(remark, next_step);
    }
    edit.unchecked.extend(report.inconclusive_spots.iter().cloned().map(Remark::from));
    edit.blind_spots = report.blind_spots;
    edit.blind_spots.retain(|spot| !report.inconclusive_spots.contains(spot));
    edit.checked_targets = report.checked_targets;
    Ok(())
}

/// Adds the uses of the changed symbols that the type checker does not see.
fn add_hidden_uses(context: &RefactorContext, edit: &mut Edit, request: EditRequest) -> Result<()> {
    let _span = tracing::debug_span!("hidden_uses").entered();
    let changed = edit.changed_symbols.clone();
    for spot in changed.iter().flat_map(|id| hidden_uses::assembly_uses(context, id)) {
        edit.refuse(spot.into(), "gosight edits no assembly; make this change by hand");
    }
    let is_rename = matches!(request, EditRequest::Rename { .. });
    let is_forwarded = matches!(request, EditRequest::Move { forward: true, .. });
    for spot in hidden_uses::unchecked_users(context, &changed, true)? {
        match spot.kind {
            // Fields and methods keep their exported names in a move.
            BlindSpotKind::Reflection | BlindSpotKind::Template if matches!(request, EditRequest::Move { .. }) => {}
            BlindSpotKind::Reflection | BlindSpotKind::Template | BlindSpotKind::BuildFile => {
                edit.add_todo(TodoKind::Mention, edit.after_changes(spot.into()));
            }
            BlindSpotKind::CgoExport => edit.add_todo(TodoKind::Behaviour, edit.after_changes(spot.into())),
            // A rename edits the directive.
            BlindSpotKind::Linkname if is_rename => {}
            BlindSpotKind::ExcludedFile if is_forwarded || !can_see_any(context, &spot, &changed) => {}
            BlindSpotKind::Linkname | BlindSpotKind::ExcludedFile | BlindSpotKind::MissingFile => {
                edit.unchecked.push(spot.into());
            }
            _ => edit.blind_spots.push(spot),
        }
    }
    let mut notes = Vec::new();
    match request {
        // The plan of a symbol's rename has these notes already, and forwarders keep the old API.
        EditRequest::Rename { .. } | EditRequest::Move { forward: true, .. } => return Ok(()),
        EditRequest::Move { .. } => {}
        _ => notes.extend(lost_method_notes(context, &changed)?),
    }
    notes.extend(hidden_uses::api_break_note(context, &changed)?);
    add_plan_notes(context, edit, notes)
}

/// Returns notes on the code that looks for one of the `changed` methods at run time, and will no longer find it.
fn lost_method_notes(context: &RefactorContext, changed: &[SymbolId]) -> Result<Vec<PlanNote>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for id in changed {
        // A type that is removed has no values left to ask.
        if id.receiver().is_some_and(|ty| !changed.contains(&ty)) {
            by_name.entry(id.identifier()).or_default().push(id.clone());
        }
    }
    let mut notes = Vec::new();
    for methods in by_name.values() {
        notes.extend(hidden_uses::run_time_notes(context, methods, None)?);
    }
    Ok(notes)
}

/// Reports whether a file that no target compiles imports the package of one of `ids`, or is a file of that package.
fn can_see_any(context: &RefactorContext, spot: &BlindSpot, ids: &[SymbolId]) -> bool {
    let source_set = &context.source_set;
    let Some(file) = source_set.file(&spot.file) else { return true };
    let shares_package = |other: &SourceFile| {
        other.is_built() && other.folder() == file.folder() && other.header.package == file.header.package
    };
    ids.iter().any(|id| {
        file.imports(id.package())
            || (*source_set.package_of(file) == *id.package() && source_set.files.iter().any(shares_package))
    })
}

/// Adds notes of the kind that a plan has. Each is put at the place that it names, or else at the first declaration that
/// the edit changes.
pub fn add_plan_notes(context: &RefactorContext, edit: &mut Edit, notes: Vec<PlanNote>) -> Result<()> {
    let Some(id) = edit.changed_symbols.first() else { return Ok(()) };
    let Some(declaration) = context.graphs().declarations(id)?.into_iter().next() else { return Ok(()) };
    for note in notes.into_iter().flat_map(PlanNote::one_for_each_place) {
        let (file, line) = note.place().unwrap_or((&declaration.path, declaration.pos.line));
        edit.plan_notes.push((edit.after_changes(Remark::at_line(file, line, "")), note));
    }
    Ok(())
}

/// Adds a todo for each generated file that is edited.
fn add_generated_files(context: &RefactorContext, edit: &mut Edit) {
    let mut remarks = Vec::new();
    for change in &edit.changes {
        let (Some(old), Some(new)) = (&change.old, &change.new) else { continue };
        if old.content != new.content && context.source_set.file(&old.path).is_some_and(|file| file.header.generated) {
            let message = match generate_line(context, &old.path) {
                Some(line) => format!("is generated, and was edited so that the tree compiles; run again {line}"),
                None => "is generated, and was edited so that the tree compiles; generate it again".to_owned(),
            };
            remarks.push(Remark::at_line(&new.path, 1, message));
        }
    }
    for remark in remarks {
        edit.add_todo(TodoKind::GeneratedFile, remark);
    }
}

/// Returns the `//go:generate` line that most likely makes the file at `path`, with its place: one that names the
/// file, or else those in its folder.
fn generate_line(context: &RefactorContext, path: &str) -> Option<String> {
    let (mut naming_file, mut in_folder) = (Vec::new(), BTreeSet::new());
    for file in context.source_set.files.iter().filter(|file| file.contains("//go:generate ")) {
        let text = String::from_utf8_lossy(&file.text);
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| line.starts_with("//go:generate ")) {
            let described = format!("`{}` ({}:{number})", line.trim_end(), file.path);
            let is_in_folder = file.folder() == folder_of(path);
            if line.contains(base_name(path)) {
                naming_file.push((!is_in_folder, described));
            } else if is_in_folder {
                in_folder.insert(described);
            }
        }
    }
    match naming_file.into_iter().min() {
        Some((_, line)) => Some(line),
        None if in_folder.is_empty() => None,
        None => Some(Vec::from_iter(in_folder).join(" or ")),
    }
}
