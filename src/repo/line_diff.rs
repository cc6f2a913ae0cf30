//! Compares two texts line by line, and writes the hunks of a unified diff.
//!
//! imara-diff first sets aside the lines that only one text has, as git does. So an edit of every line of a long file
//! takes linear time.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Token};

/// The unchanged lines that a hunk shows on each side of a change.
const CONTEXT: u32 = 3;

pub struct LineDiff<'a> {
    lines: InternedInput<&'a [u8]>,
    /// The runs of changed lines, in order. Lines count from 0.
    pub changes: Vec<Hunk>,
}

/// Returns a range of lines as the header of a hunk has it.
fn header_range(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

impl<'a> LineDiff<'a> {
    pub fn new(old: &'a [u8], new: &'a [u8]) -> Self {
        let lines = InternedInput::new(old, new);
        let mut diff = Diff::compute(Algorithm::Myers, &lines);
        diff.postprocess_lines(&lines);
        Self { changes: diff.hunks().collect(), lines }
    }

    /// Writes the hunks, without the names of the files.
    pub fn write_hunks(&self, out: &mut Vec<u8>) {
        let (old, new) = (&self.lines.before, &self.lines.after);
        for changes in self.changes.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT) {
            let (first, last) = (&changes[0], &changes[changes.len() - 1]);
            let (above, below) = (first.before.start.min(CONTEXT), (old.len() as u32 - last.before.end).min(CONTEXT));
            let old_lines = first.before.start - above..last.before.end + below;
            let new_lines = first.after.start - above..last.after.end + below;
            out.extend(format!("@@ -{} +{} @@\n", header_range(&old_lines), header_range(&new_lines)).bytes());
            let mut next = old_lines.start;
            for change in changes {
                self.write_lines(b' ', old, next..change.before.start, out);
                self.write_lines(b'-', old, change.before.clone(), out);
                self.write_lines(b'+', new, change.after.clone(), out);
                next = change.before.end;
            }
            self.write_lines(b' ', old, next..old_lines.end, out);
        }
    }

    fn write_lines(&self, sign: u8, text: &[Token], lines: Range<u32>, out: &mut Vec<u8>) {
        for &token in &text[lines.start as usize..lines.end as usize] {
            let line = self.lines.interner[token];
            out.push(sign);
            out.extend(line);
            if !line.ends_with(b"\n") {
                out.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Another library applies the hunks.
    #[test]
    fn the_hunks_turn_the_old_text_into_the_new() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = || {
            (0..random.usize(..40)).map(|_| ["a\n", "a\n", "b\r\n", "\n", "c"][random.usize(..5)]).collect::<String>()
        };
        for _ in 0..500 {
            let (old, new, mut patch) = (text(), text(), b"--- a\n+++ b\n".to_vec());
            LineDiff::new(old.as_bytes(), new.as_bytes()).write_hunks(&mut patch);
            let patch = diffy::Patch::from_bytes(&patch).unwrap();
            assert_eq!(diffy::apply_bytes(old.as_bytes(), &patch).unwrap(), new.as_bytes());
        }
    }
}
