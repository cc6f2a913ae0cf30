use clap::Args;
use serde::Serialize;

use crate::analysis::impact::{Impacted, impact};
use crate::analysis::network::{Network, Scope};
use crate::analysis::{Symbol, blind, lookup};
use crate::commands::shared::{Answer, DiagramArgs, Extra, Layout, List, ListArgs, Reader, Row, Text, totals};
use crate::commands::{Failure, Query};
use crate::model::SymbolId;

/// List everything that transitively calls or refers to symbols, files or packages
///
/// A deleted declaration works while code still refers to it. Nearest and exact first. What is reached only across a site with more than ten possible targets comes last, marked `wide`.
#[derive(Args)]
pub struct Impact {
    /// Symbols, files or packages; a type stands for its members too
    #[arg(required = true)]
    symbol: Vec<String>,
    /// Stop at this distance
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,
    #[command(flatten)]
    diagram: DiagramArgs,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Serialize)]
struct Distance {
    depth: u32,
    /// The next symbol on the way to the subject.
    through: SymbolId,
    wide: bool,
}

impl Extra for Distance {
    fn notes(&self) -> Vec<String> {
        (self.depth > 1).then(|| format!("through {}", self.through.short())).into_iter().collect()
    }
}

/// What an argument names, or named before it was deleted, if code still refers to it.
fn subjects<'g>(reader: &Reader<'g>, query: &str) -> Result<(Vec<Symbol<'g>>, String), Failure> {
    reader.expand(query).or_else(|failure| {
        let deleted = if matches!(failure, Failure::NotFound { .. }) {
            lookup::deleted(reader.graph, query)?
        } else {
            Vec::new()
        };
        let name = format!("{} (not declared)", reader.names(&deleted));
        if deleted.is_empty() { Err(failure) } else { Ok((deleted, name)) }
    })
}

impl Query for Impact {
    fn run(&self, reader: &Reader) -> Result<Answer, Failure> {
        let graph = reader.graph;
        let (subjects, names): (Vec<_>, Vec<_>) =
            self.symbol.iter().map(|query| subjects(reader, query)).collect::<Result<Vec<_>, _>>()?.into_iter().unzip();
        let mut reached = subjects.concat();
        let mut network = Network::new(graph, Scope::Dispatch)?;
        let changed: Vec<_> = reached.iter().map(|symbol| network.admit(symbol)).collect();
        let mut impacted = impact(&network, &changed, self.depth.unwrap_or(u32::MAX));
        impacted.sort_by_key(|found| (found.wide, found.depth));
        reached.extend(impacted.iter().filter(|found| !found.wide).map(|found| found.symbol.clone()));

        let row = |Impacted { symbol, depth, rule, wide, through }| {
            Row::declaration(graph, &symbol).by(rule).with(Distance { depth, through, wide })
        };
        let mut rows: Vec<_> = impacted.into_iter().map(row).collect();
        rows.sort_by(|a, b| (a.extra.wide, a.extra.depth, a.order()).cmp(&(b.extra.wide, b.extra.depth, b.order())));
        let mut list = List::new(reader, &self.list, rows)?;
        let wide = list.rows.iter().filter(|row| row.extra.wide).count();
        if wide > 0 {
            list.headline = format!("{}, then {wide} across wide sites", totals(&list.rows[..list.rows.len() - wide]));
        }
        let note = (wide > 0).then(|| {
            "a wide site has more than ten possible targets, so what lies across one is a long shot".to_owned()
        });
        let write = |rows: &[Row<Distance>], text: &mut Text| {
            for level in rows.chunk_by(|a, b| (a.extra.wide, a.extra.depth) == (b.extra.wide, b.extra.depth)) {
                text.line(&format!(
                    "depth {}{}",
                    level[0].extra.depth,
                    if level[0].extra.wide { ", across a wide site" } else { "" }
                ));
                text.rows(level, Layout::Declarations);
            }
        };
        let list =
            list.diagram(self.diagram.mermaid, |row| Some((row.stable_id.as_str().into(), row.extra.through.clone())));
        let answer = list.answer_as(false, write)?.about(&self.symbol.join(" "), names.join(", ")).note(note);
        Ok(answer.blind(blind::of_users(graph, &reached)?))
    }
}
