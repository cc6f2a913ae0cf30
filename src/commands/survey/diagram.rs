//! `gosight diagram`: draws the imports between packages, modules or folders as a Mermaid flowchart.
//! [`metrics::components`] builds the import graph, and [`Diagram`] writes Mermaid's syntax.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::query_sources;
use crate::commands::shared::{Answer, FailureCode, QueryContext};
use crate::commands::{Failure, Query};
use crate::graph::lookup::root_relative_path;
use crate::graph::metrics::{self, PackageComponent};
use crate::model::{join_path, relative_to};
use crate::render::Diagram;

/// Draw the imports between the repository's packages, modules or folders, as a Mermaid flowchart
///
/// It counts every platform, and no tests. An edge's number says how many pairs of packages it stands for.
#[derive(Args)]
pub struct DiagramCommand {
    /// Draw only what is in this folder
    #[arg(value_name = "FOLDER")]
    within: Option<String>,
    /// What a node is
    #[arg(long, alias = "group-by", value_enum, default_value_t = NodeGranularity::Package)]
    by: NodeGranularity,
    /// With `--by folder`, how many levels of folders are told apart
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    depth: u32,
    /// Draw every edge, even past 500, which not every Mermaid takes
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum NodeGranularity {
    Package,
    Module,
    Folder,
}

#[derive(Serialize)]
struct ImportEdge {
    from: String,
    to: String,
    /// The number of pairs of packages that the edge represents.
    imports: u32,
}

#[derive(Serialize)]
struct ImportDiagram {
    nodes: Vec<String>,
    edges: Vec<ImportEdge>,
}

impl ImportDiagram {
    /// Merges the packages into nodes. `node_names` has the name of each package's node, in the order of `packages`, or
    /// `None` to leave the package out.
    fn new(packages: &[PackageComponent], node_names: &[Option<String>]) -> Self {
        let mut weights: BTreeMap<_, u32> = BTreeMap::new();
        for (package, from) in packages.iter().zip(node_names) {
            let Some(from) = from else { continue };
            for to in package.imports.iter().filter_map(|&imported| node_names[imported].as_ref()) {
                if from != to {
                    *weights.entry((from, to)).or_default() += 1;
                }
            }
        }
        let nodes: BTreeSet<_> = node_names.iter().flatten().cloned().collect();
        let edges =
            weights.into_iter().map(|((from, to), imports)| ImportEdge { from: from.clone(), to: to.clone(), imports });
        Self { nodes: nodes.into_iter().collect(), edges: edges.collect() }
    }

    fn mermaid(&self) -> Diagram {
        let mut diagram = Diagram::default();
        for node in &self.nodes {
            diagram.node((node, node.clone()));
        }
        for edge in &self.edges {
            diagram.weighted_edge(&edge.from, &edge.to, edge.imports);
        }
        diagram
    }

    /// Drops the nodes with the fewest imports in and out, a twentieth at a time, until Mermaid accepts the diagram.
    fn shrink_to_mermaid_limits(&mut self) {
        let mut weights: BTreeMap<String, u32> = BTreeMap::new();
        for ImportEdge { from, to, imports } in &self.edges {
            for node in [from, to] {
                *weights.entry(node.clone()).or_default() += imports;
            }
        }
        let mut ranked = self.nodes.clone();
        ranked.sort_by_key(|node| Reverse(weights.get(node)));
        while !self.mermaid().fits_mermaid() {
            ranked.truncate(ranked.len() * 19 / 20);
            let kept: BTreeSet<_> = ranked.iter().collect();
            self.nodes.retain(|node| kept.contains(node));
            self.edges.retain(|edge| kept.contains(&edge.from) && kept.contains(&edge.to));
        }
    }
}

impl DiagramCommand {
    /// Returns the name of the node that a package belongs to, or `None` if the package is outside the folder `top`.
    fn node_name(&self, ctx: &QueryContext, top: &str, package: &PackageComponent) -> Option<String> {
        let (rest, modules) = (relative_to(package.folder, top)?, &ctx.graph.catalog.modules);
        let name = match self.by {
            NodeGranularity::Package => package.folder.to_owned(),
            NodeGranularity::Folder if rest.is_empty() => top.to_owned(),
            NodeGranularity::Folder => {
                join_path(top, &rest.split('/').take(self.depth as usize).collect::<Vec<_>>().join("/"))
            }
            NodeGranularity::Module => {
                let enclosing = modules.iter().filter(|module| relative_to(package.folder, &module.folder).is_some());
                enclosing.max_by_key(|module| module.folder.len()).map(|module| module.path.clone()).unwrap_or_default()
            }
        };
        Some(if name.is_empty() { ".".to_owned() } else { name })
    }
}

impl Query for DiagramCommand {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let within = self.within.as_deref().map(|folder| folder.trim_end_matches("/..."));
        let top = within.map(|folder| root_relative_path(&ctx.resolver.working_folder, folder)).unwrap_or_default();
        query_sources(ctx, |sources| {
            let packages = metrics::components(sources);
            let names: Vec<_> = packages.iter().map(|package| self.node_name(ctx, &top, package)).collect();
            let mut graph = ImportDiagram::new(&packages, &names);
            if graph.nodes.is_empty()
                && let Some(folder) = within
            {
                let hint = "give a folder, from where the command is typed";
                return Err(Failure::other(FailureCode::UnknownFolder, format!("no package is in `{folder}`"), hint));
            }
            let total = graph.nodes.len();
            if !self.all {
                graph.shrink_to_mermaid_limits();
            }
            let shown = graph.nodes.len();
            let mut answer = Answer { mermaid: Some(graph.mermaid().text()), ..Answer::new(graph, |_, _| {}) };
            if shown < total {
                answer.notes.push(format!(
                    "only the {shown} most connected of {total} nodes are drawn; try --by folder, a folder, or --all"
                ));
            }
            Ok(answer)
        })
    }
}
