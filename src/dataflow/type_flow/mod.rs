//! Finds the targets of dynamic calls by type flow: variable type analysis (VTA; Sundaresan et al., "Practical virtual
//! method call resolution for Java", 2000), as in x/tools' `go/callgraph/vta`, but composed from per-file flow graphs.
//!
//! A *node* is a variable, a field, a parameter or a result, or a *cell*: all elements of one type in one kind of
//! container. A *label* is a concrete type or a function. Labels move along the edges to a fixed point. When one gets to
//! a dynamic call, the call's arguments and results are joined to those of the target, so the call graph grows with the
//! solution. The analysis ignores the order of statements, and merges all calls of a function.
//!
//! Code that is not read, such as a dependency without `build --deps`, is a *pool*: it holds every label that it is
//! given, calls what it can, and gives labels back wherever their types fit, as in Averroes (Ali and Lhoták, 2013).
//!
//! The solver runs once for each [`FlowBasis`], and each run continues the one before. So every target has the least
//! assumption on which it flows.

mod binaries; // which labels can be in one binary with a call
mod explain; // how one label gets to one site
mod filters; // which labels fit a static type
mod instances; // the signatures that a call in generic code can have
mod pools; // unread code, clients and reflection
mod program; // joins the files' flow graphs
mod propagation; // moves sets of labels along edges
mod sites; // binds dynamic calls to their targets
mod solution; // writes the result as plain data

use self::binaries::Binaries;
use self::filters::Filters;
use self::pools::Pools;
use self::program::FlowProgram;
use self::propagation::{LabelSet, Propagation};
use self::sites::SiteState;
use crate::graph::Result;
use crate::model::{CancelToken, FlowBasis, TypeFlow};
use crate::store::Graph;

pub use self::explain::{FlowQuestion, FlowStep, explain};

/// Solves the flow graphs of all the source files of a graph.
pub fn solve(graph: &Graph, cancel: CancelToken) -> Result<TypeFlow> {
    let _span = tracing::info_span!("type_flow").entered();
    let program = FlowProgram::link(graph)?;
    let mut solver = Solver::new(&program, cancel);
    let mut stages = Vec::new();
    for basis in FlowBasis::ALL {
        solver.assume(basis)?;
        stages.push(solution::Stage::of(&solver));
    }
    Ok(solution::write(&program, &stages))
}

/// The state of solving one program. Its methods are in the files of this folder.
struct Solver<'p, 'g> {
    program: &'p FlowProgram<'g>,
    flow: Propagation,
    filters: Filters<'p, 'g>,
    binaries: Binaries<'g>,
    /// Parallel to [`FlowProgram::sites`].
    sites: Vec<SiteState>,
    pools: Pools,
    /// The weakest assumption that has been made so far.
    basis: FlowBasis,
    cancel: CancelToken<'p>,
}

impl<'p, 'g> Solver<'p, 'g> {
    fn new(program: &'p FlowProgram<'g>, cancel: CancelToken<'p>) -> Self {
        let mut filters = Filters::new(program);
        let mut flow = Propagation::default();
        for node in &program.nodes {
            let values = node.label.map_or_else(LabelSet::default, |label| LabelSet::new([label].into()));
            flow.add_node(values, node.entry_filter().and_then(|filter| filters.labels_fitting(filter)));
        }
        for &(from, to) in &program.edges {
            flow.add_edge(from, to);
        }
        let sites = program.sites.iter().map(|site| SiteState::new(site, &mut filters)).collect();
        let (pools, binaries) = (Pools::new(&mut flow), Binaries::new(program));
        let mut solver = Self { program, flow, filters, binaries, sites, pools, basis: FlowBasis::Traced, cancel };
        solver.connect_unread_code();
        solver
    }

    /// Adds the flows that `basis` allows, and continues to the fixed point. The bases must come in ascending order.
    fn assume(&mut self, basis: FlowBasis) -> Result<()> {
        let _span = tracing::debug_span!("fixed_point", ?basis).entered();
        self.basis = basis;
        self.binaries.assume(self.program, basis, self.cancel)?;
        self.sites.iter_mut().for_each(SiteState::forget_seen_labels);
        match basis {
            FlowBasis::Traced => {}
            FlowBasis::Unread => self.open_pools(),
            FlowBasis::Client => self.admit_clients(),
        }
        loop {
            self.flow.propagate(self.cancel)?;
            let has_new_receivers = self.bind_sites();
            if basis != FlowBasis::Traced {
                self.use_pooled_labels();
            }
            if !has_new_receivers && self.flow.is_settled() {
                return Ok(());
            }
        }
    }
}
