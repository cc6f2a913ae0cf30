//! Finds the top-level declarations that differ between two graphs of a repository.
//!
//! A declaration is unchanged if its tokens and directives are the same, and the names that it uses come from the same
//! packages. The packages are compared only if both versions were type-checked. Moving a declaration within its package
//! is not a change, unless it moves into or out of a test file. A file that cannot be compared is reported as a blind
//! spot (a place that the analysis could not see into).

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::graph::Symbol;
use crate::model::{BlindSpot, BlindSpotKind, File, FileId, FileRole, PackageId, Pos, SymbolId};
use crate::store::{Graph, Result};

/// What happened to a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    New,
    Modified,
    Deleted,
    /// The declaration seems to be still in the sources, in a file that build constraints exclude. This is judged by
    /// its name alone.
    Excluded,
}

/// A changed declaration. `old` is `None` if it is new or the edit is only planned, and `new` is `None` if it is
/// deleted or excluded.
#[derive(Clone, Debug)]
pub struct DeclChange<'g> {
    pub kind: ChangeKind,
    pub old: Option<Symbol<'g>>,
    pub new: Option<Symbol<'g>>,
}

/// The differences between an old and a new graph.
pub struct GraphDiff<'g> {
    pub old: &'g Graph,
    pub new: &'g Graph,
    pub declarations: Vec<DeclChange<'g>>,
    /// The files that differ, each as its ids in the old and the new graph. `None` if that graph lacks the file.
    pub files: Vec<(Option<FileId>, Option<FileId>)>,
    pub blind_spots: Vec<BlindSpot>,
    /// Whether every differing file that the build includes could be read and parsed. In a diff with a git revision, a
    /// changed submodule makes this false too.
    pub is_complete: bool,
}

/// The packages whose names each declaration uses, cached per file. A declaration with the same tokens means something
/// else if, say, `rand` is now `crypto/rand`.
struct UsedPackages<'g> {
    graph: &'g Graph,
    /// For each file read so far, the import paths by the position of the declaration.
    files: FxHashMap<FileId, FxHashMap<Pos, BTreeSet<&'g str>>>,
}

impl<'g> UsedPackages<'g> {
    fn new(graph: &'g Graph) -> Self {
        Self { graph, files: FxHashMap::default() }
    }

    /// Returns the packages whose names `symbol` uses, or `None` if its file was not type-checked.
    fn of(&mut self, symbol: &Symbol) -> Result<Option<BTreeSet<&'g str>>> {
        let Some((file, decl)) = symbol.file.filter(|&file| self.graph.file(file).is_type_checked).zip(symbol.decl)
        else {
            return Ok(None);
        };
        if !self.files.contains_key(&file) {
            self.files.insert(file, self.read(file)?);
        }
        Ok(Some(self.files[&file].get(&decl.pos).cloned().unwrap_or_default()))
    }

    /// Returns the packages that each declaration of `file` uses, ignoring fields, methods and builtins.
    fn read(&self, file: FileId) -> Result<FxHashMap<Pos, BTreeSet<&'g str>>> {
        let (uses, outline) = (self.graph.uses(file)?, self.graph.outline(file)?);
        let mut found: FxHashMap<_, BTreeSet<_>> = FxHashMap::default();
        for row in uses.refs.iter().filter(|row| row.role.is_spelled()) {
            let id = &uses[row.target];
            if let Some(decl) = outline.owner_at(row.pos()).map(|owner| &outline.decls[owner as usize])
                && (decl.first_line..=decl.last_line).contains(&row.line)
                && !id.is_member_name()
                && !id.is_builtin()
            {
                found.entry(decl.pos).or_default().insert(id.package());
            }
        }
        Ok(found)
    }
}

/// Returns the graph's files by path, without the files that hold the API of a dependency.
fn files_by_path(graph: &Graph) -> FxHashMap<&str, (FileId, &File)> {
    graph.files().filter(|(_, file)| file.role != FileRole::Api).map(|(id, file)| (&*file.path, (id, file))).collect()
}

impl<'g> GraphDiff<'g> {
    /// Returns a diff of a graph with itself in which each of `symbols` counts as modified.
    pub fn of_symbols(graph: &'g Graph, symbols: Vec<Symbol<'g>>) -> Self {
        let change = |symbol: Symbol<'g>| DeclChange { kind: ChangeKind::Modified, old: None, new: Some(symbol) };
        let declarations = symbols.into_iter().map(change).collect();
        Self { old: graph, new: graph, declarations, files: Vec::new(), blind_spots: Vec::new(), is_complete: true }
    }

    /// Compares two graphs. Only the files whose content, role or package differs are examined, and those that the new
    /// graph could not read.
    pub fn between(old: &'g Graph, new: &'g Graph) -> Result<Self> {
        let (before, after) = (files_by_path(old), files_by_path(new));
        let state = |graph: &'g Graph, found: Option<&(FileId, &File)>| {
            found.map(|&(id, file)| (file.content_digest, file.role, graph.package_of(id).map(|package| &package.id)))
        };
        let mut diff = Self { old, ..Self::of_symbols(new, Vec::new()) };
        for path in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let (old_file, new_file) = (before.get(path), after.get(path));
            let is_unread = new_file.is_some_and(|(_, file)| file.role == FileRole::Unread);
            if state(old, old_file) != state(new, new_file) || is_unread {
                diff.files.push((old_file.map(|&(id, _)| id), new_file.map(|&(id, _)| id)));
                diff.add_blind_spots(old_file.map(|&(_, file)| file), new_file.map(|&(_, file)| file));
            }
        }
        diff.match_declarations()?;
        Ok(diff)
    }

    /// Compares some dependencies in two graphs that have their bodies. The files may be in different folders.
    pub fn of_packages(old: &'g Graph, new: &'g Graph, packages: &BTreeSet<&PackageId>) -> Result<Self> {
        let mut diff = Self { old, ..Self::of_symbols(new, Vec::new()) };
        for id in packages {
            let files =
                |graph: &'g Graph| graph.find_package(id).into_iter().flat_map(|package| graph.files_of(package));
            diff.files
                .extend(files(old).map(|file| (Some(file), None)).chain(files(new).map(|file| (None, Some(file)))));
        }
        diff.match_declarations()?;
        Ok(diff)
    }

    /// Records why the two versions of a changed file cannot be compared in full, if they cannot.
    fn add_blind_spots(&mut self, old_file: Option<&File>, new_file: Option<&File>) {
        let mut add_spot = |kind, file: &File, message| {
            self.blind_spots.push(BlindSpot { kind, file: file.path.clone(), line: 0, message })
        };
        for (file, when) in [(new_file, ""), (old_file, " in the older sources")] {
            if let Some(file) = file
                && let Some(problem) = &file.problem
            {
                add_spot(BlindSpotKind::DegradedPackage, file, format!("is not compared whole: {problem}{when}"));
                self.is_complete = false;
            }
        }
        let is_always_excluded = [old_file, new_file].iter().flatten().all(|file| file.role == FileRole::Excluded);
        if is_always_excluded && let Some(file) = new_file.or(old_file) {
            add_spot(BlindSpotKind::ExcludedFile, file, "has changed, but build constraints leave it out".to_owned());
        }
    }

    /// Matches the old declarations of the changed files with the new declarations, and records each difference.
    fn match_declarations(&mut self) -> Result<()> {
        let top_level_symbols = |graph: &'g Graph, files: Vec<FileId>| -> Result<Vec<Symbol<'g>>> {
            let sources = files.into_iter().filter(|&file| graph.file(file).role == FileRole::Source);
            let all = sources.map(|file| Symbol::in_file(graph, file)).collect::<Result<Vec<_>>>()?;
            Ok(all
                .into_iter()
                .flatten()
                .filter(|symbol| symbol.decl.is_some_and(|decl| decl.parent.is_none()))
                .collect())
        };
        let (mut old, mut new) = (
            top_level_symbols(self.old, self.files.iter().filter_map(|&(old_file, _)| old_file).collect())?,
            top_level_symbols(self.new, self.files.iter().filter_map(|&(_, new_file)| new_file).collect())?,
        );
        // The id of an `init` or a `_` includes its position after `@`, so a first pass matches by name and code. A
        // second pass matches the remaining declarations by id.
        let by_code = |symbol: &Symbol| {
            let name = symbol.id.name().split('@').next().unwrap_or_default();
            (SymbolId::new(symbol.id.package(), name), symbol.decl.map(|decl| decl.digest))
        };
        let by_id = |symbol: &Symbol| (symbol.id.clone(), None);
        let mut used_packages = (UsedPackages::new(self.old), UsedPackages::new(self.new));
        for key in [&by_code as &dyn Fn(&Symbol) -> _, &by_id] {
            let mut unmatched: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for symbol in old.into_iter().rev() {
                unmatched.entry(key(&symbol)).or_default().push(symbol);
            }
            for symbol in std::mem::take(&mut new) {
                match unmatched.get_mut(&key(&symbol)).and_then(Vec::pop) {
                    Some(old_symbol) if self.is_unchanged(&old_symbol, &symbol, &mut used_packages)? => {}
                    Some(old_symbol) => self.add(ChangeKind::Modified, Some(old_symbol), Some(symbol)),
                    None => new.push(symbol),
                }
            }
            old = unmatched.into_values().flatten().collect();
        }
        for symbol in new {
            self.add(ChangeKind::New, None, Some(symbol));
        }
        for symbol in old {
            let kind = if self.is_newly_excluded(&symbol)? { ChangeKind::Excluded } else { ChangeKind::Deleted };
            self.add(kind, Some(symbol), None);
        }
        Ok(())
    }

    fn add(&mut self, kind: ChangeKind, old: Option<Symbol<'g>>, new: Option<Symbol<'g>>) {
        self.declarations.push(DeclChange { kind, old, new });
    }

    /// Reports whether two versions of a declaration are equivalent. `packages` holds the cache for the old graph, and
    /// then the cache for the new graph.
    fn is_unchanged(&self, old: &Symbol, new: &Symbol, packages: &mut (UsedPackages, UsedPackages)) -> Result<bool> {
        let fingerprint = |graph, symbol: &Symbol| (symbol.decl.map(|decl| decl.digest), symbol.is_test_code(graph));
        if fingerprint(self.old, old) != fingerprint(self.new, new) {
            return Ok(false);
        }
        let (old_packages, new_packages) = packages;
        Ok(match (old_packages.of(old)?, new_packages.of(new)?) {
            (Some(before), Some(after)) => before == after,
            _ => true,
        })
    }

    /// Reports whether a declaration that the new graph lacks is now behind a build constraint: an excluded file in its
    /// folder mentions its name, and did not before.
    fn is_newly_excluded(&self, symbol: &Symbol) -> Result<bool> {
        let folder = symbol.file.map(|file| self.old.file(file).folder());
        let is_excluded_and_mentions_name = |graph: &Graph, file: Option<FileId>| -> Result<bool> {
            let is_excluded_sibling =
                |&id: &FileId| graph.file(id).role == FileRole::Excluded && Some(graph.file(id).folder()) == folder;
            let mentions = file.filter(is_excluded_sibling).map(|file| graph.mentions(file)).transpose()?;
            Ok(mentions.is_some_and(|mentions| mentions.line_of(symbol.id.identifier()).is_some()))
        };
        for &(old_file, new_file) in &self.files {
            if is_excluded_and_mentions_name(self.new, new_file)? && !is_excluded_and_mentions_name(self.old, old_file)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns the new and modified declarations, as symbols of the new graph.
    pub fn new_and_modified(&self) -> Vec<Symbol<'g>> {
        self.declarations.iter().filter_map(|change| change.new.clone()).collect()
    }

    /// Returns the deleted and excluded declarations, as symbols of the old graph.
    pub fn removed(&self) -> Vec<Symbol<'g>> {
        self.declarations.iter().filter(|change| change.new.is_none()).filter_map(|change| change.old.clone()).collect()
    }
}
