//! The arguments that `gosight path` and `gosight workspace path` share. Both search for call chains between two
//! symbols.

use clap::Args;

use super::{Failure, QueryContext};
use crate::graph::implements;
use crate::model::{DeclKind, SymbolId};

// The constraints on the call chains to find. A doc comment here would become the help of the commands.
#[derive(Args)]
pub struct PathConstraints {
    /// Pass through, in order
    #[arg(long, value_name = "SYMBOL")]
    pub via: Vec<String>,
    /// Symbol, file or package
    #[arg(long, value_name = "SYMBOL")]
    pub avoid: Vec<String>,
    /// Most other chains
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=20))]
    pub alternatives: u8,
}

/// Resolves an argument that names a point of a call chain. Returns the ids of its symbols, and its display name.
///
/// A type, file or package resolves to its functions and methods, or to all its declarations if it has no function or
/// method. An interface also resolves to the methods that it gets by embedding.
pub fn resolve_waypoint(ctx: &QueryContext, query: &str) -> Result<(Vec<SymbolId>, String), Failure> {
    let (mut symbols, name) = ctx.resolver.expand(query)?;
    let mut ids: Vec<SymbolId> = Vec::new();
    // Comparing the names rules out a file or package whose first declaration happens to be an interface.
    if let Some(first) = symbols.first()
        && first.kind == DeclKind::Interface
        && ctx.name(first) == name
    {
        for method_set in implements::method_sets_of(ctx.graph, first)? {
            ids.extend(method_set.methods.into_iter().map(|method| method.declared));
        }
    }
    if !ids.is_empty() || symbols.iter().any(|symbol| symbol.kind.is_callable()) {
        symbols.retain(|symbol| symbol.kind.is_callable());
    }
    ids.extend(symbols.into_iter().map(|symbol| symbol.id));
    Ok((ids, name))
}
