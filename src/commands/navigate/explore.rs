//! `gosight explore`: finds the symbols that a name or a question is about, and shows the best one with its source and
//! related code. [`symbol_choice`] ranks the symbols, and [`SymbolContext`] gathers the code that is related to the
//! best one.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, ContextDetail, QueryContext, SymbolContext};
use crate::commands::{Failure, Query};
use crate::graph::Symbol;
use crate::graph::symbol_choice::{self, ChoiceBasis, SymbolChoice, WordLocation};
use crate::model::{BlindSpot, Budget};
use crate::render::{ExtraFields, Headline, Row, RowLimit, TextWriter, TruncatedRows};

/// Start here: the best matches for a name or question, with source and uses
///
/// A word that is marked as code, such as `store.New`, decides. Otherwise the words are compared with names, paths,
/// comments, strings and code. The answer says which it was, and whether other matches are about as good.
#[derive(Args)]
pub struct Explore {
    /// A name, or a plain question
    #[arg(required = true)]
    term: Vec<String>,
    /// No source, fewer rows
    #[arg(long, conflicts_with = "deep")]
    compact: bool,
    /// More rows, and dependents
    #[arg(long)]
    deep: bool,
    /// Take the term as a name, and never guess from its words
    #[arg(long, hide = true)]
    exact: bool,
    /// Rows of each list; 0 for all
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

/// How the best symbol was chosen, as JSON names it.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum BasisCode {
    /// A word of the query names exactly one symbol.
    Name,
    /// A word of the query names several symbols.
    Namesakes,
    /// No word names a symbol, so the words were compared with the code.
    Words,
}

/// Why the best symbol was chosen.
#[derive(Serialize)]
struct ChoiceReason {
    basis: BasisCode,
    reason: String,
}

/// The fields of a row that lists a candidate symbol.
#[derive(Serialize)]
struct CandidateFields {
    signature: String,
}

impl ExtraFields for CandidateFields {}

#[derive(Serialize)]
struct Exploration {
    choice: ChoiceReason,
    /// The candidate symbols, best first.
    matches: TruncatedRows<CandidateFields>,
    /// The best candidate, with its related code.
    symbol: SymbolContext,
}

fn describe_choice(choice: &SymbolChoice) -> ChoiceReason {
    let (basis, reason) = match (&choice.basis, choice.rivals + 1) {
        (ChoiceBasis::Name(name), 1) => (BasisCode::Name, format!("`{name}` names it alone")),
        (ChoiceBasis::Name(name), count) => {
            (BasisCode::Namesakes, format!("`{name}` names {count} symbols, and the most files refer to this one"))
        }
        (ChoiceBasis::Words { keywords, .. }, _) => {
            (BasisCode::Words, format!("a guess from words: {}", describe_keywords(keywords)))
        }
    };
    ChoiceReason { basis, reason }
}

/// Returns where the best symbol has each keyword, as in `its name has parse; it lacks config`.
fn describe_keywords(keywords: &[(String, WordLocation)]) -> String {
    let phrases = [
        (WordLocation::Name, "its name has"),
        (WordLocation::InContext, "its type or path has"),
        (WordLocation::Doc, "its doc has"),
        (WordLocation::Code, "its code has"),
        (WordLocation::Nowhere, "it lacks"),
    ];
    let mut clauses = Vec::new();
    for (location, phrase) in phrases {
        let at_location = keywords.iter().filter(|(_, found_at)| *found_at == location);
        let words: Vec<_> = at_location.map(|(word, _)| word.as_str()).collect();
        if !words.is_empty() {
            clauses.push(format!("{phrase} {}", words.join(", ")));
        }
    }
    clauses.join("; ")
}

fn write(exploration: &Exploration, text: &mut TextWriter) {
    text.line(&format!("chosen: {}", exploration.choice.reason));
    if exploration.matches.total > 1 {
        exploration.matches.write("matches", text);
    }
    exploration.symbol.write(text);
}

impl Query for Explore {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, query) = (ctx.graph, self.term.join(" "));
        let Some(choice) =
            symbol_choice::choose(graph, &ctx.resolver.working_folder, &query, &ctx.project.source_reader())?
        else {
            return Ok(ctx.resolver.symbol_not_found(&query)?);
        };
        if self.exact && matches!(choice.basis, ChoiceBasis::Words { .. }) {
            return Ok(ctx.resolver.symbol_not_found(&query)?);
        }
        let (limit, detail) = match (self.compact, self.deep) {
            (true, _) => (RowLimit(3), ContextDetail::Signature),
            (_, true) => (RowLimit(25), ContextDetail::Dependents),
            _ => (RowLimit(if ctx.wants_json { 8 } else { 5 }), ContextDetail::Source),
        };
        let limit = self.limit.map_or(limit, RowLimit);
        let row = |symbol: &Symbol| {
            let signature = symbol.decl.map(|decl| decl.signature.clone()).unwrap_or_default();
            Row::qualified(graph, symbol).with_extra(CandidateFields { signature })
        };
        let total = choice.candidates.len();
        let matches =
            TruncatedRows { total, rows: choice.candidates[..limit.shown_count(total)].iter().map(row).collect() };
        let best = &choice.candidates[..1];
        let Some(symbol) = SymbolContext::for_symbols(ctx, graph, best, limit, detail)?.pop() else {
            return Ok(ctx.resolver.symbol_not_found(&query)?);
        };

        let mut spots = Vec::new();
        if matches!(choice.basis, ChoiceBasis::Words { is_truncated: true, .. }) {
            let spot = Budget::QuestionWords.blind_spot("", 0);
            spots.push(BlindSpot { message: format!("the question {}", spot.message), ..spot });
        }
        spots.extend(symbol.blind_spots.iter().cloned());
        if matches!(choice.basis, ChoiceBasis::Words { .. }) {
            spots.extend(symbol_choice::unchecked_mentions(graph, &query)?);
        }
        let (name, facts) = (ctx.names(best), symbol.totals());
        let headline = match (&choice.basis, choice.rivals) {
            (ChoiceBasis::Name(_), 0) => format!("{name} has {facts}"),
            (ChoiceBasis::Words { .. }, 0) => format!("the best match is {name}, which has {facts}"),
            (_, rivals) => format!("unsure: {} symbols match about equally; the first is {name}", rivals + 1),
        };
        let answer = Answer::new(Exploration { choice: describe_choice(&choice), matches, symbol }, write);
        Ok(answer
            .headline(Headline::sentence(headline, "", ""))
            .with_subject(&query, String::new())
            .with_blind_spots(spots))
    }
}
