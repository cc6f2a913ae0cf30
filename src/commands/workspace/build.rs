//! `gosight workspace build`: computes and stores the overlay, which is the set of links between the member
//! repositories of a workspace. [`Workspace::join_all_scopes`] does the work.

use clap::Args;

use super::ManifestLocation;
use super::context::RUN_INDEXER;
use super::status::StatusReport;
use crate::commands::shared::{Answer, FailureCode};
use crate::commands::{Action, CallContext, Failure};
use crate::model::AttemptOutcome;
use crate::workspace::{InspectedMember, MemberStatus, Workspace};

/// The most unresolved calls that the answer lists.
const MAX_UNRESOLVED: usize = 100;

/// Join the members' graphs, and store the overlay
///
/// It exits 1 if a member's graph is missing or stale, and then leaves the old overlay.
#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    location: ManifestLocation,
    /// First build each member that is missing or stale
    #[arg(long)]
    refresh_members: bool,
}

impl Build {
    /// Fails unless every Go member's graph is current, and every SCIP index can be read. The message names each member
    /// that is not current, or that was rebuilt.
    fn require_current_members(&self, workspace: &Workspace, inspected: &[InspectedMember]) -> Result<(), Failure> {
        let is_scip = |member: &InspectedMember| workspace.manifest.repositories[member.number].scip.is_some();
        let is_usable =
            |member: &InspectedMember| member.is_current() || is_scip(member) && member.status.member().is_some();
        let Some(unusable) = inspected.iter().find(|member| !is_usable(member)) else { return Ok(()) };
        let describe = |member: &InspectedMember| {
            let id = &workspace.manifest.repositories[member.number].id;
            match &member.status {
                MemberStatus::Current(_) if member.is_rebuilt => Some(format!("`{id}` was rebuilt")),
                MemberStatus::Current(_) => None,
                MemberStatus::Stale(_, reason) => Some(format!("`{id}` is stale: {reason}")),
                MemberStatus::Missing(reason) if member.is_rebuilt || is_scip(member) => {
                    Some(format!("`{id}` failed: {reason}"))
                }
                MemberStatus::Missing(reason) => Some(format!("`{id}` is missing: {reason}")),
            }
        };
        let hint = if is_scip(unusable) {
            RUN_INDEXER
        } else if self.refresh_members {
            "mend that member, or take it out of the manifest"
        } else {
            "add --refresh-members"
        };
        let descriptions: Vec<_> = inspected.iter().filter_map(describe).collect();
        let message = format!("{}; the overlay is as it was", descriptions.join("; "));
        Err(Failure::other(FailureCode::MemberNotReady, message, hint))
    }
}

impl Action for Build {
    fn run(&self, context: &CallContext) -> Result<Answer, Failure> {
        let workspace = self.location.workspace(context)?;
        let all_members = (0..workspace.manifest.repositories.len()).collect();
        let mut inspected = workspace.inspect_members(all_members, context.progress);
        if self.refresh_members {
            workspace.rebuild_outdated(&mut inspected, context.progress);
        }
        self.require_current_members(&workspace, &inspected)?;
        let links = workspace.join_all_scopes(&inspected)?;
        workspace.store_links(&links)?;

        let scopes: Vec<_> = workspace.manifest.scopes.iter().collect();
        let report = StatusReport::new(&workspace, &scopes, &inspected, Some(&links))?;
        let mut answer = report.into_answer(&inspected, MAX_UNRESOLVED);
        if let Some(state) = &mut answer.state {
            state.refresh = AttemptOutcome::Succeeded.into();
            state.persistence = AttemptOutcome::Succeeded.into();
        }
        Ok(answer)
    }
}
