//! The library table for the Echo web framework.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

const ROUTER: &str = "Echo Group";
const GET: MethodSource = MethodSource::Fixed("GET");

/// The functions that read a value of a request as the type that they are given, such as `QueryParam[int]`.
const GENERIC_READERS: &str = "PathParam PathParamOr QueryParam QueryParamOr QueryParams QueryParamsOr FormParam \
    FormParamOr FormParams FormParamsOr FormValue FormValueOr FormValues FormValuesOr";
/// The methods of `ValueBinder` that write text, and not a number or a time.
const TEXT_BINDERS: &str = "String MustString Strings MustStrings BindWithDelimiter MustBindWithDelimiter \
    BindUnmarshaler MustBindUnmarshaler JSONUnmarshaler MustJSONUnmarshaler TextUnmarshaler MustTextUnmarshaler";
const BINDS_SECOND_ARGUMENT: LibraryRole = LibraryRole::Decodes(SourceKind::HttpRequest, 1);

const ENTRIES: &[TableRow] = &[
    ("", "New NewWithConfig", LibraryRole::NewRouter),
    (
        ROUTER,
        "GET POST PUT PATCH DELETE HEAD OPTIONS CONNECT TRACE QUERY",
        route(MethodSource::Named, 0, HandlerArgument::At(1)),
    ),
    (ROUTER, "Any", route(ANY, 0, HandlerArgument::At(1))),
    (ROUTER, "Add Match", route(MethodSource::Argument(0), 1, HandlerArgument::At(2))),
    ("Router", "Add", route(MethodSource::Argument(0), 1, HandlerArgument::At(2))),
    ("Router DefaultRouter", "Add", LibraryRole::RouteInStruct),
    (ROUTER, "AddRoute", LibraryRole::RouteInStruct),
    (ROUTER, "Static StaticFS", route(GET, 0, HandlerArgument::Files("*"))),
    (ROUTER, "File FileFS", route(GET, 0, HandlerArgument::Files(""))),
    (ROUTER, "Static StaticFS File", takes_middleware(2)),
    (ROUTER, "FileFS", takes_middleware(3)),
    (ROUTER, "Group", PREFIXED),
    ("Echo", "Host", UNPREFIXED),
    ("Echo", "Host", LibraryRole::Routing(RouterTrait::AddsCondition)),
    (ROUTER, "Group Host", takes_middleware(1)),
    (ROUTER, "Use Pre", LibraryRole::UsesMiddleware),
    ("Echo", "Pre", LibraryRole::Routing(RouterTrait::RunsFirst)),
    ("Echo", "Router", RETURNS_RECEIVER),
    ("Echo", "Start StartTLS StartAutoTLS StartH2CServer StartServer", LibraryRole::Serves(Operand::Receiver)),
    ("StartConfig", "Start StartTLS", LibraryRole::Serves(Operand::Argument(1))),
    ("", "WrapHandler WrapMiddleware HandlerFunc MiddlewareFunc", ADAPTS_HANDLER),
    ("", "Context", LibraryRole::HandlerParameter),
    ("Context", "Param ParamOr ParamValues PathValues QueryParam QueryParamOr QueryParams QueryString", REQUEST_DATA),
    ("Context", "FormValue FormValueOr FormParams FormValues FormFile MultipartForm Cookie Cookies", REQUEST_DATA),
    // Unless they are configured otherwise, these return what a header says.
    ("Context", "RealIP Scheme", REQUEST_DATA),
    ("", GENERIC_READERS, REQUEST_DATA),
    ("", "GetPath", REQUEST_DATA),
    ("Context", "Bind", BINDS_REQUEST),
    ("", "BindBody BindHeaders BindPathValues BindQueryParams", BINDS_SECOND_ARGUMENT),
    ("DefaultBinder", "BindBody BindHeaders BindPathParams BindQueryParams", BINDS_SECOND_ARGUMENT),
    // The destination is the first argument in echo 4, and the second in echo 5. The other is the context.
    ("DefaultBinder Binder", "Bind", BINDS_REQUEST),
    ("DefaultBinder Binder", "Bind", BINDS_SECOND_ARGUMENT),
    ("DefaultJSONSerializer JSONSerializer", "Deserialize", BINDS_SECOND_ARGUMENT),
    ("ValueBinder", TEXT_BINDERS, BINDS_SECOND_ARGUMENT),
    ("Context", "File Attachment Inline", file_sink(0)),
    ("", "NewDefaultFS", file_sink(0)),
];

pub const LIBRARY: Library =
    Library { join: Join::Plain, ..Library::new("echo", &["github.com/labstack/echo"], ENTRIES) };
