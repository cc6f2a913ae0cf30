//! Matches the path of a request against a route's pattern, when parts of the path are unknown.
//!
//! An unknown part is assumed to contain no slash. If it lines up with a parameter of the route, the match counts as
//! sure, and the parameter's regular expression is not checked. If it lines up with literal text, the match is only
//! possible.

use regex::Regex;

use super::dialect::Dialect;
use super::pattern_syntax::{Parameter, Token, parse};
use crate::services::HOLE;

/// A gap: the placeholder for an unknown part of a request's path. In a route's pattern, an unknown part is [`HOLE`].
pub const UNKNOWN_PART: char = '\u{3}';

/// The kinds of token in a pattern, from the least specific to the most. Most routers prefer the more specific route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum TokenKind {
    /// A parameter that matches any number of segments.
    Wildcard,
    Parameter,
    /// A parameter with text after it in its segment: `{name}.json`.
    Suffixed,
    /// A parameter with a regular expression.
    Constrained,
    Literal,
    /// Follows the last token.
    End,
}

/// A match of a path against a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathMatch {
    /// The match does not depend on any unknown part, provided that each satisfies the parameter that it lines up with.
    pub is_sure: bool,
    /// No part of the path is left to a final wildcard.
    pub(super) is_whole: bool,
    /// The kind of each token of the pattern, in order.
    kinds: Vec<TokenKind>,
}

impl PathMatch {
    /// Returns the same match, marked as only possible.
    pub fn into_possible(self) -> Self {
        Self { is_sure: false, ..self }
    }

    /// Returns a key by which the more specific of two matches is the greater.
    pub fn specificity(&self) -> impl Ord + use<> {
        self.kinds.clone()
    }

    /// Like [`Self::specificity`], but all parameters of one segment are equal. It compares routes of different routers.
    pub(super) fn shape(&self) -> impl Ord + use<> {
        let plain = |&kind: &TokenKind| match kind {
            TokenKind::Suffixed | TokenKind::Constrained => TokenKind::Parameter,
            kind => kind,
        };
        self.kinds.iter().map(plain).collect::<Vec<_>>()
    }
}

fn kinds(tokens: &[Token]) -> Vec<TokenKind> {
    let kind = |(index, token): (usize, &Token)| match (token, tokens.get(index + 1)) {
        (Token::Literal(_), _) => TokenKind::Literal,
        (Token::Parameter(parameter), next) => match parameter.expression.as_deref() {
            None | Some(".*" | ".+") if parameter.spans_slashes => TokenKind::Wildcard,
            Some(_) => TokenKind::Constrained,
            None if next.is_some_and(|next| *next != Token::Literal('/')) => TokenKind::Suffixed,
            None => TokenKind::Parameter,
        },
    };
    tokens.iter().enumerate().map(kind).chain([TokenKind::End]).collect()
}

/// A backtracking matcher of tokens.
#[derive(Clone, Copy)]
struct Matcher {
    ignores_case: bool,
    /// A gap in the path may stand for literal text of the pattern, and not only for a parameter's value.
    guesses_gaps: bool,
}

impl Matcher {
    /// Returns whether the match is sure, or `None` if there is no match.
    fn run(self, mut tokens: &[Token], mut path: &str) -> Option<bool> {
        loop {
            if self.guesses_gaps
                && let Some(after) = path.strip_prefix(UNKNOWN_PART)
            {
                let in_segment = tokens.iter().take_while(|token| **token != Token::Literal('/')).count();
                if (0..=in_segment).any(|taken| self.run(&tokens[taken..], after).is_some()) {
                    return Some(false);
                }
            }
            match tokens.split_first() {
                None => return if path.is_empty() { Some(true) } else { None },
                Some((Token::Parameter(parameter), rest)) => return self.run_parameter(parameter, rest, path),
                Some((Token::Literal(expected), rest)) => {
                    let is_expected = |c: char| c == *expected || self.ignores_case && c.eq_ignore_ascii_case(expected);
                    (tokens, path) = (rest, path.strip_prefix(is_expected)?);
                }
            }
        }
    }

    fn run_parameter(self, parameter: &Parameter, rest: &[Token], path: &str) -> Option<bool> {
        let limit = if parameter.spans_slashes { path.len() } else { path.find('/').unwrap_or(path.len()) };
        let regex = parameter.expression.as_ref().map(|expression| Regex::new(&format!("^(?:{expression})$")));
        let mut ends = (usize::from(!parameter.may_be_empty)..=limit).rev().filter(|&end| path.is_char_boundary(end));
        ends.find_map(|end| {
            let (value, after) = path.split_at(end);
            let is_checked = match &regex {
                Some(Ok(regex)) if !value.contains(UNKNOWN_PART) && !regex.is_match(value) => return None,
                // A gap is one segment, so a value with a gap and a slash needs an expression that allows slashes.
                Some(Ok(regex)) if value.contains('/') && !regex.is_match(&value.replace(UNKNOWN_PART, "a")) => {
                    return None;
                }
                Some(Err(_)) => false,
                _ => !parameter.is_unchecked,
            };
            Some(self.run(rest, after)? && is_checked)
        })
    }
}

fn match_tokens(dialect: Dialect, tokens: &[Token], path: &str) -> Option<PathMatch> {
    let mut matcher = Matcher { ignores_case: dialect.is_fiber(), guesses_gaps: false };
    let mut is_sure = matcher.run(tokens, path);
    if is_sure.is_none() && path.contains(UNKNOWN_PART) {
        matcher.guesses_gaps = true;
        is_sure = matcher.run(tokens, path);
    }
    let is_sure = is_sure?;
    let is_whole = match tokens.split_last() {
        Some((Token::Parameter(last), before)) if last.spans_slashes => matcher.run(before, path).is_some(),
        _ => true,
    };
    Some(PathMatch { is_sure, is_whole, kinds: kinds(tokens) })
}

/// Matches a path against a pattern, whether or not either ends with a slash.
fn match_ignoring_slash(dialect: Dialect, route: &str, path: &str) -> Option<PathMatch> {
    let mut tokens = parse(dialect, route);
    if tokens.last() == Some(&Token::Literal('/')) {
        tokens.pop();
    }
    let path = path.trim_end_matches('/');
    match_tokens(dialect, &tokens, path).or_else(|| match_tokens(dialect, &tokens, &format!("{path}/")))
}

/// Matches a request's path against a whole pattern as its router does. To most routers, a trailing slash matters.
pub(super) fn match_exactly(dialect: Dialect, pattern: &str, path: &str) -> Option<PathMatch> {
    if pattern.starts_with(HOLE) {
        return None;
    }
    let route = if has_host(pattern) { without_host(pattern) } else { pattern };
    if dialect.is_fiber() || dialect == Dialect::Other {
        return match_ignoring_slash(dialect, route, path);
    }
    match_tokens(dialect, &parse(dialect, if route.is_empty() { "/" } else { route }), path)
}

/// Matches a path against a pattern that ends with a parameter, which may take several segments.
pub(super) fn match_with_greedy_end(dialect: Dialect, pattern: &str, path: &str) -> Option<PathMatch> {
    let mut tokens = parse(dialect, pattern);
    let kinds = kinds(&tokens);
    let Some(Token::Parameter(last)) = tokens.last_mut() else { return None };
    last.spans_slashes = true;
    Some(PathMatch { kinds, ..match_tokens(dialect, &tokens, path)? })
}

/// Reports whether a pattern starts with all of a shorter pattern, whatever the names of their parameters.
pub(super) fn continues(dialect: Dialect, pattern: &str, start: &str) -> bool {
    let (tokens, start) = (parse(dialect, pattern), parse(dialect, start));
    tokens.len() > start.len() && tokens.starts_with(&start)
}

/// Reports whether a pattern starts with a host, as `example.com/items` does in net/http.
pub(super) fn has_host(pattern: &str) -> bool {
    pattern.contains('/') && !pattern.starts_with(['/', '{'])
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

/// Matches a request's path against a pattern without a host, or returns `None` if they cannot match. `path` starts
/// with a slash and has no query string. Its trailing and doubled slashes are ignored, since many routers redirect those.
pub fn match_path(framework: &str, route: &str, path: &str) -> Option<PathMatch> {
    let cleaned: String = path.split('/').filter(|part| !part.is_empty()).flat_map(|part| ["/", part]).collect();
    match_ignoring_slash(Dialect::named(framework), route, &cleaned)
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
