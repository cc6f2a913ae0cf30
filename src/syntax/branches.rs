//! Finds the parts of a file's functions that do not run on every call.

use std::ops::Range;

use tree_sitter::Node;

use super::parse::{NodeExt, ParseDepth, Piece, parse};
use super::source::Source;
use crate::model::Pos;

/// Returns the ranges of code that a call of the enclosing function may skip or put off: the arms of `if`, `switch` and
/// `select`, the bodies of loops, `go` and `defer` statements, and all that follows a `return`.
///
/// A `return` that reports an error does not count, since its caller is assumed to give up.
pub fn branches(text: &[u8]) -> Vec<Range<Pos>> {
    let source = Source::new(text);
    let mut found = Vec::new();
    for piece in &parse(&source, ParseDepth::Everything).pieces {
        // Each node comes with the end of the function around it.
        let mut pending = vec![(piece.root(), piece.end(piece.root()))];
        while let Some((node, mut function_end)) = pending.pop() {
            let range = |node: Node| piece.pos(node)..piece.end(node);
            match node.kind() {
                "function_declaration" | "method_declaration" | "func_literal" => function_end = piece.end(node),
                "if_statement" => {
                    found.extend(node.field("consequence").into_iter().chain(node.field("alternative")).map(range));
                }
                "for_statement" => found.extend(node.field("body").map(range)),
                "expression_case" | "type_case" | "communication_case" | "default_case" | "go_statement"
                | "defer_statement" => found.push(range(node)),
                "return_statement" if !reports_error(piece, node) => found.push(piece.end(node)..function_end),
                _ => {}
            }
            pending.extend(node.child_nodes().into_iter().map(|child| (child, function_end)));
        }
    }
    found
}

/// Reports whether a `return` statement's last result looks like an error: `err`, `ErrClosed`, `fmt.Errorf(…)` or
/// `errors.New(…)`.
fn reports_error(piece: &Piece, statement: Node) -> bool {
    let results = statement.child_nodes().pop().map(NodeExt::child_nodes).unwrap_or_default();
    let Some(&last) = results.last() else { return false };
    let name = piece.text(last.field("function").unwrap_or(last));
    name.split('.').any(|part| part.starts_with("err") || part.starts_with("Err") || part.ends_with("Err"))
}
