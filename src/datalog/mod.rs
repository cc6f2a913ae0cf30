//! Datalog in Soufflé's syntax, evaluated semi-naively in a private SQLite database.
//!
//! Mangle's crates load rules at run time too, but in a syntax of their own, and with no way
//! to stop a query. SQLite has one, and brings the joins and indexes.

mod engine;
mod plan;
mod select;
mod syntax;

use serde::Serialize;

pub use engine::{Halt, Limits, Table};
pub use plan::Rules;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Symbol,
    Number,
}

impl Type {
    fn name(self) -> &'static str {
        if self == Self::Symbol { "symbol" } else { "number" }
    }
}

#[derive(Clone, Debug)]
pub struct Relation {
    pub name: String,
    pub columns: Vec<(String, Type)>,
}

impl std::fmt::Display for Relation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let columns: Vec<_> = self.columns.iter().map(|(name, ty)| format!("{name}: {}", ty.name())).collect();
        write!(f, "{}({})", self.name, columns.join(", "))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum Cell<T> {
    Number(i64),
    Text(T),
}

impl<T: std::fmt::Display> std::fmt::Display for Cell<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// A mistake in the rules.
#[derive(Debug)]
pub struct Mistake {
    /// In bytes.
    pub at: usize,
    pub message: String,
}

fn mistake<T>(at: usize, message: impl Into<String>) -> Result<T, Mistake> {
    Err(Mistake { at, message: message.into() })
}

impl Mistake {
    /// Its line and its column in characters, from 1.
    pub fn place(&self, source: &str) -> (usize, usize) {
        let before = &source[..self.at];
        (before.split('\n').count(), before.rsplit('\n').next().unwrap_or_default().chars().count() + 1)
    }
}

#[cfg(test)]
mod tests;
