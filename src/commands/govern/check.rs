use clap::Args;

use super::findings::Found;
use super::rules::{Tree, bindings, changes, datalog, layers, measures, since};
use super::trial::{Named, Output, Trial};
use crate::commands::shared::{Answer, Reader, Since};
use crate::commands::{Failure, Query};
use crate::model::Level;
use crate::repo::config::Config;

const BINDINGS: Named = ("bindings", "A saved binding that does not hold");
const DATALOG: Named = ("datalog", "A row that saved Datalog rules derive");
const COMPLEXITY: Named = ("complexity", "A function with too many branches");
const ARITY: Named = ("arity", "A function with too many parameters");
const BREAKING_API: Named = ("breaking_api", "A change that breaks the clients of an exported API");
const UNTESTED_EXPORTS: Named = ("untested_exports", "A changed exported function that no test reaches");
const UNTESTED_ROUTES: Named = ("untested_routes", "A new or changed route whose handler no test reaches");
const NEW_ORPHANS: Named = ("new_orphans", "A function that nothing reaches any more");
const NEW_GLOBALS: Named = ("new_globals", "A new package-level variable");

/// Apply the rules of gosight.toml: layers, saved bindings and Datalog, complexity, arity, and what a change brings
///
/// With --since or --uncommitted it reports only what the change brought, and adds breaking API, changed exports and routes without a test, new dead code and new globals. Exits 0 if no finding is an error, 1 if one is, and 2 if it cannot tell.
#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    output: Output,
}

impl Query for Check {
    const JUDGES: bool = true;

    fn run(&self, reader: &Reader) -> Result<Answer, Failure> {
        let (mut trial, tree, config) = (Trial::new(reader)?, Tree::current(reader), Config::read(&reader.index.root)?);
        let (levels, mut saved) = (config.checks(), config.bindings()?);
        if let Some(folder) = config.misplaced(reader.graph.catalog.modules.iter().map(|module| &*module.folder)) {
            let message = format!("the root has no gosight.toml, and the one in {folder} would not be applied");
            return Err(Failure::other(
                "config_misplaced",
                message,
                format!("run `gosight -C {folder} check`, or move it"),
            ));
        }
        let older = self.since.is_given().then(|| self.since.older(reader)).transpose()?;
        let before = older.as_ref().map(|older| Tree::older(reader, older));
        let trees = (&tree, before.as_ref());

        if let Some((boundaries, file)) =
            (levels.boundaries != Level::Off).then(|| config.boundaries()).transpose()?.flatten()
        {
            trial.notes = layers::vet(&tree, &boundaries, &file)?;
            trial.apply(layers::RULE, levels.boundaries, || since(trees, |tree| layers::broken(tree, &boundaries)))?;
        }
        saved.retain(|saved| saved.level != Some(Level::Off));
        trial.apply(BINDINGS, if saved.is_empty() { Level::Off } else { levels.bindings }, || {
            let mut all = Found::default();
            for saved in &saved {
                all.add(since(trees, |tree| bindings::broken(tree, saved, &config.file))?);
            }
            Ok(all)
        })?;
        let programs: Vec<_> = config.datalog().iter().filter(|saved| saved.level != Some(Level::Off)).collect();
        trial.apply(DATALOG, if programs.is_empty() { Level::Off } else { levels.datalog }, || {
            let mut all = Found::default();
            for saved in programs {
                all.add(since(trees, |tree| datalog::broken(tree, saved, &config))?);
            }
            Ok(all)
        })?;
        trial.apply(COMPLEXITY, levels.complexity, || {
            since(trees, |tree| measures::complexity(tree, levels.max_complexity))
        })?;
        trial.apply(ARITY, levels.arity, || since(trees, |tree| measures::arity(tree, levels.max_arity)))?;

        let Some(older) = &older else {
            trial.notes.push("the rules about a change need --since REF or --uncommitted".to_owned());
            return trial.conclude(&self.output, String::new());
        };
        trial.apply(BREAKING_API, levels.breaking_api, || changes::breaking_api(reader, older))?;
        trial.apply(UNTESTED_EXPORTS, levels.untested_exports, || changes::untested_exports(reader, older))?;
        trial.apply(UNTESTED_ROUTES, levels.untested_routes, || changes::untested_routes(reader, older, &config))?;
        trial.apply(NEW_ORPHANS, levels.new_orphans, || since(trees, changes::dead_code))?;
        trial.apply(NEW_GLOBALS, levels.new_globals, || since(trees, changes::globals))?;
        trial.conclude(&self.output, older.name.clone())
    }
}
