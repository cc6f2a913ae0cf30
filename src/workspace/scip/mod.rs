//! Opens a member that is written in another language, from the SCIP index that its indexer made.
//!
//! The index is translated into an ordinary graph in memory, so queries do not tell such a member from a Go one. Each
//! document becomes a package with one file. SCIP has definitions and references but no calls, so a reference belongs
//! to the definition around it, and is a call if a parenthesis follows.

mod declarations; // the definitions of a document, and the code that each spans
mod freshness; // whether the sources have changed since the index was made
mod grpc; // the stubs and servers of gRPC methods
mod names; // turns SCIP's symbols into gosight's names
mod references; // the references of a document
mod source; // a document's text, and positions in it
mod translation; // translates a whole index

use protobuf::Message;

use self::translation::Translation;
use super::ServiceFacts;
use crate::index::{self, Index, Snapshot};
use crate::model::codec::FORMAT_VERSION;
use crate::model::{
    BlindSpot, BlindSpotKind, BuildSettings, Catalog, Completeness, Digest, File, FileUses, Freshness, GraphLocation,
    Outline, Package, PackageIndex, Precision, base_name, folder_of,
};
use crate::store::{Graph, GraphWriter, Part, Publish};

/// Why an index cannot be used. The first field is its path in the manifest.
#[derive(Debug, thiserror::Error)]
pub enum ScipError {
    #[error("{0} cannot be read: {1}")]
    Unreadable(String, std::io::Error),
    #[error("{0} is damaged, or is no SCIP index: {1}")]
    Damaged(String, String),
    #[error(transparent)]
    Index(#[from] index::Error),
}

/// What a member has from its index, besides its graph.
pub struct ScipOrigin {
    /// The name and version of the program that made the index, as in `scip-python 0.6.6`.
    pub indexer: String,
    /// Why the index is out of date, or `None` if it is current.
    pub staleness: Option<String>,
    /// The gRPC methods that the code calls and serves.
    pub facts: ServiceFacts,
}

/// Opens the SCIP index at `path`, which is relative to the root of `index`.
pub fn open(index: &Index, path: &str) -> Result<(Snapshot, ScipOrigin), ScipError> {
    let _span = tracing::info_span!("scip_index", path).entered();
    let bytes = index.root.read(path).map_err(|error| ScipError::Unreadable(path.to_owned(), error))?;
    let digest = Digest::of_bytes(&bytes);
    let key = Digest::of(&("scip", env!("CARGO_PKG_VERSION"), FORMAT_VERSION, digest, index.root.path()));
    let cached: Option<Translation> = index.cache.get(key);
    let is_cached = cached.is_some();
    let translation = match cached {
        Some(translation) => translation,
        None => {
            let damaged = |cause: String| ScipError::Damaged(path.to_owned(), cause);
            let parsed = scip::types::Index::parse_from_bytes(&bytes).map_err(|error| damaged(error.to_string()))?;
            Translation::of(&index.root, &parsed).map_err(damaged)?
        }
    };
    let documents: Vec<_> = translation.files.iter().map(|translated| translated.file.path.as_str()).collect();
    let staleness = freshness::staleness(&index.root, path, &documents);
    // A translation reads the sources, which must be those that were indexed.
    if !is_cached && staleness.is_none() {
        index.cache.put(key, &translation);
    }

    let freshness = if staleness.is_some() { Freshness::Stale } else { Freshness::Current };
    let Translation { indexer, files, routes, rpcs } = translation;
    let mut snapshot = Snapshot::of(graph_of(index, files, Digest::of(&(digest, staleness.is_some())))?, freshness);
    snapshot.state.source = GraphLocation::Persisted;
    let limits = BlindSpot {
        kind: BlindSpotKind::ScipIndex,
        file: path.to_owned(),
        line: 0,
        message: "shows no HTTP requests, messages, uses by other indexes or calls of function values; \
            the manifest can declare links for them"
            .to_owned(),
    };
    let facts = ServiceFacts { routes, rpcs, blind_spots: vec![limits], ..ServiceFacts::default() };
    Ok((snapshot, ScipOrigin { indexer, staleness, facts }))
}

/// Returns a graph in memory. `files` must be sorted by path.
fn graph_of(
    index: &Index,
    files: Vec<translation::TranslatedFile>,
    fingerprint: Digest,
) -> Result<Graph, index::Error> {
    let settings = BuildSettings::default();
    let mut catalog = Catalog {
        precision: Precision::Precise,
        completeness: Completeness::Complete,
        target: index.environment.target(&settings),
        source_fingerprint: fingerprint,
        graph_fingerprint: fingerprint,
        modules: Vec::new(),
        packages: Vec::new(),
        files: Vec::new(),
        gaps: Vec::new(),
    };
    let mut writer = GraphWriter::new(index.folder(), None, None);
    for (translated, row) in files.into_iter().zip(0..) {
        let path = translated.file.path.as_str();
        catalog.packages.push(Package {
            id: path.into(),
            name: base_name(path).split('.').next().unwrap_or_default().to_owned(),
            folder: Some(folder_of(path).to_owned()),
            ..Package::default()
        });
        catalog.files.push(File { package: Some(PackageIndex(row)), row, ..translated.file });
        writer.put_part(row, Outline::NUMBER, Some(translated.outline));
        writer.put_part(row, FileUses::NUMBER, Some(translated.uses));
    }
    Ok(writer.publish(catalog, &settings, Publish::Whole)?)
}
