//! Reads the names of the variables that a .env file or a Dockerfile sets.

use crate::model::base_name;

/// The length from which a word without `_` is taken for a piece of an encoded value.
const ENCODED_LENGTH: usize = 12;

/// Reports whether a file has a name such as `.env`, `app.env`, `.env.example` or `env.sample`.
pub fn is_dotenv(path: &str) -> bool {
    const AFTER_ENV: [&str; 6] = ["example", "sample", "dist", "template", "tmpl", "defaults"];
    const OTHER_FORMATS: [&str; 10] = ["go", "js", "ts", "json", "yaml", "yml", "toml", "md", "enc", "gpg"];
    let name = base_name(path);
    let (rest, last) = name.rsplit_once('.').unwrap_or((name, ""));
    last == "env"
        || AFTER_ENV.contains(&last) && (rest == "env" || rest.ends_with(".env"))
        || [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start)) && !OTHER_FORMATS.contains(&last)
}

pub fn is_dockerfile(path: &str) -> bool {
    let name = base_name(path);
    name.split('.').any(|part| ["Dockerfile", "Containerfile"].contains(&part)) && !name.ends_with("ignore")
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c))
}

/// Reports whether a quoted value ends in a piece of text.
fn closes(text: &str, quote: char) -> bool {
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        if letter == quote {
            return true;
        } else if letter == '\\' && quote == '"' {
            letters.next();
        }
    }
    false
}

/// Returns the variables of a .env file with their lines, or the first line that is no assignment.
///
/// One bad line rejects the whole file. It may belong to a value that spans lines without quotes, and the other lines
/// of that value could pass for names.
pub fn variables(text: &str) -> Result<Vec<(String, u32)>, u32> {
    let (mut found, mut lines) = (Vec::new(), text.lines().zip(1..));
    while let Some((line, number)) = lines.next() {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let line = line.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(line);
        let Some(separator) = line.find('=').into_iter().chain(line.find(": ")).min() else {
            // A name alone passes a variable on, and sets nothing.
            if line.trim().chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_') {
                continue;
            }
            return Err(number);
        };
        let (name, value) = (line[..separator].trim(), line[separator + 1..].trim());
        let looks_encoded = !name.contains(['_', '.'])
            && (name.len() >= ENCODED_LENGTH || name.contains(char::is_numeric))
            && name.contains(char::is_lowercase)
            && name.contains(char::is_uppercase);
        if !is_variable_name(name) || value == "=" || value.is_empty() && looks_encoded {
            return Err(number);
        }
        if let Some(quote) = value.chars().next().filter(|first| ['"', '\'', '`'].contains(first))
            && !closes(&value[1..], quote)
            && !lines.any(|(line, _)| closes(line, quote))
        {
            return Err(number);
        }
        found.push((name.to_owned(), number));
    }
    Ok(found)
}

/// Returns the variables that the `ENV` instructions of a Dockerfile's last stage set, each with its instruction's line.
pub fn dockerfile_variables(text: &str) -> Vec<(String, u32)> {
    let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with('#'));
    let (mut found, mut stages) = (Vec::new(), Vec::<(String, Vec<_>)>::new());
    let mut stage = String::new();
    while let Some((first, number)) = lines.next() {
        let mut instruction = first.trim().to_owned();
        while instruction.ends_with('\\') {
            instruction.pop();
            instruction.push_str(lines.next().map_or("", |(line, _)| line.trim_end()));
        }
        let words = shlex::split(&instruction).unwrap_or_default();
        let Some((keyword, arguments @ [first, ..])) = words.split_first() else { continue };
        if keyword.eq_ignore_ascii_case("from") {
            // A stage inherits the variables of the stage that it is built on.
            stages.push((stage, found));
            let base =
                stages.iter().find(|(name, _)| arguments.iter().find(|word| !word.starts_with("--")) == Some(name));
            found = base.map(|(_, variables)| variables.clone()).unwrap_or_default();
            stage = arguments.last().cloned().unwrap_or_default();
        } else if keyword.eq_ignore_ascii_case("env") {
            let names: Vec<_> = if first.contains('=') {
                arguments.iter().filter_map(|word| Some(word.split_once('=')?.0)).collect()
            } else {
                vec![first.as_str()]
            };
            found.extend(names.into_iter().filter(|name| is_variable_name(name)).map(|name| (name.to_owned(), number)));
        }
    }
    found
}
