//! Presents the graph as flat relations (tables of rows), which are the inputs of Datalog rules and the output of
//! `export`.

use crate::dataflow::Occurrence;
use crate::datalog::Cell::{self, Number, Text};
use crate::datalog::{ColumnType, Relation};
use crate::graph::calls::CallFinder;
use crate::graph::implements::{self, Implementation};
use crate::graph::sources::{imprecise_spots, incomplete_spots};
use crate::graph::{Result, Symbol};
use crate::model::{BlindSpot, Decl, FileRole, ResolutionRule, count_with_noun, json_name};
use crate::services::{self, Service, mask_credentials};
use crate::store::Graph;

/// Receives one row of a relation.
pub type RowSink<'a> = &'a mut dyn FnMut(&[Cell<&str>]);

/// A built-in relation, whose rows are computed from the graph.
pub struct BuiltinRelation {
    pub name: &'static str,
    /// The column names, separated by spaces. A leading `#` marks a numeric column. The columns after `|` are exported,
    /// but Datalog does not see them.
    columns: &'static str,
    /// Whether the rows need the type checker, and not only the syntax of each file.
    is_typed: bool,
    /// Passes each row to the sink.
    /// The [`Service`] supplies the graph, and the context in which routes, SQL and settings are found.
    pub rows: fn(&Service, RowSink) -> Result<()>,
}

const fn syntactic(
    name: &'static str,
    columns: &'static str,
    rows: fn(&Service, RowSink) -> Result<()>,
) -> BuiltinRelation {
    BuiltinRelation { name, columns, is_typed: false, rows }
}

const fn typed(
    name: &'static str,
    columns: &'static str,
    rows: fn(&Service, RowSink) -> Result<()>,
) -> BuiltinRelation {
    BuiltinRelation { name, columns, is_typed: true, rows }
}

/// All the built-in relations.
pub const BUILTIN_RELATIONS: &[BuiltinRelation] = &[
    syntactic("package", "id name folder", packages),
    syntactic("symbol", "id name kind package file #line | #column #last_line signature doc", symbols),
    syntactic("member", "type id", members),
    syntactic("exported", "id", |service, add| ids_where(service.graph, add, |_, decl| decl.is_exported())),
    syntactic("test", "id", |service, add| ids_where(service.graph, add, |symbol, _| symbol.is_test(service.graph))),
    syntactic("test_code", "id", |service, add| {
        ids_where(service.graph, add, |symbol, _| symbol.is_test_code(service.graph))
    }),
    syntactic("generated", "id", |service, add| {
        ids_where(service.graph, add, |symbol, _| symbol.file.is_some_and(|file| service.graph.file(file).generated))
    }),
    syntactic("complexity", "id #value", complexities),
    syntactic("imports", "package path file #line", imports),
    typed("calls", "caller callee file #line | #column rule", |service, add| calls(service.graph, add, false)),
    typed("may_call", "caller callee file #line | #column rule", |service, add| calls(service.graph, add, true)),
    typed("references", "user target role file #line | #column rule", references),
    typed("implements", "type interface | rule", implementations),
    typed("route", "method path handler file #line | rule", routes),
    typed("sql", "function verb access table file #line | query rule", statements),
    typed("setting", "function key file #line | rule", settings),
];

impl BuiltinRelation {
    pub fn find(name: &str) -> Option<&'static Self> {
        BUILTIN_RELATIONS.iter().find(|relation| relation.name == name)
    }

    /// Returns the names of all columns, including the columns that are only exported.
    pub fn column_names(&self) -> Vec<&'static str> {
        self.columns.split(' ').filter(|word| *word != "|").map(|word| word.trim_start_matches('#')).collect()
    }

    /// Returns the relation's declaration for Datalog.
    pub fn relation(&self) -> Relation {
        let column = |word: &str| match word.strip_prefix('#') {
            Some(name) => (name.to_owned(), ColumnType::Number),
            None => (word.to_owned(), ColumnType::Symbol),
        };
        let columns = self.columns.split(' ').take_while(|word| *word != "|").map(column).collect();
        Relation { name: self.name.to_owned(), columns }
    }

    /// Returns the blind spots (places that were not fully analysed) that may make rows wrong or missing.
    pub fn blind_spots(&self, graph: &Graph) -> Vec<BlindSpot> {
        if self.is_typed { imprecise_spots(graph) } else { incomplete_spots(graph) }
    }

    /// Returns the places that may hold more rows of `route`, `sql` or `setting`: files of another platform, uses of an
    /// unknown library, and searches that stopped at a limit. Empty for every other relation.
    pub fn service_blind_spots(&self, service: &Service) -> Vec<BlindSpot> {
        match self.name {
            "route" => service.blind_spots(services::routes::is_registration),
            "sql" => service.blind_spots(services::sql::runs_sql),
            "setting" => service.blind_spots(services::settings::reads_setting),
            _ => Vec::new(),
        }
    }
}

/// Returns a note that says how many files the graph's build constraints exclude, or `None` if they exclude none.
pub fn excluded_files_note(graph: &Graph) -> Option<String> {
    let count = graph.files().filter(|(_, file)| file.role == FileRole::Excluded).count();
    if count == 0 {
        return None;
    }
    Some(format!("build constraints leave out {}", count_with_noun(count, "file")))
}

fn number(value: u32) -> Cell<&'static str> {
    Number(value.into())
}

fn packages(service: &Service, add: RowSink) -> Result<()> {
    for package in &service.graph.catalog.packages {
        if let Some(folder) = &package.folder {
            add(&[Text(&package.id), Text(&package.name), Text(folder)]);
        }
    }
    Ok(())
}

/// Returns every symbol that has a declaration, with that declaration.
fn declared<'g>(graph: &'g Graph) -> Result<impl Iterator<Item = (Symbol<'g>, &'g Decl)>> {
    Ok(Symbol::all(graph)?.filter_map(|symbol| symbol.decl.map(|decl| (symbol, decl))))
}

fn symbols(service: &Service, add: RowSink) -> Result<()> {
    for (Symbol { id, kind, file, .. }, decl) in declared(service.graph)? {
        add(&[
            Text(&id),
            Text(id.identifier()),
            Text(&json_name(&kind)),
            Text(id.package()),
            Text(file.map_or("", |file| &service.graph.file(file).path)),
            number(decl.pos.line),
            number(decl.pos.column),
            number(decl.last_line),
            Text(&mask_credentials(&decl.signature)),
            Text(&decl.doc),
        ]);
    }
    Ok(())
}

fn members(service: &Service, add: RowSink) -> Result<()> {
    for (Symbol { id, .. }, _) in declared(service.graph)?.filter(|(symbol, _)| symbol.kind.is_member()) {
        if let Some(owner) = id.owner() {
            add(&[Text(&owner), Text(&id)]);
        }
    }
    Ok(())
}

/// Adds a row with the id of each declaration that `is_included` accepts.
fn ids_where(graph: &Graph, add: RowSink, is_included: impl Fn(&Symbol, &Decl) -> bool) -> Result<()> {
    declared(graph)?
        .filter(|(symbol, decl)| is_included(symbol, decl))
        .for_each(|(symbol, _)| add(&[Text(&symbol.id)]));
    Ok(())
}

fn complexities(service: &Service, add: RowSink) -> Result<()> {
    for (symbol, decl) in declared(service.graph)?.filter(|(_, decl)| decl.complexity > 0) {
        add(&[Text(&symbol.id), number(decl.complexity)]);
    }
    Ok(())
}

fn imports(service: &Service, add: RowSink) -> Result<()> {
    let graph = service.graph;
    for (file, outline) in graph.read_parts(graph.source_files(), Graph::outline)? {
        let (package, path) = (graph.package_of(file).map_or("", |package| &package.id), &graph.file(file).path);
        for import in &outline.imports {
            add(&[Text(package), Text(&import.path), Text(path), number(import.pos.line)]);
        }
    }
    Ok(())
}

/// Adds a row for each call edge. With `dispatch`, this includes the possible targets of dynamic calls, and the calls
/// that are only matched by name.
fn calls(graph: &Graph, add: RowSink, dispatch: bool) -> Result<()> {
    let mut calls = CallFinder::new(graph);
    for (file, _) in graph.read_parts(graph.source_files(), Graph::uses)? {
        for edge in calls
            .calls_from(file, None, dispatch)?
            .iter()
            .filter(|edge| dispatch || edge.rule != ResolutionRule::SyntaxName)
        {
            add(&[
                Text(&Symbol::enclosing(graph, file, edge.call.pos())?.id),
                Text(&edge.target),
                Text(&graph.file(file).path),
                number(edge.call.line),
                number(edge.call.column),
                Text(&json_name(&edge.rule)),
            ]);
        }
    }
    Ok(())
}

fn references(service: &Service, add: RowSink) -> Result<()> {
    use crate::model::RefRole::*;
    let graph = service.graph;
    for (file, uses) in graph.read_parts(graph.source_files(), Graph::uses)? {
        for row in uses.refs.iter().filter(|row| row.rule != ResolutionRule::SyntaxName) {
            let role = match row.role {
                Call => "call",
                Value => "value",
                Read => "read",
                Write => "write",
                Type => "type",
                Embed | ImpliedEmbed => "embed",
                Literal | ImpliedLiteral | PositionalField => "literal",
                Returned => continue,
            };
            add(&[
                Text(&Symbol::enclosing(graph, file, row.pos())?.id),
                Text(&uses[row.target]),
                Text(role),
                Text(&graph.file(file).path),
                number(row.line),
                number(row.column),
                Text(&json_name(&row.rule)),
            ]);
        }
    }
    Ok(())
}

fn implementations(service: &Service, add: RowSink) -> Result<()> {
    for Implementation { concrete: ty, interface, rule } in implements::all_implementations(service.graph)? {
        add(&[Text(&ty), Text(&interface), Text(&json_name(&rule))]);
    }
    Ok(())
}

/// Adds a row that consists of `first`, the file and line of `place`, `last`, and the resolution rule of `place`, which
/// says how certain it is.
fn add_located_row(service: &Service, add: RowSink, first: &[&str], place: Occurrence, last: &[&str]) {
    let (rule, path) = (json_name(&place.rule), &service.graph.file(place.file).path);
    let mut cells: Vec<_> = first.iter().map(|text| Text(*text)).collect();
    cells.extend([Text(path.as_str()), number(place.pos.line)]);
    cells.extend(last.iter().map(|text| Text(*text)));
    cells.push(Text(&rule));
    add(&cells);
}

fn routes(service: &Service, add: RowSink) -> Result<()> {
    for route in services::routes::all(service) {
        add_located_row(
            service,
            add,
            &[&route.method, &route.path, route.handler.id.as_deref().unwrap_or("")],
            route.place,
            &[],
        );
    }
    Ok(())
}

fn statements(service: &Service, add: RowSink) -> Result<()> {
    for services::sql::SqlStatement { place, effect, text, .. } in services::sql::all(service) {
        let (function, query) = (service.enclosing_declaration(place.file, place.pos).id, mask_credentials(&text));
        // An extra row covers a table whose name is unknown, or a statement that has no table.
        let extra_table = if effect.has_unknown_table {
            Some(services::HOLE)
        } else if effect.tables.is_empty() {
            Some("")
        } else {
            None
        };
        let tables = effect.tables.iter().map(|(table, access)| (table.as_str(), Some(*access)));
        for (table, access) in tables.chain(extra_table.map(|table| (table, effect.access))) {
            let access = access.as_ref().map(json_name).unwrap_or_default();
            add_located_row(service, add, &[&function, &effect.verb, &access, table], place, &[&query]);
        }
    }
    Ok(())
}

fn settings(service: &Service, add: RowSink) -> Result<()> {
    for services::settings::SettingRead { place, key, .. } in services::settings::all(service) {
        add_located_row(service, add, &[&service.enclosing_declaration(place.file, place.pos).id, &key], place, &[]);
    }
    Ok(())
}
