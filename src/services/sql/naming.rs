//! Derives the names of tables and columns from Go names, as gorm's `schema.NamingStrategy` does.

use std::collections::BTreeSet;

use crate::dataflow::backward::{Derivation, HOLE, SearchOptions};
use crate::model::{Op, SymbolId};
use crate::services::Service;
use crate::services::service::BackwardSolver;

/// The abbreviations that count as one word. Where two start at one letter, the earlier wins, so `HTTPS` never does.
const INITIALISMS: &str = "API ASCII CPU CSS DNS EOF GUID HTML HTTP ID IP JSON LHS QPS RAM RHS RPC SLA SMTP SSH TLS TTL \
    UID UI UUID URI URL UTF8 VM XML XSRF XSS";
/// The names that are their own plural. Unlike the endings below, they must be the whole name.
const UNCHANGED: &str = "equipment information rice money species series fish sheep jeans police mice lice oxen";
const WHOLE_PLURALS: &str = "ox:oxen mouse:mice louse:lice axis:axes testis:testes";
/// Endings with their plurals. The first that fits is used.
const PLURAL_ENDINGS: &str = "person:people man:men child:children quiz:quizzes matrix:matrices matrex:matrices \
    vertix:vertices vertex:vertices indix:indices index:indices x:xes ch:ches ss:sses sh:shes quy:quies \
    ay:ays ey:eys iy:iys oy:oys uy:uys yy:yys y:ies ffe:ffes fe:ves lf:lves rf:rves sis:ses ta:ta ia:ia tum:ta ium:ia \
    buffalo:buffaloes tomato:tomatoes bus:buses alias:aliases status:statuses octopi:octopi viri:viri octopus:octopi \
    virus:viri s:s";

/// The naming strategy of a repository.
#[derive(Default)]
pub struct Naming {
    prefix: String,
    is_singular: bool,
    keeps_case: bool,
    /// The repository has a strategy that could not be worked out, or several, so a derived name may be wrong.
    pub is_uncertain: bool,
}

impl Naming {
    /// Returns the strategy that the repository's code sets, or else gorm's default.
    pub fn of<'s>(service: &'s Service) -> &'s Self {
        service.naming.get_or_init(|| Self::find(service))
    }

    fn find(service: &Service) -> Self {
        let field = |name: &str| SymbolId::new("gorm.io/gorm/schema", &format!("NamingStrategy.{name}"));
        let mut is_uncertain = !service.settings_of_field(&field("NameReplacer")).is_empty();
        let mut is_set = |name| {
            let stores = service.settings_of_field(&field(name)).into_iter();
            let values: BTreeSet<_> = stores.map(|(file, row)| service.boolean_set_at(file, row.pos())).collect();
            is_uncertain |= values.len() > 1 || values.contains(&None);
            values.contains(&Some(true))
        };
        let (is_singular, keeps_case) = (is_set("SingularTable"), is_set("NoLowerCase"));
        let mut prefixes = BTreeSet::new();
        for &store in service.references_to(&field("TablePrefix")).iter() {
            if service.op(store) == Op::StoreField && !service.graph.file(store.body.file).test {
                let mut solver = BackwardSolver::new(service, store);
                let values = solver.strings(solver.operand(solver.root, 1), Derivation::default(), SearchOptions::FULL);
                prefixes.extend(values.into_iter().map(|(prefix, _)| prefix));
            }
        }
        is_uncertain |= prefixes.len() > 1 || prefixes.iter().any(|prefix| prefix.contains(HOLE));
        let prefix = prefixes.into_iter().find(|prefix| !prefix.contains(HOLE)).unwrap_or_default();
        Self { prefix, is_singular, keeps_case, is_uncertain }
    }

    pub fn table(&self, type_name: &str) -> String {
        let name = self.column(type_name);
        format!("{}{}", self.prefix, if self.is_singular { name } else { plural(&name) })
    }

    /// Returns the table for the name in a `many2many` tag.
    pub fn join_table(&self, name: &str) -> String {
        if self.keeps_case || name.contains(char::is_uppercase) {
            self.table(name)
        } else {
            format!("{}{name}", self.prefix)
        }
    }

    pub fn column(&self, field_name: &str) -> String {
        if self.keeps_case { field_name.to_owned() } else { snake_case(field_name) }
    }
}

fn snake_case(name: &str) -> String {
    let (mut letters, mut rest) = (Vec::new(), name);
    while let Some(first) = rest.chars().next() {
        let initialism = INITIALISMS.split_whitespace().find(|initialism| rest.starts_with(initialism));
        let (word, after) = rest.split_at(initialism.map_or(first.len_utf8(), str::len));
        letters.push(first);
        letters.extend(word.chars().skip(1).map(|letter| letter.to_ascii_lowercase()));
        rest = after;
    }
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        if letter.is_ascii_uppercase() && index > 0 {
            let previous = letters[index - 1];
            let starts_word = match letters.get(index + 1) {
                None => !previous.is_ascii_uppercase(),
                Some(next) if previous.is_ascii_uppercase() && (next.is_ascii_uppercase() || next.is_ascii_digit()) => {
                    false
                }
                Some(&next) => previous != '_' && next != '_',
            };
            if starts_word {
                snake.push('_');
            }
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

fn plural(name: &str) -> String {
    let pairs = |list: &'static str| list.split_whitespace().filter_map(|pair| pair.split_once(':'));
    let lower = name.to_ascii_lowercase();
    if UNCHANGED.split(' ').any(|word| word == lower) {
        return name.to_owned();
    }
    let whole = pairs(WHOLE_PLURALS).find(|(one, _)| *one == lower);
    match whole.or_else(|| pairs(PLURAL_ENDINGS).find(|(one, _)| lower.ends_with(one))) {
        Some((one, many)) => {
            // The letters that both forms share keep their case.
            let shared = one.bytes().zip(many.bytes()).take_while(|(a, b)| a == b).count();
            [&name[..name.len() - one.len() + shared], &many[shared..]].concat()
        }
        None if name.ends_with(|last: char| last.is_ascii_uppercase()) => format!("{name}S"),
        None if name.ends_with(|last: char| last.is_ascii_lowercase()) => format!("{name}s"),
        None => name.to_owned(),
    }
}
