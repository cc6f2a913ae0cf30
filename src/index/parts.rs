//! Prepares the parts of one file for storage. A part is one encoded blob of facts: the file's outline (declarations),
//! its uses (references and calls), its types (method sets) or its flow graph. Mentions are prepared in `merge.rs`.
//!
//! The outline always comes from the syntax tier (tree-sitter). Uses and types come from the type checker, and the
//! syntax tier adds to them if the file's package has errors.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Error;
use crate::model::codec::{self, Packed};
use crate::model::{
    AddressTaken, Alias, Digest, FileCounts, FileTypes, FileUses, InterfaceRef, MethodSet, SignatureRef, SymbolRef,
    base_name,
};
use crate::oracle::FileFacts;
use crate::repo::Root;
use crate::store::PreparedPart;
use crate::syntax::{self, ParsedOutline};

/// Reads a file. Fails with [`Error::SourceChanged`] if the file cannot be read or no longer has the scanned `digest`.
pub fn read_unchanged(root: &Root, path: &str, digest: Digest) -> Result<Vec<u8>, Error> {
    match root.read(path) {
        Ok(bytes) if Digest::of_bytes(&bytes) == digest => Ok(bytes),
        _ => Err(Error::SourceChanged(path.to_owned())),
    }
}

/// A file's outline, ready to store, with the data about it that the rest of the refresh needs.
pub struct PreparedOutline {
    pub part: PreparedPart,
    /// The file's aliases of types of its own package.
    pub aliases: Vec<Alias>,
    /// A hash of the file's text without function bodies.
    pub declarations_hash: u64,
    pub counts: FileCounts,
}

/// Reads and parses the file at `path`, which must still have the given digest.
pub fn prepare_outline(root: &Root, path: &str, digest: Digest) -> Result<PreparedOutline, Error> {
    Ok(outline_of(path, &read_unchanged(root, path, digest)?))
}

pub fn outline_of(path: &str, text: &[u8]) -> PreparedOutline {
    let ParsedOutline { outline, aliases, declarations_hash, lines } = syntax::outline(base_name(path), text);
    let counts = FileCounts { lines, symbols: outline.decls.len() as u32, ..FileCounts::default() };
    PreparedOutline { part: PreparedPart::new(&outline), aliases, declarations_hash, counts }
}

/// A file's uses and types, ready to store.
pub struct PreparedUses {
    pub uses: PreparedPart,
    /// `None` if the file has no method sets and no aliases.
    pub types: Option<PreparedPart>,
    /// `None` unless the file passed the type checker.
    pub flow: Option<PreparedPart>,
    /// The number of references that spell their target's name.
    pub references: u32,
    /// The number of call sites.
    pub calls: u32,
}

/// Prepares uses and types for storage. `packed` holds their encodings if those exist already.
fn prepare(uses: &FileUses, types: &FileTypes, packed: Option<&FileFacts>) -> PreparedUses {
    let (packed_uses, packed_types) = match packed {
        Some(facts) => (facts.uses.clone(), facts.types.clone()),
        None => (codec::pack(uses), codec::pack(types)),
    };
    let has_types = !types.sets.is_empty() || !types.aliases.is_empty() || !types.alias_sets.is_empty();
    PreparedUses {
        uses: PreparedPart::already_packed(uses, packed_uses),
        types: if has_types { Some(PreparedPart::already_packed(types, packed_types)) } else { None },
        flow: packed.and_then(|facts| facts.flow.clone()).map(PreparedPart::without_postings),
        references: uses.refs.iter().filter(|row| row.role.is_spelled()).count() as u32,
        calls: uses.calls.len() as u32,
    }
}

/// Decodes a cached value, and treats damage as a cache miss.
pub fn unpack<T: serde::de::DeserializeOwned>(packed: &Packed) -> Result<T, Error> {
    codec::unpack(&packed.0).ok_or(Error::CacheMiss)
}

/// Prepares the facts of a file that passed the type checker.
pub fn prepare_checked(facts: &FileFacts) -> Result<PreparedUses, Error> {
    Ok(prepare(&unpack(&facts.uses)?, &unpack(&facts.types)?, Some(facts)))
}

/// Prepares the facts of a file that did not pass the type checker. It keeps whatever the type checker still resolved
/// (`facts`), and takes the rest from the syntax tier.
pub fn prepare_merged(
    facts: Option<&FileFacts>,
    syntax_uses: FileUses,
    syntax_types: FileTypes,
) -> Result<PreparedUses, Error> {
    let Some(facts) = facts else { return Ok(prepare(&syntax_uses, &syntax_types, None)) };
    let (mut uses, mut types): (FileUses, FileTypes) = (unpack(&facts.uses)?, unpack(&facts.types)?);
    add_missing_uses(&mut uses, syntax_uses);
    add_missing_types(&mut types, syntax_types);
    Ok(prepare(&uses, &types, None))
}

/// Adds the syntax tier's rows to the type checker's, at the positions where the type checker has no such row.
fn add_missing_uses(uses: &mut FileUses, syntax_uses: FileUses) {
    let resolved_names: FxHashSet<_> =
        uses.refs.iter().filter(|row| row.role.is_spelled()).map(|row| row.pos()).collect();
    let resolved_roles: FxHashSet<_> = uses.refs.iter().map(|row| (row.pos(), row.role)).collect();
    let call_positions: FxHashSet<_> = uses.calls.iter().map(|row| row.pos()).collect();
    let closure_positions: FxHashSet<_> = uses.closures.iter().map(|row| row.pos()).collect();
    let operation_positions: FxHashSet<_> = uses.operations.iter().map(|row| row.pos()).collect();

    // The syntax tier's tables are appended to the type checker's, so the indexes in its rows must be renumbered. A
    // string that is in both tables takes the type checker's index, so that equal strings have equal indexes.
    let (string_offset, shape_offset) = (uses.strings.len() as u32, uses.shapes.len() as u32);
    let checker_indexes: FxHashMap<_, _> = uses.strings.iter().cloned().zip(0..).collect();
    let new_indexes: Vec<u32> = syntax_uses
        .strings
        .iter()
        .zip(string_offset..)
        .map(|(text, appended_index)| checker_indexes.get(text).copied().unwrap_or(appended_index))
        .collect();
    let renumber_symbol = |symbol: SymbolRef| SymbolRef(new_indexes[symbol.0 as usize]);
    let renumber_signature = |signature: SignatureRef| SignatureRef(new_indexes[signature.0 as usize]);
    let renumber_shape = |shape: InterfaceRef| InterfaceRef(if shape.0 == 0 { 0 } else { shape.0 + shape_offset });

    let mut added_targets = FxHashSet::default();
    for mut row in syntax_uses.refs {
        let is_name_resolved = row.role.is_spelled() && resolved_names.contains(&row.pos());
        if !is_name_resolved && !resolved_roles.contains(&(row.pos(), row.role)) {
            row.target = renumber_symbol(row.target);
            added_targets.insert(row.target);
            uses.refs.push(row);
        }
    }
    for mut row in syntax_uses.calls {
        if !call_positions.contains(&row.pos()) && !resolved_names.contains(&row.pos()) {
            row.target = renumber_symbol(row.target);
            row.shape = renumber_shape(row.shape);
            uses.calls.push(row);
        }
    }
    for mut row in syntax_uses.closures {
        if !closure_positions.contains(&row.pos()) {
            row.signature = renumber_signature(row.signature);
            uses.closures.push(row);
        }
    }
    // These rows have no position, so a row is added if a reference to its function was added.
    for row in syntax_uses.address_taken {
        let function = renumber_symbol(row.function);
        if added_targets.contains(&function) {
            let (signature, shape) = (renumber_signature(row.signature), renumber_shape(row.shape));
            uses.address_taken.push(AddressTaken { function, signature, shape });
        }
    }
    uses.operations.extend(syntax_uses.operations.into_iter().filter(|row| !operation_positions.contains(&row.pos())));
    uses.strings.extend(syntax_uses.strings);
    uses.shapes.extend(syntax_uses.shapes);
}

/// Adds the method sets and aliases that the syntax tier found and the type checker did not. A syntax error may hide
/// methods from the type checker that tree-sitter still finds.
fn add_missing_types(types: &mut FileTypes, syntax_types: FileTypes) {
    for set in syntax_types.sets {
        let covers_set = |known: &MethodSet| {
            known.id == set.id && set.methods.iter().all(|method| known.method(&method.key).is_some())
        };
        if !types.sets.iter().any(covers_set) {
            types.sets.push(set);
        }
    }
    for (alias, target) in syntax_types.aliases {
        if !types.aliases.iter().any(|(known, _)| *known == alias) {
            types.aliases.push((alias, target));
        }
    }
}
