//! Maps structs to database tables, and their fields to columns.

use serde::Serialize;

use super::SqlStatement;
use super::naming::Naming;
use super::statement::is_table;
use crate::dataflow::backward::{Derivation, SearchOptions};
use crate::dataflow::program::NodeId;
use crate::graph::Symbol;
use crate::model::{Op, Posting, SymbolId};
use crate::services::Service;
use crate::services::libraries::{DatabaseCall, LibraryRole};
use crate::services::service::BackwardSolver;
use crate::services::structs::{structs_in, tag_value};

const TABLE_NAME: &str = "TableName";
/// The columns that an embedded `gorm.Model` adds.
const MODEL_COLUMNS: [&str; 4] = ["id", "created_at", "updated_at", "deleted_at"];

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

/// Returns a string that the first return statement of a type's `TableName` method may return, with `{?}` for each
/// unknown part. Returns `None` if the type declares no such method.
pub(super) fn declared_table(service: &Service, ty: &SymbolId) -> Option<String> {
    let method = |star| SymbolId::new(ty.package(), &format!("({star}{}).{TABLE_NAME}", ty.name()));
    let return_node = service.returns(["", "*"].into_iter().find_map(|star| service.body_of(&method(star)))?).next()?;
    let mut solver = BackwardSolver::new(service, return_node);
    solver
        .strings(solver.operand(solver.root, 0), Derivation::default(), SearchOptions::FULL)
        .pop()
        .map(|(name, _)| name)
}

/// Returns one setting of a field's `gorm` tag, such as `x` for `column` in `gorm:"column:x;unique"`.
pub(super) fn gorm_setting<'g>(field: &Symbol<'g>, wanted: &str) -> Option<&'g str> {
    let settings = tag_value(&field.decl?.tag, "gorm")?.split(';');
    let mut pairs = settings.map(|setting| setting.split_once(':').unwrap_or((setting, "")));
    pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
}

/// Returns the fields of a struct that gorm maps, with those of the structs that it embeds.
pub(super) fn mapped_fields<'g>(service: &Service<'g>, ty: &Symbol<'g>) -> Vec<Symbol<'g>> {
    let (mut found, mut pending) = (Vec::<Symbol>::new(), service.fields_of(ty));
    while let Some(field) = pending.pop() {
        if gorm_setting(&field, "-").is_some_and(|what| what != "migration")
            || found.iter().any(|other| other.id == field.id)
        {
            continue;
        }
        if (field.decl.is_some_and(|decl| decl.embedded) || gorm_setting(&field, "embedded").is_some())
            && let Some(inner) = service.struct_of_field(&field)
        {
            pending.extend(service.fields_of(&inner));
        }
        found.push(field);
    }
    found
}

/// Returns the columns that gorm may map a struct to.
pub(super) fn columns_of(service: &Service, ty: &SymbolId) -> Vec<String> {
    let (fields, mut columns) = (mapped_fields(service, &service.symbol(ty)), Vec::new());
    let prefixes: Vec<_> = fields.iter().filter_map(|field| gorm_setting(field, "embeddedPrefix")).collect();
    for field in &fields {
        if field.decl.is_some_and(|decl| decl.embedded && decl.signature.ends_with("gorm.Model")) {
            columns.extend(MODEL_COLUMNS.map(str::to_owned));
        }
        let name = match gorm_setting(field, "column") {
            Some(name) => name.to_owned(),
            None => Naming::of(service).column(field.id.identifier()),
        };
        columns.extend(prefixes.iter().map(|prefix| format!("{prefix}{name}")));
        columns.push(name);
    }
    columns
}

/// Returns the structs that the rows of a call's statement are read into, or written from.
fn row_structs(service: &Service, call: NodeId) -> Vec<SymbolId> {
    let mut solver = BackwardSolver::new(service, call);
    if let Some(rows) =
        service.find_role(call, |role| if let LibraryRole::Sql { rows, .. } = role { rows } else { None })
    {
        let argument = solver.argument(solver.root, rows);
        return structs_in(&mut solver, argument, Derivation::default()).into_iter().map(|(ty, _)| ty).collect();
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
    found.into_iter().filter(|ty| service.is_struct(ty)).collect()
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
    let conventional_table = |ty: &SymbolId| Naming::of(service).table(ty.identifier());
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
