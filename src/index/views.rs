//! Saves and opens views. A view is a named copy of a repository's source files, which can be queried or compared
//! later.
//!
//! A view is opened as an overlay: the files that differ from the working tree are replaced in memory.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::build_state::{PackageStructure, Provenance};
use super::{Error, Index, Snapshot, new_snapshot};
use crate::model::{AttemptOutcome, BuildSettings, Freshness, base_name, folder_of, join_path};
use crate::repo::{EntryKind, Listing, Overlay};
use crate::store::{Graph, View, ViewError, ViewHeader};

impl<'a> Index<'a> {
    pub fn views(&self) -> Vec<View<'_>> {
        self.folder.views()
    }

    pub fn has_view(&self, name: &str) -> bool {
        self.folder.view(name).is_ok_and(|view| view.exists())
    }

    /// Saves this tree as the view `name`, along with the dependencies that are inside the checkout. `graph` must have
    /// been built from this tree. `commit` is the commit that the tree was taken from, or `None` for the working tree.
    pub fn save_view(&self, name: &str, graph: &Graph, commit: Option<String>) -> Result<ViewHeader, Error> {
        let (view, mut scan) = (self.folder.view(name)?, self.files().clone());
        scan.watch(&self.root, &PackageStructure::read_head(graph)?.plan.watched);
        let in_checkout =
            scan.all_entries().filter(|(folder, entry)| entry.digest().is_some() && self.root.confines(folder));
        let paths: Vec<_> = in_checkout.map(|(folder, entry)| join_path(folder, &entry.name)).collect();
        let read = |path: String| {
            self.root.read(&path).map(|bytes| (path.clone(), bytes)).map_err(|_| Error::SourceChanged(path))
        };
        let sources = paths.into_par_iter().map(read).collect::<Result<_, _>>()?;
        let lock = self.folder.lock(|| {})?;
        let header = view.save(&lock, &sources, commit)?;
        view.keep_graph(&lock, graph);
        Ok(header)
    }

    /// Deletes the view `name`.
    pub fn drop_view(&self, name: &str) -> Result<(), Error> {
        Ok(self.folder.view(name)?.remove(&self.folder.lock(|| {})?)?)
    }

    /// Returns the tree of the view `name` and its graph, built with the settings of the last build. With
    /// `store_graph`, a graph that had to be built is stored beside the view.
    pub fn view(&self, name: &str, store_graph: bool) -> Result<(Self, Snapshot), Error> {
        let view = self.folder.view(name)?;
        let index = self.with_overlay(self.overlay_of_view(name, view.sources()?)?)?;
        let (stored_graph, settings) = (view.graph(), self.settings());
        if let Some(graph) = stored_graph
            && index.is_up_to_date(&graph, &settings)
        {
            return Ok((index, new_snapshot(graph, Freshness::Current, AttemptOutcome::NotNeeded.into())));
        }
        let graph = index.build_with_last_settings()?;
        if store_graph && let Some(lock) = self.folder.try_lock() {
            view.keep_graph(&lock, &graph);
        }
        Ok((index, new_snapshot(graph, Freshness::Current, AttemptOutcome::Succeeded.into())))
    }

    /// Returns the overlay that turns this tree into the view `name`, whose files are `sources`.
    fn overlay_of_view(&self, name: &str, sources: Vec<(String, Vec<u8>)>) -> Result<Overlay, Error> {
        // The view is not trusted: it may name only source files, by clean paths inside the checkout.
        let paths: BTreeSet<_> = sources.iter().map(|(path, _)| path.as_str()).collect();
        let top = self.root.git_top().unwrap_or(self.root.path());
        let is_allowed = |path: &str| {
            let absolute = self.root.absolute(path);
            EntryKind::of(base_name(path)).is_some()
                && absolute.starts_with(top)
                && self.root.relative(&absolute) == path
        };
        if let Some(path) = paths.iter().find(|path| !is_allowed(path)) {
            return Err(ViewError::Unusable(name.to_owned(), std::io::Error::other(format!("it holds {path}"))).into());
        }

        // Delete the files that a build would read and that the view lacks.
        let mut overlay = Overlay::default();
        let mut folders: BTreeSet<_> = self.files().entries().map(|(folder, _)| folder).collect();
        folders.extend(paths.iter().map(|path| folder_of(path)));
        for folder in folders {
            for file_name in Listing::read(&self.root, folder).names() {
                let is_test_of_dependency = !self.files().has_folder(folder) && file_name.ends_with("_test.go");
                if file_name == ".gitignore" || is_test_of_dependency {
                    continue;
                }
                let path = join_path(folder, file_name);
                if !paths.contains(&*path) {
                    overlay.put(&path, None);
                }
            }
        }

        let differing: Vec<_> =
            sources.into_par_iter().filter(|(path, bytes)| self.root.read(path).ok().as_ref() != Some(bytes)).collect();
        for (path, bytes) in differing {
            overlay.put(&path, Some(bytes));
        }
        Ok(overlay)
    }

    /// Reports whether `graph` was built from this tree with `settings`, and has no failure that is due for a retry.
    fn is_up_to_date(&self, graph: &Graph, settings: &BuildSettings) -> bool {
        let Ok(provenance) = graph.meta::<Provenance>(Provenance::META_KEY) else { return false };
        let Ok(structure) = PackageStructure::read_head(graph) else { return false };
        let mut scan = self.files().clone();
        scan.watch(&self.root, &structure.plan.watched);
        provenance.settings == *settings && self.is_current(&provenance, &scan) && !provenance.is_retry_due()
    }
}
