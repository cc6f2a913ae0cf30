//! Finds the interfaces that a concrete type is converted to, anywhere in the repository.

use rustc_hash::FxHashMap;

use crate::model::{FileId, Posting, SymbolId};
use crate::store::{Graph, Result};

/// Loads the conversions from the stored graph as they are needed, and caches them.
pub struct Conversions<'g> {
    graph: &'g Graph,
    /// Indexed by file id.
    is_file_loaded: Vec<bool>,
    /// Every source file has been loaded, so no lookup is needed to find more.
    is_fully_loaded: bool,
    interfaces_by_type: FxHashMap<&'g SymbolId, Vec<&'g SymbolId>>,
}

impl<'g> Conversions<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let is_file_loaded = vec![false; graph.catalog.files.len()];
        Self { graph, is_file_loaded, is_fully_loaded: false, interfaces_by_type: FxHashMap::default() }
    }

    /// Loads every source file at once, for a caller that will ask about the whole repository.
    pub fn load_all(&mut self) -> Result<()> {
        self.is_fully_loaded = true;
        self.load_files(self.graph.source_files())
    }

    /// Loads those of the files that have not been loaded yet.
    fn load_files(&mut self, mut files: Vec<FileId>) -> Result<()> {
        files.retain(|file| {
            let was_loaded = std::mem::replace(&mut self.is_file_loaded[file.0 as usize], true);
            !was_loaded
        });
        for (_, uses) in self.graph.read_parts(files, Graph::uses)? {
            for conversion in &uses.conversions {
                self.interfaces_by_type.entry(&uses[conversion.ty]).or_default().push(&uses[conversion.interface]);
            }
        }
        Ok(())
    }

    /// Returns the interfaces that a type is converted to. An unnamed interface has an empty id.
    pub fn of(&mut self, ty: &SymbolId) -> Result<&[&'g SymbolId]> {
        if !self.is_fully_loaded {
            self.load_files(self.graph.lookup([Posting::Converts(ty)])?)?;
        }
        Ok(self.interfaces_by_type.get(ty).map_or(&[], Vec::as_slice))
    }
}
