//! gosight.toml, and gograph's files where it has no such section.

mod affected;
mod bindings;
mod file;
pub mod manifest;
mod services;

use serde::Deserialize;
use toml::Spanned;

use super::Root;
use crate::model::{Boundaries, Level, join};

pub use affected::AffectedEntry;
pub use bindings::SavedBinding;
pub use file::{Fault, File, nearest};
pub use services::{Flow, Method, Wrappers};

pub const NAME: &str = "gosight.toml";
const GOGRAPH_FLOW: &str = ".gograph/flow.json";
const GOGRAPH_GATE: &str = ".gograph.yml";
const GOGRAPH_BOUNDARIES: [&str; 2] = ["gograph/boundaries.json", ".gograph/boundaries.json"];

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table, under [check]")]
pub struct Checks {
    pub boundaries: Level,
    pub bindings: Level,
    pub datalog: Level,
    pub complexity: Level,
    pub arity: Level,
    pub breaking_api: Level,
    pub untested_exports: Level,
    pub untested_routes: Level,
    pub new_orphans: Level,
    pub new_globals: Level,
    pub max_complexity: u32,
    pub max_arity: u32,
}

impl Default for Checks {
    fn default() -> Self {
        Self {
            boundaries: Level::Error,
            bindings: Level::Error,
            datalog: Level::Error,
            complexity: Level::Warn,
            arity: Level::Warn,
            breaking_api: Level::Warn,
            untested_exports: Level::Warn,
            untested_routes: Level::Warn,
            new_orphans: Level::Warn,
            new_globals: Level::Warn,
            max_complexity: 20,
            max_arity: 6,
        }
    }
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of limits")]
pub struct Limits {
    pub max_complexity: Option<u32>,
    #[serde(default, deserialize_with = "fraction")]
    pub max_instability: Option<f64>,
    pub max_god_object_methods: Option<u32>,
    pub allow_new_orphans: Option<bool>,
    pub max_new_coupling_edges: Option<u32>,
}

fn fraction<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match Option::<f64>::deserialize(deserializer)? {
        Some(number) if !(0.0..=1.0).contains(&number) => {
            Err(serde::de::Error::custom("expected a number from 0 to 1"))
        }
        number => Ok(number),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[datalog]]")]
pub struct SavedRules {
    pub name: String,
    pub rules: Spanned<String>,
    /// Why the rule is there, for whoever breaks it.
    pub message: Option<String>,
    pub level: Option<Level>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sections {
    affected: Vec<affected::Written>,
    boundaries: Option<Boundaries>,
    check: Checks,
    bindings: Vec<Spanned<bindings::Written>>,
    datalog: Vec<SavedRules>,
    gate: Option<Limits>,
    wrappers: Wrappers,
    flow: Option<Flow>,
}

pub struct Config<'r> {
    root: &'r Root,
    pub file: File,
    sections: Sections,
}

impl<'r> Config<'r> {
    /// Without gosight.toml, all is as by default.
    pub fn read(root: &'r Root) -> Result<Self, Fault> {
        let file = File::read(root, NAME)?;
        let sections = file.as_ref().map(File::toml).transpose()?.unwrap_or_default();
        Ok(Self { root, file: file.unwrap_or_default(), sections })
    }

    pub fn none(root: &'r Root) -> Self {
        Self { root, file: File::default(), sections: Sections::default() }
    }

    /// A gosight.toml in one of these folders or at the git top, if the root has none.
    pub fn misplaced<'a>(&self, folders: impl Iterator<Item = &'a str>) -> Option<String> {
        let top = self.root.git_top().map(|top| self.root.relative(top));
        let mut folders = folders.map(str::to_owned).chain(top).filter(|_| self.file.name.is_empty());
        folders.find(|folder| self.root.exists(&join(folder, NAME)))
    }

    /// A section with the file that it is in, which is the first of `others` if gosight.toml lacks it.
    fn section<T: Clone>(
        &self,
        own: &Option<T>,
        others: &[&'static str],
        parse: impl Fn(&File) -> Result<T, Fault>,
    ) -> Result<Option<(T, File)>, Fault> {
        if let Some(own) = own {
            return Ok(Some((own.clone(), self.file.clone())));
        }
        let other = others.iter().find_map(|name| File::read(self.root, name).transpose()).transpose()?;
        other.map(|file| Ok((parse(&file)?, file))).transpose()
    }

    pub fn boundaries(&self) -> Result<Option<(Boundaries, File)>, Fault> {
        self.section(&self.sections.boundaries, &GOGRAPH_BOUNDARIES, File::json)
    }

    pub fn gate(&self) -> Result<Option<(Limits, File)>, Fault> {
        self.section(&self.sections.gate, &[GOGRAPH_GATE], |file| {
            file.yaml::<Option<_>>().map(Option::unwrap_or_default)
        })
    }

    pub fn flow(&self) -> Result<Option<(Flow, File)>, Fault> {
        self.section(&self.sections.flow, &[GOGRAPH_FLOW], File::json)
    }

    pub fn affected(&self) -> Result<Vec<AffectedEntry<'_>>, Fault> {
        self.sections.affected.iter().map(|written| AffectedEntry::new(&self.file, written)).collect()
    }

    pub fn wrappers(&self) -> &Wrappers {
        &self.sections.wrappers
    }

    pub fn datalog(&self) -> &[SavedRules] {
        &self.sections.datalog
    }

    pub fn checks(&self) -> &Checks {
        &self.sections.check
    }

    pub fn bindings(&self) -> Result<Vec<SavedBinding>, Fault> {
        self.sections.bindings.iter().map(|written| bindings::saved(&self.file, written)).collect()
    }
}
