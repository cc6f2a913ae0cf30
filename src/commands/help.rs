//! The text of `gosight --help`, and the example that each command's own help shows.

use std::fmt::Write;

use super::{CommandEntry, TABLE};

/// The commands that most people need, in the order of a piece of work, each with the question that it answers.
const FIRST_COMMANDS: [(&str, &str); 10] = [
    ("explore", "Where is the code for this?"),
    ("source", "What does it say?"),
    ("callers", "Who calls it?"),
    ("usages", "Where is it used?"),
    ("implementers", "What implements it?"),
    ("plan", "What would a change break?"),
    ("refactor", "Make the change everywhere"),
    ("rehearse", "Do my edits compile, on every platform?"),
    ("affected", "Which tests should I run?"),
    ("review", "What have I changed, and what is left?"),
];

/// One command line for each command. They are about the shop in the folder `example`.
const EXAMPLES: &str = include_str!("examples.txt");

const LINE_WIDTH: usize = 100;

impl CommandEntry {
    /// Returns a command line that shows the command at work, without `gosight`.
    pub fn example(&self) -> &'static str {
        let is_of_command =
            |line: &&str| line.strip_prefix(self.name).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
        EXAMPLES.lines().find(is_of_command).unwrap_or_default()
    }
}

/// Returns the lists of commands: the first ten with examples, and then the names of all by job.
pub fn command_lists() -> String {
    let mut text = "Start with:\n".to_owned();
    for (name, question) in FIRST_COMMANDS {
        let example = CommandEntry::find(name).map_or("", CommandEntry::example);
        let _ = writeln!(text, "  {question:<41}gosight {example}");
    }
    text.push_str("\nAll commands, by job:\n");
    for group in TABLE.chunk_by(|a, b| a.group == b.group) {
        let mut line = format!("  {:<19}", group[0].group);
        for (index, entry) in group.iter().enumerate() {
            if line.len() + entry.name.len() >= LINE_WIDTH {
                let _ = writeln!(text, "{}", line.trim_end());
                line = " ".repeat(21);
            }
            line.push_str(entry.name);
            line.push_str(if index + 1 < group.len() { ", " } else { "\n" });
        }
        text.push_str(&line);
    }
    text + "\n`gosight COMMAND --help` has a command's flags and an example. `gosight capabilities` says what each does."
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::cli_parser;

    #[test]
    fn every_command_has_an_example_that_parses_as_that_command() {
        assert_eq!(EXAMPLES.lines().count(), TABLE.len());
        for entry in TABLE {
            let words = shlex::split(&format!("gosight {}", entry.example())).unwrap();
            let matches =
                cli_parser(TABLE).try_get_matches_from(words).unwrap_or_else(|error| panic!("{}: {error}", entry.name));
            assert_eq!(CommandEntry::from_matches(&matches).unwrap().0.name, entry.name);
        }
    }
}
