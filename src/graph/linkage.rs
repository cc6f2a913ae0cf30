//! Finds the packages that are linked into the repository's programs and tests, on any platform.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sources::Sources;
use crate::model::DeclKind;

/// The ids of the packages whose initialisers can run, if no other module imports the repository.
pub struct Linkage {
    pub in_programs: FxHashSet<String>,
    pub in_programs_or_tests: FxHashSet<String>,
}

impl Linkage {
    pub fn new(sources: &Sources) -> Self {
        let (mut programs, mut tests) = (Vec::new(), Vec::new());
        let mut imports_by_folder: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for (outlined, _) in sources.files() {
            let file = sources.graph.file(outlined.file);
            let imported = outlined.outline.imports.iter().filter_map(|import| sources.folder_of(&import.path));
            if file.test {
                tests.extend(imported.chain([file.folder()]));
                continue;
            }
            imports_by_folder.entry(file.folder()).or_default().extend(imported);
            if outlined.outline.decls.iter().any(|decl| decl.kind == DeclKind::Function && decl.name == "main") {
                programs.push(file.folder());
            }
        }
        // The imports of an unindexed package, such as a git-ignored one, are in no outline.
        for (package, _) in sources.graph.catalog.unindexed_packages() {
            programs.extend(package.imports.iter().filter_map(|&index| sources.graph.package(index).folder.as_deref()));
        }
        let linked_from = |mut pending: Vec<_>| {
            let mut folders = FxHashSet::default();
            while let Some(folder) = pending.pop() {
                if folders.insert(folder) {
                    pending.extend(imports_by_folder.get(folder).into_iter().flatten());
                }
            }
            let linked = sources.files().filter(|(it, _)| folders.contains(sources.graph.file(it.file).folder()));
            linked.map(|(it, _)| it.package.to_string()).collect()
        };
        Self {
            in_programs: linked_from(programs.clone()),
            in_programs_or_tests: linked_from([programs, tests].concat()),
        }
    }
}
