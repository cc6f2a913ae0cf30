//! Decides which findings a waiver is for.

use crate::graph::lookup::plain_name;
use crate::graph::qualified_name;
use crate::model::{SinkKind, json_name};
use crate::repo::config::{WaiverSelector, nearest};
use crate::rules::RuleId;
use crate::rules::finding::{Finding, LocalBlindSpot};
use crate::store::Graph;

/// The rule that a waiver names. The name of a kind of sink stands for the flows to that kind.
#[derive(Clone, Copy)]
pub struct WaivedRule {
    pub id: RuleId,
    sink: Option<SinkKind>,
}

impl WaivedRule {
    /// Returns the rule with this name, or else a message that suggests the nearest name.
    pub fn named(name: &str) -> Result<Self, String> {
        let rules = RuleId::WAIVABLE.map(|id| Self { id, sink: None });
        let sinks = SinkKind::ALL.map(|sink| Self { id: RuleId::Flow, sink: Some(sink) });
        let all: Vec<_> = rules.into_iter().chain(sinks).map(|rule| (rule.name(), rule)).collect();
        if let Some((_, rule)) = all.iter().find(|(known, _)| known == name) {
            return Ok(*rule);
        }
        let near = nearest(name, all.iter().map(|(known, _)| known.as_str())).unwrap_or_default();
        Err(format!("no rule is named `{name}`; the nearest is `{near}`"))
    }

    pub fn name(self) -> String {
        self.sink.map_or_else(|| json_name(&self.id), |sink| json_name(&sink))
    }

    pub fn includes(self, target: &Target) -> bool {
        self.id == target.rule && (self.sink.is_none() || self.sink == target.sink)
    }
}

/// A finding or a blind spot, as far as a waiver can tell it from others.
pub struct Target<'a> {
    rule: RuleId,
    sink: Option<SinkKind>,
    pub file: &'a str,
    /// `None` if the position is in another version of the file, as that of a deleted declaration is.
    line: Option<u32>,
    id: Option<&'a str>,
    name: Option<&'a str>,
    import: Option<&'a str>,
    /// The method and the path.
    route: Option<&'a str>,
}

impl<'a> Target<'a> {
    pub fn of_finding(rule: RuleId, finding: &'a Finding) -> Self {
        let Finding { located, violation, import, .. } = finding;
        Self {
            rule,
            sink: violation.sink(),
            file: &located.file,
            line: located.file_id.map(|_| located.pos.line),
            id: Some(&located.id),
            name: violation.configured_name(),
            import: import.as_deref(),
            route: violation.route(),
        }
    }

    pub fn of_blind_spot(rule: RuleId, LocalBlindSpot { spot, name, route }: &'a LocalBlindSpot) -> Self {
        let (name, route) = (name.as_deref(), route.as_deref());
        Self { rule, sink: None, file: &spot.file, line: Some(spot.line), id: None, name, import: None, route }
    }
}

/// The findings that a waiver is for, among those of its rule.
pub enum Scope {
    /// Those on this line of the file that has the comment.
    Line(u32),
    Selected(Box<WaiverSelector>),
}

impl Scope {
    pub fn includes(&self, graph: &Graph, target: &Target) -> bool {
        let WaiverSelector { path, symbol, name, import, route } = match self {
            Self::Line(line) => return *line > 0 && target.line == Some(*line),
            Self::Selected(selector) => &**selector,
        };
        path.as_ref().is_none_or(|path| path.matches(target.file))
            && name.as_deref().is_none_or(|name| target.name == Some(name))
            && import.as_deref().is_none_or(|import| target.import == Some(import))
            && route.as_deref().is_none_or(|written| target.route.is_some_and(|route| names_route(written, route)))
            && symbol.as_deref().is_none_or(|written| target.id.is_some_and(|id| names_symbol(graph, written, id)))
    }
}

/// Reports whether `written` is a symbol's id or its qualified name. The symbol need not exist any more.
pub fn names_symbol(graph: &Graph, written: &str, id: &str) -> bool {
    let written = plain_name(written.trim());
    written == plain_name(id) || written == qualified_name(graph, &id.into())
}

/// Reports whether `written` is a route's path, or its method and its path.
fn names_route(written: &str, route: &str) -> bool {
    let (method, path) = route.split_once(' ').unwrap_or_default();
    match written.trim().split_once(char::is_whitespace) {
        Some((written_method, written_path)) => {
            written_method.eq_ignore_ascii_case(method) && written_path.trim() == path
        }
        None => written.trim() == path,
    }
}
