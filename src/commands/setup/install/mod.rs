//! `gosight install`: registers gosight's MCP server, and optionally its hooks, in a client's project configuration.
//!
//! `client` knows each client's file and settings, `hook` its hooks, `entry` decides what to add, `json` and `toml`
//! edit the text, and `plan` holds a file's new content until it is written.

mod client;
mod entry;
mod hook;
mod json;
mod plan;
mod toml;

use clap::Args;
use serde::Serialize;

use self::client::Client;
use self::entry::{MergeOutcome, PROGRAM, Settings};
use self::plan::{PlannedEntry, PlannedWrite};
use crate::commands::shared::{Answer, EditableConfig, FailureCode};
use crate::commands::{Action, CallContext, Failure};
use crate::index;
use crate::model::json_name;
use crate::render::TextWriter;
use crate::repo::Root;

/// Register the MCP server in a client's configuration for this project
///
/// The file is at the top of the git checkout and is meant to be committed. All else in it is kept, and so is what you added to gosight's entry.
#[derive(Args)]
pub struct Install {
    /// The client that will start the server
    client: Client,
    /// Show what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Also register `hook-guard`, which tells the agent of new compile errors after each edit
    #[arg(long)]
    hook: bool,
}

/// What installing does to a configuration file.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum FileChange {
    Created,
    Updated,
    Unchanged,
}

/// The result for the server's entry, or for one hook.
#[derive(Serialize)]
struct InstallRow {
    /// The path from the top of the checkout.
    file: &'static str,
    /// The client's name for the event, if the row is about a hook.
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<&'static str>,
    action: FileChange,
    dry_run: bool,
    /// The settings that gosight manages, with their values after the merge.
    entry: Settings,
    /// The keys in the entry that the user added or gave another value. Their values are not shown, since they may be
    /// secrets.
    kept: Vec<String>,
}

impl InstallRow {
    fn write(&self, text: &mut TextWriter) {
        let would = if self.dry_run && self.action != FileChange::Unchanged { "would be " } else { "" };
        let hook = self.event.map(|event| format!(" ({event} hook)")).unwrap_or_default();
        text.heading(&format!("{} {would}{}{hook}", self.file, json_name(&self.action)));
        let fields = self.entry.0.iter();
        let values = fields.map(|(key, value)| vec![key.clone(), serde_json::to_string(value).unwrap_or_default()]);
        text.table(values.chain(self.kept.iter().map(|key| vec![key.clone(), "(yours, kept)".to_owned()])));
    }
}

impl Action for Install {
    fn run(&self, context: &CallContext) -> Result<Answer, Failure> {
        let root = Root::find(&context.working_folder)
            .map_err(|error| index::Error::NoFolder(context.working_folder.clone(), error))?;
        let (top, folder) = (root.git_top().unwrap_or(root.path()), root.git_path(""));
        if dirs::home_dir().and_then(|home| dunce::canonicalize(home).ok()).is_some_and(|home| home == top) {
            let message = format!("{} is your home folder, whose configuration is not one project's", top.display());
            return Err(Failure::other(
                FailureCode::NoProject,
                message,
                "run gosight in a Go repository, or give one with -C",
            ));
        }

        // Both files are checked before either is written.
        let server = self.client.server_entry(&folder);
        let mut server_plan = PlannedWrite::new(EditableConfig::read(top, self.client.config_file())?);
        server_plan.merge(None, |text| match self.client {
            Client::Codex => toml::add_server(text, &server),
            Client::Vscode => json::add_server(text, "servers", &server),
            Client::Claude | Client::Cursor => json::add_server(text, "mcpServers", &server),
        })?;
        let mut plans = vec![server_plan];
        if self.hook {
            let mut hook_plan = PlannedWrite::new(EditableConfig::read(top, self.client.hook_file())?);
            for hook in self.client.hooks() {
                hook_plan.merge(Some(hook.event), |text| json::add_hook(text, hook))?;
            }
            plans.push(hook_plan);
        }

        let (mut rows, mut notes) = (Vec::new(), Vec::new());
        for plan in plans {
            if !self.dry_run {
                plan.write()?;
            }
            let file = plan.file();
            for PlannedEntry { event, change, merged } in plan.entries {
                let MergeOutcome { entry, kept, notes: merge_notes, .. } = merged;
                notes.extend(merge_notes);
                rows.push(InstallRow { file, event, action: change, dry_run: self.dry_run, entry, kept });
            }
        }
        notes.extend(self.client.note());
        if self.hook {
            notes.extend(self.client.hook_note());
            notes.push("in a large repository, run `gosight build` once: the hook gives up on a long build".to_owned());
        }
        if which::which_global(PROGRAM).is_err() {
            notes.push(format!("`{PROGRAM}` is not on PATH, which is where the client will look for it"));
        }
        let headline = if rows.iter().all(|row| row.action == FileChange::Unchanged) {
            format!("already registered in {}; nothing changed", top.display())
        } else if self.dry_run {
            format!("dry run in {}; nothing written", top.display())
        } else {
            format!("registered in {}", top.display())
        };
        let name = json_name(&self.client);
        let answer = Answer::unpaged(rows, |rows, text| rows.iter().for_each(|row| row.write(text)));
        Ok(Answer { notes, ..answer.headline(headline).with_subject(&name, name.clone()) })
    }
}
