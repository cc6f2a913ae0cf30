//! The rules that CI can enforce on a repository, and the three sets of them: `boundaries`, `check` and `gate`.
//!
//! A rule returns findings, which are proved violations, and blind spots, which are places that it could not check. A
//! rule fails on any finding of level error that is not waived, and passes only if it has no blind spots.

mod checks; // the individual rules
mod error; // why rules could not run
mod finding; // one rule's result
pub mod layers; // assigns packages to architectural layers
mod misspelling; // names in a rule that nothing could have
pub mod predicates; // evaluates a binding, which is a claim about the code
pub mod query; // compiles and evaluates Datalog rules
pub mod relations; // the graph as tables, for Datalog and `export`
mod report; // the results and verdicts of several rules
mod rule_id; // the names of the rules
mod rule_sets; // which rules each of the three sets applies
mod runner; // applies rules, with their waivers and their baseline
mod since; // which findings are new
pub mod starting_point; // layers and limits that the current code satisfies
#[cfg(test)]
mod tests;
pub mod validation; // evaluates one binding on the stored graph, for `validate`
mod violation; // the kinds of violation, and their messages
mod waivers; // comments and settings that accept a finding

pub use checks::flow::{FlowQuery, FlowReport, report as flows};
pub use error::{Error, Result};
pub use finding::Finding;
pub use report::{ReportedFinding, RuleReport};
pub use rule_id::RuleId;
pub use rule_sets::{boundaries, check, gate};
pub use violation::Violation;
pub use waivers::AppliedWaiver;
