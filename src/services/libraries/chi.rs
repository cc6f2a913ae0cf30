//! The library table for the chi router.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

const ROUTER: &str = "Mux Router";

pub const LIBRARY: Library = Library::new(
    "chi",
    &["github.com/go-chi/chi"],
    &[
        ("", "NewRouter NewMux", LibraryRole::NewRouter),
        (
            ROUTER,
            "Get Post Put Patch Delete Head Options Connect Trace Query",
            route(MethodSource::Named, 0, HandlerArgument::At(1)),
        ),
        (ROUTER, "Handle HandleFunc", route(MethodSource::InPattern, 0, HandlerArgument::At(1))),
        (ROUTER, "Method MethodFunc", route(MethodSource::Argument(0), 1, HandlerArgument::At(2))),
        (ROUTER, "Route", PREFIXED),
        (ROUTER, "Route", LibraryRole::Routing(RouterTrait::MakesSubrouter)),
        (ROUTER, "Group With", UNPREFIXED),
        (ROUTER, "With", takes_middleware(0)),
        (ROUTER, "Use", LibraryRole::UsesMiddleware),
        (ROUTER, "Mount", LibraryRole::Mount),
        ("", "URLParam URLParamFromCtx", REQUEST_DATA),
        ("Context", "URLParam URLParams RoutePath", REQUEST_DATA),
    ],
);
