//! The row: one result of a query, in the shape that most commands share in JSON and in text.

use serde::Serialize;

use crate::graph::uses::Use;
use crate::graph::{Located, Symbol, is_mock_file, qualified_name};
use crate::model::{DeclKind, FileId, PackageIndex, Pos, ResolutionRule};
use crate::store::Graph;

/// The fields that one command adds to its rows. In JSON they appear beside the common fields of [`Row`].
pub trait ExtraFields: Serialize + 'static {
    /// Returns short remarks, which the text shows in brackets after the row: `[depth 2, mock]`.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// Returns a description, such as a signature, which the text shows if the row has no source line.
    fn detail(&self) -> &str {
        ""
    }
}

impl ExtraFields for () {}

/// Whether a result is certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// The type checker proved the result.
    Exact,
    /// The result is inferred. Examples are a target of a dynamic call, and a name resolved from syntax alone.
    Possible,
}

/// A symbol, file or package at a source position, with how certain the result is.
///
/// The position is that of the declaration, or of a use such as a call site. `X` holds the [`ExtraFields`] of one
/// command. The field names are the JSON keys.
#[derive(Clone, Debug, Serialize)]
pub struct Row<X = ()> {
    /// The name of the repository that the row is in, in a workspace of several repositories. `None` in an answer about
    /// a single repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// The program whose SCIP index the row comes from, as in `scip-python 0.6.6`. `None` for Go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub indexer: Option<String>,
    /// The id of the symbol or package, or the path of the file. Commands accept it as an argument.
    pub stable_id: String,
    pub kind: DeclKind,
    /// The path from the repository's root. Empty for a dependency's declaration, whose line and column are 0.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column in bytes, counted from 1.
    pub column: u32,
    pub resolution_status: Resolution,
    /// How the result was derived. Set it with [`Self::with_rule`], which also sets `resolution_status` and
    /// `confidence`.
    pub rule: ResolutionRule,
    /// A score from 0 to 1, which is 1 for an exact row.
    pub confidence: f64,
    /// The row is in test code.
    pub test: bool,
    /// The row is in a generated file.
    pub generated: bool,
    /// The symbol or package belongs to a dependency.
    pub external: bool,
    #[serde(flatten)]
    pub extra: X,
    /// The text of the source line, if it has been read. Commands that show a declaration, such as `source` and
    /// `context`, put the declaration's text here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The name that the text shows for the row.
    #[serde(skip)]
    pub label: String,
    /// The id of `file` in the graph that is being queried, through which the source line is read.
    #[serde(skip)]
    pub file_id: Option<FileId>,
    /// The package that `--package` filters by. If it is `None`, that flag drops the row.
    #[serde(skip)]
    pub package: Option<PackageIndex>,
}

impl From<Located> for Row {
    fn from(located: Located) -> Self {
        let row = Self {
            repository: None,
            indexer: None,
            stable_id: located.id,
            kind: located.kind,
            file: located.file,
            line: located.pos.line,
            column: located.pos.column,
            resolution_status: Resolution::Exact,
            rule: ResolutionRule::Static,
            confidence: 1.0,
            test: located.is_test,
            generated: located.is_generated,
            external: located.is_external,
            extra: (),
            source: located.source_line,
            label: located.name,
            file_id: located.file_id,
            package: located.package,
        };
        row.with_rule(located.rule)
    }
}

/// Shorthands for the constructors of [`Located`].
impl Row {
    /// Returns a row for `symbol` at a position other than its declaration, such as a call site.
    pub fn at(graph: &Graph, symbol: &Symbol, file: FileId, pos: Pos) -> Self {
        Located::at(graph, symbol, file, pos).into()
    }

    /// Returns a row at a reference, for the declaration that contains the reference.
    pub fn of_use(graph: &Graph, usage: &Use) -> Self {
        Located::at(graph, &usage.owner, usage.file, usage.reference.pos()).with_rule(usage.rule).into()
    }

    /// Returns a row for `symbol` at its declaration.
    pub fn declaration(graph: &Graph, symbol: &Symbol) -> Self {
        Located::declaration(graph, symbol).into()
    }

    /// Returns a row for `symbol` at its declaration, labelled `pkg.Name`.
    pub fn qualified(graph: &Graph, symbol: &Symbol) -> Self {
        Self { label: qualified_name(graph, &symbol.id), ..Self::declaration(graph, symbol) }
    }

    pub fn of_package(graph: &Graph, package: PackageIndex) -> Self {
        Located::package(graph, package).into()
    }

    pub fn of_file(graph: &Graph, file: FileId, pos: Pos) -> Self {
        Located::file(graph, file, pos).into()
    }

    /// Returns the row with a command's extra fields attached.
    pub fn with_extra<X>(self, extra: X) -> Row<X> {
        self.replace_extra(extra)
    }
}

impl<X> Row<X> {
    /// Returns the row with `extra` in place of its current extra fields.
    pub fn replace_extra<Y>(self, extra: Y) -> Row<Y> {
        let Self {
            repository,
            indexer,
            stable_id,
            kind,
            file,
            line,
            column,
            resolution_status,
            rule,
            confidence,
            test,
            generated,
            external,
            extra: _,
            source,
            label,
            file_id,
            package,
        } = self;
        Row {
            repository,
            indexer,
            stable_id,
            kind,
            file,
            line,
            column,
            resolution_status,
            rule,
            confidence,
            test,
            generated,
            external,
            extra,
            source,
            label,
            file_id,
            package,
        }
    }

    /// Returns the row with the rule that derived it, and with the status and the confidence that the rule implies.
    pub fn with_rule(self, rule: ResolutionRule) -> Self {
        let resolution_status = if rule.is_exact() { Resolution::Exact } else { Resolution::Possible };
        Self { rule, resolution_status, confidence: rule.confidence(), ..self }
    }

    /// Reports whether the type checker proved the result.
    pub fn is_exact(&self) -> bool {
        self.resolution_status == Resolution::Exact
    }

    /// Reports whether the row is in test code, or in a file whose path suggests a mock, a fake or a stub.
    pub fn is_mock(&self) -> bool {
        is_mock_file(&self.file, self.test)
    }

    pub(super) fn place(&self) -> RowPlace<'_> {
        RowPlace { repository: self.repository.as_deref(), file: &self.file, line: self.line, column: self.column }
    }

    /// Returns `path:line`, after `repository:` in a workspace. A row with no file gets no line.
    pub fn file_and_line(&self) -> String {
        self.place().file_and_line()
    }

    /// Returns the default sort key: exact rows first, then rows outside tests, then by file, position and id.
    pub fn sort_key(&self) -> RowOrder<'_> {
        RowOrder {
            is_possible: !self.is_exact(),
            is_test: self.test,
            file: &self.file,
            line: self.line,
            column: self.column,
            id: &self.stable_id,
        }
    }
}

/// The position of a row.
#[derive(Clone, Copy)]
pub(super) struct RowPlace<'a> {
    pub repository: Option<&'a str>,
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

impl RowPlace<'_> {
    /// Returns the file's path, as `repository:path` in a workspace.
    pub fn qualified_file(self) -> String {
        match self.repository {
            Some(member) => format!("{member}:{}", self.file),
            None => self.file.to_owned(),
        }
    }

    pub fn file_and_line(self) -> String {
        if self.file.is_empty() { self.qualified_file() } else { format!("{}:{}", self.qualified_file(), self.line) }
    }
}

/// The default order of rows. It is compared field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct RowOrder<'a> {
    is_possible: bool,
    is_test: bool,
    file: &'a str,
    line: u32,
    column: u32,
    id: &'a str,
}
