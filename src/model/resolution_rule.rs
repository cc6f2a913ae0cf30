//! The rules by which a result is derived, and how far each can be trusted.

use serde::{Deserialize, Serialize};

/// How a reference or a call edge was resolved, which says how far it can be trusted.
///
/// `Static` and `Devirtualized` edges are exact: the type checker proved them. All other edges are only possible.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResolutionRule {
    /// The type checker resolved the name to the target. An interface call is a static call of the interface's method.
    #[default]
    Static,
    /// An interface call whose receiver is proved to have one concrete type, as in `var w io.Writer = f; w.Write(b)`.
    Devirtualized,
    /// The syntax tier found the name in the scope of its own package: `F()`.
    SyntaxPackage,
    /// The syntax tier followed an import: `pkg.F()`.
    SyntaxImport,
    /// The syntax tier inferred the receiver's type from declarations: `x.M()` after `var x T`.
    SyntaxReceiver,
    /// The target is named but not known to be called, or the edge goes to a vendored or cached copy of the target.
    Reference,
    /// The target is a method of a type that implements the interface at the call site.
    Interface,
    /// The target, or a value that has it as a method, is passed to a dependency that may call it:
    /// `sort.Slice(s, less)`.
    Callback,
    /// The target is used as a value somewhere, and has the signature of the function value that is called.
    FuncValue,
    /// The syntax tier does not know the type of `x` in `x.M`, and the target is some member named `M`.
    SyntaxName,
}

impl ResolutionRule {
    /// Returns the weaker of two rules. The variants are declared from the strongest to the weakest.
    pub fn weaker(self, other: Self) -> Self {
        self.max(other)
    }

    /// Returns the rule of a fact with rule `self` that was reached through an edge with rule `other`.
    ///
    /// An exact edge changes nothing. So unlike [`Self::weaker`], this never turns `Static` into `Devirtualized`.
    pub fn reached_through(self, other: Self) -> Self {
        if other.is_exact() { self } else { self.weaker(other) }
    }

    /// Reports whether the type checker proved the edge.
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Static | Self::Devirtualized)
    }

    /// Returns a score from 0 to 1, which is 1 for an exact rule.
    ///
    /// For a syntax rule it is the measured agreement with the type checker (docs/accuracy.md), capped at 0.99. For the
    /// remaining rules it is only a rank, not a probability.
    pub fn confidence(self) -> f64 {
        match self {
            Self::Static | Self::Devirtualized => 1.0,
            Self::SyntaxPackage | Self::SyntaxReceiver => 0.99,
            Self::SyntaxImport => 0.95,
            Self::SyntaxName => 0.06,
            Self::Reference | Self::Interface => 0.5,
            Self::Callback | Self::FuncValue => 0.25,
        }
    }
}
