//! The messages of go-helper/protocol.go, which documents their fields.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{ApiChange, Digest, Kind, PackageId, Problem, Summary, Types, Uses};

pub const VERSION: u32 = 4;

#[derive(Deserialize)]
pub struct Greeting {
    pub protocol: u32,
}

#[derive(Default, Serialize)]
pub struct Job<'a> {
    pub unit: usize,
    pub path: &'a str,
    pub go_version: &'a str,
    pub arch: &'a str,
    pub files: Vec<JobFile>,
    pub imports: BTreeMap<&'a str, usize>,
    pub known: Vec<KnownUnit<'a>>,
    pub under_test: Option<usize>,
    pub dependency: bool,
    pub fake_c: bool,
    pub export: bool,
    pub known_outline: Option<Digest>,
    pub isolate: bool,
    pub compare: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileRole {
    Facts,
    Summary,
    Check,
    Outline,
}

#[derive(Serialize)]
pub struct JobFile {
    pub path: PathBuf,
    pub role: FileRole,
    pub source: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct KnownUnit<'a> {
    pub unit: usize,
    pub path: &'a PackageId,
    pub export: Digest,
    pub imports: Vec<usize>,
}

#[derive(Deserialize)]
pub struct Reply {
    pub unit: usize,
    pub failure: Option<String>,
    pub damaged: Option<Digest>,
    pub export: Option<Digest>,
    pub outline: Option<Digest>,
    #[serde(default)]
    pub problems: Vec<Problem>,
    #[serde(default)]
    pub files: Vec<FileReply>,
    pub api: Option<Api>,
    #[serde(default)]
    pub changes: Vec<ApiChange>,
}

#[derive(Deserialize)]
pub struct FileReply {
    pub name: String,
    pub digest: Digest,
    #[serde(default)]
    pub unparsed: bool,
    pub uses: Option<Uses>,
    pub types: Option<Types>,
    pub summary: Option<Summary>,
}

#[derive(Deserialize)]
pub struct Api {
    #[serde(default)]
    pub decls: Vec<(String, Kind, String)>,
    pub types: Types,
    #[serde(default)]
    pub tainted: bool,
}
