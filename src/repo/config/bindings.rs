//! The bindings that gosight.toml saves. They may be written in full, or with ids for references.

use serde::Deserialize;
use toml::Spanned;

use super::{Fault, File};
use crate::model::{BINDING_SCHEMA, Binding, Level, Mode, Predicate, Reference, ReferenceKind};

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected an id, or a table with `language`, `kind` and `id`")]
enum Named {
    Id(String),
    Full(Reference),
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[bindings]]")]
pub(super) struct Written {
    name: Option<String>,
    /// Why the rule is there, for whoever breaks it.
    message: Option<String>,
    level: Option<Level>,
    schema_version: Option<String>,
    predicate: Predicate,
    subject: Named,
    object: Option<Named>,
    required_precision: Option<Mode>,
    allow: Option<Vec<Named>>,
    argument: Option<u32>,
    forbidden_values: Option<Vec<String>>,
    include_tests: Option<bool>,
}

pub struct SavedBinding {
    pub name: String,
    pub message: Option<String>,
    pub level: Option<Level>,
    pub line: u32,
    pub binding: Binding,
}

impl Named {
    fn reference(self, kind: ReferenceKind) -> Reference {
        match self {
            Self::Id(id) => Reference::new(kind, &id),
            Self::Full(reference) => reference,
        }
    }

    /// The path of a package may end in `.go` too, so such an id stands for both.
    fn allowed(self) -> impl Iterator<Item = Reference> {
        let is_file = matches!(&self, Self::Id(id) if id.ends_with(".go"));
        let file = is_file.then(|| self.clone().reference(ReferenceKind::File));
        file.into_iter().chain([self.reference(ReferenceKind::Package)])
    }
}

pub(super) fn saved(file: &File, written: &Spanned<Written>) -> Result<SavedBinding, Fault> {
    let (line, written) = (file.line_at(written.span().start), written.get_ref().clone());
    let kind = written.predicate.kind();
    let binding = Binding {
        schema_version: written.schema_version.unwrap_or_else(|| BINDING_SCHEMA.to_owned()),
        predicate: written.predicate,
        subject: written.subject.reference(kind),
        object: written.object.map(|object| object.reference(kind)),
        required_precision: written.required_precision.unwrap_or(written.predicate.needs()),
        allow: written.allow.map(|allow| allow.into_iter().flat_map(Named::allowed).collect()),
        argument: written.argument,
        forbidden_values: written.forbidden_values,
        include_tests: written.include_tests,
    };
    let binding = binding.checked().map_err(|refusal| file.fault(line, refusal.message))?;
    let name = written.name.unwrap_or_else(|| binding.subject.id.clone());
    Ok(SavedBinding { name, message: written.message, level: written.level, line, binding })
}
