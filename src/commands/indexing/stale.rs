//! `gosight stale`: lists the files and build settings that differ from those of the stored graph. The `index` module
//! compares them.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, Paging};
use crate::commands::{Action, CallContext, Failure};
use crate::index::{StaleInput, StaleInputKind};
use crate::model::{codec, json_name};
use crate::render::{Headline, TextWriter, amount};

/// List what has changed since the stored graph was built
///
/// Exits 0 if it is current, 2 if it is stale, and 1 if there is none. Never refreshes, and hashes every file.
#[derive(Args)]
pub struct Stale {
    #[command(flatten)]
    paging: Paging,
}

/// One input of the graph that has changed. Exactly one of `file` and `context` is not empty.
#[derive(Serialize)]
struct StaleRow {
    change: StaleInputKind,
    file: String,
    /// The name of the part of the build context that has changed.
    context: String,
}

impl Action for Stale {
    fn run(&self, context: &CallContext) -> Result<Answer, Failure> {
        let (snapshot, stale_inputs) = context.index()?.inspect()?;
        let to_row = |StaleInput { kind: change, what }| match change {
            StaleInputKind::Context => StaleRow { change, file: String::new(), context: what },
            _ => StaleRow { change, file: what, context: String::new() },
        };
        let rows: Vec<_> = stale_inputs.into_iter().map(to_row).collect();
        let count = rows.len();
        // A paging cursor is valid only while the graph and the list of changes stay the same.
        let query_hash = codec::quick_hash(&(snapshot.state.graph_fingerprint, &rows));
        let write = |rows: &[StaleRow], text: &mut TextWriter| {
            text.table(rows.iter().map(|row| vec![json_name(&row.change), format!("{}{}", row.file, row.context)]))
        };
        let headline = Headline::sentence(amount(count, "change"), "", " since the stored graph was built");
        let answer = self.paging.paged_answer(query_hash, headline, rows, |row| &row.file, write)?;
        Ok(Answer { exit_code: if count == 0 { 0 } else { 2 }, ..answer }.state(snapshot.state))
    }
}
