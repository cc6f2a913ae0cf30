//! `gosight explain`: describes a symbol in a few English sentences, which are made from its [`SymbolContext`].

use std::cmp::Reverse;

use clap::Args;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::commands::shared::{Answer, ContextDetail, QueryContext, SymbolContext};
use crate::commands::{Failure, Query};
use crate::graph::metrics::MAX_SIMPLE_COMPLEXITY;
use crate::graph::{Symbol, implements, qualified_name};
use crate::model::{DeclKind, Precision, count_with_noun, folder_of, json_name};
use crate::render::{Headline, Row, RowLimit, TextWriter, TruncatedRows};

/// How many names a sentence lists before it only counts the rest.
const LISTED_NAMES: usize = 3;

/// Describe a symbol's role in a few sentences
#[derive(Args)]
pub struct Explain {
    /// Any symbol
    symbol: String,
}

#[derive(Serialize)]
struct Explanation {
    #[serde(flatten)]
    symbol: Row,
    sentences: Vec<String>,
}

/// Joins the distinct names as `a, b, c and 2 more`. A single name beyond [`LISTED_NAMES`] is listed, not counted.
fn join_names(names: impl Iterator<Item = String>) -> String {
    let mut seen = FxHashSet::default();
    let mut names: Vec<_> = names.filter(|name| seen.insert(name.clone())).collect();
    let last = match names.len() {
        0 | 1 => None,
        count if count <= LISTED_NAMES + 1 => names.pop(),
        _ => Some(format!("{} more", names.split_off(LISTED_NAMES).len())),
    };
    match last {
        Some(last) => format!("{} and {last}", names.join(", ")),
        None => names.join(", "),
    }
}

/// Joins the qualified names of the rows' symbols, as [`join_names`] does.
fn join_row_names<'a, X: 'a>(ctx: &'a QueryContext, rows: impl IntoIterator<Item = &'a Row<X>>) -> String {
    join_names(rows.into_iter().map(|row| qualified_name(ctx.graph, &row.stable_id.as_str().into())))
}

/// Returns the sentence that gives a symbol's kind, place and size. `row` is the row of its declaration.
fn describe_declaration(ctx: &QueryContext, symbol: &Symbol, row: &Row) -> String {
    let name = ctx.name(symbol);
    let decl = match symbol.decl {
        Some(decl) if !row.external => decl,
        _ => return format!("{name} is of the dependency {}.", symbol.id.package()),
    };
    let visibility = if decl.is_exported() { "exported" } else { "unexported" };
    let kind = json_name(&symbol.kind).replace('_', " ");
    let generated = if row.generated { ", generated" } else { "" };
    let in_tests = if row.test { ", in test code" } else { "" };
    let length = count_with_noun(decl.lines() as usize, "line");
    let mut complexity = String::new();
    if decl.complexity > MAX_SIMPLE_COMPLEXITY {
        complexity = format!(" with a complexity of {}", decl.complexity);
    }
    format!(
        "{name} is an {visibility} {kind} at {}{generated}{in_tests}, {length} long{complexity}.",
        row.file_and_line()
    )
}

/// Returns a sentence that quotes the first sentence of a doc comment, or `None` if its first paragraph is empty.
fn quote_doc(doc: &str) -> Option<String> {
    let first_paragraph = doc.split("\n\n").next().unwrap_or_default();
    let unwrapped = first_paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
    let first_sentence = unwrapped.split_inclusive(". ").next()?;
    Some(format!("Its doc says: {}", first_sentence.trim_end()))
}

/// Returns the sentences about a symbol's callers or users outside tests. `is_complete` says that the graph is precise,
/// and that no unanalysed place could use the symbol.
fn describe_users(ctx: &QueryContext, kind: DeclKind, callers: &TruncatedRows, is_complete: bool) -> Vec<String> {
    let (noun, verb) = if kind.is_callable() { ("call", "called") } else { ("use", "used") };
    let (exact, possible): (Vec<_>, Vec<_>) =
        callers.rows.iter().filter(|row| !row.test).partition(|row| row.is_exact());
    let mut sentences = Vec::new();
    if !exact.is_empty() {
        let folders: FxHashSet<_> = exact.iter().map(|row| folder_of(&row.file)).collect();
        let (places, packages) = (count_with_noun(exact.len(), "place"), count_with_noun(folders.len(), "package"));
        let users = join_row_names(ctx, exact.iter().copied());
        sentences.push(format!("Outside tests it is {verb} at {places} in {packages}, by {users}."));
    }
    if !possible.is_empty() {
        let places = count_with_noun(possible.len(), if exact.is_empty() { "place" } else { "more place" });
        sentences.push(format!("It may be {verb} at {places}, by {}.", join_row_names(ctx, possible)));
    }
    if sentences.is_empty() {
        let caveat = if is_complete { "" } else { ", but not all code was checked" };
        sentences.push(format!("No {noun} of it was found in the repository outside tests{caveat}."));
    }
    sentences
}

/// Returns the sentence that names the interfaces that a type satisfies, those with the most methods first, or `None`
/// if there are none.
fn describe_interfaces(ctx: &QueryContext, ty: &Symbol) -> Result<Option<String>, Failure> {
    let error = implements::error_interface();
    let mut interfaces = implements::satisfied_interfaces(ctx.graph, ty, &error)?;
    interfaces.sort_by_key(|interface| Reverse(interface.method_set.methods.len()));
    let names = join_names(interfaces.iter().map(|interface| qualified_name(ctx.graph, &interface.method_set.id)));
    Ok(if names.is_empty() { None } else { Some(format!("It satisfies {names}.")) })
}

/// Returns the sentence about the declarations and the tests that a change to the symbol can affect.
fn describe_impact(context: &SymbolContext) -> String {
    let nearest_tests = join_names(context.tests.rows.iter().map(|row| row.label.clone()));
    let tests = match context.tests.total {
        0 => "no test was found that reaches it".to_owned(),
        total => format!("{} can reach it: {nearest_tests}", count_with_noun(total, "test")),
    };
    format!("A change to it can affect {}, and {tests}.", count_with_noun(context.impact, "declaration"))
}

impl Query for Explain {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, symbol) = (ctx.graph, ctx.resolver.symbol(&self.symbol)?);
        let mut contexts = SymbolContext::for_symbols(
            ctx,
            graph,
            std::slice::from_ref(&symbol),
            RowLimit(0),
            ContextDetail::Signature,
        )?;
        let Some(context) = contexts.pop() else { return Ok(ctx.resolver.symbol_not_found(&self.symbol)?) };

        let mut sentences = vec![describe_declaration(ctx, &symbol, &context.symbol)];
        sentences.extend(quote_doc(&context.doc));
        let is_complete = context.blind_spots.is_empty() && ctx.project.state.precision == Precision::Precise;
        sentences.extend(describe_users(ctx, symbol.kind, &context.callers, is_complete));
        if context.callees.total > 0 {
            let (external, internal): (Vec<_>, Vec<_>) = context.callees.rows.iter().partition(|row| row.external);
            sentences.push(format!("It calls {}.", join_row_names(ctx, internal.into_iter().chain(external))));
        }
        if let Some(implementers) = &context.implementers
            && implementers.total > 0
        {
            let count = count_with_noun(implementers.total, "implementer");
            sentences.push(format!("It has {count}: {}.", join_row_names(ctx, &implementers.rows)));
        }
        if matches!(symbol.kind, DeclKind::Struct | DeclKind::Type) {
            sentences.extend(describe_interfaces(ctx, &symbol)?);
        }
        sentences.push(describe_impact(&context));

        let write = |explanation: &Explanation, text: &mut TextWriter| {
            explanation.sentences.iter().for_each(|sentence| text.line(sentence));
        };
        let headline = Headline::about_subject(format!("has {}", context.totals()));
        let answer = Answer::new(Explanation { symbol: context.symbol, sentences }, write).headline(headline);
        Ok(answer.with_subject(&self.symbol, ctx.name(&symbol)).with_blind_spots(context.blind_spots))
    }
}
