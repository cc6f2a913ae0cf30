//! The library table for the Gin web framework.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

const ROUTER: &str = "RouterGroup IRouter IRoutes";
const GET_AND_HEAD: MethodSource = MethodSource::Fixed("GET HEAD");
const JSON_BINDERS: &str = "BindJSON ShouldBindJSON ShouldBindBodyWithJSON";
const OTHER_BINDERS: &str = "Bind BindXML BindYAML BindTOML BindQuery BindHeader BindUri BindWith MustBindWith \
    ShouldBind ShouldBindXML ShouldBindYAML ShouldBindTOML ShouldBindQuery ShouldBindHeader ShouldBindUri \
    ShouldBindWith ShouldBindBodyWith BindPlain ShouldBindPlain ShouldBindBodyWithPlain ShouldBindBodyWithTOML \
    ShouldBindBodyWithXML ShouldBindBodyWithYAML";

const ENTRIES: &[TableRow] = &[
    ("", "New Default", LibraryRole::NewRouter),
    ("", "Default", LibraryRole::Routing(RouterTrait::StartsWith("Logger Recovery"))),
    (
        ROUTER,
        "GET POST PUT PATCH DELETE HEAD OPTIONS QUERY",
        route(MethodSource::Named, 0, HandlerArgument::LastFrom(1)),
    ),
    (ROUTER, "Any", route(ANY, 0, HandlerArgument::LastFrom(1))),
    (ROUTER, "Handle Match", route(MethodSource::Argument(0), 1, HandlerArgument::LastFrom(2))),
    (ROUTER, "Static StaticFS", route(GET_AND_HEAD, 0, HandlerArgument::Files("/*filepath"))),
    (ROUTER, "StaticFile StaticFileFS", route(GET_AND_HEAD, 0, HandlerArgument::Files(""))),
    (ROUTER, "Group", PREFIXED),
    (ROUTER, "Group", takes_middleware(1)),
    ("RouterGroup IRouter IRoutes Engine", "Use", LibraryRole::UsesMiddleware),
    ("Engine", "With Delims SecureJsonPrefix Handler", RETURNS_RECEIVER),
    ("Engine", "Run RunTLS RunUnix RunFd RunListener RunQUIC", LibraryRole::Serves(Operand::Receiver)),
    ("", "WrapH WrapF HandlerFunc", ADAPTS_HANDLER),
    ("", "Context", LibraryRole::HandlerParameter),
    ("Context", "Param Params Query DefaultQuery GetQuery QueryArray GetQueryArray QueryMap GetQueryMap", REQUEST_DATA),
    ("Context", "PostForm DefaultPostForm GetPostForm PostFormArray GetPostFormArray PostFormMap", REQUEST_DATA),
    ("Context", "GetPostFormMap GetHeader GetRawData Cookie FormFile MultipartForm ContentType", REQUEST_DATA),
    ("Context", JSON_BINDERS, BINDS_JSON),
    ("Context", JSON_BINDERS, BINDS_REQUEST),
    ("Context", OTHER_BINDERS, BINDS_REQUEST),
    ("Context", "File FileAttachment", file_sink(0)),
    ("Context", "SaveUploadedFile", file_sink(1)),
    ("Engine", "LoadHTMLFiles LoadHTMLGlob", file_sink(0)),
    ("", "Dir", file_sink(0)),
];

pub const LIBRARY: Library =
    Library { join: Join::Clean, ..Library::new("gin", &["github.com/gin-gonic/gin"], ENTRIES) };
