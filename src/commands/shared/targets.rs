//! The flags that say which targets of dynamic calls a query follows.

use clap::{Args, ValueEnum};

use crate::graph::dispatch::TargetPolicy;

#[derive(Args)]
pub struct TargetArgs {
    /// Follow a dynamic call to every target whose type fits, and not only to those that flow there
    #[arg(long)]
    all_targets: bool,
    /// With `main`, assume that no other module imports this one
    #[arg(id = "module_roots", long = "roots", value_name = "ROOTS")]
    roots: Option<Roots>,
}

/// The code from which a module may be entered, if that is not every exported declaration.
#[derive(Clone, Copy, ValueEnum)]
pub enum Roots {
    Main,
}

impl TargetArgs {
    /// Returns the policy that the flags ask for.
    pub fn policy(&self) -> TargetPolicy {
        TargetPolicy { all_targets: self.all_targets, is_closed: self.roots.is_some() }
    }
}
