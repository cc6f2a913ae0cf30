//! Whether a rule holds, and why that is believed.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    CannotEvaluate,
    /// It is the greatest, since one rule that is proved broken decides, whatever else is not known.
    Fail,
}

impl Verdict {
    pub fn exit(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Fail => 1,
            Self::CannotEvaluate => 2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    PredicatePassed,
    PredicateFailed,
    SymbolNotFound,
    PackageNotFound,
    RelationNotFound,
    SymbolAmbiguous,
    GraphMissing,
    GraphInvalid,
    GraphSchemaUnsupported,
    SourcePolicyUnsupported,
    GraphStale,
    PrecisionInsufficient,
    AnalysisIncomplete,
    SymbolIdentityUnstable,
    UnsupportedPredicate,
    UnsupportedLanguage,
    RepositoryMismatch,
    InvalidRequest,
    InternalError,
}

/// What a finding does to the verdict: only an error fails it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Error,
    #[serde(alias = "warning")]
    Warn,
    Off,
}
