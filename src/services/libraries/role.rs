//! The vocabulary of the library tables: the roles that a library's function can have.
//!
//! A `u8` in a role is the index of an argument. Arguments count from 0, without the receiver. `mod.rs` explains how to
//! write a table.

use serde::Serialize;

pub use super::data_role::DataMove;
pub use super::database_role::{DatabaseCall, SqlVerb};
pub use super::queue_role::QueueCall;
pub use super::settings_role::SettingsCall;
use crate::dataflow::Fold;
use crate::model::SinkKind;
use crate::services::concurrency::ConcurrencyKind;

/// Where untrusted data comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    HttpRequest,
    DecodedJson,
    Environment,
}

/// Where to find the HTTP methods of a route or a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodSource {
    /// The function's name is the method, as in `r.Get(...)`.
    Named,
    /// These methods, separated by spaces. An empty string means any method.
    Fixed(&'static str),
    /// This argument holds a method or a list of methods.
    Argument(u8),
    /// The method may precede the path, as in `GET /items`.
    InPattern,
}

/// Where to find the handler of a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandlerArgument {
    /// This argument is the handler. Any later arguments are middleware.
    At(u8),
    /// The last argument is the handler. The arguments from this index up to the handler are middleware.
    LastFrom(u8),
    /// The library itself serves files. The route's pattern is the path followed by this suffix.
    Files(&'static str),
}

/// A further property of a function that makes a router, a group or a route, or that adds middleware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RouterTrait {
    /// The new router has the middleware of these functions of its package, separated by spaces.
    StartsWith(&'static str),
    /// The arguments from this index on are middleware of the new group, or of the files that are served.
    TakesMiddleware(u8),
    /// The middleware runs before any that another function adds.
    RunsFirst,
    /// The new group is a router of its own, which gets every request under its prefix.
    MakesSubrouter,
    /// A route that is given no further path matches every path that starts with this one.
    MatchesPrefix,
    /// A request must also have a certain host, header, query or the like.
    AddsCondition,
    /// The route serves no request.
    NeverMatches,
}

/// An input of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Receiver,
    Argument(u8),
}

impl Operand {
    /// Returns the index among the operands of a call node, where the receiver is 0.
    pub fn number(self) -> usize {
        match self {
            Self::Receiver => 0,
            Self::Argument(argument) => usize::from(argument) + 1,
        }
    }
}

/// What a library's function, method, field or type does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LibraryRole {
    /// Creates a router: `chi.NewRouter()`.
    NewRouter,
    /// Registers a route: `r.Get(path, handler)`. If `path` is `None`, the route's path is just its receiver's prefix.
    Route { methods: MethodSource, path: Option<u8>, handler: HandlerArgument },
    /// Registers the route in argument 0, a struct with the fields `Method`, `Path`, `Handler` and `Middlewares`.
    RouteInStruct,
    /// Returns its router with `path` added to the prefix, and passes that router to any callback: `r.Route(path, fn)`.
    Group { path: Option<u8> },
    /// Adds the middleware in its arguments to its receiver, and returns the receiver: `r.Use(auth)`.
    UsesMiddleware,
    /// Returns its router or route, limited to the HTTP methods in its arguments: `r.Methods("GET")`.
    RestrictsMethods,
    /// Serves the router or handler in argument 1 under the prefix in argument 0.
    Mount,
    /// Says more about a function that has one of the roles above.
    Routing(RouterTrait),
    /// Answers a server's requests with the handler in this operand: `http.ListenAndServe(addr, handler)`.
    Serves(Operand),
    /// Removes the prefix in argument 0 before calling the handler in argument 1, as `http.StripPrefix` does.
    StripsPrefix,
    /// Registers the gRPC service descriptor in argument 0 with the implementation in argument 1.
    RegistersService,
    /// Marks a type: a function with a parameter of this type, such as `*http.Request`, is a handler.
    HandlerParameter,

    /// Runs the SQL in argument `text`. Argument `rows` is the struct that rows are read into or written from.
    Sql { text: u8, rows: Option<u8> },
    /// A string in this argument becomes part of a statement's text: `db.Where(cond)`.
    SqlClause(u8),
    /// Builds a statement without SQL text, or moves its rows.
    Database(DatabaseCall),

    /// Reads the setting that this argument names: `os.Getenv(key)`.
    Setting(u8),
    /// Decides which settings are read, in another way than by naming one.
    Configures(SettingsCall),
    /// Publishes or subscribes to a topic.
    Queue(QueueCall),
    /// Creates or sends an HTTP request to the URL in argument `url`.
    Request { methods: MethodSource, url: u8 },
    /// Sends the request in argument 0: `client.Do(req)`.
    SendsRequest,
    /// Creates an error. `message` is `None` if the function takes no message. If `wraps` is false, the function wraps
    /// another error only when the message contains `%w`.
    Error { message: Option<u8>, wraps: bool },
    /// Inspects an error, as `errors.Is` does.
    InspectsError,
    /// Operates on a lock or on a group of goroutines.
    Synchronizes(ConcurrencyKind),

    /// The function's results, or the field, hold untrusted data.
    Source(SourceKind),
    /// Writes untrusted data into this argument: `c.Bind(&form)`.
    Decodes(SourceKind, u8),
    /// Untrusted data must not reach the arguments `first..=last`, where `u8::MAX` means all the rest. For a field,
    /// argument 0 is the stored value.
    Sink { kind: SinkKind, first: u8, last: u8 },
    /// Writes its other operands into this operand: `b.WriteString(s)`.
    WritesInto(Operand),
    /// Passes data on in a way that only the taint analysis tells apart.
    Carries(DataMove),
    /// Its results contain no unescaped text from its operands: `strconv.Atoi(s)`.
    Sanitizes,
    /// Its first result can be treated as this operand: `req.WithContext(ctx)`.
    ReturnsOperand(Operand),
    /// Builds a string from its operands, in a way that the backward analysis can evaluate.
    BuildsString(Fold),
}

/// How a router joins a group's prefix and a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    /// With exactly one slash between them.
    Slash,
    /// As `path.Join` does, but a trailing slash is kept.
    Clean,
    /// By plain concatenation.
    Plain,
}

/// A row of a table: the declaring types (empty at package level), the names, and their role. Types and names are each
/// separated by spaces.
pub type TableRow = (&'static str, &'static str, LibraryRole);

/// The table of one library.
#[derive(Debug)]
pub struct Library {
    /// The name that results show, for example as a route's framework.
    pub name: &'static str,
    /// The import paths, without major versions such as `/v5`.
    pub packages: &'static [&'static str],
    /// How the library joins a group's prefix and a path. It is unused unless the library is a router.
    pub join: Join,
    pub rows: &'static [TableRow],
}

impl Library {
    pub const fn new(name: &'static str, packages: &'static [&'static str], rows: &'static [TableRow]) -> Self {
        Self { name, packages, join: Join::Slash, rows }
    }
}

/// Returns the role of a function that registers a route for the path in argument `path`.
pub const fn route(methods: MethodSource, path: u8, handler: HandlerArgument) -> LibraryRole {
    LibraryRole::Route { methods, path: Some(path), handler }
}

/// Returns the role of a function that runs the SQL in argument `text`.
pub const fn sql(text: u8) -> LibraryRole {
    LibraryRole::Sql { text, rows: None }
}

/// Returns the role of a function whose arguments `first..=last` must not hold untrusted data.
pub const fn sink(kind: SinkKind, first: u8, last: u8) -> LibraryRole {
    LibraryRole::Sink { kind, first, last }
}

/// Returns the role of a function that accesses the file whose path is in an argument.
pub const fn file_sink(argument: u8) -> LibraryRole {
    sink(SinkKind::Filesystem, argument, argument)
}

/// Returns the role of a function whose arguments from index `from` on are middleware.
pub const fn takes_middleware(from: u8) -> LibraryRole {
    LibraryRole::Routing(RouterTrait::TakesMiddleware(from))
}

/// The role of a method that returns its receiver.
pub const RETURNS_RECEIVER: LibraryRole = LibraryRole::ReturnsOperand(Operand::Receiver);
/// The role of a function or a conversion that adapts the handler or middleware in argument 0 to another type.
pub const ADAPTS_HANDLER: LibraryRole = LibraryRole::ReturnsOperand(Operand::Argument(0));
/// The role of a function that returns a route group whose prefix is argument 0.
pub const PREFIXED: LibraryRole = LibraryRole::Group { path: Some(0) };
/// The role of a method that returns a router with the same prefix as its receiver.
pub const UNPREFIXED: LibraryRole = LibraryRole::Group { path: None };
/// Every HTTP method.
pub const ANY: MethodSource = MethodSource::Fixed("");
/// The role of a function that returns, or a field that holds, data from an incoming request.
pub const REQUEST_DATA: LibraryRole = LibraryRole::Source(SourceKind::HttpRequest);
/// The role of a function that decodes an incoming request into argument 0.
pub const BINDS_REQUEST: LibraryRole = LibraryRole::Decodes(SourceKind::HttpRequest, 0);
/// The role of a function that decodes JSON into argument 0.
pub const BINDS_JSON: LibraryRole = LibraryRole::Decodes(SourceKind::DecodedJson, 0);
