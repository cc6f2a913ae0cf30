//! `gosight datalog`: evaluates a user's Datalog rules over the relations of the code graph. [`DatalogQuery`] compiles
//! and evaluates them.

use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, FailureCode, Paging, QueryContext, read_input};
use crate::commands::{Failure, Query};
use crate::datalog::{Cell, EvalLimits, OutputTable, Relation};
use crate::model::{codec, count_with_noun};
use crate::render::TextWriter;
use crate::repo::text;
use crate::rules::query::DatalogQuery;
use crate::rules::relations::{BUILTIN_RELATIONS, excluded_files_note};

const MAX_RULES_BYTES: u64 = 1 << 20;

/// Evaluate rules in Soufflé's syntax over the graph's relations
///
/// With recursion, stratified negation, comparison, arithmetic, count, sum, min, max, match and contains. Without rules, it lists the relations.
#[derive(Args)]
pub struct Datalog {
    /// The rules, or their file, or `-` for standard input
    rules: Option<String>,
    /// Stop after this many seconds of evaluating
    #[arg(long, value_name = "SECONDS", default_value_t = EvalLimits::DEFAULT.time.as_secs())]
    timeout: u64,
    /// Stop once the rules have made more rows than this
    #[arg(long, value_name = "N", default_value_t = EvalLimits::DEFAULT.rows)]
    max_rows: usize,
    #[command(flatten)]
    paging: Paging,
}

/// One row of an output relation. In JSON it is the relation's name, and an object with the columns in declared order.
struct OutputTuple {
    relation: Arc<Relation>,
    cells: Vec<Cell<Arc<str>>>,
}

impl OutputTuple {
    /// Returns each column's name with its value.
    fn values(&self) -> impl Iterator<Item = (&String, &Cell<Arc<str>>)> {
        self.relation.columns.iter().map(|(name, _)| name).zip(&self.cells)
    }

    /// Returns the text in the column named `file`, or an empty string if there is none.
    fn file(&self) -> &str {
        match self.values().find(|(name, _)| *name == "file") {
            Some((_, Cell::Text(file))) => file,
            _ => "",
        }
    }
}

impl Serialize for OutputTuple {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct TupleJson<'a> {
            relation: &'a str,
            #[serde(serialize_with = "in_order")]
            values: &'a OutputTuple,
        }
        fn in_order<S: serde::Serializer>(tuple: &&OutputTuple, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_map(tuple.values())
        }
        TupleJson { relation: &self.relation.name, values: self }.serialize(serializer)
    }
}

/// Returns the text of the rules, and a name for them in error messages. `argument` is taken as the rules themselves if
/// it looks like Datalog and is not the name of a file.
fn read_rules<'a>(ctx: &QueryContext, argument: &'a str) -> Result<(String, &'a str), Failure> {
    let looks_like_rules = argument.contains(['(', '\n']) || argument.trim_start().starts_with(".output");
    let (bytes, name) = if looks_like_rules && !ctx.working_folder.join(argument).is_file() {
        (Ok(argument.as_bytes().to_vec()), "rules")
    } else {
        let name = if argument == "-" { "stdin" } else { argument };
        (read_input(ctx.working_folder, argument.as_ref(), ctx.caller, MAX_RULES_BYTES + 1), name)
    };
    let unreadable = |cause: String| {
        let message = format!("{name} cannot be read: {cause}");
        Failure::other(FailureCode::DatalogInvalid, message, "give the rules, or their file")
    };
    let bytes = bytes.map_err(|error| unreadable(error.to_string()))?;
    if bytes.len() as u64 > MAX_RULES_BYTES {
        return Err(unreadable("it is larger than 1 MiB".to_owned()));
    }
    let source = text::decode(&bytes).map_err(|line| unreadable(format!("line {line} is not UTF-8")))?;
    Ok((source.replace("\r\n", "\n").replace('\r', "\n"), name))
}

fn write_tables(tuples: &[OutputTuple], text: &mut TextWriter) {
    for table in tuples.chunk_by(|a, b| a.relation.name == b.relation.name) {
        text.heading(&table[0].relation.to_string());
        text.table(table.iter().map(|tuple| tuple.cells.iter().map(Cell::to_string).collect()));
    }
}

impl Query for Datalog {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let Some(argument) = &self.rules else {
            let declarations: Vec<_> =
                BUILTIN_RELATIONS.iter().map(|builtin| format!(".decl {}", builtin.relation())).collect();
            let answer = Answer::unpaged(declarations, |lines, text| lines.iter().for_each(|line| text.line(line)));
            return Ok(answer.headline(count_with_noun(BUILTIN_RELATIONS.len(), "relation")));
        };
        let (source, name) = read_rules(ctx, argument)?;
        let query = DatalogQuery::compile(&source, name, 0)?;
        ctx.query_service(|service| {
            let limits = EvalLimits { time: Duration::from_secs(self.timeout), rows: self.max_rows };
            let (mut tuples, mut counts) = (Vec::new(), Vec::new());
            for OutputTable { relation, rows } in query.evaluate(service, limits)? {
                counts.push(format!("{} of {}", count_with_noun(rows.len(), "row"), relation.name));
                let relation = Arc::new(relation);
                tuples.extend(rows.into_iter().map(|cells| OutputTuple { relation: relation.clone(), cells }));
            }
            let cursor_binding = codec::quick_hash(&(ctx.query_hash, &source));
            let answer =
                self.paging.paged_answer(cursor_binding, counts.join(", "), tuples, OutputTuple::file, write_tables)?;
            let inputs = query.inputs();
            let spots = inputs
                .flat_map(|builtin| [builtin.blind_spots(ctx.graph), builtin.service_blind_spots(service)].concat());
            Ok(answer.with_blind_spots(spots.collect()).with_note(excluded_files_note(ctx.graph)))
        })
    }
}
