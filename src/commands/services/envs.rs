//! `gosight envs`: lists the reads of environment variables and other settings, with the files that set them.
//! `project::settings` compares the two.

use std::collections::BTreeSet;

use clap::Args;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::model::{count_with_noun, json_name};
use crate::project::settings::{Assignment, SettingUsage, Settings};
use crate::render::rows::services::{setting_usage_row, unread_setting_row, write_settings};
use crate::render::{Headline, amount, list_sentence};
use crate::services::HOLE;
use crate::services::settings::{self, may_be};

/// List the settings that the code reads, and the files that set them
///
/// It finds reads through os, viper, struct tags and the code's own wrappers, and compares them with .env files, compose
/// files, Kubernetes manifests, Dockerfiles and viper's files. It gives keys, and never shows a value. A part of a key
/// that is not constant is `{?}`.
#[derive(Args)]
pub struct Envs {
    /// Keep the reads of this key, in any case
    key: Option<String>,
    /// Keep the reads of keys that have no default and that no file sets
    #[arg(long, conflicts_with = "unread")]
    unset: bool,
    /// List instead the keys that a file sets and that the code does not read
    #[arg(long)]
    unread: bool,
    #[command(flatten)]
    list: ListArgs,
}

impl Envs {
    fn is_wanted(&self, name: &str) -> bool {
        self.key.as_ref().is_none_or(|key| key.eq_ignore_ascii_case(name))
    }

    /// Returns a note that counts the reads whose key is not constant, and so may be one that the answer says nothing
    /// reads.
    fn dynamic_keys_note(&self, found: &Settings, has_unread: bool) -> Option<String> {
        let dynamic = found.usages.iter().map(|usage| &usage.read.key).filter(|key| key.contains(HOLE));
        let (count, what) = match &self.key {
            Some(wanted) => (dynamic.filter(|key| may_be(key, wanted)).count(), "this one"),
            None if has_unread => (dynamic.filter(|key| *key == HOLE).count(), "one that seems not to be read"),
            None => return None,
        };
        if count == 0 {
            return None;
        }
        Some(format!("the key of {} is known only at run time, and may be {what}", count_with_noun(count, "more read")))
    }

    fn list_unread(&self, ctx: &QueryContext, found: &Settings, unread: &[&Assignment]) -> Result<Answer, Failure> {
        let mut list = RowList::new(ctx, &self.list, unread.iter().map(|line| unread_setting_row(line)).collect())?;
        let count = amount(list.rows.len(), "line");
        list.headline =
            Headline::sentence(format!("found {count} setting a key that the code does not read"), "for", "");
        let others = found.of_other_programs.iter().map(|first| format!("{}:{}", first.file, first.line));
        let others = list_sentence("the settings that start at these lines are taken for other programs'", others);
        let answer = list.answer_with_writer(SourceLines::Hidden, |rows, text| {
            text.table(
                rows.iter().map(|row| vec![row.extra.key.clone(), json_name(&row.extra.set_by), row.file_and_line()]),
            );
        })?;
        Ok(answer.with_note(others).with_note(caveat(unread)))
    }
}

fn caveat(unread: &[&Assignment]) -> Option<String> {
    if unread.is_empty() { None } else { Some("a dependency may read a key that the code does not".to_owned()) }
}

/// Returns the words that the headline gets for the keys on which the code and the files disagree.
fn disagreements(unset_count: usize, unread_count: usize) -> String {
    let mut words = String::new();
    if unset_count > 0 {
        words += &format!("; {} set in no file", count_with_noun(unset_count, "key"));
    }
    if unread_count > 0 {
        words += &format!("; {} set but not read", count_with_noun(unread_count, "key"));
    }
    words
}

impl Query for Envs {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        ctx.query_service(|service| {
            let found = ctx.project.settings(service);
            let unread: Vec<_> = found.unread.iter().filter(|line| self.is_wanted(&line.name)).collect();
            let answer = if self.unread {
                self.list_unread(ctx, &found, &unread)?
            } else {
                let is_kept = |usage: &&SettingUsage| {
                    let mut names = usage.read.lookup.variables.iter().chain([&usage.read.key]);
                    names.any(|name| self.is_wanted(name)) && (usage.is_unset || !self.unset)
                };
                let kept: Vec<_> = found.usages.iter().filter(is_kept).collect();
                let row = |usage: &&SettingUsage| setting_usage_row(service.locate(usage.read.place), usage);
                let mut rows: Vec<_> = kept.iter().map(row).collect();
                rows.sort_by(|a, b| (a.test, &a.extra.key, a.sort_key()).cmp(&(b.test, &b.extra.key, b.sort_key())));
                let mut list =
                    RowList::new(ctx, &self.list, rows)?.counted_as("setting read", "matching").masking_credentials();

                let unset = list.rows.iter().filter(|row| row.extra.unset == Some(true) && (found.has_files || self.unset));
                let unset: BTreeSet<_> = unset.map(|row| row.extra.key.clone()).collect();
                let shown_unread = if self.unset { &[][..] } else { &unread[..] };
                let unread_count = shown_unread.iter().map(|line| &line.name).collect::<BTreeSet<_>>().len();
                list.headline = list.headline.followed_by(&disagreements(unset.len(), unread_count));
                let places = shown_unread.iter().map(|line| format!("{} ({}:{})", line.name, line.file, line.line));
                let ignored = kept.iter().filter(|usage| usage.has_ignored_variable()).map(|usage| usage.read.key.clone());
                // With `--unset`, the rows themselves are those keys.
                let noted_unset = if self.unset { BTreeSet::new() } else { unset };
                let unset_label = "set in no file, and without a known default (`--unset` lists them)";
                list.answer_with_writer(SourceLines::Hidden, write_settings)?
                    .with_note(list_sentence(unset_label, noted_unset))
                    .with_note(list_sentence("set but not read by the code (`--unread` lists them)", places))
                    .with_note(list_sentence(
                        "viper's Unmarshal ignores the variable of a key unless a file, a default or BindEnv names the key too",
                        ignored,
                    ))
            };
            let wanted = self.key.as_deref().unwrap_or_default();
            Ok(answer
                .with_subject(wanted, wanted.to_owned())
                .with_note(self.dynamic_keys_note(&found, !unread.is_empty() && !self.unset))
                .with_blind_spots(service.blind_spots(settings::reads_setting))
                .with_blind_spots(found.blind_spots.clone()))
        })
    }
}
