//! Type-checks an edit in memory, on the platforms and tag sets that it affects, and reports the errors that are new.
//!
//! [`SourceSet`] lists the Go files of every platform, [`RecheckScope`] works out which folders the edit can break and
//! on which platforms to check them, and [`OverlayCheck`] type-checks those folders and subtracts the errors that they
//! had before the edit.

mod all_errors; // the errors of a tree that has no earlier version
mod build_checks; // errors that `go build` and `go test` report and go/types does not
mod compile_errors; // the errors of some folders on one platform
mod edited_file; // what the edit of one Go file can break
mod error_diff; // runs the check, and subtracts the old errors
mod error_reach; // which errors may follow from a file
mod old_errors; // tells which errors were there before the edit
pub mod platform_diff; // graphs for comparing the API of other platforms' files
mod recheck_scope; // the folders and platforms to check again
mod rehearsal; // checks a patch, or the changes since a commit
mod report; // the result of a check
mod source_set; // the Go files, each with the platforms that compile it

pub use all_errors::AllErrors;
pub use error_diff::OverlayCheck;
pub use old_errors::{NameChange, OldErrorMatcher};
pub use recheck_scope::RecheckScope;
pub use rehearsal::{rehearse_patch, rehearse_since};
pub use report::{CheckReport, CheckedTarget, NewError};
pub use source_set::{SourceFile, SourceSet};
