//! `gosight node`: shows one symbol's kind, place, signature and doc comment. `graph::Resolver` looks the symbol up.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, QueryContext};
use crate::commands::{Failure, Query};
use crate::graph::blind;
use crate::model::json_name;
use crate::render::{Headline, Row, TextWriter};

/// Show a symbol's kind, place, signature and doc comment
#[derive(Args)]
pub struct Node {
    /// Any symbol
    symbol: String,
}

#[derive(Serialize)]
struct NodeFields {
    package: String,
    signature: String,
    doc: String,
    exported: bool,
    end_line: u32,
}

impl Query for Node {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let symbol = ctx.resolver.symbol(&self.symbol)?;
        let decl = symbol.decl.cloned().unwrap_or_default();
        let fields = NodeFields {
            package: symbol.id.package().to_owned(),
            exported: decl.is_exported(),
            end_line: decl.last_line,
            signature: decl.signature,
            doc: decl.doc,
        };
        let write = |[row]: &[Row<NodeFields>; 1], text: &mut TextWriter| {
            text.line(&row.stable_id);
            if !row.file.is_empty() {
                text.heading(&format!("{}-{}", row.file_and_line(), row.extra.end_line));
            }
            row.extra.doc.lines().for_each(|line| text.line(&format!("// {line}")));
            text.block(&row.extra.signature);
        };
        let answer = Answer::new([Row::declaration(ctx.graph, &symbol).with_extra(fields)], write)
            .headline(Headline::sentence(format!("the {}", json_name(&symbol.kind).replace('_', " ")), "", ""));
        Ok(answer
            .with_subject(&self.symbol, ctx.name(&symbol))
            .with_blind_spots(blind::degraded_among(ctx.graph, symbol.file)))
    }
}
