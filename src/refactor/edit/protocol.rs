//! The messages of one refactoring, between gosight and the Go helper. go-helper/edit/protocol.go is the other side,
//! and explains each field.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Remark;
use super::TodoKind;
use crate::model::{Digest, Pos, SymbolId};
use crate::refactor::StepGroup;

/// The refactoring that the helper is to make.
#[derive(Default, Serialize)]
pub struct Request<'a> {
    pub kind: &'static str,
    pub subjects: Vec<Subject>,
    pub to: String,
    pub from: &'a str,
    pub vars: &'a [String],
    pub imports: &'a [String],
    pub args: &'a [String],
    pub thread: bool,
    pub stops: Vec<Subject>,
    pub forward: bool,
    pub main_is_only_root: bool,
    pub replacements: Vec<Replacement>,
    pub implementers: Vec<SymbolId>,
}

/// The first message to the helper.
#[derive(Serialize)]
pub struct RequestWithTree<'a> {
    #[serde(flatten)]
    pub request: &'a Request<'a>,
    pub tree: Tree<'a>,
}

/// Something that the user named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    #[serde(rename = "id")]
    Symbol(SymbolId),
    /// The path of a Go file.
    File(String),
    /// The import path of a package of the repository.
    Package(String),
}

/// Replaces a range of bytes in a file.
#[derive(Serialize)]
pub struct Replacement {
    pub file: String,
    pub start: usize,
    pub end: usize,
    pub text: String,
}

#[derive(Serialize)]
pub struct Tree<'a> {
    pub root: &'a Path,
    pub goroot: PathBuf,
    pub targets: Vec<String>,
    pub modules: Vec<Module<'a>>,
    pub files: Vec<FileInfo<'a>>,
    pub package_names: BTreeMap<&'a str, &'a str>,
}

#[derive(Serialize)]
pub struct Module<'a> {
    pub folder: &'a str,
    pub path: &'a str,
}

#[derive(Serialize)]
pub struct FileInfo<'a> {
    pub path: &'a str,
    pub content_path: PathBuf,
    pub digest: Option<Digest>,
    pub package_name: &'a str,
    pub imports: &'a [String],
    pub targets: Vec<usize>,
    pub is_generated: bool,
}

/// A line from the helper: a question, or the result that ends the refactoring.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    Declarations(Vec<SymbolId>),
    References(Vec<SymbolId>),
    Coupled(Vec<SymbolId>),
    Units(Vec<FolderOn>),
    Export { folder: String, target: usize, path: String },
    FilesBelow(String),
    OtherFiles(Vec<String>),
    Result(Box<HelperResult>),
}

/// A folder as one target compiles it. `target` is an index into [`Tree::targets`].
#[derive(Deserialize)]
pub struct FolderOn {
    pub folder: String,
    pub target: usize,
}

/// The position of an identifier.
#[derive(Serialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub is_guess: bool,
}

#[derive(Serialize)]
pub struct Coupling {
    pub members: Vec<SymbolId>,
    pub fixed: Vec<FixedMember>,
}

#[derive(Serialize)]
pub struct FixedMember {
    pub member: SymbolId,
    pub location: Location,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HelperResult {
    pub usage: Option<String>,
    pub changed_file: Option<String>,
    pub failure: Option<String>,
    pub files: Vec<ChangedFile>,
    pub conflicts: Vec<HelperRemark<()>>,
    pub todo: Vec<HelperRemark<TodoKind>>,
    pub unchecked: Vec<HelperRemark<()>>,
    pub matches: Vec<HelperRemark<()>>,
    pub steps: Vec<HelperRemark<StepGroup>>,
    pub notes: Vec<String>,
    pub changed_symbols: Vec<SymbolId>,
    pub vanished_folders: Vec<String>,
}

#[derive(Deserialize)]
pub struct ChangedFile {
    pub from: Option<String>,
    pub to: Option<String>,
    /// In hexadecimal. `None` if the file is deleted, or moved as it is.
    pub content: Option<String>,
}

/// A message about a place.
#[derive(Deserialize)]
pub struct HelperRemark<Kind> {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub kind: Option<Kind>,
    pub message: String,
    #[serde(default)]
    pub next: String,
}

impl<Kind> From<&HelperRemark<Kind>> for Remark {
    fn from(remark: &HelperRemark<Kind>) -> Self {
        Self::new(&remark.file, Pos { line: remark.line, column: remark.column }, &remark.message)
    }
}
