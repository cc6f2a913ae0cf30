//! Parses a route's pattern, in the syntax of its router, into literal characters and parameters.

use super::dialect::Dialect;
use crate::services::HOLE;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    Literal(char),
    Parameter(Parameter),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    /// The regular expression that the value must match.
    pub expression: Option<String>,
    pub spans_slashes: bool,
    pub may_be_empty: bool,
    /// The parameter is an unknown part of the pattern, or has a constraint that is not checked.
    pub is_unchecked: bool,
}

impl Parameter {
    fn wildcard() -> Self {
        Self { spans_slashes: true, may_be_empty: true, ..Self::default() }
    }
}

pub fn parse(dialect: Dialect, pattern: &str) -> Vec<Token> {
    let has_braces = matches!(dialect, Dialect::ServeMux | Dialect::Chi | Dialect::Gorilla | Dialect::Other);
    let has_colons = !has_braces || dialect == Dialect::Other;
    let has_stars = has_colons || dialect == Dialect::Chi;
    let (mut tokens, mut rest) = (Vec::new(), pattern);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let (parameter, tail) = match first {
            '{' if rest.starts_with(HOLE) => {
                (Parameter { is_unchecked: true, ..Parameter::default() }, &rest[HOLE.len()..])
            }
            '{' if rest == "{$}" => return tokens,
            '{' if has_braces => braced(dialect, after),
            ':' if dialect.is_fiber() => fiber_parameter(after),
            ':' if has_colons => (Parameter::default(), &after[after.find('/').unwrap_or(after.len())..]),
            '+' if dialect.is_fiber() => (Parameter { may_be_empty: false, ..Parameter::wildcard() }, after),
            '*' if dialect.is_fiber() => (Parameter::wildcard(), after),
            '*' if has_stars => (Parameter::wildcard(), ""),
            _ => {
                let escaped = if first == '\\' && has_colons { after.chars().next() } else { None };
                tokens.push(Token::Literal(escaped.unwrap_or(first)));
                rest = &after[escaped.map_or(0, char::len_utf8)..];
                continue;
            }
        };
        tokens.push(Token::Parameter(parameter));
        rest = tail;
    }
    if dialect == Dialect::ServeMux && pattern.ends_with('/') {
        tokens.push(Token::Parameter(Parameter::wildcard()));
    }
    tokens
}

/// Parses `{id}`, `{id:[0-9]{3}}` or `{path...}` from after the opening brace, and returns the text that follows.
fn braced(dialect: Dialect, text: &str) -> (Parameter, &str) {
    let mut depth = 1;
    let end = text.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    });
    let (inner, rest) = end.map_or((text, ""), |end| (&text[..end], &text[end + 1..]));
    let parameter = match inner.split_once(':') {
        // chi cuts the path at the next slash before it tries the expression.
        Some((_, expression)) => Parameter {
            expression: Some(expression.to_owned()),
            spans_slashes: dialect != Dialect::Chi,
            may_be_empty: dialect != Dialect::Chi,
            is_unchecked: false,
        },
        None if inner.ends_with("...") => Parameter::wildcard(),
        None => Parameter::default(),
    };
    (parameter, rest)
}

/// Parses `:id`, `:id?` or `:id<int>` from after the colon, and returns the text that follows.
fn fiber_parameter(text: &str) -> (Parameter, &str) {
    let mut rest = &text[text.find(['/', '-', '.', ':', '?', '<', '\\']).unwrap_or(text.len())..];
    let mut parameter = Parameter::default();
    if let Some((constraint, after)) = rest.strip_prefix('<').and_then(|inner| inner.split_once('>')) {
        let expression = match constraint {
            "int" => Some("[+-]?[0-9]+"),
            "alpha" => Some(r"\pL+"),
            "bool" => Some("[01tfTF]|true|false|True|False|TRUE|FALSE"),
            _ => None,
        };
        (parameter.expression, parameter.is_unchecked) = (expression.map(str::to_owned), expression.is_none());
        rest = after;
    }
    parameter.may_be_empty = rest.starts_with('?');
    (parameter, rest.strip_prefix('?').unwrap_or(rest))
}
