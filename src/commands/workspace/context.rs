//! [`WorkspaceContext`]: what `gosight workspace query`, `path` and `impact` share.
//!
//! The context resolves arguments such as `orders:Handler` to a member (one repository of the workspace), and pages
//! rows from several members. Opening the members and finding the calls between them is done by [`crate::workspace`].

use std::collections::{BTreeMap, BTreeSet};

use clap::Args;
use rustc_hash::FxHashSet;

use crate::commands::shared::{Answer, FailureCode, Filter, Paging, QueryContext, QueryKey};
use crate::commands::{CallContext, Failure};
use crate::graph::Subject;
use crate::model::{CancelToken, PackageIndex, Pos, codec};
use crate::render::{ExtraFields, Headline, Row, TextWriter};
use crate::repo::config::manifest::RepositoryScope;
use crate::repo::config::nearest;
use crate::workspace::{JoinError, JoinedScope, Members, Workspace, WorkspaceMember};

const MAX_PIN_NOTES: usize = 5;
/// The hint for a SCIP index that is stale or cannot be read.
pub const RUN_INDEXER: &str = "run the indexer again, in the member's folder";

/// The prefix of an argument that names a table in place of a symbol, as in `sql:orders`.
pub const TABLE_PREFIX: &str = "sql";

/// The open members of one scope (a named subset of the workspace), for the duration of one query.
pub struct WorkspaceContext<'a> {
    workspace: &'a Workspace,
    scope: &'a RepositoryScope,
    /// The scope's members, and the links between them.
    pub joined: JoinedScope<'a>,
    /// The context of each member, by its index in the manifest.
    member_contexts: BTreeMap<usize, QueryContext<'a>>,
    /// A hash of the members' graphs and the query's arguments, which a paging cursor must match.
    cursor_binding: u64,
    pub cancel: CancelToken<'a>,
}

/// The packages that `--package` selects, each with its member's index in the manifest. `None` selects every package.
pub struct PackageSelection(Option<FxHashSet<(usize, PackageIndex)>>);

impl PackageSelection {
    /// Reports whether a package of a member is selected. Code in no package is selected only without `--package`.
    pub fn contains(&self, member: usize, package: Option<PackageIndex>) -> bool {
        let Some(selected) = &self.0 else { return true };
        package.is_some_and(|package| selected.contains(&(member, package)))
    }
}

#[derive(Args)]
pub struct RowArgs {
    #[command(flatten)]
    pub filter: Filter,
    #[command(flatten)]
    paging: Paging,
}

#[derive(Args)]
pub struct EdgeArgs {
    /// Follow possible edges too: interface calls, function values, and requests that may match
    #[arg(long, conflicts_with = "exact_only")]
    pub include_possible: bool,
}

impl From<JoinError> for Failure {
    fn from(error: JoinError) -> Self {
        let (code, hint) = match error {
            JoinError::Project(error) => return error.into(),
            JoinError::Workspace(error) => return error.into(),
            JoinError::UnreadableMember { .. } => {
                (FailureCode::MemberNotReady, "run `gosight workspace build --refresh-members`")
            }
            JoinError::UnreadableIndex { .. } => (FailureCode::MemberNotReady, RUN_INDEXER),
            JoinError::InvalidMemberConfig { .. } => (FailureCode::ConfigInvalid, "mend it"),
        };
        Self::other(code, error, hint)
    }
}

impl<'a> WorkspaceContext<'a> {
    /// Opens and links the members of a scope, and runs `query` on them.
    pub fn run(
        workspace: &Workspace,
        scope: &RepositoryScope,
        context: &CallContext,
        refresh: bool,
        query_key: QueryKey,
        query: impl FnOnce(&WorkspaceContext) -> Result<Answer, Failure>,
    ) -> Result<Answer, Failure> {
        let opened = workspace.open_members(scope, refresh, context.progress)?;
        let members = Members(opened.iter().collect());
        let (links, links_location) = workspace.load_or_join(scope, &members)?;
        let mut member_contexts = BTreeMap::new();
        for member in &opened {
            let mut member_ctx = QueryContext::new(&member.project, context, query_key);
            // Paths in arguments are relative to the member's root, wherever the command was typed.
            member_ctx.resolver.working_folder.path.clear();
            member_contexts.insert(member.manifest_index, member_ctx);
        }
        let ctx = WorkspaceContext {
            workspace,
            scope,
            joined: JoinedScope { members: &members, links: &links, links_location },
            member_contexts,
            cursor_binding: codec::quick_hash(&(links.inputs, query_key)),
            cancel: CancelToken::of(context.progress),
        };
        query(&ctx).map(|answer| ctx.finish(answer))
    }

    /// Adds the blind spots that affect every query, removes duplicate blind spots, and notes any stale members.
    fn finish(&self, mut answer: Answer) -> Answer {
        answer.blind_spots.splice(0..0, self.joined.global_spots());
        answer.blind_spots.splice(0..0, self.workspace.broken_link_spots(self.joined.links));
        let mut seen = FxHashSet::default();
        answer.blind_spots.retain(|spot| seen.insert((spot.kind, spot.file.clone(), spot.line)));
        let mut stale = Vec::new();
        for member in self.joined.members.iter().filter(|member| !member.is_current()) {
            match member.scip.as_ref().and_then(|origin| origin.staleness.as_ref()) {
                Some(cause) => answer.notes.push(format!("`{}` is stale: {cause}; {RUN_INDEXER}", member.id())),
                None => stale.push(member.id()),
            }
        }
        if !stale.is_empty() {
            answer.notes.push(format!("these members have changed since their graphs: {}", stale.join(", ")));
        }
        answer
    }

    /// Reports whether an argument is the absolute path of a file or folder below the manifest's folder.
    pub fn is_path_in_workspace(&self, argument: &str) -> bool {
        std::path::Path::new(argument).starts_with(self.workspace.root.path())
    }

    pub fn member_context(&self, member: &WorkspaceMember) -> &QueryContext<'a> {
        &self.member_contexts[&member.manifest_index]
    }

    /// Returns the one member that an argument named, or every member of the scope for `None`.
    fn named_or_all(&self, named: Option<&WorkspaceMember>) -> impl Iterator<Item = &'a WorkspaceMember<'a>> {
        let named = named.map(|member| member.manifest_index);
        self.joined.members.iter().filter(move |member| named.is_none_or(|named| named == member.manifest_index))
    }

    /// Returns a note for each case in which one of the given members requires another at a version that is not the one
    /// checked out. Past [`MAX_PIN_NOTES`], one last note points to the rest.
    pub fn pin_notes(&self, member_ids: &BTreeSet<&str>) -> Vec<String> {
        let pins = self.joined.links.pins.iter();
        let pins = pins.filter(|pin| member_ids.contains(&*pin.owner) && member_ids.contains(&*pin.repository));
        let distinct: BTreeSet<_> = pins.map(ToString::to_string).collect();
        let mut notes = Vec::from_iter(distinct);
        if notes.len() > MAX_PIN_NOTES {
            notes.truncate(MAX_PIN_NOTES);
            notes.push("`gosight workspace status` lists more pinned versions".to_owned());
        }
        notes
    }

    /// Splits an argument such as `orders:Handler` into its member and the rest. The member is `None` if the argument
    /// has no such prefix. The colons in `pkg::Name`, `main.go:12` and `sql:orders` do not end a prefix.
    pub fn split_member<'q>(&self, query: &'q str) -> Result<(Option<&'a WorkspaceMember<'a>>, &'q str), Failure> {
        let Some((id, rest)) = query.split_once(':').filter(|(_, rest)| !rest.starts_with(':')) else {
            return Ok((None, query));
        };
        let ids = || self.joined.members.iter().map(WorkspaceMember::id);
        let hint = || format!("the scope `{}` has {}", self.scope.id, ids().collect::<Vec<_>>().join(", "));
        if let Some(member) = self.joined.members.iter().find(|member| member.id() == id) {
            Ok((Some(member), rest))
        } else if self.workspace.manifest.repositories.iter().any(|repository| repository.id == id) {
            let message = format!("`{id}` is not in the scope `{}`", self.scope.id);
            Err(Failure::other(FailureCode::OutOfScope, message, hint()))
        } else if id.ends_with(".go") || id == TABLE_PREFIX {
            Ok((None, query))
        } else {
            let message =
                format!("there is no member `{id}`; the nearest is `{}`", nearest(id, ids()).unwrap_or_default());
            Err(Failure::other(FailureCode::UnknownRepository, message, hint()))
        }
    }

    /// Returns the member that has a symbol, file or package, and the query without its member prefix. A member's own
    /// code is preferred to a dependency's. Fails unless exactly one match remains.
    pub fn locate<'q>(&self, query: &'q str) -> Result<(&'a WorkspaceMember<'a>, &'q str), Failure> {
        let (named, name) = self.split_member(query)?;
        let (mut found, mut suggestions, mut blind_spots) = (Vec::new(), Vec::new(), Vec::new());
        for member in self.named_or_all(named) {
            let graph = member.graph();
            let rows = match self.member_context(member).resolver.subject(name).map_err(Failure::from) {
                Ok(Subject::Symbol(symbol)) => vec![Row::declaration(graph, &symbol)],
                Ok(Subject::File(file)) => vec![Row::of_file(graph, file, Pos::START)],
                Ok(Subject::Package(package)) => vec![Row::of_package(graph, package)],
                Err(Failure::Ambiguous { candidates, .. }) => candidates,
                Err(Failure::NotFound { suggestions: similar, blind_spots: spots, .. }) => {
                    suggestions.extend(similar.into_iter().map(|row| with_repository(member, row)));
                    blind_spots.extend(member.rebase_spots(spots));
                    continue;
                }
                Err(failure) => return Err(failure),
            };
            found.extend(rows.into_iter().map(|row| (member, with_repository(member, row))));
        }
        if found.iter().any(|(_, row)| !row.external) {
            found.retain(|(_, row)| !row.external);
        }
        match &found[..] {
            [(member, _)] => Ok((member, name)),
            [] => Err(Failure::NotFound { query: query.to_owned(), suggestions, blind_spots }),
            _ => Err(Failure::Ambiguous {
                query: query.to_owned(),
                candidates: found.into_iter().map(|(_, row)| row).collect(),
            }),
        }
    }

    /// Resolves the `--package` patterns. A pattern that resolves in no member fails with the first member's error.
    pub fn selected_packages(&self, filter: &Filter) -> Result<PackageSelection, Failure> {
        if filter.patterns().is_empty() {
            return Ok(PackageSelection(None));
        }
        let mut selected = FxHashSet::default();
        for pattern in filter.patterns() {
            let (named, pattern) = self.split_member(pattern)?;
            let (mut is_resolved, mut first_error) = (false, None);
            for member in self.named_or_all(named) {
                match self.member_context(member).resolver.packages_under(pattern) {
                    Ok(packages) => {
                        is_resolved = true;
                        selected.extend(packages.into_iter().map(|package| (member.manifest_index, package)));
                    }
                    Err(error) => first_error = first_error.or(Some(error)),
                }
            }
            if !is_resolved && let Some(error) = first_error {
                return Err(error.into());
            }
        }
        Ok(PackageSelection(Some(selected)))
    }

    /// Returns the requested page of `rows` as an answer, with each row labelled by its member. If only files are
    /// listed, their paths are made relative to the manifest's folder.
    pub fn page<X: ExtraFields>(
        &self,
        args: &RowArgs,
        headline: Headline,
        rows: Vec<(&WorkspaceMember, Row<X>)>,
        write: impl Fn(&[Row<X>], &mut TextWriter) + 'static,
    ) -> Result<Answer, Failure> {
        let label = |(member, mut row): (&WorkspaceMember, Row<X>)| {
            if args.paging.files_only && !row.file.is_empty() {
                row.file = member.workspace_relative_path(&row.file);
            }
            with_repository(member, row)
        };
        let rows = rows.into_iter().map(label).collect();
        args.paging.paged_answer(
            self.cursor_binding,
            headline,
            rows,
            |row| &row.file,
            move |rows, text| write(rows, text),
        )
    }
}

fn with_repository<X>(member: &WorkspaceMember, row: Row<X>) -> Row<X> {
    Row { repository: Some(member.id().to_owned()), indexer: member.indexer(), ..row }
}
