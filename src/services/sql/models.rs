//! Maps structs to database tables, and describes the statements that a library such as gorm builds for a struct.

use heck::ToSnakeCase;
use serde::Serialize;

use super::SqlStatement;
use super::statement::{Access, SqlEffect, access_of, is_table};
use crate::dataflow::backward::{Derivation, FrameNode, HOLE, SearchOptions};
use crate::dataflow::program::NodeId;
use crate::graph::Symbol;
use crate::model::{Budget, DeclKind, Op, Posting, SymbolId};
use crate::services::Service;
use crate::services::libraries::{DatabaseCall, LibraryRole, SqlVerb};
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;

const TABLE_NAME: &str = "TableName";
const IRREGULAR_PLURALS: [(&str, &str); 5] =
    [("person", "people"), ("child", "children"), ("datum", "data"), ("index", "indices"), ("medium", "media")];
const UNCOUNTABLE: [&str; 7] = ["data", "equipment", "information", "money", "news", "series", "species"];

/// The evidence that a struct is mapped to a table, from the strongest to the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MappingEvidence {
    /// The struct's `TableName` method returns the table's name.
    TableName,
    /// A statement on the table is built for the struct, or its rows are read into the struct.
    Statement,
    /// The struct has `db` or `gorm` tags, and gorm's naming convention gives the table's name.
    Name,
}

/// Returns gorm's default table name for a type: its plural in snake case. Only common irregular nouns are handled.
fn conventional_table(ty: &SymbolId) -> String {
    let name = ty.identifier().to_snake_case();
    let (start, last) = name.split_at(name.rfind('_').map_or(0, |underscore| underscore + 1));
    let plural = match (IRREGULAR_PLURALS.iter().find(|(one, _)| *one == last), last.strip_suffix('y')) {
        (Some((_, many)), _) => (*many).to_owned(),
        (_, Some(stem)) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
        _ if ["ss", "us", "x", "ch", "sh", "alias"].iter().any(|end| last.ends_with(end)) => format!("{last}es"),
        _ if last.ends_with('s') || UNCOUNTABLE.contains(&last) => last.to_owned(),
        _ => format!("{last}s"),
    };
    [start, &plural].concat()
}

/// Returns a string that the first return statement of a type's `TableName` method may return, with `{?}` for each
/// unknown part. Returns `None` if the type declares no such method.
fn declared_table(service: &Service, ty: &SymbolId) -> Option<String> {
    let method = |star| SymbolId::new(ty.package(), &format!("({star}{}).{TABLE_NAME}", ty.name()));
    let return_node = service.returns(["", "*"].into_iter().find_map(|star| service.body_of(&method(star)))?).next()?;
    let mut solver = BackwardSolver::new(service, return_node);
    solver
        .strings(solver.operand(solver.root, 0), Derivation::default(), SearchOptions::FULL)
        .pop()
        .map(|(name, _)| name)
}

/// Reports whether a type is a struct that the repository declares.
fn is_struct(service: &Service, ty: &SymbolId) -> bool {
    service.is_in_repo(ty) && service.symbol(ty).kind == DeclKind::Struct
}

/// Returns the repository's struct types that a value is, points to or lists, even if it is passed as `any`.
fn structs_in(solver: &mut BackwardSolver, value: FrameNode) -> Vec<SymbolId> {
    let (service, options) = (solver.libraries, SearchOptions { passes_concrete_types: false, ..SearchOptions::FULL });
    if is_struct(service, service.ty(value.node)) {
        return vec![service.ty(value.node).clone()];
    }
    let lists = solver
        .list_elements(value, Derivation::default(), options)
        .into_iter()
        .flat_map(|(list, _)| list)
        .collect::<Vec<_>>();
    let origins = lists.into_iter().flat_map(|value| solver.origins(value, Derivation::default(), options));
    origins.map(|origin| service.ty(origin.value.node).clone()).filter(|ty| is_struct(service, ty)).collect()
}

/// Returns the calls that precede the solver's root in a chain such as `db.Model(x).Where(y).Find(z)`, the nearest
/// first. A call is listed once for each of its roles.
fn earlier_calls(solver: &mut BackwardSolver) -> Vec<(FrameNode, LibraryRole)> {
    let (service, mut pending, mut seen, mut found) = (solver.libraries, vec![solver.root], Vec::new(), Vec::new());
    while let Some(call) = pending.pop() {
        if !solver.is_within_budget(Budget::QueryChain, seen.len()) {
            break;
        }
        for origin in solver.origins(solver.operand(call, 0), Derivation::default(), SearchOptions::FULL) {
            if service.op(origin.value.node).is_call() && !seen.contains(&origin.value) {
                found.extend(service.entries_at(origin.value.node).iter().map(|entry| (origin.value, entry.role)));
                seen.push(origin.value);
                pending.push(origin.value);
            }
        }
    }
    found
}

/// Returns the statement that a call without SQL text builds, or `None` if the call runs no statement of its own.
pub(super) fn built_statement(solver: &mut BackwardSolver, site: &LibraryCall) -> Option<SqlStatement> {
    let (service, call) = (solver.libraries, solver.root);
    let (mut models, mut tables) = (Vec::new(), Vec::new());
    let verb = match site.entry.role {
        LibraryRole::Database(DatabaseCall::CopiesRows(argument)) => {
            // The table is a list of names, as in `pgx.Identifier{"schema", "table"}`.
            for (list, derivation) in
                solver.list_elements(solver.argument(call, argument), Derivation::default(), SearchOptions::FULL)
            {
                tables.extend(
                    solver
                        .string_tuples(&list, derivation, SearchOptions::FULL)
                        .into_iter()
                        .map(|(names, _)| names.join(".")),
                );
            }
            SqlVerb::Copy
        }
        LibraryRole::Database(DatabaseCall::BuildsSql { verb, model }) => {
            let mut earlier_model = None;
            for (earlier, role) in earlier_calls(solver) {
                let first_argument = solver.argument(earlier, 0);
                match role {
                    // In `db.Raw(text).Scan(&x)`, the statement is listed at `Raw`, and `Scan` only reads its rows.
                    LibraryRole::Sql { .. } => return None,
                    LibraryRole::Database(DatabaseCall::SelectsModel) => {
                        models.extend(structs_in(solver, first_argument))
                    }
                    LibraryRole::Database(DatabaseCall::BuildsSql { model: Some(model), .. })
                        if earlier_model.is_none() =>
                    {
                        earlier_model = Some(solver.argument(earlier, model));
                    }
                    LibraryRole::Database(DatabaseCall::SelectsTable) => {
                        let names =
                            solver.strings(first_argument, Derivation::default(), SearchOptions::FULL).into_iter();
                        tables.extend(names.map(|(name, _)| name.split_whitespace().next().unwrap_or(HOLE).to_owned()));
                    }
                    _ => {}
                }
            }
            // Only a migration takes several structs.
            let count = if verb == SqlVerb::Create { service.operands(call.node).len().saturating_sub(1) } else { 1 };
            let model_arguments: Vec<_> = match model {
                Some(first) => (first..=u8::MAX).take(count).map(|index| solver.argument(call, index)).collect(),
                None => earlier_model.into_iter().collect(),
            };
            if models.is_empty() {
                models = model_arguments.into_iter().flat_map(|argument| structs_in(solver, argument)).collect();
            }
            verb
        }
        _ => return None,
    };
    if tables.is_empty() {
        tables.extend(models.iter().map(|ty| declared_table(service, ty).unwrap_or_else(|| conventional_table(ty))));
    }
    let access = access_of(verb.keyword());
    let mut effect = SqlEffect {
        verb: verb.keyword().to_owned(),
        access,
        has_unknown_table: tables.is_empty(),
        ..SqlEffect::default()
    };
    for table in &tables {
        effect.record_access(table, access.unwrap_or(Access::Read));
    }
    Some(SqlStatement { effect, models, ..SqlStatement::new(site, site.place, String::new(), true) })
}

/// Returns the structs that the rows of a call's statement are read into, or written from.
fn row_structs(service: &Service, call: NodeId) -> Vec<SymbolId> {
    let mut solver = BackwardSolver::new(service, call);
    if let Some(rows) =
        service.find_role(call, |role| if let LibraryRole::Sql { rows, .. } = role { rows } else { None })
    {
        let argument = solver.argument(solver.root, rows);
        return structs_in(&mut solver, argument);
    }
    // Otherwise look for `rows.Scan(&u.ID)` on a result of the call, or on a variable that a result is assigned to.
    let mut receivers = Vec::new();
    for (result, _) in service.results(call) {
        let assignments = service.users(result).filter(|&(user, _)| service.op(user) == Op::Assign);
        receivers.extend(assignments.map(|(assignment, _)| service.operand(assignment, 0)));
        receivers.push(result);
    }
    let users = receivers.into_iter().flat_map(|receiver| service.users(receiver)).map(|(user, _)| user);
    let mut found = Vec::new();
    for scan in
        users.filter(|&user| service.has_role(user, |role| role == LibraryRole::Database(DatabaseCall::ScansRow)))
    {
        let argument_lists =
            solver.arguments(solver.root.with_node(scan), 0, Derivation::default(), SearchOptions::FULL);
        for destination in argument_lists.into_iter().flat_map(|(list, _)| list) {
            let node = destination.node;
            let owner = if service.op(node) == Op::Field { service.operand(node, 0) } else { node };
            found.push(service.ty(owner).clone());
        }
    }
    found.into_iter().filter(|ty| is_struct(service, ty)).collect()
}

/// Returns the structs that are mapped to a table, each with its strongest evidence. `statements` are the statements
/// that use the table.
pub fn structs_mapped_to<'g>(
    service: &Service<'g>,
    table: &str,
    statements: &[SqlStatement],
) -> Vec<(Symbol<'g>, MappingEvidence)> {
    let (graph, mut found) = (service.graph, Vec::new());
    let declaring = service.lookup([Posting::Declares(TABLE_NAME)]).into_iter();
    let methods = declaring.flat_map(|file| service.ok_or_record(Symbol::in_file(graph, file)).into_iter().flatten());
    for ty in methods.filter(|method| method.id.identifier() == TABLE_NAME).filter_map(|method| method.id.receiver()) {
        if declared_table(service, &ty).is_some_and(|name| is_table(&name, table)) {
            found.push((ty, MappingEvidence::TableName));
        }
    }
    let maps_to_table =
        |ty: &SymbolId| is_table(&declared_table(service, ty).unwrap_or_else(|| conventional_table(ty)), table);
    service.preload(statements.iter().map(|statement| statement.run_at.file));
    for SqlStatement { models, effect, place, run_at, .. } in statements {
        for ty in models {
            if effect.tables.len() == 1 || maps_to_table(ty) {
                found.push((ty.clone(), MappingEvidence::Statement));
            }
        }
        // Rows are attributed to a statement's first table only, and not if a wrapper runs the statement.
        let is_first_table = effect.tables.first().is_some_and(|(first, _)| is_table(first, table));
        if is_first_table
            && place.pos == run_at.pos
            && let Some(call) = service.call_at(run_at.file, run_at.pos)
        {
            found.extend(row_structs(service, call).into_iter().map(|ty| (ty, MappingEvidence::Statement)));
        }
    }
    let is_tagged =
        |field: &Symbol| field.decl.is_some_and(|decl| ["db:\"", "gorm:\""].iter().any(|key| decl.tag.contains(key)));
    let tagged = service.ok_or_record(Symbol::all(graph)).into_iter().flatten().filter(is_tagged);
    let owners = tagged.filter_map(|field| Some(SymbolId::from(field.id.rsplit_once('.')?.0)));
    found.extend(
        owners
            .filter(|ty| is_table(&conventional_table(ty), table) && maps_to_table(ty))
            .map(|ty| (ty, MappingEvidence::Name)),
    );
    found.sort();
    found.dedup_by(|a, b| a.0 == b.0);
    found.into_iter().map(|(ty, mapping)| (service.symbol(&ty), mapping)).collect()
}
