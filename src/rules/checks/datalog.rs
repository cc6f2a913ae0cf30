//! Runs the Datalog rules that are saved in gosight.toml. Each output row is a finding.

use crate::datalog::{Cell, EvalLimits, OutputTable};
use crate::graph::{Located, Symbol};
use crate::model::{DeclKind, Pos, ResolutionRule, SymbolId};
use crate::project::Project;
use crate::repo::config::{Config, SavedRules};
use crate::repo::tokens::{TokenKind, tokens, unquote};
use crate::rules::finding::{Finding, RuleResult, settings_blind_spot};
use crate::rules::query::DatalogQuery;
use crate::rules::relations::excluded_files_note;
use crate::rules::violation::Violation;
use crate::rules::{Result, misspelling};
use crate::store::Graph;

/// Returns the location of an output row: its `file` and `line` columns, or else the first symbol of the repository
/// that the row names, or else `line` of gosight.toml, where the rules are.
fn locate(
    graph: &Graph,
    table: &OutputTable,
    cells: &[Cell<std::sync::Arc<str>>],
    config_name: &str,
    line: u32,
) -> Result<Located> {
    let column = |name: &str| {
        table.relation.columns.iter().position(|(column_name, _)| column_name == name).map(|at| &cells[at])
    };
    if let Some(Cell::Text(path)) = column("file")
        && let Some((file, _)) = graph.files().find(|(_, file)| *file.path == **path)
    {
        let line = if let Some(Cell::Number(line)) = column("line") { u32::try_from(*line).unwrap_or(1) } else { 1 };
        let pos = Pos { line: line.max(1), column: 1 };
        let contains_line =
            |symbol: &Symbol| symbol.decl.is_some_and(|decl| (decl.first_line..=decl.last_line).contains(&line));
        let owner = match Symbol::in_file(graph, file)?.find(contains_line) {
            Some(owner) => owner,
            None => Symbol::enclosing(graph, file, pos)?,
        };
        return Ok(Located::at(graph, &owner, file, pos));
    }
    for id in cells.iter().map(Cell::to_string).filter(|text| text.contains("::")) {
        let symbol = Symbol::by_id(graph, &id.into())?;
        if symbol.file.is_some() {
            return Ok(Located::declaration(graph, &symbol).with_rule(ResolutionRule::Static));
        }
    }
    let placeholder = Located::declaration(graph, &Symbol::undeclared(config_name.into()));
    Ok(Located {
        kind: DeclKind::File,
        file: config_name.to_owned(),
        pos: Pos { line, column: 1 },
        is_external: false,
        ..placeholder
    })
}

/// Returns the string constants of Datalog rules that spell the id of a symbol.
fn quoted_ids(source: &str) -> Vec<SymbolId> {
    let is_id =
        |text: &str| text.split_once("::").is_some_and(|(package, name)| !package.is_empty() && !name.is_empty());
    let mut ids = Vec::new();
    let all: Vec<_> = tokens(source.as_bytes()).collect();
    for (index, token) in all.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Quoted) {
        // The first argument of these two is only a part or a pattern of an id.
        let function = index.checked_sub(2).map(|before| all[before].text(source.as_bytes()));
        let text = unquote(token.text(source.as_bytes()));
        if !matches!(function, Some(b"contains" | b"match")) && is_id(&text) {
            ids.push(text.into());
        }
    }
    ids
}

/// Runs one saved set of rules. If the graph is too incomplete or imprecise for an input relation, it returns only
/// blind spots (the places that were not analysed) and no findings, because under negation a missing fact can produce a
/// row. A place that may only hide a route, a SQL statement or a setting is returned alongside the findings.
pub fn check(project: &Project, saved: &SavedRules, config: &Config) -> Result<RuleResult> {
    let (graph, line, source) = (project.graph(), config.file.line_at(saved.rules.span().start), saved.rules.get_ref());
    // TOML drops a newline that follows the opening quotes.
    let starts_on_next_line = ["'''", "\"\"\""]
        .iter()
        .any(|quotes| config.file.line(line).split_once(quotes).is_some_and(|(_, rest)| rest.is_empty()));
    let lines_before = if starts_on_next_line { line } else { line - 1 };
    let query = DatalogQuery::compile(source, &config.file.name, lines_before as usize)?;
    let blind_spots: Vec<_> = query.inputs().flat_map(|input| input.blind_spots(graph)).collect();
    if !blind_spots.is_empty() {
        return Ok(RuleResult::new([], blind_spots));
    }
    let ((tables, local_blind_spots), _) = project.query_service(config, |service| -> Result<_> {
        let tables = query.evaluate(service, EvalLimits::DEFAULT)?;
        Ok((tables, query.inputs().flat_map(|input| input.service_blind_spots(service)).map(Into::into).collect()))
    })?;
    let notes = excluded_files_note(graph).map(|note| format!("{}: {note}", saved.name));
    let mut result = RuleResult { local_blind_spots, notes: notes.into_iter().collect(), ..RuleResult::default() };
    for id in quoted_ids(source) {
        if let Some(cause) = misspelling::of_symbol(&project.index, graph, &id)? {
            result.config_faults.push(settings_blind_spot(&config.file.name, line, format!("{}: {cause}", saved.name)));
        }
    }
    for (table, cells) in tables.iter().flat_map(|table| table.rows.iter().map(move |cells| (table, cells))) {
        let named =
            table.relation.columns.iter().zip(cells).filter(|((name, _), _)| !["file", "line"].contains(&&**name));
        let fact = format!(
            "{}({})",
            table.relation.name,
            named.map(|(_, cell)| cell.to_string()).collect::<Vec<_>>().join(", ")
        );
        let key = format!("{} {fact}", saved.name);
        let violation = Violation::Saved { name: saved.name.clone(), what: fact, advice: saved.message.clone() };
        result.findings.push(Finding {
            level_override: saved.level,
            ..Finding::new(locate(graph, table, cells, &config.file.name, line)?, violation, key)
        });
    }
    Ok(result)
}
