//! Turns a SCIP symbol into a name of the form that gosight gives Go's declarations, so that lookups work alike.

use scip::types::Descriptor;
use scip::types::descriptor::Suffix;

use crate::model::DeclKind;

/// The name of a declaration within its document.
pub struct Name {
    /// `f`, `T`, `(T).method`, `T.field`, or `f/inner` for what a function declares.
    pub text: String,
    pub kind: DeclKind,
    /// The last part of the name.
    pub identifier: String,
    /// The type that has the declaration as a member, if one has.
    pub owner: Option<String>,
}

/// Replaces the characters that have a meaning in a symbol's id, as the `#` of JavaScript's private names has.
fn plain(descriptor: &Descriptor) -> String {
    descriptor.name.replace(['/', '@', '#', '(', ')', '[', ']', '*', ':', '.'], "_")
}

impl Name {
    /// Returns `None` for a local, a parameter, a module, and a symbol that does not parse.
    pub fn of(symbol: &str) -> Option<Self> {
        let suffix = |descriptor: &Descriptor| descriptor.suffix.enum_value_or_default();
        let mut descriptors = scip::symbol::parse_symbol(symbol).ok()?.descriptors;
        descriptors.retain(|descriptor| !matches!(suffix(descriptor), Suffix::Namespace | Suffix::Package));
        // rust-analyzer writes a method as `impl#[Type][Trait]method().`
        if let [block, ty, ..] = &mut descriptors[..]
            && block.name == "impl"
            && suffix(ty) == Suffix::TypeParameter
        {
            block.name = ty.name.clone();
        }
        let last = descriptors.pop()?;
        descriptors.retain(|descriptor| suffix(descriptor) != Suffix::TypeParameter);
        let parent = descriptors.last().map(suffix);
        let kind = match (suffix(&last), parent) {
            // scip-python's name for a module.
            (Suffix::Meta, None) if last.name == "__init__" => return None,
            (Suffix::Type, _) => DeclKind::Type,
            (Suffix::Method, Some(Suffix::Type)) => DeclKind::Method,
            (Suffix::Method | Suffix::Macro, _) => DeclKind::Function,
            (Suffix::Term | Suffix::Meta, Some(Suffix::Type)) => DeclKind::Field,
            (Suffix::Term | Suffix::Meta, _) => DeclKind::Variable,
            _ => return None,
        };
        let separator = |parent: &Descriptor| if suffix(parent) == Suffix::Method { "/" } else { "." };
        let prefix: String = descriptors.iter().map(|parent| plain(parent) + separator(parent)).collect();
        let identifier = plain(&last);
        let stem = identifier.trim_end_matches(|last: char| last.is_ascii_digit());
        let text = match kind {
            // scip-typescript numbers the properties of object literals: `buy0:` is the first that is named `buy`.
            DeclKind::Variable if suffix(&last) == Suffix::Meta && stem.len() < identifier.len() => {
                format!("{prefix}{stem}#{}", &identifier[stem.len()..])
            }
            DeclKind::Method => format!("({}).{identifier}", prefix.trim_end_matches('.')),
            _ => format!("{prefix}{identifier}"),
        };
        let owner = if parent == Some(Suffix::Type) { descriptors.last().map(plain) } else { None };
        Some(Self { text, kind, identifier, owner })
    }
}
