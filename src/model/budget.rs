//! The limits past which a search gives up, and the blind spot that says so.
//!
//! A constant that can drop a result belongs here. One that only shortens text does not.

use std::sync::LazyLock;

use super::{BlindKind, BlindSpot};

const VARIABLE: &str = "GOSIGHT_BUDGETS";

macro_rules! budgets {
    ($($variant:ident $name:literal = $default:expr, $what:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum Budget {
            $(#[doc = $what] $variant,)*
        }

        /// Each budget's name, default and unit, in the order of the variants.
        const TABLE: &[(&str, usize, &str)] = &[$(($name, $default, $what),)*];
    };
}

budgets! {
    ConstraintTags "constraint_tags" = 6, "tags in one build constraint";
    Targets "targets" = 128, "platforms and tag sets";
    ApiPlatforms "api_platforms" = 4, "other platforms for one comparison of API";
    FlowStates "flow_states" = 3_000_000, "facts in one search for a flow";
    FunctionValues "function_values" = 4_000, "places in the search for a function value";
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
    MemberDepth "member_depth" = 3, "folders down to a workspace's member";
}

impl Budget {
    /// The default, unless `GOSIGHT_BUDGETS` has another, as in `targets=16,constraint_tags=10`.
    pub fn limit(self) -> usize {
        static LIMITS: LazyLock<Vec<usize>> = LazyLock::new(|| {
            let given = overrides().unwrap_or_default();
            let limit = |&(name, default, _): &(&str, usize, &str)| {
                given.iter().rev().find(|(given, _)| given == name).map_or(default, |(_, limit)| *limit)
            };
            TABLE.iter().map(limit).collect()
        });
        LIMITS[self as usize]
    }

    /// Says that a search stopped at this budget.
    pub fn message(self) -> String {
        let (name, _, what) = TABLE[self as usize];
        format!("is past the limit of {} {what} ({VARIABLE}={name}=N sets it)", self.limit())
    }

    /// The blind spot of a search that stopped at a place.
    pub fn exhausted(self, file: &str, line: u32) -> BlindSpot {
        BlindSpot { kind: BlindKind::Limit, file: file.to_owned(), line, message: self.message() }
    }

    /// The limits that differ from the defaults, for the key of a cached result that they could have cut short.
    pub fn settings() -> Vec<(String, usize)> {
        overrides().unwrap_or_default()
    }

    /// What is wrong with `GOSIGHT_BUDGETS`, if anything.
    pub fn fault() -> Option<String> {
        overrides().err()
    }
}

fn overrides() -> Result<Vec<(String, usize)>, String> {
    let text = std::env::var(VARIABLE).unwrap_or_default();
    let mut given = Vec::new();
    for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let (name, limit) = item.split_once('=').unwrap_or((item, ""));
        if TABLE.iter().all(|(known, ..)| *known != name.trim()) {
            let names: Vec<_> = TABLE.iter().map(|(name, ..)| *name).collect();
            return Err(format!("{VARIABLE} has no budget named `{name}`; there are {}", names.join(", ")));
        }
        let limit = limit.trim().parse().map_err(|_| format!("{VARIABLE} wants NAME=NUMBER, and has `{item}`"))?;
        given.push((name.trim().to_owned(), limit));
    }
    Ok(given)
}
