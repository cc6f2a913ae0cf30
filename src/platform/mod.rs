//! Code that differs between operating systems, and the child processes and temporary files that must be cleaned up
//! even if gosight is killed.

pub mod atomic_file; // replaces a file by renaming a temporary one
pub mod child; // runs other programs, with a time limit
mod random; // makes secrets
mod shell; // quotes the words of commands that are printed
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system; // symlinks, permissions and process groups, for Unix or for Windows

pub use random::random_hex;
pub use shell::shell_quote;
pub use system::{MAX_ARGUMENT_BYTES, can_write, copy_owner, link, path_from_bytes, private_folder, rename};
