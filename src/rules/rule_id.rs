//! The names of the rules, and what each finds.

use serde::Serialize;

/// A rule of `boundaries`, `check` or `gate`. The variants from `MaxComplexity` on are the rules of `gate`. In JSON a
/// rule is spelled as its key in gosight.toml.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RuleId {
    Boundaries,
    Bindings,
    Datalog,
    Routes,
    Flow,
    Complexity,
    Arity,
    Orphans,
    Untested,
    BreakingApi,
    UntestedExports,
    UntestedRoutes,
    NewOrphans,
    NewGlobals,
    Waivers,
    MaxComplexity,
    MaxInstability,
    MaxGodObjectMethods,
    AllowNewOrphans,
    MaxNewCouplingEdges,
}

impl RuleId {
    /// The rules whose findings can be waived: all but the rule about the waivers themselves.
    pub(super) const WAIVABLE: [Self; 19] = [
        Self::Boundaries,
        Self::Bindings,
        Self::Datalog,
        Self::Routes,
        Self::Flow,
        Self::Complexity,
        Self::Arity,
        Self::Orphans,
        Self::Untested,
        Self::BreakingApi,
        Self::UntestedExports,
        Self::UntestedRoutes,
        Self::NewOrphans,
        Self::NewGlobals,
        Self::MaxComplexity,
        Self::MaxInstability,
        Self::MaxGodObjectMethods,
        Self::AllowNewOrphans,
        Self::MaxNewCouplingEdges,
    ];

    /// Reports whether the rule examines only what has changed, so that it does not see its older findings.
    pub(super) fn sees_only_change(self) -> bool {
        matches!(self, Self::BreakingApi | Self::UntestedExports | Self::UntestedRoutes | Self::MaxNewCouplingEdges)
    }

    /// Reports whether the rule examines the files of every platform, and not only those that the graph compiles.
    pub(super) fn sees_every_platform(self) -> bool {
        matches!(self, Self::Boundaries | Self::Complexity | Self::Arity | Self::NewGlobals | Self::MaxComplexity)
    }

    /// Returns a description of what the rule finds, for the list of rules in SARIF output.
    pub fn description(self) -> &'static str {
        match self {
            Self::Boundaries => "An import that a layer may not have",
            Self::Bindings => "A saved binding that does not hold",
            Self::Datalog => "A row that saved Datalog rules derive",
            Self::Routes => "A route that does not pass through the middleware that its prefix requires",
            Self::Flow => "Data that is not trusted becomes SQL text, a command, a path or a URL",
            Self::Complexity | Self::MaxComplexity => "A function with too many branches",
            Self::Arity => "A function with too many parameters",
            Self::Orphans => "A function that nothing reaches",
            Self::Untested => "An exported function that no test reaches",
            Self::BreakingApi => "A change that breaks the clients of an exported API",
            Self::UntestedExports => "A changed exported function that no test reaches",
            Self::UntestedRoutes => "A new or changed route whose handler no test reaches",
            Self::NewOrphans | Self::AllowNewOrphans => "A function that nothing reaches any more",
            Self::NewGlobals => "A new package-level variable",
            Self::Waivers => "A waiver that waives nothing",
            Self::MaxInstability => "A package that imports much more than it is imported",
            Self::MaxGodObjectMethods => "A type with too many methods",
            Self::MaxNewCouplingEdges => "Too many new imports between the repository's packages",
        }
    }

    /// Returns a sentence on how to resolve a finding of the rule.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Boundaries => "Remove the import, or add it to the layer's `may_import`.",
            Self::Bindings => "Change the code so that the entry under [[bindings]] holds, or widen its `allow`.",
            Self::Datalog => "Change the code so that the entry under [[datalog]] no longer derives this row.",
            Self::Routes => "Register the route in a group that has the middleware, or wrap its handler.",
            Self::Flow => "Check or escape the data on its way, and name that function under [[flow.sanitizers]].",
            Self::Complexity | Self::MaxComplexity => "Split the function, or raise `max_complexity`.",
            Self::Arity => "Pass a struct, or raise `max_arity`.",
            Self::Orphans | Self::NewOrphans | Self::AllowNewOrphans => "Delete the function, or call it.",
            Self::Untested | Self::UntestedExports => "Add a test that calls the function.",
            Self::BreakingApi => "Keep the old declaration beside the new one, or release a new major version.",
            Self::UntestedRoutes => "Add a test that requests the route or calls its handler.",
            Self::NewGlobals => "Keep the state in a struct, and pass that to the code that needs it.",
            Self::Waivers => "Give the waiver a rule and a reason, move it to its finding, or delete it.",
            Self::MaxInstability => "Remove some of the package's imports, or raise `max_instability`.",
            Self::MaxGodObjectMethods => "Split the type, or raise `max_god_object_methods`.",
            Self::MaxNewCouplingEdges => "Split the change, or raise `max_new_coupling_edges`.",
        }
    }
}
