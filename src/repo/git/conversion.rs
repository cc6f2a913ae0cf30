//! How git changes a file's bytes between a blob and the disk: line ends, `$Id$` and LFS.
//! Other filters are programs, which gosight does not run, so a file that has one counts as changed.

use regex::bytes::Regex;

use super::{Error, Git};
use crate::model::Digest;

#[derive(Clone, Copy, Default)]
pub struct Conversion {
    line_ends: bool,
    ident: bool,
}

fn without_carriage_returns(file: &[u8]) -> Vec<u8> {
    (0..file.len()).filter(|&at| !file[at..].starts_with(b"\r\n")).map(|at| file[at]).collect()
}

impl Conversion {
    /// Whether git would store this file as this blob.
    pub fn stores_as(self, file: &[u8], blob: &[u8]) -> bool {
        if blob.starts_with(b"version https://git-lfs") {
            return memchr::memmem::find(blob, Digest::of_bytes(file).to_string().as_bytes()).is_some();
        }
        let mut stored = if self.line_ends { without_carriage_returns(file) } else { file.to_vec() };
        if self.ident
            && let Ok(keyword) = Regex::new(r"(?-u)\$Id:[^$\n]*\$")
        {
            stored = keyword.replace_all(&stored, regex::bytes::NoExpand(b"$Id$")).into_owned();
        }
        stored == blob
    }
}

impl Git<'_> {
    /// The conversion of each of some paths from the root.
    pub(super) fn conversions(&self, paths: &[&str]) -> Result<Vec<Conversion>, Error> {
        const ATTRIBUTES: [&str; 3] = ["text", "eol", "ident"];
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let names: String = paths.iter().map(|path| self.root.git_path(path) + "\0").collect();
        let (attributes, autocrlf) = rayon::join(
            || self.text(&[&["check-attr", "--stdin", "-z"], &ATTRIBUTES[..]].concat(), names.as_bytes()),
            || self.text(&["config", "--type=bool-or-str", "--default=false", "--get", "core.autocrlf"], b""),
        );
        let (attributes, autocrlf) = (attributes?, autocrlf?.trim() != "false");
        // `PATH\0ATTRIBUTE\0VALUE\0` for each attribute of each path.
        let values: Vec<_> = attributes.split('\0').skip(2).step_by(3).collect();
        let conversion = |&[text, eol, ident]: &[&str; 3]| Conversion {
            line_ends: match text {
                "unset" => false,
                "unspecified" => autocrlf || eol != "unspecified",
                _ => true,
            },
            ident: ident == "set",
        };
        Ok(values.as_chunks().0.iter().map(conversion).collect())
    }
}
