//! Matches the requests that tests make against a route.

use super::pattern::{self, UNKNOWN_PART};
use super::{ANY_METHOD, Route};
use crate::model::SymbolId;
use crate::services::HOLE;
use crate::services::libraries::{LibraryRole, MethodSource};
use crate::services::requests::OutboundRequest;

/// Whether a request gets to a route.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RequestFit {
    No,
    /// It depends on a part of the URL, or on a method, that is not known.
    Unknown,
    Yes,
}

/// Returns the functions with which a test makes a request for a handler. Nothing is sent, so the tables of libraries
/// leave them out.
pub fn test_request_makers() -> Vec<(SymbolId, LibraryRole)> {
    let maker = |name, method| {
        let role = LibraryRole::Request { methods: MethodSource::Argument(method), url: method + 1 };
        (SymbolId::new("net/http/httptest", name), role)
    };
    vec![maker("NewRequest", 0), maker("NewRequestWithContext", 1)]
}

/// Returns the path of a URL, or `None` if it is not known. An unknown part at the start is taken for a server's address.
fn path_of(url: &str) -> Option<String> {
    let url = url.replace(HOLE, &UNKNOWN_PART.to_string());
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    match after_scheme.find('/') {
        Some(slash) => Some(after_scheme[slash..].to_owned()),
        None if after_scheme.contains(UNKNOWN_PART) => None,
        None => Some("/".to_owned()),
    }
}

pub fn fit(request: &OutboundRequest, route: &Route) -> RequestFit {
    let is_method_known = request.method != HOLE && route.method != HOLE;
    if is_method_known && route.method != ANY_METHOD && route.method != request.method {
        return RequestFit::No;
    }
    let Some(path) = path_of(&request.url) else { return RequestFit::Unknown };
    match pattern::match_below_prefix(route.framework, &route.path, route.has_open_prefix, &path) {
        Some(fit) if fit.is_sure && (is_method_known || route.method == ANY_METHOD) => RequestFit::Yes,
        Some(_) => RequestFit::Unknown,
        None => RequestFit::No,
    }
}
