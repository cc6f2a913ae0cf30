//! Finds the keys of the environment variables and other settings that the repository reads. It never reads a value.

use super::Service;
use super::libraries::{LibraryRole, SettingsCall};
use super::service::BackwardSolver;
use super::sites::LibraryCall;
use crate::dataflow::Occurrence;
use crate::dataflow::backward::{Derivation, HOLE, SearchOptions};
use crate::graph::Symbol;
use crate::model::ResolutionRule;

/// The keys of the struct tags that name an environment variable.
const TAGS: [&str; 2] = ["env", "envconfig"];

/// A read of a setting.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SettingRead {
    pub place: Occurrence,
    /// The setting's name, with `{?}` for each part that is not constant.
    pub key: String,
    /// The name of the library that reads the setting, `wrapper` for a function that gosight.toml declares, or `tag`
    /// for a struct tag.
    pub library: &'static str,
}

pub fn reads_setting(role: LibraryRole) -> bool {
    matches!(
        role,
        LibraryRole::Setting(_)
            | LibraryRole::Configures(SettingsCall::BindsEnv)
            | LibraryRole::Configures(SettingsCall::ExpandsEnv)
    )
}

/// Returns each string that an argument may be, at the call that supplies it. A wholly unknown string stays at `site`.
fn argument_strings(service: &Service, site: &LibraryCall, argument: u8) -> Vec<(String, Occurrence)> {
    if let Some(text) = site.constant(argument) {
        return vec![(text.to_owned(), site.place)];
    }
    let Some(mut solver) = service.call_node(site).map(|node| BackwardSolver::new(service, node)) else {
        return Vec::new();
    };
    let alternatives =
        solver.strings(solver.argument(solver.root, argument), Derivation::default(), SearchOptions::REPORT_AT_CALLER);
    let place = |text: &str, derivation| if text == HOLE { site.place } else { solver.place(site.place, &derivation) };
    alternatives.into_iter().map(|(text, derivation)| (text.clone(), place(&text, derivation))).collect()
}

/// Returns the environment variables that a call such as `viper.BindEnv(key, variables...)` binds.
fn bound_variables(service: &Service, site: &LibraryCall) -> Vec<(String, Occurrence)> {
    let Some(mut solver) = service.call_node(site).map(|node| BackwardSolver::new(service, node)) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (arguments, derivation) in
        solver.arguments(solver.root, 0, Derivation::default(), SearchOptions::REPORT_AT_CALLER)
    {
        // With only a key, the key is also the variable's name.
        let variables = if arguments.len() > 1 { &arguments[1..] } else { &arguments[..] };
        for (keys, derivation) in solver.string_tuples(variables, derivation, SearchOptions::REPORT_AT_CALLER) {
            found.extend(keys.into_iter().map(|key| (key, solver.place(site.place, &derivation))));
        }
    }
    found
}

/// Returns the name in each `$NAME` or `${NAME}` of a text. An unknown part of the text counts as an unknown name.
fn expanded_variables(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for after_dollar in text.split('$').skip(1) {
        let mut words = after_dollar.trim_start_matches('{').split(|c: char| !c.is_alphanumeric() && c != '_');
        if let Some(name) = words.next()
            && !name.is_empty()
        {
            names.push(name.to_owned());
        }
    }
    if text.contains(HOLE) {
        names.push(HOLE.to_owned());
    }
    names
}

/// Returns the settings that a struct tag names, without their options: `PORT` for `env:"PORT,required"`.
pub(super) fn tagged(tag: &str) -> impl Iterator<Item = &str> {
    // The parts between quotes alternate: a key with its colon, and then that key's value.
    let mut parts = tag.trim_matches('`').split('"');
    let mut names = Vec::new();
    while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
        let is_setting = key.trim().strip_suffix(':').is_some_and(|key| TAGS.contains(&key));
        let name = value.split_once(',').map_or(value, |(name, _)| name);
        if is_setting && !["", "-"].contains(&name) {
            names.push(name);
        }
    }
    names.into_iter()
}

/// Returns every read of a setting, by a call or by a struct tag, sorted by position.
pub fn all(service: &Service) -> Vec<SettingRead> {
    let (sites, mut found) = (service.library_calls(reads_setting), Vec::new());
    service.preload(sites.iter().filter(|site| site.constant(0).is_none()).map(|site| site.place.file));
    for site in &sites {
        let keys = match site.entry.role {
            LibraryRole::Setting(argument) => argument_strings(service, site, argument),
            LibraryRole::Configures(SettingsCall::BindsEnv) => bound_variables(service, site),
            _ => argument_strings(service, site, 0)
                .iter()
                .flat_map(|(text, place)| expanded_variables(text).into_iter().map(|key| (key, *place)))
                .collect(),
        };
        found.extend(keys.into_iter().map(|(key, place)| SettingRead { place, key, library: site.entry.library.name }));
    }
    for field in service.ok_or_record(Symbol::all(service.graph)).into_iter().flatten() {
        let Some((file, decl)) = field.file.zip(field.decl).filter(|(_, decl)| decl.tag.contains("env")) else {
            continue;
        };
        let place = service.place(file, decl.pos, ResolutionRule::Static);
        found.extend(tagged(&decl.tag).map(|key| SettingRead { place, key: key.to_owned(), library: "tag" }));
    }
    found.sort();
    found.dedup_by(|a, b| (a.place.file, a.place.pos, &a.key) == (b.place.file, b.place.pos, &b.key));
    found
}
