//! Resolves references as far as scopes, imports and declared types allow.
//!
//! It knows nothing of dependencies but their import paths, and infers no type
//! arguments. So it takes a conversion to a dependency's type for a call, and a
//! selection on a value whose type it cannot tell is recorded by name alone, to
//! match every member of that name. It misses the fields of such a value's
//! literals, and takes a name that a dot import brings from a dependency for the
//! package's own.

mod calls;
mod expressions;
mod lower;
mod members;
mod scope;
mod statements;
mod ty;
mod walker;

use super::parse::{Depth, parse};
use super::source::Source;
use crate::model::{Pos, Types, Uses};

pub use scope::{PackageInput, Universe};

#[derive(Debug, Default)]
pub struct Resolved {
    pub uses: Uses,
    pub types: Types,
    pub error: Option<Pos>,
}

/// Resolves file number `file` of a package of the universe.
pub fn resolve(universe: &Universe, package: usize, file: usize, text: &[u8]) -> Resolved {
    let source = Source::new(text);
    let parsed = parse(&source, Depth::Everything);
    let at = ty::FileRef { package, file };
    let ids = universe.ids(at, &source, &parsed);
    let mut out = walker::Output::default();
    for piece in &parsed.pieces {
        walker::Walker::new(universe, lower::Lower::new(piece, at, &ids), &mut out).file();
    }
    let (uses, types) = out.finish();
    Resolved { uses, types, error: parsed.error }
}
