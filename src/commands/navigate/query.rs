//! `gosight query`: searches symbols, files and packages by words. `graph::search` finds and ranks the matches.

use clap::Args;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::blind;
use crate::render::RowLayout;
use crate::render::rows::search::search_rows;

/// Search symbols, files and packages by their words
///
/// A word may be in a name, a doc comment or a string literal. Tests, mocks and generated code come last.
#[derive(Args)]
pub struct Search {
    /// Words to find, or a name
    #[arg(required = true)]
    term: Vec<String>,
    #[command(flatten)]
    list: ListArgs,
}

impl Query for Search {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let graph = ctx.graph;
        let (query, mut spots) = (self.term.join(" "), Vec::new());
        let list = RowList::new(ctx, &self.list, search_rows(ctx.project, &self.term)?)?;
        // If nothing matches, a file that was not type-checked may still have the name.
        if list.rows.is_empty() {
            for term in &self.term {
                spots.extend(blind::of_name(graph, term)?);
            }
        }
        let may_match_partly = list.rows.is_empty() && query.trim().contains(' ');
        let hint = "no result has all the words; `explore` ranks what has some of them";
        Ok(list
            .totalled_as("result", "for", "")
            .answer(RowLayout::Ranked)?
            .with_subject(&query, query.clone())
            .with_note(if may_match_partly { Some(hint.to_owned()) } else { None })
            .with_blind_spots(spots))
    }
}
