//! `gosight usages`: lists the references to symbols. [`uses`] finds them.

use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::uses;
use crate::model::{DeclKind, RefRole, SymbolId, json_name};
use crate::render::{ExtraFields, Row, RowLayout};

/// List every use of a symbol, with its role
#[derive(Args)]
pub struct Usages {
    /// Any symbols
    #[arg(required = true)]
    symbol: Vec<String>,
    /// Keep these roles
    #[arg(long, value_delimiter = ',')]
    role: Vec<ShownRole>,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
enum ShownRole {
    Call,
    Value,
    Read,
    Write,
    Type,
    Embed,
    Literal,
}

/// Returns the role under which a reference is listed, or `None` if references of this role are not listed.
fn shown_role(role: RefRole) -> Option<ShownRole> {
    Some(match role {
        RefRole::Call => ShownRole::Call,
        RefRole::Value => ShownRole::Value,
        RefRole::Read => ShownRole::Read,
        RefRole::Write => ShownRole::Write,
        RefRole::Type => ShownRole::Type,
        RefRole::Embed => ShownRole::Embed,
        RefRole::Literal | RefRole::PositionalField => ShownRole::Literal,
        RefRole::ImpliedLiteral | RefRole::ImpliedEmbed | RefRole::Returned => return None,
    })
}

/// The fields of a row that lists one reference.
#[derive(Serialize)]
struct UsageFields {
    role: ShownRole,
    /// The queried symbol that the reference names.
    target: SymbolId,
    /// The text output shows the target's name, because several symbols were queried.
    #[serde(skip)]
    names_target: bool,
    /// The headline has the role, because every row has the same.
    #[serde(skip)]
    is_role_known: bool,
}

impl ExtraFields for UsageFields {
    fn notes(&self) -> Vec<String> {
        if self.is_role_known {
            return Vec::new();
        }
        vec![if self.names_target {
            format!("{} {}", json_name(&self.role), self.target.short_name())
        } else {
            json_name(&self.role)
        }]
    }
}

impl Query for Usages {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, symbols) = (ctx.graph, ctx.resolver.symbols(&self.symbol)?);
        let mut rows = Vec::new();
        for symbol in &symbols {
            for used in uses::references_to(graph, symbol, |_| true)? {
                let Some(role) = shown_role(used.reference.role) else { continue };
                if self.role.is_empty() || self.role.contains(&role) {
                    let fields = UsageFields {
                        role,
                        target: symbol.id.clone(),
                        names_target: symbols.len() > 1,
                        is_role_known: false,
                    };
                    rows.push(Row::of_use(graph, &used).with_extra(fields));
                }
            }
        }
        let mut note = None;
        if rows.is_empty() && symbols.iter().any(|symbol| symbol.kind == DeclKind::Method) {
            note = Some("a call through an interface does not name the method; see `callers`".to_owned());
        }
        let mut list = RowList::sorted(ctx, &self.list, rows)?.counted_as("use", "of");
        if symbols.len() == 1 && list.rows.len() > 1 && list.rows.iter().all(|row| row.extra.role == ShownRole::Call) {
            list.headline = list.headline.followed_by(", all of them calls");
            list.rows.iter_mut().for_each(|row| row.extra.is_role_known = true);
        }
        let answer = list.answer(RowLayout::Sites)?.with_note(note);
        let spots = [ctx.project.possible_unchecked_users(&symbols)?, ctx.project.linker_flag_uses(&symbols)].concat();
        Ok(answer.with_subject(&self.symbol.join(" "), ctx.names(&symbols)).with_blind_spots(spots))
    }
}
