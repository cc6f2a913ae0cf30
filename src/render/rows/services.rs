//! The rows of HTTP routes and of settings such as environment variables, and the lists of the routes, SQL tables and
//! settings that a change touches.
//!
//! A part of a string that could not be determined statically is shown as [`HOLE`].

use serde::Serialize;

use crate::change::touched::{AffectedServices, TableAccess};
use crate::graph::{Located, qualified_name};
use crate::model::{SymbolId, json_name};
use crate::render::{ExtraFields, Row, RowLimit, TextWriter, TruncatedRows};
use crate::services::HOLE;
use crate::services::routes::Route;
use crate::services::settings::SettingRead;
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

/// Writes a table of routes: method, path, handler and position.
pub fn write_routes(rows: &[Row<RouteFields>], text: &mut TextWriter) {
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
            remarks,
        ]
    }));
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
}

impl ExtraFields for SettingFields {
    fn detail(&self) -> &str {
        &self.key
    }
}

pub fn setting_row(located: Located, SettingRead { key, library, .. }: &SettingRead) -> Row<SettingFields> {
    Row::from(located).with_extra(SettingFields { key: key.clone(), library, dynamic: key.contains(HOLE) })
}

/// Writes a table of the reads of settings: name, enclosing declaration and position.
pub fn write_settings(rows: &[Row<SettingFields>], text: &mut TextWriter) {
    let remark = |row: &Row<SettingFields>| if row.is_exact() { String::new() } else { "[possible]".to_owned() };
    text.table(rows.iter().map(|row| vec![row.extra.key.clone(), row.label.clone(), row.file_and_line(), remark(row)]));
}

impl ExtraFields for TableAccess {}

/// The routes, SQL tables and settings that a change touches.
#[derive(Serialize)]
pub struct TouchedRows {
    routes: TruncatedRows<RouteFields>,
    tables: TruncatedRows<TableAccess>,
    settings: TruncatedRows<SettingFields>,
}

impl TouchedRows {
    pub fn new(graph: &Graph, touched: &AffectedServices, limit: RowLimit) -> Self {
        let mut routes: Vec<_> = touched.routes.iter().map(|(at, route)| route_row(graph, at.clone(), route)).collect();
        sort_routes(&mut routes);
        let tables = touched.tables.iter().map(|(at, table)| Row::from(at.clone()).with_extra(table.clone()));
        let settings = touched.settings.iter().map(|(at, setting)| setting_row(at.clone(), setting));
        Self {
            routes: limit.truncate(routes),
            tables: limit.truncate(tables.collect()),
            settings: limit.truncate(settings.collect()),
        }
    }

    /// Writes each list that is not empty, under its own heading.
    pub fn write(&self, text: &mut TextWriter) {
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
