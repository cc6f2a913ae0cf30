//! Tells migrations from other .sql files, finds the part of each that migrates up, and puts them in order.

use super::SqlEffect;
use super::schema::FileLine;
use crate::model::{base_name, folder_of};

/// The comments, in lower case and without spaces, that start the two parts of a file: those of goose, dbmate,
/// sql-migrate and tern.
const UP_MARKERS: [&str; 3] = ["--+gooseup", DBMATE_UP, "--+migrateup"];
const DOWN_MARKERS: [&str; 4] = ["--+goosedown", "--migrate:down", "--+migratedown", "----createabove/dropbelow"];
const DBMATE_UP: &str = "--migrate:up";

/// A statement in one of sqlc's query files.
pub struct NamedQuery {
    pub name: String,
    pub place: FileLine,
    pub text: String,
    pub effect: SqlEffect,
}

/// A run of digits or of other characters in a path.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum PathPart {
    /// The number of digits without leading zeros, and those digits, which compare as the number does.
    Number(usize, String),
    Text(String),
}

fn has_marker(line: &str, markers: &[&str]) -> bool {
    if !line.trim_start().starts_with("--") {
        return false;
    }
    let words = line.split_whitespace().map(str::to_lowercase);
    let mut start = String::new();
    words.take(8).any(|word| {
        start.push_str(&word);
        markers.contains(&start.as_str())
    })
}

/// Reports whether a name starts with a version: `001_init.sql`, `0.17`, or Flyway's `V1_2__init.sql`.
pub fn has_version(name: &str) -> bool {
    let unprefixed = if name.contains("__") { name.trim_start_matches('V') } else { name };
    unprefixed.starts_with(|first: char| first.is_ascii_digit())
}

/// Reports whether a file only undoes a migration.
pub fn is_down_file(path: &str) -> bool {
    let name = base_name(path);
    let is_flyway_undo = name.contains("__") && name.strip_prefix('U').is_some_and(has_version);
    name == "down.sql" || name.ends_with(".down.sql") || name.ends_with(".undo.sql") || is_flyway_undo
}

/// Returns the folder of the series of migrations that a file belongs to, or `None` if the file is no migration. A
/// series may have a folder for each version.
pub fn series_of<'p>(path: &'p str, text: &str) -> Option<&'p str> {
    let mut folder = folder_of(path);
    let is_migration = has_version(base_name(path))
        || has_version(base_name(folder))
        || text.lines().any(|line| has_marker(line, &UP_MARKERS));
    if !is_migration {
        return None;
    }
    while has_version(base_name(folder)) {
        folder = folder_of(folder);
    }
    Some(folder)
}

/// Returns the key by which the files of a series are sorted. dbmate compares names as text, and the other tools by
/// their numbers, so that 10 follows 9.
pub fn order_of(path: &str, text: &str) -> Vec<PathPart> {
    if text.lines().any(|line| has_marker(line, &[DBMATE_UP])) {
        return vec![PathPart::Text(path.to_owned())];
    }
    // Flyway's V1 comes before V1.1 and V1_1.
    let path = path.replace("__", " ");
    let runs = path.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let part = |run: &[u8]| {
        let text = String::from_utf8_lossy(run);
        if !run[0].is_ascii_digit() {
            return PathPart::Text(text.into_owned());
        }
        let digits = text.trim_start_matches('0');
        PathPart::Number(digits.len(), digits.to_owned())
    };
    runs.map(part).collect()
}

/// Returns a file's text with the lines that migrate down left empty.
pub fn up_part(text: &str) -> String {
    let (mut kept, mut is_up) = (String::new(), true);
    for line in text.lines() {
        if has_marker(line, &UP_MARKERS) {
            is_up = true;
        } else if has_marker(line, &DOWN_MARKERS) {
            is_up = false;
        } else if has_marker(line, &["--+goosestatementend", "--+migratestatementend"]) {
            kept.push(';');
        } else if is_up {
            kept.push_str(line);
        }
        kept.push('\n');
    }
    kept
}

/// Returns `GetUser` for a text that starts with sqlc's `-- name: GetUser :one`.
pub fn query_name(text: &str) -> Option<&str> {
    let comment = ["--", "/*", "#"].iter().find_map(|start| text.trim_start().strip_prefix(start))?;
    let mut words = comment.trim_start().strip_prefix("name:")?.split_whitespace();
    let name = words.next()?;
    if words.next()?.starts_with(':') { Some(name) } else { None }
}

/// Returns the statements of one of sqlc's query files. The list is empty for any other file.
pub fn named_queries(file: &str, text: &str) -> Vec<NamedQuery> {
    let mut found: Vec<NamedQuery> = Vec::new();
    for (content, line) in text.lines().zip(1..) {
        if let Some(name) = query_name(content) {
            let place = FileLine { file: file.to_owned(), line };
            found.push(NamedQuery { name: name.to_owned(), place, text: String::new(), effect: SqlEffect::default() });
        } else if let Some(query) = found.last_mut() {
            query.text.extend([content, "\n"]);
        }
    }
    for query in &mut found {
        query.effect = SqlEffect::of(&query.text);
    }
    found
}

impl NamedQuery {
    /// Reports whether a statement in Go code is what sqlc generates from this query.
    pub fn is_source_of(&self, statement: &super::SqlStatement) -> bool {
        query_name(&statement.text) == Some(&self.name) && statement.effect.tables == self.effect.tables
    }
}
