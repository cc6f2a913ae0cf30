//! Turns what a user typed into one symbol, file or package, or into an error that says why it cannot.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::{Located, Symbol, WorkingFolder, blind, lookup, qualified_name, root_relative_path};
use crate::model::{
    BlindSpot, BlindSpotKind, FileId, FileRole, Package, PackageIndex, Pos, SymbolId, base_name, relative_to,
};
use crate::store::{self, Graph};

/// Why an argument does not name exactly one thing.
#[derive(Debug, thiserror::Error)]
pub enum ResolveError {
    #[error("`{query}` matches {} things", candidates.len())]
    Ambiguous { query: String, candidates: Vec<Located> },
    /// `blind_spots` are the places that the type checker did not see, and that may declare the name.
    #[error("nothing is named `{query}`")]
    NotFound { query: String, suggestions: Vec<Located>, blind_spots: Vec<BlindSpot> },
    #[error(transparent)]
    Store(#[from] store::Error),
}

/// The thing that an argument names, for a command that accepts a symbol, a file or a package.
pub enum Subject<'g> {
    Symbol(Symbol<'g>),
    File(FileId),
    Package(PackageIndex),
}

/// Resolves the arguments of one command against one graph.
pub struct Resolver<'g> {
    graph: &'g Graph,
    /// The folder that relative paths start from.
    pub working_folder: WorkingFolder,
    /// The symbols and packages that have been resolved, for the log of an audit session.
    resolved: Mutex<Vec<SymbolId>>,
}

impl<'g> Resolver<'g> {
    pub fn new(graph: &'g Graph, working_folder: WorkingFolder) -> Self {
        Self { graph, working_folder, resolved: Mutex::default() }
    }

    fn record(&self, id: SymbolId) {
        let mut resolved = self.resolved.lock().unwrap_or_else(PoisonError::into_inner);
        if !resolved.contains(&id) {
            resolved.push(id);
        }
    }

    /// Returns the ids of the symbols and packages that were resolved, in order and without duplicates.
    pub fn into_resolved(self) -> Vec<SymbolId> {
        self.resolved.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the only match, or `None` if there is no match. Fails as ambiguous if there are several.
    fn at_most_one<T>(
        &self,
        query: &str,
        mut found: Vec<T>,
        locate: impl Fn(&T) -> Located,
    ) -> Result<Option<T>, ResolveError> {
        match found.len() {
            0 | 1 => Ok(found.pop()),
            _ => {
                Err(ResolveError::Ambiguous { query: query.to_owned(), candidates: found.iter().map(locate).collect() })
            }
        }
    }

    fn find_symbol(&self, query: &str) -> Result<Option<Symbol<'g>>, ResolveError> {
        let found = lookup::symbols(self.graph, &self.working_folder, query)?;
        let found = self.at_most_one(query, found, |symbol| Located::declaration(self.graph, symbol))?;
        Ok(found.inspect(|symbol| self.record(symbol.id.clone())))
    }

    fn find_package(&self, query: &str) -> Result<Option<PackageIndex>, ResolveError> {
        let found = lookup::packages(self.graph, &self.working_folder, query);
        let found = self.at_most_one(query, found, |&package| Located::package(self.graph, package))?;
        Ok(found.inspect(|&package| self.record((*self.graph.package(package).id).into())))
    }

    /// Always fails, with the error for a query that names no symbol. The error suggests similar names.
    pub fn symbol_not_found<T>(&self, query: &str) -> Result<T, ResolveError> {
        let suggestions = lookup::similar_symbols(self.graph, query)?
            .iter()
            .map(|symbol| Located::declaration(self.graph, symbol))
            .collect();
        let blind_spots =
            [blind::global_spots(self.graph), blind::of_name(self.graph, lookup::trailing_identifier(query))?].concat();
        Err(ResolveError::NotFound { query: query.to_owned(), suggestions, blind_spots })
    }

    /// Returns the one symbol that a query names.
    pub fn symbol(&self, query: &str) -> Result<Symbol<'g>, ResolveError> {
        match self.find_symbol(query)? {
            Some(symbol) => Ok(symbol),
            None => self.symbol_not_found(query),
        }
    }

    /// Resolves each query to one symbol, and drops duplicates.
    pub fn symbols(&self, queries: &[String]) -> Result<Vec<Symbol<'g>>, ResolveError> {
        let mut symbols = queries.iter().map(|query| self.symbol(query)).collect::<Result<Vec<_>, _>>()?;
        let mut seen = FxHashSet::default();
        symbols.retain(|symbol| seen.insert(symbol.id.clone()));
        Ok(symbols)
    }

    /// Returns the one package that a query names.
    pub fn package(&self, query: &str) -> Result<PackageIndex, ResolveError> {
        self.find_package(query)?.ok_or_else(|| {
            let suggestions = lookup::similar_packages(self.graph, query)
                .into_iter()
                .map(|package| Located::package(self.graph, package));
            ResolveError::NotFound {
                query: query.to_owned(),
                suggestions: suggestions.collect(),
                blind_spots: blind::global_spots(self.graph),
            }
        })
    }

    /// Returns the package that a pattern names, with its external test package. For a pattern that ends in `/...`,
    /// returns every package under that folder or import path.
    pub fn packages_under(&self, pattern: &str) -> Result<Vec<PackageIndex>, ResolveError> {
        let packages_where = |matches: &dyn Fn(&Package) -> bool| -> Vec<PackageIndex> {
            let all = self.graph.catalog.packages.iter().zip(PackageIndex::all());
            all.filter(|(package, _)| matches(package)).map(|(_, index)| index).collect()
        };
        let Some(prefix) = pattern.strip_suffix("/...") else {
            let named = self.package(pattern)?;
            let folder = &self.graph.package(named).folder;
            if folder.is_none() {
                return Ok(vec![named]);
            }
            return Ok(packages_where(&|package| package.folder == *folder));
        };
        for parent in [self.working_folder.resolve(prefix), root_relative_path("", prefix)] {
            let found = packages_where(&|package| {
                package.folder.as_ref().is_some_and(|folder| relative_to(folder, &parent).is_some())
            });
            if !found.is_empty() {
                return Ok(found);
            }
        }
        let found = packages_where(&|package| relative_to(package.id.trim_end_matches("_test"), prefix).is_some());
        if found.is_empty() { Ok(vec![self.package(pattern)?]) } else { Ok(found) }
    }

    fn find_file(&self, query: &str) -> Result<Option<FileId>, ResolveError> {
        self.at_most_one(query, lookup::files(self.graph, &self.working_folder, query), |&file| {
            Located::file(self.graph, file, Pos::START)
        })
    }

    /// Returns the one Go file of this build that a query names. The error lists the files with the same base name.
    pub fn source_file(&self, query: &str) -> Result<FileId, ResolveError> {
        self.find_file(query)?.ok_or_else(|| {
            let same_base_name = self.graph.files().filter(|(_, file)| base_name(&file.path) == base_name(query));
            let (sources, others): (Vec<_>, Vec<_>) =
                same_base_name.partition(|(_, file)| file.role == FileRole::Source);
            let left_out =
                others.into_iter().filter(|(_, file)| file.role == FileRole::Excluded).map(|(_, file)| BlindSpot {
                    kind: BlindSpotKind::ExcludedFile,
                    file: file.path.clone(),
                    line: 0,
                    message: "build constraints leave it out".to_owned(),
                });
            ResolveError::NotFound {
                query: query.to_owned(),
                suggestions: sources.into_iter().map(|(file, _)| Located::file(self.graph, file, Pos::START)).collect(),
                blind_spots: blind::global_spots(self.graph).into_iter().chain(left_out).collect(),
            }
        })
    }

    /// Resolves a query that may name anything. It tries, in order: a file, a repository package given by its full id
    /// or by a relative path, a symbol, and any other package.
    pub fn subject(&self, query: &str) -> Result<Subject<'g>, ResolveError> {
        if let Some(file) = self.find_file(query)? {
            return Ok(Subject::File(file));
        }
        let is_repository_package =
            self.graph.find_package(query).is_some_and(|package| !self.graph.package(package).is_external());
        if !is_repository_package
            && !query.starts_with('.')
            && let Some(symbol) = self.find_symbol(query)?
        {
            return Ok(Subject::Symbol(symbol));
        }
        match self.find_package(query)? {
            Some(package) => Ok(Subject::Package(package)),
            None => self.symbol_not_found(query),
        }
    }

    /// Returns the symbols that a query covers, and a display name for them. A file or a package covers its
    /// declarations, a type covers itself and its fields and methods, and any other symbol covers only itself.
    pub fn expand(&self, query: &str) -> Result<(Vec<Symbol<'g>>, String), ResolveError> {
        Ok(match self.subject(query)? {
            Subject::File(file) => (Symbol::in_file(self.graph, file)?.collect(), self.graph.file(file).path.clone()),
            Subject::Package(package) => {
                (Symbol::in_package(self.graph, package)?, self.graph.package(package).id.to_string())
            }
            Subject::Symbol(symbol) => {
                let members = if symbol.kind.is_type() { symbol.members(self.graph)? } else { Vec::new() };
                let name = qualified_name(self.graph, &symbol.id);
                ([symbol].into_iter().chain(members).collect(), name)
            }
        })
    }
}
