use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::{process, timeout};
use crate::cache::Cache;
use crate::model::Quiet;
use crate::platform::child;
use crate::repo::{Environment, ModFile, Modules, Root, version_numbers};

/// The oldest Go that compiles the helper.
const MINIMUM_MINOR: u32 = 25;

/// The Go that the repository selects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub struct Toolchain {
    #[serde(rename = "GOVERSION", default)]
    pub version: String,
    #[serde(default)]
    pub goroot: PathBuf,
    #[serde(default)]
    pub(super) gomodcache: PathBuf,
    #[serde(default)]
    gocache: String,
    /// The command on `PATH`, which may hand over to another.
    #[serde(default)]
    pub go: PathBuf,
    /// The `GOTOOLCHAIN` to run with, if a module asks for one that cannot be had and `go` must not try again.
    #[serde(default)]
    pinned: Option<String>,
}

impl Toolchain {
    /// Asks in the module that wants the newest Go that can be had, whose type checker knows all the older ones.
    pub fn find(root: &Root, environment: &Environment, modules: &Modules) -> Result<Self, String> {
        let go = environment.go.clone().ok_or("there is no `go` on PATH")?;
        let ask = |folder: &Path, variables: &[(&str, &str)]| {
            let mut command = child::command(&go, folder);
            command
                .args(["env", "-json", "GOVERSION", "GOROOT", "GOMODCACHE", "GOCACHE"])
                .envs(variables.iter().copied());
            let answer = process::output(command, "`go env`", timeout(), &Quiet)?;
            let found: Self =
                serde_json::from_slice(&answer).map_err(|error| format!("`go env` gave no JSON: {error}"))?;
            Ok::<_, String>(Self { go: go.clone(), ..found })
        };
        let mut usable: Vec<_> =
            modules.modules.iter().filter(|it| it.refusal.is_none() && root.absolute(&it.folder).is_dir()).collect();
        usable.sort_by_key(|module| std::cmp::Reverse(module.file.wanted_go()));
        usable.dedup_by_key(|module| module.file.wanted_go());

        let (mut found, mut has_failed) = (None, false);
        for module in usable {
            let uses_workspace = module.workspace.is_some() && !has_failed;
            match ask(&root.absolute(&module.folder), if uses_workspace { &[] } else { &[("GOWORK", "off")] }) {
                Ok(toolchain) => {
                    // A name with more than a version in it, such as that of an experiment, is the local Go's.
                    let is_plain = !toolchain.version.contains([' ', '-']);
                    let name = if is_plain { toolchain.version.clone() } else { "local".to_owned() };
                    found = Some(Self { pinned: has_failed.then_some(name), ..toolchain });
                    break;
                }
                Err(cause) if cause.contains("no answer") => return Err(cause),
                Err(_) => has_failed = true,
            }
        }
        let found = match found {
            Some(found) => found,
            None if has_failed => {
                let local = ask(&std::env::temp_dir(), &[("GOTOOLCHAIN", "local"), ("GO111MODULE", "off")])?;
                Self { pinned: Some("local".to_owned()), ..local }
            }
            None => ask(&std::env::temp_dir(), &[("GOWORK", "off")])?,
        };
        let minor = found
            .version
            .split_once("go1.")
            .and_then(|(_, rest)| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok());
        if minor.is_none_or(|minor| minor < MINIMUM_MINOR) {
            let version = if found.version.is_empty() { "this Go" } else { &found.version };
            return Err(format!("{version} is too old: type checking needs Go 1.{MINIMUM_MINOR} or later"));
        }
        Ok(found)
    }

    /// Whether the `go` line of a module or a workspace asks for a later release than this one.
    pub(super) fn is_too_old_for(&self, file: &ModFile) -> bool {
        let own = version_numbers(self.version.split([' ', '-']).next().unwrap_or_default());
        self.is_release() && file.values("go").any(|wanted| version_numbers(wanted) > own)
    }

    /// Whether the sources in its GOROOT are those of its version, for good.
    pub(super) fn is_release(&self) -> bool {
        !self.version.contains("devel")
    }

    pub(super) fn command(&self, program: &Path, folder: &Path, cache: &Cache) -> Command {
        let mut command = child::command(program, folder);
        if let Some(name) = &self.pinned {
            command.env("GOTOOLCHAIN", name);
        }
        command.envs(
            cache.scratch().into_iter().flat_map(|folder| ["GOTMPDIR", "TMPDIR"].map(|name| (name, folder.clone()))),
        );
        let is_writable =
            || Path::new(&self.gocache).ancestors().find(|it| it.exists()).is_some_and(crate::platform::can_write);
        if self.gocache == "off" || !is_writable() {
            command.env("GOCACHE", cache.folder().join("go-build"));
        }
        command
    }
}
