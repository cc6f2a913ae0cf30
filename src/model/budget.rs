//! Budgets: the limits at which a search gives up. The user can change them with `GOSIGHT_BUDGETS`.
//!
//! A search that reaches its budget reports a blind spot, a note that the answer may be incomplete at some place. Every
//! limit that can drop a result belongs here. A limit that only shortens text does not.

use std::sync::LazyLock;

use super::{BlindSpot, BlindSpotKind};

const ENV_VAR: &str = "GOSIGHT_BUDGETS";

struct BudgetSpec {
    /// The budget's name in `GOSIGHT_BUDGETS`.
    name: &'static str,
    default: usize,
    /// What the limit counts, as a plural noun phrase for messages.
    unit: &'static str,
}

/// Declares [`Budget`] and its table from lines of the form `Variant "name" = default, "unit";`.
macro_rules! budgets {
    ($($variant:ident $name:literal = $default:expr, $unit:literal;)*) => {
        /// A limit on the size of one kind of search. Each variant's description is what its limit counts.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum Budget {
            $(#[doc = $unit] $variant,)*
        }

        /// The specification of each budget, in the order of the variants.
        const BUDGETS: &[BudgetSpec] = &[$(BudgetSpec { name: $name, default: $default, unit: $unit },)*];
    };
}

budgets! {
    ConstraintTags "constraint_tags" = 6, "tags in one build constraint";
    Targets "targets" = 128, "platforms and tag sets";
    ApiPlatforms "api_platforms" = 4, "other platforms for one comparison of API";
    FlowStates "flow_states" = 3_000_000, "facts in one search for a flow";
    FunctionValues "function_values" = 4_000, "places in the search for a function value in code without types";
    ValueSteps "value_steps" = 30_000, "steps back from one call to its values";
    ValueDepth "value_depth" = 200, "assignments on the way to a value";
    ValueCalls "value_calls" = 10, "calls on the way to a value";
    StringWays "string_ways" = 64, "ways to make one string";
    StringParts "string_parts" = 100, "nested parts of one string";
    RouterDepth "router_depth" = 24, "nested groups and mounts";
    RouterPrefixes "router_prefixes" = 256, "mounts above one route";
    HandlerDepth "handler_depth" = 12, "wrappers around a handler";
    QueryChain "query_chain" = 64, "calls in the chain of a query builder";
    SqlBytes "sql_bytes" = 256 << 10, "bytes of a statement to parse";
    QuestionWords "question_words" = 16, "words in a question";
    CommitFiles "commit_files" = 100, "files in a commit that counts";
    SarifResults "sarif_results" = 25_000, "results in a SARIF log";
    MemberDepth "member_depth" = 3, "folders down to a workspace's member";
}

impl Budget {
    /// Returns the default limit, unless `GOSIGHT_BUDGETS` overrides it, as in `targets=16,constraint_tags=10`.
    pub fn limit(self) -> usize {
        static LIMITS: LazyLock<Vec<usize>> = LazyLock::new(|| {
            let overrides = parse_overrides().unwrap_or_default();
            let limit = |budget: &BudgetSpec| {
                let last_override = overrides.iter().rev().find(|(name, _)| name == budget.name);
                last_override.map_or(budget.default, |(_, limit)| *limit)
            };
            BUDGETS.iter().map(limit).collect()
        });
        LIMITS[self as usize]
    }

    /// Returns the message for a search that stopped at this budget. It is worded to follow a file name or a position
    /// in a sentence: "is past the limit of ...".
    pub fn message(self) -> String {
        let BudgetSpec { name, unit, .. } = BUDGETS[self as usize];
        format!("is past the limit of {} {unit} ({ENV_VAR}={name}=N sets it)", self.limit())
    }

    /// Returns the blind spot for a search that reached this budget at the given place.
    pub fn blind_spot(self, file: &str, line: u32) -> BlindSpot {
        BlindSpot { kind: BlindSpotKind::Limit, file: file.to_owned(), line, message: self.message() }
    }

    /// Returns the names and limits in `GOSIGHT_BUDGETS`. They belong in the cache key of any result that a budget can
    /// cut short.
    pub fn overrides() -> Vec<(String, usize)> {
        parse_overrides().unwrap_or_default()
    }

    /// Returns an error message if `GOSIGHT_BUDGETS` is malformed.
    pub fn override_error() -> Option<String> {
        parse_overrides().err()
    }
}

/// Returns the `name=limit` pairs of `GOSIGHT_BUDGETS`, in order.
fn parse_overrides() -> Result<Vec<(String, usize)>, String> {
    let text = std::env::var(ENV_VAR).unwrap_or_default();
    let mut overrides = Vec::new();
    for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let (name, limit) = item.split_once('=').unwrap_or((item, ""));
        if BUDGETS.iter().all(|budget| budget.name != name.trim()) {
            let names: Vec<_> = BUDGETS.iter().map(|budget| budget.name).collect();
            return Err(format!("{ENV_VAR} has no budget named `{name}`; there are {}", names.join(", ")));
        }
        let limit = limit.trim().parse().map_err(|_| format!("{ENV_VAR} wants NAME=NUMBER, and has `{item}`"))?;
        overrides.push((name.trim().to_owned(), limit));
    }
    Ok(overrides)
}
