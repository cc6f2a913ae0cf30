//! `gosight workspace impact`: lists the dependents of some symbols in all member repositories of a workspace, nearest
//! first. [`ImpactSearch`] finds them.

use std::collections::BTreeSet;

use clap::Args;
use serde::Serialize;

use super::WorkspaceQuery;
use super::context::{EdgeArgs, RowArgs, WorkspaceContext};
use super::edge::EdgeFields;
use crate::commands::Failure;
use crate::commands::shared::Answer;
use crate::model::count_with_noun;
use crate::render::rows::impact::{ImpactFields, impact_row, write_levels};
use crate::render::{ExtraFields, Headline, Row};
use crate::workspace::{Dependent, ImpactSearch, WorkspaceMember};

/// List everything in the workspace that transitively calls, requests or refers to something
#[derive(Args)]
pub struct Impact {
    /// Symbols, files or packages, each as `repo:Name`, or without `repo:` if one member has it
    #[arg(required = true)]
    symbol: Vec<String>,
    /// Stop at this distance
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,
    #[command(flatten)]
    following: EdgeArgs,
    #[command(flatten)]
    rows: RowArgs,
}

/// The fields of a row that describe its path to the change.
#[derive(Serialize)]
struct DependentFields {
    #[serde(flatten)]
    distance: ImpactFields,
    /// The member of the next symbol on the path.
    through_repository: String,
    /// How the row's symbol reaches the next symbol.
    #[serde(flatten)]
    edge: EdgeFields,
}

impl ExtraFields for DependentFields {
    fn notes(&self) -> Vec<String> {
        let Some(remark) = self.edge.remark() else { return self.distance.notes() };
        let link = if self.edge.route.is_some() { " of" } else { ", to" };
        vec![format!("{remark}{link} {}", self.through_repository)]
    }
}

impl WorkspaceQuery for Impact {
    fn run(&self, ctx: &WorkspaceContext) -> Result<Answer, Failure> {
        let (mut changed, mut names) = (Vec::new(), Vec::new());
        for query in &self.symbol {
            let (member, rest) = ctx.locate(query)?;
            let (symbols, name) = ctx.member_context(member).resolver.expand(rest)?;
            changed.extend(symbols.into_iter().map(|symbol| (member.manifest_index, symbol)));
            names.push(format!("{}:{name}", member.id()));
        }
        let search = ImpactSearch::new(ctx.joined, &changed, ctx.cancel)?;
        let filter = &self.rows.filter;
        let packages = ctx.selected_packages(filter)?;
        let impact = search.run(self.depth.unwrap_or(u32::MAX), self.following.include_possible, ctx.cancel)?;

        let (mut rows, mut only_possible) = (Vec::new(), 0);
        for Dependent { member, impacted, next_member, remote, is_followed } in impact.dependents {
            let row = impact_row(member.graph(), impacted);
            if (filter.no_tests && row.test) || !packages.contains(member.manifest_index, row.package) {
                continue;
            }
            if !is_followed {
                only_possible += 1;
                continue;
            }
            let fields = DependentFields {
                distance: row.extra.clone(),
                through_repository: next_member.id().to_owned(),
                edge: EdgeFields::new(remote),
            };
            rows.push((member, row.replace_extra(fields)));
        }
        let level = |row: &Row<DependentFields>| row.extra.distance.level();
        rows.sort_by(|(member_a, a), (member_b, b)| {
            (level(a), member_a.manifest_index, a.sort_key()).cmp(&(level(b), member_b.manifest_index, b.sort_key()))
        });

        let (row_members, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let affected_members: BTreeSet<_> = row_members.iter().map(|member| member.id()).collect();
        let mut headline = Headline::counting(&rows, "declaration", "depending on");
        if !affected_members.is_empty() {
            headline = headline.followed_by(&format!(", in {}", count_with_noun(affected_members.len(), "member")));
        }
        let rows = row_members.into_iter().zip(rows).collect();
        let mut answer = ctx.page(&self.rows, headline, rows, move |rows, text| write_levels(rows, level, text))?;
        answer.notes.extend(ctx.pin_notes(&search.members().map(WorkspaceMember::id).collect()));
        if only_possible > 0 {
            answer.notes.push(format!("--include-possible adds {only_possible} that only possible edges reach"));
        }
        Ok(answer.with_subject(&self.symbol.join(" "), names.join(", ")).with_blind_spots(impact.blind_spots))
    }
}
