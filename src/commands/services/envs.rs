//! `gosight envs`: lists the reads of environment variables and other settings. `services::settings` finds them.

use clap::Args;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::model::count_with_noun;
use crate::render::rows::services::{setting_row, write_settings};
use crate::services::HOLE;
use crate::services::settings::{self, SettingRead};

/// List the settings that the code reads: through os, viper, `env:` tags and its own wrappers
///
/// It gives keys, and never reads a value. A part of a key that is not constant is `{?}`.
#[derive(Args)]
pub struct Envs {
    /// Keep the reads of this key, in any case
    key: Option<String>,
    #[command(flatten)]
    list: ListArgs,
}

/// Reports whether a key with parts that are not constant, such as `DB_{?}_URL`, could be `wanted` at run time. Only
/// the constant prefix and suffix are compared. Returns false for a key that is wholly constant.
fn may_match_at_run_time(key: &str, wanted: &str) -> bool {
    let (Some((prefix, _)), Some((_, suffix))) = (key.split_once(HOLE), key.rsplit_once(HOLE)) else { return false };
    wanted.starts_with(prefix) && wanted.ends_with(suffix)
}

/// Returns a note that counts the reads whose key is not constant and could be `wanted`, or `None` if there are none.
fn dynamic_keys_note(reads: &[SettingRead], wanted: &str) -> Option<String> {
    let count = reads.iter().filter(|read| may_match_at_run_time(&read.key, wanted)).count();
    if count == 0 {
        return None;
    }
    Some(format!("the key of {} is known only at run time, and may be this one", count_with_noun(count, "more read")))
}

impl Query for Envs {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        ctx.query_service(|service| {
            let (all, wanted) = (settings::all(service), self.key.as_deref().unwrap_or_default());
            let kept = all.iter().filter(|setting| self.key.is_none() || setting.key.eq_ignore_ascii_case(wanted));
            let mut rows: Vec<_> = kept.map(|setting| setting_row(service.locate(setting.place), setting)).collect();
            rows.sort_by(|a, b| (a.test, &a.extra.key, a.sort_key()).cmp(&(b.test, &b.extra.key, b.sort_key())));
            let note = self.key.as_ref().and_then(|key| dynamic_keys_note(&all, key));
            let answer = RowList::new(ctx, &self.list, rows)?
                .counted_as("setting read", "matching")
                .masking_credentials()
                .answer_with_writer(SourceLines::Hidden, write_settings)?;
            Ok(answer
                .with_subject(wanted, wanted.to_owned())
                .with_note(note)
                .with_blind_spots(service.blind_spots(settings::reads_setting)))
        })
    }
}
