//! Works out the verb of a SQL text, the tables that it uses, and whether it reads or changes each of them.
//!
//! A scan of the tokens finds the verb and the kinds of access, and works on any text. If the text also parses as
//! PostgreSQL, MySQL or SQLite, the list of tables comes from the syntax tree, plus any table that the scan saw being
//! changed.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use sqlparser::ast::{Delete, FromTable, ObjectName, ObjectType, Query, Statement, TableFactor, Visit, Visitor};
use sqlparser::dialect::{Dialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;

use super::scan::effect_from_tokens;
use super::tokens::{is_among, tokenize};
use crate::model::Budget;
use crate::services::HOLE;

/// The identifier that replaces each unknown part (`{?}`) of a text, so that the text can be parsed.
pub(super) const HOLE_IDENTIFIER: &str = "gosight_unknown";
const READ_VERBS: &str = "SELECT SHOW EXPLAIN DESCRIBE VALUES";
const WRITE_VERBS: &str = "INSERT UPDATE DELETE MERGE REPLACE COPY CALL";
const DDL_VERBS: &str = "CREATE ALTER DROP TRUNCATE RENAME GRANT REVOKE COMMENT VACUUM ANALYZE REINDEX REFRESH";

/// The clauses that the parser rejects, and that affect no table's access.
static UNPARSED_CLAUSES: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(
        r"(?ix) \b (?: (?<keep>for) \s+ (?:no\s+)? key
            | (?<verb>update|delete) (?:\s+ (?:low_priority|quick|ignore))+
            | lock \s+ in \s+ share \s+ mode ) \b",
    )
});

/// What a statement does to a table. If it does several things, the variant that is declared last counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    Write,
    /// Data definition, such as `CREATE` or `DROP`.
    Ddl,
}

/// What a SQL text does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SqlEffect {
    /// The main verb in upper case, or an empty string if it is unknown.
    pub verb: String,
    /// The greatest access of any part of the text. `None` for a verb such as `BEGIN`, or an unknown verb.
    pub access: Option<Access>,
    /// The tables in order of first use, each with its access.
    pub tables: Vec<(String, Access)>,
    /// The statement may use tables that `tables` does not list.
    pub has_unknown_table: bool,
    /// The text was parsed. Otherwise the other fields come from the token scan alone.
    pub is_parsed: bool,
}

/// Returns the access that a verb implies, or `None` if the verb neither reads nor changes a table.
pub fn access_of(verb: &str) -> Option<Access> {
    let kinds = [(READ_VERBS, Access::Read), (WRITE_VERBS, Access::Write), (DDL_VERBS, Access::Ddl)];
    kinds.into_iter().find(|(verbs, _)| is_among(verbs, verb)).map(|(_, access)| access)
}

/// Collects the names that a syntax tree uses as tables.
#[derive(Default)]
struct Relations {
    /// Every name in the position of a table, including those in `non_tables`.
    named: Vec<String>,
    /// The names that are not real tables: common table expressions and table-valued functions.
    non_tables: Vec<String>,
}

/// Returns a name in the form that [`tokenize`] gives it.
fn normalized_name(name: &ObjectName) -> String {
    tokenize(&name.to_string()).concat()
}

impl Visitor for Relations {
    type Break = ();

    fn pre_visit_relation(&mut self, relation: &ObjectName) -> ControlFlow<()> {
        self.named.push(normalized_name(relation));
        ControlFlow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        let ctes = query.with.iter().flat_map(|with| &with.cte_tables);
        self.non_tables.extend(ctes.map(|table| tokenize(&table.alias.name.to_string()).concat()));
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name, args: Some(_), .. } = factor {
            self.non_tables.push(normalized_name(name));
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_statement(&mut self, statement: &Statement) -> ControlFlow<()> {
        if let Statement::Delete(Delete { from: FromTable::WithFromKeyword(targets), using: Some(sources), .. }) =
            statement
        {
            // In MySQL's `DELETE FROM x USING a AS x`, the target is an alias.
            let tables = sources
                .iter()
                .flat_map(|source| source.joins.iter().map(|join| &join.relation).chain([&source.relation]));
            for table in tables {
                if let TableFactor::Table { alias: Some(alias), .. } = table
                    && targets.iter().any(|target| target.to_string() == alias.name.to_string())
                {
                    self.non_tables.push(tokenize(&alias.name.to_string()).concat());
                }
            }
        }
        if let Statement::Drop { object_type: ObjectType::Table | ObjectType::View, names, .. } = statement {
            self.named.extend(names.iter().map(normalized_name));
        }
        ControlFlow::Continue(())
    }
}

impl SqlEffect {
    /// Returns the effect of a text. A text that is longer than the budget allows is only scanned, and not parsed.
    pub fn of(text: &str) -> Self {
        let is_too_long = text.len() > Budget::SqlBytes.limit();
        let text = text.replace(HOLE, HOLE_IDENTIFIER);
        let mut scanned = effect_from_tokens(&text);
        scanned.has_unknown_table |= scanned.verb.is_empty() && text.contains(HOLE_IDENTIFIER);
        if is_too_long {
            return scanned;
        }
        let plain =
            UNPARSED_CLAUSES.as_ref().map_or(text.as_str().into(), |clauses| clauses.replace_all(&text, "$keep$verb"));
        let dialects: [&dyn Dialect; 3] = [&PostgreSqlDialect {}, &MySqlDialect {}, &SQLiteDialect {}];
        let Some(statements) = dialects.into_iter().find_map(|dialect| Parser::parse_sql(dialect, &plain).ok()) else {
            return scanned;
        };
        let mut relations = Relations::default();
        let _ = statements.visit(&mut relations);
        let mut effect = Self { tables: Vec::new(), is_parsed: !statements.is_empty(), ..scanned.clone() };
        if effect.verb.is_empty() {
            effect.verb = tokenize(&text).first().map(|verb| verb.to_uppercase()).unwrap_or_default();
        }
        // The visitor does not see the table of a `COPY`.
        let changed = scanned.tables.iter().filter(|(_, access)| *access != Access::Read || scanned.verb == "COPY");
        let changed = changed.map(|(name, _)| name);
        let default_access = if access_of(&effect.verb) == Some(Access::Ddl) { Access::Ddl } else { Access::Read };
        for name in relations.named.iter().chain(changed).filter(|name| !relations.non_tables.contains(name)) {
            let scanned_access =
                scanned.tables.iter().find(|(candidate, _)| candidate == name).map(|(_, access)| *access);
            effect.record_access(name, scanned_access.unwrap_or(default_access));
        }
        effect
    }

    /// Records an access to a table. A name with an unknown part sets `has_unknown_table` instead.
    pub fn record_access(&mut self, table: &str, access: Access) {
        match self.tables.iter_mut().find(|(candidate, _)| candidate == table) {
            Some((_, recorded)) => *recorded = access.max(*recorded),
            None if table.contains(HOLE_IDENTIFIER) || table.contains(HOLE) => self.has_unknown_table = true,
            None => self.tables.push((table.to_owned(), access)),
        }
    }

    /// Adds the effect of another statement that the same call may run.
    pub fn merge(&mut self, other: Self) {
        for (table, access) in &other.tables {
            self.record_access(table, *access);
        }
        if self.verb.is_empty() || other.access > self.access {
            (self.verb, self.access) = (other.verb, other.access);
        }
        self.is_parsed &= other.is_parsed;
        self.has_unknown_table |= other.has_unknown_table;
    }

    /// Returns the access to a table, which may be named without its schema, or `None` if the table is not used.
    pub fn access_to(&self, table: &str) -> Option<Access> {
        self.tables.iter().filter(|(candidate, _)| is_table(candidate, table)).map(|(_, access)| *access).max()
    }
}

/// Reports whether `name` is the table `wanted`, ignoring case. `wanted` may leave out the schema.
pub fn is_table(name: &str, wanted: &str) -> bool {
    [name, name.rsplit('.').next().unwrap_or(name)].iter().any(|name| name.eq_ignore_ascii_case(wanted))
}

/// Reports whether two names may be those of one table. Either may leave out the schema.
pub fn is_same_table(a: &str, b: &str) -> bool {
    is_table(a, b) || is_table(b, a)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verbs_and_tables_in_three_dialects() {
        for (text, expected) in [
            (
                "-- name: Get :one\nselect * from Users u join \"Teams\" t using (id) where u.id = $1",
                "SELECT Read users:Read Teams:Read",
            ),
            ("WITH old AS (DELETE FROM a RETURNING *) SELECT * FROM old, unnest($1::int[])", "SELECT Write a:Write"),
            ("WITH n AS (SELECT 1 FROM b) UPDATE a SET x = 1 FROM n", "UPDATE Write b:Read a:Write"),
            ("INSERT INTO s.a SELECT * FROM b ON CONFLICT (id) DO UPDATE SET x = 1", "INSERT Write s.a:Write b:Read"),
            ("INSERT INTO `a` (x) VALUES (?) ON DUPLICATE KEY UPDATE x = 2", "INSERT Write a:Write"),
            ("INSERT OR REPLACE INTO a VALUES (?1, :name)", "INSERT Write a:Write"),
            ("SELECT extract(year FROM at), 'from x' FROM a FOR UPDATE", "SELECT Read a:Read"),
            ("DROP TABLE IF EXISTS a, b; CREATE INDEX i ON c (x)", "DROP Ddl a:Ddl b:Ddl c:Ddl"),
            ("(SELECT 1 FROM a) UNION (SELECT 2 FROM b)", "SELECT Read a:Read b:Read"),
            ("SELECT count(*) FROM {?} JOIN b ON {?}", "SELECT Read b:Read"),
            ("DELETE FROM a WHERE ) {?}", "DELETE Write a:Write unparsed"),
            ("PRAGMA foreign_keys = 1", "PRAGMA"),
            ("CLOSE rows", "CLOSE"),
            ("{?}", "unparsed"),
        ] {
            let effect = SqlEffect::of(text);
            let tables = effect.tables.iter().map(|(name, access)| format!("{name}:{access:?}"));
            let mut found = vec![effect.verb.clone()];
            found.extend(effect.access.map(|access| format!("{access:?}")).into_iter().chain(tables));
            if !effect.is_parsed {
                found.push("unparsed".to_owned());
            }
            assert_eq!(found.join(" ").trim(), expected, "{text}");
        }
    }
}
