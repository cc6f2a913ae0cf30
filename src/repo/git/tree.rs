//! How a commit differs from the files on disk, by our own hashing.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use sha2::Digest as _;

use super::{CommitId, Error, Git, IndexEntry, LINK_MODE, SUBMODULE_MODE, run};
use crate::model::folder_of;
use crate::platform::path_from_bytes;
use crate::repo::root::read_regular_file;
use crate::repo::stamp::Stamp;
use crate::repo::{Overlay, Root, Scan};

const SHA1_LENGTH: usize = 40;

/// The blob that each file on disk was last seen to equal, which saves hashing it again.
#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlobIds(FxHashMap<String, (Stamp, String)>);

/// A commit, as what to lay over the files on disk.
#[derive(Clone, Debug, Default)]
pub struct Checkout {
    pub overlay: Overlay,
    /// The submodules and nested checkouts that are new, gone, at another commit or edited.
    /// Their files are left as they are on disk.
    pub changed_submodules: Vec<String>,
    /// The paths that differ and that no overlay can hold: older links, names that are not UTF-8, and files outside a sparse checkout.
    pub other_changes: Vec<String>,
    /// Every link on disk that git does not ignore.
    pub links: Vec<String>,
}

/// A file of a commit, by its path from the root.
struct TreeEntry<'a> {
    path: String,
    mode: &'a str,
    id: &'a str,
}

/// What git lists of the disk, by paths from the root.
#[derive(Default)]
struct Worktree {
    /// Tracked files, and those that are neither tracked nor ignored.
    files: Vec<String>,
    /// The blobs of the tracked files that a sparse checkout leaves out.
    sparse: FxHashMap<String, String>,
    /// The commit of each submodule in the index.
    submodules: FxHashMap<String, String>,
    untracked_checkouts: Vec<String>,
}

fn blob_id(bytes: &[u8], like: &str) -> String {
    let header = format!("blob {}\0", bytes.len());
    if like.len() == SHA1_LENGTH {
        hex::encode(sha1::Sha1::new().chain_update(header).chain_update(bytes).finalize())
    } else {
        hex::encode(sha2::Sha256::new().chain_update(header).chain_update(bytes).finalize())
    }
}

/// The stamp of a file that holds a blob.
fn holds(root: &Root, known: &BlobIds, path: &str, id: &str) -> Option<Stamp> {
    if let Some(bytes) = root.replacement(path) {
        return (blob_id(bytes?, id) == id).then_some(Stamp::UNSETTLED);
    }
    let metadata = root.path().join(path).symlink_metadata().ok()?;
    let seen = known.0.get(path).is_some_and(|(stamp, blob)| *stamp == Stamp::of(&metadata) && blob == id);
    let stamp = Stamp::settled(&metadata);
    (seen || root.read(path).is_ok_and(|bytes| blob_id(&bytes, id) == id)).then_some(stamp)
}

/// Whether a link has a blob's target. Where git makes no links, a file holds the target.
fn links_as(root: &Root, path: &str, id: &str) -> bool {
    let target = root.path().join(path).read_link().map(|target| target.into_os_string().into_encoded_bytes());
    target.or_else(|_| root.read(path)).is_ok_and(|target| blob_id(&target, id) == id)
}

/// Splits the output of `-z` into the records that are UTF-8 and those that are not.
fn records(output: &[u8]) -> (Vec<&str>, Vec<&[u8]>) {
    let (mut text, mut other) = (Vec::new(), Vec::new());
    for record in output.split(|&byte| byte == 0).filter(|record| !record.is_empty()) {
        match std::str::from_utf8(record) {
            Ok(record) => text.push(record),
            Err(_) => other.push(record),
        }
    }
    (text, other)
}

impl Git<'_> {
    /// Compares the whole checkout, also beyond the root. Ignored files stay as they are on disk.
    pub fn checkout(&self, commit: &CommitId, scan: &Scan, known: &BlobIds) -> Result<(Checkout, BlobIds), Error> {
        let (tree, listed) = rayon::join(
            || run(self.top, &["ls-tree", "-r", "-z", "--full-tree", &commit.0], b""),
            || run(self.top, &["ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard"], b""),
        );
        let (tree, listed) = (tree?, listed?);
        let ((tree, odd_in_tree), (listed, odd_on_disk)) = (records(&tree), records(&listed));
        let entries: Vec<_> = tree.into_iter().filter_map(|record| self.tree_entry(record)).collect();
        let worktree = self.worktree(&listed);

        let mut checkout = Checkout {
            changed_submodules: self.changed_submodules(&entries, &worktree, scan),
            other_changes: self.changed_odd_names(&odd_in_tree, &odd_on_disk),
            links: worktree.files.par_iter().filter(|path| self.root.absolute(path).is_symlink()).cloned().collect(),
            overlay: Overlay::default(),
        };
        let in_commit: FxHashSet<_> = entries.iter().map(|entry| &entry.path).collect();
        for path in worktree.files.iter().filter(|path| !in_commit.contains(path)) {
            if self.root.exists(path) || self.root.absolute(path).is_symlink() {
                checkout.overlay.put(path, None);
            }
        }
        checkout.other_changes.extend(worktree.sparse.keys().filter(|path| !in_commit.contains(path)).cloned());

        let (mut files, mut changed_links) = (Vec::new(), Vec::new());
        for entry in entries.iter().filter(|entry| entry.mode != SUBMODULE_MODE) {
            match worktree.sparse.get(&entry.path) {
                Some(id) if id == entry.id => {}
                Some(_) => checkout.other_changes.push(entry.path.clone()),
                None if entry.mode != LINK_MODE => files.push(entry),
                None if links_as(self.root, &entry.path, entry.id) => {}
                None => changed_links.push((&*entry.path, entry.id)),
            }
        }
        let seen = self.compare_files(&files, known, &mut checkout.overlay)?;
        self.restore_links(&changed_links, &mut checkout)?;
        checkout.other_changes.sort();
        Ok((checkout, seen))
    }

    /// A path that git printed, from the root. git stores whatever names a forged tree has, so `..` is refused.
    fn plain_path(&self, path: &str) -> Option<String> {
        let is_plain = |part: &str| !["", ".", "..", ".git"].contains(&part);
        path.split(std::path::is_separator).all(is_plain).then(|| self.rooted(path))
    }

    /// Reads `MODE TYPE ID\tPATH`.
    fn tree_entry<'r>(&self, record: &'r str) -> Option<TreeEntry<'r>> {
        let (fields, path) = record.split_once('\t')?;
        Some(TreeEntry {
            path: self.plain_path(path)?,
            mode: fields.split(' ').next()?,
            id: fields.rsplit(' ').next()?,
        })
    }

    fn worktree(&self, records: &[&str]) -> Worktree {
        let mut worktree = Worktree::default();
        for record in records {
            if let Some(untracked) = record.strip_prefix("? ") {
                match untracked.strip_suffix('/') {
                    Some(folder) => worktree.untracked_checkouts.extend(self.plain_path(folder)),
                    None => worktree.files.extend(self.plain_path(untracked)),
                }
            } else if let Some(entry) = IndexEntry::parse(record)
                && let Some(path) = self.plain_path(&entry.path)
            {
                if entry.is_submodule() {
                    worktree.submodules.insert(path, entry.id);
                } else if entry.is_sparse && !self.root.exists(&path) {
                    worktree.sparse.insert(path, entry.id);
                } else {
                    worktree.files.push(path);
                }
            }
        }
        worktree
    }

    /// Puts in an overlay each file that the disk has otherwise. Returns the blobs of those that it has alike.
    fn compare_files(&self, files: &[&TreeEntry], known: &BlobIds, overlay: &mut Overlay) -> Result<BlobIds, Error> {
        let stamps: Vec<_> = files.par_iter().map(|file| holds(self.root, known, &file.path, file.id)).collect();
        let (mut seen, mut differing) = (FxHashMap::default(), Vec::new());
        for (file, stamp) in files.iter().zip(stamps) {
            match stamp {
                Some(stamp) => drop(seen.insert(file.path.clone(), (stamp, file.id.to_owned()))),
                None => differing.push((&*file.path, file.id)),
            }
        }
        let paths: Vec<_> = differing.iter().map(|(path, _)| *path).collect();
        let (blobs, conversions) = rayon::join(|| self.blobs(&differing), || self.conversions(&paths));
        let conversions = conversions?;
        for (at, (&(path, id), blob)) in differing.iter().zip(blobs?).enumerate() {
            let stamp = match self.root.path().join(path).symlink_metadata() {
                Ok(metadata) if self.root.replacement(path).is_none() => Stamp::settled(&metadata),
                _ => Stamp::UNSETTLED,
            };
            let conversion = conversions.get(at).copied().unwrap_or_default();
            if self.root.read(path).is_ok_and(|file| conversion.stores_as(&file, &blob)) {
                seen.insert(path.to_owned(), (stamp, id.to_owned()));
            } else {
                overlay.put(path, Some(blob));
            }
        }
        Ok(BlobIds(seen))
    }

    /// Notes the commit's links that are gone or lead elsewhere now. A linked Go file gets what its target held then.
    fn restore_links(&self, links: &[(&str, &str)], checkout: &mut Checkout) -> Result<(), Error> {
        let older = self.root.with(checkout.overlay.clone());
        for (&(path, _), target) in links.iter().zip(self.blobs(links)?) {
            checkout.other_changes.push(path.to_owned());
            let target = self.root.resolve(folder_of(path), &String::from_utf8_lossy(&target));
            let is_inside = self.root.absolute(&target).starts_with(self.root.path());
            if path.ends_with(".go") && target.ends_with(".go") && is_inside && older.confines(folder_of(&target)) {
                checkout.overlay.put(path, older.read(&target).ok());
            }
        }
        Ok(())
    }

    fn changed_submodules(&self, entries: &[TreeEntry], worktree: &Worktree, scan: &Scan) -> Vec<String> {
        let committed = entries.iter().filter(|entry| entry.mode == SUBMODULE_MODE);
        let committed: FxHashMap<_, _> = committed.map(|entry| (&entry.path, entry.id)).collect();
        let mut changed: Vec<_> = worktree.untracked_checkouts.iter().filter(|it| scan.has_folder(it)).collect();
        changed.extend(worktree.submodules.keys().filter(|path| !committed.contains_key(path)));
        for (path, id) in committed {
            if worktree.submodules.get(path).is_none_or(|staged| staged != id) || !self.is_submodule_at(path, id) {
                changed.push(path);
            }
        }
        changed.sort();
        changed.into_iter().cloned().collect()
    }

    /// Whether the files of a submodule are those of one of its commits. It is so if it is not checked out.
    fn is_submodule_at(&self, folder: &str, commit: &str) -> bool {
        if !self.root.confines(folder) || !self.root.absolute(folder).join(".git").exists() {
            return true;
        }
        let (root, commit) = (self.root.nested(folder), CommitId(commit.to_owned()));
        let compared = Git::open(&root).and_then(|git| git.checkout(&commit, &Scan::default(), &BlobIds::default()));
        compared.is_ok_and(|(inner, _)| {
            inner.overlay.is_empty() && inner.changed_submodules.is_empty() && inner.other_changes.is_empty()
        })
    }

    /// Compares the files whose names are not UTF-8, and which therefore have no path in an overlay.
    fn changed_odd_names(&self, in_tree: &[&[u8]], on_disk: &[&[u8]]) -> Vec<String> {
        fn split(record: &[u8]) -> (&[u8], &[u8]) {
            match memchr::memchr(b'\t', record) {
                Some(tab) => (&record[..tab], &record[tab + 1..]),
                None => (&[], record.strip_prefix(b"? ").unwrap_or(record)),
            }
        }
        let committed: FxHashMap<_, _> =
            in_tree.iter().map(|record| split(record)).map(|(it, name)| (name, it)).collect();
        let names: FxHashSet<_> =
            on_disk.iter().map(|record| split(record).1).chain(committed.keys().copied()).collect();
        let mut changed = Vec::new();
        for name in names {
            let Some(shown) = self.plain_path(&String::from_utf8_lossy(name)) else { continue };
            let is_same = committed.get(name).is_some_and(|fields| {
                let fields = String::from_utf8_lossy(fields);
                let id = fields.rsplit(' ').next().unwrap_or_default();
                read_regular_file(&self.top.join(path_from_bytes(name))).is_ok_and(|bytes| blob_id(&bytes, id) == id)
            });
            if !is_same {
                changed.push(shown);
            }
        }
        changed
    }

    /// The contents of some paths' blobs.
    fn blobs(&self, wanted: &[(&str, &str)]) -> Result<Vec<Vec<u8>>, Error> {
        let Some((first, _)) = wanted.first() else { return Ok(Vec::new()) };
        let ids: String = wanted.iter().flat_map(|(_, id)| [id, "\n"]).collect();
        let output = run(self.top, &["cat-file", "--batch"], ids.as_bytes()).map_err(|error| match error {
            Error::Failed(_, cause) => Error::MissingObject(format!("{first} or another file: {cause}")),
            other => other,
        })?;
        // `ID blob SIZE\nCONTENT\n`, or `ID missing\n`.
        let mut rest = &output[..];
        let mut next = || {
            let (header, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
            let size: usize = std::str::from_utf8(header).ok()?.trim_end().rsplit(' ').next()?.parse().ok()?;
            rest = after.get(size + 1..)?;
            Some(after[..size].to_vec())
        };
        wanted.iter().map(|(path, _)| next().ok_or_else(|| Error::MissingObject((*path).to_owned()))).collect()
    }
}
