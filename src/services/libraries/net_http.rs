//! The library table for the router of net/http.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

pub const LIBRARY: Library = Library::new(
    "net/http",
    &["net/http"],
    &[
        ("", "NewServeMux", LibraryRole::NewRouter),
        ("", "Handle HandleFunc", route(MethodSource::InPattern, 0, HandlerArgument::At(1))),
        ("ServeMux", "Handle HandleFunc", route(MethodSource::InPattern, 0, HandlerArgument::At(1))),
        ("", "StripPrefix", LibraryRole::StripsPrefix),
        ("", "ListenAndServe Serve ServeTLS", LibraryRole::Serves(Operand::Argument(1))),
        ("", "ListenAndServeTLS", LibraryRole::Serves(Operand::Argument(3))),
        ("", "HandlerFunc", ADAPTS_HANDLER),
        ("", "Request ResponseWriter", LibraryRole::HandlerParameter),
    ],
);
