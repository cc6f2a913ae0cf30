//! The library table for the gorilla/mux router.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

const ROUTER_OR_ROUTE: &str = "Router Route";
const CONDITIONS: &str = "Host Schemes Headers HeadersRegexp Queries MatcherFunc";

pub const LIBRARY: Library = Library::new(
    "gorilla",
    &["github.com/gorilla/mux"],
    &[
        ("", "NewRouter", LibraryRole::NewRouter),
        ("Router", "Handle HandleFunc", route(ANY, 0, HandlerArgument::At(1))),
        (
            "Route",
            "Handler HandlerFunc",
            LibraryRole::Route { methods: ANY, path: None, handler: HandlerArgument::At(0) },
        ),
        (ROUTER_OR_ROUTE, "Path PathPrefix", PREFIXED),
        (ROUTER_OR_ROUTE, "PathPrefix", LibraryRole::Routing(RouterTrait::MatchesPrefix)),
        (ROUTER_OR_ROUTE, "Methods", LibraryRole::RestrictsMethods),
        (ROUTER_OR_ROUTE, "Subrouter NewRoute Name BuildVarsFunc BuildOnly", UNPREFIXED),
        (ROUTER_OR_ROUTE, CONDITIONS, UNPREFIXED),
        (ROUTER_OR_ROUTE, CONDITIONS, LibraryRole::Routing(RouterTrait::AddsCondition)),
        ("Route", "BuildOnly", LibraryRole::Routing(RouterTrait::NeverMatches)),
        ("Router", "StrictSlash SkipClean UseEncodedPath", RETURNS_RECEIVER),
        ("Router", "Use", LibraryRole::UsesMiddleware),
        ("", "MiddlewareFunc", ADAPTS_HANDLER),
        ("", "Vars", REQUEST_DATA),
        ("RouteMatch", "Vars", REQUEST_DATA),
    ],
);
