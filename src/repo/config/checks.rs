//! The `[check]` section of gosight.toml, and gograph's checks.json, which stands in for that section.

use serde::{Deserialize, Serialize};

use super::{ConfigError, ConfigFile};
use crate::model::FindingLevel;

/// The `[check]` section: the level of each rule of `gosight check`, and the thresholds of some.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table, under [check]")]
pub struct Checks {
    pub boundaries: FindingLevel,
    pub bindings: FindingLevel,
    pub datalog: FindingLevel,
    pub routes: FindingLevel,
    /// See [`Self::flow`].
    flow: Option<FindingLevel>,
    pub complexity: FindingLevel,
    pub arity: FindingLevel,
    /// For a function that `gosight orphans` lists as unused.
    pub orphans: FindingLevel,
    /// For an exported function that no test reaches, whether or not it has changed.
    pub untested: FindingLevel,
    pub breaking_api: FindingLevel,
    pub untested_exports: FindingLevel,
    pub untested_routes: FindingLevel,
    /// For a function that `gosight orphans` lists as unused after a change, and did not list before.
    pub new_orphans: FindingLevel,
    pub new_globals: FindingLevel,
    /// For a waiver that is malformed or waives nothing.
    pub waivers: FindingLevel,
    /// The greatest cyclomatic complexity of a function that the `complexity` rule allows.
    pub max_complexity: u32,
    /// The most parameters of a function that the `arity` rule allows.
    pub max_arity: u32,
    /// See [`Self::flow_severity`].
    flow_severity: Option<FlowSeverity>,
    /// The revision that the rules about a change compare with by default. Only checks.json can set it.
    #[serde(skip)]
    pub default_baseline: Option<String>,
    /// The file that has the layers, by its path from the root. Only checks.json can set it.
    #[serde(skip)]
    pub layers_file: Option<String>,
}

/// How dangerous a flow of untrusted data is. The most severe variant sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FlowSeverity {
    High,
    Medium,
    Low,
}

impl Default for Checks {
    fn default() -> Self {
        Self {
            boundaries: FindingLevel::Error,
            bindings: FindingLevel::Error,
            datalog: FindingLevel::Error,
            routes: FindingLevel::Error,
            flow: None,
            complexity: FindingLevel::Warn,
            arity: FindingLevel::Warn,
            orphans: FindingLevel::Off,
            untested: FindingLevel::Off,
            breaking_api: FindingLevel::Warn,
            untested_exports: FindingLevel::Warn,
            untested_routes: FindingLevel::Warn,
            new_orphans: FindingLevel::Warn,
            new_globals: FindingLevel::Warn,
            waivers: FindingLevel::Warn,
            max_complexity: 20,
            max_arity: 6,
            flow_severity: None,
            default_baseline: None,
            layers_file: None,
        }
    }
}

impl Checks {
    /// Returns the level of the `flow` rule. It is off by default, but a `flow_severity` alone makes it an error.
    pub fn flow(&self) -> FindingLevel {
        match (self.flow, self.flow_severity) {
            (Some(level), _) => level,
            (None, Some(_)) => FindingLevel::Error,
            (None, None) => FindingLevel::Off,
        }
    }

    /// Returns the least severity at which a flow is a finding.
    pub fn flow_severity(&self) -> FlowSeverity {
        self.flow_severity.unwrap_or(FlowSeverity::High)
    }

    /// Reads gograph's checks.json. As in gograph, a check that the file could name and does not is off.
    pub(super) fn from_gograph(file: &ConfigFile) -> Result<Self, ConfigError> {
        let GographFile { checks, boundaries_config, baseline } = file.json()?;
        let default_baseline = baseline.filter(|revision| !revision.is_empty());
        if let Some(saved_graph) = &default_baseline
            && saved_graph.ends_with(".json")
        {
            let message = "`baseline` must be a git revision; gograph's saved graphs are not read".to_owned();
            return Err(file.error_at(file.line_of(saved_graph), message));
        }
        let defaults = Self::default();
        Ok(Self {
            boundaries: checks.boundaries.level(),
            complexity: checks.max_complexity.level(),
            arity: checks.max_arity.level(),
            orphans: checks.no_orphans.level(),
            untested: checks.test_coverage.level(),
            breaking_api: checks.api_drift.level(),
            untested_exports: checks.require_tests_for_changed_exported_symbols.level(),
            untested_routes: checks.require_tests_for_changed_routes.level(),
            new_orphans: FindingLevel::Off,
            new_globals: checks.new_globals.level(),
            max_complexity: checks.max_complexity.limit().unwrap_or(defaults.max_complexity),
            max_arity: checks.max_arity.limit().unwrap_or(defaults.max_arity),
            default_baseline,
            layers_file: boundaries_config.filter(|path| !path.is_empty()),
            ..defaults
        })
    }

    /// Takes from `section` the settings that checks.json has no key for.
    pub(super) fn with_own_rules_of(self, section: &Self) -> Self {
        let &Self { bindings, datalog, routes, flow, flow_severity, waivers, .. } = section;
        Self { bindings, datalog, routes, flow, flow_severity, waivers, ..self }
    }
}

/// The content of gograph's checks.json.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `checks`")]
struct GographFile {
    checks: GographChecks,
    boundaries_config: Option<String>,
    baseline: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with a level for each check")]
struct GographChecks {
    boundaries: GographLevel,
    api_drift: GographLevel,
    require_tests_for_changed_routes: GographLevel,
    require_tests_for_changed_exported_symbols: GographLevel,
    test_coverage: GographLevel,
    no_orphans: GographLevel,
    new_globals: GographLevel,
    max_arity: GographLevel,
    max_complexity: GographLevel,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected off, warn or error, or an object with `level` and `value`"
)]
enum GographLevel {
    #[default]
    Unset,
    Level(FindingLevel),
    WithLimit {
        level: FindingLevel,
        #[serde(default)]
        value: u32,
    },
}

impl GographLevel {
    fn level(self) -> FindingLevel {
        match self {
            Self::Unset => FindingLevel::Off,
            Self::Level(level) | Self::WithLimit { level, .. } => level,
        }
    }

    /// Returns the threshold. As in gograph, 0 asks for the default.
    fn limit(self) -> Option<u32> {
        match self {
            Self::WithLimit { value, .. } if value > 0 => Some(value),
            _ => None,
        }
    }
}
