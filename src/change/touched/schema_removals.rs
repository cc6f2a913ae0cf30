//! Finds the tables and columns that a change of .sql files drops or renames, and the statements and routes that still
//! use them.

use crate::change::Baseline;
use crate::change::routes::ServedRoute;
use crate::graph::Located;
use crate::model::{BlindSpot, ResolutionRule};
use crate::project::{Project, SqlFiles};
use crate::services::Service;
use crate::services::reach::ReachableCode;
use crate::services::sql::schema::{FileLine, Removal, Schema};
use crate::services::sql::{self, SqlStatement};

/// The .sql files of a project before and after a change.
pub struct SqlFileChange {
    old: SqlFiles,
    new: SqlFiles,
    changed_paths: Vec<String>,
}

/// A statement that uses something that is removed.
pub struct StaleStatement {
    /// The call in Go code, or a query that sqlc has not generated code for. It is exact only if the statement names
    /// what is removed.
    pub located: Located,
    pub verb: String,
    /// What it uses, each as `table` or `table.column`.
    pub uses: Vec<String>,
    /// Its text spells what it uses. Otherwise `*`, an unknown part or a struct may stand for that.
    pub is_spelled: bool,
    /// The query that sqlc generates the statement from.
    pub query_file: Option<FileLine>,
    /// The routes whose handlers may run it, each as a method and a path.
    pub routes: Vec<String>,
}

/// What a change removes from the database, and what depends on that.
#[derive(Default)]
pub struct SchemaRemovals {
    pub removals: Vec<Removal>,
    pub statements: Vec<StaleStatement>,
    /// The number of other statements outside tests whose table is known only at run time.
    pub unknown_table_count: usize,
    pub blind_spots: Vec<BlindSpot>,
}

/// A removal, with the schema that it is made in.
struct SchemaRemoval<'a> {
    removal: Removal,
    schema: &'a Schema,
    /// It is worth listing even if nothing uses it.
    is_always_listed: bool,
}

/// Returns the names of the removals that `use_of` finds a use of, and the rule of the most certain use.
fn uses_among(
    removals: &[SchemaRemoval],
    use_of: impl Fn(&SchemaRemoval) -> Option<ResolutionRule>,
) -> Option<(Vec<String>, ResolutionRule)> {
    let uses: Vec<_> = removals.iter().filter_map(|it| Some((it.removal.name(), use_of(it)?))).collect();
    let rule = uses.iter().map(|(_, rule)| *rule).min()?;
    Some((uses.into_iter().filter(|(_, other)| *other == rule).map(|(name, _)| name).collect(), rule))
}

impl SqlFileChange {
    /// Returns `None` if no .sql file has changed.
    pub fn since(project: &Project, baseline: &Baseline) -> Option<Self> {
        let paths = baseline.changed_paths().into_iter().filter(|path| path.ends_with(".sql"));
        let changed_paths: Vec<_> = paths.map(str::to_owned).collect();
        if changed_paths.is_empty() {
            return None;
        }
        Some(Self { old: baseline.project.sql_files(), new: project.sql_files(), changed_paths })
    }

    fn removals(&self) -> Vec<SchemaRemoval<'_>> {
        let (empty, mut found) = (Schema::default(), Vec::<SchemaRemoval>::new());
        let has_migrations = |table: &str| {
            let mut sources = self.old.sources.iter().chain(&self.new.sources);
            sources.any(|source| !source.is_loose && source.schema.table(table).is_some())
        };
        for source in &self.new.sources {
            let old = self.old.sources.iter().find(|old| old.path == source.path).map_or(&empty, |old| &old.schema);
            for removal in source.schema.removals_since(old) {
                // An edit to a copy of what the migrations define changes no database.
                let is_in_copy = source.is_loose && removal.was_defined && has_migrations(&removal.table);
                if !is_in_copy && found.iter().all(|other| other.removal.name() != removal.name()) {
                    let is_always_listed = !Schema::is_passing(&removal, old);
                    found.push(SchemaRemoval { removal, schema: &source.schema, is_always_listed });
                }
            }
        }
        found
    }

    /// Returns the removals with their uses among `statements`, and for each of `routes` whether it may run such a use.
    pub fn assess(
        &self,
        service: &Service,
        statements: &[SqlStatement],
        routes: &[ServedRoute],
    ) -> (SchemaRemovals, Vec<bool>) {
        let (removals, mut found) = (self.removals(), SchemaRemovals::default());
        let all_spots = self.new.sources.iter().flat_map(|source| &source.blind_spots).chain(&self.new.blind_spots);
        found.blind_spots = all_spots.filter(|spot| self.changed_paths.contains(&spot.file)).cloned().collect();
        let mut places = Vec::new();
        for statement in statements.iter().filter(|statement| !service.graph.file(statement.place.file).test) {
            let use_of = |it: &SchemaRemoval| sql::statement_use(service, statement, &it.removal, it.schema);
            let Some((uses, rule)) = uses_among(&removals, use_of) else {
                found.unknown_table_count += usize::from(statement.effect.has_unknown_table);
                continue;
            };
            let query = self.new.queries.iter().find(|query| query.is_source_of(statement));
            places.push(statement.place);
            found.statements.push(StaleStatement {
                located: service.locate(statement.place.weakened(rule)),
                verb: statement.effect.verb.clone(),
                uses,
                is_spelled: rule.is_exact(),
                query_file: query.map(|query| query.place.clone()),
                routes: Vec::new(),
            });
        }

        let mut is_affected = vec![false; routes.len()];
        if !places.is_empty() {
            for ((_, route), is_affected) in routes.iter().zip(&mut is_affected) {
                let code = ReachableCode::search(service, route.handler.starts(service));
                for (statement, &place) in found.statements.iter_mut().zip(&places) {
                    if code.index_containing(service, place).is_some() {
                        statement.routes.push(format!("{} {}", route.method, route.path));
                        *is_affected = true;
                    }
                }
            }
        }

        for query in &self.new.queries {
            let use_of = |it: &SchemaRemoval| sql::text_use(&query.text, &query.effect, &it.removal, it.schema);
            let is_listed = found.statements.iter().any(|stale| stale.query_file.as_ref() == Some(&query.place));
            // sqlc has expanded `*` in the generated code, which therefore decides.
            let is_generated = statements.iter().any(|statement| query.is_source_of(statement));
            if let Some((uses, rule)) = uses_among(&removals, use_of)
                && !is_listed
                && (rule.is_exact() || !is_generated)
            {
                let located = query.place.locate(&query.name).with_rule(rule);
                let verb = query.effect.verb.clone();
                found.statements.push(StaleStatement {
                    located,
                    verb,
                    uses,
                    is_spelled: rule.is_exact(),
                    query_file: None,
                    routes: Vec::new(),
                });
            }
        }
        let is_used = |removal: &Removal| found.statements.iter().any(|stale| stale.uses.contains(&removal.name()));
        let listed = removals.into_iter().filter(|it| it.is_always_listed || is_used(&it.removal));
        found.removals = listed.map(|it| it.removal).collect();
        if !found.removals.is_empty() {
            found.blind_spots.extend(service.blind_spots(sql::runs_sql));
        }
        (found, is_affected)
    }
}
