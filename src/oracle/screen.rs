//! How the checkout is shown to `go`: without its hazards, and without the byte order marks that it rejects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{Oracle, Stage};
use crate::model::{base_name, below, join};
use crate::repo::text::unmarked;
use crate::repo::{EntryKind, Modules, Root, Scan};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Screen {
    hidden: Vec<String>,
    /// The module files that start with a byte order mark.
    marked: Vec<String>,
}

impl Screen {
    pub fn new(root: &Root, scan: &Scan, modules: &Modules) -> Self {
        let siblings = modules.modules.iter().map(|module| &*module.folder).filter(|it| below(it, "").is_none());
        let mut hidden: Vec<_> = siblings.chain([""]).flat_map(|folder| root.hazards(folder)).collect();
        hidden.retain(|path| root.replacement(path).flatten().is_none() && !root.overlay().touches(path));
        let files = scan.entries().filter(|(_, entry)| entry.kind == EntryKind::Module);
        let mut marked: Vec<_> = files.map(|(folder, entry)| join(folder, &entry.name)).collect();
        marked.retain(|path| root.read(path).is_ok_and(|text| unmarked(&text).len() < text.len()));
        Self { hidden, marked }
    }

    /// Whether a file or a folder is hidden, or lies in one that is.
    pub fn hides(&self, path: &str) -> bool {
        self.hidden.iter().any(|hidden| below(path, hidden).is_some())
    }

    /// `go doc` opens files by itself, so no overlay keeps it from one of these.
    pub fn hidden_source(&self) -> Option<&str> {
        self.hidden.iter().map(String::as_str).find(|path| EntryKind::of(base_name(path)).is_some())
    }

    /// A tree of links with the marked files mended, for a `go` that reads no overlay. `None` if none is marked.
    pub fn mirror(&self, oracle: &Oracle) -> io::Result<Option<Stage>> {
        let texts = self.marked.iter().map(|path| oracle.root.read(path)).collect::<io::Result<Vec<_>>>()?;
        let files: Vec<_> =
            self.marked.iter().zip(&texts).map(|(path, text)| (&**path, Some(unmarked(text)))).collect();
        (!files.is_empty()).then(|| Stage::of(oracle.root, oracle.cache, &files, true)).transpose()
    }

    /// Writes what `go` needs into a folder, with the stage's files and some extra ones. `None` if that is nothing.
    pub fn flag(&self, oracle: &Oracle, folder: &Path, extra: &[(String, Vec<u8>)]) -> io::Result<Option<String>> {
        let mut replaced = oracle.stage.map(Stage::replaced).unwrap_or_default();
        replaced.extend(self.hidden.iter().map(|path| (oracle.for_go(path), PathBuf::new())));
        for (number, path) in self.marked.iter().enumerate() {
            let (text, copy) = (oracle.root.read(path)?, folder.join(number.to_string()));
            fs::write(&copy, unmarked(&text))?;
            replaced.insert(oracle.for_go(path), copy);
        }
        // Files of one text share a copy. cgo takes only a file whose name ends in `.go`.
        let mut copies = BTreeMap::new();
        for (path, text) in extra {
            let copy = folder.join(format!("extra{}.go", copies.len()));
            if !copies.contains_key(text) {
                fs::write(&copy, text)?;
            }
            replaced.insert(oracle.for_go(path), copies.entry(text).or_insert(copy).clone());
        }
        if replaced.is_empty() {
            return Ok(None);
        }
        let manifest = folder.join("overlay.json");
        fs::write(&manifest, serde_json::to_vec(&BTreeMap::from([("Replace", replaced)]))?)?;
        Ok(Some(format!("-overlay={}", manifest.display())))
    }
}
