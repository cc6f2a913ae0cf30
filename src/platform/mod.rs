//! What differs between operating systems, and the children and drafts that must not outlive a kill.

pub mod child;
pub mod draft;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::{MAX_ARGUMENT_BYTES, can_write, link, path_from_bytes, private_folder};
