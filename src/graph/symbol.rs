//! [`Symbol`], a Go declaration as queries see it, and the functions that find, classify and name symbols.

use crate::model::{
    Decl, DeclKind, FileId, FileRole, Package, PackageIndex, Pos, Posting, ResolutionRule, SymbolId, base_name,
    has_test_prefix, is_exported,
};
use crate::store::{Graph, Result};

/// The id of the predeclared `error` interface.
pub const ERROR: &str = "builtin::error";
pub const ERROR_METHOD: &str = "builtin::(error).Error";

/// A function, method, type, field, variable or constant of the repository or of a dependency.
#[derive(Clone, Debug)]
pub struct Symbol<'g> {
    pub id: SymbolId,
    pub kind: DeclKind,
    /// The declaration, if it is known. A dependency's symbol has one, without a position, if the package's API was
    /// loaded.
    pub decl: Option<&'g Decl>,
    /// The repository's file that declares the symbol. `None` for a dependency's symbol.
    pub file: Option<FileId>,
}

impl<'g> Symbol<'g> {
    pub fn declared(graph: &Graph, file: FileId, decl: &'g Decl) -> Self {
        let id = SymbolId::new(graph.package_of(file).map_or("", |package| &package.id), &decl.name);
        let file = if graph.file(file).role == FileRole::Api { None } else { Some(file) };
        Self { id, kind: decl.kind, decl: Some(decl), file }
    }

    /// Returns a symbol that has no known declaration. Its kind is inferred from the form of its id.
    pub fn undeclared(id: SymbolId) -> Self {
        let kind = match &*id {
            ERROR => DeclKind::Interface,
            ERROR_METHOD => DeclKind::InterfaceMethod,
            _ if id.receiver().is_some() => DeclKind::Method,
            _ if id.is_qualified() => DeclKind::Unknown,
            _ => DeclKind::Package,
        };
        Self { id, kind, decl: None, file: None }
    }

    /// Looks up the declaration of an id. Returns an undeclared symbol if the graph has none.
    pub fn by_id(graph: &'g Graph, id: &SymbolId) -> Result<Self> {
        let package = graph.find_package(id.package());
        let files = match package {
            Some(package) if graph.package(package).is_external() => graph.files_of(package).collect(),
            _ => graph.lookup([Posting::Declares(id.identifier())])?,
        };
        for file in files.into_iter().filter(|&file| graph.file(file).package == package) {
            if let Some(decl) = graph.declaration(file, id.name())? {
                return Ok(Self::declared(graph, file, decl));
            }
        }
        Ok(Self::undeclared(id.clone()))
    }

    /// Returns the declaration around a position, or the file's package if the position is in no declaration.
    pub fn enclosing(graph: &'g Graph, file: FileId, pos: Pos) -> Result<Self> {
        let outline = graph.outline(file)?;
        Ok(match outline.owner_at(pos) {
            Some(owner) => Self::declared(graph, file, &outline.decls[owner as usize]),
            None => Self::undeclared(graph.package_of(file).map_or("", |package| &package.id).into()),
        })
    }

    pub fn in_file(graph: &'g Graph, file: FileId) -> Result<impl Iterator<Item = Self> + use<'g>> {
        Ok(graph.outline(file)?.decls.iter().map(move |decl| Self::declared(graph, file, decl)))
    }

    pub fn in_package(graph: &'g Graph, package: PackageIndex) -> Result<Vec<Self>> {
        let mut symbols = Vec::new();
        for file in graph.files_of(package) {
            symbols.extend(Self::in_file(graph, file)?);
        }
        Ok(symbols)
    }

    /// Returns every declaration in the repository's files of this build.
    pub fn all(graph: &'g Graph) -> Result<impl Iterator<Item = Self> + use<'g>> {
        let outlines = graph.read_parts(graph.source_files(), Graph::outline)?.into_iter();
        Ok(outlines
            .flat_map(move |(file, outline)| outline.decls.iter().map(move |decl| Self::declared(graph, file, decl))))
    }

    /// Returns the fields and methods that a type declares. Promoted members are not included.
    pub fn members(&self, graph: &'g Graph) -> Result<Vec<Self>> {
        let Some(package) = graph.find_package(self.id.package()) else { return Ok(Vec::new()) };
        let is_field = |other: &Self| {
            other.kind == DeclKind::Field && other.id.strip_prefix(&*self.id).is_some_and(|rest| rest.starts_with('.'))
        };
        let mut members = Self::in_package(graph, package)?;
        members.retain(|other| is_field(other) || other.id.receiver().as_ref() == Some(&self.id));
        Ok(members)
    }

    /// Returns the named type that an alias denotes. Returns any other symbol unchanged.
    pub fn unaliased(&self, graph: &'g Graph) -> Result<Self> {
        if self.kind == DeclKind::Alias {
            for file in self.method_set_files(graph) {
                if let Some((_, target)) = graph.types(file)?.aliases.iter().find(|(alias, _)| *alias == self.id) {
                    return Self::by_id(graph, target);
                }
            }
        }
        Ok(self.clone())
    }

    /// Returns the files that may store a method set for this type: its declaring file and its package's test files, or
    /// every file of the package if `self.file` is `None`.
    pub fn method_set_files<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = FileId> + 'a {
        let files = graph.find_package(self.id.package()).into_iter().flat_map(|package| graph.files_of(package));
        files.filter(|&file| self.file.is_none_or(|declaring| declaring == file) || graph.file(file).test)
    }

    /// Reports whether the symbol is declared in a `_test.go` file.
    pub fn is_test_code(&self, graph: &Graph) -> bool {
        self.file.is_some_and(|file| graph.file(file).test)
    }

    /// Reports whether the repository declares the symbol. A dependency whose bodies are read has files too.
    pub fn is_own(&self, graph: &Graph) -> bool {
        self.file.is_some_and(|file| graph.is_own_file(file))
    }

    /// Reports whether the symbol is in the repository's public API: other modules can import its package and name it.
    pub fn is_public_api(&self, graph: &Graph) -> bool {
        let package = self.file.and_then(|file| graph.package_of(file));
        package.is_some_and(Package::is_importable) && !self.is_test_code(graph) && self.id.has_exported_name()
    }

    /// Reports whether the symbol is declared in a file of the repository that is neither a test file nor generated.
    pub fn is_handwritten_production(&self, graph: &Graph) -> bool {
        self.file.map(|file| graph.file(file)).is_some_and(|file| !file.test && !file.generated)
    }

    /// Reports whether `go test` runs the symbol, with or without `-bench`. An example with no output comment is not
    /// run.
    pub fn is_run_by_go_test(&self, graph: &Graph) -> bool {
        self.is_test(graph) && self.decl.is_none_or(|decl| !decl.is_never_run)
    }

    /// Reports whether the symbol is a test, benchmark, fuzz target or example.
    pub fn is_test(&self, graph: &Graph) -> bool {
        let name = self.id.name();
        let has_prefix = |prefix| has_test_prefix(name, prefix);
        // `TestMain(*testing.M)` sets up the tests, but `TestMain(*testing.T)` is an ordinary test.
        let is_test_main = name == "TestMain" && self.decl.is_some_and(|decl| decl.signature.ends_with("M)"));
        self.kind == DeclKind::Function
            && self.is_test_code(graph)
            && !is_test_main
            && !self.id.is_local()
            && ["Test", "Benchmark", "Fuzz", "Example"].into_iter().any(has_prefix)
    }

    /// Returns the rule by which the symbol is known: a syntax rule if its source file was not type-checked or its kind
    /// is unknown, and otherwise `Static`.
    pub fn rule(&self, graph: &Graph) -> ResolutionRule {
        match self.file.map(|file| graph.file(file)) {
            Some(file) if file.role == FileRole::Source && !file.is_type_checked => ResolutionRule::SyntaxPackage,
            None if self.kind == DeclKind::Unknown => ResolutionRule::SyntaxImport,
            _ => ResolutionRule::Static,
        }
    }
}

/// Reports whether a file sees the package of `target` only as a vendored or cached copy, which may differ from the
/// repository's own version of that package.
pub fn sees_only_copy(graph: &Graph, file: FileId, target: &SymbolId) -> bool {
    let module = graph.package_of(file).and_then(|package| package.module);
    module.is_some_and(|module| {
        let copies = &graph.catalog.modules[module as usize].copied_packages;
        !copies.is_empty() && copies.binary_search_by(|copy| (**copy).cmp(target.package())).is_ok()
    })
}

/// Returns the rule of a file's reference to `target`. An exact rule is weakened if the file sees only a copy of
/// `target`.
pub fn reference_rule(graph: &Graph, file: FileId, target: &SymbolId, rule: ResolutionRule) -> ResolutionRule {
    if rule.is_exact() && sees_only_copy(graph, file, target) { ResolutionRule::Reference } else { rule }
}

/// Reports whether a file may select a field or method by name: the name is exported, or belongs to the file's package.
pub fn can_select(graph: &Graph, file: FileId, member: &SymbolId) -> bool {
    is_exported(member.identifier()) || graph.package_of(file).is_some_and(|package| *package.id == *member.package())
}

/// Returns a symbol's name as `pkg.Type.Method`. For a `main` package, `pkg` is the last element of the import path.
pub fn qualified_name(graph: &Graph, id: &SymbolId) -> String {
    if !id.is_qualified() {
        return id.to_string();
    }
    let package =
        graph.find_package(id.package()).map(|package| graph.package(package)).filter(|package| package.name != "main");
    format!("{}.{}", package.map_or(base_name(id.package()), |package| &package.name), id.short_name())
}
