//! Matches the path of a request against a route's pattern, when parts of the path are unknown.
//!
//! An unknown part is assumed to contain no slash. If it lines up with a parameter of the route, the match counts as
//! sure, and the parameter's regular expression is not checked. If it lines up with literal text, the match is only
//! possible.

use crate::services::HOLE;
use regex::Regex;

/// A gap: the placeholder for an unknown part of a request's path. In a route's pattern, an unknown part is [`HOLE`].
pub const UNKNOWN_PART: char = '\u{3}';

/// The kinds of segment in a pattern, from the least specific to the most. A router prefers the more specific route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum SegmentKind {
    /// Matches all the remaining segments.
    Wildcard,
    Parameter,
    Literal,
    /// Follows the last segment of a pattern without a wildcard.
    End,
}

/// A match of a path against a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathMatch {
    /// The match does not depend on any unknown part, provided that each satisfies the parameter that it lines up with.
    pub is_sure: bool,
    /// The kind of each segment of the pattern that was matched, in order.
    segment_kinds: Vec<SegmentKind>,
}

impl PathMatch {
    /// Returns the same match, marked as only possible.
    pub fn into_possible(self) -> Self {
        Self { is_sure: false, ..self }
    }

    /// Returns a key by which the more specific of two matches is the greater.
    pub fn specificity(&self) -> impl Ord + use<> {
        self.segment_kinds.clone()
    }
}

/// Splits a pattern at the slashes outside braces. A parameter's regular expression may contain slashes.
fn segments(path: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = path.split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '/' && depth <= 0
    });
    parts.filter(|part| !part.is_empty()).collect()
}

/// Returns a pattern's segment as a regular expression, and whether the segment has a parameter.
fn segment_regex(segment: &str, has_colon_parameters: bool) -> (String, bool) {
    let (mut regex, mut rest) = (String::new(), segment);
    while let Some(start) = rest.find(|c| c == '{' || has_colon_parameters && c == ':') {
        let (mut depth, tail) = (0, &rest[start..]);
        let closes = |c: char| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0
        };
        // `:id` runs to the end of the segment, and `{id:[0-9]+}` to its closing brace.
        let end = if tail.starts_with(':') { None } else { tail.find(closes) };
        let constraint = match end.and_then(|end| tail[..end].split_once(':')) {
            Some((_, constraint)) => constraint.trim_matches(['^', '$']),
            None => ".+",
        };
        regex.extend([&*regex::escape(&rest[..start]), "(?:", constraint, ")"]);
        rest = end.map_or("", |end| &tail[end + 1..]);
    }
    let has_parameter = !regex.is_empty();
    (regex + &regex::escape(rest), has_parameter)
}

/// Reports whether a segment matches the rest of a path, as `*`, `{path...}` and `{path:.*}` do.
fn is_wildcard(segment: &str) -> bool {
    segment.starts_with('*') || segment == "+" || [".*}", ".+}", "...}"].iter().any(|end| segment.ends_with(end))
}

/// Matches one segment of a request against one segment of a pattern. Returns whether the match is sure, and the kind
/// of the pattern's segment, or `None` if they cannot match.
fn match_segment(pattern: &str, requested: &str, has_colon_parameters: bool) -> Option<(bool, SegmentKind)> {
    // Returns `None` if the regular expression does not compile.
    let is_match = |regex: &str, text: &str| Some(Regex::new(&format!("^(?:{regex})$")).ok()?.is_match(text));
    let (regex, has_parameter) = segment_regex(pattern, has_colon_parameters);
    let has_gap = requested.contains(UNKNOWN_PART);
    if !has_parameter {
        let may_match = if has_gap {
            let known_parts: Vec<_> = requested.split(UNKNOWN_PART).map(regex::escape).collect();
            is_match(&known_parts.join(".*"), pattern)?
        } else {
            pattern == requested
        };
        return if may_match { Some((!has_gap, SegmentKind::Literal)) } else { None };
    }
    // An unknown part of the pattern itself may be anything.
    if pattern.contains(HOLE) {
        return Some((false, SegmentKind::Parameter));
    }
    if has_gap {
        let (prefix, _) = pattern.split_once(['{', ':'])?;
        let suffix = pattern.rsplit_once('}').map_or("", |(_, suffix)| suffix);
        return Some((requested.starts_with(prefix) && requested.ends_with(suffix), SegmentKind::Parameter));
    }
    match is_match(&regex, requested) {
        Some(true) => Some((true, SegmentKind::Parameter)),
        Some(false) => None,
        None => Some((false, SegmentKind::Parameter)),
    }
}

/// Matches a request's path against a route's whole pattern, which in net/http may start with a host. A pattern that
/// starts with an unknown part matches nothing.
pub fn match_whole_pattern(framework: &str, pattern: &str, path: &str) -> Option<PathMatch> {
    if pattern.starts_with(HOLE) {
        return None;
    }
    match_path(framework, without_host(pattern), path)
}

/// Matches a request's path against a route's whole pattern. A route with an unknown prefix may also match a suffix of
/// the path, but never with certainty.
pub fn match_below_prefix(framework: &str, pattern: &str, has_open_prefix: bool, path: &str) -> Option<PathMatch> {
    if let Some(fit) = match_whole_pattern(framework, pattern, path) {
        return Some(fit);
    }
    let route_path = without_host(pattern);
    let has_unknown_prefix = has_open_prefix || pattern.starts_with(HOLE);
    if !has_unknown_prefix || route_path.len() <= 1 {
        return None;
    }
    let mut suffixes = path.match_indices('/').map(|(start, _)| &path[start..]);
    suffixes.find_map(|suffix| match_path(framework, route_path, suffix)).map(PathMatch::into_possible)
}

/// Returns a pattern from its first slash on: `/items` for `example.com/items`.
pub fn without_host(pattern: &str) -> &str {
    pattern.find('/').map_or("", |slash| &pattern[slash..])
}

/// Turns the parameters of a path that a user typed, such as `{id}` or `:id`, into gaps.
pub fn with_parameters_as_unknown(path: &str) -> String {
    let segment =
        |segment: &str| if segment.starts_with(['{', ':']) { UNKNOWN_PART.to_string() } else { segment.to_owned() };
    segments(path).into_iter().map(|text| format!("/{}", segment(text))).collect()
}

/// The ways in which the pattern languages of frameworks differ.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PatternSyntax {
    /// Parameters are `{id}`, and a trailing slash matches every path below it.
    ServeMux,
    /// Parameters are `{id}`.
    Braces,
    /// Parameters are `:id` or `{id}`.
    Colons,
}

impl PatternSyntax {
    fn of(framework: &str) -> Self {
        match framework {
            "net/http" => Self::ServeMux,
            "chi" | "gorilla" => Self::Braces,
            _ => Self::Colons,
        }
    }
}

/// Matches a request's path against a pattern without a host, or returns `None` if they cannot match. `path` starts
/// with a slash and has no query string.
pub fn match_path(framework: &str, route: &str, path: &str) -> Option<PathMatch> {
    let syntax = PatternSyntax::of(framework);
    let has_colon_parameters = syntax == PatternSyntax::Colons;
    let mut pattern = segments(route);
    let requested: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
    if pattern.last() == Some(&"{$}") {
        pattern.pop();
    } else if syntax == PatternSyntax::ServeMux && route.ends_with('/') {
        pattern.push("*");
    }
    let mut fit = PathMatch { is_sure: true, segment_kinds: Vec::new() };
    for (index, segment) in pattern.iter().enumerate() {
        // A last segment such as `static*` matches every path that continues with `static`.
        let matches_by_prefix = index + 1 == pattern.len()
            && segment.strip_suffix('*').zip(requested.get(index)).is_some_and(|(stem, part)| part.starts_with(stem));
        if is_wildcard(segment) || matches_by_prefix {
            fit.segment_kinds.push(SegmentKind::Wildcard);
            return Some(fit);
        }
        // `:id?` is an optional parameter.
        if index == requested.len() && has_colon_parameters && segment.ends_with('?') {
            break;
        }
        let (is_sure, kind) = match_segment(segment, requested.get(index)?, has_colon_parameters)?;
        fit.is_sure &= is_sure;
        fit.segment_kinds.push(kind);
    }
    if requested.len() > pattern.len() {
        return None;
    }
    fit.segment_kinds.push(SegmentKind::End);
    Some(fit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_routers_parameters_and_wildcards() {
        let (sure, maybe) = (Some(true), Some(false));
        for (framework, route, path, expected) in [
            ("net/http", "/orders/{id}", "/orders/7", sure),
            ("net/http", "/orders/{id}", "/orders/~", sure),
            ("net/http", "/orders/{id}", "/orders", None),
            ("net/http", "/orders/{id}", "/orders/7/items", None),
            ("net/http", "/orders/new", "/orders/~", maybe),
            ("net/http", "/orders/new", "/orders/x~", None),
            ("net/http", "/files/", "/files/a/b", sure),
            ("net/http", "/files/{$}", "/files/a", None),
            ("net/http", "/files/{path...}", "/files/a/b", sure),
            ("net/http", "/v1/jobs:run", "/v1/jobs:stop", None),
            ("chi", "/orders/", "/orders", sure),
            ("chi", "/orders/", "/orders/7", None),
            ("chi", "/orders/{id:[0-9]{1,3}}", "/orders/7", sure),
            ("chi", "/orders/{id:[0-9]{1,3}}", "/orders/new", None),
            ("chi", "/{name}.json", "/~.json", sure),
            ("chi", "/{name}.json", "/a.xml", None),
            ("chi", "/static*", "/static/a", sure),
            ("gin", "/orders/:id/*rest", "/orders/~/a/b", sure),
            ("fiber", "/orders/:id?", "/orders", sure),
            ("echo", "/{?}/orders", "/v1/orders", maybe),
        ] {
            let found =
                match_path(framework, route, &path.replace('~', &UNKNOWN_PART.to_string())).map(|fit| fit.is_sure);
            assert_eq!(found, expected, "{route} {path}");
        }
    }

    #[test]
    fn a_literal_beats_a_parameter_and_a_parameter_beats_a_wildcard() {
        let ranked = ["/", "/a/", "/a/{x}", "/a/b/", "/a/b"]
            .map(|route| match_path("net/http", route, "/a/b").unwrap().specificity());
        assert!(ranked.is_sorted_by(|a, b| a < b));
    }
}
