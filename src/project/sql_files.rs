//! Reads a project's .sql files: it runs its migrations and schema files in order, and lists sqlc's queries.

use std::collections::BTreeMap;

use super::Project;
use super::document::parse_yaml;
use super::text_files::{read_text, unparsed};
use crate::model::{BlindSpot, base_name, folder_of, relative_to};
use crate::services::sql::files::{self, NamedQuery};
use crate::services::sql::schema::{Schema, Table};

/// The files that define one database: a folder of migrations, what sqlc is given as its schema, or a single file.
pub struct SchemaSource {
    /// The folder or the file.
    pub path: String,
    /// The source is a single file that no tool is known to run. It may be a dump, or a copy for documentation.
    pub is_loose: bool,
    pub schema: Schema,
    /// The places whose effect on the tables is not known.
    pub blind_spots: Vec<BlindSpot>,
}

/// What a project's .sql files define.
#[derive(Default)]
pub struct SqlFiles {
    /// Sorted by path.
    pub sources: Vec<SchemaSource>,
    pub queries: Vec<NamedQuery>,
    /// The files that could not be read at all.
    pub blind_spots: Vec<BlindSpot>,
}

impl SqlFiles {
    /// Returns each definition of a table. A loose file counts only if no other source creates the table, or in place
    /// of the migrations beside it that alter the table without creating it.
    pub fn definitions(&self, name: &str) -> Vec<(&SchemaSource, &Table)> {
        let all = self.sources.iter().filter_map(|source| Some((source, source.schema.table(name)?)));
        let (mut loose, mut found): (Vec<_>, Vec<_>) = all.partition(|(source, _)| source.is_loose);
        for (source, table) in found.iter_mut().filter(|(_, table)| table.has_other_columns) {
            let is_beside = |(file, _): &(&SchemaSource, _)| folder_of(&file.path) == source.path;
            if let Some(index) = loose.iter().position(is_beside) {
                (*source, *table) = loose.remove(index);
            }
        }
        if found.iter().all(|(_, table)| table.has_other_columns) {
            found.append(&mut loose);
        }
        found
    }

    /// Returns the places that may hide something about a table.
    pub fn blind_spots_of(&self, name: &str) -> Vec<BlindSpot> {
        let definitions = self.definitions(name);
        let is_relevant = |source: &&SchemaSource| {
            !source.is_loose || definitions.is_empty() || definitions.iter().any(|(other, _)| other.path == source.path)
        };
        let in_sources = self.sources.iter().filter(is_relevant).flat_map(|source| &source.blind_spots);
        self.blind_spots.iter().chain(in_sources).cloned().collect()
    }
}

impl Project<'_> {
    pub fn sql_files(&self) -> SqlFiles {
        let mut found = SqlFiles::default();
        let sqlc_schemas = self.sqlc_schemas(&mut found.blind_spots);
        // By the source's path and by whether it is loose, the files with their texts.
        let mut by_source: BTreeMap<(&str, bool), Vec<(&str, String)>> = BTreeMap::new();
        for path in self.definition_files(|path| path.ends_with(".sql") && !files::is_down_file(path)) {
            let text = match read_text(&self.index.root, path) {
                Ok(Some(text)) => text,
                Ok(None) => continue,
                Err(spot) => {
                    found.blind_spots.push(spot);
                    continue;
                }
            };
            let queries = files::named_queries(path, &text);
            let listed =
                sqlc_schemas.iter().find(|paths| paths.iter().any(|listed| relative_to(path, listed).is_some()));
            let source = match (files::series_of(path, &text), listed) {
                (_, None) if !queries.is_empty() => None,
                (_, Some(paths)) => Some((paths[0].as_str(), false)),
                (Some(folder), None) => Some((folder, false)),
                (None, None) => Some((path, true)),
            };
            found.queries.extend(queries);
            if let Some(source) = source {
                by_source.entry(source).or_default().push((path, text));
            }
        }
        for ((path, is_loose), mut members) in by_source {
            members.sort_by_cached_key(|(file, text)| files::order_of(file, text));
            let (mut schema, mut blind_spots) = (Schema::default(), self.go_migrations(path));
            for (file, text) in members {
                let unread = schema.apply(file, &files::up_part(&text)).into_iter();
                blind_spots.extend(unread.map(|unread| unparsed(file, unread.line, unread.reason)));
            }
            found.sources.push(SchemaSource { path: path.to_owned(), is_loose, schema, blind_spots });
        }
        found
    }

    /// Returns the files and folders that each entry of an sqlc configuration lists as its schema. No list is empty.
    fn sqlc_schemas(&self, blind_spots: &mut Vec<BlindSpot>) -> Vec<Vec<String>> {
        let (root, mut found) = (&self.index.root, Vec::new());
        for path in self.definition_files(|path| ["sqlc.yaml", "sqlc.yml", "sqlc.json"].contains(&base_name(path))) {
            let parse = |text: Option<String>| {
                parse_yaml(&text.unwrap_or_default()).map_err(|line| unparsed(path, line, "is not valid YAML or JSON"))
            };
            let documents = read_text(root, path).and_then(parse).unwrap_or_else(|spot| {
                blind_spots.push(spot);
                Vec::new()
            });
            for entry in
                documents.iter().flat_map(|config| [config.items_at("sql"), config.items_at("packages")]).flatten()
            {
                let listed = entry.items_at("schema").iter().filter_map(|item| item.text());
                // A pattern stands for its folder.
                let listed = listed.map(|listed| if listed.contains('*') { folder_of(listed) } else { listed });
                found.push(listed.map(|listed| root.resolve(folder_of(path), listed)).collect::<Vec<_>>());
            }
        }
        found.retain(|paths| !paths.is_empty());
        found
    }

    /// Returns a blind spot for each migration in a folder that is written in Go, as goose allows.
    fn go_migrations(&self, folder: &str) -> Vec<BlindSpot> {
        let files = self.graph().files().map(|(_, file)| file);
        let migrations =
            files.filter(|file| file.folder() == folder && !file.test && files::has_version(base_name(&file.path)));
        migrations
            .map(|file| unparsed(&file.path, 0, "is a migration in Go, which is not applied to the columns"))
            .collect()
    }
}
