//! Lays out lists of rows as text.

use rustc_hash::FxHashMap;

use super::row::RowPlace;
use super::{Brevity, ExtraFields, Row, TextWriter};

/// How [`TextWriter::rows`] arranges a list of rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowLayout {
    /// Grouped by file and sorted by line. The rows are expected to carry their source lines.
    Sites,
    /// Grouped by file and sorted by line, with no need for source lines.
    Declarations,
    /// In the given order, each with its label and `path:line`.
    Ranked,
    /// In the given order, each with its full id and no position.
    Ids,
}

/// What the text can show of a [`Row`]. It has no type parameter, so the layouts are compiled once, and not for each
/// command.
struct ShownRow<'a> {
    place: RowPlace<'a>,
    stable_id: &'a str,
    label: &'a str,
    source: Option<&'a str>,
    detail: &'a str,
    notes: Vec<String>,
    indexer: Option<&'a str>,
    is_exact: bool,
}

impl<'a> ShownRow<'a> {
    fn of<X: ExtraFields>(row: &'a Row<X>) -> Self {
        Self {
            place: row.place(),
            stable_id: &row.stable_id,
            label: &row.label,
            source: row.source.as_deref(),
            detail: row.extra.detail(),
            notes: row.extra.notes(),
            indexer: row.indexer.as_deref(),
            is_exact: row.is_exact(),
        }
    }

    fn is_shortened(&self, brevity: Brevity) -> bool {
        match self.source {
            Some(source) => !brevity.shows_source || source.len() > brevity.max_detail,
            None => self.detail.len() > brevity.max_detail,
        }
    }

    /// Returns the row's last cell: its source line or else its detail, followed by its notes in brackets.
    fn remarks(&self, brevity: Brevity) -> String {
        let mut notes = self.notes.clone();
        notes.extend(self.indexer.map(|indexer| format!("by {indexer}")));
        if !self.is_exact {
            notes.push("possible".to_owned());
        }
        let notes = if notes.is_empty() { String::new() } else { format!("[{}]", notes.join(", ")) };
        let detail = match self.source {
            Some(source) if brevity.shows_source => source,
            _ => self.detail,
        };
        let shown = match detail.char_indices().nth(brevity.max_detail) {
            Some((end, _)) => &format!("{}…", &detail[..end]),
            None => detail,
        };
        format!("{shown}  {notes}").trim().to_owned()
    }
}

impl TextWriter {
    /// Writes a list of rows in the given layout.
    pub fn rows<X: ExtraFields>(&mut self, rows: &[Row<X>], layout: RowLayout) {
        self.write_rows(rows.iter().map(ShownRow::of).collect(), layout);
    }

    fn write_rows(&mut self, rows: Vec<ShownRow>, layout: RowLayout) {
        let brevity = self.brevity;
        self.is_shortened |= rows.iter().any(|row| row.is_shortened(brevity));
        match layout {
            RowLayout::Ranked => self.table(
                rows.iter().map(|row| vec![row.label.to_owned(), row.place.file_and_line(), row.remarks(brevity)]),
            ),
            RowLayout::Ids => self.table(rows.iter().map(|row| vec![row.stable_id.to_owned(), row.remarks(brevity)])),
            RowLayout::Sites | RowLayout::Declarations => {
                for group in indexes_by_file(rows.iter().map(|row| row.place).collect()) {
                    self.write_file(group.into_iter().map(|index| &rows[index]).collect());
                }
            }
        }
    }

    /// Writes the rows of one file below its path.
    fn write_file(&mut self, rows: Vec<&ShownRow>) {
        let (brevity, first) = (self.brevity, rows[0].place);
        self.heading(&if first.file.is_empty() { "(dependencies)".to_owned() } else { first.qualified_file() });
        let digits = rows.iter().map(|row| row.place.line.to_string().len()).max().unwrap_or(0);
        let number = |line: u32| if line == 0 { String::new() } else { format!("{line:digits$}") };
        self.table(rows.iter().map(|row| vec![number(row.place.line), row.label.to_owned(), row.remarks(brevity)]));
    }

    /// Groups rows by file. The groups are in the order of their first rows, and each is sorted by position.
    pub fn by_file<X>(rows: &[Row<X>]) -> Vec<Vec<&Row<X>>> {
        let groups = indexes_by_file(rows.iter().map(Row::place).collect());
        groups.iter().map(|group| group.iter().map(|&index| &rows[index]).collect()).collect()
    }
}

/// Returns the indexes of `places`, grouped as by [`TextWriter::by_file`].
fn indexes_by_file(places: Vec<RowPlace>) -> Vec<Vec<usize>> {
    let mut group_numbers = FxHashMap::default();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, place) in places.iter().enumerate() {
        let number = *group_numbers.entry((place.repository, place.file)).or_insert(groups.len());
        if number == groups.len() {
            groups.push(Vec::new());
        }
        groups[number].push(index);
    }
    for group in &mut groups {
        group.sort_by_key(|&index| (places[index].line, places[index].column));
    }
    groups
}
