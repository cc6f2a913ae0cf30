//! Estimates the effect of a SQL text from its keywords, without parsing it.

use super::statement::{Access, SqlEffect, access_of};
use super::tokens::{is_among, table_called, tokenize};

/// The verbs that neither read nor change a table.
const OTHER_VERBS: &str = "WITH BEGIN START COMMIT ROLLBACK SAVEPOINT RELEASE SET PRAGMA USE LOCK LISTEN NOTIFY DO";
/// The words that may come between a keyword and its table.
const MODIFIERS: &str = "if not exists only table or ignore replace abort fail rollback low_priority quick temp temporary \
    unlogged";

/// Reports whether a text starts with a SQL verb.
pub fn starts_like_sql(text: &str) -> bool {
    tokenize(text).first().is_some_and(|verb| access_of(verb).is_some() || is_among(OTHER_VERBS, verb))
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// Returns the tokens outside parentheses, up to the first of the words `ends` or the end of the statement.
fn outer_tokens<'t>(tokens: &'t [String], ends: &str) -> Vec<&'t str> {
    let (mut found, mut depth) = (Vec::new(), 0);
    for token in tokens {
        match token.as_str() {
            "(" => depth += 1,
            ")" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            ")" | ";" => break,
            word if is_among(ends, word) => break,
            word => found.push(word),
        }
    }
    found
}

/// Returns the tables in a list such as `a x JOIN b ON …, c`.
fn listed_tables<'t>(list: &[&'t str]) -> Vec<&'t str> {
    let items = list.split(|word| is_among(", join straight_join", word));
    let names = items.filter_map(|item| item.iter().copied().find(|word| !is_among(MODIFIERS, word)));
    names.filter(|name| is_name(name)).collect()
}

/// Returns the tables that an `UPDATE` changes, given the tokens after that keyword. MySQL lists several tables, and
/// changes those that qualify an assigned column. A column without a qualifier is taken for one of the first table.
fn updated_tables(rest: &[String]) -> Vec<&str> {
    let outer = outer_tokens(rest, "where from returning");
    let mut parts = outer.splitn(2, |word| *word == "set");
    let tables = listed_tables(parts.next().unwrap_or_default());
    let columns = parts.next().unwrap_or_default().split(|word| *word == ",").map(|assignment| assignment.first());
    let table_of = |column: Option<&&str>| table_called(rest, &tables, column?.rsplit_once('.')?.0);
    columns.filter_map(|column| table_of(column).or(tables.first().copied())).collect()
}

/// Returns the tables that a `DELETE` changes, given the tokens after that keyword. MySQL names them, or their aliases,
/// before the list of the tables that it reads: `DELETE a FROM a JOIN b`, or `DELETE FROM a USING a JOIN b`.
fn deleted_tables(rest: &[String]) -> Vec<&str> {
    let outer = outer_tokens(rest, "where returning order limit");
    let Some(from) = outer.iter().position(|word| *word == "from") else { return Vec::new() };
    let (before, after) = (listed_tables(&outer[..from]), &outer[from + 1..]);
    let (targets, sources) = match after.iter().position(|word| *word == "using") {
        _ if !before.is_empty() => (before, listed_tables(after)),
        Some(using) => (listed_tables(&after[..using]), listed_tables(&after[using + 1..])),
        None => (listed_tables(after), Vec::new()),
    };
    // The tokens of `a.*` are `a.` and `*`.
    let names = targets.into_iter().map(|target| target.trim_end_matches('.'));
    names.map(|name| table_called(rest, &sources, name).unwrap_or(name)).collect()
}

pub fn effect_from_tokens(text: &str) -> SqlEffect {
    let tokens = tokenize(text);
    let token = |index: usize| tokens.get(index).map_or("", String::as_str);
    // A common table expression is declared as `name AS (`.
    let is_cte = |name: &str| tokens.windows(3).any(|run| run[0] == name && run[1] == "as" && run[2] == "(");
    let mut effect = SqlEffect::default();
    let mut depth = 0_usize;
    let mut statement_start = 0;
    // The latest verb, which may be that of a common table expression.
    let mut verb = String::new();
    let mut verb_access = None;
    for index in 0..tokens.len() {
        let current = token(index);
        let previous = index.checked_sub(1).map_or("", token);
        match current {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        let is_first = index == statement_start;
        let may_be_verb = is_first
            || token(statement_start) == "with" && ["(", ")"].contains(&previous)
            || previous == "(" && index == statement_start + 1;
        if current == ";" {
            statement_start = index + 1;
        } else if may_be_verb
            && (access_of(current).is_some() || is_first && current != "with" && is_among(OTHER_VERBS, current))
        {
            verb = current.to_uppercase();
            let is_main = depth == 0 || token(statement_start) == "(";
            if is_main && (effect.verb.is_empty() || access_of(current) > access_of(&effect.verb)) {
                effect.verb = verb.clone();
            }
            let exports = current == "copy" && outer_tokens(&tokens[index..], "from").contains(&"to");
            verb_access = if exports { Some(Access::Read) } else { access_of(current) };
            effect.access = effect.access.max(verb_access);
        }
        if may_be_verb && verb_access == Some(Access::Write) {
            // The parser rejects some lists of tables, which the keywords below do not all precede.
            if current == "update" {
                let listed = listed_tables(&outer_tokens(&tokens[index + 1..], "set"));
                listed
                    .into_iter()
                    .filter(|name| !is_cte(name))
                    .for_each(|name| effect.record_access(name, Access::Read));
            }
            let changed = match current {
                "update" => updated_tables(&tokens[index + 1..]),
                "delete" => deleted_tables(&tokens[index + 1..]),
                _ => Vec::new(),
            };
            changed.into_iter().filter(|name| !is_cte(name)).for_each(|name| effect.record_access(name, Access::Write));
        }
        // These keywords are followed by the name of a table.
        let access = match current {
            // The `DELETE` is no verb of the text, as in a trigger's body.
            "from" if previous == "delete" && verb_access != Some(Access::Write) => Access::Write,
            "from" if previous == "delete" || verb == "COPY" && depth == 0 => continue,
            "from" | "join" if previous != "distinct" && token(index + 2) != "(" => Access::Read,
            "copy" if is_first => verb_access.unwrap_or(Access::Write),
            "into" if verb_access == Some(Access::Write) => Access::Write,
            // `SELECT … INTO b` creates the table.
            "into" if verb == "SELECT" && !is_among("outfile dumpfile", token(index + 1)) => Access::Ddl,
            "table" | "truncate" | "view" if access_of(&verb) == Some(Access::Ddl) => Access::Ddl,
            "on" if verb == "CREATE" && tokens[statement_start..index].iter().any(|word| word == "index") => {
                Access::Ddl
            }
            _ => continue,
        };
        if let Some(name) = tokens[index + 1..].iter().find(|word| !is_among(MODIFIERS, word))
            && is_name(name)
            && !is_cte(name)
            && !is_among("select lateral", name)
        {
            effect.record_access(name, access);
            if current == "into" {
                effect.access = effect.access.max(Some(access));
            }
        }
    }
    effect
}
