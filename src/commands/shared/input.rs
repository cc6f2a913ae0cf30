//! Reads the file that an argument names, or standard input if the argument is `-`.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::repo::Root;

/// Who a command's arguments come from, which decides what they may name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    CommandLine,
    /// The MCP client that started the server. Standard input carries the protocol.
    Client,
    /// An MCP client over HTTP. It may have no access of its own to this machine's files.
    RemoteClient,
}

/// Returns at most `max_bytes` bytes of the input. A relative `path` starts at `working_folder`.
pub fn read_input(working_folder: &Path, path: &Path, caller: Caller, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path.as_os_str() != "-" {
        let path = working_folder.join(path);
        if caller == Caller::RemoteClient {
            require_in_tree(working_folder, &path)?;
        }
        File::open(path)?.take(max_bytes).read_to_end(&mut bytes)?;
    } else if caller == Caller::CommandLine {
        io::stdin().take(max_bytes).read_to_end(&mut bytes)?;
    } else {
        return Err(io::Error::other("a server's standard input is not its caller's"));
    }
    Ok(bytes)
}

/// Fails unless `path` is in the tree around `working_folder`. The error does not tell whether such a file exists.
fn require_in_tree(working_folder: &Path, path: &Path) -> io::Result<()> {
    let root = Root::find(working_folder)?;
    if dunce::canonicalize(path).is_ok_and(|path| path.starts_with(root.path())) {
        return Ok(());
    }
    Err(io::Error::other("it is no file of the served tree, and over HTTP no other file is read"))
}
