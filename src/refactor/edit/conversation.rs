//! Has the Go helper make a refactoring, and answers its questions from the graphs of all platforms.
//!
//! The helper has the typed syntax trees, and gosight knows where to look. The answers come from the same queries that
//! a plan is made from, so an edit and a plan agree on what must change.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::protocol::{
    Coupling, FileInfo, FixedMember, FolderOn, HelperResult, Location, Message, Module, Request, RequestWithTree, Tree,
};
use crate::index::{self, FolderSet, Index, in_own_thread_pool};
use crate::model::{BuildTarget, ResolutionRule, SymbolId};
use crate::oracle::{Editor, EditorPlans, ExportSpec, UnitSpec};
use crate::refactor::context::{RefactorContext, RequiredFacts};
use crate::refactor::platform_graphs::PlanLocation;
use crate::refactor::platform_graphs::coupled_members::CoupledMembers;
use crate::refactor::{Error, Result};

/// One run of the helper.
struct Conversation<'a, 'g> {
    context: &'a mut RefactorContext<'g>,
    editor: Editor<'g>,
    /// The plans whose export data is known so far, starting with that of the project's graph.
    plans: EditorPlans,
}

/// Returns the edits and remarks of a refactoring. They have not been type-checked.
pub fn run_helper(context: &mut RefactorContext, request: &Request) -> Result<HelperResult> {
    let _span = tracing::info_span!("edit", kind = request.kind).entered();
    let graph = context.project.graph();
    let editor = context.project.index.start_editor(&graph.catalog.target)?;
    let mut plans = EditorPlans::default();
    plans.add(Index::checked_plan_of(graph)?, &context.project.index.cache);
    let mut conversation = Conversation { context, editor, plans };
    conversation.send(&RequestWithTree { request, tree: describe_tree(conversation.context)? })?;
    let result = conversation.answer_until_result()?;
    match *result {
        HelperResult { usage: Some(message), .. } => Err(Error::Usage(message)),
        HelperResult { changed_file: Some(path), .. } => Err(index::Error::SourceChanged(path).into()),
        HelperResult { failure: Some(cause), .. } => Err(index::Error::Internal(cause).into()),
        result => Ok(result),
    }
}

fn describe_tree<'a>(context: &'a RefactorContext) -> Result<Tree<'a>> {
    let (index, catalog) = (&context.project.index, &context.project.graph().catalog);
    let mut files = Vec::new();
    for file in &context.source_set.files {
        files.push(FileInfo {
            path: &file.path,
            content_path: index.content_path(&catalog.target, &file.path)?,
            digest: index.files().entry(&file.path).and_then(|entry| entry.digest()),
            package_name: &file.header.package,
            imports: &file.header.imports,
            targets: file.targets.iter().collect(),
            is_generated: file.header.generated,
        });
    }
    let named_packages = catalog.packages.iter().filter(|package| !package.name.is_empty());
    Ok(Tree {
        root: index.root.path(),
        goroot: index.goroot()?,
        targets: context.source_set.platforms.targets.iter().map(BuildTarget::to_string).collect(),
        modules: catalog.modules.iter().map(|module| Module { folder: &module.folder, path: &module.path }).collect(),
        files,
        package_names: named_packages.map(|package| (&*package.id, package.name.as_str())).collect(),
    })
}

impl From<PlanLocation> for Location {
    fn from(PlanLocation { path, pos, rule, .. }: PlanLocation) -> Self {
        Self { file: path, line: pos.line, column: pos.column, is_guess: rule == ResolutionRule::SyntaxName }
    }
}

impl From<CoupledMembers> for Coupling {
    fn from(coupled: CoupledMembers) -> Self {
        let fixed = coupled.in_dependencies.into_iter();
        Self {
            members: coupled.members.into_keys().collect(),
            fixed: fixed.map(|edge| FixedMember { member: edge.member, location: edge.location.into() }).collect(),
        }
    }
}

impl Conversation<'_, '_> {
    fn send(&self, message: &impl Serialize) -> Result<()> {
        Ok(self.editor.send(message).map_err(index::Error::Internal)?)
    }

    fn answer_until_result(&mut self) -> Result<Box<HelperResult>> {
        loop {
            let message = self.editor.receive();
            if self.context.project.index.cancel_token().is_cancelled() {
                return Err(index::Error::Cancelled.into());
            }
            let answer = match message.map_err(index::Error::NoChecker)? {
                Message::Result(result) => return Ok(result),
                Message::Declarations(ids) => serde_json::to_value(self.declarations(&ids)?),
                Message::References(ids) => serde_json::to_value(self.references(&ids)?),
                Message::Coupled(ids) => {
                    serde_json::to_value(Vec::from_iter(self.context.couplings(&ids)?.into_iter().map(Coupling::from)))
                }
                Message::Units(folders) => serde_json::to_value(self.units(&folders)?),
                Message::Export { folder, target, path } => serde_json::to_value(self.export(&folder, target, &path)?),
                Message::OtherFiles(endings) => serde_json::to_value(self.other_files(&endings)),
                Message::FilesBelow(folder) => {
                    serde_json::to_value(Vec::from_iter(self.context.project.index.root.files_below(&folder)))
                }
            };
            self.send(&answer.map_err(|error| index::Error::Internal(error.to_string()))?)?;
        }
    }

    fn declarations(&mut self, ids: &[SymbolId]) -> Result<Vec<Vec<Location>>> {
        let _span = tracing::debug_span!("declarations", count = ids.len()).entered();
        self.context.load_other_platforms(ids, RequiredFacts::Mentions)?;
        let graphs = self.context.graphs();
        ids.iter().map(|id| Ok(graphs.declarations(id)?.into_iter().map(Location::from).collect())).collect()
    }

    fn references(&mut self, ids: &[SymbolId]) -> Result<Vec<Vec<Location>>> {
        let _span = tracing::debug_span!("references", count = ids.len()).entered();
        self.context.load_other_platforms(ids, RequiredFacts::Mentions)?;
        let graphs = self.context.graphs();
        let locations = |id| Ok(graphs.references(id)?.found.into_iter().map(|found| found.location.into()).collect());
        ids.iter().map(locations).collect()
    }

    /// Returns the files under the root that have one of `endings` and are not among the Go files that get built.
    fn other_files(&self, endings: &[String]) -> Vec<String> {
        let mut paths = self.context.project.checkout_files().to_vec();
        paths.retain(|path| endings.iter().any(|ending| path.ends_with(ending)));
        paths.retain(|path| !path.starts_with("../") && self.context.source_set.file(path).is_none());
        paths
    }

    fn target(&self, index: usize) -> Result<&BuildTarget> {
        let target = self.context.source_set.platforms.targets.get(index);
        Ok(target.ok_or_else(|| index::Error::Internal(format!("the helper asks for target {index}")))?)
    }

    fn units(&mut self, folders: &[FolderOn]) -> Result<Vec<Vec<UnitSpec>>> {
        let _span = tracing::debug_span!("units", count = folders.len()).entered();
        let mut missing = BTreeMap::<usize, FolderSet>::new();
        for FolderOn { folder, target } in folders {
            if !self.plans.has_folder(folder, self.target(*target)?) {
                missing.entry(*target).or_default().insert(folder.clone());
            }
        }
        let (index, project_graph) = (&self.context.project.index, self.context.project.graph());
        let (context, targets) = (&*self.context, &self.context.source_set.platforms.targets);
        let plan = |(&target, scope): (&usize, &FolderSet)| {
            if let Some(graph) = context.graph_with_folders(target, scope) {
                return Index::checked_plan_of(graph);
            }
            index.checked_plan(project_graph, &targets[target], scope)
        };
        if !missing.is_empty() {
            let plans: std::result::Result<Vec<_>, _> = in_own_thread_pool(|| missing.par_iter().map(plan).collect());
            for plan in plans? {
                self.plans.add(plan, &index.cache);
            }
        }
        let specs = |wanted: &FolderOn| self.plans.unit_specs(&wanted.folder, &targets[wanted.target]);
        Ok(folders.iter().map(specs).collect())
    }

    fn export(&mut self, module_folder: &str, target: usize, import_path: &str) -> Result<ExportSpec> {
        let (project, target) = (self.context.project, self.target(target)?.clone());
        if let Some(spec) = self.plans.export_spec(import_path, &target) {
            return Ok(spec);
        }
        let plan = project.index.plan_that_imports(project.graph(), &target, module_folder, import_path)?;
        self.plans.add(plan, &project.index.cache);
        Ok(self.plans.export_spec(import_path, &target).unwrap_or_default())
    }
}
