//! Describes the statements that a library such as gorm builds from a chain of calls, without SQL text.

use super::SqlStatement;
use super::models::{columns_of, declared_table, gorm_setting, mapped_fields};
use super::naming::Naming;
use super::statement::{Access, SqlEffect, access_of};
use super::tokens::tokenize;
use crate::dataflow::backward::{Derivation, FrameNode, HOLE, SearchOptions};
use crate::model::{Budget, Op, ResolutionRule, SymbolId, TypeClass};
use crate::services::Service;
use crate::services::libraries::{DatabaseCall, LibraryRole, SqlVerb};
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;
use crate::services::structs::structs_in;

fn models_in(solver: &mut BackwardSolver, value: FrameNode) -> Vec<SymbolId> {
    structs_in(solver, value, Derivation::default()).into_iter().map(|(ty, _)| ty).collect()
}

fn texts(solver: &mut BackwardSolver, value: FrameNode) -> Vec<String> {
    solver.strings(value, Derivation::default(), SearchOptions::FULL).into_iter().map(|(text, _)| text).collect()
}

/// Returns the elements of every list that a value may be, or the value itself if it is no list.
fn elements(solver: &mut BackwardSolver, value: FrameNode) -> Vec<FrameNode> {
    let lists = solver.list_elements(value, Derivation::default(), SearchOptions::FULL);
    lists.into_iter().flat_map(|(list, _)| list).collect()
}

/// Returns the calls that precede the solver's root in a chain such as `db.Model(x).Where(y).Find(z)`, the nearest
/// first.
fn earlier_calls(solver: &mut BackwardSolver) -> Vec<FrameNode> {
    let (service, mut pending, mut found) = (solver.libraries, vec![solver.root], Vec::new());
    while let Some(call) = pending.pop() {
        if !solver.is_within_budget(Budget::QueryChain, found.len()) {
            break;
        }
        for origin in solver.origins(solver.operand(call, 0), Derivation::default(), SearchOptions::FULL) {
            if service.op(origin.value.node).is_call() && !found.contains(&origin.value) {
                found.push(origin.value);
                pending.push(origin.value);
            }
        }
    }
    found
}

/// What the calls of a chain say about the statement at its end.
#[derive(Default)]
struct Chain {
    models: Vec<SymbolId>,
    /// The argument with the struct of the nearest earlier statement, as in `db.Find(&users).Count(&n)`.
    earlier_model: Option<FrameNode>,
    /// The tables that are given by name. They take the place of the models' tables.
    tables: Vec<String>,
    /// The fields of the model that the statement is about, in place of the model itself.
    associations: Vec<String>,
    /// The `JOIN` clauses, and the fields of the model that are read with it.
    joins: Vec<String>,
}

impl Chain {
    /// Reads the calls before the solver's root. Returns `None` for `db.Raw(text).Scan(&x)`, where the statement is
    /// listed at `Raw`, and `Scan` only reads its rows.
    fn before_root(solver: &mut BackwardSolver) -> Option<Self> {
        let (service, mut chain) = (solver.libraries, Self::default());
        for call in earlier_calls(solver) {
            let first = solver.argument(call, 0);
            for entry in service.entries_at(call.node).iter() {
                match entry.role {
                    LibraryRole::Sql { .. } => return None,
                    LibraryRole::Database(role) => chain.add(solver, call, first, role),
                    _ => {}
                }
            }
        }
        Some(chain)
    }

    fn add(&mut self, solver: &mut BackwardSolver, call: FrameNode, first: FrameNode, role: DatabaseCall) {
        match role {
            DatabaseCall::SelectsModel => self.models.extend(models_in(solver, first)),
            DatabaseCall::SelectsTypeArgument => {
                self.models.extend(solver.libraries.type_argument(call.node).map(|ty| ty.id))
            }
            DatabaseCall::BuildsSql { model: Some(model), .. } if self.earlier_model.is_none() => {
                self.earlier_model = Some(solver.argument(call, model));
            }
            DatabaseCall::SelectsTable => {
                for text in texts(solver, first) {
                    // The name may be quoted and have an alias, or be a subquery.
                    let name = text.split_whitespace().next().filter(|name| !name.starts_with('('));
                    self.tables.push(name.unwrap_or(HOLE).replace(['`', '"'], ""));
                }
            }
            DatabaseCall::SelectsAssociation => self.associations.extend(texts(solver, first)),
            DatabaseCall::Joins => self.joins.extend(joined(solver, first)),
            _ => {}
        }
    }
}

/// Returns the clauses or the names of fields that the argument of `Joins` or `Preload` may be.
fn joined(solver: &mut BackwardSolver, mut value: FrameNode) -> Vec<String> {
    // The generic API names a field as `clause.LeftJoin.Association("Pets").As("p")` or `clause.Has("Pets")`.
    let service = solver.libraries;
    while service.op(value.node) == Op::Call && service.text(value.node).package() == "gorm.io/gorm/clause" {
        let operand = match service.text(value.node).identifier() {
            "As" => 0,
            "Association" | "AssociationFrom" | "Has" => 1,
            _ => break,
        };
        value = solver.operand(value, operand);
    }
    texts(solver, value)
}

/// Collects the tables of one built statement.
struct TableList<'s, 'g> {
    service: &'s Service<'g>,
    effect: SqlEffect,
    /// The name of some table comes of a naming strategy that is not wholly known.
    is_guess: bool,
}

impl TableList<'_, '_> {
    fn add_model(&mut self, ty: &SymbolId, access: Access) {
        let name = declared_table(self.service, ty).unwrap_or_else(|| {
            let naming = Naming::of(self.service);
            self.is_guess |= naming.is_uncertain;
            naming.table(ty.identifier())
        });
        self.effect.record_access(&name, access);
    }

    /// Adds the tables behind a path of fields such as `Orders.Items`, with those that join them.
    fn add_association(&mut self, models: &[SymbolId], path: &str, access: Access) {
        let service = self.service;
        self.effect.has_unknown_table |= models.is_empty();
        for model in models {
            let mut owner = service.symbol(model);
            for name in path.split('.') {
                let field = mapped_fields(service, &owner).into_iter().find(|field| field.id.identifier() == name);
                let Some((ty, field)) = field.and_then(|field| Some((service.struct_of_field(&field)?, field))) else {
                    self.effect.has_unknown_table = true;
                    break;
                };
                let join_table = gorm_setting(&field, "many2many");
                if let Some(name) = join_table {
                    self.effect.record_access(&Naming::of(service).join_table(name), access);
                }
                // To delete from a many-to-many association removes only the rows that join the two sides.
                if join_table.is_none() || self.effect.verb != SqlVerb::Delete.keyword() {
                    self.add_model(&ty.id, access);
                }
                owner = ty;
            }
        }
    }

    fn add_chain(&mut self, chain: &Chain, access: Access) {
        if !chain.associations.is_empty() {
            chain.associations.iter().for_each(|path| self.add_association(&chain.models, path, access));
            // gorm may also update the row of the model itself.
            self.effect.has_unknown_table |= access != Access::Read;
        } else if chain.tables.is_empty() {
            chain.models.iter().for_each(|ty| self.add_model(ty, access));
        }
        chain.tables.iter().for_each(|table| self.effect.record_access(table, access));
        self.effect.has_unknown_table |= self.effect.tables.is_empty();
        for join in &chain.joins {
            if !join.trim().contains(char::is_whitespace) {
                self.add_association(&chain.models, join, Access::Read);
                continue;
            }
            let clause = SqlEffect::of(&format!("SELECT 1 FROM (SELECT 1) AS one {join}"));
            clause.tables.iter().for_each(|(table, _)| self.effect.record_access(table, Access::Read));
            self.effect.has_unknown_table |= clause.has_unknown_table;
        }
    }
}

/// Returns the statement that a call without SQL text builds, or `None` if the call runs no statement of its own.
pub(super) fn built_statement(solver: &mut BackwardSolver, site: &LibraryCall) -> Option<SqlStatement> {
    let (service, call) = (solver.libraries, solver.root);
    let LibraryRole::Database(role) = site.entry.role else { return None };
    let (verb, chain) = match role {
        DatabaseCall::CopiesRows(argument) => {
            // The table is a list of names, as in `pgx.Identifier{"schema", "table"}`.
            let (mut chain, table) = (Chain::default(), solver.argument(call, argument));
            for (list, derivation) in solver.list_elements(table, Derivation::default(), SearchOptions::FULL) {
                let paths = solver.string_tuples(&list, derivation, SearchOptions::FULL);
                chain.tables.extend(paths.into_iter().map(|(names, _)| names.join(".")));
            }
            (SqlVerb::Copy, chain)
        }
        DatabaseCall::BuildsSql { verb, model } => {
            let mut chain = Chain::before_root(solver)?;
            if chain.models.is_empty()
                && let Some(argument) = model.map(|index| solver.argument(call, index)).or(chain.earlier_model)
            {
                chain.models = models_in(solver, argument);
            }
            (verb, chain)
        }
        DatabaseCall::Migrates { verb, count } => return migration(solver, site, verb, count),
        DatabaseCall::RunsFile => return Some(SqlStatement::new(site, site.place, HOLE.to_owned(), true)),
        _ => return None,
    };
    Some(statement_of(service, site, verb, chain, &[]))
}

/// Returns the statement of a call such as `DropTable(&User{}, "orders")`.
fn migration(solver: &mut BackwardSolver, site: &LibraryCall, verb: SqlVerb, count: u8) -> Option<SqlStatement> {
    let (service, call) = (solver.libraries, solver.root);
    let (mut chain, mut named) = (Chain::before_root(solver)?, Vec::new());
    for argument in service.operands(call.node).skip(1).take(count.into()) {
        for element in elements(solver, call.with_node(argument)) {
            match models_in(solver, element) {
                models if models.is_empty() && chain.tables.is_empty() => named.extend(texts(solver, element)),
                models => chain.models.extend(models),
            }
        }
    }
    Some(statement_of(service, site, verb, chain, &named))
}

/// Returns the statement at the end of a chain. `more_tables` are used in the same way as the chain's own.
fn statement_of(
    service: &Service,
    site: &LibraryCall,
    verb: SqlVerb,
    chain: Chain,
    more_tables: &[String],
) -> SqlStatement {
    let access = access_of(verb.keyword()).unwrap_or(Access::Read);
    let effect = SqlEffect { verb: verb.keyword().to_owned(), access: Some(access), ..SqlEffect::default() };
    let mut list = TableList { service, effect, is_guess: false };
    more_tables.iter().for_each(|table| list.effect.record_access(table, access));
    list.add_chain(&chain, access);
    let TableList { mut effect, is_guess, .. } = list;
    effect.has_unknown_table |= is_guess;
    let place = if is_guess { site.place.weakened(ResolutionRule::Reference) } else { site.place };
    // The model of `Association` only leads to the struct that the statement is built for.
    let models = if chain.associations.is_empty() { chain.models } else { Vec::new() };
    SqlStatement { effect, models, ..SqlStatement::new(site, place, String::new(), true) }
}

/// Reports whether a built statement may use a column: a string in its call chain names the column, or a struct that it
/// reads or writes has a field for the column, or its struct is not known.
pub(super) fn may_use_column(service: &Service, statement: &SqlStatement, table: &str, column: &str) -> bool {
    let Some(call) = service.call_at(statement.run_at.file, statement.run_at.pos) else { return true };
    let mut solver = BackwardSolver::new(service, call);
    let mut strings = Vec::new();
    for call in earlier_calls(&mut solver).into_iter().chain([solver.root]) {
        for argument in service.operands(call.node).skip(1) {
            // The keys of a map name columns, and so may the elements of a list.
            let entries = service.users_with_base(argument, Op::StoreElement).flat_map(|put| service.operands(put));
            for value in entries.chain([argument]).filter(|&value| service.node(value).class == TypeClass::Text) {
                strings.extend(texts(&mut solver, call.with_node(value)));
            }
        }
    }
    let is_column = |token: &String| token.rsplit('.').next().is_some_and(|name| name.eq_ignore_ascii_case(column));
    if strings.iter().any(|text| tokenize(text).iter().any(is_column)) {
        return true;
    }
    let (verb, is_copy) = (&statement.effect.verb, statement.effect.verb == SqlVerb::Copy.keyword());
    if is_copy || verb == SqlVerb::Delete.keyword() {
        return false;
    }
    let is_own_table = statement.effect.tables.first().is_some_and(|(first, _)| super::is_same_table(first, table));
    let has_column = |ty: &SymbolId| columns_of(service, ty).iter().any(|name| name.eq_ignore_ascii_case(column));
    !is_own_table || statement.models.is_empty() || statement.models.iter().any(has_column)
}
