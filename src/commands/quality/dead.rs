//! What no root reaches. It takes the graphs of other platforms, so it is kept for as long as nothing changes.
//! An edit to a vendored package that only another platform imports is not noticed until the next refresh.

use serde::{Deserialize, Serialize};

use crate::analysis::{Symbol, orphans};
use crate::commands::Failure;
use crate::commands::shared::{Reader, Row};
use crate::model::{FileRole, Kind, Pos, Precision, SymbolId};
use crate::store::Graph;

#[derive(Serialize, Deserialize)]
pub struct Unreached {
    id: SymbolId,
    pub kind: Kind,
    file: String,
    pos: Pos,
    pub lines: u32,
    pub is_top_level: bool,
    pub is_test_code: bool,
    pub is_generated: bool,
    /// Tests reach it, and nothing else does.
    pub test_only: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Dead {
    pub unreached: Vec<Unreached>,
    /// What only an unchecked file may keep alive, with the number of that file and its line.
    pub withheld: Vec<(SymbolId, Kind, u32, u32)>,
}

impl Unreached {
    fn new((graph, symbol, test_only): (&Graph, Symbol, bool)) -> Option<Self> {
        let (file, decl) = (graph.file(symbol.file?), symbol.decl?);
        Some(Self {
            id: symbol.id,
            kind: symbol.kind,
            file: file.path.clone(),
            pos: decl.pos,
            lines: decl.lines(),
            is_top_level: decl.parent.is_none(),
            is_test_code: file.test,
            is_generated: file.generated,
            test_only,
        })
    }

    pub fn row(&self, graph: &Graph) -> Row {
        let mut files = graph.find_package(self.id.package()).into_iter().flat_map(|package| graph.files_of(package));
        Row {
            kind: self.kind,
            label: self.id.short(),
            file: self.file.clone(),
            file_id: files.find(|&it| graph.file(it).path == self.file && graph.file(it).role == FileRole::Source),
            line: self.pos.line,
            column: self.pos.column,
            test: self.is_test_code,
            generated: self.is_generated,
            external: false,
            ..Row::declaration(graph, &Symbol::undeclared(self.id.clone()))
        }
    }
}

impl Dead {
    pub fn of(reader: &Reader) -> Result<Self, Failure> {
        let graph = reader.graph;
        let find = |others: &[Graph]| {
            let found = orphans::orphans(graph, others)?;
            Ok(Self {
                unreached: found.unreached.into_iter().filter_map(Unreached::new).collect(),
                withheld: found.withheld.into_iter().map(|(it, file, line)| (it.id, it.kind, file.0, line)).collect(),
            })
        };
        let has_types = matches!(graph.catalog.precision, Precision::Precise | Precision::Partial);
        Ok(if has_types && reader.is_current() {
            reader.index.across_platforms(("orphans", graph), find)
        } else {
            find(&[])
        }?)
    }
}
