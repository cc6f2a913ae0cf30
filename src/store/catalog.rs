//! Stores a graph's catalog. Its packages and its files are lists of their own, so that an edit rewrites few of them.

use super::{Graph, GraphWriter, ListName, Result, Rows};
use crate::model::{Catalog, File, FileId, Package};

const HEAD: &str = "catalog";
const PACKAGES: ListName<Package> = ListName::new("packages");
const FILES: ListName<File> = ListName::new("files");

pub(super) fn read(rows: &Rows) -> Result<Catalog> {
    let (packages, files) = rayon::join(|| PACKAGES.read(rows), || FILES.read(rows));
    Ok(Catalog { packages: packages?, files: files?, ..rows.meta(HEAD)? })
}

pub(super) fn write(writer: &mut GraphWriter, catalog: &Catalog) -> Result<()> {
    writer.put_meta(HEAD, catalog);
    writer.put_list(PACKAGES, &catalog.packages)?;
    writer.put_list(FILES, &catalog.files)
}

/// Writes a catalog whose lists differ from those of `base` only in the `changed` files.
pub(super) fn write_changes(
    writer: &mut GraphWriter,
    base: &Graph,
    catalog: &Catalog,
    changed: &[FileId],
) -> Result<()> {
    let mut files = FILES.open(&base.rows)?;
    for &FileId(index) in changed {
        files.set(index as usize, catalog.files[index as usize].clone())?;
    }
    writer.put_meta(HEAD, catalog);
    writer.put_changes(files);
    Ok(())
}
