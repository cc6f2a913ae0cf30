//! Finds the inputs of `go list` that the scan (the list of the repository's source files) does not cover, such as the
//! `go.mod` of a replaced module. They are watched too, so that an edit to any of them makes the stored index stale.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{CheckPlan, Invocation, Oracle};
use crate::model::{folder_of, join_path, relative_to};
use crate::repo::{GoWork, Modules, Scan, Watched};

/// Returns the folders and files outside `scan` on which `plan` depends.
///
/// `module_files` holds the `go.mod` of each module that `go list` took a package from.
pub fn watched(
    oracle: &Oracle,
    scan: &Scan,
    modules: &Modules,
    plan: &CheckPlan,
    module_files: BTreeSet<PathBuf>,
) -> Watched {
    let Oracle { root, environment, toolchain, .. } = oracle;
    let editable_dependencies = plan.units.iter().filter(|unit| !unit.is_immutable && !scan.has_folder(&unit.folder));
    let mut folders: BTreeSet<_> = editable_dependencies.map(|unit| unit.folder.clone()).collect();

    let mut module_folders = BTreeSet::new();
    for path in module_files.iter().filter(|path| path.is_absolute() && !path.starts_with(&toolchain.gomodcache)) {
        module_folders.insert(folder_of(&root.relative(path)).to_owned());
    }
    // A replaced module's requirements affect the build even if none of its packages is imported.
    for module in &modules.modules {
        module_folders.extend(module.file.replacement_folders().map(|folder| root.resolve(&module.folder, folder)));
    }
    let mut files: BTreeSet<_> =
        GoWork::outer_candidates(root, environment.var("GOWORK").as_deref()).into_iter().collect();
    for workspace in &modules.workspaces {
        module_folders.extend(workspace.members(root));
        module_folders.extend(workspace.file.replacement_folders().map(|to| root.resolve(workspace.folder(), to)));
        if !scan.has_folder(workspace.folder()) {
            files.extend([format!("{}.sum", workspace.path), join_path(workspace.folder(), "vendor/modules.txt")]);
        }
    }
    for folder in module_folders.iter().filter(|folder| !scan.has_folder(folder)) {
        files.extend(["go.mod", "go.sum"].map(|name| join_path(folder, name)));
    }
    if let Some(modfile) = environment.flag("modfile") {
        for module in &modules.modules {
            let path = root.resolve(&module.folder, &modfile);
            files.extend([format!("{}.sum", path.trim_end_matches(".mod")), path]);
        }
    }
    files.extend(plan.units.iter().flat_map(|unit| unit.includes.iter().cloned()));
    // The `go` on PATH may be a wrapper, which does not change when the toolchain behind it is upgraded.
    files.insert(root.relative(&toolchain.goroot.join("VERSION")));

    // An imported package that a replaced module lacks may be written later. Its folder is watched like a file,
    // since a folder's metadata changes when an entry is added to it.
    let unresolved = plan.units.iter().flat_map(|unit| &unit.imports).filter(|import| import.unit.is_err());
    for import in unresolved {
        // A vendored package may be missing too, or have no file for this platform yet.
        for vendor in plan.invocations.iter().filter_map(Invocation::vendor_folder) {
            let folder = join_path(&vendor, &import.path);
            if root.confines(&folder) && root.absolute(&folder).is_dir() {
                folders.insert(folder);
            } else {
                files.insert(folder);
            }
        }
        for module in &modules.modules {
            for (replaced, folder) in module.file.replacements() {
                if let Some(subfolder) = relative_to(&import.path, replaced) {
                    files.insert(root.resolve(&module.folder, &join_path(folder, subfolder)));
                }
            }
        }
    }
    Watched { folders: folders.into_iter().collect(), files: files.into_iter().collect() }
}
