//! Runs the strata in order, each until it adds no row.
//!
//! A table's ids count its rows in the order of their coming, so the newest are a range of ids.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, ErrorCode, params_from_iter};
use rustc_hash::FxHashSet;

use super::plan::{Rule, Rules};
use super::{Cell, Mistake, Relation, Type};

/// SQLite's steps between two looks at the clock.
const STEPS: i32 = 10_000;

#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// Of all the relations that rules make, together.
    pub rows: usize,
}

impl Limits {
    pub const DEFAULT: Self = Self { time: Duration::from_secs(10), rows: 1_000_000 };
}

/// Why there is no answer. A limit comes with the relation that was being made.
#[derive(Debug)]
pub enum Halt {
    Time(String),
    Rows(String),
    Mistake(Mistake),
}

impl From<rusqlite::Error> for Halt {
    fn from(error: rusqlite::Error) -> Self {
        Self::Mistake(Mistake { at: 0, message: format!("it cannot be evaluated: {error}") })
    }
}

pub struct Table {
    pub relation: Relation,
    /// Sorted.
    pub rows: Vec<Vec<Cell<Arc<str>>>>,
}

/// A function of two numbers, given the strings that they stand for.
type Test = Box<dyn Fn(&[Arc<str>], usize, usize) -> i64 + Send>;

struct Run<'r> {
    rules: &'r Rules,
    database: Connection,
    rows: Vec<FxHashSet<Box<[i64]>>>,
    room: usize,
}

impl Run<'_> {
    fn insert<'a>(&self, relation: usize, rows: impl IntoIterator<Item = &'a Box<[i64]>>) -> rusqlite::Result<()> {
        let marks = ", ?".repeat(self.rules.catalog.relations[relation].columns.len());
        let mut insert = self.database.prepare_cached(&format!("INSERT INTO r{relation} VALUES (NULL{marks})"))?;
        rows.into_iter().try_for_each(|row| insert.execute(params_from_iter(row)).map(drop))
    }

    fn prepare(&self, texts: &Arc<[Arc<str>]>) -> rusqlite::Result<()> {
        let (catalog, database) = (&self.rules.catalog, &self.database);
        database
            .execute_batch("PRAGMA journal_mode = OFF; BEGIN; CREATE TABLE one (zero); INSERT INTO one VALUES (0)")?;
        for (number, relation) in catalog.relations.iter().enumerate() {
            let columns: String = (0..relation.columns.len()).map(|at| format!(", c{at}")).collect();
            database.execute_batch(&format!("CREATE TABLE r{number} (id INTEGER PRIMARY KEY{columns})"))?;
            self.insert(number, &self.rows[number])?;
        }
        for (at, (relation, keys)) in catalog.indexes.iter().enumerate() {
            let keys: Vec<_> = keys.iter().map(|key| format!("c{key}")).collect();
            database.execute_batch(&format!("CREATE INDEX i{at} ON r{relation} ({})", keys.join(", ")))?;
        }
        let define = |name, test: Test| {
            let (texts, test) = (texts.clone(), AssertUnwindSafe(test));
            database.create_scalar_function(name, 2, FunctionFlags::SQLITE_DETERMINISTIC, move |call| {
                Ok(test(&texts, call.get::<u32>(0)? as usize, call.get::<u32>(1)? as usize))
            })
        };
        // SQLite goes on with a float where a whole number overflows.
        database.create_scalar_function("whole", 1, FunctionFlags::SQLITE_DETERMINISTIC, |call| {
            call.get::<Option<i64>>(0)
                .map_err(|_| rusqlite::Error::UserFunctionError("a number has grown past 64 bits".into()))
        })?;
        let patterns = catalog.patterns.clone();
        define("ordered", Box::new(|texts, a, b| texts[a].cmp(&texts[b]) as i64))?;
        define("test_contains", Box::new(|texts, part, whole| texts[whole].contains(&*texts[part]).into()))?;
        define("test_match", Box::new(move |texts, pattern, text| patterns[pattern].is_match(&texts[text]).into()))
    }

    fn derive(&mut self, rule: &Rule, statement: &str, range: &[i64]) -> Result<(), Halt> {
        let relation = &self.rules.catalog.relations[rule.head];
        let halt = |error: rusqlite::Error| match error {
            _ if error.sqlite_error_code() == Some(ErrorCode::OperationInterrupted) => {
                Halt::Time(relation.name.clone())
            }
            _ => Halt::Mistake(Mistake { at: rule.at, message: format!("this cannot be evaluated: {error}") }),
        };
        let (mut select, mut new) = (self.database.prepare_cached(statement).map_err(halt)?, Vec::new());
        let mut found = select.query(params_from_iter(range)).map_err(halt)?;
        while let Some(row) = found.next().map_err(halt)? {
            let cells = (1..=relation.columns.len()).map(|at| row.get::<_, Option<i64>>(at));
            // A division by zero, and the least of nothing, give no row.
            let Some(cells) = cells.collect::<Result<Option<Box<_>>, _>>().map_err(halt)? else { continue };
            if !self.rows[rule.head].contains(&cells) {
                self.room = self.room.checked_sub(1).ok_or_else(|| Halt::Rows(relation.name.clone()))?;
                self.rows[rule.head].insert(cells.clone());
                new.push(cells);
            }
        }
        drop(found);
        self.insert(rule.head, &new).map_err(halt)
    }

    fn saturate(&mut self, stratum: &[Rule], is_late: impl Fn() -> bool) -> Result<(), Halt> {
        stratum.iter().try_for_each(|rule| self.derive(rule, &rule.whole, &[]))?;
        let steps = stratum.iter().flat_map(|rule| rule.steps.iter().map(move |step| (rule, step, 0)));
        let (mut steps, mut is_growing) = (steps.collect::<Vec<_>>(), true);
        while std::mem::take(&mut is_growing) {
            for (rule, (relation, statement), seen) in &mut steps {
                let count = self.rows[*relation].len() as i64;
                if is_late() {
                    return Err(Halt::Time(self.rules.catalog.relations[rule.head].name.clone()));
                } else if count > *seen {
                    self.derive(rule, statement, &[std::mem::replace(seen, count), count])?;
                    is_growing = true;
                }
            }
        }
        Ok(())
    }
}

impl Rules {
    /// `load` gives the rows of an input, which may have more cells than it has columns. The time is counted from then on.
    pub fn run<E>(
        &self,
        limits: Limits,
        mut load: impl FnMut(&str, &mut dyn FnMut(&[Cell<&str>])) -> Result<(), E>,
    ) -> Result<Result<Vec<Table>, Halt>, E> {
        let (relations, mut strings) = (&self.catalog.relations, self.catalog.strings.clone());
        let mut rows = vec![FxHashSet::default(); relations.len()];
        for &input in &self.inputs {
            load(&relations[input].name, &mut |cells| {
                let number = |cell: &Cell<&str>| match *cell {
                    Cell::Number(number) => number,
                    Cell::Text(text) => strings.number(text),
                };
                rows[input].insert(cells.iter().take(relations[input].columns.len()).map(number).collect());
            })?;
        }
        Ok(self.evaluate(rows, strings.texts.into(), limits))
    }

    fn evaluate(
        &self,
        rows: Vec<FxHashSet<Box<[i64]>>>,
        texts: Arc<[Arc<str>]>,
        limits: Limits,
    ) -> Result<Vec<Table>, Halt> {
        let mut run = Run { rules: self, database: Connection::open_in_memory()?, rows, room: limits.rows };
        run.database.set_prepared_statement_cache_capacity(256);
        run.prepare(&texts)?;
        let start = Instant::now();
        let is_late = move || start.elapsed() > limits.time;
        run.database.progress_handler(STEPS, Some(is_late))?;
        self.strata.iter().try_for_each(|stratum| run.saturate(stratum, is_late))?;
        let table = |&output: &usize| {
            let relation = self.catalog.relations[output].clone();
            let cell = |(&number, (_, ty)): (&i64, &(String, Type))| match ty {
                Type::Number => Cell::Number(number),
                Type::Symbol => Cell::Text(texts[number as usize].clone()),
            };
            let mut rows: Vec<Vec<_>> =
                run.rows[output].iter().map(|row| row.iter().zip(&relation.columns).map(cell).collect()).collect();
            rows.sort();
            Table { relation, rows }
        };
        Ok(self.outputs.iter().map(table).collect())
    }
}
