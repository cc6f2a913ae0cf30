//! Splits the text of a statement into words, whether or not it is valid SQL, and resolves the aliases among them.

use super::statement::is_table;

/// Reports whether a space-separated list contains a word, ignoring case.
pub fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|candidate| candidate.eq_ignore_ascii_case(word))
}

/// Splits SQL into names and punctuation, without comments and string literals. A qualified name is one token. A quoted
/// name loses its quotes and keeps its case; every other token is put in lower case.
pub fn tokenize(text: &str) -> Vec<String> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    let is_name = |c: char| c.is_alphanumeric() || "_.$\"`".contains(c);
    while let Some(first) = rest.chars().next() {
        let until =
            |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |index| from + index + end.len());
        let length = match first {
            '-' if rest.starts_with("--") => until(2, "\n"),
            '/' if rest.starts_with("/*") => until(2, "*/"),
            '\'' => until(1, "'"),
            _ => {
                let length = rest.find(|c| !is_name(c)).unwrap_or(rest.len()).max(first.len_utf8());
                tokens.push(if rest[..length].contains(['"', '`']) {
                    rest[..length].replace(['"', '`'], "")
                } else {
                    rest[..length].to_lowercase()
                });
                length
            }
        };
        rest = rest[length..].trim_start();
    }
    tokens
}

/// Returns the one of `tables` that a qualifier stands for: `users` for `u` after `FROM users u`.
pub fn table_called<'t>(tokens: &[String], tables: &[&'t str], qualifier: &str) -> Option<&'t str> {
    let has_alias = |table: &&str| {
        let mut after_table = (0..tokens.len()).filter(|&index| tokens[index] == *table).map(|at| &tokens[at + 1..]);
        after_table.any(|rest| rest.iter().find(|word| *word != "as").is_some_and(|alias| alias == qualifier))
    };
    tables.iter().copied().find(has_alias).or_else(|| tables.iter().copied().find(|table| is_table(table, qualifier)))
}
