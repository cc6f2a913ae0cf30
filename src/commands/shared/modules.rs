//! The flag that keeps the results in one Go module of a repository that has several.

use clap::Args;

use super::{Failure, FailureCode, QueryContext};
use crate::model::{FileId, base_name};

#[derive(Args)]
pub struct ModuleArg {
    /// Keep what is in the module of this path or folder
    #[arg(long)]
    module: Option<String>,
}

impl ModuleArg {
    /// Returns a function that reports whether a file is in the module, or accepts any file if the flag is not given.
    pub fn filter<'c>(&self, ctx: &'c QueryContext) -> Result<impl Fn(FileId) -> bool + use<'c>, Failure> {
        let (graph, module) = (ctx.graph, self.module.as_ref().map(|name| find_module(ctx, name)).transpose()?);
        Ok(move |file| module.is_none() || graph.package_of(file).and_then(|package| package.module) == module)
    }
}

/// Returns the index in the graph's catalog of the module whose path or folder is `name`, or else of the only one
/// whose folder has that base name.
fn find_module(ctx: &QueryContext, name: &str) -> Result<u32, Failure> {
    let modules = &ctx.graph.catalog.modules;
    let folder = ctx.resolver.working_folder.resolve(name);
    let mut index = modules.iter().position(|module| module.path == name || module.folder == folder);
    if index.is_none() && modules.iter().filter(|module| base_name(&module.folder) == name).count() == 1 {
        index = modules.iter().position(|module| base_name(&module.folder) == name);
    }
    let index = index.ok_or_else(|| {
        let paths: Vec<_> = modules.iter().map(|module| module.path.as_str()).collect();
        Failure::other(
            FailureCode::UnknownModule,
            format!("there is no module `{name}`"),
            format!("the modules are {}", paths.join(", ")),
        )
    })?;
    Ok(index as u32)
}
