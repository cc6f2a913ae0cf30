//! The method sets of the types that a file or a dependency declares ([`FileTypes`]), from which follows which types
//! satisfy which interfaces.

use serde::{Deserialize, Serialize};

use super::SymbolId;

/// One entry of a [`MethodSet`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Method {
    /// The method's name. An unexported name is qualified by its package path, as in `net/http.close`.
    pub key: String,
    /// The method's type, as a [type tree](super::type_tree).
    pub signature: String,
    /// The method's declaration, which belongs to an embedded type if the method is promoted.
    pub declared: SymbolId,
    /// The method is in the method set of `*T`, but not in that of `T`.
    pub pointer_only: bool,
    /// The method is declared by an interface, and so has no body.
    pub r#abstract: bool,
    /// For a struct's abstract method, the embedded interface that it is promoted from. Empty if that is not known.
    pub embedded: SymbolId,
}

impl Method {
    /// Returns the method's name without any package path.
    pub fn name(&self) -> &str {
        self.key.rsplit('.').next().unwrap_or(&self.key)
    }
}

/// The methods of a declared type (of both `T` and `*T`) or of the interface at a call site, with the other properties
/// that decide which interfaces a type implements.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct MethodSet {
    /// Empty for an unnamed type.
    pub id: SymbolId,
    /// The type is an interface.
    pub interface: bool,
    /// The type has type parameters.
    pub generic: bool,
    /// The type embeds an unresolved type, so `methods` may be incomplete.
    pub open: bool,
    /// The set comes from the syntax tier, not from the type checker.
    pub unproved: bool,
    /// For an interface, it admits only comparable types. For a concrete type, the type is comparable.
    pub comparable: bool,
    /// The [type tree](super::type_tree) of a concrete type's underlying type, or just `struct` for any struct.
    pub underlying: String,
    pub methods: Vec<Method>,
    /// The unions of a constraint, such as `~int | string`. A type must be in every union. Each term is a type tree,
    /// with a leading `~` if the source has one.
    pub unions: Vec<Vec<String>>,
}

impl MethodSet {
    /// Returns the method whose [`Method::key`] is `key`.
    pub fn method(&self, key: &str) -> Option<&Method> {
        self.methods.iter().find(|method| method.key == key)
    }

    /// Returns the method whose declaration has the symbol id `id`.
    pub fn method_declared_as(&self, id: &str) -> Option<&Method> {
        self.methods.iter().find(|method| *method.declared == *id)
    }
}

/// The method sets and aliases that one file or one dependency declares.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FileTypes {
    /// If test files add methods to a type, the type has a second set, in a test file. The set of an unnamed struct has
    /// an empty id.
    pub sets: Vec<MethodSet>,
    /// Pairs of an alias and the named type that it denotes: `A` and `T` for `type A = T`.
    pub aliases: Vec<(SymbolId, SymbolId)>,
    /// The method sets of aliases of instantiations (`type A = List[int]`) and of unnamed types, under the ids of the
    /// aliases.
    pub alias_sets: Vec<MethodSet>,
}
