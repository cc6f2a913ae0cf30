//! Runs `go list` and `go doc` for a module, a `go.work` workspace or a folder outside any module, without letting `go`
//! change the checkout.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::safe_overlay::ExtraFile;
use super::{Oracle, SafeOverlay, process, timeout};
use crate::model::join_path;
use crate::platform::MAX_ARGUMENT_BYTES;
use crate::repo::{GoWork, ModFile, Modules, SANITIZERS, Scan, text, version_numbers};

/// Naming the fields keeps `go list` from running git, and from resolving embedded files.
const FIELDS: &str = "-json=ImportPath,Name,Dir,ForTest,Module,GoFiles,CgoFiles,IgnoredGoFiles,Imports,ImportMap,Error";

/// A package in the output of `go list -json`. `go help list` describes the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ListedPackage {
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

impl ListedPackage {
    /// Reports whether this is the main package that `go test` generates. The import path does not settle that, since
    /// a real program's path can end in `.test` too.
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

/// How `go` resolves imports.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ImportResolution {
    /// GOPATH mode, for a folder with no `go.mod` at or above it.
    NoModule,
    Module,
    Workspace(GoWork),
}

/// Where and how to run `go`. Folders with equal invocations are listed together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Invocation {
    /// The working directory of `go list`, relative to the root.
    pub folder: String,
    resolution: ImportResolution,
    /// Run with `-mod=vendor`.
    uses_vendor: bool,
    /// The files to hide from `go`, or to give it without a byte order mark.
    pub(super) safe_overlay: SafeOverlay,
}

impl Invocation {
    /// Returns the invocation that lists `folder`, or the reason why `go` must not be run in the folder's module.
    pub fn of(
        oracle: &Oracle,
        scan: &Scan,
        modules: &Modules,
        safe_overlay: &SafeOverlay,
        folder: &str,
    ) -> Result<Self, String> {
        let (folder, resolution) = match modules.containing(folder).map(|index| &modules.modules[index]) {
            None => ("", ImportResolution::NoModule),
            Some(module) => match (&module.refusal, module.workspace) {
                (Some(refusal), _) => return Err(refusal.clone()),
                // `go` rejects a whole workspace if one member needs a newer Go, so such a member is listed alone.
                (None, Some(index)) if !oracle.toolchain.is_too_old_for(&module.file) => {
                    let workspace = &modules.workspaces[index];
                    let working_folder = if scan.has_folder(workspace.folder()) { workspace.folder() } else { "" };
                    (working_folder, ImportResolution::Workspace(workspace.clone()))
                }
                (None, _) => (module.folder.as_str(), ImportResolution::Module),
            },
        };
        let has_vendor = match &resolution {
            ImportResolution::Workspace(workspace) => {
                let manifest = join_path(workspace.folder(), "vendor/modules.txt");
                // Within the repository, only a file that the scan accepted may be read.
                let may_read = scan.entry(&manifest).is_some() || !scan.has_folder(workspace.folder());
                may_read && oracle.root.read(&manifest).is_ok_and(|text| text.starts_with(b"## workspace"))
            }
            ImportResolution::Module => scan.entry(&join_path(folder, "vendor/modules.txt")).is_some(),
            ImportResolution::NoModule => false,
        };
        let uses_vendor = has_vendor && oracle.environment.flag("mod").is_none_or(|mode| mode == "vendor");
        Ok(Self { folder: folder.to_owned(), resolution, uses_vendor, safe_overlay: safe_overlay.clone() })
    }

    /// Returns the folder from which `go` takes dependencies, or `None` if it takes them from the module cache.
    pub(super) fn vendor_folder(&self) -> Option<String> {
        if self.uses_vendor { Some(join_path(&self.folder, "vendor")) } else { None }
    }

    pub(super) fn is_in_module(&self) -> bool {
        self.resolution != ImportResolution::NoModule
    }

    /// Lists the packages in `folders`, with their tests and all their transitive imports. Returns the packages from
    /// each run of `go list`; there are several runs if the folders do not fit on one command line.
    ///
    /// If the vendor folder does not match `go.mod`, this invocation stops using the vendor folder and lists again.
    pub fn list(&mut self, oracle: &Oracle, folders: &[&str]) -> Result<Vec<Vec<ListedPackage>>, String> {
        let working_folder = oracle.root.absolute(&self.folder);
        let pattern = |folder: &&str| match oracle.root.absolute(folder).strip_prefix(&working_folder) {
            Ok(relative) => format!("./{}", relative.display()),
            Err(_) => oracle.path_for_go(folder).display().to_string(),
        };
        let patterns: Vec<String> = folders.iter().map(pattern).collect();
        let longest_argument = patterns.iter().map(|pattern| pattern.len() + 1).max().unwrap_or(1);
        let patterns_per_run = (MAX_ARGUMENT_BYTES / longest_argument).max(1);
        // Go's module index identifies a file by its name, size and time, and so misses two files that swap names.
        // An added file makes `go` read the folder again, and a file named `_gosight` is part of no package.
        let marker = |folder: &&str| ExtraFile { path: join_path(folder, "_gosight"), content: Vec::new() };
        let markers: Vec<_> = folders.iter().map(marker).collect();
        let list_all = |invocation: &Self| -> Result<Vec<_>, String> {
            patterns
                .chunks(patterns_per_run)
                .map(|chunk| invocation.run_list(oracle, &["-deps", "-test", FIELDS], chunk, &markers))
                .collect()
        };
        match list_all(self) {
            Err(cause) if cause.contains("inconsistent vendoring") => {
                self.uses_vendor = false;
                list_all(self).map_err(|_| cause)
            }
            outcome => outcome,
        }
    }

    /// Runs `go list` once, with the `extra` files laid over the checkout. Returns the packages with their real paths,
    /// and without the main packages that `go test` generates.
    pub fn run_list(
        &self,
        oracle: &Oracle,
        flags: &[&str],
        patterns: &[String],
        extra: &[ExtraFile],
    ) -> Result<Vec<ListedPackage>, String> {
        let scratch = oracle.cache.temporary_folder().map_err(unwritable)?;
        let mut command = self.command(oracle, &self.folder, scratch.path())?;
        command.args(["list", "-e", "-pgo=off", "-buildvcs=false", &format!("-tags={}", oracle.target.tags.join(","))]);
        // GOFLAGS may ask for a kind of build, such as `-race`, that other platforms lack, so those flags are turned
        // off. The target already has the build tags that they imply.
        command.args(SANITIZERS.map(|name| format!("-{name}=false"))).args(["-buildmode=default", "-linkshared=false"]);
        command
            .args(self.mod_flag())
            .args(self.safe_overlay.write_overlay(oracle, scratch.path(), extra).map_err(unwritable)?)
            .args(flags)
            .args(patterns);
        let bytes = process::output(command, "`go list`", timeout(), oracle.progress)?;
        let listed = serde_json::Deserializer::from_slice(&bytes).into_iter().collect::<Result<_, _>>();
        let mut listed: Vec<ListedPackage> = listed.map_err(|error| format!("`go list` gave no JSON: {error}"))?;
        listed.retain(|package| !package.is_test_main());
        if let Some(overlay_dir) = oracle.overlay_dir {
            for package in &mut listed {
                package.dir = overlay_dir.real_path(&package.dir);
                if let Some(module) = &mut package.module {
                    module.go_mod = overlay_dir.real_path(&module.go_mod);
                }
            }
        }
        Ok(listed)
    }

    /// Returns the output of `go doc QUERY` in `folder`. It refuses to run if `go doc` could open an unsafe file.
    pub fn doc(&self, oracle: &Oracle, folder: &str, query: &str) -> Result<String, String> {
        if let Some(path) = self.safe_overlay.hidden_source() {
            return Err(format!("`go doc` could open {path}, which is a link out of the checkout or no regular file"));
        }
        let cause = match self.run_doc(oracle, folder, query) {
            Ok(text) => return Ok(text),
            Err(cause) => cause,
        };
        // From Go 1.27 on, `go doc` reads module files without the overlay, and so fails on a byte order mark.
        match self.safe_overlay.mirror_without_boms(oracle).map_err(unwritable)? {
            Some(mirror) => self.run_doc(&Oracle { overlay_dir: Some(&mirror), ..*oracle }, folder, query),
            None => Err(cause),
        }
    }

    fn run_doc(&self, oracle: &Oracle, folder: &str, query: &str) -> Result<String, String> {
        let scratch = oracle.cache.temporary_folder().map_err(unwritable)?;
        let mut command = self.command(oracle, folder, scratch.path())?;
        let mut flags = self.mod_flag().unwrap_or_default().to_owned();
        if let Some(overlay) = self.safe_overlay.write_overlay(oracle, scratch.path(), &[]).map_err(unwritable)? {
            flags.push_str(&format!(" \"{overlay}\""));
        }
        command.args(["doc", "--", query]).env("GOFLAGS", flags);
        Ok(String::from_utf8_lossy(&process::output(command, "`go doc`", timeout(), oracle.progress)?).into_owned())
    }

    /// Returns the `-mod` flag, or `None` in GOPATH mode.
    fn mod_flag(&self) -> Option<&'static str> {
        if self.resolution == ImportResolution::NoModule {
            return None;
        }
        Some(if self.uses_vendor { "-mod=vendor" } else { "-mod=readonly" })
    }

    /// Returns a `go` command, without arguments, that runs in `folder` for the oracle's target. `scratch` must be an
    /// empty folder that outlives the command.
    pub(super) fn command(&self, oracle: &Oracle, folder: &str, scratch: &Path) -> Result<Command, String> {
        let target = oracle.target;
        let mut command = oracle.toolchain.command(&oracle.toolchain.go, &oracle.path_for_go(folder), oracle.cache);
        command
            .env("GOOS", &target.goos)
            .env("GOARCH", &target.goarch)
            .env("CGO_ENABLED", if target.cgo { "1" } else { "0" });
        command.env("GO111MODULE", "on").env("GOWORK", "off");
        if !oracle.limits.low_memory && oracle.limits.max_memory.is_none() {
            // `go list` keeps most of what it allocates, so a collection frees little.
            command.env("GOGC", "400");
        }
        match &self.resolution {
            ImportResolution::NoModule => command.env("GO111MODULE", "off").env("GOFLAGS", ""),
            ImportResolution::Module => &mut command,
            ImportResolution::Workspace(workspace) if self.uses_vendor => {
                command.env("GOWORK", oracle.path_for_go(&workspace.path))
            }
            ImportResolution::Workspace(workspace) => {
                command.env("GOWORK", self.copy_workspace(oracle, workspace, scratch).map_err(unwritable)?)
            }
        };
        Ok(command)
    }

    /// Copies `go.work` and `go.work.sum` into `scratch`, and returns the path of the new `go.work`. `go list` needs a
    /// copy because it updates `go.work.sum` whatever `-mod` says.
    ///
    /// In the copy, folders are absolute, and the `go` line is no newer than the toolchain.
    fn copy_workspace(&self, oracle: &Oracle, workspace: &GoWork, scratch: &Path) -> std::io::Result<PathBuf> {
        let copy = scratch.join("go.work");
        let mut file = std::fs::File::create(&copy)?;
        // Each directive is a list of words, such as ["use", "./api"].
        for mut words in workspace.file.0.clone() {
            let is_use = words[0] == "use";
            if words[0] == "go" && oracle.toolchain.is_too_old_for(&workspace.file) {
                let numbers: Vec<_> = version_numbers(&oracle.toolchain.version).iter().map(u32::to_string).collect();
                words = vec!["go".to_owned(), numbers.join(".")];
            }
            // A replacement by a folder has no version, so the arrow is its last word but one.
            let is_folder_replacement = words[0] == "replace" && matches!(&words[..], [.., arrow, _] if arrow == "=>");
            if (is_use || is_folder_replacement)
                && let Some(path) = words[1..].last_mut()
            {
                let member = oracle.root.resolve(workspace.folder(), path);
                let go_mod = join_path(&member, "go.mod");
                let is_too_new = || {
                    oracle.root.read(&go_mod).is_ok_and(|text| oracle.toolchain.is_too_old_for(&ModFile::parse(&text)))
                };
                // A member that `go` cannot load is left out, since it would make the whole workspace fail.
                if self.safe_overlay.hides(&go_mod) || (is_use && is_too_new()) {
                    continue;
                }
                *path = serde_json::to_string(&oracle.path_for_go(&member))?;
            }
            writeln!(file, "{}", words.join(" "))?;
        }
        let sums = oracle.root.read(&format!("{}.sum", workspace.path)).unwrap_or_default();
        let sums = text::decode(&sums).unwrap_or_default();
        std::fs::write(scratch.join("go.work.sum"), sums)?;
        Ok(copy)
    }
}

pub(super) fn unwritable(error: std::io::Error) -> String {
    format!("the files for `go` cannot be written to the cache: {error}")
}
