//! The repository's configuration, from gosight.toml. If that file lacks `[boundaries]`, `[check]`, `[gate]` or `[flow]`,
//! the matching file of gograph (the tool whose configuration gosight also accepts) is read instead.

mod affected; // `[[affected]]`: the tests to run when a path changes
mod bindings; // `[[bindings]]`: rules such as who may call a function
mod checks; // `[check]`: the level of each rule
mod file; // parses one TOML, JSON or YAML file, and words its errors
pub mod manifest; // the list of repositories that are queried together
mod misnamed; // settings under a name that is nearly gosight.toml
mod paths; // patterns of paths
mod routes; // `[[routes]]`: the middleware that routes must pass through
mod services; // `[wrappers]` and `[flow]`: functions that wrap a library or sanitize input
mod waivers; // `[[waivers]]`: findings that are accepted

use serde::Deserialize;
use toml::Spanned;

use super::Root;
use crate::model::{Boundaries, FindingLevel, join_path};

pub use affected::AffectedEntry;
pub use bindings::SavedBinding;
pub use checks::{Checks, FlowSeverity};
pub use file::{ConfigError, ConfigFile, nearest};
pub use routes::RouteRule;
pub use services::{Broker, Flow, Method, TopicDirection, Wrappers};
pub use waivers::{SavedWaiver, WaiverSelector};

pub const NAME: &str = "gosight.toml";
const GOGRAPH_CHECKS: &str = ".gograph/checks.json";
const GOGRAPH_FLOW: &str = ".gograph/flow.json";
const GOGRAPH_GATE: &str = ".gograph.yml";
const GOGRAPH_BOUNDARIES: [&str; 2] = ["gograph/boundaries.json", ".gograph/boundaries.json"];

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
    check: Option<Checks>,
    bindings: Vec<Spanned<bindings::RawBinding>>,
    datalog: Vec<SavedRules>,
    routes: Vec<Spanned<routes::RawRouteRule>>,
    waivers: Vec<Spanned<waivers::RawWaiver>>,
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
    /// A file like gograph's checks.json that the user has named.
    checks_file: Option<ConfigFile>,
    /// A file like gograph's boundaries.json that the user has named.
    layers_file: Option<ConfigFile>,
}

impl<'r> Config<'r> {
    /// Reads gosight.toml. Without that file, every setting has its default.
    pub fn read(root: &'r Root) -> Result<Self, ConfigError> {
        ConfigFile::read(root, NAME)?.map_or_else(|| Ok(Self::defaults(root)), |file| Self::parse(root, file))
    }

    fn parse(root: &'r Root, file: ConfigFile) -> Result<Self, ConfigError> {
        Ok(Self { sections: file.toml()?, file, ..Self::defaults(root) })
    }

    /// Reads gosight.toml for a verdict. Unlike [`Self::read`], it fails if there are settings under a near name.
    pub fn for_verdict(root: &'r Root) -> Result<Self, ConfigError> {
        misnamed::refuse(root)?;
        Self::read(root)
    }

    /// Reads the settings of `check`. `named` is a file by its path from the root: TOML in place of gosight.toml, or
    /// JSON in place of gograph's checks.json.
    pub fn for_check(root: &'r Root, named: Option<&str>) -> Result<Self, ConfigError> {
        let (config, checks_file) = Self::with_named(root, named)?;
        Ok(Self { checks_file, ..config })
    }

    /// Reads the settings of `boundaries`. `named` is as for [`Self::for_check`], but its JSON is a boundaries.json.
    pub fn for_boundaries(root: &'r Root, named: Option<&str>) -> Result<Self, ConfigError> {
        let (config, layers_file) = Self::with_named(root, named)?;
        Ok(Self { layers_file, ..config })
    }

    /// Returns the settings in a named TOML file, or else those of gosight.toml together with the named JSON file.
    fn with_named(root: &'r Root, named: Option<&str>) -> Result<(Self, Option<ConfigFile>), ConfigError> {
        match named.map(|path| ConfigFile::read_named(root, path)).transpose()? {
            Some(file) if !file.is_json() => Ok((Self::parse(root, file)?, None)),
            json => Ok((Self::for_verdict(root)?, json)),
        }
    }

    /// Returns the default configuration, without reading gosight.toml.
    pub fn defaults(root: &'r Root) -> Self {
        Self { root, file: ConfigFile::default(), sections: Sections::default(), checks_file: None, layers_file: None }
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
        match &self.layers_file {
            Some(file) => Ok(Some((file.json()?, file.clone()))),
            None => self.section(&self.sections.boundaries, &GOGRAPH_BOUNDARIES, ConfigFile::json),
        }
    }

    /// Returns the layers that `check` applies: those of the file that `checks` names, or else [`Self::boundaries`].
    /// The layers of gosight.toml take the place of a checks.json's, unless the user has named that checks.json.
    pub fn boundaries_for(&self, checks: &Checks) -> Result<Option<(Boundaries, ConfigFile)>, ConfigError> {
        match &checks.layers_file {
            Some(path) if self.checks_file.is_some() || self.sections.boundaries.is_none() => {
                let file = ConfigFile::read_named(self.root, &self.root.resolve("", &path.replace('\\', "/")))?;
                Ok(Some((file.json()?, file)))
            }
            _ => self.boundaries(),
        }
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
        let file = ConfigFile::read_named(self.root, path)?;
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

    pub fn checks(&self) -> Result<Checks, ConfigError> {
        if let Some(file) = &self.checks_file {
            return Ok(Checks::from_gograph(file)?.with_own_rules_of(&self.sections.check.clone().unwrap_or_default()));
        }
        let section = self.section(&self.sections.check, &[GOGRAPH_CHECKS], Checks::from_gograph)?;
        Ok(section.map(|(checks, _)| checks).unwrap_or_default())
    }

    /// Returns the level at which a waiver that waives nothing is reported.
    pub fn waivers_level(&self) -> FindingLevel {
        self.sections.check.clone().unwrap_or_default().waivers
    }

    pub fn route_rules(&self) -> Result<Vec<RouteRule>, ConfigError> {
        self.sections.routes.iter().map(|raw| routes::resolve(&self.file, raw)).collect()
    }

    pub fn waivers(&self) -> Result<Vec<SavedWaiver>, ConfigError> {
        self.sections.waivers.iter().map(|raw| waivers::resolve(&self.file, raw)).collect()
    }

    pub fn bindings(&self) -> Result<Vec<SavedBinding>, ConfigError> {
        self.sections.bindings.iter().map(|raw| bindings::resolve(&self.file, raw)).collect()
    }
}
