//! Builds the `go test` command lines that run a selection of tests. Each can be pasted into the system's shell.

use std::path::MAIN_SEPARATOR;

use serde::Serialize;

use super::affected::TaggedRun;
use crate::index::Index;
use crate::model::{SymbolId, folder_of, relative_to};
use crate::platform::{MAX_ARGUMENT_BYTES, shell_quote};
use crate::project::Project;
use crate::repo::Modules;

/// The maximum length of a `-run` pattern. Linux limits a single argument to 128 KiB, and `sh -c` passes a whole
/// command line as one argument.
const MAX_PATTERN_BYTES: usize = MAX_ARGUMENT_BYTES / 2;

/// One `go test` command, for one package.
#[derive(Serialize)]
pub struct GoTest {
    pub command: String,
    /// The package's folder, from the repository's root.
    folder: String,
    /// The names in the `-run` pattern. Empty if the command runs all the package's tests.
    tests: Vec<String>,
}

/// A test to run, given by the path of its file and its symbol id.
pub struct TestName<'a> {
    pub file: &'a str,
    pub id: &'a str,
}

/// Builds `go test` commands for one project.
pub struct TestCommands<'a> {
    index: &'a Index<'a>,
    modules: Modules,
    /// True if the commands will run in a directory other than the repository root, so that `-C` needs an absolute
    /// path.
    needs_absolute_paths: bool,
}

/// Splits test names into lists whose `-run` patterns each fit in [`MAX_PATTERN_BYTES`].
fn batches(tests: &[String]) -> Vec<Vec<String>> {
    let (mut batches, mut length) = (Vec::<Vec<String>>::new(), 0);
    for test in tests {
        length += test.len() + 1;
        match batches.last_mut() {
            Some(batch) if length <= MAX_PATTERN_BYTES => batch.push(test.clone()),
            _ => {
                batches.push(vec![test.clone()]);
                length = test.len() + 1;
            }
        }
    }
    batches
}

impl<'a> TestCommands<'a> {
    /// Creates a builder. `is_mcp_call` means that the commands are for an MCP client, which runs them in the root.
    pub fn new(project: &'a Project<'a>, is_mcp_call: bool) -> Self {
        let index = &project.index;
        let working_dir = std::env::current_dir().and_then(dunce::canonicalize);
        Self {
            index,
            modules: index.modules(index.files()),
            needs_absolute_paths: !is_mcp_call && working_dir.is_ok_and(|working_dir| working_dir != index.root.path()),
        }
    }

    /// Returns the commands for `tests` with the build tags `tags`, followed by the commands for the `tagged` runs.
    /// Packages come in the order in which `tests` first mentions them. A package gets no command with `tags` if a
    /// tagged run replaces that command.
    pub fn commands<'t>(
        &self,
        tests: impl Iterator<Item = TestName<'t>>,
        tags: &[String],
        tagged: &[TaggedRun],
    ) -> Vec<GoTest> {
        let mut packages: Vec<(&str, Vec<String>)> = Vec::new();
        for TestName { file, id } in tests {
            let (folder, name) = (folder_of(file), SymbolId::from(id).name().to_owned());
            match packages.iter_mut().rev().find(|(known, _)| *known == folder) {
                Some((_, tests)) => tests.push(name),
                None => packages.push((folder, vec![name])),
            }
        }
        let mut commands = Vec::new();
        for (folder, tests) in &packages {
            if !tagged.iter().any(|run| run.replaces_default && run.folder == *folder) {
                commands.extend(batches(tests).into_iter().map(|batch| self.command(folder, tags, batch)));
            }
        }
        for run in tagged {
            if !run.only_selected {
                commands.push(self.command(&run.folder, &run.tags, Vec::new()));
            } else if let Some((folder, tests)) = packages.iter().find(|(folder, _)| *folder == run.folder) {
                commands.extend(batches(tests).into_iter().map(|batch| self.command(folder, &run.tags, batch)));
            }
        }
        commands
    }

    /// Returns the command that runs `tests` in the package in `folder`, or all its tests if `tests` is empty.
    fn command(&self, folder: &str, tags: &[String], tests: Vec<String>) -> GoTest {
        let index = self.index;
        let module = self.modules.containing(folder).map(|module_index| &self.modules.modules[module_index]);
        let module_folder = module.map_or("", |module| &module.folder);
        let mut words: Vec<String> = Vec::new();
        match module {
            None => words.push("GO111MODULE=off".to_owned()),
            // Otherwise `go` would find a go.work that does not list the module, and refuse to run.
            Some(module) if module.workspace.is_none() && !self.modules.workspaces.is_empty() => {
                words.push("GOWORK=off".to_owned());
            }
            Some(_) => {}
        }
        words.extend(["go", "test"].map(str::to_owned));
        let module_dir = if self.needs_absolute_paths {
            index.root.absolute(module_folder).display().to_string().replace(MAIN_SEPARATOR, "/")
        } else {
            module_folder.to_owned()
        };
        let pattern = if tests.is_empty() { String::new() } else { format!("^({})$", tests.join("|")) };
        for (flag, value) in [("-C", module_dir), ("-tags", tags.join(",")), ("-run", pattern)] {
            if !value.is_empty() {
                words.extend([flag.to_owned(), shell_quote(&value)]);
            } else if flag == "-tags" && index.environment.flag("tags").is_some() {
                // An empty `-tags=` overrides the tags in GOFLAGS.
                words.push("-tags=".to_owned());
            }
        }
        words.push(match relative_to(folder, module_folder) {
            Some("") | None => ".".to_owned(),
            Some(inner) => shell_quote(&format!("./{inner}")),
        });
        GoTest { command: words.join(" "), folder: folder.to_owned(), tests }
    }
}
