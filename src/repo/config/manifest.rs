//! The manifest of a gosight workspace: a set of repositories that are queried together (not a `go.work`). It is read
//! from gosight's TOML file, or from the YAML file of gograph, the tool whose configuration gosight also accepts.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize};

use super::{ConfigError, ConfigFile, nearest};
use crate::model::AnalysisMode;
use crate::repo::Root;

const SCHEMA: &str = "gograph.workspace-manifest.v1";
/// The id of the scope with every repository, which is added to a manifest that declares no scope.
const IMPLICIT_SCOPE: &str = "default";

/// The repositories of a workspace, and their grouping into scopes (named subsets that are queried together).
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    schema_version: Option<String>,
    #[serde(deserialize_with = "or_empty")]
    pub name: String,
    /// The id of the scope to query when none is given.
    pub default_scope: Option<String>,
    #[serde(deserialize_with = "or_empty")]
    defaults: Defaults,
    #[serde(deserialize_with = "or_empty")]
    pub repositories: Vec<Repository>,
    #[serde(deserialize_with = "or_empty")]
    pub scopes: Vec<RepositoryScope>,
    #[serde(deserialize_with = "or_empty")]
    pub links: Vec<DeclaredLink>,
}

/// The settings for each repository that does not give its own.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct Defaults {
    precision: Option<AnalysisMode>,
}

/// One repository of the workspace, also called a member.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `id` and `path`")]
pub struct Repository {
    pub id: String,
    /// The repository's folder, relative to the manifest's.
    pub path: String,
    /// The path, from the repository's folder, of a SCIP index that stands for code in another language.
    #[serde(default)]
    pub scip: Option<String>,
    /// Whether to index the repository with types or by parsing alone. `None` if neither the entry nor `defaults` says.
    #[serde(default)]
    pub precision: Option<AnalysisMode>,
    #[serde(default, deserialize_with = "or_empty")]
    pub services: Vec<Service>,
    /// Which service each base URL in the repository's code leads to.
    #[serde(default, deserialize_with = "or_empty")]
    pub http_clients: Vec<Client>,
}

/// An HTTP service that a repository implements.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `id`")]
pub struct Service {
    pub id: String,
    #[serde(default, deserialize_with = "or_empty")]
    pub http: Http,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table with `authorities`")]
pub struct Http {
    /// The hosts, each with an optional port, at which clients reach the service.
    #[serde(deserialize_with = "or_empty")]
    pub authorities: Vec<String>,
}

/// A declaration that the requests with a certain base URL go to a certain service.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `base` and `authority_id`")]
pub struct Client {
    /// The base URL as the code gives it: a Go expression, `env:KEY`, or the start of a URL.
    pub base: String,
    /// The id of the service that receives the requests.
    pub authority_id: String,
    /// The text to put before a request's path when matching it to the service's routes, such as `/v1`.
    #[serde(default, deserialize_with = "or_empty")]
    pub path_prefix: String,
}

/// A named subset of the repositories.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `id` and `repositories`")]
pub struct RepositoryScope {
    pub id: String,
    /// The ids of the repositories.
    pub repositories: Vec<String>,
}

/// A declaration that running one piece of code leads to another, in a way that no analysis can see.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `from` and `to`")]
pub struct DeclaredLink {
    pub from: LinkEnd,
    pub to: LinkEnd,
    /// How the one leads to the other, in the user's words.
    #[serde(default, deserialize_with = "or_empty")]
    pub reason: String,
    /// The link's line in the manifest, or 0 if it was not found.
    #[serde(skip)]
    pub line: u32,
}

/// One end of a declared link, written `repository:name`. The manifest gives the name no syntax: only the repository's
/// own index interprets it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct LinkEnd {
    pub repository: String,
    pub name: String,
}

impl TryFrom<String> for LinkEnd {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.split_once(':') {
            Some((repository, name))
                if repository.trim().chars().all(is_id_character)
                    && !name.trim().is_empty()
                    && !name.starts_with(':') =>
            {
                Ok(Self { repository: repository.trim().to_owned(), name: name.trim().to_owned() })
            }
            _ => Err("the end of a link is written `repository:name`".to_owned()),
        }
    }
}

impl fmt::Display for LinkEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.repository, self.name)
    }
}

/// Deserializes null as the default value, since in YAML a key with nothing under it is null.
fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// Reports whether the id of a repository or scope may contain `c`.
pub fn is_id_character(c: char) -> bool {
    c.is_alphanumeric() || "._-".contains(c)
}

/// Normalizes a `host:port` for comparison: lower case, and without a scheme, user, trailing slash, `:80` or `:443`.
pub fn authority(written: &str) -> String {
    let rest = written.split_once("://").map_or(written, |(_, rest)| rest).trim().trim_end_matches('/');
    let host = rest.rsplit('@').next().unwrap_or(rest).to_lowercase();
    [":80", ":443"].iter().find_map(|port| host.strip_suffix(port)).unwrap_or(&host).to_owned()
}

impl Manifest {
    pub const NAME: &str = "gosight-workspace.toml";
    /// The file names of a manifest, in order of preference.
    pub const NAMES: [&str; 2] = [Self::NAME, ".gograph-workspace.yml"];

    /// Returns the nearest folder at or above `start` that has a manifest. The search continues past the top of a git
    /// checkout, since each member is a checkout of its own.
    pub fn folder_above(start: &Path) -> Option<&Path> {
        start.ancestors().find(|folder| Self::NAMES.iter().any(|name| folder.join(name).symlink_metadata().is_ok()))
    }

    /// Reads and validates the manifest in `root`. Returns `None` if there is none.
    pub fn read(root: &Root) -> Result<Option<(Self, ConfigFile)>, ConfigError> {
        let Some(file) = Self::NAMES.iter().find_map(|name| ConfigFile::read(root, name).transpose()).transpose()?
        else {
            return Ok(None);
        };
        let mut manifest: Self =
            if file.name == Self::NAME { file.toml()? } else { file.yaml::<Option<_>>()?.unwrap_or_default() };
        manifest.locate_links(&file);
        manifest.validate(&file)?;
        manifest.fill_defaults(root);
        Ok(Some((manifest, file)))
    }

    /// Sets the line of each link to that of its `from`. Several links may start at the same end.
    fn locate_links(&mut self, file: &ConfigFile) {
        let mut lines = file.lines().zip(1..).filter(|(text, _)| !text.trim_start().starts_with('#'));
        let mut line = 0;
        for link in &mut self.links {
            let starts_link =
                |text: &str| text.split_once("from").is_some_and(|(_, rest)| rest.contains(&link.from.name));
            line = lines.find(|(text, _)| starts_link(text)).map_or(line, |(_, number)| number);
            link.line = line;
        }
    }

    fn fill_defaults(&mut self, root: &Root) {
        if self.name.is_empty() {
            self.name = root.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        }
        if self.scopes.is_empty() {
            let repositories = self.repositories.iter().map(|repository| repository.id.clone()).collect();
            self.scopes.push(RepositoryScope { id: IMPLICIT_SCOPE.to_owned(), repositories });
        }
        if let [only] = &self.scopes[..] {
            self.default_scope = Some(only.id.clone());
        }
        for repository in &mut self.repositories {
            repository.precision = repository.precision.or(self.defaults.precision);
            repository.path = root.relative(&root.absolute(&repository.path.replace('\\', "/")));
            repository.scip = repository.scip.as_ref().map(|index| index.replace('\\', "/"));
        }
    }

    fn validate(&self, file: &ConfigFile) -> Result<(), ConfigError> {
        let fail_at = |value: &str, message: String| Err(file.error_at(file.last_line_with(value), message));
        let require_known = |what: &str, value: &str, ids: &[&str]| match nearest(value, ids.iter().copied()) {
            _ if ids.contains(&value) => Ok(()),
            Some(near) => fail_at(value, format!("there is no {what} `{value}`; the nearest is `{near}`")),
            None => fail_at(value, format!("there is no {what} `{value}`")),
        };
        if let Some(other) = self.schema_version.as_ref().filter(|version| *version != SCHEMA) {
            return fail_at(other, format!("the schema is `{other}`, and this gosight reads `{SCHEMA}`"));
        } else if self.repositories.is_empty() {
            return Err(file.error_at(0, "it lists no repositories".to_owned()));
        }
        let repositories: Vec<_> = self.repositories.iter().map(|repository| &*repository.id).collect();
        let scopes: Vec<_> = self.scopes.iter().map(|scope| &*scope.id).collect();
        for (what, ids) in [("repository", &repositories), ("scope", &scopes)] {
            let is_valid = |id: &str| !id.is_empty() && id.chars().all(is_id_character);
            if let Some(id) = ids.iter().find(|id| !is_valid(id)) {
                return fail_at(id, format!("`{id}` is no id for a {what}: use letters, digits, `.`, `_` and `-`"));
            } else if let Some(id) = first_duplicate(ids.iter().copied()) {
                return fail_at(id, format!("there is more than one {what} with the id `{id}`"));
            }
        }
        if let Some(scope) = self.default_scope.as_ref().filter(|scope| !scopes.is_empty() || *scope != IMPLICIT_SCOPE)
        {
            require_known("scope", scope, &scopes)?;
        }
        for scope in &self.scopes {
            scope.repositories.iter().try_for_each(|id| require_known("repository", id, &repositories))?;
            if scope.repositories.is_empty() {
                return fail_at(&scope.id, format!("the scope `{}` has no repositories", scope.id));
            }
        }
        let services: Vec<_> =
            self.repositories.iter().flat_map(|repository| &repository.services).map(|service| &*service.id).collect();
        for Repository { id, http_clients, scip, .. } in &self.repositories {
            if scip.is_some() && !http_clients.is_empty() {
                return fail_at(
                    id,
                    format!("`{id}` is a SCIP index, which has no URLs; declare its requests as links"),
                );
            }
            http_clients.iter().try_for_each(|client| require_known("service", &client.authority_id, &services))?;
            if let Some(base) = first_duplicate(http_clients.iter().map(|client| &*client.base)) {
                return fail_at(base, format!("`{id}` has more than one client with the base `{base}`"));
            } else if http_clients.iter().any(|client| ["", "env:"].contains(&client.base.trim())) {
                return fail_at(id, format!("a client of `{id}` has an empty base"));
            }
        }
        self.links.iter().try_for_each(|link| self.validate_link(link, file))
    }

    fn validate_link(&self, link: &DeclaredLink, file: &ConfigFile) -> Result<(), ConfigError> {
        let ids = || self.repositories.iter().map(|repository| repository.id.as_str());
        let (from, to) = (&link.from.repository, &link.to.repository);
        let is_in_scope =
            |scope: &RepositoryScope| scope.repositories.contains(from) && scope.repositories.contains(to);
        let fault = if let Some(unknown) = [from, to].into_iter().find(|&id| ids().all(|known| known != id)) {
            let near = nearest(unknown, ids()).unwrap_or_default();
            format!("a link names the repository `{unknown}`, and there is none; the nearest is `{near}`")
        } else if !self.scopes.is_empty() && !self.scopes.iter().any(is_in_scope) {
            format!("a link joins `{from}` and `{to}`, and no scope has both")
        } else {
            return Ok(());
        };
        Err(file.error_at(link.line, fault))
    }

    /// Returns the indices in [`Self::repositories`] of a scope's repositories, in increasing order.
    pub fn members_of(&self, scope: &RepositoryScope) -> Vec<usize> {
        (0..self.repositories.len()).filter(|&at| scope.repositories.contains(&self.repositories[at].id)).collect()
    }
}

fn first_duplicate<'a>(mut values: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = BTreeSet::new();
    values.find(|value| !seen.insert(*value))
}
