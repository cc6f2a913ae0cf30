//! A router and its groups, as far as they are known.
//!
//! A router is identified by the expression that creates it and the calls that lead there, or else by the variable or
//! field that holds it. A group, such as `r.Group("/v1")`, is the same router with a longer prefix.

use super::dialect::Dialect;
use super::middleware::{Chain, Middleware};
use super::timeline::Event;
use crate::dataflow::backward::{Derivation, FrameNode, HOLE};
use crate::dataflow::program::NodeId;
use crate::model::SymbolId;
use crate::services::libraries::{Join, Library};
use crate::services::service::BackwardSolver;

/// The node that creates a router or a group, or at which the search for it stopped.
#[derive(Clone)]
pub struct Creation {
    value: FrameNode,
    pub event: Event,
}

impl Creation {
    pub fn at(solver: &BackwardSolver, value: FrameNode, derivation: &Derivation) -> Self {
        Self { value, event: Event::of(solver, value, derivation) }
    }
}

/// What distinguishes one router from another.
#[derive(Clone)]
pub enum RouterIdentity {
    Created(Creation),
    /// A variable or a field that could not be followed to a creation, or `http.DefaultServeMux`.
    Named(SymbolId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GroupKind {
    /// The group adds its routes to its parent.
    Inline,
    /// The group is a router that is mounted in its parent, as chi's `Route` makes it.
    Subrouter,
    /// The group is a single route of a wrapper, to which middleware can be added.
    Route,
}

/// A group that is derived from a router, or from another group.
#[derive(Clone)]
pub struct Group {
    pub creation: Creation,
    pub kind: GroupKind,
    /// The prefix, with those of the groups around it.
    pub prefix: String,
    /// The middleware in the arguments of the call that makes the group.
    pub middleware: Chain,
}

/// A router, or a group of routes within a router.
#[derive(Clone)]
pub struct Router {
    pub library: &'static Library,
    pub identity: RouterIdentity,
    /// The groups that lead from the router to this value, the outermost first.
    pub groups: Vec<Group>,
    /// The middleware that the router has from the start.
    pub initial_middleware: Chain,
    /// For each value on the way to the router that may be one of several, the origins of that value.
    pub choices: Vec<Vec<NodeId>>,
    /// The value may be a group whose prefix could not be determined.
    pub has_open_prefix: bool,
    /// The prefix of the group, without the prefixes of any mounts.
    pub prefix: String,
    /// The prefix is a route's whole path: it comes from gorilla/mux's `Path`, and not from `PathPrefix`.
    pub has_whole_path: bool,
    /// The HTTP methods that routes are limited to. Empty if there is no limit.
    pub methods: Vec<String>,
    /// A request also needs a certain host, header or query.
    pub is_conditional: bool,
    pub never_matches: bool,
}

/// Joins a prefix and a path as a router does.
pub fn join(how: Join, prefix: &str, path: &str) -> String {
    match how {
        _ if path.is_empty() => prefix.to_owned(),
        Join::Plain => [prefix, path].concat(),
        Join::Slash if prefix.is_empty() => path.to_owned(),
        Join::Slash if path.starts_with('/') || path.starts_with(HOLE) => [prefix.trim_end_matches('/'), path].concat(),
        Join::Slash => [prefix.trim_end_matches('/'), "/", path].concat(),
        Join::Clean => {
            let names: Vec<_> =
                prefix.split('/').chain(path.split('/')).filter(|name| !["", "."].contains(name)).collect();
            // An unknown first part may have a leading slash of its own.
            let starts_with_hole = names.first().is_some_and(|name| name.starts_with(HOLE))
                && !prefix.starts_with('/')
                && !path.starts_with('/');
            let start = if starts_with_hole { "" } else { "/" };
            let end = if path.ends_with('/') && !names.is_empty() { "/" } else { "" };
            [start, &names.join("/"), end].concat()
        }
    }
}

impl Router {
    pub fn new(library: &'static Library, identity: RouterIdentity) -> Self {
        Self {
            library,
            identity,
            groups: Vec::new(),
            initial_middleware: Chain::new(),
            choices: Vec::new(),
            has_open_prefix: false,
            prefix: String::new(),
            has_whole_path: false,
            methods: Vec::new(),
            is_conditional: false,
            never_matches: false,
        }
    }

    /// Returns a router whose creation is not seen, so that it may have middleware already.
    pub fn unseen(library: &'static Library, identity: RouterIdentity, has_open_prefix: bool) -> Self {
        let takes_middleware = Dialect::named(library.name) != Dialect::ServeMux;
        let initial_middleware = if takes_middleware { vec![Middleware::UNSEEN] } else { Chain::new() };
        Self { initial_middleware, has_open_prefix, ..Self::new(library, identity) }
    }

    /// Returns the router on which the package-level functions of a package register.
    pub fn default_of(library: &'static Library, package: &str) -> Self {
        Self::new(library, RouterIdentity::Named(SymbolId::new(package, "DefaultServeMux")))
    }

    /// Returns the router with the call stacks of its creation and its groups, as far as a derivation determines them.
    pub fn with_call_stacks(mut self, solver: &BackwardSolver, derivation: &Derivation) -> Self {
        if let RouterIdentity::Created(creation) = &mut self.identity {
            *creation = Creation::at(solver, creation.value, derivation);
        }
        for group in &mut self.groups {
            group.creation = Creation::at(solver, group.creation.value, derivation);
        }
        self
    }

    /// Reports whether two values are the same router, or groups of it. One node may create several routers, so the
    /// call stacks must agree as far as both are known.
    pub fn is_same_router(&self, other: &Self) -> bool {
        match (&self.identity, &other.identity) {
            (RouterIdentity::Created(a), RouterIdentity::Created(b)) => a.event.may_be(&b.event),
            (RouterIdentity::Named(a), RouterIdentity::Named(b)) => a == b,
            _ => false,
        }
    }

    /// Reports whether another group of the same router is this group, or is derived from it.
    pub fn encloses(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Group, &Group)| a.creation.event.may_be(&b.creation.event) && a.prefix == b.prefix;
        self.groups.len() <= other.groups.len() && self.groups.iter().zip(&other.groups).all(is_same)
    }

    /// Returns the creation of the innermost group, or else of the router, if it is known.
    pub fn creation(&self) -> Option<&Event> {
        match (self.groups.last(), &self.identity) {
            (Some(Group { creation, .. }), _) | (None, RouterIdentity::Created(creation)) => Some(&creation.event),
            (None, RouterIdentity::Named(_)) => None,
        }
    }
}
