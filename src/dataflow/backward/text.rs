//! Evaluates the strings that a value may be, with a hole (`{?}`) for each part that is not known.
//!
//! This is constant folding over the origins of a value: the nodes that may define it. It evaluates `+`, and the
//! library functions that [`Fold`] lists. Whatever a loop appends becomes one hole, and only the first write to a
//! `strings.Builder` is read.

use rustc_hash::FxHashSet;

use super::{BackwardSolver, Derivation, FrameNode, Origin, OriginKind, SearchOptions};
use crate::dataflow::{Fold, Libraries};
use crate::model::{Budget, Op, TypeClass};

/// The placeholder for an unknown part of a string.
pub const HOLE: &str = "{?}";
/// The length in bytes past which the parts of a string become holes.
const MAX_LENGTH: usize = 1 << 20;

/// The possible results of an evaluation, each with how it was derived.
type Alternatives<T = String> = Vec<(T, Derivation)>;

impl<'p, 'g, L: Libraries<'g>> BackwardSolver<'p, 'g, L> {
    /// Returns the strings that a value may be. There is always at least one, which may be just a hole.
    pub fn strings(&mut self, value: FrameNode, derivation: Derivation, options: SearchOptions) -> Alternatives {
        let mut origins = self.origins(value, derivation.clone(), options);
        let origin_count = origins.len();
        origins.retain(|origin| !self.folding.contains(&origin.value));
        // A string that depends on itself is built in a loop, which may append to it any number of times.
        let suffix = if origins.len() < origin_count { HOLE } else { "" };
        let candidates: Alternatives =
            origins.into_iter().flat_map(|origin| self.strings_of_origin(origin, options)).collect();
        let mut alternatives: Alternatives = Vec::new();
        let mut seen = FxHashSet::default();
        for (text, extended) in candidates {
            let derivation =
                if self.ignores_hole_derivations && self.is_hole(&text) { derivation.clone() } else { extended };
            let text = concat_parts([text.as_str(), suffix]);
            if seen.insert((text.clone(), derivation.callers.clone(), derivation.elements.clone())) {
                alternatives.push((text, derivation));
            }
        }
        if alternatives.is_empty() { vec![(HOLE.to_owned(), derivation)] } else { alternatives }
    }

    /// Reports whether an origin is a string of which nothing is known.
    pub(super) fn is_unknown_string(&self, Origin { value, kind, .. }: &Origin) -> bool {
        let call = self.program.producing_call(value.node);
        *kind == OriginKind::Definition
            && self.node(*value).class == TypeClass::Text
            && !matches!(self.node(*value).op, Op::Constant | Op::Variable | Op::Concat)
            && call.is_none_or(|(call, _)| self.libraries.string_fold(call).is_none())
    }

    /// Returns the strings that one origin evaluates to.
    pub fn strings_of_origin(
        &mut self,
        Origin { value, kind, mut derivation }: Origin,
        options: SearchOptions,
    ) -> Alternatives {
        if let Some(base) = self.base_at(value) {
            return vec![(base, derivation)];
        }
        let (program, text) = (self.program, self.program.text(value.node));
        let folding_call = match program.producing_call(value.node) {
            Some((call, 0)) => self.libraries.string_fold(call).map(|fold| (value.with_node(call), fold)),
            _ => None,
        };
        match (kind, self.node(value).op, folding_call) {
            (OriginKind::ZeroValue, ..) => vec![(String::new(), derivation)],
            (OriginKind::Definition, Op::Constant, _) => vec![(text.to_string(), derivation)],
            (OriginKind::Definition, Op::Variable, _) => match text.name().strip_prefix("Method") {
                // In a file that does not type-check, a constant such as `http.MethodGet` has no value, but its name
                // spells the value.
                Some(method) if self.libraries.is_library(text.package()) => vec![(method.to_uppercase(), derivation)],
                _ => vec![(self.hole(value), derivation)],
            },
            _ if !self.is_within_budget(Budget::StringParts, self.folding.len()) => {
                vec![(self.hole(value), derivation)]
            }
            (OriginKind::Definition, Op::Concat, _) => {
                // The type checker folds every concatenation of constants, so any that is left happens at run time.
                derivation.is_computed |= program.is_typed(value.node.body.file);
                self.folding.push(value);
                let alternatives = self.evaluate_concat(value, derivation, options);
                self.folding.pop();
                alternatives
            }
            (OriginKind::Definition, _, Some((call, fold))) => {
                derivation.is_computed = true;
                self.folding.push(value);
                let alternatives = self.evaluate_call(call, fold, derivation, options);
                self.folding.pop();
                alternatives
            }
            _ => vec![(self.hole(value), derivation)],
        }
    }

    /// Returns the strings that `a + b + c` may be.
    fn evaluate_concat(&mut self, concat: FrameNode, derivation: Derivation, options: SearchOptions) -> Alternatives {
        let (base, operands) = self.concat_operands(concat);
        // Do not report the result at a caller that supplies only a prefix.
        let reports_at_caller =
            options.reports_at_caller && operands.last().is_some_and(|&last| self.node(last).op != Op::Constant);
        let tuples =
            self.string_tuples(&operands, derivation, SearchOptions { reports_at_caller, ..options }).into_iter();
        tuples
            .map(|(parts, derivation)| (concat_parts(base.iter().chain(&parts).map(String::as_str)), derivation))
            .collect()
    }

    /// Flattens `a + b + c`, which nests to the left, without recursion. Returns the labelled hole of a configured URL
    /// base if one is found, and the operands that follow the base, or else all operands.
    fn concat_operands(&self, mut concat: FrameNode) -> (Option<String>, Vec<FrameNode>) {
        let mut parts = Vec::new();
        while self.node(concat).op == Op::Concat && self.operand(concat, 0).node.index < concat.node.index {
            parts.extend(self.program.operands(concat.node).skip(1).rev().map(|part| concat.with_node(part)));
            if let base @ Some(_) = self.base_before(concat) {
                return (base, parts.into_iter().rev().collect());
            }
            concat = self.operand(concat, 0);
        }
        (None, parts.into_iter().chain([concat]).rev().collect())
    }

    /// Returns each way to pick one string for each of `values`, such that all strings come from the same callers and
    /// the same list elements.
    pub fn string_tuples(
        &mut self,
        values: &[FrameNode],
        derivation: Derivation,
        options: SearchOptions,
    ) -> Alternatives<Vec<String>> {
        let mut alternatives = vec![(Vec::new(), derivation)];
        for &value in values {
            let mut extended = Vec::new();
            // Past the budget, further parts become holes. The first part that varies always keeps all its strings.
            let count = alternatives.len();
            for (mut texts, derivation) in alternatives {
                let mut next_parts = self.strings(value, derivation.clone(), options);
                if count > 1
                    && next_parts.len() > 1
                    && !self.is_within_budget(Budget::StringWays, count * next_parts.len() - 1)
                {
                    next_parts = vec![(HOLE.to_owned(), derivation)];
                }
                let last = next_parts.pop();
                extended.extend(
                    next_parts.into_iter().map(|(text, derivation)| ([&texts[..], &[text]].concat(), derivation)),
                );
                if let Some((text, derivation)) = last {
                    texts.push(text);
                    extended.push((texts, derivation));
                }
            }
            alternatives = extended;
        }
        alternatives
    }

    /// Returns the strings that a call of a string-building library function may return.
    fn evaluate_call(
        &mut self,
        call: FrameNode,
        fold: Fold,
        derivation: Derivation,
        options: SearchOptions,
    ) -> Alternatives {
        let lists = match fold {
            Fold::Written => return self.builder_contents(self.operand(call, 0), derivation, options),
            Fold::Join => {
                let mut lists = self.list_elements(self.argument(call, 0), derivation, options);
                // The separator goes last.
                for (list, _) in &mut lists {
                    list.push(self.argument(call, 1));
                }
                // Unless the slice is a literal, which elements were appended to it is known only at run time.
                if self.node(self.argument(call, 0)).op != Op::New {
                    return lists.into_iter().map(|(_, derivation)| (HOLE.to_owned(), derivation)).take(1).collect();
                }
                lists
            }
            _ => self.arguments(call, 0, derivation, options),
        };
        let name = self.program.text(call.node).identifier();
        let alternatives: Vec<_> =
            lists.into_iter().flat_map(|(list, derivation)| self.string_tuples(&list, derivation, options)).collect();
        alternatives
            .into_iter()
            .map(|(texts, derivation)| (apply_fold(fold, name, &texts).unwrap_or_else(|| HOLE.to_owned()), derivation))
            .collect()
    }

    /// Returns the text of the first write to a builder, followed by a hole, since later writes are often conditional.
    /// Returns only a hole unless the builder is local and the first write is `WriteString` or `Fprintf`.
    fn builder_contents(&mut self, builder: FrameNode, derivation: Derivation, options: SearchOptions) -> Alternatives {
        let program = self.program;
        let calls = program.users(builder.node).map(|(user, _)| user).filter(|&user| program.op(user).is_call());
        let first_write = calls.filter(|&call| self.libraries.writes_operand(call)).min();
        let Some(call) = first_write else { return vec![(HOLE.to_owned(), derivation)] };
        let is_local = self.node(builder).op == Op::New;
        let call = builder.with_node(call);
        let prefixes = match program.text(call.node).identifier() {
            "WriteString" if is_local => self.strings(self.argument(call, 0), derivation, options),
            "Fprintf" if is_local => {
                let templates = self.strings(self.argument(call, 1), derivation, options).into_iter();
                templates.map(|(template, derivation)| (sprintf(&template, &[]), derivation)).collect()
            }
            _ => vec![(String::new(), derivation)],
        };
        prefixes.into_iter().map(|(text, derivation)| (concat_parts([text.as_str(), HOLE]), derivation)).collect()
    }
}

/// Concatenates some strings, and merges adjacent holes into one.
fn concat_parts<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for part in parts {
        let part = if text.len() + part.len() > MAX_LENGTH { HOLE } else { part };
        text.push_str(if text.ends_with(HOLE) { part.strip_prefix(HOLE).unwrap_or(part) } else { part });
    }
    text
}

/// Evaluates `fmt.Sprintf`. Only plain `%s`, `%v` and `%d` are filled in; any other verb becomes a hole.
fn sprintf(template: &str, arguments: &[String]) -> String {
    let mut parts = Vec::new();
    let mut rest = template;
    let mut next_argument = 0;
    while let Some((before, after)) = rest.split_once('%') {
        let end = after.find(|c: char| c.is_ascii_alphabetic() || c == '%').map_or(after.len(), |last| last + 1);
        let directive = &after[..end];
        // `%[2]d` names its argument, counting from 1.
        let indexed = directive.strip_prefix('[').and_then(|inner| inner.split_once(']'));
        let (index, verb) = indexed.unwrap_or(("", directive));
        if let Ok(index) = index.parse::<usize>() {
            next_argument = index.saturating_sub(1);
        }
        let replacement = match verb {
            "%" => "%",
            "s" | "v" | "d" => arguments.get(next_argument).map_or(HOLE, String::as_str),
            _ => HOLE,
        };
        parts.extend([before, replacement]);
        if verb != "%" {
            next_argument += 1;
        }
        rest = &after[end..];
    }
    concat_parts(parts.into_iter().chain([rest]))
}

/// Evaluates the library function `name` on its arguments. Returns `None` if the result cannot be known.
fn apply_fold(fold: Fold, name: &str, texts: &[String]) -> Option<String> {
    let (first, rest) = texts.split_first()?;
    let is_in_cutset = |c: char| rest.first().is_some_and(|set| set.contains(c));
    Some(match (fold, name, rest) {
        (Fold::Format, ..) => sprintf(first, rest),
        (Fold::Join, ..) => texts.split_last().map(|(separator, parts)| parts.join(separator))?,
        (Fold::Path, ..) => {
            let parts = texts.iter().map(|text| text.trim_matches('/')).filter(|part| !part.is_empty());
            let is_rooted = texts.iter().find(|text| !text.is_empty()).is_some_and(|text| text.starts_with('/'));
            format!("{}{}", if is_rooted { "/" } else { "" }, parts.collect::<Vec<_>>().join("/"))
        }
        _ if rest.iter().any(|text| text.contains(HOLE)) => return None,
        (_, "ToUpper", _) => first.to_uppercase(),
        (_, "ToLower", _) => first.to_lowercase(),
        (_, "TrimSpace", _) => first.trim().to_owned(),
        (_, "TrimPrefix", [prefix]) => first.strip_prefix(prefix).unwrap_or(first).to_owned(),
        (_, "TrimSuffix", [suffix]) => first.strip_suffix(suffix).unwrap_or(first).to_owned(),
        // Trimming or replacing these characters would damage the hole's own spelling.
        _ if first.contains(HOLE) && rest.first().is_some_and(|old| old.contains(['{', '?', '}'])) => return None,
        (_, "Trim", _) => first.trim_matches(is_in_cutset).to_owned(),
        (_, "TrimLeft", _) => first.trim_start_matches(is_in_cutset).to_owned(),
        (_, "TrimRight", _) => first.trim_end_matches(is_in_cutset).to_owned(),
        (_, "ReplaceAll", [old, new]) if first.len().saturating_mul(new.len()) < MAX_LENGTH => first.replace(old, new),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_what_is_known_and_leaves_holes() {
        let arguments = ["users".to_owned(), "7".to_owned()];
        assert_eq!(sprintf("%s LIKE '%%a' LIMIT %d", &arguments), "users LIKE '%a' LIMIT 7");
        assert_eq!(sprintf("%[2]d %[1]s %v", &arguments), "7 users 7");
        assert_eq!(sprintf("%q%05d %s é%", &arguments), "{?} {?} é{?}");
    }
}
