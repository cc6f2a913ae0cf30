//! Finds the structs that a call such as `env.Parse` or `viper.Unmarshal` fills, and the prefix and options it is given.

use super::fields::{FieldKey, KeyRules};
use super::viper::{Registries, receivers};
use super::{SettingLookup, SettingRead, TAG_LIBRARY, VIPER};
use crate::dataflow::Occurrence;
use crate::dataflow::backward::{Derivation, FrameNode, HOLE, SearchOptions};
use crate::graph::Symbol;
use crate::model::{Op, ResolutionRule, SymbolId, TypeClass};
use crate::services::Service;
use crate::services::libraries::TagStyle;
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;
use crate::services::structs::structs_in;

fn strings(solver: &mut BackwardSolver, value: FrameNode, derivation: &Derivation) -> Vec<String> {
    solver.strings(value, derivation.clone(), SearchOptions::FULL).into_iter().map(|(text, _)| text).collect()
}

/// Returns the stores to one field of the struct literals that a value may be, or `None` if the value may be something
/// other than a literal.
fn stores_to_field(
    solver: &mut BackwardSolver,
    value: FrameNode,
    name: &str,
    start: &Derivation,
) -> Option<Vec<FrameNode>> {
    let (service, mut stores) = (solver.libraries, Vec::new());
    for element in
        solver.list_elements(value, start.clone(), SearchOptions::FULL).into_iter().flat_map(|(list, _)| list)
    {
        let origins = solver.origins(element, start.clone(), SearchOptions::FULL);
        for object in origins.into_iter().map(|origin| origin.value) {
            if !matches!(service.op(object.node), Op::New | Op::Variable) {
                return None;
            }
            let all = service.users_with_base(object.node, Op::StoreField);
            stores.extend(
                all.filter(|&store| service.text(store).identifier() == name).map(|store| object.with_node(store)),
            );
        }
    }
    Some(stores)
}

/// Returns the strings that a field of a struct of options may hold. The list is empty if the field is not set.
fn option_strings(solver: &mut BackwardSolver, options: FrameNode, name: &str, derivation: &Derivation) -> Vec<String> {
    let Some(stores) = stores_to_field(solver, options, name, derivation) else { return vec![HOLE.to_owned()] };
    stores.into_iter().flat_map(|store| strings(solver, solver.operand(store, 1), derivation)).collect()
}

/// Returns the prefixes with which a `Lookuper` of sethvargo/go-envconfig reads the environment. `calls` are the calls
/// on the way to the value.
fn lookuper_prefixes(solver: &mut BackwardSolver, value: FrameNode, calls: &mut Vec<FrameNode>) -> Vec<String> {
    let (service, mut found) = (solver.libraries, Vec::new());
    for origin in solver.origins(value, Derivation::default(), SearchOptions::FULL) {
        let call = origin.value;
        if calls.contains(&call) {
            continue;
        }
        calls.push(call);
        match service.text(call.node).identifier() {
            "OsLookuper" => found.push(String::new()),
            "MapLookuper" => {}
            "PrefixLookuper" => {
                let own = strings(solver, solver.argument(call, 0), &origin.derivation);
                for inner in lookuper_prefixes(solver, solver.argument(call, 1), calls) {
                    found.extend(own.iter().map(|prefix| format!("{inner}{prefix}")));
                }
            }
            "MultiLookuper" => {
                let lists = solver.arguments(call, 0, origin.derivation, SearchOptions::FULL);
                for inner in lists.into_iter().flat_map(|(list, _)| list) {
                    found.extend(lookuper_prefixes(solver, inner, calls));
                }
            }
            _ => found.push(HOLE.to_owned()),
        }
        calls.pop();
    }
    found
}

/// Reports whether the function around a call sets `UseFieldNameByDefault` of caarlos0/env.
fn names_untagged_fields(service: &Service, site: &LibraryCall) -> bool {
    let field = SymbolId::new(site.callee.package(), "Options.UseFieldNameByDefault");
    let function = service.enclosing_declaration(site.place.file, site.place.pos).id;
    service.settings_of_field(&field).into_iter().any(|(file, row)| {
        let owner = service.enclosing_declaration(file, row.pos());
        (owner.id == function || !owner.kind.is_callable()) && service.boolean_set_at(file, row.pos()) == Some(true)
    })
}

/// Returns the tag that an option of `Unmarshal` sets, as in `func(c *DecoderConfig) { c.TagName = "yaml" }`.
fn decoder_tag(solver: &mut BackwardSolver, first_option: u8) -> Option<String> {
    let (service, start) = (solver.libraries, Derivation::default());
    let lists = solver.arguments(solver.root, first_option, start.clone(), SearchOptions::FULL);
    let options: Vec<_> = lists.into_iter().flat_map(|(list, _)| list).collect();
    let origins = options.into_iter().flat_map(|option| solver.origins(option, start.clone(), SearchOptions::FULL));
    let mut nodes =
        origins.filter_map(|origin| service.body_of_value(origin.value.node)).flat_map(|body| service.nodes(body));
    let store =
        nodes.find(|&node| service.op(node) == Op::StoreField && service.text(node).identifier() == "TagName")?;
    let value = service.operand(store, 1);
    if service.op(value) == Op::Constant { Some(service.text(value).to_string()) } else { None }
}

/// A call that fills a struct.
struct Loader<'a, 's, 'g> {
    solver: BackwardSolver<'s, 'g>,
    site: &'a LibraryCall<'g>,
    style: TagStyle,
    /// The argument with the prefix or the options. It is the missing value if there is none.
    options: FrameNode,
}

/// Returns the reads of a call that fills a struct: one for each field, or one with an unknown key if the struct is not
/// known. `target` and `options` are the indexes of arguments.
pub fn reads_at<'g>(
    registries: &Registries<'_, 'g>,
    site: &LibraryCall<'g>,
    style: TagStyle,
    target: Option<u8>,
    options: Option<u8>,
) -> Vec<SettingRead> {
    let service = registries.service;
    let Some(node) = service.call_node(site) else { return Vec::new() };
    let solver = BackwardSolver::new(service, node);
    let options = options.map_or(solver.root.with_node(node.body.at(0)), |index| solver.argument(solver.root, index));
    let mut loader = Loader { solver, site, style, options };
    let mut targets: Vec<_> =
        loader.targets(target).into_iter().map(|(ty, derivation)| (Some(ty), derivation)).collect();
    if targets.is_empty() {
        targets.push((None, Derivation::default()));
    }
    let mut found = Vec::new();
    for (ty, derivation) in targets {
        // A test may fill a struct in ways that the program never does.
        if service.graph.file(site.place.file).test && ty.as_ref().is_some_and(|ty| !ty.is_test_code(service.graph)) {
            continue;
        }
        found.extend(match style {
            TagStyle::Mapstructure => loader.viper_reads(registries, ty.as_ref(), &derivation),
            _ => loader.variable_reads(ty.as_ref(), &derivation),
        });
    }
    found
}

impl<'g> Loader<'_, '_, 'g> {
    /// Returns the structs that the call may fill.
    fn targets(&mut self, argument: Option<u8>) -> Vec<(Symbol<'g>, Derivation)> {
        let (service, root, start) = (self.solver.libraries, self.solver.root, Derivation::default());
        let Some(argument) = argument else {
            return Vec::from_iter(service.type_argument(root.node).map(|ty| (ty, start)));
        };
        let mut values = vec![self.solver.argument(root, argument)];
        // go-envconfig's `ProcessWith` takes a struct with the target and the lookuper.
        if self.style == TagStyle::Sethvargo
            && let Some(stores) = stores_to_field(&mut self.solver, values[0], "Target", &start)
            && !stores.is_empty()
            && self.site.callee.identifier() == "ProcessWith"
        {
            let lookupers = stores_to_field(&mut self.solver, values[0], "Lookuper", &start).unwrap_or_default();
            self.options = lookupers.first().map_or(self.options, |&store| self.solver.operand(store, 1));
            values = stores.into_iter().map(|store| self.solver.operand(store, 1)).collect();
        }
        let structs = values.into_iter().flat_map(|value| structs_in(&mut self.solver, value, start.clone()));
        structs.map(|(ty, derivation)| (service.symbol(&ty), derivation)).collect()
    }

    /// Returns each field's key with the field's position, which is no more certain than the call.
    fn fields(&self, rules: &KeyRules, ty: &Symbol<'g>, rule: ResolutionRule) -> Vec<(Occurrence, FieldKey<'g>)> {
        let service = self.solver.libraries;
        let with_place = |key: FieldKey<'g>| {
            Some((service.place(key.field.file?, key.field.decl?.pos, self.site.place.rule).weakened(rule), key))
        };
        rules.keys_of(service, ty, self.solver.root.node).into_iter().filter_map(with_place).collect()
    }

    fn variable_reads(&mut self, ty: Option<&Symbol<'g>>, derivation: &Derivation) -> Vec<SettingRead> {
        let (solver, options) = (&mut self.solver, self.options);
        let mut rules = KeyRules::new(self.style, String::new());
        let mut prefixes = match self.style {
            _ if options.node.is_missing() => Vec::new(),
            TagStyle::Sethvargo => lookuper_prefixes(solver, options, &mut Vec::new()),
            TagStyle::Kelseyhightower => {
                let with_separator =
                    |prefix: String| if prefix.is_empty() { prefix } else { prefix.to_uppercase() + "_" };
                strings(solver, options, derivation).into_iter().map(with_separator).collect()
            }
            _ => {
                let tag = option_strings(solver, options, "TagName", derivation).into_iter().find(|tag| tag != HOLE);
                rules.tag = tag.unwrap_or(rules.tag);
                rules.names_untagged_fields = names_untagged_fields(solver.libraries, self.site);
                option_strings(solver, options, "Prefix", derivation)
            }
        };
        if prefixes.is_empty() {
            prefixes.push(String::new());
        }
        // cleanenv also fills the struct from a file, by other tags.
        let reads_file = self.site.callee.identifier() == "ReadConfig";
        let mut found = Vec::new();
        for prefix in prefixes {
            let Some(ty) = ty else {
                let key = format!("{}{HOLE}", prefix.trim_end_matches(HOLE));
                found.push(SettingRead::of_variable(self.site.place, key, TAG_LIBRARY));
                continue;
            };
            for (place, field) in self.fields(&KeyRules { prefix, ..rules.clone() }, ty, derivation.rule) {
                let mut read = SettingRead::of_variable(place, field.key, TAG_LIBRARY);
                read.lookup.variables.extend(field.alternative.filter(|name| *name != read.key));
                read.lookup.has_fallback = field.has_default || reads_file;
                found.push(read);
            }
        }
        found
    }

    fn viper_reads(
        &mut self,
        registries: &Registries,
        ty: Option<&Symbol<'g>>,
        start: &Derivation,
    ) -> Vec<SettingRead> {
        let has_key = self.site.callee.identifier() == "UnmarshalKey";
        let mut rules = KeyRules::new(self.style, String::new());
        rules.tag = decoder_tag(&mut self.solver, if has_key { 2 } else { 1 }).unwrap_or(rules.tag);
        let sections = if has_key {
            self.solver.strings(self.options, start.clone(), SearchOptions::REPORT_AT_CALLER)
        } else {
            vec![(HOLE.to_owned(), start.clone())]
        };
        let target = self.solver.argument(self.solver.root, u8::from(has_key));
        // The keys of a list's elements are not keys of settings.
        let ty = if self.solver.node(target).class == TypeClass::List { None } else { ty };
        let mut found = Vec::new();
        for (section, derivation) in sections {
            for receiver in receivers(&mut self.solver, &derivation) {
                let key = format!("{}{section}", receiver.section);
                if has_key || ty.is_none() {
                    let place =
                        if section == HOLE { self.site.place } else { self.solver.place(self.site.place, &derivation) };
                    let lookup = registries.lookup(&receiver, &key);
                    let lookup = SettingLookup { reads_section: ty.is_none(), needs_file_key: false, ..lookup };
                    found.push(SettingRead { place, key: key.clone(), library: VIPER, lookup });
                }
                let Some(ty) = ty else { continue };
                let prefix = if has_key { format!("{key}.") } else { receiver.section.clone() };
                for (place, field) in self.fields(&KeyRules { prefix, ..rules.clone() }, ty, derivation.rule) {
                    let mut lookup = registries.lookup(&receiver, &field.key);
                    if has_key {
                        // viper takes the section whole from a file or a default, and asks for none of its variables.
                        (lookup.variables, lookup.unreplaced_variables) = (Vec::new(), Vec::new());
                    }
                    found.push(SettingRead { place, key: field.key, library: VIPER, lookup });
                }
            }
        }
        found
    }
}
