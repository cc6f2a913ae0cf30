//! Finds the declarations of one document of a SCIP index, and the code that belongs to each.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;
use scip::types::{SymbolInformation, SymbolRole};

use super::names::Name;
use super::source::{Source, has_role};
use crate::model::{Decl, DeclKind, Outline, Pos, SymbolId};

/// The name of the declaration that stands for the statements outside any other.
const TOP_LEVEL: &str = "<module>";

/// A range of code that belongs to a declaration.
struct Extent {
    range: Range<Pos>,
    /// An index into [`Outline::decls`].
    decl: u32,
}

/// The declarations of a document.
pub struct Declarations<'i> {
    pub outline: Outline,
    /// Each SCIP symbol that the document defines, with the index of its declaration. Overloads share one.
    pub by_symbol: Vec<(&'i str, u32)>,
    /// For each declaration, whether its end was told by indentation.
    has_guessed_end: Vec<bool>,
}

/// Returns the signature and the doc comment of a symbol. Most indexers give the signature as a fenced block.
fn describe(information: &SymbolInformation) -> (String, String) {
    let (fenced, prose): (Vec<_>, Vec<_>) =
        information.documentation.iter().map(String::as_str).partition(|text| text.starts_with("```"));
    let in_fence = fenced.first().and_then(|text| text.split_once('\n')).map(|(_, code)| code.trim_end_matches('`'));
    let signature = in_fence.unwrap_or(&information.signature_documentation.text);
    let on_one_line = signature.split_whitespace().collect::<Vec<_>>().join(" ");
    (on_one_line.replace("( ", "(").replace(" )", ")"), prose.join("\n"))
}

/// Returns where a definition ends in code that is indented as usual, for an indexer that does not say.
fn end_by_indentation(source: &Source, first_line: u32) -> Pos {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let (own, mut last) = (indentation(source.line(first_line)), first_line);
    for number in first_line + 1..=source.line_count() {
        let line = source.line(number);
        if line.trim().is_empty() {
            continue;
        }
        let continues = indentation(line) == own && line.trim_start().starts_with(['{', '}', ')', ']']);
        if indentation(line) <= own && !continues {
            break;
        }
        last = number;
    }
    Pos { line: last, column: source.line(last).len() as u32 + 1 }
}

/// Returns the changes of the innermost extent, in the form of [`Outline::owners`]. Declaration 0 has the rest.
fn owners_of(mut extents: Vec<Extent>) -> Vec<(Pos, Option<u32>)> {
    extents.sort_by_key(|extent| (extent.range.start, Reverse(extent.range.end)));
    let (mut owners, mut open) = (vec![(Pos::START, Some(0))], Vec::<Extent>::new());
    let past_the_end = Pos { line: u32::MAX, column: 0 };
    for mut extent in extents.into_iter().chain([Extent { range: past_the_end..past_the_end, decl: 0 }]) {
        while let Some(closed) = open.pop_if(|outer| outer.range.end <= extent.range.start) {
            owners.push((closed.range.end, Some(open.last().map_or(0, |outer| outer.decl))));
        }
        extent.range.end = open.last().map_or(extent.range.end, |outer| extent.range.end.min(outer.range.end));
        owners.push((extent.range.start, Some(extent.decl)));
        open.push(extent);
    }
    owners
}

impl<'i> Declarations<'i> {
    /// The error says how the document is damaged.
    pub fn of(source: &Source<'i>) -> Result<Self, String> {
        let top_level =
            Decl { name: TOP_LEVEL.to_owned(), pos: Pos::START, first_line: 1, last_line: 1, ..Decl::default() };
        let mut found = Self {
            outline: Outline { decls: vec![top_level], ..Outline::default() },
            by_symbol: Vec::new(),
            has_guessed_end: vec![false],
        };
        let mut definitions = Vec::new();
        for occurrence in source.document.occurrences.iter().filter(|it| has_role(it, SymbolRole::Definition)) {
            if let Some(name) = Name::of(&occurrence.symbol) {
                definitions.push((source.range(occurrence)?, name, occurrence));
            }
        }
        definitions.sort_by_key(|(range, ..)| range.start);
        let information: FxHashMap<_, _> = source.document.symbols.iter().map(|it| (it.symbol.as_str(), it)).collect();
        let (mut by_name, mut extents, mut function_end) = (FxHashMap::default(), Vec::new(), Pos::START);
        for (name_range, name, occurrence) in definitions {
            let given = source.enclosing_range(occurrence);
            // A variable that has code of its own, as in `const f = () => {}`, is a function.
            let kind = if name.kind == DeclKind::Variable && given.is_some() { DeclKind::Function } else { name.kind };
            let range = match &given {
                Some(range) => range.start.min(name_range.start)..range.end.max(name_range.end),
                // The value in `self.name = value` is the code of the function around it.
                None if !kind.is_callable() && name_range.start < function_end => name_range.clone(),
                None => name_range.start..end_by_indentation(source, name_range.start.line).max(name_range.end),
            };
            if kind.is_callable() {
                function_end = function_end.max(range.end);
            }
            let decl = *by_name.entry(name.text.clone()).or_insert_with(|| {
                let (signature, doc) = information.get(&*occurrence.symbol).map(|it| describe(it)).unwrap_or_default();
                found.outline.decls.push(Decl {
                    name: name.text,
                    kind,
                    pos: name_range.start,
                    first_line: range.start.line,
                    last_line: range.end.line.max(range.start.line),
                    bytes: source.offset(range.start)..source.offset(range.end),
                    body: if kind.is_callable() { Some(name_range.start) } else { None },
                    signature,
                    doc,
                    ..Decl::default()
                });
                found.has_guessed_end.push(given.is_none());
                found.outline.decls.len() as u32 - 1
            });
            found.by_symbol.push((&occurrence.symbol, decl));
            if range.start < range.end {
                extents.push(Extent { range, decl });
            }
        }
        found.outline.owners = owners_of(extents);
        Ok(found)
    }

    pub fn id(&self, source: &Source, decl: u32) -> SymbolId {
        SymbolId::new(&source.path, &self.outline.decls[decl as usize].name)
    }

    /// Returns the index of the declaration that a position belongs to, and whether that is only a guess.
    pub fn owner_at(&self, pos: Pos) -> (u32, bool) {
        let owner = self.outline.owner_at(pos).unwrap_or(0);
        let is_on_first_line = self.outline.decls[owner as usize].pos.line == pos.line;
        (owner, self.has_guessed_end[owner as usize] && !is_on_first_line)
    }
}
