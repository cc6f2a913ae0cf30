//! Opens the members of a workspace (the repositories in its manifest), and reports the state of their graphs.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::Workspace;
use super::scip::{self, ScipError, ScipOrigin};
use crate::cache::Cache;
use crate::index::{self, Index, Snapshot, StaleInput};
use crate::model::{
    AnalysisMode, Attempt, AttemptOutcome, BlindSpot, Budget, Completeness, DegradedPackage, Digest, FileId, Freshness,
    GraphLocation, GraphState, Precision, Progress, folder_of, join_path, relative_to,
};
use crate::project::Project;
use crate::repo::config::manifest::{Manifest, Repository};
use crate::repo::config::{self, ConfigError, ConfigFile};
use crate::repo::{Modules, Root};
use crate::store::Graph;

/// One repository of a workspace, with its graph.
pub struct WorkspaceMember<'a> {
    /// The member's index in the manifest.
    pub manifest_index: usize,
    pub repository: &'a Repository,
    pub project: Project<'a>,
    /// `None` for a Go repository.
    pub scip: Option<ScipOrigin>,
    /// The member's go.mod and go.work files, read on first use.
    modules: OnceLock<Modules>,
    /// The graph's files by their paths from the member's root, listed on first use.
    by_path: OnceLock<FxHashMap<String, FileId>>,
}

/// A subset of the members, sorted by their indexes in the manifest.
pub struct Members<'m, 'a>(pub Vec<&'m WorkspaceMember<'a>>);

/// Whether a member's stored graph matches its files.
pub enum MemberStatus<'a> {
    Current(Box<WorkspaceMember<'a>>),
    /// The graph is out of date, for the given reason.
    Stale(Box<WorkspaceMember<'a>>, String),
    /// There is no usable graph, for the given reason.
    Missing(String),
}

/// Checks that each member is a separate repository inside the manifest's folder, reached through no symbolic link.
pub(super) fn validate_folders(root: &Root, manifest: &Manifest, file: &ConfigFile) -> Result<(), ConfigError> {
    let mut member_by_path = FxHashMap::default();
    for Repository { id, path, scip, .. } in &manifest.repositories {
        let fault = |message: String| Err(file.error_at(file.line_of_id(id), format!("the member `{id}` {message}")));
        let folder = root.absolute(path);
        if relative_to(path, "").is_none() || !folder.starts_with(root.path()) {
            return fault(format!("is at {path}, outside the manifest's folder"));
        }
        let mut within = folder.ancestors().take_while(|part| *part != root.path());
        if let Some(link) = within.find(|part| part.is_symlink()) {
            return fault(format!(
                "is reached through the symbolic link {}, and none is followed",
                root.relative(link)
            ));
        } else if let Some(index) = scip {
            // Code in another language may lie inside a Go repository.
            let index = root.resolve(path, index);
            if folder.exists() && !root.confines(folder_of(&index)) {
                return fault(format!("has its index at {index}, which is in no real folder below the manifest"));
            }
        } else if let Some(other) = member_by_path.insert(path, id) {
            return fault(format!("has the same folder as `{other}`"));
        } else if let Some(around) = Root::find(&folder).ok().filter(|repository| repository.path() != folder) {
            let around = root.relative(around.path());
            let around = if around.is_empty() { "." } else { &around };
            return fault(format!(
                "is a part of the repository at `{around}`, whose graph covers it; list that folder"
            ));
        }
    }
    Ok(())
}

/// Summarises the differences from a stored graph, as in "a.go and 2 more changed".
fn describe_differences(differences: &[StaleInput]) -> String {
    let more = if differences.len() > 1 { format!(" and {} more", differences.len() - 1) } else { String::new() };
    format!("{}{more} changed", differences.first().map_or("", |first| &first.what))
}

impl Workspace {
    /// Opens the index of the member at this position in the manifest.
    pub fn index<'a>(&self, member: usize, progress: &'a dyn Progress) -> Result<Index<'a>, index::Error> {
        Index::open(&self.root.absolute(&self.manifest.repositories[member].path), progress)
    }

    /// Creates the member at this position in the manifest, from its index and a snapshot of its graph.
    pub fn member<'a>(&'a self, manifest_index: usize, index: Index<'a>, snapshot: Snapshot) -> WorkspaceMember<'a> {
        let repository = &self.manifest.repositories[manifest_index];
        WorkspaceMember {
            manifest_index,
            repository,
            project: Project::new(index, snapshot),
            scip: None,
            modules: OnceLock::new(),
            by_path: OnceLock::new(),
        }
    }

    /// Opens the member at this position in the manifest from its SCIP index, which is at `path` in its folder.
    pub(super) fn scip_member<'a>(
        &'a self,
        manifest_index: usize,
        path: &str,
        progress: &'a dyn Progress,
    ) -> Result<WorkspaceMember<'a>, ScipError> {
        let root = Root::at(&self.root.absolute(&self.manifest.repositories[manifest_index].path));
        let index = Index::new(root, Cache::open().map_err(index::Error::NoCache)?, progress);
        let (snapshot, origin) = scip::open(&index, path)?;
        let member = self.member(manifest_index, index, snapshot);
        Ok(WorkspaceMember { scip: Some(origin), modules: Modules::default().into(), ..member })
    }

    /// Compares a member's stored graph with its files, by hashing them. It writes nothing to the member.
    pub fn inspect<'a>(&'a self, manifest_index: usize, progress: &'a dyn Progress) -> MemberStatus<'a> {
        if let Some(path) = &self.manifest.repositories[manifest_index].scip {
            return match self.scip_member(manifest_index, path, progress) {
                Ok(member) => match member.scip.as_ref().and_then(|origin| origin.staleness.clone()) {
                    Some(cause) => MemberStatus::Stale(member.into(), cause),
                    None => MemberStatus::Current(member.into()),
                },
                Err(error) => MemberStatus::Missing(error.to_string()),
            };
        }
        let inspected = self.index(manifest_index, progress).and_then(|index| {
            let inspected = index.inspect()?;
            inspected.0.graph.verify()?;
            Ok((inspected, index))
        });
        let ((mut snapshot, differences), index) = match inspected {
            Ok(found) => found,
            Err(index::Error::NoGraph(_)) => return MemberStatus::Missing("it has no graph".to_owned()),
            Err(error) => return MemberStatus::Missing(error.to_string()),
        };
        let wanted = self.manifest.repositories[manifest_index].precision;
        let cause = if !differences.is_empty() {
            describe_differences(&differences)
        } else if wanted == Some(AnalysisMode::Precise) && snapshot.state.precision == Precision::Ast {
            "it was built with --ast, and the manifest asks for precise".to_owned()
        } else {
            return MemberStatus::Current(self.member(manifest_index, index, snapshot).into());
        };
        snapshot.state.freshness = Freshness::Stale;
        MemberStatus::Stale(self.member(manifest_index, index, snapshot).into(), cause)
    }
}

impl<'a> MemberStatus<'a> {
    pub fn member(&self) -> Option<&WorkspaceMember<'a>> {
        match self {
            Self::Current(member) | Self::Stale(member, _) => Some(member),
            Self::Missing(_) => None,
        }
    }
}

impl WorkspaceMember<'_> {
    pub fn id(&self) -> &str {
        &self.repository.id
    }

    pub fn graph(&self) -> &Graph {
        self.project.graph()
    }

    /// Returns the program that made the member's SCIP index, or `None` for a Go repository.
    pub fn indexer(&self) -> Option<String> {
        self.scip.as_ref().map(|origin| origin.indexer.clone())
    }

    pub fn is_current(&self) -> bool {
        self.project.state.freshness == Freshness::Current
    }

    /// Returns a digest of the member's graph, its sources, and the settings that define its routes and requests.
    pub fn fingerprint(&self) -> Digest {
        let catalog = &self.graph().catalog;
        let settings = (self.project.index.root.read(config::NAME).ok(), Budget::overrides());
        Digest::of(&(catalog.source_fingerprint, catalog.graph_fingerprint, settings))
    }

    pub(super) fn modules(&self) -> &Modules {
        self.modules.get_or_init(|| self.project.index.modules(self.project.index.files()))
    }

    /// Returns the id of the file at `path`, which is relative to the member's root.
    pub fn file(&self, path: &str) -> Option<FileId> {
        let by_path = || self.graph().files().map(|(id, file)| (file.path.clone(), id)).collect();
        self.by_path.get_or_init(by_path).get(path).copied()
    }

    /// Converts a path that is relative to the member's root into a path relative to the manifest's folder.
    pub fn workspace_relative_path(&self, file: &str) -> String {
        join_path(&self.repository.path, file)
    }

    /// Makes the paths of this member's blind spots relative to the manifest's folder.
    pub fn rebase_spots(&self, spots: Vec<BlindSpot>) -> Vec<BlindSpot> {
        spots.into_iter().map(|spot| BlindSpot { file: self.workspace_relative_path(&spot.file), ..spot }).collect()
    }
}

impl<'m, 'a> Members<'m, 'a> {
    pub fn iter(&self) -> impl Iterator<Item = &'m WorkspaceMember<'a>> + Clone {
        self.0.iter().copied()
    }

    /// Returns the member at this position in the manifest, which must be in this subset.
    pub fn get(&self, manifest_index: usize) -> &'m WorkspaceMember<'a> {
        self.0[self.0.partition_point(|member| member.manifest_index < manifest_index)]
    }

    /// Returns the combined state of the members' graphs, with the worst completeness, freshness and refresh outcome
    /// among them. The precision is partial if the members differ in it, and the build target is the first Go member's.
    /// Returns `None` if there are no members.
    pub fn state(&self) -> Option<GraphState> {
        let states = || self.iter().map(|member| &member.project.state);
        let go_states = || self.iter().filter(|member| member.scip.is_none()).map(|member| &member.project.state);
        let first = go_states().next().or_else(|| states().next())?;
        let is_mixed = go_states().any(|state| state.precision != first.precision);
        let failed = self.iter().find(|member| member.project.state.refresh.outcome == AttemptOutcome::Failed);
        let refreshed = states().find(|state| state.refresh.outcome == AttemptOutcome::Succeeded).unwrap_or(first);
        let degraded = self.iter().flat_map(|member| {
            let with_member_id = |entry: &DegradedPackage| DegradedPackage {
                reason: format!("{}: {}", member.id(), entry.reason),
                ..entry.clone()
            };
            member.project.state.degraded.iter().map(with_member_id)
        });
        let any = |predicate: fn(&GraphState) -> bool| states().any(predicate);
        Some(GraphState {
            precision: if is_mixed { Precision::Partial } else { first.precision },
            completeness: if any(|state| state.completeness == Completeness::Partial) {
                Completeness::Partial
            } else {
                Completeness::Complete
            },
            freshness: if any(|state| state.freshness == Freshness::Stale) {
                Freshness::Stale
            } else {
                Freshness::Current
            },
            source: if any(|state| state.source == GraphLocation::InMemory) {
                GraphLocation::InMemory
            } else {
                GraphLocation::Persisted
            },
            refresh: failed.map_or_else(
                || refreshed.refresh.clone(),
                |member| Attempt::failed(format!("{}: {}", member.id(), member.project.state.refresh.diagnostic)),
            ),
            persistence: AttemptOutcome::Disabled.into(),
            degraded: degraded.take(GraphState::MAX_DEGRADED).collect(),
            degraded_total: states().map(|state| state.degraded_total).sum(),
            source_fingerprint: Digest::of(&states().map(|state| state.source_fingerprint).collect::<Vec<_>>()),
            graph_fingerprint: Digest::of(&states().map(|state| state.graph_fingerprint).collect::<Vec<_>>()),
            target: first.target.clone(),
        })
    }
}
