//! A file that an argument names, or standard input for `-`.

use std::io::{self, Read};
use std::path::Path;

/// At most `most` bytes of it. `folder` is where the command was typed.
pub fn read_input(folder: &Path, path: &Path, is_served: bool, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match path.as_os_str() == "-" {
        true if is_served => return Err(io::Error::other("a server's standard input is not its caller's")),
        true => io::stdin().take(most).read_to_end(&mut bytes)?,
        false => std::fs::File::open(folder.join(path))?.take(most).read_to_end(&mut bytes)?,
    };
    Ok(bytes)
}
