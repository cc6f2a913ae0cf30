//! Saves and reads views. A view is a copy of a repository's sources that a user keeps under a name, in
//! `.gosight/views`, to query later.
//!
//! `NAME.view` holds the sources, and can be read without git or the cache. Its first line is a [`ViewHeader`] in
//! JSON. Its second line is a JSON list of each file's path and compressed length. The files' contents follow in that
//! order, each as its uncompressed size and an LZ4 block.
//!
//! `NAME.graph` is the code graph (the index) of those sources. It can be rebuilt, and so may be deleted.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::folder::{Lock, NAME_RULE, is_plain_file, is_plain_name, now_rfc3339, write_atomically};
use super::{Graph, StoreFolder};
use crate::model::Digest;

/// The format of a `.view` file. A file with a higher version is refused.
const VERSION: u32 = 1;
const FOLDER: &str = "views";
/// An LZ4 block decompresses to at most this many times its length. This bounds what a forged size can allocate.
const MAX_RATIO: usize = 256;

/// Why a view cannot be read or saved. The first field is the view's name.
#[derive(Debug, thiserror::Error)]
pub enum ViewError {
    #[error("`{0}` is no name for a view: {NAME_RULE}")]
    BadName(String),
    #[error("there is no view called `{0}`")]
    Missing(String),
    #[error("the view `{0}` has format {1}, which a later gosight wrote")]
    TooNew(String, u32),
    #[error("the view `{0}` cannot be used: {1}")]
    Unusable(String, io::Error),
    #[error("the view `{0}` cannot be written: {1}")]
    Unwritable(String, io::Error),
}

type Result<T> = std::result::Result<T, ViewError>;

/// The first line of a `.view` file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ViewHeader {
    pub version: u32,
    /// The time of saving, in RFC 3339 format.
    pub saved_at: String,
    /// The commit that the sources were taken from, or `None` if they came from the working tree.
    pub commit: Option<String>,
    /// The number of files in the view.
    pub files: usize,
    /// The digest of all the paths and contents.
    pub digest: Digest,
}

/// Each file's path, relative to the repository's root, with its content.
pub type ViewSources = Vec<(String, Vec<u8>)>;

fn digest(sources: &ViewSources) -> Digest {
    let listing = sources.par_iter().map(|(path, bytes)| format!("{} {path}\n", Digest::of_bytes(bytes)));
    Digest::of_bytes(listing.collect::<String>().as_bytes())
}

fn damaged() -> io::Error {
    io::Error::other("it is damaged")
}

fn read_json_line<T: serde::de::DeserializeOwned>(file: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    file.read_until(b'\n', &mut line)?;
    serde_json::from_slice(&line).map_err(|_| damaged())
}

/// Decodes the rest of a `.view` file after its header, or fails if it does not match the header's digest.
fn read_sources(file: &mut impl BufRead, header: &ViewHeader) -> io::Result<ViewSources> {
    let table: Vec<(String, usize)> = read_json_line(file)?;
    let mut blocks = Vec::new();
    file.read_to_end(&mut blocks)?;
    let mut rest = &blocks[..];
    let mut sources = ViewSources::new();
    for (path, length) in table {
        let compressed = rest.split_off(..length).ok_or_else(damaged)?;
        let (size, block) = lz4_flex::block::uncompressed_size(compressed).map_err(|_| damaged())?;
        let content = lz4_flex::decompress(block, size.min(length * MAX_RATIO)).map_err(|_| damaged())?;
        sources.push((path, content));
    }
    if digest(&sources) == header.digest { Ok(sources) } else { Err(damaged()) }
}

/// A handle to a named view, which may not have been saved yet.
pub struct View<'a> {
    folder: &'a StoreFolder,
    pub name: String,
}

impl StoreFolder {
    /// Returns a handle to the view called `name`. Fails only if the name is invalid.
    pub fn view(&self, name: &str) -> Result<View<'_>> {
        if is_plain_name(name) {
            Ok(View { folder: self, name: name.to_owned() })
        } else {
            Err(ViewError::BadName(name.to_owned()))
        }
    }

    /// Returns the saved views, sorted by name.
    pub fn views(&self) -> Vec<View<'_>> {
        self.saved_names(FOLDER, ".view").iter().filter_map(|name| self.view(name).ok()).filter(View::exists).collect()
    }
}

impl View<'_> {
    fn path(&self, extension: &str) -> PathBuf {
        self.folder.path.join(FOLDER).join(format!("{}.{extension}", self.name))
    }

    /// Reports whether `.gosight/views` is a real folder, rather than a link or absent.
    fn has_folder(&self) -> bool {
        self.folder.subfolder(FOLDER).is_some()
    }

    pub fn exists(&self) -> bool {
        self.has_folder() && is_plain_file(&self.path("view"))
    }

    fn unusable(&self, error: io::Error) -> ViewError {
        ViewError::Unusable(self.name.clone(), error)
    }

    /// Returns the view's header, and its file positioned after the header. The version is read by itself first,
    /// since the header of a later format may not parse.
    fn open(&self) -> Result<(ViewHeader, BufReader<File>)> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        if !self.exists() {
            return Err(ViewError::Missing(self.name.clone()));
        }
        let open = || File::open(self.path("view")).map(BufReader::new);
        let Versioned { version } =
            open().and_then(|mut file| read_json_line(&mut file)).map_err(|error| self.unusable(error))?;
        if version > VERSION {
            return Err(ViewError::TooNew(self.name.clone(), version));
        }
        open().and_then(|mut file| Ok((read_json_line(&mut file)?, file))).map_err(|error| self.unusable(error))
    }

    pub fn header(&self) -> Result<ViewHeader> {
        Ok(self.open()?.0)
    }

    /// Reads and verifies the saved sources.
    pub fn sources(&self) -> Result<ViewSources> {
        let (header, mut file) = self.open()?;
        read_sources(&mut file, &header).map_err(|error| self.unusable(error))
    }

    /// Saves `sources` as this view, atomically replacing any view with the same name.
    pub fn save(&self, lock: &Lock, sources: &ViewSources, commit: Option<String>) -> Result<ViewHeader> {
        let header = ViewHeader {
            version: VERSION,
            saved_at: now_rfc3339(),
            commit,
            files: sources.len(),
            digest: digest(sources),
        };
        let blocks: Vec<_> = sources.par_iter().map(|(_, bytes)| lz4_flex::compress_prepend_size(bytes)).collect();
        let table: Vec<_> = sources.iter().zip(&blocks).map(|((path, _), block)| (path, block.len())).collect();
        let fill = |file: &mut File| {
            let mut buffer = io::BufWriter::new(&*file);
            writeln!(buffer, "{}\n{}", serde_json::to_string(&header)?, serde_json::to_string(&table)?)?;
            blocks.iter().try_for_each(|block| buffer.write_all(block))?;
            buffer.flush().and_then(|()| file.sync_all())
        };
        let unwritable = |error| ViewError::Unwritable(self.name.clone(), error);
        self.folder.make_subfolder(lock, FOLDER).map_err(unwritable)?;
        write_atomically(&self.path("view"), fill).map_err(unwritable)?;
        Ok(header)
    }

    /// Deletes the view and its graph.
    pub fn remove(&self, _: &Lock) -> Result<()> {
        if !self.exists() {
            return Err(ViewError::Missing(self.name.clone()));
        }
        let _ = fs::remove_file(self.path("graph"));
        fs::remove_file(self.path("view")).map_err(|error| self.unusable(error))
    }

    /// Returns the graph that was last kept for this view, if it is intact. The caller must check that the graph is
    /// current, since it may have been built from other sources or for another build context.
    pub fn graph(&self) -> Option<Graph> {
        if !self.has_folder() {
            return None;
        }
        let graph = self.folder.graph_at(self.path("graph")).ok().flatten()?;
        graph.verify().ok()?;
        Some(graph)
    }

    /// Stores the view's graph for later queries. A failure is ignored, since the graph can be built again.
    pub fn keep_graph(&self, _: &Lock, graph: &Graph) {
        if self.has_folder() {
            let _ = self.folder.write_copy(graph, self.path("graph"));
        }
    }
}
