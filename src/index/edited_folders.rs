//! Finds the folders in which Go files have come, gone or had their headers edited since a graph was built. A header is
//! a file's build constraints, package clause and imports.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::layout::{HeaderHashes, Layout};
use crate::model::{folder_of, join_path};
use crate::oracle::{EditedFile, EditedFolder};
use crate::repo::{Entry, EntryKind, Header, Root, Scan};

/// Returns the folders whose Go files, or their headers, differ between `layout` and `scan`. Returns `None`
/// if such a folder has a link, or a file that cannot be read as it was scanned.
pub fn edited_folders(root: &Root, scan: &Scan, layout: &Layout) -> Option<Vec<EditedFolder>> {
    let planned: FxHashMap<&str, HeaderHashes> =
        layout.files.iter().filter_map(|file| Some((&*file.path, file.header?))).collect();
    let is_go = |entry: &&Entry| entry.kind == EntryKind::Go;
    let removed = planned.keys().filter(|path| scan.entry(path).is_none());
    let mut folders: BTreeSet<_> = removed.map(|path| folder_of(path)).collect();
    for (folder, entry) in scan.entries().filter(|(_, entry)| is_go(entry)) {
        if planned.get(&*join_path(folder, &entry.name)).map(|hashes| hashes.whole) != Some(entry.header_hash()) {
            folders.insert(folder);
        }
    }
    let read_file = |folder: &str, entry: &Entry| {
        let path = join_path(folder, &entry.name);
        let text = root.read(&path).ok().filter(|text| !entry.is_link && entry.has_content(text))?;
        let header = Header::parse(&text);
        let without_imports = HeaderHashes::of(entry, &header).without_imports;
        let is_planned = planned.get(&*path).is_some_and(|hashes| hashes.without_imports == without_imports);
        Some(EditedFile { name: entry.name.clone(), header, is_planned })
    };
    let read_folder = |folder: &str| {
        let files = scan.entries_in(folder).iter().filter(is_go).map(|entry| read_file(folder, entry));
        Some(EditedFolder { path: folder.to_owned(), files: files.collect::<Option<_>>()? })
    };
    folders.into_iter().map(read_folder).collect()
}
