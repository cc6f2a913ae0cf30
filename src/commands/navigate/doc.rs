//! `gosight doc`: prints the output of `go doc`, which [`Invocation::doc`] runs.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, FailureCode};
use crate::commands::{Action, CallContext, Failure};
use crate::oracle::{Invocation, SafeOverlay, Toolchain};

/// Print what `go doc` says of a package or symbol; needs no graph
#[derive(Args)]
pub struct Doc {
    /// `PKG`, `PKG.Symbol` or a symbol id
    symbol: String,
}

#[derive(Serialize)]
struct Documentation {
    text: String,
}

impl Action for Doc {
    fn run(&self, context: &CallContext) -> Result<Answer, Failure> {
        let index = context.index()?;
        let scan = index.scan();
        let (modules, target) = (index.modules(&scan), index.environment.target(&index.settings()));
        let toolchain = Toolchain::find(&index.root, &index.environment, &modules)
            .map_err(|cause| Failure::other(FailureCode::GoUnusable, cause, "run `gosight doctor`"))?;
        let (oracle, working_folder) = (index.oracle(&toolchain, &target), context.working_folder_in(&index.root).path);
        // Convert a symbol id such as `net/http::(*Client).Do` to the form that `go doc` takes.
        let query = self.symbol.replace("::", ".").replace(['(', ')', '*'], "");
        let overlay = SafeOverlay::new(&index.root, &scan, &modules);
        let text = Invocation::of(&oracle, &scan, &modules, &overlay, &working_folder)
            .and_then(|invocation| invocation.doc(&oracle, &working_folder, &query));
        let text = text.map_err(|cause| {
            Failure::other(FailureCode::DocFailed, cause, "give an import path, as in `gosight doc net/http.Client`")
        })?;
        Ok(Answer::new(Documentation { text }, |results, text| text.block(&results.text))
            .with_subject(&self.symbol, String::new()))
    }
}
