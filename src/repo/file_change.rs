//! A change to one file that has not been written yet, and its unified diff.

use super::line_diff::LineDiff;
use super::{Overlay, Root};

/// One version of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileVersion {
    /// Relative to the root.
    pub path: String,
    pub content: Vec<u8>,
}

/// A file that is created (no `old`), deleted (no `new`), or else edited, moved or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub old: Option<FileVersion>,
    pub new: Option<FileVersion>,
}

impl FileChange {
    /// Returns the file's path after the change, or its last path if it is deleted.
    pub fn path(&self) -> &str {
        self.new.as_ref().or(self.old.as_ref()).map_or("", |version| &version.path)
    }

    /// Returns the path that the change leaves without a file, by deleting or moving it.
    pub fn vacated_path(&self) -> Option<&str> {
        let old = self.old.as_ref()?;
        if self.new.as_ref().is_some_and(|new| new.path == old.path) { None } else { Some(&old.path) }
    }

    /// Returns the overlay in which all `changes` are made.
    pub fn overlay(changes: &[Self]) -> Overlay {
        let mut overlay = Overlay::default();
        for path in changes.iter().filter_map(Self::vacated_path) {
            overlay.put(path, None);
        }
        for new in changes.iter().filter_map(|change| change.new.as_ref()) {
            overlay.put(&new.path, Some(new.content.clone()));
        }
        overlay
    }

    fn old_content(&self) -> &[u8] {
        self.old.as_ref().map_or(&[], |version| &version.content)
    }

    fn new_content(&self) -> &[u8] {
        self.new.as_ref().map_or(&[], |version| &version.content)
    }

    /// Returns how many lines the change adds, and how many it removes.
    pub fn line_counts(&self) -> (usize, usize) {
        let changes = LineDiff::new(self.old_content(), self.new_content()).changes;
        (changes.iter().map(|change| change.after.len()).sum(), changes.iter().map(|change| change.before.len()).sum())
    }

    /// Returns the line of the new content that a line of the old content becomes.
    pub fn new_line(&self, old_line: u32) -> u32 {
        matching_line(self.old_content(), self.new_content(), old_line)
    }

    /// Returns the line of the old content that a line of the new content comes from.
    pub fn old_line(&self, new_line: u32) -> u32 {
        matching_line(self.new_content(), self.old_content(), new_line)
    }

    /// Returns a diff of `changes` for `git apply`, with paths from the top of the checkout.
    pub fn diff(root: &Root, changes: &[Self]) -> String {
        let mut out = Vec::new();
        for change in changes {
            change.write_diff(root, &mut out);
        }
        String::from_utf8_lossy(&out).into_owned()
    }

    fn write_diff(&self, root: &Root, out: &mut Vec<u8>) {
        let new_path = root.git_path(self.path());
        let old_path = self.old.as_ref().map_or_else(|| new_path.clone(), |old| root.git_path(&old.path));
        let (mut old_name, mut new_name) = (format!("a/{old_path}"), format!("b/{new_path}"));
        out.extend(format!("diff --git {old_name} {new_name}\n").bytes());
        if self.old.is_none() {
            out.extend(b"new file mode 100644\n");
            old_name = "/dev/null".to_owned();
        } else if self.new.is_none() {
            out.extend(b"deleted file mode 100644\n");
            new_name = "/dev/null".to_owned();
        } else if old_path != new_path {
            out.extend(format!("rename from {old_path}\nrename to {new_path}\n").bytes());
        }
        if self.old_content() != self.new_content() {
            out.extend(format!("--- {old_name}\n+++ {new_name}\n").bytes());
            LineDiff::new(self.old_content(), self.new_content()).write_hunks(out);
        }
    }
}

/// Returns the line of `to` that corresponds to `line` of `from`. A changed line gives one that replaces it.
fn matching_line(from: &[u8], to: &[u8], line: u32) -> u32 {
    let mut matching = line;
    for change in LineDiff::new(from, to).changes {
        let (old, new) = (change.before, change.after);
        if line <= old.start {
            break;
        } else if line <= old.end {
            // A deleted line gives the one before it.
            return (new.start + line - old.start).min(new.end).max(1);
        }
        matching = line - old.end + new.end;
    }
    matching
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_followed_through_insertions_deletions_and_edits() {
        let (old, new) = (b"a\nb\nc\nd\ne\n", b"new\na\nB\nc\ne\n");
        assert_eq!([1, 2, 3, 5].map(|line| matching_line(old, new, line)), [2, 3, 4, 5]);
        assert_eq!([2, 3, 4, 5].map(|line| matching_line(new, old, line)), [1, 2, 3, 5]);
    }
}
