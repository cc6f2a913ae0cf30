//! Decides which route serves a request, as the routers do.
//!
//! A request passes through one router, or through several if they are mounted in each other. Each is a [`Hop`], and
//! chooses among its own routes and mounts. It does not take a request back when the mounted router has no route for it.

use std::collections::BTreeMap;

use super::dialect::Dialect;
use super::mounts::Placement;
use super::pattern::{self, PathMatch};
use super::router::{GroupKind, Router, join};
use super::timeline::{Event, Timeline};
use crate::services::HOLE;
use crate::services::libraries::Join;

/// The requests that one call asks a router for.
#[derive(Clone)]
pub struct Selector {
    pub router: Router,
    pub dialect: Dialect,
    pub event: Event,
    /// The patterns, with the prefixes of groups but not of mounts.
    pub patterns: Vec<String>,
    /// Empty for every method.
    pub methods: Vec<String>,
}

/// Returns the patterns of a path and all below it.
fn subtree_patterns(path: &str) -> Vec<String> {
    vec![path.to_owned(), join(Join::Slash, path, "/"), join(Join::Slash, path, "/*")]
}

impl Selector {
    /// `is_whole` is false for a gorilla/mux route whose call has no path, so that an earlier `PathPrefix` decides.
    pub fn pattern(router: Router, dialect: Dialect, event: Event, path: &str, is_whole: bool) -> Self {
        let is_prefix = dialect == Dialect::Gorilla && !is_whole && !router.has_whole_path;
        let pattern = if is_prefix { format!("{path}{{rest:.*}}") } else { path.to_owned() };
        Self { router, dialect, event, patterns: vec![pattern], methods: Vec::new() }
    }

    pub fn subtree(router: Router, dialect: Dialect, event: Event, path: &str) -> Self {
        Self { router, dialect, event, patterns: subtree_patterns(path), methods: Vec::new() }
    }
}

/// Identifies a router that chooses between routes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RouterId {
    /// An index into [`RouterIds`].
    index: usize,
    /// The prefix of each subrouter that chi's `Route` has made, down to this one.
    subrouters: Vec<String>,
}

/// The choice that one router must make for a request to get to a route.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hop {
    pub router: RouterId,
    dialect: Dialect,
    /// The whole paths that are accepted.
    patterns: Vec<String>,
    methods: Vec<String>,
    /// The request also needs a certain host, header or query.
    is_conditional: bool,
    /// The calls that decide the position among the router's routes, the most significant first.
    order: Vec<Event>,
    /// The position among the routes that the same calls register, as from a table.
    row: usize,
    /// The paths for which echo answers 404 rather than try a less specific route: those of groups with middleware.
    reserved: Vec<String>,
}

/// Numbers the routers.
#[derive(Default)]
pub struct RouterIds(Vec<Router>);

impl RouterIds {
    fn id(&mut self, router: &Router) -> RouterId {
        let index = self.0.iter().position(|known| known.is_same_router(router)).unwrap_or(self.0.len());
        if index == self.0.len() {
            self.0.push(router.clone());
        }
        RouterId { index, subrouters: Vec::new() }
    }

    /// Returns the hops from the outermost router to a route. `reserved` holds prefixes, as for [`Hop::reserved`].
    pub fn hops(&mut self, placement: &Placement, route: &Selector, row: usize, reserved: &[&str]) -> Vec<Hop> {
        let mut hops: Vec<Hop> = Vec::new();
        let mut is_inlined = false;
        for (mount, prefix) in &placement.mounts {
            let Some(parent) = &mount.parent else { continue };
            self.extend(&mut hops, parent, prefix, is_inlined);
            if let Some(hop) = hops.last_mut()
                && hop.patterns.iter().any(|pattern| pattern.starts_with(HOLE))
            {
                // A mount at an unknown path may get any request.
                (hop.patterns, hop.is_conditional) = (vec![hop.dialect.catch_all().to_owned()], true);
            }
            // fiber copies the routes of a mounted application into its own list.
            is_inlined = parent.dialect.is_fiber() && mount.routed_prefix.is_some();
        }
        self.extend(&mut hops, route, &placement.routed_prefix, is_inlined);
        if let Some(last) = hops.last_mut() {
            let whole = reserved.iter().map(|prefix| join(Join::Slash, &placement.routed_prefix, prefix));
            last.reserved = whole.flat_map(|prefix| subtree_patterns(&prefix)).collect();
            last.row = row;
        }
        hops
    }

    fn extend(&mut self, hops: &mut Vec<Hop>, selector: &Selector, prefix: &str, is_inlined: bool) {
        let Selector { router, dialect, event, patterns, methods } = selector;
        let mut hop = Hop {
            router: self.id(router),
            dialect: *dialect,
            patterns: Vec::new(),
            methods: Vec::new(),
            is_conditional: router.is_conditional || patterns.iter().any(|pattern| pattern::has_host(pattern)),
            order: Vec::new(),
            row: 0,
            reserved: Vec::new(),
        };
        if is_inlined && let Some(mount) = hops.pop() {
            (hop.router, hop.order) = (mount.router, mount.order);
        }
        // chi gives a mounted router the path "/" for a request that ends at the mount.
        let mut root = prefix.to_owned();
        let whole = |patterns: &[String], root: &str| {
            let mut whole: Vec<_> = patterns.iter().map(|pattern| join(Join::Slash, prefix, pattern)).collect();
            if *dialect == Dialect::Chi && !root.is_empty() && whole.contains(&format!("{root}/")) {
                whole.push(root.to_owned());
            }
            whole
        };
        for group in &router.groups {
            if group.kind == GroupKind::Subrouter {
                let patterns = whole(&subtree_patterns(&group.prefix), &root);
                hops.push(Hop { patterns, order: vec![group.creation.event.clone()], ..hop.clone() });
                hop.router.subrouters.push(group.prefix.clone());
                if group.prefix != format!("{}/", root.strip_prefix(prefix).unwrap_or_default()) {
                    root = join(Join::Slash, prefix, &group.prefix);
                }
            } else if *dialect == Dialect::Gorilla {
                hop.order.push(group.creation.event.clone());
            }
        }
        hop.order.push(event.clone());
        hops.push(Hop { patterns: whole(patterns, &root), methods: methods.clone(), ..hop });
    }
}

/// A request, whose method is `None` if any will do.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub method: Option<&'a str>,
    pub path: &'a str,
}

/// The hops that remain on the way to a route, and the route's index.
pub type Way<'r> = (&'r [Hop], usize);

/// How a hop accepts a method, from the weakest claim to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MethodFit {
    Unknown,
    Any,
    HeadByGet,
    Named,
}

/// A hop that accepts a request.
struct Candidate<'r> {
    hop: &'r Hop,
    path: PathMatch,
    method: MethodFit,
}

impl Hop {
    fn method_fit(&self, method: Option<&str>) -> Option<MethodFit> {
        let has = |name: &str| self.methods.iter().any(|method| method == name);
        match method {
            _ if self.methods.is_empty() => Some(MethodFit::Any),
            None => Some(MethodFit::Named),
            Some(method) if has(method) => Some(MethodFit::Named),
            Some("HEAD") if has("GET") && self.dialect.serves_head_with_get() => Some(MethodFit::HeadByGet),
            _ if has(HOLE) => Some(MethodFit::Unknown),
            _ => None,
        }
    }

    /// `siblings` are all the ways through this hop's router.
    fn path_fit(&self, path: &str, siblings: &[Way]) -> Option<PathMatch> {
        let fit = |route: &String| {
            let found = pattern::match_exactly(self.dialect, route, path);
            if found.is_some() || !self.dialect.is_echo() {
                return found;
            }
            // In echo, a last parameter also takes the segments after it, unless another route continues from there.
            let found = pattern::match_with_greedy_end(self.dialect, route, path)?;
            let mut others = siblings.iter().flat_map(|(hops, _)| hops[0].patterns.iter().chain(&hops[0].reserved));
            if others.any(|other| pattern::continues(self.dialect, other, route)) { None } else { Some(found) }
        };
        self.patterns.iter().filter_map(fit).max_by_key(PathMatch::specificity)
    }

    /// Reports whether this hop is sure to be registered, and before or after another, as `is_before` says.
    fn is_registered(&self, timeline: &Timeline, is_before: bool, other: &Self) -> bool {
        let Some((own, others)) = self.order.iter().zip(&other.order).find(|(a, b)| !a.may_be(b)) else {
            return self.row != other.row && (self.row < other.row) == is_before && self.patterns != other.patterns;
        };
        let timing = timeline.timing(own, others);
        if is_before { timing.always_precedes } else { timing.always_runs && timing.never_precedes }
    }
}

impl Candidate<'_> {
    /// Reports whether the router is sure to prefer this candidate to another.
    fn beats(&self, timeline: &Timeline, other: &Self, request: Request) -> bool {
        let (hop, dialect) = (self.hop, self.hop.dialect);
        let covers_methods = request.method.is_some() || hop.methods.is_empty() || hop.methods == other.hop.methods;
        if !self.path.is_sure || hop.is_conditional || self.method == MethodFit::Unknown || !covers_methods {
            return false;
        }
        if dialect.takes_first_match() {
            return hop.is_registered(timeline, true, other.hop);
        }
        match self.path.specificity().cmp(&other.path.specificity()) {
            std::cmp::Ordering::Equal if dialect.replaces_routes() => hop.is_registered(timeline, false, other.hop),
            std::cmp::Ordering::Equal => self.method > other.method,
            ordering => ordering.is_gt(),
        }
    }
}

/// Returns the candidates that one router may choose.
fn choose<'r>(timeline: &Timeline, ways: &[Way<'r>], request: Request) -> Vec<Candidate<'r>> {
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut reserved = None;
    for (hops, _) in ways {
        let hop = &hops[0];
        let claims = hop.reserved.iter().filter_map(|path| pattern::match_exactly(hop.dialect, path, request.path));
        reserved = reserved.max(claims.filter(|fit| fit.is_sure).map(|fit| fit.specificity()).max());
        if !candidates.iter().any(|known| known.hop == hop)
            && let Some(method) = hop.method_fit(request.method)
            && let Some(path) = hop.path_fit(request.path, ways)
        {
            candidates.push(Candidate { hop, path, method });
        }
    }
    candidates.retain(|candidate| Some(candidate.path.specificity()) >= reserved);
    let is_beaten = |candidate: &Candidate| {
        candidates.iter().any(|other| other.hop != candidate.hop && other.beats(timeline, candidate, request))
    };
    let mut beaten = candidates.iter().map(is_beaten).collect::<Vec<_>>().into_iter();
    candidates.retain(|_| beaten.next() == Some(false));
    candidates
}

/// Returns the index of each route that may serve a request, with how its path matches.
pub fn serving(timeline: &Timeline, ways: &[Way], request: Request) -> Vec<(usize, PathMatch)> {
    let mut by_router: BTreeMap<_, Vec<Way>> = BTreeMap::new();
    for &(hops, route) in ways {
        by_router.entry(&hops[0].router).or_default().push((hops, route));
    }
    let with_slash = format!("{}/", request.path);
    let mut found = Vec::new();
    for ways in by_router.values() {
        let (mut request, mut chosen) = (request, choose(timeline, ways, request));
        // A ServeMux redirects `/tree` to the pattern `/tree/`, unless another pattern matches all of `/tree`.
        if ways[0].0[0].dialect == Dialect::ServeMux && !chosen.iter().any(|candidate| candidate.path.is_whole) {
            let redirected = Request { path: &with_slash, ..request };
            let targets = choose(timeline, ways, redirected);
            if targets.iter().any(|candidate| candidate.path.is_whole) {
                (request, chosen) = (redirected, targets);
            }
        }
        let mut deeper = Vec::new();
        for &(hops, route) in ways {
            match chosen.iter().find(|candidate| *candidate.hop == hops[0]) {
                Some(candidate) if hops.len() == 1 => found.push((route, candidate.path.clone())),
                Some(_) => deeper.push((&hops[1..], route)),
                None => {}
            }
        }
        found.extend(serving(timeline, &deeper, request));
    }
    found
}
