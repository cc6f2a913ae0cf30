//! One rule as one `SELECT`. Relation `n` is the table `rn`, and its columns are `c0`, `c1` and so on.
//!
//! Strings are numbers there. SQLite has no statistics to go by, so the order of
//! the joins is fixed here, and each gets an index on the columns that are known by then.

use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::Catalog;
use super::syntax::{Atom, Body, Form, Literal, Term};
use super::{Mistake, Type, mistake};

const MAX_LENGTH: usize = 64 << 10;
/// SQLite joins no more tables.
const MAX_LITERALS: usize = 64;

/// That a rule reads a relation.
#[derive(Clone, Copy)]
pub struct Reading {
    pub relation: usize,
    pub at: usize,
    /// It is negated or aggregated, so the relation must be whole by then.
    pub needs_all: bool,
}

#[derive(Clone, Default)]
struct Scope<'s> {
    bound: FxHashMap<&'s str, (String, Type)>,
    /// The variables that stand outside aggregates, here or further out.
    shared: FxHashSet<&'s str>,
    is_aggregated: bool,
}

pub struct Select<'c> {
    pub catalog: &'c mut Catalog,
    pub readings: Vec<Reading>,
    /// The atom, by its place, that reads only the rows from `?1` to `?2`.
    pub newest: Option<usize>,
}

/// With `deep`, those within aggregates too.
fn variables<'s>(term: &Term<'s>, deep: bool, found: &mut Vec<&'s str>) {
    match &term.form {
        Form::Variable(name) => found.push(name),
        Form::Arithmetic(left, _, right) => [left, right].into_iter().for_each(|it| variables(it, deep, found)),
        Form::Aggregate { of, body, .. } if deep => {
            let (own, mut within) = (measured(of.as_deref()), Vec::new());
            body.iter().flat_map(terms).for_each(|it| variables(it, deep, &mut within));
            found.extend(within.into_iter().filter(|name| !own.contains(name)));
        }
        _ => {}
    }
}

/// The variables of what an aggregate measures. As in Soufflé they are its own, whatever stands outside it.
fn measured<'s>(of: Option<&Term<'s>>) -> Vec<&'s str> {
    let mut names = Vec::new();
    of.into_iter().for_each(|of| variables(of, false, &mut names));
    names
}

fn terms<'a, 's>(literal: &'a Literal<'s>) -> Vec<&'a Term<'s>> {
    match literal {
        Literal::Atom(atom) | Literal::Test(atom) => atom.terms.iter().collect(),
        Literal::Compare(left, _, right) => vec![left, right],
    }
}

impl<'s> Scope<'s> {
    fn unbound(&self, term: &Term<'s>) -> Option<&'s str> {
        let mut names = Vec::new();
        variables(term, true, &mut names);
        names.into_iter().find(|name| self.shared.contains(name) && !self.bound.contains_key(name))
    }

    fn knows(&self, term: &Term<'s>) -> bool {
        !matches!(term.form, Form::Any) && self.unbound(term).is_none()
    }

    /// The variable that an equation gives a value, with that value.
    fn defined_by<'a>(&self, literal: &'a Literal<'s>) -> Option<(&'s str, &'a Term<'s>)> {
        let Literal::Compare(left, "=", right) = literal else { return None };
        [(left, right), (right, left)].into_iter().find_map(|(one, other)| match one.form {
            Form::Variable(name) if !self.knows(one) && self.knows(other) => Some((name, other)),
            _ => None,
        })
    }

    fn is_ready(&self, literal: &Literal<'s>) -> bool {
        self.defined_by(literal).is_some() || terms(literal).iter().all(|term| self.unbound(term).is_none())
    }
}

impl Select<'_> {
    pub fn rule<'s>(&mut self, head: &Atom<'s>, body: &Body<'s>) -> Result<String, Mistake> {
        let (mut scope, (_, types)) = (Scope::default(), self.catalog.resolve(head)?);
        let rest = self.body(body, &head.terms.iter().collect::<Vec<_>>(), &mut scope)?;
        let mut columns = vec!["0".to_owned()];
        for (term, ty) in head.terms.iter().zip(types) {
            columns.push(self.typed(term, ty, &scope)?);
        }
        Ok(format!("SELECT {}{rest}", columns.join(", ")))
    }

    fn typed<'s>(&mut self, term: &Term<'s>, wanted: Type, scope: &Scope<'s>) -> Result<String, Mistake> {
        match self.term(term, scope)? {
            (sql, ty) if ty == wanted => Ok(sql),
            (_, ty) => mistake(term.at, format!("this is a {}, where a {} belongs", ty.name(), wanted.name())),
        }
    }

    fn term<'s>(&mut self, term: &Term<'s>, scope: &Scope<'s>) -> Result<(String, Type), Mistake> {
        let sql = match &term.form {
            Form::Variable(name) => {
                let unbound = || mistake(term.at, format!("no relation or equation gives `{name}` a value"));
                return scope.bound.get(name).cloned().map_or_else(unbound, Ok);
            }
            Form::Any => return mistake(term.at, "`_` can only stand in a relation of a rule's body"),
            Form::Text(text) => return Ok((self.catalog.strings.number(text).to_string(), Type::Symbol)),
            Form::Number(number) => number.to_string(),
            Form::Arithmetic(left, operator, right) => {
                let (left, right) = (self.typed(left, Type::Number, scope)?, self.typed(right, Type::Number, scope)?);
                format!("whole({left} {operator} {right})")
            }
            Form::Aggregate { how, of, body } => {
                let mut inner = Scope { is_aggregated: true, ..scope.clone() };
                measured(of.as_deref()).into_iter().for_each(|name| _ = inner.bound.remove(name));
                let rest = self.body(body, of.as_deref().as_slice(), &mut inner)?;
                let of = of.as_ref().map(|of| self.typed(of, Type::Number, &inner)).transpose()?;
                // An aggregate of outer columns alone would be the outer query's.
                let of = of.map_or("*".to_owned(), |of| format!("{of} + one.zero"));
                let empty = if *how == "sum" { "0" } else { "NULL" };
                format!("(SELECT coalesce({how}({of}), {empty}){rest})")
            }
        };
        if sql.len() > MAX_LENGTH { mistake(term.at, "this is too large") } else { Ok((sql, Type::Number)) }
    }

    /// Its `FROM` and `WHERE`. `results` are the terms that will be asked of it.
    fn body<'s>(&mut self, body: &Body<'s>, results: &[&Term<'s>], scope: &mut Scope<'s>) -> Result<String, Mistake> {
        let all: Vec<_> = body.iter().flat_map(terms).chain(results.iter().copied()).collect();
        if body.len() >= MAX_LITERALS {
            let at = all.first().map_or(0, |term| term.at);
            return mistake(at, format!("a body must have fewer than {MAX_LITERALS} parts"));
        }
        let mut names = Vec::new();
        all.iter().for_each(|term| variables(term, false, &mut names));
        scope.shared.extend(names);
        let (mut atoms, mut waiting, mut later) = (Vec::new(), Vec::new(), Vec::new());
        for literal in body {
            match literal {
                Literal::Atom(atom) if !atom.is_negated => atoms.push(atom),
                _ => waiting.push(literal),
            }
        }
        let (mut tables, mut conditions) = (vec!["one".to_owned()], vec!["1".to_owned()]);
        loop {
            while let Some(ready) = waiting.iter().position(|literal| scope.is_ready(literal)) {
                conditions.push(self.condition(waiting.remove(ready), scope)?);
            }
            let rank = |at: &usize| {
                let known = atoms[*at].terms.iter().filter(|term| scope.knows(term));
                let joined = known.clone().any(|term| matches!(term.form, Form::Variable(_)));
                (self.newest == Some(atoms[*at].name.1), joined, known.count())
            };
            let Some(atom) = (0..atoms.len()).rev().max_by_key(rank).map(|at| atoms.remove(at)) else { break };
            let (table, columns) = self.table(atom, scope, &mut conditions)?;
            tables.push(table);
            for (term, column, ty) in columns {
                match term.form {
                    Form::Variable(name) if !scope.knows(term) => _ = scope.bound.insert(name, (column, ty)),
                    _ => later.push((term, column, ty)),
                }
            }
        }
        for literal in waiting {
            // In `a = f(b)` it is `b` that lacks a value.
            if let Literal::Compare(_, _, right) = literal
                && let Some(name) = scope.unbound(right)
            {
                return mistake(right.at, format!("no relation or equation outside this gives `{name}` a value"));
            }
            conditions.push(self.condition(literal, scope)?);
        }
        for (term, column, ty) in later {
            conditions.push(format!("{column} = {}", self.typed(term, ty, scope)?));
        }
        Ok(format!(" FROM {} WHERE {}", tables.join(" CROSS JOIN "), conditions.join(" AND ")))
    }

    /// Looks an atom up by the terms that are known. Returns its table, and the other terms with their columns.
    #[expect(clippy::type_complexity, reason = "it is used twice, beside this")]
    fn table<'a, 's>(
        &mut self,
        atom: &'a Atom<'s>,
        scope: &Scope<'s>,
        conditions: &mut Vec<String>,
    ) -> Result<(String, Vec<(&'a Term<'s>, String, Type)>), Mistake> {
        let ((relation, types), at) = (self.catalog.resolve(atom)?, atom.name.1);
        self.readings.push(Reading { relation, at, needs_all: atom.is_negated || scope.is_aggregated });
        let (mut keys, mut open) = (Vec::new(), Vec::new());
        for ((term, ty), number) in atom.terms.iter().zip(types).zip(0..) {
            if scope.knows(term) {
                conditions.push(format!("t{at}.c{number} = {}", self.typed(term, ty, scope)?));
                keys.push(number);
            } else if !matches!(term.form, Form::Any) {
                open.push((term, format!("t{at}.c{number}"), ty));
            }
        }
        let is_newest = self.newest == Some(at);
        conditions.extend(is_newest.then(|| format!("t{at}.id > ?1 AND t{at}.id <= ?2")));
        self.catalog.indexes.extend((!keys.is_empty() && !is_newest).then_some((relation, keys)));
        Ok((format!("r{relation} t{at}{}", if is_newest { " NOT INDEXED" } else { "" }), open))
    }

    fn condition<'s>(&mut self, literal: &Literal<'s>, scope: &mut Scope<'s>) -> Result<String, Mistake> {
        if let Some((name, value)) = scope.defined_by(literal) {
            let (sql, ty) = self.term(value, scope)?;
            scope.bound.insert(name, (sql.clone(), ty));
            return Ok(format!("{sql} IS NOT NULL"));
        }
        match literal {
            Literal::Compare(left, operator, right) => {
                let (left, ty) = self.term(left, scope)?;
                let right = self.typed(right, ty, scope)?;
                let is_by_text = ty == Type::Symbol && !["=", "!="].contains(operator);
                Ok(if is_by_text {
                    format!("ordered({left}, {right}) {operator} 0")
                } else {
                    format!("{left} {operator} {right}")
                })
            }
            Literal::Atom(atom) => {
                let mut conditions = vec!["1".to_owned()];
                let (table, open) = self.table(atom, scope, &mut conditions)?;
                open.into_iter().try_for_each(|(term, ..)| self.term(term, scope).map(drop))?;
                let mut all = vec![format!("NOT EXISTS (SELECT 1 FROM {table} WHERE {})", conditions.join(" AND "))];
                let may_lack_value = |term: &&Term| matches!(term.form, Form::Arithmetic(..) | Form::Aggregate { .. });
                for term in atom.terms.iter().filter(may_lack_value) {
                    all.push(format!("{} IS NOT NULL", self.term(term, scope)?.0));
                }
                Ok(all.join(" AND "))
            }
            Literal::Test(Atom { name: (name, at), terms, is_negated }) => {
                let [first, text] = &terms[..] else { return mistake(*at, format!("`{name}` takes two strings")) };
                let first = match (*name, &first.form) {
                    ("match", Form::Text(pattern)) => self.catalog.pattern(pattern, first.at)?.to_string(),
                    ("match", _) => return mistake(first.at, "the pattern must be written here, as a string"),
                    _ => self.typed(first, Type::Symbol, scope)?,
                };
                let not = if *is_negated { "NOT " } else { "" };
                Ok(format!("{not}test_{name}({first}, {})", self.typed(text, Type::Symbol, scope)?))
            }
        }
    }
}
