//! The tables that describe what the functions of well-known Go libraries do.
//!
//! # Adding a library
//!
//! Write a file here that defines a [`Library`], list it in [`ALL`], and add a service that uses the real module to
//! `testdata/services`. For example:
//!
//! ```text
//! pub const LIBRARY: Library = Library::new(
//!     "chi",                         // the name that results show
//!     &["github.com/go-chi/chi"],    // the import path of each package, without `/v5`
//!     &[
//!         // types       names        role
//!         ("",           "NewRouter", LibraryRole::NewRouter),
//!         ("Mux Router", "Get Post",  route(MethodSource::Named, 0, HandlerArgument::At(1))),
//!     ],
//! );
//! ```
//!
//! Each row has three columns:
//!
//! 1. The types that declare the methods or fields, separated by spaces, without `*` or a package name. List interfaces
//!    too. For a promoted method, give the embedded type. `""` means package-level functions and types.
//! 2. The names of the functions, methods, fields or types, separated by spaces. The row applies to every combination
//!    of package, type and name; a combination that does not exist is harmless.
//! 3. The [`LibraryRole`]: what those functions do. Its numbers are argument indexes, which count from 0 and leave out
//!    the receiver. The example says that `r.Get(path, handler)` registers a route whose HTTP method is the function's
//!    name, whose path is argument 0 and whose handler is argument 1. `role.rs` lists the roles and their shorthands.
//!
//! A function with several roles has a row for each.

#[cfg(test)]
mod api_coverage; // holds the tables to the libraries' own sources
mod chi; // router
mod data_role; // the roles that only the taint analysis reads
mod database_role; // the roles of query builders
mod database_sql; // database/sql, and the quoting functions of lib/pq
mod echo; // web framework
mod env_tags; // the libraries that fill a struct from environment variables
mod errors; // packages that create, wrap and inspect errors
mod fiber; // web framework
mod gin; // web framework
mod gorilla; // the gorilla/mux router
mod gorm; // object-relational mapper
pub mod grpc; // registration of gRPC services
mod http_messages; // net/http's client, and the fields of a request
mod httprouter; // only the path parameters of this router
mod kafka; // segmentio/kafka-go
mod nats; // nats.go, with JetStream
mod net_http; // its router
mod os; // environment variables, processes and files
mod pgx; // PostgreSQL driver
mod queue_role; // the roles of message queues
mod role; // the roles and shorthands that tables are written in
mod settings_role; // the roles of configuration libraries
mod sqlx; // extension of database/sql
mod sync; // sync, errgroup and semaphore
mod text; // packages that build, copy and decode text
pub mod unknown; // recognises relevant dependencies that have no table
mod viper; // configuration library

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::model::{Package, SymbolId, has_domain, relative_to};

pub use queue_role::{Delivery, NameSource, QueueCall, QueueOperation};
pub use role::{
    DataMove, DatabaseCall, HandlerArgument, Join, Library, LibraryRole, MethodSource, Operand, RouterTrait,
    SettingsCall, SourceKind, SqlVerb,
};
pub use settings_role::{TagStyle, ViperCall};

const ALL: &[Library] = &[
    chi::LIBRARY,
    database_sql::LIBRARY,
    database_sql::PQ,
    echo::LIBRARY,
    env_tags::CAARLOS0,
    env_tags::CLEANENV,
    env_tags::KELSEYHIGHTOWER,
    env_tags::SETHVARGO,
    errors::LIBRARY,
    errors::STATUS,
    fiber::LIBRARY,
    gin::LIBRARY,
    gorilla::LIBRARY,
    gorm::LIBRARY,
    grpc::LIBRARY,
    http_messages::LIBRARY,
    httprouter::LIBRARY,
    kafka::LIBRARY,
    nats::LIBRARY,
    nats::JETSTREAM,
    net_http::LIBRARY,
    os::FILE_READERS,
    os::LIBRARY,
    pgx::LIBRARY,
    sqlx::LIBRARY,
    sync::CONTEXTS,
    sync::LIBRARY,
    text::DIGESTS,
    text::JSON,
    text::PATHS,
    text::STRINGS,
    viper::LIBRARY,
];

/// The pseudo-library of the functions that `[wrappers]` in gosight.toml declares.
pub static WRAPPER: Library = Library::new("wrapper", &[], &[]);

/// The role that one row of a library's table gives to a function, method, field or type.
#[derive(Clone, Copy, Debug)]
pub struct TableEntry {
    pub library: &'static Library,
    /// The types that declare the method or field, separated by spaces. Empty for a package-level name.
    pub types: &'static str,
    pub role: LibraryRole,
}

/// The rows of all tables, indexed by unqualified name, and the repository's own additions from gosight.toml.
pub struct Catalogue {
    by_name: FxHashMap<&'static str, Vec<TableEntry>>,
    /// The functions that gosight.toml gives a role.
    pub wrappers: Vec<(SymbolId, LibraryRole)>,
    /// The import paths that gosight.toml says not to report as unknown libraries.
    pub ignored: Vec<String>,
}

/// Returns an import path without its major version: `github.com/go-chi/chi` for `github.com/go-chi/chi/v5`.
fn unversioned(package: &str) -> Cow<'_, str> {
    if !package.contains("/v") {
        return package.into();
    }
    let is_version = |name: &&str| name.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    package.split('/').filter(|name| !is_version(name)).collect::<Vec<_>>().join("/").into()
}

impl Library {
    /// Reports whether an import path, of any major version, is one of this library's packages.
    pub fn has_package(&self, package: &str) -> bool {
        self.packages.contains(&&*unversioned(package))
    }
}

impl TableEntry {
    /// Reports whether the row lists a type, given by its unqualified name.
    pub fn is_declared_by(&self, ty: &str) -> bool {
        self.types.split(' ').any(|listed| listed == ty)
    }

    /// Returns every id that this row's function `name` may have in some packages, with either kind of receiver.
    pub fn ids<'a>(&'a self, name: &'a str, packages: &'a [&Package]) -> impl Iterator<Item = SymbolId> + 'a {
        let spellings = move |ty: &str| match ty {
            "" => vec![name.to_owned()],
            _ => vec![format!("({ty}).{name}"), format!("(*{ty}).{name}")],
        };
        packages.iter().filter(|package| self.library.has_package(&package.id)).flat_map(move |package| {
            self.types.split(' ').flat_map(spellings).map(|name| SymbolId::new(&package.id, &name))
        })
    }
}

impl Catalogue {
    pub fn new(wrappers: Vec<(SymbolId, LibraryRole)>, ignored: Vec<String>) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for library in ALL {
            for &(types, names, role) in library.rows {
                for name in names.split_whitespace() {
                    by_name.entry(name).or_default().push(TableEntry { library, types, role });
                }
            }
        }
        Self { by_name, wrappers, ignored }
    }

    /// Reports whether some table describes a package.
    pub fn is_library(package: &str) -> bool {
        let package = unversioned(package);
        ALL.iter().any(|library| library.packages.contains(&&*package))
    }

    /// Reports whether a package is a described third-party package, or lies below one, as `chi/middleware` does.
    pub fn is_part_of_library(package: &str) -> bool {
        let package = unversioned(package);
        ALL.iter()
            .flat_map(|library| library.packages)
            .any(|listed| has_domain(listed) && relative_to(&package, listed).is_some())
    }

    /// Returns the entries for an unqualified name, from all libraries.
    pub fn named(&self, name: &str) -> &[TableEntry] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Returns every entry of every table, with its unqualified name.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, &TableEntry)> {
        self.by_name.iter().flat_map(|(name, all)| all.iter().map(move |entry| (*name, entry)))
    }

    /// Returns the entries for a function, a method, a field or a type. Those from gosight.toml come first.
    pub fn entries_for(&self, id: &SymbolId) -> Vec<TableEntry> {
        let listed = self.wrappers.iter().filter(|(wrapper, _)| wrapper == id);
        let mut found: Vec<_> = listed.map(|&(_, role)| TableEntry { library: &WRAPPER, types: "", role }).collect();
        if let named @ [_, ..] = self.named(id.identifier()) {
            let short = id.short_name();
            let ty = short.rsplit_once('.').map_or("", |(ty, _)| ty);
            found.extend(
                named.iter().filter(|entry| entry.is_declared_by(ty) && entry.library.has_package(id.package())),
            );
        }
        found
    }
}
