//! One document of a SCIP index with its text, and the conversion of the index's ranges to positions in that text.

use std::ops::Range;

use scip::types::occurrence::{Typed_enclosing_range, Typed_range};
use scip::types::{Document, MultiLineRange, Occurrence, PositionEncoding, SingleLineRange, SymbolRole};

use crate::model::{Digest, File, Pos, base_name, folder_of};
use crate::repo::Root;
use crate::syntax::LineStarts;

/// How far into a file a generator's notice is looked for, in lines.
const HEADER_LINES: usize = 10;

pub struct Source<'i> {
    /// The path from the member's root.
    pub path: String,
    pub document: &'i Document,
    /// Empty if neither the index nor the disk has the text.
    pub text: String,
    line_starts: LineStarts,
}

pub fn has_role(occurrence: &Occurrence, role: SymbolRole) -> bool {
    occurrence.symbol_roles & role as i32 != 0
}

fn on_one_line(range: &SingleLineRange) -> Vec<i32> {
    vec![range.line, range.start_character, range.end_character]
}

fn on_many_lines(range: &MultiLineRange) -> Vec<i32> {
    vec![range.start_line, range.start_character, range.end_line, range.end_character]
}

impl<'i> Source<'i> {
    /// Returns `None` for a document that lies outside the member's folder, or behind a link.
    pub fn read(root: &Root, document: &'i Document) -> Option<Self> {
        let path = root.relative(&root.absolute(&document.relative_path.replace('\\', "/")));
        let folder = folder_of(&path);
        if !root.absolute(&path).starts_with(root.path()) || root.absolute(folder).exists() && !root.confines(folder) {
            return None;
        }
        let text = match document.text.as_str() {
            "" => String::from_utf8_lossy(&root.read(&path).unwrap_or_default()).into_owned(),
            text => text.to_owned(),
        };
        let line_starts = LineStarts::of(text.as_bytes());
        Some(Self { path, document, text, line_starts })
    }

    /// Returns the text of a line, counted from 1, or "" past the end.
    pub fn line(&self, line: u32) -> &str {
        self.text[self.offset(Pos { line, column: 1 }) as usize..].lines().next().unwrap_or_default()
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.pos(self.text.len()).line
    }

    /// Returns the rest of the line from a position.
    pub fn text_from(&self, pos: Pos) -> &str {
        self.line(pos.line).get(pos.column as usize - 1..).unwrap_or_default()
    }

    pub fn offset(&self, pos: Pos) -> u32 {
        self.line_starts.offset(self.text.as_bytes(), pos) as u32
    }

    /// Converts a line and a column of the index, which count from 0. An indexer that does not say how it counts
    /// columns is taken to use UTF-16, as scip-python, scip-typescript and scip-java do.
    fn pos(&self, line: i32, character: i32) -> Option<Pos> {
        let (line, mut remaining) = (u32::try_from(line).ok()? + 1, usize::try_from(character).ok()?);
        let width = match self.document.position_encoding.enum_value_or_default() {
            PositionEncoding::UTF8CodeUnitOffsetFromLineStart => char::len_utf8,
            PositionEncoding::UTF32CodeUnitOffsetFromLineStart => |_| 1,
            _ => char::len_utf16,
        };
        let mut bytes = 0;
        for character in self.line(line).chars() {
            let Some(rest) = remaining.checked_sub(width(character)) else { break };
            (remaining, bytes) = (rest, bytes + character.len_utf8());
        }
        Some(Pos { line, column: (bytes + remaining + 1) as u32 })
    }

    fn convert(&self, range: &[i32]) -> Option<Range<Pos>> {
        match *range {
            [line, start, end] => Some(self.pos(line, start)?..self.pos(line, end)?),
            [first, start, last, end] => Some(self.pos(first, start)?..self.pos(last, end)?),
            _ => None,
        }
    }

    /// Returns the range of an occurrence's name. The error says that it has no valid one.
    pub fn range(&self, occurrence: &Occurrence) -> Result<Range<Pos>, String> {
        let range = match &occurrence.typed_range {
            Some(Typed_range::SingleLineRange(range)) => self.convert(&on_one_line(range)),
            Some(Typed_range::MultiLineRange(range)) => self.convert(&on_many_lines(range)),
            _ => self.convert(&occurrence.range),
        };
        range.ok_or_else(|| format!("an occurrence in {} has no valid range", self.path))
    }

    /// Returns the range of a definition's code, if the indexer gives it.
    pub fn enclosing_range(&self, occurrence: &Occurrence) -> Option<Range<Pos>> {
        match &occurrence.typed_enclosing_range {
            Some(Typed_enclosing_range::SingleLineEnclosingRange(range)) => self.convert(&on_one_line(range)),
            Some(Typed_enclosing_range::MultiLineEnclosingRange(range)) => self.convert(&on_many_lines(range)),
            _ => self.convert(&occurrence.enclosing_range),
        }
    }

    /// Reports whether the path is one that the common test runners pick up.
    pub fn is_test(&self) -> bool {
        let name = base_name(&self.path);
        let is_in_test_folder = self.path.split('/').any(|part| ["test", "tests", "__tests__"].contains(&part));
        is_in_test_folder
            || name.starts_with("test_")
            || ["_test.", ".test.", ".spec.", "_spec."].iter().any(|mark| name.contains(mark))
    }

    /// Reports whether the text starts with a generator's notice.
    pub fn is_generated(&self) -> bool {
        self.text.lines().take(HEADER_LINES).any(|line| line.contains("DO NOT EDIT") || line.contains("@generated"))
    }

    /// Returns the catalog's entry for the document, without its package and its row.
    pub fn file(&self) -> File {
        File {
            path: self.path.clone(),
            test: self.is_test(),
            generated: self.is_generated(),
            is_type_checked: true,
            content_digest: Digest::of_bytes(self.text.as_bytes()),
            ..File::default()
        }
    }
}
