//! Checks the path that a command is to write its output to (`--output`), and writes the file atomically.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::{Failure, FailureCode, QueryContext};
use crate::platform::atomic_file;

/// Returns the failure for an output path that cannot or may not be written.
pub fn unwritable(path: &Path, cause: impl Display) -> Failure {
    Failure::other(
        FailureCode::OutputUnwritable,
        format!("{}: {cause}", path.display()),
        "give another place with --output",
    )
}

/// Calls `write` on a temporary file, then renames that file to `path`, and returns the result of `write`.
///
/// A reader never sees a partial file. If `path` is a symbolic link, the link is replaced and not followed.
pub fn replace_file<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T, Failure>) -> Result<T, Failure> {
    let fail = |error: io::Error| unwritable(path, error);
    let mut writer = BufWriter::new(atomic_file::create_beside(path, None).map_err(fail)?);
    let result = write(&mut writer)?;
    let temporary = writer.into_inner().map_err(|error| fail(error.into_error()))?;
    temporary.persist(path).map_err(|error| fail(error.error))?;
    Ok(result)
}

impl QueryContext<'_> {
    /// Returns the absolute output path: `given` relative to the working directory, or else `default` relative to the
    /// repository's root.
    ///
    /// Fails if the path crosses a symbolic link inside the repository, since such a link came with the checkout and is
    /// not trusted. In a server, also fails if the path is outside the repository.
    pub fn output_path(&self, given: Option<&Path>, default: &str) -> Result<PathBuf, Failure> {
        let root = &self.project.index.root;
        let path = match given {
            Some(given) => root.absolute(&Path::new(&self.resolver.working_folder.path).join(given).to_string_lossy()),
            None => root.absolute(default),
        };
        if self.is_mcp_call() && !path.starts_with(root.path()) {
            return Err(unwritable(&path, "a server writes only within the repository"));
        }
        let mut ancestors_in_root = path.ancestors().take_while(|ancestor| ancestor.starts_with(root.path()));
        if let Some(link) = ancestors_in_root.find(|ancestor| ancestor.is_symlink()) {
            return Err(unwritable(link, "it is a link"));
        }
        Ok(path)
    }

    /// Returns the [`Self::output_path`] of a single file.
    ///
    /// If the path exists, it must be a regular file with the extension of `default`, so that a mistyped path cannot
    /// overwrite a source file.
    pub fn output_file(&self, given: Option<&Path>, default: &str) -> Result<PathBuf, Failure> {
        let path = self.output_path(given, default)?;
        let extension = Path::new(default).extension().unwrap_or_default();
        match path.symlink_metadata() {
            Ok(metadata) if !metadata.is_file() => Err(unwritable(&path, "it is no regular file")),
            Ok(_) if path.extension() != Some(extension) => {
                Err(unwritable(&path, format!("it exists, and does not end in .{}", extension.display())))
            }
            _ => Ok(path),
        }
    }

    /// Returns a path for display: relative to the repository's root if it is below the root, and otherwise unchanged.
    pub fn display_path(&self, path: &Path) -> String {
        let root = &self.project.index.root;
        if path.starts_with(root.path()) {
            let relative = root.relative(path);
            if !relative.is_empty() {
                return relative;
            }
        }
        path.display().to_string()
    }
}
