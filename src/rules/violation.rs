//! Defines the kinds of violation that rules can find, and the message for each.

use std::fmt;

use crate::model::count_with_noun;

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

    /// Returns the name of the layer, or of the saved binding or Datalog rule.
    pub fn configured_name(&self) -> Option<&str> {
        match self {
            Self::LayerImport { layer: name, .. } | Self::Saved { name, .. } => Some(name),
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
