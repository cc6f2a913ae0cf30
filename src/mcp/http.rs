//! Serves MCP's streamable HTTP transport, so that several clients share one server.
//!
//! This file listens and checks the bearer token. rmcp checks `Host`, `Origin` and the size of a request. There are no
//! sessions, since no call depends on an earlier one, so a client can be idle for any time and outlive a restart.

use std::convert::Infallible;
use std::fmt::Display;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, HeaderValue, WWW_AUTHENTICATE};
use hyper::server::conn::http1;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use super::McpServer;
use crate::commands::{Failure, FailureCode, Serve};
use crate::model::Digest;
use crate::platform::random_hex;

const PATH: &str = "/mcp";
const TOKEN_VARIABLE: &str = "GOSIGHT_TOKEN";
const MIN_TOKEN_LENGTH: usize = 16;
const RANDOM_TOKEN_BYTES: usize = 24;
const MAX_REQUEST_BYTES: usize = 4 << 20;
/// How long to wait after a connection could not be accepted, as when the process has no file descriptor left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

type Service = StreamableHttpService<McpServer, NeverSessionManager>;
type Reply = Response<BoxBody<Bytes, Infallible>>;

/// A bound socket, and the rules for its requests.
pub struct Listener {
    socket: TcpListener,
    /// Tokens are compared by their digests, so that the time of a comparison says nothing about the token.
    token_digest: Digest,
    config: StreamableHttpServerConfig,
    /// The lines that tell the user how to connect.
    pub announcement: String,
}

fn cannot_serve(cause: impl Display) -> Failure {
    Failure::other(FailureCode::McpFailed, cause, "--http takes a free port, as 7878, or an address, as 0.0.0.0:7878")
}

/// Returns the token that the environment gives, or `None` if the variable is not set.
fn configured_token() -> Result<Option<String>, Failure> {
    let Some(value) = std::env::var_os(TOKEN_VARIABLE) else { return Ok(None) };
    let token = value.to_string_lossy().trim().to_owned();
    if token.len() < MIN_TOKEN_LENGTH || !token.chars().all(|character| character.is_ascii_graphic()) {
        let rule = format!("at least {MIN_TOKEN_LENGTH} ASCII characters, and no spaces");
        return Err(Failure::Usage(format!("{TOKEN_VARIABLE} must have {rule}; without it, a token is made")));
    }
    Ok(Some(token))
}

impl Listener {
    /// Binds `address`, which is `PORT` or `:PORT` for loopback, or else `HOST:PORT`.
    pub fn bind(address: &str, options: &Serve) -> Result<Self, Failure> {
        let configured = configured_token()?;
        let token = match &configured {
            Some(token) => token.clone(),
            None => random_hex(RANDOM_TOKEN_BYTES).map_err(cannot_serve)?,
        };
        let port = address.strip_prefix(':').unwrap_or(address).parse::<u16>();
        let bound = match port {
            Ok(port) => TcpListener::bind((Ipv4Addr::LOCALHOST, port)),
            Err(_) => TcpListener::bind(address),
        };
        let socket = bound.map_err(|error| cannot_serve(format!("cannot listen at {address}: {error}")))?;
        let local = socket.local_addr().map_err(cannot_serve)?;

        let mut config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_max_request_body_bytes(MAX_REQUEST_BYTES)
            .with_allowed_origins(options.http.allowed_origins.clone())
            .enforce_origin_validation();
        config.allowed_hosts.extend(options.http.allowed_hosts.clone());
        config.allowed_hosts.push(local.ip().to_string());
        if let Some((host, _)) = address.rsplit_once(':') {
            config.allowed_hosts.push(host.to_owned());
        }

        let access = if options.is_read_only() { "read-only" } else { "with the commands that write" };
        let mut lines = vec![format!("serving MCP at http://{local}{PATH}, {access}")];
        lines.push(match configured {
            Some(_) => format!("clients must send the bearer token in {TOKEN_VARIABLE}"),
            None => format!("clients must send Authorization: Bearer {token}"),
        });
        if !local.ip().is_loopback() {
            lines.push(
                "warning: other machines can connect, and HTTP does not encrypt the token or the code".to_owned(),
            );
        }
        if local.ip().is_unspecified() && options.http.allowed_hosts.is_empty() {
            lines.push("note: give --allow-host the name or address that clients use, or they are refused".to_owned());
        }
        Ok(Self { socket, token_digest: Digest::of_bytes(token.as_bytes()), config, announcement: lines.join("\n") })
    }

    /// Answers requests until the process is ended.
    pub(super) async fn serve(self, server: McpServer) -> Result<(), Failure> {
        let Self { socket, token_digest, config, .. } = self;
        socket.set_nonblocking(true).map_err(cannot_serve)?;
        let socket = tokio::net::TcpListener::from_std(socket).map_err(cannot_serve)?;
        let service = Service::new(move || Ok(server.clone()), Arc::default(), config);
        loop {
            let Ok((stream, _)) = socket.accept().await else {
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            };
            // A reply is written in several small parts, and none should wait for the one before to be acknowledged.
            let _ = stream.set_nodelay(true);
            let service = service.clone();
            let handler = hyper::service::service_fn(move |request| respond(service.clone(), token_digest, request));
            // The timer closes a connection that sends no headers.
            tokio::spawn(
                http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), handler),
            );
        }
    }
}

async fn respond(service: Service, token_digest: Digest, request: Request<Incoming>) -> Result<Reply, Infallible> {
    if bearer_token(&request).is_none_or(|token| Digest::of_bytes(token.as_bytes()) != token_digest) {
        let mut reply = refusal(StatusCode::UNAUTHORIZED, "send the server's token as Authorization: Bearer TOKEN");
        reply.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        return Ok(reply);
    }
    if request.uri().path().trim_end_matches('/') != PATH {
        return Ok(refusal(StatusCode::NOT_FOUND, "MCP is served at /mcp"));
    }
    Ok(service.handle(request).await)
}

fn bearer_token(request: &Request<Incoming>) -> Option<&str> {
    let (scheme, token) = request.headers().get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") { Some(token.trim()) } else { None }
}

fn refusal(status: StatusCode, message: &'static str) -> Reply {
    let mut reply = Response::new(Full::from(message).boxed());
    *reply.status_mut() = status;
    reply
}
