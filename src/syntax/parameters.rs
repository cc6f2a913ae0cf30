use crate::model::Parameters;
use crate::repo::tokens::{TokenKind, tokens};

/// Counts the first list in parentheses, which may follow type parameters.
pub fn parameters(signature: &[u8]) -> Parameters {
    let (mut found, mut depth, mut in_list, mut starts_one) = (Parameters::default(), 0_u32, false, true);
    for token in tokens(signature).filter(|token| token.kind != TokenKind::Comment) {
        let text = token.text(signature);
        depth = depth.saturating_sub(u32::from(token.kind == TokenKind::Close));
        match depth {
            0 if in_list => break,
            0 => in_list = text == b"(",
            1 if in_list && text == b"," => starts_one = true,
            1 if in_list => {
                found.count += u32::from(std::mem::take(&mut starts_one));
                found.variadic |= signature[token.start as usize..].starts_with(b"...");
            }
            _ => {}
        }
        depth += u32::from(token.kind == TokenKind::Open);
    }
    found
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
            assert_eq!(parameters(signature.as_bytes()), Parameters { count, variadic }, "{signature}");
        }
    }
}
