//! Compares the settings that a project's code reads with those that its files set. No value leaves the parsers.

mod deployments; // compose files and Kubernetes manifests
mod dotenv; // .env files and Dockerfiles
mod files; // finds and reads the files

use serde::Serialize;

use self::files::SettingFiles;
use super::Project;
use crate::model::BlindSpot;
use crate::services::settings::{SettingLookup, SettingRead, SettingReads, may_be};
use crate::services::{HOLE, Service};

/// The variables that the system sets, or that Go's runtime and standard library read.
const SYSTEM_VARIABLES: &str = "HOME PATH PWD USER LOGNAME SHELL TERM TMPDIR LANG LC_ALL HOSTNAME TZ USERPROFILE APPDATA \
    GOGC GOMAXPROCS GOMEMLIMIT GODEBUG GOTRACEBACK HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR \
    KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT";

/// The kind of file that sets a setting.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SettingSource {
    Dotenv,
    Compose,
    Kubernetes,
    Dockerfile,
    Viper,
}

/// A line that sets a variable, or a key of viper's file.
#[derive(Clone, PartialEq, Serialize)]
pub struct Assignment {
    pub name: String,
    pub file: String,
    pub line: u32,
    #[serde(rename = "set_by")]
    pub source: SettingSource,
    #[serde(skip)]
    is_variable: bool,
    #[serde(skip)]
    is_file_key: bool,
    /// The value is a list, whose elements viper reads as `name.0`.
    #[serde(skip)]
    is_list: bool,
}

/// Whose code the settings of a file or a container are meant for.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Project,
    OtherProgram,
    /// They are taken for the project's if its code reads any of them.
    Unknown,
}

/// What one file or one container sets.
struct AssignmentGroup {
    reader: Reader,
    assignments: Vec<Assignment>,
}

/// A read of a setting, with the lines that set it.
pub struct SettingUsage {
    pub read: SettingRead,
    pub set_in: Vec<Assignment>,
    /// The key is constant and read outside tests, and neither a file, a default nor the system sets it.
    pub is_unset: bool,
}

/// A project's settings.
pub struct Settings {
    pub usages: Vec<SettingUsage>,
    /// What is set for the project, and is read neither by its Go code nor by a script or a manifest.
    pub unread: Vec<Assignment>,
    /// The first line of each file or container whose settings are taken for those of another program.
    pub of_other_programs: Vec<Assignment>,
    /// Some file sets something for the project.
    pub has_files: bool,
    pub blind_spots: Vec<BlindSpot>,
}

fn is_system_variable(name: &str) -> bool {
    name.starts_with("XDG_") || SYSTEM_VARIABLES.split_whitespace().any(|known| known.eq_ignore_ascii_case(name))
}

/// Reports whether a key is in a section, at any depth.
fn is_below(key: &str, section: &str) -> bool {
    key.strip_prefix(section).is_some_and(|rest| rest.starts_with('.'))
}

impl Assignment {
    fn of_variable(name: &str, file: &str, line: u32, source: SettingSource) -> Self {
        let (name, file) = (name.to_owned(), file.to_owned());
        Self { name, file, line, source, is_variable: true, is_file_key: false, is_list: false }
    }

    fn sets_variable_of(&self, lookup: &SettingLookup) -> bool {
        let letters = |name: &str| name.replace(['_', '.', '-'], "");
        self.is_variable
            && (lookup.variables.iter().any(|name| name != HOLE && may_be(name, &self.name))
                || lookup
                    .unreplaced_variables
                    .iter()
                    .any(|name| name != HOLE && may_be(&letters(name), &letters(&self.name))))
    }

    /// Reports whether `is_match` holds for one of a read's keys and this line's key, both in lower case.
    fn has_file_key(&self, lookup: &SettingLookup, is_match: impl Fn(&str, &str) -> bool) -> bool {
        if !self.is_file_key || lookup.file_keys.is_empty() {
            return false;
        }
        let own = self.name.to_lowercase();
        lookup.file_keys.iter().any(|key| key != HOLE && is_match(key, &own))
    }

    fn sets_file_key_of(&self, lookup: &SettingLookup) -> bool {
        self.has_file_key(lookup, |key, own| {
            may_be(key, own) || is_below(own, key) || self.is_list && is_below(key, own)
        })
    }

    /// Reports whether a read takes this line's value, or a part of it.
    fn is_read_by(&self, lookup: &SettingLookup) -> bool {
        let is_match = |key: &str, own: &str| match key.split_once(HOLE) {
            Some((start, _)) => own.starts_with(start) || is_below(start, own),
            None => key == own || is_below(key, own) || lookup.reads_section && is_below(own, key),
        };
        self.sets_variable_of(lookup) || self.has_file_key(lookup, is_match)
    }
}

impl SettingUsage {
    /// Reports whether only variables set a key that viper's `Unmarshal` would not ask the environment for.
    pub fn has_ignored_variable(&self) -> bool {
        let lookup = &self.read.lookup;
        lookup.needs_file_key
            && !self.set_in.is_empty()
            && !self.set_in.iter().any(|line| line.sets_file_key_of(lookup))
    }
}

impl Project<'_> {
    pub fn settings(&self, service: &Service) -> Settings {
        let SettingReads { reads, file_stems } = SettingReads::find(service);
        let files = SettingFiles::of(self, &file_stems);
        let is_read = |assignment: &Assignment| reads.iter().any(|read| assignment.is_read_by(&read.lookup));
        let groups = files.groups.iter().filter(|group| !group.assignments.is_empty());
        let (own, others): (Vec<_>, Vec<_>) = groups.partition(|group| match group.reader {
            Reader::Unknown => group.assignments.iter().any(|line| !is_system_variable(&line.name) && is_read(line)),
            known => known == Reader::Project,
        });

        let mut unread: Vec<Assignment> = Vec::new();
        for assignment in own.iter().flat_map(|group| &group.assignments) {
            let Assignment { name, file, .. } = assignment;
            let is_used_elsewhere = assignment.is_variable
                && (is_system_variable(name)
                    || files.used_by_scripts.contains(name)
                    || assignment.source != SettingSource::Compose && files.interpolated.contains(name)
                    || assignment.source == SettingSource::Dotenv
                        && files.other_prefixes.iter().any(|prefix| name.starts_with(prefix)));
            // The keys of a section that is not read are left out: those of a map may be data.
            let is_in_unread_section =
                unread.last().is_some_and(|last| last.file == *file && is_below(name, &last.name));
            if !is_used_elsewhere && !is_in_unread_section && !is_read(assignment) && !unread.contains(assignment) {
                unread.push(assignment.clone());
            }
        }

        let usage = |read: SettingRead| {
            let set_in = lines_setting(&read.lookup, &own);
            let is_unset = set_in.is_empty()
                && !read.lookup.has_fallback
                && !read.key.contains(HOLE)
                && !read.lookup.variables.iter().any(|name| is_system_variable(name))
                && !self.graph().file(read.place.file).test;
            SettingUsage { read, set_in, is_unset }
        };
        Settings {
            usages: reads.into_iter().map(usage).collect(),
            unread,
            of_other_programs: others.iter().map(|group| group.assignments[0].clone()).collect(),
            has_files: !own.is_empty(),
            blind_spots: files.blind_spots,
        }
    }
}

/// Returns the lines that give a read its value, sorted by position. A section has only its first line in each file.
fn lines_setting(lookup: &SettingLookup, groups: &[&AssignmentGroup]) -> Vec<Assignment> {
    let mut found = Vec::new();
    for group in groups {
        found.extend(group.assignments.iter().filter(|line| line.sets_variable_of(lookup)).cloned());
        found.extend(group.assignments.iter().find(|line| line.sets_file_key_of(lookup)).cloned());
    }
    found.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    found.dedup();
    found
}
