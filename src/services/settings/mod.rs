//! Finds the keys of the environment variables and other settings that the repository reads. It never reads a value.

mod fields; // the keys that a library derives from the fields of a struct
mod loaders; // the calls that fill a struct with settings
mod viper; // viper's registries, and the variables and files behind their keys

use rustc_hash::FxHashSet;

use self::viper::Registries;
use super::Service;
use super::libraries::{LibraryRole, SettingsCall};
use super::service::BackwardSolver;
use super::sites::LibraryCall;
use super::structs::tag_value;
use crate::dataflow::Occurrence;
use crate::dataflow::backward::{Derivation, HOLE, SearchOptions};
use crate::graph::Symbol;
use crate::model::ResolutionRule;

/// The keys of the struct tags that name an environment variable.
const TAGS: [&str; 2] = ["env", "envconfig"];
const TAG_LIBRARY: &str = "tag";
const VIPER: &str = "viper";

/// A read of a setting.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SettingRead {
    pub place: Occurrence,
    /// The setting's name with its prefixes, and with `{?}` for each part that is not constant.
    pub key: String,
    /// The name of the library that reads the setting, `wrapper` for a function that gosight.toml declares, or `tag`
    /// for a struct tag that names an environment variable.
    pub library: &'static str,
    pub lookup: SettingLookup,
}

/// Where a read looks for its value.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SettingLookup {
    pub variables: Vec<String>,
    /// The variables whose names go through a replacer that is not known, as they are before that.
    pub unreplaced_variables: Vec<String>,
    /// The keys in viper's files, in lower case and with dots.
    pub file_keys: Vec<String>,
    /// The read also takes all keys below `file_keys`.
    pub reads_section: bool,
    /// A default, a flag or a source that gosight does not read may give the value.
    pub has_fallback: bool,
    /// The variables count only if a file has the key too: viper's `Unmarshal` asks only for the keys that it knows.
    pub needs_file_key: bool,
}

/// The reads of a repository, and the files that it gives to viper.
pub struct SettingReads {
    /// Sorted by position.
    pub reads: Vec<SettingRead>,
    /// The names of the files without folder and extension, with `{?}` for each part that is not constant.
    pub file_stems: Vec<String>,
}

impl SettingRead {
    fn of_variable(place: Occurrence, key: String, library: &'static str) -> Self {
        Self { place, lookup: SettingLookup { variables: vec![key.clone()], ..SettingLookup::default() }, key, library }
    }
}

/// Reports whether a key, in which `{?}` stands for any text, may be `name`. Only the constant prefix and suffix are
/// compared.
pub fn may_be(key: &str, name: &str) -> bool {
    match (key.split_once(HOLE), key.rsplit_once(HOLE)) {
        (Some((prefix, _)), Some((_, suffix))) => name.strip_prefix(prefix).is_some_and(|rest| rest.ends_with(suffix)),
        _ => key == name,
    }
}

pub fn reads_setting(role: LibraryRole) -> bool {
    matches!(
        role,
        LibraryRole::Setting(_)
            | LibraryRole::Configures(
                SettingsCall::BindsEnv | SettingsCall::ExpandsEnv | SettingsCall::FillsStruct { .. }
            )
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

/// Returns the name in each `$NAME` or `${NAME}` of a text. An unknown part of the text counts as an unknown name.
pub fn expanded_variables(text: &str) -> Vec<String> {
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
    let names = TAGS.into_iter().filter_map(|key| tag_value(tag, key)?.split(',').next());
    names.map(str::trim).filter(|name| !["", "-"].contains(name))
}

/// Returns every read of a setting, by a call or by a field, sorted by position.
pub fn all(service: &Service) -> Vec<SettingRead> {
    SettingReads::find(service).reads
}

impl SettingReads {
    pub fn find(service: &Service) -> Self {
        let (sites, mut reads) = (service.library_calls(reads_setting), Vec::new());
        let needs_summary = |site: &&LibraryCall| site.constant(0).is_none() || site.callee.receiver().is_some();
        service.preload(sites.iter().filter(needs_summary).map(|site| site.place.file));
        let registries = Registries::find(service);
        for site in &sites {
            let library = site.entry.library.name;
            match site.entry.role {
                LibraryRole::Setting(_) if library == VIPER => reads.extend(registries.reads_at(site)),
                LibraryRole::Setting(argument) => {
                    let keys = argument_strings(service, site, argument).into_iter();
                    reads.extend(keys.map(|(key, place)| SettingRead::of_variable(place, key, library)));
                }
                LibraryRole::Configures(SettingsCall::BindsEnv) => reads.extend(registries.bindings_at(site)),
                LibraryRole::Configures(SettingsCall::FillsStruct { style, target, options }) => {
                    reads.extend(loaders::reads_at(&registries, site, style, target, options));
                }
                _ => {
                    for (text, place) in argument_strings(service, site, 0) {
                        let keys = expanded_variables(&text).into_iter();
                        reads.extend(keys.map(|key| SettingRead::of_variable(place, key, library)));
                    }
                }
            }
        }
        reads.extend(unloaded_tags(service, &reads));
        reads.sort();
        reads.dedup_by(|next, kept| {
            let is_same = (next.place.file, next.place.pos, &next.key) == (kept.place.file, kept.place.pos, &kept.key);
            if is_same {
                kept.lookup.variables.append(&mut next.lookup.variables);
                kept.lookup.variables.sort();
                kept.lookup.variables.dedup();
            }
            is_same
        });
        Self { reads, file_stems: registries.file_stems() }
    }
}

/// Returns the keys, as they are written, of the tagged fields that no known call fills.
fn unloaded_tags(service: &Service, loaded: &[SettingRead]) -> Vec<SettingRead> {
    let loaded = loaded.iter().filter(|read| read.library == TAG_LIBRARY);
    let loaded: FxHashSet<_> = loaded.map(|read| (read.place.file, read.place.pos)).collect();
    let mut found = Vec::new();
    for field in service.ok_or_record(Symbol::all(service.graph)).into_iter().flatten() {
        let Some((file, decl)) = field.file.zip(field.decl) else { continue };
        if !decl.tag.contains("env") || loaded.contains(&(file, decl.pos)) {
            continue;
        }
        // The tag of a nested struct is a prefix.
        let inner = service.struct_of_field(&field).map(|ty| service.fields_of(&ty)).unwrap_or_default();
        if inner
            .iter()
            .filter_map(|field| field.file.zip(field.decl))
            .any(|(file, it)| loaded.contains(&(file, it.pos)))
        {
            continue;
        }
        let place = service.place(file, decl.pos, ResolutionRule::Static);
        found.extend(tagged(&decl.tag).map(|key| SettingRead::of_variable(place, key.to_owned(), TAG_LIBRARY)));
    }
    found
}
