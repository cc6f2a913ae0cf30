//! Analyses several repositories (the members of a workspace) as one graph.
//!
//! Each member keeps its own graph. The workspace stores the links between members (Go imports, interface calls, HTTP
//! and gRPC requests, messages and declared links), with the handlers, SQL writes and unresolved calls that queries need.
//! Links are computed per scope, which is a named subset of the members in the manifest.

mod deciding_calls; // the call in a chain of wrappers that settles a destination
mod declared; // the links that the manifest declares
mod discover; // finds the repositories below a folder
mod dispatch; // links interface calls to other members' methods
mod grpc; // links gRPC calls to their servers
mod http; // links HTTP requests to routes
mod impact; // finds dependents across members
mod links; // the links as plain, storable data
mod member; // opens a member, and reports the state of its graph
mod merged_graph; // joins the members' graphs and the links into one graph
pub mod named_routes; // the routes that a user names
mod owners; // which member owns a module or an import path
mod path; // finds chains of calls and requests across members
mod pins; // requirements on a member at a version that is not checked out
mod queues; // links publishers to subscribers
mod scip; // opens a member that is a SCIP index of another language
mod scope; // opens a scope's members, and loads or computes their links
mod service_facts; // one member's routes, requests, topics and SQL writes
mod status; // checks whether graphs and links are current, and rebuilds them
mod symbols; // links Go references to the member that declares the symbol

use std::path::{Path, PathBuf};

use crate::cache::Cache;
use crate::model::Digest;
use crate::repo::Root;
use crate::repo::config::manifest::{Manifest, RepositoryScope};
use crate::repo::config::{ConfigError, nearest};
use crate::store::{self, StoreFolder};
use crate::{graph, index};

pub use discover::DiscoveredRepositories;
pub use impact::{Dependent, ImpactSearch};
pub use links::{Protocol, RemoteCall, ScopeLinks, UnresolvedCall, UnresolvedCode, WorkspaceLinks};
pub use member::{MemberStatus, Members, WorkspaceMember};
pub use merged_graph::{MemberGraphs, MergedGraph};
pub use path::{PathSearch, PathStop};
pub use pins::PinnedVersion;
pub use scope::{JoinError, JoinedScope};
pub use service_facts::{MemberSite, ServedRoute, ServiceFacts, SqlWrite};
pub use status::{InspectedMember, LinkCounts, StoredState};

/// The name under which the links are stored.
const LINKS_FILE: &str = "workspace";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no {} in {} or above it", Manifest::NAME, .0.display())]
    NoManifest(PathBuf),
    #[error(transparent)]
    Manifest(#[from] ConfigError),
    /// A member's folder is not allowed, for example because it is outside the manifest's folder.
    #[error("{0}")]
    Misplaced(ConfigError),
    /// Two members of one scope claim the same module, host or service.
    #[error("in the scope `{scope}`, both `{}` and `{}` own the {what}", owners.0, owners.1)]
    TwoOwners { scope: String, what: String, owners: (String, String) },
    /// The requested scope does not exist, or none is requested and there is no default.
    #[error("{0}")]
    NoScope(String),
    #[error(transparent)]
    Index(#[from] index::Error),
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        Self::Index(error.into())
    }
}

impl From<graph::Error> for Error {
    fn from(error: graph::Error) -> Self {
        Self::Index(error.into())
    }
}

/// A workspace manifest, and the place where its links are stored.
pub struct Workspace {
    /// The manifest's folder.
    pub root: Root,
    pub manifest: Manifest,
    /// The manifest's file name.
    pub manifest_name: String,
    /// The `.gosight` folder beside the manifest, which holds the stored links.
    folder: StoreFolder,
}

impl Workspace {
    /// Opens and validates the workspace whose manifest is in `start` or in a folder above it.
    pub fn find(start: &Path) -> Result<Self, Error> {
        let start = dunce::canonicalize(start).map_err(|error| index::Error::NoFolder(start.to_owned(), error))?;
        let missing = || Error::NoManifest(start.clone());
        let root = Root::at(Manifest::folder_above(&start).ok_or_else(missing)?);
        let (manifest, file) = Manifest::read(&root)?.ok_or_else(missing)?;
        member::validate_folders(&root, &manifest, &file).map_err(Error::Misplaced)?;
        for scope in &manifest.scopes {
            // This fails if two members claim the same host or service.
            http::HostOwners::new(&manifest, scope)?;
        }
        let seal = Cache::open().map_err(index::Error::NoCache)?.seal(root.path());
        Ok(Self { folder: StoreFolder::new(root.path(), seal), root, manifest, manifest_name: file.name })
    }

    /// Returns the scope with the given name, or the default scope for `None`.
    pub fn scope(&self, name: Option<&str>) -> Result<&RepositoryScope, Error> {
        let scopes = &self.manifest.scopes;
        let ids = || scopes.iter().map(|scope| scope.id.as_str());
        let all = || ids().collect::<Vec<_>>().join(", ");
        let name = name.or(self.manifest.default_scope.as_deref());
        let name = name.ok_or_else(|| Error::NoScope(format!("no scope is the default; the scopes are {}", all())))?;
        scopes.iter().find(|scope| scope.id == name).ok_or_else(|| {
            let near = nearest(name, ids()).unwrap_or_default();
            Error::NoScope(format!("there is no scope `{name}`; the nearest is `{near}` (of {})", all()))
        })
    }

    /// Returns a digest of everything that a scope's links depend on. Stored links are current if it has not changed.
    pub fn inputs_digest(&self, scope: &RepositoryScope, members: &Members) -> Digest {
        let member_inputs =
            members.iter().map(|member| (member.manifest_index, member.repository, member.fingerprint()));
        Digest::of(&(env!("CARGO_PKG_VERSION"), &scope.id, &self.manifest.links, member_inputs.collect::<Vec<_>>()))
    }

    /// Returns the links that the last `workspace build` stored, if the same user built them in this folder with this
    /// version of gosight.
    pub fn stored_links(&self) -> Option<WorkspaceLinks> {
        self.folder.read_sealed(LINKS_FILE)
    }

    /// Stores the links, replacing any stored before.
    pub fn store_links(&self, links: &WorkspaceLinks) -> Result<(), Error> {
        let lock = self.folder.lock(|| ())?;
        Ok(self.folder.save_sealed(&lock, LINKS_FILE, links).map_err(store::Error::from)?)
    }

    /// Computes the links between the members of a scope. `facts` has an entry for each member, in the order of
    /// `members`.
    pub fn join(
        &self,
        scope: &RepositoryScope,
        members: &Members,
        facts: &[&ServiceFacts],
    ) -> Result<ScopeLinks, Error> {
        let owners = owners::ModuleOwners::new(scope, members)?;
        let member_facts: Vec<_> = members.iter().zip(facts.iter().copied()).collect();
        let mut links = ScopeLinks { inputs: self.inputs_digest(scope, members), ..ScopeLinks::default() };
        symbols::join(members, &owners, &mut links)?;
        links.dispatches = dispatch::join(members, &links.imports)?;
        http::join(&http::HostOwners::new(&self.manifest, scope)?, &member_facts, &mut links);
        grpc::join(&member_facts, &mut links);
        queues::join(&member_facts, &mut links);
        declared::join(&self.manifest, &member_facts, &mut links)?;
        links.pins = pins::pins(scope, members)?;
        for (member, facts) in member_facts {
            links.handlers.extend(facts.handlers().map(|id| (member.manifest_index, id.clone())));
            links.routes.insert(member.manifest_index, facts.routes.clone());
            links.topics.extend(facts.topics.iter().map(|usage| (member.manifest_index, usage.clone())));
            links.writes.extend(facts.writes.iter().map(|write| (member.manifest_index, write.clone())));
            links.blind_spots.extend(facts.blind_spots.iter().map(|spot| (member.manifest_index, spot.clone())));
        }
        links.unresolved.sort();
        // A call is listed once, even if its URL has several possible values. Each topic of a call is listed.
        links.unresolved.dedup_by(|a, b| {
            (a.member, &a.site, &a.reason) == (b.member, &b.site, &b.reason)
                && (!a.protocol.is_queue() || a.call == b.call)
        });
        Ok(links)
    }
}
