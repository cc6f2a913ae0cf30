//! Lists and reads the files other than Go that may define a project's settings or tables.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use super::Project;
use crate::model::{BlindSpot, BlindSpotKind, base_name, folder_of, join_path};
use crate::repo::{Root, text};

/// Returns the blind spot for a file that could not be read whole. `message` must not quote the file, which may hold
/// secrets.
pub(super) fn unparsed(file: &str, line: u32, message: impl Into<String>) -> BlindSpot {
    BlindSpot { kind: BlindSpotKind::UnparsedFile, file: file.to_owned(), line, message: message.into() }
}

/// Returns a file's text with `\n` for its line ends, or `None` if the file has been deleted.
pub(super) fn read_text(root: &Root, path: &str) -> Result<Option<String>, BlindSpot> {
    let bytes = match root.read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(unparsed(path, 0, format!("could not be read: {error}"))),
    };
    match text::decode(&bytes) {
        Ok(text) => Ok(Some(text.replace("\r\n", "\n").replace('\r', "\n"))),
        Err(line) => Err(unparsed(path, line as u32, "is neither UTF-8 nor UTF-16 with a byte order mark")),
    }
}

/// Reports whether a path lies in another Go module, beside the root.
fn is_in_other_module(root: &Root, path: &str) -> bool {
    let folders = std::iter::successors(Some(folder_of(path)), |folder| Some(folder_of(folder)));
    let mut own_folders = folders.take_while(|folder| !matches!(base_name(folder), "" | ".."));
    path.starts_with("../") && own_folders.any(|folder| root.is_file(&join_path(folder, "go.mod")))
}

impl Project<'_> {
    /// Returns the wanted files that git does not ignore, sorted, without those of `testdata` and of other modules. A
    /// file may have been deleted.
    pub(super) fn definition_files(&self, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<&str> {
        let root = &self.index.root;
        let paths = self.checkout_files().iter().map(String::as_str).chain(root.overlay().paths());
        let is_own = |path: &&str| {
            !path.split('/').any(|name| ["testdata", "vendor", "node_modules"].contains(&name))
                && !is_in_other_module(root, path)
        };
        paths.filter(|path| is_wanted(path)).filter(is_own).collect()
    }
}
