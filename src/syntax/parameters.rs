//! Counts the parameters of a Go function from the text of its signature.

use crate::model::ParameterCount;
use crate::repo::tokens::{TokenKind, tokens};

/// Returns the number of parameters in a signature such as `[T any](a, b T) error`, and whether it is variadic.
///
/// The first top-level list in parentheses is counted, so `signature` must not start with a receiver.
pub fn count_parameters(signature: &[u8]) -> ParameterCount {
    let mut parameters = ParameterCount::default();
    let mut depth = 0_u32;
    let mut in_list = false;
    let mut expects_parameter = true;
    for token in tokens(signature).filter(|token| token.kind != TokenKind::Comment) {
        let text = token.text(signature);
        if token.kind == TokenKind::Close {
            depth = depth.saturating_sub(1);
        }
        match depth {
            0 if in_list => break,
            0 => in_list = text == b"(",
            1 if in_list && text == b"," => expects_parameter = true,
            1 if in_list => {
                if expects_parameter {
                    parameters.count += 1;
                    expects_parameter = false;
                }
                parameters.variadic |= signature[token.start as usize..].starts_with(b"...");
            }
            _ => {}
        }
        if token.kind == TokenKind::Open {
            depth += 1;
        }
    }
    parameters
}

/// Reports whether a declaration's signature certainly has no results: it ends with the parameters after `name`, or with
/// those of a function type. It is false for a signature that is cut short, and for a variable with a value.
pub fn lacks_results(signature: &str, name: &str) -> bool {
    let text = signature.as_bytes();
    let (mut depth, mut outermost) = (0_u32, Vec::new());
    for token in tokens(text).filter(|token| token.kind != TokenKind::Comment) {
        match token.kind {
            TokenKind::Open => depth += 1,
            TokenKind::Close => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 {
            outermost.push(token.text(text));
        }
    }
    let after_name = outermost.iter().position(|word| *word == name.as_bytes()).map_or(0, |index| index + 1);
    depth == 0 && matches!(outermost[after_name..], [b")"] | [b"]" | b"func", b")"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_names_and_bare_types_at_the_top_only() {
        for (signature, count, variadic) in [
            ("()", 0, false),
            ("( /* none */ ) (a, b int)", 0, false),
            ("(a, b int, c map[K]pair[K, V],\n)", 3, false),
            ("[T interface{ M(a, b int) }](T, func(a int, b ...int))", 2, false),
            ("(format string, rest ...any) error", 2, true),
            ("([]int, struct{ a, b int `x:\"),\"` })", 2, false),
        ] {
            assert_eq!(count_parameters(signature.as_bytes()), ParameterCount { count, variadic }, "{signature}");
        }
    }
}
