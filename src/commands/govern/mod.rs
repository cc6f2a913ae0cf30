//! The commands that enforce rules in CI. Each gives a verdict: pass, fail or "cannot evaluate".

mod boundaries; // imports against the architectural layers
mod check; // the rules of gosight.toml
mod gate; // limits on metrics
mod validate; // one claim about the code
mod verdict; // renders the report of `boundaries`, `check` and `gate`

pub use boundaries::Boundaries;
pub use check::Check;
pub use gate::Gate;
pub use validate::Validate;

use serde::Serialize;

use super::Failure;
use super::shared::{Answer, EditableConfig, FailureCode, QueryContext};
use crate::render::Headline;
use crate::repo::config::{self, ConfigFile};

/// The text that was added to a configuration file.
#[derive(Serialize)]
struct WrittenSection {
    file: &'static str,
    text: String,
}

/// Appends the TOML text `section` to gosight.toml. `what` names its settings in messages, such as "layers".
///
/// Fails if `existing` is `Some`: it is the configuration file that has these settings already.
fn add_section(
    ctx: &QueryContext,
    what: &str,
    existing: Option<ConfigFile>,
    section: String,
) -> Result<Answer, Failure> {
    if let Some(ConfigFile { name, .. }) = existing {
        let message = format!("{name} has the {what} already");
        return Err(Failure::other(
            FailureCode::ConfigExists,
            message,
            "edit them there, or delete them to start again",
        ));
    }
    if ctx.project.is_view {
        return Err(Failure::Usage("settings are made from the working tree, not from a view".to_owned()));
    }
    let file = EditableConfig::read(ctx.project.index.root.path(), config::NAME)?;
    let before = file.normalized_text();
    let separator = if before.trim().is_empty() { "" } else { "\n" };
    file.write(&format!("{before}{separator}{section}"))?;
    let answer =
        Answer::new(WrittenSection { file: config::NAME, text: section }, |written, text| text.block(&written.text));
    Ok(answer.headline(Headline::sentence(format!("wrote today's {what} to {}", config::NAME), "", "")))
}
