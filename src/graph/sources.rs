//! Lists the declarations and imports of the repository's files on every platform, including the files that build
//! constraints exclude from the graph. It uses only outlines (the parsed declarations of a file), and needs no types.

use rustc_hash::FxHashMap;

use super::{Symbol, blind};
use crate::model::{
    BlindSpot, BlindSpotKind, Decl, ExcludedFile, File, FileId, FileRole, Gap, Import, Outline, PackageId, Precision,
    SymbolId, has_domain,
};
use crate::store::{Graph, Result};

/// The outlines of the repository's Go files on every platform.
pub struct Sources<'g> {
    pub graph: &'g Graph,
    /// The files that the graph's build constraints exclude.
    left_out: &'g [ExcludedFile],
    files: Vec<OutlinedFile<'g>>,
    /// The folder of each of the repository's packages, by import path.
    folders: FxHashMap<String, String>,
}

/// A Go file whose outline could be read.
#[derive(Clone, Copy)]
pub struct OutlinedFile<'g> {
    pub file: FileId,
    pub package: &'g PackageId,
    pub outline: &'g Outline,
}

/// One import, with the file and the package that it is in.
#[derive(Clone, Copy)]
pub struct ImportSite<'g> {
    pub file: FileId,
    pub importer: &'g PackageId,
    pub import: &'g Import,
}

/// Returns a blind spot (a place that the analysis could not see) for each file that could not be read or parsed, and
/// for any other code of the repository that the graph knows it lacks.
pub fn incomplete_spots(graph: &Graph) -> Vec<BlindSpot> {
    let spot = |file: &File| {
        let message = format!("it is not read whole: {}", file.problem.as_ref()?);
        Some(BlindSpot { kind: BlindSpotKind::DegradedPackage, file: file.path.clone(), line: 0, message })
    };
    let gaps = graph.catalog.gaps.iter().filter(|gap| gap.makes_incomplete()).map(Gap::blind_spot);
    graph.catalog.files.iter().filter_map(spot).chain(gaps).collect()
}

/// Returns every blind spot that keeps a graph from being complete and fully type-checked. Empty if the graph is both.
pub fn imprecise_spots(graph: &Graph) -> Vec<BlindSpot> {
    let mut spots = [incomplete_spots(graph), blind::unread_code(graph), blind::all_degraded(graph)].concat();
    if spots.is_empty() && graph.catalog.precision != Precision::Precise {
        let message = "not every package passed the type checker".to_owned();
        spots.push(BlindSpot { kind: BlindSpotKind::DegradedPackage, file: String::new(), line: 0, message });
    }
    spots
}

impl<'g> Sources<'g> {
    pub fn new(graph: &'g Graph, left_out: &'g [ExcludedFile]) -> Result<Self> {
        let compiled = graph.files().filter(|(_, file)| file.role == FileRole::Source);
        let mut files = Vec::new();
        for (file, outline) in graph.read_parts(compiled.map(|(id, _)| id).collect(), Graph::outline)? {
            if let Some(package) = graph.package_of(file) {
                files.push(OutlinedFile { file, package: &package.id, outline });
            }
        }
        for excluded in left_out {
            if let Some(outline) = &excluded.outline {
                files.push(OutlinedFile { file: excluded.file, package: &excluded.package, outline });
            }
        }
        let mut folders: Vec<_> = files.iter().map(|outlined| graph.file(outlined.file).folder()).collect();
        folders.dedup();
        let indexed = folders.into_iter().map(|folder| (graph.catalog.import_path(folder), folder.to_owned()));
        let unindexed = graph.catalog.unindexed_packages().map(|(package, folder)| (package.id.to_string(), folder));
        Ok(Self { graph, left_out, files, folders: unindexed.chain(indexed).collect() })
    }

    /// Returns a blind spot for each file whose imports and declarations are not all known.
    pub fn unread_spots(&self) -> Vec<BlindSpot> {
        let unread = self.left_out.iter().filter(|excluded| excluded.outline.is_none()).map(|excluded| BlindSpot {
            kind: BlindSpotKind::ExcludedFile,
            file: self.graph.file(excluded.file).path.clone(),
            line: 0,
            message: "its imports cannot be read".to_owned(),
        });
        incomplete_spots(self.graph).into_iter().chain(unread).collect()
    }

    /// Returns the import path and the folder of each of the repository's packages, in no particular order.
    pub fn packages(&self) -> impl Iterator<Item = (&str, &str)> {
        self.folders.iter().map(|(path, folder)| (path.as_str(), folder.as_str()))
    }

    /// Reports whether an import path names a package of the standard library.
    pub fn is_standard(&self, import_path: &str) -> bool {
        import_path != "C"
            && !has_domain(import_path)
            && self.folder_of(import_path).is_none()
            && !self.graph.catalog.is_in_lookalike_module(import_path)
    }

    /// Returns the folder of the package with this import path, or `None` for a dependency.
    pub fn folder_of(&self, import_path: &str) -> Option<&str> {
        self.folders.get(import_path).map(String::as_str)
    }

    /// Returns each file with its number of lines.
    pub fn files(&self) -> impl Iterator<Item = (OutlinedFile<'g>, u32)> {
        let excluded_lines: FxHashMap<_, _> =
            self.left_out.iter().map(|excluded| (excluded.file, excluded.lines)).collect();
        self.files.iter().map(move |&outlined| {
            let file = outlined.file;
            let lines = excluded_lines.get(&file).copied().unwrap_or(self.graph.file(file).counts.lines);
            (outlined, lines)
        })
    }

    pub fn imports(&self) -> impl Iterator<Item = ImportSite<'g>> {
        self.files.iter().flat_map(|&OutlinedFile { file, package: importer, outline }| {
            outline.imports.iter().map(move |import| ImportSite { file, importer, import })
        })
    }

    pub fn declarations(&self) -> impl Iterator<Item = Symbol<'g>> {
        self.files.iter().flat_map(|&OutlinedFile { file, package, outline }| {
            let symbol = move |decl: &'g Decl| Symbol {
                id: SymbolId::new(package, &decl.name),
                kind: decl.kind,
                decl: Some(decl),
                file: Some(file),
            };
            outline.decls.iter().map(symbol)
        })
    }

    /// Returns the declarations in files that are neither test files nor generated.
    pub fn handwritten_declarations(&self) -> impl Iterator<Item = Symbol<'g>> {
        self.declarations().filter(|symbol| symbol.is_handwritten_production(self.graph))
    }
}
