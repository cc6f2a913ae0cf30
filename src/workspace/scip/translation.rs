//! Translates a whole SCIP index into the parts of a graph, and into the gRPC methods that its code calls and serves.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::declarations::Declarations;
use super::grpc;
use super::names::Name;
use super::references::{self, Reference, Target};
use super::source::Source;
use crate::model::{DeclKind, File, Pos, ResolutionRule, SymbolId};
use crate::repo::Root;
use crate::services::routes::GRPC_METHOD;
use crate::store::PreparedPart;
use crate::workspace::service_facts::{MemberSite, RouteHandler, ServedRoute};

/// A translated index, in the form that the cache keeps.
#[derive(Serialize, Deserialize)]
pub struct Translation {
    pub indexer: String,
    /// Sorted by path.
    pub files: Vec<TranslatedFile>,
    pub routes: Vec<ServedRoute>,
    /// The gRPC calls, each with the path of its method.
    pub rpcs: Vec<(MemberSite, String)>,
}

#[derive(Serialize, Deserialize)]
pub struct TranslatedFile {
    pub file: File,
    pub outline: PreparedPart,
    pub uses: PreparedPart,
}

/// A document with its declarations.
struct Document<'i> {
    source: Source<'i>,
    declarations: Declarations<'i>,
}

/// Where the index defines a symbol.
pub struct Definition {
    pub id: SymbolId,
    pub kind: DeclKind,
    pos: Pos,
    /// An index into the list of documents.
    document: usize,
}

/// The definitions of all documents.
#[derive(Default)]
pub struct Definitions<'i> {
    /// The first definition of each SCIP symbol.
    pub by_symbol: FxHashMap<&'i str, Definition>,
    pub ids: FxHashSet<SymbolId>,
    /// By a member's SCIP symbol, the members that override or implement it.
    pub overrides: FxHashMap<&'i str, Vec<SymbolId>>,
    /// The same relation, as pairs of the base's SCIP symbol and the overriding member's.
    overriding_pairs: Vec<(&'i str, &'i str)>,
}

impl<'i> Definitions<'i> {
    fn of(documents: &[Document<'i>]) -> Self {
        let mut all = Self::default();
        for (document, Document { source, declarations }) in documents.iter().enumerate() {
            for &(symbol, decl) in &declarations.by_symbol {
                let (id, decl) = (declarations.id(source, decl), &declarations.outline.decls[decl as usize]);
                all.ids.insert(id.clone());
                all.by_symbol.entry(symbol).or_insert(Definition { id, kind: decl.kind, pos: decl.pos, document });
            }
        }
        for information in documents.iter().flat_map(|document| &document.source.document.symbols) {
            let Some(member) = all.by_symbol.get(&*information.symbol).filter(|it| it.kind.is_member()) else {
                continue;
            };
            for base in information.relationships.iter().filter(|relationship| relationship.is_implementation) {
                all.overrides.entry(&base.symbol).or_default().push(member.id.clone());
                all.overriding_pairs.push((&base.symbol, &information.symbol));
            }
        }
        all
    }
}

impl Document<'_> {
    fn site(&self, pos: Pos, rule: ResolutionRule) -> MemberSite {
        let Self { source, declarations } = self;
        let enclosing = declarations.id(source, declarations.owner_at(pos).0);
        MemberSite { file: source.path.clone(), pos, enclosing, is_test: source.is_test(), rule }
    }
}

/// Returns the gRPC methods that the index's code serves outside tests.
fn served_methods(documents: &[Document], definitions: &Definitions) -> Vec<ServedRoute> {
    let served = |&(base, member): &(&str, &str)| {
        let (defining, handler) = (definitions.by_symbol.get(base)?, definitions.by_symbol.get(member)?);
        Some(ServedRoute {
            path: grpc::served_path(&Name::of(base)?, &documents[defining.document].source)?,
            site: documents[handler.document].site(handler.pos, ResolutionRule::Static),
            method: GRPC_METHOD.to_owned(),
            framework: "grpc".to_owned(),
            handler: Some(RouteHandler { id: handler.id.clone(), literal: None }),
            middleware: Vec::new(),
            is_exact: true,
            has_open_prefix: false,
        })
    };
    definitions.overriding_pairs.iter().filter_map(served).filter(|route| !route.site.is_test).collect()
}

/// Returns the uses of gRPC stubs. `references` is parallel to `documents`.
fn called_methods(
    documents: &[Document],
    references: &[Vec<Reference>],
    definitions: &Definitions,
) -> Vec<(MemberSite, String)> {
    let referenced = references.iter().flatten().filter_map(|reference| match reference.target {
        Target::Symbol(symbol) => Some(symbol),
        Target::MemberNamed(_) => None,
    });
    let symbols: FxHashSet<_> = referenced.chain(definitions.by_symbol.keys().copied()).collect();
    let (mut by_symbol, mut by_name) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
    for symbol in symbols.into_iter().filter(|symbol| symbol.contains("Stub#") || symbol.contains("Client")) {
        let Some(name) = Name::of(symbol) else { continue };
        let defining = definitions.by_symbol.get(symbol).map(|definition| &documents[definition.document].source);
        if let Some(path) = grpc::called_path(&name, defining) {
            by_name.entry(name.identifier).or_default().push(path.clone());
            by_symbol.insert(symbol, vec![path]);
        }
    }
    let mut calls = Vec::new();
    // Generated code refers to its own stubs and servicers without calling them.
    for (document, references) in documents.iter().zip(references).filter(|(it, _)| !it.source.is_generated()) {
        for reference in references {
            let paths = match reference.target {
                Target::Symbol(symbol) => by_symbol.get(symbol),
                Target::MemberNamed(name) => by_name.get(name),
            };
            let call = |path: &String| (document.site(reference.pos, reference.rule), path.clone());
            calls.extend(paths.into_iter().flatten().map(call));
        }
    }
    calls.sort();
    calls.dedup();
    calls
}

impl Translation {
    /// Translates an index of the sources below `root`. The error says how the index is damaged.
    pub fn of(root: &Root, index: &scip::types::Index) -> Result<Self, String> {
        let tool = &index.metadata.as_ref().ok_or("it has no metadata")?.tool_info;
        let mut sources: Vec<_> = index.documents.iter().filter_map(|document| Source::read(root, document)).collect();
        sources.sort_by(|a, b| a.path.cmp(&b.path));
        // scip-typescript lists a file once for each project that has it.
        sources.dedup_by(|a, b| a.path == b.path);
        if sources.is_empty() {
            return Err("it has no document in the member's folder".to_owned());
        }
        let declared =
            sources.into_par_iter().map(|source| Ok(Document { declarations: Declarations::of(&source)?, source }));
        let documents = declared.collect::<Result<Vec<_>, String>>()?;
        let definitions = Definitions::of(&documents);
        let (mut files, mut all_references) = (Vec::new(), Vec::new());
        for Document { source, declarations } in &documents {
            let found = references::find(source, declarations)?;
            files.push(TranslatedFile {
                file: source.file(),
                outline: PreparedPart::new(&declarations.outline),
                uses: PreparedPart::new(&references::rows(&found, declarations, &definitions)),
            });
            all_references.push(found);
        }
        let indexer = if tool.name.is_empty() { "SCIP".to_owned() } else { format!("{} {}", tool.name, tool.version) };
        Ok(Self {
            indexer: indexer.trim().to_owned(),
            files,
            routes: served_methods(&documents, &definitions),
            rpcs: called_methods(&documents, &all_references, &definitions),
        })
    }
}
