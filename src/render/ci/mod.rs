//! Writes findings in the formats that CI systems read: SARIF, and the workflow commands of GitHub Actions.
//!
//! A command fills in one [`CiReport`], from which either format is made. A review is written as a [`comment`].

mod comment; // the comment of a pull request, in Markdown
mod github; // the workflow commands of GitHub Actions
mod line_hash; // GitHub's fingerprint of a line
mod sarif; // SARIF 2.1.0 logs

use rustc_hash::FxHashMap;

use crate::model::{BlindSpot, FindingLevel};
use crate::repo::Root;
use crate::rules::AppliedWaiver;
use crate::services::mask_credentials;
use crate::syntax;

pub use comment::{CommentSection, comment};

/// A message at a source position.
#[derive(Clone)]
pub struct LocatedMessage {
    /// The path from the repository's root. Empty if the message concerns no file.
    pub file: String,
    /// The line, counted from 1, or 0 if there is none.
    pub line: u32,
    /// The column in bytes, counted from 1, or 0 if there is none.
    pub column: u32,
    pub message: String,
}

/// One finding of a rule.
pub struct Annotation {
    pub rule: String,
    pub level: FindingLevel,
    /// The position and the message of the finding.
    pub at: LocatedMessage,
    /// Identifies the finding among those of its rule, and stays the same when the code moves to another line.
    pub key: String,
    /// The path that leads to the finding, such as the steps of a data flow.
    pub steps: Vec<LocatedMessage>,
    /// The waiver that accepts the finding. SARIF shows it as a suppression, and annotations leave the finding out.
    pub waiver: Option<AppliedWaiver>,
}

/// A rule that was applied.
pub struct CiRule {
    pub id: String,
    /// What the rule finds, without a full stop.
    pub description: &'static str,
    /// A sentence on how to resolve a finding.
    pub remedy: &'static str,
    pub is_waivable: bool,
}

/// The findings of one command, independent of the output format.
pub struct CiReport {
    pub annotations: Vec<Annotation>,
    pub rules: Vec<CiRule>,
    /// The places that could not be analysed, and that might hold more findings.
    pub blind_spots: Vec<BlindSpot>,
    pub notes: Vec<String>,
    /// Every rule was fully evaluated. If false, the blind spots are reported as errors.
    pub is_complete: bool,
    /// A one-line summary of the verdict.
    pub headline: String,
}

/// A source position in the form that code hosts such as GitHub expect.
struct HostPosition {
    /// The path from the top of the git work tree. Empty if there is no file.
    path: String,
    /// The line, counted from 1, or 0 if there is none.
    line: u32,
    /// The column in UTF-16 code units, counted from 1, or 0 if it is unknown.
    column: u32,
    /// The line as it is displayed, with credentials masked. `None` if the line could not be read.
    snippet: Option<String>,
}

/// Converts gosight's positions to [`HostPosition`]s, reading each file once.
struct PositionConverter<'a> {
    root: &'a Root,
    /// The contents of the files read so far, by path. An unreadable file is empty.
    files: FxHashMap<String, Vec<u8>>,
    /// The fingerprints of the lines of some of those files.
    line_hashes: FxHashMap<String, Vec<String>>,
}

impl<'a> PositionConverter<'a> {
    fn new(root: &'a Root) -> Self {
        Self { root, files: FxHashMap::default(), line_hashes: FxHashMap::default() }
    }

    /// Returns GitHub's fingerprint of a line, or `None` if the file has no such line. The file must have been read by
    /// [`Self::convert`].
    fn line_hash(&mut self, file: &str, line: u32) -> Option<String> {
        let text = self.files.get(file).filter(|text| !text.is_empty())?;
        let hashes = self.line_hashes.entry(file.to_owned()).or_insert_with(|| line_hash::of_lines(text));
        hashes.get(line.checked_sub(1)? as usize).cloned()
    }

    /// Converts a position whose column is in bytes. A `line` or `column` of 0 means that there is none.
    fn convert(&mut self, file: &str, line: u32, column: u32) -> HostPosition {
        let root = self.root;
        let bytes = self.files.entry(file.to_owned()).or_insert_with(|| root.read(file).unwrap_or_default());
        let path = if file.is_empty() { String::new() } else { root.git_path(file) };
        let line_bytes = line.checked_sub(1).and_then(|index| bytes.split(|&byte| byte == b'\n').nth(index as usize));
        let Some(line_bytes) = line_bytes else { return HostPosition { path, line, column: 0, snippet: None } };
        HostPosition {
            path,
            line,
            column: utf16_column(line_bytes, column).unwrap_or(0),
            snippet: Some(syntax::display_line_with(bytes, line, mask_credentials)),
        }
    }
}

/// Converts a column in bytes to a column in UTF-16 code units, both counted from 1. A byte order mark does not count.
///
/// Returns `None` if `byte_column` is 0 or is beyond the end of the line.
fn utf16_column(line: &[u8], byte_column: u32) -> Option<u32> {
    let prefix = line.get(..byte_column.checked_sub(1)? as usize)?;
    let units = String::from_utf8_lossy(prefix).trim_start_matches('\u{feff}').encode_utf16().count();
    Some(units as u32 + 1)
}

impl CiReport {
    /// Returns the report as a SARIF 2.1.0 log.
    pub fn sarif(self, root: &Root) -> sarif::Log {
        sarif::log(self, &mut PositionConverter::new(root))
    }

    /// Returns the lines that GitHub Actions shows as annotations.
    pub fn github_commands(&self, root: &Root) -> Vec<String> {
        github::commands(self, &mut PositionConverter::new(root))
    }
}
