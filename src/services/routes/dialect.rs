//! The ways in which routers differ once their routes are registered: how they choose a route, and which middleware
//! covers it. `pattern.rs` has the syntax of their patterns.

use crate::services::sites::LibraryCall;

/// A router library, at a major version if its versions behave differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    ServeMux,
    Chi,
    Gorilla,
    Gin,
    Echo4,
    Echo5,
    Fiber2,
    Fiber3,
    /// A wrapper that gosight.toml declares, of which little is known.
    Other,
}

impl Dialect {
    /// Returns the dialect of a route's `framework`, at the older of two versions.
    pub fn named(framework: &str) -> Self {
        match framework {
            "net/http" => Self::ServeMux,
            "chi" => Self::Chi,
            "gorilla" => Self::Gorilla,
            "gin" => Self::Gin,
            "echo" => Self::Echo4,
            "fiber" => Self::Fiber2,
            _ => Self::Other,
        }
    }

    pub fn of(site: &LibraryCall) -> Self {
        match Self::named(site.entry.library.name) {
            Self::Echo4 if site.callee.package().ends_with("/v5") => Self::Echo5,
            Self::Fiber2 if site.callee.package().ends_with("/v3") => Self::Fiber3,
            dialect => dialect,
        }
    }

    pub fn is_echo(self) -> bool {
        matches!(self, Self::Echo4 | Self::Echo5)
    }

    pub fn is_fiber(self) -> bool {
        matches!(self, Self::Fiber2 | Self::Fiber3)
    }

    /// Returns the pattern that matches every path.
    pub fn catch_all(self) -> &'static str {
        match self {
            Self::ServeMux => "/",
            Self::Gorilla => "/{rest:.*}",
            _ => "/*",
        }
    }

    /// Reports whether the first route that matches serves a request. Otherwise the most specific one does.
    pub fn takes_first_match(self) -> bool {
        self == Self::Gorilla || self.is_fiber()
    }

    /// Reports whether a route replaces an earlier one with the same pattern, even one that names the method.
    pub fn replaces_routes(self) -> bool {
        matches!(self, Self::Chi | Self::Echo4)
    }

    /// Reports whether a route for GET also serves HEAD.
    pub fn serves_head_with_get(self) -> bool {
        self == Self::ServeMux || self.is_fiber()
    }
}
