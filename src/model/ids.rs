//! The names of packages and symbols, source positions, and helpers for Go identifiers and slash-separated paths.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

macro_rules! string_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(Arc<str>);

        impl<T: Into<Arc<str>>> From<T> for $name {
            fn from(text: T) -> Self {
                Self(text.into())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

string_id! {
    /// A package path, such as `net/http`.
    ///
    /// It is not always the path that an import spells: see [`Package::import_path`](super::Package::import_path). The
    /// external tests of a package have its path followed by `_test`.
    PackageId
}

string_id! {
    /// The name by which gosight identifies a declaration: a [`PackageId`], `::` and a name within the package.
    ///
    /// - `pkg::F` is a package-level function, type, variable or constant.
    /// - `pkg::(*T).M` and `pkg::(T).M` are methods, of concrete types and of interfaces alike.
    /// - `pkg::T.f` is a field.
    /// - `pkg::F/T` is a type declared inside `F`. A second type of that name in `F` is `pkg::F/T#2`.
    /// - `pkg::F/interface` is an unnamed interface in the declaration of `F`.
    /// - `pkg::init@a.go` and `pkg::_@a.go` are an `init` function and a blank declaration in the file a.go.
    SymbolId
}

impl SymbolId {
    pub fn new(package: &str, name: &str) -> Self {
        [package, "::", name].concat().into()
    }

    /// Returns the parts before and after `::`. This is several times faster than `split_once` with a string.
    fn package_and_name(&self) -> Option<(&str, &str)> {
        let bytes = self.as_bytes();
        let colon = memchr::memchr_iter(b':', bytes).find(|&colon| bytes.get(colon + 1) == Some(&b':'))?;
        Some((&self[..colon], &self[colon + 2..]))
    }

    /// Returns the part before `::`, or the whole id if it is not qualified.
    pub fn package(&self) -> &str {
        self.package_and_name().map_or(self, |(package, _)| package)
    }

    /// Returns the part after `::`, such as `(*T).M`, or the whole id if it is not qualified.
    pub fn name(&self) -> &str {
        self.package_and_name().map_or(self, |(_, name)| name)
    }

    /// Returns the Go identifier that declares the symbol: `M` for `pkg::(*T).M`.
    pub fn identifier(&self) -> &str {
        identifier(self.name())
    }

    /// Reports whether the id has a package. The syntax tier, which has no type checker, may know a field or method
    /// only by its bare name.
    pub fn is_qualified(&self) -> bool {
        self.package_and_name().is_some()
    }

    /// Reports whether the symbol is, or is a member of, a type declared in a function or an unnamed interface.
    pub fn is_local(&self) -> bool {
        self.name().contains('/')
    }

    /// Reports whether the name has a dot, as those of fields and methods do. It is also true for `init@a.go`, and for
    /// a type declared inside a method.
    pub fn is_member_name(&self) -> bool {
        self.name().contains('.')
    }

    /// Reports whether the symbol is an `init` function or a blank declaration, or is declared inside one. A package
    /// may have many of these, so their ids include the file name: `init@main.go`.
    pub fn has_file_in_name(&self) -> bool {
        self.name().contains('@')
    }

    /// Reports whether the symbol is an `init` function or a blank declaration, which no code can refer to.
    pub fn is_init_or_blank(&self) -> bool {
        self.has_file_in_name() && !self.is_local()
    }

    /// Reports whether the symbol is an `init` function, or is declared inside one.
    pub fn is_in_init(&self) -> bool {
        self.name().starts_with("init@")
    }

    /// Reports whether the symbol is a declaration named `_`, or is declared inside one.
    pub fn is_in_blank(&self) -> bool {
        self.name().starts_with("_@")
    }

    pub fn has_pointer_receiver(&self) -> bool {
        self.name().starts_with("(*")
    }

    /// Reports whether the symbol is predeclared by the language, as `error` is.
    pub fn is_builtin(&self) -> bool {
        self.package() == "builtin"
    }

    /// Returns a method's receiver type without any star: `pkg::T` for `pkg::(*T).M`. Returns `None` for other symbols.
    pub fn receiver(&self) -> Option<Self> {
        let (receiver, method) = self.name().strip_prefix('(')?.rsplit_once(").")?;
        if method.contains('/') {
            // The symbol is declared inside the method.
            return None;
        }
        Some(Self::new(self.package(), receiver.trim_start_matches('*')))
    }

    /// Returns the id that a method has if its receiver is no pointer: `pkg::(T).M` for `pkg::(*T).M`. Returns any other
    /// id unchanged.
    pub fn without_pointer(&self) -> Self {
        if self.name().contains('*') { self.replace("(*", "(").into() } else { self.clone() }
    }

    /// Returns the type that declares a method or a field: `pkg::T` for `pkg::T.f`. Returns `None` if the name has no
    /// dot. For any other name with a dot, such as `init@a.go`, the result names no type.
    pub fn owner(&self) -> Option<Self> {
        self.receiver().or_else(|| Some(Self::new(self.package(), self.name().rsplit_once('.')?.0)))
    }

    /// Reports whether another package can write the name. For `T.M`, both `T` and `M` must be exported. A local name
    /// is never exported.
    pub fn has_exported_name(&self) -> bool {
        !self.is_local() && self.short_name().split('.').all(is_exported)
    }

    /// Returns the name as people write it: `T.M` for `pkg::(*T).M`.
    pub fn short_name(&self) -> String {
        self.name().replace(['(', ')', '*'], "")
    }
}

/// Returns the Go identifier in a [`SymbolId::name`]: `M` for `(*T).M`, `T` for `F/T#2` and `init` for `init@a.go`.
pub fn identifier(name: &str) -> &str {
    let last = name.rsplit('/').next().unwrap_or(name).trim_start_matches('(');
    let member = match (last.split_once('@'), last.rsplit_once(')').and_then(|(_, rest)| rest.strip_prefix('.'))) {
        (_, Some(method)) => method,
        (Some((before_file, _)), None) => before_file,
        (None, None) => last.rsplit('.').next().unwrap_or(last),
    };
    member.split('#').next().unwrap_or(member)
}

pub fn is_exported(identifier: &str) -> bool {
    identifier.chars().next().is_some_and(char::is_uppercase)
}

/// Reports whether a package path has an `internal` element.
pub fn is_internal(package: &str) -> bool {
    package.split('/').any(|part| part == "internal")
}

/// Reports whether a function's name has a prefix such as `Test` by the rule of `go test`, which allows no lower-case
/// letter after the prefix: `TestGet` has it, and `Testify` does not.
pub fn has_test_prefix(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

/// Reports whether the first element of a package path has a dot, which is never so in the standard library.
pub fn has_domain(package: &str) -> bool {
    package.split('/').next().is_some_and(|first| first.contains('.'))
}

/// Reports whether Go's rule for `internal` folders lets `importer` import `package`.
pub fn may_import(importer: &str, package: &str) -> bool {
    let parts: Vec<_> = package.split('/').collect();
    let Some(last_internal) = parts.iter().rposition(|part| *part == "internal") else { return true };
    let parent = parts[..last_internal].join("/");
    if parent.is_empty() {
        // A top-level `internal` belongs to the standard library.
        return !has_domain(importer);
    }
    relative_to(importer.trim_end_matches("_test"), &parent).is_some()
}

/// A position in a file. Both numbers count from 1, the column is in bytes, and `//line` directives are ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pos {
    pub line: u32,
    pub column: u32,
}

impl Pos {
    pub const START: Self = Self { line: 1, column: 1 };
}

/// Returns the folder of a slash-separated path. The root folder is the empty string.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Returns the last element of a slash-separated path.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Joins two slash-separated paths, either of which may be empty.
pub fn join_path(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() { [folder, name].concat() } else { [folder, "/", name].concat() }
}

/// Returns `path` relative to `folder`, which is the empty string if they are equal. Returns `None` if `path` is
/// outside `folder`.
pub fn relative_to<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    let rest = if folder.is_empty() || rest.is_empty() { rest } else { rest.strip_prefix('/')? };
    if rest == ".." || rest.starts_with("../") {
        return None;
    }
    Some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_and_receivers() {
        for (name, identifier, receiver) in [
            ("Check", "Check", None),
            ("(*Store).Get", "Get", Some("Store")),
            ("Store.items", "items", None),
            ("(*Store).Get/local#2", "local", None),
            ("((*Store).Get/interface).M", "M", Some("(*Store).Get/interface")),
            ("init@a.go#2", "init", None),
            ("init@a.go/local.field", "field", None),
        ] {
            let id = SymbolId::new("example.com/m", name);
            assert_eq!(id.identifier(), identifier);
            assert_eq!(id.receiver().as_ref().map(SymbolId::name), receiver);
        }
    }
}
