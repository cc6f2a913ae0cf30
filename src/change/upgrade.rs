//! Proposes another version of a dependency: the repository's module files as `go get` would leave them, in memory.

use crate::model::{join_path, relative_to};
use crate::oracle::{Invocation, ModuleStatus, SafeOverlay, Toolchain};
use crate::project::Project;
use crate::repo::{GoModule, ModFile, Overlay};

/// Why no upgrade can be proposed.
#[derive(Debug, thiserror::Error)]
pub enum UpgradeError {
    #[error("no go.mod here requires {wanted}")]
    NotRequired {
        wanted: String,
        /// The required module whose path is most like it.
        nearest: Option<String>,
    },
    /// `go` cannot be run, or could not get the version.
    #[error("{0}")]
    Go(String),
}

/// The module files after an upgrade.
pub struct ProposedUpgrade {
    /// The path of the upgraded module.
    pub module: String,
    /// The files that `go get` would change.
    pub files: Overlay,
    pub status: ModuleStatus,
    /// Some go.mod replaces every version of the module, so the required one may not matter.
    pub is_replaced: bool,
    /// The `go` line that some go.mod would get, if the new version needs a later one.
    pub raised_go_version: Option<String>,
}

/// Runs `go get` for each of the repository's modules that requires a dependency. `wanted` is the path of that
/// dependency or of one of its packages, with an optional `@version`.
pub fn propose(project: &Project, wanted: &str) -> Result<ProposedUpgrade, UpgradeError> {
    let (index, (path, version)) = (&project.index, wanted.split_once('@').unwrap_or((wanted, "upgrade")));
    let scan = index.scan();
    let modules = index.modules(&scan);
    let required = || modules.modules.iter().flat_map(|module| module.file.values("require"));
    let containing = required().filter(|module| relative_to(path, module).is_some());
    let Some(dependency) = containing.max_by_key(|module| module.len()) else {
        let nearest = required().min_by_key(|module| (!module.contains(path), strsim::levenshtein(module, path)));
        return Err(UpgradeError::NotRequired { wanted: path.to_owned(), nearest: nearest.map(str::to_owned) });
    };
    let toolchain = Toolchain::find(&index.root, &index.environment, &modules).map_err(UpgradeError::Go)?;
    let oracle = index.oracle(&toolchain, &project.graph().catalog.target);
    let safe_overlay = SafeOverlay::new(&index.root, &scan, &modules);

    let mut proposal = ProposedUpgrade {
        module: dependency.to_owned(),
        files: Overlay::default(),
        status: ModuleStatus::default(),
        is_replaced: false,
        raised_go_version: None,
    };
    let requires = |module: &&GoModule| module.file.values("require").any(|other| other == dependency);
    for GoModule { folder, file, .. } in modules.modules.iter().filter(requires) {
        let upgraded = Invocation::of(&oracle, &scan, &modules, &safe_overlay, folder)
            .and_then(|invocation| invocation.upgrade(&oracle, folder, dependency, version))
            .map_err(UpgradeError::Go)?;
        let upgraded_file = ModFile::parse(&upgraded.go_mod);
        if !upgraded_file.values("go").eq(file.values("go")) {
            proposal.raised_go_version = upgraded_file.values("go").next().map(str::to_owned);
        }
        for (name, bytes) in [("go.mod", Some(upgraded.go_mod)), ("go.sum", upgraded.go_sum)] {
            let path = join_path(folder, name);
            if bytes != index.root.read(&path).ok() {
                proposal.files.put(&path, bytes);
            }
        }
        proposal.status = upgraded.status;
        let replaces_all = |words: &Vec<String>| matches!(&words[..], [verb, module, arrow, ..] if verb == "replace" && module == dependency && arrow == "=>");
        proposal.is_replaced |= file.0.iter().any(replaces_all);
    }
    Ok(proposal)
}
