//! `gosight globals`: lists a package's variables with the writes to each. The writes are those that `gosight mutate`
//! lists by default, so calls of pointer methods are left out.

use clap::Args;

use super::mutate::{WriteFields, WriteForm, rows_of_writes};
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::graph::{Symbol, blind};
use crate::model::DeclKind;
use crate::render::{Headline, Row, RowLayout, TextWriter, amount};

/// List a package's variables, each followed by the writes to it
#[derive(Args)]
pub struct Globals {
    /// A package
    #[arg(value_name = "PKG", default_value = ".")]
    package: String,
    #[command(flatten)]
    list: ListArgs,
}

impl Query for Globals {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, package) = (ctx.graph, ctx.resolver.package(&self.package)?);
        let mut variables = Symbol::in_package(graph, package)?;
        variables.retain(|symbol| symbol.kind == DeclKind::Variable && symbol.id.identifier() != "_");
        let mut groups = Vec::new();
        for variable in &variables {
            let mut rows = rows_of_writes(graph, variable)?;
            rows.retain(|row| row.extra.how != WriteForm::PointerMethod);
            rows.insert(
                0,
                Row::declaration(graph, variable)
                    .with_extra(WriteFields { target: variable.id.clone(), how: WriteForm::Declaration }),
            );
            groups.push(rows);
        }
        // A variable that is never written has only the row of its declaration, and comes last.
        groups.sort_by_key(|rows| rows.len() == 1);
        let mut list = RowList::new(ctx, &self.list, groups.into_iter().flatten().collect())?;
        let variable_count = list.rows.iter().filter(|row| row.extra.how == WriteForm::Declaration).count();
        let writes = amount(list.rows.len() - variable_count, "write");
        list.headline =
            Headline::sentence(amount(variable_count, "package-level variable"), "in", format!(", with {writes}"));
        let write = |rows: &[Row<WriteFields>], text: &mut TextWriter| {
            for group in rows.chunk_by(|a, b| a.extra.target == b.extra.target) {
                // A page may start in the middle of a group, and a filter may drop the row of the declaration.
                let (place, writes) = match group {
                    [first, writes @ ..] if first.extra.how == WriteForm::Declaration => {
                        (first.file_and_line(), writes)
                    }
                    _ => (String::new(), group),
                };
                text.heading(&format!("{}  {place}", group[0].extra.target.short_name()));
                text.rows(writes, RowLayout::Ranked);
            }
        };
        let answer = list
            .answer_with_writer(SourceLines::Shown, write)?
            .with_subject(&self.package, graph.package(package).id.to_string());
        Ok(answer
            .with_blind_spots(blind::of_package(graph, package))
            .with_blind_spots(blind::of_users(graph, &variables)?))
    }
}
