//! Renders a symbol together with its source, callers, callees, tests and dependents, for `gosight context`, `explain`,
//! `explore` and `plan`. [`RelationFinder`] gathers the related code.

use serde::Serialize;

use super::QueryContext;
use crate::commands::Failure;
use crate::graph::{Located, Symbol};
use crate::model::{BlindSpot, DeclKind, count_with_noun};
use crate::project::RelationFinder;
use crate::render::rows::impact::{ImpactFields, impact_rows};
use crate::render::rows::implementers::{ImplementerFields, implementer_rows};
use crate::render::rows::reach::{ReachFields, reach_rows};
use crate::render::{Row, RowLimit, TextWriter, TruncatedRows, amount, join_with_and};
use crate::store::Graph;

/// The most lines of a declaration's source that are shown.
const MAX_SOURCE_LINES: usize = 120;

/// How much is shown of a symbol. Each level includes the levels before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum ContextDetail {
    /// The signature, the doc comment, and the lists of related code other than dependents.
    Signature,
    /// Also the declaration's source.
    Source,
    /// Also the list of the declarations that depend on the symbol.
    Dependents,
}

/// A symbol and the code that is related to it, as rows.
#[derive(Serialize)]
pub struct SymbolContext {
    #[serde(flatten)]
    pub symbol: Row,
    /// The symbol exists only in an older revision.
    deleted: bool,
    signature: String,
    pub doc: String,
    /// How many lines were cut from the end of the source.
    omitted_lines: usize,
    /// The calls of the symbol or, if it cannot be called, the references to it.
    pub callers: TruncatedRows,
    pub callees: TruncatedRows,
    /// Present for an interface or an interface method.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub implementers: Option<TruncatedRows<ImplementerFields>>,
    /// Present for a concrete type.
    #[serde(skip_serializing_if = "Option::is_none")]
    methods: Option<TruncatedRows>,
    pub tests: TruncatedRows<ReachFields>,
    /// How many declarations transitively depend on the symbol. Paths across a wide call site (a dynamic call with more
    /// than ten possible targets) do not count.
    pub impact: usize,
    /// The declarations that `impact` counts. Present at [`ContextDetail::Dependents`].
    #[serde(skip_serializing_if = "Option::is_none")]
    dependents: Option<TruncatedRows<ImpactFields>>,
    /// The places that the analysis could not see, and that may use or implement the symbol.
    #[serde(skip)]
    pub blind_spots: Vec<BlindSpot>,
}

/// The start of a declaration's source.
#[derive(Default)]
struct SourceExcerpt {
    /// `None` if the source is not shown.
    text: Option<String>,
    omitted_lines: usize,
}

impl SourceExcerpt {
    /// Reads the declaration of a symbol of the project's graph. The excerpt has no text for a dependency's symbol, or
    /// if the file has changed since the graph was built.
    fn read(ctx: &QueryContext, symbol: &Symbol) -> Self {
        let (Some(file), Some(decl)) = (symbol.file, symbol.decl) else { return Self::default() };
        let content = ctx.project.read_source(file).unwrap_or_default();
        let bytes = content.get(decl.bytes.start as usize..decl.bytes.end as usize).unwrap_or_default();
        if bytes.is_empty() {
            return Self::default();
        }
        let source = String::from_utf8_lossy(bytes);
        let mut lines = source.split_inclusive('\n');
        let text = lines.by_ref().take(MAX_SOURCE_LINES).collect();
        Self { text: Some(text), omitted_lines: lines.count() }
    }
}

/// Sorts rows, exact ones first, and keeps as many as `limit` allows.
fn sort_and_cut<X>(mut rows: Vec<Row<X>>, limit: RowLimit) -> TruncatedRows<X> {
    rows.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
    limit.truncate(rows)
}

impl SymbolContext {
    /// Returns the context of each symbol, with at most `limit` rows in each list. The symbols belong to `graph`. A
    /// `graph` other than the project's belongs to an older revision, and its symbols are shown as deleted.
    pub fn for_symbols<'g>(
        ctx: &QueryContext,
        graph: &'g Graph,
        symbols: &[Symbol<'g>],
        limit: RowLimit,
        detail: ContextDetail,
    ) -> Result<Vec<Self>, Failure> {
        if symbols.is_empty() {
            return Ok(Vec::new());
        }
        let mut finder = RelationFinder::new(ctx.project, graph)?;
        let deleted = !ctx.project.owns(graph);
        let site_rows = |sites: Vec<Located>| sort_and_cut(sites.into_iter().map(Row::from).collect(), limit);
        let mut contexts = Vec::new();
        for symbol in symbols {
            let relations = finder.relations_of(symbol)?;
            let mut implementers = None;
            if let Some(interface) = &relations.interface {
                let method = if symbol.kind == DeclKind::InterfaceMethod { Some(&symbol.id) } else { None };
                implementers = Some(sort_and_cut(implementer_rows(graph, interface, method, |_, _| true)?, limit));
            }
            let methods = relations.methods.map(|methods| {
                sort_and_cut(methods.iter().map(|method| Row::declaration(graph, method)).collect(), limit)
            });
            let impact = relations.dependents.len();
            let mut dependents = None;
            if detail >= ContextDetail::Dependents {
                dependents = Some(limit.truncate(impact_rows(graph, relations.dependents)));
            }
            let shows_source = !deleted && detail >= ContextDetail::Source;
            let excerpt = if shows_source { SourceExcerpt::read(ctx, symbol) } else { SourceExcerpt::default() };
            let decl = symbol.decl.cloned().unwrap_or_default();
            contexts.push(Self {
                symbol: Row { source: excerpt.text, label: ctx.name(symbol), ..Row::declaration(graph, symbol) },
                deleted,
                signature: decl.signature,
                doc: decl.doc,
                omitted_lines: excerpt.omitted_lines,
                callers: site_rows(relations.users),
                callees: site_rows(relations.callees),
                implementers,
                methods,
                tests: limit.truncate(reach_rows(graph, relations.tests)),
                impact,
                dependents,
                blind_spots: relations.blind_spots,
            });
        }
        Ok(contexts)
    }

    /// Returns what the symbol has, such as `3 call sites, 12 dependents and 1 test that can reach it`.
    pub fn totals(&self) -> String {
        let callers = amount(self.callers.total, if self.symbol.kind.is_callable() { "call site" } else { "use" });
        let tests = format!("{} that can reach it", amount(self.tests.total, "test"));
        join_with_and(&[callers, amount(self.impact, "dependent"), tests])
    }

    /// Writes the symbol's heading, doc comment and source, and then each list of related code.
    pub fn write(&self, text: &mut TextWriter) {
        let deleted = if self.deleted { ", deleted" } else { "" };
        text.heading(&format!(
            "{}  {}  [{}{deleted}]",
            self.symbol.label,
            self.symbol.file_and_line(),
            count_with_noun(self.impact, "dependent")
        ));
        self.doc.lines().for_each(|line| text.line(&format!("// {line}")));
        text.excerpt(self.symbol.source.as_ref().unwrap_or(&self.signature), self.omitted_lines);
        self.callers.write(if self.symbol.kind.is_callable() { "callers" } else { "uses" }, text);
        if self.callees.total > 0 {
            self.callees.write("callees", text);
        }
        if let Some(implementers) = &self.implementers {
            implementers.write("implementers", text);
        }
        if let Some(methods) = &self.methods
            && methods.total > 0
        {
            methods.write("methods", text);
        }
        self.tests.write("tests", text);
        if let Some(dependents) = &self.dependents {
            dependents.write("dependents", text);
        }
    }
}
