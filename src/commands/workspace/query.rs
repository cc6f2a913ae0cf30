//! `gosight workspace query`: runs the search of `gosight query` ([`crate::render::rows::search`]) in each member
//! repository, and merges the results by score with the topics and declared links that the terms name.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use clap::Args;
use serde::Serialize;

use super::WorkspaceQuery;
use super::context::{RowArgs, WorkspaceContext};
use super::edge::EdgeFields;
use crate::commands::Failure;
use crate::commands::shared::Answer;
use crate::graph::{Symbol, blind, qualified_name};
use crate::model::json_name;
use crate::render::rows::search::{SearchFields, search_rows};
use crate::render::{ExtraFields, Headline, Row, RowLayout, amount};
use crate::services::HOLE;
use crate::services::topics::TopicAction;
use crate::services::topics::pattern::{self, TopicMatch};
use crate::workspace::{MemberSite, Protocol, WorkspaceMember};

/// Search the symbols, files, packages, topics and declared links of every member
#[derive(Args)]
pub struct Search {
    /// Words or names, all of which must be found; `repo:` before one keeps to that member
    #[arg(required = true)]
    term: Vec<String>,
    #[command(flatten)]
    rows: RowArgs,
}

/// The fields of a row for the start of a declared link, a publisher or a subscriber.
#[derive(Serialize)]
struct LinkFields {
    score: u32,
    /// What the code does there, such as `publish orders.paid`.
    signature: String,
    #[serde(flatten)]
    edge: EdgeFields,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<TopicAction>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ResultFields {
    Code(SearchFields),
    Link(LinkFields),
}

impl ResultFields {
    fn score(&self) -> u32 {
        match self {
            Self::Code(fields) => fields.score,
            Self::Link(fields) => fields.score,
        }
    }
}

impl ExtraFields for ResultFields {
    fn detail(&self) -> &str {
        match self {
            Self::Code(fields) => fields.detail(),
            Self::Link(fields) => &fields.signature,
        }
    }
}

/// Returns the rows of a member's topics and declared links that hold every term. A topic that the terms spell, or
/// match by wildcards, gets `top_score`, and any other row comes last.
fn link_rows(
    ctx: &WorkspaceContext,
    member: &WorkspaceMember,
    terms: &[String],
    top_score: u32,
) -> Result<Vec<Row<ResultFields>>, Failure> {
    let holds_terms = |text: &str| terms.iter().all(|term| text.to_lowercase().contains(&term.to_lowercase()));
    let mut found: Vec<(&MemberSite, LinkFields)> = Vec::new();
    for (_, usage) in ctx.joined.links.topics.iter().filter(|(owner, _)| *owner == member.manifest_index) {
        let score = match pattern::match_term(usage.broker, usage.action, &usage.topic, &terms.join(" ")) {
            // A subscription to everything matches any word, and is not what the word was meant to find.
            TopicMatch::Certain if !usage.topic.starts_with(['*', '>']) => top_score,
            _ if usage.topic != HOLE && holds_terms(&usage.topic) => 0,
            _ => continue,
        };
        let edge =
            EdgeFields { edge: Some(usage.broker.into()), topic: Some(usage.topic.clone()), ..Default::default() };
        let signature = format!("{} {}", json_name(&usage.action), usage.topic);
        found.push((&usage.site, LinkFields { score, signature, edge, action: Some(usage.action) }));
    }
    for link in &ctx.joined.links.remote_calls {
        if link.protocol == Protocol::Declared && link.client == member.manifest_index && holds_terms(&link.route) {
            let server = ctx.joined.members.get(link.server).id();
            let signature = format!("declared link to {server}:{}: {}", link.handler.id.short_name(), link.route);
            found.push((
                &link.site,
                LinkFields { score: 0, signature, edge: EdgeFields::new(Some(link)), action: None },
            ));
        }
    }
    let (graph, mut rows, mut seen) = (member.graph(), Vec::new(), BTreeSet::new());
    for (site, fields) in found {
        if let Some(file) = member.file(&site.file)
            && seen.insert((file, site.pos, fields.signature.clone()))
        {
            let symbol = Symbol::enclosing(graph, file, site.pos)?;
            let row = Row { label: qualified_name(graph, &symbol.id), ..Row::at(graph, &symbol, file, site.pos) };
            rows.push(row.with_rule(site.rule).with_extra(ResultFields::Link(fields)));
        }
    }
    Ok(rows)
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
                let fields = ResultFields::Code(row.extra.clone());
                rows.push((member, row.replace_extra(fields)));
            }
        }
        let top_score = rows.iter().map(|(_, row)| row.extra.score()).max().unwrap_or(0) + 1;
        for member in members.clone() {
            rows.extend(link_rows(ctx, member, &terms, top_score)?.into_iter().map(|row| (member, row)));
        }
        rows.retain(|(member, row)| filter.keeps(row) && packages.contains(member.manifest_index, row.package));
        rows.sort_by_key(|(_, row)| Reverse(row.extra.score()));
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
