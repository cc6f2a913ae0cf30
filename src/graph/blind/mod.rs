//! Finds the blind spots of an answer: the places that the type checker did not see, and that could change the answer.
//!
//! Most are in unchecked files: files that build constraints exclude, assembly, and the files of a degraded package
//! (a package that failed to type-check). The graph stores the identifiers in such a file, as its [`Mentions`].
//! Matching is by name, so a blind spot says only that the file may use a symbol.

mod callbacks; // functions that an unread dependency may call
mod dependencies; // calls into dependencies, whose bodies are not analysed
mod reflection; // symbols that are selected by name at run time
mod unread; // code that is missing from the graph

use rustc_hash::{FxHashMap, FxHashSet};

use super::Symbol;
use super::call_search::CallStep;
use crate::model::{
    BlindSpot, BlindSpotKind, DeclKind, Directive, FileId, FileRole, Mentions, MethodSet, PackageIndex, Posting,
    Precision, SymbolId, folder_of, is_exported,
};
use crate::store::{Graph, Result};

pub use self::callbacks::hidden_callbacks;
pub use self::dependencies::inside_dependencies;
pub use self::unread::*;

/// From this many names on, reading the mentions of every unchecked file is faster than looking up each name.
const MAX_NAME_LOOKUPS: usize = 50;

fn blind_spot(graph: &Graph, kind: BlindSpotKind, file: FileId, line: u32, message: String) -> BlindSpot {
    BlindSpot { kind, file: graph.file(file).path.clone(), line, message }
}

/// Returns a blind spot that says why a file's package failed to type-check, or `None` if the package has no problem.
fn degraded_spot(graph: &Graph, file: FileId, line: u32) -> Option<BlindSpot> {
    let package = graph.package_of(file)?;
    let message = format!("{} is not precise: {}", package.id, package.problem.as_ref()?);
    Some(blind_spot(graph, BlindSpotKind::DegradedPackage, file, line, message))
}

/// Reports whether a file is a Go source of this build whose references the type checker did not all resolve.
fn is_unchecked_source(graph: &Graph, file: FileId) -> bool {
    graph.file(file).role == FileRole::Source && !graph.file(file).is_type_checked
}

/// Returns one blind spot for each degraded package that has an unchecked source among `files`. Returns none unless the
/// graph is partly type-checked: a graph with no types at all gets one blind spot as a whole, and none for each
/// package.
pub fn degraded_among(graph: &Graph, files: impl IntoIterator<Item = FileId>) -> Vec<BlindSpot> {
    if graph.catalog.precision != Precision::Partial {
        return Vec::new();
    }
    let mut seen_packages = FxHashSet::default();
    let mut spots = Vec::new();
    for file in files {
        if is_unchecked_source(graph, file) && seen_packages.insert(graph.file(file).package) {
            spots.extend(degraded_spot(graph, file, 0));
        }
    }
    spots
}

/// Returns one blind spot for each degraded package of a partly type-checked graph.
pub fn all_degraded(graph: &Graph) -> Vec<BlindSpot> {
    degraded_among(graph, graph.files().map(|(id, _)| id))
}

/// Reports whether a file that mentions a symbol's name could be referring to that symbol, by Go's visibility rules.
fn could_refer_to(graph: &Graph, file: FileId, mentions: &Mentions, symbol: &Symbol) -> bool {
    let is_member = symbol.kind.is_member();
    // No other file can name an `init` function, a blank declaration or a local type.
    if symbol.id.has_file_in_name() || symbol.id.is_local() && !is_member {
        return false;
    }
    let package = graph.find_package(symbol.id.package()).map(|package| graph.package(package));
    let is_in_same_folder = package.is_some_and(|package| package.folder.as_deref() == Some(graph.file(file).folder()));
    if graph.file(file).role == FileRole::Assembly {
        // Assembly writes `path·name`, with an empty path for its own package.
        let is_mentioned_in = |path: &str| mentions.line_of(&format!("{path}·{}", symbol.id.name())).is_some();
        return !is_member && (is_in_same_folder && is_mentioned_in("") || is_mentioned_in(symbol.id.package()));
    }
    if is_in_same_folder {
        return true;
    }
    // A field or method can be selected without importing its package.
    is_exported(symbol.id.identifier())
        && (is_member || package.is_none_or(|package| mentions.imports(package.import_path())))
}

/// A possible reference to a symbol, in a file that was not type-checked.
#[derive(Clone, Copy)]
pub struct SymbolMention<'a, 'g> {
    pub file: FileId,
    /// The first line that has the symbol's name.
    pub line: u32,
    pub symbol: &'a Symbol<'g>,
}

/// A line of an unchecked file, with the words that its blind spot uses for the thing mentioned there.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct DescribedMention {
    pub file: FileId,
    pub line: u32,
    pub description: String,
}

/// Returns the possible references to `symbols` in unchecked files.
pub fn mentions_of<'a, 'g>(graph: &Graph, symbols: &'a [Symbol<'g>]) -> Result<Vec<SymbolMention<'a, 'g>>> {
    let mut by_name: FxHashMap<String, Vec<&Symbol>> = FxHashMap::default();
    for symbol in symbols {
        // A field or an exported method is looked for as `.Name`, since many unrelated declarations have the bare name.
        let is_exported_member = symbol.kind.is_member() && is_exported(symbol.id.identifier());
        let prefix = if symbol.kind == DeclKind::Field || is_exported_member { "." } else { "" };
        by_name.entry([prefix, symbol.id.identifier()].concat()).or_default().push(symbol);
    }
    let files = match by_name.len() {
        ..MAX_NAME_LOOKUPS => graph.lookup(by_name.keys().map(|name| Posting::Mentions(name)))?,
        _ => graph
            .files()
            .filter(|(_, file)| !file.is_type_checked && file.role != FileRole::Api)
            .map(|(id, _)| id)
            .collect(),
    };
    let mut found = Vec::new();
    for (file, mentions) in graph.read_parts(files, Graph::mentions)? {
        for (name, line) in &mentions.0 {
            for &symbol in by_name.get(name.as_str()).into_iter().flatten() {
                if could_refer_to(graph, file, mentions, symbol) {
                    found.push(SymbolMention { file, line: *line, symbol });
                }
            }
        }
    }
    Ok(found)
}

/// Returns the blind spot for an unchecked file that mentions the thing that `description` names. A source file of this
/// build gets one only if the graph is partly type-checked.
fn mention_spot(graph: &Graph, file: FileId, line: u32, description: &str) -> Option<BlindSpot> {
    let (kind, why) = match graph.file(file).role {
        FileRole::Excluded => (BlindSpotKind::ExcludedFile, "build constraints leave it out"),
        FileRole::Assembly => (BlindSpotKind::Assembly, "it is assembly"),
        _ if graph.catalog.precision == Precision::Partial => return degraded_spot(graph, file, line),
        _ => return None,
    };
    Some(blind_spot(graph, kind, file, line, format!("mentions {description}, but {why}")))
}

/// Turns mentions into blind spots, keeping the first of each degraded package and the first of each other file.
pub fn spots_from_mentions(graph: &Graph, mentions: impl Iterator<Item = DescribedMention>) -> Vec<BlindSpot> {
    let (mut seen_packages, mut seen_files) = (FxHashSet::default(), FxHashSet::default());
    let mut spots = Vec::new();
    for DescribedMention { file, line, description } in mentions {
        let is_first = if is_unchecked_source(graph, file) {
            seen_packages.insert(graph.file(file).package)
        } else {
            seen_files.insert(file)
        };
        if is_first {
            spots.extend(mention_spot(graph, file, line, &description));
        }
    }
    spots
}

/// Returns blind spots for the unchecked files that contain the identifier `name`, whichever symbol it refers to there.
/// The files of one degraded package share one blind spot.
pub fn of_name(graph: &Graph, name: &str) -> Result<Vec<BlindSpot>> {
    let files = graph.read_parts(graph.lookup([Posting::Mentions(name)])?, Graph::mentions)?;
    Ok(spots_from_mentions(
        graph,
        files.into_iter().filter_map(|(file, mentions)| {
            Some(DescribedMention { file, line: mentions.line_of(name)?, description: name.to_owned() })
        }),
    ))
}

/// Returns the places that may use any of `symbols` without a reference in the graph: unchecked files, cgo and linkname
/// directives, reflection, and modules outside the root. Unchecked files come in the order of `symbols`, and for each
/// symbol the files in its own folder come first.
pub fn of_users(graph: &Graph, symbols: &[Symbol]) -> Result<Vec<BlindSpot>> {
    of_users_where(graph, symbols, |_, _| true)
}

/// Returns the places that may use any of `symbols` without a reference in the graph. A mention in an unchecked file
/// is included only if `is_relevant` accepts the file and the symbol.
pub fn of_users_where(
    graph: &Graph,
    symbols: &[Symbol],
    mut is_relevant: impl FnMut(FileId, &Symbol) -> bool,
) -> Result<Vec<BlindSpot>> {
    let mut mentions = mentions_of(graph, symbols)?;
    mentions.retain(|mention| is_relevant(mention.file, mention.symbol));
    let is_in_same_folder = |file: FileId, symbol: &Symbol| {
        symbol.file.is_some_and(|declaring| graph.file(declaring).folder() == graph.file(file).folder())
    };
    // Each symbol is an element of `symbols`, so sorting by address restores the caller's order.
    mentions.sort_by_key(|&SymbolMention { file, symbol, .. }| {
        (std::ptr::from_ref(symbol), !is_in_same_folder(file, symbol), file)
    });
    let mut spots = spots_from_mentions(
        graph,
        mentions.into_iter().map(|SymbolMention { file, line, symbol }| DescribedMention {
            file,
            line,
            description: symbol.id.identifier().to_owned(),
        }),
    );
    let ids: FxHashSet<&SymbolId> = symbols.iter().map(|symbol| &symbol.id).collect();
    spots.extend(directive_symbols(graph)?.into_iter().filter(|(id, _)| ids.contains(id)).map(|(_, spot)| spot));
    spots.extend(reflection::reflective_uses(graph, symbols)?);
    spots.extend(outside_importers(graph, symbols));
    Ok(spots)
}

/// Converts the target of a `//go:linkname` directive, such as `net/http.(*Server).Serve`, to a symbol id. Returns
/// `None` if the target has no package.
pub fn parse_linkname_target(target: &str) -> Option<SymbolId> {
    let last_element = target.rfind('/').map_or(0, |slash| slash + 1);
    let dot = last_element + target[last_element..].find('.')?;
    let (package, name) = (&target[..dot], &target[dot + 1..]);
    match name.split_once('.') {
        // The linker writes a value receiver without parentheses.
        Some((receiver, method)) if !receiver.starts_with('(') => {
            Some(SymbolId::new(package, &format!("({receiver}).{method}")))
        }
        _ => Some(SymbolId::new(package, name)),
    }
}

/// Returns the symbols that an `//export` or `//go:linkname` directive names, each with the directive's blind spot.
pub fn directive_symbols(graph: &Graph) -> Result<Vec<(SymbolId, BlindSpot)>> {
    let mut found = Vec::new();
    for (file, outline) in graph.read_parts(graph.lookup([Posting::Directive])?, Graph::outline)? {
        let package = graph.package_of(file).map_or("", |package| &package.id);
        for (line, directive) in &outline.directives {
            match directive {
                Directive::CgoExport { name } => {
                    let spot =
                        blind_spot(graph, BlindSpotKind::CgoExport, file, *line, format!("C code may call {name}"));
                    found.push((SymbolId::new(package, name), spot));
                }
                Directive::Linkname { local, remote } => {
                    let target = remote.as_deref().unwrap_or("a name in another package");
                    let message = format!("the linker ties {local} to {target}");
                    let spot = blind_spot(graph, BlindSpotKind::Linkname, file, *line, message);
                    found.push((SymbolId::new(package, local), spot.clone()));
                    if let Some(remote_id) = remote.as_deref().and_then(parse_linkname_target) {
                        found.push((remote_id, spot));
                    }
                }
            }
        }
    }
    Ok(found)
}

/// Returns the unchecked files that may declare an implementation of an interface. Such a file mentions all of the
/// interface's methods, or one method and the interface's name.
pub fn of_implementers(graph: &Graph, interface: &MethodSet) -> Result<Vec<BlindSpot>> {
    let names: Vec<_> = interface.methods.iter().map(|method| method.declared.identifier()).collect();
    let files = graph.read_parts(graph.lookup(names.iter().map(|name| Posting::Mentions(name)))?, Graph::mentions)?;
    let mut suspects = Vec::new();
    for (file, mentions) in files {
        if graph.file(file).role == FileRole::Assembly {
            continue;
        }
        let Some(line) = names.iter().filter_map(|name| mentions.line_of(name)).min() else { continue };
        let has_all_methods = names.iter().all(|name| mentions.line_of(name).is_some());
        if has_all_methods || mentions.line_of(interface.id.identifier()).is_some() {
            let interface_name =
                if interface.id.is_empty() { "an interface".to_owned() } else { interface.id.short_name() };
            suspects.push(DescribedMention { file, line, description: format!("methods of {interface_name}") });
        }
    }
    Ok(spots_from_mentions(graph, suspects.into_iter()))
}

/// Returns the unchecked files that may declare more targets for the interface calls among `steps`.
pub fn of_dispatch(graph: &Graph, steps: &[CallStep]) -> Result<Vec<BlindSpot>> {
    let mut seen_interfaces = FxHashSet::default();
    let mut spots = Vec::new();
    for CallStep { edge, .. } in steps {
        if edge.call.devirtualized.is_empty()
            && let Some(interface) = edge.uses.shape(edge.call.shape)
            && seen_interfaces.insert(&interface.id)
        {
            spots.extend(of_implementers(graph, interface)?);
        }
    }
    Ok(spots)
}

/// Returns the degraded packages with a type that embeds an unknown type, and so may satisfy any interface.
pub fn of_open_types(graph: &Graph) -> Result<Vec<BlindSpot>> {
    if graph.catalog.precision != Precision::Partial {
        return Ok(Vec::new());
    }
    let unchecked = graph.files().map(|(id, _)| id).filter(|&file| is_unchecked_source(graph, file));
    let mut files = graph.read_parts(unchecked.collect(), Graph::types)?;
    files.retain(|(_, types)| types.sets.iter().any(|set| set.open));
    Ok(degraded_among(graph, files.into_iter().map(|(file, _)| file)))
}

/// Returns the unchecked files in a symbol's own folder that mention its name.
pub fn mentions_in_own_folder(graph: &Graph, symbol: &Symbol) -> Result<Vec<BlindSpot>> {
    let mut spots = of_name(graph, symbol.id.identifier())?;
    spots.retain(|spot| symbol.file.is_some_and(|file| graph.file(file).folder() == folder_of(&spot.file)));
    Ok(spots)
}

/// Returns a blind spot for each of `files` that build constraints exclude. `description` starts its message.
fn excluded_file_spots(graph: &Graph, description: &str, files: impl Iterator<Item = FileId>) -> Vec<BlindSpot> {
    let files = files.filter(|&file| graph.file(file).role == FileRole::Excluded);
    files
        .map(|file| {
            blind_spot(
                graph,
                BlindSpotKind::ExcludedFile,
                file,
                0,
                format!("{description}, but build constraints leave it out"),
            )
        })
        .collect()
}

/// Returns the test files that build constraints exclude.
pub fn excluded_tests(graph: &Graph) -> Vec<BlindSpot> {
    excluded_file_spots(graph, "may have tests", graph.files().filter(|(_, file)| file.test).map(|(id, _)| id))
}

/// Returns the files that import a package, but that build constraints exclude.
pub fn of_importers(graph: &Graph, package: PackageIndex) -> Result<Vec<BlindSpot>> {
    let path = graph.package(package).import_path();
    let files = graph.read_parts(graph.lookup([Posting::Mentions(&format!("\"{path}\""))])?, Graph::mentions)?;
    Ok(excluded_file_spots(
        graph,
        "imports it",
        files.into_iter().filter(|(_, mentions)| mentions.imports(path)).map(|(file, _)| file),
    ))
}

/// Returns the places where a package may have declarations that the graph lacks: the package itself if it is degraded,
/// and the excluded files in its folder.
pub fn of_package(graph: &Graph, package: PackageIndex) -> Vec<BlindSpot> {
    let folder = graph.package(package).folder.as_deref();
    let in_folder = graph.files().filter(|(_, file)| Some(file.folder()) == folder).map(|(id, _)| id);
    [
        degraded_among(graph, graph.files_of(package)),
        excluded_file_spots(graph, "is in the package's folder", in_folder),
    ]
    .concat()
}
