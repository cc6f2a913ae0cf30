//! Finds the symbols, files or packages that a command-line argument names, and suggests similar names if there are
//! none.
//!
//! A lookup tries its strategies in order, and returns every match of the first strategy that has any. It picks one of
//! several matches only if the argument is that symbol's full id. Suggestions are ranked by normalised
//! Damerau-Levenshtein distance.

use rustc_hash::FxHashSet;

use super::symbol::{ERROR, ERROR_METHOD};
use super::{Symbol, WorkingFolder, implements, root_relative_path, uses};
use crate::model::{
    DeclKind, FileId, FileRole, Package, PackageIndex, Posting, RefRole, SymbolId, base_name, identifier,
};
use crate::store::{Graph, Result};

const MAX_SUGGESTIONS: usize = 8;
/// The least similarity, from 0 to 1, at which a name is suggested.
const MIN_SIMILARITY: f64 = 0.6;
/// The least similarity of a name that contains the wanted name, however much longer it is.
const SUBSTRING_SIMILARITY: f64 = 0.65;

/// One interpretation of an argument. `a.b` may be member `b` of type `a`, or the name `b` in package `a`.
struct NamePattern<'a> {
    /// The package as the user typed it. `None` matches any package.
    package: Option<&'a str>,
    /// `Name` or `Type.member`.
    name: String,
}

/// Returns every interpretation of an argument.
fn parse_patterns(argument: &str) -> Vec<NamePattern<'_>> {
    let pattern = |package, name: &str| NamePattern { package, name: plain_name(name) };
    if let Some((package, name)) = argument.split_once("::") {
        return vec![pattern(Some(package), name)];
    }
    // `(*pkg.Type).Method` is how Go's own tools print a method.
    let argument = argument.trim_start_matches(['(', '*']);
    let qualified =
        argument.match_indices('.').map(|(index, _)| pattern(Some(&argument[..index]), &argument[index + 1..]));
    [pattern(None, argument)].into_iter().chain(qualified).collect()
}

/// Returns `T.M` for a name such as `(*T[K]).M`.
pub fn plain_name(name: &str) -> String {
    without_type_arguments(name).replace(['(', ')', '*'], "")
}

fn without_type_arguments(name: &str) -> String {
    match (name.find('['), name.rfind(']')) {
        (Some(open), Some(close)) if open < close => [&name[..open], &name[close + 1..]].concat(),
        _ => name.to_owned(),
    }
}

/// Reports whether `spelled` is the package's name, or the last elements of its id or import path.
fn package_matches(package: &Package, spelled: &str) -> bool {
    let ends_with = |path: &str| path.strip_suffix(spelled).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    package.name == spelled || ends_with(&package.id) || ends_with(package.import_path())
}

/// Looks up the symbols that one argument names.
struct SymbolFinder<'g, 'a> {
    graph: &'g Graph,
    patterns: Vec<NamePattern<'a>>,
    /// The argument has the form `package::Name`, so the package and the name must both match in full.
    is_full_id: bool,
}

impl<'g> SymbolFinder<'g, '_> {
    fn accepts_package(&self, pattern: &NamePattern, package: &Package) -> bool {
        match pattern.package {
            None => true,
            Some(spelled) if self.is_full_id => *package.id == *spelled,
            Some(spelled) => package_matches(package, spelled),
        }
    }

    /// Returns the declarations in `files` whose whole name matches. If there are none, returns those whose name only
    /// ends in the pattern, as the method `T.Get` does in `Get`.
    fn search(&self, mut files: Vec<FileId>) -> Result<Vec<Symbol<'g>>> {
        // Reading files is the main cost, so narrow them first: `Type.member` can only be in a package that declares
        // `Type`.
        let owner_names = self
            .patterns
            .iter()
            .filter(|pattern| pattern.package.is_none())
            .filter_map(|pattern| pattern.name.rsplit('.').nth(1));
        let owner_files = self.graph.lookup(owner_names.map(|owner| Posting::Declares(identifier(owner))))?;
        let owner_packages: FxHashSet<_> = owner_files.into_iter().map(|file| self.graph.file(file).package).collect();
        files.retain(|&file| {
            let has_owner = !self.graph.is_own_file(file) || owner_packages.contains(&self.graph.file(file).package);
            let could_match = |pattern: &NamePattern| match pattern.package {
                Some(_) => self.graph.package_of(file).is_some_and(|package| self.accepts_package(pattern, package)),
                // In a name with `/` or `@`, a dot need not follow a top-level type: `F/local.x`, `init@a.go`.
                None => has_owner || !pattern.name.contains('.') || pattern.name.contains(['/', '@']),
            };
            self.patterns.iter().any(could_match)
        });
        let (mut whole, mut partial) = (Vec::new(), Vec::new());
        for (file, outline) in self.graph.read_parts(files, Graph::outline)? {
            let Some(package) = self.graph.package_of(file) else { continue };
            for pattern in self.patterns.iter().filter(|pattern| self.accepts_package(pattern, package)) {
                let wanted = identifier(&pattern.name);
                for decl in
                    outline.decls.iter().filter(|decl| decl.name.contains(wanted) && decl.identifier() == wanted)
                {
                    let symbol = Symbol::declared(self.graph, file, decl);
                    if symbol.id.short_name() == pattern.name
                        || pattern.name == "init" && decl.kind == DeclKind::Function
                    {
                        whole.push(symbol);
                    } else if !self.is_full_id
                        && (pattern.name == wanted || symbol.id.short_name().ends_with(&format!("/{}", pattern.name)))
                    {
                        partial.push(symbol);
                    }
                }
            }
        }
        Ok(if whole.is_empty() { partial } else { whole })
    }

    /// Returns the matches among the repository's own declarations.
    fn in_repository(&self) -> Result<Vec<Symbol<'g>>> {
        self.search(
            self.graph.lookup(self.patterns.iter().map(|pattern| Posting::Declares(identifier(&pattern.name))))?,
        )
    }

    /// Returns the matches in dependencies. If any is in a package that the repository imports directly, only such
    /// matches are kept. A name with no package matches only what the repository imports or uses.
    fn in_dependencies(&self) -> Result<Vec<Symbol<'g>>> {
        let graph = self.graph;
        let imported = imported_directly(graph);
        let is_imported = |symbol: &Symbol| {
            graph.find_package(symbol.id.package()).is_some_and(|package| imported.contains(&package))
        };
        let is_named = |package: &Package| {
            self.patterns.iter().any(|pattern| pattern.package.is_some() && self.accepts_package(pattern, package))
        };
        let dependency_files = || graph.files().map(|(id, _)| id).filter(|&file| !graph.is_own_file(file));
        let mut found =
            self.search(dependency_files().filter(|&file| graph.package_of(file).is_some_and(is_named)).collect())?;
        if found.is_empty() && !self.is_full_id {
            for symbol in self.search(dependency_files().collect())? {
                let is_bare_member = symbol.kind.is_member() && self.patterns.len() <= 1;
                if is_imported(&symbol) && !is_bare_member || is_used(graph, &symbol.id)? {
                    found.push(symbol);
                }
            }
        }
        if found.iter().any(is_imported) {
            found.retain(is_imported);
        }
        found.dedup_by(|a, b| a.id == b.id);
        Ok(found)
    }

    /// Returns the predeclared `error` or its method, if the argument names either.
    fn builtin(&self) -> Result<Vec<Symbol<'g>>> {
        let named = |id: &SymbolId| {
            self.patterns.iter().any(|pattern| {
                id.short_name() == pattern.name && pattern.package.is_none_or(|package| package == "builtin")
            })
        };
        Ok([ERROR, ERROR_METHOD].map(SymbolId::from).into_iter().filter(named).map(Symbol::undeclared).collect())
    }

    /// Returns the symbols of dependencies that match and that the repository refers to. It needs no declaration, so it
    /// finds the symbols of a dependency whose API could not be loaded.
    fn undeclared(&self) -> Result<Vec<Symbol<'g>>> {
        let mut found = Vec::new();
        for pattern in self.patterns.iter().filter(|pattern| pattern.package.is_some()) {
            for package in self
                .graph
                .catalog
                .packages
                .iter()
                .filter(|package| package.is_external() && self.accepts_package(pattern, package))
            {
                let id = SymbolId::new(&package.id, &pattern.name);
                if is_used(self.graph, &id)? {
                    found.push(Symbol::undeclared(id));
                }
            }
        }
        Ok(found)
    }

    /// Returns the matches of `Type.member` where the member is promoted from an embedded type, or `Type` is an alias.
    fn promoted(&self) -> Result<Vec<Symbol<'g>>> {
        let mut found = Vec::new();
        for pattern in &self.patterns {
            let Some((owner, member)) = pattern.name.rsplit_once('.') else { continue };
            let owners = SymbolFinder {
                patterns: vec![NamePattern { package: pattern.package, name: owner.to_owned() }],
                ..*self
            };
            let mut types = owners.in_repository()?;
            if types.is_empty() && pattern.package.is_some() {
                types = owners.in_dependencies()?;
            }
            for ty in types.iter().filter(|ty| ty.kind.is_type()) {
                found.extend(member_of(self.graph, &ty.unaliased(self.graph)?, member)?);
            }
        }
        Ok(found)
    }
}

/// Returns the packages that the repository's packages or their tests import.
fn imported_directly(graph: &Graph) -> FxHashSet<PackageIndex> {
    let packages = graph.catalog.packages.iter().filter(|package| !package.is_external());
    packages.flat_map(|package| package.imports.iter().chain(&package.test_imports)).copied().collect()
}

/// Reports whether any file of the repository refers to a symbol.
fn is_used(graph: &Graph, id: &SymbolId) -> Result<bool> {
    let files = graph.read_parts(graph.lookup([Posting::Refers(id)])?, Graph::uses)?;
    Ok(files.iter().any(|(_, uses)| uses.find_string(id).is_some()))
}

/// Returns the method or field that the selector `ty.name` denotes. Returns several fields if the selector is
/// ambiguous.
fn member_of<'g>(graph: &'g Graph, ty: &Symbol<'g>, name: &str) -> Result<Vec<Symbol<'g>>> {
    let sets = implements::method_sets_of(graph, ty)?;
    if let Some(method) = sets.iter().flat_map(|set| &set.methods).find(|method| method.declared.identifier() == name) {
        return Ok(vec![Symbol::by_id(graph, &method.declared)?]);
    }
    // Search the embedded types breadth-first, since Go selects the field at the shallowest depth.
    let (mut level, mut seen) = (vec![ty.clone()], FxHashSet::default());
    while !level.is_empty() {
        let (mut found, mut next_level) = (Vec::new(), Vec::new());
        for ty in &level {
            if !seen.insert(ty.id.clone()) {
                continue;
            }
            found.push(Symbol::by_id(graph, &format!("{}.{name}", ty.id).into())?);
            next_level.extend(uses::defined_from(graph, ty)?);
            let Some(file) = ty.file else { continue };
            let uses = graph.uses(file)?;
            for row in uses.refs.iter().filter(|row| matches!(row.role, RefRole::Embed | RefRole::ImpliedEmbed)) {
                if Symbol::enclosing(graph, file, row.pos())?.id == ty.id {
                    next_level.push(Symbol::by_id(graph, &uses[row.target])?);
                }
            }
        }
        found.retain(|field| field.decl.is_some());
        if !found.is_empty() {
            return Ok(found);
        }
        level = next_level;
    }
    Ok(Vec::new())
}

/// Returns the symbols that an argument names, by name or as `file.go:line`.
pub fn symbols<'g>(graph: &'g Graph, working_folder: &WorkingFolder, argument: &str) -> Result<Vec<Symbol<'g>>> {
    if let Some((path, line)) = parse_file_and_line(argument) {
        let mut found = Vec::new();
        for file in files(graph, working_folder, path) {
            found.extend(at_line(graph, file, line)?);
        }
        return Ok(found);
    }
    let finder = SymbolFinder { graph, patterns: parse_patterns(argument), is_full_id: argument.contains("::") };
    let mut found = Vec::new();
    for strategy in [
        SymbolFinder::in_repository,
        SymbolFinder::promoted,
        SymbolFinder::builtin,
        SymbolFinder::in_dependencies,
        SymbolFinder::undeclared,
    ] {
        found = strategy(&finder)?;
        if !found.is_empty() {
            break;
        }
    }
    if let Some(exact) = found.iter().find(|symbol| *symbol.id == *argument) {
        return Ok(vec![exact.clone()]);
    }
    found.sort_by(|a, b| a.id.cmp(&b.id));
    found.dedup_by(|a, b| a.id == b.id);
    Ok(found)
}

/// Returns the deleted symbols that an argument may name, judging by the references left in code that no longer
/// compiles.
pub fn deleted_symbols<'g>(graph: &'g Graph, argument: &str) -> Result<Vec<Symbol<'g>>> {
    let finder = SymbolFinder { graph, patterns: parse_patterns(argument), is_full_id: argument.contains("::") };
    let mut ids = Vec::new();
    for pattern in &finder.patterns {
        let packages = graph
            .catalog
            .packages
            .iter()
            .filter(|package| !package.is_external() && finder.accepts_package(pattern, package));
        let Some((owner, member)) = pattern.name.rsplit_once('.') else {
            for id in packages.map(|package| SymbolId::new(&package.id, &pattern.name)) {
                if is_used(graph, &id)? {
                    ids.push(id);
                }
            }
            continue;
        };
        let selecting = graph.read_parts(graph.lookup([Posting::Selects(member)])?, Graph::uses)?;
        if selecting.iter().any(|(_, uses)| uses.refs.iter().any(|row| *uses[row.target] == *member)) {
            let owners = SymbolFinder {
                patterns: vec![NamePattern { package: pattern.package, name: owner.to_owned() }],
                ..finder
            };
            ids.extend(
                owners.in_repository()?.iter().map(|ty| SymbolId::new(ty.id.package(), &format!("({owner}).{member}"))),
            );
        }
    }
    Ok(ids.into_iter().map(Symbol::undeclared).collect())
}

/// Splits `file.go:line` or `file.go:line:column` into the path and the line. Returns `None` for any other argument.
fn parse_file_and_line(argument: &str) -> Option<(&str, u32)> {
    let (stem, numbers) = argument.rsplit_once(".go:")?;
    let line = numbers.split(':').next()?.parse().ok()?;
    Some((&argument[..stem.len() + ".go".len()], line))
}

/// Returns the outermost declarations whose names are on a line or, if there are none, the top-level declaration around
/// it.
fn at_line(graph: &Graph, file: FileId, line: u32) -> Result<Vec<Symbol<'_>>> {
    let decls = &graph.outline(file)?.decls;
    let on_line = |parent: u32| decls[parent as usize].pos.line == line;
    let mut found: Vec<_> =
        decls.iter().filter(|decl| decl.pos.line == line && !decl.parent.is_some_and(on_line)).collect();
    if found.is_empty() {
        found.extend(
            decls.iter().rfind(|decl| decl.parent.is_none() && (decl.first_line..=decl.last_line).contains(&line)),
        );
    }
    Ok(found.into_iter().map(|decl| Symbol::declared(graph, file, decl)).collect())
}

/// Returns the Go files of this build that a path names. The path is tried relative to `working_folder`, then relative
/// to the root, and then as the last elements of a longer path.
pub fn files(graph: &Graph, working_folder: &WorkingFolder, path: &str) -> Vec<FileId> {
    let (local, rooted) = (working_folder.resolve(path), root_relative_path("", path));
    let is_suffix_of = |file: &str| file.strip_suffix(&rooted).is_some_and(|rest| rest.ends_with('/'));
    let strategies: [&dyn Fn(&str) -> bool; 3] = [&|file| file == local, &|file| file == rooted, &is_suffix_of];
    for matches in strategies {
        let matching = graph.files().filter(|(_, file)| file.role == FileRole::Source && matches(&file.path));
        let found: Vec<_> = matching.map(|(id, _)| id).collect();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// Returns the packages that an argument names: by id, by folder, by name, or by the last elements of an import path.
/// The first of these that matches wins: the id of a repository package or a direct import, a folder, a repository
/// package's name or last elements, any other id, a direct import's name or last elements, and those of any dependency.
pub fn packages(graph: &Graph, working_folder: &WorkingFolder, argument: &str) -> Vec<PackageIndex> {
    let (local, rooted) = (working_folder.resolve(argument), root_relative_path("", argument));
    // A folder names the package `p`, and not its external test package `p_test`.
    let is_external_test = |index: PackageIndex| {
        graph.files_of(index).all(|file| graph.file(file).test)
            && graph
                .find_package(graph.package(index).id.trim_end_matches("_test"))
                .is_some_and(|tested| tested != index)
    };
    let is_in_folder = |index: PackageIndex, folder: &str| {
        graph.package(index).folder.as_deref() == Some(folder) && !is_external_test(index)
    };
    let is_in_repository = |index: PackageIndex| !graph.package(index).is_external();
    let matches_id = |index: PackageIndex| *graph.package(index).id == *argument;
    let matches_name = |index: PackageIndex| package_matches(graph.package(index), argument);
    let imported = imported_directly(graph);
    let strategies: [&dyn Fn(PackageIndex) -> bool; 7] = [
        &|index| matches_id(index) && (is_in_repository(index) || imported.contains(&index)),
        &|index| is_in_folder(index, &local),
        &|index| is_in_folder(index, &rooted),
        &|index| is_in_repository(index) && matches_name(index),
        &matches_id,
        &|index| imported.contains(&index) && matches_name(index),
        &matches_name,
    ];
    for matches in strategies {
        let found: Vec<_> =
            PackageIndex::all().take(graph.catalog.packages.len()).filter(|&index| matches(index)).collect();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// Returns the values of the candidates whose names are most like `wanted`, ignoring case, best first.
fn most_similar<T>(wanted: &str, candidates: impl Iterator<Item = (String, T)>) -> Vec<T> {
    let wanted = wanted.to_lowercase();
    let similarity = |name: &str| {
        let by_edits = strsim::normalized_damerau_levenshtein(&wanted, name);
        if wanted.len() > 2 && name.contains(&wanted) { by_edits.max(SUBSTRING_SIMILARITY) } else { by_edits }
    };
    let mut scored: Vec<_> = candidates
        .map(|(name, value)| (similarity(&name.to_lowercase()), value))
        .filter(|(score, _)| *score >= MIN_SIMILARITY)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(MAX_SUGGESTIONS).map(|(_, value)| value).collect()
}

/// Returns the identifier at the end of an argument: `Get` for `store::(*Memory).Get`.
pub fn trailing_identifier(argument: &str) -> &str {
    identifier(argument.rsplit("::").next().unwrap_or(argument))
}

/// Returns the repository's symbols to suggest for an argument that names no symbol, best first.
pub fn similar_symbols<'g>(graph: &'g Graph, argument: &str) -> Result<Vec<Symbol<'g>>> {
    let mut symbols: Vec<_> = Symbol::all(graph)?.collect();
    // Among equally similar names, the methods whose receiver type appears in the argument come first.
    symbols.sort_by_key(|symbol| !symbol.id.receiver().is_some_and(|receiver| argument.contains(receiver.name())));
    Ok(most_similar(
        trailing_identifier(argument),
        symbols.into_iter().map(|symbol| (symbol.id.identifier().to_owned(), symbol)),
    ))
}

/// Returns the packages to suggest for an argument that names no package, best first.
pub fn similar_packages(graph: &Graph, argument: &str) -> Vec<PackageIndex> {
    most_similar(
        base_name(argument),
        graph.catalog.packages.iter().zip(PackageIndex::all()).map(|(package, index)| (package.name.clone(), index)),
    )
}
