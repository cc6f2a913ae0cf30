//! The Unix versions of the operations that differ between systems.

use std::fs::{DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::child::command;

/// The most bytes of arguments to put on one command line.
pub const MAX_ARGUMENT_BYTES: usize = 200 << 10;

/// Renames a file, replacing any at `to`.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)
}

/// Creates a symlink at `at` that points to `to`.
pub fn link(to: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(to, at)
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

pub fn can_write(folder: &Path) -> bool {
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok()
}

/// Returns a persistent folder in the system's temporary folder, creating it if needed. It fails unless the folder
/// belongs to this user alone, since another user could have created it first.
pub fn private_folder(name: &str) -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let path = std::env::temp_dir().join(format!("{name}-{user}"));
    let created = DirBuilder::new().mode(0o700).create(&path);
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() && metadata.uid() == user && metadata.mode() & 0o077 == 0 => Ok(path),
        Ok(_) => Err(io::Error::other(format!("{} is not this user's alone", path.display()))),
        Err(error) => Err(created.err().unwrap_or(error)),
    }
}

/// Returns the mode of an ordinary new file, before the umask. A temporary file would otherwise be owner-only.
pub fn default_permissions() -> Option<Permissions> {
    Some(Permissions::from_mode(0o666))
}

/// Gives `file` the owner and group in `metadata`, if this user may. A process that runs as root in a container would
/// otherwise take over the files that it replaces.
pub fn copy_owner(metadata: &Metadata, file: &File) {
    let _ = std::os::unix::fs::fchown(file, Some(metadata.uid()), Some(metadata.gid()));
}

/// A process group, led by a shell that kills the whole group when its standard input closes. Only gosight holds that
/// pipe, so it closes even on `kill -9`, which no signal handler could catch.
pub struct ProcessGroup(Child);

impl ProcessGroup {
    /// Starts `member` in a new group. If the shell cannot be started, `member` runs without one.
    pub fn spawn(member: &mut Command) -> io::Result<(Child, Option<Self>)> {
        let mut leader = command(Path::new("/bin/sh"), Path::new("/"));
        leader.args(["-c", "read _; kill -s KILL 0"]).env_clear().process_group(0);
        let group = leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok().map(Self);
        if let Some(Self(leader)) = &group {
            member.process_group(leader.id() as i32);
        }
        Ok((member.spawn()?, group))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // `wait` first closes the shell's standard input, which makes it kill the group.
        let _ = self.0.wait();
    }
}
