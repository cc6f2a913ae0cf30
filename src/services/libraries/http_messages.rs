//! The library table for the requests of net/http: those that a client sends, and the data of those that a server gets.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;
use crate::model::SinkKind::OutboundHttp;

/// Returns the role of a function that creates or sends a request to the URL in argument `url`.
const fn request(methods: MethodSource, url: u8) -> LibraryRole {
    LibraryRole::Request { methods, url }
}

pub const LIBRARY: Library = Library::new(
    "net/http",
    &["net/http", "net/http/httputil"],
    &[
        ("", "Get Head Post", request(MethodSource::Named, 0)),
        ("Client", "Get Head Post", request(MethodSource::Named, 0)),
        ("", "PostForm", request(MethodSource::Fixed("POST"), 0)),
        ("Client", "PostForm", request(MethodSource::Fixed("POST"), 0)),
        ("", "NewRequest", request(MethodSource::Argument(0), 1)),
        ("", "NewRequestWithContext", request(MethodSource::Argument(1), 2)),
        ("Client", "Do", LibraryRole::SendsRequest),
        ("Transport RoundTripper", "RoundTrip", LibraryRole::Carries(DataMove::ForwardsRequest)),
        ("", "NewSingleHostReverseProxy", sink(OutboundHttp, 0, 0)),
        ("ProxyRequest", "SetURL", sink(OutboundHttp, 0, 0)),
        ("Request", "WithContext Clone", LibraryRole::ReturnsOperand(Operand::Receiver)),
        ("Request", "URL Header Body Form PostForm MultipartForm Host RequestURI Trailer", REQUEST_DATA),
        ("Request", "FormValue PostFormValue FormFile PathValue MultipartReader", REQUEST_DATA),
        ("Request", "Cookie Cookies CookiesNamed Referer UserAgent BasicAuth", REQUEST_DATA),
        ("", "MaxBytesReader", LibraryRole::ReturnsOperand(Operand::Argument(1))),
        ("Header", "Set Add", LibraryRole::WritesInto(Operand::Receiver)),
        ("", "ServeFile", file_sink(2)),
        // A string gets here as `http.Dir(folder)`.
        ("", "FileServer NewFileTransport", file_sink(0)),
        ("Dir FileSystem", "Open", LibraryRole::Carries(DataMove::OpensBelowReceiver)),
    ],
);
