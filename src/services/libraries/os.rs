//! The library table for environment variables, processes and files.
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
        ("", "Mkdir MkdirAll Chdir Chmod Chown Truncate", file_sink(0)),
        ("", "Rename Link Symlink", sink(Filesystem, 0, 1)),
    ],
);
