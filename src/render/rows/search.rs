//! The rows of a keyword search over symbols, files and packages, as `gosight query` shows it.

use serde::Serialize;

use crate::graph::search::{SearchHit, search};
use crate::model::{Pos, json_name};
use crate::project::Project;
use crate::render::{ExtraFields, Row};
use crate::store;

/// The extra fields of a search result's row.
#[derive(Clone, Serialize)]
pub struct SearchFields {
    /// The relevance of the result. Higher is better.
    pub score: u32,
    /// The declaration's signature, or the name of the result's kind, such as `file`, if the result has no declaration.
    signature: String,
}

impl ExtraFields for SearchFields {
    fn detail(&self) -> &str {
        &self.signature
    }
}

/// Searches the graph for `terms`, and returns the rows with the best match first.
pub fn search_rows(project: &Project, terms: &[String]) -> store::Result<Vec<Row<SearchFields>>> {
    let graph = project.graph();
    let row = |(score, hit)| {
        let (row, signature) = match hit {
            SearchHit::Symbol(symbol) => {
                (Row::qualified(graph, &symbol), symbol.decl.map(|decl| decl.signature.clone()))
            }
            SearchHit::File(file) => (Row::of_file(graph, file, Pos::START), None),
            SearchHit::Package(package) => (Row::of_package(graph, package), None),
        };
        let signature = signature.unwrap_or_else(|| json_name(&row.kind));
        row.with_extra(SearchFields { score, signature })
    };
    Ok(search(graph, &terms.join(" "), &project.source_reader())?.into_iter().map(row).collect())
}
