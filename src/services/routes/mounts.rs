//! Finds how requests get to a router: through which other routers, under which prefix, and from which server.

use super::dialect::Dialect;
use super::dispatch::Selector;
use super::handlers::{self, HandlerTarget};
use super::middleware::Chain;
use super::router::{Router, join};
use super::timeline::Event;
use crate::dataflow::Occurrence;
use crate::dataflow::backward::Derivation;
use crate::model::{Budget, Op, ResolutionRule, SymbolId};
use crate::services::Service;
use crate::services::libraries::{Join, LibraryRole};
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;

/// A router that is the handler of another router, or of a server.
pub struct Mount {
    pub place: Occurrence,
    /// The requests that the parent passes on. `None` for a server, which passes on all.
    pub parent: Option<Selector>,
    pub child: Router,
    /// The prefix that the parent tells the child to skip. `None` unless a call such as chi's `Mount` joins two routers
    /// of one library.
    pub routed_prefix: Option<String>,
    /// The prefix that `http.StripPrefix` removes from the URL between the parent and the child.
    pub stripped_prefix: String,
    /// The middleware that is wrapped around the child.
    pub middleware: Chain,
}

impl Mount {
    /// Returns the mount of `child` at a path of another router of its library.
    pub fn routed(
        solver: &BackwardSolver,
        site: &LibraryCall,
        parent: &Router,
        path: &str,
        child: Router,
        derivation: &Derivation,
    ) -> Self {
        let parent = parent.clone().with_call_stacks(solver, derivation);
        let event = Event::of(solver, solver.root, derivation);
        Self {
            place: site.place.weakened(derivation.rule),
            parent: Some(Selector::subtree(parent, Dialect::of(site), event, path)),
            child: child.with_call_stacks(solver, derivation),
            routed_prefix: Some(path.to_owned()),
            stripped_prefix: String::new(),
            middleware: Chain::new(),
        }
    }
}

/// Returns a mount for each router that a server is given, by a call such as `http.ListenAndServe` or in an `http.Server`.
pub fn of_servers(service: &Service) -> Vec<Mount> {
    let sites = service.library_calls(|role| matches!(role, LibraryRole::Serves(_)));
    service.preload(sites.iter().map(|site| site.place.file));
    let calls = sites.iter().filter_map(|site| match site.entry.role {
        LibraryRole::Serves(handler) => Some((service.call_node(site)?, handler.number())),
        _ => None,
    });
    let fields = service.references_to(&SymbolId::new("net/http", "Server.Handler"));
    let stores = fields.iter().filter(|&&node| service.op(node) == Op::StoreField).map(|&store| (store, 1));
    let mut mounts = Vec::new();
    for (node, operand) in calls.chain(stores) {
        let mut solver = BackwardSolver::new(service, node);
        let handler = solver.operand(solver.root, operand);
        for (resolved, derivation) in handlers::of_server(&mut solver, handler) {
            let HandlerTarget::Router(child) = resolved.target else { continue };
            // Without a prefix, the route exists whether or not this is its server.
            let rule = if resolved.stripped_prefix.is_empty() { ResolutionRule::Static } else { derivation.rule };
            mounts.push(Mount {
                place: Occurrence { rule, ..service.occurrence_of(node) },
                parent: None,
                child: child.with_call_stacks(&solver, &derivation),
                routed_prefix: None,
                stripped_prefix: resolved.stripped_prefix,
                middleware: resolved.middleware,
            });
        }
    }
    mounts
}

/// One chain of mounts above a router, and their combined effect.
#[derive(Clone, Default)]
pub struct Placement<'m> {
    /// The mounts, the outermost first, each with the prefix of its parent's paths.
    pub mounts: Vec<(&'m Mount, String)>,
    /// The part of a request's path that precedes the router's own patterns.
    pub routed_prefix: String,
    /// The part of the path that has been removed from the URL itself.
    stripped: String,
    /// The outermost router may have a further prefix that could not be determined.
    pub has_open_prefix: bool,
    /// How the least certain of the mounts was resolved.
    pub rule: ResolutionRule,
}

impl<'m> Placement<'m> {
    /// Returns the placement of a router that is mounted in the router with this placement.
    fn below(mut self, mount: &'m Mount) -> Self {
        let stripped = join(Join::Slash, &self.stripped, mount.stripped_prefix.trim_end_matches('/'));
        let routed_prefix = match &mount.routed_prefix {
            Some(path) => join(Join::Slash, &self.routed_prefix, path),
            None => stripped.clone(),
        };
        self.mounts.push((mount, self.routed_prefix));
        Self { routed_prefix, stripped, rule: self.rule.weaker(mount.place.rule), ..self }
    }
}

/// Returns each chain of mounts that leads to a router. There is at least one, which may be empty.
pub fn placements<'m>(service: &Service, router: &Router, mounts: &[&'m Mount]) -> Vec<Placement<'m>> {
    search(service, router, mounts, &mut Vec::new(), &mut 0)
}

/// `chain` holds the indexes of the mounts on the current path, and `visited` counts all mounts followed so far.
fn search<'m>(
    service: &Service,
    router: &Router,
    mounts: &[&'m Mount],
    chain: &mut Vec<usize>,
    visited: &mut usize,
) -> Vec<Placement<'m>> {
    let top = || vec![Placement { has_open_prefix: router.has_open_prefix, ..Placement::default() }];
    let mut found = Vec::new();
    for (index, &mount) in mounts.iter().enumerate() {
        if !mount.child.is_same_router(router) || chain.contains(&index) {
            continue;
        }
        let budgets = [(Budget::RouterDepth, chain.len()), (Budget::RouterPrefixes, *visited)];
        if let Some((budget, _)) = budgets.into_iter().find(|(budget, used)| *used >= budget.limit()) {
            service.record_exhausted(budget, mount.place.file, mount.place.pos.line);
            continue;
        }
        *visited += 1;
        chain.push(index);
        let outer = match &mount.parent {
            Some(parent) => search(service, &parent.router, mounts, chain, visited),
            None => top(),
        };
        found.extend(outer.into_iter().map(|placement| placement.below(mount)));
        chain.pop();
    }
    if found.is_empty() { top() } else { found }
}
