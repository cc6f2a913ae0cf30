//! The repository on disk: its root folder, its files, the build constraints that select them, git, and the
//! configuration.

mod change_watch; // tells whether any file has changed, by inotify where possible
pub mod config; // gosight.toml and the other settings files
mod constraints; // evaluates build constraints
mod embed; // resolves `//go:embed` patterns
mod environment; // the go command's settings, read without running it
mod file_change; // a change to a file that is not written yet, and its diff
mod gaps; // finds code that the folder walk cannot see, such as absent submodules
pub mod git; // runs git
mod gitignore; // which folders git ignores
mod hazards; // finds symlinks and special files that `go` must not open
mod header; // parses a Go file up to its first declaration
mod imported; // adds the skipped folders that are imported
mod includes; // the files that C, assembly and cgo preambles include
mod line_diff; // compares two texts line by line
mod listing; // lists the sources and subfolders of one folder
mod modfile; // parses go.mod and go.work
mod modules; // the repository's modules and Go workspaces
mod overlay; // contents in memory that replace files on disk
pub mod patch; // applies and writes unified diffs
mod paused_update; // an update of the scan that pauses at the first edit
mod platforms; // chooses the platforms and tags that compile the excluded files
mod root; // finds the root folder, converts paths and reads files
mod scan; // the recorded state of each source file
mod scan_changes; // the folders in which a scan differs from the saved one
mod scanned_folder; // one folder of a scan, with its files
mod stamp; // hashes of `stat` data
mod target_set; // a bit set of platforms with their tags
pub mod text; // decodes UTF-8 and UTF-16
pub mod tokens; // a tolerant Go lexer
mod walk; // finds the folders to index
mod watched; // build inputs other than the repository's own packages

pub use change_watch::ChangeWatch;
pub use constraints::selects;
pub use embed::go_glob;
pub use environment::{Environment, SANITIZERS};
pub use file_change::{FileChange, FileVersion};
pub use header::Header;
pub use includes::is_foreign_source;
pub use listing::{Listing, is_hidden};
pub use modfile::{ModFile, version_numbers};
pub use modules::{GoModule, GoWork, Modules};
pub use overlay::Overlay;
pub use paused_update::PausedUpdate;
pub use platforms::{Obstacle, Platforms};
pub use root::Root;
pub use scan::Scan;
pub use scanned_folder::{Content, Entry, EntryKind, Trust};
pub use stamp::Stamp;
pub use target_set::TargetSet;
pub use walk::{Skip, Walk};
pub use watched::Watched;
