//! Finds the references of one document of a SCIP index, and turns them into a graph's rows.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use scip::types::SymbolRole;

use super::declarations::Declarations;
use super::source::{Source, has_role};
use super::translation::Definitions;
use crate::model::{DeclKind, FileUses, Pos, Ref, RefRole, ResolutionRule, SymbolId, SymbolRef, WriteKind};

/// The names that Python, TypeScript and Java give a constructor.
const CONSTRUCTORS: [&str; 3] = ["__init__", "<constructor>", "<init>"];

static MEMBER_CALL: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| Regex::new(r"\.(\w+)\("));

/// What a reference names.
#[derive(Clone, Copy)]
pub enum Target<'s> {
    /// A SCIP symbol, of this index or of a dependency.
    Symbol(&'s str),
    /// The `name` of a call `value.name(` for which the indexer has no symbol, as it did not know the value's type.
    MemberNamed(&'s str),
}

pub struct Reference<'s> {
    pub pos: Pos,
    pub target: Target<'s>,
    pub is_call: bool,
    pub rule: ResolutionRule,
}

/// Returns the references of a document. The error says how the document is damaged.
pub fn find<'s>(source: &'s Source, declarations: &Declarations) -> Result<Vec<Reference<'s>>, String> {
    let (mut references, mut resolved) = (Vec::new(), FxHashSet::default());
    for occurrence in source.document.occurrences.iter().filter(|occurrence| !occurrence.symbol.is_empty()) {
        let range = source.range(occurrence)?;
        resolved.insert(range.end);
        if has_role(occurrence, SymbolRole::Definition) || scip::symbol::is_local_symbol(&occurrence.symbol) {
            continue;
        }
        let is_method = occurrence.symbol.ends_with(").");
        // Without the text, every reference to a method is taken for a call.
        let is_call = match source.text_from(range.end).chars().next() {
            Some('(') => true,
            Some('<' | '?' | '!') => is_method,
            _ => is_method && source.text.is_empty(),
        };
        let (_, is_guess) = declarations.owner_at(range.start);
        let rule = if is_guess { ResolutionRule::SyntaxPackage } else { ResolutionRule::Static };
        references.push(Reference { pos: range.start, target: Target::Symbol(&occurrence.symbol), is_call, rule });
    }
    for (text, line) in source.text.lines().zip(1..) {
        let calls = MEMBER_CALL.iter().flat_map(|pattern| pattern.captures_iter(text));
        for name in calls.filter_map(|call| call.get(1)) {
            let at = |offset: usize| Pos { line, column: offset as u32 + 1 };
            if !resolved.contains(&at(name.end())) {
                let (target, rule) = (Target::MemberNamed(name.as_str()), ResolutionRule::SyntaxName);
                references.push(Reference { pos: at(name.start()), target, is_call: true, rule });
            }
        }
    }
    Ok(references)
}

/// Collects a file's rows.
struct UsesBuilder {
    uses: FileUses,
    string_indexes: FxHashMap<SymbolId, SymbolRef>,
}

impl UsesBuilder {
    fn add(&mut self, pos: Pos, id: &SymbolId, role: RefRole, rule: ResolutionRule) {
        let target = *self.string_indexes.entry(id.clone()).or_insert_with(|| {
            self.uses.strings.push(id.clone());
            SymbolRef(self.uses.strings.len() as u32 - 1)
        });
        self.uses.refs.push(Ref { line: pos.line, column: pos.column, target, role, write: WriteKind::None, rule });
    }
}

/// Returns the rows for a document's references to the index's own definitions. A method also gets a possible call of
/// each method that overrides it.
pub fn rows(references: &[Reference], declarations: &Declarations, definitions: &Definitions) -> FileUses {
    let uses = FileUses { strings: vec![SymbolId::default()], ..FileUses::default() };
    let mut builder = UsesBuilder { uses, string_indexes: FxHashMap::default() };
    for &Reference { pos, target, is_call, rule } in references {
        let role = if is_call { RefRole::Call } else { RefRole::Read };
        let defined = match target {
            Target::Symbol(symbol) => definitions.by_symbol.get(symbol),
            Target::MemberNamed(name) => {
                builder.add(pos, &name.into(), role, rule);
                continue;
            }
        };
        let Some(defined) = defined else { continue };
        builder.add(pos, &defined.id, role, rule);
        if is_call && defined.kind == DeclKind::Type {
            let constructor = |name| SymbolId::new(defined.id.package(), &format!("({}).{name}", defined.id.name()));
            for id in CONSTRUCTORS.map(constructor).iter().filter(|id| definitions.ids.contains(*id)) {
                builder.add(pos, id, role, rule);
            }
        }
    }
    for &(symbol, decl) in &declarations.by_symbol {
        let base = &declarations.outline.decls[decl as usize];
        for overriding in definitions.overrides.get(symbol).into_iter().flatten() {
            builder.add(base.pos, overriding, RefRole::Call, ResolutionRule::Interface);
        }
    }
    builder.uses.refs.sort_by_key(Ref::pos);
    builder.uses
}
