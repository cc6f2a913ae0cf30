//! Applies the `CREATE`, `ALTER`, `DROP` and `RENAME` statements of a .sql file to a schema, for PostgreSQL, MySQL and
//! SQLite. Other statements are skipped.

use sqlparser::tokenizer::Token;

use super::ddl_tokens::{Cursor, tokens_of};
use super::schema::{Column, FileLine, ForeignKey, Schema, Table, without_schema};

/// A line of a .sql file whose effect on the tables is not known.
pub struct UnreadSql {
    pub line: u32,
    /// A verb phrase about the line.
    pub reason: &'static str,
}

const MALFORMED: &str = "has a statement about a table that could not be read";
const COMPUTED: &str = "runs SQL that is built at run time, which may change tables";

/// The run of one file, or of one `DO` block in it.
struct FileRun<'a> {
    schema: &'a mut Schema,
    file: &'a str,
    /// The number of the file's lines before the text.
    line_offset: u32,
    unread: Vec<UnreadSql>,
}

impl Schema {
    /// Applies the statements of a file, and returns those that could not be applied.
    pub fn apply(&mut self, file: &str, text: &str) -> Vec<UnreadSql> {
        let mut run = FileRun { schema: self, file, line_offset: 0, unread: Vec::new() };
        run.apply_text(text, false);
        run.unread
    }
}

impl FileRun<'_> {
    fn place(&self, at: Cursor) -> FileLine {
        FileLine { file: self.file.to_owned(), line: self.line_offset + at.line() }
    }

    fn note_unread(&mut self, line: u32, reason: &'static str) {
        self.unread.push(UnreadSql { line: self.line_offset + line, reason });
    }

    /// Applies a file's text, or a block's. The conditions in a block are taken to hold: they mostly test whether the
    /// change has been made already.
    fn apply_text(&mut self, text: &str, is_block: bool) {
        let tokens = match tokens_of(text) {
            Ok(tokens) => tokens,
            Err(line) => return self.note_unread(line, "has a string or a comment that does not end"),
        };
        for mut statement in tokens.split(|token| token.token == Token::SemiColon).map(Cursor) {
            while is_block && !statement.is_empty() && !statement.is_at_any("create alter drop execute") {
                statement.skip();
            }
            let line = statement.line();
            if statement.eat_any("execute prepare") {
                self.note_unread(line, COMPUTED);
            } else if !is_block && statement.eat("do") {
                self.apply_block(statement);
            } else if self.apply_statement(statement).is_none() {
                self.note_unread(line, MALFORMED);
            }
        }
    }

    fn apply_block(&mut self, statement: Cursor) {
        for token in statement.0 {
            if let Token::DollarQuotedString(body) = &token.token {
                self.line_offset = token.span.start.line as u32 - 1;
                self.apply_text(&body.value, true);
                self.line_offset = 0;
            }
        }
    }

    /// Returns `None` if the statement is about a table and is malformed. So do the methods below.
    fn apply_statement(&mut self, mut rest: Cursor) -> Option<()> {
        let place = self.place(rest);
        if rest.eat("create") {
            while rest.eat_any("or replace unlogged virtual foreign materialized") {}
            let is_view = rest.eat("view");
            if is_view || rest.eat("table") {
                self.create(rest, is_view, &place)?;
            }
        } else if rest.eat("alter table") || rest.eat("alter view") {
            rest.eat("if exists");
            rest.eat("only");
            let table = rest.table_name()?;
            rest.items().into_iter().try_for_each(|action| self.alter(&table, action))?;
        } else if rest.eat("drop table") || rest.eat("drop view") || rest.eat("drop materialized view") {
            rest.eat("if exists");
            for mut item in rest.items() {
                self.schema.drop_table(&item.table_name()?, rest.has("cascade"), &place);
            }
        } else if rest.eat("rename table") {
            for mut item in rest.items() {
                let old = item.table_name()?;
                item.eat("to");
                self.schema.rename_table(&old, &item.table_name()?, &place);
            }
        }
        Some(())
    }

    fn create(&mut self, mut rest: Cursor, is_view: bool, place: &FileLine) -> Option<()> {
        let keeps_existing = rest.eat("if not exists");
        let mut table = Table::new(&rest.table_name()?, place);
        if keeps_existing && self.schema.index_of(&table.name).is_some() {
            return Some(());
        }
        if is_view || rest.peek() != Some(&Token::LParen) {
            table.has_other_columns = true;
        } else {
            for item in rest.group()?.items() {
                self.add_definition(&mut table, item)?;
            }
            table.has_other_columns |= rest.has("inherits") || rest.has("select");
        }
        self.schema.tables.retain(|other| !other.name.eq_ignore_ascii_case(&table.name));
        self.schema.tables.push(table);
        Some(())
    }

    /// Adds a column or a constraint to a table.
    fn add_definition(&self, table: &mut Table, mut rest: Cursor) -> Option<()> {
        let place = self.place(rest);
        let mut name = None;
        if rest.eat("constraint") && !rest.is_at_any("primary foreign unique check") {
            name = rest.identifier();
        }
        if rest.eat("primary key") {
            for column in rest.column_names() {
                if let Some(column) = table.column_mut(&column) {
                    (column.is_primary_key, column.is_nullable) = (true, false);
                }
            }
            if let Some(name) = name {
                table.primary_key_name = name;
            }
        } else if rest.eat("foreign key") {
            // MySQL may name the key's index here.
            rest.identifier();
            let columns = rest.column_names();
            rest.eat("references");
            add_foreign_key(table, name, columns, rest, place)?;
        } else if rest.eat("like") {
            table.has_other_columns = true;
        } else if name.is_none() && !is_index_or_check(rest) {
            self.put_column(table, rest)?;
        }
        Some(())
    }

    /// Adds a column, or redefines the column of that name.
    fn put_column(&self, table: &mut Table, mut rest: Cursor) -> Option<()> {
        let place = self.place(rest);
        let (name, ty) = (rest.identifier()?, rest.column_type());
        let is_primary_key = rest.has("primary key");
        let is_serial =
            ["serial", "bigserial", "smallserial"].contains(&&*ty.to_lowercase()) || rest.has("as identity");
        let is_nullable = !is_primary_key && !is_serial && !rest.has("not null");
        if let Some(column) = table.column_mut(&name) {
            column.is_primary_key |= is_primary_key;
            (column.ty, column.is_nullable) = (ty, is_nullable && !column.is_primary_key);
        } else {
            table.columns.push(Column { name: name.clone(), ty, is_nullable, is_primary_key, place: place.clone() });
        }
        let mut constraint = rest;
        if rest.seek("references") {
            let key_name = if constraint.seek("constraint") { constraint.identifier() } else { None };
            add_foreign_key(table, key_name, vec![name], rest, place)?;
        }
        Some(())
    }

    /// Applies one action of `ALTER TABLE`.
    fn alter(&mut self, table: &str, mut rest: Cursor) -> Option<()> {
        let place = self.place(rest);
        if rest.eat("rename to") || rest.eat("rename as") {
            let new = rest.table_name()?;
            // The table stays in its schema.
            let schema = if new.contains('.') { "" } else { table.strip_suffix(without_schema(table))? };
            self.schema.rename_table(table, &format!("{schema}{new}"), &place);
        } else if rest.eat("set schema") {
            let new = format!("{}.{}", rest.identifier()?, without_schema(table));
            self.schema.rename_table(table, new.strip_prefix("public.").unwrap_or(&new), &place);
        } else if rest.is_at("rename constraint") || rest.is_at("drop constraint") || rest.is_at("drop foreign key") {
            self.change_table(table, rest)?;
        } else if rest.eat("rename") {
            rest.eat("column");
            let old = rest.identifier()?;
            if rest.is_empty() {
                self.schema.rename_table(table, &old, &place);
            } else if rest.eat("to") {
                self.schema.rename_column(table, &old, &rest.identifier()?, &place);
            }
        } else if !rest.is_at("drop primary key") && rest.eat("drop") {
            rest.eat("column");
            rest.eat("if exists");
            let name = rest.identifier()?;
            // In `DROP INDEX i`, the first word is no column.
            if rest.is_empty() || rest.is_at_any("cascade restrict") {
                self.schema.drop_column(table, &name, &place);
            }
        } else if rest.eat("change") {
            rest.eat("column");
            let (old, mut definition) = (rest.identifier()?, rest);
            let new = definition.identifier()?;
            if !old.eq_ignore_ascii_case(&new) {
                self.schema.rename_column(table, &old, &new, &place);
            }
            self.with_table(table, &place, |run, table| run.put_column(table, rest))?;
        } else if rest.is_at_any("add modify alter drop") {
            self.change_table(table, rest)?;
        }
        Some(())
    }

    /// Calls `change` with a table, which is added if no file has created it.
    fn with_table(
        &mut self,
        name: &str,
        place: &FileLine,
        change: impl FnOnce(&Self, &mut Table) -> Option<()>,
    ) -> Option<()> {
        let index = self.schema.index_of(name);
        let mut table = match index {
            Some(index) => self.schema.tables.remove(index),
            None => Table { has_other_columns: true, ..Table::new(name, place) },
        };
        let outcome = change(self, &mut table);
        self.schema.tables.insert(index.unwrap_or(self.schema.tables.len()), table);
        outcome
    }

    /// Applies an action of `ALTER TABLE` that removes no name of a table or a column.
    fn change_table(&mut self, name: &str, mut rest: Cursor) -> Option<()> {
        let place = self.place(rest);
        self.with_table(name, &place, |run, table| {
            if rest.eat("add") {
                let is_column = rest.eat("column");
                let keeps_existing = rest.eat("if not exists");
                for item in rest.group().unwrap_or(rest).items() {
                    let mut first = item;
                    if keeps_existing && table.has_column(&first.identifier()?) {
                        continue;
                    }
                    if is_column { run.put_column(table, item)? } else { run.add_definition(table, item)? }
                }
            } else if rest.eat("modify") {
                rest.eat("column");
                run.put_column(table, rest)?;
            } else if rest.eat("alter") {
                rest.eat("column");
                if let Some(column) = table.column_mut(&rest.identifier()?) {
                    alter_column(column, rest);
                }
            } else {
                change_constraint(table, rest)?;
            }
            Some(())
        })
    }
}

/// Reports whether a definition is an index or a constraint other than a key. `key` and `index` are also common names
/// of columns, which a type follows, and no list of columns.
fn is_index_or_check(mut rest: Cursor) -> bool {
    if rest.is_at_any("unique check fulltext") || rest.is_at("spatial key") || rest.is_at("spatial index") {
        return true;
    }
    if !rest.eat_any("key index exclude partition") {
        return false;
    }
    if rest.is_at("using") {
        return true;
    }
    rest.identifier();
    rest.is_at("using") || rest.group().is_some_and(|list| matches!(list.peek(), Some(Token::Word(_) | Token::LParen)))
}

/// Adds a foreign key, given the tokens after `REFERENCES`.
fn add_foreign_key(
    table: &mut Table,
    name: Option<String>,
    columns: Vec<String>,
    mut rest: Cursor,
    place: FileLine,
) -> Option<()> {
    let owner = without_schema(&table.name);
    let unnamed_count = table.foreign_keys.iter().filter(|key| key.names.len() > 1).count();
    let names = match name {
        Some(name) => vec![name],
        None => vec![format!("{owner}_{}_fkey", columns.join("_")), format!("{owner}_ibfk_{}", unnamed_count + 1)],
    };
    let (target_table, target_columns) = (rest.table_name()?, rest.column_names());
    table.foreign_keys.retain(|key| key.names[0] != names[0] || key.target_table != target_table);
    table.foreign_keys.push(ForeignKey { names, columns, target_table, target_columns, place });
    Some(())
}

fn alter_column(column: &mut Column, mut rest: Cursor) {
    if rest.eat("type") || rest.eat("set data type") {
        column.ty = rest.column_type();
    } else if rest.eat("set not null") {
        column.is_nullable = false;
    } else if rest.eat("drop not null") {
        column.is_nullable = true;
    }
}

/// Drops or renames a key.
fn change_constraint(table: &mut Table, mut rest: Cursor) -> Option<()> {
    let is_renamed = rest.eat("rename constraint");
    let _ = rest.eat("drop constraint") || rest.eat("drop foreign key");
    rest.eat("if exists");
    let name = if rest.eat("drop primary key") { table.primary_key_name.clone() } else { rest.identifier()? };
    let is_named = |key: &ForeignKey| key.names.iter().any(|other| other.eq_ignore_ascii_case(&name));
    let is_primary_key = name.eq_ignore_ascii_case(&table.primary_key_name);
    if is_renamed {
        rest.eat("to");
        let new = rest.identifier()?;
        table.foreign_keys.iter_mut().filter(|key| is_named(key)).for_each(|key| key.names = vec![new.clone()]);
        if is_primary_key {
            table.primary_key_name = new;
        }
    } else if is_primary_key {
        table.columns.iter_mut().for_each(|column| column.is_primary_key = false);
    } else {
        table.foreign_keys.retain(|key| !is_named(key));
    }
    Some(())
}
