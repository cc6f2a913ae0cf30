//! Analyses the files that build constraints exclude from a graph (the index of a repository for one target).
//!
//! A target is a platform with a set of build tags. For each other target that is needed, a small graph is built from
//! just the folders that have excluded files. Results that are computed from those graphs are cached between edits.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::build_state::{BuildState, PackageStructure, Provenance};
use super::{Error, FolderSet, Index, in_own_thread_pool};
use crate::model::codec::{self, FORMAT_VERSION};
use crate::model::{BuildTarget, Digest, FileRole, base_name, folder_of, join_path};
use crate::repo::{EntryKind, Header, Platforms, Watched, selects};
use crate::store::Graph;

/// The inputs of another platform's graph that are not in its cache key, and so must be checked on each cache hit.
#[derive(Serialize, Deserialize)]
struct PlatformInputs {
    /// What the platform's graph was built from.
    provenance: Provenance,
    /// The repository's folders that the platform's graph contains or imports, sorted.
    imported_folders: Vec<String>,
    /// A hash of the declarations in `imported_folders`.
    declarations_hash: u64,
    /// The build inputs outside the repository's own folders, such as vendored packages.
    watched: Watched,
}

impl Index<'_> {
    /// Returns targets that together compile the files which `graph` excludes, each with the folders of its files. A
    /// file is assigned to the first target that compiles it.
    fn other_platform_scopes(&self, graph: &Graph) -> Vec<(BuildTarget, FolderSet)> {
        let own_target = &graph.catalog.target;
        let compiled = graph.files().filter(|(_, file)| file.role != FileRole::Excluded);
        let compiled: FxHashSet<_> =
            compiled.map(|(_, file)| (file.path.as_str(), Some(file.content_digest))).collect();
        let mut excluded = Vec::new();
        for (folder, entry) in self.files().entries().filter(|(_, entry)| entry.kind == EntryKind::Go) {
            let path = join_path(folder, &entry.name);
            if compiled.contains(&(path.as_str(), entry.digest())) {
                continue;
            }
            let Ok(text) = self.root.read(&path) else { continue };
            let header = Header::parse(&text);
            if !selects(own_target, base_name(&path), &header) {
                excluded.push((header, path));
            }
        }
        excluded.sort_by(|(_, a), (_, b)| a.cmp(b));
        let platforms =
            Platforms::covering(own_target, excluded.iter().map(|(header, path)| (base_name(path), header)));
        let mut scopes: BTreeMap<_, FolderSet> = BTreeMap::new();
        for (header, path) in &excluded {
            if let Some(index) = platforms.targets.iter().position(|target| selects(target, base_name(path), header)) {
                scopes.entry(index).or_default().insert(folder_of(path).to_owned());
            }
        }
        scopes.into_iter().map(|(index, scope)| (platforms.targets[index].clone(), scope)).collect()
    }

    /// Runs `work` in parallel on each target and set of folders from [`Self::other_platform_scopes`].
    fn on_each_platform<T: Send>(
        &self,
        graph: &Graph,
        work: impl Fn(&BuildTarget, &FolderSet) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        if !graph.files().any(|(_, file)| file.role == FileRole::Excluded) {
            return Ok(Vec::new());
        }
        let scopes = self.other_platform_scopes(graph);
        in_own_thread_pool(|| scopes.par_iter().with_max_len(1).map(|(target, scope)| work(target, scope)).collect())
    }

    /// Builds the graphs of the folders that have files which `graph` excludes, for targets that compile those files.
    pub fn other_platform_graphs(&self, graph: &Graph) -> Result<Vec<Graph>, Error> {
        self.on_each_platform(graph, |target, scope| self.graph_for(target, scope))
    }

    /// Returns the result of `reduce` for each graph of [`Self::other_platform_graphs`].
    ///
    /// Each result is cached under `name` until one of its inputs changes: a file in that graph's folders, a
    /// declaration in a package that they import, or the build context or list of files.
    pub fn map_other_platforms_cached<T: Serialize + DeserializeOwned + Send>(
        &self,
        name: &str,
        graph: &Graph,
        reduce: impl Fn(&Graph) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let (scan, build_state) = (self.files(), BuildState::read(graph)?);
        let sources =
            graph.catalog.files.iter().zip(&build_state.files).filter(|(file, _)| file.role == FileRole::Source);
        let hash_by_content: FxHashMap<_, _> =
            sources.map(|(file, record)| (Some(file.content_digest), record.declarations_hash)).collect();
        let hash_declarations = |folders: &[String]| {
            let entries = folders.iter().flat_map(|folder| scan.entries_in(folder));
            let files = entries.filter(|entry| !entry.name.ends_with("_test.go"));
            // A file that `graph` did not parse has no hash of its declarations, so its whole content counts.
            let hashes: Vec<_> =
                files.map(|entry| hash_by_content.get(&entry.digest()).ok_or(entry.digest())).collect();
            codec::quick_hash(&hashes)
        };
        let version = (name, env!("CARGO_PKG_VERSION"), FORMAT_VERSION, self.cache.seal(self.root.path()));
        let context =
            (version, self.environment.context_hashes(&self.settings()), &graph.catalog.target, scan.listing_hash());
        let is_unchanged = |inputs: &PlatformInputs| {
            if inputs.provenance.is_retry_due()
                || hash_declarations(&inputs.imported_folders) != inputs.declarations_hash
            {
                return false;
            }
            let mut scan = scan.clone();
            scan.watch(&self.root, &inputs.watched);
            scan.watched_fingerprint() == inputs.provenance.watched_fingerprint
        };
        self.on_each_platform(graph, |target, scope| {
            let files: Vec<_> =
                scope.iter().flat_map(|folder| scan.entries_in(folder)).map(|entry| entry.digest()).collect();
            let key = Digest::of(&(&context, target, scope, files));
            if let Some((_, reduced)) =
                self.cache.get::<(PlatformInputs, T)>(key).filter(|(inputs, _)| is_unchanged(inputs))
            {
                return Ok(reduced);
            }
            let platform_graph = self.graph_for(target, scope)?;
            let plan = PackageStructure::read_plan(&platform_graph)?;
            let mut provenance: Provenance = platform_graph.meta(Provenance::META_KEY)?;
            // Cross-compiling with cgo fails until CC names a suitable compiler. That changes the key, so never retry.
            let own_target = &graph.catalog.target;
            let is_cross_cgo = target.cgo && (&target.goos, &target.goarch) != (&own_target.goos, &own_target.goarch);
            if is_cross_cgo && !plan.transient && !plan.units.is_empty() {
                provenance.retry_at = None;
            }
            let folders = plan.units.into_iter().map(|unit| unit.folder).filter(|folder| scan.has_folder(folder));
            let imported_folders: Vec<_> = folders.collect::<FolderSet>().into_iter().collect();
            let declarations_hash = hash_declarations(&imported_folders);
            let inputs = PlatformInputs { provenance, imported_folders, declarations_hash, watched: plan.watched };
            let reduced = reduce(&platform_graph)?;
            self.cache.put(key, &(&inputs, &reduced));
            Ok(reduced)
        })
    }
}
