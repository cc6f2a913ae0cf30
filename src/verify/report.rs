//! The result of type-checking an edit: the new errors, the source around each, and what could not be checked.

use super::source_set::{SourceFile, SourceSet};
use crate::graph::Located;
use crate::model::{BlindSpot, BuildTarget, CompileProblem, DeclKind, PackageIndex, Pos, SymbolId, folder_of};
use crate::store::Graph;
use crate::syntax;

/// The errors that an edit introduces, and how completely it was checked.
#[derive(Debug, Default)]
pub struct CheckReport {
    pub errors: Vec<NewError>,
    /// Notes on the code that the check could not see.
    pub blind_spots: Vec<BlindSpot>,
    /// Those of `blind_spots` that may hide errors. If there are any, an empty `errors` proves nothing.
    pub inconclusive_spots: Vec<BlindSpot>,
    /// Each target that was checked, with the number of folders checked on it.
    pub checked_targets: Vec<CheckedTarget>,
    /// The changed files that no compiler reads.
    pub data_files: Vec<String>,
}

impl CheckReport {
    /// Adds a blind spot that may hide errors, so that finding none proves nothing.
    pub fn mark_inconclusive(&mut self, spot: BlindSpot) {
        self.inconclusive_spots.push(spot.clone());
        self.blind_spots.push(spot);
    }

    /// Returns the first reason why `errors` may be incomplete.
    pub fn inconclusive_reason(&self) -> Option<String> {
        self.inconclusive_spots.first().map(|spot| format!("{} {}", spot.file, spot.message))
    }
}

/// A compile error with its surroundings. Those in a [`CheckReport`] did not exist before the edit.
#[derive(Clone, Debug)]
pub struct NewError {
    pub problem: CompileProblem,
    /// The first of the checked targets (platforms with their build tags) on which the error occurs.
    pub target: BuildTarget,
    pub context: SourceContext,
    /// Whether the error is in a dependency. That happens if the dependency imports the repository, or if it is
    /// vendored or replaced and was edited.
    pub is_in_dependency: bool,
}

/// The declaration and the line around a position. It is read from the file's text, so it needs no graph.
#[derive(Clone, Debug)]
pub struct SourceContext {
    /// The enclosing declaration, or the package if there is none.
    pub owner: SymbolId,
    pub owner_kind: DeclKind,
    /// Whether the file is generated code.
    pub is_generated: bool,
    /// The line of the position, or of the opening bracket if the position is the `)` or `}` that ends a call or a
    /// literal.
    pub start_line: u32,
    /// The text of `start_line`.
    pub line_text: String,
}

impl SourceContext {
    /// Returns the enclosing declaration, located at `pos` in the file `path`. The file need not be in `graph`.
    pub fn into_located(self, graph: &Graph, path: &str, pos: Pos) -> Located {
        let package_in_folder =
            || graph.catalog.packages.iter().position(|package| package.folder.as_deref() == Some(folder_of(path)));
        Located {
            name: if self.owner_kind == DeclKind::Package { String::new() } else { self.owner.short_name() },
            file: path.to_owned(),
            pos,
            is_test: path.ends_with("_test.go"),
            is_generated: self.is_generated,
            package: graph.find_package(self.owner.package()).or_else(|| package_in_folder().map(PackageIndex::new)),
            source_line: Some(self.line_text),
            ..Located::without_position(self.owner.to_string(), self.owner_kind)
        }
    }
}

impl SourceSet<'_> {
    /// Returns the declaration and the line around `pos`. `file` need not be in [`SourceSet::files`].
    pub fn context_at(&self, file: &SourceFile, pos: Pos) -> SourceContext {
        let (package, outline) = (self.package_of(file), self.outline(file));
        // Most positions are in a body, where there is no need to search all declarations.
        let owner = outline.owner_at(pos).map(|owner| &outline.decls[owner as usize]);
        let is_in_body = owner.is_some_and(|owner| owner.body.is_some_and(|body| body < pos));
        let declared_at_pos = if is_in_body { None } else { outline.decls.iter().find(|decl| decl.pos == pos) };
        let decl = declared_at_pos.or(owner);
        let start_line = syntax::opening_line(&file.text, file.lines(), pos);
        SourceContext {
            owner: decl.map_or_else(|| (&*package).into(), |decl| SymbolId::new(&package, &decl.name)),
            owner_kind: decl.map_or(DeclKind::Package, |decl| decl.kind),
            is_generated: file.header.generated,
            start_line,
            line_text: file.display_line(start_line),
        }
    }
}

/// A build target on which an edit was type-checked.
#[derive(Debug)]
pub struct CheckedTarget {
    pub target: BuildTarget,
    /// The number of package folders that were checked on `target`.
    pub folder_count: usize,
}
