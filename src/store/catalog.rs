//! Stores a graph's catalog. Its packages and its files are lists of their own, so that an edit rewrites few of them.

use std::collections::BTreeMap;

use super::{GraphWriter, ListName, Result, Rows};
use crate::model::{Catalog, Digest, File, FileId, Package};

const HEAD: &str = "catalog";
const PACKAGES: ListName<Package> = ListName::usually_read_whole("packages");
const FILES: ListName<File> = ListName::usually_read_whole("files");

pub(super) fn read(rows: &Rows) -> Result<Catalog> {
    rows.without_caching_pages(|| {
        Ok(Catalog { packages: PACKAGES.read(rows)?, files: FILES.read(rows)?, ..rows.meta(HEAD)? })
    })
}

pub(super) fn write(writer: &mut GraphWriter, catalog: &Catalog) -> Result<()> {
    writer.put_meta(HEAD, catalog);
    writer.put_list(PACKAGES, &catalog.packages)?;
    writer.put_list(FILES, &catalog.files)
}

/// How a catalog differs from an earlier one with the same packages and paths.
pub struct CatalogChanges {
    /// The new entries of some files.
    pub files: BTreeMap<FileId, File>,
    pub source_fingerprint: Digest,
    pub graph_fingerprint: Digest,
}

impl CatalogChanges {
    /// Writes the catalog that results from the one in `base`.
    pub(super) fn write(&self, writer: &mut GraphWriter, base: &Rows) -> Result<()> {
        let mut files = FILES.open(base)?;
        for (id, file) in &self.files {
            files.set(id.0 as usize, file.clone())?;
        }
        writer.put_meta(HEAD, &self.with_fingerprints(base.meta(HEAD)?));
        writer.put_changes(files);
        Ok(())
    }

    pub(super) fn apply(self, earlier: Catalog) -> Catalog {
        let mut catalog = self.with_fingerprints(earlier);
        for (id, file) in self.files {
            catalog.files[id.0 as usize] = file;
        }
        catalog
    }

    fn with_fingerprints(&self, catalog: Catalog) -> Catalog {
        Catalog { source_fingerprint: self.source_fingerprint, graph_fingerprint: self.graph_fingerprint, ..catalog }
    }
}
