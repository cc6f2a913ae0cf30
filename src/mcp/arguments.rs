//! Presents a command's clap arguments as the parameters of an MCP tool: builds their JSON Schema, and converts the
//! JSON arguments of a call back to a command line.

use std::any::TypeId;
use std::cmp::Reverse;

use clap::{Arg, ArgAction, ArgMatches};
use rmcp::model::JsonObject;
use serde_json::{Map, Value, json};

use crate::commands::{COMMON_FLAGS, CommandEntry, Failure, FailureCode, ROOT_PATH};

const FORMAT: &str = "format";
pub const CURSOR: &str = "cursor";
pub const ROOT: &str = "root";
pub const LIMIT: &str = "limit";
/// The names that language models tend to give to a tool's first argument, whatever its real name. They are accepted as
/// aliases.
const FIRST_ARGUMENT_ALIASES: [&str; 2] = ["symbol", "query"];
/// The clap ids of the parameters that are accepted but left out of the schemas, because they are too rare to be worth
/// the space.
const UNLISTED: [&str; 9] = [
    "all_targets",
    "literals",
    "mermaid",
    "module_roots",
    "no_refresh",
    "review_format",
    "used",
    "view",
    "with_source",
];
/// The repeatable flags whose schemas show that they take a list. Any other accepts one too, but seldom needs it.
const LISTED_AS_ARRAYS: [&str; 3] = ["arg", "stop", "var"];
/// How similar, from 0 to 1, a parameter's name must be to an unknown name to be suggested for it.
const MIN_SIMILARITY: f64 = 0.6;

/// The parameters of one command's tool.
pub struct ToolParameters {
    entry: &'static CommandEntry,
    /// The positional arguments in order, then the flags.
    parameters: Vec<Parameter>,
}

/// A flag or positional argument of a command, with its name in the tool's schema.
struct Parameter {
    name: String,
    arg: Arg,
}

/// The JSON Schema type of a parameter, or of its items if it is a list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum JsonType {
    Boolean,
    Integer,
    String,
}

impl JsonType {
    fn name(self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::String => "string",
        }
    }

    /// Returns a value as a command line spells it, or `None` if it is not of this type. Numbers and booleans may also
    /// be given as strings.
    fn to_word(self, value: &Value) -> Option<String> {
        match (self, value) {
            (Self::String, Value::String(text)) => Some(text.clone()),
            (Self::Integer, Value::Number(number)) => {
                number.as_f64().filter(|n| *n >= 0.0 && n.fract() == 0.0).map(|n| (n as u64).to_string())
            }
            (Self::Integer, Value::String(text)) => text.parse::<u64>().ok().map(|number| number.to_string()),
            (Self::Boolean, Value::Bool(is_set)) => Some(is_set.to_string()),
            (Self::Boolean, Value::String(text)) => text.parse::<bool>().ok().map(|is_set| is_set.to_string()),
            _ => None,
        }
    }
}

impl Parameter {
    fn is_list(&self) -> bool {
        matches!(self.arg.get_action(), ArgAction::Append)
    }

    fn json_type(&self) -> JsonType {
        let value_type = self.arg.get_value_parser().type_id();
        let integer_types = [TypeId::of::<u8>(), TypeId::of::<u32>(), TypeId::of::<u64>(), TypeId::of::<usize>()];
        if !self.arg.get_action().takes_values() {
            JsonType::Boolean
        } else if integer_types.iter().any(|integer| value_type == *integer) {
            JsonType::Integer
        } else {
            JsonType::String
        }
    }

    /// Returns the allowed values of an enumeration. Empty for any other parameter.
    fn choices(&self) -> Vec<String> {
        if !self.arg.get_action().takes_values() {
            return Vec::new();
        }
        self.arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect()
    }

    /// Returns the parameter's JSON Schema. A flag that many commands share gets no description, because the server's
    /// instructions explain it once.
    fn schema(&self) -> Value {
        let choices = self.choices();
        let mut schema =
            if self.is_list() && (self.arg.is_positional() || LISTED_AS_ARRAYS.contains(&self.name.as_str())) {
                json!({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]})
            } else if choices.is_empty() {
                json!({"type": self.json_type().name()})
            } else {
                json!({"type": "string", "enum": choices})
            };
        let is_common = self.name == LIMIT || COMMON_FLAGS.contains(&self.arg.get_id().as_str());
        if !is_common && let Some(help) = self.arg.get_help() {
            schema["description"] = help.to_string().into();
        }
        schema
    }

    /// Returns the name and type for an error message, such as `symbol (string, required)`.
    fn summary(&self) -> String {
        let choices = self.choices();
        let type_name = if choices.is_empty() { self.json_type().name().to_owned() } else { choices.join("|") };
        let list = if self.is_list() { " or list" } else { "" };
        let required = if self.arg.is_required_set() { ", required" } else { "" };
        format!("{} ({type_name}{list}{required})", self.name)
    }
}

impl ToolParameters {
    pub fn of(entry: &'static CommandEntry) -> Self {
        let mut command = entry.command();
        command.build();
        // A call names another repository only by `root`, which the server checks.
        let args = command.get_arguments().filter(|arg| arg.get_id() != "help" && arg.get_id() != ROOT_PATH);
        let (positionals, flags): (Vec<_>, Vec<_>) = args.partition(|arg| arg.is_positional());
        // A flag goes by its long name, unless a positional argument has that name. Then it goes by its clap id, so
        // that `--package` becomes `in_package`.
        let name_of = |arg: &Arg| match arg.get_long() {
            Some(long) if positionals.iter().all(|positional| positional.get_id() != long) => long.replace('-', "_"),
            _ => arg.get_id().to_string(),
        };
        let to_parameter = |&arg: &&Arg| Parameter { name: name_of(arg), arg: arg.clone() };
        Self { entry, parameters: positionals.iter().chain(&flags).map(to_parameter).collect() }
    }

    fn get(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    pub fn has_limit(&self) -> bool {
        self.get(LIMIT).is_some()
    }

    /// Returns the default number of rows in a page, or `None` if the command has no `limit` with a default.
    pub fn default_limit(&self) -> Option<u64> {
        self.get(LIMIT)?.arg.get_default_values().first()?.to_str()?.parse().ok()
    }

    /// Returns the allowed values of `format`: `json`, and the values of the command's `--format`, or `text` if the
    /// command has no such flag.
    fn formats(&self) -> Vec<String> {
        let mut formats = self.get(FORMAT).map_or_else(|| vec!["text".to_owned()], Parameter::choices);
        formats.push("json".to_owned());
        formats
    }

    /// Returns the tool's input schema. Every tool takes `format` and `cursor`, even if its command has no such flags.
    pub fn schema(&self) -> Value {
        let mut properties = Map::new();
        let is_listed = |arg: &Arg| !arg.is_hide_set() && !UNLISTED.contains(&arg.get_id().as_str());
        for parameter in self.parameters.iter().filter(|parameter| is_listed(&parameter.arg)) {
            properties.insert(parameter.name.clone(), parameter.schema());
        }
        properties.entry(FORMAT).or_insert_with(|| json!({"type": "string"}))["enum"] = self.formats().into();
        properties.insert(CURSOR.to_owned(), json!({"type": "string"}));
        let mut schema = json!({"type": "object", "properties": properties});
        let required = self.parameters.iter().filter(|parameter| parameter.arg.is_required_set());
        let required: Vec<_> = required.map(|parameter| parameter.name.clone()).collect();
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        schema
    }

    /// Returns a usage error whose advice lists the tool's parameters.
    fn usage_error(&self, message: String) -> Failure {
        let mut summaries: Vec<_> =
            self.parameters.iter().filter(|parameter| parameter.name != FORMAT).map(Parameter::summary).collect();
        summaries.push(format!("{FORMAT} ({})", self.formats().join("|")));
        Failure::other(FailureCode::Usage, message, format!("{} takes {}", self.entry.name, summaries.join(", ")))
    }

    /// Reports whether the call asks for JSON. Removes `format` from `arguments` if it is `json` or `text`, which the
    /// server handles. Leaves any other valid format for the command, and fails on an invalid one.
    pub fn take_json_format(&self, arguments: &mut JsonObject) -> Result<bool, Failure> {
        match arguments.get(FORMAT) {
            None | Some(Value::Null) => Ok(false),
            Some(Value::String(format)) if format == "json" || format == "text" => {
                let is_json = format == "json";
                arguments.remove(FORMAT);
                Ok(is_json)
            }
            Some(Value::String(format)) if self.formats().contains(format) => Ok(false),
            Some(format) => Err(self.usage_error(format!("`{FORMAT}` cannot be {format}"))),
        }
    }

    /// Returns the index of the parameter that a call names. The error suggests a similar name if there is one.
    fn index_of(&self, name: &str) -> Result<usize, Failure> {
        let normalized = name.replace('-', "_");
        if let Some(index) = self.parameters.iter().position(|parameter| parameter.name == normalized) {
            return Ok(index);
        }
        let has_positional = self.parameters.first().is_some_and(|first| first.arg.is_positional());
        if has_positional && FIRST_ARGUMENT_ALIASES.contains(&name) {
            return Ok(0);
        }
        let similarity = |parameter: &Parameter| strsim::normalized_damerau_levenshtein(&parameter.name, name);
        let mut message = format!("there is no argument `{name}`");
        if let Some(nearest) = self.parameters.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b)))
            && similarity(nearest) >= MIN_SIMILARITY
        {
            message.push_str(&format!("; did you mean `{}`?", nearest.name));
        }
        Err(self.usage_error(message))
    }

    /// Converts the value of one argument to command-line words. `name` is the parameter as the call spelled it. An
    /// array of one item is accepted in place of a single value.
    fn to_words(&self, name: &str, parameter: &Parameter, value: &Value) -> Result<Vec<String>, Failure> {
        let json_type = parameter.json_type();
        let words = match value {
            Value::Array(items) if parameter.is_list() || items.len() == 1 => {
                items.iter().map(|item| json_type.to_word(item)).collect()
            }
            _ => json_type.to_word(value).map(|word| vec![word]),
        };
        words.ok_or_else(|| {
            let expected = match json_type {
                JsonType::Integer => "a whole number from 0",
                JsonType::Boolean => "true or false",
                JsonType::String if parameter.is_list() => "a string or a list of strings",
                JsonType::String => "one string",
            };
            let excerpt: String = value.to_string().chars().take(80).collect();
            self.usage_error(format!("`{name}` must be {expected}, not {excerpt}"))
        })
    }

    /// Returns the command line for a call's arguments: `COMMAND FLAGS -- OPERANDS`. A null counts as not given.
    fn command_line(&self, arguments: &JsonObject) -> Result<Vec<String>, Failure> {
        let mut values_by_parameter = vec![Vec::new(); self.parameters.len()];
        for (name, value) in arguments.iter().filter(|(_, value)| !value.is_null()) {
            let index = self.index_of(name)?;
            values_by_parameter[index].extend(self.to_words(name, &self.parameters[index], value)?);
        }
        let mut words = vec![self.entry.name.to_owned()];
        let mut operands = Vec::new();
        // The first positional argument that was not given. No later positional may be given, since clap would read it
        // as the omitted one.
        let mut omitted_positional = None;
        for (parameter, values) in self.parameters.iter().zip(values_by_parameter) {
            let Parameter { name, arg } = parameter;
            let flag = format!("--{}", arg.get_long().unwrap_or_default());
            if values.is_empty() {
                if arg.is_required_set() {
                    return Err(self.usage_error(format!("`{name}` is missing")));
                }
                if arg.is_positional() {
                    omitted_positional.get_or_insert(name);
                }
            } else if arg.is_positional() {
                if let Some(omitted) = omitted_positional {
                    return Err(self.usage_error(format!("`{name}` needs `{omitted}`")));
                }
                operands.extend(values);
            } else if parameter.json_type() == JsonType::Boolean {
                if values.iter().any(|value| value == "true") {
                    words.push(flag);
                }
            } else {
                words.extend(values.iter().map(|value| format!("{flag}={value}")));
            }
        }
        words.push("--".to_owned());
        words.extend(operands);
        Ok(words)
    }

    /// Parses the arguments of a call with the command's own clap definition.
    pub fn parse(&self, arguments: &JsonObject) -> Result<ArgMatches, Failure> {
        let command_line = self.command_line(arguments)?;
        let matches = self.entry.command().try_get_matches_from(command_line);
        matches.map_err(|error| self.usage_error(self.with_parameter_names(Failure::from(error).to_string())))
    }

    /// Replaces each flag in an error message of clap, such as `'--limit <N>'`, with the name of its parameter.
    fn with_parameter_names(&self, mut message: String) -> String {
        // One flag may be a prefix of another, so the longest is replaced first.
        let mut longest_first: Vec<_> = self.parameters.iter().collect();
        longest_first.sort_by_key(|parameter| Reverse(parameter.arg.to_string().len()));
        for Parameter { name, arg } in longest_first {
            let quoted_name = format!("`{name}`");
            message = message.replace(&format!("'{arg}'"), &quoted_name).replace(&arg.to_string(), &quoted_name);
        }
        message
    }
}
