//! The repository's configuration, from gosight.toml. If that file lacks `[boundaries]`, `[gate]` or `[flow]`, the
//! matching file of gograph (the tool whose configuration gosight also accepts) is read instead.

mod affected; // `[[affected]]`: the tests to run when a path changes
mod bindings; // `[[bindings]]`: rules such as who may call a function
mod file; // parses one TOML, JSON or YAML file, and words its errors
pub mod manifest; // the list of repositories that are queried together
mod services; // `[wrappers]` and `[flow]`: functions that wrap a library or sanitize input

use serde::Deserialize;
use toml::Spanned;

use super::Root;
use crate::model::{Boundaries, FindingLevel, join_path};

pub use affected::AffectedEntry;
pub use bindings::SavedBinding;
pub use file::{ConfigError, ConfigFile, nearest};
pub use services::{Broker, Flow, Method, TopicDirection, Wrappers};

pub const NAME: &str = "gosight.toml";
const GOGRAPH_FLOW: &str = ".gograph/flow.json";
const GOGRAPH_GATE: &str = ".gograph.yml";
const GOGRAPH_BOUNDARIES: [&str; 2] = ["gograph/boundaries.json", ".gograph/boundaries.json"];

/// The `[check]` section: the severity of each rule of `gosight check`, and two thresholds.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table, under [check]")]
pub struct Checks {
    pub boundaries: FindingLevel,
    pub bindings: FindingLevel,
    pub datalog: FindingLevel,
    pub complexity: FindingLevel,
    pub arity: FindingLevel,
    pub breaking_api: FindingLevel,
    pub untested_exports: FindingLevel,
    pub untested_routes: FindingLevel,
    /// For a function that `gosight orphans` lists as unused after a change, and did not list before.
    pub new_orphans: FindingLevel,
    pub new_globals: FindingLevel,
    /// The greatest cyclomatic complexity of a function that the `complexity` rule allows.
    pub max_complexity: u32,
    /// The most parameters of a function that the `arity` rule allows.
    pub max_arity: u32,
}

impl Default for Checks {
    fn default() -> Self {
        Self {
            boundaries: FindingLevel::Error,
            bindings: FindingLevel::Error,
            datalog: FindingLevel::Error,
            complexity: FindingLevel::Warn,
            arity: FindingLevel::Warn,
            breaking_api: FindingLevel::Warn,
            untested_exports: FindingLevel::Warn,
            untested_routes: FindingLevel::Warn,
            new_orphans: FindingLevel::Warn,
            new_globals: FindingLevel::Warn,
            max_complexity: 20,
            max_arity: 6,
        }
    }
}

/// The `[gate]` section: the limits that `gosight gate` enforces. A limit of `None` is not checked.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of limits")]
pub struct Limits {
    /// The greatest cyclomatic complexity of a function.
    pub max_complexity: Option<u32>,
    /// The greatest instability of a package: its imports divided by its imports plus its importers, within the
    /// repository.
    #[serde(default, deserialize_with = "fraction")]
    pub max_instability: Option<f64>,
    /// The most methods that one type may declare.
    pub max_god_object_methods: Option<u32>,
    /// Whether a change may leave a function newly unused.
    pub allow_new_orphans: Option<bool>,
    /// The most pairs of packages in which a change makes one newly import the other.
    pub max_new_coupling_edges: Option<u32>,
}

/// Deserializes an optional number from 0 to 1.
fn fraction<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match Option::<f64>::deserialize(deserializer)? {
        Some(number) if !(0.0..=1.0).contains(&number) => {
            Err(serde::de::Error::custom("expected a number from 0 to 1"))
        }
        number => Ok(number),
    }
}

/// A `[[datalog]]` entry: a rule of `gosight check` that is written in Datalog.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[datalog]]")]
pub struct SavedRules {
    pub name: String,
    /// The Datalog source, with its position in the file.
    pub rules: Spanned<String>,
    /// The reason for the rule, shown when it is violated.
    pub message: Option<String>,
    /// The severity of a violation. `None` means the level of `datalog` in the `[check]` section.
    pub level: Option<FindingLevel>,
}

/// The value of `roots`: the code from which the repository's packages may be entered.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Roots {
    /// Its programs and tests, and any exported declaration of a package that another module can import.
    Exported,
    /// Only its programs and tests.
    Main,
}

/// The content of gosight.toml.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sections {
    roots: Option<Roots>,
    affected: Vec<affected::RawAffectedEntry>,
    boundaries: Option<Boundaries>,
    check: Checks,
    bindings: Vec<Spanned<bindings::RawBinding>>,
    datalog: Vec<SavedRules>,
    gate: Option<Limits>,
    wrappers: Wrappers,
    flow: Option<Flow>,
}

/// The parsed configuration of a root.
pub struct Config<'r> {
    root: &'r Root,
    /// The text of gosight.toml, or an empty file with no name if there is none.
    pub file: ConfigFile,
    sections: Sections,
}

impl<'r> Config<'r> {
    /// Reads gosight.toml. Without that file, every setting has its default.
    pub fn read(root: &'r Root) -> Result<Self, ConfigError> {
        let file = ConfigFile::read(root, NAME)?;
        let sections = file.as_ref().map(ConfigFile::toml).transpose()?.unwrap_or_default();
        Ok(Self { root, file: file.unwrap_or_default(), sections })
    }

    /// Returns the default configuration, without reading gosight.toml.
    pub fn defaults(root: &'r Root) -> Self {
        Self { root, file: ConfigFile::default(), sections: Sections::default() }
    }

    /// Looks for a gosight.toml in the wrong folder. Returns the first of `folders` that has one, or else the top of
    /// the git checkout if that has one. Returns `None` if the root has its own gosight.toml.
    pub fn misplaced<'a>(&self, folders: impl Iterator<Item = &'a str>) -> Option<String> {
        let root_has_config = !self.file.name.is_empty();
        if root_has_config {
            return None;
        }
        let top = self.root.git_top().map(|top| self.root.relative(top));
        folders.map(str::to_owned).chain(top).find(|folder| self.root.is_file(&join_path(folder, NAME)))
    }

    /// Returns a section and the file that it comes from: gosight.toml, or else the first of `fallback_files` that
    /// exists.
    fn section<T: Clone>(
        &self,
        in_toml: &Option<T>,
        fallback_files: &[&'static str],
        parse: impl Fn(&ConfigFile) -> Result<T, ConfigError>,
    ) -> Result<Option<(T, ConfigFile)>, ConfigError> {
        if let Some(in_toml) = in_toml {
            return Ok(Some((in_toml.clone(), self.file.clone())));
        }
        for name in fallback_files {
            if let Some(file) = ConfigFile::read(self.root, name)? {
                return Ok(Some((parse(&file)?, file)));
            }
        }
        Ok(None)
    }

    pub fn boundaries(&self) -> Result<Option<(Boundaries, ConfigFile)>, ConfigError> {
        self.section(&self.sections.boundaries, &GOGRAPH_BOUNDARIES, ConfigFile::json)
    }

    pub fn gate(&self) -> Result<Option<(Limits, ConfigFile)>, ConfigError> {
        self.section(&self.sections.gate, &[GOGRAPH_GATE], |file| {
            file.yaml::<Option<_>>().map(Option::unwrap_or_default)
        })
    }

    pub fn flow(&self) -> Result<Option<(Flow, ConfigFile)>, ConfigError> {
        self.section(&self.sections.flow, &[GOGRAPH_FLOW], ConfigFile::json)
    }

    /// Returns the `[flow]` section from a JSON file that the user names, by its path from the root.
    pub fn flow_in(&self, path: &str) -> Result<(Flow, ConfigFile), ConfigError> {
        let error = |message: &str| ConfigError { file: path.to_owned(), line: 0, message: message.to_owned() };
        if path.split('/').any(|element| element == "..") || path.starts_with('/') {
            return Err(error("it is outside the repository"));
        }
        let file = ConfigFile::read(self.root, path)?.ok_or_else(|| error("there is no such file"))?;
        Ok((file.json()?, file))
    }

    pub fn affected(&self) -> Result<Vec<AffectedEntry<'_>>, ConfigError> {
        self.sections.affected.iter().map(|raw| AffectedEntry::new(&self.file, raw)).collect()
    }

    /// Reports whether `roots = "main"` says that no other module imports the repository's packages.
    pub fn is_closed(&self) -> bool {
        self.sections.roots == Some(Roots::Main)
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

    pub fn bindings(&self) -> Result<Vec<SavedBinding>, ConfigError> {
        self.sections.bindings.iter().map(|raw| bindings::resolve(&self.file, raw)).collect()
    }
}
