//! Collects the changes to a graph (the index of a repository), and finishes the new graph in memory or on disk.
//!
//! A few changes become an amendment of the base's database. Many go into a copy of that database.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::folder::{Lock, save_settings};
use super::keys::Slot;
use super::{
    Amendment, CatalogChanges, Graph, ListName, PreparedPart, Result, Rows, StoreFolder, StoredList, catalog,
    database_writer,
};
use crate::model::codec::{self, Packed};
use crate::model::{BuildSettings, Catalog};

/// A graph that is being written. No reader sees it until it is published.
pub struct GraphWriter<'a> {
    folder: &'a StoreFolder,
    /// Without the folder's lock, the graph is built in memory.
    lock: Option<&'a Lock>,
    base: Option<&'a Graph>,
    /// All that differs from the base's database.
    amendment: Amendment,
}

/// How a [`GraphWriter`] is to store the graph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Publish {
    /// Write a database that needs no amendment.
    Whole,
    /// Amend the base's database, if the changes are few.
    Changes,
}

/// A finished graph that still lacks its catalog, so that an owner of the base's catalog need not copy that.
pub struct GraphPatch {
    rows: Rows,
    path: Option<PathBuf>,
    changes: CatalogChanges,
}

impl GraphPatch {
    /// Turns the graph that the writer started from into the new graph.
    pub fn apply(self, base: Graph) -> Graph {
        base.patched(self.rows, self.path, self.changes)
    }

    /// Like [`Self::apply`], for a base that is still in use.
    pub fn apply_to_copy(self, base: &Graph) -> Graph {
        Graph::new(self.rows, self.path, self.changes.apply(base.catalog.clone()))
    }
}

impl<'a> GraphWriter<'a> {
    /// Starts a graph with the content of `base`, or empty.
    pub fn new(folder: &'a StoreFolder, lock: Option<&'a Lock>, base: Option<&'a Graph>) -> Self {
        let amendment = base.map(|base| Amendment::clone(&base.rows.amendment)).unwrap_or_default();
        Self { folder, lock, base, amendment }
    }

    /// Stores a value under a name, for [`Graph::meta`] to read.
    pub fn put_meta(&mut self, name: &str, value: &impl Serialize) {
        self.amendment.meta.insert(name.to_owned(), codec::pack(value));
    }

    pub fn put_list<T>(&mut self, name: ListName<T>, elements: &[T]) -> Result<()>
    where
        T: Serialize + DeserializeOwned + Send + Sync,
    {
        self.amendment.meta.extend(name.pack(elements, self.base.map(|base| &base.rows))?);
        Ok(())
    }

    /// Stores the elements that were replaced in a list of the base.
    pub fn put_changes<T: Serialize + DeserializeOwned + Send + Sync>(&mut self, list: StoredList<T>) {
        self.amendment.meta.extend(list.into_rows());
    }

    /// Replaces one part of a file, or with `None` removes it.
    ///
    /// `row` is the file's [`File::row`](crate::model::File::row), and `number` is a
    /// [`Part::NUMBER`](super::Part::NUMBER).
    pub fn put_part(&mut self, row: u32, number: u32, part: Option<PreparedPart>) {
        self.amendment.parts.insert(Slot::new(row, number), part);
    }

    /// Finishes the graph and returns it for reading. A graph on disk replaces the folder's published graph.
    pub fn publish(mut self, catalog: Catalog, settings: &BuildSettings, how: Publish) -> Result<Graph> {
        catalog::write(&mut self, &catalog)?;
        let path = self.path();
        Ok(Graph::new(self.write_rows(settings, how)?, path, catalog))
    }

    /// Like [`Self::publish`], for a catalog that differs little from that of `base`, the graph that the writer started
    /// from.
    pub fn publish_patch(
        mut self,
        base: &Graph,
        changes: CatalogChanges,
        settings: &BuildSettings,
    ) -> Result<GraphPatch> {
        changes.write(&mut self, &base.rows)?;
        Ok(GraphPatch { path: self.path(), rows: self.write_rows(settings, Publish::Changes)?, changes })
    }

    /// Returns where the graph is to be stored, or `None` if it stays in memory.
    fn path(&self) -> Option<PathBuf> {
        self.lock.map(|_held| self.folder.graph_path())
    }

    fn write_rows(mut self, settings: &BuildSettings, how: Publish) -> Result<Rows> {
        let path = self.path();
        // The folder reads the settings from the database, and without decoding an amendment.
        let settings = serde_json::to_vec(settings).map_err(std::io::Error::from)?;
        if let Some(base) = self.base
            && how != Publish::Whole
            && self.amendment.is_small()
            && base.rows.meta_bytes("settings")? == settings
        {
            let rows = base.rows.with_amendment(self.amendment);
            if let Some(lock) = self.lock {
                self.folder.save_amendment(lock, &rows)?;
            }
            return Ok(rows);
        }
        if let Some(path) = &path {
            save_settings(path, &settings)?;
        }
        self.amendment.meta.insert("settings".to_owned(), Packed(settings));
        database_writer::write(self.folder, path, self.base, &self.amendment)
    }
}
