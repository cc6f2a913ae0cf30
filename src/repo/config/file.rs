//! Reads and parses one configuration file (TOML, JSON or YAML), and reports its errors with line numbers.

use std::fmt;
use std::io::ErrorKind;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::model::folder_of;
use crate::repo::{Root, text};

/// The size in bytes above which a configuration file is refused.
pub const MAX_CONFIG_SIZE: usize = 4 << 20;

/// An error in a configuration file.
#[derive(Clone, Debug, thiserror::Error)]
pub struct ConfigError {
    pub file: String,
    /// The 1-based line, or 0 if the error is about the whole file.
    pub line: u32,
    pub message: String,
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}: {}", self.file, self.message),
            line => write!(f, "{}:{line}: {}", self.file, self.message),
        }
    }
}

/// The text of a configuration file, with `\n` line endings. The default value has no name and means "no file".
#[derive(Clone, Debug, Default)]
pub struct ConfigFile {
    /// The path relative to the root.
    pub name: String,
    text: String,
}

/// Returns the choice most similar to `word`, ignoring case, or `None` if there are no choices.
pub fn nearest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let similarity = |choice: String| strsim::sorensen_dice(&word, &choice) + strsim::jaro(&word, &choice);
    choices.into_iter().max_by(|a, b| similarity(a.to_lowercase()).total_cmp(&similarity(b.to_lowercase())))
}

/// Removes the trailing ` at line N column M` from a parser's error message.
fn without_position(message: &str) -> &str {
    message.rsplit_once(" at line ").map_or(message, |(before, _)| before)
}

/// The words of the parsers' messages that are Rust's, each with a plain replacement. The first that fits is used.
const PLAIN_TERMS: [(&str, &str); 10] = [
    ("invalid u32", "expected a whole number"),
    ("invalid floating point", "expected a number"),
    ("expected u32", "expected a whole number"),
    ("expected u8", "expected a whole number below 256"),
    ("expected f64", "expected a number"),
    ("expected a sequence", "expected a list"),
    ("expected mapping start", "expected `key: value`"),
    ("wanted string or table", "expected a word in quotes"),
    ("missing field", "missing key"),
    ("duplicate field", "duplicate key"),
];

/// Names the first character of a line that looks like a space or a quote but is none to a parser, as happens to text
/// that is pasted from a web page. Characters in strings and comments do not count.
fn lookalike_in(line: &str) -> Option<String> {
    let mut open_quote = None;
    for character in line.chars() {
        let (what, remedy) = match character {
            _ if open_quote == Some(character) => {
                open_quote = None;
                continue;
            }
            _ if open_quote.is_some() => continue,
            '"' | '\'' => {
                open_quote = Some(character);
                continue;
            }
            '#' => return None,
            '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a no-break space", "type a plain space"),
            '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => ("an invisible character", "delete it"),
            '‘' | '’' | '“' | '”' | '„' => ("a curly quote", "type a straight one"),
            _ if character.is_whitespace() && !character.is_ascii() => ("an unusual space", "type a plain space"),
            _ => continue,
        };
        return Some(format!("this line has {what} (U+{:04X}); {remedy}", u32::from(character)));
    }
    None
}

impl ConfigFile {
    /// Reads the file at `name`, relative to the root. Returns `None` if it does not exist.
    pub(super) fn read(root: &Root, name: &str) -> Result<Option<Self>, ConfigError> {
        let error_at = |line: usize, message: &str| ConfigError {
            file: name.to_owned(),
            line: line as u32,
            message: message.to_owned(),
        };
        let bytes = match root.read(name) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            _ if !root.confines(folder_of(name)) => {
                return Err(error_at(0, "its folder is a link, and none is followed"));
            }
            Err(error) => return Err(error_at(0, &error.to_string())),
            Ok(bytes) if bytes.len() > MAX_CONFIG_SIZE => {
                return Err(error_at(0, &format!("it is larger than {} MiB", MAX_CONFIG_SIZE >> 20)));
            }
            Ok(bytes) => bytes,
        };
        let text = text::decode(&bytes).map_err(|line| error_at(line, "this is not UTF-8"))?;
        Ok(Some(Self { name: name.to_owned(), text: text.replace("\r\n", "\n").replace('\r', "\n") }))
    }

    /// Reads a file that the user has named, by its path from the root. It must exist, and be inside the root.
    pub(super) fn read_named(root: &Root, path: &str) -> Result<Self, ConfigError> {
        let error = |message: &str| ConfigError { file: path.to_owned(), line: 0, message: message.to_owned() };
        if path.split('/').any(|element| element == "..") || Path::new(path).has_root() {
            return Err(error("it is outside the repository"));
        }
        Self::read(root, path)?.ok_or_else(|| error("there is no such file"))
    }

    /// Reports whether the file is JSON and not TOML, going by its name or its first character.
    pub(super) fn is_json(&self) -> bool {
        self.name.to_lowercase().ends_with(".json") || self.text.trim_start().starts_with('{')
    }

    pub(super) fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn error_at(&self, line: u32, message: String) -> ConfigError {
        ConfigError { file: self.name.clone(), line, message }
    }

    /// Returns the 1-based line of a byte offset.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.text.as_bytes()[..offset.min(self.text.len())].split(|&byte| byte == b'\n').count() as u32
    }

    /// Returns the first line that contains `value` in quotes and is not a comment, or 0 if there is none.
    pub fn line_of(&self, value: &str) -> u32 {
        let has_value = |line: &str| {
            !line.trim_start().starts_with('#') && ['"', '\''].iter().any(|q| line.contains(&format!("{q}{value}{q}")))
        };
        self.text.lines().position(has_value).map_or(0, |at| at as u32 + 1)
    }

    /// Returns the lines that contain `value` as a whole word, quoted or not. Comment lines are skipped.
    fn lines_with(&self, value: &str) -> Vec<u32> {
        let has_value = |line: &str| {
            let mut words = line.split(|c: char| c.is_whitespace() || "\"',[]{}".contains(c));
            !line.trim_start().starts_with('#') && words.any(|word| word == value)
        };
        self.text.lines().zip(1..).filter(|(line, _)| has_value(line)).map(|(_, at)| at).collect()
    }

    /// Returns the first line that sets an `id` key to this value, or 0 if there is none.
    pub fn line_of_id(&self, id: &str) -> u32 {
        let is_id = |at: &u32| self.line(*at).trim_start_matches(['-', ' ', '{']).starts_with("id");
        self.lines_with(id).into_iter().find(is_id).unwrap_or(0)
    }

    /// Returns the last line that contains `value` as a whole word, or 0 if there is none.
    pub fn last_line_with(&self, value: &str) -> u32 {
        self.lines_with(value).pop().unwrap_or(0)
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.lines()
    }

    /// Returns the trimmed text of a 1-based line, or "" if there is no such line.
    pub fn line(&self, line: u32) -> &str {
        line.checked_sub(1).and_then(|at| self.text.lines().nth(at as usize)).unwrap_or_default().trim()
    }

    /// Rewrites an error message from serde without Rust's terms, and suggests the nearest valid key or value.
    fn explain(&self, line: u32, serde_message: &str) -> ConfigError {
        if let Some(cause) = line.checked_sub(1).and_then(|at| lookalike_in(self.text.lines().nth(at as usize)?)) {
            return self.error_at(line, cause);
        }
        let mut message = serde_message.trim().replace('\n', "; ");
        let unknown_noun = if message.starts_with("unknown field") {
            Some("key")
        } else if message.starts_with("unknown variant") {
            Some("value")
        } else {
            None
        };
        // serde puts the unknown word in backquotes, and then each valid word.
        let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
        if let Some(noun) = unknown_noun
            && let [word, valid @ ..] = &quoted[..]
        {
            if let Some(near) = nearest(word, valid.iter().copied()) {
                message = format!("unknown {noun} `{word}`; the nearest is `{near}` (of {})", valid.join(", "));
            }
            return self.error_at(line, message);
        }
        if let Some((term, plain)) = PLAIN_TERMS.iter().find(|(term, _)| message.contains(term)) {
            message = message.replace(term, plain);
        }
        let excerpt: String = self.line(line).chars().take(80).collect();
        if !excerpt.is_empty() {
            message = format!("{message}, in `{excerpt}`");
        }
        self.error_at(line, message)
    }

    pub(super) fn toml<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        toml::from_str(&self.text)
            .map_err(|error| self.explain(error.span().map_or(0, |span| self.line_at(span.start)), error.message()))
    }

    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        serde_json::from_str(&self.text).map_err(|error| {
            let message = error.to_string();
            self.explain(error.line() as u32, without_position(&message))
        })
    }

    pub(super) fn yaml<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        serde_saphyr::from_str(&self.text).map_err(|error| {
            let message = error.without_snippet().to_string();
            let line = error.location().map_or(0, |location| location.line() as u32);
            self.explain(line, without_position(&message))
        })
    }
}
