//! `gosight diagram`: draws the imports between packages, modules or folders as a Mermaid flowchart.
//! [`metrics::components`] builds the import graph, and [`Diagram`] writes Mermaid's syntax.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::query_sources;
use crate::commands::shared::{Answer, FailureCode, QueryContext};
use crate::commands::{Failure, Query};
use crate::graph::metrics::{self, PackageComponent};
use crate::graph::sources::Sources;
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
    /// Draw only what is within N imports of a node that nothing imports; 0 for all
    #[arg(long, value_name = "N", default_value_t = 0)]
    max_depth: usize,
    /// Draw the packages of the standard library too
    #[arg(long)]
    include_stdlib: bool,
    /// Draw every edge, even past 500, which not every Mermaid takes
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum NodeGranularity {
    Package,
    Module,
    Folder,
    /// Two levels of folders
    Service,
    /// Files, with the packages that they import
    File,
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
    /// Drops the nodes that are more than `max_depth` imports away from every node that nothing imports.
    fn keep_top_levels(&mut self, max_depth: usize) {
        let imported: BTreeSet<_> = self.edges.iter().map(|edge| &edge.to).collect();
        let mut kept: BTreeSet<_> = self.nodes.iter().filter(|node| !imported.contains(node)).cloned().collect();
        let mut expanded = BTreeSet::new();
        for _ in 0..max_depth.min(self.nodes.len()) {
            expanded.clone_from(&kept);
            kept.extend(self.edges.iter().filter(|edge| expanded.contains(&edge.from)).map(|edge| edge.to.clone()));
        }
        self.nodes.retain(|node| kept.contains(node));
        self.edges.retain(|edge| expanded.contains(&edge.from));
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
        let top_folders = |depth| join_path(top, &rest.split('/').take(depth).collect::<Vec<_>>().join("/"));
        let name = match self.by {
            NodeGranularity::Package | NodeGranularity::File => package.folder.to_owned(),
            NodeGranularity::Folder | NodeGranularity::Service if rest.is_empty() => top.to_owned(),
            NodeGranularity::Folder => top_folders(self.depth as usize),
            NodeGranularity::Service => top_folders(2),
            NodeGranularity::Module => {
                let enclosing = modules.iter().filter(|module| relative_to(package.folder, &module.folder).is_some());
                enclosing.max_by_key(|module| module.folder.len()).map(|module| module.path.clone()).unwrap_or_default()
            }
        };
        Some(if name.is_empty() { ".".to_owned() } else { name })
    }

    /// Returns the imports between the nodes of the packages in the folder `top`.
    fn diagram(&self, ctx: &QueryContext, top: &str, sources: &Sources) -> ImportDiagram {
        let packages = metrics::components(sources);
        let named = packages.iter().filter_map(|package| Some((package.folder, self.node_name(ctx, top, package)?)));
        let node_of_folder: BTreeMap<_, _> = named.collect();
        let mut pairs_by_edge: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for site in sources.imports() {
            let (file, path) = (ctx.graph.file(site.file), &site.import.path);
            let Some(importer) = node_of_folder.get(file.folder()) else { continue };
            let from = if matches!(self.by, NodeGranularity::File) { &file.path } else { importer };
            let to = match sources.folder_of(path) {
                Some(folder) => node_of_folder.get(folder).cloned(),
                // The prefix keeps `errors` apart from a folder of that name.
                None if self.include_stdlib && sources.is_standard(path) => Some(format!("std/{path}")),
                None => None,
            };
            if let Some(to) = to
                && !file.test
                && *from != to
            {
                pairs_by_edge.entry((from.clone(), to)).or_default().insert((file.folder(), path));
            }
        }
        let ends = pairs_by_edge.keys().flat_map(|(from, to)| [from, to]);
        let nodes: BTreeSet<_> = node_of_folder.values().chain(ends).cloned().collect();
        let edges =
            pairs_by_edge.into_iter().map(|((from, to), pairs)| ImportEdge { from, to, imports: pairs.len() as u32 });
        ImportDiagram { nodes: nodes.into_iter().collect(), edges: edges.collect() }
    }
}

impl Query for DiagramCommand {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let within = self.within.as_deref().map(|folder| folder.trim_end_matches("/..."));
        let top = within.map(|folder| ctx.resolver.working_folder.resolve(folder)).unwrap_or_default();
        query_sources(ctx, |sources| {
            let mut graph = self.diagram(ctx, &top, sources);
            if graph.nodes.is_empty()
                && let Some(folder) = within
            {
                let hint = "give a folder, from where the command is typed";
                return Err(Failure::other(FailureCode::UnknownFolder, format!("no package is in `{folder}`"), hint));
            }
            if self.max_depth > 0 {
                graph.keep_top_levels(self.max_depth);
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
