//! Derives the keys of settings from the fields of a struct, by the rules of each library that fills structs.

use crate::dataflow::backward::HOLE;
use crate::dataflow::program::NodeId;
use crate::graph::Symbol;
use crate::model::{Budget, Decl, SymbolId, is_exported};
use crate::services::Service;
use crate::services::libraries::TagStyle;
use crate::services::structs::tag_value;

/// How one call names settings.
#[derive(Clone)]
pub struct KeyRules {
    pub style: TagStyle,
    /// What every key starts with, including the separator.
    pub prefix: String,
    /// The key of the tag that names a setting.
    pub tag: String,
    /// caarlos0/env's `UseFieldNameByDefault`.
    pub names_untagged_fields: bool,
}

/// A field that is filled from one setting.
pub struct FieldKey<'g> {
    pub field: Symbol<'g>,
    pub key: String,
    /// The variable that is read if `key` is not set.
    pub alternative: Option<String>,
    pub has_default: bool,
}

/// What a library does with one field.
#[derive(Default)]
struct FieldPlan {
    /// The field's own keys, without the prefix.
    keys: Vec<String>,
    /// What the fields of a nested struct add to the prefix. `None` if they are not filled.
    inner_prefix: Option<String>,
    alternative: Option<String>,
    has_default: bool,
}

impl KeyRules {
    pub fn new(style: TagStyle, prefix: String) -> Self {
        let tag = match style {
            TagStyle::Mapstructure => "mapstructure",
            TagStyle::Kelseyhightower => "envconfig",
            TagStyle::Caarlos0 | TagStyle::Cleanenv | TagStyle::Sethvargo => "env",
        };
        Self { style, prefix, tag: tag.to_owned(), names_untagged_fields: false }
    }

    /// Returns the keys of a struct's fields, at any depth. `call` is the call that fills the struct.
    pub fn keys_of<'g>(&self, service: &Service<'g>, ty: &Symbol<'g>, call: NodeId) -> Vec<FieldKey<'g>> {
        let mut found = Vec::new();
        let mut pending = vec![(vec![ty.clone()], self.prefix.clone())];
        let mut steps = 0;
        while let Some((owners, prefix)) = pending.pop() {
            for field in owners.last().map(|owner| service.fields_of(owner)).unwrap_or_default() {
                steps += 1;
                if !service.is_within_budget(Budget::ValueSteps, steps, call) {
                    return found;
                }
                let Some(decl) = field.decl else { continue };
                // mapstructure reaches the exported fields of an embedded struct whose own name is not exported.
                let is_reached =
                    is_exported(decl.identifier()) || decl.embedded && self.style == TagStyle::Mapstructure;
                if !is_reached {
                    continue;
                }
                let inner = service.struct_of_field(&field).filter(|inner| !self.decodes_itself(service, &inner.id));
                let plan = self.plan(decl, inner.is_some());
                for key in plan.keys {
                    let (field, alternative) = (field.clone(), plan.alternative.clone());
                    found.push(FieldKey {
                        field,
                        key: format!("{prefix}{key}"),
                        alternative,
                        has_default: plan.has_default,
                    });
                }
                if let Some((inner, addition)) = inner.zip(plan.inner_prefix)
                    && owners.iter().all(|owner| owner.id != inner.id)
                {
                    pending.push(([&owners[..], &[inner]].concat(), format!("{prefix}{addition}")));
                }
            }
        }
        found
    }

    /// Reports whether a struct has a method by which the library parses it from one value.
    fn decodes_itself(&self, service: &Service, ty: &SymbolId) -> bool {
        let methods = ["Decode", "Set", "UnmarshalText", "UnmarshalBinary"].into_iter();
        let mut ids = methods.flat_map(|method| ["", "*"].map(|star| format!("({star}{}).{method}", ty.name())));
        self.style == TagStyle::Kelseyhightower
            && ids.any(|name| service.symbol(&SymbolId::new(ty.package(), &name)).decl.is_some())
    }

    /// `has_struct` says that the field holds a struct of the repository, or a list of such structs.
    fn plan(&self, decl: &Decl, has_struct: bool) -> FieldPlan {
        let tag = |key: &str| tag_value(&decl.tag, key);
        let value = tag(&self.tag).unwrap_or_default();
        let (name, options) = value.split_once(',').unwrap_or((value, ""));
        let option = |wanted: &str| options.split(',').find_map(|option| option.trim().strip_prefix(wanted));
        let is_list = decl.signature.trim_start_matches('*').starts_with('[');
        let is_nested = has_struct && !is_list;
        let own_key = |name: &str| if name.is_empty() { Vec::new() } else { vec![name.to_owned()] };
        match self.style {
            TagStyle::Mapstructure | TagStyle::Caarlos0 if name == "-" => FieldPlan::default(),
            TagStyle::Mapstructure => {
                let name = if name.is_empty() { decl.identifier().to_lowercase() } else { name.to_owned() };
                match (is_nested, option("squash").or(option("remain")).is_some()) {
                    (true, true) => FieldPlan { inner_prefix: Some(String::new()), ..FieldPlan::default() },
                    (true, false) => FieldPlan { inner_prefix: Some(format!("{name}.")), ..FieldPlan::default() },
                    (false, true) => FieldPlan { keys: own_key(HOLE), ..FieldPlan::default() },
                    (false, false) => FieldPlan { keys: vec![name], ..FieldPlan::default() },
                }
            }
            TagStyle::Caarlos0 => {
                let is_derived = name.is_empty() && self.names_untagged_fields && !has_struct;
                let prefix = tag("envPrefix").unwrap_or_default();
                // The elements of a list are numbered.
                let separator = if prefix.is_empty() || prefix.ends_with('_') { "" } else { "_" };
                FieldPlan {
                    keys: if is_derived { vec![upper_snake_case(decl.identifier())] } else { own_key(name) },
                    inner_prefix: Some(if is_list { format!("{prefix}{separator}{HOLE}_") } else { prefix.to_owned() }),
                    has_default: tag("envDefault").is_some(),
                    alternative: None,
                }
            }
            TagStyle::Cleanenv if is_nested => FieldPlan {
                inner_prefix: Some(tag("env-prefix").unwrap_or_default().to_owned()),
                ..FieldPlan::default()
            },
            TagStyle::Cleanenv => FieldPlan {
                keys: value.split(',').flat_map(own_key).collect(),
                has_default: tag("env-default").is_some(),
                ..FieldPlan::default()
            },
            TagStyle::Sethvargo => FieldPlan {
                keys: own_key(name.trim()),
                inner_prefix: if is_nested { Some(option("prefix=").unwrap_or_default().to_owned()) } else { None },
                has_default: option("default=").is_some(),
                alternative: None,
            },
            TagStyle::Kelseyhightower => envconfig_plan(decl, value, is_nested),
        }
    }
}

/// Returns what kelseyhightower/envconfig does with a field whose tag has `name`.
fn envconfig_plan(decl: &Decl, name: &str, is_nested: bool) -> FieldPlan {
    let is_true =
        |key| tag_value(&decl.tag, key).is_some_and(|value| ["true", "t", "1"].contains(&&*value.to_lowercase()));
    if is_true("ignored") {
        return FieldPlan::default();
    }
    let key = match name {
        "" if is_true("split_words") => upper_snake_case(decl.identifier()),
        "" => decl.identifier().to_uppercase(),
        _ => name.to_uppercase(),
    };
    if is_nested {
        let inner_prefix = Some(if decl.embedded { String::new() } else { format!("{key}_") });
        return FieldPlan { inner_prefix, ..FieldPlan::default() };
    }
    let alternative = if name.is_empty() { None } else { Some(key.clone()) };
    FieldPlan {
        keys: vec![key],
        inner_prefix: None,
        alternative,
        has_default: tag_value(&decl.tag, "default").is_some(),
    }
}

/// Returns `HTTP_PORT` for `HTTPPort`.
fn upper_snake_case(name: &str) -> String {
    let letters: Vec<_> = name.chars().collect();
    let mut result = String::new();
    for (index, letter) in letters.iter().enumerate() {
        if letter.is_uppercase()
            && index > 0
            && (!letters[index - 1].is_uppercase() || letters.get(index + 1).is_some_and(|next| next.is_lowercase()))
        {
            result.push('_');
        }
        result.extend(letter.to_uppercase());
    }
    result
}
