//! The library table for gRPC servers.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. Types and names are
//! separated by spaces. `mod.rs` explains the format.

use super::role::*;

pub const PACKAGE: &str = "google.golang.org/grpc";

pub const LIBRARY: Library = Library::new(
    "grpc",
    &[PACKAGE, "google.golang.org/grpc/metadata"],
    &[
        ("Server ServiceRegistrar", "RegisterService", LibraryRole::RegistersService),
        ("ServerStream", "RecvMsg", BINDS_REQUEST),
        ("BidiStreamingServer ClientStreamingServer GenericServerStream", "Recv", REQUEST_DATA),
        ("", "FromIncomingContext ValueFromIncomingContext", REQUEST_DATA),
    ],
);
