//! Has `go get` choose and download another version of a module, on copies of go.mod and go.sum.

use serde::Deserialize;

use super::listing::{Invocation, unwritable};
use super::{Oracle, process, timeout};
use crate::model::join_path;
use crate::repo::text;

/// A module's files after `go get`.
pub struct UpgradedModule {
    pub go_mod: Vec<u8>,
    /// `None` if there is no go.sum.
    pub go_sum: Option<Vec<u8>>,
    pub status: ModuleStatus,
}

/// What the author of a dependency says of it, as `go list -m -u` reports.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ModuleStatus {
    /// The notice, if the whole module is deprecated.
    pub deprecated: Option<String>,
    /// The reasons, if the chosen version is retracted.
    pub retracted: Vec<String>,
}

impl Invocation {
    /// Returns the files of the module in `folder` as `go get DEPENDENCY@VERSION` would leave them. `go` downloads the
    /// version into its module cache, and writes nothing in the repository.
    pub fn upgrade(
        &self,
        oracle: &Oracle,
        folder: &str,
        dependency: &str,
        version: &str,
    ) -> Result<UpgradedModule, String> {
        let scratch = oracle.cache.temporary_folder().map_err(unwritable)?;
        for name in ["go.mod", "go.sum"] {
            if let Ok(bytes) = oracle.root.read(&join_path(folder, name)) {
                std::fs::write(scratch.path().join(name), text::strip_bom(&bytes)).map_err(unwritable)?;
            }
        }
        let overlay = self.safe_overlay.write_overlay(oracle, scratch.path(), &[]).map_err(unwritable)?;
        let run = |verb: &str, arguments: &[&str]| {
            let mut command = self.command(oracle, folder, scratch.path())?;
            // A workspace takes no `-modfile`, and a vendor folder has only the old version.
            command.env("GOWORK", "off").env("GOFLAGS", "-mod=mod").arg(verb);
            command.arg(format!("-modfile={}", scratch.path().join("go.mod").display())).args(&overlay).args(arguments);
            process::output(command, &format!("`go {verb}`"), timeout(), oracle.progress)
        };
        run("get", &["--", &format!("{dependency}@{version}")])?;
        // The packages that the repository imports may need more modules than `go get` has added.
        run("list", &["-e", "-deps", "-test", "-f=", &format!("-tags={}", oracle.target.tags.join(",")), "./..."])?;
        let status = run("list", &["-e", "-m", "-u", "-json", "--", dependency])?;
        Ok(UpgradedModule {
            go_mod: std::fs::read(scratch.path().join("go.mod")).map_err(unwritable)?,
            go_sum: std::fs::read(scratch.path().join("go.sum")).ok(),
            status: serde_json::from_slice(&status).map_err(|error| format!("`go list` gave no JSON: {error}"))?,
        })
    }
}
