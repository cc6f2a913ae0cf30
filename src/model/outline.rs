//! The outline of a Go file: what it declares and imports, known from its text alone, with no type checker.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{FileId, PackageId, Pos, identifier, is_exported};

/// The kind of a declaration, or of another thing that a query can name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeclKind {
    #[default]
    Function,
    Method,
    InterfaceMethod,
    Struct,
    Interface,
    /// A defined type that is neither a struct nor an interface, such as `type ID int`.
    Type,
    /// `type A = T`
    Alias,
    Field,
    Variable,
    Constant,
    Package,
    File,
    /// A symbol of a dependency that is known only from references to it.
    Unknown,
}

impl DeclKind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::InterfaceMethod)
    }

    pub fn is_type(self) -> bool {
        matches!(self, Self::Struct | Self::Interface | Self::Type | Self::Alias)
    }

    /// Reports whether a declaration of this kind belongs to a type.
    pub fn is_member(self) -> bool {
        matches!(self, Self::Method | Self::InterfaceMethod | Self::Field)
    }
}

/// One declared name: a function, method, type, field, variable or constant.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Decl {
    /// The symbol id without its package, such as `(*T).M`.
    pub name: String,
    pub kind: DeclKind,
    /// The position of the declared identifier.
    pub pos: Pos,
    pub first_line: u32,
    pub last_line: u32,
    /// The byte offsets of the whole declaration in its file.
    pub bytes: Range<u32>,
    /// The position where the body of a function or method starts, or where its declaration ends if it has no body.
    /// `None` for other declarations.
    pub body: Option<Pos>,
    /// For a field, an interface method or a local type, the index in [`Outline::decls`] of the enclosing declaration.
    pub parent: Option<u32>,
    /// The index in [`Outline::decls`] of the declaration whose type or value this name shares. For `b` in
    /// `var a, b = f()` it is `a`. For a constant without an expression it is the first name of the last spec that has
    /// expressions.
    pub shares_value_with: Option<u32>,
    /// The declaration's header as source text, such as `func F(x int) error`. It may be cut short.
    pub signature: String,
    /// The doc comment, without comment markers.
    pub doc: String,
    /// A field's struct tag.
    pub tag: String,
    /// The field is embedded, as `T` is in `struct{ T }`.
    pub embedded: bool,
    /// The cyclomatic complexity (McCabe) of a function, of a method, or of the function literal that is a variable's
    /// whole initialiser (`var f = func() {}`). It is 0 for other declarations.
    pub complexity: u32,
    /// The parameters of a function or method, without the receiver.
    pub parameters: ParameterCount,
    /// A hash of the declaration's code and directives, which ignores formatting and position. It is 0 for a
    /// declaration that is nested in another.
    pub digest: u64,
    /// The patterns of a variable's `//go:embed` directives.
    pub embed_patterns: Vec<String>,
    /// The declaration is an `Example` function without an output comment, which `go test` compiles but does not run.
    pub is_never_run: bool,
    /// The declaration is a variable whose initialiser may panic: it indexes, slices, asserts a type, divides or
    /// dereferences with `*`. A panic inside a call, or from selecting a field of a nil pointer, is not detected.
    pub may_panic: bool,
}

/// How many parameters a function declares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ParameterCount {
    pub count: u32,
    /// The last parameter is variadic: `args ...T`.
    pub variadic: bool,
}

impl Decl {
    /// Returns the declared Go identifier: `M` for `(*T).M`.
    pub fn identifier(&self) -> &str {
        identifier(&self.name)
    }

    /// Returns the number of lines that the declaration spans.
    pub fn lines(&self) -> u32 {
        self.last_line - self.first_line + 1
    }

    /// Reports whether the identifier is exported and the declaration is not local.
    pub fn is_exported(&self) -> bool {
        is_exported(self.identifier()) && !self.name.contains('/')
    }
}

/// One import spec, such as `import f "fmt"`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Import {
    pub path: String,
    /// The name before the path, which may be `.` or `_`.
    pub alias: Option<String>,
    pub pos: Pos,
}

impl Import {
    /// Reports whether the package is imported only for its initialisation. A blank import of `embed` or `unsafe` only
    /// enables a directive.
    pub fn is_for_side_effects(&self) -> bool {
        self.alias.as_deref() == Some("_") && !["embed", "unsafe"].contains(&&*self.path)
    }
}

/// A comment directive that makes a symbol reachable in a way that the type checker does not see.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Directive {
    /// `//export name`
    CgoExport { name: String },
    /// `//go:linkname local remote`, where `remote` is optional.
    Linkname { local: String, remote: Option<String> },
}

/// An alias of another type of the same package: `type name = target` or, with `pointer`, `type name = *target`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alias {
    pub name: String,
    pub target: String,
    pub pointer: bool,
}

/// The declarations and imports of one file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    /// The package's doc comment, if this file has one.
    pub doc: String,
    pub imports: Vec<Import>,
    pub decls: Vec<Decl>,
    /// Maps positions to declarations, sorted by position. The code from one entry's position to the next belongs to
    /// the declaration with that index in `decls`, or to no declaration for `None`.
    pub owners: Vec<(Pos, Option<u32>)>,
    /// Each directive with its line.
    pub directives: Vec<(u32, Directive)>,
    /// A hash of the comments that affect the whole package, such as cgo's preamble, or 0 if there are none.
    pub preamble_hash: u64,
    /// The field and method names that the file's strings select as Go templates (`"{{.Name}}"`), each with the first
    /// line where it occurs.
    pub template_names: Vec<(String, u32)>,
}

impl Outline {
    /// Returns the index in [`Self::decls`] of the declaration that the code at `pos` belongs to.
    pub fn owner_at(&self, pos: Pos) -> Option<u32> {
        let started_count = self.owners.partition_point(|&(start, _)| start <= pos);
        let &(_, owner) = self.owners.get(started_count.checked_sub(1)?)?;
        owner
    }

    /// Returns the outermost declaration that encloses `decl`, or `decl` itself if it is at the top level.
    pub fn top_level<'o>(&'o self, decl: &'o Decl) -> &'o Decl {
        std::iter::successors(Some(decl), |decl| self.decls.get(decl.parent? as usize)).last().unwrap_or(decl)
    }

    /// Renames each method whose receiver is an alias after the aliased type: given `type A = T`, `(A).M` becomes
    /// `(T).M`. `aliases` are those of the whole package, since another file may declare the alias.
    pub fn resolve_receivers(&mut self, aliases: &[Alias]) {
        if aliases.is_empty() {
            return;
        }
        for decl in self.decls.iter_mut().filter(|decl| decl.name.starts_with('(')) {
            let Some(end) = decl.name.find(')') else { continue };
            let start = decl.name[..end].rfind('(').map_or(0, |parenthesis| parenthesis + 1);
            let written = &decl.name[start..end];
            let (mut name, mut pointer) = (written.trim_start_matches('*'), written.starts_with('*'));
            // An alias may denote another alias. The bound ends the loop if aliases form a cycle.
            for _ in 0..aliases.len() {
                let Some(alias) = aliases.iter().find(|alias| alias.name == name) else { break };
                (name, pointer) = (&alias.target, pointer || alias.pointer);
            }
            let receiver = format!("{}{name}", if pointer { "*" } else { "" });
            decl.name.replace_range(start..end, &receiver);
        }
    }
}

/// A file that build constraints exclude on the indexed platform but that some other build compiles, such as
/// `a_windows.go` on Linux.
#[derive(Clone, Debug)]
pub struct ExcludedFile {
    pub file: FileId,
    pub package: PackageId,
    /// `None` if the file's imports do not parse, or if the file has changed since the graph was built.
    pub outline: Option<Outline>,
    /// The number of lines in the file.
    pub lines: u32,
}

/// The identifiers in a file that was not fully type-checked, sorted, each with the first line where it occurs. They
/// show which symbols the file may use.
///
/// The list also has these entries:
///
/// - `.name` for an identifier that is selected (`x.name`) or is a key (`name: v`).
/// - `"path"`, with the quotes, for each import. Its line is always 1.
/// - `path·name` for a symbol in an assembly file, where the path is empty for the file's own package.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mentions(pub Vec<(String, u32)>);

impl Mentions {
    /// Reports whether the file imports `path`.
    pub fn imports(&self, path: &str) -> bool {
        self.line_of(&format!("\"{path}\"")).is_some()
    }

    /// Returns the first line that has the identifier, or `None` if the file does not mention it.
    pub fn line_of(&self, identifier: &str) -> Option<u32> {
        let index = self.0.binary_search_by(|(name, _)| name.as_str().cmp(identifier)).ok()?;
        Some(self.0[index].1)
    }
}
