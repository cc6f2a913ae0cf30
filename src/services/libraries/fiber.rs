//! The library table for the Fiber web framework.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

const ROUTER: &str = "App Group Router";
/// The types that fiber 3's `RouteChain` returns, whose methods take no path.
const CHAIN: &str = "Register Registering";
const METHODS: &str = "Get Post Put Patch Delete Head Options Connect Trace Query";
/// fiber 3 has a request's methods on the context and on what `Req` returns, and likewise for a response.
const REQUEST: &str = "Ctx DefaultCtx Req DefaultReq";
const RESPONSE: &str = "Ctx DefaultCtx Res DefaultRes";

/// Returns the role of a method that registers a route at the path of its receiver.
const fn chained_route(methods: MethodSource, first_handler: u8) -> LibraryRole {
    LibraryRole::Route { methods, path: None, handler: HandlerArgument::LastFrom(first_handler) }
}

pub const LIBRARY: Library = Library::new(
    "fiber",
    &["github.com/gofiber/fiber", "github.com/gofiber/fiber/middleware/adaptor"],
    &[
        ("", "New NewWithCustomCtx", LibraryRole::NewRouter),
        (ROUTER, METHODS, route(MethodSource::Named, 0, HandlerArgument::LastFrom(1))),
        (ROUTER, "All", route(ANY, 0, HandlerArgument::LastFrom(1))),
        (ROUTER, "Add", route(MethodSource::Argument(0), 1, HandlerArgument::LastFrom(2))),
        (ROUTER, "Static", route(MethodSource::Fixed("GET"), 0, HandlerArgument::Files("/*"))),
        (ROUTER, "Group Route RouteChain", PREFIXED),
        (CHAIN, "RouteChain", PREFIXED),
        (CHAIN, METHODS, chained_route(MethodSource::Named, 0)),
        (CHAIN, "Add", chained_route(MethodSource::Argument(0), 1)),
        // The handlers of a group cover all routes under its path, as those of `Use` do.
        (ROUTER, "Use Group", LibraryRole::UsesMiddleware),
        (CHAIN, "All", LibraryRole::UsesMiddleware),
        (ROUTER, "Name RebuildTree", RETURNS_RECEIVER),
        (ROUTER, "Mount", LibraryRole::Mount),
        ("App", "Listen Listener ListenTLS ListenTLSWithCertificate", LibraryRole::Serves(Operand::Receiver)),
        ("App", "ListenMutualTLS ListenMutualTLSWithCertificate", LibraryRole::Serves(Operand::Receiver)),
        ("", "HTTPHandler HTTPHandlerFunc HTTPHandlerWithContext HTTPMiddleware", ADAPTS_HANDLER),
        ("", "FiberApp FiberHandler FiberHandlerFunc", ADAPTS_HANDLER),
        ("", "Ctx", LibraryRole::HandlerParameter),
        (REQUEST, "Params AllParams Query Queries FormValue FormFile MultipartForm Body BodyRaw Cookies", REQUEST_DATA),
        (REQUEST, "Get GetHeaders GetReqHeaders Referer UserAgent RequestID MediaType Charset", REQUEST_DATA),
        (REQUEST, "AcceptEncoding AcceptLanguage IP IPs Scheme Protocol", REQUEST_DATA),
        (REQUEST, "OriginalURL BaseURL FullURL Path Host Hostname Subdomains Request", REQUEST_DATA),
        ("Res DefaultRes", "OriginalURL", REQUEST_DATA),
        ("", "Query Params GetReqHeader ConvertRequest", REQUEST_DATA),
        // These read a cookie that is not signed.
        ("Redirect", "Message Messages OldInput OldInputs", REQUEST_DATA),
        ("Ctx", "BodyParser QueryParser ParamsParser ReqHeaderParser CookieParser", BINDS_REQUEST),
        ("Bind", "All Body JSON XML CBOR MsgPack Form Query URI Header Cookie", BINDS_REQUEST),
        ("Bind", "Custom", LibraryRole::Decodes(SourceKind::HttpRequest, 1)),
        // Without a view engine, `Render` reads the file of that name.
        (RESPONSE, "SendFile Download Render", file_sink(0)),
        (RESPONSE, "SaveFile", file_sink(1)),
    ],
);
