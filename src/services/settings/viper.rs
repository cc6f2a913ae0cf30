//! Works out which registry a call of viper is made on, how that registry is set up, and so which variables and which
//! keys of files a read looks at. A registry is a `*viper.Viper`, and is identified by the call that creates it.
//!
//! The order of calls is ignored: all that is done to a registry anywhere applies to each of its reads.

use super::{SettingLookup, SettingRead, VIPER, may_be};
use crate::dataflow::backward::{Derivation, FrameNode, HOLE, SearchOptions};
use crate::dataflow::program::NodeId;
use crate::model::{FileId, base_name};
use crate::services::Service;
use crate::services::libraries::{LibraryRole, SettingsCall, ViperCall};
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;

/// The name that viper looks for unless it is given another.
const DEFAULT_FILE_STEM: &str = "config";

#[derive(Clone, Copy, PartialEq)]
enum RegistryId {
    Global,
    MadeAt(NodeId),
    /// It may be any registry.
    Unknown,
}

/// The registry that a call is made on.
#[derive(Clone)]
pub struct Receiver {
    id: RegistryId,
    /// The keys that were given to `Sub`, each followed by a dot.
    pub section: String,
    /// The file of the call.
    file: FileId,
}

/// A call that sets up a registry, with one choice of its string arguments.
struct Setup {
    receiver: Receiver,
    call: SettingsCall,
    arguments: Vec<String>,
}

/// All calls that set up the repository's registries.
pub struct Registries<'s, 'g> {
    pub service: &'s Service<'g>,
    setups: Vec<Setup>,
}

fn viper_call(role: LibraryRole) -> Option<ViperCall> {
    if let LibraryRole::Configures(SettingsCall::Viper(call)) = role { Some(call) } else { None }
}

/// Returns the registries that the solver's root may be called on.
pub fn receivers(solver: &mut BackwardSolver, derivation: &Derivation) -> Vec<Receiver> {
    receivers_of(solver, solver.root, derivation, &mut Vec::new())
}

/// `subs` are the calls of `Sub` on the way from the root to `call`.
fn receivers_of(
    solver: &mut BackwardSolver,
    call: FrameNode,
    derivation: &Derivation,
    subs: &mut Vec<NodeId>,
) -> Vec<Receiver> {
    let (service, file, value) = (solver.libraries, solver.root.node.body.file, solver.operand(call, 0));
    let whole = |id| Receiver { id, section: String::new(), file };
    if value.node.is_missing() {
        return vec![whole(RegistryId::Global)];
    }
    let mut found = Vec::new();
    for origin in solver.origins(value, derivation.clone(), SearchOptions::FULL) {
        let node = origin.value.node;
        match service.find_role(node, viper_call) {
            Some(ViperCall::New) => found.push(whole(RegistryId::MadeAt(node))),
            Some(ViperCall::Global) => found.push(whole(RegistryId::Global)),
            Some(ViperCall::Sub) if subs.contains(&node) => {
                found.push(Receiver { section: format!("{HOLE}."), ..whole(RegistryId::Unknown) });
            }
            Some(ViperCall::Sub) => {
                subs.push(node);
                let key = solver.argument(origin.value, 0);
                for (key, derivation) in solver.strings(key, origin.derivation, SearchOptions::FULL) {
                    for parent in receivers_of(solver, origin.value, &derivation, subs) {
                        found.push(Receiver { section: format!("{}{key}.", parent.section), ..parent });
                    }
                }
                subs.pop();
            }
            _ => found.push(whole(RegistryId::Unknown)),
        }
    }
    if found.is_empty() { vec![whole(RegistryId::Unknown)] } else { found }
}

/// Returns each choice of the strings that a call which sets up a registry is given.
fn setup_arguments(solver: &mut BackwardSolver, call: SettingsCall) -> Vec<(Vec<String>, Derivation)> {
    let (root, start, options) = (solver.root, Derivation::default(), SearchOptions::REPORT_AT_CALLER);
    let lists = match call {
        SettingsCall::Viper(ViperCall::EnvKeyReplacer) => {
            let mut lists = Vec::new();
            for origin in solver.origins(solver.argument(root, 0), start, options) {
                if &**solver.libraries.text(origin.value.node) == "strings::NewReplacer" {
                    lists.extend(solver.arguments(origin.value, 0, origin.derivation, options));
                } else {
                    lists.push((vec![origin.value], origin.derivation));
                }
            }
            lists
        }
        SettingsCall::BindsEnv | SettingsCall::Viper(ViperCall::Alias) => solver.arguments(root, 0, start, options),
        SettingsCall::Viper(ViperCall::Defaults | ViperCall::ReadsStream) => {
            return vec![(vec![HOLE.to_owned()], start)];
        }
        _ => vec![(vec![solver.argument(root, 0)], start)],
    };
    lists.into_iter().flat_map(|(list, derivation)| solver.string_tuples(&list, derivation, options)).collect()
}

/// Applies `strings.NewReplacer(pairs...)`. Returns `None` if the pairs are not known.
fn replaced(name: &str, pairs: &[String]) -> Option<String> {
    if pairs.is_empty() || pairs.len() % 2 == 1 || pairs.iter().any(|text| text.contains(HOLE)) {
        return None;
    }
    let (mut result, mut rest) = (String::new(), name);
    while let Some(first) = rest.chars().next() {
        let (old, new) = match pairs.chunks(2).find(|pair| !pair[0].is_empty() && rest.starts_with(&pair[0])) {
            Some(pair) => (pair[0].as_str(), pair[1].as_str()),
            None => (&rest[..first.len_utf8()], &rest[..first.len_utf8()]),
        };
        result.push_str(new);
        rest = &rest[old.len()..];
    }
    Some(result)
}

impl<'s, 'g> Registries<'s, 'g> {
    pub fn find(service: &'s Service<'g>) -> Self {
        let sets_up = |role| {
            role == LibraryRole::Configures(SettingsCall::BindsEnv)
                || viper_call(role)
                    .is_some_and(|call| !matches!(call, ViperCall::New | ViperCall::Global | ViperCall::Sub))
        };
        let (sites, mut setups) = (service.library_calls(sets_up), Vec::new());
        service.preload(sites.iter().map(|site| site.place.file));
        for site in &sites {
            let (LibraryRole::Configures(call), Some(node)) = (site.entry.role, service.call_node(site)) else {
                continue;
            };
            let mut solver = BackwardSolver::new(service, node);
            // An option is not followed to the registry that it is given to.
            let is_option = ["EnvKeyReplacer", "KeyDelimiter"].contains(&site.callee.identifier());
            for (arguments, derivation) in setup_arguments(&mut solver, call) {
                for receiver in receivers(&mut solver, &derivation) {
                    let id = if is_option { RegistryId::Unknown } else { receiver.id };
                    setups.push(Setup { receiver: Receiver { id, ..receiver }, call, arguments: arguments.clone() });
                }
            }
        }
        Self { service, setups }
    }

    /// Returns the calls of one kind that may have set up a registry. The calls of tests and of other programs are left
    /// out.
    fn setups_of(&self, receiver: &Receiver, call: SettingsCall) -> Vec<&Setup> {
        let graph = self.service.graph;
        let program = |file| graph.package_of(file).filter(|package| package.name == "main").map(|package| &package.id);
        let applies = |setup: &&Setup| {
            let (id, file) = (setup.receiver.id, setup.receiver.file);
            setup.call == call
                && !setup.arguments.is_empty()
                && (id == receiver.id || [id, receiver.id].contains(&RegistryId::Unknown))
                && (!graph.file(file).test || file == receiver.file)
                && program(file).zip(program(receiver.file)).is_none_or(|(one, other)| one == other)
        };
        self.setups.iter().filter(applies).collect()
    }

    fn calls(&self, receiver: &Receiver, call: ViperCall) -> Vec<&Setup> {
        self.setups_of(receiver, SettingsCall::Viper(call))
    }

    /// Returns the names of the variable that viper derives from a key, before the replacer.
    fn prefixed(&self, receiver: &Receiver, key: &str) -> Vec<String> {
        let setups = self.calls(receiver, ViperCall::EnvPrefix);
        let with_prefix = |prefix: &str| if prefix.is_empty() { key.to_owned() } else { format!("{prefix}_{key}") };
        let mut names: Vec<_> = setups.iter().map(|setup| with_prefix(&setup.arguments[0]).to_uppercase()).collect();
        if names.is_empty() {
            names.push(key.to_uppercase());
        }
        names
    }

    /// Returns where a registry looks for a key, which includes its section.
    pub fn lookup(&self, receiver: &Receiver, key: &str) -> SettingLookup {
        let mut keys = vec![key.to_lowercase()];
        for alias in self.calls(receiver, ViperCall::Alias) {
            if alias.arguments.iter().any(|name| name.eq_ignore_ascii_case(key)) {
                let others = alias.arguments.iter().filter(|name| !name.eq_ignore_ascii_case(key));
                keys.extend(others.map(|name| name.to_lowercase()));
            }
        }
        let key_of = |setup: &Setup| format!("{}{}", setup.receiver.section, setup.arguments[0]).to_lowercase();
        let mut names = Vec::new();
        for binding in self.setups_of(receiver, SettingsCall::BindsEnv) {
            match &binding.arguments[1..] {
                _ if !keys.contains(&key_of(binding)) => {}
                [] => names.extend(self.prefixed(receiver, &key_of(binding))),
                variables => names.extend_from_slice(variables),
            }
        }
        let mut bindings = self.setups_of(receiver, SettingsCall::BindsEnv).into_iter();
        let is_bound_at_run_time = bindings.any(|binding| key_of(binding).contains(HOLE));
        let is_bound = is_bound_at_run_time || !names.is_empty();
        if is_bound_at_run_time || !self.calls(receiver, ViperCall::AutomaticEnv).is_empty() {
            names.extend(keys.iter().flat_map(|key| self.prefixed(receiver, key)));
        }

        let defaults =
            [ViperCall::Default, ViperCall::Defaults].into_iter().flat_map(|call| self.calls(receiver, call));
        let has_fallback = defaults
            .map(key_of)
            .any(|default| keys.iter().any(|key| may_be(&default, key) || key.starts_with(&format!("{default}."))));
        let mut lookup = SettingLookup {
            reads_section: true,
            has_fallback,
            needs_file_key: !has_fallback && !is_bound,
            ..SettingLookup::default()
        };
        let replacers = self.calls(receiver, ViperCall::EnvKeyReplacer);
        for name in names {
            for replacer in &replacers {
                match replaced(&name, &replacer.arguments) {
                    Some(variable) => lookup.variables.push(variable),
                    None => lookup.unreplaced_variables.push(name.clone()),
                }
            }
            if replacers.is_empty() {
                lookup.variables.push(name);
            }
        }
        lookup.variables.sort();
        lookup.variables.dedup();
        for delimiter in self.calls(receiver, ViperCall::KeyDelimiter) {
            keys.iter_mut().for_each(|key| *key = key.replace(&delimiter.arguments[0], "."));
        }
        SettingLookup { file_keys: keys, ..lookup }
    }

    /// Returns the reads of a call such as `v.GetString(key)`.
    pub fn reads_at(&self, site: &LibraryCall) -> Vec<SettingRead> {
        let read = |receiver: &Receiver, key: &str, place| {
            let key = format!("{}{key}", receiver.section);
            let lookup = SettingLookup { needs_file_key: false, ..self.lookup(receiver, &key) };
            SettingRead { place, key, library: VIPER, lookup }
        };
        if let (Some(key), None) = (site.constant(0), site.callee.receiver()) {
            let global = Receiver { id: RegistryId::Global, section: String::new(), file: site.place.file };
            return vec![read(&global, key, site.place)];
        }
        let Some(node) = self.service.call_node(site) else { return Vec::new() };
        let (mut solver, mut found) = (BackwardSolver::new(self.service, node), Vec::new());
        let key = solver.argument(solver.root, 0);
        for (key, derivation) in solver.strings(key, Derivation::default(), SearchOptions::REPORT_AT_CALLER) {
            let place = if key == HOLE { site.place } else { solver.place(site.place, &derivation) };
            found.extend(receivers(&mut solver, &derivation).iter().map(|receiver| read(receiver, &key, place)));
        }
        found
    }

    /// Returns a read for each variable of a call such as `viper.BindEnv(key, variables...)`, or else for its key.
    pub fn bindings_at(&self, site: &LibraryCall) -> Vec<SettingRead> {
        let Some(node) = self.service.call_node(site) else { return Vec::new() };
        let (mut solver, mut found) = (BackwardSolver::new(self.service, node), Vec::new());
        for (arguments, derivation) in setup_arguments(&mut solver, SettingsCall::BindsEnv) {
            let Some((key, variables)) = arguments.split_first() else { continue };
            let place = solver.place(site.place, &derivation);
            for receiver in receivers(&mut solver, &derivation) {
                let key = format!("{}{key}", receiver.section);
                let lookup = self.lookup(&receiver, &key);
                let names = if variables.is_empty() { vec![key] } else { variables.to_vec() };
                found.extend(names.into_iter().map(|key| SettingRead {
                    place,
                    key,
                    library: VIPER,
                    lookup: lookup.clone(),
                }));
            }
        }
        found
    }

    /// Returns the names of the files that viper reads outside tests, without folder and extension.
    pub fn file_stems(&self) -> Vec<String> {
        let mut stems = Vec::new();
        for setup in self.setups.iter().filter(|setup| !self.service.graph.file(setup.receiver.file).test) {
            let (SettingsCall::Viper(call), Some(argument)) = (setup.call, setup.arguments.first()) else { continue };
            let name = base_name(argument);
            match call {
                ViperCall::ConfigName | ViperCall::ReadsStream => stems.push(name),
                ViperCall::ConfigFile => stems.push(match name.rsplit_once('.') {
                    Some((stem, _)) if !stem.is_empty() => stem,
                    _ => name,
                }),
                ViperCall::ReadsFile => {
                    let names = [ViperCall::ConfigName, ViperCall::ConfigFile];
                    if names.into_iter().all(|call| self.calls(&setup.receiver, call).is_empty()) {
                        stems.push(DEFAULT_FILE_STEM);
                    }
                }
                _ => {}
            }
        }
        stems.into_iter().map(str::to_owned).collect()
    }
}
