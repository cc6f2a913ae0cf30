//! Numbers the symbols that the report shows, and lists the calls between them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::search_index::doc_words;
use crate::graph::metrics::synopsis;
use crate::graph::{Symbol, qualified_name};
use crate::model::{CallKind, DeclKind, FileId, ResolutionRule, SymbolId};
use crate::project::Result;
use crate::services::mask_credentials;
use crate::store::Graph;

const MAX_SIGNATURE_CHARS: usize = 300;

/// A Go package that declares symbols. Unlike a package on the map, it may be a dependency or an external test package.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReportScope {
    /// The part of its symbols' ids before `::`. It is empty for the symbols whose package is not known.
    id: String,
    /// The name in the package clause.
    name: String,
    /// The text that is shown before the name of each of its symbols, such as `store.`.
    qualifier: String,
    /// The words of the package's doc comments, by which a search finds it.
    doc_words: BTreeSet<String>,
}

pub struct ReportSymbol {
    scope: usize,
    /// The part of the id after `::`, such as `(*T).M`.
    name: String,
    kind: DeclKind,
    /// `None` for a symbol that no source file of the graph declares, such as a dependency's.
    file: Option<usize>,
    line: u32,
    complexity: u32,
    signature: String,
    synopsis: String,
}
serialize_as_array!(ReportSymbol: scope, name, kind, file, line, complexity, signature, synopsis);

/// The first call from one symbol to another.
pub struct ReportCall {
    caller: usize,
    callee: usize,
    line: u32,
    is_exact: bool,
}
serialize_as_array!(ReportCall: caller, callee, line, is_exact);

/// The report's lists of symbols and of their scopes, which assign each its index.
pub struct SymbolTable<'g> {
    graph: &'g Graph,
    pub symbols: Vec<ReportSymbol>,
    pub scopes: Vec<ReportScope>,
    symbol_by_id: FxHashMap<SymbolId, usize>,
    scope_by_id: FxHashMap<String, usize>,
}

impl<'g> SymbolTable<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let (symbol_by_id, scope_by_id) = Default::default();
        Self { graph, symbols: Vec::new(), scopes: Vec::new(), symbol_by_id, scope_by_id }
    }

    /// Appends the declarations of a file, whose index in the report is `index`. Returns the file's scope.
    pub fn add_file(&mut self, file: FileId, index: usize) -> Result<usize> {
        let graph = self.graph;
        for symbol in Symbol::in_file(graph, file)? {
            self.add(&symbol, Some(index));
        }
        let scope = self.scope_of(graph.package_of(file).map_or("", |package| &package.id));
        self.scopes[scope].doc_words.extend(doc_words(&graph.outline(file)?.doc));
        Ok(scope)
    }

    /// Returns the index of the scope with a package's id, and adds the scope if it is new.
    fn scope_of(&mut self, package_id: &str) -> usize {
        if let Some(&index) = self.scope_by_id.get(package_id) {
            return index;
        }
        let graph = self.graph;
        let package = graph.find_package(package_id).map(|package| graph.package(package));
        let mut qualifier = String::new();
        if !package_id.is_empty() {
            qualifier = qualified_name(graph, &SymbolId::new(package_id, "_"));
            qualifier.pop();
        }
        self.scope_by_id.insert(package_id.to_owned(), self.scopes.len());
        self.scopes.push(ReportScope {
            id: package_id.to_owned(),
            name: package.map(|package| package.name.clone()).unwrap_or_default(),
            qualifier,
            doc_words: BTreeSet::new(),
        });
        self.scopes.len() - 1
    }

    /// Appends a symbol and returns its index. If an id is added twice, lookups by id find the first.
    fn add(&mut self, symbol: &Symbol, file: Option<usize>) -> usize {
        let mut record = ReportSymbol {
            scope: self.scope_of(if symbol.id.is_qualified() { symbol.id.package() } else { "" }),
            name: symbol.id.name().to_owned(),
            kind: symbol.kind,
            file,
            line: 0,
            complexity: 0,
            signature: String::new(),
            synopsis: String::new(),
        };
        if let Some(decl) = symbol.decl {
            record.line = decl.pos.line;
            record.complexity = decl.complexity;
            record.signature = mask_credentials(&decl.signature).chars().take(MAX_SIGNATURE_CHARS).collect();
            record.synopsis = mask_credentials(&synopsis(&decl.doc));
        }
        let index = self.symbols.len();
        self.symbol_by_id.entry(symbol.id.clone()).or_insert(index);
        self.symbols.push(record);
        index
    }

    /// Returns the index of a symbol. A symbol that is not in the list yet is added, with no file.
    pub fn index_of(&mut self, id: &SymbolId) -> usize {
        self.symbol_by_id.get(id).copied().unwrap_or_else(|| self.add(&Symbol::undeclared(id.clone()), None))
    }

    /// Returns one call for each pair of caller and callee. Calls of function values, and calls that were matched only
    /// by name, are left out.
    pub fn calls(&mut self) -> Result<Vec<ReportCall>> {
        let graph = self.graph;
        let mut first_calls = BTreeMap::new();
        for (file, uses) in graph.read_parts(graph.source_files(), Graph::uses)? {
            for call in &uses.calls {
                if call.kind == CallKind::Value || call.rule == ResolutionRule::SyntaxName || call.target.is_empty() {
                    continue;
                }
                let caller = self.index_of(&Symbol::enclosing(graph, file, call.pos())?.id);
                let callee = self.index_of(&uses[call.target]);
                let record = ReportCall { caller, callee, line: call.line, is_exact: call.rule.is_exact() };
                first_calls.entry((caller, callee)).or_insert(record);
            }
        }
        Ok(first_calls.into_values().collect())
    }
}
