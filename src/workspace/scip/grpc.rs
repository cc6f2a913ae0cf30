//! Recognises the stubs and servers of gRPC methods in a SCIP index, by the names that code generators give them.
//!
//! `OrdersStub.Create` stands for the method `Create` of a service `Orders`. Generated code spells the service's full
//! name in a string, so the whole path is known if that code is in the index. Otherwise the protobuf package is a hole.

use std::sync::LazyLock;

use regex::Regex;

use super::names::Name;
use super::source::Source;
use crate::services::HOLE;
use crate::workspace::grpc::folded;

/// What follows a service's name in the name of its client's type. The first that fits is used.
const CLIENT_SUFFIXES: [&str; 9] = [
    "BlockingV2Stub",
    "BlockingStub",
    "FutureStub",
    "CoroutineStub",
    "AsyncStub",
    "Stub",
    "PromiseClient",
    "ClientImpl",
    "Client",
];
/// What follows a service's name in the name of the type that a server extends or implements.
const SERVER_SUFFIXES: [&str; 4] = ["Servicer", "Server", "CoroutineImplBase", "ImplBase"];

static QUOTED_NAME: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| Regex::new(r#"["']([\w./]+)["']"#));

/// Returns the path of the method that a member of a client's type calls. `defining` is the member's document.
pub fn called_path(member: &Name, defining: Option<&Source>) -> Option<String> {
    path(member, &CLIENT_SUFFIXES, defining)
}

/// Returns the path of the method that is served by overriding `member`, if the generated code is in the index.
pub fn served_path(member: &Name, defining: &Source) -> Option<String> {
    path(member, &SERVER_SUFFIXES, Some(defining)).filter(|path| !path.contains(HOLE))
}

fn path(member: &Name, suffixes: &[&str], defining: Option<&Source>) -> Option<String> {
    let service = suffixes.iter().find_map(|suffix| member.owner.as_ref()?.strip_suffix(suffix))?;
    if service.is_empty() {
        return None;
    }
    let spelled = defining.and_then(|source| spelled_path(&source.text, service, &member.identifier));
    Some(spelled.unwrap_or_else(|| format!("/{HOLE}.{service}/{}", member.identifier)))
}

/// Returns a method's path from the strings of generated code, which has either the path, or the service's full name
/// and the method's name.
fn spelled_path(text: &str, service: &str, member: &str) -> Option<String> {
    let quoted = QUOTED_NAME.iter().flat_map(|pattern| pattern.captures_iter(text));
    let strings: Vec<_> = quoted.filter_map(|found| Some(found.get(1)?.as_str())).collect();
    let is_service = |name: &str| name.rsplit('.').next() == Some(service);
    let is_method = |name: &str| folded(name) == folded(member);
    let is_path = |text: &&&str| {
        let parts = text.strip_prefix('/').and_then(|path| path.split_once('/'));
        parts.is_some_and(|(full_name, method)| is_service(full_name) && is_method(method))
    };
    if let Some(path) = strings.iter().find(is_path) {
        return Some((*path).to_owned());
    }
    let full_name = strings.iter().find(|text| text.contains('.') && is_service(text))?;
    let method = strings.iter().find(|text| text.starts_with(char::is_uppercase) && is_method(text))?;
    Some(format!("/{full_name}/{method}"))
}
