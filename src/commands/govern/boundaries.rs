//! `gosight boundaries`: checks imports against the configured layers, or with `--create` writes a first set of layers.
//!
//! `rules::boundaries` does the check, and `rules::starting_point` derives the layers from the current imports.

use clap::Args;

use super::verdict::{VerdictArgs, Wording};
use crate::commands::shared::{Answer, QueryContext, Since};
use crate::commands::{Failure, Query};
use crate::model::Layer;
use crate::repo::config::Config;
use crate::rules;

const WORDING: Wording = Wording { holds: "keeps to the layers", fails: "breaks the layers", judges_change: true };

/// List the imports that break the layers, on any platform
///
/// The layers are in gosight.toml, or else in gograph's boundaries.json. Exits 0 if there is none, 1 if there are some, and 2 if it cannot tell.
#[derive(Args)]
pub struct Boundaries {
    /// Write today's imports between top-level folders to gosight.toml, as the layers to start from
    #[arg(long, conflicts_with_all = ["uncommitted", "since", "format", "config"])]
    create: bool,
    /// With --create, make a layer of each folder this many names deep
    #[arg(long, value_name = "N", requires = "create", value_parser = clap::value_parser!(u8).range(1..))]
    depth: Option<u8>,
    /// Take the layers from this file in the repository, which is like gosight.toml or gograph's boundaries.json
    #[arg(long, value_name = "FILE")]
    config: Option<Option<String>>,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    output: VerdictArgs,
}

/// Returns the `[boundaries]` section of gosight.toml that declares `layers`.
fn boundaries_toml(layers: &[Layer]) -> String {
    let mut text = String::from(
        "[boundaries]\n\
         # Remove this to make each layer list the other modules that it may import.\n\
         any_dependency = true\n",
    );
    for layer in layers {
        let array = |names: &[String]| toml_edit::Array::from_iter(names).to_string();
        text += &format!(
            "\n[[boundaries.layers]]\nname = {}\npackages = {}\nmay_import = {}\n",
            toml_edit::Value::from(&layer.name),
            array(&layer.packages),
            array(&layer.may_import)
        );
        if !layer.tests_may_import.is_empty() {
            text += &format!("tests_may_import = {}\n", array(&layer.tests_may_import));
        }
    }
    text
}

impl Query for Boundaries {
    const EXITS_WITH_VERDICT: bool = true;

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        if self.create {
            let existing = ctx.project.config()?.boundaries()?.map(|(_, file)| file);
            let layers = rules::starting_point::layers(ctx.project, self.depth.unwrap_or(1).into())?;
            return super::add_section(ctx, "layers", existing, boundaries_toml(&layers));
        }
        let named = self.config.clone().flatten().map(|typed| ctx.config_path(&typed));
        let config = Config::for_boundaries(&ctx.project.index.root, named.as_deref())?;
        let baseline = self.since.baseline_if_given(ctx)?;
        self.output.answer(ctx, rules::boundaries(ctx.project, &config, baseline.as_ref())?, &WORDING)
    }
}
