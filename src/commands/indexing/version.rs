use clap::Args;
use serde::Serialize;

use crate::commands::shared::Answer;
use crate::commands::{Action, Context, Failure};

/// Print gosight's version
#[derive(Args)]
pub struct Version {}

#[derive(Serialize)]
struct Document {
    schema_version: &'static str,
    version: &'static str,
}

impl Action for Version {
    fn run(&self, _: &Context) -> Result<Answer, Failure> {
        let document = Document { schema_version: "gograph.version.v1", version: env!("CARGO_PKG_VERSION") };
        Ok(Answer::new(document, |document, text| text.line(&format!("gosight {}", document.version))).bare())
    }
}
