//! Adds gosight's server entry or hook to a JSON configuration, which may have comments and trailing commas.
//!
//! The edits are made on a concrete syntax tree, so the rest of the file keeps its formatting.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};

use super::entry::{self, EntryEdit, MergeError, MergeOutcome, PROGRAM, Setting, Settings};
use super::hook::{GUARD_COMMAND, Hook, HookLayout};

/// The `version` of Cursor's hooks file. Some releases load no hook from a file that has none.
const CURSOR_HOOKS_VERSION: i64 = 1;

/// Allows comments and trailing commas only. No client accepts the other extensions that the parser offers.
const PARSE_OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Merges `wanted` into gosight's entry under the top-level key `servers_key`.
pub fn add_server(text: &str, servers_key: &str, wanted: &Settings) -> Result<MergeOutcome, MergeError> {
    let (document, top) = parse(text)?;
    let key_path = format!("{servers_key}.{PROGRAM}");
    let server = child_object(&child_object(&top, servers_key, servers_key)?, PROGRAM, &key_path)?;
    for (key, _) in &wanted.0 {
        check_unique_key(&server, key, &format!("{key_path}.{key}"))?;
    }
    let (edits, merged) = entry::plan_edits(&read_settings(&server), wanted, &key_path)?;
    for edit in &edits {
        match edit {
            EntryEdit::Add { key, value } => _ = server.append(key, to_json(value)),
            EntryEdit::Insert { key, index, item } => {
                _ = server.array_value_or_set(key).insert(*index, item.as_str().into())
            }
        }
    }
    let text = if edits.is_empty() { None } else { Some(document.to_string()) };
    Ok(MergeOutcome { text, ..merged })
}

/// Adds a handler that runs `gosight hook-guard` on the hook's event, unless that event has one.
pub fn add_hook(text: &str, hook: &Hook) -> Result<MergeOutcome, MergeError> {
    let (document, top) = parse(text)?;
    let lacks_version = hook.layout == HookLayout::Cursor && top.get("version").is_none();
    if lacks_version {
        top.insert(0, "version", CURSOR_HOOKS_VERSION.into());
    }
    let (events, key_path) = (child_object(&top, "hooks", "hooks")?, format!("hooks.{}", hook.event));
    check_unique_key(&events, hook.event, &key_path)?;
    let list = events.array_value_or_create(hook.event).ok_or(MergeError::WrongType(key_path, "a list"))?;
    let wanted = hook.handler();
    if let Some(existing) = handlers(&list).into_iter().find(runs_guard) {
        let (matching, customised): (Vec<_>, Vec<_>) =
            existing.0.into_iter().partition(|(key, value)| wanted.get(key) == Some(value));
        let kept = customised.into_iter().map(|(key, _)| key).collect();
        let text = if lacks_version { Some(document.to_string()) } else { None };
        return Ok(MergeOutcome { text, entry: Settings(matching), kept, ..MergeOutcome::default() });
    }
    let handler = CstInputValue::Object(wanted.0.iter().map(|(key, value)| (key.clone(), to_json(value))).collect());
    list.append(match hook.layout {
        HookLayout::Groups => CstInputValue::Object(vec![
            ("matcher".to_owned(), hook.matcher.into()),
            ("hooks".to_owned(), CstInputValue::Array(vec![handler])),
        ]),
        HookLayout::Cursor | HookLayout::Vscode => handler,
    });
    Ok(MergeOutcome { text: Some(document.to_string()), entry: wanted, ..MergeOutcome::default() })
}

/// Returns the handlers in the list of one event, whose items are handlers or groups of them.
fn handlers(list: &CstArray) -> Vec<Settings> {
    let mut handlers = Vec::new();
    for item in list.elements().iter().filter_map(CstNode::as_object) {
        match item.array_value("hooks") {
            Some(group) => {
                let members = group.elements();
                handlers.extend(members.iter().filter_map(CstNode::as_object).map(|member| read_settings(&member)));
            }
            None => handlers.push(read_settings(&item)),
        }
    }
    handlers
}

/// Reports whether a hook handler's command and arguments contain both gosight and `hook-guard`.
fn runs_guard(handler: &Settings) -> bool {
    let Some(Setting::Text(command)) = handler.get("command") else { return false };
    let mut words: Vec<_> = command.split_whitespace().map(|word| word.trim_matches(['"', '\'', ';'])).collect();
    if let Some(Setting::List(arguments)) = handler.get("args") {
        words.extend(arguments.iter().map(String::as_str));
    }
    words.contains(&GUARD_COMMAND) && words.into_iter().any(entry::is_gosight)
}

/// Returns the document and its top-level object, which is created if the document is empty.
fn parse(text: &str) -> Result<(CstRootNode, CstObject), MergeError> {
    let document = CstRootNode::parse(text, &PARSE_OPTIONS).map_err(|error| MergeError::Syntax {
        line: error.line_display(),
        column: error.column_display(),
        cause: error.kind().to_string(),
    })?;
    let top = document.object_value_or_create().ok_or(MergeError::TopLevelNotObject)?;
    Ok((document, top))
}

/// Fails if `object` has `key` twice, since an edit would go to the first value and the client would read the last.
fn check_unique_key(object: &CstObject, key: &str, key_path: &str) -> Result<(), MergeError> {
    let count = object.properties().iter().filter(|property| property.decoded_name().as_deref() == Some(key)).count();
    if count > 1 { Err(MergeError::DuplicateKey(key_path.to_owned())) } else { Ok(()) }
}

/// Returns the object at `key`, and creates it if it is missing. `key_path` names the key in errors.
fn child_object(object: &CstObject, key: &str, key_path: &str) -> Result<CstObject, MergeError> {
    check_unique_key(object, key, key_path)?;
    object.object_value_or_create(key).ok_or_else(|| MergeError::WrongType(key_path.to_owned(), "an object"))
}

fn read_settings(object: &CstObject) -> Settings {
    let properties = object.properties().into_iter();
    Settings(
        properties.filter_map(|property| Some((property.decoded_name()?, read_setting(&property.value()?)))).collect(),
    )
}

fn read_setting(node: &CstNode) -> Setting {
    let string = |node: &CstNode| node.as_string_lit()?.decoded_value().ok();
    let number = || node.as_number_lit()?.to_string().parse().ok().map(Setting::Number);
    let list = || node.as_array()?.elements().iter().map(string).collect::<Option<_>>().map(Setting::List);
    string(node).map(Setting::Text).or_else(number).or_else(list).unwrap_or(Setting::Unsupported)
}

fn to_json(setting: &Setting) -> CstInputValue {
    match setting {
        Setting::Text(text) => text.as_str().into(),
        Setting::Number(number) => (*number).into(),
        Setting::List(items) => items.clone().into(),
        Setting::Unsupported => CstInputValue::Null,
    }
}
