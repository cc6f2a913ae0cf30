//! The labels of a tainted value: the kinds of sink that it is unsafe for, and whether anything confines it there.

use crate::dataflow::Fold;
use crate::dataflow::forward::Labels;
use crate::dataflow::program::NodeId;
use crate::model::{Op, SinkKind, SymbolId};
use crate::services::Service;
use crate::services::libraries::LibraryRole;

/// The value may be the host of a URL: nothing before it has ended the host.
const CHOOSES_HOST: Labels = Labels::only(SinkKind::ALL.len() as u8);
/// The value may hold path separators.
const CHOOSES_FOLDER: Labels = Labels::only(SinkKind::ALL.len() as u8 + 1);

/// The functions whose results are safe to use in a URL.
const URL_ESCAPES: [&str; 3] = ["net/url::QueryEscape", "net/url::PathEscape", "net/url::(Values).Encode"];
/// The functions whose results have no path separator.
const LAST_ELEMENTS: [&str; 4] = ["path::Base", "path::Ext", "path/filepath::Base", "path/filepath::Ext"];
/// The fields of a URL that come after its host.
const AFTER_HOST: [&str; 4] =
    ["net/url::URL.Path", "net/url::URL.RawPath", "net/url::URL.RawQuery", "net/url::URL.Fragment"];

/// Returns the label that a value carries as long as it is unsafe for a kind of sink.
pub fn unsafe_for(kind: SinkKind) -> Labels {
    Labels::only(kind as u8)
}

/// Returns the label that a value carries as long as nothing limits its harm at a kind of sink.
pub fn unconfined_at(kind: SinkKind) -> Labels {
    match kind {
        SinkKind::OutboundHttp => CHOOSES_HOST,
        SinkKind::Filesystem => CHOOSES_FOLDER,
        SinkKind::SqlQuery | SinkKind::ProcessExecution => unsafe_for(kind),
    }
}

/// Returns all labels that concern some kinds of sink.
pub fn of_kinds(kinds: &[SinkKind]) -> Labels {
    kinds.iter().fold(Labels::NONE, |labels, &kind| labels.union(unsafe_for(kind)).union(unconfined_at(kind)))
}

/// Returns the labels that a function of the standard library removes.
pub fn cleared_by_function(function: &SymbolId) -> Labels {
    if URL_ESCAPES.contains(&&**function) {
        of_kinds(&[SinkKind::OutboundHttp]).union(CHOOSES_FOLDER)
    } else if LAST_ELEMENTS.contains(&&**function) {
        CHOOSES_FOLDER
    } else {
        Labels::NONE
    }
}

/// Returns the labels that a value loses by being an operand of a concatenation or of a store.
pub fn cleared_by_use(service: &Service, user: NodeId, operand: usize) -> Labels {
    let comes_after_host = operand == 1
        && match service.op(user) {
            Op::Concat => ends_host(&constant_parts(service, service.operand(user, 0))),
            Op::StoreField => AFTER_HOST.contains(&&**service.text(user)),
            Op::StoreElement => is_argument_after_host(service, user),
            _ => false,
        };
    if comes_after_host { CHOOSES_HOST } else { Labels::NONE }
}

/// Reports whether text, if it starts a URL, goes on past the host.
fn ends_host(start: &str) -> bool {
    let after_scheme = start.split_once("//").map_or(start, |(_, rest)| rest);
    after_scheme.contains(['/', '?', '#'])
}

/// Returns the constants of a chain of concatenations, in order.
fn constant_parts(service: &Service, mut node: NodeId) -> String {
    let constant = |node: NodeId| if service.op(node) == Op::Constant { &**service.text(node) } else { "" };
    let mut parts = Vec::new();
    // In a file without types, a variable may be the operand of its own concatenation.
    while service.op(node) == Op::Concat && service.operand(node, 0).index < node.index {
        parts.push(constant(service.operand(node, 1)));
        node = service.operand(node, 0);
    }
    parts.push(constant(node));
    parts.into_iter().rev().collect()
}

/// Reports whether a store fills a variadic argument that `fmt.Sprintf` or `url.JoinPath` puts after a URL's host.
fn is_argument_after_host(service: &Service, store: NodeId) -> bool {
    let Some(position) = (service.node(store).number as usize).checked_sub(1) else { return false };
    let mut calls = service.users(service.operand(store, 0)).filter(|&(user, _)| service.op(user) == Op::Call);
    let Some((call, _)) = calls.next() else { return false };
    match service.find_role(call, |role| if let LibraryRole::BuildsString(fold) = role { Some(fold) } else { None }) {
        Some(Fold::Format) => {
            let format = constant_parts(service, service.operand(call, 1)).replace("%%", "");
            let verb = format.match_indices('%').nth(position);
            !format.contains("%[") && verb.is_some_and(|(offset, _)| ends_host(&format[..offset]))
        }
        Some(Fold::Path) => position > 0 || service.text(call).package() == "net/url",
        _ => false,
    }
}
