//! The Windows versions of the operations that differ between systems.

use std::fs::Permissions;
use std::io;
use std::os::windows::fs::{symlink_dir, symlink_file};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use win32job::{ExtendedLimitInfo, Job};

/// The most bytes of arguments to put on one command line. Half of it fits in a line of cmd.exe.
pub const MAX_ARGUMENT_BYTES: usize = 14 << 10;

const RENAME_RETRIES: usize = 100;
const RENAME_PAUSE: Duration = Duration::from_millis(20);
const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;

/// Renames a file, replacing any at `to`. That fails while a reader or a virus scanner has either file open, so it is
/// tried again for two seconds, as the go command does.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    for _ in 0..RENAME_RETRIES {
        match std::fs::rename(from, to) {
            Err(error) if matches!(error.raw_os_error(), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION)) => {
                std::thread::sleep(RENAME_PAUSE);
            }
            outcome => return outcome,
        }
    }
    std::fs::rename(from, to)
}

/// Creates a symlink at `at` that points to `to`.
pub fn link(to: &Path, at: &Path) -> io::Result<()> {
    if to.is_dir() { symlink_dir(to, at) } else { symlink_file(to, at) }
}

/// Decodes a path as UTF-8, since file names on Windows are Unicode.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

pub fn can_write(folder: &Path) -> bool {
    tempfile::tempfile_in(folder).is_ok()
}

/// Returns a persistent folder in the temporary folder, which on Windows already belongs to the user alone.
pub fn private_folder(name: &str) -> io::Result<PathBuf> {
    let path = std::env::temp_dir().join(name);
    std::fs::create_dir_all(&path).map(|()| path)
}

/// Returns `None`, since a new file inherits its permissions from its folder.
pub fn default_permissions() -> Option<Permissions> {
    None
}

/// Does nothing, since on Windows a file's access comes from its folder.
pub fn copy_owner(_: &std::fs::Metadata, _: &std::fs::File) {}

/// A job object, whose processes are killed when its only handle is closed.
pub struct ProcessGroup {
    _job: Job,
}

impl ProcessGroup {
    /// Starts `member` in a new job. If the job cannot be set up, `member` runs without one.
    pub fn spawn(member: &mut Command) -> io::Result<(Child, Option<Self>)> {
        let child = member.spawn()?;
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close()).ok();
        let job = job.filter(|job| job.assign_process(child.as_raw_handle() as isize).is_ok());
        Ok((child, job.map(|job| Self { _job: job })))
    }
}
