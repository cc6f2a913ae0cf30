//! Finds the routes, SQL tables and settings (such as environment variables) that a change affects. Those in test files
//! are left out.

mod schema_removals; // what a migration drops or renames, and what still uses that

use rustc_hash::FxHashSet;
use serde::Serialize;

use self::schema_removals::SqlFileChange;
use super::Baseline;
use super::routes::{RouteList, ServedRoute};
use crate::dataflow::Occurrence;
use crate::graph::impact::Impacted;
use crate::graph::{Located, Symbol};
use crate::model::{BlindSpot, DeclKind, SymbolId, count_with_noun};
use crate::project::{Error, Project, Result};
use crate::services::Service;
use crate::services::reach::{self, ReachableCode};
use crate::services::routes::Route;
use crate::services::settings::{self, SettingRead};
use crate::services::sql::{self, Access};

pub use schema_removals::{SchemaRemovals, StaleStatement};

/// The routes, tables and settings that a change affects. Each item is paired with its position and the enclosing
/// declaration.
pub struct AffectedServices {
    /// The routes that the changed code registers, or whose handler or middleware depends on the changed code, or
    /// may run one of the statements in `schema`.
    pub routes: Vec<ServedRoute>,
    /// Every route, affected or not, for a comparison with the older sources.
    pub all_routes: RouteList,
    /// The tables that the changed code uses, directly or through calls. A table is listed once per kind of access.
    pub tables: Vec<(Located, TableAccess)>,
    /// The settings that the changed code reads, directly or through calls. Each is listed once.
    pub settings: Vec<(Located, SettingRead)>,
    /// The tables and columns that changed .sql files drop or rename, and the statements that still use them.
    pub schema: SchemaRemovals,
    /// A warning for each search that stopped at its budget (a limit on its work), and so may have missed results.
    pub budget_blind_spots: Vec<BlindSpot>,
    /// Problems with gosight.toml, or with the wrapper functions that it declares, and the conclusions from `schema`.
    pub warnings: Vec<String>,
}

/// A SQL table and one way in which it is accessed.
#[derive(Clone, Serialize)]
pub struct TableAccess {
    pub table: String,
    pub access: Access,
}

/// The changed declarations and the declarations that depend on them.
struct ChangedCode<'a> {
    changed: FxHashSet<&'a SymbolId>,
    /// The declarations that use a changed constant or variable, or a constant that depends on the change. Such a
    /// declaration may use the value in a route's path or a query's text.
    value_users: FxHashSet<&'a SymbolId>,
    /// Every declaration that depends on the change, transitively.
    dependents: FxHashSet<&'a SymbolId>,
}

impl ChangedCode<'_> {
    /// Reports whether `place` is in a declaration that has changed or that uses a changed value.
    fn contains(&self, service: &Service, place: Occurrence) -> bool {
        let owner = service.enclosing_declaration(place.file, place.pos).id;
        self.changed.contains(&owner) || self.value_users.contains(&owner)
    }

    /// Reports whether the change affects a route's registration, handler or middleware.
    fn affects_route(&self, service: &Service, route: &Route) -> bool {
        let is_affected = |id: &SymbolId| self.changed.contains(id) || self.dependents.contains(id);
        let handlers = route.handler.starts(service);
        let is_handler_affected = |handler: &reach::SearchStart| {
            if handler.literal.is_none() {
                return is_affected(&handler.symbol.id);
            }
            // The declaration around a function literal has more dependencies than the literal itself.
            self.changed.contains(&handler.symbol.id)
                || reach::direct_references(service, handler).iter().any(is_affected)
        };
        self.contains(service, route.place) || handlers.iter().any(is_handler_affected)
    }
}

/// Returns the routes, tables and settings outside tests that a change to `symbols` affects.
fn find_affected(
    service: &Service,
    symbols: &[Symbol],
    change: &ChangedCode,
    sql_files: Option<&SqlFileChange>,
) -> AffectedServices {
    let is_outside_tests = |place: &Occurrence| !service.graph.file(place.file).test;
    let all_routes = RouteList::of(service);
    let (mut statements, mut reads) = (sql::all(service), settings::all(service));
    let (schema, runs_stale_sql) =
        sql_files.map(|files| files.assess(service, &statements, &all_routes.routes)).unwrap_or_default();
    let mut runs_stale_sql = runs_stale_sql.into_iter();
    let is_affected =
        |(_, route): &&ServedRoute| runs_stale_sql.next() == Some(true) || change.affects_route(service, route);
    let routes = all_routes.routes.iter().filter(is_affected).cloned().collect();

    let mut starts = Vec::new();
    // Walking the callees is only worthwhile if there is something to find.
    if !statements.is_empty() || !reads.is_empty() {
        let non_test = symbols.iter().filter(|symbol| !symbol.is_test_code(service.graph));
        starts.extend(non_test.map(|symbol| reach::SearchStart { symbol: service.symbol(&symbol.id), literal: None }));
    }
    let reach = ReachableCode::search(service, starts);
    let is_reached = |place: Occurrence| {
        is_outside_tests(&place)
            && (reach.index_containing(service, place).is_some() || change.contains(service, place))
    };
    statements.retain(|statement| is_reached(statement.place));
    reads.retain(|setting| is_reached(setting.place));
    let mut tables: Vec<_> = statements
        .iter()
        .flat_map(|statement| statement.effect.tables.iter().map(|(table, access)| (table, *access, statement.place)))
        .collect();
    tables.sort();
    tables.dedup_by_key(|(table, access, _)| (*table, *access));
    reads.sort_by(|a, b| a.key.cmp(&b.key));
    reads.dedup_by(|a, b| a.key == b.key);
    let table =
        |(table, access, place): (&String, _, _)| (service.locate(place), TableAccess { table: table.clone(), access });
    AffectedServices {
        routes,
        all_routes,
        tables: tables.into_iter().map(table).collect(),
        settings: reads.into_iter().map(|setting| (service.locate(setting.place), setting)).collect(),
        budget_blind_spots: service.budget_blind_spots(),
        warnings: schema_warnings(&schema),
        schema,
    }
}

fn schema_warnings(schema: &SchemaRemovals) -> Vec<String> {
    let mut warnings = Vec::new();
    if !schema.statements.is_empty() {
        let count = count_with_noun(schema.statements.len(), "SQL statement");
        warnings.push(format!("{count} may fail once the database is migrated"));
    }
    if !schema.removals.is_empty() && schema.unknown_table_count > 0 {
        let count = count_with_noun(schema.unknown_table_count, "other statement");
        warnings.push(format!("the table of {count} is known only at run time, and may be one that is changed"));
    }
    warnings
}

impl AffectedServices {
    /// Returns the routes, tables and settings that a change to `symbols` affects. `impacted` are the dependents of
    /// `symbols`. An invalid gosight.toml is reported as a warning, and not as an error.
    pub fn of_change(
        project: &Project,
        baseline: Option<&Baseline>,
        symbols: &[Symbol],
        impacted: &[Impacted],
    ) -> Result<Self> {
        let is_changed_value = |id: &SymbolId| {
            symbols
                .iter()
                .any(|symbol| symbol.id == *id && matches!(symbol.kind, DeclKind::Constant | DeclKind::Variable))
        };
        let constants = impacted.iter().filter(|dependent| dependent.symbol.kind == DeclKind::Constant);
        let dependent_constants: FxHashSet<_> = constants.map(|constant| &constant.symbol.id).collect();
        let value_users = impacted.iter().filter(|dependent| {
            is_changed_value(&dependent.next_symbol) || dependent_constants.contains(&dependent.next_symbol)
        });
        let change = ChangedCode {
            changed: symbols.iter().map(|symbol| &symbol.id).collect(),
            value_users: value_users.map(|dependent| &dependent.symbol.id).collect(),
            dependents: impacted.iter().map(|dependent| &dependent.symbol.id).collect(),
        };
        let sql_files = baseline.and_then(|baseline| SqlFileChange::since(project, baseline));
        let find = |service: &Service| Ok::<_, Error>(find_affected(service, symbols, &change, sql_files.as_ref()));
        let ((mut touched, warnings), fault) =
            project.with_config_or_defaults(|config| project.query_service(config, find))?;
        touched.warnings.extend(warnings.iter().map(ToString::to_string));
        touched.warnings.extend(fault.map(|fault| format!("no wrapper is applied: {fault}")));
        Ok(touched)
    }
}
