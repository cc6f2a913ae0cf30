//! The library tables for environment variables, processes and files.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;
use crate::model::SinkKind::{Filesystem, ProcessExecution};

pub const LIBRARY: Library = Library::new(
    "os",
    &["os", "os/exec", "syscall", "io/ioutil", "golang.org/x/sys/unix", "golang.org/x/sys/execabs"],
    &[
        // Environ has no argument, so it is reported as reading an unknown key.
        ("", "Getenv LookupEnv Environ", LibraryRole::Setting(0)),
        ("", "ExpandEnv", LibraryRole::Configures(SettingsCall::ExpandsEnv)),
        ("", "Getenv LookupEnv ExpandEnv Environ", LibraryRole::Source(SourceKind::Environment)),
        ("", "Command", sink(ProcessExecution, 0, u8::MAX)),
        ("", "CommandContext", sink(ProcessExecution, 1, u8::MAX)),
        ("", "StartProcess Exec ForkExec", sink(ProcessExecution, 0, 1)),
        ("Cmd", "Path Args", sink(ProcessExecution, 0, 0)),
        ("", "Open OpenFile OpenRoot Create ReadFile WriteFile ReadDir DirFS Remove RemoveAll", file_sink(0)),
        ("", "Mkdir MkdirAll Chdir Chmod Chown Lchown Chtimes Truncate Stat Lstat Readlink CopyFS", file_sink(0)),
        // The second argument of these cannot lead out of the folder in the first.
        ("", "CreateTemp MkdirTemp TempFile TempDir OpenInRoot", file_sink(0)),
        ("", "Rename Link Symlink", sink(Filesystem, 0, 1)),
    ],
);

/// The functions of other packages that open a file or a folder by its path.
pub const FILE_READERS: Library = Library::new(
    "files",
    &["path/filepath", "text/template", "html/template", "archive/zip", "plugin"],
    &[
        ("", "Walk WalkDir Glob EvalSymlinks ParseFiles ParseGlob OpenReader Open", file_sink(0)),
        ("Template", "ParseFiles ParseGlob", file_sink(0)),
    ],
);
