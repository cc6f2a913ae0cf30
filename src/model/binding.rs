//! A claim about a repository, as a `gograph.binding.v1` document.

use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Digest, Mode, Reason, below};

pub const BINDING_SCHEMA: &str = "gograph.binding.v1";
pub const MAX_BINDING_SIZE: usize = 1 << 20;
const GO: &str = "go";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Predicate {
    SymbolExists,
    PackageImports,
    CallEdgeExists,
    TypeImplements,
    ImportsOnlyFrom,
    CallersOnlyFrom,
    CallArgConstant,
}

impl Predicate {
    /// The kind of its subject, and of its object if it has one.
    pub fn kind(self) -> ReferenceKind {
        if matches!(self, Self::PackageImports | Self::ImportsOnlyFrom) {
            ReferenceKind::Package
        } else {
            ReferenceKind::Symbol
        }
    }

    pub fn needs(self) -> Mode {
        if self == Self::SymbolExists || self.kind() == ReferenceKind::Package { Mode::Ast } else { Mode::Precise }
    }

    /// Whether it speaks of every site, and not of one thing's existence.
    pub fn is_universal(self) -> bool {
        matches!(self, Self::ImportsOnlyFrom | Self::CallersOnlyFrom | Self::CallArgConstant)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReferenceKind {
    Symbol,
    Package,
    File,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reference {
    pub language: String,
    pub kind: ReferenceKind,
    pub id: String,
}

impl Reference {
    pub fn new(kind: ReferenceKind, id: &str) -> Self {
        Self { language: GO.to_owned(), kind, id: id.to_owned() }
    }

    /// As an entry of `allow`.
    pub fn covers(&self, package: &str, file: &str) -> bool {
        match (self.kind, self.id.strip_suffix("/...")) {
            (ReferenceKind::File, _) => self.id == file,
            (_, Some(prefix)) => !prefix.is_empty() && below(package, prefix).is_some(),
            (_, None) => self.id == package,
        }
    }
}

/// Its fields are in canonical order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Binding<P = Predicate> {
    pub schema_version: String,
    pub predicate: P,
    pub subject: Reference,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<Reference>,
    pub required_precision: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<Vec<Reference>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forbidden_values: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub include_tests: Option<bool>,
}

/// Why a binding is not evaluated.
#[derive(Debug)]
pub struct Refusal {
    pub reason: Reason,
    pub message: String,
}

impl Refusal {
    pub fn invalid(message: impl ToString) -> Self {
        Self { reason: Reason::InvalidRequest, message: message.to_string() }
    }
}

/// serde also takes null for an absent field, an array for an object, and an object for a word.
fn has_plain_form(document: &Value) -> bool {
    let is_reference = |value: &Value| value.as_object().is_some_and(|fields| fields.values().all(Value::is_string));
    let is_plain = |(key, value): (&String, &Value)| match (key.as_str(), value) {
        ("subject" | "object", _) => is_reference(value),
        ("allow", Value::Array(entries)) => entries.iter().all(is_reference),
        _ => !value.is_null() && !value.is_object(),
    };
    document.as_object().is_some_and(|fields| fields.iter().all(is_plain))
}

impl Binding {
    pub fn decode(text: &str) -> Result<Self, Refusal> {
        if text.len() > MAX_BINDING_SIZE {
            return Err(Refusal::invalid(format!("the binding is larger than {} MiB", MAX_BINDING_SIZE >> 20)));
        }
        let loose: Binding<String> = serde_json::from_str(text).map_err(Refusal::invalid)?;
        if !has_plain_form(&serde_json::from_str(text).map_err(Refusal::invalid)?) {
            return Err(Refusal::invalid("a binding and its references are objects, and no value is null"));
        }
        let unsupported = |error: serde::de::value::Error| Refusal {
            reason: Reason::UnsupportedPredicate,
            message: error.to_string(),
        };
        has_schema(&loose.schema_version)?;
        Predicate::deserialize(StrDeserializer::new(&loose.predicate)).map_err(unsupported)?;
        serde_json::from_str::<Self>(text).map_err(Refusal::invalid)?.checked()
    }

    /// Refuses the fields that its predicate does not take, and the lack of those that it needs.
    pub fn checked(self) -> Result<Self, Refusal> {
        has_schema(&self.schema_version)?;
        let (predicate, allow) = (self.predicate, self.allow.as_deref().unwrap_or_default());
        let ends = || [&self.subject].into_iter().chain(&self.object);
        if let Some(foreign) = ends().chain(allow).find(|reference| reference.language != GO) {
            let message = format!("the language is `{}`, and only `{GO}` is known", foreign.language);
            return Err(Refusal { reason: Reason::UnsupportedLanguage, message });
        }
        let of_arguments = predicate == Predicate::CallArgConstant;
        let has_object = !predicate.is_universal() && predicate != Predicate::SymbolExists;
        for (field, is_given, is_taken, is_needed) in [
            ("object", self.object.is_some(), has_object, true),
            ("allow", self.allow.is_some(), predicate.is_universal() && !of_arguments, true),
            ("argument", self.argument.is_some(), of_arguments, true),
            ("forbidden_values", self.forbidden_values.is_some(), of_arguments, false),
            ("include_tests", self.include_tests.is_some(), predicate.is_universal(), false),
        ] {
            if is_given != is_taken && (is_given || is_needed) {
                let verb = if is_given { "does not take" } else { "needs" };
                return Err(Refusal::invalid(format!("this predicate {verb} `{field}`")));
            }
        }
        let is_rooted = |file: &Reference| file.id.split('/').all(|part| !["", ".", ".."].contains(&part));
        let fault = match predicate.kind() {
            _ if ends().chain(allow).any(|reference| reference.id.is_empty()) => "an id is empty",
            ReferenceKind::Package if ends().any(|end| end.kind != ReferenceKind::Package) => {
                "this predicate is about references of kind `package`"
            }
            ReferenceKind::Symbol if ends().any(|end| end.kind != ReferenceKind::Symbol) => {
                "this predicate is about references of kind `symbol`"
            }
            _ if ends().any(|end| end.id.contains("...") || end.id.ends_with('*')) => {
                "a subject or an object is one id, and no pattern"
            }
            _ if allow.iter().any(|entry| entry.kind == ReferenceKind::Symbol) => "`allow` holds packages and files",
            _ if !allow.iter().filter(|entry| entry.kind == ReferenceKind::File).all(is_rooted) => {
                "a file in `allow` is a path from the root, with `/` and without `.` or `..`"
            }
            _ if predicate.needs() == Mode::Precise && self.required_precision == Mode::Ast => {
                "this predicate needs `required_precision` to be `precise`"
            }
            _ => return Ok(self),
        };
        Err(Refusal::invalid(fault))
    }

    pub fn fingerprint(&self) -> Digest {
        Digest::of_bytes((serde_json::to_string(self).unwrap_or_default() + "\n").as_bytes())
    }
}

fn has_schema(version: &str) -> Result<(), Refusal> {
    let refusal = || Refusal::invalid(format!("`schema_version` must be `{BINDING_SCHEMA}`"));
    (version == BINDING_SCHEMA).then_some(()).ok_or_else(refusal)
}
