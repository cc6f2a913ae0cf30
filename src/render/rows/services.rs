//! The rows of HTTP routes and of settings such as environment variables, and the lists of the routes, SQL tables and
//! settings that a change touches.
//!
//! A part of a string that could not be determined statically is shown as [`HOLE`].

use serde::Serialize;

use super::middleware::{self, ChainLegend};
use crate::change::touched::{AffectedServices, StaleStatement, TableAccess};
use crate::graph::{Located, qualified_name};
use crate::model::{ResolutionRule, SymbolId, count_with_noun, json_name};
use crate::project::settings::{Assignment, SettingSource, SettingUsage};
use crate::render::{ExtraFields, Row, RowLimit, TextWriter, TruncatedRows};
use crate::services::HOLE;
use crate::services::routes::Route;
use crate::services::settings::SettingRead;
use crate::services::sql::schema::{FileLine, Removal};
use crate::store::Graph;

/// The extra fields of an HTTP route's row.
#[derive(Serialize)]
pub struct RouteFields {
    pub method: String,
    pub path: String,
    /// The handler's declaration, or `None` if it is unknown.
    handler: Option<SymbolId>,
    /// The handler is a function literal inside the declaration `handler`.
    literal: bool,
    middleware: Vec<SymbolId>,
    /// The named middleware that may or may not run, for which `middleware` has a hole.
    possible_middleware: Vec<SymbolId>,
    /// The middleware as the text shows it.
    #[serde(skip)]
    middleware_labels: Vec<String>,
    /// The name of the router library that registers the route.
    framework: &'static str,
    /// A part of the method or the path is unknown.
    dynamic: bool,
    /// The router comes from outside the repository, so the real path may have a prefix.
    open_prefix: bool,
    /// The handler's name as the text shows it.
    #[serde(skip)]
    pub handler_label: String,
}

impl ExtraFields for RouteFields {}

pub fn route_row(graph: &Graph, located: Located, route: &Route) -> Row<RouteFields> {
    let Route { path, method, framework, handler, has_open_prefix, .. } = route.clone();
    let name = handler.id.as_ref().map_or_else(|| HOLE.to_owned(), |id| qualified_name(graph, id));
    Row::from(located).with_extra(RouteFields {
        handler_label: if handler.literal.is_some() { format!("a literal in {name}") } else { name },
        dynamic: path.contains(HOLE) || method.contains(HOLE),
        literal: handler.literal.is_some(),
        possible_middleware: middleware::possible_ids(&handler.chain),
        middleware_labels: middleware::labels(graph, &handler.chain),
        handler: handler.id,
        middleware: handler.middleware,
        open_prefix: has_open_prefix,
        method,
        path,
        framework,
    })
}

/// Sorts routes by path and method, and puts the routes of test code after all others.
pub fn sort_routes(rows: &mut [Row<RouteFields>]) {
    rows.sort_by(|a, b| {
        (a.test, &a.extra.path, &a.extra.method, a.sort_key()).cmp(&(
            b.test,
            &b.extra.path,
            &b.extra.method,
            b.sort_key(),
        ))
    });
}

/// Writes a table of routes: method, path, handler, position and middleware.
pub fn write_routes(rows: &[Row<RouteFields>], text: &mut TextWriter) {
    let legend = ChainLegend::of(rows.iter().map(|row| row.extra.middleware_labels.as_slice()));
    text.table(rows.iter().map(|row| {
        let mut remarks = Vec::new();
        if row.extra.open_prefix {
            remarks.push("may have a prefix");
        }
        if !row.is_exact() {
            remarks.push("possible");
        }
        let remarks = if remarks.is_empty() { String::new() } else { format!("[{}]", remarks.join(", ")) };
        vec![
            row.extra.method.clone(),
            row.extra.path.clone(),
            row.extra.handler_label.clone(),
            row.file_and_line(),
            [remarks, legend.cell(&row.extra.middleware_labels)].join(" ").trim().to_owned(),
        ]
    }));
    legend.write(text);
}

/// The extra fields of the row of a place that reads a setting, such as `os.Getenv("PORT")`.
#[derive(Serialize)]
pub struct SettingFields {
    /// The name of the setting.
    pub key: String,
    /// How the setting is read: through a library or a struct tag. See [`SettingRead::library`].
    library: &'static str,
    /// A part of the name is unknown.
    dynamic: bool,
    /// The environment variables that give the setting its value. Empty if the name is the only one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variables: Vec<String>,
    /// The lines that set it. This and the next two are `None` unless the files have been compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    set_in: Option<Vec<Assignment>>,
    /// See [`SettingLookup::has_fallback`](crate::services::settings::SettingLookup::has_fallback).
    #[serde(skip_serializing_if = "Option::is_none")]
    has_fallback: Option<bool>,
    /// See [`SettingUsage::is_unset`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unset: Option<bool>,
}

/// The extra fields of the row of a line that sets a key which the code does not read.
#[derive(Serialize)]
pub struct UnreadSettingFields {
    pub key: String,
    /// The kind of file. `source` is taken by the text of a line, which these rows never have.
    pub set_by: SettingSource,
}

impl ExtraFields for UnreadSettingFields {}

/// Returns a row that is only possible, since a dependency may read the key.
pub fn unread_setting_row(Assignment { name, file, line, source, .. }: &Assignment) -> Row<UnreadSettingFields> {
    let located = FileLine { file: file.clone(), line: *line }.locate(name).with_rule(ResolutionRule::Reference);
    Row::from(located).with_extra(UnreadSettingFields { key: name.clone(), set_by: *source })
}

impl ExtraFields for SettingFields {
    fn detail(&self) -> &str {
        &self.key
    }
}

pub fn setting_row(located: Located, SettingRead { key, library, lookup, .. }: &SettingRead) -> Row<SettingFields> {
    let is_only_key = lookup.variables.iter().all(|variable| variable == key);
    Row::from(located).with_extra(SettingFields {
        key: key.clone(),
        library,
        dynamic: key.contains(HOLE),
        variables: if is_only_key { Vec::new() } else { lookup.variables.clone() },
        set_in: None,
        has_fallback: None,
        unset: None,
    })
}

/// Returns the row of a read with the lines that set its key.
pub fn setting_usage_row(located: Located, usage: &SettingUsage) -> Row<SettingFields> {
    let mut row = setting_row(located, &usage.read);
    row.extra.set_in = Some(usage.set_in.clone());
    (row.extra.has_fallback, row.extra.unset) = (Some(usage.read.lookup.has_fallback), Some(usage.is_unset));
    row
}

/// Joins the first few items, and counts the others.
fn first_few(items: &[String]) -> String {
    const MAX_SHOWN: usize = 3;
    match items.split_at_checked(MAX_SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

/// Writes a table of the reads of settings: name, enclosing declaration, position, variables, and where it is set.
pub fn write_settings(rows: &[Row<SettingFields>], text: &mut TextWriter) {
    text.table(rows.iter().map(|row| {
        let SettingFields { key, variables, set_in, .. } = &row.extra;
        let variables: Vec<_> = variables.iter().filter(|name| *name != key).map(|name| format!("${name}")).collect();
        let places: Vec<_> = set_in.iter().flatten().map(|it| format!("{}:{}", it.file, it.line)).collect();
        let set_in = if places.is_empty() { String::new() } else { format!("set in {}", first_few(&places)) };
        let remark = if row.is_exact() { "" } else { "[possible]" };
        let last = format!("{set_in}  {remark}").trim().to_owned();
        vec![key.clone(), row.label.clone(), row.file_and_line(), variables.join(" "), last]
    }));
}

/// The extra fields of the row of a table or a column that a change drops or renames.
#[derive(Serialize)]
struct RemovalFields {
    table: String,
    /// `None` for a whole table. The row's `column` is a position.
    column_name: Option<String>,
    /// `None` if it is dropped.
    renamed_to: Option<String>,
}

impl ExtraFields for RemovalFields {
    fn notes(&self) -> Vec<String> {
        vec![self.renamed_to.as_ref().map_or_else(|| "dropped".to_owned(), |name| format!("renamed to {name}"))]
    }
}

fn removal_row(removal: &Removal) -> Row<RemovalFields> {
    let Removal { table, column, renamed_to, .. } = removal.clone();
    Row::from(removal.place.locate(&removal.name())).with_extra(RemovalFields {
        table,
        column_name: column,
        renamed_to,
    })
}

/// The extra fields of the row of a statement that uses what a change drops or renames. See [`StaleStatement`].
#[derive(Serialize)]
struct StaleStatementFields {
    verb: String,
    uses: Vec<String>,
    spelled: bool,
    query_file: Option<String>,
    routes: Vec<String>,
}

impl ExtraFields for StaleStatementFields {
    fn detail(&self) -> &str {
        &self.verb
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = vec![format!("{} {}", if self.spelled { "uses" } else { "may use" }, first_few(&self.uses))];
        notes.extend(self.query_file.iter().map(|place| format!("from {place}")));
        match &self.routes[..] {
            [] => {}
            [route] => notes.push(format!("behind {route}")),
            routes => notes.push(format!("behind {}", count_with_noun(routes.len(), "route"))),
        }
        notes
    }
}

fn stale_statement_row(statement: &StaleStatement) -> Row<StaleStatementFields> {
    Row::from(statement.located.clone()).with_extra(StaleStatementFields {
        verb: statement.verb.clone(),
        uses: statement.uses.clone(),
        spelled: statement.is_spelled,
        query_file: statement.query_file.as_ref().map(FileLine::to_string),
        routes: statement.routes.clone(),
    })
}

impl ExtraFields for TableAccess {}

/// The routes, SQL tables and settings that a change touches.
#[derive(Serialize)]
pub struct TouchedRows {
    routes: TruncatedRows<RouteFields>,
    tables: TruncatedRows<TableAccess>,
    settings: TruncatedRows<SettingFields>,
    /// The tables and columns that the change drops or renames.
    schema_removals: TruncatedRows<RemovalFields>,
    /// The statements that still use those.
    stale_statements: TruncatedRows<StaleStatementFields>,
}

impl TouchedRows {
    pub fn new(graph: &Graph, touched: &AffectedServices, limit: RowLimit) -> Self {
        let mut routes: Vec<_> = touched.routes.iter().map(|(at, route)| route_row(graph, at.clone(), route)).collect();
        sort_routes(&mut routes);
        let tables = touched.tables.iter().map(|(at, table)| Row::from(at.clone()).with_extra(table.clone()));
        let settings = touched.settings.iter().map(|(at, setting)| setting_row(at.clone(), setting));
        let mut stale: Vec<_> = touched.schema.statements.iter().map(stale_statement_row).collect();
        stale.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
        Self {
            schema_removals: limit.truncate(touched.schema.removals.iter().map(removal_row).collect()),
            stale_statements: limit.truncate(stale),
            routes: limit.truncate(routes),
            tables: limit.truncate(tables.collect()),
            settings: limit.truncate(settings.collect()),
        }
    }

    /// Writes each list that is not empty, under its own heading.
    pub fn write(&self, text: &mut TextWriter) {
        if self.schema_removals.total > 0 {
            self.schema_removals.write("dropped or renamed in the database", text);
            self.stale_statements.write("statements that still use those", text);
        }
        if self.routes.total > 0 {
            let rows = self.routes.write_title("routes", text);
            write_routes(rows, text);
        }
        if self.tables.total > 0 {
            let rows = self.tables.write_title("tables", text);
            text.table(rows.iter().map(|row| {
                vec![row.extra.table.clone(), json_name(&row.extra.access), row.label.clone(), row.file_and_line()]
            }));
        }
        if self.settings.total > 0 {
            let rows = self.settings.write_title("settings", text);
            write_settings(rows, text);
        }
    }
}
