//! Compares two versions of a Go file, and marks the files that the difference can break.
//!
//! A function's body cannot break other files. The rest of a declaration (its API) can, and so can the file's package
//! clause, imports and cgo preamble. A *target* is a platform with its build tags; an edit to a build constraint
//! changes the targets on which a declaration exists.

use std::collections::BTreeSet;

use super::recheck_scope::{ChangedName, RecheckScope, top_level_name};
use super::source_set::{SourceFile, SourceSet};
use crate::model::{Decl, DeclKind, identifier, is_exported};
use crate::repo::TargetSet;
use crate::syntax::{self, ApiDigest};

/// Marks an edited file for rechecking, and the users of the declarations that it adds, removes or changes. `old` is
/// `None` for an added file, and `new` for a deleted one. Returns whether any such declaration has an exported name.
pub fn mark_edited_file(
    source_set: &SourceSet,
    recheck: &mut RecheckScope,
    old: Option<&SourceFile>,
    new: Option<&SourceFile>,
) -> bool {
    let Some(folder) = old.or(new).map(SourceFile::folder) else { return false };
    if let Some(new) = new {
        recheck.mark_files(TargetSet::ALL, |file| file.path == new.path);
    }
    if let Some(old) = old {
        mark_users_of_lost_package(source_set, recheck, old, new);
    }

    let changed_name = |api: &ApiDigest, targets| ChangedName {
        folder: folder.to_owned(),
        name: top_level_name(api.name).to_owned(),
        targets,
    };
    let (old_apis, new_apis) = (api_digests(old), api_digests(new));
    let all_targets = targets_of(old) | targets_of(new);
    let gained_or_lost_targets = targets_of(old) ^ targets_of(new);
    let mut changes = Vec::new();
    for api in old_apis.symmetric_difference(&new_apis) {
        if is_private_method(source_set, folder, api.name) {
            let name = identifier(api.name);
            recheck.mark_files(all_targets, |file| file.folder() == folder && file.contains(name));
        } else {
            changes.push(changed_name(api, all_targets));
        }
    }

    // A declaration with the same text still changes on the targets that gain or lose the file.
    let same_text_targets = if may_change_meaning_of_names(old, new) { all_targets } else { gained_or_lost_targets };
    if !same_text_targets.is_empty() {
        changes.extend(old_apis.intersection(&new_apis).map(|api| changed_name(api, same_text_targets)));
    }
    let has_exported_change = changes.iter().any(|change| is_exported(&change.name));

    // `RecheckScope` may check a change on only the first of its targets. Each target that gains or loses the file must
    // be checked, so the changes are repeated for each such target alone.
    let mut single_target_changes = Vec::new();
    if old.is_some() && new.is_some() {
        for targets in gained_or_lost_targets.iter().map(TargetSet::single) {
            single_target_changes.extend(changes.iter().map(|change| ChangedName { targets, ..change.clone() }));
        }
    }
    changes.extend(single_target_changes);
    recheck.mark_users(&changes);
    has_exported_change
}

/// Reports whether the declaration `name`, such as `(*T).m`, is an unexported method that no interface requires. Only
/// the code in its own folder that spells `m` can depend on such a method.
fn is_private_method(source_set: &SourceSet, folder: &str, name: &str) -> bool {
    let method = identifier(name);
    if !name.starts_with('(') || is_exported(method) {
        return false;
    }
    let requires_it = |decl: &Decl| decl.kind == DeclKind::InterfaceMethod && decl.identifier() == method;
    let mut spelling_it = source_set.files.iter().filter(|file| file.folder() == folder && file.contains(method));
    !spelling_it.any(|file| source_set.outline(file).decls.iter().any(requires_it))
}

/// Marks the files in the folder of `old` and its importers, on the targets where the edit leaves the package with no
/// file under its old name.
fn mark_users_of_lost_package(
    source_set: &SourceSet,
    recheck: &mut RecheckScope,
    old: &SourceFile,
    new: Option<&SourceFile>,
) {
    let lost_targets = match new {
        Some(new) if new.header.package == old.header.package => old.targets - new.targets,
        _ => old.targets,
    };
    if lost_targets.is_empty() || old.is_test() {
        return;
    }
    let folder = old.folder();
    let mut remaining_targets = TargetSet::EMPTY;
    for file in &source_set.files {
        if file.folder() == folder && file.header.package == old.header.package && !file.is_test() {
            remaining_targets |= file.targets;
        }
    }
    let import_path = source_set.import_path(folder);
    recheck.mark_files(lost_targets - remaining_targets, |file| {
        file.is_built() && (file.folder() == folder || file.imports(&import_path))
    });
}

/// Reports whether unchanged text may now denote other types, because one import has taken the place of another or
/// the cgo preamble has changed.
fn may_change_meaning_of_names(old: Option<&SourceFile>, new: Option<&SourceFile>) -> bool {
    let [old_imports, new_imports] = [old, new].map(|file| {
        let imports = file.into_iter().flat_map(|file| &file.outline().imports);
        imports.map(|import| (&import.path, &import.alias)).collect::<BTreeSet<_>>()
    });
    let replaces_import = !old_imports.is_subset(&new_imports) && !new_imports.is_subset(&old_imports);
    let [old_preamble, new_preamble] = [old, new].map(|file| file.map_or(0, |file| file.outline().preamble_hash));
    replaces_import || old_preamble != new_preamble
}

fn targets_of(file: Option<&SourceFile>) -> TargetSet {
    file.map_or(TargetSet::EMPTY, |file| file.targets)
}

fn api_digests(file: Option<&SourceFile>) -> BTreeSet<ApiDigest<'_>> {
    file.map_or_else(BTreeSet::new, |file| syntax::api_digests(&file.text, file.outline()).into_iter().collect())
}
