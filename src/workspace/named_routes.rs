//! Finds the routes that a user names, in an argument or in the manifest, as `METHOD /path` or `/path`.

use super::http;
use super::service_facts::ServedRoute;
use crate::services::HOLE;

/// A route as a user writes it: as it is registered, or as a client asks for it.
pub struct RouteName<'t> {
    /// In upper case. `None` means any method.
    method: Option<String>,
    path: &'t str,
}

impl<'t> RouteName<'t> {
    /// Returns `None` if the text does not look like a route.
    pub fn parse(text: &'t str) -> Option<Self> {
        if text.starts_with('/') {
            return Some(Self { method: None, path: text });
        }
        let (method, path) = text.split_once(' ')?;
        let is_route = method.chars().all(|c| c.is_ascii_alphabetic()) && path.trim_start().starts_with('/');
        if is_route { Some(Self { method: Some(method.to_uppercase()), path: path.trim() }) } else { None }
    }

    /// Returns the routes that are registered just so or, if there are none, those that would serve such a request.
    /// `routes` has each member's routes, and each result has its member.
    pub fn select<'r>(&self, routes: &[(usize, &'r [ServedRoute])]) -> Vec<(usize, &'r ServedRoute)> {
        let is_verbatim = |route: &&ServedRoute| {
            route.path == self.path && self.method.as_ref().is_none_or(|method| *method == route.method)
        };
        let mut found = Vec::new();
        for &(member, routes) in routes {
            found.extend(routes.iter().filter(is_verbatim).map(|route| (member, route)));
        }
        if found.is_empty() {
            for &(member, routes) in routes {
                let serving = http::routes_serving(routes, self.method.as_deref().unwrap_or(HOLE), self.path);
                found.extend(serving.into_iter().map(|route| (member, route)));
            }
        }
        found
    }
}

/// Reports whether some routes differ in their member, method or path, so that a fuller name could choose between them.
pub fn is_ambiguous(routes: &[(usize, &ServedRoute)]) -> bool {
    routes.windows(2).any(|pair| (pair[0].0, pair[0].1.name()) != (pair[1].0, pair[1].1.name()))
}
