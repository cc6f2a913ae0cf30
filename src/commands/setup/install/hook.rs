//! The hooks that `gosight install --hook` registers: each client's file, events, tool names and layout.
//!
//! Every hook runs the same command with no flags, and `hook-guard` tells the events apart by its input. An older
//! gosight on a teammate's machine thus ignores an event that it does not know, where a new flag would be an error.

use super::client::Client;
use super::entry::{PROGRAM, Setting, Settings};

pub const GUARD_COMMAND: &str = "hook-guard";
const SEARCH_TIMEOUT_SECONDS: i64 = 5;
/// Longer than `hook-guard`'s own time limit, since a client shows an error when it has to end a hook.
const EDIT_TIMEOUT_SECONDS: i64 = 30;

/// How a client's file lists the handlers of one event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookLayout {
    /// In groups that share a matcher: `{"matcher": …, "hooks": [handler]}`.
    Groups,
    /// Directly, each with its own matcher, in a file that has a `version`.
    Cursor,
    /// Directly and with no matcher, so that each runs after every tool.
    Vscode,
}

/// One registration of `hook-guard`.
pub struct Hook {
    /// The client's name for the event.
    pub event: &'static str,
    /// A regular expression for the names of the tools that trigger the hook.
    pub matcher: &'static str,
    pub layout: HookLayout,
    timeout_seconds: i64,
}

const CLAUDE_BEFORE_SEARCH: Hook = Hook {
    event: "PreToolUse",
    matcher: "Grep|Bash",
    layout: HookLayout::Groups,
    timeout_seconds: SEARCH_TIMEOUT_SECONDS,
};
const CLAUDE_AFTER_EDIT: Hook = Hook::after_edit("PostToolUse", "Edit|MultiEdit|Write", HookLayout::Groups);
const CODEX_AFTER_EDIT: Hook = Hook::after_edit("PostToolUse", "^apply_patch$", HookLayout::Groups);
/// Cursor also has `afterFileEdit`, but that event has no output for the model.
const CURSOR_AFTER_EDIT: Hook = Hook::after_edit("postToolUse", "Write|Delete", HookLayout::Cursor);
const VSCODE_AFTER_EDIT: Hook = Hook::after_edit("PostToolUse", "", HookLayout::Vscode);

impl Hook {
    const fn after_edit(event: &'static str, matcher: &'static str, layout: HookLayout) -> Self {
        Self { event, matcher, layout, timeout_seconds: EDIT_TIMEOUT_SECONDS }
    }

    /// Returns the settings of the handler, which is the object that names the command.
    pub fn handler(&self) -> Settings {
        let command = ("command", Setting::Text(format!("{PROGRAM} {GUARD_COMMAND}")));
        let timeout = ("timeout", Setting::Number(self.timeout_seconds));
        match self.layout {
            HookLayout::Cursor => Settings::of([command, ("matcher", Setting::text(self.matcher)), timeout]),
            HookLayout::Groups | HookLayout::Vscode => {
                Settings::of([("type", Setting::text("command")), command, timeout])
            }
        }
    }
}

impl Client {
    /// Returns the path of the file with the client's hooks, from the top of the checkout.
    pub fn hook_file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Cursor => ".cursor/hooks.json",
            Self::Vscode => ".github/hooks/gosight.json",
        }
    }

    pub fn hooks(self) -> &'static [Hook] {
        match self {
            Self::Claude => &[CLAUDE_BEFORE_SEARCH, CLAUDE_AFTER_EDIT],
            Self::Codex => &[CODEX_AFTER_EDIT],
            Self::Cursor => &[CURSOR_AFTER_EDIT],
            Self::Vscode => &[VSCODE_AFTER_EDIT],
        }
    }

    /// Returns what the user must know for the client to run the hooks, if anything.
    pub fn hook_note(self) -> Option<String> {
        let note = match self {
            Self::Claude => return None,
            Self::Codex => "Codex skips a new hook until you trust it with `/hooks`",
            Self::Cursor => "Cursor runs the hook only in a workspace that you trust",
            Self::Vscode => "hooks are a preview in VS Code, and this one is in the format of its Local agent",
        };
        Some(note.to_owned())
    }
}
