//! Defines the kinds of violation that rules can find, and the message for each.

use std::fmt;

use crate::model::{SinkKind, count_with_noun, json_name};
use crate::repo::config::FlowSeverity;
use crate::services::libraries::SourceKind;

/// What a rule found wrong. Symbols are given by their qualified names, such as `store.DB.Get`.
#[derive(Clone, Debug, PartialEq)]
pub enum Violation {
    /// An import that `layer` does not allow. `imported_layer` is `None` if the imported package is in no layer.
    LayerImport {
        layer: String,
        import: String,
        imported_layer: Option<String>,
    },
    /// A violation of a binding (a claim about the code) or of a Datalog rule that is saved in gosight.toml. `name` is
    /// the entry's name, `what` describes the violation, and `advice` is the entry's `message`.
    Saved {
        name: String,
        what: String,
        advice: Option<String>,
    },
    /// A route that lacks the middleware which the entry `name` of `[[routes]]` requires. `advice` is its `message`.
    UnguardedRoute {
        name: String,
        route: String,
        required: String,
        advice: Option<String>,
    },
    /// Untrusted data reaches a sink in `function`.
    Flow {
        function: String,
        source: SourceKind,
        sink: SinkKind,
        severity: FlowSeverity,
    },
    Complexity {
        function: String,
        complexity: u32,
        limit: u32,
    },
    Arity {
        function: String,
        parameters: u32,
        limit: u32,
    },
    Methods {
        ty: String,
        methods: u32,
        limit: u32,
    },
    /// A package whose instability is too high. `incoming` packages import it, and it imports `outgoing` packages.
    Instability {
        package: String,
        incoming: u32,
        outgoing: u32,
        limit: f64,
    },
    /// A new import between two packages of the repository. `new_edges` counts the new pairs of importing and imported
    /// package in the whole repository.
    NewCoupling {
        importer: String,
        import: String,
        new_edges: usize,
        limit: u32,
    },
    /// An incompatible change to the exported API. `change` is apidiff's description.
    BreakingApi {
        symbol: String,
        change: String,
    },
    Untested {
        function: String,
    },
    UntestedExport {
        function: String,
    },
    UntestedRoute {
        route: String,
        handler: String,
    },
    DeadCode {
        function: String,
    },
    NewGlobal {
        variable: String,
    },
    Waiver(WaiverFault),
}

/// Why a waiver waives nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum WaiverFault {
    /// A comment starts with `gosight:`, but has another verb or no rule.
    Malformed,
    /// The message says which name is unknown.
    UnknownRule(String),
    NoReason {
        rule: String,
    },
    /// The rule has no finding for the waiver. `line` is the line that a comment is for, which is 0 at the end of a file.
    Unused {
        rule: String,
        line: Option<u32>,
    },
}

impl fmt::Display for WaiverFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed => write!(f, "this comment waives nothing: write `//gosight:waive RULE REASON`"),
            Self::UnknownRule(message) => write!(f, "this comment waives nothing: {message}"),
            Self::NoReason { rule } => write!(f, "the waiver of `{rule}` gives no reason, and so waives nothing"),
            Self::Unused { rule, line: None } => {
                write!(f, "the waiver of `{rule}` waives nothing: no finding matches it")
            }
            Self::Unused { rule, line: Some(0) } => {
                write!(f, "the waiver of `{rule}` waives nothing: no code follows it")
            }
            Self::Unused { rule, line: Some(line) } => {
                write!(f, "the waiver of `{rule}` waives nothing: line {line} has no such finding")
            }
        }
    }
}

/// A measure and the limit that it exceeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Excess {
    pub value: f64,
    pub limit: f64,
}

impl Violation {
    /// Returns the measured value and its limit, or `None` if the violation is not about a limit.
    pub fn excess(&self) -> Option<Excess> {
        match *self {
            Self::Complexity { complexity: value, limit, .. }
            | Self::Arity { parameters: value, limit, .. }
            | Self::Methods { methods: value, limit, .. } => Some(Excess { value: value.into(), limit: limit.into() }),
            Self::Instability { incoming, outgoing, limit, .. } => {
                Some(Excess { value: instability(incoming, outgoing), limit })
            }
            Self::NewCoupling { new_edges, limit, .. } => Some(Excess { value: new_edges as f64, limit: limit.into() }),
            _ => None,
        }
    }

    /// Returns how bad the violation is, if it has degrees. A violation that has become worse is a new one.
    pub fn measure(&self) -> Option<f64> {
        match *self {
            Self::Flow { severity, .. } => Some(-f64::from(severity as u8)),
            _ => self.excess().map(|excess| excess.value),
        }
    }

    /// Returns the kind of sink, if the violation is a flow.
    pub fn sink(&self) -> Option<SinkKind> {
        if let Self::Flow { sink, .. } = self { Some(*sink) } else { None }
    }

    /// Returns the method and the path, if the violation is about a route.
    pub fn route(&self) -> Option<&str> {
        match self {
            Self::UnguardedRoute { route, .. } | Self::UntestedRoute { route, .. } => Some(route),
            _ => None,
        }
    }

    /// Returns the name of the layer, or of the entry of `[[bindings]]`, `[[datalog]]` or `[[routes]]`.
    pub fn configured_name(&self) -> Option<&str> {
        match self {
            Self::LayerImport { layer: name, .. } | Self::Saved { name, .. } | Self::UnguardedRoute { name, .. } => {
                Some(name)
            }
            _ => None,
        }
    }
}

/// Returns Robert C. Martin's instability metric, out / (in + out).
fn instability(incoming: u32, outgoing: u32) -> f64 {
    f64::from(outgoing) / f64::from(incoming + outgoing)
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LayerImport { layer, import, imported_layer: None } => {
                write!(f, "layer {layer} may not import {import}")
            }
            Self::LayerImport { layer, import, imported_layer: Some(other) } => {
                write!(f, "layer {layer} may not import {import} (layer {other})")
            }
            Self::Saved { name, what, advice: None } => write!(f, "{name}: {what}"),
            Self::Saved { name, what, advice: Some(advice) } => write!(f, "{name}: {what}; {advice}"),
            Self::UnguardedRoute { name, route, required, advice } => {
                write!(f, "{name}: {route} does not pass through {required}")?;
                advice.iter().try_for_each(|advice| write!(f, "; {advice}"))
            }
            Self::Flow { function, source, sink, severity } => write!(
                f,
                "{} reaches {} in {function}, with {} severity",
                json_name(source),
                json_name(sink),
                json_name(severity)
            ),
            Self::Waiver(fault) => write!(f, "{fault}"),
            Self::Untested { function } => write!(f, "{function} is exported, and no test reaches it"),
            Self::Complexity { function, complexity, limit } => {
                write!(f, "{function} has complexity {complexity}, over the limit of {limit}")
            }
            Self::Arity { function, parameters, limit } => {
                write!(
                    f,
                    "{function} has {}, over the limit of {limit}",
                    count_with_noun(*parameters as usize, "parameter")
                )
            }
            Self::Methods { ty, methods, limit } => {
                write!(f, "{ty} has {}, over the limit of {limit}", count_with_noun(*methods as usize, "method"))
            }
            Self::Instability { package, incoming, outgoing, limit } => {
                let value = instability(*incoming, *outgoing);
                write!(
                    f,
                    "{package} has instability {value:.2} ({outgoing} out, {incoming} in), over the limit of {limit}"
                )
            }
            Self::NewCoupling { importer, import, new_edges, limit } => write!(
                f,
                "{importer} newly imports {import}: {}, over the limit of {limit}",
                count_with_noun(*new_edges, "new edge")
            ),
            Self::BreakingApi { symbol, change } => write!(f, "{symbol} breaks clients: {change}"),
            Self::UntestedExport { function } => {
                write!(f, "{function} is exported and has changed, and no test reaches it")
            }
            Self::UntestedRoute { route, handler } => {
                write!(f, "{route} is new or has changed, and no test requests it or calls {handler}")
            }
            Self::DeadCode { function } => write!(f, "{function} is dead code: no root reaches it"),
            Self::NewGlobal { variable } => write!(f, "{variable} is a new package-level variable"),
        }
    }
}
