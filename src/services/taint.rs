//! Taint analysis: finds where untrusted data reaches SQL text, a command, a file path or a URL.
//!
//! The library tables (`libraries/`) name the sources and sinks, and `dataflow::forward` propagates the data. Numbers,
//! booleans, errors and contexts are never tainted. The body of a dependency's function is not analysed. Unless a table
//! says otherwise, a tainted argument taints the results that are strings, lists or structs, but an argument that is
//! tainted only in a field taints none. A tainted receiver, or a function of the standard library's text-processing
//! packages, also taints pointers, interfaces, maps, channels and functions.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Service;
use super::libraries::{LibraryRole, Operand, SourceKind};
use super::requests::outbound_by_origin;
use super::service::BackwardSolver;
use crate::dataflow::Occurrence;
use crate::dataflow::backward::{Derivation, HOLE, SearchOptions};
use crate::dataflow::forward::{AccessPath, CallEffect, FlowPolicy, FlowState, ForwardSolver, Labels, Seed, StateId};
use crate::dataflow::program::NodeId;
use crate::model::{FileRole, Op, ResolutionRule, SinkKind, SymbolId, TypeClass, base_name, relative_to};

/// The packages, with those below them, whose functions pass taint on to every result that can hold it.
const TEXT_PACKAGES: [&str; 17] = [
    "archive",
    "bufio",
    "bytes",
    "cmp",
    "compress",
    "container",
    "encoding",
    "fmt",
    "io",
    "maps",
    "mime",
    "net/url",
    "path",
    "regexp",
    "slices",
    "strings",
    "text",
];
/// The functions whose results are safe to use in a URL.
const URL_ESCAPES: [&str; 3] = ["net/url::QueryEscape", "net/url::PathEscape", "net/url::(Values).Encode"];
const SHELLS: [&str; 9] = ["sh", "bash", "zsh", "dash", "ash", "cmd", "cmd.exe", "powershell", "pwsh"];
/// The operands that are tried when looking for a role's first sink: the first three arguments. A sink that starts
/// later, such as the SQL text of the function `sqlx.GetContext`, is not found in this way.
const FIRST_SINK_OPERANDS: [usize; 3] = [1, 2, 3];

/// How dangerous a flow is. The most severe variant sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    High,
    Medium,
    Low,
}

/// One step on the path from a source to a sink.
pub struct TaintStep {
    pub place: Occurrence,
    /// A verb phrase about the data, such as "is passed to f".
    pub description: String,
}

/// A flow of untrusted data to a sink. `place` is the sink.
pub struct TaintFlow {
    pub place: Occurrence,
    pub source: SourceKind,
    pub sink: SinkKind,
    pub severity: Severity,
    /// The path from the source to the sink.
    pub steps: Vec<TaintStep>,
}

/// The configured sanitizers: for each function, the kinds of sink that its results are safe for.
pub struct Sanitizers(pub FxHashMap<SymbolId, Vec<SinkKind>>);

pub fn is_source_or_sink(role: LibraryRole) -> bool {
    matches!(role, LibraryRole::Source(_) | LibraryRole::Decodes(..))
        || FIRST_SINK_OPERANDS.into_iter().any(|operand| sink_of(role, operand).is_some())
}

/// Returns the kind of sink that an operand is under a role, if any. Operand 0 is the receiver.
fn sink_of(role: LibraryRole, operand: usize) -> Option<SinkKind> {
    let (kind, first, last) = match role {
        LibraryRole::Sql { text, .. } | LibraryRole::SqlClause(text) => (SinkKind::SqlQuery, text, text),
        LibraryRole::Request { url, .. } => (SinkKind::OutboundHttp, url, url),
        LibraryRole::Sink { kind, first, last } => (kind, first, last),
        _ => return None,
    };
    let operands = Operand::Argument(first).number()..=Operand::Argument(last).number();
    if operands.contains(&operand) { Some(kind) } else { None }
}

/// Returns the label that a value carries as long as it is unsafe for a kind of sink.
fn label_of(kind: SinkKind) -> u8 {
    kind as u8
}

/// Follows untrusted data, up to the sanitizers.
struct TaintPolicy<'s, 'g> {
    service: &'s Service<'g>,
    sanitizers: &'s Sanitizers,
}

impl FlowPolicy for TaintPolicy<'_, '_> {
    fn can_hold(&self, class: TypeClass) -> bool {
        !matches!(class, TypeClass::None | TypeClass::Error | TypeClass::Context | TypeClass::Results)
    }

    fn cleared_labels(&self, function: &SymbolId) -> Labels {
        let mut cleared = Labels::NONE;
        for &kind in self.sanitizers.0.get(function).into_iter().flatten() {
            cleared = cleared.union(Labels::only(label_of(kind)));
        }
        if URL_ESCAPES.contains(&&**function) {
            cleared = cleared.union(Labels::only(label_of(SinkKind::OutboundHttp)));
        }
        if cleared == Labels::NONE {
            return cleared;
        }
        // Clear the unused labels too, so that a value which is safe for every kind of sink has none and is dropped.
        cleared.union(Labels::starting_at(SinkKind::ALL.len() as u8))
    }

    fn call_effect(&self, call: NodeId, operand: usize, path: AccessPath) -> Option<CallEffect> {
        let service = self.service;
        let (roles, id, op) = (service.entries_at(call), service.text(call), service.op(call));
        let is_receiver_tainted = operand == 0 && (op == Op::CallValue || path.is_empty() && !service.is_in_repo(id));
        if roles.is_empty() && !is_receiver_tainted && !service.targets(call).is_empty() {
            return None;
        }

        let results = service.results(call);
        let mut effect = CallEffect::default();
        for role in roles.iter().map(|entry| entry.role) {
            match role {
                LibraryRole::WritesInto(into) if into.number() != operand => {
                    effect.written_operand = Some(service.operand(call, into.number()))
                }
                LibraryRole::ReturnsOperand(returned) => {
                    if returned.number() == operand
                        && let Some(&(first_result, 0)) = results.first()
                    {
                        effect.results.push(first_result);
                    }
                    return Some(effect);
                }
                LibraryRole::WritesInto(_)
                | LibraryRole::BuildsString(_)
                | LibraryRole::Source(_)
                | LibraryRole::Decodes(..) => {}
                _ => return Some(effect),
            }
        }
        let is_text_package = TEXT_PACKAGES.iter().any(|package| relative_to(id.package(), package).is_some());
        let is_tainted = |&result: &NodeId| match service.node(result).class {
            _ if is_text_package || is_receiver_tainted => true,
            TypeClass::Pointer | TypeClass::Function => false,
            _ => path.selects_no_field() && (id.is_qualified() || op == Op::CallValue),
        };
        effect.results.extend(results.into_iter().map(|(result, _)| result).filter(is_tainted));
        // `for v := range seq` calls `seq` with the loop's body as a function, so a tainted `seq` taints `v`.
        if is_receiver_tainted && op == Op::CallValue {
            for body in service.operands(call).skip(1).filter_map(|argument| service.body_of_value(argument)) {
                effect.results.extend(service.parameters(body));
            }
        }
        Some(effect)
    }
}

/// Returns the sources outside tests, grouped by kind.
fn sources(service: &Service) -> BTreeMap<SourceKind, Vec<Seed>> {
    let graph = service.graph;
    let files: Vec<_> =
        graph.files().filter(|(_, file)| file.role == FileRole::Source && !file.test).map(|(id, _)| id).collect();
    service.preload(files.iter().copied());
    let nodes = files.into_iter().flat_map(|file| service.bodies(file)).flat_map(|body| service.nodes(body));
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for node in nodes.filter(|&node| matches!(service.op(node), Op::Call | Op::Invoke | Op::Field)) {
        for entry in service.entries_at(node).iter() {
            match entry.role {
                LibraryRole::Source(_) if entry.is_declared_by("Request") && reads_outbound_request(service, node) => {}
                LibraryRole::Source(kind) => {
                    let seeds = found.entry(kind).or_default();
                    for (result, _) in service.results(node) {
                        seeds.push(Seed { node: result, is_stored: false, cause: node });
                    }
                }
                LibraryRole::Decodes(kind, into) => {
                    let destination = service.operand(node, Operand::Argument(into).number());
                    found.entry(kind).or_default().push(Seed { node: destination, is_stored: true, cause: node });
                }
                _ => {}
            }
        }
    }
    found
}

/// Reports whether a node reads from an `*http.Request` that the repository sends, as opposed to one that it receives.
/// Every read in a function named `RoundTrip` counts.
fn reads_outbound_request(service: &Service, read: NodeId) -> bool {
    let outbound = outbound_by_origin(service, service.operand(read, 0));
    service.function(read.body).identifier() == "RoundTrip" || !outbound.is_empty() && !outbound.contains(&false)
}

/// Reports whether constants limit the harm at a sink: they fix a program that is not a shell, or the host of a URL.
fn is_confined(service: &Service, call: NodeId, sink: SinkKind) -> bool {
    let is_fixed: fn(&str) -> bool = match sink {
        SinkKind::ProcessExecution => |text| !text.contains(HOLE) && !SHELLS.contains(&base_name(text)),
        SinkKind::OutboundHttp => has_fixed_host,
        _ => return false,
    };
    let is_sink = |&operand: &usize| service.has_role(call, |role| sink_of(role, operand).is_some());
    let Some(first) = FIRST_SINK_OPERANDS.into_iter().find(is_sink) else { return false };
    let mut solver = BackwardSolver::new(service, call);
    solver.stops_at_unknown_string = true;
    let texts = solver.strings(solver.operand(solver.root, first), Derivation::default(), SearchOptions::FULL);
    texts.iter().all(|(text, _)| is_fixed(text))
}

fn has_fixed_host(url: &str) -> bool {
    let known_start = url.split(HOLE).next().unwrap_or_default();
    known_start.split_once("://").is_some_and(|(_, rest)| rest.contains(['/', '?']))
}

/// Rates a flow by how easily an attacker controls its source, and one level lower if constants confine the sink.
fn severity(service: &Service, call: NodeId, source: SourceKind, sink: SinkKind) -> Severity {
    let unconfined = match (source, sink) {
        (SourceKind::HttpRequest, _) => Severity::High,
        (SourceKind::Environment, SinkKind::Filesystem | SinkKind::OutboundHttp) => Severity::Low,
        (SourceKind::DecodedJson | SourceKind::Environment, _) => Severity::Medium,
    };
    if !is_confined(service, call, sink) {
        return unconfined;
    }
    match unconfined {
        Severity::High => Severity::Medium,
        Severity::Medium | Severity::Low => Severity::Low,
    }
}

/// Describes the step that produced a state. Returns `None` if the step has no position or is not worth showing.
pub(super) fn describe(service: &Service, state: &FlowState, is_start: bool) -> Option<TaintStep> {
    let (through, into) = (state.through?, state.fact.node);
    let name = |node: NodeId| Some(service.text(node).short_name()).filter(|name| !name.is_empty());
    let description = match service.op(through) {
        _ if is_start => format!("comes from {}", name(through)?),
        Op::Return => "is returned".to_owned(),
        Op::StoreField => format!("is stored in {}", name(through)?),
        Op::Concat => "is joined to other text".to_owned(),
        Op::Assign if service.op(service.operand(through, 0)) == Op::Variable => {
            format!("is stored in {}", name(into)?)
        }
        Op::StoreElement if service.node(into).class == TypeClass::Pointer => "is put in a map or a channel".to_owned(),
        Op::Closure => "is captured".to_owned(),
        op if op.is_call() && through.body != into.body => {
            let callee = service.function(into.body).short_name();
            format!("is passed to {}", if callee.is_empty() { "a function literal" } else { &callee })
        }
        op if op.is_call() => format!("goes through {}", name(through).unwrap_or("a function value".to_owned())),
        _ => return None,
    };
    if service.node(through).line == 0 {
        return None;
    }
    Some(TaintStep { place: service.occurrence_of(through), description })
}

/// Returns the steps from a source to a sink, with consecutive steps on one line merged. The source is always shown.
fn steps(service: &Service, solver: &ForwardSolver, last: StateId, sink: NodeId) -> Vec<TaintStep> {
    let trace = solver.trace_to(last).into_iter().enumerate();
    let mut steps: Vec<_> = trace.filter_map(|(index, state)| describe(service, &state, index == 0)).collect();
    let end = TaintStep {
        place: service.occurrence_of(sink),
        description: format!("reaches {}", service.text(sink).short_name()),
    };
    steps.dedup_by_key(|step| (step.place.file, step.place.pos.line));
    let is_alone = steps.len() == 1;
    steps.pop_if(|step| !is_alone && (step.place.file, step.place.pos.line) == (end.place.file, end.place.pos.line));
    steps.into_iter().chain([end]).collect()
}

/// The best evidence so far that untrusted data reaches a sink. Of two hits, the lesser is the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SinkHit {
    rule: ResolutionRule,
    state: StateId,
    /// The call, or the store to a field, that is the sink.
    call: NodeId,
}

/// Returns the best hit for each sink that the solver's states reach.
fn sink_hits(service: &Service, solver: &ForwardSolver) -> BTreeMap<(Occurrence, SinkKind), SinkHit> {
    let mut hits = BTreeMap::new();
    for (id, &FlowState { fact, rule, .. }) in (0..).zip(&solver.states) {
        if !fact.path.selects_no_field() {
            continue;
        }
        let class = service.node(fact.node).class;
        for (call, operand) in service.users(fact.node) {
            let op = service.op(call);
            if !op.is_call() && op != Op::StoreField {
                continue;
            }
            // In a clause such as `db.Where(...)`, only a leading string becomes SQL text. A struct, a map and all
            // later arguments are bound as parameters.
            let is_text = match class {
                TypeClass::Text | TypeClass::Untyped => fact.path.is_empty(),
                TypeClass::List => is_first_text(service, fact.node, solver, id),
                _ => false,
            };
            let sink = service.find_role(call, |role| match role {
                LibraryRole::SqlClause(_) if !is_text => None,
                _ => sink_of(role, operand),
            });
            if let Some(sink) = sink
                && fact.labels.contains(label_of(sink))
            {
                let hit = SinkHit { rule, state: id, call };
                let best = hits.entry((service.occurrence_of(call), sink)).or_insert(hit);
                *best = hit.min(*best);
            }
        }
    }
    hits
}

/// Returns the flows outside tests from the wanted kinds of source, one for each sink and kind of source.
pub fn flows(service: &Service, sanitizers: &Sanitizers, wanted: impl Fn(SourceKind) -> bool) -> Vec<TaintFlow> {
    let policy = TaintPolicy { service, sanitizers };
    let mut flows = Vec::new();
    for (source, seeds) in sources(service).into_iter().filter(|(kind, _)| wanted(*kind)) {
        let solver = ForwardSolver::run(service, &policy, &seeds);
        for ((place, sink), SinkHit { rule, state, call }) in sink_hits(service, &solver) {
            let is_dynamic = service.op(call) == Op::Invoke && service.entries_for(service.text(call)).is_empty();
            let place = place.weakened(rule).weakened(if is_dynamic {
                ResolutionRule::Interface
            } else {
                ResolutionRule::Static
            });
            flows.push(TaintFlow {
                place,
                source,
                sink,
                severity: severity(service, call, source, sink),
                steps: steps(service, &solver, state, call),
            });
        }
    }
    flows
}

/// Reports whether state `id` taints a slice of variadic arguments through its first element, and that is a string.
fn is_first_text(service: &Service, list: NodeId, solver: &ForwardSolver, id: StateId) -> bool {
    let put = solver.states[id as usize]
        .through
        .filter(|&put| service.op(put) == Op::StoreElement && service.operand(put, 0) == list);
    put.is_some_and(|put| {
        service.node(put).number == 1 && service.node(service.operand(put, 1)).class == TypeClass::Text
    })
}
