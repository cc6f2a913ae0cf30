//! `gosight workspace query`: runs the search of `gosight query` ([`crate::render::rows::search`]) in each member
//! repository, and merges the results by score.

use std::cmp::Reverse;

use clap::Args;

use super::WorkspaceQuery;
use super::context::{RowArgs, WorkspaceContext};
use crate::commands::Failure;
use crate::commands::shared::Answer;
use crate::graph::blind;
use crate::render::rows::search::search_rows;
use crate::render::{Headline, RowLayout, amount};

/// Search the symbols, files and packages of every member
#[derive(Args)]
pub struct Search {
    /// Words or names, all of which must be found; `repo:` before one keeps to that member
    #[arg(required = true)]
    term: Vec<String>,
    #[command(flatten)]
    rows: RowArgs,
}

impl WorkspaceQuery for Search {
    fn run(&self, ctx: &WorkspaceContext) -> Result<Answer, Failure> {
        let (mut named_members, mut terms) = (Vec::new(), Vec::new());
        for argument in &self.term {
            let (member, term) = ctx.split_member(argument)?;
            named_members.extend(member.map(|member| member.manifest_index));
            terms.push(term.to_owned());
        }
        let all_members = ctx.joined.members.iter();
        let members =
            all_members.filter(|member| named_members.is_empty() || named_members.contains(&member.manifest_index));
        let filter = &self.rows.filter;
        let packages = ctx.selected_packages(filter)?;
        let mut rows = Vec::new();
        for member in members.clone() {
            for row in search_rows(&member.project, &terms)? {
                if filter.keeps(&row) && packages.contains(member.manifest_index, row.package) {
                    rows.push((member, row));
                }
            }
        }
        rows.sort_by_key(|(_, row)| Reverse(row.extra.score));
        let mut spots = Vec::new();
        if rows.is_empty() {
            for member in members {
                for term in &terms {
                    spots.extend(member.rebase_spots(blind::of_name(member.graph(), term)?));
                }
            }
        }
        let (query, headline) = (self.term.join(" "), Headline::sentence(amount(rows.len(), "result"), "for", ""));
        let answer = ctx.page(&self.rows, headline, rows, |rows, text| text.rows(rows, RowLayout::Ranked))?;
        Ok(answer.with_subject(&query, query.clone()).with_blind_spots(spots))
    }
}
