//! What the files of other platforms declare and import, from their text alone.

use rayon::prelude::*;

use super::Index;
use crate::model::{Digest, File, FileId, FileRole, LeftOut, base_name};
use crate::repo::{Header, Platforms};
use crate::store::Graph;
use crate::syntax;

impl Index<'_> {
    /// `graph` is of this tree. It starts no process and writes nothing.
    pub fn left_out(&self, graph: &Graph) -> Vec<LeftOut> {
        let read = |&(id, file): &(FileId, &File)| {
            let (name, plain) = (base_name(&file.path), graph.catalog.import_path(file.folder()));
            let Some(text) = self.root.read(&file.path).ok().filter(|text| Digest::of_bytes(text) == file.content)
            else {
                return Some(LeftOut { file: id, package: plain.into(), outline: None, lines: 0 });
            };
            let header = Header::parse(&text);
            let is_external = file.test && header.package.ends_with("_test");
            Platforms::any_selects(&graph.catalog.target, name, &header).then(|| LeftOut {
                file: id,
                package: if is_external { format!("{plain}_test") } else { plain }.into(),
                lines: text.split_inclusive(|&byte| byte == b'\n').count() as u32,
                outline: (!header.broken).then(|| syntax::outline(name, &text).outline),
            })
        };
        let excluded: Vec<_> = graph.files().filter(|(_, file)| file.role == FileRole::Excluded).collect();
        excluded.par_iter().filter_map(read).collect()
    }
}
