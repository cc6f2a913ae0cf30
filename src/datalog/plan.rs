//! Checks a program, and orders its rules in strata.

use std::collections::BTreeSet;
use std::sync::Arc;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::select::{Reading, Select};
use super::syntax::{self, Atom, Name, Program};
use super::{Mistake, Relation, Type, mistake};

const MAX_RULES: usize = 20_000;
const MAX_RELATIONS: usize = 500;
const MAX_COLUMNS: usize = 64;
const MAX_PATTERNS: usize = 200;

#[derive(Clone, Default)]
pub struct Strings {
    pub texts: Vec<Arc<str>>,
    numbers: FxHashMap<Arc<str>, i64>,
}

impl Strings {
    pub fn number(&mut self, text: &str) -> i64 {
        self.numbers.get(text).copied().unwrap_or_else(|| {
            let (text, number): (Arc<str>, _) = (text.into(), self.texts.len() as i64);
            self.texts.push(text.clone());
            self.numbers.insert(text, number);
            number
        })
    }
}

/// What the statements refer to by number.
#[derive(Default)]
pub struct Catalog {
    /// The given ones first.
    pub relations: Vec<Relation>,
    pub strings: Strings,
    pub patterns: Vec<Regex>,
    pub indexes: BTreeSet<(usize, Vec<usize>)>,
}

impl Catalog {
    /// A program's own relation hides a given one.
    fn find(&self, (name, at): Name) -> Result<usize, Mistake> {
        self.relations.iter().rposition(|relation| relation.name == name).ok_or_else(|| {
            let distance = |relation: &&Relation| strsim::damerau_levenshtein(&relation.name, name);
            let near = self.relations.iter().min_by_key(distance).filter(|near| distance(near) <= name.len() / 2);
            let near = near.map(|near| format!("; the nearest is {near}")).unwrap_or_default();
            Mistake { at, message: format!("no `.decl` declares `{name}`{near}") }
        })
    }

    pub fn resolve(&self, atom: &Atom) -> Result<(usize, Vec<Type>), Mistake> {
        let number = self.find(atom.name)?;
        let relation = &self.relations[number];
        if relation.columns.len() != atom.terms.len() {
            return mistake(atom.name.1, format!("this gives {} of the columns of {relation}", atom.terms.len()));
        }
        Ok((number, relation.columns.iter().map(|(_, ty)| *ty).collect()))
    }

    /// As in Soufflé, it must match the whole string.
    pub fn pattern(&mut self, pattern: &str, at: usize) -> Result<usize, Mistake> {
        let whole = format!("^(?:{pattern})$");
        if let Some(known) = self.patterns.iter().position(|known| known.as_str() == whole) {
            return Ok(known);
        } else if self.patterns.len() == MAX_PATTERNS {
            return mistake(at, format!("there may be {MAX_PATTERNS} patterns"));
        }
        let said = |error: regex::Error| error.to_string().rsplit("error: ").next().unwrap_or_default().to_owned();
        let compiled = Regex::new(pattern).and_then(|_| Regex::new(&whole));
        self.patterns.push(compiled.or_else(|error| mistake(at, format!("this is no pattern: {}", said(error))))?);
        Ok(self.patterns.len() - 1)
    }

    fn declare(&mut self, program: &Program) -> Result<(), Mistake> {
        let mut types = FxHashMap::from_iter([("symbol", Type::Symbol), ("number", Type::Number)]);
        let type_of = |types: &FxHashMap<&str, Type>, (name, at): Name| {
            types
                .get(name)
                .map_or_else(|| mistake(at, format!("`{name}` is no type: use `symbol` or `number`")), |ty| Ok(*ty))
        };
        for &((name, _), base) in &program.types {
            types.insert(name, type_of(&types, base)?);
        }
        let given = self.relations.len();
        for &((name, at), ref written) in &program.declarations {
            if written.len() > MAX_COLUMNS || self.relations.len() > MAX_RELATIONS {
                return mistake(at, format!("there may be {MAX_RELATIONS} relations, of {MAX_COLUMNS} columns"));
            }
            let mut columns: Vec<(String, Type)> = Vec::new();
            for &((column, at), ty) in written {
                if columns.iter().any(|(other, _)| other == column) {
                    return mistake(at, format!("`{name}` has a column `{column}` already"));
                }
                columns.push((column.to_owned(), type_of(&types, ty)?));
            }
            let has_rules = || program.rules.iter().any(|(head, _)| head.name.0 == name);
            match self.find((name, at)).ok().map(|number| (number, &self.relations[number])) {
                Some((number, _)) if number >= given => return mistake(at, format!("`{name}` is declared twice")),
                Some((_, own)) if !has_rules() => {
                    if !own.columns.iter().map(|(_, ty)| ty).eq(columns.iter().map(|(_, ty)| ty)) {
                        return mistake(at, format!("the graph's relation is {own}"));
                    }
                }
                _ => self.relations.push(Relation { name: name.to_owned(), columns }),
            }
        }
        for &name in &program.inputs {
            if self.find(name)? >= given {
                return mistake(name.1, "only the graph's relations can be input; write others as facts");
            }
        }
        Ok(())
    }
}

pub struct Rule {
    pub head: usize,
    pub at: usize,
    pub whole: String,
    /// For each atom of its own stratum, that relation and the statement that reads only its newest rows.
    pub steps: Vec<(usize, String)>,
}

pub struct Rules {
    pub(super) catalog: Catalog,
    pub(super) inputs: Vec<usize>,
    pub(super) outputs: Vec<usize>,
    pub(super) strata: Vec<Vec<Rule>>,
}

/// The relations that some read, directly or not, with those themselves.
fn needed(reads: &[BTreeSet<usize>], starts: &[usize]) -> BTreeSet<usize> {
    let (mut found, mut pending) = (BTreeSet::new(), starts.to_vec());
    while let Some(relation) = pending.pop() {
        pending.extend(found.insert(relation).then_some(&reads[relation]).into_iter().flatten());
    }
    found
}

impl Rules {
    pub fn compile(source: &str, given: Vec<Relation>) -> Result<Self, Mistake> {
        let (program, first_own) = (syntax::parse(source)?, given.len());
        let mut catalog = Catalog { relations: given, ..Catalog::default() };
        catalog.declare(&program)?;
        if let Some((head, _)) = program.rules.get(MAX_RULES) {
            return mistake(head.name.1, format!("there may be {MAX_RULES} rules and facts"));
        }
        let (mut reads, mut rules) = (vec![BTreeSet::new(); catalog.relations.len()], Vec::new());
        for (head, body) in &program.rules {
            let (number, at) = (catalog.find(head.name)?, head.name.1);
            if number < first_own {
                return mistake(at, format!("`{}` is the graph's; declare a relation of your own", head.name.0));
            }
            let mut select = Select { catalog: &mut catalog, readings: Vec::new(), newest: None };
            let whole = select.rule(head, body)?;
            reads[number].extend(select.readings.iter().map(|reading| reading.relation));
            rules.push((Rule { head: number, at, whole, steps: Vec::new() }, select.readings));
        }

        let mut outputs = program.outputs.iter().map(|&name| catalog.find(name)).collect::<Result<Vec<_>, _>>()?;
        if outputs.is_empty() {
            let nothing = || mistake(0, "there is no `.output`, and no `.decl` to stand for one");
            outputs.push(program.declarations.last().map_or_else(nothing, |&(name, _)| catalog.find(name))?);
        }
        let is_idle = |&&output: &&usize| output >= first_own && rules.iter().all(|(rule, _)| rule.head != output);
        if let Some(Relation { name, .. }) = outputs.iter().find(is_idle).map(|&idle| &catalog.relations[idle]) {
            let declared = program.declarations.iter().find(|((own, _), _)| own == name);
            return mistake(
                declared.map_or(0, |((_, at), _)| *at),
                format!("`{name}` is the output, and has no rules"),
            );
        }
        let mut seen = BTreeSet::new();
        outputs.retain(|&output| seen.insert(output));

        // Relations that need each other need the same ones, and more than any that they only read.
        let below: Vec<_> = (0..reads.len()).map(|relation| needed(&reads, &[relation])).collect();
        let (wanted, mut strata) = (needed(&reads, &outputs), std::collections::BTreeMap::<_, Vec<_>>::new());
        for ((mut rule, readings), (head, body)) in rules.into_iter().zip(&program.rules) {
            for Reading { relation, at, needs_all } in readings {
                if !below[relation].contains(&rule.head) {
                    continue;
                } else if needs_all {
                    let (own, other) = (head.name.0, &catalog.relations[relation].name);
                    return mistake(at, format!("`{own}` cannot negate or aggregate `{other}`, which depends on it"));
                }
                let mut select = Select { catalog: &mut catalog, readings: Vec::new(), newest: Some(at) };
                rule.steps.push((relation, select.rule(head, body)?));
            }
            if wanted.contains(&rule.head) {
                strata.entry((below[rule.head].len(), &below[rule.head])).or_default().push(rule);
            }
        }
        let inputs = wanted.into_iter().filter(|&relation| relation < first_own).collect();
        Ok(Self { catalog, inputs, outputs, strata: strata.into_values().collect() })
    }

    /// The given relations that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().map(|&number| self.catalog.relations[number].name.as_str())
    }
}
