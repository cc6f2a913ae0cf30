//! Waivers: the comments, and the entries of gosight.toml, that accept a finding and say why.
//!
//! A waived finding is kept and marked, and fails no rule. A waiver also accepts a blind spot that is about one place.
//! Waivers are applied before a baseline is subtracted, so one whose finding is merely old still counts as used.

mod comments; // finds `//gosight:waive` in a Go file
mod scope; // which findings a waiver is for

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use self::comments::{Directive, VERB};
use self::scope::{Scope, Target, WaivedRule, names_symbol};
use super::finding::{Finding, RuleResult};
use super::violation::{Violation, WaiverFault};
use super::{Result, RuleId};
use crate::graph::Located;
use crate::model::{BlindSpotKind, DeclKind, Digest, FileId, FileRole, Pos, count_with_noun, json_name};
use crate::project::Project;
use crate::repo::config::{Config, ConfigFile, SavedWaiver};
use crate::services::mask_credentials;
use crate::store::Graph;

/// The waiver that accepts a finding.
#[derive(Clone, Debug, Serialize)]
pub struct AppliedWaiver {
    pub reason: String,
    /// The Go file or the file of settings that has the waiver.
    pub file: String,
    pub line: u32,
    #[serde(skip)]
    pub is_comment: bool,
}

impl fmt::Display for AppliedWaiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "waived at {}:{}: {}", self.file, self.line, self.reason)
    }
}

/// A valid waiver of one rule.
struct Waiver {
    rule: WaivedRule,
    scope: Scope,
    reason: String,
    /// The position of the comment or the entry.
    located: Located,
    is_used: Cell<bool>,
}

/// The waivers in the comments of some files.
#[derive(Default)]
struct Comments {
    by_file: BTreeMap<String, Vec<Waiver>>,
    /// A finding for each comment that is no valid waiver.
    faults: Vec<Finding>,
}

/// All the waivers of a project, and what they have been used for.
pub struct Waivers<'g> {
    graph: &'g Graph,
    comments: Comments,
    saved: Vec<Waiver>,
    /// For each rule that has run, whether it saw all that it could have found.
    is_exhaustive: RefCell<FxHashMap<RuleId, bool>>,
}

/// Returns the finding about a waiver that waives nothing.
fn fault_at(located: Located, fault: WaiverFault) -> Finding {
    let violation = Violation::Waiver(fault);
    let key = format!("{} {}", located.file, violation.to_string().replace(|c: char| c.is_ascii_digit(), ""));
    Finding::new(located, violation, key)
}

impl Waiver {
    /// Fails if the reason has no word, or is only the name of another rule.
    fn new(rule: WaivedRule, scope: Scope, reason: &str, located: Located) -> std::result::Result<Self, WaiverFault> {
        let reason = reason.trim();
        if !reason.contains(char::is_alphanumeric) || WaivedRule::named(reason).is_ok() {
            return Err(WaiverFault::NoReason { rule: rule.name() });
        }
        Ok(Self { rule, scope, reason: mask_credentials(reason), located, is_used: Cell::new(false) })
    }

    fn applied(&self) -> AppliedWaiver {
        AppliedWaiver {
            reason: self.reason.clone(),
            file: self.located.file.clone(),
            line: self.located.pos.line,
            is_comment: matches!(self.scope, Scope::Line(_)),
        }
    }
}

impl Comments {
    /// Reads the Go files of every platform whose paths are wanted. It skips a file that has changed since the graph
    /// was built, whose lines are not those of the findings.
    fn read(project: &Project, is_wanted: impl Fn(&str) -> bool) -> Self {
        let (graph, root) = (project.graph(), &project.index.root);
        let is_go = |role| matches!(role, FileRole::Source | FileRole::Excluded);
        let files: Vec<_> = graph.files().filter(|(_, file)| is_go(file.role) && is_wanted(&file.path)).collect();
        let with_directives: Vec<_> = files
            .par_iter()
            .filter_map(|&(id, file)| {
                let text = root.read(&file.path).ok().filter(|text| comments::may_have_directive(text))?;
                if Digest::of_bytes(&text) == file.content_digest {
                    Some((id, comments::directives(&text)))
                } else {
                    None
                }
            })
            .collect();
        let mut found = Self::default();
        for (file, directives) in with_directives {
            for directive in directives {
                found.add(graph, file, directive);
            }
        }
        found
    }

    fn add(&mut self, graph: &Graph, file: FileId, Directive { pos, target_line, verb, rules, reason }: Directive) {
        let located = Located::file(graph, file, pos);
        if verb != VERB || rules[0].is_empty() {
            self.faults.push(fault_at(located, WaiverFault::Malformed));
            return;
        }
        for name in rules {
            let rule = WaivedRule::named(&name).map_err(WaiverFault::UnknownRule);
            match rule.and_then(|rule| Waiver::new(rule, Scope::Line(target_line), &reason, located.clone())) {
                Ok(waiver) => self.by_file.entry(located.file.clone()).or_default().push(waiver),
                Err(fault) => self.faults.push(fault_at(located.clone(), fault)),
            }
        }
    }
}

impl<'g> Waivers<'g> {
    /// Reads the waivers of the project's Go files and of `config`. Fails if an entry of `config` names no rule.
    pub fn read(project: &'g Project, config: &Config) -> Result<Self> {
        let comments = Comments::read(project, |_| true);
        let mut waivers =
            Self { graph: project.graph(), comments, saved: Vec::new(), is_exhaustive: RefCell::default() };
        for saved in config.waivers()? {
            waivers.add_saved(&config.file, saved)?;
        }
        Ok(waivers)
    }

    fn add_saved(
        &mut self,
        file: &ConfigFile,
        SavedWaiver { rule, reason, line, selector }: SavedWaiver,
    ) -> Result<()> {
        let rule = WaivedRule::named(&rule).map_err(|message| file.error_at(line, message))?;
        let located = Located {
            file: file.name.clone(),
            pos: Pos { line, column: 1 },
            ..Located::without_position(file.name.clone(), DeclKind::File)
        };
        match Waiver::new(rule, Scope::Selected(selector.into()), &reason, located.clone()) {
            Ok(waiver) => self.saved.push(waiver),
            Err(fault) => self.comments.faults.push(fault_at(located, fault)),
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.saved.is_empty() && self.comments.by_file.is_empty() && self.comments.faults.is_empty()
    }

    /// Records that a rule has skipped some of its work, so that none of its waivers can be called unused.
    pub fn mark_partial(&self, rule: RuleId) {
        self.is_exhaustive.borrow_mut().insert(rule, false);
    }

    /// Marks the findings of `result` that are waived, and removes its waived blind spots. If `project` is a baseline,
    /// its own comments apply, and no waiver becomes used.
    pub fn apply(&self, rule: RuleId, project: &Project, mut result: RuleResult) -> RuleResult {
        let is_current = project.owns(self.graph);
        let older_comments;
        let comments = if is_current {
            &self.comments
        } else {
            let spots = result.local_blind_spots.iter().map(|local| local.spot.file.as_str());
            let files: FxHashSet<_> =
                result.findings.iter().map(|found| found.located.file.as_str()).chain(spots).collect();
            older_comments = Comments::read(project, |path| files.contains(path));
            &older_comments
        };
        let waiver_of = |target: Target| {
            let mut first = None;
            for waiver in comments.by_file.get(target.file).into_iter().flatten().chain(&self.saved) {
                if waiver.rule.includes(&target) && waiver.scope.includes(project.graph(), &target) {
                    waiver.is_used.set(waiver.is_used.get() || is_current);
                    first = first.or(Some(waiver));
                }
            }
            first.map(Waiver::applied)
        };
        for finding in result.findings.iter_mut().filter(|finding| !finding.is_config_error) {
            finding.waiver = waiver_of(Target::of_finding(rule, finding));
        }
        let count = result.local_blind_spots.len();
        // An unknown library is named at its first use, but hides results wherever it is used.
        result.local_blind_spots.retain(|local| {
            local.spot.kind == BlindSpotKind::UnknownLibrary || waiver_of(Target::of_blind_spot(rule, local)).is_none()
        });
        if count > result.local_blind_spots.len() {
            let places = count_with_noun(count - result.local_blind_spots.len(), "place");
            result.notes.push(format!("{}: waivers accept {places} that could not be checked", json_name(&rule)));
        }
        if is_current {
            let has_config_error = result.findings.iter().any(|finding| finding.is_config_error);
            let is_exhaustive = !rule.sees_only_change() && !has_config_error && !result.has_blind_spots();
            *self.is_exhaustive.borrow_mut().entry(rule).or_insert(true) &= is_exhaustive;
        }
        result
    }

    /// Forgets the waivers that lack a reason and whose rules have not run, for a command that has only some rules.
    pub fn keep_to_rules_that_ran(&mut self) {
        let ran = self.is_exhaustive.get_mut();
        self.comments.faults.retain(|fault| match &fault.violation {
            Violation::Waiver(WaiverFault::NoReason { rule }) => {
                WaivedRule::named(rule).is_ok_and(|rule| ran.contains_key(&rule.id))
            }
            _ => true,
        });
    }

    /// Returns a finding for each waiver that is invalid, or that is proved to waive nothing. Call it after the rules.
    pub fn into_faults(self, project: &Project) -> Result<Vec<Finding>> {
        let (mut faults, is_exhaustive) = (self.comments.faults, self.is_exhaustive.into_inner());
        for waiver in self.comments.by_file.into_values().flatten().chain(self.saved) {
            let rule = waiver.rule.id;
            if waiver.is_used.get()
                || is_exhaustive.get(&rule) != Some(&true)
                || !rule.sees_every_platform() && is_for_excluded_file(project, &waiver)?
            {
                continue;
            }
            let line = if let Scope::Line(line) = waiver.scope { Some(line) } else { None };
            faults.push(fault_at(waiver.located, WaiverFault::Unused { rule: waiver.rule.name(), line }));
        }
        Ok(faults)
    }
}

/// Reports whether a waiver may be for a file that the graph's build constraints leave out.
fn is_for_excluded_file(project: &Project, waiver: &Waiver) -> Result<bool> {
    let graph = project.graph();
    let is_excluded = |file: FileId| graph.file(file).role == FileRole::Excluded;
    let Scope::Selected(selector) = &waiver.scope else { return Ok(waiver.located.file_id.is_some_and(is_excluded)) };
    if let Some(written) = &selector.symbol {
        let sources = project.sources()?;
        let mut excluded = sources.declarations().filter(|symbol| symbol.file.is_some_and(is_excluded));
        return Ok(excluded.any(|symbol| names_symbol(graph, written, &symbol.id)));
    }
    Ok(selector
        .path
        .as_ref()
        .is_some_and(|path| graph.files().any(|(id, file)| is_excluded(id) && path.matches(&file.path))))
}
