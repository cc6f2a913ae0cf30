//! The tables, columns and foreign keys that .sql files define, and what a change of those files removes.

use std::fmt;

use super::statement::is_same_table;
use crate::graph::Located;
use crate::model::{DeclKind, Pos};

/// A line of a file that is not Go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileLine {
    pub file: String,
    pub line: u32,
}

impl FileLine {
    /// Returns the line as a result with a label. It has no file of the graph, so no answer shows its source.
    pub fn locate(&self, label: &str) -> Located {
        let whole_file = Located::without_position(self.file.clone(), DeclKind::File);
        Located {
            name: label.to_owned(),
            file: self.file.clone(),
            pos: Pos { line: self.line, column: 1 },
            ..whole_file
        }
    }
}

impl fmt::Display for FileLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    /// The type as it is written, such as `varchar(40)`. It may be empty in SQLite.
    pub ty: String,
    pub is_nullable: bool,
    pub is_primary_key: bool,
    /// The statement that gave the column its name.
    pub place: FileLine,
}

pub struct ForeignKey {
    /// The constraint's name, or else the names that PostgreSQL and MySQL give it.
    pub(super) names: Vec<String>,
    pub columns: Vec<String>,
    pub target_table: String,
    /// Empty if the key refers to the target's primary key without naming it.
    pub target_columns: Vec<String>,
    pub place: FileLine,
}

/// A table or a view.
pub struct Table {
    pub name: String,
    pub place: FileLine,
    pub columns: Vec<Column>,
    pub foreign_keys: Vec<ForeignKey>,
    /// `columns` may be incomplete: the table is made from a query or another table, or no file creates it.
    pub has_other_columns: bool,
    pub(super) primary_key_name: String,
}

/// A table or a column that is dropped or renamed.
#[derive(Clone)]
pub struct Removal {
    pub table: String,
    /// `None` if the whole table is removed.
    pub column: Option<String>,
    pub renamed_to: Option<String>,
    pub place: FileLine,
    /// An earlier statement had defined the table or the column.
    pub was_defined: bool,
}

/// The result of running some .sql files in order.
#[derive(Default)]
pub struct Schema {
    pub tables: Vec<Table>,
    /// Every drop and rename on the way, in order.
    pub(super) removals: Vec<Removal>,
}

impl Table {
    pub(super) fn new(name: &str, place: &FileLine) -> Self {
        Self {
            name: name.to_owned(),
            place: place.clone(),
            columns: Vec::new(),
            foreign_keys: Vec::new(),
            has_other_columns: false,
            primary_key_name: format!("{}_pkey", without_schema(name)),
        }
    }

    pub(super) fn column_mut(&mut self, name: &str) -> Option<&mut Column> {
        self.columns.iter_mut().find(|column| column.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn has_column(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn may_have_column(&self, name: &str) -> bool {
        self.has_other_columns || self.has_column(name)
    }
}

pub(super) fn without_schema(table: &str) -> &str {
    table.rsplit('.').next().unwrap_or(table)
}

impl Removal {
    /// Returns `table` or `table.column`.
    pub fn name(&self) -> String {
        match &self.column {
            Some(column) => format!("{}.{column}", self.table),
            None => self.table.clone(),
        }
    }
}

impl Schema {
    /// Returns the table of a name. If there is none, a table with or without a schema's name stands in for it.
    pub fn table(&self, name: &str) -> Option<&Table> {
        let exact = self.index_of(name).map(|index| &self.tables[index]);
        exact.or_else(|| self.tables.iter().find(|table| is_same_table(&table.name, name)))
    }

    pub(super) fn index_of(&self, name: &str) -> Option<usize> {
        self.tables.iter().position(|table| table.name.eq_ignore_ascii_case(name))
    }

    /// Returns the foreign keys that refer to a table, each with the table that has it.
    pub fn keys_to<'s>(&'s self, target: &'s Table) -> impl Iterator<Item = (&'s Table, &'s ForeignKey)> {
        let keys = self.tables.iter().flat_map(|table| table.foreign_keys.iter().map(move |key| (table, key)));
        keys.filter(move |(_, key)| self.table(&key.target_table).is_some_and(|table| std::ptr::eq(table, target)))
    }

    /// Returns the columns that a foreign key refers to. It is empty if they are not known.
    pub fn target_columns(&self, key: &ForeignKey) -> Vec<String> {
        if !key.target_columns.is_empty() {
            return key.target_columns.clone();
        }
        let columns = self.table(&key.target_table).into_iter().flat_map(|table| &table.columns);
        columns.filter(|column| column.is_primary_key).map(|column| column.name.clone()).collect()
    }

    /// Reports whether the schema has the table or the column that a removal is about.
    fn has(&self, removal: &Removal) -> bool {
        let Some(index) = self.index_of(&removal.table) else { return false };
        removal.column.as_ref().is_none_or(|column| self.tables[index].has_column(column))
    }

    /// Reports whether a removal is of something that is made and removed again since `old`, such as the copy through
    /// which SQLite changes a table.
    pub fn is_passing(removal: &Removal, old: &Self) -> bool {
        removal.was_defined && !old.has(removal)
    }

    /// Returns what this schema lacks although `old` had it, or although a statement that `old` lacks drops or renames
    /// it. What is dropped and then made again is not removed.
    pub fn removals_since(&self, old: &Self) -> Vec<Removal> {
        let mut found: Vec<Removal> = Vec::new();
        for removal in self.removals.iter().rev() {
            let is_same = |other: &Removal| other.table == removal.table && other.column == removal.column;
            let is_old = !old.has(removal) && old.removals.iter().any(is_same);
            if !is_old && !self.has(removal) && !found.iter().any(is_same) {
                found.push(removal.clone());
            }
        }
        found.reverse();
        // A definition may also be edited, or replaced by one that leaves a column out.
        for table in &old.tables {
            let current = self.index_of(&table.name).map(|index| &self.tables[index]);
            let columns = match current {
                Some(current) => {
                    let lost = table.columns.iter().filter(|column| !current.may_have_column(&column.name));
                    lost.map(|column| Some(column.name.clone())).collect()
                }
                None => vec![None],
            };
            for column in columns {
                let place = current.unwrap_or(table).place.clone();
                let removal = Removal { table: table.name.clone(), column, renamed_to: None, place, was_defined: true };
                if !found.iter().any(|other| other.name().eq_ignore_ascii_case(&removal.name())) {
                    found.push(removal);
                }
            }
        }
        found
    }

    fn record_removal(&mut self, table: &str, column: Option<&str>, renamed_to: Option<&str>, place: &FileLine) {
        let (column, renamed_to) = (column.map(str::to_owned), renamed_to.map(str::to_owned));
        let removal = Removal { table: table.to_owned(), column, renamed_to, place: place.clone(), was_defined: false };
        self.removals.push(Removal { was_defined: self.has(&removal), ..removal });
    }

    /// Drops a table. Without `cascades`, the keys that refer to it stay, since SQLite lets another table take its
    /// name.
    pub(super) fn drop_table(&mut self, name: &str, cascades: bool, place: &FileLine) {
        self.record_removal(name, None, None, place);
        self.tables.retain(|table| !table.name.eq_ignore_ascii_case(name));
        if cascades {
            for table in &mut self.tables {
                table.foreign_keys.retain(|key| !key.target_table.eq_ignore_ascii_case(name));
            }
        }
    }

    pub(super) fn rename_table(&mut self, old: &str, new: &str, place: &FileLine) {
        self.record_removal(old, None, Some(new), place);
        for table in &mut self.tables {
            let targets = table.foreign_keys.iter_mut().map(|key| &mut key.target_table);
            for name in targets.chain([&mut table.name]).filter(|name| name.eq_ignore_ascii_case(old)) {
                new.clone_into(name);
            }
        }
    }

    /// Drops a column with the foreign keys that use it.
    pub(super) fn drop_column(&mut self, owner: &str, name: &str, place: &FileLine) {
        self.record_removal(owner, Some(name), None, place);
        let lists = |columns: &[String]| columns.iter().any(|column| column.eq_ignore_ascii_case(name));
        for table in &mut self.tables {
            if table.name.eq_ignore_ascii_case(owner) {
                table.columns.retain(|column| !column.name.eq_ignore_ascii_case(name));
                table.foreign_keys.retain(|key| !lists(&key.columns));
            }
            table
                .foreign_keys
                .retain(|key| !key.target_table.eq_ignore_ascii_case(owner) || !lists(&key.target_columns));
        }
    }

    pub(super) fn rename_column(&mut self, owner: &str, old: &str, new: &str, place: &FileLine) {
        self.record_removal(owner, Some(old), Some(new), place);
        let rename = |names: &mut [String]| {
            names.iter_mut().filter(|name| name.eq_ignore_ascii_case(old)).for_each(|name| new.clone_into(name));
        };
        for table in &mut self.tables {
            if table.name.eq_ignore_ascii_case(owner) {
                if let Some(column) = table.column_mut(old) {
                    (column.name, column.place) = (new.to_owned(), place.clone());
                }
                table.foreign_keys.iter_mut().for_each(|key| rename(&mut key.columns));
            }
            for key in table.foreign_keys.iter_mut().filter(|key| key.target_table.eq_ignore_ascii_case(owner)) {
                rename(&mut key.target_columns);
            }
        }
    }
}
