//! What one file declares and imports, known from its text alone.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{FileId, PackageId, Pos, identifier, is_exported};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Function,
    Method,
    InterfaceMethod,
    Struct,
    Interface,
    /// Any other defined type.
    Type,
    Alias,
    Field,
    Variable,
    Constant,
    Package,
    File,
    /// A dependency's symbol that is known only from its uses.
    Unknown,
}

impl Kind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::InterfaceMethod)
    }

    pub fn is_type(self) -> bool {
        matches!(self, Self::Struct | Self::Interface | Self::Type | Self::Alias)
    }

    pub fn is_member(self) -> bool {
        matches!(self, Self::Method | Self::InterfaceMethod | Self::Field)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Decl {
    /// The id without its package.
    pub name: String,
    pub kind: Kind,
    /// Of the identifier.
    pub pos: Pos,
    pub first_line: u32,
    pub last_line: u32,
    pub bytes: Range<u32>,
    /// Where the body of a function starts.
    pub body: Option<Pos>,
    /// The declaration that it stands in, for members of types and local types.
    pub parent: Option<u32>,
    /// The declaration that holds its type or value: `a` for `b` in `var a, b = f()`,
    /// or the last constant with an expression.
    pub shares: Option<u32>,
    pub signature: String,
    pub doc: String,
    pub tag: String,
    pub embedded: bool,
    /// McCabe's number, or 0 if it is not a function.
    pub complexity: u32,
    /// Of a function or method, without the receiver.
    pub parameters: Parameters,
    /// Of its code and directives, whatever their format and place. 0 for what stands in another declaration.
    pub digest: u64,
    /// The patterns of a variable's `//go:embed`.
    pub embeds: Vec<String>,
    /// It is an example without an output comment, which `go test` only compiles.
    pub is_never_run: bool,
    /// It is a variable whose initialiser indexes, slices, asserts, divides or dereferences.
    pub may_panic: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameters {
    pub count: u32,
    /// The last of them is.
    pub variadic: bool,
}

impl Decl {
    pub fn identifier(&self) -> &str {
        identifier(&self.name)
    }

    pub fn lines(&self) -> u32 {
        self.last_line - self.first_line + 1
    }

    pub fn is_exported(&self) -> bool {
        is_exported(self.identifier()) && !self.name.contains('/')
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Import {
    pub path: String,
    /// A name, `.` or `_`.
    pub alias: Option<String>,
    pub pos: Pos,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Directive {
    CgoExport { name: String },
    Linkname { local: String, remote: Option<String> },
}

/// `type name = target`, or `*target`, within one package.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alias {
    pub name: String,
    pub target: String,
    pub pointer: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub doc: String,
    pub imports: Vec<Import>,
    pub decls: Vec<Decl>,
    /// In order: from each position on, code belongs to this declaration.
    pub owners: Vec<(Pos, Option<u32>)>,
    /// With their lines.
    pub directives: Vec<(u32, Directive)>,
    /// A hash of the comments that bear on the whole package, such as cgo's preamble, or 0.
    pub preamble: u64,
    /// The fields and methods that its strings select as Go templates, each with its first line.
    pub template_names: Vec<(String, u32)>,
}

impl Outline {
    pub fn owner_at(&self, pos: Pos) -> Option<u32> {
        let after = self.owners.partition_point(|&(start, _)| start <= pos);
        self.owners.get(after.checked_sub(1)?)?.1
    }

    /// One of its declarations, or the outermost that it stands in.
    pub fn top_level<'o>(&'o self, decl: &'o Decl) -> &'o Decl {
        std::iter::successors(Some(decl), |decl| self.decls.get(decl.parent? as usize)).last().unwrap_or(decl)
    }

    /// Moves methods declared on an alias to its target, which another file may name.
    pub fn resolve_receivers(&mut self, aliases: &[Alias]) {
        if aliases.is_empty() {
            return;
        }
        for decl in self.decls.iter_mut().filter(|decl| decl.name.starts_with('(')) {
            let Some(end) = decl.name.find(')') else { continue };
            let start = decl.name[..end].rfind('(').map_or(0, |at| at + 1);
            let written = &decl.name[start..end];
            let (mut name, mut pointer) = (written.trim_start_matches('*'), written.starts_with('*'));
            for _ in aliases {
                let Some(alias) = aliases.iter().find(|alias| alias.name == name) else { break };
                (name, pointer) = (&alias.target, pointer || alias.pointer);
            }
            let receiver = format!("{}{name}", if pointer { "*" } else { "" });
            decl.name.replace_range(start..end, &receiver);
        }
    }
}

/// A file that the graph's build constraints leave out, and that some other build compiles.
#[derive(Clone, Debug)]
pub struct LeftOut {
    pub file: FileId,
    pub package: PackageId,
    /// `None` if its imports cannot be read, or it has changed since the graph was built.
    pub outline: Option<Outline>,
    pub lines: u32,
}

/// The identifiers of a file that the type checker did not vouch for, sorted,
/// each with its first line. One that is selected or is a key is there again
/// after a dot, and the imports are there in quotes. A symbol of assembly is
/// there again as `path·name`, with an empty path for its own package.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mentions(pub Vec<(String, u32)>);

impl Mentions {
    pub fn imports(&self, path: &str) -> bool {
        self.line_of(&format!("\"{path}\"")).is_some()
    }

    pub fn line_of(&self, identifier: &str) -> Option<u32> {
        let at = self.0.binary_search_by(|(name, _)| name.as_str().cmp(identifier)).ok()?;
        Some(self.0[at].1)
    }
}
