//! The result of one rule: its findings, and its blind spots, which are the places that it could not check.

use super::RuleId;
use super::violation::Violation;
use super::waivers::AppliedWaiver;
use crate::graph::Located;
use crate::graph::sources::{ImportSite, Sources};
use crate::model::{BlindSpot, BlindSpotKind, DeclKind, FindingLevel, SymbolId, folder_of, json_name};
use crate::repo::config::ConfigError;

/// A proved violation of a rule, at a place in the code.
#[derive(Debug)]
pub struct Finding {
    pub located: Located,
    pub violation: Violation,
    /// The import path, if the finding is at an import.
    pub import: Option<String>,
    /// The level of this finding, in place of the level of its rule. An entry of gosight.toml may set one.
    pub level_override: Option<FindingLevel>,
    /// Identifies the finding even if it moves to another line, or to another file of its package.
    pub key: String,
    /// Whether the finding is a mistake in gosight.toml. Such a finding is reported even if the baseline has it too.
    pub is_config_error: bool,
    /// The path of a flow, from its source to its sink. Empty for any other finding.
    pub steps: Vec<FindingStep>,
    /// The waiver that accepts the finding, which then fails no rule.
    pub waiver: Option<AppliedWaiver>,
}

/// One place on the path of a flow.
#[derive(Debug)]
pub struct FindingStep {
    pub located: Located,
    /// A verb phrase about the data, such as "is passed to f".
    pub description: String,
}

impl Finding {
    pub fn new(located: Located, violation: Violation, key: String) -> Self {
        Self {
            located,
            violation,
            import: None,
            level_override: None,
            key,
            is_config_error: false,
            steps: Vec::new(),
            waiver: None,
        }
    }

    /// Returns a finding about a declaration, which [`symbol_key`] identifies.
    pub fn of_symbol(located: Located, violation: Violation) -> Self {
        let key = symbol_key(&located);
        Self::new(located, violation, key)
    }

    /// Returns a finding about the importing package, at one of its imports.
    pub fn of_import(sources: &Sources, site: ImportSite, violation: Violation) -> Self {
        let (graph, path) = (sources.graph, &site.import.path);
        let file = graph.file(site.file);
        let mut located = Located {
            id: site.importer.to_string(),
            kind: DeclKind::Package,
            ..Located::file(graph, site.file, site.import.pos)
        };
        located.package = located.package.or_else(|| graph.find_package(site.importer));
        let key = format!("{} {} {}", file.folder(), file.test, sources.folder_of(path).unwrap_or(path));
        Self { import: Some(path.clone()), ..Self::new(located, violation, key) }
    }
}

/// Returns a key for a declaration, made of its folder, whether it is test code, and its short name. The key survives a
/// change of module path, of file, or between a value and a pointer receiver.
pub fn symbol_key(located: &Located) -> String {
    let id = SymbolId::from(located.id.as_str());
    let name = if id.is_qualified() { id.short_name() } else { String::new() };
    format!("{} {} {}", folder_of(&located.file), located.is_test, name.split('@').next().unwrap_or_default())
}

/// A blind spot that is about one place, so that a waiver or a baseline can accept it.
pub struct LocalBlindSpot {
    pub spot: BlindSpot,
    /// The name of the entry of gosight.toml that could not be checked there.
    pub name: Option<String>,
    /// The method and the path, if the place is a route.
    pub route: Option<String>,
}

impl From<BlindSpot> for LocalBlindSpot {
    fn from(spot: BlindSpot) -> Self {
        Self { spot, name: None, route: None }
    }
}

/// Returns the blind spot for a line of settings that names nothing.
pub fn settings_blind_spot(file: &str, line: u32, message: String) -> BlindSpot {
    BlindSpot { kind: BlindSpotKind::Settings, file: file.to_owned(), line, message }
}

/// Returns a blind spot for each mistake in a file of settings.
pub fn settings_blind_spots(faults: impl IntoIterator<Item = ConfigError>) -> Vec<BlindSpot> {
    faults.into_iter().map(|fault| settings_blind_spot(&fault.file, fault.line, fault.message)).collect()
}

/// The result of one rule.
#[derive(Default)]
pub struct RuleResult {
    pub findings: Vec<Finding>,
    /// The places that may hold more findings. Any of them keeps the rule from passing.
    pub blind_spots: Vec<BlindSpot>,
    /// Blind spots that are dropped if they are waived, or if the baseline has them too. Those that remain keep the
    /// rule from passing.
    pub local_blind_spots: Vec<LocalBlindSpot>,
    /// The settings that name nothing. They keep the rule from passing, whatever the baseline has.
    pub config_faults: Vec<BlindSpot>,
    /// The blind spots of the baseline, which make it impossible to tell which findings are new.
    pub baseline_blind_spots: Vec<BlindSpot>,
    pub notes: Vec<String>,
}

impl RuleResult {
    pub fn new(findings: impl IntoIterator<Item = Finding>, blind_spots: Vec<BlindSpot>) -> Self {
        Self { findings: findings.into_iter().collect(), blind_spots, ..Self::default() }
    }

    /// Appends the result of another run.
    pub fn add(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.blind_spots.extend(other.blind_spots);
        self.local_blind_spots.extend(other.local_blind_spots);
        self.config_faults.extend(other.config_faults);
        self.baseline_blind_spots.extend(other.baseline_blind_spots);
        self.notes.extend(other.notes);
    }

    /// Reports whether the rule left anything unchecked in the sources that it ran on.
    pub fn has_blind_spots(&self) -> bool {
        !self.blind_spots.is_empty() || !self.local_blind_spots.is_empty() || !self.config_faults.is_empty()
    }

    /// Replaces the baseline's blind spots by a note about the first, so that they do not keep the rule from passing.
    pub fn excuse_baseline(&mut self, rule: RuleId) {
        if let Some(BlindSpot { file, message, .. }) = std::mem::take(&mut self.baseline_blind_spots).first() {
            let place = if file.is_empty() { String::new() } else { format!("{file}: ") };
            self.notes.push(format!("{}: {place}{message}", json_name(&rule)));
        }
    }
}
