//! Runs `go list`, once for each module or workspace.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::{Oracle, Screen, process, timeout};
use crate::model::join;
use crate::platform::MAX_ARGUMENT_BYTES;
use crate::repo::{ModFile, Modules, SANITIZERS, Scan, Workspace, version_numbers};

/// Naming the fields keeps `go list` from running git, and from resolving embedded files.
const FIELDS: &str = "-json=ImportPath,Name,Dir,ForTest,Module,GoFiles,CgoFiles,IgnoredGoFiles,Imports,ImportMap,Error";

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Listed {
    pub import_path: String,
    pub name: String,
    pub dir: PathBuf,
    pub for_test: String,
    pub module: Option<ListedModule>,
    pub go_files: Vec<String>,
    pub cgo_files: Vec<String>,
    pub compiled_go_files: Vec<PathBuf>,
    pub ignored_go_files: Vec<String>,
    pub imports: Vec<String>,
    pub import_map: BTreeMap<String, String>,
    pub error: Option<ListedError>,
}

impl Listed {
    /// Whether it is the program that `go test` generates. A real program's path can end in `.test` too.
    fn is_test_main(&self) -> bool {
        self.name == "main"
            && self.import_path.ends_with(".test")
            && self.imports.iter().any(|path| path.starts_with("testing/internal/testdeps"))
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ListedModule {
    pub go_version: String,
    pub go_mod: PathBuf,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ListedError {
    pub err: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Resolution {
    NoModule,
    Module,
    Workspace(Workspace),
}

/// Where `go` is run, and how it resolves imports there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Invocation {
    pub folder: String,
    resolution: Resolution,
    vendor: bool,
    screen: Screen,
}

impl Invocation {
    /// The one that lists a folder, unless its module files must not be read.
    pub fn of(oracle: &Oracle, scan: &Scan, modules: &Modules, screen: &Screen, folder: &str) -> Result<Self, String> {
        let (folder, resolution) = match modules.around(folder).map(|at| &modules.modules[at]) {
            None => ("", Resolution::NoModule),
            Some(module) => match (&module.refusal, module.workspace) {
                (Some(refusal), _) => return Err(refusal.clone()),
                // `go` refuses a whole workspace for one member that is too new, so that one is listed by itself.
                (None, Some(at)) if !oracle.toolchain.is_too_old_for(&module.file) => {
                    let workspace = &modules.workspaces[at];
                    let is_own = scan.has_folder(workspace.folder());
                    (if is_own { workspace.folder() } else { "" }, Resolution::Workspace(workspace.clone()))
                }
                (None, _) => (module.folder.as_str(), Resolution::Module),
            },
        };
        let has_vendor = match &resolution {
            Resolution::Workspace(workspace) => {
                let manifest = join(workspace.folder(), "vendor/modules.txt");
                let is_safe = scan.entry(&manifest).is_some() || !scan.has_folder(workspace.folder());
                is_safe && oracle.root.read(&manifest).is_ok_and(|text| text.starts_with(b"## workspace"))
            }
            Resolution::Module => scan.entry(&join(folder, "vendor/modules.txt")).is_some(),
            Resolution::NoModule => false,
        };
        let vendor = has_vendor && oracle.environment.flag("mod").is_none_or(|mode| mode == "vendor");
        Ok(Self { folder: folder.to_owned(), resolution, vendor, screen: screen.clone() })
    }

    /// Lists folders with their tests and all that those import.
    pub fn list(&mut self, oracle: &Oracle, folders: &[&str]) -> Result<Vec<Vec<Listed>>, String> {
        let base = oracle.root.absolute(&self.folder);
        let pattern = |folder: &&str| {
            oracle
                .root
                .absolute(folder)
                .strip_prefix(&base)
                .map_or_else(|_| oracle.for_go(folder).display().to_string(), |inner| format!("./{}", inner.display()))
        };
        let patterns: Vec<String> = folders.iter().map(pattern).collect();
        let per_run = MAX_ARGUMENT_BYTES / patterns.iter().map(|pattern| pattern.len() + 1).max().unwrap_or(1);
        // Go's module index knows a file by its name, size and time, and so misses two files that swap names.
        // A new file in a folder makes `go` read it again, and one with this name is part of no package.
        let unindexed: Vec<_> = folders.iter().map(|folder| (join(folder, "_gosight"), Vec::new())).collect();
        let run = |invocation: &Self| -> Result<Vec<_>, String> {
            patterns
                .chunks(per_run.max(1))
                .map(|chunk| invocation.run(oracle, &["-deps", "-test", FIELDS], chunk, &unindexed))
                .collect()
        };
        run(self).or_else(|cause| {
            if !cause.contains("inconsistent vendoring") {
                return Err(cause);
            }
            self.vendor = false;
            run(self).map_err(|_| cause)
        })
    }

    /// `extra` holds files to lay over the tree, by their paths from the root.
    pub fn run(
        &self,
        oracle: &Oracle,
        flags: &[&str],
        patterns: &[String],
        extra: &[(String, Vec<u8>)],
    ) -> Result<Vec<Listed>, String> {
        let scratch = oracle.cache.temporary_folder().map_err(unwritable)?;
        let mut command = self.command(oracle, &self.folder, scratch.path())?;
        command.args(["list", "-e", "-pgo=off", "-buildvcs=false", &format!("-tags={}", oracle.target.tags.join(","))]);
        // GOFLAGS may ask for a kind of build that other platforms lack. The target has the tags that it implies.
        command.args(SANITIZERS.map(|name| format!("-{name}=false"))).args(["-buildmode=default", "-linkshared=false"]);
        command
            .args(self.mod_flag())
            .args(self.screen.flag(oracle, scratch.path(), extra).map_err(unwritable)?)
            .args(flags)
            .args(patterns);
        let bytes = process::output(command, "`go list`", timeout(), oracle.progress)?;
        let listed = serde_json::Deserializer::from_slice(&bytes).into_iter().collect::<Result<_, _>>();
        let mut listed: Vec<Listed> = listed.map_err(|error| format!("`go list` gave no JSON: {error}"))?;
        listed.retain(|package| !package.is_test_main());
        if let Some(stage) = oracle.stage {
            for package in &mut listed {
                package.dir = stage.unstaged(&package.dir);
                package.module.iter_mut().for_each(|module| module.go_mod = stage.unstaged(&module.go_mod));
            }
        }
        Ok(listed)
    }

    /// Runs `go doc` in a folder.
    pub fn doc(&self, oracle: &Oracle, folder: &str, query: &str) -> Result<String, String> {
        if let Some(path) = self.screen.hidden_source() {
            return Err(format!("`go doc` could open {path}, which is a link out of the checkout or no regular file"));
        }
        // From Go 1.27 on, it reads module files past the overlay.
        self.run_doc(oracle, folder, query).or_else(|cause| match self.screen.mirror(oracle).map_err(unwritable)? {
            Some(stage) => self.run_doc(&Oracle { stage: Some(&stage), ..*oracle }, folder, query),
            None => Err(cause),
        })
    }

    fn run_doc(&self, oracle: &Oracle, folder: &str, query: &str) -> Result<String, String> {
        let scratch = oracle.cache.temporary_folder().map_err(unwritable)?;
        let mut command = self.command(oracle, folder, scratch.path())?;
        let overlay =
            self.screen.flag(oracle, scratch.path(), &[]).map_err(unwritable)?.map(|flag| format!(" \"{flag}\""));
        let flags = [self.mod_flag().unwrap_or_default(), &overlay.unwrap_or_default()].concat();
        command.args(["doc", "--", query]).env("GOFLAGS", flags);
        Ok(String::from_utf8_lossy(&process::output(command, "`go doc`", timeout(), oracle.progress)?).into_owned())
    }

    fn mod_flag(&self) -> Option<&'static str> {
        (self.resolution != Resolution::NoModule).then_some(if self.vendor { "-mod=vendor" } else { "-mod=readonly" })
    }

    /// `scratch` is an empty folder that outlives the command.
    fn command(&self, oracle: &Oracle, folder: &str, scratch: &Path) -> Result<Command, String> {
        let target = oracle.target;
        let mut command = oracle.toolchain.command(&oracle.toolchain.go, &oracle.for_go(folder), oracle.cache);
        command
            .env("GOOS", &target.goos)
            .env("GOARCH", &target.goarch)
            .env("CGO_ENABLED", if target.cgo { "1" } else { "0" });
        command.env("GO111MODULE", "on").env("GOWORK", "off");
        match &self.resolution {
            Resolution::NoModule => command.env("GO111MODULE", "off").env("GOFLAGS", ""),
            Resolution::Module => &mut command,
            Resolution::Workspace(workspace) if self.vendor => command.env("GOWORK", oracle.for_go(&workspace.path)),
            Resolution::Workspace(workspace) => {
                command.env("GOWORK", self.copy_workspace(oracle, workspace, scratch).map_err(unwritable)?)
            }
        };
        Ok(command)
    }

    /// `go list` updates `go.work.sum` whatever `-mod` says, so it is given a copy.
    fn copy_workspace(&self, oracle: &Oracle, workspace: &Workspace, scratch: &Path) -> std::io::Result<PathBuf> {
        let copy = scratch.join("go.work");
        let mut file = std::fs::File::create(&copy)?;
        for mut words in workspace.file.0.clone() {
            let is_use = words[0] == "use";
            if words[0] == "go" && oracle.toolchain.is_too_old_for(&workspace.file) {
                let numbers: Vec<_> = version_numbers(&oracle.toolchain.version).iter().map(u32::to_string).collect();
                words = vec!["go".to_owned(), numbers.join(".")];
            }
            let is_folder =
                is_use || words[0] == "replace" && words.iter().rev().nth(1).is_some_and(|word| word == "=>");
            if let Some(path) = words[1..].last_mut().filter(|_| is_folder) {
                let member = oracle.root.resolve(workspace.folder(), path);
                // One member that `go` cannot load would fail them all.
                let go_mod = join(&member, "go.mod");
                let is_too_new =
                    || oracle.root.read(&go_mod).is_ok_and(|it| oracle.toolchain.is_too_old_for(&ModFile::parse(&it)));
                if self.screen.hides(&go_mod) || is_use && is_too_new() {
                    continue;
                }
                *path = serde_json::to_string(&oracle.for_go(&member))?;
            }
            writeln!(file, "{}", words.join(" "))?;
        }
        let sums = oracle.root.read(&format!("{}.sum", workspace.path)).unwrap_or_default();
        let sums = crate::repo::text::decode(&sums).unwrap_or_default();
        std::fs::write(scratch.join("go.work.sum"), sums)?;
        Ok(copy)
    }
}

fn unwritable(error: std::io::Error) -> String {
    format!("the files for `go` cannot be written to the cache: {error}")
}
